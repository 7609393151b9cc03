//! The promises about the result: no higher summits, no spikes, no pits, and the sea's bed as it was.

use super::job::Job;
use super::level::{Level, each_row, update};
use super::stencil::fold_row;
use crate::base::{greater, lerp, lesser};
use crate::landform::maps::flow_of;
use crate::landform::{Drainage, Eroded};
use crate::terrain::Raster;
use anyhow::Result;

/// Summits that grew are lowered over this top share of the relief, so they stay sharp and the lowland stays put.
const SUMMIT_ZONE: f32 = 0.4;
/// The zone is at least this multiple of what they grew. Under 2, lowering would turn them into craters.
const ZONE_BY_EXCESS: f32 = 3.0;
/// A vertex is a spike if it falls more steeply than this to every neighbour.
const SPIKE: f32 = 0.8;

pub fn unchanged(job: &Job) -> Result<Eroded> {
    let drainage = route(job, &job.ground.read(job.ground.all()))?;
    Ok(Eroded { heights: job.ground.clone(), flow: flow_of(&drainage, job.grid)?, strata: None, bare: None })
}

pub fn drained(job: &Job, level: &Level, mut heights: Raster) -> Result<Eroded> {
    lower_summits(job, &mut heights);
    if job.sea.is_some() {
        job.keep_coast(&mut heights, &job.sketch(level)?);
    }
    blunt_spikes(level, &mut heights);
    let mut drainage = route(job, &heights)?;
    // No tilt is added, so that level ground stays exactly level.
    for vertex in drainage.downstream().rev() {
        heights.values[vertex] = greater(heights.values[vertex], heights.values[drainage.receiver(vertex)]);
    }
    job.progress.check()?;
    blend(job, &mut heights);
    if job.amount < 1.0 {
        drop(drainage);
        drainage = route(job, &heights)?;
    }
    Ok(Eroded { flow: flow_of(&drainage, job.grid)?, heights: heights.to_field()?, strata: None, bare: None })
}

fn route(job: &Job, heights: &Raster) -> Result<Drainage> {
    job.progress.check()?;
    let drainage = Drainage::to_sea(heights, job.grid.cell(), Some(0), job.sea);
    job.progress.check()?;
    Ok(drainage)
}

/// Brings the heights back within the land's.
fn lower_summits(job: &Job, heights: &mut Raster) {
    let highest = heights.span().high;
    let excess = greater(highest - job.land.high, 0.0);
    let zone = greater(SUMMIT_ZONE * job.relief(), ZONE_BY_EXCESS * excess);
    update(heights, |_, height| {
        let nearness = greater(1.0 - (highest - height) / zone, 0.0);
        greater(height - excess * nearness * nearness, job.land.low)
    });
}

fn blunt_spikes(level: &Level, heights: &mut Raster) {
    let before = heights.clone();
    each_row(
        heights,
        #[inline(always)]
        |r, row| {
            row.fill(f32::NEG_INFINITY);
            fold_row(level, (&before, &before), r, row, |most, next| {
                greater(next.height + SPIKE * next.distance, most)
            });
            row.iter_mut().zip(before.row(r)).for_each(|(most, &height)| *most = lesser(height, *most));
        },
    );
}

/// Takes `amount` of the change, and none under the sea.
fn blend(job: &Job, heights: &mut Raster) {
    heights.each_row(|r, row| {
        let mut ground = vec![0.0; row.len()];
        job.ground.read_row(0, r, &mut ground);
        for (height, ground) in row.iter_mut().zip(ground) {
            if job.is_sea(ground) {
                *height = ground;
            } else if job.amount < 1.0 {
                *height = lerp(ground, *height, job.amount);
            }
        }
    });
}
