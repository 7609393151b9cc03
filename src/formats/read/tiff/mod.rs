//! TIFF and GeoTIFF: what the tags say that the samples mean.

mod codec;
mod samples;

use super::gis::{About, Lacks, Place, Transform};
use super::{Decoded, Part, Units, colour, gdal, masked};
use crate::base::{Progress, files};
use crate::formats::system::System;
use crate::formats::{Georef, Import, Record};
use crate::terrain::{Field, Grid, Orientation, Rect};
use anyhow::{Result, ensure};
use glam::DVec2;
use samples::{Blanks, Opener};
use std::io::{Read, Seek};
use std::path::Path;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

const GDAL_METADATA: Tag = Tag::Unknown(42_112);
const UNSUPPORTED: [(u16, &str); 2] = [(34_925, "LZMA"), (50_001, "WebP")];
/// Photometric interpretations.
const WHITE_IS_ZERO: u16 = 0;
const RGB: u16 = 2;
const PALETTE: u16 = 3;
/// The subfile type of a mask at full size.
const MASK: u16 = 4;
/// A mask is looked for among this many images. Overviews are the rest, and each is half the last.
const MOST_IMAGES: usize = 40;

fn short(tags: &mut Decoder<impl Read + Seek>, tag: Tag, usual: u16) -> u16 {
    tags.find_tag_unsigned_vec(tag).ok().flatten().and_then(|values| values.first().copied()).unwrap_or(usual)
}

pub fn sample_count(path: &Path) -> Result<u64> {
    let (columns, rows) = Opener::new(path, 0).open()?.dimensions()?;
    Ok(u64::from(columns) * u64::from(rows))
}

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let opener = Opener::new(path, 0);
    let tags = &mut opener.open()?;
    let compression = short(tags, Tag::Compression, 1);
    if let Some((_, name)) = UNSUPPORTED.iter().find(|known| known.0 == compression) {
        return gdal::read(path, &format!("its {name} compression is not supported"), options, progress);
    }
    let mut text = |tag: Tag| tags.get_tag_ascii_string(tag).unwrap_or_default();
    let record = Record::parse(&text(Tag::ImageDescription));
    let own =
        About { void: text(Tag::GdalNodata).trim().parse().ok(), ..About::of_gdal_metadata(&text(GDAL_METADATA)) };
    let system = coordinate_system(tags);
    let own_transform = transform(tags);
    let own = own.or(vertical_scale(tags, &system));
    let lacks = Lacks { place: own_transform.is_none(), system: system.named_system().is_none() };
    let mut about = if record.is_some() { own } else { About::beside(path, lacks)?.or(own) };
    let size = tags.dimensions().map(|(columns, rows)| (columns as usize, rows as usize))?;
    let (transform, offset) = match own_transform {
        Some(own) => (Some(own), system.sample_offset()),
        None => (about.transform, 0.5),
    };
    let system = match about.system.take() {
        Some(beside) if lacks.system => beside,
        _ => system,
    };
    let mut place = transform.and_then(|transform| Place::new(system, transform, offset, size));
    let upright = Orientation::of_exif(short(tags, Tag::Orientation, 1));
    let is_upright = place.as_ref().map_or(short(tags, Tag::Orientation, 1) == 1, Place::is_upright);
    let window = if is_upright { options.window_on(size)? } else { Rect::sized(size.0, size.1) };
    let (channels, white) = read_channels(path, tags, about.void, window, progress)?;
    let format = short(tags, Tag::SampleFormat, 1);
    let unsigned = format == 1;
    let float = format == 3;
    let record = record.filter(|record| float && place.as_ref().is_some_and(|place| agree(record, &place.georef)));
    // An export of a terrain with no place has coordinates only so that other programs know its cells.
    let is_placeless = record.as_ref().is_some_and(|record| record.georef.is_none());
    let cells = place.take_if(|place| is_placeless && place.georef.keys.is_empty());

    let units = match place {
        _ if about.scales() => Units::Metres { white: None },
        None if float && about.unit.is_none() => Units::Float,
        None if unsigned && about.void.is_none() => Units::Levels(white),
        _ => Units::Metres { white: unsigned.then_some(white) },
    };
    let mut decoded = colour::heights(channels, units, options, progress)?;
    decoded.part = is_upright.then_some(Part { window, whole: size });
    decoded.extent = cells.map(|cells| DVec2::from(cells.georef.step) * Grid::metric(size.0, size.1).last());
    if let Some(mask) = read_mask(path, Part { window, whole: size }, progress)? {
        decoded.values = masked(&decoded.values, &mask, progress)?;
    }
    about.unit = place.as_mut().and_then(|place| place.georef.take_vertical_unit()).or(about.unit);
    about.measure(&mut decoded, progress)?;
    let decoded = match place {
        Some(place) => place.onto(decoded, progress)?,
        None => Decoded { values: decoded.values.oriented(upright, progress)?, ..decoded },
    };
    match record {
        Some(record) => decoded.recorded(record, progress),
        None => Ok(decoded),
    }
}

