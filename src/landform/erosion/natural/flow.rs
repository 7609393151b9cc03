//! Water that is shared among a vertex's ways down, so that a small change in height moves only a little of it.

use super::level::Level;
use super::stencil::fall_line;
use crate::base::{Progress, greater, lerp, lesser};
use crate::landform::drainage::NEIGHBOURS;
use crate::terrain::Raster;
use anyhow::Result;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The height of the outlet at a vertex that has none.
pub const NO_OUTLET: f32 = f32::INFINITY;
/// The range over which chance scales the slope of each way, which hides the grid's directions.
const CHANCE: f32 = 1.2;
/// A vertex stays above its lowest receiver by this share of its rise, so the ground always drains.
const LEAST_RISE: f32 = 0.1;
/// A few milliseconds of flooding.
const VERTICES_A_CHECK: usize = 1 << 16;

/// Where water leaves the land.
pub struct Outlets {
    pub heights: Raster,
    /// How far beyond its vertex each lies.
    pub distance: f32,
}

/// How a vertex shares its water.
#[derive(Clone, Copy, Default)]
struct Ways {
    shares: [f32; 8],
    /// The share of its outlet.
    leaving: f32,
    /// The mean length of the ways along the fall line. By their own lengths, a cone would be cut into eight facets.
    run: f32,
    /// A bit for each neighbour that lies lower.
    lower: u8,
}

/// What a vertex is asked to do in a [`Flow::climb`].
#[derive(Clone, Copy)]
pub struct Aim {
    /// The slope from its receivers.
    pub slope: f32,
    /// How far upstream a change is felt, in metres. At 0 the vertex keeps its height.
    pub reach: f32,
    /// The share by which it is held down to `ceiling`.
    pub hold: f32,
    pub ceiling: f32,
}

pub struct Flow {
    /// Every vertex, each after those that it drains to.
    order: Vec<u32>,
    ways: Vec<Ways>,
    offsets: [isize; 8],
    /// How many vertices drain through each, itself included.
    pub catchment: Raster,
}

impl Flow {
    /// Water crosses hollows as if they were filled to a slope of `tilts`. Each way's share goes by its slope, squared
    /// `squarings` times.
    pub fn new(
        level: &Level,
        heights: &Raster,
        outlets: &Outlets,
        tilts: &Raster,
        squarings: u32,
        progress: &Progress,
    ) -> Result<Self> {
        let (filled, order) = flood(level, heights, outlets, tilts, progress)?;
        let mut ways = vec![Ways::default(); level.vertices()];
        let rows = ways.par_chunks_mut(level.columns).with_min_len(32).enumerate();
        rows.for_each(|(r, row)| {
            for (c, ways) in row.iter_mut().enumerate() {
                *ways = Ways::new(level, &filled, outlets, (c, r), squarings);
            }
        });
        progress.check()?;
        let offsets = NEIGHBOURS.map(|(dc, dr)| dr * level.columns as isize + dc);
        let mut flow = Self { order, ways, offsets, catchment: Raster::filled(0, 0, 0.0) };
        flow.catchment = flow.gathered(level);
        Ok(flow)
    }

    /// Lowers each stream's `beds` to the lowest upstream, which is how deep it must cut to drain the hollows there.
    /// Streams that drain well under `least` cells have no say.
    pub fn breach(&self, beds: &mut Raster, least: f32) {
        let beds = &mut beds.values;
        // For each vertex, the sum of its donors' weights and of their weighted depths below it.
        let mut asked = vec![(0.0_f32, 0.0_f32); beds.len()];
        for vertex in self.upstream().rev() {
            let (weights, depths) = asked[vertex];
            beds[vertex] -= depths / (weights + 1.0);
            let water = self.catchment.values[vertex] / least;
            for (receiver, share) in self.receivers(vertex) {
                // Squared, so that tributaries hardly dilute what the main stream asks.
                let weight = (share * water).powi(2);
                asked[receiver].0 += weight;
                asked[receiver].1 += weight * greater(beds[receiver] - beds[vertex], 0.0);
            }
        }
    }

    /// The heights that follow from each vertex's aim, from the outlets up. It is an implicit step, so it is stable.
    pub fn climb(&self, heights: &Raster, outlets: &Outlets, aims: &[Aim]) -> Raster {
        let mut climbed = heights.clone();
        for vertex in self.upstream() {
            let (ways, aim) = (&self.ways[vertex], aims[vertex]);
            let own = heights.values[vertex];
            let mut lowest = outlets.heights.values[vertex];
            // Summing differences keeps level ground exactly level.
            let mut below = if ways.leaving > 0.0 { ways.leaving * (lowest - own) } else { 0.0 };
            for (receiver, share) in self.receivers(vertex) {
                below += share * (climbed.values[receiver] - own);
                lowest = lesser(climbed.values[receiver], lowest);
            }
            let rise = aim.slope * ways.run;
            let free = own + (below + rise) * aim.reach / (aim.reach + ways.run);
            let held = lerp(free, lesser(free, aim.ceiling), aim.hold);
            climbed.values[vertex] = greater(held, lowest + LEAST_RISE * rise);
        }
        climbed
    }

