//! librdkafka's settings and complaints, kept free of secrets.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdkafka::ClientContext;
use rdkafka::client::Client;
use rdkafka::config::{ClientConfig, FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rillway_data::{Result, Value, bail};
use rillway_io::lock;

use crate::connectors::outage::FIRST_CONTACT;

#[derive(Clone)]
pub struct Settings(Vec<(String, String)>);

impl Settings {
    /// No message shows a value, since any may be a secret.
    pub fn new(target: &Value) -> Result<Settings> {
        let Value::Object(entries) = target else {
            bail!("the settings are an object such as {{ \"bootstrap.servers\": \"localhost:9092\" }}");
        };
        let entry = |(name, value): &(Arc<str>, Value)| match value {
            Value::Text(text) => Ok((name.to_string(), text.to_string())),
            Value::Int(_) | Value::Float(_) | Value::Bool(_) => Ok((name.to_string(), value.to_string())),
            _ => bail!("the setting \"{name}\" must be text, a number or a boolean"),
        };
        let settings = Settings(entries.iter().map(entry).collect::<Result<_>>()?);
        match settings.get("bootstrap.servers").or(settings.get("metadata.broker.list")) {
            None => bail!("the setting \"bootstrap.servers\" is missing"),
            // librdkafka would take it for a host's name, and show it.
            Some(servers) if servers.contains('@') => {
                bail!(
                    "a user and a password go in \"sasl.username\" and \"sasl.password\", not among the servers"
                )
            }
            Some(_) => {}
        }
        settings.config(&[], &[]).create_native_config().map_err(|error| settings.explain(error))?;
        Ok(settings)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &*entry.1)
    }

    fn config(&self, defaults: &[(&str, &str)], fixed: &[(&str, &str)]) -> ClientConfig {
        let mut config = ClientConfig::new();
        let given = self.0.iter().map(|(name, value)| (&**name, &**value));
        let shared = [
            ("client.id", "rillway"),
            ("socket.nagle.disable", "true"),
            ("reconnect.backoff.max.ms", "3000"),
        ];
        // The OpenSSL that is built in does not know where this system keeps its authorities.
        if self.get("ssl.ca.pem").is_none()
            && let Some(file) = openssl_probe::probe().cert_file
        {
            config.set("ssl.ca.location", file.to_string_lossy());
        }
        for (name, value) in shared.iter().chain(defaults).copied().chain(given).chain(fixed.iter().copied())
        {
            config.set(name, value);
        }
        config.set_log_level(RDKafkaLogLevel::Emerg);
        config
    }

    /// The user's settings overrule `defaults`, and `fixed` overrules them.
    pub fn connect<T: FromClientConfigAndContext<Context>>(
        &self,
        defaults: &[(&str, &str)],
        fixed: &[(&str, &str)],
    ) -> Result<T> {
        let context = Context {
            settings: self.clone(),
            complaint: Mutex::default(),
            failure: Mutex::default(),
            is_troubled: false.into(),
            refusal: Mutex::default(),
            voice: Mutex::default(),
        };
        Ok(self.config(defaults, fixed).create_with_context(context).map_err(|error| self.explain(error))?)
    }

    fn explain(&self, error: KafkaError) -> String {
        match error {
            KafkaError::ClientConfig(_, problem, name, _) => {
                format!("the setting \"{name}\": {}", self.redact(&problem))
            }
            error => self.redact(&error.to_string()),
        }
    }

    fn redact(&self, message: &str) -> String {
        let is_secret = |name: &str| {
            ["password", "secret", "key.pem", "jaas", "oauthbearer", "passphrase"]
                .iter()
                .any(|word| name.contains(word))
        };
        let secrets = self.0.iter().filter(|(name, value)| is_secret(name) && !value.is_empty());
        secrets.fold(message.into(), |message, (_, secret)| message.replace(secret, "***"))
    }
}

