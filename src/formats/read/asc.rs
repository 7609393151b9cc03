//! ESRI ASCII grids.

use super::gis::{About, Lacks};
use super::header::{Header, keyword};
use super::{Channels, Decoded, Units, number, require_length};
use crate::base::{Progress, files, memory};
use crate::formats::Record;
use crate::terrain::TILE;
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;

const KEYS: [&str; 10] =
    ["ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value"];
const USUAL_VOID: f64 = -9999.0;

pub fn read(path: &Path, progress: &Progress) -> Result<Decoded> {
    memory::require(path.metadata()?.len() as usize, "this file")?;
    let bytes = std::fs::read(path)?;
    let text = files::decode_text(&bytes);
    let line_of = |word: &str| text[..word.as_ptr() as usize - text.as_ptr() as usize].matches('\n').count() + 1;
    let shown = |word: &str| word.chars().take(40).collect::<String>();
    let mut words = text.split(|c: char| c.is_whitespace() || c == '\x1a').filter(|word| !word.is_empty()).peekable();
    let mut header = Header::default();
    while let Some(word) = words.next_if(|word| number(word).is_none()) {
        let key = keyword(word);
        ensure!(
            KEYS.contains(&key.as_str()),
            "line {}: `{}` is not a number or one of {}",
            line_of(word),
            shown(word),
            KEYS.join(", ")
        );
        header.insert(
            key,
            words.next().and_then(number).with_context(|| format!("line {}: `{word}` has no number", line_of(word)))?,
        );
    }
    let (columns, rows) = (header.count("ncols")?, header.count("nrows")?);
    require_length(path, (columns, rows), 1)?;
    let channels = Channels::new(columns, rows, 1)?;
    let grouped = |word: &str| {
        word.trim_start_matches('-')
            .split_once(',')
            .is_some_and(|(whole, part)| whole.len() <= 3 && !whole.starts_with('0') && part.len() == 3)
    };
    let mut with_commas =
        text.contains(',').then(|| text.split_whitespace().filter(|word| word.contains(','))).into_iter().flatten();
    if let Some(word) = with_commas.next().filter(|first| grouped(first) && with_commas.all(grouped)) {
        bail!(
            "line {}: the comma in `{word}` could mark thousands or decimals; write the numbers with a point and no commas",
            line_of(word)
        );
    }
    let about = About::beside(path, Lacks { place: false, system: true })?;
    let void = header.get("nodata_value").or(about.void).unwrap_or(USUAL_VOID) as f32;
    for r0 in (0..rows).step_by(TILE) {
        progress.reach(r0, rows)?;
        let wanted = TILE.min(rows - r0) * columns;
        let height = |word: &str| match number(word) {
            Some(value) => Ok(if value as f32 == void { f32::NAN } else { value as f32 }),
            None => bail!("line {}: `{}` is not a number", line_of(word), shown(word)),
        };
        let band: Vec<f32> = words.by_ref().take(wanted).map(height).collect::<Result<_>>()?;
        ensure!(
            band.len() == wanted,
            "its header says {columns} × {rows}, but it has only {} values",
            r0 * columns + band.len()
        );
        channels.put(0, r0, &band);
    }
    if let Some(extra) = words.next() {
        bail!("line {}: there are more values than the header's {columns} × {rows}", line_of(extra));
    }

    let mut decoded = Decoded::new(channels.finish().remove(0), Units::Metres { white: None });

    about.measure(&mut decoded, progress)?;
    decoded.georef = header.georef(rows, about.system);
    let record = files::sidecar(path, "json")
        .and_then(|text| Record::parse(&text))
        .filter(|record| record.grid.size() == (columns, rows));
    match record {
        Some(record) => Decoded { georef: None, ..decoded }.recorded(record, progress),
        None => Ok(decoded),
    }
}
