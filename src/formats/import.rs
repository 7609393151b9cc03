//! From a file's samples to a terrain in metres: units, cell size and voids.

use super::read::{self, Decoded, Part, Units};
use super::system::System;
use super::voids::{self, Filling, LARGEST, Voids};
use super::{Georef, Sample, tile_set};
use crate::base::Progress;
use crate::terrain::{Beyond, Field, Grid, MAX_HEIGHT, Orientation, Rect, Span};
use crate::{choice, settings};
use anyhow::{Context, Result, ensure};
use glam::{DVec2, I64Vec2};
use std::path::PathBuf;

pub const HEIGHTMAP_EXTENSIONS: &[&str] = &[
    "png", "tif", "tiff", "exr", "raw", "r8", "r16", "r32", "hgt", "asc", "xyz", "bil", "flt", "ter", "jpg", "jpeg",
    "bmp", "tga", "pgm", "zip", "gz",
];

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

choice! {
    /// One channel of a picture.
    pub enum Band {
        #[serde(alias = "r")]
        Red,
        #[serde(alias = "g")]
        Green,
        #[serde(alias = "b")]
        Blue,
        #[serde(alias = "a")]
        Alpha,
    }
}

settings! {
    /// Opens a project, a heightmap or a folder of tiles. The options correct what is detected.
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
        /// How a colour picture holds heights.
        encoding: Option<Encoding> = None,
        /// Multiplies the heights, such as by 0.3048 for feet.
        #[schemars(range(min = -1e6, max = 1e6), extend("x-soft" = [0.1, 10]))]
        height_scale: Option<f64> = None,
        /// Swaps north and south.
        flip: bool = false,
        /// Joins the file with the other tiles in its folder, by their coordinates or their numbers.
        tile_set: bool = false,
        /// Reads only this channel of a picture.
        #[schemars(extend("x-hidden" = true))]
        channel: Option<Band> = None,
        /// Reads only a part: its first column and row from the north-west, and its columns and rows.
        #[schemars(extend("x-hidden" = true))]
        window: Option<[usize; 4]> = None,
        /// What becomes of the places where the file has no height: `fill`, `holes` or a height.
        #[schemars(extend("x-hidden" = true))]
        voids: Voids = Voids::default(),
    }
}

pub struct Imported {
    pub grid: Grid,
    /// That of all of the file, of which it may be a window.
    pub whole: Grid,
    pub heights: Field,
    /// 1 at each void, if they are to be holes and there are any.
    pub holes: Option<Field>,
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
        let opened = self.decode_with_units(progress).and_then(|decoded| self.measure(decoded, progress));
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

    /// The file that it reads, or each that may be a tile of the set.
    pub fn files(&self) -> Vec<PathBuf> {
        let tiles = tile_set::find(self);
        if tiles.is_empty() { vec![self.path.clone()] } else { tiles }
    }

    /// The part that it reads of a file of this size.
    pub(super) fn window_on(&self, (columns, rows): (usize, usize)) -> Result<Rect> {
        let Some([c0, r0, wide, high]) = self.window else { return Ok(Rect::sized(columns, rows)) };
        let window = Rect { c0, r0, c1: c0.saturating_add(wide), r1: r0.saturating_add(high) };
        ensure!(columns.min(rows) >= 2, "it is {columns} × {rows}, and a terrain needs at least 2 × 2 samples");
        ensure!(wide.min(high) >= 2, "a window needs at least 2 columns and 2 rows");
        ensure!(
            window.c1 <= columns && window.r1 <= rows,
            "the window reaches past the file, which is {columns} × {rows}"
        );
        Ok(window)
    }

    /// Its window's own values, with what is known of the whole.
    pub(super) fn decode(&self, progress: &Progress) -> Result<Decoded> {
        if let Some([low, high]) = self.range {
            ensure!(low != high, "the two ends of the range are both {low}");
        }
        ensure!(self.height_scale != Some(0.0), "a height scale of 0 would flatten it");
        if let Voids::Height(height) = self.voids {
            ensure!(height.abs() <= MAX_HEIGHT.into(), "the height of `voids` must be within {MAX_HEIGHT} m of 0");
        }
        let decoded = read::any(self, progress)?;
        let (whole, window) = (decoded.size(), self.window_on(decoded.size())?);
        if decoded.part.is_some() || window == decoded.values.all() {
            return Ok(decoded);
        }
        let corner = I64Vec2::new(window.c0 as i64, window.r0 as i64);
        let values = decoded.values.window(corner, (window.columns(), window.rows()), Beyond::Zero, progress)?;
        Ok(Decoded { values, part: Some(Part { window, whole }), ..decoded })
    }

