//! Keeping the masses where the sketch put them, by making ground steeper where it falls short.

use super::guide::{Guide, MASS};
use super::job::Job;
use super::level::{Level, update};
use super::stencil::highest_within;
use crate::base::{greater, lerp};
use crate::terrain::Raster;
use anyhow::Result;

/// A place's crest is the highest ground within this share of the terrain's size: about a valley's half width.
const CREST_REACH: f32 = 0.03;
/// The shares of a mass's height that its crests and its mean may lose. The finer levels raise the crests again.
const CREST_LOSS: f32 = 0.04;
const MEAN_LOSS: f32 = 0.1;
/// The mean's say against the crests'. Crests alone would let a mass be hollowed, and the mean alone raises summits.
const MEAN_WEIGHT: f32 = 0.5;
/// Ground above the sketch counts this much more.
const EXCESS_WEIGHT: f32 = 0.5;
/// A mass counts as at least this share of the relief, since it divides.
const LEAST_MASS: f32 = 1e-3;
/// The largest shortfall, as a share of the mass, that one round answers. More would overshoot.
const MOST_SHORTFALL: f32 = 0.5;
/// The shares of a shortfall that go into the steepness, and straight into the heights.
const STEEPENING: f32 = 0.6;
const LIFT: f32 = 0.7;
/// Beyond these gains, ground turns into a table or a field of needles.
const GAINS: (f32, f32) = (0.2, 3.5);

pub struct Masses {
    shape: Raster,
    crests: Raster,
    /// How high the country around each place stands above the floor.
    bulk: Raster,
    crest_cells: usize,
}

impl Masses {
    pub fn new(job: &Job, guide: &Guide, level: &Level, floor: &Raster) -> Result<Self> {
        let shape = level.resampled(&guide.shape)?;
        let crest_cells =
            ((CREST_REACH * job.size / level.side).round() as usize).min(level.columns.max(level.rows)).max(1);
        let crests = highest_within(level, &shape, crest_cells);
        let mass = level.each(|vertex| greater(shape.values[vertex] - floor.values[vertex], 0.0));
        let mut bulk = level.blurred(&mass, MASS * job.size)?;
        update(&mut bulk, |_, bulk| bulk + LEAST_MASS * job.relief());
        Ok(Self { shape, crests, bulk, crest_cells })
    }

    pub fn keep(
        &self,
        job: &Job,
        level: &Level,
        floor: &Raster,
        heights: &mut Raster,
        gain: &mut Raster,
    ) -> Result<()> {
        let crests = highest_within(level, heights, self.crest_cells);
        let lacking = level.each(|vertex| {
            let (wanted, height) = (self.shape.values[vertex], heights.values[vertex]);
            let mass = greater(wanted - floor.values[vertex], 0.0);
            let of_crest = self.crests.values[vertex] - CREST_LOSS * mass - crests.values[vertex];
            let of_mean = wanted - MEAN_LOSS * mass - height;
            lerp(of_crest, of_mean, MEAN_WEIGHT) - EXCESS_WEIGHT * greater(height - wanted, 0.0)
        });
        let mut shortfall = level.blurred(&lacking, MASS * job.size)?;
        update(&mut shortfall, |vertex, lacking| {
            // A mass may be left to wear down, but never to grow.
            let answered = if lacking > 0.0 { job.keep_shape * lacking } else { lacking };
            (answered / self.bulk.values[vertex]).clamp(-MOST_SHORTFALL, MOST_SHORTFALL)
        });
        update(gain, |vertex, gain| (gain * (1.0 + STEEPENING * shortfall.values[vertex])).clamp(GAINS.0, GAINS.1));
        update(heights, |vertex, height| {
            height + LIFT * shortfall.values[vertex] * greater(height - floor.values[vertex], 0.0)
        });
        Ok(())
    }
}
