//! Files that grow, are half written, rotated, replaced or deleted.

use crate::support::{Host, Run, gzip};

fn watch(path: &str, options: &str, content: &str) -> (Host, Run) {
    let host = Host::new();
    host.append("in/a.csv", content);
    let run = host.open("csv", path, "k: int, v: int", options, 2).unwrap();
    (host, run)
}

#[test]
fn a_record_is_read_only_when_it_is_whole() {
    let (host, mut run) = watch("in", "", "k,");
    for (more, rows) in [("v\n1,2", ""), ("3\n2,\"4", "+1,23"), ("\n", ""), ("\"\n", "+2,4")] {
        host.append("in/a.csv", more);
        assert_eq!(run.shown(), rows);
    }
    assert!(run.rejects.is_empty());
}

#[test]
fn a_file_that_stays_half_written_gets_one_warning() {
    for (content, warning) in [
        ("k,v\n1,1\n", None),
        ("k,v\n1,1\n2,2", Some("line 3 is not read yet: it has no line ending")),
        ("k,v\n1,\"1\n2,2\n", Some("line 2 is not read yet: it waits for a closing quote")),
        ("a,b\n", Some(r#"line 1 is not read yet: the header ["a", "b"] has no column "k""#)),
    ] {
        let (host, mut run) = watch("in", "", content);
        let mut warnings_after = |seconds| {
            (0..seconds).for_each(|_| drop(run.shown()));
            host.files.1.lock().unwrap().clone()
        };
        assert_eq!(warnings_after(2), [""; 0]);
        let warnings = warnings_after(1);
        assert_eq!(warnings.len(), warning.iter().len());
        assert!(warning.is_none_or(|words| warnings[0].contains(words)), "{warnings:?}");
        host.append("in/a.csv", " ");
        assert_eq!(warnings_after(5), warnings);
    }
}

#[test]
fn a_file_shorter_than_a_byte_order_mark_is_read() {
    let host = Host::new();
    host.append("in/a", "a\n");
    host.append("in/b", b"\xef\xbb");
    let mut run = host.open("plaintext", "in", "", "", 1).unwrap();
    assert_eq!(run.shown(), r#"+"a""#);
    host.append("in/b", b"\xbfb\n");
    assert_eq!(run.shown(), r#"+"b""#);
}

#[test]
fn a_json_object_is_whole_without_its_line_feed() {
    let host = Host::new();
    let mut run = host.open("jsonlines", "in", "k: int", "", 1).unwrap();
    for (more, rows) in [("{\"k\":1", ""), ("2}", "+12"), ("\r\nx\n", "")] {
        host.append("in/a", more);
        assert_eq!(run.shown(), rows);
    }
    assert!(run.rejects[0].starts_with("in/a, line 2:"));
}

#[test]
fn a_replaced_or_deleted_file_is_taken_back() {
    let (host, mut run) = watch("in/*.csv", "", "k,v\n1,1\n2,2\n");
    host.append("in/notes.txt", "no table");
    assert_eq!(run.shown(), "+1,1 +2,2");
    host.rewrite("in/a.csv", "k,v\n1,1\n2,3\n4,4\n");
    assert_eq!(run.shown(), "-2,2 +2,3 +4,4");
    host.append("in/.new", "v,k\n1,1\n");
    host.rename("in/.new", "in/a.csv");
    assert_eq!(run.shown(), "-2,3 -4,4");
    host.rename("in/a.csv", "in/b.csv");
    assert_eq!(run.shown(), "");
    host.remove("in/b.csv");
    assert_eq!(run.shown(), "-1,1");
    assert!(run.rejects.is_empty());
}

#[test]
fn an_edit_in_the_middle_of_a_large_growing_file_is_found() {
    let host = Host::new();
    let rest = format!("{}\n", "x".repeat(2 << 20));
    host.append("in/a", format!("a\n{rest}"));
    let mut run = host.open("plaintext", "in", "", "", 1).unwrap();
    assert_eq!((run.changes().unwrap().len(), run.shown()), (2, "".into()));
    host.rewrite("in/a", format!("b\n{rest}c\n"));
    assert_eq!([run.shown(), run.shown()], [r#"+"c""#, r#"-"a" +"b""#]);
}

#[test]
fn a_rotated_log_loses_and_repeats_nothing() {
    for path in ["in", "in/a.csv"] {
        let (host, mut run) = watch(path, r#""appendOnly": true"#, "k,v\n1,1\n");
        let first = run.changes().unwrap();
        host.append("in/a.csv", "2,2\n");
        host.rename("in/a.csv", "in/a.csv.1");
        host.append("in/a.csv", "k,v\n3,3\n");
        assert_eq!(run.shown(), "+2,2 +3,3");
        host.append("in/a.csv.1", "4,4\n");
        assert_eq!(run.shown(), "+4,4");
        host.remove("in/a.csv.1");
        host.rewrite("in/a.csv", "k,v\n5,5\n");
        let last = run.changes().unwrap();
        assert_eq!(last.len(), 1);
        assert_ne!(last[0].origin, first[0].origin);
    }
}

#[test]
fn a_log_goes_on_in_the_copy_that_rotation_makes() {
    let (host, mut run) = watch("in", r#""appendOnly": true"#, "k,v\n1,1\n");
    assert_eq!(run.shown(), "+1,1");
    // Copied and emptied, with a line that comes too late for the copy.
    host.append("in/a.csv", "2,2\n");
    host.append("in/a.csv.1", "k,v\n1,");
    assert_eq!(run.shown(), "");
    host.append("in/a.csv.1", "1\n2,2\n");
    host.append("in/a.csv", "0,0\n");
    assert_eq!(run.shown(), "");
    host.rewrite("in/a.csv", "k,v\n3,3\n");
    assert_eq!(run.shown(), "+2,2 +3,3");

    // Compressed, while the original is still there.
    let packed = gzip("k,v\n1,1\n2,2\n");
    host.rename("in/a.csv.1", "in/a.csv.2");
    for part in [&packed[..0], &packed[..15], &packed[15..]] {
        host.append("in/a.csv.2.gz", part);
        assert_eq!(run.shown(), "");
    }
    host.remove("in/a.csv.2");
    assert_eq!(run.shown(), "");

    // Renamed, compressed and removed between two looks.
    host.remove("in/a.csv");
    host.append("in/a.csv-2025-03-14.gz", gzip("k,v\n3,3\n4,4\n"));
    host.append("in/a.csv", "k,v\n5,5\n");
    assert_eq!(run.shown(), "+4,4 +5,5");
    assert!((0..8).all(|_| run.shown().is_empty()) && run.rejects.is_empty());
}

#[test]
fn a_file_that_only_looks_like_a_copy_is_read() {
    let (host, mut run) = watch("in", r#""appendOnly": true"#, "k,v\n1,1\n");
    assert_eq!(run.shown(), "+1,1");
    host.append("in/a.csv.1", "k,v\n2,2\n");
    host.append("in/b.csv.gz", gzip("k,v\n1,1\n"));
    assert_eq!(run.shown(), "+2,2 +1,1");
    // Its original stays, so after a while it counts as a file of its own.
    host.append("in/a.csv.2", "k,v\n1,1\n");
    host.append("in/a.csv", "3,3\n");
    assert!((0..10).all(|_| run.shown().is_empty()));
    assert_eq!(run.shown(), "+3,3 +1,1");
}

#[test]
fn a_copy_may_have_the_identity_of_the_one_before_it() {
    let (host, mut run) = watch("in", r#""appendOnly": true"#, "k,v\n2,2\n");
    host.append("in/a.csv.1", "k,v\n1,1\n");
    assert_eq!(run.shown(), "+2,2 +1,1");
    host.append("in/a.csv.2.gz", gzip("k,v\n1,1\n"));
    host.rewrite("in/a.csv.1", "k,v\n2,2\n3,3\n");
    host.rewrite("in/a.csv", "");
    assert_eq!(run.shown(), "+3,3");
}

#[test]
fn gzip_is_read_as_its_bytes_arrive() {
    let host = Host::new();
    let mut run = host.open("csv", "in", "k: int", "", 1).unwrap();
    let rows: String = (0..30_000).map(|k| format!("{k}\n")).collect();
    let packed = [gzip(&format!("k\n{rows}")), gzip("7")].concat();
    let mut read = 0;
    for part in [&packed[..5]].into_iter().chain(packed[5..].chunks(9001)) {
        host.append("in/a.gz", part);
        read += run.changes().unwrap().len();
    }
    assert_eq!((read, run.rejects), (30_001, vec![]));

    host.rewrite("in/a.gz", &packed[..100]);
    let mut run = host.open("csv", "in", "k: int", r#""mode": "static""#, 1).unwrap();
    run.changes().unwrap();
    assert!(run.rejects[0].ends_with("the gzip data is cut short"));
}

#[test]
fn a_file_with_a_wrong_header_is_read_once_it_is_mended() {
    let (host, mut run) = watch("in", "", "k,w\n1,1\n");
    assert_eq!((run.shown(), run.shown(), run.rejects.len()), ("".into(), "".into(), 1));
    host.rewrite("in/a.csv", "k,v\n1,1\n");
    assert_eq!(run.shown(), "+1,1");
}

#[test]
fn a_path_that_names_nothing_is_refused() {
    let error = |path, options| Host::new().open("plaintext", path, "", options, 1).err().unwrap().message;
    assert_eq!(error("on/*.txt", ""), "cannot read on/*.txt: there is no file or folder on/");
    assert_eq!(error("in/*.txt", r#""mode": "static""#), "cannot read in/*.txt: no file matches");
    assert_eq!(error("https://user:secret@host/a", ""), "expected a path on this machine, not a URL");
}

#[test]
fn a_file_goes_on_in_its_longer_copy_though_another_has_its_identity() {
    let (host, mut run) = watch("in", r#""appendOnly": true"#, "k,v\n1,1\n");
    assert_eq!(run.shown(), "+1,1");
    host.rename("in/a.csv", "in/b.csv");
    host.rewrite("in/b.csv", "k,v\n7,7\n");
    host.append("in/a.csv", "k,v\n1,1\n2,2\n");
    assert_eq!(run.shown(), "+2,2 +7,7");
}

#[test]
fn a_file_that_grows_and_is_replaced_by_its_copy_is_read_once() {
    let (host, mut run) = watch("in/a.csv", r#""appendOnly": true"#, "k,v\n1,1\n");
    assert_eq!(run.shown(), "+1,1");
    host.append("in/a.csv", "2,2\n");
    host.append("copy", "k,v\n1,1\n2,2\n");
    host.rename("copy", "in/a.csv");
    assert_eq!([run.shown(), run.shown()], ["+2,2", ""]);
}

#[test]
fn a_title_that_arrives_alone_is_not_taken_for_the_header() {
    let (host, mut run) = watch("in", r#""defaults": {"v": 0}"#, "k\n");
    assert!((0..5).all(|_| run.shown().is_empty()) && host.files.1.lock().unwrap().is_empty());
    host.append("in/a.csv", "k;v\n1;2\n");
    assert_eq!(run.shown(), "+1,2");
}
