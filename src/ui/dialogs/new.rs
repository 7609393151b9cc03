//! A new terrain.

use super::{Answer, Dialog};
use crate::editor::{Editor, Opening, Waker};
use crate::terrain::Grid;
use crate::ui::widgets::{grid_fields, hint};
use imgui::Ui;

pub struct NewDialog {
    grid: Grid,
}

impl Default for NewDialog {
    fn default() -> Self {
        Self { grid: Grid { width: 4096.0, length: 4096.0, ..Grid::metric(1025, 1025) } }
    }
}

impl Dialog for NewDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("New terrain", &["Create", "Cancel"])
    }

    fn show(&mut self, ui: &Ui, _: &Editor, _: &Waker) -> bool {
        grid_fields(ui, &mut self.grid);
        hint(ui, "It starts flat. Add a generator or a stamp in the list of layers.");
        false
    }

    fn check(&mut self) -> bool {
        self.grid.fitted(None).is_ok()
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        let Grid { columns, rows, width, length } = self.grid;
        Answer::Begin(Opening::New { columns, rows, width: Some(width), length: Some(length), max_triangles: None })
    }
}
