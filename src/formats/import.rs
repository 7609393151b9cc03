//! From a file's samples to a terrain in metres: units, cell size and voids.

use super::read::{self, Decoded, Units};
use super::system::System;
use super::voids::{self, LARGEST};
use super::{Georef, Sample, tile_set};
use crate::base::Progress;
use crate::terrain::{Field, Grid, Orientation};
use crate::{choice, settings};
use anyhow::{Context, Result, ensure};
use glam::DVec2;
use std::{collections::BTreeMap, path::PathBuf};

pub const HEIGHTMAP_EXTENSIONS: &[&str] =
    &["png", "tif", "tiff", "exr", "raw", "r8", "r16", "r32", "hgt", "asc", "ter", "jpg", "jpeg", "bmp", "tga", "pgm"];

choice! {
    /// How a picture's channels hold a height.
    pub enum Encoding {
        Grey,
        /// Mapbox Terrain-RGB.
        TerrainRgb,
        Terrarium,
        /// 24 bits, with red the highest.
        Packed24,
    }
}

settings! {
    /// Opens a project or a heightmap. The options correct what is detected.
    #[schemars(extend("required" = ["path"]))]
    pub struct Import {
        #[schemars(extend("x-hidden" = true))]
        path: PathBuf = PathBuf::new(),
        /// The heights of black and white, or of 0.0 and 1.0.
        #[schemars(inner(range(min = -1e9, max = 1e9)), extend("x-unit" = "m", "examples" = [[0, 500]]))]
        range: Option<[f64; 2]> = None,
        /// The distance between samples.
        #[schemars(range(min = 1e-6, max = 1e7), extend("x-soft" = [0.1, 100], "x-unit" = "m"))]
        cell: Option<f64> = None,
        /// The columns and rows of a RAW file.
        #[schemars(extend("examples" = [[1025, 1025]]))]
        grid: Option<[usize; 2]> = None,
        /// The sample type of a RAW file.
        sample: Option<Sample> = None,
        encoding: Option<Encoding> = None,
        /// Multiplies the heights, such as by 0.3048 for feet.
        #[schemars(range(min = -1e6, max = 1e6), extend("x-soft" = [0.1, 10]))]
        height_scale: Option<f64> = None,
        /// Swaps north and south.
        flip: bool = false,
        /// Joins the file with the others named like it, as NAME_x0_y0, NAME_x1_y0 and so on.
        tile_set: bool = false,
    }
}

pub struct Imported {
    pub grid: Grid,
    pub heights: Field,
    /// The heights of black and white, if the file has such.
    pub range: Option<[f64; 2]>,
    pub georef: Option<Georef>,
    pub voids: usize,
    /// The height of one level, if the file has only 256.
    pub terrace: Option<f64>,
}

