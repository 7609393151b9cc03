//! How long to wait after a driver's failure, and when to give up.

use crate::gpu::RebuildLevel;
use std::time::{Duration, Instant};

/// Failures in a row after which drawing is given up. Their pauses come to about 9 s.
const TRIES: usize = 8;
/// Some compositors call every swapchain suboptimal. After this many in a row, only a resize rebuilds it.
const FUTILE_REBUILDS: usize = 4;

#[derive(Default)]
pub struct RetryPolicy {
    /// Losses of the surface or the device since a frame last finished.
    failures: usize,
    retry_at: Option<Instant>,
    /// Presents in a row that were suboptimal.
    suboptimal: usize,
}

impl RetryPolicy {
    /// Notes a failure that calls for `what`. A driver that is resetting needs time, and a surface that stays out of
    /// date must not be spun on.
    pub fn fail(&mut self, what: RebuildLevel, now: Instant) {
        let serious = what > RebuildLevel::Swapchain;
        self.failures += usize::from(serious);
        let pause_ms = if serious {
            25 * ((1 << self.failures.min(7)) - 2)
        } else {
            4 * u64::from(what == RebuildLevel::Swapchain)
        };
        self.retry_at = Some(now + Duration::from_millis(pause_ms));
    }

    /// Starts the count again: a frame has finished, or the user has asked for the next failure.
    pub fn forgive(&mut self) {
        self.failures = 0;
    }

    pub fn is_hopeless(&self) -> bool {
        self.failures > TRIES
    }

    /// When the last failure's pause ends, if it has not yet.
    pub fn resting_until(&self, now: Instant) -> Option<Instant> {
        self.retry_at.filter(|at| *at > now)
    }

    pub fn presented(&mut self, suboptimal: bool) {
        self.suboptimal = if suboptimal { self.suboptimal + 1 } else { 0 };
    }

    /// Whether a suboptimal swapchain is worth rebuilding.
    pub fn rebuilding_helps(&self) -> bool {
        self.suboptimal < FUTILE_REBUILDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_wait_longer_each_time_and_then_give_up() {
        let mut retries = RetryPolicy::default();
        let now = Instant::now();
        (0..100).for_each(|_| retries.fail(RebuildLevel::Swapchain, now));
        let mut pauses = Vec::new();
        while !retries.is_hopeless() {
            retries.fail(RebuildLevel::Device, now);
            pauses.push(retries.resting_until(now).map_or(0, |at| (at - now).as_millis()));
        }
        assert_eq!(pauses[..TRIES], [0, 50, 150, 350, 750, 1550, 3150, 3150]);
        retries.forgive();
        assert!(!retries.is_hopeless());
    }

    #[test]
    fn a_swapchain_that_is_always_suboptimal_is_left_alone() {
        let mut retries = RetryPolicy::default();
        let helps = [true, true, true, true, true, false].map(|suboptimal| {
            retries.presented(suboptimal);
            retries.rebuilding_helps()
        });
        assert_eq!(helps, [true, true, true, false, false, true]);
    }
}
