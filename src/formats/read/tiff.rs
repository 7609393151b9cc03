//! TIFF and GeoTIFF.

use super::{Channels, Decoded, Units, colour, orient};
use crate::base::{Progress, memory};
use crate::formats::georef::{FOOT, Georef, SURVEY_FOOT};
use crate::formats::{Import, Record, voids};
use crate::terrain::{Field, Grid, TILE};
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

const GDAL_METADATA: u16 = 42_112;
const WHITE_IS_ZERO: u16 = 0;
const PALETTE: u16 = 3;

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

/// Opens decoders on one file, one for each thread.
struct Opener<'a> {
    path: &'a Path,
    /// The file's bytes, where they had to be changed.
    patched: Option<Vec<u8>>,
}

impl Opener<'_> {
    fn open(&self) -> Result<Decoder<Box<dyn Source + '_>>> {
        let source: Box<dyn Source> = match &self.patched {
            Some(bytes) => Box::new(Cursor::new(bytes)),
            None => Box::new(BufReader::with_capacity(1 << 14, File::open(self.path)?)),
        };
        // A tag cannot have more values than the file has bytes, and a decoded value takes 32.
        let mut limits = Limits::default();
        limits.decoding_buffer_size = limits.decoding_buffer_size.min(32 * self.path.metadata()?.len() as usize);
        Ok(Decoder::new(source)?.with_limits(limits))
    }

    /// Declares the first image plain grey. The decoder would invert white-is-zero samples and refuse a palette.
    fn declare_grey(&mut self) -> Result<()> {
        let directory = self.open()?.ifd_pointer().context("it has no image")?.0 as usize;
        memory::require(self.path.metadata()?.len() as usize, "this file")?;
        let mut bytes = std::fs::read(self.path)?;
        let order = if bytes[0] == b'I' { u16::to_le_bytes } else { u16::to_be_bytes };
        let (first, size, value) = if bytes[2].max(bytes[3]) == 43 { (8, 20, 12) } else { (2, 12, 8) };
        let mut entries = bytes.get_mut(directory + first..).unwrap_or_default().chunks_exact_mut(size);
        if let Some(entry) = entries.find(|entry| entry[..2] == order(Tag::PhotometricInterpretation.to_u16())) {
            entry[value..value + 2].copy_from_slice(&order(1));
        }
        self.patched = Some(bytes);
        Ok(())
    }
}

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let original = Opener { path, patched: None };
    let mut tags = original.open()?;
    let mut short = |tag: Tag, usual: u16| {
        tags.find_tag_unsigned_vec(tag).ok().flatten().and_then(|values| values.first().copied()).unwrap_or(usual)
    };
    let (photometric, orientation) = (short(Tag::PhotometricInterpretation, 1), short(Tag::Orientation, 1));
    let (bits, unsigned, samples) =
        (short(Tag::BitsPerSample, 1), short(Tag::SampleFormat, 1) == 1, short(Tag::SamplesPerPixel, 1));
    let (float, planar) = (short(Tag::SampleFormat, 1) == 3, short(Tag::PlanarConfiguration, 1) == 2);
    if let Some(name) = [(34_887, "LERC"), (34_925, "LZMA"), (50_001, "WebP")]
        .iter()
        .find(|known| known.0 == short(Tag::Compression, 1))
    {
        bail!("its {} compression is not supported; save it again with Deflate, LZW or ZSTD", name.1);
    }
    let has_alpha = matches!(short(Tag::ExtraSamples, 0), 1 | 2) && photometric != PALETTE;
    ensure!(
        [8, 16, 32, 64].contains(&bits),
        "its {bits}-bit samples are not supported; save it again with 8, 16, 32 or 64"
    );
    ensure!(photometric <= PALETTE && samples > 0, "its colour model is not grey, RGB or a palette");
    let mut opener = Opener { path, patched: None };
    if matches!(photometric, WHITE_IS_ZERO | PALETTE) {
        opener.declare_grey()?;
    }
    let mut text = |tag: Tag| tags.get_tag_ascii_string(tag).unwrap_or_default();
    let (void, record) =
        (text(Tag::GdalNodata).trim().parse::<f64>().ok(), Record::parse(&text(Tag::ImageDescription)));
    let metadata = text(Tag::Unknown(GDAL_METADATA));
    let used = if photometric == 2 { samples.min(3) } else { 1 }
        + u16::from(has_alpha && samples == if photometric == 2 { 4 } else { 2 });
    let single_void = void.filter(|_| used <= 2).map_or(f32::NAN, |void| void as f32);
    let mut fields = read_samples(&opener, samples.into(), used.into(), planar, single_void, progress)?;

    if let (Some(void), [red, green, blue, ..]) = (void, &fields[..]) {
        let apart = |a: f32, b: f32| (a - void as f32).abs() + (b - void as f32).abs();
        let present =
            red.zip(green, progress, apart)?.zip(blue, progress, |others, blue| others + apart(blue, blue))?;
        fields = fields
            .iter()
            .take(3)
            .map(|field| field.zip(&present, progress, |value, present| if present > 0.0 { value } else { f32::NAN }))
            .collect::<Result<_>>()?;
    }
    let mut white = 2f64.powi(bits.into()) - 1.0;
    if photometric == PALETTE {
        let palette = tags.get_tag_u16_vec(Tag::ColorMap)?;
        ensure!(palette.len() >= 3, "its palette is empty");
        let look_up = |table: &[u16]| {
            fields[0].map(progress, |index| {
                table.get(index as usize).filter(|_| !index.is_nan()).map_or(f32::NAN, |level| f32::from(level >> 8))
            })
        };
        (fields, white) = (palette.chunks_exact(palette.len() / 3).take(3).map(look_up).collect::<Result<_>>()?, 255.0);
    }
    let (mut georef, placed, rotated) = georeference(&mut tags, fields[0].size());
    // Another program may have changed the file and kept its description.
    let holds = |record: &Record| {
        let cell =
            |georef: &Georef| if georef.keys.is_empty() { georef.step.into() } else { georef.cell(record.grid.rows) };
        float
            && georef.as_ref().is_some_and(|georef| {
                (cell(georef) / record.grid.cell() - 1.0).abs().max_element()
                    < if georef.is_in_degrees() { 0.02 } else { 1e-6 }
            })
    };
    let record = record.filter(holds);
    georef.take_if(|georef| georef.keys.is_empty() && record.as_ref().is_some_and(|record| record.georef.is_none()));
    let item = |role: &str| {
        metadata
            .split("<Item")
            .find(|item| item.contains(&format!("role=\"{role}\"")))
            .and_then(|item| Some(item.split(['>', '<']).nth(1)?.trim().to_lowercase()))
    };
    let [scale, offset] = ["scale", "offset"].map(|role| item(role).and_then(|text| text.parse::<f64>().ok()));
    let units = match (float, unsigned) {
        _ if scale.is_some_and(|scale| scale != 1.0) || offset.is_some_and(|offset| offset != 0.0) => {
            Units::Metres { white: None }
        }
        (true, _) if georef.is_none() => Units::Float,
        (_, true) if georef.is_none() && void.is_none() => Units::Levels(white),
        _ => Units::Metres { white: unsigned.then_some(white) },
    };
    let mut decoded = colour::heights(fields, units, options.encoding, progress)?;
    let named_unit = item("unittype").map(|unit| match unit.as_str() {
        "ft" | "foot" | "feet" => FOOT,
        "cm" | "centimetre" | "centimeter" => 0.01,
        "dm" | "decimetre" | "decimeter" => 0.1,
        "mm" | "millimetre" | "millimeter" => 0.001,
        unit if unit.contains("us") && (unit.contains("foot") || unit.contains("ft") || unit.contains("feet")) => {
            SURVEY_FOOT
        }
        _ => 1.0,
    });
    let unit = georef.as_mut().and_then(Georef::take_vertical_unit).or(named_unit);
    if unit.is_none() && record.is_none() && georef.as_ref().is_some_and(|georef| georef.horizontal_unit() < 1.0) {
        progress.note("the map is in feet but the heights have no unit, and are taken as metres; `--height-scale 0.3048` reads them as feet");
    }
    let (scale, offset) = (scale.unwrap_or(1.0) * unit.unwrap_or(1.0), offset.unwrap_or(0.0) * unit.unwrap_or(1.0));
    if (scale, offset) != (1.0, 0.0) {
        voids::mark(&mut decoded.values, progress)?;
        decoded.values.update(|value| (f64::from(value) * scale + offset) as f32);
    }
    decoded.values = orient(decoded.values, if georef.is_some() { placed } else { orientation as u8 }, progress)?;
    if let Some(georef) = georef.take_if(|_| rotated) {
        progress
            .note("the map is rotated against its coordinates; it opens as it is stored, without its georeferencing");
        decoded.extent = Some(
            georef.cell(decoded.values.rows()) * Grid::metric(decoded.values.columns(), decoded.values.rows()).last(),
        );
    }
    Decoded { georef, ..decoded }.recorded(record, progress)
}

