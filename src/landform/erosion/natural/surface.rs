//! Where the ground takes new detail: not where the sketch has its own, nor under soil or sediment.

use super::job::Job;
use super::level::{Level, Salt};
use super::valleys::LEVELS;
use crate::base::{lerp, lesser, smoothstep};
use crate::terrain::Raster;

/// Erosion has half its say where the sketch's detail is this share of the fall across a cell.
const DETAILED: f32 = 0.04;
/// Keeps level ground from dividing by zero, in metres.
const LEAST_DETAIL: f32 = 1e-12;
/// The wavelengths of the patches of soil, as shares of the terrain's size, and their weights.
const PATCHES: [f32; 2] = [1.0 / 3.0, 1.0 / 13.0];
const PATCH_WEIGHTS: [f32; 2] = [1.2, 0.7];
/// Hillsides of this slope are half rock, and each unit of slope counts as this much noise.
const HALF_ROCK: f32 = 0.56;
const ROCK_BY_SLOPE: f32 = 1.2;
/// The noise over which soil gives way to rock, each way.
const FRINGE: f32 = 0.4;
/// Even deep soil is not quite smooth.
const LEAST_ROCK: f32 = 0.08;
/// How strongly soil tells on each level, as a power. It hides spurs most, great valleys not at all, and rills a little.
const HIDING: [f32; LEVELS] = [0.0, 0.0, 0.9, 2.0, 1.2, 0.6];

/// Real ground is not cut equally everywhere: smooth, rounded slopes lie between the gullied ones.
pub struct Soil {
    /// Noise, higher where rock tends to show.
    pub mottle: Raster,
    /// From nearly 0 under deep soil to 1.
    pub outcrop: Raster,
    /// The share of the level's cutting that the soil lets through.
    pub rock: Raster,
}

impl Soil {
    pub fn new(job: &Job, level: &Level, hillsides: &Raster) -> Self {
        let broad = level.noise(PATCHES[0] * job.size, Salt::BroadSoil.of(job.seed));
        let fine = level.noise(PATCHES[1] * job.size, Salt::FineSoil.of(job.seed));
        let mottle = level.tabulated(
            #[inline(always)]
            |c, r| PATCH_WEIGHTS[0] * broad.at(c, r) + PATCH_WEIGHTS[1] * fine.at(c, r),
        );
        let outcrop = level.each(|vertex| {
            let by_slope = ROCK_BY_SLOPE * (lesser(hillsides.values[vertex], 1.0) - HALF_ROCK);
            lerp(LEAST_ROCK, 1.0, smoothstep(-FRINGE, FRINGE, mottle.values[vertex] + by_slope).powi(2))
        });
        let rock = level.each(|vertex| outcrop.values[vertex].powf(HIDING[level.depth]));
        Self { mottle, outcrop, rock }
    }
}

/// What the last routed level tells the finer ones. Both run from 0 to 1.
pub struct Surface {
    /// Where gullies may cut.
    pub bare: Raster,
    /// Where beds of rock may show. It is smooth, since its own slopes would be cut into the ground.
    pub exposed: Raster,
}

/// From 1 where the sketch is smooth to 0 where its `detail` is large beside the `fall` across a cell.
#[inline(always)]
pub fn blankness(detail: f32, fall: f32) -> f32 {
    1.0 / (1.0 + (detail / (DETAILED * fall + LEAST_DETAIL)).powi(2))
}