    fn gathered(&self, level: &Level) -> Raster {
        let mut catchment = level.filled(1.0);
        for vertex in self.upstream().rev() {
            let water = catchment.values[vertex];
            for (receiver, share) in self.receivers(vertex) {
                catchment.values[receiver] += share * water;
            }
        }
        catchment
    }

    fn upstream(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.order.iter().map(|&vertex| vertex as usize)
    }

    /// Each lower neighbour, and its share.
    #[inline(always)]
    fn receivers(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let ways = &self.ways[vertex];
        let mut left = ways.lower;
        std::iter::from_fn(move || {
            if left == 0 {
                return None;
            }
            let way = left.trailing_zeros() as usize;
            left &= left - 1;
            Some((vertex.wrapping_add_signed(self.offsets[way]), ways.shares[way]))
        })
    }
}

impl Ways {
    #[inline(always)]
    fn new(level: &Level, filled: &[f64], outlets: &Outlets, (c, r): (usize, usize), squarings: u32) -> Self {
        let vertex = r * level.columns + c;
        let fall_to = |height: f64| greater((filled[vertex] - height) as f32, 0.0);
        let falls: [f32; 8] =
            std::array::from_fn(|way| neighbour(level, (c, r), way).map_or(0.0, |next| fall_to(filled[next])));
        let slopes: [f32; 8] = std::array::from_fn(|way| falls[way] / level.distances[way]);
        let outlet_fall = fall_to(f64::from(outlets.heights.values[vertex]));
        let outlet_slope = outlet_fall / outlets.distance;
        let steepest = slopes.into_iter().fold(outlet_slope, greater);
        if steepest <= 0.0 {
            // The flood leaves a way down everywhere but at an outlet.
            return Self { leaving: 1.0, run: outlets.distance, ..Self::default() };
        }

        let dice = level.dice(c, r);
        let chance = |way: usize| 1.0 + CHANCE * (((dice >> (4 * way)) & 15) as f32 / 15.0 - 0.5);
        let mut weights: [f32; 8] = std::array::from_fn(|way| slopes[way] / steepest * chance(way));
        let mut leaving = outlet_slope / steepest * (1.0 - 0.5 * CHANCE);
        for _ in 0..squarings {
            weights = weights.map(|weight| weight * weight);
            leaving *= leaving;
        }
        let total = weights.iter().sum::<f32>() + leaving;
        let fall = (0..8).map(|way| weights[way] * falls[way]).sum::<f32>() + leaving * outlet_fall;
        let squares = slopes.iter().map(|slope| slope * slope).sum::<f32>();
        Self {
            shares: weights.map(|weight| weight / total),
            leaving: leaving / total,
            run: fall / total / fall_line(steepest, squares),
            lower: (0..8).fold(0u8, |bits, way| bits | (u8::from(slopes[way] > 0.0) << way)),
        }
    }
}

/// A priority flood: the filled heights, and the vertices from the lowest up. The tilt is too slight for an `f32`.
fn flood(
    level: &Level,
    heights: &Raster,
    outlets: &Outlets,
    tilts: &Raster,
    progress: &Progress,
) -> Result<(Vec<f64>, Vec<u32>)> {
    let mut filled = vec![f64::INFINITY; level.vertices()];
    let mut shore = BinaryHeap::new();
    for (vertex, &outlet) in outlets.heights.values.iter().enumerate().filter(|(_, outlet)| outlet.is_finite()) {
        filled[vertex] = f64::from(greater(heights.values[vertex], outlet));
        shore.push(Reverse((rank(filled[vertex]), vertex as u32)));
    }
    let mut order = Vec::with_capacity(level.vertices());
    while let Some(Reverse((entered, vertex))) = shore.pop() {
        let water = filled[vertex as usize];
        if entered != rank(water) {
            // A lower way here was found later.
            continue;
        }
        order.push(vertex);
        if order.len().is_multiple_of(VERTICES_A_CHECK) {
            progress.check()?;
        }
        let place = (vertex as usize % level.columns, vertex as usize / level.columns);
        let just_above = water.next_up();
        for way in 0..8 {
            let Some(next) = neighbour(level, place, way) else { continue };
            let tilted = water + f64::from(tilts.values[next] * level.distances[way]);
            let height = tilted.max(just_above).max(f64::from(heights.values[next]));
            if height < filled[next] {
                filled[next] = height;
                shore.push(Reverse((rank(height), next as u32)));
            }
        }
    }
    Ok((filled, order))
}

/// A whole number that sorts as `height` does.
#[inline(always)]
fn rank(height: f64) -> u64 {
    if height.is_sign_negative() { !height.to_bits() } else { height.to_bits() | (1 << 63) }
}

#[inline(always)]
fn neighbour(level: &Level, (c, r): (usize, usize), way: usize) -> Option<usize> {
    let (dc, dr) = NEIGHBOURS[way];
    let (c, r) = (c.wrapping_add_signed(dc), r.wrapping_add_signed(dr));
    (c < level.columns && r < level.rows).then(|| r * level.columns + c)
}