/// The georeferencing, if any, the Exif orientation that puts north at the top, and whether the map is rotated.
fn georeference(tags: &mut Decoder<impl Read + Seek>, (columns, rows): (usize, usize)) -> (Option<Georef>, u8, bool) {
    let mut doubles = |tag: Tag| tags.get_tag_f64_vec(tag).unwrap_or_default();
    let (scale, tie, matrix) =
        (doubles(Tag::ModelPixelScaleTag), doubles(Tag::ModelTiepointTag), doubles(Tag::ModelTransformationTag));
    let mut georef = Georef {
        doubles: doubles(Tag::GeoDoubleParamsTag),
        keys: tags.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default(),
        ascii: tags.get_tag_ascii_string(Tag::GeoAsciiParamsTag).unwrap_or_default(),
        ..Georef::default()
    };
    let (corner, step) = match (&scale[..], &tie[..], &matrix[..]) {
        ([dx, dy, ..], [column, row, _, x, y, ..], _) => ([x - column * dx, y + row * dy], [*dx, -dy]),
        ([dx, dy, ..], ..) => ([0.0, 0.0], [*dx, -dy]),
        (.., [xx, xy, _, x, yx, yy, _, y, ..]) => {
            ([*x, *y], [xx.hypot(*yx).copysign(*xx), xy.hypot(*yy).copysign(*yy)])
        }
        _ => return (None, 1, false),
    };
    // Programs that know no place write the identity.
    let identity = corner == [0.0, 0.0] && step == [1.0, 1.0] && georef.keys.len() <= 8;
    if identity
        || !corner.iter().chain(&georef.doubles).all(|value| value.is_finite())
        || !step.iter().all(|step| step.is_normal())
    {
        return (None, 1, false);
    }
    let (mirrored, flipped) = (step[0] < 0.0, step[1] > 0.0);
    let first = [if mirrored { columns - 1 } else { 0 }, if flipped { rows - 1 } else { 0 }];
    georef.origin = [0, 1].map(|axis| corner[axis] + (first[axis] as f64 + georef.sample_offset()) * step[axis]);
    georef.step = step.map(f64::abs);
    (
        Some(georef),
        [[1, 2], [4, 3]][usize::from(flipped)][usize::from(mirrored)],
        scale.len() < 2 && (matrix[1] != 0.0 || matrix[4] != 0.0),
    )
}

