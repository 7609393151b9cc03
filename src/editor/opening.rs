//! The ways that work begins: a new grid, a heightmap, a project or the sample.

use super::Opening;
use super::{Command, JobContext};
use crate::base::{Progress, files};
use crate::formats::Import;
use crate::project::{self, Document, Loaded, Snapshot, ViewState};
use crate::terrain::{Grid, Terrain};
use crate::view::Look;
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The commands that make the sample landscape.
const SAMPLE: &str = include_str!("../../assets/sample.jsonl");

pub struct Opened {
    pub loaded: Loaded,
    /// Whether the camera is yet to be placed.
    pub frame: bool,
    /// The height of a level of an 8-bit map, whose steps the editor offers to remove.
    pub terrace: Option<f64>,
    pub sources: Sources,
}

/// The files that a terrain was opened from: one, a set of tiles, or none.
#[derive(Clone, Default)]
pub struct Sources(Arc<BTreeSet<PathBuf>>);

impl Sources {
    fn of(import: &Import) -> Self {
        Self(Arc::new(import.files().iter().filter_map(|file| file.canonicalize().ok()).collect()))
    }

    pub fn only(&self) -> Option<&Path> {
        self.0.first().filter(|_| self.0.len() == 1).map(PathBuf::as_path)
    }

    /// Fails if writing `path` would replace one of them.
    pub fn spare(&self, path: &Path) -> Result<()> {
        ensure!(
            !path.canonicalize().is_ok_and(|path| self.0.contains(&path)),
            "this would write over {}, which is the file that was opened; choose another name",
            path.display()
        );
        Ok(())
    }
}

impl Opening {
    pub(super) fn run(&self, context: &JobContext) -> Result<Opened> {
        match *self {
            Self::New { columns, rows, width, length, max_triangles } => {
                new(grid_of(columns, rows, width, length), max_triangles, &context.progress)
            }
            Self::Open(ref import) => open(import, context),
            Self::Sample {} => sample(context),
        }
    }
}

fn fresh(document: Document, view_state: ViewState, name: &str) -> Opened {
    let snapshot = Snapshot { document, view_state, name: name.into(), taken: std::time::SystemTime::now() };
    Opened {
        loaded: Loaded { snapshot, store: None, unsaved: false },
        frame: true,
        terrace: None,
        sources: Sources::default(),
    }
}

pub fn flat(grid: Grid) -> Document {
    Document { terrain: Terrain::flat(grid), look: Look::new([0.0, grid.extent().max_element() / 8.0]), georef: None }
}

fn new(asked: Grid, max_triangles: Option<u64>, progress: &Progress) -> Result<Opened> {
    let grid = asked.fitted(max_triangles)?;
    if grid != asked {
        progress.note(format!("{asked} is over the limit, so the grid shrank to {grid}"));
    }
    Ok(fresh(flat(grid), ViewState::default(), "Untitled"))
}

fn open(import: &Import, context: &JobContext) -> Result<Opened> {
    let name = files::stem(&import.path);
    if project::is_named(&import.path) {
        ensure!(
            *import == Import::of(&import.path),
            "import options are for heightmaps; a project opens as it was saved"
        );
        if let Some((show, (document, camera))) =
            context.show.as_ref().and_then(|show| Some((show, project::load_overview(&import.path)?)))
        {
            show(document, Some(camera));
        }
        let mut loaded = project::load(&import.path, &context.progress)?;
        if !loaded.unsaved {
            loaded.snapshot.name = name;
        }
        return Ok(Opened { loaded, frame: false, terrace: None, sources: Sources::of(import) });
    }
    let imported = import.run(&context.progress)?;
    let look = Look::new(imported.range.unwrap_or_else(|| imported.heights.span().pair()));
    let document = Document { terrain: Terrain::new(imported.grid, imported.heights), look, georef: imported.georef };
    let view_state = ViewState { range: imported.range, voids: imported.voids, ..ViewState::default() };
    Ok(Opened { terrace: imported.terrace, sources: Sources::of(import), ..fresh(document, view_state, &name) })
}

fn sample(context: &JobContext) -> Result<Opened> {
    let mut document = flat(Grid::metric(2, 2));
    let quiet = JobContext { progress: context.progress.clone(), backend: context.backend.clone(), show: None };
    for (_, command) in super::script::parse(SAMPLE)? {
        match command {
            Command::Opening(Opening::New { columns, rows, width, length, .. }) => {
                document = flat(grid_of(columns, rows, width, length))
            }
            Command::Edit(edit) => drop(edit.apply(&mut document, &quiet)?),
            other => bail!("the sample cannot hold `{}`", other.op()),
        }
    }
    Ok(fresh(document, ViewState::default(), "Sample"))
}

fn grid_of(columns: usize, rows: usize, width: Option<f64>, length: Option<f64>) -> Grid {
    let metric = Grid::metric(columns, rows);
    Grid { width: width.unwrap_or(metric.width), length: length.unwrap_or(metric.length), ..metric }
}
