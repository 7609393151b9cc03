//! Where the bars go, around the space that the viewport and the panels share.

use super::bars::TOOL;
use super::docks::{self, Docks};
use glam::DVec2;
use imgui::{Condition, StyleVar, Ui, WindowFlags};

const TOOL_BAR: f32 = 2.0 * TOOL + 15.0;
const STATUS_BAR: f32 = 27.0;

/// The parts of the window, in logical pixels.
pub struct Layout {
    window: [f32; 2],
    top: f32,
}

impl Layout {
    pub fn new(ui: &Ui) -> Self {
        Self { window: ui.io().display_size, top: ui.frame_height() }
    }

    fn middle(&self) -> f32 {
        (self.window[1] - self.top - STATUS_BAR).max(1.0)
    }

    pub fn tool_bar<T>(&self, ui: &Ui, contents: impl FnOnce() -> T) -> Option<T> {
        let _padding = ui.push_style_var(StyleVar::WindowPadding([6.0, 5.0]));
        fixed(ui, "tools", [0.0, self.top], [TOOL_BAR, self.middle()]).build(contents)
    }

    pub fn status_bar(&self, ui: &Ui, contents: impl FnOnce()) {
        let _padding = ui.push_style_var(StyleVar::WindowPadding([6.0, 5.0]));
        fixed(ui, "status", [0.0, self.top + self.middle()], [self.window[0], STATUS_BAR]).build(contents);
    }

    /// Makes room for the panels. Returns the top left corner and the size of the viewport that they leave.
    pub fn viewport(&self, ui: &Ui, docks: &mut Docks) -> [DVec2; 2] {
        let _padding = ui.push_style_var(StyleVar::WindowPadding([0.0; 2]));
        let space = fixed(ui, "space", [TOOL_BAR, self.top], [(self.window[0] - TOOL_BAR).max(1.0), self.middle()]);
        space.draw_background(false).build(|| docks.space(ui)).unwrap_or_default().map(|pair| pair.as_dvec2())
    }
}

pub fn aspect_of(viewport: DVec2) -> f64 {
    (viewport.x / viewport.y.max(1.0)).clamp(0.2, 5.0)
}

/// The viewport's width over its height, in the first layout of a window of this logical size.
pub fn viewport_aspect([width, height]: [f64; 2]) -> f64 {
    let space = width as f32 - TOOL_BAR;
    aspect_of(DVec2::new((space - docks::usual_width(space)).into(), height - 2.0 * f64::from(STATUS_BAR))).max(0.6)
}

fn fixed<'a>(ui: &'a Ui, name: &'static str, corner: [f32; 2], size: [f32; 2]) -> imgui::Window<'a, 'a, &'static str> {
    let flags = WindowFlags::NO_DECORATION
        | WindowFlags::NO_MOVE
        | WindowFlags::NO_BRING_TO_FRONT_ON_FOCUS
        | WindowFlags::NO_FOCUS_ON_APPEARING
        | WindowFlags::NO_DOCKING
        | WindowFlags::NO_SAVED_SETTINGS;
    ui.window(name).position(corner, Condition::Always).size(size, Condition::Always).flags(flags)
}
