//! OpenEXR.

use super::{Band, COMPANION, Format, RasterExport};
use crate::base::Progress;
use crate::formats::{Record, record};
use anyhow::Result;
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::{BlockDescription, MetaData, header::Header};
use exr::prelude::{AttributeValue, ChannelDescription, Compression, LayerAttributes, LineOrder, SampleType};
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use std::io::{Seek, Write};
use std::path::Path;

const CHANNELS: [&str; 3] = ["B", "G", "R"];
const BLOCK_ROWS: usize = 16;
/// A byte that is the same as the one before it becomes this.
const NO_STEP: u8 = 128;

/// Whether `path` is an EXR with an attribute of this name.
pub(super) fn has_text(path: &Path, key: &str) -> bool {
    let headers = MetaData::read_from_file(path, false).map(|file| file.headers).unwrap_or_default();
    headers.iter().any(|header| header.own_attributes.other.contains_key(key.as_bytes()))
}

impl RasterExport<'_> {
    pub(super) fn write_exr(&self, out: &mut (impl Write + Seek), record: &Record, progress: &Progress) -> Result<()> {
        let mut attributes = LayerAttributes::default();
        attributes.other.insert(record::KEY.into(), AttributeValue::Text(record.text().as_str().into()));
        if self.companion {
            attributes.other.insert(COMPANION.0.into(), AttributeValue::Text(COMPANION.1.into()));
        }
        // Every program reads RGB, and Terrain3D reads nothing else.
        let channels = CHANNELS.map(|name| ChannelDescription::named(name, SampleType::F32));
        let header = Header::new("".into(), (self.rect.columns(), self.rect.rows()), channels.into_iter().collect())
            .with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing)
            .with_attributes(attributes);
        let mut outcome = Ok(());
        let finished = exr::block::write(out, [header].into_iter().collect(), true, |_, chunks| {
            outcome = self.write_blocks(chunks, progress);
            Ok(())
        });
        outcome.and(Ok(finished?))
    }

    fn write_blocks(&self, chunks: &mut impl ChunksWriter, progress: &Progress) -> Result<()> {
        for band in self.bands(Format::Exr) {
            let band = band?;
            let starts: Vec<usize> = band.rows.clone().step_by(BLOCK_ROWS).collect();
            for starts in starts.chunks(8 * rayon::current_num_threads()) {
                progress.reach(starts[0], self.rect.rows())?;
                let blocks = starts.par_iter().map(|first| packed(&band, *first)).collect::<Result<Vec<_>>>()?;
                for (first, compressed_pixels_le) in starts.iter().zip(blocks) {
                    let block = CompressedScanLineBlock { y_coordinate: *first as i32, compressed_pixels_le };
                    let chunk = Chunk { layer_index: 0, compressed_block: CompressedBlock::ScanLine(block) };
                    chunks.write_chunk(first / BLOCK_ROWS, chunk)?;
                }
            }
        }
        Ok(())
    }
}

/// The block that starts at row `first`, as ZIP holds it: the even bytes and then the odd ones, each less the one before,
/// deflated. A row's three channels are the same, which the crate's own slower search would have to find out.
fn packed(band: &Band, first: usize) -> Result<Vec<u8>> {
    let (columns, rows) = (band.rect.columns(), first..band.rows.end.min(first + BLOCK_ROWS));
    let mut values = vec![0.0; columns * rows.len()];
    values.chunks_mut(columns).zip(rows).for_each(|(out, r)| band.read(r, out));
    let mut split = Vec::with_capacity(CHANNELS.len() * size_of_val(&values[..]));
    for shift in [0, 8] {
        for row in values.chunks(columns) {
            let pairs: Vec<[u8; 2]> =
                row.iter().map(|value| [0, 16].map(|half| (value.to_bits() >> (shift + half)) as u8)).collect();
            CHANNELS.iter().for_each(|_| split.extend_from_slice(pairs.as_flattened()));
        }
    }
    let mut steps = vec![split[0]];
    steps.extend(split[1..].iter().zip(&split).map(|(own, before)| own.wrapping_sub(*before) ^ NO_STEP));
    // Trying harder than the least pays only for short numbers, such as whole metres. Most floats end in noise.
    let level = if values.iter().all(|value| value.to_bits() as u8 == 0) { 2 } else { 1 };
    let mut encoder = ZlibEncoder::new(Vec::with_capacity(steps.len() / 2), flate2::Compression::new(level));
    encoder.write_all(&steps)?;
    let deflated = encoder.finish()?;
    // A block that does not shrink is stored as it is.
    let plain =
        || values.chunks(columns).flat_map(|row| CHANNELS.map(|_| row)).flatten().flat_map(|value| value.to_le_bytes());
    Ok(if deflated.len() < steps.len() { deflated } else { plain().collect() })
}
