//! librdkafka's mock cluster, which speaks Kafka's protocol on loopback.

use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::OwnedMessage;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

pub struct Broker {
    pub producer: ThreadedProducer<DefaultProducerContext>,
    pub cluster: MockCluster<'static, DefaultProducerContext>,
}

impl Broker {
    /// Two brokers, and topics with their numbers of partitions.
    pub fn start(topics: &[(&str, i32)]) -> Broker {
        Broker::with(2, topics)
    }

    pub fn with(brokers: i32, topics: &[(&str, i32)]) -> Broker {
        let cluster = MockCluster::new(brokers).unwrap();
        topics.iter().for_each(|(name, partitions)| cluster.create_topic(name, *partitions, 1).unwrap());
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", cluster.bootstrap_servers()).set("enable.idempotence", "true");
        Broker {
            producer: config.set("linger.ms", "1").set("compression.codec", "lz4").create().unwrap(),
            cluster,
        }
    }

    /// For a script.
    pub fn settings(&self) -> String {
        format!(r#"{{ "bootstrap.servers": "{}" }}"#, self.cluster.bootstrap_servers())
    }

    pub fn queue(&self, mut record: BaseRecord<str, str>) {
        while let Err((_, refused)) = self.producer.send(record) {
            record = refused;
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn flush(&self) {
        super::eventually(|| self.producer.in_flight_count(), 0);
    }

    /// To partition 0.
    pub fn send(&self, topic: &str, key: Option<&str>, value: Option<&str>) {
        self.queue(BaseRecord { key, payload: value, ..BaseRecord::to(topic).partition(0) });
        self.flush();
    }

    pub fn consumer(&self, topic: &str) -> (BaseConsumer, usize) {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.cluster.bootstrap_servers()).set("group.id", "test");
        config.set("enable.partition.eof", "true").set("enable.auto.commit", "false");
        let consumer: BaseConsumer =
            config.set("fetch.wait.max.ms", "1").set("fetch.queue.backoff.ms", "1").create().unwrap();
        let metadata = consumer.fetch_metadata(Some(topic), super::PATIENCE).unwrap();
        let mut list = TopicPartitionList::new();
        for partition in metadata.topics()[0].partitions() {
            list.add_partition_offset(topic, partition.id(), Offset::Beginning).unwrap();
        }
        consumer.assign(&list).unwrap();
        (consumer, list.count())
    }

    /// All that a topic holds.
    pub fn messages(&self, topic: &str) -> Vec<OwnedMessage> {
        let ((consumer, mut open), mut messages, start) = (self.consumer(topic), Vec::new(), Instant::now());
        while open > 0 {
            assert!(start.elapsed() < super::PATIENCE);
            match consumer.poll(Duration::from_millis(100)) {
                Some(Ok(message)) => messages.push(message.detach()),
                Some(Err(KafkaError::PartitionEOF(_))) => open -= 1,
                _ => {}
            }
        }
        messages
    }
}
