//! Modal dialogs.

use super::Interface;
use super::actions::Action;
use super::form::Form;
use super::import_dialog::ImportDialog;
use super::land_panel::grid_fields;
use super::leaving::{Leaving, replace};
use super::path_field::PathField;
use super::theme;
use super::widgets::{clicked, hint, label, text_row, toggle, wrap};
use crate::base::files;
use crate::base::schema::{Patch, sentence, title, word};
use crate::editor::{Editor, Export, GroundEdit, LookEdit, Opening, Output, Report, describe};
use crate::formats::write::Format;
use crate::formats::{EXPORT_EXTENSIONS, Engine, Import, set_files};
use crate::landform::Generate;
use crate::project::{self, recovery::Leftover};
use crate::terrain::Grid;
use crate::view::{Material, Sky, Texturing};
use imgui::{Key, StyleVar, Ui};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

const FACES: [&str; 6] = ["East", "West", "Up", "Down", "North", "South"];

pub enum ImageUse {
    Stamp,
    Drape,
    Texture(String),
    Weights(String),
    Sky(usize),
}

pub enum Dialog {
    Unsaved(Leaving),
    /// Asks about the Land tab's preview before an action that writes a file.
    Unapplied(Action),
    New(Grid, bool, Generate),
    Open(Box<ImportDialog>),
    SaveAs(PathField),
    Export(PathField, Export),
    Exported(Engine, Report),
    Screenshot(PathField, [usize; 2]),
    Image(ImageUse, Vec<PathField>),
    /// Asks before a command writes over this file.
    Replace(PathBuf, Box<Output>),
    Recover(Vec<Leftover>),
    Shortcuts,
}

fn beside_project(editor: &Editor, ending: &str) -> PathBuf {
    let path = editor.project_path().unwrap_or(Path::new("")).with_file_name(format!("{}{ending}", editor.name()));
    std::path::absolute(&path).unwrap_or(path)
}

impl Dialog {
    pub fn new_terrain() -> Self {
        Self::New(Grid { width: 2048.0, length: 2048.0, ..Grid::metric(1025, 1025) }, false, Generate::default())
    }

    pub fn open(import: Import) -> Self {
        Self::Open(Box::new(ImportDialog::new(import)))
    }

    pub fn save_as(editor: &Editor) -> Self {
        Self::SaveAs(PathField::to_save(&beside_project(editor, ".orogen"), &[project::EXTENSION]))
    }

    pub fn export(last: Option<Export>, editor: &Editor) -> Self {
        let export =
            last.unwrap_or_else(|| Export { path: beside_project(editor, "_height.png"), ..Export::default() });
        Self::Export(PathField::to_save(&export.path, EXPORT_EXTENSIONS), export)
    }

    pub fn screenshot(editor: &Editor) -> Self {
        Self::Screenshot(PathField::to_save(&beside_project(editor, "_view.png"), &["png"]), [1920, 1080])
    }

    pub fn image(purpose: ImageUse) -> Self {
        let count = if let ImageUse::Sky(count) = purpose { count } else { 1 };
        Self::Image(purpose, (0..count).map(|_| PathField::to_open(Path::new(""), &[])).collect())
    }

    /// Whether what has been typed can be used. If not, the dialog stays and says why.
    fn check(&mut self) -> bool {
        match self {
            Self::New(grid, ..) => grid.fitted(None).is_ok(),
            Self::Open(import) => import.check(),
            Self::SaveAs(path) | Self::Export(path, _) | Self::Screenshot(path, _) => path.check(),
            Self::Image(_, paths) => paths.iter_mut().all(PathField::check),
            _ => true,
        }
    }

    fn room(&self) -> Option<f32> {
        match self {
            Self::New(..) => Some(385.0),
            Self::Open(_) => Some(420.0),
            Self::Shortcuts => Some(440.0),
            _ => None,
        }
    }

