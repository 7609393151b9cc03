//! The few widgets that every panel shares.

use super::theme::{CHOSEN, DIM, Glyph};
use crate::base::schema::{self, sentence, title};
use crate::editor::Export;
use crate::formats::Engine;
use crate::formats::Import;
use imgui::{ComboBoxFlags, Key, SliderFlags, StyleColor as Colour, TreeNodeFlags, Ui};
use std::cell::Cell;

const LABEL_SHARE: f32 = 0.36;
const GAMMA: f64 = 2.2;

/// Writes a label, and makes the next widget fill the rest of the line. `about` shows anywhere on that line.
pub fn label(ui: &Ui, text: &str, about: &str) {
    let [left, top] = ui.cursor_screen_pos();
    let is_on_the_row =
        ui.is_mouse_hovering_rect([left, top], [left + ui.content_region_avail()[0], top + ui.frame_height()]);
    if is_on_the_row && ui.is_window_hovered() && !ui.is_any_item_active() {
        show_tip(ui, about);
    }
    ui.align_text_to_frame_padding();
    ui.text_colored(DIM, text);
    ui.same_line_with_pos((ui.window_size()[0] * LABEL_SHARE).min(130.0));
    ui.set_next_item_width(-1.0);
}

pub fn tip(ui: &Ui, text: &str) {
    if ui.is_item_hovered() && !ui.is_item_active() {
        show_tip(ui, text);
    }
}

fn show_tip(ui: &Ui, text: &str) {
    if !text.is_empty() {
        ui.tooltip(|| {
            let _wrap = ui.push_text_wrap_pos_with_pos(320.0);
            ui.text(text);
        });
    }
}

/// A bar that fills up to its value. It has no handle, which would hide the digits.
pub fn slider(ui: &Ui, id: &str, [low, high]: [f64; 2], format: &str, flags: SliderFlags, value: &mut f64) -> bool {
    let scaled = |value: f64| if flags.contains(SliderFlags::LOGARITHMIC) { value.max(low).ln() } else { value };
    let share = crate::base::saturated(((scaled(*value) - scaled(low)) / (scaled(high) - scaled(low))) as f32);
    let ([left, top], width, rounding) =
        (ui.cursor_screen_pos(), ui.calc_item_width(), ui.clone_style().frame_rounding);
    for (share, colour) in [(1.0, ui.style_color(Colour::FrameBg)), (share, super::theme::FILLED)] {
        let colour = [colour[0], colour[1], colour[2], ui.clone_style().alpha];
        ui.get_window_draw_list()
            .add_rect([left, top], [left + share * width, top + ui.frame_height()], colour)
            .filled(true)
            .rounding(rounding)
            .build();
    }
    let _clear =
        [Colour::FrameBg, Colour::SliderGrab, Colour::SliderGrabActive].map(|part| ui.push_style_color(part, [0.0; 4]));
    let _lit =
        [Colour::FrameBgHovered, Colour::FrameBgActive].map(|part| ui.push_style_color(part, [1.0, 1.0, 1.0, 0.08]));
    let _exact = ui.push_style_var(imgui::StyleVar::GrabMinSize(1.0));
    ui.slider_config(format!("##{id}"), low, high)
        .display_format(format)
        .flags(flags | SliderFlags::NO_ROUND_TO_FORMAT)
        .build(value)
}

/// A linear colour as it looks, which is how it is picked and drawn.
pub fn as_seen(linear: [f64; 3]) -> [f32; 3] {
    linear.map(|part| (part.signum() * part.abs().powf(1.0 / GAMMA)) as f32)
}

/// Returns the new linear colour, if it was changed.
pub fn colour(ui: &Ui, linear: [f64; 3]) -> Option<[f64; 3]> {
    let mut seen = as_seen(linear);
    let changed = ui.color_edit3_config("##colour", &mut seen).hdr(true).format(imgui::ColorFormat::Float).build();
    takes_a_fraction(ui);
    changed.then(|| seen.map(f64::from).map(|part| part.signum() * part.abs().powf(GAMMA)))
}

