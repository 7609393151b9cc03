//! Work on the whole terrain. A change of a setting is previewed until it is applied or dropped.

use super::form::Form;
use super::path_field::PathField;
use super::widgets::{hint, label, segments, takes_a_fraction, toggle};
use crate::editor::{Command, Editor, GridEdit, GroundEdit, Waker};
use crate::landform::{Axis, Crop, Erode, Extend, Filter, Flip, Generate, MaskRule, MaskSource, Resize, Rotate};
use crate::terrain::Grid;
use imgui::Ui;
use serde_json::json;

#[derive(Default)]
pub struct Land {
    page: usize,
    previewing: bool,
    generate: Generate,
    erode: Erode,
    filter: Filter,
    mask: MaskRule,
    mask_file: PathField,
    crop: Crop,
    extend: Extend,
    /// The terrain's grid, and the one that the user is typing.
    grids: Option<[Grid; 2]>,
}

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

impl Land {
    fn command(&self) -> Command {
        match self.page {
            0 => GroundEdit::Generate(self.generate.clone()).into(),
            1 => GroundEdit::Erode(self.erode.clone()).into(),
            2 => GroundEdit::Filter(self.filter.clone()).into(),
            3 => GroundEdit::Mask(self.mask.clone()).into(),
            _ => GridEdit::Crop(self.crop.clone()).into(),
        }
    }

    pub fn previewed(&self, editor: &Editor) -> Option<Command> {
        let lacks_its_file = self.page == 3 && self.mask.by == MaskSource::File && self.mask.path.is_none();
        (self.previewing && editor.job().is_none() && !lacks_its_file).then(|| self.command())
    }

    pub fn apply(&mut self, editor: &mut Editor) {
        self.previewing = false;
        editor.submit(self.command());
    }

    /// Returns whether there was one.
    pub fn end_preview(&mut self) -> bool {
        std::mem::take(&mut self.previewing)
    }

    pub fn panel(&mut self, ui: &Ui, editor: &mut Editor, waker: &Waker) {
        if segments(ui, &["Generate", "Erode", "Filter", "Mask", "Grid"], &mut self.page) {
            self.previewing = false;
        }
        let grid = *editor.terrain().grid();
        let (half, form) = (grid.extent() / 4.0, Form::new(ui, editor));
        let usual = json!({
            "height": self.generate.height_on(&grid), "wavelength": self.generate.wavelength_on(&grid), "steps": self.erode.step_count(),
            "radius": 4.0 * grid.cell().max_element(), "west": -half.x, "east": half.x, "north": -half.y, "south": half.y,
        });
        let form = Form { usual, ..form };
        self.previewing |= match self.page {
            0 => form.edit(&mut self.generate),
            1 => form.edit(&mut self.erode),
            2 => form.edit(&mut self.filter),
            3 => form.edit(&mut self.mask),
            _ => return self.grid_page(&form, grid, editor),
        };
        if self.page == 3 && self.mask.by == MaskSource::File {
            self.mask_file.show(ui, "File", false, waker);
        }
        self.mask.path = Some(self.mask_file.path()).filter(|path| self.mask.by == MaskSource::File && path.is_file());
        self.buttons(ui, editor);
        if self.page == 1 && ui.button("Refresh the flow map") {
            editor.submit(GroundEdit::RefreshFlow {});
        }
    }

    fn buttons(&mut self, ui: &Ui, editor: &mut Editor) {
        ui.spacing();
        let size = [(ui.content_region_avail()[0] - 6.0) / 2.0, 26.0];
        self.previewing ^= toggle(ui, "Preview", self.previewing, size);
        ui.same_line();
        if toggle(ui, "Apply", self.previewing, size)
            && (self.page != 3 || self.mask.by != MaskSource::File || self.mask_file.check())
        {
            self.apply(editor);
        }
        if self.previewing {
            hint(ui, "Apply it, or drop it with Esc.");
        }
    }

    fn grid_page(&mut self, form: &Form, grid: Grid, editor: &mut Editor) {
        let ui = form.ui;
        if self.grids.take_if(|grids| grids[0] != grid).is_some() {
            self.crop = Crop::default();
        }
        let typed = &mut self.grids.get_or_insert([grid; 2])[1];
        grid_fields(ui, typed);
        if ui.button("Resample") {
            editor.submit(GridEdit::Resize(Resize {
                columns: Some(typed.columns),
                rows: Some(typed.rows),
                width: Some(typed.width),
                length: Some(typed.length),
            }));
        }
        let turns = [
            ("Flip x", GridEdit::Flip(Flip { axis: Axis::X })),
            ("Flip z", GridEdit::Flip(Flip { axis: Axis::Z })),
            ("Turn 90°", GridEdit::Rotate(Rotate::default())),
        ];
        for (name, command) in turns {
            ui.same_line();
            if ui.button(name) {
                editor.submit(command);
            }
        }
        if ui.collapsing_header("Crop", imgui::TreeNodeFlags::DEFAULT_OPEN) {
            self.previewing |= form.edit(&mut self.crop);
            self.buttons(ui, editor);
        }
        if ui.collapsing_header("Extend", imgui::TreeNodeFlags::empty()) {
            form.edit(&mut self.extend);
            if ui.button("Add the ground") {
                editor.submit(GridEdit::Extend(self.extend.clone()));
            }
        }
    }
}
