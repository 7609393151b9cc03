//! Saving, and the question that guards unsaved work.

use super::Interface;
use super::dialogs::Dialog;
use crate::editor::{Editor, Opening, Output};
use crate::formats::Import;
use crate::project;

/// Something that gives up the present work.
#[derive(Clone)]
pub enum Leaving {
    New,
    /// Shows the Open dialog, or opens a project at once.
    Open(Option<Import>),
    Reopen(Import),
    Quit,
}

/// Gives up the present work, and any job on it, for what `command` opens.
pub fn replace(command: Opening, editor: &mut Editor) {
    editor.stop_job();
    editor.submit(command);
}

impl Interface {
    /// Goes on with `leaving`, once every file is written and after asking if there is unsaved work.
    pub(super) fn leave(&mut self, leaving: Leaving, editor: &mut Editor) {
        self.close_dialog();
        if editor.is_writing() {
            self.after_writing = Some(leaving);
        } else if editor.is_modified() || editor.is_editing() {
            self.dialog = Some(Dialog::Unsaved(leaving));
        } else {
            self.go(leaving, editor);
        }
    }

    pub(super) fn go(&mut self, leaving: Leaving, editor: &mut Editor) {
        match leaving {
            Leaving::Quit => self.quit = true,
            Leaving::New => self.dialog = Some(Dialog::new_terrain()),
            Leaving::Open(Some(import)) if project::is_named(&import.path) => replace(Opening::Open(import), editor),
            Leaving::Open(import) => self.dialog = Some(Dialog::open(import.unwrap_or_default())),
            Leaving::Reopen(import) => replace(Opening::Open(import), editor),
        }
    }

    pub(super) fn save(&mut self, ask: bool, editor: &mut Editor) {
        match editor.project_path().filter(|_| !ask) {
            Some(path) => editor.submit(Output::Save { path: path.into() }),
            None => self.dialog = Some(Dialog::save_as(editor)),
        }
    }
}
