//! Outlines that the user draws.

use crate::base::vectorised;
use crate::terrain::{Grid, Rect};
use glam::DVec2;

/// The vertices within `margin` of the box around `outline`.
pub fn footprint(grid: &Grid, outline: &[[f64; 2]], margin: f64) -> Rect {
    let corners = outline.iter().copied().map(DVec2::from);
    grid.within(corners.clone().fold(DVec2::MAX, DVec2::min) - margin, corners.fold(DVec2::MIN, DVec2::max) + margin)
}

pub fn move_all(points: &mut [[f64; 2]], moved: glam::DAffine2) {
    points.iter_mut().for_each(|point| *point = moved.transform_point2((*point).into()).into());
}

/// Whether a place is inside `outline`.
pub fn contains(outline: &[[f64; 2]], at: DVec2) -> bool {
    let mut depth = [0.0];
    depths_in_row(outline, &[at.x], at.y, &mut depth);
    depth[0] >= 0.0
}

/// Writes how far inside `outline` each vertex of `rect` is. Outside it the distance is negative.
pub fn depths(grid: &Grid, outline: &[[f64; 2]], rect: Rect, out: &mut [f32]) {
    let xs: Vec<f64> = grid.positions(Rect { r1: rect.r0 + 1, ..rect }).map(|at| at.x).collect();
    let zs = grid.positions(Rect { c1: rect.c0 + 1, ..rect }).map(|at| at.y);
    out.chunks_mut(xs.len()).zip(zs).for_each(|(out, z)| depths_in_row(outline, &xs, z, out));
}

/// [`depths`], for places that share one `z`.
pub fn depths_in_row(outline: &[[f64; 2]], xs: &[f64], z: f64, out: &mut [f32]) {
    let (mut nearest, mut sides) = (vec![f64::MAX; xs.len()], vec![-1.0; xs.len()]);
    vectorised(
        #[inline(always)]
        || {
            for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
                let along = DVec2::from(*to) - DVec2::from(*from);
                let inverse = along.length_squared().max(1e-30).recip();
                let down = z - from[1];
                // A vertex is inside if the outline crosses its row an odd number of times to its east.
                let crosses = (from[1] > z) != (to[1] > z);
                let crossing = if crosses { from[0] + down / along.y * along.x } else { f64::MIN };
                for ((nearest, side), x) in nearest.iter_mut().zip(&mut sides).zip(xs) {
                    let across = x - from[0];
                    let t = ((across * along.x + down * along.y) * inverse).clamp(0.0, 1.0);
                    let squared = (across - t * along.x).powi(2) + (down - t * along.y).powi(2);
                    *nearest = if squared < *nearest { squared } else { *nearest };
                    *side = if *x < crossing { -*side } else { *side };
                }
            }
            for ((out, nearest), side) in out.iter_mut().zip(&nearest).zip(&sides) {
                *out = (nearest.sqrt() * side) as f32;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_signed_also_in_a_notch() {
        let notched =
            [[-4.0, -4.0], [4.0, -4.0], [4.0, 4.0], [1.0, 4.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 4.0], [-4.0, 4.0]];
        let mut row = [0.0; 11];
        depths(&Grid::metric(11, 11), &notched, Rect { c0: 0, r0: 6, c1: 11, r1: 7 }, &mut row);
        assert_eq!(row, [-1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0]);
    }
}
