//! Materials, and the rules that place them.

use super::{Context, rules};
use crate::base::schema::{Patch, unused_name};
use crate::editor::LookEdit;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::form::Form;
use crate::ui::lists::Renaming;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::theme::icon;
use crate::ui::thumbnails::Thumbnails;
use crate::ui::tiles::{Tile, rows, width_for};
use crate::ui::widgets::{choice_segments, close_on_escape, hint, icon_button, label, section};
use crate::view::Overlay;
use crate::view::{BUILT_IN_TEXTURES, Look, Material, Preset, Texturing};
use glam::Vec2;

const SWATCHES_A_ROW: usize = 5;
const TEXTURE_PICTURE: f32 = 84.0;

#[derive(Default)]
pub struct MaterialsPanel {
    /// The material that is shown.
    chosen: usize,
    renaming: Renaming,
}

impl MaterialsPanel {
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
        self.chosen = self.chosen.min(names.len() - 1);
        self.chosen = swatches(ui, context.thumbnails, &shown, Some(names[self.chosen])).unwrap_or(self.chosen);
        if icon_button(ui, icon::ADD, "Add a material") {
            self.chosen = names.len();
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
        ui.same_line();
        if icon_button(ui, icon::REMOVE, "Remove it") {
            context.editor.submit(LookEdit::RemoveMaterial { name: material.name.clone() });
        }
        ui.same_line();
        self.buttons(context, &owner);
        choose_texture(context, material);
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

/// A picture of each material. Returns the one that was clicked.
pub fn swatches(ui: &imgui::Ui, thumbnails: &mut Thumbnails, look: &Look, chosen: Option<&str>) -> Option<usize> {
    let (_id, size) = (ui.push_id("swatches"), Vec2::splat(width_for(ui, SWATCHES_A_ROW)));
    rows(ui, look.materials.len(), SWATCHES_A_ROW, |index| {
        let material @ Material { name, .. } = &look.materials[index];
        Tile { name, about: "", thumb: thumbnails.material(material, look), is_chosen: chosen == Some(name) }
            .show(ui, size)
    })
}

fn choose_texture(context: &mut Context, material: &Material) {
    let ui = context.ui;
    label(ui, "Texture", "Any one image of a downloaded set brings its normal, roughness and height maps too.");
    if ui.button("Choose…") {
        ui.open_popup("textures");
    }
    let maps =
        [(&material.normal_map, "normal"), (&material.roughness_map, "roughness"), (&material.height_map, "height")];
    let found = maps.into_iter().filter(|(path, _)| path.is_some()).map(|(_, name)| format!(" + {name}"));
    ui.same_line();
    hint(ui, &(crate::base::files::stem(material.texture.as_ref()) + &found.collect::<String>()));
    let Some(_open) = ui.begin_popup("textures") else { return };
    close_on_escape(ui);
    let picked = rows(ui, BUILT_IN_TEXTURES.len(), SWATCHES_A_ROW, |index| {
        let name = BUILT_IN_TEXTURES[index];

        Tile { name, about: "", thumb: context.thumbnails.texture(name), is_chosen: material.texture == name }
            .show(ui, Vec2::splat(TEXTURE_PICTURE))
    });
    if let Some(index) = picked {
        context.editor.submit(LookEdit::Material(Patch::between(
            material,
            &Material { texture: BUILT_IN_TEXTURES[index].into(), ..material.clone() },
        )));
    } else if ui.button("From a file…") {
        context.dialogs.ask(ImageDialog::new(ImageUse::Texture(material.name.clone())));
    } else {
        return;
    }
    ui.close_current_popup();
}
