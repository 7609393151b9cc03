//! Writing one value for each vertex, in any of the height formats.

pub mod png;

use super::{Engine, Georef, Record, Sample, record};
use crate::base::files::{self, Batch};
use crate::base::{Progress, greater, lesser, vectorised};
use crate::terrain::{Field, Grid, Rect, TILE};
use anyhow::Result;
use exr::prelude::{AttributeValue, Encoding, Image, Layer, LayerAttributes, SpecificChannels, Vec2, WritableImage};
use glam::DVec2;
use std::io::{Seek, Write};
use std::path::Path;
use tiff::encoder::{TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard, colortype::Gray32Float};
use tiff::tags::Tag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Raw8,
    Raw16,
    Raw32,
    Exr,
    Tiff,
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
            _ => return None,
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Png | Self::Raw8 | Self::Raw16)
    }
}

/// Part of a field, and how to write it.
pub struct Sheet<'a> {
    pub values: &'a Field,
    /// The grid and the georeferencing of all of `values`.
    pub grid: Grid,
    pub georef: Option<&'a Georef>,
    pub rect: Rect,
    /// How many files across and down the set that it is part of has.
    pub tiles: [usize; 2],
    /// The values of black and white, for integer formats.
    pub range: [f64; 2],
    pub eight_bit: bool,
    pub engine: Option<Engine>,
}

