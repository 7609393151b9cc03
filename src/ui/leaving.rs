//! Saving, and the question that guards unsaved work.

use super::Interface;
use super::dialogs::Dialog;
use crate::editor::{Command, Editor};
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

impl Interface {
    /// Goes on with `leaving`, after asking if there is unsaved work.
    pub(super) fn leave(&mut self, leaving: Leaving, editor: &mut Editor) {
        self.close_dialog();
        if editor.is_saving() {
            self.after_save = Some(leaving);
        } else if editor.is_modified() {
            self.dialog = Some(Dialog::Unsaved(leaving));
        } else {
            self.go(leaving, editor);
        }
    }

    pub(super) fn go(&mut self, leaving: Leaving, editor: &mut Editor) {
        match leaving {
            Leaving::Quit => self.quit = true,
            Leaving::New => self.dialog = Some(Dialog::new_terrain()),
            Leaving::Reopen(import) => editor.submit(Command::Open(import)),
            Leaving::Open(Some(import)) if crate::base::files::extension(&import.path) == project::EXTENSION => {
                editor.submit(Command::Open(import))
            }
            Leaving::Open(import) => self.dialog = Some(Dialog::open(import.unwrap_or_default())),
        }
    }

    pub(super) fn save(&mut self, ask: bool, editor: &mut Editor) {
        match editor.project_path().filter(|_| !ask) {
            Some(path) => editor.submit(Command::Save { path: path.into() }),
            None => self.dialog = Some(Dialog::save_as(editor)),
        }
    }
}
