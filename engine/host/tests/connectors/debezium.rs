use rdkafka::producer::BaseRecord;
use tempfile::TempDir;

use crate::support::broker::Broker;
use crate::support::{Pipeline, fails_with};

const KEYED: &str = r#"schema: { id: "int", v: "string" }, primaryKey: ["id"]"#;
const KEYLESS: &str = r#"schema: { id: "int", v: "string" }"#;

fn script(broker: &Broker, options: &str) -> String {
    format!(
        r#"show(rw.io.debezium.read({}, {{ topic: "db", {options} }})); await rw.run();"#,
        broker.settings()
    )
}

fn event(op: &str, before: Option<(i32, &str)>, after: Option<(i32, &str)>) -> String {
    let row =
        |row: Option<(i32, &str)>| row.map_or("null".into(), |(id, v)| format!(r#"{{"id":{id},"v":"{v}"}}"#));
    format!(r#"{{"op":"{op}","before":{},"after":{}}}"#, row(before), row(after))
}

#[test]
fn events_keep_a_keyed_table_current_with_and_without_their_schema() {
    for wrap in [
        |payload| payload,
        |payload| format!(r#"{{"schema":{{"type":"struct","fields":[]}},"payload":{payload}}}"#),
    ] {
        let broker = Broker::start(&[("db", 1)]);
        let mut run = Pipeline::start(&script(&broker, KEYED));
        for (value, rows) in [
            (Some(event("c", None, Some((1, "a")))), r#"[1,"a"]"#),
            (Some(event("u", None, Some((1, "b")))), r#"[1,"b"]"#),
            (Some(event("d", Some((1, "")), None)), ""),
            (None, ""),
            (Some(event("r", None, Some((1, "long")))), r#"[1,"long"]"#),
            (Some(event("u", Some((1, "")), Some((2, "__debezium_unavailable_value")))), r#"[2,"long"]"#),
            (Some(event("c", None, Some((1, "c")))), r#"[1,"c"] [2,"long"]"#),
            (None, r#"[2,"long"]"#),
            (Some(event("t", None, None)), ""),
        ] {
            broker.send("db", Some(&wrap(r#"{"id":1}"#.to_string())), value.map(wrap).as_deref());
            run.reaches(rows);
        }
    }
}

#[test]
fn without_a_key_an_update_needs_the_old_row() {
    let broker = Broker::start(&[("db", 1)]);
    let mut run = Pipeline::start(&script(&broker, KEYLESS));
    for value in [
        event("c", None, Some((1, "a"))),
        event("c", None, Some((1, "a"))),
        event("u", Some((1, "a")), Some((1, "b"))),
    ] {
        broker.send("db", None, Some(&value));
    }
    run.reaches(r#"[1,"a"] [1,"b"]"#);
    broker.send("db", None, Some(&event("u", None, Some((1, "c")))));
    assert!(run.ends_with(1).logs("offset 3").contains("give the option primaryKey"));
}

#[test]
fn a_truncation_takes_its_place_in_the_databases_log() {
    let broker = Broker::start(&[("db", 3)]);
    for (partition, lsn, op, id) in
        [(0, 9, "c", 9), (0, 10, "c", 10), (1, 5, "t", 0), (2, 1, "c", 1), (2, 7, "c", 7)]
    {
        let value = format!(r#"{{"op":"{op}","after":{{"id":{id},"v":""}},"source":{{"lsn":{lsn}}}}}"#);
        broker.queue(BaseRecord::to("db").partition(partition).payload(&*value).timestamp(1));
    }
    broker.flush();
    let run = Pipeline::start(&script(&broker, &format!(r#"{KEYED}, mode: "static""#)));
    assert_eq!(run.ends_with(0).rows(), r#"[10,""] [7,""] [9,""]"#);
}

#[test]
fn the_latest_truncation_stands_and_empties_its_own_topic_alone() {
    let broker = Broker::start(&[("db", 3), ("other", 1)]);
    for (topic, partition, lsn, op) in [
        ("other", 0, 2, "c"),
        ("db", 1, 5, "t"),
        ("db", 1, 6, "c"),
        ("db", 2, 7, "c"),
        ("db", 0, 8, "t"),
        ("db", 2, 9, "c"),
    ] {
        let value = format!(r#"{{"op":"{op}","after":{{"id":{lsn},"v":""}},"source":{{"lsn":{lsn}}}}}"#);
        broker.queue(BaseRecord::to(topic).partition(partition).payload(&*value).timestamp(1));
    }
    broker.flush();
    let run =
        Pipeline::start(&script(&broker, &format!(r#"{KEYED}, topic: ["db", "other"], mode: "static""#)));
    assert_eq!(run.ends_with(0).rows(), r#"[2,""] [9,""]"#);
}

#[test]
fn a_far_date_is_text_and_an_option_names_what_the_schema_does_not() {
    let broker = Broker::start(&[("db", 1)]);
    let event = r#"{"schema":{"fields":[{"field":"after","fields":[{"field":"until","name":"io.debezium.time.Date"},
        {"field":"at","type":"int64"}]}]},"payload":{"op":"c","after":{"until":2932896,"at":1000}}}"#;
    broker.send("db", None, Some(event));
    let options =
        r#"mode: "static", schema: { until: "string", at: "datetime" }, encodings: { at: "Timestamp" }"#;
    let run = Pipeline::start(&script(&broker, options));
    assert_eq!(run.ends_with(0).rows(), r#"["9999-12-31T00:00:00","1970-01-01T00:00:01"]"#);
}

#[test]
fn dates_times_and_decimals_are_decoded_or_refused() {
    let payload = r#"{"op":"c","after":{"day":20000,"at":1529507596945104,"zoned":"2020-01-01T00:00:00Z","span":1500000,
        "price":"+C8=","exact":{"scale":3,"value":"AQ=="},"doc":"{\"a\":1}"}}"#;
    let schema = r#"{"fields":[{"field":"after","fields":[{"field":"day","name":"io.debezium.time.Date"},
        {"field":"at","name":"io.debezium.time.MicroTimestamp"},{"field":"span","name":"io.debezium.time.MicroTime"},
        {"field":"price","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
        {"field":"doc","name":"io.debezium.data.Json"}]}]}"#;
    let options = r#"mode: "static", schema: { day: "datetime", at: "datetime", zoned: "datetimeUtc", span: "duration", price: "float", exact: "string", doc: "json" }"#;
    let encodings = r#"encodings: { day: "Date", at: "MicroTimestamp", span: "MicroTime", price: { scale: 2 }, doc: "Json" }"#;
    let row = r#"["2024-10-04T00:00:00","2018-06-20T15:13:16.945104","2020-01-01T00:00:00Z","PT1.5S",-20.01,"0.001",{"a":1}]"#;

    let broker = Broker::start(&[("db", 1)]);
    broker.send("db", None, Some(&format!(r#"{{"schema":{schema},"payload":{payload}}}"#)));
    assert_eq!(Pipeline::start(&script(&broker, options)).ends_with(0).rows(), row);
    let broker = Broker::start(&[("db", 1)]);
    broker.send("db", None, Some(payload));
    assert_eq!(
        Pipeline::start(&script(&broker, &format!("{options}, {encodings}"))).ends_with(0).rows(),
        row
    );
    fails_with(&script(&broker, options), r#"column "day": the event does not say in which unit"#);
    fails_with(&script(&broker, r#"schema: { price: "float" }"#), "may be a decimal in base64");
}

#[test]
fn damaged_events_are_refused_one_by_one() {
    let event = r#"{"schema":{"fields":[{"field":"after","fields":[{"field":"at","name":"Date"},{"field":"prices","items":
        {"name":"a.Decimal","parameters":{"scale":"2"}}}]}]},"payload":{"op":"u","source":{"lsn":7},"before":{"id":1},
        "after":{"id":2,"at":20000,"prices":["+C8="],"exact":{"scale":3,"value":"AQ=="}}}}"#;
    let tokens: Vec<&str> = event.split_inclusive([':', ',', '[', '{']).collect();
    let odd = [
        "null,",
        "-9223372036854775808,",
        "1e400,",
        r#""t","#,
        r#""d","#,
        "[],",
        r#""","#,
        r#""\ud800","#,
        "99999,",
    ];
    let (broker, mut random) = (Broker::start(&[("db", 1)]), fastrand::Rng::with_seed(1));
    for _ in 0..5000 {
        let mut damaged = tokens.clone();
        for _ in 0..random.usize(1..3) {
            let from = if random.bool() { &odd[..] } else { &tokens };
            damaged[random.usize(..tokens.len())] = random.choice(from).unwrap();
        }
        broker.queue(BaseRecord::to("db").key(*random.choice(&tokens).unwrap()).payload(&*damaged.concat()));
    }
    broker.send("db", None, Some(r#"{"op":"t"}"#));
    broker.send("db", None, Some(&event.replace(r#""op":"u""#, r#""op":"c""#)));
    for key in ["", r#"primaryKey: ["id"]"#] {
        let options = format!(
            r#"schema: {{ id: "int", at: "datetime?", prices: "float[]", exact: "string" }}, mode: "static", {key}"#
        );
        let run =
            Pipeline::start(&script(&broker, &options).replace("run()", r#"run({ onError: "continue" })"#));
        assert_eq!(run.ends_with(0).rows(), r#"[2,"2024-10-04T00:00:00",[-20.01],"0.001"]"#);
    }
}

#[test]
fn a_truncation_after_a_restart_finds_the_earlier_rows() {
    let (broker, state) = (Broker::start(&[("db", 1)]), TempDir::new().unwrap());
    let script = script(&broker, KEYED)
        .replace("run()", &format!("run({{ persistence: {{ path: {:?} }} }})", state.path()));
    broker.send("db", None, Some(&event("c", None, Some((1, "a")))));
    let mut run = Pipeline::start(&script);
    run.reaches(r#"[1,"a"]"#);
    run.stop();
    broker.send("db", None, Some(&event("t", None, None)));
    let run = Pipeline::start(&script);
    crate::support::eventually(|| run.printed().ends_with("-1 [1,\"a\"]\n"), true);
}
