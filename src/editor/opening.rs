//! The ways that work begins: a new grid, a heightmap, a project or the sample.

use super::edits::Workbench;
use super::library::{LANDSCAPES, SAMPLE};
use super::{JobContext, Opening, Sources};
use crate::base::schema::title;
use crate::base::{Progress, files};
use crate::formats::Import;
use crate::project::{self, Document, Loaded, Snapshot, ViewState};
use crate::stack::{Results, Stack};
use crate::terrain::{Channel, Grid, Terrain};
use crate::view::Look;
use anyhow::{Context, Result, ensure};

pub struct Opened {
    pub loaded: Loaded,
    pub results: Results,
    /// Whether the camera is yet to be placed.
    pub frame: bool,
    /// Whether it has its own way of drawing the viewport, as a project has.
    pub has_view: bool,
    /// The height of a level of an 8-bit map, whose steps the editor offers to remove.
    pub terrace: Option<f64>,
    pub sources: Sources,
}

impl Opening {
    /// Returns what was opened, and its first picture.
    pub(super) fn run(&self, context: &JobContext) -> Result<(Opened, Terrain)> {
        let mut opened = self.read(context)?;
        let Snapshot { document, kept, .. } = &mut opened.loaded.snapshot;
        let mut bench = Workbench { document: document.clone(), results: std::mem::take(&mut opened.results) };
        if !kept.is_empty() {
            bench.results = Results::restored(&document.stack, std::mem::take(kept), &context.progress)?;
        }
        let terrain = bench.begin(context.into())?;
        opened.results = bench.results;
        Ok((opened, terrain))
    }

    fn read(&self, context: &JobContext) -> Result<Opened> {
        match *self {
            Self::New { columns, rows, width, length, max_triangles } => {
                new(grid_of(columns, rows, width, length), max_triangles, &context.progress)
            }
            Self::Open(ref import) => open(import, context),
            Self::Sample { ref name, side } => sample(name.as_deref(), side, context),
        }
    }
}

fn fresh(document: Document, view_state: ViewState, name: &str) -> Opened {
    let snapshot = Snapshot::new(document, view_state, name.into());
    Opened {
        loaded: Loaded { snapshot, store: None, unsaved: false },
        results: Results::default(),
        frame: true,
        has_view: false,
        terrace: None,
        sources: Sources::default(),
    }
}

pub fn flat(grid: Grid) -> Document {
    Document::new(Stack::new(grid, grid.zeros()), Look::new([0.0, grid.extent().max_element() / 8.0]), None)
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
        if let Some(show) = &context.show
            && let Some(overview) = project::load_overview(&import.path)
        {
            show(overview);
        }
        let mut loaded = project::load(&import.path, &context.progress)?;
        if !loaded.unsaved {
            loaded.snapshot.name = name;
        }
        return Ok(Opened {
            loaded,
            results: Results::default(),
            frame: false,
            has_view: true,
            terrace: None,
            sources: Sources::of(import),
        });
    }
    let imported = import.run(&context.progress)?;
    let look = Look::new(imported.range.unwrap_or_else(|| imported.heights.span().pair()));
    let mut document = Document::new(Stack::new(imported.grid, imported.heights), look, imported.georef);
    document.stack.set_channel(Channel::Holes, imported.holes);
    let view_state = ViewState { range: imported.range, voids: imported.voids, ..ViewState::default() };
    Ok(Opened { terrace: imported.terrace, sources: Sources::of(import), ..fresh(document, view_state, &name) })
}

fn sample(name: Option<&str>, side: Option<usize>, context: &JobContext) -> Result<Opened> {
    let find = |name| {
        LANDSCAPES
            .find(name)
            .with_context(|| format!("no landscape is called `{name}`; there are {}", LANDSCAPES.names().join(", ")))
    };
    let entry = name.map_or(Ok(SAMPLE), find)?;
    let (bench, camera) = entry.run(side, context.into())?;
    let frame = camera.is_none();
    let view_state = ViewState { camera: camera.unwrap_or_default(), ..ViewState::default() };
    Ok(Opened { results: bench.results, frame, ..fresh(bench.document, view_state, &title(entry.name)) })
}

pub(super) fn grid_of(columns: usize, rows: usize, width: Option<f64>, length: Option<f64>) -> Grid {
    let metric = Grid::metric(columns, rows);
    Grid { width: width.unwrap_or(metric.width), length: length.unwrap_or(metric.length), ..metric }
}
