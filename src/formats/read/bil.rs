//! ESRI's binary grids, `.bil` and `.flt`, each with a `.hdr`.

use super::gis::{About, Lacks};
use super::header::{Header, keyword};
use super::raw::Rows;
use super::{Decoded, Units, gdal, number, require_grid};
use crate::base::{Progress, files};
use crate::formats::Import;
use anyhow::{Context, Result, ensure};
use std::path::Path;

const WORDS: [&str; 3] = ["byteorder", "pixeltype", "layout"];

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let bare = path.with_extension("");
    let text = files::sidecar(&bare, "hdr").or_else(|| files::sidecar(path, "hdr"));
    let text =
        text.with_context(|| format!("its size is in {}.hdr, which is not there", bare.display()))?.to_lowercase();
    if text.starts_with("envi") {
        return gdal::read(path, "its header is ENVI's", options, progress);
    }
    let pairs = || text.split(['\r', '\n']).filter_map(|line| line.trim().split_once(char::is_whitespace));
    let word = |key: &str| pairs().find(|(own, _)| *own == key).map_or("", |(_, value)| value.trim());
    let mut header = Header::default();
    for (key, value) in pairs().filter(|(key, _)| !WORDS.contains(key)) {
        // Other programs add words of their own, but a number that is there must be sound.
        match value.split_whitespace().next().and_then(number) {
            Some(value) => header.insert(keyword(key), value),
            None => ensure!(
                !value.trim().starts_with(|c: char| c.is_ascii_digit() || c == '-'),
                "its header's `{key}` is not a number"
            ),
        }
    }
    let size @ (columns, rows) = (header.count("ncols")?, header.count("nrows")?);
    let void = header.get("nodata_value");
    let is_float =
        word("pixeltype").starts_with('f') || (word("pixeltype").is_empty() && files::extension(path) == "flt");
    let is_signed =
        word("pixeltype").starts_with('s') || (word("pixeltype").is_empty() && void.is_some_and(|void| void < 0.0));
    let start = header.get("skipbytes").unwrap_or(0.0) as u64;
    let (length, count) = (path.metadata()?.len().saturating_sub(start), (columns as u64).saturating_mul(rows as u64));
    let usual = if is_float { 32 } else { 8 * (length / count.max(1)).clamp(1, 4) };
    let bits = header.get("nbits").map_or(usual, |bits| bits as u64);
    let row_bytes = (columns as u64).saturating_mul(bits) / 8;
    let is_plain = header.get("nbands").is_none_or(|bands| bands == 1.0)
        && header.get("totalrowbytes").is_none_or(|bytes| bytes == row_bytes as f64)
        && (bits == 32 || ([8, 16].contains(&bits) && !is_float));
    if !is_plain {
        return gdal::read(path, "it is not one band of 8, 16 or 32 bits", options, progress);
    }
    let needed = row_bytes.saturating_mul(rows as u64);
    ensure!(
        needed <= length,
        "its header says {columns} × {rows}, but it has only {length} bytes; it is damaged or cut short"
    );
    let about = About::beside(path, Lacks { place: false, system: true })?;
    let void = void.or(about.void).map_or(f32::NAN, |void| void as f32);
    // With no word for it the order is Motorola's, as GDAL reads it.
    let is_little = word("byteorder").starts_with(['i', 'l']);
    let rows = Rows { path, start, size, south_first: false, window: options.window_on(size)? };
    require_grid(rows.window.columns(), rows.window.rows(), 1)?;
    macro_rules! samples {
        ($kind:ty) => {
            rows.read(progress, |bytes| {
                let value =
                    if is_little { <$kind>::from_le_bytes(bytes) } else { <$kind>::from_be_bytes(bytes) } as f32;
                if value == void { f32::NAN } else { value }
            })
        };
    }
    let values = match (bits, is_signed) {
        _ if is_float => samples!(f32),
        (8, false) => samples!(u8),
        (8, true) => samples!(i8),
        (16, false) => samples!(u16),
        (16, true) => samples!(i16),
        (_, false) => samples!(u32),
        (_, true) => samples!(i32),
    }?;
    let white = (!is_float && !is_signed).then(|| 2f64.powi(bits as i32) - 1.0);
    let mut decoded = Decoded { part: Some(rows.part()), ..Decoded::new(values, Units::Metres { white }) };
    about.measure(&mut decoded, progress)?;
    Ok(Decoded { georef: header.georef(size.1, about.system), ..decoded })
}