    /// Whether floats are metres is judged on the whole file, so a window that looks like shares needs the rest read.
    fn decode_with_units(&self, progress: &Progress) -> Result<Decoded> {
        let mut decoded = self.decode(progress)?;
        let are_shares =
            |mut values: Field| voids::mark(&mut values, progress).map(|()| self.are_shares(values.span()));
        if self.window.is_some() && decoded.units == Units::Float && are_shares(decoded.values.clone())? {
            let whole = Self { window: None, ..self.clone() }.decode(progress)?;
            if !are_shares(whole.values)? {
                decoded.units = Units::Exact;
                voids::mark(&mut decoded.values, progress)?;
            }
        }
        Ok(decoded)
    }

    /// Whether values of this span run from about 0 to 1. With a range that is expected, and there is more slack.
    fn are_shares(&self, span: Span) -> bool {
        let slack = if self.range.is_some() { 1.0 } else { 0.25 };
        span.low >= -slack && span.high <= 1.0 + slack
    }

    /// The width and length of all of the file, if an option or the file gives them.
    pub(super) fn whole_extent(&self, decoded: &Decoded) -> Option<DVec2> {
        let (columns, rows) = decoded.size();
        let of_cells = |cell: DVec2| cell * Grid::metric(columns, rows).last();
        let by_place = || decoded.georef.as_ref().map(|georef| of_cells(georef.cell(rows)));
        self.cell.map(DVec2::splat).map(of_cells).or(decoded.extent).or_else(by_place)
    }

    pub(super) fn measure(&self, decoded: Decoded, progress: &Progress) -> Result<Imported> {
        let whole = Grid::metric(decoded.size().0, decoded.size().1);
        let whole_extent = self.whole_extent(&decoded);
        let Decoded { mut values, units, extent, georef, range: recorded, height_unit_known, part, .. } = decoded;
        let metric = Grid::metric(values.columns(), values.rows());
        let corner = part.map_or(DVec2::ZERO, |part| DVec2::new(part.window.c0 as f64, part.window.r0 as f64));

        let extent = extent.map(|extent| extent * (metric.last() / whole.last()));
        let mut georef = georef.map(|georef| georef.moved(corner, DVec2::ONE));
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
        let voids = voids::count(&values);
        let has_holes = voids > 0 && self.voids == Voids::Filled(Filling::Holes);
        let mut holes = has_holes.then(|| values.map(progress, |value| value.is_nan().into())).transpose()?;
        match self.voids {
            _ if voids == 0 => {}
            Voids::Height(height) => progress.note(format!("put {voids} voids at {height} m")),
            Voids::Filled(filling) => {
                voids::fill(&mut values, voids)?;
                progress.note(match filling {
                    Filling::Fill => format!("filled {voids} voids from their surroundings"),
                    Filling::Holes => format!("made holes of {voids} voids"),
                });
            }
        }
        let known_extent = self
            .cell
            .map(|cell| metric.last() * cell)
            .or(extent)
            .or(georef.as_ref().map(|georef| georef.cell(metric.rows) * metric.last()));
        let longer = whole_extent.unwrap_or(whole.extent()).max_element();

        let raw = if voids == metric.vertices() { values.span().join(Span::of(0.0)) } else { values.span() };

        let white = match units {
            Units::Levels(white) => Some(white),
            Units::Metres { white: Some(white) } if self.range.is_some() => Some(white),
            Units::Float => self.are_shares(raw).then_some(1.0),
            // A window of metres may lie from 0 to 1 by chance.
            _ => (self.range.is_some() && self.window.is_none() && self.are_shares(raw)).then_some(1.0),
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
        if offset != 0.0 || step != 1.0 {
            values.update(
                #[inline(always)]
                |value| (offset + f64::from(value) * step) as f32,
            );
        }

        if let (Voids::Height(height), 1..) = (self.voids, voids) {
            values.update(|value| if value.is_nan() { height as f32 } else { value });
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
            holes = holes.map(|holes| holes.oriented(Orientation::FLIPPED, progress)).transpose()?;
        }
        values.mend_padding();
        let terrace = (white == Some(255.0) && raw.size() > 0.0).then_some(step.abs());
        if terrace.is_some() {
            progress.note("the file has at most 256 levels; the `deterrace` filter removes their steps");
        }
        let range = if white == Some(1.0) { None } else { range };
        let range = range.map(|[a, b]| [a.min(b), a.max(b)]).filter(|[low, high]| low < high);
        let [width, length] = whole_extent.unwrap_or(grid.cell() * whole.last()).to_array();
        let range = match self.voids {
            Voids::Height(height) if voids > 0 => range.filter(|[low, high]| (*low..=*high).contains(&height)),
            _ => range,
        };
        Ok(Imported {
            grid,
            whole: Grid { width, length, ..whole },
            heights: values,
            holes,
            range,
            georef,
            voids,
            terrace,
        })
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
