//! The `export` command: heights, maps and meshes.

mod heights;
mod lines;
mod maps;
mod materials;
mod mesh;
mod range;
mod scatter;

use super::edits::Workbench;
use super::{JobContext, Sources};
use crate::base::Progress;
use crate::base::files::{self, Batch};
use crate::formats::mesh::MeshFormat;
use crate::formats::write::{self, Format, RasterExport};
use crate::formats::{EXPORT_EXTENSIONS, Engine, EngineValues, Layout, Record, set_files, tile_path};
use crate::landform::Regrid;
use crate::landform::rules::{Rule, RuleSource};
use crate::project::Document;
use crate::stack::{Effort, Results};
use crate::terrain::{Beyond, Channel, Field, Grid, Rect, Terrain, resample, resample_spaced};
use crate::{choice, settings};
use anyhow::{Result, bail, ensure};
use glam::{DVec2, DVec3, I64Vec2};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

choice! {
    pub enum Map {
        Colour,
        /// One grey image for each material.
        Weights,
        /// Green points north, as OpenGL, Unity and Godot expect, unless the engine is Unreal.
        Normal,
        /// Green points south, as Unreal expects.
        NormalDirectx,
        Slope,
        Occlusion,
        Flow,
        Wear,
        Deposit,
        Strata,
        Curvature,
        /// The mask that protects, or with `where` the share that those rules give.
        Mask,
        Holes,
        /// The depth of the sea, lakes and rivers, which is 0 on dry land.
        Water,
        WaterMask,
        /// The way that water flows in red and green, as in `normal`, and its speed in blue.
        Current,
        /// One grey image for each road.
        Roads,
        /// The lines of roads and rivers and the shores of lakes, as .json or .csv.
        Splines,
        /// Every plant and rock, as .csv or as a .glb with instancing.
        Scatter,
        /// One grey image for each scatter.
        Density,
    }
}

settings! {
    /// Writes the heights, a map or a mesh. The extension chooses the format.
    #[schemars(extend("required" = ["path"]))]
    pub struct Export {
        #[schemars(extend("x-hidden" = true))]
        path: PathBuf = PathBuf::new(),
        /// Resamples to a size that the engine accepts, and writes its weight maps too.
        #[schemars(extend("x-unset" = "None"))]
        engine: Option<Engine> = None,
        /// Writes this map in place of the heights.
        #[schemars(extend("x-unset" = "Heights"))]
        map: Option<Map> = None,
        /// The rules of a `mask` map. They read the finished ground.
        #[serde(rename = "where")]
        #[schemars(length(max = 256), extend("x-hidden" = true))]
        rules: Vec<Rule> = Vec::new(),
        /// The values of black and white.
        #[schemars(inner(range(min = -1e12, max = 1e12)), extend("x-unit" = "m", "examples" = [[0, 500]]))]
        range: Option<[f64; 2]> = None,
        /// The columns and rows to resample to.
        #[schemars(inner(range(min = 2, max = 65_537)), extend("examples" = [[1025, 1025]]))]
        size: Option<[usize; 2]> = None,
        /// The number of files across and down.
        #[schemars(inner(range(min = 1, max = 256)), extend("examples" = [[2, 2]], "x-unset" = "One file"))]
        tiles: Option<[usize; 2]> = None,
        /// How far a mesh may be from any vertex. 0 gives the full grid.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [0.01, 20], "x-unit" = "m"))]
        max_error: Option<f64> = None,
    }
}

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

/// One export under way.
struct Exporter<'a> {
    settings: &'a Export,
    document: &'a Document,
    /// The stack, worked out for this export.
    terrain: Terrain,
    context: &'a JobContext,
    layout: Layout,
    batch: Batch,
    report: ExportReport,
    /// Names under which an earlier export's files, if this one does not replace them, would be imported with its own.
    superseded: Vec<PathBuf>,
}

impl Map {
    /// Whether it is a set of files beside the name that was given.
    fn is_beside(self) -> bool {
        matches!(self, Self::Weights | Self::Roads | Self::Density)
    }

    pub fn usual_extension(self) -> &'static str {
        match self {
            Self::Splines => "json",
            Self::Scatter => "csv",
            _ => "png",
        }
    }
}

