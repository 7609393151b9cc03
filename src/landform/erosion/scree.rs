//! Loose ground sliding over firm ground: scree, silt and snow.

use super::sweep::{Around, stencil};
use crate::base::{Progress, greater, lesser};
use crate::terrain::Raster;
use anyhow::Result;
use glam::Vec2;

/// The share of an excess of slope that slides in a sweep. With four neighbours, more would overshoot.
const SHARE: f32 = 0.25;
/// Stands in for the sum of the falls where there is none, and nothing slides.
const NO_FALL: f32 = 1e-30;

/// Slides what lies above `firm` wherever it stands steeper than `repose`, a rise over run. What leaves a vertex
/// arrives at its neighbours, so the volume is kept.
pub fn slide(
    heights: &mut Raster,
    firm: &Raster,
    repose: &Raster,
    cell: Vec2,
    sweeps: usize,
    progress: &Progress,
) -> Result<()> {
    let (across, down) = ((cell.x * cell.x).recip(), (cell.y * cell.y).recip());
    let weights = [across, across, down, down];
    let step = SHARE * cell.min_element();
    // What a vertex sheds for each unit of weighted fall.
    let mut shed = Raster::filled(heights.columns, heights.rows, 0.0);
    let mut next = Raster::filled(heights.columns, heights.rows, 0.0);
    for _ in 0..sweeps {
        progress.check()?;
        stencil(
            &mut shed.values,
            [&*heights, firm, repose],
            #[inline(always)]
            |[height, firm, repose]| {
                let [west, east, north, south] = falls(height);
                // The slope down the fall line, and not to each neighbour, makes cones round and not faceted.
                let (fall_across, fall_down) = (greater(west, east), greater(north, south));
                let slope = (fall_across * fall_across * across + fall_down * fall_down * down).sqrt();
                let leaving = greater(lesser(step * (slope - repose.own), height.own - firm.own), 0.0);
                leaving / greater((west + east) * across + (north + south) * down, NO_FALL)
            },
        );
        stencil(
            &mut next.values,
            [&*heights, &shed],
            #[inline(always)]
            |[height, shed]| {
                let mut gained = 0.0;
                for side in 0..4 {
                    let rise = height.sides[side] - height.own;
                    gained += rise * weights[side] * if rise > 0.0 { shed.sides[side] } else { shed.own };
                }
                height.own + gained
            },
        );
        std::mem::swap(heights, &mut next);
    }
    Ok(())
}

#[inline(always)]
fn falls(Around { own, sides: [west, east, north, south], .. }: Around) -> [f32; 4] {
    [greater(own - west, 0.0), greater(own - east, 0.0), greater(own - north, 0.0), greater(own - south, 0.0)]
}
