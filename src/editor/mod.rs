//! The editor without its window: commands, history, jobs and scripts.
//!
//! A command is first planned, into a task that works on a snapshot, and its outcome is then adopted. [`Editor::apply`]
//! does both at once. A window does the same with the task on another thread.

mod appearance;
mod backend;
mod background;
mod collection;
mod command;
mod edits;
mod evaluation;
mod export;
mod flattening;
mod follower;
mod ground;
mod history;
mod job;
mod layers;
pub mod library;
mod opening;
mod output;
mod output_list;
pub mod previews;
mod provisional;
mod queries;
mod recording;
mod refiner;
mod report;
pub mod script;
pub mod shapes;
mod sources;
mod stamps;
mod stroking;

pub use crate::project::{Export, Map};
pub use backend::{NoDriver, RenderBackend};
pub use background::Event;
pub use collection::Collection;
pub use command::{
    Command, Edit, GridEdit, GroundEdit, LayerChange, LayerEdit, LookEdit, Opening, Output, OutputEdit, Query, Step,
    Viewing,
};
pub use export::ExportReport;
pub use history::History;
pub use job::{Job, Task, Waker, in_own_pool};
pub use report::{FlightReport, Info, RenderReport, Report, describe};

use crate::base::Progress;
use crate::formats::Import;
use crate::project::{self, Document, Overview, Snapshot, Store, ViewState, recovery::Work};
use crate::stack::{Effort, Results};
use crate::terrain::{Bounds, Grid, Terrain};
use crate::view::{Bookmark, Look, Scene};
use anyhow::Result;
use edits::Workbench;
use evaluation::{Evaluation, FIRST_DRAFT};
use history::State;
use sources::Sources;
use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

/// Shows a project while it is read.
pub type Show = Box<dyn Fn(Overview) + Send + Sync>;

/// What a task works with.
pub struct JobContext {
    pub progress: Arc<Progress>,
    pub backend: Arc<dyn RenderBackend>,
    pub show: Option<Show>,
    /// Whether someone is watching, for whom a draft now is better than the final result later.
    pub is_interactive: bool,
}

/// What a task has done, for the editor to adopt.
enum Outcome {
    Edited(Box<Workbench>, Report),
    Opened(Box<opening::Opened>, Terrain),
    /// With what was worked out on the way.
    Written(output::Written, Results),
}

enum Plan {
    Done(Report),
    Task(Task<Outcome>),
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
    evaluation: Evaluation,
    strokes: stroking::Strokes,
    provisional: Option<provisional::Provisional>,
    /// The stamp that was last asked for in the background.
    fetched: Option<Import>,
    background: background::Background,
}

impl Editor {
    pub fn new(backend: Arc<dyn RenderBackend>) -> Self {
        let document = opening::flat(Grid::metric(257, 257));
        let terrain = Terrain::new(*document.stack.grid(), document.stack.grid().zeros());
        let mut editor = Self {
            bounds: Bounds::new(terrain.surface()),
            evaluation: Evaluation::new(Results::default(), terrain),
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
            strokes: Default::default(),
            provisional: None,
            fetched: None,
            background: Default::default(),
        };
        editor.refresh();
        editor.frame();
        editor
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
        let mut snapshot = Snapshot::new(self.document().clone(), self.view_state.clone(), self.name.clone());
        if self.evaluation.is_current() && self.provisional.is_none() {
            snapshot.kept = self.evaluation.evaluated.kept();
        }
        snapshot
    }

