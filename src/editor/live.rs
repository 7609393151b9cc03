//! What a window needs beyond [`Editor::apply`]: a stroke that grows with the pointer, previews, and background jobs.

use super::edits::{self, STAND_IN_SIDE};
use super::history::State;
use super::job::{Job, Waker};
use super::{Command, Editor, Outcome, Stage, Workshop, command};
use crate::base::{Cancelled, Progress};
use crate::project::{Document, recovery::Work};
use crate::sculpt::{Stroke, Stroker};
use crate::terrain::{Bounds, Terrain, resample};
use crate::view::{Camera, Scene};
use anyhow::{Result, bail};
use serde_json::{Value, json};
use std::sync::{Arc, OnceLock};

/// Above this many vertices, composing the layers again is too slow for a frame.
const QUICK_VERTICES: usize = 1 << 23;

/// What the user should hear of.
pub enum Event {
    Done(Box<Command>, Value),
    Note(String),
    Failed(String),
}

struct Running {
    command: Command,
    line: Value,
    /// It also brings the bounds up to date, which for a large terrain is too slow for the window.
    job: Job<((Outcome, Value), Bounds)>,
}

/// What is drawn in place of the document.
struct StandIn {
    document: Document,
    bounds: Bounds,
    camera: Option<Camera>,
}

#[derive(Default)]
pub(super) struct Live {
    waker: Option<Waker>,
    /// The stroke under way, and the state before it.
    stroke: Option<(Stroker, State)>,
    running: Option<Running>,
    stand_in: Option<StandIn>,
    /// The command being previewed, with the revision that it was tried on, and the job that tries it.
    previewed: Option<(Command, u64)>,
    previewing: Option<Job<Document>>,
    coarse: Option<(u64, Arc<OnceLock<Terrain>>)>,
    events: Vec<Event>,
}

impl Editor {
    /// From now on, long commands given to [`Editor::submit`] run in the background and call `waker` with news.
    pub fn work_in_background(&mut self, waker: Waker) {
        self.live.waker = Some(waker);
    }

    /// Like [`Editor::apply`], but it never waits, and tells how things went through [`Editor::poll`].
    pub fn submit(&mut self, command: Command, stage: &mut dyn Stage) {
        let Some(waker) = self.live.waker.clone().filter(|_| self.is_slow(&command)) else {
            let progress = Arc::default();
            let result = self.apply(&command, stage, &progress);
            return self.tell(command, result, &progress);
        };
        let planned = command.checked().and_then(|line| {
            self.make_way(&command)?;
            Ok((line, self.plan(&command)?))
        });
        match planned {
            Ok((_, None)) => {}
            Ok((line, Some(task))) => {
                let mut bounds = self.bounds.clone();
                let measured = move |shop: &Workshop| {
                    let done = task(shop)?;
                    match &done.0 {
                        Outcome::Edited(document) => bounds.refresh(document.terrain.surface()),
                        Outcome::Opened(opened) => bounds.refresh(opened.loaded.snapshot.document.terrain.surface()),
                        _ => {}
                    }
                    Ok((done, bounds))
                };
                self.live.running = Some(Running { command, line, job: self.spawn(Box::new(measured), waker) });
            }
            Err(error) => self.tell(command, Err(error), &Progress::default()),
        }
    }

    /// Whether `command` would take longer than a frame on this terrain.
    pub fn is_slow(&self, command: &Command) -> bool {
        let restacks = matches!(
            command,
            Command::SetLayer(_)
                | Command::MoveLayer { .. }
                | Command::DuplicateLayer { .. }
                | Command::RemoveLayer { .. }
        );
        command.is_long() || (restacks && self.document().terrain.grid().vertices() > QUICK_VERTICES)
    }

