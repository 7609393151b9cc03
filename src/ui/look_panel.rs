//! The panels for materials, light and the view.

use super::Interface;
use super::dialogs::{Dialog, ImageUse};
use super::form::Form;
use super::theme::icon;
use super::widgets::{icon_button, label, name_combo, segments, takes_a_fraction};
use crate::base::schema::unused_name;
use crate::base::schema::{self, Described, Patch, title};
use crate::editor::{Editor, LookEdit, Viewing};

use crate::view::{BUILT_IN_TEXTURES, CameraMode, Light, Material, Preset, Sky, Texturing};
use imgui::{TreeNodeFlags, Ui};

fn section(ui: &Ui, name: &str, open: bool) -> bool {
    ui.collapsing_header(name, if open { TreeNodeFlags::DEFAULT_OPEN } else { TreeNodeFlags::empty() })
}

/// A drop-down of `names` with buttons to add and to remove. Returns which button was clicked.
fn list(ui: &Ui, names: &[&str], chosen: &mut usize) -> (bool, bool) {
    *chosen = (*chosen).min(names.len().saturating_sub(1));
    let add = icon_button(ui, icon::ADD, "Add");
    ui.same_line();
    let remove = icon_button(ui, icon::REMOVE, "Remove") && !names.is_empty();
    ui.same_line();
    ui.set_next_item_width(-1.0);
    *chosen = if add {
        names.len()
    } else {
        name_combo(ui, "list", names.get(*chosen).unwrap_or(&"None"), names).unwrap_or(*chosen)
    };
    (add, remove)
}

impl Interface {
    /// Shows settings of the document. A change is previewed while its widget is held, and is then one undo step.
    fn hold<T: Described>(&mut self, form: &Form, stored: &T, shown: Option<&T>, command: fn(Patch<T>) -> LookEdit) {
        if let Some(new) = form.show(shown.filter(|_| self.held.is_some()).unwrap_or(stored)) {
            self.held = Some(command(Patch::between(stored, &new)).into());
        }
    }

    pub(super) fn texture_panel(&mut self, ui: &Ui, editor: &mut Editor) {
        let (form, look, shown) = (Form::new(ui, editor), editor.document().look.clone(), editor.shown().look.clone());
        let (presets, mut picked): (Vec<String>, _) =
            (Preset::ALL.iter().map(|preset| title(&schema::word(preset))).collect(), usize::MAX);
        if segments(ui, &presets.iter().map(String::as_str).collect::<Vec<_>>(), &mut picked) {
            editor.submit(LookEdit::Preset { name: Preset::ALL[picked] });
        }
        if section(ui, "All materials", false) {
            self.hold(&form, &look.texturing, Some(&shown.texturing), LookEdit::Texturing);
            if ui.button("Fit the bands") {
                editor.submit(LookEdit::FitBands {});
            }
            ui.same_line();
            match look.texturing.drape {
                Some(_) if ui.button("Remove the drape") => editor.submit(LookEdit::Texturing(Patch::between(
                    &look.texturing,
                    &Texturing { drape: None, ..look.texturing.clone() },
                ))),
                None if ui.button("Drape an image…") => self.dialog = Some(Dialog::image(ImageUse::Drape)),
                _ => {}
            }
        }
        let names: Vec<&str> = look.materials.iter().map(|material| material.name.as_str()).collect();
        let (add, remove) = list(ui, &names, &mut self.chosen[0]);
        if add {
            let name = if names.contains(&"dirt") {
                unused_name("material", |name| names.contains(&name))
            } else {
                "dirt".into()
            };
            editor.submit(LookEdit::Material(Patch::of(&Material { name, ..Material::default() })));
        }
        let Some(material) = look.materials.get(self.chosen[0]) else { return };
        label(ui, "Texture", "");
        match name_combo(ui, "texture", &material.texture, &[&BUILT_IN_TEXTURES[..], &["From a file…"]].concat())
            .map(|index| BUILT_IN_TEXTURES.get(index))
        {
            Some(Some(name)) => editor.submit(LookEdit::Material(Patch::between(
                material,
                &Material { texture: (*name).into(), ..material.clone() },
            ))),
            Some(None) => self.dialog = Some(Dialog::image(ImageUse::Texture(material.name.clone()))),
            None if remove => editor.submit(LookEdit::RemoveMaterial { name: material.name.clone() }),
            None => {}
        }
        self.hold(&form, material, shown.materials.get(self.chosen[0]), LookEdit::Material);
        if ui.button("Import a weight map…") {
            self.dialog = Some(Dialog::image(ImageUse::Weights(material.name.clone())));
        }
    }

    pub(super) fn light_panel(&mut self, ui: &Ui, editor: &mut Editor) {
        let (form, look, shown) = (Form::new(ui, editor), editor.document().look.clone(), editor.shown().look.clone());
        if section(ui, "Sun", true) {
            self.hold(&form, &look.sun, Some(&shown.sun), LookEdit::Sun);
        }
        if section(ui, "Ambient light", false) {
            self.hold(&form, &look.ambient, Some(&shown.ambient), LookEdit::Ambient);
        }
        if section(ui, "Material", false) {
            self.hold(&form, &look.surface, Some(&shown.surface), LookEdit::Surface);
        }
        if section(ui, "Sky", false) {
            self.hold(&form, &look.sky, Some(&shown.sky), LookEdit::Sky);
            for (name, count) in [("Panorama…", 1), ("Six faces…", 6)] {
                if ui.button(name) {
                    self.dialog = Some(Dialog::image(ImageUse::Sky(count)));
                }
                ui.same_line();
            }
            if ui.button("Follow the sun") {
                editor
                    .submit(LookEdit::Sky(Patch::between(&look.sky, &Sky { images: Vec::new(), ..look.sky.clone() })));
            }
        }
        if section(ui, "Water", false) {
            self.hold(&form, &look.water, Some(&shown.water), LookEdit::Water);
        }
        if section(ui, "Other lights", true) {
            let names: Vec<&str> = look.lights.iter().map(|light| light.name.as_str()).collect();
            let (add, remove) = list(ui, &names, &mut self.chosen[1]);
            if add {
                let light = Light {
                    name: unused_name("Light", |name| names.contains(&name)),
                    position: [0.0, form.heights[1].min(1e8) + 50.0, 0.0],
                    ..Light::default()
                };
                editor.submit(LookEdit::Light(Patch::of(&light)));
            }
            match look.lights.get(self.chosen[1]) {
                Some(light) if remove => editor.submit(LookEdit::RemoveLight { name: light.name.clone() }),
                Some(light) => self.hold(&form, light, shown.lights.get(self.chosen[1]), LookEdit::Light),
                None => {}
            }
        }
    }

    pub(super) fn view_panel(&mut self, ui: &Ui, editor: &mut Editor) {
        let mut mode = editor.view_state.camera.mode as usize;
        if segments(ui, &["Orbit", "Fly", "Drive", "Top"], &mut mode) {
            super::navigation::switch(CameraMode::ALL[mode], editor, &self.pointer);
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
}
