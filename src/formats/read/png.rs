//! PNG, a band of rows at a time, so that the image is never held beside its heights.

use super::{Channels, Decoded, Units, colour, require_length};
use crate::base::Progress;
use crate::formats::{Import, Record, record};
use crate::terrain::{Orientation, TILE};
use anyhow::{Context, Result};
use std::{fs::File, io::BufReader, path::Path};

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let mut decoder = png::Decoder::new(BufReader::with_capacity(1 << 18, File::open(path)?));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info()?;
    let info = reader.info();
    let columns = info.width as usize;
    let rows = info.height as usize;
    let interlaced = info.interlaced;
    // Deflate shrinks by at most 1032 to 1, and a byte can hold 8 samples.
    require_length(path, (columns, rows), 1032 * 8 / (info.bit_depth as u64).min(8))?;
    let record = info
        .utf8_text
        .iter()
        .find(|chunk| chunk.keyword == record::KEY)
        .and_then(|chunk| Record::parse(&chunk.get_text().ok()?));
    let orientation = info.exif_metadata.as_deref().and_then(image::metadata::Orientation::from_exif_chunk);
    let (kind, depth) = reader.output_color_type();
    let count = kind.samples();
    let wide = depth == png::BitDepth::Sixteen;
    let channels = Channels::new(columns, rows, count)?;
    let line = columns * count * (1 + usize::from(wide));
    let store = |r0: usize, bytes: &[u8]| match wide {
        true => channels.put_pixels(count, r0, bytes.as_chunks().0, |pair| u16::from_be_bytes(pair).into()),
        false => channels.put_pixels(count, r0, bytes, f32::from),
    };
    if interlaced {
        crate::base::memory::require(line * rows + columns * rows * 4, "this interlaced PNG")?;
        let mut bytes = vec![0; line * rows];
        reader.next_frame(&mut bytes)?;
        store(0, &bytes);
    } else {
        let mut ready = Vec::new();
        for r0 in (0..rows).step_by(TILE) {
            progress.reach(r0, rows)?;
            let mut band = vec![0; line * TILE.min(rows - r0)];
            let decode =
                || band.chunks_mut(line).try_for_each(|row| reader.read_row(row)?.map(drop).context("it is cut short"));
            rayon::join(decode, || store(r0.saturating_sub(TILE), &ready)).0?;
            ready = band;
        }
        store((rows - 1) / TILE * TILE, &ready);
    }
    let units = Units::Levels(if wide { 65_535.0 } else { 255.0 });
    let decoded = colour::heights(channels.finish(), units, options, progress)?;
    let values = decoded
        .values
        .oriented(Orientation::of_exif(orientation.map_or(1, |known| known.to_exif().into())), progress)?;
    Decoded { values, ..decoded }.described(path, record, progress)
}
