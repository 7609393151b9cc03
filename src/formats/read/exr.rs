//! OpenEXR.

use super::{Channels, Decoded, Units, colour, require_grid, require_length};
use crate::base::{Progress, memory};
use crate::formats::{Import, Record, record};
use anyhow::{Context, Result};
use exr::meta::{MetaData, attribute::AttributeValue};
use exr::prelude::{FlatSamples, Text, read_first_flat_layer_from_file};
use std::path::Path;

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    for header in MetaData::read_from_file(path, false)?.headers {
        let (columns, rows) = header.layer_size.into();
        require_length(path, (columns, rows), 1 << 16)?;
        require_grid(columns, rows, 1)?;
        memory::require(columns * rows * 8 * header.channels.list.len(), "this EXR")?;
    }
    let layer = read_first_flat_layer_from_file(path)?.layer_data;
    let list = &layer.channel_data.list;
    // A name may have a prefix, as in `ViewLayer.Combined.R`.
    let named = |name: &str| {
        list.iter().find(|channel| {
            channel.name.to_string().rsplit('.').next().is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
    };
    let chosen = match (named("R"), named("G"), named("B")) {
        (Some(red), Some(green), Some(blue)) => vec![red, green, blue],
        (red, ..) => vec![
            named("Y")
                .or(red)
                .or(list.iter().find(|channel| channel.name != *"A"))
                .or(list.first())
                .context("it has no channels")?,
        ],
    };
    let channels = Channels::new(layer.size.0, layer.size.1, chosen.len())?;
    for (index, channel) in chosen.iter().enumerate() {
        match &channel.sample_data {
            FlatSamples::F32(values) => channels.put(index, 0, values),
            other => channels.put(index, 0, &other.values_as_f32().collect::<Vec<_>>()),
        }
    }
    let record = match layer.attributes.other.get(&Text::from(record::KEY)) {
        Some(AttributeValue::Text(text)) => Record::parse(&text.to_string()),
        _ => None,
    };
    colour::heights(channels.finish(), Units::Float, options.encoding, progress)?.described(path, record, progress)
}
