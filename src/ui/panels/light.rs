//! The sun, the other lights, and the sky.

use super::Context;
use crate::base::schema::{Patch, unused_name};
use crate::editor::LookEdit;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::lists::editable_list;
use crate::ui::widgets::section;
use crate::view::{Light, Sky};

#[derive(Default)]
pub struct LightPanel {
    /// The light that is shown.
    pub chosen: usize,
}

impl LightPanel {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        let look = context.editor.document().look.clone();
        let shown = context.editor.shown().look.clone();
        if section(ui, "Sun", true) {
            context.hold(&look.sun, Some(&shown.sun), LookEdit::Sun);
        }
        if section(ui, "Ambient light", false) {
            context.hold(&look.ambient, Some(&shown.ambient), LookEdit::Ambient);
        }
        if section(ui, "Surface", false) {
            context.hold(&look.surface, Some(&shown.surface), LookEdit::Surface);
        }
        if section(ui, "Sky", false) {
            context.hold(&look.sky, Some(&shown.sky), LookEdit::Sky);
            for (name, count) in [("Panorama…", 1), ("Six faces…", 6)] {
                if ui.button(name) {
                    context.dialogs.ask(ImageDialog::new(ImageUse::Sky(count)));
                }
                ui.same_line();
            }
            if ui.button("Follow the sun") {
                context
                    .editor
                    .submit(LookEdit::Sky(Patch::between(&look.sky, &Sky { images: Vec::new(), ..look.sky.clone() })));
            }
        }

        if section(ui, "Other lights", true) {
            let names: Vec<&str> = look.lights.iter().map(|light| light.name.as_str()).collect();
            let (add, remove) = editable_list(ui, &names, &mut self.chosen);
            if add {
                let light = Light {
                    name: unused_name("Light", |name| names.contains(&name)),
                    position: [0.0, context.form().heights[1].min(1e8) + 50.0, 0.0],
                    ..Light::default()
                };
                context.editor.submit(LookEdit::Light(Patch::of(&light)));
            }
            match look.lights.get(self.chosen) {
                Some(light) if remove => context.editor.submit(LookEdit::RemoveLight { name: light.name.clone() }),
                Some(light) => context.hold(light, shown.lights.get(self.chosen), LookEdit::Light),
                None => {}
            }
        }
    }
}
