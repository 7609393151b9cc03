//! What a window's frames and rebuilds cost.

use super::Drawn;
use crate::gpu::{Pass, RebuildLevel};

/// A presented frame that the device has finished.
#[derive(Clone, Debug, Default)]
pub struct FrameReport {
    pub frame: u64,
    pub size: [usize; 2],
    pub drawn: Drawn,
    /// The CPU's time in each stage, in milliseconds.
    pub stages: Vec<(&'static str, f64)>,
    /// The time spent waiting for a slot and an image, and in the submit and the present.
    pub waiting_ms: f64,
    pub passes: Vec<Pass>,
    /// From the oldest input that it shows to its present.
    pub latency_ms: Option<f64>,
    pub swapchains: usize,
    pub devices: usize,
}

impl FrameReport {
    pub fn cpu_ms(&self) -> f64 {
        self.stages.iter().map(|stage| stage.1).sum()
    }

    pub fn gpu_ms(&self) -> f64 {
        self.passes.iter().fold(0.0, |sum, pass| sum + pass.ms)
    }
}

#[derive(Clone, Debug)]
pub struct Rebuild {
    pub what: RebuildLevel,
    pub cause: String,
    pub ms: f64,
}
