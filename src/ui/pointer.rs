//! The mouse or the pen.

use crate::editor::Editor;
use crate::terrain::Ray;
use glam::{DVec2, DVec3};

/// How near, in pixels, a click must be to take a handle.
const GRIP_PIXELS: f64 = 11.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers {
    pub ctrl: bool,
    pub shift: bool,
    pub alt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    Left,
    Middle,
    Right,
}

/// The pointer over the viewport. Lengths are in the window's logical pixels.
#[derive(Clone, Copy, Default)]
pub struct Pointer {
    /// The viewport's top left corner and size.
    pub corner: DVec2,
    pub size: DVec2,
    /// From the viewport's corner. None while it is outside the window.
    pub(super) at: Option<DVec2>,
    pub pressure: Option<f64>,
    pub modifiers: Modifiers,
}

impl Pointer {
    pub(super) fn ray(&self, editor: &Editor) -> Option<Ray> {
        let at = self.at?;
        (self.size.min_element() >= 1.0).then(|| editor.view_state.camera.ray(at, self.size))
    }

    /// The displayed point of the ground under it.
    pub(super) fn hit(&self, editor: &Editor) -> Option<DVec3> {
        editor.pick_displayed(editor.bounds(), self.ray(editor)?)
    }

    /// The same point, with its true height.
    pub(super) fn ground(&self, editor: &Editor) -> Option<DVec3> {
        self.hit(editor).map(|hit| hit.with_y(hit.y / editor.view_state.view.exaggeration))
    }

    /// The same pointer, in the middle of the viewport.
    pub(super) fn centred(&self) -> Self {
        Self { at: Some(self.size / 2.0), ..*self }
    }

    /// Where a point of the terrain is in the viewport.
    pub(super) fn pixel_of(&self, point: DVec3, editor: &Editor) -> Option<DVec2> {
        let displayed = point.with_y(point.y * editor.view_state.view.exaggeration);
        editor.view_state.camera.project(displayed, self.size)
    }

    /// Whether it is near enough to a pixel to take hold of what is there.
    pub(super) fn grips(&self, pixel: Option<DVec2>) -> bool {
        pixel.zip(self.at).is_some_and(|(pixel, at)| pixel.distance(at) < GRIP_PIXELS)
    }
}