    fn workbench(&self) -> Workbench {
        Workbench { document: self.document().clone(), results: self.evaluation.results.clone() }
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

    /// Does what `command` asks and returns its report. A refused command changes nothing.
    /// It reads and reports only final results.
    pub fn apply(&mut self, command: &Command, progress: &Arc<Progress>) -> Result<Report> {
        if command.reads_the_surface() {
            self.finish(progress)?;
        }
        self.run(command, &self.job_context(progress.clone(), false))
    }

    /// Opens here and now, but only as far as a first draft.
    pub fn open_drafted(&mut self, opening: Opening, progress: &Arc<Progress>) -> Result<Report> {
        self.run(&opening.into(), &self.job_context(progress.clone(), true))
    }

    fn run(&mut self, command: &Command, context: &JobContext) -> Result<Report> {
        let line = command.checked()?;
        let _span = tracing::info_span!("command", op = line["op"].as_str()).entered();
        self.make_way(command)?;
        let report = match self.plan(command, &context.progress)? {
            Plan::Done(report) => report,
            Plan::Task(task) => self.adopt(command, task(context)?),
        };
        self.record(command, &line, &context.progress);
        Ok(report)
    }

    fn job_context(&self, progress: Arc<Progress>, is_interactive: bool) -> JobContext {
        JobContext { progress, backend: self.backend.clone(), show: None, is_interactive }
    }

    /// Does what needs no task, and returns the task for the rest.
    fn plan(&mut self, command: &Command, progress: &Progress) -> Result<Plan> {
        Ok(match command.clone() {
            Command::Query(query) => Plan::Done(self.answer(&query)?),
            Command::Step(step) => self.step(&step, progress).map(|()| Plan::Done(Report::Nothing {}))?,
            Command::Viewing(viewing) => self.view(&viewing).map(|()| Plan::Done(Report::Nothing {}))?,
            Command::Output(output) => {
                let task = self.plan_output(output)?;
                // A script waits for the task, which brings newer results back.
                if self.waker().is_none() && !self.is_final() {
                    self.evaluation.outdate();
                    self.evaluation.results = Results::default();
                }
                Plan::Task(task)
            }
            Command::Opening(opening) => Plan::Task(Box::new(move |context| {
                opening.run(context).map(|(opened, terrain)| Outcome::Opened(Box::new(opened), terrain))
            })),
            Command::Edit(mut edit) => {
                if let Edit::Look(LookEdit::Bookmark(bookmark @ Bookmark { eye: None, .. })) = &mut edit {
                    anyhow::ensure!(
                        *bookmark == Bookmark { name: bookmark.name.clone(), ..Bookmark::default() },
                        "a bookmark with a `target`, a `mode` or a `fov` needs an `eye` too"
                    );
                    *bookmark = Bookmark::of(&bookmark.name, &self.view_state.camera);
                }
                let mut bench = self.workbench();
                Plan::Task(Box::new(move |context| {
                    let report = edit.apply(&mut bench, context.into())?;
                    Ok(Outcome::Edited(Box::new(bench), report))
                }))
            }
        })
    }

    fn adopt(&mut self, command: &Command, outcome: Outcome) -> Report {
        match outcome {
            Outcome::Edited(bench, report) => {
                let old = *self.document().stack.grid();
                self.evaluation.take_results(bench.results);
                let before = self.advance(bench.document);
                self.history.push(command.label(), before, &self.state.document);
                let new = *self.document().stack.grid();
                if new == old {
                    self.refresh();
                } else {
                    // The task that changed the grid has made this draft already.
                    self.refresh_here(Effort::Draft(FIRST_DRAFT));
                }
                if new.extent() != old.extent() {
                    self.frame();
                }
                match command {
                    Command::Edit(Edit::Grid(GridEdit::Resize(_) | GridEdit::Crop(_) | GridEdit::Extend(_))) => {
                        Report::Info(self.info())
                    }
                    _ => report,
                }
            }
            Outcome::Opened(opened, terrain) => {
                self.adopt_opened(*opened, terrain);
                Report::Info(self.info())
            }
            Outcome::Written(written, results) => {
                // Edits may have gone on beside it.
                if self.waker().is_some() {
                    self.evaluation.results.absorb(&results);
                } else {
                    self.evaluation.results = results;
                }
                self.refresh();
                self.adopt_written(written)
            }
        }
    }

    fn adopt_opened(&mut self, opened: opening::Opened, terrain: Terrain) {
        self.evaluation = Evaluation::new(opened.results, terrain);
        let project::Loaded { snapshot, store, unsaved } = opened.loaded;
        self.advance(snapshot.document);
        self.history.clear();
        self.sources = opened.sources;
        // How the viewport draws is the user's habit, so only a project brings its own.
        let view = if opened.has_view { snapshot.view_state.view.clone() } else { self.view_state.view.clone() };
        self.view_state = ViewState { view, ..snapshot.view_state };
        self.name = snapshot.name;
        self.project = store;
        self.saved_revision = (!unsaved).then_some(self.state.revision);
        self.terrace = opened.terrace;
        self.refresh_here(Effort::Frame);
        if opened.frame {
            self.frame();
        }
    }

    /// Makes `document` the present one under a new revision, and returns the state that it replaces.
    fn advance(&mut self, document: Document) -> State {
        self.last_revision += 1;
        std::mem::replace(&mut self.state, State { document, revision: self.last_revision })
    }
}

fn scene<'a>(terrain: &'a Terrain, bounds: &'a Bounds, look: &'a Look, view_state: &'a ViewState) -> Scene<'a> {
    Scene { terrain, bounds, look, camera: &view_state.camera, view: &view_state.view, ring: None }
}