    /// Its title, and its buttons. The first is what Enter does, and the last cancels.
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Unsaved(_) => ("Unsaved changes", &["Save", "Don't save", "Cancel"]),
            Self::Unapplied(_) => ("A preview is showing", &["Apply", "Drop it", "Cancel"]),
            Self::New(..) => ("New terrain", &["Create", "Cancel"]),
            Self::Open(_) => ("Open", &["Open", "Cancel"]),
            Self::SaveAs(_) => ("Save the project", &["Save", "Cancel"]),
            Self::Export(..) => ("Export", &["Export", "Cancel"]),
            Self::Exported(..) => ("Type these into the engine", &["Copy", "Close"]),
            Self::Screenshot(..) => ("Screenshot", &["Save", "Cancel"]),
            Self::Image(..) => ("Load an image", &["Load", "Cancel"]),
            Self::Replace(..) => ("Replace the file?", &["Replace", "Cancel"]),
            Self::Recover(_) => ("Recover unsaved work", &["Recover", "Discard it", "Not now"]),
            Self::Shortcuts => ("Shortcuts", &["Close"]),
        }
    }
}

impl Interface {
    pub(super) fn close_dialog(&mut self) {
        self.after_writing = None;
        if let Some(Dialog::Recover(leftovers)) = self.dialog.take() {
            leftovers.iter().for_each(Leftover::decline);
        }
    }

    pub(super) fn dialogs(&mut self, ui: &Ui, editor: &mut Editor) {
        let [width, height] = ui.io().display_size;
        // imgui centres a popup only when it first sees its name, so the name changes with the window's size.
        let named =
            |dialog: &Dialog| format!("{}##{} {}", dialog.frame().0, (width / 64.0).round(), (height / 64.0).round());
        let wanted = self.dialog.as_ref().map(named);
        if let Some((before, _)) = self.popup.take_if(|(shown, _)| wanted.as_ref() != Some(shown)) {
            ui.modal_popup(before, || ui.close_current_popup());
        }
        let (Some(mut dialog), Some(name)) = (self.dialog.take(), wanted) else { return };
        self.popup.get_or_insert_with(|| (name.clone(), Instant::now()));
        let buttons = dialog.frame().1;
        let _style = (
            ui.push_style_var(StyleVar::WindowPadding([14.0, 12.0])),
            ui.push_style_var(StyleVar::WindowRounding(6.0)),
        );
        let wide = if matches!(dialog, Dialog::Shortcuts) { 800.0f32 } else { 520.0 }.min(width).max(60.0);
        ui.open_popup(&name);
        let pressed = ui.modal_popup_config(&name).always_auto_resize(true).movable(false).build(|| {
            ui.dummy([wide - 28.0, 0.0]);
            // A dialog is placed when it appears, so one whose contents can grow has its room from the start.
            let mut entered = match dialog.room() {
                Some(room) => {
                    let body = ui
                        .child_window("body")
                        .size([wide - 28.0, room.min(height - 120.0).max(30.0)])
                        .horizontal_scrollbar(true);
                    body.build(|| self.contents(ui, &mut dialog, editor)).unwrap_or(false)
                }
                None => self.contents(ui, &mut dialog, editor),
            };
            entered |= !ui.is_window_appearing()
                && !ui.io().want_text_input
                && [Key::Enter, Key::KeypadEnter].into_iter().any(|key| ui.is_key_pressed_no_repeat(key));
            ui.spacing();
            let button = |index: usize| {
                let pressed = toggle(ui, buttons[index], index == 0, [110.0, 26.0]);
                ui.same_line();
                pressed
            };
            clicked(0..buttons.len(), button).or(entered.then_some(0))
        });
        match pressed.flatten() {
            Some(button) if button + 1 == buttons.len() => {
                self.dialog = Some(dialog);
                self.close_dialog();
            }
            Some(button) if dialog.check() => self.confirm(ui, dialog, button, editor),
            _ => self.dialog = Some(dialog),
        }
    }

