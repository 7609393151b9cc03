//! Resampling and blurring: one separable filter with two kernels. Corners map to corners.

use super::{Field, Grid, Raster, Rect, Span, TILE, TileAt, in_order};
use crate::base::{Progress, greater, lesser, vectorised};
use anyhow::Result;
use glam::DVec2;
use rayon::prelude::*;
use std::ops::Range;

const ANY: Span = Span { low: f32::MIN, high: f32::MAX };

/// Catmull-Rom resampling, widened to average when shrinking. Planes stay planes, also at the border, and no value
/// leaves the source's range.
pub fn resample(source: &Field, size: (usize, usize), progress: &Progress) -> Result<Field> {
    if size == source.size() {
        return Ok(source.clone());
    }
    resample_spaced(source, size, DVec2::ZERO, corner_to_corner(source.size(), size), progress)
}

/// Like [`resample`], from the source's column and row `corner` on, with `step` of the source's cells between samples.
pub fn resample_spaced(
    source: &Field,
    size: (usize, usize),
    corner: DVec2,
    step: DVec2,
    progress: &Progress,
) -> Result<Field> {
    Separable::cubic_part(source.size(), Rect::sized(size.0, size.1), corner, step).apply(source, progress)
}

impl Field {
    /// The tiles that `rect` overlaps of its [`resample`] on `grid`, among zeros.
    pub fn enlarged(&self, grid: &Grid, rect: Rect, progress: &Progress) -> Result<Self> {
        Resampling::new(self.size(), grid.size(), rect.whole_tiles().clip(grid.all())).field(self, progress)
    }
}

/// One part of a [`resample`], at a cost that follows the part's size.
pub struct Resampling {
    filter: Separable,
    size: (usize, usize),
    part: Rect,
}

impl Resampling {
    /// `part` is of the result, and not empty.
    pub fn new(from: (usize, usize), to: (usize, usize), part: Rect) -> Self {
        Self { filter: Separable::cubic_part(from, part, DVec2::ZERO, corner_to_corner(from, to)), size: to, part }
    }

    /// What it reads of the source.
    pub fn reach(&self) -> Rect {
        self.filter.reach(Rect::sized(self.part.columns(), self.part.rows()))
    }

    /// The part alone. It may overshoot the source's range.
    pub fn raster(&self, source: &Field) -> Raster {
        self.raster_within(source, ANY)
    }

    pub(super) fn raster_within(&self, source: &Field, span: Span) -> Raster {
        if source.size() == self.size {
            return source.read(self.part);
        }
        let columns = self.part.columns();
        let mut raster = Raster::filled(columns, self.part.rows(), 0.0);
        raster.values.par_chunks_mut(TILE * columns).enumerate().for_each(|(band, out)| {
            let rect = Rect { c0: 0, r0: band * TILE, c1: columns, r1: band * TILE + out.len() / columns };
            self.filter.fill(source, span, rect, out);
        });
        raster
    }

    /// A field of the result's size that holds the part, which must be whole tiles.
    fn field(&self, source: &Field, progress: &Progress) -> Result<Field> {
        let span = source.span();
        if source.size() == self.size {
            return Ok(source.within(self.part));
        }
        let mut field = Field::flat(self.size.0, self.size.1, 0.0);
        let mut dense = Vec::new();
        for at in self.part.tiles() {
            match source.constant_in(self.filter.reach(at.rect().clip(self.part).from(self.part))) {
                Some(value) => drop(field.set(at, super::Tile::Flat(value))),
                None => dense.push(at),
            }
        }
        field.refill(&dense, progress, |rect, out| self.filter.fill(source, span, rect.from(self.part), out))?;
        Ok(field)
    }
}

/// A Gaussian blur whose deviations are `sigma` cells. Its cost does not grow with them.
pub fn blur(source: &Field, sigma: DVec2, progress: &Progress) -> Result<Field> {
    resample(&Separable::gaussian(source.size(), sigma).apply(source, progress)?, source.size(), progress)
}

/// Puts the blur of `source` in these `tiles` of `blurred`. A value depends on nothing beyond [`blur_reach`].
pub fn blur_tiles(
    source: &Field,
    sigma: DVec2,
    tiles: &[TileAt],
    blurred: &mut Field,
    progress: &Progress,
) -> Result<()> {
    let first = Separable::gaussian(source.size(), sigma);
    let (columns, rows) = first.size();
    if first.size() == source.size() {
        return blurred.refill(tiles, progress, |rect, out| first.fill(source, ANY, rect, out));
    }
    let second = Separable::cubic(first.size(), source.size(), corner_to_corner(first.size(), source.size()));
    let needed = in_order(tiles.iter().flat_map(|at| second.reach(at.rect().clip(source.all())).tiles()).collect());
    let mut coarse = Field::flat(columns, rows, 0.0);
    coarse.refill(&needed, progress, |rect, out| first.fill(source, ANY, rect, out))?;
    blurred.refill(tiles, progress, |rect, out| second.fill(&coarse, ANY, rect, out))
}

/// In vertices: three deviations, and two cells of the coarse grid.
pub fn blur_reach(sigma: DVec2) -> usize {
    (4.0 * sigma.max_element() + 4.0) as usize
}

fn corner_to_corner(from: (usize, usize), to: (usize, usize)) -> DVec2 {
    let cells = |(columns, rows): (usize, usize)| DVec2::new((columns.max(2) - 1) as f64, (rows.max(2) - 1) as f64);
    cells(from) / cells(to)
}

/// A filter as what each column and each row of its result reads.
struct Separable {
    across: Vec<Taps>,
    down: Vec<Taps>,
}

