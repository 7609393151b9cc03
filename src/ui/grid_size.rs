//! Choosing a grid's size.

use super::widgets::{hint, label, name_combo, takes_a_fraction};
use crate::base::{memory, schema};
use crate::formats::Engine;
use crate::terrain::{Grid, MAX_SIDE};
use imgui::Ui;

/// Fields for a grid, with what it comes to.
pub fn grid_fields(ui: &Ui, grid: &mut Grid) {
    for (name, count) in [("Columns", &mut grid.columns), ("Rows", &mut grid.rows)] {
        label(ui, name, "Vertices, from 2 to 65,537.");
        ui.input_scalar(format!("##{name}"), count).build();
    }
    for (name, extent) in [("Width", &mut grid.width), ("Length", &mut grid.length)] {
        label(ui, name, "In metres.");
        ui.input_scalar(format!("##{name}"), extent).display_format("%.10g").build();
        takes_a_fraction(ui);
    }
    let mut cell = grid.cell().max_element();
    label(ui, "Cell", "The metres between vertices. It sets the columns and the rows.");
    if ui.input_scalar("##Cell", &mut cell).display_format("%.5g").build() && cell > 0.0 {
        let vertices = |metres: f64| ((metres / cell).round() + 1.0).clamp(2.0, MAX_SIDE as f64) as usize;
        grid.columns = vertices(grid.width);
        grid.rows = vertices(grid.length);
    }
    takes_a_fraction(ui);
    hint(
        ui,
        &match grid.fitted(None) {
            Ok(fit) => {
                let (triangles, bytes) = (indicatif::HumanCount(fit.triangles()), memory::describe(4 * fit.vertices()));
                format!(
                    "{fit}: {triangles} triangles\nCells of {:.2} × {:.2} m, up to {bytes}",
                    fit.cell().x,
                    fit.cell().y
                )
            }
            Err(error) => schema::sentence(&error.to_string()),
        },
    );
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
