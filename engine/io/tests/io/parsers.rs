//! Seeded random input, against the crates `csv` and `serde_json`.

use fastrand::Rng;
use rillway_data::Value;

use crate::support::{Change, file, jumble};

fn cells(changes: Vec<Change>) -> Vec<Vec<Value>> {
    changes.into_iter().map(|change| change.cells).collect()
}

#[test]
fn csv_agrees_with_the_csv_crate() {
    let mut random = Rng::with_seed(1);
    for round in 0..300 {
        let mut text = String::from("a,b,c\n");
        for _ in 0..if round % 100 == 0 { 4000 } else { 12 } {
            let cells: Vec<String> = (0..[3, 3, 3, 3, 2][random.usize(..5)])
                .map(|_| match random.usize(..if round % 3 == 0 { 1 } else { 3 }) {
                    0 => format!("x{}", jumble(&mut random, &["é", " ", "0123456789"], 4)),
                    1 => format!("y{}", jumble(&mut random, &["\"", "z"], 4)),
                    _ => format!("\"{}\"", jumble(&mut random, &["\"\"", ",", "\n", "\r\n", "word"], 6)),
                })
                .collect();
            text += &(cells.join(",") + ["\n", "\r\n", "\n\n"][random.usize(..3)]);
        }
        let reference = csv::ReaderBuilder::new().flexible(true).from_reader(text.as_bytes()).into_records();
        let records = reference.map(|record| record.unwrap().iter().map(Value::from).collect::<Vec<_>>());
        let (good, bad): (Vec<_>, Vec<_>) = records.partition(|record| record.len() == 3);
        let mut run = file("csv", &text, "a: string, b: string, c: string", "", 2);
        assert_eq!(cells(run.changes().unwrap()), good, "{text}");
        assert_eq!(run.rejects.len(), bad.len());
    }
}

