//! Materials, and the rules that place them.

use super::{Context, rules};
use crate::base::schema::{Patch, unused_name};
use crate::editor::LookEdit;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::form::Form;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::theme::icon;
use crate::ui::widgets::{Renaming, choice_segments, editable_list, icon_button, label, name_combo, section};
use crate::view::Overlay;
use crate::view::{BUILT_IN_TEXTURES, Material, Preset, Texturing};

#[derive(Default)]
pub struct TexturePanel {
    /// The material that is shown.
    chosen: usize,
    renaming: Renaming,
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
        let owner = RuleOwner::Material(material.name.clone());
        let view = &context.editor.view_state.view;
        if view.overlay == Overlay::Material && view.material.as_ref() != Some(&material.name) {
            rules::show_on_the_terrain(context, &owner);
        }
        self.buttons(context, &owner);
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
        let shown = shown.materials.get(self.chosen).unwrap_or(material);
        let mut edited = shown.clone();
        let idle: &[&str] = if edited.rules.is_empty() { &[] } else { &Material::BAND_FIELDS };
        Form { idle, ..context.form() }.edit(&mut edited);
        ui.separator();
        rules::edit(context, &owner, &mut edited.rules);
        if edited != *shown {
            *context.held = Some(LookEdit::Material(Patch::between(material, &edited)).into());
        }
    }

    fn buttons(&mut self, context: &mut Context, owner: &RuleOwner) {
        let (ui, name) = (context.ui, owner.name());
        if icon_button(ui, icon::PAINT, "Paint it") {
            rules::take_up_the_brush(context, owner);
        }
        ui.same_line();
        if icon_button(ui, icon::UP, "Move it earlier. Of materials with rules, later ones lie on top.")
            && self.chosen > 0
        {
            self.chosen -= 1;
            context.editor.submit(LookEdit::MoveMaterial { name: name.into(), to: self.chosen });
        }
        ui.same_line();
        if icon_button(ui, icon::FOLDER, "Import a weight map…") {
            context.dialogs.ask(ImageDialog::new(ImageUse::Weights(name.into())));
        }
        ui.same_line();
        if let Some((name, to)) = self.renaming.button(ui, name) {
            context.editor.submit(LookEdit::RenameMaterial { name, to });
        }
    }
}
