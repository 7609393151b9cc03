//! The menu bar, the tool bar and the status bar.

use super::actions::{Action, ENTRIES, MENUS, PROFILER_MENU};
use super::docks::Panel;
use super::pointer::Pointer;
use super::theme::icon;
use super::thumbnails::Thumbnails;
use super::tools::Tool;
use super::widgets::{close_on_escape, metres, picture_row, tip, toggle};
use crate::editor::Editor;
use crate::formats::Import;
use crate::terrain::Derivatives;
use glam::{DVec2, Vec3Swizzles};
use imgui::{StyleVar, Ui};

pub const TOOL: f32 = 32.0;
const RECENT_PICTURE: f32 = 56.0;
const BRUSH_PICTURE: glam::Vec2 = glam::Vec2::splat(112.0);

pub enum Picked {
    Action(Action),
    Recent(Import),
}

pub fn menus(
    ui: &Ui,
    recent: &[Import],
    thumbnails: &mut Thumbnails,
    is_on: impl Fn(Action) -> bool,
) -> Option<Picked> {
    let _bar = ui.begin_main_menu_bar()?;
    let mut picked = None;
    for menu in MENUS.iter().filter(|menu| **menu != PROFILER_MENU) {
        let Some(_open) = ui.begin_menu(menu) else { continue };
        close_on_escape(ui);
        for entry in ENTRIES.iter().filter(|entry| entry.menu == *menu) {
            if entry.parted {
                ui.separator();
            }
            let item = ui.menu_item_config(entry.label).shortcut(entry.keys.first().unwrap_or(&""));
            if item.selected(is_on(entry.action)).build() {
                picked = Some(Picked::Action(entry.action));
            }
            if entry.action == Action::Open
                && let Some(_open) = ui.begin_menu_with_enabled("Open recent", !recent.is_empty())
            {
                for (index, import) in recent.iter().enumerate() {
                    let name = import.path.to_string_lossy();
                    ui.dummy([ui.calc_text_size(name.replace('#', "_"))[0] + 8.0 + 1.2 * RECENT_PICTURE, 0.0]);
                    if picture_row(ui, index, &name, false, (thumbnails.file(import), RECENT_PICTURE)) {
                        picked = Some(Picked::Recent(import.clone()));
                    }
                }
            }
        }
    }
    picked.or(panel_buttons(ui, is_on).map(Picked::Action))
}

/// The search, and a button for each panel of settings if there is room for them all.
fn panel_buttons(ui: &Ui, is_on: impl Fn(Action) -> bool) -> Option<Action> {
    let _flat = (
        ui.push_style_color(imgui::StyleColor::Button, [0.0; 4]),
        ui.push_style_var(StyleVar::ItemSpacing([1.0, 0.0])),
    );
    let mut picked = ui.button(format!("{} Search", icon::SEARCH.unicode())).then_some(Action::Search);
    tip(ui, "Find any command by its name   Ctrl+F");
    let panels = || Panel::ALL.iter().copied().filter(|panel| !panel.is_a_list());
    let gap = 2.0 * ui.clone_style().frame_padding[0] + 1.0;
    let start =
        ui.window_size()[0] - panels().map(|panel| ui.calc_text_size(panel.label())[0] + gap).sum::<f32>() - gap;
    if start > ui.cursor_pos()[0] {
        ui.set_cursor_pos([start, ui.cursor_pos()[1]]);
        for panel in panels() {
            if toggle(ui, &panel.label(), is_on(Action::Show(panel)), [0.0; 2]) {
                picked = Some(Action::Show(panel));
            }
        }
    }
    picked
}

pub fn tools(ui: &Ui, thumbnails: &mut Thumbnails, is_on: impl Fn(Action) -> bool) -> Option<Action> {
    let mut picked = None;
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
        if toggle(ui, &icon.unicode().to_string(), is_on(entry.action), [TOOL; 2]) {
            picked = Some(entry.action);
        }
        if ui.is_item_hovered() && !ui.is_item_active() {
            ui.tooltip(|| {
                ui.text(format!("{}   {}", entry.label, entry.keys[0]));
                if let Action::Use(Tool::Brush(brush), _) = entry.action {
                    thumbnails
                        .brush(brush)
                        .into_iter()
                        .for_each(|thumb| thumb.draw(ui, ui.cursor_screen_pos().into(), BRUSH_PICTURE));
                    ui.dummy(BRUSH_PICTURE.to_array());
                    let _wrap = ui.push_text_wrap_pos_with_pos(220.0);
                    ui.text_disabled(super::panels::advice(brush));
                }
            });
        }
    }
    picked
}

/// `pointer` is none unless it is over the viewport.
pub fn status(ui: &Ui, pointer: Option<&Pointer>, editor: &Editor) {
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
    } else if let Some(hit) = pointer.and_then(|pointer| pointer.ground(editor)) {
        let vertex = grid.vertex(hit.xz()).round().clamp(DVec2::ZERO, grid.last());
        let slope = Derivatives::at(grid, terrain.surface(), vertex.x as usize, vertex.y as usize).slope();
        ui.text(format!("Height {:.1} m     Slope {slope:.0}°     x {}, z {}", hit.y, metres(hit.x), metres(hit.z)));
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
