//! Where water goes: D8 flow, routed through depressions to the border.

mod basins;

use crate::base::{greater, hash, memory, unit, vectorised};
use crate::terrain::{Grid, Raster};
use anyhow::{Result, ensure};
use glam::DVec2;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The steps to the eight neighbours. Opposite directions sum to 7, and the first four come earlier in memory.
pub const NEIGHBOURS: [(isize, isize); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
/// The direction of a vertex that keeps its water: one on the border or in the sea or, until it is routed, a pit.
const NOWHERE: u8 = 8;

/// A value that is yet to be carried up to its vertex. As a float it is a NaN.
const UNKNOWN: u32 = u32::MAX;
/// The vertices that one task takes: few enough to stay in the second-level cache.
const STRETCH: usize = 1 << 16;
/// Ground is even where it bends by less than this share of its fall.
const EVEN: f32 = 0.1;
/// Too little to turn water that runs exactly along an axis or a diagonal, where the next way is √2 times less steep.
const NEAR_TIE: f32 = 0.34;

pub struct Drainage {
    directions: Vec<u8>,
    offsets: [isize; 9],
    /// The distance to each neighbour, in metres.
    distances: [f32; 9],
    /// Every vertex, each before the one that it drains to.
    order: Vec<u32>,
    /// How many vertices drain through each, itself included.
    pub catchment: Vec<u32>,
}

impl Drainage {
    /// Fails unless water can be routed on `grid`, with room for `more` bytes a vertex beside it.
    pub fn require(grid: &Grid, more: usize, job: &str) -> Result<()> {
        const PEAK_BYTES_A_VERTEX: usize = 16;
        ensure!(grid.vertices() < u32::MAX as usize, "{job} takes at most 65,535 × 65,535 vertices");
        memory::require(grid.vertices() * (PEAK_BYTES_A_VERTEX + more), job)
    }

    /// With a `wander` seed, each vertex picks among its ways down with some chance, which hides the grid's directions.
    /// Without one it takes the steepest, except that on ground as even as a plane near ties are settled by chance: there
    /// whole slopes would otherwise run along one axis and be cut into streaks.
    pub fn new(heights: &Raster, cell: DVec2, wander: Option<u32>) -> Self {
        Self::to_sea(heights, cell, wander, None)
    }

    /// [`Self::new`], where water also ends at every vertex at or below `sea`.
    pub fn to_sea(heights: &Raster, cell: DVec2, wander: Option<u32>, sea: Option<f32>) -> Self {
        let mut drainage = Self::routed(heights, cell, wander, sea);
        drainage.accumulate();
        drainage
    }

    /// With directions, but no order or catchment yet.
    fn routed(heights: &Raster, cell: DVec2, wander: Option<u32>, sea: Option<f32>) -> Self {
        let step = |k: usize| NEIGHBOURS.get(k).copied().unwrap_or((0, 0));
        let mut drainage = Self {
            directions: vec![NOWHERE; heights.values.len()],
            offsets: std::array::from_fn(|k| step(k).1 * heights.columns as isize + step(k).0),
            distances: std::array::from_fn(|k| (cell * DVec2::new(step(k).0 as f64, step(k).1 as f64)).length() as f32),
            order: Vec::new(),
            catchment: Vec::new(),
        };
        drainage.point_downhill(heights, wander);
        if let Some(sea) = sea {
            for (direction, &height) in drainage.directions.iter_mut().zip(&heights.values) {
                *direction = if height <= sea { NOWHERE } else { *direction };
            }
        }
        drainage.drain_pits(heights, sea.unwrap_or(f32::NEG_INFINITY));
        drainage
    }

    /// The vertex that `vertex` drains to: itself on the border and in the sea.
    #[inline(always)]
    pub fn receiver(&self, vertex: usize) -> usize {
        vertex.wrapping_add_signed(self.offsets[usize::from(self.directions[vertex])])
    }

    /// From the ridges to the border.
    pub fn downstream(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.order.iter().map(|&vertex| vertex as usize)
    }

    /// One implicit step of dh/dt = -rate × slope, with `rate` in metres for a catchment. No vertex rises.
    pub fn incise(&self, heights: &mut Raster, rate: impl Fn(f32) -> f32 + Sync) {
        let remaining = |(&catchment, &direction): (&u32, &u8)| {
            let distance = self.distances[usize::from(direction)];
            greater(distance / (distance + rate(catchment as f32)), 0.0)
        };
        let kept: Vec<f32> =
            self.catchment.par_iter().zip(&self.directions).with_min_len(1 << 16).map(remaining).collect();
        let heights = &mut heights.values[..];
        for vertex in self.downstream().rev() {
            let (own, below) = (heights[vertex], heights[self.receiver(vertex)]);
            heights[vertex] = own - greater(own - below, 0.0) * (1.0 - kept[vertex]);
        }
    }

    /// `heights` with each depression raised to its spill, and the least tilt that lets water cross.
    pub fn filled(heights: Raster, cell: DVec2) -> Raster {
        let drainage = Self::routed(&heights, cell, None, None);
        let known = |(height, direction): (&f32, &u8)| {
            AtomicU32::new(if *direction == NOWHERE { height.to_bits() } else { UNKNOWN })
        };
        let outlets = heights.values.par_iter().zip(&drainage.directions).map(known).collect();
        let raise =
            |vertex: usize, below: u32| greater(heights.values[vertex], f32::from_bits(below).next_up()).to_bits();
        Raster { values: bytemuck::cast_vec(drainage.carry_upstream(outlets, raise)), ..heights }
    }

    /// Gives each vertex whose value is [`UNKNOWN`] what `derive` makes of its receiver's. Threads that meet on a stream
    /// write the same values, so their order does not matter.
    fn carry_upstream(&self, values: Vec<AtomicU32>, derive: impl Fn(usize, u32) -> u32 + Sync) -> Vec<u32> {
        (0..values.len().div_ceil(STRETCH)).into_par_iter().for_each(|stretch| {
            let mut chain = Vec::new();
            for mut vertex in stretch * STRETCH..values.len().min((stretch + 1) * STRETCH) {
                let mut value = values[vertex].load(Relaxed);
                while value == UNKNOWN {
                    chain.push(vertex);
                    vertex = self.receiver(vertex);
                    value = values[vertex].load(Relaxed);
                }
                while let Some(vertex) = chain.pop() {
                    value = derive(vertex, value);
                    values[vertex].store(value, Relaxed);
                }
            }
        });
        values.into_iter().map(AtomicU32::into_inner).collect()
    }

    fn point_downhill(&mut self, heights: &Raster, wander: Option<u32>) {
        let (columns, distances) = (heights.columns, self.distances);
        let rows = self.directions.par_chunks_mut(columns).enumerate().with_min_len(32);
        rows.filter(|(r, _)| (1..heights.rows - 1).contains(r)).for_each_init(
            || (vec![0.0; columns - 2], vec![0; columns - 2], vec![0.0; columns - 2], vec![0; columns - 2]),
            |(steepest, best, spread, dice), (r, directions)| {
                vectorised(
                    #[inline(always)]
                    || {
                        let inner = columns - 2;
                        let (own, steepest, best) =
                            (&heights.row(r)[1..][..inner], &mut steepest[..inner], &mut best[..inner]);
                        steepest.fill(-1.0);
                        best.fill(u32::from(NOWHERE));
                        let (spread, north, south) = (
                            &mut spread[..inner],
                            &heights.row(r - 1)[1..][..inner],
                            &heights.row(r + 1)[1..][..inner],
                        );
                        let (dice, salt) = (&mut dice[..inner], hash(wander.unwrap_or(0), r as u32));
                        let (west, east) = (&heights.row(r)[..inner], &heights.row(r)[2..][..inner]);
                        for c in 0..inner {
                            let bend =
                                (2.0 * own[c] - west[c] - east[c]).abs() + (2.0 * own[c] - north[c] - south[c]).abs();
                            dice[c] = hash(salt, c as u32);
                            let even = bend < EVEN * ((east[c] - west[c]).abs() + (south[c] - north[c]).abs());
                            spread[c] = if wander.is_some() {
                                4.0 / 3.0
                            } else if even {
                                NEAR_TIE
                            } else {
                                0.0
                            };
                        }
                        for (k, (dc, dr)) in NEIGHBOURS.into_iter().enumerate() {
                            let other = &heights.row(r.wrapping_add_signed(dr))[(1 + dc) as usize..][..inner];
                            let run = distances[k].recip();
                            for c in 0..inner {
                                let chance = 1.0 + spread[c] * (unit(dice[c].rotate_left(4 * k as u32)) - 0.5);
                                let (fall, slope) = (own[c] - other[c], (own[c] - other[c]) * run * chance);
                                // On level ground water moves only to an earlier vertex, so it cannot loop. The fall decides what is
                                // level, since a tiny slope can round to zero.
                                let better = (slope > steepest[c]) & ((fall > 0.0) | ((k < 4) & (fall == 0.0)));
                                (steepest[c], best[c]) =
                                    if better { (slope, k as u32) } else { (steepest[c], best[c]) };
                            }
                        }
                        directions[1..].iter_mut().zip(best).for_each(|(direction, best)| *direction = *best as u8);
                    },
                )
            },
        );
    }

    fn accumulate(&mut self) {
        let count = self.directions.len();
        let mut waiting = vec![0u8; count];
        for vertex in 0..count {
            waiting[self.receiver(vertex)] += u8::from(self.directions[vertex] != NOWHERE);
        }
        // `order` is also the queue. Every slot is written and only ready ones are kept, since whether a vertex is
        // ready cannot be predicted. Sources join a stretch at a time, so the work stays in cache.
        let (mut order, mut catchment) = (vec![0; count + 1], vec![1; count]);
        let sources: Vec<bool> = waiting.iter().map(|&donors| donors == 0).collect();
        let (mut head, mut tail) = (0, 0);
        for stretch in (0..count).step_by(1 << 14) {
            for vertex in stretch..count.min(stretch + (1 << 14)) {
                order[tail] = vertex as u32;
                tail += usize::from(sources[vertex]);
            }
            while head < tail {
                let vertex = order[head] as usize;
                let receiver = self.receiver(vertex);
                head += 1;
                if receiver != vertex {
                    catchment[receiver] += catchment[vertex];
                    waiting[receiver] -= 1;
                    order[tail] = receiver as u32;
                    tail += usize::from(waiting[receiver] == 0);
                }
            }
        }
        order.pop();
        self.order = order;
        self.catchment = catchment;
    }
}
