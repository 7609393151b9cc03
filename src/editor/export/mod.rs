//! The `export` command: heights, maps and meshes.

mod maps;
mod mesh;

use super::{Sources, Workshop};
use crate::base::Progress;
use crate::base::files::{self, Batch};
use crate::formats::mesh::MeshFormat;
use crate::formats::write::{Format, Sheet, png};
use crate::formats::{EXPORT_EXTENSIONS, Engine, Layout, tile_path};
use crate::project::Document;
use crate::terrain::{Field, Grid, Plane, Rect, resample};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::DVec2;
use serde_json::{Value, json};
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
        Curvature,
        Mask,
        Holes,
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

/// One export under way.
struct Exporter<'a> {
    settings: &'a Export,
    document: &'a Document,
    shop: &'a Workshop,
    layout: Layout,
    batch: Batch,
    report: Value,
}

impl Export {
    /// `kept` is the range that the terrain was opened or last exported with. Returns the report and the next such.
    /// Only heights that are sent to their own name may replace `sources`.
    pub(super) fn run(
        &self,
        document: &Document,
        kept: Option<[f64; 2]>,
        sources: &Sources,
        shop: &Workshop,
    ) -> Result<(Value, Option<[f64; 2]>)> {
        let own = *document.terrain.grid();
        let grid = self.size.map_or(own, |[columns, rows]| Grid { columns, rows, ..own });
        let layout = Layout::new(grid, self.engine, self.tiles)?;
        let mut exporter = Exporter {
            settings: self,
            document,
            shop,
            layout,
            batch: Batch::default(),
            report: json!({ "files": [] }),
        };
        let mut kept = kept;
        match (MeshFormat::of(&self.path), Format::of(&self.path), self.map) {
            (Some(format), ..) => exporter.mesh(format)?,
            (_, Some(_), _) if self.max_error.is_some() => {
                anyhow::bail!("`max_error` is for meshes: .glb, .obj or .stl")
            }
            (_, Some(format), Some(map)) => exporter.map(map, format)?,
            (_, Some(format), None) => kept = exporter.heights(format, kept)?.or(kept),
            _ => anyhow::bail!("cannot export {}: use one of .{}", self.path.display(), EXPORT_EXTENSIONS.join(", .")),
        }
        shop.progress.check()?;
        let is_whole = exporter.layout.tiles == [1, 1] || sources.only().is_none();
        let named = exporter.cuts(&self.path)?.into_iter().map(|(file, _)| file);
        let meant: BTreeSet<PathBuf> = named.filter(|_| self.map.is_none() && is_whole).collect();
        exporter.batch.paths().filter(|path| !meant.contains(*path)).try_for_each(|path| sources.spare(path))?;
        let files = exporter.batch.commit()?;
        files.iter().for_each(|file| remove_derived(file, &shop.progress));
        exporter.report["files"] = files.iter().map(|path| path.to_string_lossy()).collect();
        Ok((exporter.report, kept))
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

impl Exporter<'_> {
    fn size(&self) -> (usize, usize) {
        (self.layout.grid.columns, self.layout.grid.rows)
    }

    fn sized(&self, field: &Field) -> Result<Field> {
        resample(field, self.size(), &self.shop.progress)
    }

    /// Each tile's file and vertices. Under a name that the user did not give, only an earlier export is replaced.
    fn cuts(&self, path: &Path) -> Result<Vec<(PathBuf, Rect)>> {
        let cut = |(x, y, rect)| {
            let file = if self.layout.tiles == [1, 1] { path.into() } else { tile_path(path, x, y) };
            ensure!(
                path == self.settings.path || !file.exists() || png::is_companion(&file),
                "this export would also write {}, which holds something else; move that file, or choose another name",
                file.display()
            );
            Ok((file, rect))
        };
        self.layout.cuts().map(cut).collect()
    }

    /// `NAME_suffix.png` beside the main file.
    fn beside(&self, suffix: &str) -> PathBuf {
        let suffix: String = suffix.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        self.settings.path.with_file_name(format!("{}_{suffix}.png", files::stem(&self.settings.path)))
    }

    fn write(&mut self, path: &Path, format: Format, values: &Field, range: [f64; 2]) -> Result<()> {
        let scale = self.document.terrain.grid().last() / self.layout.grid.last();
        let georef = self.document.georef.as_ref().map(|georef| georef.moved(DVec2::ZERO, scale));
        let engine = self.settings.engine.filter(|_| format == Format::Raw16);
        let companion = path != self.settings.path;
        for (path, rect) in self.cuts(path)? {
            let sheet = Sheet {
                values,
                grid: self.layout.grid,
                georef: georef.as_ref(),
                rect,
                tiles: self.layout.tiles,
                range,
                companion,
                engine,
            };
            sheet.write(&mut self.batch, &path, format, &self.shop.progress)?;
        }
        Ok(())
    }

    /// The given range if it holds `values`; otherwise `usual` if that does; otherwise their own.
    fn range(&self, values: &Field, usual: Option<[f64; 2]>) -> Result<[f64; 2]> {
        let [low, high] = values.span().pair();
        // Heights are `f32`, so one that was read from a range's end may lie a rounding outside it.
        let holds = |range: &[f64; 2]| {
            f64::from(range[0] as f32).min(range[0]) <= low && high <= f64::from(range[1] as f32).max(range[1])
        };
        if let Some(given @ [black, white]) = self.settings.range {
            ensure!(black < white, "the range must rise, and {black} to {white} does not");
            ensure!(
                holds(&given),
                "the range {black} to {white} would clip values that run from {} to {}; widen it or leave it out",
                low as f32,
                high as f32
            );
            return Ok(given);
        }
        Ok(usual.filter(holds).unwrap_or_else(|| {
            let least = if self.settings.map.is_some() { 1e-6 } else { 1.0 };
            let own = [low, high.max(low + least)];
            self.shop
                .progress
                .note(format!("black is {} and white is {}, the terrain's own range", own[0] as f32, own[1] as f32));
            own
        }))
    }

    fn heights(&mut self, format: Format, kept: Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
        let Export { engine, path, .. } = self.settings;
        engine.iter().try_for_each(|engine| engine.check_format(format))?;
        ensure!(
            format.is_integer() || self.settings.range.is_none(),
            "a float format holds metres, so it takes no range"
        );
        let heights = self.sized(self.document.terrain.surface())?;
        let chosen = format.is_integer().then(|| self.range(&heights, kept)).transpose()?;
        // An engine that divides by 65536 is told of a range one step wider, so that it reads the very same heights.
        // A range that the user gave is what they will type, so then the samples give way instead.
        let ([low, high], levels) = (chosen.unwrap_or([0.0, 1.0]), engine.map_or(65_535.0, Engine::levels));
        let stretched = |by: f64| [low, if by == 1.0 { high } else { low + (high - low) * by }];
        let (written, typed) = match self.settings.range {
            Some(given) => (stretched(65_535.0 / levels), given),
            None => ([low, high], stretched(levels / 65_535.0)),
        };
        self.write(path, format, &heights, written)?;
        if chosen.is_some() {
            self.report["range"] = json!(typed);
        }
        if let Some(engine) = engine {
            super::merge(&mut self.report, engine.values(&self.layout, typed));
            let Layout { grid, tiles } = self.layout;
            super::merge(&mut self.report, json!({ "columns": grid.columns, "rows": grid.rows, "tiles": tiles }));
            let weights = self.weights(*engine != Engine::Unreal);
            self.optional("weight maps", weights)?;
            self.holes()?;
        }
        Ok(chosen.map(|_| written))
    }

    /// With no holes a map is still written over an earlier export's, which would otherwise go on cutting them.
    fn holes(&mut self) -> Result<()> {
        let (terrain, path) = (&self.document.terrain, self.beside("holes"));
        let is_left_over = || self.cuts(&path).is_ok_and(|cuts| cuts.iter().any(|(file, _)| file.exists()));
        match terrain.plane(Plane::Holes).cloned().or_else(|| is_left_over().then(|| terrain.zeros())) {
            Some(holes) => self.write(&path, Format::Png, &self.sized(&holes)?, [0.0, 1.0]),
            None => Ok(()),
        }
    }

    /// Heights and geometry do not depend on a Vulkan driver, so what needs one is left out where there is none.
    fn optional<T>(&self, what: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is::<super::NoDriver>() => {
                self.shop.progress.note(format!("the {what} could not be made: {error:#}"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