/// A button that stands out while it is `chosen`.
pub fn toggle(ui: &Ui, label: &str, chosen: bool, size: [f32; 2]) -> bool {
    let _colours =
        chosen.then(|| [Colour::Button, Colour::ButtonHovered].map(|name| ui.push_style_color(name, CHOSEN)));
    ui.button_with_size(label, size)
}

pub fn icon_button(ui: &Ui, icon: Glyph, about: &str) -> bool {
    let clicked = ui.button(format!("{}##{about}", icon.unicode()));
    tip(ui, about);
    clicked
}

/// A row of buttons that fills the width, of which one is chosen. Returns whether that changed.
fn segments(ui: &Ui, labels: &[String], chosen: &mut usize) -> bool {
    let _tight = (
        ui.push_style_var(imgui::StyleVar::ItemSpacing([2.0, 7.0])),
        ui.push_style_var(imgui::StyleVar::FramePadding([0.0, 4.0])),
    );
    let widths: Vec<f32> = labels.iter().map(|label| ui.calc_text_size(label)[0]).collect();
    let (spare, before) =
        ((ui.content_region_avail()[0] + 2.0 - widths.iter().sum::<f32>()) / labels.len() as f32 - 2.0, *chosen);
    for (index, label) in labels.iter().enumerate() {
        if index > 0 {
            ui.same_line();
        }
        if toggle(ui, label, index == before, [(widths[index] + spare).max(1.0), 0.0]) {
            *chosen = index;
        }
    }
    *chosen != before
}

/// [`segments`] for a choice.
pub fn choice_segments<T: Copy + PartialEq + serde::Serialize>(ui: &Ui, all: &[T], chosen: Option<T>) -> Option<T> {
    let labels: Vec<String> = all.iter().map(|choice| title(&schema::word(choice))).collect();
    let mut index = all.iter().position(|choice| Some(*choice) == chosen).unwrap_or(usize::MAX);
    segments(ui, &labels, &mut index).then(|| all[index])
}

pub fn section(ui: &Ui, name: &str, open: bool) -> bool {
    ui.collapsing_header(name, if open { TreeNodeFlags::DEFAULT_OPEN } else { TreeNodeFlags::empty() })
}

/// A selectable line of the user's own text, in which `##` and `%` mean nothing.
pub fn text_row(ui: &Ui, id: usize, text: &str, selected: bool) -> bool {
    picture_row(ui, id, text, selected, (None, 0.0))
}

/// The same, after a square picture of this side.
pub fn picture_row(
    ui: &Ui,
    id: usize,
    text: &str,
    selected: bool,
    (thumb, side): (Option<super::thumbnails::Thumb>, f32),
) -> bool {
    let (_id, start) = (ui.push_id_usize(id), ui.cursor_screen_pos());
    let _colours =
        selected.then(|| [Colour::Header, Colour::HeaderHovered].map(|name| ui.push_style_color(name, CHOSEN)));
    let clicked = ui.selectable_config("##row").selected(selected).size([0.0, side]).build();
    thumb.into_iter().for_each(|thumb| {
        thumb.draw(
            ui,
            glam::vec2(start[0], ui.item_rect_min()[1].midpoint(ui.item_rect_max()[1]) - side / 2.0).round(),
            glam::Vec2::splat(side),
        )
    });
    let top = (ui.item_rect_min()[1] + ui.item_rect_max()[1] - ui.text_line_height()) / 2.0;
    ui.get_window_draw_list().add_text([start[0] + 1.15 * side + 2.0, top.round()], ui.style_color(Colour::Text), text);
    clicked
}

// What widgets tell the handling of keys. Like the rest of imgui's state, there is one of each.
thread_local! {
    static ESCAPED: Cell<bool> = const { Cell::new(false) };
    static IN_FRACTION: Cell<bool> = const { Cell::new(false) };
}

pub fn begin_frame() {
    IN_FRACTION.set(false);
}

/// Says that the last widget holds a number with a decimal point.
pub fn takes_a_fraction(ui: &Ui) {
    IN_FRACTION.set(IN_FRACTION.get() || ui.is_item_active());
}

