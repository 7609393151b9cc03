//! A stroke that grows with the pointer, and ends as one `stroke` command.

use super::{Command, Editor, Event, GroundEdit, Outcome, Report, edits};
use crate::base::Progress;
use crate::sculpt::{Stroke, Stroker};
use anyhow::Result;

impl Editor {
    pub fn is_stroking(&self) -> bool {
        self.stroke.is_some()
    }

    /// Begins a stroke at its first point.
    pub fn begin_stroke(&mut self, stroke: Stroke) {
        let command = Command::from(GroundEdit::Stroke(stroke.clone()));
        match command
            .checked()
            .and_then(|_| self.make_way(&command))
            .and_then(|()| edits::begin_stroke(stroke, self.document()))
        {
            Ok(stroker) => {
                self.stroke = Some((stroker, self.state.clone()));
                self.apply_stroke();
            }
            Err(error) => self.tell(command, Err(error), &Progress::default()),
        }
    }

    /// Lets `feed` add points or holds to the stroke under way, whose dabs wait for [`Editor::apply_stroke`].
    pub fn feed_stroke(&mut self, feed: impl FnOnce(&mut Stroker) -> Result<()>) {
        let Some((stroker, _)) = &mut self.stroke else { return };
        if let Err(error) = feed(stroker) {
            // What was refused never joined the stroke, so the rest of it stands.
            self.announce(Event::Failed(format!("{error:#}")));
            self.end_stroke();
        }
    }

    pub fn apply_stroke(&mut self) {
        let Some((stroker, _)) = self.stroke.as_mut().filter(|(stroker, _)| stroker.has_pending()) else { return };
        let _span = tracing::info_span!("dabs").entered();
        let mut document = self.state.document.clone();
        match stroker.apply(&mut document.terrain, &Progress::default()) {
            Ok(()) => {
                self.advance(document);
            }
            Err(error) => {
                self.announce(Event::Failed(format!("{error:#}")));
                self.cancel_stroke();
            }
        }
        self.settle();
    }

    /// Makes the stroke under way one undo step.
    pub fn end_stroke(&mut self) {
        let Some((mut stroker, before)) = self.stroke.take() else { return };
        let command = Command::from(GroundEdit::Stroke(stroker.stroke().clone()));
        let progress = Progress::default();
        let mut document = std::mem::replace(&mut self.state, before).document;
        let result = stroker.apply(&mut document.terrain, &progress).and_then(|()| command.checked());
        let outcome = Outcome::Edited(Box::new(document), Report::Stroke { dabs: stroker.dabs() });
        let result = result.map(|line| {
            self.record(&command, &line, &progress);
            self.adopt(&command, outcome)
        });
        self.settle();
        self.tell(command, result, &progress);
    }

    pub fn cancel_stroke(&mut self) {
        if let Some((_, before)) = self.stroke.take() {
            self.state = before;
            self.settle();
        }
    }
}
