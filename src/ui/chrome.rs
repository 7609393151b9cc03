//! The window's frame: the menu bar, the tool bar, the properties and the status bar.

use super::Interface;
use super::actions::{Action, ENTRIES, MENUS};
use super::leaving::Leaving;
use super::theme;
use super::widgets::{close_on_escape, metres, segments, text_row, tip, toggle};
use crate::editor::{Editor, GroundEdit};
use crate::landform::{Filter, FilterMethod};
use crate::terrain::Derivatives;
use glam::{DVec2, Vec3Swizzles};
use imgui::{Condition, MouseCursor, StyleColor, StyleVar, Ui, WindowFlags};

const TOOL: f32 = 32.0;
const TOOL_BAR: f32 = 2.0 * TOOL + 15.0;
const STATUS_BAR: f32 = 27.0;
const TABS: [&str; 6] = ["Tool", "Land", "Texture", "Light", "View", "History"];

/// The viewport's width over its height, in a window of this logical size.
pub fn viewport_aspect([width, height]: [f64; 2], preferences: &super::Preferences) -> f64 {
    ((width - f64::from(TOOL_BAR + preferences.panel_width)) / (height - 2.0 * f64::from(STATUS_BAR)).max(1.0))
        .clamp(0.6, 5.0)
}

fn fixed(ui: &Ui, name: &str, corner: [f32; 2], size: [f32; 2], contents: impl FnOnce()) {
    let flags = WindowFlags::NO_DECORATION
        | WindowFlags::NO_MOVE
        | WindowFlags::NO_BRING_TO_FRONT_ON_FOCUS
        | WindowFlags::NO_FOCUS_ON_APPEARING;
    ui.window(name).position(corner, Condition::Always).size(size, Condition::Always).flags(flags).build(contents);
}

/// A thin handle. Returns how far it was dragged.
fn splitter(ui: &Ui, id: &str, size: [f32; 2], cursor: MouseCursor) -> [f32; 2] {
    ui.invisible_button(id, size.map(|side| side.max(1.0)));
    if ui.is_item_hovered() || ui.is_item_active() {
        ui.set_mouse_cursor(Some(cursor));
    }
    if ui.is_item_active() { ui.io().mouse_delta } else { [0.0; 2] }
}

impl Interface {
    pub(super) fn chrome(&mut self, ui: &Ui, editor: &mut Editor) {
        let ([width, height], top) = (ui.io().display_size, ui.frame_height());
        let panel = self.preferences.panel_width.clamp(280.0, 640.0).min((width * 0.45).floor());
        let middle = (height - top - STATUS_BAR).max(1.0);
        self.pointer.corner = DVec2::new(TOOL_BAR.into(), top.into());
        self.pointer.size = DVec2::new((width - TOOL_BAR - panel).max(0.0).into(), middle.into());
        editor.aspect = (self.pointer.size.x / self.pointer.size.y).clamp(0.2, 5.0);

        ui.main_menu_bar(|| MENUS.iter().for_each(|menu| ui.menu(menu, || self.menu(ui, menu, editor))));
        let padding = ui.push_style_var(StyleVar::WindowPadding([6.0, 5.0]));
        fixed(ui, "tools", [0.0, top], [TOOL_BAR, middle], || self.tool_bar(ui, editor));
        fixed(ui, "status", [0.0, top + middle], [width, STATUS_BAR], || self.status_bar(ui, editor));
        padding.pop();
        fixed(ui, "properties", [width - panel, top], [panel, middle], || {
            let start = ui.cursor_pos();
            ui.set_cursor_pos([0.0, 0.0]);
            self.preferences.panel_width = (self.preferences.panel_width
                - splitter(ui, "width", [9.0, middle], MouseCursor::ResizeEW)[0])
                .clamp(280.0, 640.0);
            ui.set_cursor_pos(start);
            self.properties(ui, editor);
        });
        self.message_strip(ui, editor);
    }

    fn menu(&mut self, ui: &Ui, menu: &str, editor: &mut Editor) {
        close_on_escape(ui);
        for entry in ENTRIES.iter().filter(|entry| entry.menu == menu) {
            if entry.parted {
                ui.separator();
            }
            if ui
                .menu_item_config(entry.label)
                .shortcut(entry.keys.first().unwrap_or(&""))
                .selected(self.is_on(entry.action, editor))
                .build()
            {
                self.act(entry.action, editor);
            }
            if entry.action == Action::Open {
                ui.menu_with_enabled("Open recent", !self.preferences.recent.is_empty(), || {
                    for (index, import) in self.preferences.recent.clone().into_iter().enumerate() {
                        let name = import.path.to_string_lossy();
                        ui.dummy([ui.calc_text_size(name.replace('#', "_"))[0] + 8.0, 0.0]);
                        if text_row(ui, index, &name, false) {
                            self.leave(Leaving::Reopen(import), editor);
                        }
                    }
                });
            }
        }
    }