impl Export {
    /// Whether both write the same files.
    pub fn writes_the_files_of(&self, other: &Self) -> bool {
        let set = |export: &Self| export.map.filter(|map| map.is_beside());
        self.path == other.path && set(self) == set(other)
    }

    /// `kept` is the range that the terrain was opened or last exported with. Returns the report and the next such.
    /// Only heights that are sent to their own name may replace `sources`.
    pub(super) fn run(
        &self,
        bench: &mut Workbench,
        mut kept: Option<[f64; 2]>,
        sources: &Sources,
        context: &JobContext,
    ) -> Result<(ExportReport, Option<[f64; 2]>)> {
        let own = *bench.document.stack.grid();
        let grid = self.size.map_or(own, |[columns, rows]| Grid { columns, rows, ..own });
        let layout = Layout::new(grid, self.engine, self.tiles)?;
        let is_known = EXPORT_EXTENSIONS.contains(&files::extension(&self.path).as_str());
        ensure!(is_known, "cannot export {}: use one of .{}", self.path.display(), EXPORT_EXTENSIONS.join(", ."));
        ensure!(self.rules.is_empty() || self.map == Some(Map::Mask), "`where` is for the `mask` map");
        let is_whole = self.tiles.is_none() && self.range.is_none() && self.max_error.is_none();
        ensure!(
            is_whole || !matches!(self.map, Some(Map::Splines | Map::Scatter)),
            "splines and scatter are one file of points, so they take no `tiles`, `range` or `max_error`"
        );
        bench.document.stack.needs_flow |= self.rules.iter().any(|rule| rule.by == RuleSource::Flow);
        let terrain = build(bench, layout.covered, &context.progress)?;
        let mut exporter = Exporter {
            settings: self,
            document: &bench.document,
            terrain,
            context,
            layout,
            batch: Batch::default(),
            report: ExportReport::default(),
            superseded: Vec::new(),
        };
        match (MeshFormat::of(&self.path), Format::of(&self.path), self.map) {
            (.., Some(Map::Splines)) => exporter.splines()?,
            (.., Some(Map::Scatter)) => exporter.scatter()?,
            (Some(format), ..) => exporter.mesh(format)?,
            (_, Some(_), _) if self.max_error.is_some() => bail!("`max_error` is for meshes: .glb, .obj or .stl"),
            (_, Some(format), Some(map)) => exporter.map(map, format)?,
            (_, Some(format), None) => kept = exporter.heights(format, kept)?.or(kept),
            (None, None, _) => bail!("a .csv or a .json holds the `map` `splines` or `scatter`; choose one"),
        }
        context.progress.check()?;
        Ok((exporter.commit(sources)?, kept))
    }
}

/// The terrain with its live layers worked out on this many columns and rows.
fn build(bench: &mut Workbench, (columns, rows): (usize, usize), progress: &Progress) -> Result<Terrain> {
    let stack = &bench.document.stack;
    let grid = Grid { columns, rows, ..*stack.grid() };
    if grid == *stack.grid() || !stack.is_live() {
        return bench.terrain(progress);
    }
    let stack = stack.regridded(&Regrid::resampling(stack.grid(), grid), progress)?;
    Ok(Results::default().evaluate(&stack, Effort::Final, None, progress)?.terrain)
}

/// GIS programs keep statistics, overviews and a mask beside a raster, and would show those in place of a new file's own.
fn remove_derived(file: &Path, progress: &Progress) {
    for derived in ["aux.xml", "ovr", "msk"].into_iter().filter_map(|ending| files::beside(file, ending)) {
        if std::fs::remove_file(&derived).is_ok() {
            progress.note(format!("removed {}, which described the file that was replaced", derived.display()));
        }
    }
}