#[test]
fn json_agrees_with_serde_json() {
    let keys = [r#""a""#, r#""b""#, r#""\u0061""#, r#""other""#, r#""a rather long name of a key""#];
    let values = [
        "0",
        "-12",
        "1234567890123",
        "1.5e-3",
        "-0.25",
        "10.5E2",
        "123456789012.25",
        "1234567890123456",
        "null",
        "true",
        "false",
        r#""é""#,
        r#""""#,
        r#""q\"\n\u00e9""#,
        r#""a string of more than sixteen bytes""#,
        r#"[1, {"a": "}"}]"#,
        "{}",
    ];
    let mut random = Rng::with_seed(2);
    let mut line = || {
        let entries: Vec<String> = (0..random.usize(..4))
            .map(|_| {
                let [one, two, three] = [(); 3].map(|()| jumble(&mut random, &["", "", "", " ", "\t"], 1));
                format!(
                    "{one}{}{two}:{three}{}",
                    random.choice(keys).unwrap(),
                    random.choice(values).unwrap()
                )
            })
            .collect();
        let mut line: Vec<char> = format!("{{{}}}", entries.join(",")).chars().collect();
        let at = random.usize(..line.len());
        match random.usize(..6) {
            0 => drop(line.remove(at)),
            1 => line.insert(at, random.choice("{}[]\",:0-.ex\\ \t\0".chars().collect::<Vec<_>>()).unwrap()),
            _ => {}
        }
        line.into_iter().collect::<String>()
    };
    // A number that is too large is a fault only in a cell that is wanted.
    let in_range = |line: &String| {
        !serde_json::from_str::<Value>(line).is_err_and(|error| error.to_string().contains("out of range"))
    };
    let lines: Vec<String> = (0..20_000).map(|_| line()).filter(in_range).collect();
    let objects = lines.iter().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let expected: Vec<Vec<Value>> = objects
        .map(|object| ["a", "b"].map(|key| object.get(key).cloned().unwrap_or_default()).into())
        .collect();
    let mut run = file("jsonlines", lines.join("\n"), "a: json, b: json", "", 3);
    assert_eq!(cells(run.changes().unwrap()), expected);
    assert_eq!(run.rejects.len(), lines.len() - expected.len());

    let texts = expected.into_iter().filter(|row| row[0].as_str().is_some()).map(|row| row[..1].to_vec());
    let read = file("jsonlines", lines.join("\n"), "a: string", "", 1).changes().unwrap();
    assert_eq!(cells(read), texts.collect::<Vec<_>>());
}

#[test]
fn noise_is_read_alike_by_any_number_of_workers() {
    let parts = [
        "t,a,b\n", "1", "2", "-", ".", ",", ",", "\n", "\n", "\"", "\r", "é", "{", "}", "\"a\":", "\"t\":1",
        ";", "/",
    ];
    let mut random = Rng::with_seed(3);
    for round in 0..3000 {
        let mut text = format!("t,a,b\n{}", jumble(&mut random, &parts, 80)).into_bytes();
        text.insert(random.usize(..text.len()), random.u8(..));
        let kind = ["csv", "jsonlines"][round % 2];
        let fields = random.choice(["a: int?, b: string", "a: float, b: datetime?", "a: json"]).unwrap();
        let options = random.choice(["", r#""timeColumn": "t""#]).unwrap();
        let read = |workers| {
            let mut run = file(kind, &text, fields, options, workers);
            (run.changes(), run.rejects)
        };
        assert_eq!(read(1), read(3));
    }
}

#[test]
fn each_time_is_one_epoch_for_any_number_of_workers() {
    let mut random = Rng::with_seed(4);
    let (mut text, mut expected, mut bad) = (String::from("n,t,note,d\n"), Vec::new(), 0);
    for time in 0..60 {
        let most = random.choice([2, 100, 5000]).unwrap();
        for n in 0..random.i64(0..most) {
            let (diff, note) = (1 - 2 * (n % 2), if time > 30 { "\"two\nlines\"" } else { "x" });
            text += &format!("{n},{},{note},{diff}\n", 2 * time);
            expected.push((2 * time, vec![Value::Int(n)], diff));
            if random.usize(..50) == 0 {
                text += "0,never,x,1\n";
                bad += 1;
            }
        }
    }
    let read = |workers| {
        let mut run = file("csv", &text, "n: int", r#""timeColumn": "t", "diffColumn": "d""#, workers);
        let changes = run.changes().unwrap();
        assert_eq!(run.rejects.len(), bad);
        changes
    };
    let changes = read(1);
    assert!(changes == read(4));
    assert!(changes.into_iter().map(|change| (change.time, change.cells, change.diff)).eq(expected));
}

#[test]
fn times_out_of_order_are_refused() {
    let error = file("csv", "t,n\n2,1\n4,1\n4,1\n4,1\n1,1\n", "n: int", r#""timeColumn": "t""#, 1)
        .changes()
        .unwrap_err();
    assert!(error.message.starts_with("f, line 6: the time 1 stands among"), "{error}");
}

#[test]
fn a_bad_record_is_named_and_spoils_no_neighbour() {
    let mut run = file("jsonlines", "{\"t\":1}\n{\"t\":2x}\n{\"t\":3}\n{}", "t: int", "", 1);
    assert_eq!(run.shown(), "+1 +3");
    assert_eq!(run.rejects[0], r#"f, line 2, column "t": not JSON: expected `,` or `}` at byte 7"#);
    assert!(run.rejects[1].starts_with(r#"f, line 4, column "t": it is missing"#));

    let mut run =
        file("csv", b"n,s\n1,\"a\nb\"\nx,c\n3,\xff\n4,\"d\"e\n5,f\n6,\"g", "n: int, s: string", "", 1);
    assert_eq!(run.shown(), r#"+1,"a\nb" +5,"f""#);
    let places: Vec<_> = run.rejects.iter().map(|message| message.split_once(':').unwrap().0).collect();
    assert_eq!(
        places,
        [r#"f, line 4, column "n""#, r#"f, line 5, column "s""#, r#"f, line 6, column "s""#, "f, line 8"]
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let mut run = file(
        "jsonlines",
        format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000)),
        "a: json",
        "",
        1,
    );
    assert_eq!(run.shown(), "");
    assert!(run.rejects[0].contains("recursion limit"));
    let mut run = file("plaintext", vec![b'x'; 65 << 20], "", "", 1);
    assert_eq!(run.shown(), "");
    assert!(run.rejects[0].contains("longer than 64 MiB"));
}

#[test]
fn paths_agree_with_serde_json() {
    fn object(random: &mut Rng, depth: usize) -> String {
        let mut entries = Vec::new();
        for name in ["a", "b", "c.d", "e"] {
            let value = match random.usize(..if depth < 3 { 8 } else { 4 }) {
                0 => continue,
                1 => "null".into(),
                2 => random.u8(..).to_string(),
                3 => if name == "e" { "[{\"a\": 1}]" } else { "\"}\"" }.into(),
                _ => object(random, depth + 1),
            };
            entries.push(format!("\"{name}\":{}{value}", [" ", ""][random.usize(..8).min(1)]));
        }
        format!("{{{}}}", entries.join(","))
    }
    let mut random = Rng::with_seed(4);
    let mut line = || {
        let mut line = object(&mut random, 0);
        if let at = random.usize(..10 * line.len())
            && at < line.len()
            && "{},:".contains(&line[at..=at])
        {
            line.remove(at);
        }
        line
    };
    let lines: Vec<String> = (0..10_000).map(|_| line()).collect();
    let paths: [&[&str]; 4] = [&["a", "a"], &["a", "b", "c.d"], &["b"], &["b", "a"]];
    let cell =
        |object: &Value, path: &[&str]| path.iter().try_fold(object, |value, name| value.get(name)).cloned();
    let objects = lines.iter().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let expected: Vec<Vec<Value>> =
        objects.map(|object| paths.map(|path| cell(&object, path).unwrap_or_default()).into()).collect();
    let options = r#""paths": { "x": "a.a", "y": ["a", "b", "c.d"], "z": "b.a" }"#;
    let mut run = file("jsonlines", lines.join("\n"), "x: json, y: json, b: json, z: json", options, 2);
    assert_eq!(cells(run.changes().unwrap()), expected);
    assert_eq!(run.rejects.len(), lines.len() - expected.len());
}

#[test]
fn a_path_through_an_array_is_a_fault() {
    let text = "{\"a\": null}\n{\"a\": [{\"b\": 1}]}\n{\"a\": {\"b\": 2}}\n";
    let mut run = file("jsonlines", text, "x: int?", r#""paths": { "x": "a.b" }"#, 1);
    assert_eq!(cells(run.changes().unwrap()), [[Value::Null], [2.into()]]);
    assert!(
        format!("{:?}", run.rejects).contains("line 2, column \\\"x\\\": its path leads through an array")
    );
}
