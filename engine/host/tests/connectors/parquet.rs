use std::fs;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use tempfile::TempDir;

use crate::support::{Pipeline, fails_with};

#[test]
fn what_is_written_is_read_back() {
    let script = r#"
        const schema = { a: "int", b: "float?", c: "string?", d: "bool", e: "bytes", f: "datetime", g: "datetimeUtc?",
                         h: "duration", i: "json", j: "string?[]?", k: ["int", "string"], l: "array<float>" };
        const row = { a: 1, b: 0.5, c: "", d: true, e: new Uint8Array([7]), f: "2020-01-01T00:00:00.000000001",
                      g: "2020-01-01T00:00:00Z", h: "PT1S", i: { x: [1] }, j: ["x", null], k: [1, "y"], l: [[1.5], [2]] };
        const rows = [row, { ...row, a: 2, b: null, c: null, g: null, i: "12", j: null }];
        rw.io.parquet.write(rw.tableFromRows(rows, { schema }), "t.parquet");
        await rw.run();
        const read = await rw.io.parquet.read("t.parquet", { schema }).collect();
        console.log(JSON.stringify(read.sort((x, y) => x.a - y.a)));
        console.log(JSON.stringify(rows));"#;
    let printed = Pipeline::start(script).ends_with(0).printed();
    let (read, written) = printed.trim().split_once('\n').unwrap();
    assert_eq!(read, written);
}

#[test]
fn other_writers_types_are_read_and_mistakes_are_named() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.parquet");
    let columns: [(_, ArrayRef); 4] = [
        ("n", Arc::new(UInt16Array::from(vec![Some(1), Some(2), None]))),
        ("day", Arc::new(Date32Array::from(vec![0, 1, 2]))),
        ("price", Arc::new(Decimal128Array::from(vec![5, -150, 0]).with_precision_and_scale(20, 2).unwrap())),
        ("kind", Arc::new(DictionaryArray::<Int8Type>::from_iter(["x", "y", "x"]))),
    ];
    let records = RecordBatch::try_from_iter(columns).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let mut writer =
        ArrowWriter::try_new(fs::File::create(&path).unwrap(), records.schema(), Some(properties)).unwrap();
    writer.write(&records).and_then(|()| writer.close()).unwrap();
    fs::write(folder.path().join("_SUCCESS"), "").unwrap();

    let read = |schema| {
        format!(
            "const table = rw.io.parquet.read({:?}, {{ schema: {{ {schema} }} }}); show(table);",
            folder.path()
        )
    };
    let run = Pipeline::start(
        &(read(r#"n: "int?", day: "datetime", price: "float", kind: "string""#) + "await rw.run();"),
    );
    let rows = r#"[1,"1970-01-01T00:00:00",0.05,"x"] [2,"1970-01-02T00:00:00",-1.5,"y"] [null,"1970-01-03T00:00:00",0,"x"]"#;
    assert_eq!(run.ends_with(0).rows(), rows);
    fails_with(
        &(read(r#"n: "int""#) + "await rw.run();"),
        r#"a.parquet, row 3, column "n": expected int, got null"#,
    );
    let with_default = read(r#"n: "int" }, defaults: { n: 7"#) + "await rw.run();";
    assert_eq!(Pipeline::start(&with_default).ends_with(0).rows(), "[1] [2] [7]");
    fails_with(&(read(r#"prise: "float""#) + "await rw.run();"), r#"did you mean "price"?"#);
    fails_with(
        &format!("{} rw.io.parquet.write(table, {path:?}); await rw.run();", read(r#"n: "int?""#)),
        "this pipeline reads it",
    );
    fs::write(&path, "no parquet").unwrap();
    fails_with(&(read(r#"n: "int""#) + "await rw.run();"), "cannot read");
}
