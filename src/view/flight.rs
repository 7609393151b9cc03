//! A path for the camera, for timing frames along it.

use super::{Camera, CameraMode};
use crate::settings;
use anyhow::{Result, ensure};
use glam::{DVec3, FloatExt};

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
    /// The vertical field of view, in degrees. The default is the camera's.
    #[schemars(range(min = 1, max = 170))]
    pub fov: Option<f64>,
    /// Degrees clockwise about the line of sight.
    #[serde(default)]
    #[schemars(range(min = -180, max = 180))]
    pub roll: f64,
    /// Makes it the top view, with the scale of one from this many metres over the ground.
    #[schemars(range(min = 1e-6, max = 1e11))]
    pub altitude: Option<f64>,
}

impl FlightKey {
    pub fn of(camera: &Camera) -> Self {
        Self {
            eye: camera.eye,
            target: camera.target().into(),
            fov: Some(camera.fov),
            roll: camera.roll,
            altitude: camera.orthographic(),
        }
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

    /// The camera in a frame, with the field of view of `lens` where its keys have none.
    pub fn camera(&self, frame: usize, lens: &Camera) -> Camera {
        let last = self.keys.len() - 1;
        let along = ((frame * last) as f64 / (self.frames - 1).max(1) as f64).min(last as f64);
        let [from, to] = [along.floor(), along.ceil()].map(|index| self.keys[index as usize]);
        let between = |from: [f64; 3], to: [f64; 3]| DVec3::from(from).lerp(to.into(), along.fract());
        let mix = |from: f64, to: f64| from.lerp(to, along.fract());
        let mut camera = Camera {
            mode: if from.altitude.is_some() { CameraMode::Top } else { CameraMode::Orbit },
            altitude: from.altitude.map(|altitude| mix(altitude, to.altitude.unwrap_or(altitude))),
            fov: mix(from.fov.unwrap_or(lens.fov), to.fov.unwrap_or(lens.fov)),
            ..Camera::default()
        };
        camera.move_to(between(from.eye, to.eye));
        if camera.mode == CameraMode::Top {
            camera.look_down();
        } else {
            camera.look_along(between(from.target, to.target) - camera.eye());
            camera.roll = mix(from.roll, to.roll);
        }
        // An orbiting camera keeps level.
        if camera.roll != 0.0 {
            camera.mode = CameraMode::Fly;
        }
        camera
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec2;

    #[test]
    fn a_recorded_camera_is_played_with_the_same_picture() {
        let rolled = Camera { mode: CameraMode::Fly, heading: 40.0, roll: 25.0, fov: 70.0, ..Camera::default() };
        let top = Camera { mode: CameraMode::Top, pitch: -90.0, altitude: Some(900.0), ..Camera::default() };
        let cameras = [rolled, top, Camera::default()];
        let flight = Flight { keys: cameras.iter().map(FlightKey::of).collect(), frames: 3, ..Flight::default() };
        let pixel = |camera: &Camera| camera.project(DVec3::new(30.0, 0.0, -60.0), DVec2::splat(1000.0)).unwrap();
        for (frame, camera) in cameras.iter().enumerate() {
            let played = flight.camera(frame, &Camera { fov: 10.0, ..Camera::default() });
            assert_eq!(played.mode, camera.mode);
            assert!(pixel(&played).abs_diff_eq(pixel(camera), 1e-6), "{played:?}");
        }
    }
}
