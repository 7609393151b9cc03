//! Editors for points along an axis from 0 to 1: a curve's, and a gradient's.

use super::theme::{ACCENT, DIM};
use super::widgets::{as_seen, tip};
use crate::base::monotone_curve;
use crate::view::ramp::{MAX_STOPS, Stop, colour_at};
use glam::{DVec2, Vec2};
use imgui::{MouseButton, StyleColor, Ui};
use std::cell::Cell;

const CURVE_HEIGHT: f32 = 130.0;
const BAR_HEIGHT: f32 = 26.0;
const MARKER_HEIGHT: f32 = 16.0;
/// Points can be taken from this many pixels away, and so there is this margin about them.
const GRIP: f32 = 8.0;
/// Two points stay this far apart along the axis.
const LEAST_GAP: f64 = 0.002;
const PIECES: usize = 96;

thread_local! {
    /// The point that is being dragged. Like imgui's active item, there is one.
    static HELD: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The area that was last made an item, less its margin.
struct Plot {
    corner: Vec2,
    size: Vec2,
}

impl Plot {
    fn new(ui: &Ui, height: f32) -> Self {
        let size = Vec2::new(ui.content_region_avail()[0].max(4.0 * GRIP), height);
        let corner = Vec2::from(ui.cursor_screen_pos());
        ui.invisible_button("points", size.to_array());
        tip(ui, "Drag a point, or click beside them to add one. A right click removes one.");
        Self { corner: corner + GRIP, size: size - 2.0 * GRIP }
    }

    fn pixel(&self, [x, y]: [f64; 2]) -> Vec2 {
        self.corner + self.size * DVec2::new(x, 1.0 - y).as_vec2()
    }

    fn pointer(&self, ui: &Ui) -> [f64; 2] {
        let at = ((Vec2::from(ui.io().mouse_pos) - self.corner) / self.size).as_dvec2();
        [at.x, 1.0 - at.y].map(|part| (part.clamp(0.0, 1.0) * 1e3).round() / 1e3)
    }

    /// Adds, removes and drags `points`, whose first number is their place. `away` is one's distance from the pointer in
    /// pixels, and `new` is what a click adds. Returns the point that is held, if it has been moved or added.
    fn edit<const N: usize>(
        &self,
        ui: &Ui,
        points: &mut Vec<[f64; N]>,
        away: impl Fn(&[f64; N]) -> f32,
        new: [f64; N],
    ) -> Option<usize> {
        let nearest = (0..points.len()).min_by(|a, b| away(&points[*a]).total_cmp(&away(&points[*b])));
        let under = nearest.filter(|index| away(&points[*index]) < GRIP);
        if let Some(index) = under
            && ui.is_item_clicked_with_button(MouseButton::Right)
            && points.len() > 2
        {
            points.remove(index);
        }
        if ui.is_item_activated() {
            let has_room =
                points.len() < MAX_STOPS && points.iter().all(|point| (point[0] - new[0]).abs() >= LEAST_GAP);
            HELD.set(under.or_else(|| {
                has_room.then(|| {
                    let index = points.partition_point(|point| point[0] < new[0]);
                    points.insert(index, new);
                    index
                })
            }));
        }
        let index = HELD.get().filter(|index| ui.is_item_active() && *index < points.len())?;
        if ui.is_mouse_dragging_with_threshold(MouseButton::Left, 2.0) {
            let least = index.checked_sub(1).map_or(0.0, |before| points[before][0] + LEAST_GAP);
            let most = points.get(index + 1).map_or(1.0, |after| after[0] - LEAST_GAP);
            if least <= most {
                points[index][0] = new[0].clamp(least, most);
            }
        }
        Some(index)
    }
}

/// There must be two points or more, in rising order. Returns whether they changed.
pub fn curve(ui: &Ui, points: &mut Vec<[f64; 2]>) -> bool {
    let (plot, before) = (Plot::new(ui, CURVE_HEIGHT), points.clone());
    let pointer = plot.pointer(ui);
    let held = plot.edit(ui, points, |point| plot.pixel(*point).distance(ui.io().mouse_pos.into()), pointer);
    if let Some(index) = held
        && ui.is_mouse_dragging_with_threshold(MouseButton::Left, 2.0)
    {
        points[index][1] = pointer[1];
    }
    let (draw, pixel) = (ui.get_window_draw_list(), |point: [f64; 2]| plot.pixel(point).to_array());
    draw.add_rect(ui.item_rect_min(), ui.item_rect_max(), ui.style_color(StyleColor::FrameBg))
        .filled(true)
        .rounding(3.0)
        .build();
    for at in [0.0, 0.25, 0.5, 0.75, 1.0] {
        for [from, to] in [[[at, 0.0], [at, 1.0]], [[0.0, at], [1.0, at]]] {
            draw.add_line(pixel(from), pixel(to), [1.0, 1.0, 1.0, 0.08]).build();
        }
    }
    let line = (0..=PIECES)
        .map(|piece| piece as f64 / PIECES as f64)
        .map(|at| pixel([at, monotone_curve(points, at).clamp(0.0, 1.0)]));
    draw.add_polyline(line.collect(), ACCENT).thickness(2.0).build();
    for (index, point) in points.iter().enumerate() {
        draw.add_circle(pixel(*point), 4.0, if held == Some(index) { ACCENT } else { [1.0; 4] }).filled(true).build();
    }
    *points != before
}

/// Draws `stops` over a rectangle.
pub fn draw_gradient(ui: &Ui, stops: &[Stop], [left, top]: [f32; 2], [right, bottom]: [f32; 2]) {
    let draw = ui.get_window_draw_list();
    for piece in 0..PIECES {
        let ends = [piece, piece + 1].map(|end| end as f32 / PIECES as f32);
        let [from, to] = ends.map(|at| as_seen(colour_at(stops, at.into()).into()));
        let [west, east] = ends.map(|at| left + at * (right - left));
        draw.add_rect_filled_multicolor([west, top], [east, bottom], from, to, to, from);
    }
}

/// `chosen` is the stop that was last clicked.
pub fn gradient(ui: &Ui, stops: &mut Vec<Stop>, chosen: &mut usize) {
    let plot = Plot::new(ui, BAR_HEIGHT + MARKER_HEIGHT);
    let place = plot.pointer(ui)[0];
    let [red, green, blue] = colour_at(stops, place).to_array();
    let x = |stop: &Stop| plot.pixel([stop[0], 0.0]).x;
    let held = plot.edit(ui, stops, |stop| (x(stop) - ui.io().mouse_pos[0]).abs(), [place, red, green, blue]);
    *chosen = held.unwrap_or(*chosen).min(stops.len() - 1);
    let top = ui.item_rect_min()[1];
    draw_gradient(ui, stops, [plot.corner.x, top], [plot.corner.x + plot.size.x, top + BAR_HEIGHT]);
    let draw = ui.get_window_draw_list();
    for (index, stop @ [_, red, green, blue]) in stops.iter().enumerate() {
        let centre = [x(stop), top + BAR_HEIGHT + MARKER_HEIGHT / 2.0];
        draw.add_circle(centre, 6.5, if index == *chosen { ACCENT } else { DIM }).filled(true).build();
        draw.add_circle(centre, 4.5, as_seen([*red, *green, *blue])).filled(true).build();
    }
}
