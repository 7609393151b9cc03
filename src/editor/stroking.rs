//! A stroke that grows with the pointer, and ends as one `stroke` command.
//!
//! In a window its dabs are applied on another thread, a batch at a time. Light ones are back at once. Heavy ones fall
//! behind the pointer and show as they go, and what the user does meanwhile waits its turn.

use super::edits::Workbench;
use super::history::State;
use super::{Command, Editor, Event, GroundEdit, Outcome, Report, ground};
use crate::base::Progress;
use crate::base::Workers;
use crate::sculpt::{Press, Stroke, Stroker};
use crate::stack::Effort;
use anyhow::{Result, anyhow};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// However light its dabs seem, a batch has no more, in case the next ones are heavier.
const LARGEST_BATCH: usize = 1 << 12;
/// A batch is meant to take about this long, and a frame waits this long for one.
const BATCH_TIME: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_millis(2);

/// Its own threads, so that a heavy dab's tasks cannot queue up in front of those that a frame waits for.
static DABS: Workers = Workers::new("dabs");

struct Pressed {
    press: Press,
    bench: Workbench,
    time: Duration,
}

struct Stroking {
    stroker: Stroker,
    before: State,
    is_released: bool,
    /// How many dabs the next batch may have.
    batch: usize,
    out: Option<Receiver<Result<Pressed>>>,
    progress: Arc<Progress>,
}

/// What the user did while an earlier stroke was still being applied.
enum Later {
    Stroke { stroke: Box<Stroke>, is_released: bool },
    Command(Box<Command>),
}

#[derive(Default)]
pub(super) struct Strokes {
    present: Option<Stroking>,
    later: VecDeque<Later>,
}

impl Editor {
    /// Whether a stroke is being drawn, or its dabs are still being applied.
    pub fn is_stroking(&self) -> bool {
        self.strokes.present.is_some()
    }

    /// Whether a batch is out. It will replace the results, so nothing else should.
    pub(super) fn is_dabbing(&self) -> bool {
        self.strokes.present.as_ref().is_some_and(|stroking| stroking.out.is_some())
    }

    /// Begins a stroke at its first point.
    pub fn begin_stroke(&mut self, stroke: Stroke) {
        self.end_stroke();
        if self.is_stroking() {
            return self.strokes.later.push_back(Later::Stroke { stroke: Box::new(stroke), is_released: false });
        }
        self.start_stroke(stroke, false);
        self.apply_stroke();
    }

    fn start_stroke(&mut self, stroke: Stroke, is_released: bool) {
        let command = Command::from(GroundEdit::Stroke(stroke.clone()));
        let begun = command.checked().and_then(|_| {
            self.make_way(&command)?;
            let mut document = self.document().clone();
            Ok((ground::begin_stroke(stroke, &mut document)?, document))
        });
        match begun {
            Ok((stroker, document)) => {
                let before = self.advance(document);
                self.strokes.present =
                    Some(Stroking { stroker, before, is_released, batch: 1, out: None, progress: Arc::default() });
            }
            Err(error) => self.tell(command, Err(error), &Progress::default()),
        }
    }

    /// Leads the stroke that is being drawn on to `[x, z]` or `[x, z, pressure]`. Its dabs wait for [`Editor::apply_stroke`].
    pub fn extend_stroke(&mut self, point: Vec<f64>) {
        match self.strokes.later.back_mut() {
            Some(Later::Stroke { stroke, is_released: false }) => stroke.points.push(point),
            _ => self.feed_stroke(|stroker| stroker.add(point)),
        }
    }

    /// Dabs `count` more times where the brush is, unless it is behind: such dabs would pile up without end.
    pub fn hold_stroke(&mut self, count: usize) {
        self.feed_stroke(|stroker| if stroker.is_behind() { Ok(()) } else { stroker.hold(count) });
    }

    fn feed_stroke(&mut self, feed: impl FnOnce(&mut Stroker) -> Result<()>) {
        let Some(stroking) = self.strokes.present.as_mut().filter(|stroking| !stroking.is_released) else { return };
        if let Err(error) = feed(&mut stroking.stroker) {
            // What was refused never joined the stroke, so the rest of it stands.
            self.announce(Event::Failed(format!("{error:#}")));
            self.end_stroke();
        }
    }

    /// Applies queued dabs, as far as that takes no time. With no window it applies them all.
    pub fn apply_stroke(&mut self) {
        self.work_on_strokes(self.waker().map(|_| PATIENCE));
    }

    /// Lets go of the stroke that is being drawn. It becomes one undo step once its dabs are in.
    pub fn end_stroke(&mut self) {
        if let Some(Later::Stroke { is_released, .. }) = self.strokes.later.back_mut() {
            *is_released = true;
        }
        if let Some(stroking) = self.strokes.present.as_mut().filter(|stroking| !stroking.is_released) {
            stroking.is_released = true;
            self.apply_stroke();
        }
    }