impl Separable {
    fn cubic(from: (usize, usize), to: (usize, usize), step: DVec2) -> Self {
        Self::cubic_part(from, Rect::sized(to.0, to.1), DVec2::ZERO, step)
    }

    fn cubic_part(from: (usize, usize), part: Rect, corner: DVec2, step: DVec2) -> Self {
        let along = |from: usize, to: Range<usize>, axis: usize| {
            taps(from, to, [corner[axis], step[axis]], step[axis].max(1.0), catmull_rom)
        };
        Self { across: along(from.0, part.c0..part.c1, 0), down: along(from.1, part.r0..part.r1, 1) }
    }

    /// A wide blur leaves nothing that a grid with two vertices to the deviation cannot hold, so its result is one.
    fn gaussian(from: (usize, usize), sigma: DVec2) -> Self {
        let along = |from: usize, sigma: f64| {
            let to = if sigma < 4.0 { from } else { (((from - 1) as f64 * 2.0 / sigma) as usize + 2).min(from) };
            let step = (from - 1) as f64 / (to.max(2) - 1) as f64;
            taps(from, 0..to, [0.0, step], (1.5 * sigma).clamp(0.5, from as f64), |x| (-1.125 * x * x).exp())
        };
        Self { across: along(from.0, sigma.x), down: along(from.1, sigma.y) }
    }

    fn size(&self) -> (usize, usize) {
        (self.across.len(), self.down.len())
    }

    /// The part of the source that a part of the result reads.
    fn reach(&self, rect: Rect) -> Rect {
        let (west, east) = (&self.across[rect.c0], &self.across[rect.c1 - 1]);
        let (north, south) = (&self.down[rect.r0], &self.down[rect.r1 - 1]);
        Rect {
            c0: west.first,
            r0: north.first,
            c1: east.first + east.weights.len(),
            r1: south.first + south.weights.len(),
        }
    }

    fn apply(&self, source: &Field, progress: &Progress) -> Result<Field> {
        let (size, span) = (self.size(), source.span());
        if let Some(value) = source.constant() {
            return Ok(Field::flat(size.0, size.1, value));
        }
        let level = |rect: Rect| source.constant_in(self.reach(rect));
        Field::sparse(size, progress, level, |rect, out| self.fill(source, span, rect, out))
    }

    /// Writes one part of the result, kept within `span`.
    fn fill(&self, source: &Field, span: Span, rect: Rect, out: &mut [f32]) {
        let reach = self.reach(rect);
        let first = reach.c0 / TILE * TILE;
        let mut blended = vec![0.0; (reach.c1 - first).next_multiple_of(TILE)];
        vectorised(
            #[inline(always)]
            || {
                for (out, vertical) in out.chunks_mut(rect.columns()).zip(&self.down[rect.r0..]) {
                    for (c0, sum) in (first..).step_by(TILE).zip(blended.as_chunks_mut::<TILE>().0) {
                        // Summing differences keeps level ground exactly level.
                        let base = source.tile_of(c0, vertical.nearest).row(vertical.nearest);
                        let mut offset = [0.0; TILE];
                        for (r, weight) in (vertical.first..).zip(&vertical.weights) {
                            let row = source.tile_of(c0, r).row(r);
                            for c in 0..TILE {
                                offset[c] += weight * (row[c] - base[c]);
                            }
                        }
                        for c in 0..TILE {
                            sum[c] = base[c] + offset[c];
                        }
                    }
                    for (out, taps) in out.iter_mut().zip(&self.across[rect.c0..]) {
                        let base = blended[taps.nearest - first];
                        let terms = taps.weights.iter().zip(&blended[taps.first - first..]);
                        let value = base + terms.fold(0.0, |sum, (weight, value)| sum + weight * (value - base));
                        *out = lesser(greater(value, span.low), span.high);
                    }
                }
            },
        );
    }
}

struct Taps {
    first: usize,
    nearest: usize,
    weights: Vec<f32>,
}

/// `kernel` reaches from -2 to 2, and is stretched by `stretch`.
fn taps(from: usize, to: Range<usize>, [start, step]: [f64; 2], stretch: f64, kernel: fn(f64) -> f64) -> Vec<Taps> {
    let last = from as isize - 1;

    let at = |index: usize| {
        let centre = (start + index as f64 * step).min(last as f64);
        let reach = (centre - 2.0 * stretch).floor() as isize + 1..=(centre + 2.0 * stretch).ceil() as isize - 1;
        let first = (*reach.start()).max(0);
        let mut weights = vec![0.0; ((*reach.end()).min(last) - first + 1) as usize];
        for tap in reach {
            let weight = kernel((tap as f64 - centre) / stretch);
            // Past the edge the ground goes on as its own image, turned about the edge.
            let edge = tap.clamp(0, last);
            let mirrored = (2 * edge - tap).clamp(first, first + weights.len() as isize - 1);
            weights[(edge - first) as usize] += 2.0 * weight;
            weights[(mirrored - first) as usize] -= weight;
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        // A stretched kernel's samples are slightly off centre. Moving weight between two neighbours corrects that.
        let drift: f64 = weights.iter().zip(first..).map(|(weight, tap)| weight * (tap as f64 - centre)).sum();
        if weights.len() > 1 {
            let left = ((centre as isize - first) as usize).min(weights.len() - 2);
            weights[left] += drift;
            weights[left + 1] -= drift;
        }
        let weights =
            weights.into_iter().map(|weight| if weight.abs() < 1e-12 { 0.0 } else { weight as f32 }).collect();
        Taps { first: first as usize, nearest: centre.round() as usize, weights }
    };
    to.map(at).collect()
}

fn catmull_rom(x: f64) -> f64 {
    match x.abs() {
        x if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x if x < 2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}
