//! Thermal erosion: whatever stands steeper than the talus angle slides.

use super::drainage::NEIGHBOURS;
use crate::base::{greater, lesser, vectorised};
use crate::terrain::Raster;
use glam::DVec2;

/// The share of an excess that crosses to one neighbour in a sweep. With eight neighbours, more would overshoot.
const SHARE: f32 = 1.0 / 8.0;

/// Slides material for `sweeps` sweeps. What leaves a vertex arrives at its neighbour, so the volume is kept.
pub fn slide(heights: &mut Raster, cell: DVec2, talus_degrees: f64, sweeps: usize) {
    let (columns, rows) = (heights.columns, heights.rows);
    let limit = |(dc, dr): (isize, isize)| {
        (cell * DVec2::new(dc as f64, dr as f64)).length() * talus_degrees.to_radians().tan()
    };
    let limits = NEIGHBOURS.map(|step| limit(step) as f32);
    let mut next = Raster::filled(columns, rows, 0.0);
    for _ in 0..sweeps {
        next.each_row(|r, out| {
            vectorised(
                #[inline(always)]
                || {
                    let own = heights.row(r);
                    out.fill(0.0);
                    for ((dc, dr), limit) in NEIGHBOURS.into_iter().zip(limits) {
                        let Some(other) = r.checked_add_signed(dr).filter(|&r| r < rows) else { continue };
                        let (first, count) = (usize::from(dc < 0), columns - dc.unsigned_abs());
                        let other = &heights.row(other)[usize::from(dc > 0)..][..count];
                        for ((out, own), other) in out[first..].iter_mut().zip(&own[first..]).zip(other) {
                            let rise = other - own;
                            *out += rise - lesser(greater(rise, -limit), limit);
                        }
                    }
                    for (out, own) in out.iter_mut().zip(own) {
                        *out = own + SHARE * *out;
                    }
                },
            )
        });
        std::mem::swap(heights, &mut next);
    }
}
