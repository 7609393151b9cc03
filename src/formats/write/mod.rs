//! Writing one value for each vertex, in any of the height formats.

mod asc;
mod exr;
pub mod png;
mod raw;
mod tiff;
mod values;

pub use raw::write_sidecar;
pub use values::{Values, bands};

use super::read::gis::world_file;
use super::{Engine, Georef, Layout, Record, Sample, record};
use crate::base::files::{self, Batch};
use crate::base::{Progress, ROUNDER, greater, lesser, vectorised};
use crate::terrain::{Field, Grid, Rect};
use ::tiff::encoder::{TiffKindBig, TiffKindStandard};
use anyhow::{Result, ensure};
use glam::DVec2;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Raw8,
    Raw16,
    Raw32,
    Exr,
    Tiff,
    Asc,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match files::extension(path).as_str() {
            "png" => Self::Png,
            "r8" => Self::Raw8,
            "raw" | "r16" => Self::Raw16,
            "r32" => Self::Raw32,
            "exr" => Self::Exr,
            "tif" | "tiff" => Self::Tiff,
            "asc" => Self::Asc,
            _ => return None,
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Png | Self::Raw8 | Self::Raw16)
    }
}

/// The text that marks a map which an export named itself, and which the next export may therefore replace.
pub const COMPANION: (&str, &str) = ("orogen-companion", "The next export of its terrain replaces this file.");

/// Whether `path` was written with [`COMPANION`].
pub fn is_companion(path: &Path) -> bool {
    has_text(path, COMPANION.0)
}

/// Whether `path` is a map or a set of heights that an export wrote for an engine to read.
pub fn is_export(path: &Path) -> bool {
    let has_sidecar = || files::sidecar(path, "json").is_some_and(|text| Record::parse(&text).is_some());
    is_companion(path) || has_text(path, record::KEY) || has_sidecar()
}

fn has_text(path: &Path, key: &str) -> bool {
    png::has_text(path, key) || exr::has_text(path, key)
}

/// Part of a field, and how to write it.
pub struct RasterExport<'a> {
    pub values: &'a Values<'a>,
    /// The layout and the georeferencing of all of `values`.
    pub layout: Layout,
    pub georef: Option<&'a Georef>,
    pub rect: Rect,

    /// The values of black and white, for integer formats.
    pub range: [f64; 2],
    /// Whether it goes along with the file that the user named. Such a PNG has 8 bits.
    pub companion: bool,
    pub engine: Option<Engine>,
}

