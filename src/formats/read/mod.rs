//! One reader for each format. Each gives the file's own values, north row first, and says what they mean.

mod archive;
mod asc;
mod bil;
mod colour;
mod exr;
pub mod gdal;
pub mod gis;
mod header;
mod image;
mod png;
pub mod raw;
mod ter;
mod tiff;
mod xyz;

use super::{Georef, HEIGHTMAP_EXTENSIONS, Import, Record, Tiling, tile_set};
use crate::base::{Progress, files, memory};
use crate::terrain::{Field, MAX_SIDE, Orientation, Rect, TILE, TileAt, cut_band};
use anyhow::{Result, bail, ensure};
use glam::DVec2;
use parking_lot::Mutex;
use std::io::{ErrorKind, Read};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Whole numbers from black at 0 to this white.
    Levels(f64),
    /// Metres, unless all lie from about 0 to 1.
    Float,
    /// Metres. Unsigned samples also have a white, in case the user gives a range.
    Metres { white: Option<f64> },
    /// Metres in which no value is a mark for a void.
    Exact,
}

/// A window of a file.
#[derive(Clone, Copy)]
pub struct Part {
    pub window: Rect,
    /// The file's columns and rows.
    pub whole: (usize, usize),
}

pub struct Decoded {
    /// NaN where the file has a void.
    pub values: Field,
    /// Set by a reader that reads only the window that was asked for. All but the values is still of the whole.
    pub part: Option<Part>,
    pub units: Units,
    /// Whether the file said what its heights are measured in.
    pub height_unit_known: bool,
    pub extent: Option<DVec2>,
    pub georef: Option<Georef>,
    /// The recorded heights of black and white.
    pub range: Option<[f64; 2]>,
    /// The recorded size of its set of tiles.
    pub tiles: Option<[usize; 2]>,
    pub tiling: Option<Tiling>,
}

impl Decoded {
    fn new(values: Field, units: Units) -> Self {
        Self {
            values,
            part: None,
            units,
            height_unit_known: false,
            extent: None,
            georef: None,
            range: None,
            tiles: None,
            tiling: None,
        }
    }

    /// The whole file's columns and rows.
    pub fn size(&self) -> (usize, usize) {
        self.part.map_or(self.values.size(), |part| part.whole)
    }

    /// Adds what is known of a picture: its `record` if Orogen wrote it, or else what lies beside it.
    fn described(self, path: &Path, record: Option<Record>, progress: &Progress) -> Result<Self> {
        let beside = || gis::About::beside(path, gis::Lacks { place: true, system: true });
        match record {
            Some(record) if record.grid.size() == self.size() => self.recorded(record, progress),
            Some(record) => beside()?.onto(self, progress)?.recorded(record, progress),
            None => beside()?.onto(self, progress),
        }
    }

    /// Puts what an export recorded in place of every guess.
    fn recorded(self, record: Record, progress: &Progress) -> Result<Self> {
        let same_size = record.grid.size() == self.size();
        // Another program may have cropped a file and kept its description, so only what still holds is taken.
        Ok(Self {
            values: self
                .values
                .oriented(Orientation { flipped: record.south_first, ..Orientation::default() }, progress)?,
            part: self.part,
            height_unit_known: true,
            units: if matches!(self.units, Units::Levels(_)) || record.range.is_some() {
                self.units
            } else {
                Units::Exact
            },
            extent: if same_size { Some(record.grid.extent()) } else { self.extent },
            georef: if same_size { self.georef.or(record.georef) } else { self.georef },
            range: record.range,
            tiles: record.tiles,
            tiling: record.tiling,
        })
    }
}

/// The file, the folder or the set of tiles that `import` names.
pub fn any(import: &Import, progress: &Progress) -> Result<Decoded> {
    match &tile_set::find(import)[..] {
        [] if import.path.is_dir() => match files::beside(&import.path.join("hdr"), "adf") {
            Some(_) => gdal::read(&import.path, "it is an ArcInfo grid", import, progress),
            None => bail!("it holds no heightmap"),
        },
        [] => file(&import.path, import, progress),
        [only] => file(only, import, progress),
        tiles => tile_set::join(tiles.into(), import, progress),
    }
}

/// Whether a window of it is read without the rest.
pub fn has_parts(path: &Path) -> bool {
    ["tif", "tiff", "raw", "r8", "r16", "r32", "bil", "flt"].contains(&files::extension(path).as_str())
}

/// A bound on the samples of a file that [`has_parts`], found without decoding any.
pub fn most_samples(path: &Path) -> Option<u64> {
    match files::extension(path).as_str() {
        "tif" | "tiff" => tiff::sample_count(path).ok(),
        _ => Some(path.metadata().ok()?.len()),
    }
}

/// What is in an archive, which may itself be archives, but no deeper. The folder is gone afterwards, so it is read whole.
fn unpacked(path: &Path, is_zip: bool, options: &Import, progress: &Progress) -> Result<Decoded> {
    ensure!(archive::depth(path) < 2, "it is archives within archives; unpack it first");
    let folder = if is_zip { archive::unzip(path, progress)? } else { archive::gunzip(path, progress)? };
    let inner = if is_zip { folder.path().into() } else { folder.path().join(files::stem(path)) };
    any(&Import { path: inner, tile_set: false, window: None, ..options.clone() }, progress)
        .map(|decoded| Decoded { part: None, ..decoded })
}

pub fn file(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    by_format(path, options, progress).map_err(|error| match io_error(&error).map(std::io::Error::kind) {
        Some(ErrorKind::UnexpectedEof) => anyhow::anyhow!("it is damaged or cut short"),
        _ => error,
    })
}

