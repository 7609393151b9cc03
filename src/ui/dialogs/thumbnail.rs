//! A picture of a file before it is opened, on which a window of it is chosen.

use crate::base::{Progress, schema::sentence};
use crate::formats::{Import, Preview};
use crate::terrain::{Derivatives, Grid, Raster};
use crate::ui::theme::ACCENT;
use crate::ui::widgets::{hint, metres};
use anyhow::Result;
use glam::{DVec2, Vec2};
use imgui::{MouseButton, Ui};

const SIDE: usize = 110;
const PIXELS: f32 = 250.0;
/// A drag shorter than this, in pixels, is a click.
const SLACK_PIXELS: f32 = 3.0;

pub struct Thumbnail {
    /// Brightness from 0 to 1.
    shading: Raster,
    grid: Grid,
    summary: String,
    /// Whether the picture has the file's last row at the top.
    is_flipped: bool,
}

impl Thumbnail {
    pub fn of(import: &Import, progress: &Progress) -> Result<Self> {
        let Preview { heights, grid, is_georeferenced, is_whole, span } = import.preview(SIDE, progress)?;
        let small = Grid { columns: heights.columns(), rows: heights.rows(), ..grid };
        let (relief, cell) = (span.size().max(1e-6), grid.cell());
        let shading = Raster::from_fn(small.columns, small.rows, |c, r| {
            let local = Derivatives::at(&small, &heights, c, r);
            0.2 + 0.6 * (heights.get(c, r) - span.low) / relief
                + 0.04 * (local.east + local.south) * grid.extent().max_element() as f32 / relief
        });
        let [low, high] = span.pair().map(metres);
        let mut lines = vec![
            format!("{grid} samples, {:.2} × {:.2} m apart", cell.x, cell.y),
            format!("{} × {}", metres(grid.width), metres(grid.length)),
            format!("Heights from {}{low} to {high}", if is_whole { "" } else { "about " }),
        ];
        lines.extend(is_georeferenced.then(|| "Georeferenced".into()));
        lines.extend(
            progress.take_notes().iter().map(|note| sentence(note.split("; set `").next().unwrap_or_default())),
        );
        Ok(Self { shading, grid, summary: lines.join("\n"), is_flipped: import.flip })
    }

    /// With a `window`, a drag on the picture chooses one, and a click takes the whole again.
    pub fn show(&self, ui: &Ui, window: Option<&mut Option<[usize; 4]>>) {
        let Self { shading, grid, .. } = self;
        let corner = Vec2::from(ui.cursor_screen_pos());
        let size = ((grid.extent() / grid.extent().max_element()).as_vec2() * PIXELS).max(Vec2::ONE);
        let (list, step) = (ui.get_window_draw_list(), size / Vec2::new(shading.columns as f32, shading.rows as f32));
        for (index, &grey) in shading.values.iter().enumerate() {
            let at = corner + step * Vec2::new((index % shading.columns) as f32, (index / shading.columns) as f32);
            list.add_rect(at.to_array(), (at + step).to_array(), [grey, grey, grey, 1.0]).filled(true).build();
        }
        ui.invisible_button("picture", size.to_array());
        let mut summary = self.summary.clone();
        if let Some(window) = window {
            if ui.is_item_active() {
                let to = Vec2::from(ui.io().mouse_pos);
                let moved = Vec2::from(ui.mouse_drag_delta_with_threshold(MouseButton::Left, SLACK_PIXELS));
                *window = self.window([to - moved, to].map(|pixel| self.turned(((pixel - corner) / size).as_dvec2())));
            }
            summary += &match *window {
                None => "\n\nDrag a box on the picture to read only that.".into(),
                Some([column, row, columns, rows]) => {
                    let pixel = |c: usize, r: usize| {
                        corner + self.turned(DVec2::new(c as f64, r as f64) / grid.last()).as_vec2() * size
                    };
                    let (from, to) = (pixel(column, row), pixel(column + columns - 1, row + rows - 1));
                    list.add_rect(from.min(to).to_array(), from.max(to).to_array(), ACCENT).thickness(2.0).build();
                    let [width, length] = (Grid::metric(columns, rows).last() * grid.cell()).to_array().map(metres);
                    format!(
                        "\n\nThe box is {columns} × {rows}\n{width} × {length}\nClick the picture to read all of it."
                    )
                }
            };
        }
        ui.same_line();
        hint(ui, &summary);
    }

    /// From a place on the picture to one in the file, or back. Both run from 0 to 1.
    fn turned(&self, place: DVec2) -> DVec2 {
        if self.is_flipped { place.with_y(1.0 - place.y) } else { place }
    }

    /// The samples between two places, which run from 0 to 1 over the file.
    fn window(&self, ends: [DVec2; 2]) -> Option<[usize; 4]> {
        let [from, to] = ends.map(|end| (end.clamp(DVec2::ZERO, DVec2::ONE) * self.grid.last()).round().as_usizevec2());
        let (first, counts) = (from.min(to), from.max(to) - from.min(to) + 1);
        (counts.min_element() >= 2).then_some([first.x, first.y, counts.x, counts.y])
    }
}
