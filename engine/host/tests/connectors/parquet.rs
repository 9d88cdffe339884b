use std::fs;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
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
    fs::create_dir(folder.path().join("_temporary")).unwrap();
    fs::copy(&path, folder.path().join("_temporary/a.parquet")).unwrap();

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

#[test]
fn an_int96_timestamp_is_exact_or_refused() {
    let folder = TempDir::new().unwrap();
    let (path, schema) =
        (folder.path().join("a.parquet"), parse_message_type("message m { required int96 at; }"));
    let file = fs::File::create(&path).unwrap();
    let mut writer = SerializedFileWriter::new(file, Arc::new(schema.unwrap()), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    // Nanoseconds, and the Julian days of 1970-01-01 and 9999-12-31.
    let cells = [2_440_588, 5_373_484].map(|day| Int96::from(vec![7, 0, day]));
    column.typed::<Int96Type>().write_batch(&cells, None, None).unwrap();
    column.close().and_then(|()| group.close()).and_then(|_| writer.close()).unwrap();

    let read = format!(r#"show(rw.io.parquet.read({path:?}, {{ schema: {{ at: "datetime" }} }}));"#);
    fails_with(&format!("{read} await rw.run();"), r#"row 2, column "at": the time is outside"#);
    let run = Pipeline::start(&format!(r#"{read} await rw.run({{ onError: "continue" }});"#));
    assert_eq!(run.ends_with(0).rows(), r#"["1970-01-01T00:00:00.000000007"]"#);
}

#[test]
fn a_restart_reads_the_files_that_were_added() {
    let (input, state) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let add = |name: &str, n: i64| {
        let records =
            RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from(vec![n])) as ArrayRef)]).unwrap();
        let file = fs::File::create(input.path().join(name)).unwrap();
        let mut writer = ArrowWriter::try_new(file, records.schema(), None).unwrap();
        writer.write(&records).and_then(|()| writer.close()).unwrap();
    };
    let script = |options: &str| {
        format!(
            r#"const rows = rw.io.parquet.read({:?}, {{ schema: {{ n: "int" }}, {options} }});
            const sums = rows.reduce((r) => ({{ n: rw.reducers.sum(r.n) }}));
            console.log((await sums.collect({{ persistence: {{ path: {:?} }} }}))[0].n);"#,
            input.path(),
            state.path()
        )
    };
    let sum = |options| Pipeline::start(&script(options)).ends_with(0).printed();
    add("b", 1);
    assert_eq!([sum(""), sum("")], ["1\n", "1\n"]);
    add("a", 20);
    assert_eq!([sum(""), sum("")], ["21\n", "21\n"]);
    add("a", 30);
    fails_with(&script(""), "a: it was replaced");
    fs::remove_file(input.path().join("a")).unwrap();
    add("c", 300);
    fails_with(&script(""), "a was deleted");
    assert_eq!(sum("appendOnly: true"), "321\n");
}
