//! The one loop that every brush runs in. A brush supplies only a kernel: what becomes of a row of values.

use super::tip::Tip;
use crate::base::{greater, lesser, vectorised};
use crate::terrain::{Canvas, EditTarget, Field, Grid, MAX_HEIGHT, Rect, Row, TILE, TileAt, TileEdit};
use anyhow::Result;
use glam::DVec2;
use rayon::prelude::*;

#[derive(Clone, Copy, Debug)]
pub struct Dab {
    pub centre: DVec2,
    /// From the centre to the far end of a dab that is drawn out into a line. Otherwise zero.
    pub sweep: DVec2,
    pub radius: f64,
    /// With the pressure applied.
    pub strength: f32,
    /// -1 along each axis that symmetry has mirrored this dab in, and 1 along the others.
    pub mirror: DVec2,
    /// How far its image is turned before that: radians clockwise.
    pub angle: f32,
}

/// A row of a tile under a dab.
pub struct Under<'a> {
    pub dab: &'a Dab,
    pub column: usize,
    pub row: usize,
    /// The falloff at each vertex.
    pub weights: &'a Row,
}

impl Dab {
    pub fn rect(&self, grid: &Grid) -> Rect {
        let end = self.centre + self.sweep;
        grid.within(self.centre.min(end) - self.radius, self.centre.max(end) + self.radius)
    }

    pub fn tiles(&self, grid: &Grid) -> impl Iterator<Item = TileAt> {
        let half = grid.cell() * (TILE - 1) as f64 / 2.0;
        let radius = self.radius * (1.0 + 1e-9);
        self.rect(grid).tiles().filter(move |at| {
            let offset = grid.position(DVec2::new(at.rect().c0 as f64, at.rect().r0 as f64)) + half - self.centre;
            match self.sweep == DVec2::ZERO {
                true => (offset.abs() - half).max(DVec2::ZERO).length() <= radius,
                false => offset.perp_dot(self.sweep).abs() / self.sweep.length() <= radius + half.length(),
            }
        })
    }

    /// Calls `visit` for each row of `rect`, which lies in one tile, with each vertex's squared distance as a share of
    /// the squared radius. The share is 1 or more for exactly the vertices that the dab does not touch.
    #[inline(always)]
    fn rows(&self, grid: &Grid, rect: Rect, mut visit: impl FnMut(usize, &Row)) {
        // Dividing by a power of two is exact, and keeps the squares of any radius in range.
        let unit = f64::from_bits(self.radius.max(1e-300).to_bits() & (0x7FF << 52)).recip();
        let cell = grid.cell();
        let half = grid.extent() / 2.0;
        let squared = (self.radius * unit).powi(2);
        let mut east = [0.0; TILE];
        let mut across = [0.0; TILE];
        for c in 0..TILE {
            let x = ((rect.c0 as i32 + c as i32) as f64 * cell.x - half.x - self.centre.x) * unit;
            east[c] = x as f32;
            across[c] = if c < rect.columns() { (x * x) as f32 } else { f32::INFINITY };
        }
        let inverse = squared.recip() as f32;
        let sweep = (self.sweep * unit).as_vec2();
        for r in rect.r0..rect.r1 {
            let z = (r as i32 as f64 * cell.y - half.y - self.centre.y) * unit;
            let mut shares = [0.0; TILE];
            if sweep == glam::Vec2::ZERO {
                let room = (squared - z * z) as f32;
                let down = (z * z) as f32;
                if room <= 0.0 {
                    continue;
                }
                for c in 0..TILE {
                    shares[c] =
                        if across[c] < room { lesser((across[c] + down) * inverse, 1f32.next_down()) } else { 1.0 };
                }
            } else {
                for c in 0..TILE {
                    let along =
                        lesser(greater((east[c] * sweep.x + z as f32 * sweep.y) / sweep.length_squared(), 0.0), 1.0);
                    let (x, z) = (east[c] - along * sweep.x, z as f32 - along * sweep.y);
                    shares[c] = if c < rect.columns() { lesser((x * x + z * z) * inverse, 1.0) } else { 1.0 };
                }
            }
            visit(r, &shares);
        }
    }