impl RasterExport<'_> {
    pub fn write(&self, batch: &mut Batch, path: &Path, format: Format, progress: &Progress) -> Result<()> {
        let (size, record) = ((self.rect.columns(), self.rect.rows()), self.record(format));
        if let Some(stale) = world_file(path) {
            let Georef { origin: [x, y], step: [dx, dy], .. } = self.place(&record);
            batch.write(&stale, |out| Ok(writeln!(out, "{dx}\n0\n0\n{}\n{x}\n{y}", -dy)?))?;
        }
        match format {
            Format::Png => batch.write(path, |out| {
                let pixels = if self.companion { png::Pixels::Grey8 } else { png::Pixels::Grey16 };
                let text = record.text();
                let texts: Vec<_> =
                    [(record::KEY, text.as_str())].into_iter().chain(self.companion.then_some(COMPANION)).collect();
                let mut writer = png::Writer::new(out, size, pixels, &texts)?;
                for band in self.bands(format) {
                    let band = band?;
                    writer.write(band.rows.clone(), progress, &|r, row| band.levels(r, row, u16::to_be_bytes))?;
                }
                writer.finish()
            }),
            Format::Exr => batch.write(path, |out| self.write_exr(out, &record, progress)),
            Format::Tiff if self.rect.area() < 1_000_000_000 => {
                batch.write(path, |out| self.write_tiff::<TiffKindStandard>(out, record, progress))
            }
            Format::Tiff => batch.write(path, |out| self.write_tiff::<TiffKindBig>(out, record, progress)),
            Format::Asc => self.write_asc(batch, path, &record, progress),
            Format::Raw8 => self.write_raw(batch, path, record, Sample::U8, progress),
            Format::Raw16 => self.write_raw(batch, path, record, Sample::U16le, progress),
            Format::Raw32 => self.write_raw(batch, path, record, Sample::F32le, progress),
        }
    }

    /// Its georeferencing or, failing that, its place on the terrain, from which other programs know its cells.
    fn place(&self, record: &Record) -> Georef {
        let corner = self.layout.grid.position(DVec2::new(self.rect.c0 as f64, self.rect.r0 as f64));
        record.georef.clone().unwrap_or(Georef {
            origin: [corner.x, -corner.y],
            step: self.layout.grid.cell().into(),
            ..Georef::default()
        })
    }

    fn south_first(&self) -> bool {
        self.engine == Some(Engine::Unity)
    }

    fn record(&self, format: Format) -> Record {
        let metric = Grid::metric(self.rect.columns(), self.rect.rows());
        let [width, length] = (metric.last() / self.layout.grid.last() * self.layout.grid.extent()).to_array();
        let corner = DVec2::new(self.rect.c0 as f64, self.rect.r0 as f64);
        let is_tiled = self.layout.tiles != [1, 1];
        Record {
            grid: Grid { width, length, ..metric },
            range: format.is_integer().then_some(self.range),
            south_first: self.south_first(),
            sample: None,
            tiles: is_tiled.then_some(self.layout.tiles),
            tiling: is_tiled.then_some(self.layout.tiling),
            georef: self.georef.map(|georef| georef.moved(corner, DVec2::ONE)),
        }
    }

    /// The file's rows, from its first.
    fn bands(&self, format: Format) -> impl Iterator<Item = Result<Band>> {
        let Self { rect, range, .. } = *self;
        bands((rect.columns(), rect.rows())).map(move |rows| {
            let read = rows.start.saturating_sub(1)..rows.end;
            let (r0, r1) = if self.south_first() {
                (rect.r1 - read.end, rect.r1 - read.start)
            } else {
                (rect.r0 + read.start, rect.r0 + read.end)
            };
            let field = self.values.holding(Rect { r0, r1, ..rect })?;
            if format.is_integer() && matches!(self.values, Values::Parts(_)) {
                let [low, high] = field.span_in(Rect { r0, r1, ..rect }).pair();
                let slack = (range[1] - range[0]) / 65_535.0;
                ensure!(
                    range[0] - slack <= low && high <= range[1] + slack,
                    "values from {low:.1} to {high:.1} would be clipped; give a wider `range`"
                );
            }
            Ok(Band { rows, field, rect, range, south_first: self.south_first() })
        })
    }
}

/// Some rows of a file, and the one before them.
struct Band {
    rows: Range<usize>,
    field: Field,
    /// The whole file's.
    rect: Rect,
    range: [f64; 2],
    south_first: bool,
}

impl Band {
    /// Row `r` of the file.
    fn read(&self, r: usize, out: &mut [f32]) {
        self.field.read_row(self.rect.c0, if self.south_first { self.rect.r1 - 1 - r } else { self.rect.r0 + r }, out);
    }

    /// Row `r` of the file as integers: of one byte or of two, as `out` has room for.
    fn levels(&self, r: usize, out: &mut [u8], order: impl Fn(u16) -> [u8; 2]) {
        let mut values = vec![0.0; self.rect.columns()];
        self.read(r, &mut values);
        let (low, white) = (self.range[0], if out.len() == values.len() { 255.0 } else { 65_535.0 });
        let scale = f64::from(white) / (self.range[1] - low);
        let level = |value: f32| {
            (lesser(greater(((f64::from(value) - low) * scale).round_ties_even() as f32, 0.0), white) + ROUNDER)
                .to_bits() as u16
        };
        vectorised(
            #[inline(always)]
            || match out.len() == values.len() {
                true => out.iter_mut().zip(&values).for_each(|(out, value)| *out = level(*value) as u8),
                false => {
                    out.as_chunks_mut().0.iter_mut().zip(&values).for_each(|(out, value)| *out = order(level(*value)))
                }
            },
        );
    }
}
