//! The chunks of one band in the forms that elevation models take. The `tiff` crate lacks LERC, and is slower at the rest.

use super::short;
use crate::base::vectorised;
use anyhow::{Context, Result, ensure};
use flate2::{Decompress, FlushDecompress};
use oxiarc_lzw::{LzwConfig, LzwDecoder};
use std::io::{Read, Seek};
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, Tag};

const LERC_PARAMETERS: Tag = Tag::Unknown(50_674);
const HORIZONTAL: u16 = 2;
const FLOATING_POINT: u16 = 3;
const DAMAGED: &str = "one of its chunks is damaged or cut short";

#[derive(Clone, Copy)]
enum Packing {
    None,
    Lzw,
    Deflate,
    Zstd,
}

#[derive(Clone, Copy)]
enum Kind {
    U8,
    U16,
    I16,
    I32,
    F32,
}

pub struct Codec {
    packing: Packing,
    /// None for LERC, which says itself what its samples are.
    kind: Option<Kind>,
    predictor: u16,
    is_little: bool,
}

/// What a thread keeps from one chunk to the next.
#[derive(Default)]
pub struct Buffers {
    pub packed: Vec<u8>,
    bytes: Vec<u8>,
    lzw: Option<LzwDecoder>,
}

impl Codec {
    /// None if the file is in another form.
    pub fn of(tags: &mut Decoder<impl Read + Seek>) -> Option<Self> {
        let (predictor, is_little) = (short(tags, Tag::Predictor, 1), tags.byte_order() == ByteOrder::LittleEndian);
        let packing = match short(tags, Tag::Compression, 1) {
            1 => Packing::None,
            5 => Packing::Lzw,
            8 | 32_946 => Packing::Deflate,
            50_000 => Packing::Zstd,
            34_887 => {
                let around = tags.get_tag_u32_vec(LERC_PARAMETERS).unwrap_or_default().get(1).copied().unwrap_or(0);
                let packing = *[Packing::None, Packing::Deflate, Packing::Zstd].get(around as usize)?;
                return Some(Self { packing, kind: None, predictor, is_little });
            }
            _ => return None,
        };
        let kind = match (short(tags, Tag::SampleFormat, 1), short(tags, Tag::BitsPerSample, 1), predictor) {
            (1, 8, 1 | HORIZONTAL) => Kind::U8,
            (1, 16, 1 | HORIZONTAL) => Kind::U16,
            (2, 16, 1 | HORIZONTAL) => Kind::I16,
            (2, 32, 1 | HORIZONTAL) => Kind::I32,
            (3, 32, 1 | HORIZONTAL | FLOATING_POINT) => Kind::F32,
            _ => return None,
        };
        Some(Self { packing, kind: Some(kind), predictor, is_little })
    }

    /// Fills `out`, which is rows of `wide` samples, from the chunk in `buffers.packed`.
    pub fn decode(&self, buffers: &mut Buffers, wide: usize, out: &mut [f32]) -> Result<()> {
        let Some(kind) = self.kind else { return self.decode_lerc(buffers, out) };
        let row_bytes = wide * [1, 2, 2, 4, 4][kind as usize];
        let length = row_bytes * (out.len() / wide);
        let bytes = self.unpack(buffers, length)?.get_mut(..length).context(DAMAGED)?;
        macro_rules! rows {
            ($stored:ty, $value:expr) => {
                for (bytes, out) in bytes.chunks(row_bytes).zip(out.chunks_mut(wide)) {
                    let read = |bytes: &_| {
                        if self.is_little { <$stored>::from_le_bytes(*bytes) } else { <$stored>::from_be_bytes(*bytes) }
                    };
                    let (samples, mut sum) = (bytes.as_chunks().0.iter().map(read).zip(out), 0 as $stored);
                    match self.predictor {
                        HORIZONTAL => samples.for_each(|(step, out)| {
                            sum = sum.wrapping_add(step);
                            *out = $value(sum);
                        }),
                        _ => samples.for_each(|(sample, out)| *out = $value(sample)),
                    }
                }
            };
        }
        match kind {
            Kind::F32 if self.predictor == FLOATING_POINT => bytes
                .chunks_mut(row_bytes)
                .zip(out.chunks_mut(wide))
                .for_each(|(bytes, out)| unpredict_floats(bytes, out)),
            Kind::F32 => rows!(u32, f32::from_bits),
            Kind::U8 => rows!(u8, f32::from),
            Kind::U16 => rows!(u16, f32::from),
            Kind::I16 => rows!(i16, f32::from),
            Kind::I32 => rows!(i32, |sample| sample as f32),
        }
        Ok(())
    }

    /// At most `length` bytes of the chunk.
    fn unpack<'a>(&self, Buffers { packed, bytes, lzw }: &'a mut Buffers, length: usize) -> Result<&'a mut [u8]> {
        bytes.resize(length, 0);
        let filled = match self.packing {
            Packing::None => return Ok(packed),
            Packing::Deflate => {
                let mut inflater = Decompress::new(true);
                inflater.decompress(packed, bytes, FlushDecompress::Finish).context(DAMAGED)?;
                inflater.total_out() as usize
            }
            Packing::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(&packed[..])?.single_frame().take(length as u64);
                bytes.clear();
                decoder.read_to_end(bytes).context(DAMAGED)?
            }
            Packing::Lzw => {
                let decoder = match lzw {
                    Some(decoder) => decoder,
                    none => none.insert(LzwDecoder::new(LzwConfig::TIFF)?),
                };
                decoder.decode_into(packed, bytes).context(DAMAGED)?
            }
        };
        Ok(&mut bytes[..filled])
    }

    /// What its mask leaves out is a void.
    fn decode_lerc(&self, buffers: &mut Buffers, out: &mut [f32]) -> Result<()> {
        let blob = &*self.unpack(buffers, 9 * out.len() + 1024)?;
        let info = lerc_reader::inspect_first(blob).context(DAMAGED)?;
        ensure!(info.depth == 1 && u64::from(info.width) * u64::from(info.height) == out.len() as u64, DAMAGED);
        let decoded = lerc_reader::decode_first_to_f64(blob).context(DAMAGED)?;
        out.iter_mut().zip(decoded.pixels).for_each(|(out, value)| *out = value as f32);
        for (out, is_valid) in out.iter_mut().zip(decoded.mask.unwrap_or_default()) {
            *out = if is_valid == 0 { f32::NAN } else { *out };
        }
        Ok(())
    }
}

/// A row holds all its floats' highest bytes, then all the next, and so on, each less the byte before.
fn unpredict_floats(bytes: &mut [u8], out: &mut [f32]) {
    let count = out.len();
    let (high, low) = bytes.split_at_mut(2 * count);
    let ((first, second), (third, fourth)) = (high.split_at_mut(count), low.split_at_mut(count));
    let (second, third, fourth) = (&second[..count], &third[..count], &fourth[..count]);
    // Each run is summed in its own byte of a word, all at once, and starts from the totals of the runs before it.
    let total = |run: &[u8]| run.iter().fold(0u8, |sum, byte| sum.wrapping_add(*byte));
    vectorised(
        #[inline(always)]
        || {
            let totals = [total(first), total(second), total(third)];
            let mut sums = [
                0,
                totals[0],
                totals[0].wrapping_add(totals[1]),
                totals.iter().fold(0u8, |sum, total| sum.wrapping_add(*total)),
            ];
            for c in 0..count {
                let steps = [first[c], second[c], third[c], fourth[c]];
                sums = [0, 1, 2, 3].map(|run| sums[run].wrapping_add(steps[run]));
                out[c] = f32::from_be_bytes(sums);
            }
        },
    );
}
