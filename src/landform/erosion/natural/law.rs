//! The slope at which ground comes to rest: the more water crosses it, the gentler.

use super::guide::Guide;
use super::job::Job;
use super::level::{Level, update};
use super::rock;
use super::valleys::LEVELS;
use crate::base::lerp;
use crate::terrain::Raster;
use anyhow::Result;

/// How much each level's outcrops vary the steepness, which makes some ridges and valleys outgrow others.
const STRENGTH: [f32; LEVELS] = [0.5, 0.5, 0.6, 0.5, 0.4, 0.25];
/// How much they vary slopes that are at their limit. This puts knobs and steps across what would be flutes.
const CRAGS: [f32; LEVELS] = [0.0, 0.0, 0.55, 1.0, 0.95, 0.45];
/// The share by which the strongest and weakest rock move the limit.
const LIMIT_BY_STRENGTH: f32 = 0.5;
/// The hardest rock is about twice as steep as the usual, and its limit half as high again.
const STEEPNESS_BY_HARDNESS: f32 = 0.7;
const LIMIT_BY_HARDNESS: f32 = 0.4;
/// Rivers that drain more than a square of this share of the size flatten faster, and so reach deep into a mass.
const TRUNK: f32 = 0.15;
/// At a `valley_size` of 0, no stream cuts harder than one that drains a square of this share of the size.
const SMALLEST_STREAM: f32 = 1.0 / 40.0;
/// That side doubles this often up to a `valley_size` of 1, so by 0.5 it holds nothing back.
const STREAM_DOUBLINGS: f32 = 12.0;
/// Ground is half crag where its slope's square is this share of its limit's.
const HALF_CRAG: f32 = 0.3;
/// The catchment, in cells, from which water cuts chutes into crags.
const CHUTE: f32 = 3.0;

/// What the law of one level hands to the next.
pub struct Fabric {
    /// Multiplies the steepness. It is learned, so that the masses keep their height.
    pub gain: Raster,
    /// The logarithms of two more factors, to which each level adds an octave.
    strength: Raster,
    crags: Raster,
}

pub struct Law {
    pub fabric: Fabric,
    steepness: Raster,
    limit: Raster,
    crags: Raster,
    /// A cell's area as a share of a valley head's, a trunk river's and the strongest stream's catchment.
    pub cell_in_heads: f32,
    cell_in_trunks: f32,
    cell_in_strongest: f32,
}

impl Law {
    pub fn new(job: &Job, guide: &Guide, level: &Level, coarser: Option<&Fabric>) -> Result<Self> {
        let mut fabric = match coarser {
            Some(coarser) => Fabric {
                gain: level.resampled(&coarser.gain)?,
                strength: level.resampled(&coarser.strength)?,
                crags: level.resampled(&coarser.crags)?,
            },
            None => Fabric { gain: level.filled(1.0), strength: level.filled(0.0), crags: level.filled(0.0) },
        };
        let noise = level.outcrops();
        let outcrops = level.tabulated(
            #[inline(always)]
            |c, r| noise.at(c, r),
        );
        update(&mut fabric.strength, |vertex, sum| sum + STRENGTH[level.depth] * outcrops.values[vertex]);
        update(&mut fabric.crags, |vertex, sum| sum + CRAGS[level.depth] * outcrops.values[vertex]);

        let hardness = rock::hardness(job, level)?;
        let mut steepness = level.resampled(&guide.steepness)?;
        update(&mut steepness, |vertex, steepness| {
            steepness * (fabric.strength.values[vertex] + STEEPNESS_BY_HARDNESS * hardness.values[vertex]).exp()
        });
        let mut limit = level.resampled(&guide.limit)?;
        update(&mut limit, |vertex, limit| {
            let by_strength = 1.0 + LIMIT_BY_STRENGTH * fabric.strength.values[vertex].tanh();
            limit * by_strength * (LIMIT_BY_HARDNESS * hardness.values[vertex]).exp()
        });
        let crags = level.each(|vertex| fabric.crags.values[vertex].exp());

        let trunk = TRUNK * job.size * (1.0 - 2.0 * job.valley_size).exp2();
        let strongest = SMALLEST_STREAM * job.size * (STREAM_DOUBLINGS * job.valley_size).exp2();
        let cell_in = |side: f32| (level.side / side).powi(2);
        Ok(Self {
            fabric,
            steepness,
            limit,
            crags,
            cell_in_heads: cell_in(job.head),
            cell_in_trunks: cell_in(trunk),
            cell_in_strongest: cell_in(strongest),
        })
    }

    /// The slope of a vertex that drains `cells`.
    ///
    /// It falls by the eighth root of the catchment on hillsides and by the square root in valleys, as real slopes do.
    #[inline(always)]
    pub fn slope(&self, vertex: usize, cells: f32) -> f32 {
        let heads = cells * self.cell_in_heads / (1.0 + cells * self.cell_in_strongest);
        let water = eighth_root(heads * (1.0 + heads).powi(3)) * (1.0 + cells * self.cell_in_trunks).sqrt();
        let unlimited = self.steepness.values[vertex] * self.fabric.gain.values[vertex] / water;
        let strain = (unlimited / self.limit.values[vertex]).powi(2);
        // At the limit all slopes would be alike, and a face would be a plane.
        let crag = self.crags.values[vertex] / eighth_root(1.0 + cells / CHUTE).sqrt();
        unlimited / (1.0 + strain).sqrt() * lerp(1.0, crag, strain / (strain + HALF_CRAG))
    }

    /// The slope of each vertex if it drained only itself.
    pub fn hillsides(&self, level: &Level) -> Raster {
        level.each(|vertex| self.slope(vertex, 1.0))
    }
}

#[inline(always)]
pub fn eighth_root(value: f32) -> f32 {
    value.sqrt().sqrt().sqrt()
}
