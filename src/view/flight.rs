//! A path for the camera, for timing frames along it.

use super::{Camera, CameraMode};
use crate::settings;
use anyhow::{Result, ensure};
use glam::DVec3;

/// A place on a flight's path.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlightKey {
    /// The `[x, y, z]` that the camera looks from.
    #[schemars(inner(range(min = -1e11, max = 1e11)))]
    pub eye: [f64; 3],
    /// The `[x, y, z]` that it looks at.
    #[schemars(inner(range(min = -1e11, max = 1e11)))]
    pub target: [f64; 3],
}

impl FlightKey {
    pub fn of(camera: &Camera) -> Self {
        Self { eye: camera.eye, target: camera.target().into() }
    }
}

settings! {
    /// Flies the camera along a path, drawing as the window would, within each frame's budget, and times the frames.
    #[schemars(extend("required" = ["keys"]))]
    pub struct Flight {
        /// They are evenly spaced in time, with straight lines between. The view at the first is complete before it begins.
        #[schemars(length(min = 1, max = Flight::MOST_FRAMES))]
        keys: Vec<FlightKey> = Vec::new(),
        /// How many are drawn, from the first key to the last.
        #[schemars(range(min = 1, max = Flight::MOST_FRAMES))]
        frames: usize = 120,
        /// The width and height in pixels. In a window it is the viewport's.
        #[schemars(inner(range(min = 1, max = 4096)))]
        size: [usize; 2] = [1920, 1080],
    }
}

impl Flight {
    pub const MOST_FRAMES: usize = 1_000_000;

    pub fn check(&self) -> Result<()> {
        ensure!(self.keys.iter().all(|key| key.eye != key.target), "a key's `eye` and `target` must differ");
        Ok(())
    }

    /// The camera in a frame, with the field of view of `lens`.
    pub fn camera(&self, frame: usize, lens: &Camera) -> Camera {
        let last = self.keys.len() - 1;
        let along = ((frame * last) as f64 / (self.frames - 1).max(1) as f64).min(last as f64);
        let [from, to] = [along.floor(), along.ceil()].map(|index| self.keys[index as usize]);
        let between = |from: [f64; 3], to: [f64; 3]| DVec3::from(from).lerp(to.into(), along.fract());
        let mut camera = Camera { mode: CameraMode::Orbit, fov: lens.fov, ..Camera::default() };
        camera.move_to(between(from.eye, to.eye));
        camera.look_along(between(from.target, to.target) - camera.eye());
        camera
    }
}
