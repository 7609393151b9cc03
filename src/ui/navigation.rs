//! Moving the camera with the mouse and the keys.

use super::pointer::{Button, Modifiers, Pointer};
use crate::base::schema::unused_name;
use crate::editor::{Editor, LookEdit};
use crate::landform::rules::Places;
use crate::view::scatter::Planting;
use crate::view::{Bookmark, Camera, CameraMode};
use glam::{DVec2, DVec3, Vec3Swizzles};
use winit::keyboard::KeyCode;

const DEGREES_A_PIXEL: f64 = 0.25;
/// Looking around turns this share as fast as orbiting.
const LOOK_GEARING: f64 = 0.6;
const ZOOM_A_NOTCH: f64 = 0.85;
const ROLL_A_SECOND: f64 = 50.0;
/// A driver starts at one of this many places, within this share of the distance to what was looked at.
const STANDING_PLACES: usize = 400;
const STANDING_REACH: f64 = 0.25;
/// The same share, for a place that was pointed at.
const POINTED_REACH: f64 = 0.004;
const GOLDEN_ANGLE: f64 = 2.399_963;
/// After a drive the camera backs away by this share of the terrain's side, looking down by this many degrees.
const OVERLOOK: f64 = 0.15;
const OVERLOOK_PITCH: f64 = -32.0;
/// Pairs of keys that go left and right, down and up, back and forth, and that roll.
const KEYS: [[KeyCode; 2]; 4] = [
    [KeyCode::KeyA, KeyCode::KeyD],
    [KeyCode::KeyQ, KeyCode::KeyE],
    [KeyCode::KeyS, KeyCode::KeyW],
    [KeyCode::KeyZ, KeyCode::KeyC],
];

#[derive(Default)]
pub struct Navigation {
    /// The button that is down, and the point that was under it.
    grip: Option<(Button, DVec3)>,
    down: Vec<KeyCode>,
    /// The orbit camera that a drive began from.
    before_drive: Option<Camera>,
}

/// The ground under the pointer or, failing that, a point on its ray as far away as the terrain's middle.
fn pivot(editor: &Editor, pointer: &Pointer) -> DVec3 {
    let centre = DVec3::Y * editor.displayed_height(DVec2::ZERO);
    let eye = editor.view_state.camera.eye();
    let floating =
        || pointer.ray(editor).map(|ray| ray.origin.with_y(eye.y) + ray.direction * eye.distance(centre).max(1.0));
    pointer.hit(editor).or_else(floating).unwrap_or(centre)
}

/// The best place near `focus`, or else the camera, to see from: gentle, dry and clear of trees.
fn standing_place(focus: Option<DVec3>, share: f64, editor: &Editor) -> DVec2 {
    let (terrain, middle) = (editor.terrain(), focus.unwrap_or(editor.view_state.camera.eye()).xz());
    let (grid, reach) = (terrain.grid(), share * middle.distance(editor.view_state.camera.eye().xz()));
    let outward = |index: usize| (index as f64 / STANDING_PLACES as f64).sqrt();
    let points: Vec<DVec2> = (0..STANDING_PLACES)
        .map(|index| grid.nearest(middle + DVec2::from_angle(index as f64 * GOLDEN_ANGLE) * outward(index) * reach))
        .collect();
    let places = Places::points(grid, &points);
    let (slopes, depths) =
        (places.derive(terrain.surface(), |at| at.slope()), places.depths(&terrain.water(), terrain.surface()));
    let canopy = Planting::new(terrain, &editor.document().look).canopy(&places);
    // Going the whole reach is as bad as 15 degrees more.
    let cost = |index: &usize| {
        slopes[*index].max(8.0)
            + 90.0 * (f32::from(depths[*index] > 0.0) + canopy[*index].0)
            + 15.0 * outward(*index) as f32
    };
    (0..STANDING_PLACES).min_by(|a, b| cost(a).total_cmp(&cost(b))).map_or(middle, |best| points[best])
}

/// Keeps the camera under `name` or, if that is empty, under a number.
pub fn bookmark(name: &str, editor: &mut Editor) {
    let numbered = || unused_name("View", |name| editor.document().look.bookmark_index(name).is_ok());
    let name = if name.is_empty() { numbered() } else { name.into() };
    editor.submit(LookEdit::Bookmark(Bookmark::of(&name, &editor.view_state.camera)));
}

