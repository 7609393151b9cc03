//! The questions that guard work.

use super::{Answer, Dialog, DialogContext, Leaving};
use crate::editor::{Editor, Output};
use crate::formats::Import;
use crate::project::recovery::Leftover;
use crate::ui::widgets::{clicked, text_row};
use std::path::PathBuf;

pub struct Unsaved(pub Leaving);

impl Dialog for Unsaved {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Unsaved changes", &["Save", "Don't save", "Cancel"])
    }

    fn show(&mut self, &mut DialogContext { ui, editor, .. }: &mut DialogContext) -> bool {
        ui.text(match editor.is_editing() {
            true => format!("Save {} when the running job ends?", editor.name()),
            false => format!("Save the changes to {}?", editor.name()),
        });
        false
    }

    fn confirm(self: Box<Self>, button: usize, _: &Editor) -> Answer {
        if button == 0 { Answer::SaveAndLeave(self.0) } else { Answer::Abandon(self.0) }
    }
}

/// Asks before an output writes over a file.
pub struct Replace {
    pub file: PathBuf,
    pub output: Output,
}

impl Dialog for Replace {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Replace the file?", &["Replace", "Cancel"])
    }

    fn show(&mut self, &mut DialogContext { ui, .. }: &mut DialogContext) -> bool {
        ui.text(format!("{} already exists.", self.file.display()));
        false
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        Answer::Write(self.output, None)
    }
}

/// It must have some work. The first is the chosen one.
pub struct Recover(pub Vec<Leftover>);

impl Dialog for Recover {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Recover unsaved work", &["Recover", "Discard it", "Not now"])
    }

    fn show(&mut self, &mut DialogContext { ui, .. }: &mut DialogContext) -> bool {
        ui.text("Orogen closed before this work was saved. What you leave stays in the File menu.");
        let row = |index: usize| {
            let Leftover { name, age, .. } = &self.0[index];
            text_row(ui, index, &format!("{name}, {} ago", indicatif::HumanDuration(*age)), index == 0)
        };
        if let Some(index) = clicked(0..self.0.len(), row) {
            self.0.swap(0, index);
        }
        false
    }

    fn confirm(mut self: Box<Self>, button: usize, _: &Editor) -> Answer {
        let chosen = self.0.remove(0);
        if button == 0 {
            chosen.decline();
            return Answer::Leave(Leaving::Reopen(Import::of(chosen.path)));
        }
        chosen.clear();
        if self.0.is_empty() { Answer::Nothing } else { Answer::Ask(self) }
    }

    fn cancel(&self) {
        self.0.iter().for_each(Leftover::decline);
    }
}