/// Each decoder wraps one in its own way.
fn io_error(error: &anyhow::Error) -> Option<&std::io::Error> {
    match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(::png::DecodingError::IoError(error)), ..)
        | (_, Some(::tiff::TiffError::IoError(error)), _)
        | (.., Some(::image::ImageError::IoError(error))) => Some(error),
        _ => error.chain().find_map(|cause| cause.downcast_ref()),
    }
}

fn by_format(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let mut start = Vec::new();
    std::fs::File::open(path)?.take(16).read_to_end(&mut start)?;
    ensure!(!start.is_empty(), "it is empty");
    let extension = files::extension(path);
    // Samples with no header can begin with anything. For the rest, the content outranks the name.
    match (extension.as_str(), &start[..]) {
        ("raw" | "r8" | "r16" | "r32", _) => raw::read(path, options, progress),
        ("bil" | "flt", _) => bil::read(path, options, progress),
        ("hgt", _) => raw::read_hgt(path, progress),
        (_, [0x89, b'P', b'N', b'G', ..]) => png::read(path, options, progress),
        (_, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]) => tiff::read(path, options, progress),
        (_, [0x76, 0x2F, 0x31, 0x01, ..]) => exr::read(path, options, progress),
        (_, b"TERRAGENTERRAIN ") => ter::read(path, progress),
        (_, [b'P', b'K', 3, 4, ..]) => unpacked(path, true, options, progress),
        (_, [0x1F, 0x8B, ..]) => unpacked(path, false, options, progress),
        ("asc", _) => asc::read(path, progress),
        ("txt", _) if start.trim_ascii_start().to_ascii_lowercase().starts_with(b"ncols") => asc::read(path, progress),
        ("xyz" | "csv" | "txt", _) => xyz::read(path, progress),
        (_, [0xFF, 0xD8, 0xFF, ..]) | ("jpg" | "jpeg" | "bmp" | "tga" | "pgm" | "ppm" | "pnm", _) => {
            image::read(path, options, progress)
        }
        _ if options.grid.is_some() || options.sample.is_some() => raw::read(path, options, progress),
        (known, _) if HEIGHTMAP_EXTENSIONS.contains(&known) => bail!("it is damaged, or is not a .{known} file"),
        _ => {
            let reason =
                format!("its format is not known; Orogen opens .orogen, .{}", HEIGHTMAP_EXTENSIONS.join(", ."));
            gdal::read(path, &reason, options, progress)
        }
    }
}

/// Programs in many countries write a decimal comma.
fn number(word: &str) -> Option<f64> {
    let word = word.trim_ascii();
    fast_float2::parse(word).ok().or_else(|| word.replacen(',', ".", 1).parse().ok())
}

/// `values`, with a void wherever `present` is not above 0.
fn masked(values: &Field, present: &Field, progress: &Progress) -> Result<Field> {
    values.zip(present, progress, |value, present| if present > 0.0 { value } else { f32::NAN })
}

/// Fails if a header's size is past the limits or the memory.
pub fn require_grid(columns: usize, rows: usize, channels: usize) -> Result<()> {
    ensure!(columns >= 2 && rows >= 2, "it is {columns} × {rows}, and a terrain needs at least 2 × 2 samples");
    ensure!(columns.max(rows) <= MAX_SIDE, "it is {columns} × {rows}, and the limit is {MAX_SIDE} a side");
    let padded = columns.next_multiple_of(TILE) * rows.next_multiple_of(TILE);
    memory::require(padded * 4 * channels.min(3), &format!("a heightmap of {columns} × {rows}"))
}

/// Fails if a file of this length cannot hold what its header claims, at the format's best compression.
fn require_length(path: &Path, (columns, rows): (usize, usize), samples_a_byte: u64) -> Result<()> {
    let length = path.metadata()?.len();
    let fits = (columns as u64).saturating_mul(rows as u64) <= length.saturating_mul(samples_a_byte);
    ensure!(fits, "its header says {columns} × {rows}, but it has only {length} bytes; it is damaged or cut short");
    Ok(())
}

/// An image's channels, filled band by band from any thread.
struct Channels {
    columns: usize,
    fields: Mutex<Vec<Field>>,
}

impl Channels {
    fn new(columns: usize, rows: usize, count: usize) -> Result<Self> {
        require_grid(columns, rows, count)?;
        Ok(Self { columns, fields: Mutex::new(vec![Field::flat(columns, rows, 0.0); count]) })
    }

    /// Stores whole rows of one channel, from `r0`, which starts a tile.
    fn put(&self, channel: usize, r0: usize, values: &[f32]) {
        for (row, band) in (r0 / TILE..).zip(values.chunks(TILE * self.columns)) {
            let tiles = cut_band(band, self.columns);
            let field = &mut self.fields.lock()[channel];
            for (column, tile) in tiles.into_iter().enumerate() {
                field.set(TileAt { row, column }, tile);
            }
        }
    }

    /// Stores whole rows of `count` interleaved channels.
    fn put_pixels<T: Copy>(&self, count: usize, r0: usize, samples: &[T], value: impl Fn(T) -> f32) {
        for (r0, band) in (r0..).step_by(TILE).zip(samples.chunks(TILE * self.columns * count)) {
            for channel in 0..count {
                let values: Vec<f32> = match count {
                    1 => band.iter().map(|&sample| value(sample)).collect(),
                    _ => band.chunks_exact(count).map(|pixel| value(pixel[channel])).collect(),
                };
                self.put(channel, r0, &values);
            }
        }
    }

    fn finish(self) -> Vec<Field> {
        self.fields.into_inner()
    }
}
