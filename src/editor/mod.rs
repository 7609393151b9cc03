//! The editor without its window: commands, history, jobs and scripts.
//!
//! A command is first planned, into a task that works on a snapshot, and its outcome is then adopted. [`Editor::apply`]
//! does both at once. A window does the same with the task on another thread.

mod appearance;
mod background;
mod command;
mod edits;
mod export;
mod history;
mod job;
mod layers;

mod backend;
mod opening;
mod preview;
mod queries;
pub mod script;
mod stamps;
mod stroking;
mod words;

pub use backend::{NoDriver, RenderBackend};
pub use background::Event;
pub use command::Command;
pub use export::{Export, Map};
pub use history::History;
pub use job::{Job, Task, Waker};
pub use layers::unused_name;
pub use words::describe;

use crate::base::{Progress, files};
use crate::formats::Picture;
use crate::project::{self, Document, Snapshot, Store, ViewState, recovery::Work};
use crate::sculpt::Stroker;
use crate::terrain::{Bounds, Grid};
use crate::view::{Camera, Scene, Shot};
use anyhow::{Result, ensure};
use history::State;
use opening::Sources;

use serde_json::{Value, json};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

const DEFAULT_PICTURE: [usize; 2] = [1600, 1000];

/// Shows work in progress, from a camera of its own if it needs one.
pub type Show = Box<dyn Fn(Document, Option<Camera>) + Send + Sync>;

/// What a task works with.
pub struct JobContext {
    pub progress: Arc<Progress>,
    pub backend: Arc<dyn RenderBackend>,
    pub show: Option<Show>,
}

enum Outcome {
    Edited(Box<Document>),
    Opened(Box<opening::Opened>),
    /// The file now holds this revision.
    Saved(Store, u64),
    Exported(Option<[f64; 2]>),
    Drawn,
}

#[derive(PartialEq)]
pub struct WorkStamp(u64, Option<u64>, Option<PathBuf>);

pub struct Editor {
    state: State,
    pub view_state: ViewState,
    bounds: Bounds,
    history: History,
    name: String,
    project: Option<Store>,
    sources: Sources,
    saved_revision: Option<u64>,
    last_revision: u64,
    backend: Arc<dyn RenderBackend>,
    recording: Option<File>,
    /// The picture's width over its height, for framing.
    pub aspect: f64,
    /// The height of a level of the 8-bit map that was just opened.
    pub terrace: Option<f64>,
    /// The stroke under way, and the state before it.
    stroke: Option<(Stroker, State)>,
    background: background::Background,
    preview: preview::Preview,
}

impl Editor {
    pub fn new(backend: Arc<dyn RenderBackend>) -> Self {
        let document = opening::flat(Grid::metric(257, 257));
        let mut editor = Self {
            bounds: Bounds::new(document.terrain.surface()),
            state: State { document, revision: 0 },
            view_state: ViewState::default(),
            history: History::default(),
            name: "Untitled".into(),
            project: None,
            sources: Sources::default(),
            saved_revision: Some(0),
            last_revision: 0,
            backend,
            recording: None,
            aspect: 1.6,
            terrace: None,
            stroke: None,
            background: Default::default(),
            preview: Default::default(),
        };
        editor.frame();
        editor
    }

    /// Writes every later edit to `path` as a script.
    pub fn record_to(&mut self, path: &Path) -> Result<()> {
        self.recording = Some(files::create(path)?);
        Ok(())
    }

    pub fn document(&self) -> &Document {
        &self.state.document
    }

    pub fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn project_path(&self) -> Option<&Path> {
        self.project.as_ref().map(Store::path)
    }

