//! Going through a file that is too large to hold, a window at a time.

use super::read::Units;
use super::{Georef, Import, Voids, read, tile_set};
use crate::base::Progress;
use crate::formats::write::bands;
use crate::terrain::{Field, Grid, MAX_SIDE, Raster, Rect, Span, Spill, resample};
use anyhow::{Context, Result};
use std::path::Path;

/// A file with more samples than this is not held whole where that can be helped.
const LARGE: usize = 8193 * 8193;

/// A file's heights in metres, on the disk.
pub struct Spooled {
    pub grid: Grid,
    pub span: Span,
    pub range: Option<[f64; 2]>,
    pub georef: Option<Georef>,
    spill: Spill<()>,
}

impl Spooled {
    /// A field that holds `rect`.
    pub fn heights(&self, rect: Rect) -> Result<Field> {
        self.spill.get(&(), rect)
    }
}

/// A small picture of a whole file.
pub struct Preview {
    pub heights: Field,
    /// The file's own.
    pub grid: Grid,
    pub is_georeferenced: bool,
    /// Whether every sample was read, so that `span` is exact.
    pub is_whole: bool,
    pub span: Span,
}

impl Import {
    /// Its corner, if it can be read in parts and is large enough for that to pay.
    fn corner_if_large(&self, progress: &Progress) -> Result<Option<read::Decoded>> {
        let files = self.files();
        let is_small =
            matches!(&files[..], [only] if read::most_samples(only).is_some_and(|most| most <= LARGE as u64));
        if is_small || !files.iter().all(|file| read::has_parts(file)) {
            return Ok(None);
        }
        let corner = Self { window: Some([0, 0, 2, 2]), ..self.clone() }.decode(progress);
        let corner = corner.with_context(|| format!("cannot open {}", self.path.display()))?;
        progress.take_notes();
        let (columns, rows) = corner.size();
        Ok((columns.saturating_mul(rows) > LARGE).then_some(corner))
    }

    /// Reads a large file into a temporary one in `folder`. None where a step needs the whole map: filling voids, or
    /// guessing units or a cell's size from the heights.
    pub fn spool(&self, folder: &Path, progress: &Progress) -> Result<Option<Spooled>> {
        if self.flip || self.window.is_some() || !tile_set::find(self).is_empty() {
            return Ok(None);
        }
        let Some(corner) = self.corner_if_large(progress)? else { return Ok(None) };

        let knows_its_units =
            matches!(corner.units, Units::Levels(_)) || (corner.units != Units::Float && self.range.is_none());
        if self.whole_extent(&corner).is_none() || !knows_its_units {
            return Ok(None);
        }
        let size = corner.size();
        read::require_grid(size.0, size.1, 0)?;
        let (mut spooled, mut notes) = (None, Vec::new());
        for rows in bands(size) {
            progress.pin(rows.start, size.1);
            // A window has at least two rows, so the last may start a tile sooner.
            let first = if rows.len() < 2 { rows.start - crate::terrain::TILE } else { rows.start };
            let window = Some([0, first, size.0, rows.end - first]);
            let flat = if let Voids::Height(_) = self.voids { self.voids } else { Voids::Height(0.0) };
            let band = Self { window, voids: flat, ..self.clone() }.run(progress)?;
            let band_notes = progress.take_notes();
            if band.voids > 0 && flat != self.voids {
                progress.unpin();
                return Ok(None);
            }
            let Spooled { span, spill, .. } = match &mut spooled {
                Some(spooled) => spooled,
                None => {
                    notes = band_notes;
                    let spill = Spill::new(folder, size)?;
                    spooled.insert(Spooled {
                        grid: band.whole,
                        span: Span::EMPTY,
                        range: band.range,
                        georef: band.georef,
                        spill,
                    })
                }
            };
            let (mut placed, rect) =
                (Field::flat(size.0, size.1, 0.0), Rect { c0: 0, r0: first, c1: size.0, r1: rows.end });
            for (to, from) in rect.tiles().zip(band.heights.all().tiles()) {
                placed.set(to, band.heights.tile(from).clone());
            }
            spill.put((), &placed, rect)?;
            *span = span.join(band.heights.span());
        }
        progress.unpin();
        // A count of voids would be only the first band's.
        notes.into_iter().filter(|note| !note.contains("voids")).for_each(|note| progress.note(note));
        Ok(spooled)
    }

    /// The whole file, whatever its window, with at most `side` samples a side. Of a large one only some rows are read.
    pub fn preview(&self, side: usize, progress: &Progress) -> Result<Preview> {
        let Some(corner) = self.corner_if_large(progress)? else {
            let whole = Self { window: None, ..self.clone() }.run(progress)?;
            let heights = resample(&whole.heights, whole.grid.coarsened(side).size(), progress)?;
            let (span, is_georeferenced) = (whole.heights.span(), whole.georef.is_some());
            return Ok(Preview { heights, grid: whole.grid, is_georeferenced, is_whole: true, span });
        };
        let (columns, rows) = corner.size();
        let small = Grid::metric(columns, rows).coarsened(side);
        // A row is read in pieces that are each within the limit on a side.
        let piece = ((small.columns - 1) * (MAX_SIDE - 2) / columns).max(1);
        let mut raster = Raster::filled(small.columns, small.rows, 0.0);
        for (r, row) in raster.values.chunks_mut(small.columns).enumerate() {
            progress.pin(r, small.rows);
            for (c0, row) in (0..).step_by(piece).zip(row.chunks_mut(piece)) {
                let column = |c: usize| (c0 + c) * (columns - 2) / (small.columns - 1);
                let window = [column(0), r * (rows - 2) / (small.rows - 1), column(row.len() - 1) + 2 - column(0), 2];
                let strip = Self { window: Some(window), ..self.clone() }.decode(progress)?.values;
                row.iter_mut().enumerate().for_each(|(c, out)| *out = strip.get(column(c) - column(0), 0));
            }
        }
        progress.unpin();
        progress.take_notes();
        let extent = self.whole_extent(&corner);
        let is_georeferenced = corner.georef.is_some();
        let thinned = read::Decoded { values: raster.to_field()?, part: None, georef: None, extent, ..corner };
        let thinned = Self { window: None, cell: None, ..self.clone() }.measure(thinned, progress)?;
        let extent = extent.unwrap_or(Grid::metric(columns, rows).last());
        let grid = Grid { columns, rows, width: extent.x, length: extent.y };
        Ok(Preview { span: thinned.heights.span(), heights: thinned.heights, grid, is_georeferenced, is_whole: false })
    }
}
