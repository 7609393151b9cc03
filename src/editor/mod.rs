//! The editor without its window: commands, history, jobs and scripts.
//!
//! A command is first planned, into a task that works on a snapshot, and its outcome is then adopted. [`Editor::apply`]
//! does both at once. A window does the same with the task on another thread.

mod appearance;
mod command;
mod edits;
mod export;
mod history;
mod job;
mod layers;
mod live;
mod opening;
mod queries;
pub mod script;

pub use command::{Command, describe};
pub use export::{Export, Map};
pub use history::History;
pub use job::{Job, Task, Waker};
pub use layers::unused_name;
pub use live::Event;

use crate::base::{Progress, files};
use crate::formats::Picture;
use crate::project::{self, Desk, Document, Snapshot, Store};
use crate::terrain::{Bounds, Grid};
use crate::view::{Bake, Camera, Fault, Scene};
use anyhow::{Result, ensure};
use history::State;

use serde_json::{Value, json};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

/// How the editor reaches drawing.
pub trait Stage {
    /// Draws until the view is complete, then `frames` more. Returns their measurements and, if asked, the picture.
    fn render(
        &mut self,
        scene: &Scene,
        size: [usize; 2],
        frames: usize,
        picture: bool,
    ) -> Result<(Value, Option<Picture>)>;

    fn fault(&mut self, fault: Fault);
}

/// Bakes a map of a given width and height, on any thread.
pub type Baker = Arc<dyn Fn(&Document, Bake, (usize, usize), &Progress) -> Result<Picture> + Send + Sync>;

/// The context of a [`Baker`]'s error when it has no device to draw with.
#[derive(Debug)]
pub struct NoDriver;

impl std::fmt::Display for NoDriver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("baking needs Vulkan")
    }
}

/// Shows work in progress, from a camera of its own if it needs one.
pub type Show = Box<dyn Fn(Document, Option<Camera>) + Send + Sync>;

/// What a task works with.
pub struct Workshop {
    pub progress: Arc<Progress>,
    pub bake: Baker,
    pub show: Option<Show>,
}

enum Outcome {
    Edited(Box<Document>),
    Opened(Box<opening::Opened>),
    /// The file now holds this revision.
    Saved(Store, u64),
    Exported(Option<[f64; 2]>),
}

pub struct Editor {
    state: State,
    pub desk: Desk,
    bounds: Bounds,
    history: History,
    name: String,
    project: Option<Store>,
    /// The file that was opened.
    source: Option<PathBuf>,
    saved_revision: Option<u64>,
    last_revision: u64,
    bake: Baker,
    recording: Option<File>,
    /// The picture's width over its height, for framing.
    pub aspect: f64,
    /// The height of a level of the 8-bit map that was just opened.
    pub terrace: Option<f64>,
    live: live::Live,
}

impl Editor {
    pub fn new(bake: Baker) -> Self {
        let document = opening::flat(Grid::metric(257, 257));
        let mut editor = Self {
            bounds: Bounds::new(document.terrain.surface()),
            state: State { document, revision: 0 },
            desk: Desk::default(),
            history: History::default(),
            name: "Untitled".into(),
            project: None,
            source: None,
            saved_revision: Some(0),
            last_revision: 0,
            bake,
            recording: None,
            aspect: 1.6,
            terrace: None,
            live: live::Live::default(),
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
            desk: self.desk.clone(),
            name: self.name.clone(),
            taken: std::time::SystemTime::now(),
        }
    }

    /// Does what `command` asks and returns its results. A refused command changes nothing.
    pub fn apply(&mut self, command: &Command, stage: &mut dyn Stage, progress: &Arc<Progress>) -> Result<Value> {
        let line = command.checked()?;
        let _span = tracing::info_span!("command", op = line["op"].as_str()).entered();
        self.make_way(command)?;
        let Some(task) = self.plan(command)? else {
            let report = self.answer(command, stage, progress)?;
            self.settle();
            self.record(command, &line, progress);
            return Ok(report);
        };
        let done = task(&Workshop { progress: progress.clone(), bake: self.bake.clone(), show: None })?;
        Ok(self.adopt(command, &line, done, progress))
    }

