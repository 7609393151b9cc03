//! The `export` command: heights, maps and meshes.

mod build;
mod heights;
mod lines;
mod maps;
mod materials;
mod mesh;
mod range;
mod scatter;
mod scripts;
mod source;

pub use build::Build;

use super::edits::Workbench;
use super::{JobContext, Sources};
use crate::base::Progress;
use crate::base::files::{self, Batch};
use crate::formats::mesh::MeshFormat;
use crate::formats::write::{self, Format, RasterExport, Values};
use crate::formats::{Cut, Engine, EngineValues, Import, Layout, Record, set_files, tile_path};
use crate::landform::rules::RuleSource;
use crate::project::{Document, Export, Map};
use crate::terrain::{Field, Rect, Terrain};
use crate::view::Look;
use anyhow::{Result, ensure};
use glam::{DVec2, DVec3};
use scripts::TileFiles;
use serde::Serialize;
use source::{Part, Reads, Source};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What an export wrote, and what to type into the engine that it is for.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ExportReport {
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    #[serde(flatten)]
    pub engine: Option<EngineReport>,
    #[serde(flatten)]
    pub mesh: Option<MeshReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub materials: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct EngineReport {
    #[serde(flatten)]
    pub values: EngineValues,
    pub columns: usize,
    pub rows: usize,
    pub tiles: [usize; 2],
    pub positions: Vec<Position>,
    /// What the engine's script needs beside those.
    #[serde(skip)]
    extent: DVec2,
    #[serde(skip)]
    span: [f64; 2],
    #[serde(skip)]
    tile_files: Vec<TileFiles>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Position {
    pub file: String,
    pub position: Vec<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MeshReport {
    pub triangles: usize,
    pub max_error: f64,
}

/// The files of an export, or of a whole build, until they take their names together.
#[derive(Default)]
struct Writing {
    batch: Batch,
    /// The only tile that is wanted of each set.
    tile: Option<[usize; 2]>,
    /// Heights that were sent to their own name, each with whether it is a tile. One file may replace the one that
    /// was opened, and tiles may replace tiles.
    meant: BTreeSet<(PathBuf, bool)>,
    /// Names under which an earlier export's files, if they are not replaced, would be imported with these. Each comes
    /// with the test of whether a file is an export's.
    superseded: Vec<(PathBuf, Ownership)>,
}

type Ownership = fn(&Path) -> bool;

/// One export under way.
struct Exporter<'a> {
    settings: &'a Export,
    document: &'a Document,
    /// The document's, with each rule's limits taken from the whole terrain.
    look: &'a Look,
    source: &'a Source,
    context: &'a JobContext,
    layout: Layout,
    writing: &'a mut Writing,
    report: ExportReport,
}

impl Export {
    /// `kept` is the range that the terrain was opened or last exported with. Returns the report and the next such.
    pub(super) fn run(
        &self,
        bench: &mut Workbench,
        kept: Option<[f64; 2]>,
        sources: &Sources,
        context: &JobContext,
    ) -> Result<(ExportReport, Option<[f64; 2]>)> {
        let size = self.layout(bench.document.stack.grid())?.covered;
        self.prepare(bench);
        let source = Source::of(bench, size, files::folder_of(&self.path), &context.progress)?;
        self.run_on(&bench.document, &source, kept, sources, context)
    }

    /// Writes a large file's heights without holding them all. None if that needs the whole map, or gains nothing.
    pub(super) fn stream_from(&self, import: &Import, context: &JobContext) -> Result<Option<ExportReport>> {
        let is_plain = self.map.is_none() && self.engine.is_none() && self.size.is_none() && self.is_raster();
        let spool = || import.spool(files::folder_of(&self.path), &context.progress);
        let Some(spooled) = is_plain.then(spool).transpose()?.flatten() else { return Ok(None) };
        let (grid, kept) = (spooled.grid, spooled.range);
        let document = Document { georef: spooled.georef.clone(), ..super::opening::flat(grid) };
        let source = Source::Spooled(spooled.into(), Terrain::new(grid, grid.zeros()));
        Ok(Some(self.run_on(&document, &source, kept, &Sources::of(import), context)?.0))
    }

    fn run_on(
        &self,
        document: &Document,
        source: &Source,
        kept: Option<[f64; 2]>,
        sources: &Sources,
        context: &JobContext,
    ) -> Result<(ExportReport, Option<[f64; 2]>)> {
        let mut writing = Writing::default();
        let (report, kept) = self.write(document, source, kept, &mut writing, context)?;
        Ok((ExportReport { files: writing.commit(sources, &context.progress)?, ..report }, kept))
    }

    /// Asks the stack for what its rules read.
    fn prepare(&self, bench: &mut Workbench) {
        bench.document.stack.needs_flow |= self.rules.iter().any(|rule| rule.by == RuleSource::Flow);
    }

    fn write(
        &self,
        document: &Document,
        source: &Source,
        mut kept: Option<[f64; 2]>,
        writing: &mut Writing,
        context: &JobContext,
    ) -> Result<(ExportReport, Option<[f64; 2]>)> {
        let (layout, overview) = (self.layout(document.stack.grid())?, source.overview());
        let mut look = document.look.clone();
        look.rules_mut().for_each(|rule| *rule = rule.limited(overview.grid(), overview.surface()));
        let report = ExportReport::default();
        let mut exporter = Exporter { settings: self, document, look: &look, source, context, layout, writing, report };
        match (MeshFormat::of(&self.path), Format::of(&self.path), self.map) {
            (.., Some(Map::Splines)) => exporter.splines()?,
            (.., Some(Map::Scatter)) => exporter.scatter()?,
            (Some(format), ..) => exporter.mesh(format)?,

            (_, Some(format), Some(map)) => exporter.map(map, format)?,
            (_, Some(format), None) => kept = exporter.heights(format, kept)?.or(kept),
            (None, None, _) => unreachable!("the layout has refused it"),
        }
        Ok((exporter.report, kept))
    }
}

impl Writing {
    /// Returns the files' names.
    fn commit(self, sources: &Sources, progress: &Progress) -> Result<Vec<String>> {
        progress.unpin();
        progress.check()?;
        let is_meant = |path: &Path| self.meant.contains(&(path.into(), sources.only().is_none()));
        self.batch.paths().filter(|path| !is_meant(path)).try_for_each(|path| sources.spare(path))?;
        let files = self.batch.commit()?;
        files.iter().for_each(|file| remove_derived(file, progress));
        let written: BTreeSet<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
        let superseded = if self.tile.is_some() { Vec::new() } else { self.superseded };
        for (name, is_ours) in superseded {
            let is_left = |file: &PathBuf| file.canonicalize().is_ok_and(|file| !written.contains(&file));
            for file in set_files(&name).into_iter().filter(is_left) {
                if is_ours(&file) && sources.spare(&file).is_ok() && std::fs::remove_file(&file).is_ok() {
                    std::fs::remove_file(Record::sidecar(&file)).ok();
                    progress.note(format!("removed {}, which an earlier export left", file.display()));
                }
            }
        }
        Ok(files.iter().map(|path| path.to_string_lossy().into()).collect())
    }
}

/// GIS programs keep statistics, overviews and a mask beside a raster, and would show those in place of a new file's own.
fn remove_derived(file: &Path, progress: &Progress) {
    for derived in ["aux.xml", "ovr", "msk"].into_iter().filter_map(|ending| files::beside(file, ending)) {
        if std::fs::remove_file(&derived).is_ok() {
            progress.note(format!("removed {}, which described the file that was replaced", derived.display()));
        }
    }
}

impl<'a> Exporter<'a> {
    /// A map on the export's grid.
    fn values(&self, reads: Reads, map: impl Fn(&Part) -> Result<Field> + 'a) -> Result<Values<'a>> {
        self.source.values(self.layout, reads, &self.context.progress, map)
    }

    /// The file of one tile of the set that `path` names.
    fn file_of(&self, path: &Path, cut: Cut) -> PathBuf {
        // Unity sorts by name, so there 2 must come before 10.
        let most = self.layout.tiles[0].max(self.layout.tiles[1]) - 1;
        let digits = if self.settings.engine == Some(Engine::Unity) { most.to_string().len() } else { 1 };
        if self.layout.tiles == [1, 1] { path.into() } else { tile_path(path, cut.place, digits) }
    }

    /// Each wanted tile's file and vertices. Under a name that the user did not give, only an earlier export is replaced.
    fn cuts(&self, layout: &Layout, path: &Path) -> Result<Vec<(PathBuf, Rect)>> {
        let named = |cut: Cut| {
            let file = self.file_of(path, cut);
            ensure!(
                path == self.settings.path || !file.exists() || write::is_companion(&file),
                "this export would also write {}, which holds something else; move that file, or choose another name",
                file.display()
            );
            Ok((file, cut.rect))
        };
        layout.cuts().filter(|cut| self.writing.tile.is_none_or(|tile| tile == cut.place)).map(named).collect()
    }

    fn write(&mut self, layout: Layout, path: &Path, format: Format, values: &Values, range: [f64; 2]) -> Result<()> {
        let scale = layout.grid.cell() / self.document.stack.grid().cell();
        let georef = self.document.georef.as_ref().map(|georef| georef.moved(DVec2::ZERO, scale));
        let engine = if format == Format::Raw16 { self.settings.engine } else { None };
        let companion = path != self.settings.path;
        for (path, rect) in self.cuts(&layout, path)? {
            let raster = RasterExport { values, layout, georef: georef.as_ref(), rect, range, companion, engine };
            raster.write(&mut self.writing.batch, &path, format, &self.context.progress)?;
        }
        Ok(())
    }

    /// A point in the axes and the units of the engine, if there is one.
    fn point(&self, own: DVec3) -> DVec3 {
        self.settings.engine.map_or(own, |engine| engine.point(&self.layout, self.source.grid().extent(), own))
    }

    /// Heights and geometry do not depend on a Vulkan driver, so what needs one is left out where there is none.
    fn optional<T>(&self, what: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is::<super::NoDriver>() => {
                self.context.progress.note(format!("the {what} could not be made: {error:#}"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
