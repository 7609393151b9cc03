//! The camera. It lives in the displayed space, where heights are exaggerated.

use crate::terrain::{Grid, Ray, Span};
use crate::{choice, settings};
use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

const PITCH_LIMIT: f64 = 89.0;
const DRIVER_HEIGHT: f64 = 1.5;
/// The camera stays within this many metres of the origin.
const FARTHEST: f64 = 1e10;
/// No displayed ground is higher, so the top view's rays start here.
const CEILING: f64 = 2e7;
/// A camera's target is taken to be this many metres ahead.
const TARGET_REACH: f64 = 100.0;
const LEAST_ALTITUDE: f64 = 0.5;
/// A driver tilts up to the ground that is this many metres ahead.
const LOOK_AHEAD: f64 = 25.0;

choice! {
    pub enum CameraMode {
        /// Turns about the point under the cursor.
        Orbit,
        Fly,
        /// Stays on the ground, and looks at the horizon.
        Drive,
        /// Looks straight down with no perspective, with north up.
        Top,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub mode: CameraMode,
    pub eye: [f64; 3],
    /// Degrees clockwise from north, up from the horizon, and clockwise about the line of sight.
    pub heading: f64,
    pub pitch: f64,
    pub roll: f64,
    /// The vertical field of view, in degrees.
    pub fov: f64,
    /// How far the top view is over the ground. It shows all at the scale that the field of view gives at that distance.
    #[serde(default)]
    pub altitude: Option<f64>,
    /// How many degrees a driver looks up from the way ahead.
    #[serde(default)]
    pub glance: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            mode: CameraMode::Orbit,
            eye: [0.0, 100.0, 100.0],
            heading: 0.0,
            pitch: -30.0,
            roll: 0.0,
            fov: 45.0,
            altitude: None,
            glance: 0.0,
        }
    }
}

impl Camera {
    pub fn eye(&self) -> DVec3 {
        self.eye.into()
    }

    pub fn move_to(&mut self, eye: DVec3) {
        if eye.is_finite() {
            self.eye = eye.clamp_length_max(FARTHEST).into();
        }
    }

    /// Its columns point right, up and backwards.
    pub fn axes(&self) -> DMat3 {
        DMat3::from_rotation_y(-self.heading.to_radians())
            * DMat3::from_rotation_x(self.pitch.to_radians())
            * DMat3::from_rotation_z(-self.roll.to_radians())
    }

    pub fn forward(&self) -> DVec3 {
        -self.axes().z_axis
    }

    /// A point that it looks at.
    pub fn target(&self) -> DVec3 {
        self.eye() + self.forward() * TARGET_REACH
    }

    /// Pixels for each unit of tangent, in a picture this many pixels high.
    pub fn focal_length(&self, height: f64) -> f64 {
        height / 2.0 / (self.fov.to_radians() / 2.0).tan()
    }

    /// The altitude, if the picture is orthographic.
    pub fn orthographic(&self) -> Option<f64> {
        if self.mode == CameraMode::Top { self.altitude } else { None }
    }

    /// The size of a pixel at `point`, in a picture this many pixels high.
    pub fn metres_a_pixel(&self, point: DVec3, height: f64) -> f64 {
        self.orthographic().unwrap_or((point - self.eye()).dot(self.forward()).abs()) / self.focal_length(height)
    }

    /// The ray through a pixel of a picture of `size`.
    pub fn ray(&self, pixel: DVec2, size: DVec2) -> Ray {
        let offset = (pixel - size / 2.0) / self.focal_length(size.y);
        match self.orthographic() {
            Some(altitude) => {
                Ray { origin: (self.eye().xz() + offset * altitude).extend(CEILING).xzy(), direction: DVec3::NEG_Y }
            }
            None => {
                Ray { origin: self.eye(), direction: (self.axes() * DVec3::new(offset.x, -offset.y, -1.0)).normalize() }
            }
        }
    }

    /// The pixel that shows a point, if the point is in front.
    pub fn project(&self, point: DVec3, size: DVec2) -> Option<DVec2> {
        let local = self.axes().transpose() * (point - self.eye());
        let depth = self.orthographic().unwrap_or(-local.z);
        (depth > 1e-6).then(|| size / 2.0 + DVec2::new(local.x, -local.y) * self.focal_length(size.y) / depth)
    }

