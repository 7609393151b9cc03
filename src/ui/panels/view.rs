//! The camera, and how the terrain is drawn.

use super::Context;
use crate::base::schema::Patch;
use crate::editor::Viewing;
use crate::ui::form::Form;
use crate::ui::navigation;
use crate::ui::widgets::{choice_segments, label, takes_a_fraction};
use crate::view::CameraMode;

pub fn show(context: &mut Context) {
    let (ui, editor) = (context.ui, &mut *context.editor);
    if let Some(mode) = choice_segments(ui, CameraMode::ALL, Some(editor.view_state.camera.mode)) {
        navigation::switch(mode, editor, &context.pointer);
    }
    label(ui, "Field of view", "");
    ui.slider_config("##fov", 10.0, 100.0)
        .display_format("%.0f°")
        .flags(imgui::SliderFlags::ALWAYS_CLAMP)
        .build(&mut editor.view_state.camera.fov);
    takes_a_fraction(ui);
    let view = editor.view_state.view.clone();
    if let Some(new) = Form::new(ui, editor).show(&view) {
        editor.submit(Viewing::View(Patch::between(&view, &new)));
    }
}
