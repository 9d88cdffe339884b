//! The standard allocator, with two changes. In Node they take a quarter off the benchmark `join-load` (409 ms
//! without, 304 with) and an eighth off `single` (400 and 351), and leave the other two as they are.
//!
//! Small blocks come from a free list for each size, because an epoch makes and frees a hundred of them. And
//! memory grows in proportion to its size, not by a page, because each growth sets JavaScript's collector to work.
#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::cell::Cell;
use std::hint::black_box;
use std::ptr::null_mut;

const STEP: usize = 8;
const LARGEST: usize = 128;
const SLAB: Layout = Layout::new::<[u64; 1024]>();
const PAGE: usize = 1 << 16;

struct Heap {
    /// By size in steps. A free block holds the address of the next.
    free: [Cell<*mut u8>; LARGEST / STEP + 1],
    pages: Cell<usize>,
}

// SAFETY: this target has one thread.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap { free: [const { Cell::new(null_mut()) }; _], pages: Cell::new(0) };

fn is_small(layout: Layout) -> bool {
    layout.size() <= LARGEST && layout.align() <= STEP
}

impl Heap {
    /// After the memory has grown, makes it grow further by taking a block and giving it back.
    fn keep_ahead(&self) {
        let pages = memory_size::<0>();
        if self.pages.get() != pages {
            // A small engine stays small. Beyond that, pages that are never touched take no real memory.
            let spare = if pages < 512 { pages / 8 } else { (2 * pages).min(4096) };
            // SAFETY: the size is above zero and far below the limit, and the block goes back as it came.
            unsafe {
                let layout = Layout::from_size_align_unchecked((spare + 1) * PAGE, STEP);
                let block = black_box(System.alloc(layout));
                if !block.is_null() {
                    System.dealloc(block, layout);
                }
            }
            self.pages.set(memory_size::<0>());
        }
    }

    /// Cuts a new slab into blocks of `steps`, and returns the first of their list.
    #[cold]
    fn cut(&self, steps: usize) -> *mut u8 {
        // SAFETY: the layout is not empty. Each block lies within the slab, and is aligned for an address.
        unsafe {
            let slab = self.alloc(SLAB);
            let blocks = if slab.is_null() { 0 } else { SLAB.size() / (steps * STEP) };
            (0..blocks).rev().fold(null_mut(), |next, block| {
                let block = slab.add(block * steps * STEP);
                block.cast::<*mut u8>().write(next);
                block
            })
        }
    }
}

// SAFETY: a block's layout alone decides whether it is the system's, and a caller gives the same one back. A small
// block is on its list exactly while it is free, and is at least as large and as aligned as was asked.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !is_small(layout) {
            let block = unsafe { System.alloc(layout) };
            self.keep_ahead();
            return block;
        }
        let steps = layout.size().div_ceil(STEP);
        let block = if self.free[steps].get().is_null() { self.cut(steps) } else { self.free[steps].get() };
        if !block.is_null() {
            self.free[steps].set(unsafe { block.cast::<*mut u8>().read() });
        }
        block
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_small(layout) {
            unsafe { block.cast::<*mut u8>().write(self.free[layout.size().div_ceil(STEP)].replace(block)) }
        } else {
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            if !is_small(layout) && !is_small(resized) {
                let moved = System.realloc(block, layout, size);
                self.keep_ahead();
                return moved;
            }
            let moved = self.alloc(resized);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
