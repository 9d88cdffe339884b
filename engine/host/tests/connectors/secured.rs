//! Kafka over TLS and SASL.

use rdkafka::Message;

use crate::support::broker::Broker;
use crate::support::gate::{Gate, PASSWORD, USER};
use crate::support::{Pipeline, fails_with};

fn start() -> (Broker, Gate) {
    let broker = Broker::with(1, &[("in", 1), ("out", 1)]);
    broker.send("in", None, Some("word"));
    let gate = Gate::start(&broker);
    (broker, gate)
}

/// Copies a topic. The settings can use `trust` and `sasl(mechanism, password)`.
fn script(gate: &Gate, settings: &str) -> String {
    let (port, certificate) = (gate.port, gate.file("certificate"));
    format!(
        r#"const trust = {{ "ssl.ca.location": {certificate:?} }};
        const sasl = (mechanism, password = "{PASSWORD}") =>
          ({{ "security.protocol": "sasl_ssl", "sasl.mechanism": mechanism, "sasl.username": "{USER}", "sasl.password": password }});
        const settings = {{ "bootstrap.servers": "127.0.0.1:{port}", {settings} }};
        const words = rw.io.kafka.read(settings, {{ topic: "in", format: "plaintext", mode: "static" }});
        rw.io.kafka.write(words, settings, {{ topic: "out", format: "plaintext" }});
        await rw.run();"#
    )
}

#[test]
fn a_password_or_a_certificate_admits_reader_and_writer() {
    let (broker, gate) = start();
    let (key, certificate) = (gate.file("key"), gate.file("certificate"));
    for settings in [
        r#"...trust, ...sasl("PLAIN")"#,
        r#"...trust, ...sasl("SCRAM-SHA-256")"#,
        &format!(
            r#"...trust, "security.protocol": "ssl", "ssl.key.location": {key:?}, "ssl.certificate.location": {certificate:?}"#
        ),
    ] {
        Pipeline::start(&script(&gate, settings)).ends_with(0);
    }
    assert_eq!(
        broker.messages("out").iter().map(|message| message.payload().unwrap()).collect::<Vec<_>>(),
        [b"word"; 3]
    );
}

#[test]
fn a_wrong_password_is_refused_and_not_shown() {
    let (_broker, gate) = start();
    for mechanism in ["PLAIN", "SCRAM-SHA-256"] {
        let settings = format!(r#"...trust, ...sasl("{mechanism}", "hunter2")"#);
        assert!(!fails_with(&script(&gate, &settings), "SASL authentication error").contains("hunter2"));
    }
}

#[test]
fn a_broker_that_is_not_trusted_gets_no_password() {
    let (_broker, gate) = start();
    let script = script(&gate, r#"...sasl("PLAIN")"#);
    fails_with(&script, "certificate verify failed");
    // The certificate does not have this name.
    fails_with(
        &script.replace("127.0.0.1", "localhost").replace("...sasl", "...trust, ...sasl"),
        "certificate verify failed",
    );
}