    /// Returns whether Enter was pressed in a field.
    fn contents(&mut self, ui: &Ui, dialog: &mut Dialog, editor: &Editor) -> bool {
        let (form, first, _wrap) = (Form::new(ui, editor), ui.is_window_appearing(), wrap(ui));
        match dialog {
            Dialog::Unapplied(_) => {
                ui.text("What you see is not yet part of the terrain, so it would not be in the file.")
            }
            Dialog::Unsaved(_) if editor.is_editing() => {
                ui.text(format!("Save {} when the running job ends?", editor.name()))
            }
            Dialog::Unsaved(_) => ui.text(format!("Save the changes to {}?", editor.name())),
            Dialog::Replace(path, _) => ui.text(format!("{} already exists.", path.display())),
            Dialog::New(grid, generates, generate) => {
                grid_fields(ui, grid);
                label(ui, "Generate", "Otherwise it starts flat.");
                ui.checkbox("##generate", generates);
                if let Some(grid) = grid.fitted(None).ok().filter(|_| *generates) {
                    Form { usual: json!({ "height": generate.height_on(&grid), "wavelength": generate.wavelength_on(&grid) }), ..form }.edit(generate);
                }
            }
            Dialog::Open(import) => return import.show(ui, editor, &self.waker),
            Dialog::SaveAs(path) => return path.show(ui, "Project", first, &self.waker),
            Dialog::Export(path, export) => {
                let entered = path.show(ui, "File", first, &self.waker);
                export_options(form, path, export, editor.terrain().grid());
                return entered;
            }
            Dialog::Exported(engine, results) => {
                for (name, value) in
                    describe(results).into_iter().filter(|(name, value)| *name != "range" && value != "1, 1")
                {
                    label(ui, &title(&name), "");
                    ui.text(value);
                }
                hint(ui, engine.advice());
            }
            Dialog::Screenshot(path, size) => {
                let entered = path.show(ui, "File", first, &self.waker);
                label(ui, "Pixels", "");
                ui.input_scalar_n("##size", size).build();
                return entered;
            }
            Dialog::Image(_, paths) => {
                let names = if paths.len() == 1 { &["File"][..] } else { &FACES };
                return paths.iter_mut().zip(names).fold(false, |entered, (path, name)| {
                    entered | path.show(ui, name, first && *name == names[0], &self.waker)
                });
            }
            Dialog::Recover(leftovers) => {
                ui.text("Orogen closed before this work was saved. What you leave stays in the File menu.");
                let row = |index: usize| {
                    let Leftover { name, age, .. } = &leftovers[index];
                    text_row(ui, index, &format!("{name}, {} ago", indicatif::HumanDuration(*age)), index == 0)
                };
                if let Some(index) = clicked(0..leftovers.len(), row) {
                    leftovers.swap(0, index);
                }
            }
            Dialog::Shortcuts => super::shortcuts::show(ui),
        }
        false
    }