/// imgui drops a comma from a number, which would make 15 of 1,5. While this holds, send it a point instead.
pub fn is_typing_a_fraction() -> bool {
    IN_FRACTION.get()
}

/// Whether a drop-down or a menu has closed on Esc since the last call. That press must then close nothing else.
pub fn took_escape() -> bool {
    ESCAPED.take()
}

/// Closes the drop-down or menu that is being drawn, if Esc has been pressed.
pub fn close_on_escape(ui: &Ui) {
    if ui.is_key_pressed_no_repeat(Key::Escape) {
        ESCAPED.set(true);
        ui.close_current_popup();
    }
}

/// A drop-down of `count` rows. Returns the index for which `row` said that it was clicked.
pub fn drop_down(ui: &Ui, id: &str, shown: &str, count: usize, row: impl Fn(usize) -> bool) -> Option<usize> {
    let _open = ui.begin_combo_with_flags(format!("##{id}"), shown, ComboBoxFlags::HEIGHT_LARGE)?;
    close_on_escape(ui);
    clicked(0..count, row)
}

/// Draws every one of `items`, and returns the one for which `draw` said that it was clicked.
pub fn clicked(items: impl IntoIterator<Item = usize>, mut draw: impl FnMut(usize) -> bool) -> Option<usize> {
    items.into_iter().filter(|&index| draw(index)).last()
}

/// A drop-down of the user's own names. Returns the index of the one that was picked.
pub fn name_combo(ui: &Ui, id: &str, shown: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    let (corner, width) = (ui.cursor_screen_pos(), ui.calc_item_width());
    let row = |index: usize| text_row(ui, index, names[index].as_ref(), names[index].as_ref() == shown);
    let picked = drop_down(ui, id, "", names.len(), row);
    let draw = ui.get_window_draw_list();
    draw.with_clip_rect_intersect(corner, [corner[0] + width - 24.0, corner[1] + 30.0], || {
        draw.add_text([corner[0] + 7.0, corner[1] + 3.0], ui.style_color(Colour::Text), shown)
    });
    picked
}

/// Wraps text at the window's edge. A dialog has no width in its first frame, when its height places it.
pub fn wrap(ui: &Ui) -> imgui::TextWrapPosStackToken<'_> {
    ui.push_text_wrap_pos_with_pos(if ui.is_window_appearing() { 500.0 } else { 0.0 })
}

pub fn hint(ui: &Ui, text: &str) {
    let _colour = ui.push_style_color(Colour::Text, DIM);
    let _wrap = wrap(ui);
    ui.text(text);
}

/// A length with a fitting unit.
pub fn metres(length: f64) -> String {
    match length.abs() {
        10_000.0.. => format!("{:.1} km", length / 1000.0),
        100.0.. => format!("{length:.0} m"),
        ..0.05 => "0.0 m".into(),
        _ => format!("{length:.1} m"),
    }
}

/// A message as a sentence, with the options of the command line named as the dialogs name them.
pub fn for_the_window(message: &str) -> String {
    let dialogs = [("Open", schema::of::<Import>()), ("Export", schema::of::<Export>())];
    let field = |quoted: &str| {
        let name = quoted.strip_prefix("--")?.split(' ').next()?.replace('-', "_");
        let (dialog, _) = dialogs.iter().find(|(_, shape)| shape["properties"].get(&name).is_some())?;
        // An option that comes with its whole value is advice to follow as it stands.
        let values = quoted.split(' ').skip(1).filter(|word| !word.starts_with(char::is_uppercase));
        let words: Vec<&str> = values.map(|word| word.trim_start_matches("--")).collect();
        Some(format!("the {dialog} dialog's {} {}", title(&name), words.join(" ")).trim_end().to_owned())
    };
    let quoted = message.split('`').skip(1).step_by(2);
    sentence(&quoted.fold(message.to_owned(), |text, quoted| match field(quoted) {
        Some(field) => text.replace(&format!("`{quoted}`"), &field),
        None => text,
    }))
}

