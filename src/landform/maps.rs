//! Maps derived from heights.

use super::Drainage;
use crate::base::{Progress, vectorised};
use crate::terrain::{Derivatives, Field, Grid, Rect};
use anyhow::Result;

/// A map of `value` at every vertex.
pub fn derive(
    grid: &Grid,
    heights: &Field,
    progress: &Progress,
    value: impl Fn(Derivatives) -> f32 + Sync,
) -> Result<Field> {
    let level = |rect: Rect| heights.constant_in(rect.grown(1).clip(grid.all())).map(|_| value(Derivatives::default()));
    Field::sparse(heights.size(), progress, level, |rect, out| derive_in(grid, heights, 1, rect, out, &value))
}

/// Writes `value` at each vertex of `band`, which is a part of the [`Grid::lattice`] of this `step`.
pub fn derive_in(
    grid: &Grid,
    heights: &Field,
    step: usize,
    band: Rect,
    out: &mut [f32],
    value: impl Fn(Derivatives) -> f32,
) {
    let (columns, cell) = (band.columns(), (grid.cell() * step as f64).as_vec2().recip());
    let all = grid.lattice(step);
    let read_row = |r: isize| {
        let mut row = vec![0.0; columns + 2];
        heights.read_spaced((band.c0 as isize - 1) * step as isize, r * step as isize, step, &mut row);
        row
    };
    // Past the grid the ground continues its slope, which makes the differences one-sided.
    let read = |r: isize| {
        let mut row = read_row(r);
        let edge = r.clamp(0, all.r1 as isize - 1);
        if r != edge {
            row.iter_mut().zip(read_row(2 * edge - r)).for_each(|(own, inner)| *own += *own - inner);
        }
        if band.c0 == 0 {
            row[0] = row[1] + (row[1] - row[2]);
        }
        if band.c1 == all.c1 {
            row[columns + 1] = row[columns] + (row[columns] - row[columns - 1]);
        }
        row
    };
    let (mut north, mut own) = (read(band.r0 as isize - 1), read(band.r0 as isize));
    for (r, out) in (band.r0..).zip(out.chunks_mut(columns)) {
        let south = read(r as isize + 1);
        vectorised(
            #[inline(always)]
            || {
                let [west, centre, east] = [0, 1, 2].map(|shift| &own[shift..][..columns]);
                let (north, south, out) = (&north[1..][..columns], &south[1..][..columns], &mut out[..columns]);
                for c in 0..columns {
                    let across = (centre[c] - west[c]) + (centre[c] - east[c]);
                    let down = (centre[c] - north[c]) + (centre[c] - south[c]);
                    out[c] = value(Derivatives {
                        east: (east[c] - west[c]) * 0.5 * cell.x,
                        south: (south[c] - north[c]) * 0.5 * cell.y,
                        curvature: across * cell.x * cell.x + down * cell.y * cell.y,
                    });
                }
            },
        );
        north = std::mem::replace(&mut own, south);
    }
}

pub fn slope(grid: &Grid, heights: &Field, progress: &Progress) -> Result<Field> {
    derive(
        grid,
        heights,
        progress,
        #[inline(always)]
        |local| local.slope(),
    )
}

pub fn curvature(grid: &Grid, heights: &Field, progress: &Progress) -> Result<Field> {
    derive(
        grid,
        heights,
        progress,
        #[inline(always)]
        |local| local.curvature,
    )
}

/// The area that drains through each vertex, in square metres.
pub fn flow(grid: &Grid, heights: &Field) -> Result<Field> {
    Drainage::require(grid, 8, "routing water")?;
    let drainage = Drainage::new(&heights.to_raster(), grid.cell(), Some(0));
    flow_of(&drainage, grid)
}

pub(super) fn flow_of(drainage: &Drainage, grid: &Grid) -> Result<Field> {
    let area = grid.cell().element_product() as f32;
    Field::from_bands((grid.columns, grid.rows), &Progress::default(), |band, out| {
        let counts = &drainage.catchment[band.r0 * grid.columns..];
        out.iter_mut().zip(counts).for_each(|(out, &count)| *out = count as f32 * area);
        Ok(())
    })
}
