//! How the command gets its memory: large blocks quickly, and a message when there is none left.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{Write, stderr};

use wdro::error::DataError;

/// From this size on, a block is worth huge pages.
const LARGE: usize = 4 << 20;

/// From this size on, it is a matrix or a copy of one. The solver's vectors are smaller, and come
/// and go too often to be mapped afresh.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const MATRIX: usize = 15 << 20;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

// SAFETY: every block comes from the system's allocator and goes back to it, with its layout.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        granted(unsafe { System.realloc(block, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() {
        give_up(bytes);
    }
    if bytes >= LARGE {
        make_way(block, bytes);
    }
    block
}

/// Ends as any other failure does, where Rust would abort. Nothing here allocates.
#[cold]
fn give_up(bytes: usize) -> ! {
    // Held to the end, so that only one thread speaks.
    let mut out = stderr().lock();
    _ = writeln!(out, "error: {}", DataError::OutOfMemory { bytes });
    std::process::exit(1)
}

/// Prepares for a large block. Faulting it in 4 kB at a time would take as long as parsing it, and
/// what the threads have freed would add to the peak.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn make_way(block: *mut u8, bytes: usize) {
    // Advice for part of a mapping would split it, and a split one is copied when it grows.
    let before = block.addr() % 4096;
    // SAFETY: neither call changes memory that is in use, and a refusal is harmless.
    unsafe {
        libc::madvise(block.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE);
        if bytes >= MATRIX {
            libc::malloc_trim(0);
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn make_way(_: *mut u8, _: usize) {}

/// Has glibc give matrices back at once and keep smaller blocks. Left alone, it holds on to each
/// fold's rows in the arena of whichever thread made them.
pub fn tune() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set limits, before any other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, MATRIX as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 * MATRIX as i32);
    }
}
