//! A new terrain: flat, or one of the landscapes.

use super::{Answer, Dialog, DialogContext};
use crate::base::schema::title;
use crate::editor::library::{Entry, LANDSCAPES};
use crate::editor::{Editor, Opening};
use crate::formats::Engine;
use crate::terrain::Grid;
use crate::ui::grid_size::{engine_sides, grid_fields};
use crate::ui::thumbnails::Thumbnails;
use crate::ui::tiles::{Tile, rows, width_for};
use crate::ui::widgets::{hint, label};
use glam::Vec2;
use imgui::Ui;

const PICTURES_A_ROW: usize = 4;
const PICTURE_ASPECT: f32 = 1.5;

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
    fn pictures(&mut self, ui: &Ui, thumbnails: &mut Thumbnails) {
        let (entries, width) = (LANDSCAPES.entries(), width_for(ui, PICTURES_A_ROW));
        let picked = rows(ui, entries.len(), PICTURES_A_ROW, |index| {
            let entry = entries[index];
            let is_chosen = self.landscape.is_some_and(|chosen| chosen.name == entry.name);
            Tile { name: &title(entry.name), about: entry.about(), thumb: thumbnails.landscape(index), is_chosen }
                .show(ui, Vec2::new(width, width / PICTURE_ASPECT))
        });
        self.landscape = picked.map(|index| entries[index]).or(self.landscape);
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

    fn show(&mut self, &mut DialogContext { ui, ref mut thumbnails, .. }: &mut DialogContext) -> bool {
        self.pictures(ui, thumbnails);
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
        if let Some(side) = engine_sides(ui, Engine::ALL, self.grid.columns) {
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
