//! What the sketch asks for, read once from its large shapes.

use super::job::Job;
use super::level::{Level, Salt, update};

use super::stencil::{gradients, highest_within};
use crate::base::{greater, lerp, lesser};
use crate::terrain::Raster;
use anyhow::Result;

/// The smallest form that counts as a mass, as a share of the terrain's size. Valleys have their way below it.
pub const MASS: f32 = 0.05;
/// The warp that gives a round dab spurs and bays, as shares of the size: at a `keep_shape` of 0 and of 1.
const LOBES: (f32, f32) = (0.13, 0.03);
const LOBE_WAVELENGTH: f32 = 0.2;
/// A mass stands on the lowest ground within this share of the size.
const FOOT_REACH: f32 = 0.28;
/// A blur, as a share of the size, that lends a rounded summit the slope of its sides.
const SLOPE_BLUR: f32 = 1.0 / 43.0;
/// Valley sides must be steeper than the sketch, or streams run straight down it side by side.
const STEEPNESS_BY_SLOPE: f32 = 1.5;
/// High ground is steep even where it is level: this much for each terrain's size of height.
const STEEPNESS_BY_HEIGHT: f32 = 7.5;
/// The valley head, as a share of the size, that the two steepnesses suit. Smaller heads need more to reach as high.
const SUITED_HEAD: f32 = 0.0275;
/// Slopes only approach their limit, so it lies above the talus angle.
const LIMIT_BY_TALUS: f32 = 1.25;
/// A sketch steeper than the talus angle still needs room for valley sides.
const LIMIT_BY_SLOPE: f32 = 1.6;
/// Keeps the limit from being zero, since it divides.
const LEAST_LIMIT: f32 = 1e-3;

/// Rasters of one small level.
pub struct Guide {
    /// The sketch, slightly warped.
    pub shape: Raster,
    /// The lowland that the masses stand on.
    pub floor: Raster,
    /// About the slope at a valley head. It is zero on flat lowland, which therefore stays flat.
    pub steepness: Raster,
    /// The steepness of the country around, which supplies sediment.
    pub supply: Raster,
    /// The slope that hillsides approach.
    pub limit: Raster,
}

impl Guide {
    pub fn new(job: &Job) -> Result<Self> {
        let level = Level::of_guide(job);
        let sketch = job.sketch(&level)?;
        let seeds = [Salt::LobesEast, Salt::LobesSouth].map(|salt| salt.of(job.seed));
        let lobes = level.warp(lerp(LOBES.0, LOBES.1, job.keep_shape) * job.size, LOBE_WAVELENGTH * job.size, seeds);
        let shape = level.each(|vertex| lobes.sample(&sketch, vertex));

        let reach = (FOOT_REACH * job.size / level.cell.max_element()).round() as usize;
        let depths = highest_within(&level, &level.each(|vertex| -shape.values[vertex]), reach);
        let mut floor = level.blurred(&depths, MASS * job.size)?;
        update(&mut floor, |vertex, depth| lesser(-depth, shape.values[vertex]));

        // Up to 1, `amount` blends the result in. Beyond, it steepens the valley sides.
        let excess = greater(job.amount, 1.0);
        let scale = (excess * SUITED_HEAD * job.size / job.head).sqrt();
        let slopes = level.blurred(&gradients(&level, &shape), SLOPE_BLUR * job.size)?;
        let steepness = level.each(|vertex| {
            let height = (shape.values[vertex] - floor.values[vertex]) / job.size;
            scale * (STEEPNESS_BY_SLOPE * slopes.values[vertex]).hypot(STEEPNESS_BY_HEIGHT * height)
        });
        let talus = greater(LIMIT_BY_TALUS * job.talus * excess.sqrt().sqrt(), LEAST_LIMIT);
        let limit = level.each(|vertex| greater(LIMIT_BY_SLOPE * slopes.values[vertex], talus));
        let supply = level.blurred(&steepness, MASS * job.size)?;
        Ok(Self { shape, floor, steepness, supply, limit })
    }
}