    /// The plain mean of the values that it touches.
    pub fn mean(&self, grid: &Grid, field: &Field) -> Option<f32> {
        let tiles: Vec<TileAt> = self.tiles(grid).collect();
        let sum = |at: &TileAt| {
            vectorised(
                #[inline(always)]
                || {
                    let tile = field.tile(*at);
                    let mut sums = [0.0f64; TILE];
                    let mut counts = [0u32; TILE];
                    self.rows(
                        grid,
                        at.rect().clip(grid.all()),
                        #[inline(always)]
                        |r, shares| {
                            let row = tile.row(r);
                            for c in 0..TILE {
                                sums[c] += f64::from(if shares[c] < 1.0 { row[c] } else { 0.0 });
                                counts[c] += u32::from(shares[c] < 1.0);
                            }
                        },
                    );
                    (sums.iter().sum::<f64>(), f64::from(counts.iter().sum::<u32>()))
                },
            )
        };
        let sums: Vec<(f64, f64)> = tiles.par_iter().with_min_len(48).map(sum).collect();
        let (sum, count) = sums.into_iter().fold((0.0, 0.0), |total, part| (total.0 + part.0, total.1 + part.1));
        (count > 0.0).then_some((sum / count) as f32)
    }
}

/// Applies `dabs` in order. Each tile takes all of its dabs while it is in cache, which gives the same bits as taking
/// them one by one because a kernel sees only its own row. `prepare` makes what a kernel needs for a dab and a tile.
#[inline(always)]
pub fn press<P>(
    canvas: &mut Canvas,
    target: EditTarget,
    tip: &Tip,
    dabs: &[Dab],
    prepare: impl Fn(&Dab, Rect) -> P + Sync,
    kernel: impl Fn(&P, &Under, &mut Row) + Sync,
) -> Result<()> {
    let grid = *canvas.grid();
    let touches = sorted_touches(&grid, dabs);
    let tiles: Vec<_> = touches.chunk_by(|a, b| a.0 == b.0).map(|group| (group[0].0, group)).collect();
    canvas.edit(
        target,
        &tiles,
        touches.len(),
        #[inline(always)]
        |edit: &mut TileEdit, group| {
            let rect = edit.rect;
            for &(_, index) in *group {
                let dab = &dabs[index];
                let prepared = prepare(dab, rect);
                dab.rows(
                    &grid,
                    rect,
                    #[inline(always)]
                    |r, shares| {
                        let weights = tip.weigh(&grid, dab, [rect.c0, r], shares);
                        let under = Under { dab, column: rect.c0, row: r, weights: &weights };
                        match edit.plain() {
                            Some(rows) => touch(
                                &mut rows[r % TILE],
                                shares,
                                #[inline(always)]
                                |row| kernel(&prepared, &under, row),
                            ),
                            None => edit.row(
                                r,
                                #[inline(always)]
                                |row| {
                                    touch(
                                        row,
                                        shares,
                                        #[inline(always)]
                                        |row| kernel(&prepared, &under, row),
                                    )
                                },
                            ),
                        }
                    },
                );
            }
        },
    )
}

fn sorted_touches(grid: &Grid, dabs: &[Dab]) -> Vec<(TileAt, usize)> {
    let each = dabs.iter().enumerate().flat_map(|(index, dab)| dab.tiles(grid).map(move |at| (at, index)));
    let mut touches: Vec<_> = each.collect();
    touches.sort_by_key(|(at, _)| at.row << 16 | at.column);
    touches
}

/// Keeps what `kernel` does only at touched vertices, and only within the limits of height.
#[inline(always)]
fn touch(row: &mut Row, shares: &Row, kernel: impl FnOnce(&mut Row)) {
    let mut new = *row;
    kernel(&mut new);
    for c in 0..TILE {
        let bounded = lesser(greater(new[c], -MAX_HEIGHT), MAX_HEIGHT);
        new[c] = if shares[c] < 1.0 { bounded } else { row[c] };
    }
    *row = new;
}
