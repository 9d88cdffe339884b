//! librdkafka's calls for many messages at once, which the `rdkafka` crate does not wrap.
//!
//! One at a time, each message pays for several locks, readings of the clock and allocations. In word count
//! that was half of a worker's time.
#![expect(unsafe_code, reason = "calls into librdkafka")]

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use rdkafka::ClientContext;
use rdkafka::bindings::{self as native, rd_kafka_message_t, rd_kafka_resp_err_t};
use rdkafka::consumer::base_consumer::PartitionQueue;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{Producer, ThreadedProducer};

use super::client::Context;
use crate::connectors::Wake;

const NO_ERROR: rd_kafka_resp_err_t = rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR;

/// # Safety
/// Unless it is null, `start` must point to `length` bytes that stay unchanged for `'a`.
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Option<&'a [u8]> {
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

/// A message of librdkafka's, which owns all that it points to for as long as it is lent.
pub struct Received<'a>(*const rd_kafka_message_t, PhantomData<&'a ()>);

// SAFETY, for all of these: the pointer is valid while `self` exists, and so is what librdkafka gives for it.
impl Received<'_> {
    pub fn offset(&self) -> i64 {
        unsafe { (*self.0).offset }
    }

    pub fn key(&self) -> Option<&[u8]> {
        unsafe { bytes((*self.0).key, (*self.0).key_len) }
    }

    pub fn value(&self) -> Option<&[u8]> {
        unsafe { bytes((*self.0).payload, (*self.0).len) }
    }

    pub fn timestamp(&self) -> Option<i64> {
        Some(unsafe { native::rd_kafka_message_timestamp(self.0, ptr::null_mut()) })
            .filter(|millis| *millis != -1)
    }

    pub fn headers(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        let mut all = ptr::null_mut();
        let has_any = unsafe { native::rd_kafka_message_headers(self.0, &mut all) } == NO_ERROR;
        (0..).map_while(move |at| unsafe {
            let (mut name, mut value, mut length) = (ptr::null(), ptr::null(), 0);
            (has_any
                && native::rd_kafka_header_get_all(all, at, &mut name, &mut value, &mut length) == NO_ERROR)
                .then(|| (CStr::from_ptr(name).to_bytes(), bytes(value, length)))
        })
    }
}

pub enum News<'a> {
    Message(Received<'a>),
    /// The broker had nothing more.
    End,
}

/// What has been fetched of one partition.
pub struct Inbox {
    queue: NonNull<native::rd_kafka_queue_t>,
    /// The same queue. This handle keeps it apart from the other partitions', and rings when it fills.
    _split: PartitionQueue<Context>,
    consumer: Arc<BaseConsumer<Context>>,
}

// SAFETY: librdkafka's queues may be used from any thread.
unsafe impl Send for Inbox {}

impl Inbox {
    pub fn new(
        consumer: &Arc<BaseConsumer<Context>>,
        topic: &str,
        partition: i32,
        wake: Wake,
    ) -> Option<Inbox> {
        let (mut split, name) =
            (consumer.split_partition_queue(topic, partition)?, CString::new(topic).ok()?);
        split.set_nonempty_callback(move || wake());
        // SAFETY: the client outlives the handle, as `Inbox` holds on to it.
        let queue = unsafe {
            native::rd_kafka_queue_get_partition(consumer.client().native_ptr(), name.as_ptr(), partition)
        };
        Some(Inbox { queue: NonNull::new(queue)?, _split: split, consumer: consumer.clone() })
    }

    /// Takes all that is there, without waiting. Errors go to the client's context.
    pub fn empty(&mut self, mut see: impl FnMut(News)) {
        let context = self.consumer.context();
        self.serve(|message| {
            // SAFETY: the message is valid during this call, and one with an error has a text for it.
            match unsafe { (*message).err } {
                NO_ERROR => see(News::Message(Received(message, PhantomData))),
                rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR__PARTITION_EOF => see(News::End),
                code => {
                    let reason = unsafe { CStr::from_ptr(native::rd_kafka_message_errstr(message)) };
                    context.error(KafkaError::MessageConsumption(code.into()), &reason.to_string_lossy());
                }
            }
        });
    }

