//! A run of one partition's messages, copied out of librdkafka into a few buffers.

use std::ops::Range;
use std::sync::Arc;

use rillway_data::Value;

use super::bulk::Received;

pub struct Messages {
    pub topic: Arc<str>,
    pub partition: i32,
    /// Each with a line feed after it.
    pub values: Vec<u8>,
    keys: Vec<u8>,
    pub entries: Vec<Entry>,
    /// Empty unless they are wanted.
    pub headers: Vec<Value>,
}

pub struct Entry {
    pub offset: i64,
    pub timestamp: Option<i64>,
    /// The greatest timestamp of the partition so far, by which it is read in step with the others.
    pub reach: i64,
    /// Empty for a tombstone.
    pub value: Range<usize>,
    pub is_tombstone: bool,
    key: Option<Range<usize>>,
}

/// What must be kept of each message.
#[derive(Clone, Copy)]
pub struct Needs {
    pub headers: bool,
    /// The values are JSON, and must be JSON Lines.
    pub one_line: bool,
}

fn store(bytes: &[u8], buffer: &mut Vec<u8>) -> Range<usize> {
    buffer.extend_from_slice(bytes);
    buffer.len() - bytes.len()..buffer.len()
}

impl Messages {
    pub fn new(topic: Arc<str>, partition: i32) -> Messages {
        Messages {
            topic,
            partition,
            values: Vec::new(),
            keys: Vec::new(),
            entries: Vec::new(),
            headers: Vec::new(),
        }
    }

    pub fn push(&mut self, message: &Received, reach: &mut i64, needs: Needs) {
        let (payload, timestamp) = (message.value(), message.timestamp());
        // A blank line would be skipped without a word.
        let shown =
            payload.map(|text| if needs.one_line && text.trim_ascii().is_empty() { b"\"\"" } else { text });
        let value = store(shown.unwrap_or_default(), &mut self.values);
        if needs.one_line {
            rillway_io::parse::join_lines(&mut self.values[value.clone()]);
        }
        self.values.push(b'\n');
        *reach = timestamp.map_or(*reach, |timestamp| timestamp.max(*reach));
        let key = message.key().map(|key| store(key, &mut self.keys));
        let (offset, is_tombstone) = (message.offset(), payload.is_none());
        self.entries.push(Entry { offset, timestamp, reach: *reach, value, is_tombstone, key });
        if needs.headers {
            let text = |bytes| Arc::<str>::from(String::from_utf8_lossy(bytes));
            let header = |(name, value): (_, Option<_>)| {
                (text(name), value.map(text).map_or(Value::Null, Value::Text))
            };
            self.headers.push(Value::object(message.headers().map(header)));
        }
    }

    pub fn bytes(&self) -> usize {
        self.values.len() + self.keys.len()
    }

    pub fn key(&self, entry: &Entry) -> Option<&[u8]> {
        entry.key.clone().map(|range| &self.keys[range])
    }

    pub fn place(&self, entry: &Entry) -> String {
        format!("kafka {}, partition {}, offset {}", self.topic, self.partition, entry.offset)
    }
}

/// Some of them, given to an epoch.
pub struct Piece {
    pub messages: Arc<Messages>,
    pub range: Range<usize>,
    /// Of the first, among all messages of the input.
    pub position: i64,
    /// If not empty, the place of each among those same messages when they are ordered by timestamp.
    pub ranks: Vec<i64>,
}

impl Piece {
    pub fn rank(&self, line: usize) -> i64 {
        self.ranks.get(line).copied().unwrap_or(self.position + line as i64)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.messages.entries[self.range.clone()]
    }
}
