//! OpenEXR.

use super::{Channels, Decoded, Units, colour, require_length};
use crate::base::{Progress, memory};
use crate::formats::{Import, Record, record};
use crate::terrain::TILE;
use anyhow::{Context, Result, ensure};
use exr::block::{lines::LineRef, reader::ChunksReader};
use exr::meta::attribute::{AttributeValue, ChannelDescription, SampleType, Text};
use exr::prelude::{Vec2, f16};
use std::{collections::HashMap, fs::File, io::BufReader, path::Path};

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let file = exr::block::read(BufReader::new(File::open(path)?), false)?;
    for header in file.headers() {
        require_length(path, header.layer_size.into(), 1 << 16)?;
    }
    let layer = file.headers().iter().position(|header| !header.deep).context("it holds only deep data")?;
    let header = file.headers()[layer].clone();
    let chosen = choose(&header.channels.list);
    let (columns, rows) = header.layer_size.into();
    let channels = Channels::new(columns, rows, chosen.len())?;
    memory::require(header.max_block_byte_size(), "a block of this EXR")?;

    // Blocks come in any order and shape. Each band of tiles is stored once its last sample has come.
    let mut bands = HashMap::new();
    let mut stored = 0;
    let blocks = file.filter_chunks(false, |_, _, block| block.layer == layer && block.level == Vec2(0, 0))?;
    let read = blocks.decompress_parallel(false, |_, block| {
        progress.reach(stored, rows * chosen.len()).map_err(|_| exr::error::Error::Aborted)?;
        for line in block.lines(&header.channels) {
            let Some(channel) = chosen.iter().position(|&index| index == line.location.channel) else { continue };
            let Vec2(c, r) = line.location.position;
            let count = line.location.sample_count;
            let r0 = r - r % TILE;
            let height = TILE.min(rows.saturating_sub(r0));
            let (band, filled) = bands.entry((channel, r0)).or_insert_with(|| (vec![0.0; height * columns], 0));
            let into = band.get_mut((r - r0) * columns + c..).and_then(|rest| rest.get_mut(..count));
            let into = into.ok_or(exr::error::Error::Invalid("a block lies outside the picture".into()))?;
            convert(line, header.channels.list[chosen[channel]].sample_type, into);
            *filled += count;
            if *filled == band.len() {
                channels.put(channel, r0, band);
                bands.remove(&(channel, r0));
                stored += height;
            }
        }
        Ok(())
    });
    progress.check()?;
    read?;
    ensure!(stored == rows * chosen.len() && bands.is_empty(), "some of its blocks are missing");

    let record = match header.own_attributes.other.get(&Text::from(record::KEY)) {
        Some(AttributeValue::Text(text)) => Record::parse(&text.to_string()),
        _ => None,
    };
    colour::heights(channels.finish(), Units::Float, options, progress)?.described(path, record, progress)
}

/// The indices of red, green and blue, or else of the one channel that is likeliest to hold heights.
fn choose(list: &[ChannelDescription]) -> Vec<usize> {
    // A name may have a prefix, as in `ViewLayer.Combined.R`.
    let named = |name: &str| {
        list.iter().position(|channel| {
            channel.name.to_string().rsplit('.').next().is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
    };
    match (named("R"), named("G"), named("B")) {
        (Some(red), Some(green), Some(blue)) => vec![red, green, blue],
        (red, ..) => vec![named("Y").or(red).or(list.iter().position(|channel| channel.name != *"A")).unwrap_or(0)],
    }
}

fn convert(line: LineRef, kind: SampleType, into: &mut [f32]) {
    fn each<const N: usize>(bytes: &[u8], into: &mut [f32], value: impl Fn([u8; N]) -> f32) {
        into.iter_mut().zip(bytes.as_chunks().0).for_each(|(sample, bytes)| *sample = value(*bytes));
    }
    match kind {
        SampleType::F32 => each(line.value, into, f32::from_ne_bytes),
        SampleType::F16 => each(line.value, into, |bytes| f16::from_ne_bytes(bytes).to_f32()),
        SampleType::U32 => each(line.value, into, |bytes| u32::from_ne_bytes(bytes) as f32),
    }
}