pub struct Context {
    settings: Settings,
    /// The latest error, which librdkafka will try to get over, and the first that it will not.
    complaint: Mutex<Option<String>>,
    failure: Mutex<Option<String>>,
    is_troubled: AtomicBool,
    /// Of the password or a certificate. At the first contact, trying again would not help.
    refusal: Mutex<Option<String>>,
    /// For a producer, whose writer may have nothing to do for a long time: its label, and when it last warned.
    voice: Mutex<Option<(String, Option<Instant>)>>,
}

impl Context {
    /// Whether there was an error since the last call.
    pub fn take_trouble(&self) -> bool {
        self.is_troubled.swap(false, Ordering::Relaxed)
    }

    pub fn warn_as(&self, label: String) {
        *lock(&self.voice) = Some((label, None));
    }

    fn warn(&self, message: &str) {
        if let Some((label, last)) = &mut *lock(&self.voice)
            && last.is_none_or(|last| last.elapsed() > Duration::from_secs(60))
        {
            *last = Some(Instant::now());
            crate::monitor::log(&format!("warning: {label}: {message}"));
        }
    }

    pub fn complaint(&self) -> String {
        lock(&self.complaint).clone().unwrap_or("no broker answers".into())
    }

    pub fn fail(&self, message: String) {
        lock(&self.failure).get_or_insert(message);
    }

    pub fn check(&self) -> Result<()> {
        lock(&self.failure).clone().map_or(Ok(()), |message| Err(message.into()))
    }
}

impl ClientContext for Context {
    fn error(&self, error: KafkaError, reason: &str) {
        match error.rdkafka_error_code() {
            // librdkafka would skip what it cannot decode, and ask for ever for what it may not read.
            Some(
                RDKafkaErrorCode::Fatal
                | RDKafkaErrorCode::AutoOffsetReset
                | RDKafkaErrorCode::BadCompression
                | RDKafkaErrorCode::BadMessage
                | RDKafkaErrorCode::NotImplemented
                | RDKafkaErrorCode::TopicAuthorizationFailed,
            ) => self.fail(self.settings.redact(reason)),
            // It comes last, and says least.
            Some(RDKafkaErrorCode::AllBrokersDown) => self.warn(&self.complaint()),
            code => {
                let complaint = Some(self.settings.redact(reason));
                if code == Some(RDKafkaErrorCode::Authentication) || reason.contains("certificate") {
                    lock(&self.refusal).clone_from(&complaint);
                }
                *lock(&self.complaint) = complaint;
            }
        }
        self.is_troubled.store(true, Ordering::Relaxed);
    }
}

impl ConsumerContext for Context {}

impl ProducerContext for Context {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            let message = format!("a message could not be delivered: {error}");
            self.warn(&message);
            self.fail(message);
        }
    }
}

/// The numbers of a topic's partitions. None if the brokers do not say, for now.
pub fn partitions(client: &Client<Context>, topic: &str) -> Result<Option<Vec<i32>>> {
    let Ok(metadata) = client.fetch_metadata(Some(topic), Duration::from_secs(2)) else { return Ok(None) };
    let Some(found) = metadata.topics().first() else { return Ok(None) };
    match found.error().map(RDKafkaErrorCode::from) {
        None => Ok(Some(found.partitions().iter().map(|partition| partition.id()).collect())),
        Some(RDKafkaErrorCode::LeaderNotAvailable) => Ok(None),
        Some(code) => bail!("the topic \"{topic}\": {code}"),
    }
}

/// Repeats `attempt` until it gives something, for as long as a first connection may take.
pub fn first_contact<T>(context: &Context, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt()? {
            Some(answer) => return Ok(answer),
            None if let Some(refusal) = &*lock(&context.refusal) => bail!("cannot connect: {refusal}"),
            None if start.elapsed() >= FIRST_CONTACT => bail!("cannot connect: {}", context.complaint()),
            None => std::thread::sleep(Duration::from_millis(100)),
        }
    }
}
