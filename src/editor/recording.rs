//! Writing what the user does as a script.

use super::{Command, Editor, Event};
use crate::base::{Progress, files};
use anyhow::Result;
use serde_json::Value;
use std::io::Write;
use std::path::Path;

impl Editor {
    /// Writes every later edit to `path` as a script.
    pub fn record_to(&mut self, path: &Path) -> Result<()> {
        self.recording = Some(files::create(path)?);
        Ok(())
    }

    pub(super) fn record(&mut self, command: &Command, line: &Value, progress: &Progress) {
        if command.changes_work() {
            self.write_line(line, progress);
        }
    }

    /// Writes a command that is no edit to the recording.
    pub fn add_to_recording(&mut self, command: Command) {
        let progress = Progress::default();
        if let Ok(line) = command.checked() {
            self.write_line(&line, &progress);
        }
        progress.take_notes().into_iter().for_each(|note| self.announce(Event::Note(note)));
    }

    fn write_line(&mut self, line: &Value, progress: &Progress) {
        if let Some(file) = &mut self.recording
            && let Err(error) = file.write_all(format!("{line}\n").as_bytes())
        {
            progress.note(format!("the recording has stopped: {error}"));
            self.recording = None;
        }
    }
}
