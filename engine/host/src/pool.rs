//! Threads for work that blocks, such as HTTP requests. A thread lives while there is work for it.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, thread};

/// Further jobs wait their turn.
const MAX_THREADS: usize = 1000;

struct Pool {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), threads: 0 });

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn spawn(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut pool = pool();
    if pool.threads < MAX_THREADS {
        match thread::Builder::new().name("pool".into()).spawn(work) {
            Ok(_) => pool.threads += 1,
            Err(error) if pool.threads == 0 => return Err(error),
            Err(_) => {}
        }
    }
    pool.jobs.push_back(Box::new(job));
    Ok(())
}

fn work() {
    loop {
        let mut pool = pool();
        let Some(job) = pool.jobs.pop_front() else { return pool.threads -= 1 };
        drop(pool);
        job();
    }
}