    fn tool_bar(&mut self, ui: &Ui, editor: &mut Editor) {
        let _tight = ui.push_style_var(StyleVar::ItemSpacing([3.0, 3.0]));
        let tools = ENTRIES
            .iter()
            .filter_map(|entry| if let Action::Use(_, icon) = entry.action { Some((entry, icon)) } else { None });
        for (index, (entry, icon)) in tools.enumerate() {
            match (index % 2, entry.parted) {
                (1, _) => ui.same_line(),
                (_, true) => ui.dummy([1.0, 6.0]),
                _ => {}
            }
            if toggle(ui, &icon.unicode().to_string(), self.is_on(entry.action, editor), [TOOL; 2]) {
                self.act(entry.action, editor);
            }
            tip(ui, &format!("{}   {}", entry.label, entry.keys[0]));
        }
    }

    fn properties(&mut self, ui: &Ui, editor: &mut Editor) {
        if segments(ui, &TABS, &mut self.preferences.tab) {
            self.land.end_preview();
        }
        let room = ui.content_region_avail()[1];
        let layers = self.preferences.layers_height.min(room * 0.4).max(40.0);
        ui.child_window(format!("tab {}", self.preferences.tab)).size([0.0, (room - layers - 16.0).max(1.0)]).build(
            || match self.preferences.tab {
                0 => self.tool_panel(ui, editor),
                1 => self.land.panel(ui, editor, &self.waker),
                2 => self.texture_panel(ui, editor),
                3 => self.light_panel(ui, editor),
                4 => self.view_panel(ui, editor),
                _ => super::layer_panel::history(ui, editor),
            },
        );
        let dragged = splitter(ui, "height", [ui.content_region_avail()[0], 5.0], MouseCursor::ResizeNS)[1];
        self.preferences.layers_height = (self.preferences.layers_height - dragged).clamp(90.0, 900.0);
        ui.separator();
        self.layer_panel(ui, editor);
    }

    fn status_bar(&self, ui: &Ui, editor: &Editor) {
        let terrain = editor.terrain();
        let (grid, span) = (terrain.grid(), editor.bounds().whole().pair());
        if let Some((name, progress)) = editor.job() {
            let _thin = ui.push_style_var(StyleVar::FramePadding([7.0, 1.0]));
            imgui::ProgressBar::new(progress.fraction()).size([180.0, 0.0]).overlay_text("").build(ui);
            ui.same_line();
            ui.text(name);
            ui.same_line();
            if ui.button("Cancel") {
                progress.cancel();
            }
        } else if let Some(hit) = self.pointer.ground(editor).filter(|_| self.over_viewport) {
            let vertex = grid.vertex(hit.xz()).round().clamp(DVec2::ZERO, grid.last());
            let slope = Derivatives::at(grid, terrain.surface(), vertex.x as usize, vertex.y as usize).slope();
            ui.text(format!(
                "Height {:.1} m     Slope {slope:.0}°     x {}, z {}",
                hit.y,
                metres(hit.x),
                metres(hit.z)
            ));
        } else {
            ui.text_disabled("Middle drag orbits, the wheel zooms.  Shift+F1 lists the keys.");
        }
        let summary = format!(
            "{grid}     {} × {}     {} to {}",
            metres(grid.width),
            metres(grid.length),
            metres(span[0]),
            metres(span[1])
        );
        let start = ui.window_size()[0] - ui.calc_text_size(&summary)[0] - 10.0;
        if start > ui.item_rect_max()[0] {
            ui.same_line_with_pos(start);
            ui.text_disabled(summary);
        }
    }

    fn message_strip(&mut self, ui: &Ui, editor: &mut Editor) {
        if self.messages.is_empty() && editor.terrace.is_none() {
            return;
        }
        let corner = (self.pointer.corner + DVec2::new(10.0, self.pointer.size.y - 10.0)).as_vec2();
        let _style = (
            ui.push_style_var(StyleVar::WindowRounding(5.0)),
            ui.push_style_color(StyleColor::WindowBg, [0.07, 0.075, 0.085, 0.92]),
        );
        let flags = WindowFlags::NO_DECORATION
            | WindowFlags::ALWAYS_AUTO_RESIZE
            | WindowFlags::NO_MOVE
            | WindowFlags::NO_FOCUS_ON_APPEARING;
        ui.window("messages")
            .position(corner.to_array(), Condition::Always)
            .position_pivot([0.0, 1.0])
            .flags(flags)
            .build(|| {
                let _wrap = ui.push_text_wrap_pos_with_pos((self.pointer.size.x as f32 - 40.0).clamp(60.0, 700.0));
                for message in &self.messages {
                    ui.text_colored(
                        if message.is_error { theme::ERROR } else { ui.style_color(StyleColor::Text) },
                        &message.text,
                    );
                }
                if let Some(step) = editor.terrace {
                    let remove = ui.button("Remove the 8-bit terraces");
                    ui.same_line();
                    if ui.button("Keep them") || remove {
                        editor.terrace = None;
                    }
                    if remove {
                        editor.submit(GroundEdit::Filter(Filter {
                            method: FilterMethod::Deterrace,
                            step: Some(step.clamp(1e-4, 1e5)),
                            ..Filter::default()
                        }));
                    }
                }
                if ui.is_window_hovered() && ui.is_mouse_released(imgui::MouseButton::Left) {
                    self.messages.clear();
                }
            });
    }
}
