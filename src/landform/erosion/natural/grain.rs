//! The grain of soil and sediment: hummocks, channels and river banks. Without it gentle ground looks airbrushed.

use super::guide::Guide;
use super::job::Job;
use super::level::{Salt, update};
use super::sediment::MOST_SUPPLY;
use super::stencil::gradients;
use super::valleys::Valleys;
use crate::base::{hash, lesser, smoothstep};
use crate::terrain::Raster;
use anyhow::Result;

/// Each octave's wavelength, as a share of the terrain's size, and its slope as a share of the ground's.
const HUMMOCKS: [(f32, f32); 3] = [(1.0 / 200.0, 0.22), (1.0 / 100.0, 0.18), (1.0 / 50.0, 0.14)];
/// An octave shorter than this many cells is left out.
const SHORTEST: f32 = 1.2;
/// The ground's slope is read through this blur, in valley heads, and counts up to this much.
const SLOPE_BLUR: f32 = 0.25;
const STEEPEST: f32 = 0.6;
/// Level ground among mountains is as rough as if it had this share of their steepness.
const BY_SUPPLY: f32 = 0.5;
/// Sediment has this share less.
const BURIED: f32 = 0.6;
/// The catchment, in valley heads, at which a channel is fully formed, and the multiple of that which deepens it.
const CHANNELLED: f32 = 0.5;
const LARGEST_STREAM: f32 = 30.0;
/// A channel's depth, in valley heads' sides, where the supply is 1 and cells are this share of the size.
const CHANNEL_DEPTH: f32 = 0.025;
const CHANNEL_WIDTH: f32 = 1.0 / 512.0;

/// Rivers between these catchments come to run in a trench with banks, of this width and depth. All are in valley heads.
const ENTRENCHED: (f32, f32) = (5.0, 40.0);
const TRENCH_WIDTH: f32 = 0.3;
const TRENCH_DEPTH: f32 = 0.1;
/// The nearnesses to a river at the top and the foot of its bank.
const BANK: (f32, f32) = (0.08, 0.3);
/// Banks wander by noise of this wavelength, in valley heads, and this strength.
const BEND_WAVELENGTH: f32 = 1.1;
const BENDS: f32 = 1.5;

/// `cover` is the share of each vertex that sediment hides.
pub fn add(job: &Job, guide: &Guide, valleys: &Valleys, cover: &Raster, heights: &mut Raster) -> Result<()> {
    let level = &valleys.level;
    let supply = level.resampled(&guide.supply)?;
    let slopes = gradients(level, &level.blurred(heights, SLOPE_BLUR * job.head)?);
    let mut hummocks = level.filled(0.0);
    for (octave, (share, slope)) in (0..).zip(HUMMOCKS) {
        let wavelength = share * job.size;
        if wavelength > SHORTEST * level.side {
            let noise = level.noise(wavelength, hash(Salt::Hummocks.of(job.seed), octave));
            hummocks = level.tabulated(
                #[inline(always)]
                |c, r| hummocks.get(c, r) + slope * wavelength * noise.at(c, r),
            );
        }
    }
    let trenches = trenches(job, valleys)?;
    // A channel is one cell wide, so on a coarser grid it is shallower.
    let depth = CHANNEL_DEPTH * job.head * (CHANNEL_WIDTH * job.size / level.side).sqrt();
    update(heights, |vertex, height| {
        let supply = lesser(supply.values[vertex], MOST_SUPPLY);
        let roughness =
            (lesser(slopes.values[vertex], STEEPEST) + BY_SUPPLY * supply) * (1.0 - BURIED * cover.values[vertex]);
        let stream = valleys.catchment.values[vertex] * valleys.law.cell_in_heads / CHANNELLED;
        let channel = depth * supply * smoothstep(0.0, 1.0, stream) * lesser(stream, LARGEST_STREAM).sqrt().sqrt();
        let trench = TRENCH_DEPTH * job.head * supply * trenches.values[vertex];
        height + valleys.freedom.values[vertex] * (roughness * hummocks.values[vertex] - channel - trench)
    });
    Ok(())
}

/// From 0 to 1 on the floor of a river's trench.
fn trenches(job: &Job, valleys: &Valleys) -> Result<Raster> {
    let (level, width) = (&valleys.level, TRENCH_WIDTH * job.head);
    let nearness = valleys.nearness_to_rivers(ENTRENCHED, width)?;
    let bends = level.noise(BEND_WAVELENGTH * job.head, Salt::Banks.of(job.seed));
    Ok(level.tabulated(
        #[inline(always)]
        |c, r| smoothstep(BANK.0, BANK.1, nearness.get(c, r) * (1.0 + BENDS * bends.at(c, r))),
    ))
}
