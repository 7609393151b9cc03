//! The few widgets that every panel shares.

use super::theme::{CHOSEN, DIM, Glyph};
use crate::base::schema::{self, title};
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