/// Fields for a grid, with what it comes to.
pub fn grid_fields(ui: &Ui, grid: &mut crate::terrain::Grid) {
    for (name, count) in [("Columns", &mut grid.columns), ("Rows", &mut grid.rows)] {
        label(ui, name, "Vertices, from 2 to 65,537.");
        ui.input_scalar(format!("##{name}"), count).build();
    }
    for (name, extent) in [("Width", &mut grid.width), ("Length", &mut grid.length)] {
        label(ui, name, "In metres.");
        ui.input_scalar(format!("##{name}"), extent).display_format("%.10g").build();
        takes_a_fraction(ui);
    }
    hint(
        ui,
        &match grid.fitted(None) {
            Ok(fit) => {
                let (triangles, bytes) =
                    (indicatif::HumanCount(fit.triangles()), crate::base::memory::describe(4 * fit.vertices()));
                format!(
                    "{fit}: {triangles} triangles\nCells of {:.2} × {:.2} m, up to {bytes}",
                    fit.cell().x,
                    fit.cell().y
                )
            }
            Err(error) => crate::base::schema::sentence(&error.to_string()),
        },
    );
}

/// A drop-down of `names` with buttons to add and to remove. Returns which button was clicked.
pub fn editable_list(ui: &Ui, names: &[&str], chosen: &mut usize) -> (bool, bool) {
    *chosen = (*chosen).min(names.len().saturating_sub(1));
    let add = icon_button(ui, super::theme::icon::ADD, "Add");
    ui.same_line();
    let remove = icon_button(ui, super::theme::icon::REMOVE, "Remove") && !names.is_empty();
    ui.same_line();
    ui.set_next_item_width(-1.0);
    *chosen = if add {
        names.len()
    } else {
        name_combo(ui, "list", names.get(*chosen).unwrap_or(&"None"), names).unwrap_or(*chosen)
    };
    (add, remove)
}

/// A name that is being typed in place of another.
#[derive(Default)]
pub struct Renaming(Option<(String, String)>);

impl Renaming {
    pub fn begin(&mut self, name: &str) {
        self.0 = Some((name.into(), name.into()));
    }

    pub fn is_of(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|(own, _)| own == name)
    }

    /// Shows the field. Returns the old name and the new one, once that has been entered.
    pub fn show(&mut self, ui: &Ui) -> Option<(String, String)> {
        let (name, typed) = self.0.as_mut()?;
        ui.set_next_item_width(-1.0);
        if !ui.is_any_item_active() && typed == name {
            ui.set_keyboard_focus_here();
        }
        ui.input_text("##name", typed).auto_select_all(true).build();
        ui.is_item_deactivated().then(|| self.0.take()).flatten().filter(|(name, to)| name != to)
    }

    /// A button that begins it, or the field while it lasts.
    pub fn button(&mut self, ui: &Ui, name: &str) -> Option<(String, String)> {
        if self.is_of(name) {
            return self.show(ui);
        }
        if icon_button(ui, super::theme::icon::RENAME, "Rename") {
            self.begin(name);
        }
        None
    }
}

/// A drop-down of the sides that `engines` take as they are. Returns the one that was picked.
pub fn engine_sides(ui: &Ui, engines: &[Engine], present: usize) -> Option<usize> {
    let sides = engines.iter().flat_map(|engine| engine.sides().iter().map(move |side| (engine, *side)));
    let (names, sides): (Vec<String>, Vec<usize>) =
        sides.map(|(engine, side)| (format!("{side} for {}", schema::title(&schema::word(engine))), side)).unzip();
    label(ui, "Engine sizes", "Sizes that an engine takes with no resampling.");
    let shown = sides.iter().position(|side| *side == present).map_or("Choose…", |index| &names[index]);
    name_combo(ui, "sides", shown, &names).map(|index| sides[index])
}

/// An [`editable_list`] whose + opens the popup `menu` and leaves the choice alone. Returns whether to remove that.
pub fn list_with_menu(ui: &Ui, names: &[&str], chosen: &mut usize, menu: &str) -> bool {
    let before = *chosen;
    let (add, remove) = editable_list(ui, names, chosen);
    if add {
        *chosen = before;
        ui.open_popup(menu);
    }
    remove
}
