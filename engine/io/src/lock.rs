//! How the engine's threads take a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Spins briefly first: these locks are held for microseconds, less than falling asleep takes.
/// A panic elsewhere ends the run with its own message, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    for _ in 0..200 {
        if let Ok(guard) = mutex.try_lock() {
            return guard;
        }
        (0..8).for_each(|_| std::hint::spin_loop());
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
