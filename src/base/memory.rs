//! Refusing a job that cannot fit, before it starts.

use anyhow::{Result, ensure};
use mimalloc::sys::mi_option_purge_delay;
use std::ffi::c_long;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use sysinfo::System;

/// Asking the system costs more than a job smaller than this risks.
const NEGLIGIBLE_BYTES: usize = 24 << 20;

/// The memory that this process could still take: the machine's, or its container's if that is less.
fn available() -> usize {
    let Ok(mut system) = System::new() else { return usize::MAX };
    system.refresh_memory();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(container) as usize
}

/// Fails unless `bytes` more fit in memory. `job` starts the message.
pub fn require(bytes: usize, job: &str) -> Result<()> {
    // Small jobs are checked when they add up, since what they leave in the history does.
    static UNCHECKED: AtomicUsize = AtomicUsize::new(0);
    if UNCHECKED.fetch_add(bytes.min(NEGLIGIBLE_BYTES), Relaxed).saturating_add(bytes) < NEGLIGIBLE_BYTES {
        return Ok(());
    }
    UNCHECKED.store(0, Relaxed);
    let (needed, free) = (bytes.saturating_add(bytes / 16 + 2 * NEGLIGIBLE_BYTES), available());
    let cure = "use a smaller grid, or free some memory";
    ensure!(needed <= free, "{job} needs {} of memory and only {} is free; {cure}", describe(needed), describe(free));
    // Reserving touches no page, and meets any limit on the process as the job would.
    let mut trial = Vec::<u8>::new();
    let fits = trial.try_reserve_exact(needed).is_ok();
    std::hint::black_box(&trial);
    ensure!(fits, "{job} needs {} of memory, more than the limit set on this process; {cure}", describe(needed));
    Ok(())
}

/// How long the allocator keeps freed memory when nothing is [`Frugal`].
static USUAL_DELAY: LazyLock<c_long> = LazyLock::new(|| mimalloc::option_get(mi_option_purge_delay));

/// While it lives, freed memory goes back to the system at once. That lowers the peak of work that makes and drops
/// many large buffers, but slows small allocations.
pub struct Frugal(());

impl Frugal {
    pub fn begin() -> Self {
        LazyLock::force(&USUAL_DELAY);
        mimalloc::collect(true);
        mimalloc::option_set(mi_option_purge_delay, 0);
        Self(())
    }
}

impl Drop for Frugal {
    fn drop(&mut self) {
        mimalloc::option_set(mi_option_purge_delay, *USUAL_DELAY);
    }
}

pub fn describe(bytes: usize) -> String {
    indicatif::HumanBytes(bytes as u64).to_string()
}