    fn serve<F: FnMut(*const rd_kafka_message_t)>(&self, mut each: F) {
        unsafe extern "C" fn call<F: FnMut(*const rd_kafka_message_t)>(
            message: *mut rd_kafka_message_t,
            each: *mut c_void,
        ) {
            unsafe { (*each.cast::<F>())(message) }
        }
        // SAFETY: `call` runs only on this thread before this returns, and gets `each` back as what it is.
        unsafe {
            native::rd_kafka_consume_callback_queue(
                self.queue.as_ptr(),
                0,
                Some(call::<F>),
                (&raw mut each).cast(),
            )
        };
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and the client is dropped after it.
        unsafe { native::rd_kafka_queue_destroy(self.queue.as_ptr()) }
    }
}

/// A message without headers, which librdkafka takes only one at a time.
#[repr(transparent)]
pub struct Letter<'a>(rd_kafka_message_t, PhantomData<&'a [u8]>);

impl<'a> Letter<'a> {
    pub fn new(key: Option<&'a [u8]>, value: Option<&'a [u8]>) -> Letter<'a> {
        let parts = |bytes: Option<&[u8]>| {
            bytes.map_or((ptr::null_mut(), 0), |b| (b.as_ptr() as *mut c_void, b.len()))
        };
        let ((key, key_len), (payload, len), null) = (parts(key), parts(value), ptr::null_mut());
        let (err, rkt) = (NO_ERROR, ptr::null_mut());
        let message = rd_kafka_message_t {
            err,
            rkt,
            partition: 0,
            payload,
            len,
            key,
            key_len,
            offset: 0,
            _private: null,
        };
        Letter(message, PhantomData)
    }
}

/// A producer's handle on one topic.
pub struct Topic {
    handle: NonNull<native::rd_kafka_topic_t>,
    pub producer: ThreadedProducer<Context>,
}

// SAFETY: librdkafka's topics may be used from several threads at once.
unsafe impl Send for Topic {}
unsafe impl Sync for Topic {}

impl Topic {
    pub fn new(producer: ThreadedProducer<Context>, name: &str) -> Option<Topic> {
        let name = CString::new(name).ok()?;
        // SAFETY: the client outlives the handle, as `Topic` holds on to it. Null means the client's own settings.
        let handle = unsafe {
            native::rd_kafka_topic_new(producer.client().native_ptr(), name.as_ptr(), ptr::null_mut())
        };
        Some(Topic { handle: NonNull::new(handle)?, producer })
    }

    /// Queues letters from the front until the queue is full, and says how many.
    pub fn post(&self, letters: &mut [Letter]) -> Result<usize, KafkaError> {
        const BY_PARTITIONER: i32 = -1;
        let (copy, count) = (native::RD_KAFKA_MSG_F_COPY, letters.len().try_into().unwrap_or(i32::MAX));
        // SAFETY: a letter is laid out as a message. Its bytes are only read, and are copied before this returns.
        let taken = unsafe {
            native::rd_kafka_produce_batch(
                self.handle.as_ptr(),
                BY_PARTITIONER,
                copy,
                letters.as_mut_ptr().cast(),
                count,
            )
        };
        let mut codes = letters.iter().map(|letter| RDKafkaErrorCode::from(letter.0.err));
        match codes.find(|code| *code != RDKafkaErrorCode::NoError) {
            None | Some(RDKafkaErrorCode::QueueFull) => Ok(taken as usize),
            Some(code) => Err(KafkaError::MessageProduction(code)),
        }
    }
}

impl Drop for Topic {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and the client is dropped after it.
        unsafe { native::rd_kafka_topic_destroy(self.handle.as_ptr()) }
    }
}
