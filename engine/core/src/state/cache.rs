//! Pulls a batch's cells into the processor's cache, unless all of `cells` fits there anyway.
//!
//! A loop without branches has many misses in flight at once, and the loop that does the real work has few.

#[inline]
pub fn is_large<T>(cells: &[T]) -> bool {
    size_of_val(cells) > 1 << 19
}

/// Fetches whole cells. `touch` should read the start of one, and do no more.
#[inline]
pub fn warm<T>(cells: &[T], slots: &[u32], touch: impl Fn(&T) -> i64) {
    // A cell of an odd size may end in the cache line in which the next one starts.
    let straddles = !size_of::<T>().is_power_of_two();
    let at = |slot: u32| cells.get(slot as usize).map_or(0, &touch);
    each(cells, slots, |slot| at(slot) ^ if straddles { at(slot.wrapping_add(1)) } else { 0 });
}

/// Fetches what cells point to, once they are warm themselves.
#[inline]
pub fn warm_behind<T>(cells: &[T], slots: &[u32], touch: impl Fn(&T) -> i64) {
    each(cells, slots, |slot| cells.get(slot as usize).map_or(0, &touch));
}

#[inline]
fn each<T>(cells: &[T], slots: &[u32], touch: impl Fn(u32) -> i64) {
    if is_large(cells) && slots.len() > 1 {
        std::hint::black_box(slots.iter().fold(0, |all, &slot| all ^ touch(slot)));
    }
}
