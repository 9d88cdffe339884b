//! Huge pages, once the process is large.
//!
//! With large state, lookups and first writes mostly wait for the page table: huge pages take a tenth to a third
//! off such runs. They also cost some 10 MiB that nothing uses, so a small process does without.
#![cfg_attr(target_os = "linux", expect(unsafe_code, reason = "system calls"))]

#[cfg(target_os = "linux")]
pub use linux::{advise, postpone};

#[cfg(not(target_os = "linux"))]
pub fn postpone() {}

#[cfg(not(target_os = "linux"))]
pub fn advise(block: *mut u8, _size: usize) -> *mut u8 {
    block
}

#[cfg(target_os = "linux")]
mod linux {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    const HUGE_PAGE: usize = 2 << 20;
    const LARGE_PROCESS_KIB: libc::c_long = 48 << 10;

    static ARE_POSTPONED: AtomicBool = AtomicBool::new(false);

    /// If whoever started the process has turned them off, they stay off.
    pub fn postpone() {
        if control(libc::PR_GET_THP_DISABLE, 0) == 0 {
            ARE_POSTPONED.store(control(libc::PR_SET_THP_DISABLE, 1) == 0, Relaxed);
        }
    }

    /// For each large block, which is also when the process may have become large. Small blocks are advised by mimalloc.
    pub fn advise(block: *mut u8, size: usize) -> *mut u8 {
        if ARE_POSTPONED.load(Relaxed) && peak_kib() > LARGE_PROCESS_KIB {
            ARE_POSTPONED.store(false, Relaxed);
            control(libc::PR_SET_THP_DISABLE, 0);
        }
        if size >= 2 * HUGE_PAGE && !block.is_null() {
            let offset = block.addr() % 4096;
            // SAFETY: the range lies in the block's own pages, and this advice changes none of their contents.
            unsafe { libc::madvise(block.wrapping_sub(offset).cast(), size + offset, libc::MADV_HUGEPAGE) };
        }
        block
    }

    fn control(option: libc::c_int, value: libc::c_ulong) -> libc::c_int {
        const UNUSED: libc::c_ulong = 0;
        // SAFETY: neither option takes a pointer.
        unsafe { libc::prctl(option, value, UNUSED, UNUSED, UNUSED) }
    }

    fn peak_kib() -> libc::c_long {
        // SAFETY: the structure is plain numbers, and the call only fills it.
        unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage.ru_maxrss
        }
    }
}
