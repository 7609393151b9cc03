//! Materials, and the rules that place them.

use super::Context;
use crate::base::schema::{Patch, unused_name};
use crate::editor::LookEdit;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::widgets::{choice_segments, editable_list, label, name_combo, section};
use crate::view::{BUILT_IN_TEXTURES, Material, Preset, Texturing};

#[derive(Default)]
pub struct TexturePanel {
    /// The material that is shown.
    chosen: usize,
}

impl TexturePanel {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        let look = context.editor.document().look.clone();
        let shown = context.editor.shown().look.clone();
        if let Some(name) = choice_segments(ui, Preset::ALL, None) {
            context.editor.submit(LookEdit::Preset { name });
        }
        if section(ui, "All materials", false) {
            context.hold(&look.texturing, Some(&shown.texturing), LookEdit::Texturing);
            if ui.button("Fit the bands") {
                context.editor.submit(LookEdit::FitBands {});
            }
            ui.same_line();
            match look.texturing.drape {
                Some(_) if ui.button("Remove the drape") => context.editor.submit(LookEdit::Texturing(Patch::between(
                    &look.texturing,
                    &Texturing { drape: None, ..look.texturing.clone() },
                ))),
                None if ui.button("Drape an image…") => context.dialogs.ask(ImageDialog::new(ImageUse::Drape)),
                _ => {}
            }
        }
        let names: Vec<&str> = look.materials.iter().map(|material| material.name.as_str()).collect();
        let (add, remove) = editable_list(ui, &names, &mut self.chosen);
        if add {
            let name = if names.contains(&"dirt") {
                unused_name("material", |name| names.contains(&name))
            } else {
                "dirt".into()
            };
            context.editor.submit(LookEdit::Material(Patch::of(&Material { name, ..Material::default() })));
        }
        let Some(material) = look.materials.get(self.chosen) else { return };
        label(ui, "Texture", "");
        match name_combo(ui, "texture", &material.texture, &[&BUILT_IN_TEXTURES[..], &["From a file…"]].concat())
            .map(|index| BUILT_IN_TEXTURES.get(index))
        {
            Some(Some(name)) => context.editor.submit(LookEdit::Material(Patch::between(
                material,
                &Material { texture: (*name).into(), ..material.clone() },
            ))),
            Some(None) => context.dialogs.ask(ImageDialog::new(ImageUse::Texture(material.name.clone()))),
            None if remove => context.editor.submit(LookEdit::RemoveMaterial { name: material.name.clone() }),
            None => {}
        }
        context.hold(material, shown.materials.get(self.chosen), LookEdit::Material);
        if ui.button("Import a weight map…") {
            context.dialogs.ask(ImageDialog::new(ImageUse::Weights(material.name.clone())));
        }
    }
}
