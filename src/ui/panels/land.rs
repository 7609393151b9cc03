//! The mask that protects, and changes to the grid.

use super::Context;
use crate::choice;
use crate::editor::{GridEdit, GroundEdit};
use crate::landform::{Axis, Crop, Extend, Flip, MaskRule, MaskSource, Resize, Rotate};
use crate::terrain::Grid;
use crate::ui::form::Form;
use crate::ui::grid_size::grid_fields;
use crate::ui::path_field::PathField;
use crate::ui::tools::Tool;
use crate::ui::widgets::metres;
use crate::ui::widgets::{choice_segments, hint, section};
use serde_json::json;

choice! {
    pub enum Page {
        Grid,
        Mask,
    }
}

#[derive(Default)]
pub struct LandPanel {
    page: Page,
    mask: MaskRule,
    mask_file: PathField,

    extend: Extend,
    /// The terrain's grid, and the one that the user is typing.
    grids: Option<[Grid; 2]>,
}

impl LandPanel {
    pub fn show(&mut self, context: &mut Context) {
        self.page = choice_segments(context.ui, Page::ALL, Some(self.page)).unwrap_or(self.page);
        match self.page {
            Page::Grid => self.grid_page(context),
            Page::Mask => self.mask_page(context),
        }
    }

    fn mask_page(&mut self, context: &mut Context) {
        let ui = context.ui;
        hint(ui, "The mask protects the ground from brushes. To limit a layer, give it rules in the Layer panel.");
        context.form().edit(&mut self.mask);
        let reads_a_file = self.mask.by == MaskSource::File;
        if reads_a_file {
            self.mask_file.show(ui, "File", false, context.waker);
        }
        if ui.button("Make the mask") && (!reads_a_file || self.mask_file.check()) {
            let path = reads_a_file.then(|| self.mask_file.path());
            context.editor.submit(GroundEdit::Mask(MaskRule { path, ..self.mask.clone() }));
        }
        ui.same_line();
        if ui.button("Refresh the flow map") {
            context.editor.submit(GroundEdit::RefreshFlow {});
        }
    }

    fn grid_page(&mut self, context: &mut Context) {
        let (ui, grid) = (context.ui, *context.editor.document().stack.grid());
        let (form, editor) = (context.form(), &mut *context.editor);
        if self.grids.take_if(|grids| grids[0] != grid).is_some() {
            context.tools.crop = Crop::default();
        }
        let typed = &mut self.grids.get_or_insert([grid; 2])[1];
        grid_fields(ui, typed);
        if ui.button("Resize") {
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

        if section(ui, "Extend", false) {
            form.edit(&mut self.extend);
            if ui.button("Add the ground") {
                editor.submit(GridEdit::Extend(self.extend.clone()));
            }
        }
        if section(ui, "Crop", true) {
            if ui.button("Drag a box on the terrain") {
                context.tools.take_up(Tool::Crop);
            }
            crop(context);
        }
    }
}

pub fn crop(context: &mut Context) {
    let quarter = context.editor.terrain().grid().extent() / 4.0;
    let usual = json!({ "west": -quarter.x, "east": quarter.x, "north": -quarter.y, "south": quarter.y });
    Form { usual, ..context.form() }.edit(&mut context.tools.crop);
    let [low, high] = context.tools.crop.corners(context.editor.terrain().grid());
    hint(context.ui, &format!("{} × {}", metres(high.x - low.x), metres(high.y - low.y)));
    if context.ui.button("Keep the box") {
        context.editor.submit(GridEdit::Crop(std::mem::take(&mut context.tools.crop)));
        context.tools.take_up(Tool::Move);
    }
}
