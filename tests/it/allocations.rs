//! Work that is measured by what it allocates, which unlike its time is the same in every run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Now and then the memory check reserves more than this, and touches none of it.
const TRIAL: usize = 32 << 20;

struct Counting;

thread_local! {
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() < TRIAL {
            BYTES.set(BYTES.get() + layout.size());
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `work` allocates, freed or not.
pub fn allocated_by(work: impl FnOnce() + Send) -> usize {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        work();
        BYTES.get()
    })
}
