//! Commands as a window gives them: long ones run as jobs, and every result comes back as an event.

use super::job::{Job, Waker};
use super::{Command, Editor, JobContext, Outcome, Plan, Report};
use crate::base::{Cancelled, Progress, explain};

use anyhow::{Result, bail};
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::Arc;

/// What the user should hear of.
pub enum Event {
    Done(Box<Command>, Report),
    Note(String),
    Failed(String),
}

struct Running {
    command: Command,
    line: Value,
    job: Job<Outcome>,
}

#[derive(Default)]
pub(super) struct Background {
    waker: Option<Waker>,
    running: Option<Running>,
    /// Saves, exports and pictures that were asked for while it ran.
    waiting: VecDeque<Command>,
    events: Vec<Event>,
}

impl Editor {
    /// From now on, long commands given to [`Editor::submit`] run in the background and call `waker` with news.
    pub fn work_in_background(&mut self, waker: Waker) {
        self.background.waker = Some(waker);
    }

    pub(super) fn waker(&self) -> Option<Waker> {
        self.background.waker.clone()
    }

    /// Like [`Editor::apply`], but it never waits, and tells how things went through [`Editor::poll`].
    pub fn submit(&mut self, command: impl Into<Command>) {
        let Some(command) = self.after_strokes(command.into()) else { return };
        // What is asked of this terrain must never be done to the one that is being opened.
        if command.is_output()
            && !self.is_opening()
            && let Some((job, _)) = self.job()
        {
            self.announce(Event::Note(format!("the {} will start when `{job}` ends", command.op())));
            self.background.waiting.retain(|waiting| *waiting != command);
            return self.background.waiting.push_back(command);
        }
        let (true, Some(waker)) = (command.is_long(), self.waker()) else {
            let progress = Arc::new(Progress::default());
            let result = self.run(&command, &self.job_context(Arc::clone(&progress), true));
            if result.is_err() {
                self.refresh();
            }
            return self.tell(command, result, &progress);
        };
        let planned = command.checked().and_then(|line| {
            self.make_way(&command)?;
            Ok((line, self.plan(&command, &Progress::default())?))
        });
        match planned {
            Ok((_, Plan::Done(report))) => self.tell(command, Ok(report), &Progress::default()),
            Ok((line, Plan::Task(task))) => {
                let op = command.op();
                let traced = move |context: &JobContext| tracing::info_span!("command", op).in_scope(|| task(context));
                self.background.running = Some(Running { command, line, job: self.spawn(Box::new(traced), waker) });
            }
            Err(error) => self.tell(command, Err(error), &Progress::default()),
        }
    }

    /// Runs a task of the caller's own in the background.
    pub fn spawn<T: Send + 'static>(&self, task: super::Task<T>, waker: Waker) -> Job<T> {
        Job::spawn(task, self.backend.clone(), waker)
    }

    /// Whether a file is being written, or waits to be.
    pub fn is_writing(&self) -> bool {
        let Background { running, waiting, .. } = &self.background;
        !waiting.is_empty() || running.as_ref().is_some_and(|running| running.command.is_output())
    }

    /// Whether a job is under way that will change the document.
    pub fn is_editing(&self) -> bool {
        self.background.running.as_ref().is_some_and(|running| running.command.changes_work()) && !self.is_opening()
    }

    fn is_opening(&self) -> bool {
        self.background.running.as_ref().is_some_and(|running| matches!(running.command, Command::Opening(_)))
    }

    pub fn announce(&mut self, event: Event) {
        self.background.events.push(event);
    }

    pub(super) fn tell(&mut self, command: Command, result: Result<Report>, progress: &Progress) {
        self.background.events.extend(progress.take_notes().into_iter().map(Event::Note));
        self.background.events.push(match result {
            Ok(report) => Event::Done(Box::new(command), report),
            Err(error) if error.is::<Cancelled>() || progress.check().is_err() => {
                Event::Note("cancelled; nothing was changed".into())
            }
            Err(error) => Event::Failed(explain(&error)),
        });
    }

    /// Ends what must end before `command` runs, or refuses it.
    pub(super) fn make_way(&mut self, command: &Command) -> Result<()> {
        if !command.changes_work() && !command.is_long() {
            return Ok(());
        }
        if let Some(running) = &self.background.running {
            // A save or an export works on a snapshot, so quick edits can go on beside it.
            let replaces = matches!(command, Command::Opening(_));
            if running.command.changes_work() || command.is_long() || replaces {
                bail!("`{}` is still running; wait for it or cancel it", running.command.label());
            }
        }
        self.finish_strokes();
        // The picture of it stays until the command has made its own, which is often the same.
        self.provisional = None;
        Ok(())
    }

    /// Adopts what background work has finished, and returns what has happened since the last call.
    pub fn poll(&mut self) -> Vec<Event> {
        if let Some(overview) = self.background.running.as_ref().and_then(|running| running.job.glimpse()) {
            self.show_overview(Some(overview));
        }
        if let Some(result) = self.background.running.as_ref().and_then(|running| running.job.result())
            && let Some(Running { command, line, job }) = self.background.running.take()
        {
            self.show_overview(None);
            let result = result.and_then(|done| {
                if command.changes_work() {
                    job.progress.check()?;
                }
                let report = self.adopt(&command, done);

                self.record(&command, &line, &job.progress);
                Ok(report)
            });
            // A build that waited for a save needs the project's folder.
            if result.is_err() && matches!(command, Command::Output(super::Output::Save { .. })) {
                self.background.waiting.retain(|next| !matches!(next, Command::Output(super::Output::Build { .. })));
            }
            self.refresh();
            self.tell(command, result, &job.progress);
        }
        while self.job().is_none()
            && let Some(next) = self.background.waiting.pop_front()
        {
            self.submit(next);
        }
        self.work_on_strokes(Some(std::time::Duration::ZERO));
        if !self.is_dabbing() {
            self.poll_evaluation();
        }
        std::mem::take(&mut self.background.events)
    }

    /// The running job's name and progress.
    pub fn job(&self) -> Option<(String, &Progress)> {
        self.background.running.as_ref().map(|running| (running.command.label(), &*running.job.progress))
    }

    /// Cancels the running job and those after it, and waits for it to stop.
    pub fn stop_job(&mut self) {
        self.background.waiting.clear();
        if let Some(running) = self.background.running.take() {
            running.job.stop();
            self.show_overview(None);
            self.refresh();
        }
    }
}