    /// Ends every stroke, and waits for it.
    pub fn finish_strokes(&mut self) {
        if self.is_stroking() {
            self.end_stroke();
            self.work_on_strokes(None);
        }
    }

    /// Gives `command` back unless it must wait for a stroke, in which case it is submitted in its turn.
    pub(super) fn after_strokes(&mut self, command: Command) -> Option<Command> {
        if command.changes_work() || command.is_long() {
            self.end_stroke();
            if self.is_stroking() {
                self.strokes.later.push_back(Later::Command(Box::new(command)));
                return None;
            }
        }
        Some(command)
    }

    /// Takes back the latest stroke, if it is not yet an undo step.
    pub fn cancel_stroke(&mut self) {
        if self.strokes.later.pop_back_if(|later| matches!(later, Later::Stroke { .. })).is_none() {
            self.abandon_stroke();
        }
    }

    fn abandon_stroke(&mut self) {
        if let Some(stroking) = self.strokes.present.take() {
            stroking.progress.cancel();
            self.state = stroking.before;
            self.refresh();
            self.take_turns();
        }
    }

    /// Takes in the batches that are back within `patience`, or with none all of them, and sends out the next.
    pub fn work_on_strokes(&mut self, patience: Option<Duration>) {
        let start = Instant::now();
        while let Some(stroking) = &mut self.strokes.present {
            if let Some(out) = &stroking.out {
                let pressed = match out
                    .recv_timeout(patience.map_or(Duration::MAX, |patience| patience.saturating_sub(start.elapsed())))
                {
                    Err(RecvTimeoutError::Timeout) => return,
                    other => other.unwrap_or_else(|_| Err(anyhow!("the stroke stopped on an internal fault"))),
                };
                stroking.out = None;
                self.take_in(pressed);
                continue;
            }
            if stroking.is_released {
                stroking.stroker.end();
            }
            match stroking.stroker.batch(stroking.batch) {
                Some(press) => self.send_out(press),
                None if stroking.is_released => self.complete_stroke(),
                None => return,
            }
        }
    }

    fn send_out(&mut self, mut press: Press) {
        let (mut bench, waker, rules_of) = (self.workbench(), self.waker(), self.rules_shown());
        let Some(stroking) = &mut self.strokes.present else { return };
        let ((sender, receiver), progress) = (channel(), stroking.progress.clone());
        stroking.out = Some(receiver);
        let work = move || {
            let (_span, start) = (tracing::info_span!("dabs", count = press.count()).entered(), Instant::now());
            let pressed = bench.dab(&mut press, Effort::Local, &progress).map(|()| {
                // The results are remembered, so the window's thread finds nothing left to do.
                bench.results.evaluate_to_show(&bench.document.stack, Effort::Local, rules_of, &progress).ok();
                Pressed { press, bench, time: start.elapsed() }
            });
            sender.send(pressed).ok();
            if let Some(wake) = &waker {
                wake();
            }
        };
        DABS.spawn(work);
    }

    fn take_in(&mut self, pressed: Result<Pressed>) {
        match (pressed, &mut self.strokes.present) {
            (Ok(Pressed { press, bench, time }), Some(stroking)) => {
                stroking.batch =
                    ((press.count() as f64 * BATCH_TIME.div_duration_f64(time)) as usize).clamp(1, LARGEST_BATCH);
                stroking.stroker.take_back(press);
                self.evaluation.results = bench.results;
                self.advance(bench.document);
                self.refresh();
                self.poll_evaluation();
            }
            (Ok(_), None) => {}
            (Err(error), _) => {
                self.announce(Event::Failed(format!("{error:#}")));
                self.abandon_stroke();
            }
        }
    }

    fn complete_stroke(&mut self) {
        let bench = self.workbench();
        let Some(Stroking { stroker, before, .. }) = self.strokes.present.take() else { return };
        let command = Command::from(GroundEdit::Stroke(stroker.stroke().clone()));
        let progress = Progress::default();
        self.state = before;
        let outcome = Outcome::Edited(Box::new(bench), Report::Stroke { dabs: stroker.dabs() });
        let result = command.checked().map(|line| {
            self.record(&command, &line, &progress);
            self.adopt(&command, outcome)
        });
        self.tell(command, result, &progress);
        self.take_turns();
    }

    /// Does what has waited, up to the next stroke.
    fn take_turns(&mut self) {
        // What is submitted here must not see those that wait behind it.
        let mut later = std::mem::take(&mut self.strokes.later);
        while !self.is_stroking()
            && let Some(next) = later.pop_front()
        {
            match next {
                Later::Stroke { stroke, is_released } => self.start_stroke(*stroke, is_released),
                Later::Command(command) => self.submit(*command),
            }
        }
        self.strokes.later = later;
    }
}
