//! A writer that waits for its server, by default for ten minutes, does not keep a run from ending.

use std::fs;

use postgres::{Client, NoTls};
use tempfile::TempDir;

use crate::support::broker::Broker;
use crate::support::database::Database;
use crate::support::{Pipeline, eventually};

/// Writes the lines of one file. Its script fails when another file gets a line.
struct Writing {
    run: Pipeline,
    folder: TempDir,
}

impl Writing {
    fn start(write: &str) -> Writing {
        let folder = TempDir::new().unwrap();
        let [rows, alarm] = ["rows", "alarm"].map(|name| folder.path().join(name));
        fs::write(&rows, "a\n").and(fs::write(&alarm, "")).unwrap();
        let script = format!(
            r#"const rows = rw.io.plaintext.read({rows:?});
            show(rows);
            {write};
            const writing = rw.run();
            rw.io.subscribe(rw.io.plaintext.read({alarm:?}), {{ onChange() {{ throw new Error("on purpose"); }} }});
            await Promise.all([writing, rw.run()]);"#
        );
        let mut run = Pipeline::start(&script);
        run.reaches(r#"["a"]"#);
        Writing { run, folder }
    }

    fn add_rows(&self) {
        fs::write(self.folder.path().join("rows"), "a\nb\nc\n").unwrap();
    }

    fn fails(self) {
        fs::write(self.folder.path().join("alarm"), "now\n").unwrap();
        self.run.ends_with(1).logs("on purpose");
    }
}

fn to_postgres(database: &Database) -> Writing {
    let writing = Writing::start(&format!(
        r#"rw.io.postgres.write(rows, {:?}, "t", {{ mode: "log" }})"#,
        database.url()
    ));
    eventually(|| database.query("SELECT data FROM t"), "a");
    writing
}

#[test]
fn while_postgres_is_down() {
    let database = Database::start();
    let [mut failing, mut stopped] = [to_postgres(&database), {
        database.query("TRUNCATE t");
        to_postgres(&database)
    }];
    database.control("stop");
    for writing in [&mut failing, &mut stopped] {
        writing.add_rows();
        writing.run.logs("trying again");
    }
    failing.fails();
    stopped.run.interrupt();
    stopped.run.ends_with(1).logs("stopped while the server was away");
    database.control("start");
}

#[test]
fn while_the_table_is_locked() {
    let database = Database::start();
    let (writing, mut client) = (to_postgres(&database), Client::connect(&database.url(), NoTls).unwrap());
    client.batch_execute("BEGIN; LOCK TABLE t").unwrap();
    writing.add_rows();
    eventually(|| database.query("SELECT count(*) FROM pg_locks WHERE NOT granted"), "1");
    writing.fails();
    client.batch_execute("COMMIT").unwrap();
    assert_eq!(database.query("SELECT data FROM t"), "a");
}

#[test]
fn while_the_brokers_are_down() {
    let broker = Broker::start(&[("out", 1)]);
    let settings = format!(r#"{{ ...{}, "queue.buffering.max.messages": 1 }}"#, broker.settings());
    let mut writing = Writing::start(&format!(r#"rw.io.kafka.write(rows, {settings}, {{ topic: "out" }})"#));
    broker.cluster.broker_down(-1).unwrap();
    writing.add_rows();
    writing.run.logs("trying again");
    writing.fails();
}
