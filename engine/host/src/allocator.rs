//! Small blocks come from mimalloc, and large ones straight from the system.
//!
//! Operators keep their state in a few large vectors that double as they grow. The system grows such a block
//! without copying it and takes a freed one back at once, where mimalloc would keep every outgrown size for a
//! while. On the benchmarks that takes the peak memory from 83 to 42 MiB (join) and from 169 to 77 MiB
//! (pagerank), at the same speed.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

pub struct Allocator;

const LARGE: usize = 1 << 19;

fn is_large(size: usize) -> bool {
    size >= LARGE
}

#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: a block's size alone decides its allocator, and callers hand back the size that they got, so each block
// returns to where it came from. Both allocators keep the contract themselves.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if is_large(layout.size()) { System.alloc(layout) } else { MiMalloc.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if is_large(layout.size()) {
                System.dealloc(block, layout)
            } else {
                MiMalloc.dealloc(block, layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            match (is_large(layout.size()), is_large(size)) {
                (false, false) => MiMalloc.realloc(block, layout, size),
                (true, true) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
