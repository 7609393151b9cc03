//! What the interface does about work that has finished.

use super::Interface;
use super::dialogs::Exported;
use super::navigation::Navigation;
use super::tools::Tools;
use crate::editor::{Collection, Command, Edit, Editor, Event, LookEdit, Opening, Output, Report};
use crate::formats::Import;
use std::path::Path;

impl Interface {
    /// Takes in what the editor has finished. Returns whether there was anything.
    pub fn listen(&mut self, editor: &mut Editor) -> bool {
        let events = editor.poll();
        let mut any = !events.is_empty();
        for event in events {
            match event {
                Event::Note(text) => self.tell(text, false),
                Event::Failed(text) => {
                    self.after_writing = None;
                    self.tell(text, true);
                }
                Event::Done(command, report) => self.done(*command, report, editor),
            }
        }
        if editor.is_final() && !editor.is_stroking() {
            let known = std::mem::replace(&mut self.faults, editor.terrain().faults());
            for fault in self.faults.clone().into_iter().filter(|fault| !known.contains(fault)) {
                self.tell(fault, true);
                any = true;
            }
        }
        for (collection, job) in std::mem::take(&mut self.keeping) {
            match job.result() {
                None => self.keeping.push((collection, job)),
                Some(Ok(path)) if collection == Collection::Shapes => {
                    self.preferences.brush.stroke.shape = Some(path.to_string_lossy().into())
                }
                Some(Ok(_)) => {}
                Some(Err(error)) => self.tell(crate::base::explain(&error), true),
            }
        }
        // Edits made while a save ran are not in it, so this asks again if there are any.
        if !self.dialogs.is_open()
            && !editor.is_writing()
            && !editor.is_stroking()
            && let Some(leaving) = self.after_writing.take()
        {
            self.leave(leaving, editor);
            any = true;
        }
        if let Err(error) = self.preferences.save_additions() {
            self.tell(format!("{error:#}"), true);
        }
        any
    }

    fn done(&mut self, command: Command, report: Report, editor: &mut Editor) {
        match command {
            Command::Output(Output::Save { path }) => {
                self.preferences.remember(&Import::of(&path));
                self.tell(format!("saved {}", path.display()), false);
            }
            Command::Opening(Opening::Open(import)) => {
                self.preferences.remember(&import);
                self.forget_terrain();
            }
            Command::Opening(_) => self.forget_terrain(),
            Command::Edit(Edit::Look(LookEdit::Light(patch))) => {
                let lights = &editor.document().look.lights;
                self.panels.light.chosen =
                    lights.iter().position(|light| patch.name().is_ok_and(|name| name == light.name)).unwrap_or(0);
            }
            Command::Output(Output::Export(export)) => {
                self.tell(format!("exported {}", export.path.display()), false);
                if let (Some(engine), None, Report::Export(report)) = (export.engine, export.map, report)
                    && !self.dialogs.is_open()
                {
                    // The numbers must be read first, so whatever waited for the export is called off.
                    self.after_writing = None;
                    self.dialogs.ask(Exported(engine, report));
                }
                self.preferences.remember_export(editor.project_path(), &export);
                self.exports.retain(|earlier| !earlier.writes_the_files_of(&export));
                self.exports.push(export);
            }
            Command::Output(Output::Build { .. }) => {
                if let Report::Export(report) = report {
                    self.tell(built(&report.files), false);
                }
            }
            Command::Output(Output::Render { path: Some(path), .. }) => {
                self.tell(format!("saved {}", path.display()), false)
            }
            _ => {}
        }
    }

    /// Drops what had a meaning only on the terrain before.
    fn forget_terrain(&mut self) {
        self.tools = Tools::default();
        self.navigation = Navigation::default();
        self.exports.clear();
        self.tried_export = None;
        self.preferences.brush.stroke.source = None;
    }
}

/// What to say of a build that wrote these files.
fn built(paths: &[String]) -> String {
    let paths: Vec<&Path> = paths.iter().map(Path::new).collect();
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let folder = paths.first().and_then(|first| first.ancestors().skip(1).find(holds_all)).unwrap_or(Path::new(""));
    let script = paths.iter().find(|path| ["py", "cs", "gd"].contains(&crate::base::files::extension(path).as_str()));
    let advice = script
        .and_then(|path| path.file_name())
        .map(|name| format!(". The top of {} says how to run it in the engine", name.display()));
    format!("built {} files in {}{}", paths.len(), folder.display(), advice.unwrap_or_default())
}