    pub fn is_modified(&self) -> bool {
        self.saved_revision != Some(self.state.revision)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            document: self.document().clone(),
            view_state: self.view_state.clone(),
            name: self.name.clone(),
            taken: std::time::SystemTime::now(),
        }
    }

    /// Differs after every edit, and is the same again once the edit is undone.
    pub fn revision(&self) -> u64 {
        self.state.revision
    }

    /// Differs whenever [`Editor::work`] would.
    pub fn work_stamp(&self) -> WorkStamp {
        WorkStamp(self.state.revision, self.saved_revision, self.project_path().map(Into::into))
    }

    /// What a crash must not lose.
    pub fn work(&self) -> Work {
        Work {
            snapshot: self.snapshot(),
            project: self.project.clone(),
            unsaved: self.is_modified(),
            source: self.sources.only().map(Into::into),
        }
    }

    /// Does what `command` asks and returns its results. A refused command changes nothing.
    pub fn apply(&mut self, command: &Command, progress: &Arc<Progress>) -> Result<Value> {
        let line = command.checked()?;
        let _span = tracing::info_span!("command", op = line["op"].as_str()).entered();
        self.make_way(command)?;
        let Some(task) = self.plan(command)? else {
            let report = self.answer(command, progress)?;
            self.settle();
            self.record(command, &line, progress);
            return Ok(report);
        };
        let done = task(&self.job_context(progress.clone()))?;
        Ok(self.adopt(command, &line, done, progress))
    }

    fn job_context(&self, progress: Arc<Progress>) -> JobContext {
        JobContext { progress, backend: self.backend.clone(), show: None }
    }

    /// The task that does `command`, unless it is one that [`Editor::answer`] does at once.
    fn plan(&self, command: &Command) -> Result<Option<Task<(Outcome, Value)>>> {
        let opened = |opened| (Outcome::Opened(Box::new(opened)), json!({}));
        let (mut document, revision) = (self.document().clone(), self.state.revision);
        Ok(Some(match command.clone() {
            Command::New { columns, rows, width, length, max_triangles } => Box::new(move |context| {
                opening::new(opening::grid_of(columns, rows, width, length), max_triangles, &context.progress)
                    .map(opened)
            }),
            Command::Open(import) => Box::new(move |context| opening::open(&import, context).map(opened)),
            Command::Sample {} => Box::new(move |context| opening::sample(context).map(opened)),
            Command::Save { path } => {
                ensure!(
                    project::is_named(&path),
                    "a project's name ends in .orogen, and {} does not; `export` writes other formats",
                    path.display()
                );
                let store = self
                    .project
                    .clone()
                    .filter(|store| files::same(store.path(), &path))
                    .unwrap_or_else(|| Store::new(&path));
                let snapshot = self.snapshot();
                Box::new(move |context| {
                    Ok((Outcome::Saved(store.save(&snapshot, &context.progress)?, revision), json!({})))
                })
            }
            Command::Export(export) => {
                let (kept, sources) = (self.view_state.range, self.sources.clone());
                Box::new(move |context| {
                    export
                        .run(&document, kept, &sources, context)
                        .map(|(report, range)| (Outcome::Exported(range), json!(report)))
                })
            }
            Command::Render { path, size, frames } => {
                if let Some(path) = &path {
                    Picture::check_name(path)?;
                    self.sources.spare(path)?;
                }
                let shot =
                    Shot { size: size.unwrap_or(DEFAULT_PICTURE), timed: frames.unwrap_or(1), keep: path.is_some() };
                let (bounds, view_state) = (self.bounds.clone(), self.view_state.clone());
                Box::new(move |context| {
                    let (report, picture) =
                        context.backend.render(&scene(&document, &bounds, &view_state), shot, &context.progress)?;
                    if let Some((path, picture)) = path.zip(picture) {
                        picture.save(&path, &context.progress)?;
                    }
                    Ok((Outcome::Drawn, report))
                })
            }
            Command::Undo {} | Command::Redo {} | Command::History { .. } | Command::SelectLayer { .. } => {
                return Ok(None);
            }
            edit if edit.is_edit() => Box::new(move |context| {
                let report = edits::apply(&edit, &mut document, context)?;
                Ok((Outcome::Edited(Box::new(document)), report))
            }),
            _ => return Ok(None),
        }))
    }

    fn adopt(
        &mut self,
        command: &Command,
        line: &Value,
        (outcome, mut report): (Outcome, Value),
        progress: &Progress,
    ) -> Value {
        let mut frame = false;
        match outcome {
            Outcome::Edited(document) => {
                let extent = self.document().terrain.grid().extent();
                let before = self.advance(*document);
                self.history.push(words::label(line), before, &self.state.document);
                frame = self.document().terrain.grid().extent() != extent;
            }
            Outcome::Opened(opened) => {
                let project::Loaded { snapshot, store, unsaved } = opened.loaded;
                self.advance(snapshot.document);
                self.history.clear();
                self.sources = opened.sources;
                // How the viewport draws is the user's habit, so only a project brings its own.
                let view = if opened.frame { self.view_state.view.clone() } else { snapshot.view_state.view.clone() };
                (self.view_state, self.name, self.project) =
                    (ViewState { view, ..snapshot.view_state }, snapshot.name, store);
                (self.saved_revision, self.terrace, frame) =
                    ((!unsaved).then_some(self.state.revision), opened.terrace, opened.frame);
            }
            Outcome::Saved(store, revision) => {
                (self.name, self.project, self.saved_revision) =
                    (files::stem(store.path()), Some(store), Some(revision))
            }
            Outcome::Exported(range) => self.view_state.range = range,
            Outcome::Drawn => {}
        }
        self.settle();
        if frame {
            self.frame();
        }
        if matches!(
            command,
            Command::New { .. }
                | Command::Open(_)
                | Command::Sample {}
                | Command::Resize(_)
                | Command::Crop(_)
                | Command::Extend(_)
        ) {
            merge(&mut report, self.info());
        }
        self.record(command, line, progress);
        report
    }

    /// Makes `document` the present one under a new revision, and returns the state that it replaces.
    fn advance(&mut self, document: Document) -> State {
        self.last_revision += 1;
        std::mem::replace(&mut self.state, State { document, revision: self.last_revision })
    }

    fn record(&mut self, command: &Command, line: &Value, progress: &Progress) {
        if let Some(file) = self.recording.as_mut().filter(|_| command.is_edit())
            && let Err(error) = file.write_all(format!("{line}\n").as_bytes())
        {
            progress.note(format!("the recording has stopped: {error}"));
            self.recording = None;
        }
    }
}

fn scene<'a>(document: &'a Document, bounds: &'a Bounds, view_state: &'a ViewState) -> Scene<'a> {
    Scene {
        terrain: &document.terrain,
        bounds,
        look: &document.look,
        camera: &view_state.camera,
        view: &view_state.view,
        ring: None,
    }
}

/// Adds the fields of one JSON object to another.
pub fn merge(report: &mut Value, more: Value) {
    if let (Some(report), Value::Object(more)) = (report.as_object_mut(), more) {
        report.extend(more);
    }
}
