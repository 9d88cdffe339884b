//! The load generator and the checker speak Kafka's protocol themselves, a whole record batch at a time.
//!
//! Through librdkafka each message would cost them as much as it costs the engine, on the cores that it needs.

use std::io::{Read, Write};
use std::net::TcpStream;

use bytes::{Buf, BufMut};
use crc_fast::CrcAlgorithm::Crc32Iscsi;

/// Each request's key and version.
const PRODUCE: [i16; 2] = [0, 3];
const FETCH: [i16; 2] = [1, 4];
const LZ4: i16 = 3;

/// A record batch of values without keys, compressed as a producer would.
pub fn batch<'a>(values: impl Iterator<Item = &'a str>, timestamp: i64) -> Vec<u8> {
    let (mut records, mut record, mut count) = (Vec::new(), Vec::new(), 0);
    for value in values {
        record.clear();
        // The attributes, the timestamp's and the offset's distance from the first, the key's and the value's length.
        [0, 0, count.into(), -1, value.len() as i64].into_iter().for_each(|n| put_varint(&mut record, n));
        record.put(value.as_bytes());
        put_varint(&mut record, 0); // headers
        put_varint(&mut records, record.len() as i64);
        records.put(&record[..]);
        count += 1;
    }
    let mut checked = Vec::new();
    checked.put_i16(LZ4);
    checked.put_i32(count - 1);
    checked.put_i64(timestamp);
    checked.put_i64(timestamp);
    checked.put_bytes(0xff, 14); // no producer id, epoch or sequence
    checked.put_i32(count);
    let mut encoder = lz4_flex::frame::FrameEncoder::new(checked);
    encoder.write_all(&records).unwrap();
    let (checked, mut batch) = (encoder.finish().unwrap(), Vec::new());
    batch.put_i64(0); // the offset, which the broker sets
    batch.put_i32(checked.len() as i32 + 9);
    batch.put_i32(-1); // the leader's epoch
    batch.put_i8(2); // the format
    batch.put_u32(crc_fast::checksum(Crc32Iscsi, &checked) as u32);
    batch.put(&checked[..]);
    batch
}

/// Gives the values of some record batches to `see`, and counts them.
fn read_batches(mut batches: &[u8], see: &mut impl FnMut(&[u8])) -> i64 {
    let mut total = 0;
    while !batches.is_empty() {
        batches.advance(21);
        assert_eq!(batches.get_i16(), 0, "the batch is compressed");
        batches.advance(34);
        for _ in 0..batches.get_i32() {
            let length = get_varint(&mut batches) as usize;
            let mut record = batches.split_off(..length).unwrap();
            let [.., key_length] = [(); 4].map(|()| get_varint(&mut record));
            record.advance(key_length.max(0) as usize);
            let length = get_varint(&mut record) as usize;
            see(&record[..length]);
            total += 1;
        }
    }
    total
}

fn put_varint(bytes: &mut Vec<u8>, n: i64) {
    let mut rest = ((n << 1) ^ (n >> 63)) as u64;
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

fn get_varint(bytes: &mut &[u8]) -> i64 {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 0x80).unwrap()).unwrap();
    let zigzag = digits.iter().rfold(0, |n, digit| n << 7 | u64::from(digit & 0x7f));
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

/// To one broker, about one topic.
pub struct Connection {
    stream: TcpStream,
    topic: &'static str,
    answer: Vec<u8>,
}

impl Connection {
    pub fn new(address: &str, topic: &'static str) -> Connection {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        Connection { stream, topic, answer: Vec::new() }
    }

    /// Both requests have some fields of their own, and then the topic with its partitions.
    fn ask(&mut self, kind: [i16; 2], fields: &[u8], partitions: &[u8]) {
        let mut request = vec![0; 4];
        kind.into_iter().for_each(|n| request.put_i16(n));
        request.put_bytes(0, 6); // no correlation id or client id
        request.put(fields);
        request.put_i32(1);
        request.put_i16(self.topic.len() as i16);
        request.put(self.topic.as_bytes());
        request.put(partitions);
        let length = request.len() as i32 - 4;
        request[..4].copy_from_slice(&length.to_be_bytes());
        self.stream.write_all(&request).unwrap();
    }

    /// The next answer, from its first partition on.
    fn hear(&mut self, skipped_fields: usize) -> &[u8] {
        let mut length = [0; 4];
        self.stream.read_exact(&mut length).unwrap();
        self.answer.resize(u32::from_be_bytes(length) as usize, 0);
        self.stream.read_exact(&mut self.answer).unwrap();
        &self.answer[skipped_fields + 14 + self.topic.len()..]
    }

    /// Does not wait for the answer.
    pub fn produce(&mut self, partition: i32, batch: &[u8]) {
        let (mut fields, mut partitions) = (Vec::new(), Vec::new());
        fields.put_i16(-1); // no transaction
        fields.put_i16(1); // acks
        fields.put_i32(10_000); // timeout
        [1, partition, batch.len() as i32].into_iter().for_each(|n| partitions.put_i32(n));
        partitions.put(batch);
        self.ask(PRODUCE, &fields, &partitions);
    }

    /// Waits for the answer to the oldest `produce`.
    pub fn confirm(&mut self) {
        assert_eq!((&self.hear(0)[4..]).get_i16(), 0, "the broker refused a batch");
    }

    /// Gives `see` what follows these partitions' offsets, or waits a millisecond for it.
    pub fn fetch(&mut self, offsets: &mut [(i32, i64)], mut see: impl FnMut(&[u8])) {
        let (mut fields, mut partitions) = (Vec::new(), Vec::new());
        // The replica, the longest wait, the fewest bytes and the most.
        [-1, 1, 1, i32::MAX].into_iter().for_each(|n| fields.put_i32(n));
        fields.put_i8(0); // the isolation level
        partitions.put_i32(offsets.len() as i32);
        for &(partition, offset) in &*offsets {
            partitions.put_i32(partition);
            partitions.put_i64(offset);
            partitions.put_i32(i32::MAX);
        }
        self.ask(FETCH, &fields, &partitions);
        let mut answer = self.hear(4);
        for (partition, offset) in offsets {
            assert_eq!((answer.get_i32(), answer.get_i16()), (*partition, 0), "the broker refused a fetch");
            answer.advance(20); // its ends, and no aborted transactions
            let length = answer.get_i32().max(0) as usize;
            *offset += read_batches(answer.split_off(..length).unwrap(), &mut see);
        }
    }
}