    /// The task that does `command`, unless it is one that [`Editor::answer`] does at once.
    fn plan(&self, command: &Command) -> Result<Option<Task<(Outcome, Value)>>> {
        let opened = |opened| (Outcome::Opened(Box::new(opened)), json!({}));
        let (mut document, revision) = (self.document().clone(), self.state.revision);
        Ok(Some(match command.clone() {
            Command::New { columns, rows, width, length, max_triangles } => Box::new(move |shop| {
                opening::new(opening::grid_of(columns, rows, width, length), max_triangles, &shop.progress).map(opened)
            }),
            Command::Open(import) => Box::new(move |shop| opening::open(&import, shop).map(opened)),
            Command::Sample {} => Box::new(move |shop| opening::sample(shop).map(opened)),
            Command::Save { path } => {
                ensure!(
                    files::extension(&path) == project::EXTENSION,
                    "a project's name ends in .orogen, and {} does not; `export` writes other formats",
                    path.display()
                );
                let store = self
                    .project
                    .clone()
                    .filter(|store| files::same(store.path(), &path))
                    .unwrap_or_else(|| Store::new(&path));
                let snapshot = self.snapshot();
                Box::new(move |shop| Ok((Outcome::Saved(store.save(&snapshot, &shop.progress)?, revision), json!({}))))
            }
            Command::Export(export) => {
                let (kept, source) = (self.desk.range, self.source.clone());
                Box::new(move |shop| {
                    export
                        .run(&document, kept, source.as_deref(), shop)
                        .map(|(report, range)| (Outcome::Exported(range), report))
                })
            }
            Command::Undo {} | Command::Redo {} | Command::History { .. } | Command::SelectLayer { .. } => {
                return Ok(None);
            }
            edit if edit.is_edit() => Box::new(move |shop| {
                let report = edits::apply(&edit, &mut document, shop)?;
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
                self.history.push(command::label(line), before, &self.state.document);
                frame = self.document().terrain.grid().extent() != extent;
            }
            Outcome::Opened(opened) => {
                let project::Loaded { snapshot, store, unsaved } = opened.loaded;
                self.advance(snapshot.document);
                self.history.clear();
                self.source = if let Command::Open(import) = command { import.path.canonicalize().ok() } else { None };
                // How the viewport draws is the user's habit, so only a project brings its own.
                let view = if opened.frame { self.desk.view.clone() } else { snapshot.desk.view.clone() };
                (self.desk, self.name, self.project) = (Desk { view, ..snapshot.desk }, snapshot.name, store);
                (self.saved_revision, self.terrace, frame) =
                    ((!unsaved).then_some(self.state.revision), opened.terrace, opened.frame);
            }
            Outcome::Saved(store, revision) => {
                (self.name, self.project, self.saved_revision) =
                    (files::stem(store.path()), Some(store), Some(revision))
            }
            Outcome::Exported(range) => self.desk.range = range,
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
        let written = self
            .recording
            .as_mut()
            .filter(|_| command.is_edit())
            .map(|file| file.write_all(format!("{line}\n").as_bytes()));
        if let Some(Err(error)) = written {
            progress.note(format!("the recording has stopped: {error}"));
            self.recording = None;
        }
    }
}

/// Fails if writing `path` would replace the file that the terrain was opened from.
fn spare(source: Option<&Path>, path: &Path) -> Result<()> {
    ensure!(
        source.is_none_or(|source| !files::same(source, path)),
        "this would write over {}, which is the file that was opened; choose another name",
        path.display()
    );
    Ok(())
}

/// Adds the fields of one JSON object to another.
pub fn merge(report: &mut Value, more: Value) {
    if let (Some(report), Value::Object(more)) = (report.as_object_mut(), more) {
        report.extend(more);
    }
}