    /// Runs a task of the caller's own in the background.
    pub fn spawn<T: Send + 'static>(&self, task: super::Task<T>, waker: Waker) -> Job<T> {
        Job::spawn(task, self.bake.clone(), waker)
    }

    pub fn is_saving(&self) -> bool {
        self.live.running.as_ref().is_some_and(|running| matches!(running.command, Command::Save { .. }))
    }

    fn tell(&mut self, command: Command, result: Result<Value>, progress: &Progress) {
        self.live.events.extend(progress.take_notes().into_iter().map(Event::Note));
        self.live.events.push(match result {
            Ok(report) => Event::Done(Box::new(command), report),
            Err(error) if error.is::<Cancelled>() || progress.check().is_err() => {
                Event::Note("cancelled; nothing was changed".into())
            }
            Err(error) => Event::Failed(format!("{error:#}")),
        });
    }

    /// Ends what must end before `command` runs, or refuses it.
    pub(super) fn make_way(&mut self, command: &Command) -> Result<()> {
        if !command.is_edit() && !command.is_long() {
            return Ok(());
        }
        if let Some(running) = &self.live.running {
            // A save or an export works on a snapshot, so quick edits can go on beside it.
            let replaces = matches!(command, Command::New { .. } | Command::Sample {});
            if running.command.is_edit() || command.is_long() || replaces {
                bail!("`{}` is still running; wait for it or cancel it", command::label(&running.line));
            }
        }
        self.end_stroke();
        self.end_preview();
        Ok(())
    }

    /// Adopts what background work has finished, and returns what has happened since the last call.
    pub fn poll(&mut self) -> Vec<Event> {
        if let Some((document, camera)) = self.live.running.as_ref().and_then(|running| running.job.glimpse()) {
            self.stand_in(document, camera);
        }
        if let Some(result) = self.live.running.as_ref().and_then(|running| running.job.result())
            && let Some(Running { command, line, job }) = self.live.running.take()
        {
            self.live.stand_in = None;
            let result = result.and_then(|(done, bounds)| {
                if command.is_edit() {
                    job.progress.check()?;
                    self.bounds = bounds;
                }
                Ok(self.adopt(&command, &line, done, &job.progress))
            });
            self.tell(command, result, &job.progress);
        }
        if let Some(result) = self.live.previewing.as_ref().and_then(Job::result) {
            self.live.previewing = None;
            match result {
                Ok(document) => self.stand_in(document, None),
                Err(error) => self.live.events.push(Event::Note(format!("{error:#}"))),
            }
        }
        std::mem::take(&mut self.live.events)
    }

    /// The running job's name and progress.
    pub fn job(&self) -> Option<(String, &Progress)> {
        self.live.running.as_ref().map(|running| (command::label(&running.line), &*running.job.progress))
    }

    /// Cancels the running job and waits for it to stop.
    pub fn stop_job(&mut self) {
        self.live.running.take().into_iter().for_each(|running| running.job.stop());
    }

    fn stand_in(&mut self, document: Document, camera: Option<Camera>) {
        let mut bounds = self.live.stand_in.take().map_or_else(|| self.bounds.clone(), |old| old.bounds);
        bounds.refresh(document.terrain.surface());
        self.live.stand_in = Some(StandIn { document, bounds, camera });
    }

    /// What the window shows: the document, a preview or a job's work in progress.
    pub fn shown(&self) -> Scene<'_> {
        match &self.live.stand_in {
            Some(StandIn { document, bounds, camera }) => Scene {
                terrain: &document.terrain,
                look: &document.look,
                bounds,
                camera: camera.as_ref().unwrap_or(&self.desk.camera),
                ..self.scene()
            },
            None => self.scene(),
        }
    }

    /// Shows what `command` would do, and changes nothing. A long command is tried on a coarse copy, in the
    /// background. Call it again with the latest settings until [`Editor::is_previewing`] is false.
    pub fn preview(&mut self, command: Command) {
        let revision = self.state.revision;
        let shown =
            self.live.previewed.as_ref().is_some_and(|previewed| previewed.0 == command && previewed.1 == revision);
        if shown
            || self.is_previewing()
            || self.is_stroking()
            || self.live.running.is_some()
            || command.checked().is_err()
        {
            return;
        }
        self.live.previewed = Some((command.clone(), revision));
        let mut document = self.document().clone();
        let Some(waker) = self.live.waker.clone().filter(|_| command.is_long()) else {
            let shop = Workshop { progress: Arc::default(), bake: self.bake.clone(), show: None };
            return match edits::apply(&command, &mut document, &shop) {
                Ok(_) => self.stand_in(document, None),
                Err(_) => self.live.stand_in = None,
            };
        };
        let coarse =
            self.live.coarse.take().filter(|coarse| coarse.0 == revision).unwrap_or_else(|| (revision, Arc::default()));
        let coarse = self.live.coarse.insert(coarse).1.clone();
        let task = move |shop: &Workshop| {
            if coarse.get().is_none() {
                let grid = document.terrain.grid().coarsened(STAND_IN_SIDE);
                coarse
                    .set(document.terrain.regridded(
                        grid,
                        |field| resample(field, (grid.columns, grid.rows), &shop.progress),
                        |at| at,
                    )?)
                    .ok();
            }
            coarse.get().into_iter().for_each(|terrain| document.terrain = terrain.clone());
            edits::apply(&command, &mut document, shop).map(|_| document)
        };
        self.live.previewing = Some(Job::spawn(Box::new(task), self.bake.clone(), waker));
    }

    pub fn is_previewing(&self) -> bool {
        self.live.previewing.is_some()
    }

    pub fn end_preview(&mut self) {
        if self.live.previewed.take().is_some() {
            self.live.previewing.take().into_iter().for_each(|job| job.progress.cancel());
            self.live.stand_in = None;
        }
    }

    pub fn is_stroking(&self) -> bool {
        self.live.stroke.is_some()
    }

    /// Begins a stroke at its first point.
    pub fn begin_stroke(&mut self, stroke: Stroke) {
        let command = Command::Stroke(stroke.clone());
        match command
            .checked()
            .and_then(|_| self.make_way(&command))
            .and_then(|()| edits::begin_stroke(stroke, self.document()))
        {
            Ok(stroker) => {
                self.live.stroke = Some((stroker, self.state.clone()));
                self.apply_stroke();
            }
            Err(error) => self.tell(command, Err(error), &Progress::default()),
        }
    }

    /// Lets `feed` add points or holds to the stroke under way, whose dabs wait for [`Editor::apply_stroke`].
    pub fn feed_stroke(&mut self, feed: impl FnOnce(&mut Stroker) -> Result<()>) {
        let Some((stroker, _)) = &mut self.live.stroke else { return };
        if let Err(error) = feed(stroker) {
            // What was refused never joined the stroke, so the rest of it stands.
            self.live.events.push(Event::Failed(format!("{error:#}")));
            self.end_stroke();
        }
    }

    pub fn apply_stroke(&mut self) {
        let Some((stroker, _)) = self.live.stroke.as_mut().filter(|(stroker, _)| stroker.has_pending()) else { return };
        let _span = tracing::info_span!("dabs").entered();
        let mut document = self.state.document.clone();
        match stroker.apply(&mut document.terrain, &Progress::default()) {
            Ok(()) => drop(self.advance(document)),
            Err(error) => {
                self.live.events.push(Event::Failed(format!("{error:#}")));
                self.cancel_stroke();
            }
        }
        self.settle();
    }

    /// Makes the stroke under way one undo step.
    pub fn end_stroke(&mut self) {
        let Some((mut stroker, before)) = self.live.stroke.take() else { return };
        let (command, progress) = (Command::Stroke(stroker.stroke().clone()), Progress::default());
        let mut document = std::mem::replace(&mut self.state, before).document;
        let result = stroker.apply(&mut document.terrain, &progress).and_then(|()| command.checked());
        let done = (Outcome::Edited(Box::new(document)), json!({ "dabs": stroker.dabs() }));
        let result = result.map(|line| self.adopt(&command, &line, done, &progress));
        self.settle();
        self.tell(command, result, &progress);
    }

    pub fn cancel_stroke(&mut self) {
        if let Some((_, before)) = self.live.stroke.take() {
            self.state = before;
            self.settle();
        }
    }

    /// Differs whenever [`Editor::work`] would.
    pub fn work_stamp(&self) -> (u64, Option<u64>, Option<std::path::PathBuf>) {
        (self.state.revision, self.saved_revision, self.project_path().map(Into::into))
    }

    /// What a crash must not lose.
    pub fn work(&self) -> Work {
        Work {
            snapshot: self.snapshot(),
            project: self.project.clone(),
            unsaved: self.is_modified(),
            source: self.source.clone(),
        }
    }
}
