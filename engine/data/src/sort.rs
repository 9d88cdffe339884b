//! Sorting. These are the standard sorts, except in a browser. There each copy of those would add two
//! kilobytes to a page's download, so they all share one that orders positions.

use std::cmp::Ordering;

/// Of the two modules, only Node's is built with SIMD.
const SHARES: bool = cfg!(all(target_family = "wasm", not(target_feature = "simd128")));

pub fn stable<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if SHARES { by_positions(items, compare) } else { items.sort_by(compare) }
}

pub fn unstable<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if SHARES { by_positions(items, compare) } else { items.sort_unstable_by(compare) }
}

fn by_positions<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.len() < 2 {
        return;
    }
    let mut sources = order(items.len(), &|a, b| compare(&items[a], &items[b]));
    // Follows each cycle of the permutation, and marks a place as done by making it its own source.
    for start in 0..items.len() {
        let mut place = start;
        while let source = std::mem::replace(&mut sources[place], place)
            && source != start
            && source != place
        {
            items.swap(place, source);
            place = source;
        }
    }
}

#[inline(never)]
fn order(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..len).collect();
    positions.sort_by(|a, b| compare(*a, *b));
    positions
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_shared_sort_is_the_standard_stable_one() {
        for len in 0..60 {
            let mut items: Vec<(u32, u32)> = (0..len).map(|at| ((at * at * 31 + len) % 7, at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::by_positions(&mut items, |a, b| a.0.cmp(&b.0));
            assert_eq!(items, expected);
        }
    }
}
