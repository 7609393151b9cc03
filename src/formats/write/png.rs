//! PNG, compressed on every core.
//!
//! Bands of rows are deflated apart and end on byte boundaries, so joined they are one valid stream. After the Paeth
//! filter, terrain is small noise with few repeats, and Huffman coding alone gets nearly all that there is to get.

use crate::base::{Progress, vectorised};

use anyhow::Result;
use miniz_oxide::deflate::core::{
    CompressionStrategy, CompressorOxide, TDEFLFlush, compress_to_output, create_comp_flags_from_zip_params,
};
use png::{BitDepth, ColorType, chunk::IDAT};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufReader, Write};
use std::ops::Range;
use std::path::Path;

const BAND_BYTES: usize = 1 << 19;
const PAETH: u8 = 4;

#[derive(Clone, Copy)]
pub enum Pixels {
    Grey8,
    Grey16,
    Rgb8,
    Rgba8,
}

impl Pixels {
    fn form(self) -> (ColorType, BitDepth) {
        match self {
            Self::Grey8 => (ColorType::Grayscale, BitDepth::Eight),
            Self::Grey16 => (ColorType::Grayscale, BitDepth::Sixteen),
            Self::Rgb8 => (ColorType::Rgb, BitDepth::Eight),
            Self::Rgba8 => (ColorType::Rgba, BitDepth::Eight),
        }
    }

    pub fn bytes(self) -> usize {
        let (colour, depth) = self.form();
        colour.samples() * depth as usize / 8
    }
}

/// Whether `path` is a PNG with a text under this keyword.
pub(super) fn has_text(path: &Path, key: &str) -> bool {
    let reader = File::open(path).ok().and_then(|file| png::Decoder::new(BufReader::new(file)).read_info().ok());
    reader.is_some_and(|reader| reader.info().utf8_text.iter().any(|chunk| chunk.keyword == key))
}

pub struct Writer<'a> {
    chunks: png::Writer<&'a mut dyn Write>,
    height: usize,
    /// The bytes of a pixel, and of a row.
    bytes: usize,
    line: usize,
    checksum: simd_adler32::Adler32,
}

impl<'a> Writer<'a> {
    /// Each of `texts` is a keyword and its text.
    pub fn new(
        out: &'a mut dyn Write,
        (width, height): (usize, usize),
        pixels: Pixels,
        texts: &[(&str, &str)],
    ) -> Result<Self> {
        let ((colour, depth), bytes) = (pixels.form(), pixels.bytes());
        let mut encoder = png::Encoder::new(out, width as u32, height as u32);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        for (key, text) in texts {
            encoder.add_itxt_chunk(key.to_string(), text.to_string())?;
        }
        let mut chunks = encoder.write_header()?;
        chunks.write_chunk(IDAT, &[0x78, 0x01])?;
        Ok(Self { chunks, height, bytes, line: width * bytes, checksum: simd_adler32::Adler32::new() })
    }

    /// Writes the next `rows`. `fill` writes the bytes of one of them, or of the row before them.
    pub fn write(
        &mut self,
        rows: Range<usize>,
        progress: &Progress,
        fill: &(dyn Fn(usize, &mut [u8]) + Sync),
    ) -> Result<()> {
        let Self { height, bytes, line, .. } = *self;
        let band_rows = BAND_BYTES.div_ceil(line);
        let band = |&r0: &usize| {
            let r1 = (r0 + band_rows).min(rows.end);
            // Each row has a pixel of zeros before it, which is what the filter sees past the edge.
            let (mut above, mut own) = (vec![0; bytes + line], vec![0; bytes + line]);
            if r0 > 0 {
                fill(r0 - 1, &mut above[bytes..]);
            }
            let mut filtered = vec![PAETH; (r1 - r0) * (line + 1)];
            for (r, out) in (r0..).zip(filtered.chunks_mut(line + 1)) {
                fill(r, &mut own[bytes..]);
                vectorised(
                    #[inline(always)]
                    || paeth(&own, &above, bytes, &mut out[1..]),
                );
                std::mem::swap(&mut own, &mut above);
            }
            let packed = deflate(&filtered, if r1 == height { TDEFLFlush::Finish } else { TDEFLFlush::Sync });
            (filtered, packed)
        };
        let starts: Vec<usize> = rows.clone().step_by(band_rows).collect();
        for starts in starts.chunks(8 * rayon::current_num_threads()) {
            progress.reach(starts[0], height)?;
            for (filtered, packed) in starts.par_iter().map(band).collect::<Vec<_>>() {
                self.checksum.write(&filtered);
                self.chunks.write_chunk(IDAT, &packed)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.chunks.write_chunk(IDAT, &self.checksum.finish().to_be_bytes())?;
        Ok(self.chunks.finish()?)
    }
}

fn deflate(bytes: &[u8], flush: TDEFLFlush) -> Vec<u8> {
    // Where most bytes are zero, as on smooth or level ground, searching for repeats pays and is quick.
    let sparse = bytes.iter().step_by(7).filter(|&&byte| byte == 0).count() * 7 > bytes.len() / 5 * 3;
    let strategy = if sparse { CompressionStrategy::Default } else { CompressionStrategy::HuffmanOnly };
    let mut compressor = CompressorOxide::new(create_comp_flags_from_zip_params(2, -15, strategy as i32));
    let mut packed = Vec::with_capacity(bytes.len() * 3 / 4);
    compress_to_output(&mut compressor, bytes, flush, |chunk| {
        packed.extend_from_slice(chunk);
        true
    });
    packed
}

#[inline(always)]
fn paeth(own: &[u8], above: &[u8], bytes: usize, out: &mut [u8]) {
    let count = out.len();
    let (left, up, corner, own) = (&own[..count], &above[bytes..][..count], &above[..count], &own[bytes..][..count]);
    for i in 0..count {
        let [a, b, c] = [i16::from(left[i]), i16::from(up[i]), i16::from(corner[i])];
        let (to_a, to_b, to_c) = ((b - c).abs(), (a - c).abs(), (a + b - 2 * c).abs());
        let guess = if (to_a <= to_b) & (to_a <= to_c) {
            a
        } else if to_b <= to_c {
            b
        } else {
            c
        };
        out[i] = own[i].wrapping_sub(guess as u8);
    }
}