/// Grey or red, green and blue, and then perhaps alpha, with the level of white.
fn read_channels(
    path: &Path,
    tags: &mut Decoder<impl Read + Seek>,
    void: Option<f64>,
    window: Rect,
    progress: &Progress,
) -> Result<(Vec<Field>, f64)> {
    let photometric = short(tags, Tag::PhotometricInterpretation, 1);
    let bits = short(tags, Tag::BitsPerSample, 1);
    let count = short(tags, Tag::SamplesPerPixel, 1);

    ensure!(
        bits.is_power_of_two() && bits <= 64,
        "its {bits}-bit samples are not supported; save it again with 16 or 32"
    );
    ensure!(photometric <= PALETTE && count > 0, "its colour model is not grey, RGB or a palette");
    let mut opener = Opener::new(path, 0);
    if matches!(photometric, WHITE_IS_ZERO | PALETTE) {
        opener.declare_grey()?;
    }
    let colours = if photometric == RGB { 3 } else { 1 };
    let has_alpha =
        matches!(short(tags, Tag::ExtraSamples, 0), 1 | 2) && photometric != PALETTE && count == colours + 1;
    let used = count.min(colours) + u16::from(has_alpha);
    let planar = short(tags, Tag::PlanarConfiguration, 1) == 2;
    let blanks = Blanks {
        void: if used <= 2 { void.map_or(f32::NAN, |void| void as f32) } else { f32::NAN },
        unwritten: if void.is_some() { f32::NAN } else { 0.0 },
    };
    let channels = samples::read(&opener, count.into(), used.into(), planar, blanks, window, progress)?;

    if photometric == PALETTE {
        let palette = tags.get_tag_u16_vec(Tag::ColorMap)?;
        ensure!(palette.len() >= 3, "its palette is empty");
        let look_up = |table: &[u16]| {
            channels[0].map(progress, |index| match table.get(index as usize) {
                Some(level) if !index.is_nan() => f32::from(level >> 8),
                _ => f32::NAN,
            })
        };
        return Ok((palette.chunks_exact(palette.len() / 3).take(3).map(look_up).collect::<Result<_>>()?, 255.0));
    }
    let white = 2f64.powi(bits.into()) - 1.0;
    let Some(void) = void else { return Ok((channels, white)) };
    let [red, green, blue, ..] = &channels[..] else { return Ok((channels, white)) };
    // A pixel in colour is a void only where all three have the value.
    let apart = |value: f32| (value - void as f32).abs();
    let present =
        red.zip(green, progress, |red, green| apart(red) + apart(green))?
            .zip(blue, progress, |others, blue| others + apart(blue))?;
    let voided = |field: &Field| masked(field, &present, progress);
    Ok((channels.iter().take(3).map(voided).collect::<Result<_>>()?, white))
}

/// GDAL's mask, which is 0 at a void: a later image in the file, or a file beside it.
fn read_mask(path: &Path, part: Part, progress: &Progress) -> Result<Option<Field>> {
    let first = Opener::new(path, 0);
    let beside = files::beside(path, "msk");
    let mut tags = first.open()?;
    let kinds = std::iter::from_fn(|| tags.next_image().ok().map(|()| short(&mut tags, Tag::NewSubfileType, 0)));
    let mut opener = match (kinds.take(MOST_IMAGES).position(|kind| kind == MASK), &beside) {
        (Some(later), _) => Opener::new(path, later + 1),
        (_, Some(beside)) => Opener::new(beside, 0),
        _ => return Ok(None),
    };
    opener.declare_grey()?;
    if opener.open()?.dimensions()? != (part.whole.0 as u32, part.whole.1 as u32) {
        return Ok(None);
    }
    Ok(samples::read(&opener, 1, 1, false, Blanks { void: f32::NAN, unwritten: 0.0 }, part.window, progress)?.pop())
}

fn coordinate_system(tags: &mut Decoder<impl Read + Seek>) -> Georef {
    Georef {
        doubles: tags.get_tag_f64_vec(Tag::GeoDoubleParamsTag).unwrap_or_default(),
        keys: tags.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default(),
        ascii: tags.get_tag_ascii_string(Tag::GeoAsciiParamsTag).unwrap_or_default(),
        ..Georef::default()
    }
}

/// A file with a vertical system may scale its heights with the Z of its pixel scale and of its tie point.
fn vertical_scale(tags: &mut Decoder<impl Read + Seek>, system: &Georef) -> About {
    let [scale, tie] =
        [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag].map(|tag| tags.get_tag_f64_vec(tag).unwrap_or_default());
    match (&scale[..], &tie[..]) {
        (&[_, _, scale], &[_, _, sample, _, _, height, ..]) if system.has_vertical_system() && scale.is_normal() => {
            About { scale: Some(scale), offset: Some(height - sample * scale), ..About::default() }
        }
        _ => About::default(),
    }
}

/// A pixel scale is north up whatever its sign, as GDAL reads it.
fn transform(tags: &mut Decoder<impl Read + Seek>) -> Option<Transform> {
    let [scale, tie, matrix] = [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::ModelTransformationTag]
        .map(|tag| tags.get_tag_f64_vec(tag).unwrap_or_default());
    match (&scale[..], &tie[..], &matrix[..]) {
        (&[dx, dy, ..], &[column, row, _, x, y, ..], _) => {
            Some([x - column * dx, dx, 0.0, y + row * dy.abs(), 0.0, -dy.abs()])
        }
        (&[dx, dy, ..], ..) => Some([0.0, dx, 0.0, 0.0, 0.0, -dy.abs()]),
        (.., &[xx, xy, _, x, yx, yy, _, y, ..]) => Some([x, xx, xy, y, yx, yy]),
        _ => None,
    }
}

/// Another program may have changed a file and kept its description. Where cells vary with the latitude, a crop
/// leaves the two a little apart.
fn agree(record: &Record, georef: &Georef) -> bool {
    let cell = if georef.keys.is_empty() { georef.step.into() } else { georef.cell(record.grid.rows) };
    let slack = if matches!(georef.system(), System::Plane(_)) { 1e-6 } else { 0.02 };
    (cell / record.grid.cell() - 1.0).abs().max_element() < slack
}
