//! Choosing by a picture.

use super::theme::{CHOSEN, DIM};
use super::thumbnails::Thumb;
use super::widgets::{clicked, tip};
use glam::Vec2;
use imgui::{StyleColor, Ui};

/// The frame around a picture, in pixels.
const FRAME: f32 = 3.0;

/// The name is the user's own text.
pub struct Tile<'a> {
    pub name: &'a str,
    pub about: &'a str,
    pub thumb: Option<Thumb>,
    pub is_chosen: bool,
}

impl Tile<'_> {
    /// A picture of `size` over its name. Returns whether it was clicked.
    pub fn show(&self, ui: &Ui, size: Vec2) -> bool {
        let (corner, whole) =
            (Vec2::from(ui.cursor_screen_pos()), size + 2.0 * FRAME + Vec2::Y * ui.text_line_height());
        let _colour =
            ui.push_style_color(StyleColor::Button, if self.is_chosen { CHOSEN } else { [1.0, 1.0, 1.0, 0.04] });
        let is_clicked = ui.button_with_size("##tile", whole.to_array());
        tip(ui, format!("{}\n{}", self.name, self.about).trim());
        if let Some(thumb) = self.thumb {
            thumb.draw(ui, corner + FRAME, size);
        }
        let indent = ((whole.x - ui.calc_text_size(self.name)[0]) / 2.0).max(FRAME);
        let (draw, colour) = (ui.get_window_draw_list(), if self.is_chosen { [1.0; 4] } else { DIM });
        draw.with_clip_rect_intersect(corner.to_array(), (corner + whole - Vec2::X * FRAME).to_array(), || {
            draw.add_text((corner + Vec2::new(indent, size.y + FRAME + 1.0)).round().to_array(), colour, self.name);
        });
        is_clicked
    }
}

/// Lays out `count` tiles, `across` in a row. Returns the index for which `show` said that it was clicked.
pub fn rows(ui: &Ui, count: usize, across: usize, mut show: impl FnMut(usize) -> bool) -> Option<usize> {
    clicked(0..count, |index| {
        let _id = ui.push_id_usize(index);
        if index % across > 0 {
            ui.same_line();
        }
        show(index)
    })
}

/// The width of picture at which `across` tiles fill the line.
pub fn width_for(ui: &Ui, across: usize) -> f32 {
    let gap = ui.clone_style().item_spacing[0];
    ((ui.content_region_avail()[0] + gap) / across as f32 - gap - 2.0 * FRAME).floor().max(1.0)
}
