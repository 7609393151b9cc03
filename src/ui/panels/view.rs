//! The camera, and how the terrain is drawn.

use super::Context;
use crate::base::schema::Patch;
use crate::editor::{LookEdit, Viewing};
use crate::ui::navigation;
use crate::ui::theme::icon;
use crate::ui::widgets::{choice_segments, icon_button, label, section, slider, takes_a_fraction, text_row};
use crate::view::{Bookmark, CameraMode};

#[derive(Default)]
pub struct ViewPanel {
    /// The name for the next bookmark, as far as it has been typed.
    name: String,
}

impl ViewPanel {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        camera(context);
        if section(ui, "Bookmarks", true) {
            self.bookmarks(context);
        }
        if section(ui, "Picture", true) {
            let view = context.editor.view_state.view.clone();
            if let Some(new) = context.form().show(&view) {
                context.editor.submit(Viewing::View(Patch::between(&view, &new)));
            }
        }
    }

    fn bookmarks(&mut self, context: &mut Context) {
        let (ui, editor) = (context.ui, &mut *context.editor);
        for (index, Bookmark { name, .. }) in editor.document().look.bookmarks.clone().into_iter().enumerate() {
            let _id = ui.push_id_usize(index);
            if icon_button(ui, icon::REMOVE, "Forget this view") {
                editor.submit(LookEdit::RemoveBookmark { name: name.clone() });
            }
            ui.same_line();
            if text_row(ui, index, &name, false) {
                editor.submit(Viewing::GoTo { name });
            }
        }
        ui.set_next_item_width(-140.0);
        let entered = ui.input_text("##bookmark", &mut self.name).hint("Name").enter_returns_true(true).build();
        ui.same_line();
        if ui.button_with_size(format!("{} Keep this view", icon::BOOKMARK.unicode()), [-1.0, 0.0]) || entered {
            navigation::bookmark(std::mem::take(&mut self.name).trim(), editor);
        }
    }
}

fn camera(context: &mut Context) {
    let (ui, editor) = (context.ui, &mut *context.editor);
    if let Some(mode) = choice_segments(ui, CameraMode::ALL, Some(editor.view_state.camera.mode)) {
        context.navigation.switch(mode, editor, &context.pointer, false);
    }
    label(ui, "Field of view", "");
    slider(ui, "fov", [10.0, 100.0], "%.0f°", imgui::SliderFlags::ALWAYS_CLAMP, &mut editor.view_state.camera.fov);
    takes_a_fraction(ui);
}