    pub fn look_along(&mut self, direction: DVec3) {
        let level = direction.xz().length();
        self.heading = if level > 0.0 { direction.x.atan2(-direction.z).to_degrees().rem_euclid(360.0) } else { 0.0 };
        self.pitch = direction.y.atan2(level).to_degrees();
        self.roll = 0.0;
    }

    /// With north up.
    pub(super) fn look_down(&mut self) {
        self.heading = 0.0;
        self.pitch = -90.0;
        self.roll = 0.0;
    }

    /// Shows the whole terrain in a picture `aspect` times as wide as high, with its centre at `height` in the middle.
    pub fn frame(&mut self, grid: &Grid, span: Span, height: f64, aspect: f64) {
        let centre = DVec3::Y * height;
        let tangent = (self.fov.to_radians() / 2.0).tan();
        if self.mode == CameraMode::Top {
            self.look_down();
            self.altitude = Some(1.03 * (grid.width / aspect).max(grid.length) / 2.0 / tangent);
            return self.move_to(centre);
        }
        self.mode = CameraMode::Orbit;
        self.heading = 338.0;
        self.pitch = -31.0;
        self.roll = 0.0;
        let needed = |corner: usize| {
            let side = |bit: usize| if corner >> bit & 1 == 1 { 0.5 } else { -0.5 };
            let point = DVec3::new(grid.width * side(0), span.pair()[corner >> 2], grid.length * side(1));
            let local = self.axes().transpose() * (point - centre);
            local.z + (local.x.abs() / aspect).max(local.y.abs()) / tangent
        };

        let distance = (0..8).map(needed).fold(0.0, f64::max) * 1.01;
        self.move_to(centre - self.forward() * distance.max(f64::from(span.size()) * 0.6));
    }

    /// Turns on the spot, by degrees to the right and up.
    pub fn turn(&mut self, by: DVec2) {
        if self.mode != CameraMode::Top {
            self.heading = (self.heading + by.x).rem_euclid(360.0);
            self.pitch = (self.pitch + by.y).clamp(-PITCH_LIMIT, PITCH_LIMIT);
            self.glance = (self.glance + by.y).clamp(-PITCH_LIMIT, PITCH_LIMIT);
        }
    }

    /// Turns about `pivot`, which keeps its place in the picture.
    pub fn orbit(&mut self, pivot: DVec3, by: DVec2) {
        let local = self.axes().transpose() * (self.eye() - pivot);
        self.turn(by);
        self.move_to(pivot + self.axes() * local);
    }

    /// Slides so that `pivot` moves by `pixels` in a picture `height` pixels high.
    pub fn pan(&mut self, pivot: DVec3, pixels: DVec2, height: f64) {
        let metres = self.metres_a_pixel(pivot, height);
        self.move_to(self.eye() + self.axes() * DVec3::new(-pixels.x, pixels.y, 0.0) * metres);
    }

    /// Multiplies the distance to `pivot` by `factor`, within `limits`.
    pub fn zoom(&mut self, pivot: DVec3, factor: f64, limits: [f64; 2]) {
        let distance = self.orthographic().unwrap_or(self.eye().distance(pivot));
        let wanted = (distance * factor).clamp(limits[0].min(distance), limits[1].max(distance));
        self.move_to(pivot + (self.eye() - pivot) * wanted / distance);
        self.altitude = self.orthographic().map(|_| wanted);
    }

    /// Moves by metres to the right, up and forwards. A driver keeps to the ground.
    pub fn travel(&mut self, by: DVec3) {
        let level = DMat3::from_rotation_y(-self.heading.to_radians());
        let step = match self.mode {
            CameraMode::Drive => level * DVec3::new(by.x, 0.0, -by.z),
            CameraMode::Top => level * DVec3::new(by.x, by.y, -by.z),
            _ => self.axes() * DVec3::new(by.x, 0.0, -by.z) + DVec3::Y * by.y,
        };
        self.move_to(self.eye() + step);
        self.altitude = self.orthographic().map(|altitude| altitude + by.y);
    }

