//! Where the bars and the panels go around the viewport.

use super::bars::TOOL;
use super::panels::{Context, Panels};
use super::preferences::Preferences;
use glam::DVec2;
use imgui::{Condition, MouseCursor, StyleVar, Ui, WindowFlags};

const TOOL_BAR: f32 = 2.0 * TOOL + 15.0;
const STATUS_BAR: f32 = 27.0;
const PANEL_WIDTHS: [f32; 2] = [300.0, 640.0];
/// In a window this wide the layers have a column of their own, of this width. Otherwise they are over the tabs.
const WIDE_WINDOW: f32 = 1500.0;
const LAYER_COLUMN: f32 = 250.0;

/// The parts of the window, in logical pixels.
pub struct Layout {
    window: [f32; 2],
    top: f32,
    panel: f32,
    layers: f32,
}

impl Layout {
    pub fn new(window: [f32; 2], top: f32, preferences: &Preferences) -> Self {
        let panel = preferences.panel_width.clamp(PANEL_WIDTHS[0], PANEL_WIDTHS[1]).min((window[0] * 0.45).floor());
        Self { window, top, panel, layers: if window[0] >= WIDE_WINDOW { LAYER_COLUMN } else { 0.0 } }
    }

    fn middle(&self) -> f32 {
        (self.window[1] - self.top - STATUS_BAR).max(1.0)
    }

    /// The viewport's top left corner, and its size.
    pub fn viewport(&self) -> (DVec2, DVec2) {
        let width = (self.window[0] - TOOL_BAR - self.panel - self.layers).max(0.0);
        (DVec2::new(TOOL_BAR.into(), self.top.into()), DVec2::new(width.into(), self.middle().into()))
    }

    pub fn aspect(&self) -> f64 {
        let size = self.viewport().1;
        (size.x / size.y).clamp(0.2, 5.0)
    }

    pub fn tool_bar<T>(&self, ui: &Ui, contents: impl FnOnce() -> T) -> Option<T> {
        let _padding = ui.push_style_var(StyleVar::WindowPadding([6.0, 5.0]));
        fixed(ui, "tools", [0.0, self.top], [TOOL_BAR, self.middle()], contents)
    }

    pub fn status_bar(&self, ui: &Ui, contents: impl FnOnce()) {
        let _padding = ui.push_style_var(StyleVar::WindowPadding([6.0, 5.0]));
        fixed(ui, "status", [0.0, self.top + self.middle()], [self.window[0], STATUS_BAR], contents);
    }

    pub fn panels(&self, panels: &mut Panels, context: &mut Context) {
        let (ui, left) = (context.ui, self.window[0] - self.panel);
        if self.layers > 0.0 {
            fixed(ui, "stack", [left - self.layers, self.top], [self.layers, self.middle()], || {
                panels.layers.show(context)
            });
        }
        fixed(ui, "properties", [left, self.top], [self.panel, self.middle()], || {
            let start = ui.cursor_pos();
            ui.set_cursor_pos([0.0, 0.0]);
            let width = &mut context.preferences.panel_width;
            *width = (*width - splitter(ui, "width", [9.0, self.middle()], MouseCursor::ResizeEW)[0])
                .clamp(PANEL_WIDTHS[0], PANEL_WIDTHS[1]);
            ui.set_cursor_pos(start);
            if self.layers == 0.0 {
                let height = context.preferences.layers_height.min(self.middle() * 0.6).max(40.0);
                ui.child_window("stack").size([0.0, height]).build(|| panels.layers.show(context));
                let dragged = splitter(ui, "height", [ui.content_region_avail()[0], 5.0], MouseCursor::ResizeNS)[1];
                context.preferences.layers_height = (context.preferences.layers_height + dragged).clamp(90.0, 900.0);
            }
            panels.tabs(context);
        });
    }
}

/// The viewport's width over its height, in a window of this logical size.
pub fn viewport_aspect(window: [f64; 2], preferences: &Preferences) -> f64 {
    Layout::new(window.map(|side| side as f32), STATUS_BAR, preferences).aspect().max(0.6)
}

fn fixed<T>(ui: &Ui, name: &str, corner: [f32; 2], size: [f32; 2], contents: impl FnOnce() -> T) -> Option<T> {
    let flags = WindowFlags::NO_DECORATION
        | WindowFlags::NO_MOVE
        | WindowFlags::NO_BRING_TO_FRONT_ON_FOCUS
        | WindowFlags::NO_FOCUS_ON_APPEARING;
    ui.window(name).position(corner, Condition::Always).size(size, Condition::Always).flags(flags).build(contents)
}

/// A thin handle. Returns how far it was dragged.
fn splitter(ui: &Ui, id: &str, size: [f32; 2], cursor: MouseCursor) -> [f32; 2] {
    ui.invisible_button(id, size.map(|side| side.max(1.0)));
    if ui.is_item_hovered() || ui.is_item_active() {
        ui.set_mouse_cursor(Some(cursor));
    }
    if ui.is_item_active() { ui.io().mouse_delta } else { [0.0; 2] }
}
