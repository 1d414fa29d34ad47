//! Remembers a failed allocation. Where Rust answers one with a trap, JavaScript can then tell it from a bug.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

struct RecordingAllocator;

#[global_allocator]
static ALLOCATOR: RecordingAllocator = RecordingAllocator;
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

fn record_failure(pointer: *mut u8) -> *mut u8 {
    HAS_FAILED.fetch_or(pointer.is_null(), Relaxed);
    pointer
}

// SAFETY: each call goes to the system's allocator unchanged, and its result comes back unchanged.
unsafe impl GlobalAlloc for RecordingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        record_failure(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        record_failure(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        record_failure(unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ran_out_of_memory() -> bool {
    HAS_FAILED.load(Relaxed)
}