impl Navigation {
    /// Changes the kind of camera, and keeps to the place that the user was looking at. With `is_pointing`, a drive
    /// begins under the pointer.
    pub fn switch(&mut self, mode: CameraMode, editor: &mut Editor, pointer: &Pointer, is_pointing: bool) {
        let focus = pointer.centred().hit(editor);
        let pointed = if is_pointing { pointer.hit(editor) } else { None };
        let side = editor.terrain().grid().extent().min_element();
        let camera = &mut editor.view_state.camera;
        let before = camera.clone();
        let was = std::mem::replace(&mut camera.mode, mode);
        let shows_the_driver = |earlier: &Camera| {
            earlier
                .project(before.eye(), pointer.size)
                .is_some_and(|pixel| pixel == pixel.clamp(DVec2::ZERO, pointer.size))
        };
        let is_near = |focus: DVec3| focus.distance(before.eye()) < side;
        match (mode, focus) {
            _ if mode == was => {}
            (CameraMode::Drive, _) => {
                let standing = match pointed {
                    None => standing_place(focus, STANDING_REACH, editor),
                    Some(_) => standing_place(pointed, POINTED_REACH, editor),
                };
                editor.view_state.camera.move_to(standing.extend(0.0).xzy());
                self.before_drive = (was == CameraMode::Orbit).then_some(before);
            }
            (CameraMode::Orbit, _) if was == CameraMode::Drive => {
                match self.before_drive.take().filter(shows_the_driver) {
                    Some(earlier) => *camera = earlier,
                    None => {
                        camera.pitch = OVERLOOK_PITCH;
                        camera.move_to(camera.eye() - camera.forward() * OVERLOOK * side);
                    }
                }
            }
            // From afar the whole terrain was in view, and should stay so.
            (CameraMode::Top, Some(focus)) if was != CameraMode::Drive && is_near(focus) => {
                camera.move_to(focus + DVec3::Y * focus.distance(camera.eye()))
            }
            (CameraMode::Top, _) => editor.frame(),
            (CameraMode::Orbit, Some(focus)) if was == CameraMode::Top => camera.orbit(focus, DVec2::new(0.0, 50.0)),
            _ => {}
        }
        editor.settle();
    }

    /// Forgets the buttons and keys that are down.
    pub fn let_go(&mut self) {
        self.grip = None;
        self.down.clear();
    }

    pub fn is_active(&self) -> bool {
        self.grip.is_some()
    }

    pub fn press(&mut self, button: Button, editor: &Editor, pointer: &Pointer) {
        let centre = DVec3::Y * editor.displayed_height(DVec2::ZERO);
        self.grip = Some((button, pointer.hit(editor).unwrap_or(centre)));
    }

    pub fn release(&mut self, button: Button) {
        self.grip.take_if(|grip| grip.0 == button);
    }

    pub fn drag(&self, pixels: DVec2, editor: &mut Editor, pointer: &Pointer) {
        let (Some((button, pivot)), camera) = (self.grip, &mut editor.view_state.camera) else { return };
        let turn = pixels * DVec2::new(1.0, -1.0) * DEGREES_A_PIXEL;
        match camera.mode {
            CameraMode::Top => camera.pan(pivot, pixels, pointer.size.y),
            CameraMode::Drive => camera.turn(turn * LOOK_GEARING),
            _ if button == Button::Right => camera.turn(turn * LOOK_GEARING),
            _ if pointer.modifiers.shift => camera.pan(pivot, pixels, pointer.size.y),
            _ => camera.orbit(pivot, turn),
        }
        editor.settle();
    }

    pub fn wheel(&self, notches: f64, editor: &mut Editor, pointer: &Pointer) {
        let (pivot, grid) = (pivot(editor, pointer), *editor.terrain().grid());
        let limits = [grid.cell().min_element().min(0.5), (30.0 * grid.extent().max_element()).max(2e5)];
        match editor.view_state.camera.mode {
            CameraMode::Drive => {
                editor.view_state.camera.travel(DVec3::Z * notches * grid.cell().max_element().max(2.0))
            }
            _ => editor.view_state.camera.zoom(pivot, ZOOM_A_NOTCH.powf(notches), limits),
        }
        editor.settle();
    }

    pub fn key(&mut self, key: KeyCode, pressed: bool) {
        self.down.retain(|down| *down != key);
        self.down.extend((pressed && KEYS.as_flattened().contains(&key)).then_some(key));
    }

    /// The orbit camera flies only while the right button is down.
    pub fn is_travelling(&self, editor: &Editor) -> bool {
        !self.down.is_empty()
            && (editor.view_state.camera.mode != CameraMode::Orbit
                || self.grip.is_some_and(|grip| grip.0 == Button::Right))
    }

    pub fn travel(&self, seconds: f64, editor: &mut Editor, modifiers: Modifiers) {
        if !self.is_travelling(editor) {
            return;
        }
        let [right, up, forward, roll] =
            KEYS.map(|[less, more]| f64::from(self.down.contains(&more)) - f64::from(self.down.contains(&less)));
        let (eye, extent) = (editor.view_state.camera.eye(), editor.terrain().grid().extent().max_element());
        // Speed follows the height above the ground, up to a cap.
        let altitude = (eye.y - editor.displayed_height(eye.xz())).abs();
        let speed =
            (altitude + extent / 200.0).clamp(2.0, extent.max(10.0) / 2.0) * if modifiers.shift { 4.0 } else { 1.0 };
        let camera = &mut editor.view_state.camera;
        camera.travel(DVec3::new(right, up, forward).normalize_or_zero() * speed * seconds);
        camera.roll = (camera.roll + roll * ROLL_A_SECOND * seconds + 180.0).rem_euclid(360.0) - 180.0;
    }
}
