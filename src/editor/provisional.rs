//! An edit that is shown before it is made: while a slider or a handle is held, or a stamp hovers.

use super::edits::EditContext;
use super::{Command, Edit, Editor, GroundEdit, stamps};
use crate::base::Progress;
use crate::formats::Import;
use crate::project::Document;
use crate::sculpt::Brush;

pub(super) struct Provisional {
    command: Command,
    /// What it makes of the document.
    pub document: Document,
}

impl Editor {
    /// The document, with any provisional edit.
    pub fn shown(&self) -> &Document {
        self.provisional.as_ref().map_or(self.document(), |provisional| &provisional.document)
    }

    /// Shows what `command` would do in place of the document, or with none shows the document again.
    pub fn try_out(&mut self, command: Option<Command>) {
        let is_busy = self.is_stroking() || self.is_editing();
        if is_busy || self.provisional.as_ref().map(|provisional| &provisional.command) == command.as_ref() {
            return;
        }
        let provisional = command.and_then(|command| self.make_provisional(command));
        if provisional.is_some() || self.provisional.is_some() {
            self.provisional = provisional;
            self.refresh();
        }
    }

    fn make_provisional(&mut self, command: Command) -> Option<Provisional> {
        let Command::Edit(edit) = &command else { return None };
        if let Edit::Ground(GroundEdit::Stroke(stroke)) = edit
            && stroke.brush == Brush::Stamp
        {
            self.fetch_stamp(Import::of(&stroke.stamp))?;
        }
        command.checked().ok()?;
        let mut bench = self.workbench();
        edit.apply(
            &mut bench,
            EditContext { progress: &Progress::default(), is_interactive: true, is_provisional: true },
        )
        .ok()?;
        self.evaluation.results = bench.results;
        Some(Provisional { command, document: bench.document })
    }

    /// Succeeds if the stamp is at hand. Otherwise it is fetched in the background, once.
    fn fetch_stamp(&mut self, import: Import) -> Option<()> {
        if stamps::kept(&import).is_some() {
            self.fetched = None;
            return Some(());
        }
        if self.fetched.replace(import.clone()).as_ref() != Some(&import) {
            self.spawn(Box::new(move |_| stamps::load(&import)), self.waker()?);
        }
        None
    }
}
