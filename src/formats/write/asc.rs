//! ESRI ASCII grids.

use super::raw::write_sidecar;
use super::{Band, Format, RasterExport};
use crate::base::Progress;
use crate::base::files::Batch;
use crate::formats::{Georef, Record};
use anyhow::Result;
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;

/// Rows are turned into text this many at a time.
const ROWS_AT_ONCE: usize = 64;
/// No height is this, so no reader takes one for a void.
const VOID: &str = "-3.4e38";

impl RasterExport<'_> {
    pub(super) fn write_asc(&self, batch: &mut Batch, path: &Path, record: &Record, progress: &Progress) -> Result<()> {
        let (columns, rows) = (self.rect.columns(), self.rect.rows());
        let Georef { origin: [x, y], step: [dx, dy], .. } = self.place(record);
        let cell = if (dx / dy - 1.0).abs() < 1e-9 { format!("cellsize {dx}") } else { format!("dx {dx}\ndy {dy}") };
        let (west, south) = (x - dx / 2.0, y - dy * (rows as f64 - 0.5));
        batch.write(path, |out| {
            writeln!(
                out,
                "ncols {columns}\nnrows {rows}\nxllcorner {west}\nyllcorner {south}\n{cell}\nNODATA_value {VOID}"
            )?;
            for band in self.bands(Format::Asc) {
                let band = band?;
                for first in band.rows.clone().step_by(ROWS_AT_ONCE) {
                    progress.reach(first, rows)?;
                    let some = (first..band.rows.end.min(first + ROWS_AT_ONCE)).into_par_iter();
                    some.map(|r| line(&band, r)).collect::<Vec<_>>().iter().try_for_each(|line| out.write_all(line))?;
                }
            }
            Ok(())
        })?;
        write_sidecar(batch, &Record::sidecar(path), &record.text(), "south_first")
    }
}

/// Each number has the fewest digits that read back as the same `f32`.
fn line(band: &Band, r: usize) -> Vec<u8> {
    let (mut values, mut digits) = (vec![0.0f32; band.rect.columns()], ryu::Buffer::new());
    band.read(r, &mut values);
    let mut text = Vec::with_capacity(10 * values.len());
    for value in values {
        text.extend_from_slice(digits.format(value).as_bytes());
        text.push(b' ');
    }
    text.pop();
    text.push(b'\n');
    text
}
