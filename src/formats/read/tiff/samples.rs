//! A TIFF's strips or tiles, decoded on every core.

use super::codec::{Buffers, Codec};
use crate::base::{Progress, memory};
use crate::formats::read::Channels;
use crate::terrain::{Field, Rect, TILE};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

pub trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

/// Opens decoders on one image of a file, one for each thread.
pub struct Opener<'a> {
    path: &'a Path,
    /// Counted from 0.
    image: usize,
    /// The file's bytes, where they had to be changed.
    patched: Option<Vec<u8>>,
}

impl<'a> Opener<'a> {
    pub fn new(path: &'a Path, image: usize) -> Self {
        Self { path, image, patched: None }
    }

    pub fn open(&self) -> Result<Decoder<Box<dyn Source + '_>>> {
        let source: Box<dyn Source> = match &self.patched {
            Some(bytes) => Box::new(Cursor::new(bytes)),
            None => Box::new(BufReader::with_capacity(1 << 14, File::open(self.path)?)),
        };
        // A tag cannot have more values than the file has bytes, and a decoded value takes 32.
        let mut limits = Limits::default();
        limits.decoding_buffer_size = limits.decoding_buffer_size.min(32 * self.path.metadata()?.len() as usize);
        let mut decoder = Decoder::new(source)?.with_limits(limits);
        (0..self.image).try_for_each(|_| decoder.next_image())?;
        Ok(decoder)
    }

    /// Declares the image plain grey. The decoder would invert white-is-zero samples, and refuse a palette or a mask.
    pub fn declare_grey(&mut self) -> Result<()> {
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

/// How a file says that it has nothing.
#[derive(Clone, Copy)]
pub struct Blanks {
    /// The sample that is read as NaN.
    pub void: f32,
    /// What a chunk that was never written holds.
    pub unwritten: f32,
}

/// The first `used` of each pixel's `samples`, in `window`.
pub fn read(
    opener: &Opener,
    samples: usize,
    used: usize,
    planar: bool,
    Blanks { void, unwritten }: Blanks,
    window: Rect,
    progress: &Progress,
) -> Result<Vec<Field>> {
    let mut decoder = opener.open()?;
    let (columns, rows) = decoder.dimensions()?;
    let (wide, high) = decoder.chunk_dimensions();
    let tile_rows = high as usize;
    let [columns, rows, wide, high] = [columns, rows, wide, high.min(rows)].map(|side| side as usize);
    let strips = decoder.get_chunk_type() == ChunkType::Strip;
    let lengths = decoder.get_tag_u64_vec(if strips { Tag::StripByteCounts } else { Tag::TileByteCounts })?;
    let length = opener.path.metadata()?.len();
    let written = lengths.iter().filter(|&&length| length > 0).count();
    // No compression that is read here shrinks by more than ZSTD's 32,768 to 1.
    let possible =
        (written as u64).saturating_mul(wide.min(columns) as u64 * high as u64) <= length.saturating_mul(1 << 15);
    ensure!(
        possible && lengths.iter().all(|&chunk| chunk <= length),
        "its header says {columns} × {rows}, but it has only {length} bytes; it is damaged or cut short"
    );
    let channels = Channels::new(window.columns(), window.rows(), used)?;
    let offsets = decoder.get_tag_u64_vec(if strips { Tag::StripOffsets } else { Tag::TileOffsets })?;
    let codec = if samples == 1 || planar { Codec::of(&mut decoder) } else { None };
    ensure!(wide > 0 && high > 0 && (strips || wide.max(tile_rows) <= 1 << 17), "its tiles have an impossible size");
    let colour = decoder.colortype()?;
    let stride = if planar { 1 } else { colour.num_samples().into() };
    let bits = usize::from(colour.bit_depth());
    let row_bytes = (wide * stride * bits).div_ceil(8);
    let (across, down) = (columns.div_ceil(wide), rows.div_ceil(high));
    // Each thread takes whole chunks that cover whole rows of tiles, so few chunks are decoded twice.
    let is_aligned = (high.is_multiple_of(TILE) || TILE.is_multiple_of(high)) && window.r0.is_multiple_of(high);
    let share = high.next_multiple_of(TILE) * if is_aligned { 1 } else { 4 };
    let threads = window.rows().div_ceil(share).min(rayon::current_num_threads());
    let held =
        share.min(window.rows()) * window.columns() * 4 + wide * if strips { high } else { tile_rows } * samples * 12;
    memory::require(window.area() * 4 * used + threads * held, "this TIFF")?;
    let shares: Vec<usize> = (window.r0..window.r1).step_by(share).collect();
    shares.par_chunks(shares.len().div_ceil(4 * threads)).try_for_each(|starts| {
        let mut decoder = codec
            .is_none()
            .then(|| opener.open().map(|decoder| decoder.with_limits(Limits::unlimited())))
            .transpose()?;
        let mut file = File::open(opener.path)?;
        let (mut band, mut chunk, mut buffers) = (Vec::new(), Vec::new(), Buffers::default());
        for (&r0, channel) in starts.iter().flat_map(|r0| (0..used).map(move |channel| (r0, channel))) {
            progress.advance(shares.len() * used)?;
            let part = Rect { r0, r1: (r0 + share).min(window.r1), ..window };
            band.clear();
            band.resize(part.area(), unwritten);
            let columns_of_chunks = move |y| (part.c0 / wide..part.c1.div_ceil(wide)).map(move |x| (y, x));
            for (y, x) in (r0 / high..part.r1.div_ceil(high)).flat_map(columns_of_chunks) {
                let index = if planar { channel * across * down } else { 0 } + y * across + x;
                let (offset, length) =
                    offsets.get(index).zip(lengths.get(index)).context("its table of chunks is cut short")?;
                if *length == 0 {
                    continue;
                }
                if let Some(codec) = &codec {
                    buffers.packed.resize(*length as usize, 0);
                    file.seek(SeekFrom::Start(*offset))?;
                    file.read_exact(&mut buffers.packed)?;
                    chunk.resize(wide * if strips { high.min(rows - y * high) } else { tile_rows }, 0.0);
                    codec.decode(&mut buffers, wide, &mut chunk)?;
                } else if let Some(decoder) = &mut decoder {
                    // Asking for whole padded rows makes the decoder read a chunk in one go. Its LZW reader can fail otherwise.
                    let mut decoded = DecodingResult::U8(Vec::new());
                    decoder.read_chunk_to_buffer(&mut decoded, index as u32, row_bytes)?;
                    chunk = match decoded {
                        DecodingResult::U8(bytes) if bits < 8 => unpack(&bytes, row_bytes, wide * stride, bits),
                        whole => floats(whole),
                    };
                }
                let own = Rect { c0: x * wide, r0: y * high, c1: (x + 1) * wide, r1: (y + 1) * high };
                let seen = own.clip(part);
                let first = (seen.c0 - own.c0) * stride + channel.min(stride - 1);
                for (r, row) in (seen.r0..seen.r1).zip(chunk.chunks_exact(wide * stride).skip(seen.r0 - own.r0)) {
                    let out = band[(r - r0) * part.columns() + seen.c0 - part.c0..][..seen.columns()].iter_mut();
                    let keep = |(out, &value): (&mut f32, &f32)| *out = if value == void { f32::NAN } else { value };
                    if stride == 1 {
                        out.zip(&row[first..]).for_each(keep)
                    } else {
                        out.zip(row[first..].iter().step_by(stride)).for_each(keep)
                    }
                }
            }
            channels.put(channel, r0 - window.r0, &band);
        }
        anyhow::Ok(())
    })?;
    Ok(channels.finish())
}

/// Samples of less than a byte, highest bits first. Each row of `count` starts on a byte.
fn unpack(bytes: &[u8], row_bytes: usize, count: usize, bits: usize) -> Vec<f32> {
    let sample = |row: &[u8], bit: usize| row.get(bit / 8).map_or(0, |byte| byte << (bit % 8) >> (8 - bits));
    bytes.chunks(row_bytes).flat_map(|row| (0..count).map(move |index| sample(row, index * bits).into())).collect()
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
