use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::{fs, thread};

use tempfile::TempDir;

use crate::support::database::{Database, PASSWORD};
use crate::support::{Pipeline, eventually, fails_with};

const CHANGES: &str = r#"const changes = rw.tableFromMarkdown(`
    id | v | __time__ | __diff__
    1  | a | 2        | 1
    2  | b | 2        | 1
    1  | a | 4        | -1
    1  | c | 4        | 1
    2  | b | 4        | -1`);"#;

fn run(url: &str, script: &str) -> String {
    format!("{CHANGES} const url = {url:?}; {script}; await rw.run();")
}

#[test]
fn a_table_is_kept_current_or_logs_the_changes() {
    let database = Database::start();
    database.query("CREATE TABLE old (id int PRIMARY KEY, v varchar(1), extra int DEFAULT 7); INSERT INTO old VALUES (9, 'z')");
    let script = r#"
        rw.io.postgres.write(changes, url, "fresh", { primaryKey: ["id"] });
        rw.io.postgres.write(changes, url, "public.old", { primaryKey: ["id"], replace: true });
        rw.io.postgres.write(changes, url, "log", { mode: "log" })"#;
    Pipeline::start(&run(&database.url(), script)).ends_with(0);
    assert_eq!(database.query("TABLE fresh; TABLE old"), "1|c; 1|c|7");
    assert_eq!(
        database.query("SELECT * FROM log ORDER BY time, diff, id"),
        "1|a|2|1; 2|b|2|1; 1|a|4|-1; 2|b|4|-1; 1|c|4|1"
    );
    assert_eq!(database.query("SELECT count(DISTINCT xmin::text) FROM log"), "2");

    for (write, words) in [
        (
            r#"changes.withColumns(() => ({ v: "long" })), url, "old", { primaryKey: ["id"] }"#,
            "value too long",
        ),
        (r#"changes.rename({ v: "vv" }), url, "old", { primaryKey: ["id"] }"#, r#"did you mean "v"?"#),
        (r#"changes, url, "old", { primaryKey: ["v"] }"#, "no unique or exclusion constraint"),
        (
            r#"changes.withColumns(() => ({ id: 5 })), url, "old", { primaryKey: ["id"] }"#,
            "more than one row has the key [5]",
        ),
    ] {
        fails_with(&run(&database.url(), &format!("rw.io.postgres.write({write})")), words);
    }
    assert_eq!(database.query("TABLE old"), "1|c|7");
}

#[test]
fn many_changes_reach_their_rows_though_someone_else_writes_too() {
    let (database, folder) = (Database::start(), TempDir::new().unwrap());
    let input = folder.path().join("in.csv");
    let fill = |keys: std::ops::Range<i32>, cell: &str| {
        let rows: String = keys.map(|key| format!("{},{key},{cell}\n", key % 7)).collect();
        fs::write(folder.path().join("draft"), format!("kept,given,v\n{rows}")).unwrap();
        fs::rename(folder.path().join("draft"), &input).unwrap();
    };
    let summary = || database.query("SELECT count(*), min(given), sum(v), count(DISTINCT xmin::text) FROM t");
    fill(0..5000, "");
    let _run = Pipeline::start(&format!(
        r#"const rows = rw.io.csv.read({input:?}, {{ schema: {{ kept: "string", given: "int", v: "float?" }} }});
        rw.io.postgres.write(rows, {:?}, "t", {{ primaryKey: ["kept", "given"] }});
        await rw.run();"#,
        database.url()
    ));
    eventually(summary, "5000|0|NULL|1");
    fill(1000..7000, "0.5");
    eventually(summary, "6000|1000|3000|1");
    database.query("DELETE FROM t WHERE given = 1000; INSERT INTO t VALUES ('0', 7000, 9)");
    fill(1000..7001, "2");
    eventually(summary, "6001|1000|12002|1");
}

#[test]
fn a_replay_that_fails_keeps_the_epochs_before_and_no_other() {
    let (database, folder) = (Database::start(), TempDir::new().unwrap());
    let input = folder.path().join("in.csv");
    let script = format!(
        r#"const rows = rw.io.csv.read({input:?}, {{ schema: {{ k: "int" }}, timeColumn: "at" }});
        rw.io.postgres.write(rows, url, "t", {{ primaryKey: ["k"] }})"#
    );
    for (rows, words, kept) in [
        ("1,1\n2,2\n3,x\n", "line 4", "1; 2"),
        ("1,1\n2,-2\n", "check constraint", "1"),
        ("1,1\n2,-2\n3,3\n4,4\n", "check constraint", "1"),
    ] {
        database.query("DROP TABLE IF EXISTS t; CREATE TABLE t (k bigint PRIMARY KEY CHECK (k > 0))");
        fs::write(&input, format!("at,k\n{rows}")).unwrap();
        fails_with(&run(&database.url(), &script), words);
        assert_eq!(database.query("SELECT k FROM t ORDER BY k"), kept);
    }
}

#[test]
fn an_epoch_too_large_for_memory_arrives_whole() {
    let (database, folder) = (Database::start(), TempDir::new().unwrap());
    let (input, filler) = (folder.path().join("in.csv"), "x".repeat(10_000));
    fs::write(&input, (0..4000).fold("k,v\n".to_string(), |text, k| text + &format!("{k},{filler}\n")))
        .unwrap();
    let script = format!(
        r#"const rows = rw.io.csv.read({input:?}, {{ schema: {{ k: "int", v: "string" }}, mode: "static" }});
        rw.io.postgres.write(rows, url, "t", {{ primaryKey: ["k"] }})"#
    );
    Pipeline::start(&run(&database.url(), &script)).ends_with(0);
    let summary = "SELECT count(*), sum(k), sum(length(v)), count(DISTINCT xmin::text) FROM t";
    assert_eq!(database.query(summary), "4000|7998000|40000000|1");
}

#[test]
fn every_type_arrives_and_no_text_becomes_sql() {
    let database = Database::start();
    let script = r#"
        const cells = {
          'a"; DROP TABLE x; --': ["string", "'); DROP TABLE x; --\\"],
          int: ["int", -9223372036854775807n], float: ["float", -Infinity], bool: ["bool", true], none: ["int?", null],
          bytes: ["bytes", new Uint8Array([0, 255])], at: ["datetime", "2020-01-02T03:04:05.5"],
          utc: ["datetimeUtc", "2020-01-02T03:04:05+01:00"], span: ["duration", "-PT26H0.5S"], json: ["json", "text"],
          any: ["any", { a: [1] }], list: ["string?[]", ['a,"\\', null, "NULL"]], lists: ["int[][]", [[1], []]],
          pair: [["int", "string"], [1, "x"]], grid: ["array<float>", [[0.5, 1], [2, 3]]],
        };
        const part = (at) => Object.fromEntries(Object.entries(cells).map(([name, cell]) => [name, cell[at]]));
        rw.io.postgres.write(rw.tableFromRows([part(1)], { schema: part(0) }), url, 'x"y', { primaryKey: ["int"] })"#;
    Pipeline::start(&run(&database.url(), script)).ends_with(0);
    let expected = [
        r"'); DROP TABLE x; --\",
        "-9223372036854775807",
        "-Infinity",
        "t",
        "NULL",
        r"\x00ff",
        "2020-01-02 03:04:05.5",
        "2020-01-02 02:04:05+00",
        "-26:00:00.5",
        r#""text""#,
        r#"{"a": [1]}"#,
        r#"{"a,\"\\",NULL,"NULL"}"#,
        "[[1], []]",
        r#"[1, "x"]"#,
        "{{0.5,1},{2,3}}",
    ];
    assert_eq!(database.query(r#"TABLE "x""y""#), expected.join("|"));
}

#[test]
fn what_a_column_cannot_hold_is_refused_or_rounded_alike() {
    let database = Database::start();
    database.query(
        "CREATE DOMAIN code AS varchar(3); CREATE TABLE coded (id int PRIMARY KEY, v code);
         CREATE TABLE loose (id int, v text UNIQUE); CREATE TABLE priced (id numeric(10, 2) PRIMARY KEY, v text)",
    );
    let write = |cells: &str, name: &str, options: &str| {
        let table = format!("changes.withColumns((r) => ({{ {cells} }}))");
        run(&database.url(), &format!("rw.io.postgres.write({table}, url, {name}, {{ {options} }})"))
    };
    let by_id = r#"primaryKey: ["id"]"#;
    fails_with(&write(r#"v: "abcdef""#, "'coded'", by_id), "value too long");
    fails_with(
        &write(r#"v: rw.lit(null, "string?")"#, "'loose'", r#"primaryKey: ["v"]"#),
        r#"column "v" is null in"#,
    );
    assert!(!fails_with(&write("", "url", by_id), "the URL first").contains(PASSWORD));
    Pipeline::start(&write("id: r.id.div(3)", "'priced'", by_id)).ends_with(0);
    assert_eq!(database.query("TABLE priced"), "0.33|c");

    let with_nul = r#"v: r.v.add("\0"), doc: rw.makeObject({ a: "\0" })"#;
    fails_with(&write(with_nul, "'texts'", by_id), r#"the column "v" has a NUL character in"#);
    Pipeline::start(&write(with_nul, "'texts'", &format!("{by_id}, replaceNul: '?'"))).ends_with(0);
    assert_eq!(database.query("TABLE texts"), r#"1|c?|{"a": "?"}"#);
}

#[test]
fn a_database_and_a_checkpoint_of_different_ages_are_refused() {
    let (database, folder) = (Database::start(), TempDir::new().unwrap());
    let [input, state, backup] = ["in", "state", "backup"].map(|name| folder.path().join(name));
    let script = |lines: &str, state: &std::path::Path| {
        fs::write(&input, lines).unwrap();
        format!(
            r#"const rows = rw.io.plaintext.read({input:?}, {{ mode: "static" }});
            rw.io.postgres.write(rows, {:?}, "t", {{ primaryKey: ["data"] }});
            await rw.run({{ persistence: {{ path: {state:?} }} }});"#,
            database.url()
        )
    };
    Pipeline::start(&script("a\n", &state)).ends_with(0);
    assert!(std::process::Command::new("cp").arg("-r").args([&state, &backup]).status().unwrap().success());
    database.query("CREATE TABLE earlier AS TABLE rillway_progress");
    for lines in ["a\nb\n", "a\nb\n", "a\nb\nc\n"] {
        Pipeline::start(&script(lines, &state)).ends_with(0);
    }
    fails_with(&script("a\nb\nc\nd\n", &backup), "the database is newer than the checkpoint");
    assert_eq!(database.query("SELECT count(*) FROM t; DROP TABLE t"), "3");
    fails_with(&script("a\nb\nc\nd\n", &state), "the table is gone");
    database.query("UPDATE rillway_progress SET time = (SELECT time FROM earlier)");
    fails_with(&script("a\nb\nc\nd\n", &state), "the database is older than the checkpoint");
}

#[test]
fn certificates_are_checked_and_the_password_is_never_shown() {
    let database = Database::start();
    let write = |url: &str| run(url, r#"rw.io.postgres.write(changes, url, "t", { primaryKey: ["id"] })"#);
    let (url, trust) = (database.url(), format!("sslrootcert={}", database.certificate().display()));
    for url in [
        format!("{url}?sslmode=require"),
        format!("{url}?sslmode=verify-ca&{trust}"),
        format!("{}?{trust}&application_name=x", url.replace("127.0.0.1", "localhost")),
    ] {
        Pipeline::start(&write(&url)).ends_with(0);
    }
    for (url, words) in [
        (format!("{url}?sslmode=verify-full"), "certificate verify failed"),
        (format!("{url}?{trust}"), "certificate verify failed"),
        (url.replace("test:", "other:"), "password authentication failed"),
        (format!("{url}?unknown=1"), "expected a URL"),
    ] {
        assert!(!fails_with(&write(&url), words).contains(PASSWORD));
    }
}

#[test]
fn a_crash_of_the_server_or_the_pipeline_loses_and_repeats_nothing() {
    let (database, folder) = (Database::start(), TempDir::new().unwrap());
    let (input, state) = (folder.path().join("in"), folder.path().join("state"));
    let script = format!(
        r#"const rows = rw.io.plaintext.read({input:?}), url = {:?};
        rw.io.postgres.write(rows, url, "log", {{ mode: "log" }});
        const total = rows.reduce(() => ({{ k: 0, n: rw.reducers.count() }}));
        rw.io.postgres.write(total, url, "total", {{ primaryKey: ["k"], replace: true }});
        await rw.run({{ persistence: {{ path: {state:?} }} }});"#,
        database.url()
    );
    let both = || database.query("SELECT string_agg(data, '' ORDER BY data) FROM log; SELECT n FROM total");
    fs::write(&input, "a\n").unwrap();
    let mut run = Pipeline::start(&script);
    eventually(both, "a; 1");
    database.control("stop");
    fs::write(&input, "a\nb\n").unwrap();
    run.logs("trying again");
    database.control("start");
    eventually(both, "ab; 2");
    drop(run);
    fs::write(&input, "a\nb\nc\n").unwrap();
    let _run = Pipeline::start(&script);
    eventually(both, "abc; 3");
}

/// Passes everything on, but cuts the first connection at its first commit: before the server has it, or after.
fn unreliable_proxy(server: u16, delivers_commit: bool) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for (number, client) in listener.incoming().take(2).enumerate() {
            let (mut client, mut server) =
                (client.unwrap(), TcpStream::connect(("127.0.0.1", server)).unwrap());
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            thread::spawn(move || std::io::copy(&mut from, &mut to));
            let mut buffer = [0; 8192];
            while let Ok(read @ 1..) = client.read(&mut buffer) {
                let cuts = number == 0 && buffer[..read].ends_with(b"COMMIT\0");
                if cuts {
                    client.shutdown(Shutdown::Both).unwrap();
                }
                if delivers_commit || !cuts {
                    server.write_all(&buffer[..read]).unwrap();
                }
            }
            server.shutdown(Shutdown::Write).unwrap();
        }
    });
    port
}

#[test]
fn a_commit_without_an_answer_is_written_once() {
    let database = Database::start();
    for delivers_commit in [true, false] {
        let port = unreliable_proxy(database.port, delivers_commit);
        let url = database.url().replace(&database.port.to_string(), &port.to_string()) + "?sslmode=disable";
        Pipeline::start(&run(&url, r#"rw.io.postgres.write(changes, url, "log", { mode: "log" })"#))
            .ends_with(0)
            .logs("back after");
        assert_eq!(database.query("SELECT count(*) FROM log; DROP TABLE log"), "5");
    }
}
