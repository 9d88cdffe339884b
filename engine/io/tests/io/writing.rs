use fastrand::Rng;
use rillway_data::{Batch, Column, Id, Type, Value};

use crate::support::{Host, json, jumble, schema};

fn texts(cells: &[&str]) -> Batch {
    Batch::new([Column::texts(cells.iter().copied().collect())], vec![1; cells.len()])
}

fn any_value(random: &mut Rng, ty: &Type) -> Value {
    let parts = [
        "'",
        "=",
        "-",
        "+",
        "1",
        "@",
        "\"",
        ",",
        ";",
        "\n",
        "\r",
        "\t",
        " ",
        "é",
        "null",
        "\\",
        "#ERROR",
        "fifteen letters",
    ];
    match ty.required() {
        _ if ty.is_optional() && random.bool() => Value::Null,
        Type::Bool => random.bool().into(),
        Type::String | Type::Json => jumble(random, &parts, 3).into(),
        Type::Float if random.bool() => {
            random.choice([f64::NAN, f64::NEG_INFINITY, 3.0, -0.25]).unwrap().into()
        }
        Type::Float => f64::from_bits(random.u64(..)).into(),
        Type::Bytes => Value::Bytes((0..random.usize(..4)).map(|_| random.u8(..)).collect()),
        Type::Pointer => Id::from_bits(random.u128(..)).into(),
        Type::List(item) => Value::List((0..random.usize(..3)).map(|_| any_value(random, item)).collect()),
        _ => Value::Int(random.i64(..) >> random.u32(..64)),
    }
}

#[test]
fn what_is_written_is_read_back() {
    let fields = "=a: int, b: float?, c: string?, d: string, e: bool?, f: bytes?, g: datetime, h: datetimeUtc?, \
                  i: duration, j: pointer, k: json, l: float[], m: string?[]?, n: bytes[], o: float";
    let mut random = Rng::with_seed(5);
    let columns = schema(fields).into_iter().map(|field| {
        Column::from_values(
            &field.ty,
            (0..1500).map(|_| any_value(&mut random, &field.ty)).collect::<Vec<_>>(),
        )
    });
    let batch = Batch::new(columns, [1, -1, 1].repeat(500));
    for (kind, path) in [("csv", "out.csv"), ("jsonlines", "out.jsonl"), ("csv", "out.csv.gz")] {
        let host = Host::new();
        let mut writer = host.writers(kind, path, fields, 1).unwrap().remove(0);
        writer.write(&batch, 6).and_then(|()| writer.commit(6)).unwrap();
        let options = r#""mode": "static", "timeColumn": "time", "diffColumn": "diff""#;
        let mut run = host.open(kind, path, fields, options, 2).unwrap();
        let changes = run.changes().unwrap();
        assert_eq!((changes.len(), run.rejects), (batch.len(), vec![]));
        for (row, change) in changes.into_iter().enumerate() {
            let cells: Vec<Value> = batch.columns.iter().map(|column| column.value(row)).collect();
            assert_eq!((change.time, change.cells, change.diff), (6, cells, batch.diffs[row]));
        }
    }
}

#[test]
fn text_never_starts_as_a_formula() {
    let host = Host::new();
    let mut writer = host.writers("csv", "out", "s: string", 1).unwrap().remove(0);
    writer
        .write(&texts(&["=1+1", " @x", "a;=b", "-5", "'a", ""]), 0)
        .and_then(|()| writer.commit(0))
        .unwrap();
    let expected =
        "s,time,diff\n\"'=1+1\",0,1\n\"' @x\",0,1\n\"a;=b\",0,1\n\"-5\",0,1\n\"'a\",0,1\n\"\",0,1\n";
    assert_eq!(host.content("out").unwrap(), expected.as_bytes());
}

#[test]
fn an_epoch_that_not_all_commit_leaves_nothing() {
    let host = Host::new();
    let mut writers = host.writers("jsonlines", "out", "s: string", 2).unwrap();
    writers[1].write(&texts(&["a"]), 0).unwrap();
    writers.iter_mut().for_each(|writer| writer.commit(0).unwrap());
    writers.iter_mut().for_each(|writer| writer.write(&texts(&["large"; 20_000]), 2).unwrap());
    writers[0].commit(2).unwrap();
    drop(writers);
    let content = String::from_utf8(host.content("out").unwrap()).unwrap();
    assert_eq!(json(&content), json(r#"{"s": "a", "time": 0, "diff": 1}"#));
}

#[test]
fn a_write_never_touches_an_input_or_another_output() {
    let host = Host::new();
    host.append("in/a.csv", "s\nx\n");
    host.link("in/a.csv", "alias.csv");
    let _reading = host.open("csv", "in/*.csv", "s: string", "", 1).unwrap();
    let _writing = host.writers("csv", "in/out.txt", "s: string", 1).unwrap();
    for path in ["in/a.csv", "./in/new.csv", "alias.csv", "in/out.txt"] {
        let error = host.writers("csv", path, "s: string", 1).err().unwrap();
        assert!(error.message.starts_with(&format!("cannot write {path}: this pipeline")), "{error}");
    }
    assert_eq!((host.content("in/a.csv").unwrap(), host.content("./in/new.csv")), (b"s\nx\n".into(), None));
}

#[test]
fn a_column_named_time_is_refused() {
    assert!(
        Host::new()
            .writers("csv", "out", "time: int", 1)
            .err()
            .unwrap()
            .message
            .ends_with("option timeColumn")
    );
}