    /// Applies what the mode demands. `ground` gives the displayed height at an x and z on the terrain.
    pub fn settle(&mut self, grid: &Grid, ground: impl Fn(DVec2) -> f64) {
        if self.mode != CameraMode::Top {
            self.altitude = None;
        }
        if self.mode != CameraMode::Drive {
            self.glance = 0.0;
        }
        match self.mode {
            CameraMode::Top => {
                let below = ground(grid.nearest(self.eye().xz()));
                let altitude = self.altitude.unwrap_or(self.eye[1] - below).clamp(LEAST_ALTITUDE, FARTHEST);
                self.look_down();
                self.altitude = Some(altitude);
                self.eye[1] = below + altitude;
            }
            CameraMode::Orbit => self.roll = 0.0,
            CameraMode::Fly => self.pitch = self.pitch.clamp(-PITCH_LIMIT, PITCH_LIMIT),
            CameraMode::Drive => {
                let at = grid.nearest(self.eye().xz());
                let ahead = DVec2::from_angle(self.heading.to_radians()).rotate(DVec2::NEG_Y);
                let far = grid.nearest(at + ahead * LOOK_AHEAD.max(2.0 * grid.cell().max_element()));
                // Uphill the horizon is the hill's crest. Downhill it is level, not the ground at the driver's feet.
                let climb = (ground(far) - ground(at)).max(0.0).atan2(far.distance(at)).to_degrees();
                self.pitch = (climb + self.glance).clamp(-PITCH_LIMIT, PITCH_LIMIT);
                self.roll = 0.0;
                self.eye = [at.x, ground(at) + DRIVER_HEIGHT, at.y];
            }
        }
    }
}

settings! {
    /// Keeps a camera with the project, or replaces the one of this name. With no `eye` it is the present camera.
    #[schemars(extend("required" = ["name"]))]
    pub struct Bookmark {
        #[schemars(length(min = 1, max = 200))]
        name: String = "View".into(),
        /// The `[x, y, z]` that it looks from. The other fields need it.
        #[schemars(inner(range(min = -1e11, max = 1e11)))]
        eye: Option<[f64; 3]> = None,
        /// The `[x, y, z]` that it looks at.
        #[schemars(inner(range(min = -1e11, max = 1e11)))]
        target: [f64; 3] = [0.0; 3],
        mode: CameraMode = CameraMode::Orbit,
        /// The vertical field of view, in degrees.
        #[schemars(range(min = 1, max = 170))]
        fov: f64 = Camera::default().fov,
    }
}

impl Bookmark {
    pub fn of(name: &str, camera: &Camera) -> Self {
        let target = camera.target().into();
        Self { name: name.into(), eye: Some(camera.eye), target, mode: camera.mode, fov: camera.fov }
    }
}

/// What a camera sees. Places are measured from its eye.
pub struct Frustum {
    /// The unit normal of each side, which faces inwards, and how far inside it the eye is.
    sides: [(DVec3, f64); 4],
}

impl Frustum {
    /// For a picture of `size`.
    pub fn new(camera: &Camera, size: DVec2) -> Self {
        let focal = camera.focal_length(size.y);
        let plane = |side: DVec3| {
            let half = side.xy().abs().dot(size / 2.0);
            match camera.orthographic() {
                Some(altitude) => (camera.axes() * side, half * altitude / focal),
                None => ((camera.axes() * (side * focal - DVec3::Z * half)).normalize(), 0.0),
            }
        };
        Self { sides: [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y].map(plane) }
    }

    /// Whether some of the box with these corners may be seen.
    pub fn touches(&self, low: DVec3, high: DVec3) -> bool {
        self.sides.iter().all(|(side, room)| (side * low).max(side * high).element_sum() + room >= 0.0)
    }

    /// How far outside it a point is, or less than 0.
    pub fn gap(&self, point: DVec3) -> f64 {
        -self.sides.iter().map(|(side, room)| side.dot(point) + room).fold(f64::MAX, f64::min)
    }
}