    fn confirm(&mut self, ui: &Ui, dialog: Dialog, button: usize, editor: &mut Editor) {
        let (path, command) = match dialog {
            Dialog::Unsaved(leaving) if button == 1 => return self.go(leaving, editor),
            Dialog::Unsaved(leaving) => {
                self.after_writing = Some(leaving);
                return self.save(false, editor);
            }
            Dialog::Unapplied(action) => {
                if button == 0 {
                    self.land.apply(editor);
                }
                self.land.end_preview();
                return self.act(action, editor);
            }
            Dialog::New(Grid { columns, rows, width, length }, generates, generate) => {
                replace(
                    Opening::New { columns, rows, width: Some(width), length: Some(length), max_triangles: None },
                    editor,
                );
                if generates {
                    editor.submit(GroundEdit::Generate(generate));
                }
                return;
            }
            Dialog::Open(import) => return replace(Opening::Open(import.import()), editor),
            Dialog::SaveAs(path) => (
                Some(path.path()).filter(|path| editor.project_path() != Some(path)),
                Output::Save { path: path.path() },
            ),
            Dialog::Export(path, export) => {
                let export = Export { path: path.path(), ..export };
                let again = self.exports.iter().any(|last| last.path == export.path && last.map == export.map);
                let first = set_files(&export.path).into_iter().min();
                self.tried_export = Some(export.clone());
                (first.filter(|_| !again), Output::Export(export))
            }
            Dialog::Screenshot(path, size) => {
                (Some(path.path()), Output::Render { path: Some(path.path()), size: Some(size), frames: Some(0) })
            }
            Dialog::Replace(_, command) => (None, *command),
            Dialog::Exported(_, results) => {
                return ui.set_clipboard_text(
                    describe(&results)
                        .into_iter()
                        .map(|(name, value)| format!("{name}: {value}\n"))
                        .collect::<String>(),
                );
            }
            Dialog::Recover(mut leftovers) if button == 1 => {
                leftovers.remove(0).clear();
                return self.dialog = (!leftovers.is_empty()).then_some(Dialog::Recover(leftovers));
            }
            Dialog::Recover(leftovers) => {
                leftovers[0].decline();
                return self.leave(Leaving::Reopen(Import::of(&leftovers[0].path)), editor);
            }
            Dialog::Image(purpose, paths) => {
                return self.use_images(
                    purpose,
                    paths.iter().map(|path| path.path().to_string_lossy().into()).collect(),
                    editor,
                );
            }
            Dialog::Shortcuts => return,
        };
        match path.filter(|path| path.exists()) {
            Some(path) => self.dialog = Some(Dialog::Replace(path, Box::new(command))),
            None => editor.submit(command),
        }
    }

    fn use_images(&mut self, purpose: ImageUse, images: Vec<String>, editor: &mut Editor) {
        let image = images[0].clone();
        editor.submit(match purpose {
            ImageUse::Stamp => return self.preferences.brush.stroke.stamp = image,
            ImageUse::Drape => {
                LookEdit::Texturing(Patch::of(&Texturing { drape: Some(image), ..Texturing::default() }))
            }
            ImageUse::Texture(name) => {
                LookEdit::Material(Patch::of(&Material { name, texture: image, ..Material::default() }))
            }
            ImageUse::Weights(material) => LookEdit::ImportWeights { material, path: image.into() },
            ImageUse::Sky(_) => LookEdit::Sky(Patch::of(&Sky { images, ..Sky::default() })),
        });
    }
}

/// The file's name follows the choice of engine and of map, so that one export does not land on another.
fn export_options(form: Form, path: &mut PathField, export: &mut Export, grid: &Grid) {
    let (ui, before) = (form.ui, export.clone());
    hint(
        ui,
        "The extension chooses the format: png, r16, raw, r32, exr or tif for heights and maps; glb, obj or stl for a mesh.",
    );
    let usual =
        json!({ "range": [form.heights[0].floor(), form.heights[1].ceil()], "size": [grid.columns, grid.rows] });
    Form { usual, ..form }.edit(export);
    if (export.engine, export.map) != (before.engine, before.map) {
        let suffix = |export: &Export| format!("_{}", export.map.as_ref().map_or("height".into(), word));
        let (old, mut stem) = (path.path(), files::stem(&path.path()));
        if export.map != before.map {
            stem = stem.strip_suffix(&suffix(&before)).unwrap_or(&stem).to_owned() + &suffix(export);
        }
        let extension = match (export.map, export.engine) {
            (Some(_), _) if before.map.is_none() => "png".into(),
            (None, Some(engine)) => engine.usual_extension().into(),
            _ => files::extension(&old),
        };
        path.text = old.with_file_name(stem).with_added_extension(extension).to_string_lossy().into();
    }
    if let (Some(engine), None, Some(format)) = (export.engine, export.map, Format::of(&path.path()))
        && let Err(error) = engine.check_format(format)
    {
        ui.text_colored(theme::ERROR, sentence(&error.to_string()));
    }
}
