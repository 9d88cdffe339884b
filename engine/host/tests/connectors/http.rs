use std::io::{Read, Write};
use std::net::TcpStream;

use tempfile::TempDir;

use crate::support::{Pipeline, eventually, fails_with};

/// The status and the body of the answer. `url` is without its scheme.
fn request(method: &str, url: &str, headers: &str, body: &str) -> String {
    let (address, path) = url.split_at(url.find('/').unwrap());
    let mut stream = TcpStream::connect(address).unwrap();
    let mut head = format!("{method} {path} HTTP/1.1\r\nConnection: close\r\n{headers}");
    for (name, value) in [("Host", address.to_string()), ("Content-Length", body.len().to_string())] {
        if !headers.contains(name) {
            head += &format!("{name}: {value}\r\n");
        }
    }
    stream.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    format!("{} {}", &answer[9..12], answer.split_once("\r\n\r\n").unwrap().1.trim())
}

fn script(options: &str) -> String {
    format!(
        r#"show(rw.io.http.read({{ port: 0, route: "/in", schema: {{ id: "int", v: "string" }}, {options} }})); await rw.run();"#
    )
}

#[test]
fn a_request_is_taken_whole_or_refused_whole() {
    let mut run = Pipeline::with(&script(r#"primaryKey: ["id"]"#), &["--threads", "2", "--metrics", "0"]);
    let url = run.logs("listening on http://");
    assert!(url.starts_with("127.0.0.1:"));
    for (method, body, answer, rows) in [
        ("POST", "{\n\"id\": 1, \"v\": \"a\"}", "202 rows taken: 1", r#"[1,"a"]"#),
        ("POST", r#"[{"id":1,"v":"b"}, {"id":2,"v":"c"}]"#, "202 rows taken: 2", r#"[1,"b"] [2,"c"]"#),
        (
            "POST",
            "{\"id\":3,\"v\":\"d\"}\n{\"id\":4,\"v\":5}",
            r#"400 record 2, column "v": expected string, got 5"#,
            r#"[1,"b"] [2,"c"]"#,
        ),
        ("POST", "\u{feff}[]", "202 rows taken: 0", r#"[1,"b"] [2,"c"]"#),
        ("DELETE", r#"{"id":1}"#, "202 rows taken: 1", r#"[2,"c"]"#),
    ] {
        assert_eq!(request(method, &url, "", body), answer);
        run.reaches(rows);
    }
    for (method, url, headers, status) in [
        ("GET", &url, "", "405"),
        ("POST", &format!("{url}x"), "", "404"),
        ("POST", &url, "Content-Length: 99999999\r\n", "413"),
        ("POST", &url, "Origin: https://example.com\r\n", "403"),
        ("POST", &url, "Host: example.com\r\n", "403"),
    ] {
        assert_eq!(&request(method, url, headers, "")[..3], status);
    }
    assert_eq!(&request("POST", &url, "", &" ".repeat(40 << 20))[..3], "413");
    let metrics = run.logs("metrics are at http://");
    let read = || {
        request("GET", &metrics, "", "")
            .lines()
            .find(|line| line.starts_with("rillway_rows_read"))
            .map(String::from)
    };
    eventually(read, Some(r#"rillway_rows_read_total{run="1",connector="http 127.0.0.1:0/in"} 4"#.into()));
    run.stop();
}

#[test]
fn a_token_is_demanded() {
    fails_with(&script(r#"host: "0.0.0.0""#), "give the option token");
    let mut run = Pipeline::start(&script(r#"token: "t0ken""#));
    let url = run.logs("listening on http://");
    for (header, status) in
        [("", "401"), ("Authorization: Bearer t0ke\r\n", "401"), ("Authorization: Bearer t0ken\r\n", "202")]
    {
        assert_eq!(&request("POST", &url, header, r#"{"id":1,"v":"a"}"#)[..3], status);
    }
    run.reaches(r#"[1,"a"]"#);
    assert!(!run.log().contains("t0ken"));
}

#[test]
fn with_persistence_an_answered_request_survives_a_kill() {
    let state = TempDir::new().unwrap();
    let script = format!(
        r#"show(rw.io.http.read({{ port: 0, schema: {{ n: "int" }} }}).reduce((r) => ({{ sum: rw.reducers.sum(r.n) }})));
        await rw.run({{ persistence: {{ path: {:?} }} }});"#,
        state.path()
    );
    let post = |body| {
        let mut run = Pipeline::start(&script);
        assert_eq!(request("POST", &run.logs("listening on http://"), "", body), "202 rows taken: 1");
        run
    };
    drop(post(r#"{"n":1}"#));
    let run = post(r#"{"n":2}"#);
    eventually(|| run.printed().ends_with("1 [3]\n"), true);
}