impl Sheet<'_> {
    pub fn write(&self, batch: &mut Batch, path: &Path, format: Format, progress: &Progress) -> Result<()> {
        let (size, eight_bit) = ((self.rect.columns(), self.rect.rows()), self.eight_bit || format == Format::Raw8);
        let mut record = self.record(format);
        match format {
            Format::Png => batch.write(path, |out| {
                let pixels = if eight_bit { png::Pixels::Grey8 } else { png::Pixels::Grey16 };
                png::write(out, size, pixels, Some(&record), progress, &|r, row| self.levels(r, row, u16::to_be_bytes))
            }),
            Format::Exr => batch.write(path, |out| self.write_exr(out, &record, progress)),
            Format::Tiff if self.rect.area() < 1_000_000_000 => {
                batch.write(path, |out| self.write_tiff::<TiffKindStandard>(out, record, progress))
            }
            Format::Tiff => batch.write(path, |out| self.write_tiff::<TiffKindBig>(out, record, progress)),
            Format::Raw8 | Format::Raw16 | Format::Raw32 => {
                let (sample, bytes) = match format {
                    Format::Raw32 => (Sample::F32le, 4),
                    _ if eight_bit => (Sample::U8, 1),
                    _ => (Sample::U16le, 2),
                };
                batch.write(path, |out| {
                    let (mut row, mut floats) = (vec![0; size.0 * bytes], vec![0.0; size.0]);
                    for r in 0..size.1 {
                        progress.reach(r, size.1)?;
                        if sample == Sample::F32le {
                            self.read(r, &mut floats);
                            row.as_chunks_mut()
                                .0
                                .iter_mut()
                                .zip(&floats)
                                .for_each(|(out, value)| *out = value.to_le_bytes());
                        } else {
                            self.levels(r, &mut row, u16::to_le_bytes);
                        }
                        out.write_all(&row)?;
                    }
                    Ok(())
                })?;
                record.sample = Some(sample);
                batch.write(&Record::sidecar(path), |out| Ok(writeln!(out, "{}", record.text())?))?;
                if self.engine == Some(Engine::Unreal) && files::extension(path) == "raw" {
                    let sidecar = serde_json::json!({ "width": size.0, "height": size.1, "bbp": 8 * bytes });
                    let name = path.with_extension("json");
                    let is_other = std::fs::read_to_string(&name).is_ok_and(|text| !text.contains("\"bbp\""));
                    anyhow::ensure!(
                        !is_other,
                        "Unreal needs {}, which holds something else; choose another name",
                        name.display()
                    );
                    batch.write(&name, |out| Ok(writeln!(out, "{sidecar}")?))?;
                }
                Ok(())
            }
        }
    }

    fn south_first(&self) -> bool {
        self.engine == Some(Engine::Unity)
    }

    fn record(&self, format: Format) -> Record {
        let metric = Grid::metric(self.rect.columns(), self.rect.rows());
        let [width, length] = (metric.last() / self.grid.last() * self.grid.extent()).to_array();
        let corner = DVec2::new(self.rect.c0 as f64, self.rect.r0 as f64);
        Record {
            grid: Grid { width, length, ..metric },
            range: format.is_integer().then_some(self.range),
            south_first: self.south_first(),
            sample: None,
            tiles: Some(self.tiles).filter(|tiles| *tiles != [1, 1]),
            georef: self.georef.map(|georef| georef.moved(corner, DVec2::ONE)),
        }
    }

    /// Row `r` of the file.
    fn read(&self, r: usize, out: &mut [f32]) {
        self.values.read_row(
            self.rect.c0,
            if self.south_first() { self.rect.r1 - 1 - r } else { self.rect.r0 + r },
            out,
        );
    }

    /// Row `r` of the file as integers: of one byte or of two, as `out` has room for.
    fn levels(&self, r: usize, out: &mut [u8], order: impl Fn(u16) -> [u8; 2]) {
        let mut values = vec![0.0; self.rect.columns()];
        self.read(r, &mut values);
        let (low, white) = (self.range[0], if out.len() == values.len() { 255.0 } else { 65_535.0 });
        let scale = f64::from(white) / (self.range[1] - low);
        // Adding 2²³ leaves a whole number in a float's low bits, and vectorises where a cast does not.
        let level = |value: f32| {
            (lesser(greater(((f64::from(value) - low) * scale).round_ties_even() as f32, 0.0), white) + 8_388_608.0)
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

    fn write_exr(&self, out: &mut (impl Write + Seek), record: &Record, progress: &Progress) -> Result<()> {
        let mut attributes = LayerAttributes::default();

        attributes.other.insert(record::KEY.into(), AttributeValue::Text(record.text().as_str().into()));
        // Every program reads RGB, and Terrain3D reads nothing else.
        let pixels = SpecificChannels::rgb(|Vec2(c, r)| {
            <(f32, f32, f32)>::from([self.values.get(self.rect.c0 + c, self.rect.r0 + r); 3])
        });
        let image = Image::from_layer(Layer::new(
            (self.rect.columns(), self.rect.rows()),
            attributes,
            Encoding::SMALL_LOSSLESS,
            pixels,
        ));
        Ok(image.write().to_unbuffered(Interruptible(out, progress))?)
    }

    fn write_tiff<K: TiffKind>(
        &self,
        out: &mut (impl Write + Seek),
        record: Record,
        progress: &Progress,
    ) -> Result<()> {
        let (columns, rows, cell) = (self.rect.columns(), self.rect.rows(), self.grid.cell());
        let corner = self.grid.position(DVec2::new(self.rect.c0 as f64, self.rect.r0 as f64));
        let georef = record.georef.clone().unwrap_or(Georef {
            origin: [corner.x, -corner.y],
            step: cell.into(),
            ..Georef::default()
        });
        let mut encoder = TiffEncoder::<_, K>::new_generic(out)?;
        let mut image = encoder.new_image::<Gray32Float>(columns as u32, rows as u32)?;
        image.rows_per_strip(TILE as u32 / 4)?;
        let (tags, [dx, dy], offset) = (image.encoder(), georef.step, georef.sample_offset());
        tags.write_tag(Tag::ImageDescription, record.text().as_str())?;
        tags.write_tag(Tag::ModelPixelScaleTag, &[dx, dy, 0.0][..])?;
        tags.write_tag(
            Tag::ModelTiepointTag,
            &[0.0, 0.0, 0.0, georef.origin[0] - offset * dx, georef.origin[1] + offset * dy, 0.0][..],
        )?;
        if !georef.keys.is_empty() {
            tags.write_tag(Tag::GeoKeyDirectoryTag, &georef.keys[..])?;
        }
        if !georef.doubles.is_empty() {
            tags.write_tag(Tag::GeoDoubleParamsTag, &georef.doubles[..])?;
        }
        if !georef.ascii.is_empty() {
            // Keys point into this text by byte, so its length must not change.
            let ascii: String = georef
                .ascii
                .bytes()
                .map(|byte| if (1..128).contains(&byte) { char::from(byte) } else { '?' })
                .collect();
            tags.write_tag(Tag::GeoAsciiParamsTag, ascii.as_str())?;
        }
        let mut strip = Vec::new();
        for r0 in (0..rows).step_by(TILE / 4) {
            progress.reach(r0, rows)?;
            strip.resize(image.next_strip_sample_count() as usize, 0.0);
            strip.chunks_mut(columns).zip(r0..).for_each(|(out, r)| self.read(r, out));
            image.write_strip(&strip)?;
        }
        Ok(image.finish()?)
    }
}

/// A writer that fails once its job is cancelled, for encoders that cannot be told to stop.
struct Interruptible<'a, W>(W, &'a Progress);

impl<W: Write> Write for Interruptible<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.1.check().map_err(std::io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

impl<W: Seek> Seek for Interruptible<'_, W> {
    fn seek(&mut self, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}
