//! The line between a long job and whoever waits for it.

use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// The error of a job that was told to stop.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

/// How far a job has come, what it has to tell the user, and whether it should stop.
#[derive(Default)]
pub struct Progress {
    fraction: AtomicU32,
    /// Shown in place of the fraction while it is not 0.
    pinned: AtomicU32,
    cancelled: AtomicBool,
    notes: Mutex<Vec<String>>,
}

impl Progress {
    /// Records that `done` of `total` parts are finished. Jobs call it often, and pass its error on.
    pub fn reach(&self, done: usize, total: usize) -> Result<(), Cancelled> {
        self.fraction.store((done as f32 / total.max(1) as f32).to_bits(), Relaxed);
        self.check()
    }

    /// Adds one of `total` parts, for parts that finish in any order.
    pub fn advance(&self, total: usize) -> Result<(), Cancelled> {
        let step = |bits| Some(((f32::from_bits(bits) + 1.0 / total as f32) % 1.0001).to_bits());
        self.fraction.try_update(Relaxed, Relaxed, step).ok();
        self.check()
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn fraction(&self) -> f32 {
        match self.pinned.load(Relaxed) {
            0 => f32::from_bits(self.fraction.load(Relaxed)),
            pinned => f32::from_bits(pinned),
        }
    }

    /// Shows that `done` of `total` long parts are finished, whatever the steps within them say, until all are.
    pub fn pin(&self, done: usize, total: usize) {
        self.pinned.store(if done < total { (done as f32 / total as f32).to_bits() } else { 0 }, Relaxed);
    }

    pub fn unpin(&self) {
        self.pinned.store(0, Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Tells the user of a choice that was made for them.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.lock().push(note.into());
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.notes.lock())
    }
}
