//! What a window's frames and rebuilds cost.

use super::{Activity, Drawn, Interval};
use crate::gpu::{Pass, RebuildLevel, Stalls};

/// A presented frame that the device has finished.
#[derive(Clone, Debug, Default)]
pub struct FrameReport {
    pub frame: u64,
    pub size: [usize; 2],
    pub drawn: Drawn,
    /// When it was presented, from when the window opened.
    pub time_ms: f64,
    /// Since the present before it.
    pub interval: Interval,
    /// Those of the window's thread in that time, outside rebuilds.
    pub stalls: Stalls,
    pub passes: Vec<Pass>,
    pub statistics: Option<[u64; crate::gpu::STATISTICS.len()]>,
    /// From the oldest input that it shows to its present.
    pub latency_ms: Option<f64>,
    pub swapchains: usize,
    pub devices: usize,
}

impl FrameReport {
    pub fn cpu_ms(&self) -> f64 {
        self.interval.parts().filter(|(activity, _)| activity.is_work()).map(|(_, ms)| ms).sum()
    }

    /// How long it took: the interval less any sleep, or the GPU's time if that is longer.
    pub fn ms(&self) -> f64 {
        (self.interval.ms() - self.interval.of(Activity::Asleep)).max(self.gpu_ms())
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
