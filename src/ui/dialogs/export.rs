//! What to export, and then what to type into the engine.

use super::files::beside_project;
use super::{Answer, Dialog, DialogContext};
use crate::base::files;
use crate::base::schema::{sentence, title, word};
use crate::editor::{Editor, Export, ExportReport, Output, OutputEdit, describe};
use crate::formats::write::Format;
use crate::formats::{EXPORT_EXTENSIONS, Engine, set_files};
use crate::terrain::Grid;
use crate::ui::form::Form;
use crate::ui::grid_size::engine_sides;
use crate::ui::path_field::PathField;
use crate::ui::theme;
use crate::ui::widgets::{hint, label};
use serde_json::json;
use std::path::{Path, PathBuf};

pub struct ExportDialog {
    path: PathField,
    export: Export,
}

impl ExportDialog {
    /// The engine, if its heights are what is asked for.
    fn engine(&self) -> Option<Engine> {
        if self.export.map.is_none() { self.export.engine } else { None }
    }

    /// The file's folder, if that is missing but could be made. More than one missing is more likely a slip.
    fn new_folder(&self) -> Option<PathBuf> {
        let folder = files::folder_of(&self.path.path()).to_owned();
        (!folder.exists() && files::folder_of(&folder).is_dir()).then_some(folder)
    }

    pub fn new(last: Option<Export>, editor: &Editor) -> Self {
        let built = || {
            let heights = editor.document().outputs.iter().rfind(|output| output.is_an_engines_heights())?;
            let folder = editor.project_path().and_then(Path::parent).unwrap_or(Path::new(""));
            Some(Export { name: String::new(), path: folder.join(&heights.path), ..heights.clone() })
        };
        let export = last
            .or_else(built)
            .unwrap_or_else(|| Export { path: beside_project(editor, "_height.png"), ..Export::default() });
        Self { path: PathField::to_save(&export.path, EXPORT_EXTENSIONS), export }
    }
}

impl Dialog for ExportDialog {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        (
            "Export",
            if self.engine().is_some() { &["Everything", "Ground only", "Cancel"] } else { &["Export", "Cancel"] },
        )
    }

    fn show(&mut self, &mut DialogContext { ui, editor, waker, .. }: &mut DialogContext) -> bool {
        let entered = self.path.show(ui, "File", ui.is_window_appearing(), waker);
        hint(
            ui,
            "The extension chooses the format: png, r16, raw, r32, exr, tif or asc for heights and maps; glb, obj or stl for a mesh; json or csv for splines; csv or glb for the scatter.",
        );
        if let Some(folder) = self.new_folder() {
            hint(ui, &format!("The folder {} will be made.", folder.display()));
        }
        self.export.path = self.path.path();
        export_options(Form::new(ui, editor), &mut self.export, editor.terrain().grid());
        hint(
            ui,
            match self.engine() {
                Some(_) => {
                    "Everything is the ground, its materials and colours, the water, roads and plants, and a script that sets them up in the engine. The Build panel then lists them, to write again."
                }
                None => "For a game engine, choose it above.",
            },
        );
        if self.export.path != self.path.path() {
            self.path.text = self.export.path.to_string_lossy().into();
        }
        entered
    }

    fn check(&mut self) -> bool {
        if let Some(folder) = self.new_folder() {
            // If that fails, the field says that there is no such folder.
            std::fs::create_dir(folder).ok();
        }
        self.path.check()
    }

    fn confirm(self: Box<Self>, button: usize, editor: &Editor) -> Answer {
        let path = self.path.path();
        let everything_for = if button == 0 { self.engine() } else { None };
        let Some(engine) = everything_for else {
            return Answer::Export(Export { path, ..self.export });
        };
        let path = std::path::absolute(&path).unwrap_or(path);
        // A path from the project's folder still holds when the folder is moved.
        let folder = editor
            .project_path()
            .and_then(|project| std::path::absolute(project).ok())
            .and_then(|project| Some(project.parent()?.to_owned()));
        let kept = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(&path);
        // Files that the project's own build wrote are meant to be written again.
        let is_again = editor.document().outputs.iter().any(|output| output.path == kept || output.path == path);
        let replaced = if is_again { None } else { set_files(&path).into_iter().min() };
        let Export { size, tiles, range, .. } = self.export;
        let outputs = OutputEdit::EngineOutputs { engine, path: Some(kept.into()), size, tiles, range };
        Answer::Both(Box::new([Answer::Submit(outputs.into()), Answer::Write(Output::Build { tile: None }, replaced)]))
    }
}

/// The file's name follows the choice of engine and of map, so that one export does not land on another.
pub fn export_options(form: Form, export: &mut Export, grid: &Grid) {
    let (ui, before) = (form.ui, export.clone());
    let usual =
        json!({ "range": [form.heights[0].floor(), form.heights[1].ceil()], "size": [grid.columns, grid.rows] });
    Form { usual, ..form }.edit(export);
    if let Some(side) = export.engine.and_then(|engine| {
        engine_sides(
            ui,
            &[engine],
            export.size.map_or(grid.columns.max(grid.rows), |[columns, rows]| columns.max(rows)),
        )
    }) {
        export.size = Some(grid.with_longer_side(side).size().into());
    }
    if export.engine != before.engine || export.map != before.map {
        let suffix = |export: &Export| format!("_{}", export.map.as_ref().map_or("height".into(), word));
        let (old, mut stem) = (export.path.clone(), files::stem(&export.path));
        if export.map != before.map {
            stem = stem.strip_suffix(&suffix(&before)).unwrap_or(&stem).to_owned() + &suffix(export);
        }
        let extension = match (export.map, export.engine) {
            (Some(map), _) if before.map.is_none_or(|old| old.usual_extension() != map.usual_extension()) => {
                map.usual_extension().into()
            }
            (None, None) if before.map.is_some_and(|old| old.usual_extension() != "png") => "png".into(),
            (None, Some(engine)) => engine.usual_extension().into(),
            _ => files::extension(&old),
        };
        export.path = old.with_file_name(stem).with_added_extension(extension);
    }
    if export.is_raster()
        && let Ok(layout) = export.layout(grid)
        && layout.size() != grid.size()
    {
        let (columns, rows) = layout.size();
        hint(ui, &format!("It is written at {columns} × {rows}. The terrain is {} × {}.", grid.columns, grid.rows));
    }
    if let (Some(engine), None, Some(format)) = (export.engine, export.map, Format::of(&export.path))
        && let Err(error) = engine.check_format(format)
    {
        ui.text_colored(theme::ERROR, sentence(&error.to_string()));
    }
}

pub struct Exported(pub Engine, pub Box<ExportReport>);

impl Dialog for Exported {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Type these into the engine", &["Copy", "Close"])
    }

    fn room(&self) -> Option<f32> {
        Some(380.0)
    }

    fn width(&self) -> f32 {
        640.0
    }

    fn show(&mut self, &mut DialogContext { ui, .. }: &mut DialogContext) -> bool {
        hint(ui, self.0.advice());
        for (name, value) in describe(&self.1.engine).into_iter().chain([("files".into(), self.1.files.join("\n"))]) {
            label(ui, &title(&name), "");
            ui.same_line_with_pos(170.0);
            ui.text(value);
        }
        if let Some([low, high]) = self.1.range {
            hint(ui, &format!("Black is {} m, and white is {} m.", low as f32, high as f32));
        }
        false
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        Answer::Copy(describe(&self.1).into_iter().map(|(name, value)| format!("{name}: {value}\n")).collect())
    }
}
