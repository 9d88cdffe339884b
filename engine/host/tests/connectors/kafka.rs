use std::time::Duration;

use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedHeaders, OwnedMessage};
use rdkafka::producer::BaseRecord;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use tempfile::TempDir;

use crate::support::broker::Broker;
use crate::support::{Pipeline, eventually, fails_with};

/// As `key=value`, in the order of each key.
fn shown(mut messages: Vec<OwnedMessage>) -> Vec<String> {
    messages.sort_by_key(|message| message.key().map(<[u8]>::to_vec));
    let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or(b"null")).into_owned();
    messages.iter().map(|message| format!("{}={}", text(message.key()), text(message.payload()))).collect()
}

#[test]
fn a_bad_message_is_named_and_spoils_no_neighbour() {
    let broker = Broker::start(&[("in", 2)]);
    for value in [Some("{\n\"t\":1\n}"), Some(r#"{"t":2x}"#), Some(""), None, Some(r#"{"t":3}"#)] {
        broker.send("in", None, value);
    }
    let read = format!(
        r#"show(rw.io.kafka.read({}, {{ topic: "in", schema: {{ t: "int" }}, mode: "static" }}));"#,
        broker.settings()
    );
    fails_with(
        &format!("{read} await rw.run();"),
        r#"kafka in, partition 0, offset 1, column "t": not JSON"#,
    );
    let count = r#"show(rw.errorLog().reduce(() => ({ what: "errors", n: rw.reducers.count() })));"#;
    let run = Pipeline::start(&format!(r#"{read} {count} await rw.run({{ onError: "continue" }});"#));
    assert_eq!(run.ends_with(0).rows(), r#"["errors",3] [1] [3]"#);
}

#[test]
fn metadata_are_columns() {
    let broker = Broker::start(&[("in", 2)]);
    let headers = OwnedHeaders::new().insert(Header { key: "via", value: Some("bus") });
    broker.queue(BaseRecord::to("in").partition(1).key("k").payload("a\nb").timestamp(1500).headers(headers));
    broker.flush();
    let script = r#"
        const metadata = { key: "k", headers: "h", topic: "t", partition: "p", offset: "o", timestamp: "at" };
        show(rw.io.kafka.read(SETTINGS, { topic: "in", format: "plaintext", metadata, mode: "static" }));
        show(rw.io.kafka.read(SETTINGS, { topic: "in", format: "raw", mode: "static" }));
        await rw.run();"#;
    let rows = Pipeline::start(&script.replace("SETTINGS", &broker.settings())).ends_with(0).rows();
    assert_eq!(
        rows,
        r#"["a\nb","k",{"via":"bus"},"in",1,0,"1970-01-01T00:00:01.5Z"] [{"0":97,"1":10,"2":98}]"#
    );
}

#[test]
fn upserts_and_tombstones_go_in_and_out_by_key() {
    let broker = Broker::start(&[("in", 1), ("out", 3)]);
    let script = r#"
        const byColumn = rw.io.kafka.read(SETTINGS, { topic: "in", schema: { id: "int", v: "string" }, primaryKey: ["id"] });
        const byKey = rw.io.kafka.read(SETTINGS, { topic: "in", schema: { v: "string" }, metadata: { key: "k" }, primaryKey: ["k"] });
        show(byColumn);
        show(byKey);
        rw.io.kafka.write(byColumn, { ...SETTINGS, "compression.codec": "zstd" }, { topic: "out", format: "plaintext", key: "id", mode: "upsert" });
        await rw.run();"#;
    let mut run = Pipeline::start(&script.replace("SETTINGS", &broker.settings()));
    for (value, rows) in [
        (Some(r#"{"id":1,"v":"a"}"#), r#"["a","1"] [1,"a"]"#),
        (Some(r#"{"id":1,"v":"b"}"#), r#"["b","1"] [1,"b"]"#),
        (None, ""),
    ] {
        broker.send("in", Some("1"), value);
        run.reaches(rows);
    }
    run.stop();
    assert_eq!(shown(broker.messages("out")), ["1=a", "1=b", "1=null"]);
}

#[test]
fn a_tombstone_finds_its_row_however_its_key_is_spelt() {
    let broker = Broker::start(&[("in", 1)]);
    let keys = [
        "a",
        r#""b""#,
        r#"{"id":"c"}"#,
        r#"{"user":{"id":"d"}}"#,
        r#"{"schema":{},"payload":{"id":"e"}}"#,
        r#"{"schema":{},"payload":"f"}"#,
    ];
    for id in "abcdefg".chars() {
        broker.send("in", None, Some(&format!(r#"{{"user":{{"id":"{id}"}}}}"#)));
    }
    keys.into_iter().for_each(|key| broker.send("in", Some(key), None));
    let script = r#"
        const options = { topic: "in", schema: { id: "string" }, paths: { id: "user.id" }, primaryKey: ["id"], mode: "static" };
        show(rw.io.kafka.read(SETTINGS, options));
        await rw.run();"#
        .replace("SETTINGS", &broker.settings());
    assert_eq!(Pipeline::start(&script).ends_with(0).rows(), r#"["g"]"#);
    broker.send("in", Some(r#"{"other":"g"}"#), None);
    fails_with(&script, r#"the key of a tombstone: expected a JSON object with "id""#);
}

#[test]
fn the_newest_message_of_a_key_wins_across_partitions() {
    let (broker, mut random) = (Broker::start(&[("in", 4)]), fastrand::Rng::with_seed(2));
    let mut newest = [0; 9];
    for t in 1..=3000 {
        let id = random.usize(..newest.len());
        newest[id] = t;
        let value = format!(r#"{{"id":{id},"t":{t}}}"#);
        broker.queue(BaseRecord::to("in").partition(random.i32(0..4)).payload(&*value).timestamp(t));
    }
    broker.flush();
    let script = r#"
        show(rw.io.kafka.read(SETTINGS, { topic: "in", schema: { id: "int", t: "int" }, primaryKey: ["id"], mode: "static" }));
        await rw.run();"#;
    let rows: Vec<_> = newest.iter().enumerate().map(|(id, t)| format!("[{id},{t}]")).collect();
    assert_eq!(
        Pipeline::start(&script.replace("SETTINGS", &broker.settings())).ends_with(0).rows(),
        rows.join(" ")
    );
}

#[test]
fn the_changes_of_a_key_are_written_in_order() {
    let broker = Broker::start(&[("out", 3)]);
    let script = r#"
        const table = rw.tableFromMarkdown("id | k | __time__ | __diff__ \n 1 | a | 2 | 1 \n 2 | a | 4 | 1 \n 1 | a | 4 | -1");
        rw.io.kafka.write(table, SETTINGS, { topic: "out", key: "k", headers: ["id"] });
        await rw.run();"#;
    Pipeline::start(&script.replace("SETTINGS", &broker.settings())).ends_with(0);
    let messages = broker.messages("out");
    assert_eq!(messages[2].headers().unwrap().get(0), Header { key: "id", value: Some(&b"2"[..]) });
    let change = |id, time, diff| format!(r#"a={{"id":{id},"k":"a","time":{time},"diff":{diff}}}"#);
    assert_eq!(shown(messages), [change(1, 2, 1), change(1, 4, -1), change(2, 4, 1)]);
}

#[test]
fn a_backlog_makes_no_row_late_though_one_broker_is_slow() {
    let broker = Broker::start(&[("in", 3)]);
    (0..3).for_each(|partition| {
        broker.cluster.partition_leader("in", partition, Some(1 + partition % 2)).unwrap()
    });
    for t in 1..=20_000 {
        broker.queue(
            BaseRecord::to("in").partition((t % 2) as i32).payload(&*format!(r#"{{"t":{t}}}"#)).timestamp(t),
        );
    }
    broker.flush();
    broker.cluster.broker_round_trip_time(2, Duration::from_millis(200)).unwrap();
    let script = r#"
        const rows = rw.io.kafka.read(SETTINGS, { topic: "in", schema: { t: "int" } });
        show(rows.ignoreLate("t", 1).reduce(() => ({ n: rw.reducers.count() })));
        await rw.run();"#;
    Pipeline::start(&script.replace("SETTINGS", &broker.settings())).reaches("[20000]");
}

#[test]
fn nothing_is_lost_or_repeated_while_the_brokers_are_away() {
    let (source, sink) = (Broker::start(&[("in", 2)]), Broker::start(&[("out", 1)]));
    let script = r#"
        const rows = rw.io.kafka.read(SOURCE, { topic: "in", format: "plaintext" });
        show(rows);
        rw.io.kafka.write(rows.withColumns(() => ({ k: "k" })), SINK, { topic: "out", format: "plaintext", key: "k" });
        await rw.run();"#;
    let mut run =
        Pipeline::start(&script.replace("SOURCE", &source.settings()).replace("SINK", &sink.settings()));
    source.send("in", None, Some("1"));
    run.reaches(r#"["1"]"#);
    for broker in [&source, &sink] {
        broker.cluster.broker_down(-1).unwrap();
    }
    run.logs("trying again");
    source.cluster.broker_up(-1).unwrap();
    source.send("in", None, Some("2"));
    run.reaches(r#"["1"] ["2"]"#);
    sink.cluster
        .request_errors(RDKafkaApiKey::Produce, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS]);
    sink.cluster.broker_up(-1).unwrap();
    eventually(|| shown(sink.messages("out")), ["k=1", "k=2"]);
    run.stop();
}

#[test]
fn a_broker_that_stays_away_ends_the_run() {
    let broker = Broker::start(&[("in", 1)]);
    broker.send("in", None, Some("1"));
    let script = r#"show(rw.io.kafka.read(SETTINGS, { topic: "in", format: "plaintext", retryFor: "0s" })); await rw.run();"#;
    let mut run = Pipeline::start(&script.replace("SETTINGS", &broker.settings()));
    run.reaches(r#"["1"]"#);
    broker.cluster.broker_down(-1).unwrap();
    run.ends_with(1).logs("gave up");
}

#[test]
fn a_topic_that_may_not_be_read_is_an_error() {
    let broker = Broker::with(1, &[("in", 1)]);
    broker.send("in", None, Some("1"));
    broker.cluster.request_errors(
        RDKafkaApiKey::Fetch,
        &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED],
    );
    let script = r#"show(rw.io.kafka.read(SETTINGS, { topic: "in", format: "raw" })); await rw.run();"#;
    fails_with(&script.replace("SETTINGS", &broker.settings()), "Topic authorization failed");
}

#[test]
fn a_full_queue_loses_and_reorders_nothing() {
    let broker = Broker::start(&[("out", 1), ("headed", 1)]);
    let script = r#"
        const rows = rw.io.fromIterable([Array.from({ length: 500 }, (_, n) => ({ n }))], { schema: { n: "int" } });
        const settings = { ...SETTINGS, "queue.buffering.max.messages": 30 };
        rw.io.kafka.write(rows, settings, { topic: "out", key: "n" });
        rw.io.kafka.write(rows, settings, { topic: "headed", key: "n", headers: ["n"] });
        await rw.run();"#;
    Pipeline::with(&script.replace("SETTINGS", &broker.settings()), &["--threads", "1"]).ends_with(0);
    let key = |message: &OwnedMessage| message.key_view::<str>().unwrap().unwrap().parse().unwrap();
    let [mut in_bulk, one_by_one] =
        ["out", "headed"].map(|topic| broker.messages(topic).iter().map(key).collect::<Vec<i32>>());
    assert_eq!(in_bulk, one_by_one);
    in_bulk.sort();
    assert!(in_bulk.into_iter().eq(0..500));
}

#[test]
fn mistakes_are_named_without_the_password() {
    let broker = Broker::start(&[]);
    broker.cluster.topic_error("in", RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART).unwrap();
    for (more, words) in [
        (r#""sasl.pasword": "hunter2""#, r#"the setting "sasl.pasword""#),
        (r#""bootstrap.servers": "user:hunter2@127.0.0.1""#, "not among the servers"),
        (r#""sasl.password": ["hunter2"]"#, "must be text"),
        (r#""sasl.password": "hunter2", "security.protocol": "hunter2""#, "security.protocol"),
        (r#""sasl.password": "hunter2""#, r#"the topic "in""#),
    ] {
        let read = format!(
            r#"rw.io.kafka.read({{ ...{}, {more} }}, {{ topic: "in", format: "raw" }})"#,
            broker.settings()
        );
        assert!(!fails_with(&format!("show({read}); await rw.run();"), words).contains("hunter2"));
    }
    let misplaced = r#"rw.io.kafka.read({}, { topic: { "sasl.password": "hunter2" } });"#;
    assert!(!fails_with(misplaced, "not an object").contains("hunter2"));
}

#[test]
fn after_a_kill_only_new_messages_are_read() {
    let (broker, state) = (Broker::start(&[("in", 2), ("out", 1)]), TempDir::new().unwrap());
    let script = r#"
        const rows = rw.io.kafka.read(SETTINGS, { topic: "in", schema: { n: "int" } });
        const seen = rows.select((r) => ({ n: rw.applyWithType((n) => (console.log(1, n), n), "int", r.n) }));
        const sum = seen.reduce((r) => ({ sum: rw.reducers.sum(r.n).cast("string"), k: "sum" }));
        rw.io.kafka.write(sum, SETTINGS, { topic: "out", format: "plaintext", key: "k", mode: "upsert" });
        await rw.run({ persistence: { path: STATE } });"#;
    let script =
        script.replace("SETTINGS", &broker.settings()).replace("STATE", &format!("{:?}", state.path()));
    let last = || shown(broker.messages("out")).pop().unwrap_or_default();
    (1..=3).for_each(|n| broker.send("in", None, Some(&format!(r#"{{"n":{n}}}"#))));
    let run = Pipeline::start(&script);
    eventually(last, "sum=6");
    drop(run);
    broker.send("in", None, Some(r#"{"n":4}"#));
    let mut run = Pipeline::with(&script, &["--threads", "3"]);
    run.reaches("4");
    eventually(last, "sum=10");
    assert!(broker.messages("out")[0].headers().unwrap().iter().any(|header| header.key == "rillway-change"));
}
