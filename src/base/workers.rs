//! Threads of their own for one kind of work, so that its tasks and another kind's cannot queue up in front of each other.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;

/// One thread for each core, started on first use.
pub struct Workers {
    name: &'static str,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub const fn new(name: &'static str) -> Self {
        Self { name, pool: OnceLock::new() }
    }

    /// Work that panics is dropped, and so hangs up any channel that it holds.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        let name = self.name;
        let start = || ThreadPoolBuilder::new().thread_name(move |_| name.into()).panic_handler(drop).build().ok();
        match self.pool.get_or_init(start) {
            Some(pool) => pool.spawn(work),
            None => work(),
        }
    }
}