/// The first `used` of each pixel's `samples`, with NaN for `void` and for chunks that were never written.
fn read_samples(
    opener: &Opener,
    samples: usize,
    used: usize,
    planar: bool,
    void: f32,
    progress: &Progress,
) -> Result<Vec<Field>> {
    let mut decoder = opener.open()?;
    let ((columns, rows), (wide, high)) = (decoder.dimensions()?, decoder.chunk_dimensions());
    let [columns, rows, wide, high] = [columns, rows, wide, high.min(rows)].map(|side| side as usize);
    let strips = decoder.get_chunk_type() == ChunkType::Strip;
    let lengths = decoder.get_tag_u64_vec(if strips { Tag::StripByteCounts } else { Tag::TileByteCounts })?;
    let (length, written) = (opener.path.metadata()?.len(), lengths.iter().filter(|&&length| length > 0).count());
    // No compression that is read here shrinks by more than ZSTD's 32,768 to 1.
    let possible =
        (written as u64).saturating_mul(wide.min(columns) as u64 * high as u64) <= length.saturating_mul(1 << 15);
    ensure!(
        possible && lengths.iter().all(|&chunk| chunk <= length),
        "its header says {columns} × {rows}, but it has only {length} bytes; it is damaged or cut short"
    );
    let channels = Channels::new(columns, rows, used)?;
    ensure!(wide > 0 && high > 0 && wide <= 1 << 17, "its tiles have an impossible size");
    let colour = decoder.colortype()?;
    let (stride, sample_bytes) =
        (if planar { 1 } else { colour.num_samples().into() }, usize::from(colour.bit_depth() / 8));
    let (across, down) = (columns.div_ceil(wide), rows.div_ceil(high));
    // Each thread takes whole chunks that cover whole rows of tiles, so few chunks are decoded twice.
    let share =
        high.next_multiple_of(TILE) * if high.is_multiple_of(TILE) || TILE.is_multiple_of(high) { 1 } else { 4 };
    let threads = rows.div_ceil(share).min(rayon::current_num_threads());
    memory::require(
        columns * rows * 4 * used + threads * (share.min(rows) * columns * 4 + wide * high * samples * 12),
        "this TIFF",
    )?;
    let shares: Vec<usize> = (0..rows).step_by(share).collect();
    shares.par_chunks(shares.len().div_ceil(4 * threads)).try_for_each(|starts| {
        let (mut decoder, mut band) = (opener.open()?.with_limits(Limits::unlimited()), Vec::new());
        for (&r0, channel) in starts.iter().flat_map(|r0| (0..used).map(move |channel| (r0, channel))) {
            progress.advance(shares.len() * used)?;
            let r1 = (r0 + share).min(rows);
            band.clear();
            band.resize((r1 - r0) * columns, f32::NAN);
            for (y, x) in (r0 / high..r1.div_ceil(high)).flat_map(|y| (0..across).map(move |x| (y, x))) {
                let index = if planar { channel * across * down } else { 0 } + y * across + x;
                if *lengths.get(index).context("its table of chunks is cut short")? == 0 {
                    continue;
                }
                // Asking for whole padded rows makes the decoder read a chunk in one go. Its LZW reader can fail otherwise.
                let mut chunk = DecodingResult::U8(Vec::new());
                decoder.read_chunk_to_buffer(&mut chunk, index as u32, wide * stride * sample_bytes)?;
                let (chunk, width, first) = (floats(chunk), wide.min(columns - x * wide), channel.min(stride - 1));
                for (r, row) in
                    (y * high..r1.min((y + 1) * high)).zip(chunk.chunks(wide * stride)).filter(|(r, _)| *r >= r0)
                {
                    let out = band[(r - r0) * columns + x * wide..][..width].iter_mut();
                    let keep = |(out, &value): (&mut f32, &f32)| *out = if value == void { f32::NAN } else { value };
                    if stride == 1 {
                        out.zip(row).for_each(keep)
                    } else {
                        out.zip(row[first..].iter().step_by(stride)).for_each(keep)
                    }
                }
            }
            channels.put(channel, r0, &band);
        }
        anyhow::Ok(())
    })?;
    Ok(channels.finish())
}

fn floats(chunk: DecodingResult) -> Vec<f32> {
    macro_rules! cast {
        ($($kind:ident)*) => {
            match chunk {
                DecodingResult::F32(values) => values,
                DecodingResult::F16(values) => values.into_iter().map(f32::from).collect(),
                $(DecodingResult::$kind(values) => values.into_iter().map(|value| value as f32).collect(),)*
            }
        };
    }
    cast!(U8 U16 U32 U64 I8 I16 I32 I64 F64)
}
