//! Cutting a part out of a field, and continuing a field past its edges.

use super::{Field, Raster, Rect};
use crate::base::Progress;
use anyhow::Result;
use glam::I64Vec2;

/// What a field holds where a window reaches past it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beyond {
    Zero,
    /// The edge's values, smoother with each step away from it, so that its bumps do not run on as stripes.
    Continued,
}

impl Field {
    /// Its tiles that `rect` overlaps, and zeros elsewhere.
    pub fn within(&self, rect: Rect) -> Self {
        let mut part = Self::flat(self.columns(), self.rows(), 0.0);
        part.take_tiles(self, rect);
        part
    }

    /// Shares the tiles of `other` that `rect` overlaps.
    pub fn take_tiles(&mut self, other: &Self, rect: Rect) {
        for at in rect.clip(self.all()).tiles() {
            self.set(at, other.tile(at).clone());
        }
    }

    /// A field of zeros with `raster` at `window`, of which it keeps the tiles that `kept` overlaps.
    pub fn placed(size: (usize, usize), raster: &Raster, window: Rect, kept: Rect) -> Result<Self> {
        Self::from_runs(size, window.clip(kept.whole_tiles()), &Progress::default(), |c0, r, out| {
            out.copy_from_slice(&raster.row(r - window.r0)[c0 - window.c0..][..out.len()])
        })
    }

    /// A field of zeros but for `rect`, in which `run` writes part of a row from a column on.
    pub fn from_runs(
        size: (usize, usize),
        rect: Rect,
        progress: &Progress,
        run: impl Fn(usize, usize, &mut [f32]) + Sync,
    ) -> Result<Self> {
        let mut field = Self::flat(size.0, size.1, 0.0);
        field.refill(&rect.clip(field.all()).tiles().collect::<Vec<_>>(), progress, |tiles, out| {
            let part = tiles.clip(rect);
            for r in part.r0..part.r1 {
                run(part.c0, r, &mut out[(r - tiles.r0) * tiles.columns() + part.c0 - tiles.c0..][..part.columns()]);
            }
        })?;
        Ok(field)
    }

    /// The part of `size` that starts at the column and row `corner`, and that overlaps this field.
    pub fn window(&self, corner: I64Vec2, size: (usize, usize), beyond: Beyond, progress: &Progress) -> Result<Self> {
        let last = I64Vec2::new(self.columns() as i64, self.rows() as i64) - 1;
        let place = |c: usize, r: usize| corner + I64Vec2::new(c as i64, r as i64);
        let west = Edge::new((0..self.rows()).map(|r| self.get(0, r)));
        let east = Edge::new((0..self.rows()).map(|r| self.get(self.columns() - 1, r)));
        let read_row = |first: I64Vec2, out: &mut [f32]| {
            self.read_spaced(first.x as isize, first.y as isize, 1, out);
            for (out, c) in out.iter_mut().zip(first.x..).filter(|(_, c)| !(0..=last.x).contains(c)) {
                *out = match beyond {
                    Beyond::Zero => 0.0,
                    Beyond::Continued if c < 0 => west.continued(first.y as usize, -c as usize),
                    Beyond::Continued => east.continued(first.y as usize, (c - last.x) as usize),
                };
            }
        };
        let [north, south] = [0, last.y].map(|r| {
            let mut row = vec![0.0; size.0];
            read_row(corner.with_y(r), &mut row);
            Edge::new(row.into_iter())
        });
        let level = |rect: Rect| {
            let (low, high) = (place(rect.c0, rect.r0), place(rect.c1 - 1, rect.r1 - 1));
            let outside = (-low).max(high - last).max(I64Vec2::ZERO);
            let spread = if beyond == Beyond::Continued { 2 * outside.element_sum() } else { 0 };
            let from = (low - spread).clamp(I64Vec2::ZERO, last).as_usizevec2();
            let to = (high + spread).clamp(I64Vec2::ZERO, last).as_usizevec2() + 1;
            let value = self.constant_in(Rect { c0: from.x, r0: from.y, c1: to.x, r1: to.y });
            value.filter(|value| beyond == Beyond::Continued || outside == I64Vec2::ZERO || *value == 0.0)
        };
        Self::sparse(size, progress, level, |rect, out| {
            for (out, r) in out.chunks_mut(rect.columns()).zip(rect.r0..) {
                let first = place(rect.c0, r);
                let (edge, distance) = if first.y < 0 { (&north, -first.y) } else { (&south, first.y - last.y) };
                match beyond {
                    _ if distance <= 0 => read_row(first, out),
                    Beyond::Zero => out.fill(0.0),
                    Beyond::Continued => {
                        out.iter_mut().zip(rect.c0..).for_each(|(out, c)| *out = edge.continued(c, distance as usize))
                    }
                }
            }
        })
    }
}

/// The values along one side. Summed twice, they give a triangular mean of any width from three terms.
struct Edge {
    values: Vec<f32>,
    /// The sums run over the values' differences from the first, with each end repeated for their whole length.
    sums: Vec<f64>,
}

impl Edge {
    fn new(values: impl Iterator<Item = f32>) -> Self {
        let values: Vec<f32> = values.collect();
        let count = values.len();
        let (mut once, mut twice) = (0.0, 0.0);
        let mut sums = vec![0.0];
        for index in 0..3 * count {
            once += f64::from(values[index.clamp(count, 2 * count - 1) - count]) - f64::from(values[0]);
            twice += once;
            sums.push(twice);
        }
        Self { values, sums }
    }

    /// The value `distance` cells out from the vertex at `index`: a mean over that many cells to each side.
    fn continued(&self, index: usize, distance: usize) -> f32 {
        if distance == 1 {
            return self.values[index];
        }
        let (reach, middle) = (distance.min(self.values.len()), self.values.len() + index);
        let sum = self.sums[middle + reach] - 2.0 * self.sums[middle] + self.sums[middle - reach];
        (f64::from(self.values[0]) + sum / (reach * reach) as f64) as f32
    }
}
