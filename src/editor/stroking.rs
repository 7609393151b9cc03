//! A stroke that grows with the pointer, and ends as one `stroke` command.

use super::history::State;
use super::{Command, Editor, Event, GroundEdit, Outcome, Report, ground};
use crate::base::Progress;
use crate::sculpt::{Stroke, Stroker};
use crate::stack::Effort;
use anyhow::Result;

pub(super) struct Stroking {
    stroker: Stroker,
    before: State,
}

impl Editor {
    pub fn is_stroking(&self) -> bool {
        self.stroking.is_some()
    }

    /// Begins a stroke at its first point.
    pub fn begin_stroke(&mut self, stroke: Stroke) {
        let command = Command::from(GroundEdit::Stroke(stroke.clone()));
        let begun = command.checked().and_then(|_| {
            self.make_way(&command)?;
            let mut document = self.document().clone();
            Ok((ground::begin_stroke(stroke, &mut document)?, document))
        });
        match begun {
            Ok((stroker, document)) => {
                let before = self.advance(document);
                self.stroking = Some(Stroking { stroker, before });
                self.apply_stroke();
            }
            Err(error) => self.tell(command, Err(error), &Progress::default()),
        }
    }

    /// Lets `feed` add points or holds to the stroke under way, whose dabs wait for [`Editor::apply_stroke`].
    pub fn feed_stroke(&mut self, feed: impl FnOnce(&mut Stroker) -> Result<()>) {
        let Some(stroking) = &mut self.stroking else { return };
        if let Err(error) = feed(&mut stroking.stroker) {
            // What was refused never joined the stroke, so the rest of it stands.
            self.announce(Event::Failed(format!("{error:#}")));
            self.end_stroke();
        }
    }

    pub fn apply_stroke(&mut self) {
        if self.stroking.as_ref().is_some_and(|stroking| stroking.stroker.has_pending()) {
            self.dab();
        }
    }

    fn dab(&mut self) {
        let mut bench = self.workbench();
        let Some(stroking) = &mut self.stroking else { return };
        let _span = tracing::info_span!("dabs").entered();
        match bench.dab(&mut stroking.stroker, Effort::Local, &Progress::default()) {
            Ok(()) => {
                self.evaluation.results = bench.results;
                self.advance(bench.document);
                self.refresh();
            }
            Err(error) => {
                self.announce(Event::Failed(format!("{error:#}")));
                self.cancel_stroke();
            }
        }
    }

    /// Makes the stroke under way one undo step.
    pub fn end_stroke(&mut self) {
        // A ramp is laid only now.
        if self.stroking.as_ref().is_some_and(|stroking| stroking.stroker.has_pending() || stroking.stroker.dabs() == 0)
        {
            self.dab();
        }
        let bench = self.workbench();
        let Some(Stroking { stroker, before }) = self.stroking.take() else { return };
        let command = Command::from(GroundEdit::Stroke(stroker.stroke().clone()));
        let progress = Progress::default();
        self.state = before;
        let outcome = Outcome::Edited(Box::new(bench), Report::Stroke { dabs: stroker.dabs() });
        let result = command.checked().map(|line| {
            self.record(&command, &line, &progress);
            self.adopt(&command, outcome)
        });
        self.tell(command, result, &progress);
    }

    pub fn cancel_stroke(&mut self) {
        if let Some(stroking) = self.stroking.take() {
            self.state = stroking.before;
            self.refresh();
        }
    }
}
