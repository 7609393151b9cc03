//! A new terrain: flat, or one of the landscapes.

use super::{Answer, Dialog};
use crate::base::schema::title;
use crate::editor::library::{Entry, LANDSCAPES};
use crate::editor::{Editor, Opening, Waker};
use crate::formats::Engine;
use crate::render::GALLERY;
use crate::terrain::Grid;
use crate::ui::theme::ACCENT;
use crate::ui::widgets::{engine_sides, grid_fields, hint, label, tip};
use imgui::{StyleColor, StyleVar, Ui};

const PICTURES_A_ROW: usize = 4;
const PICTURE_ASPECT: f32 = 1.5;
/// The frame around a picture, in pixels.
const FRAME: f32 = 3.0;

pub struct NewDialog {
    grid: Grid,
    /// None for flat ground.
    landscape: Option<Entry>,
}

impl Default for NewDialog {
    fn default() -> Self {
        Self { grid: Grid { width: 4096.0, length: 4096.0, ..Grid::metric(1025, 1025) }, landscape: None }
    }
}

impl NewDialog {
    fn pictures(&mut self, ui: &Ui) {
        let entries = LANDSCAPES.entries();
        let gap = ui.clone_style().item_spacing[0];
        let width = (ui.content_region_avail()[0] + gap) / PICTURES_A_ROW as f32 - gap - 2.0 * FRAME;
        let width = width.floor();
        let _frame = ui.push_style_var(StyleVar::FramePadding([FRAME; 2]));
        for (index, entry) in entries.iter().enumerate() {
            if index % PICTURES_A_ROW > 0 {
                ui.same_line();
            }
            let _group = ui.begin_group();
            let is_chosen = self.landscape.is_some_and(|chosen| chosen.name == entry.name);
            let _colours = is_chosen
                .then(|| [StyleColor::Button, StyleColor::ButtonHovered].map(|part| ui.push_style_color(part, ACCENT)));
            let [top, bottom] = [index, index + 1].map(|edge| edge as f32 / entries.len() as f32);
            let button = ui.image_button_config(entry.name, GALLERY, [width, width / PICTURE_ASPECT]);
            if button.uv0([0.0, top]).uv1([1.0, bottom]).build() {
                self.landscape = Some(*entry);
            }
            tip(ui, entry.about());
            ui.text(title(entry.name));
        }
    }
}

impl Dialog for NewDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("New terrain", &["Create", "Cancel"])
    }

    fn width(&self) -> f32 {
        800.0
    }

    fn room(&self) -> Option<f32> {
        Some(520.0)
    }

    fn show(&mut self, ui: &Ui, _: &Editor, _: &Waker) -> bool {
        self.pictures(ui);
        ui.separator();
        if ui.radio_button_bool("Flat ground", self.landscape.is_none()) {
            self.landscape = None;
        }
        match self.landscape {
            Some(entry) => {
                label(ui, "Vertices a side", "The grid can be resized later, and the layers are worked out again.");
                ui.input_scalar("##side", &mut self.grid.columns).build();
                self.grid.rows = self.grid.columns;
                hint(ui, entry.about());
            }
            None => grid_fields(ui, &mut self.grid),
        }
        if let Some(side) = engine_sides(ui, Engine::ALL) {
            self.grid = Grid { columns: side, rows: side, ..self.grid };
        }
        false
    }

    fn check(&mut self) -> bool {
        self.landscape.is_some() || self.grid.fitted(None).is_ok()
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        let Grid { columns, rows, width, length } = self.grid;
        Answer::Begin(match self.landscape {
            Some(entry) => Opening::Sample { name: Some(entry.name.into()), side: Some(columns) },
            None => Opening::New { columns, rows, width: Some(width), length: Some(length), max_triangles: None },
        })
    }
}
