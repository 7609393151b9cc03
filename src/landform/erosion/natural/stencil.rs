//! What a vertex learns from its eight neighbours, a row at a time so that it vectorises.

use super::level::{Level, each_row};
use crate::base::{greater, lerp, lesser};
use crate::landform::drainage::NEIGHBOURS;
use crate::terrain::Raster;

#[derive(Clone, Copy)]
pub struct Neighbour {
    pub height: f32,
    /// How far it lies below the vertex.
    pub fall: f32,
    pub distance: f32,
    /// The fall over the distance.
    pub slope: f32,
    pub is_diagonal: bool,
    /// What the second raster holds there.
    pub value: f32,
    /// What the second raster holds at the vertex itself.
    pub own_value: f32,
}

/// Folds each neighbour of each vertex of row `r` into `out`. Those beyond the border are passed over.
#[inline(always)]
pub fn fold_row(
    level: &Level,
    (heights, values): (&Raster, &Raster),
    r: usize,
    out: &mut [f32],
    add: impl Fn(f32, Neighbour) -> f32,
) {
    for ((dc, dr), distance) in NEIGHBOURS.into_iter().zip(level.distances) {
        let Some(other) = r.checked_add_signed(dr).filter(|&other| other < level.rows) else { continue };
        let (here, there) = (usize::from(dc < 0), usize::from(dc > 0));
        let count = level.columns - dc.unsigned_abs();
        let out = &mut out[here..][..count];
        let (own_heights, own_values) = (&heights.row(r)[here..][..count], &values.row(r)[here..][..count]);
        let (heights, values) = (&heights.row(other)[there..][..count], &values.row(other)[there..][..count]);
        let (nearness, is_diagonal) = (distance.recip(), dc != 0 && dr != 0);
        for c in 0..count {
            let (height, value, own_value) = (heights[c], values[c], own_values[c]);
            let fall = own_heights[c] - height;
            let slope = fall * nearness;
            out[c] = add(out[c], Neighbour { height, fall, distance, slope, is_diagonal, value, own_value });
        }
    }
}

/// The slope down the fall line, from the steepest of the eight slopes down and the sum of their squares.
///
/// On a plane that sum is twice the slope's square whichever way it faces, so no direction is favoured. In a channel
/// there is one way down. On a crest this gives the slope of the sides, where a gradient would give none.
#[inline(always)]
pub fn fall_line(steepest: f32, squares: f32) -> f32 {
    greater(steepest, (0.5 * squares).sqrt())
}

/// [`fall_line`] along row `r`.
#[inline(always)]
pub fn fall_line_row(level: &Level, heights: &Raster, r: usize, out: &mut [f32]) {
    let mut squares = vec![0.0; level.columns];
    out.fill(0.0);
    fold_row(level, (heights, heights), r, out, |steepest, next| greater(next.slope, steepest));
    fold_row(level, (heights, heights), r, &mut squares, |sum, next| sum + greater(next.slope, 0.0).powi(2));
    for (out, squares) in out.iter_mut().zip(squares) {
        *out = fall_line(*out, squares);
    }
}

pub fn fall_lines(level: &Level, heights: &Raster) -> Raster {
    let mut slopes = level.filled(0.0);
    each_row(
        &mut slopes,
        #[inline(always)]
        |r, row| fall_line_row(level, heights, r, row),
    );
    slopes
}

/// The length of the gradient.
pub fn gradients(level: &Level, heights: &Raster) -> Raster {
    Raster::from_fn(level.columns, level.rows, |c, r| {
        let (west, east) = (c.saturating_sub(1), (c + 1).min(level.columns - 1));
        let (north, south) = (r.saturating_sub(1), (r + 1).min(level.rows - 1));
        let across = (heights.get(east, r) - heights.get(west, r)) / ((east - west) as f32 * level.cell.x);
        let down = (heights.get(c, south) - heights.get(c, north)) / ((south - north) as f32 * level.cell.y);
        (across * across + down * down).sqrt()
    })
}

/// The highest ground within `cells` of each vertex. Squares and crosses take turns, which makes the reach an octagon.
pub fn highest_within(level: &Level, heights: &Raster, cells: usize) -> Raster {
    let mut highest = heights.clone();
    for step in 0..cells {
        let before = highest.clone();
        highest.each_row(|r, row| {
            fold_row(level, (&before, &before), r, row, |most, next| {
                if next.is_diagonal && step % 2 == 1 { most } else { greater(next.height, most) }
            });
        });
    }
    highest
}

/// Lowers each vertex by its share of what it stands above a slope of `limits` from any neighbour.
pub fn topple(level: &Level, heights: &mut Raster, limits: &Raster, shares: &Raster) {
    let before = heights.clone();
    each_row(
        heights,
        #[inline(always)]
        |r, row| {
            fold_row(level, (&before, limits), r, row, |least, next| {
                lesser(next.height + next.own_value * next.distance, least)
            });
            for ((out, &height), &share) in row.iter_mut().zip(before.row(r)).zip(shares.row(r)) {
                *out = lerp(height, *out, share);
            }
        },
    );
}

/// Moves each vertex by its share towards the mean of its four neighbours. Past the border the ground goes straight on.
pub fn creep(level: &Level, heights: &mut Raster, share: impl Fn(usize) -> f32 + Sync) {
    let before = heights.clone();
    heights.each_row(|r, row| {
        let own = before.row(r);
        let is_inner = (1..level.rows - 1).contains(&r);
        let (north, south) = if is_inner { (before.row(r - 1), before.row(r + 1)) } else { (own, own) };
        for c in 0..level.columns {
            let is_inner = c > 0 && c + 1 < level.columns;
            let across = if is_inner { (own[c - 1] - own[c]) + (own[c + 1] - own[c]) } else { 0.0 };
            let down = (north[c] - own[c]) + (south[c] - own[c]);
            row[c] += share(r * level.columns + c) * 0.25 * (across + down);
        }
    });
}