impl Exporter<'_> {
    fn commit(mut self, sources: &Sources) -> Result<ExportReport> {
        let (settings, progress) = (self.settings, &self.context.progress);
        let mut meant = BTreeSet::new();
        if settings.map.is_none() && (self.layout.tiles == [1, 1] || sources.only().is_none()) {
            meant.extend(self.cuts(&self.layout, &settings.path)?.into_iter().map(|(file, _)| file));
        }
        self.batch.paths().filter(|path| !meant.contains(*path)).try_for_each(|path| sources.spare(path))?;
        let files = self.batch.commit()?;
        files.iter().for_each(|file| remove_derived(file, progress));
        let written: BTreeSet<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
        for name in &self.superseded {
            let is_ours = if *name == settings.path { write::is_export } else { write::is_companion };
            let is_left = |file: &PathBuf| file.canonicalize().is_ok_and(|file| !written.contains(&file));
            for file in set_files(name).into_iter().filter(is_left) {
                if is_ours(&file) && sources.spare(&file).is_ok() && std::fs::remove_file(&file).is_ok() {
                    std::fs::remove_file(Record::sidecar(&file)).ok();
                    progress.note(format!("removed {}, which an earlier export left", file.display()));
                }
            }
        }
        self.report.files = files.iter().map(|path| path.to_string_lossy().into()).collect();
        Ok(self.report)
    }

    /// A field of the terrain, on the export's grid.
    fn sized(&self, field: &Field, beyond: Beyond) -> Result<Field> {
        let (own, layout, progress) = (self.terrain.grid(), &self.layout, &self.context.progress);
        if layout.grid.extent().abs_diff_eq(own.extent(), 1e-9 * own.width) {
            return resample(field, layout.size(), progress);
        }
        let covered = resample_spaced(field, layout.covered, layout.grid.cell() / own.cell(), progress)?;
        covered.window(I64Vec2::ZERO, layout.size(), beyond, progress)
    }

    fn surface(&self) -> Result<Field> {
        self.sized(self.terrain.surface(), Beyond::Continued)
    }

    fn channel(&self, channel: Channel) -> Result<Field> {
        let terrain = &self.terrain;
        self.sized(terrain.channel(channel).unwrap_or(&terrain.grid().zeros()), Beyond::Zero)
    }

    /// Each tile's file and vertices. Under a name that the user did not give, only an earlier export is replaced.
    fn cuts(&self, layout: &Layout, path: &Path) -> Result<Vec<(PathBuf, Rect)>> {
        // Unity sorts by name, so there 2 must come before 10.
        let most = layout.tiles[0].max(layout.tiles[1]) - 1;
        let digits = if self.settings.engine == Some(Engine::Unity) { most.to_string().len() } else { 1 };
        let named = |cut: crate::formats::Cut| {
            let file = if layout.tiles == [1, 1] { path.into() } else { tile_path(path, cut.place, digits) };
            ensure!(
                path == self.settings.path || !file.exists() || write::is_companion(&file),
                "this export would also write {}, which holds something else; move that file, or choose another name",
                file.display()
            );
            Ok((file, cut.rect))
        };
        layout.cuts().map(named).collect()
    }

    /// `NAME_suffix.png` beside the main file.
    fn beside(&self, suffix: &str) -> PathBuf {
        let suffix: String = suffix.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        self.settings.path.with_file_name(format!("{}_{suffix}.png", files::stem(&self.settings.path)))
    }

    /// A file beside the main one for each of `names`. No two differ only in case, and none is that of the holes.
    fn each_beside<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let mut taken = vec![folded(&self.beside("holes"))];
        let mut paths = Vec::new();
        for (index, name) in names.enumerate() {
            let mut name = name.to_owned();
            while taken.contains(&folded(&self.beside(&name))) {
                name = format!("{name}-{index}");
            }
            taken.push(folded(&self.beside(&name)));
            paths.push(self.beside(&name));
        }
        paths
    }

    /// A point in the axes and the units of the engine, if there is one.
    fn point(&self, own: DVec3) -> DVec3 {
        self.settings.engine.map_or(own, |engine| engine.point(&self.layout, self.terrain.grid().extent(), own))
    }

    fn write(&mut self, layout: Layout, path: &Path, format: Format, values: &Field, range: [f64; 2]) -> Result<()> {
        let scale = layout.grid.cell() / self.document.stack.grid().cell();
        let georef = self.document.georef.as_ref().map(|georef| georef.moved(DVec2::ZERO, scale));
        let engine = if format == Format::Raw16 { self.settings.engine } else { None };
        let companion = path != self.settings.path;
        for (path, rect) in self.cuts(&layout, path)? {
            let raster = RasterExport { values, layout, georef: georef.as_ref(), rect, range, companion, engine };
            raster.write(&mut self.batch, &path, format, &self.context.progress)?;
        }
        Ok(())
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