impl Import {
    pub fn of(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn run(&self, progress: &Progress) -> Result<Imported> {
        let opened = self.decode(progress).and_then(|decoded| self.measure(decoded, progress));
        opened.with_context(|| format!("cannot open {}", self.path.display()))
    }

    /// The file's values from 0 to 1, from black to white where it has those: for masks and weight maps.
    pub fn shares(&self, progress: &Progress) -> Result<Field> {
        let Decoded { mut values, units, .. } =
            self.decode(progress).with_context(|| format!("cannot open {}", self.path.display()))?;
        let white = if let Units::Levels(white) = units { white as f32 } else { values.span().high.max(1.0) };
        values.update(|value| crate::base::lesser(crate::base::greater(value / white, 0.0), 1.0));
        Ok(values)
    }

    fn tiles(&self) -> BTreeMap<[usize; 2], PathBuf> {
        let is_plain_name = !self.path.exists() && tile_set::split(&self.path).is_none();
        if self.tile_set || is_plain_name { tile_set::find(&self.path) } else { BTreeMap::new() }
    }

    /// The file that it reads, or each tile of the set.
    pub fn files(&self) -> Vec<PathBuf> {
        let tiles = self.tiles();
        if tiles.is_empty() { vec![self.path.clone()] } else { tiles.into_values().collect() }
    }

    fn decode(&self, progress: &Progress) -> Result<Decoded> {
        if let Some([low, high]) = self.range {
            ensure!(low != high, "the two ends of the range are both {low}");
        }
        ensure!(self.height_scale != Some(0.0), "a height scale of 0 would flatten it");
        let tiles = self.tiles();
        if tiles.is_empty() {
            ensure!(!self.tile_set || !self.path.exists(), "it is not one of a set named like NAME_x0_y0");
            return read::file(&self.path, self, progress);
        }
        let read = |(at, path): (_, PathBuf)| {
            Ok((at, read::file(&path, self, progress).with_context(|| path.display().to_string())?))
        };
        tile_set::join(tiles.into_iter().map(read).collect::<Result<_>>()?, progress)
    }

    fn measure(&self, decoded: Decoded, progress: &Progress) -> Result<Imported> {
        let Decoded { mut values, units, extent, mut georef, range: recorded, height_unit_known, .. } = decoded;
        let metric = Grid::metric(values.columns(), values.rows());
        match units {
            Units::Levels(_) => {}
            Units::Exact => values.update(
                #[inline(always)]
                |value| if value.abs() <= LARGEST { value } else { f32::NAN },
            ),
            _ => voids::mark(&mut values, progress)?,
        }
        let differs = |georef: &mut Georef| {
            self.cell.is_some_and(|cell| (georef.cell(metric.rows) / cell - 1.0).abs().max_element() > 1e-6)
        };
        if georef.take_if(differs).is_some() {
            progress.note(
                "with a cell size of its own the terrain no longer fits its place, so its georeferencing was dropped",
            );
        }
        if let Some(georef) = &georef
            && extent.is_none()
        {
            note_guesses(
                georef,
                height_unit_known || self.height_scale.is_some() || matches!(units, Units::Levels(_)),
                progress,
            );
        }
        let voids = voids::fill(&mut values)?;
        if voids > 0 {
            progress.note(format!("filled {voids} voids from their surroundings"));
        }
        let known_extent = self
            .cell
            .map(|cell| metric.last() * cell)
            .or(extent)
            .or(georef.as_ref().map(|georef| georef.cell(metric.rows) * metric.last()));
        let longer = known_extent.unwrap_or(metric.extent()).max_element();

        let raw = values.span();
        let about_unit = |slack: f32| raw.low >= -slack && raw.high <= 1.0 + slack;
        let white = match units {
            Units::Levels(white) => Some(white),
            Units::Metres { white: Some(white) } if self.range.is_some() => Some(white),
            Units::Float if about_unit(0.25) => Some(1.0),
            _ => (self.range.is_some() && about_unit(1.0)).then_some(1.0),
        };
        if white.is_none() && self.range.is_some() {
            progress.note("the file is in metres, so the range was not used");
        }
        let scale = self.height_scale.unwrap_or(1.0);
        let range = white.map(|_| {
            let range = self.range.or(recorded).unwrap_or_else(|| {
                progress.note(format!(
                    "the file has no units: black is 0 m and white is {} m; set `--range LOW HIGH` to change that",
                    longer / 8.0
                ));
                [0.0, longer / 8.0]
            });
            range.map(|end| end * scale)
        });
        let (offset, step) = white.zip(range).map_or((0.0, scale), |(white, [low, high])| (low, (high - low) / white));
        let reach = raw.pair().map(|end| (offset + end * step).abs());
        ensure!(reach.iter().all(|height| *height <= LARGEST.into()), "its heights come to more than {LARGEST:e} m");
        if (offset, step) != (0.0, 1.0) {
            values.update(
                #[inline(always)]
                |value| (offset + f64::from(value) * step) as f32,
            );
        }

        let relief = f64::from(raw.size()) * step.abs();
        let extent = known_extent.unwrap_or_else(|| match relief > longer {
            true => {
                let cell = (8.0 * relief).min(1e8) / longer;
                progress.note(format!("the file has no cell size: {cell:.3} m makes the relief an eighth of the longer side; set `--cell METRES` to change that"));
                (metric.last() * cell).min(DVec2::splat(1e8))
            }
            false => metric.last(),
        });
        let grid = Grid { width: extent.x, length: extent.y, ..metric }
            .checked()
            .context("its cell size is not usable; set `--cell METRES`")?;
        if self.flip {
            values = values.oriented(Orientation::FLIPPED, progress)?;
        }
        values.mend_padding();
        let terrace = (white == Some(255.0) && raw.size() > 0.0).then_some(step.abs());
        if terrace.is_some() {
            progress.note("the file has at most 256 levels; the `deterrace` filter removes their steps");
        }
        let range = if white == Some(1.0) { None } else { range };
        let range = range.map(|[a, b]| [a.min(b), a.max(b)]).filter(|[low, high]| low < high);
        Ok(Imported { grid, heights: values, range, georef, voids, terrace })
    }
}

/// Tells the user where the size of the ground is not simply what the file says.
fn note_guesses(georef: &Georef, height_unit_known: bool, progress: &Progress) {
    let cure = "set `--cell METRES` to change that";
    match (georef.named_system(), georef.system()) {
        (None, system) if georef.step[0] < 1.0 => {
            let unit = if matches!(system, System::Globe(..)) { "degrees" } else { "metres" };
            progress.note(format!("the file names no coordinate system, and its cell size is taken as {unit}; {cure}"));
        }
        (_, System::WebMercator) => {
            progress.note(format!("a Web Mercator map is stretched, so its cells are given their size on the ground; {cure}"));
        }
        (_, System::Plane(unit)) if (0.3..0.31).contains(&unit) && !height_unit_known => progress.note(
            "the map is in feet but the heights have no unit, and are taken as metres; set `--height-scale 0.3048` to read them as feet",
        ),
        _ => {}
    }
}
