//! Shared flow: each vertex passes its water to the two neighbours on either side of its fall line (Tarboton, 1997).
//!
//! A small change of the ground shifts a little water, where steepest descent would turn a whole stream. Water stops in
//! pits, in the sea and on the border.

use super::sweep::{Around, border, stencil};
use crate::base::{Progress, greater, lerp, lesser};
use crate::landform::Drainage;
use crate::terrain::Raster;
use anyhow::Result;
use glam::{DVec2, Vec2};

/// The eight triangles around a vertex, each as an index into [`Around`]'s sides and one into its corners.
const FACETS: [(usize, usize); 8] = [(1, 3), (1, 1), (0, 2), (0, 0), (3, 3), (3, 2), (2, 1), (2, 0)];
/// The corner's share of the water when it gets all.
const WHOLE: u16 = 255;
/// The way of a vertex that keeps its water.
const NOWHERE: u16 = (FACETS.len() as u16) << 8;
/// Vertices that are taken at a time: few enough to stay in cache, and to stop soon when told.
const STRETCH: usize = 1 << 14;

pub struct Runoff {
    /// For each vertex, its facet in the high byte and the corner's share in the low one.
    ways: Vec<u16>,
    /// For each facet, and for none, the steps in memory to its side and its corner.
    offsets: [[isize; 2]; 9],
    /// For each facet, and for none, the metres to its side and from there to its corner.
    legs: [[f32; 2]; 9],
    /// Every vertex, each before those that it drains to.
    order: Vec<u32>,
}

/// Where one vertex drains. A vertex that keeps its water drains to itself.
struct Way {
    receivers: [usize; 2],
    /// What the second receiver gets.
    share: f32,
    facet: usize,
}

impl Runoff {
    /// Routes water over `surface`, and returns in its place the square metres that drain through each vertex.
    pub fn new(mut surface: Raster, cell: Vec2, sea: f32, progress: &Progress) -> Result<(Self, Raster)> {
        let down = surface.columns as isize;
        let (sides, corners) = ([-1, 1, -down, down], [-down - 1, -down + 1, down - 1, down + 1]);
        let (mut offsets, mut legs) = ([[0; 2]; 9], [[1.0; 2]; 9]);
        for (facet, (side, corner)) in FACETS.into_iter().enumerate() {
            offsets[facet] = [sides[side], corners[corner]];
            legs[facet] = if side < 2 { [cell.x, cell.y] } else { [cell.y, cell.x] };
        }
        let mut ways = vec![NOWHERE; surface.values.len()];
        stencil(
            &mut ways,
            [&surface],
            #[inline(always)]
            |[around]| steepest_way(around, &legs, sea),
        );
        border(surface.columns, surface.rows).for_each(|vertex| ways[vertex] = NOWHERE);
        let mut runoff = Self { ways, offsets, legs, order: Vec::new() };
        surface.values.fill(cell.element_product());
        runoff.order = runoff.accumulate(&mut surface.values, progress)?;
        Ok((runoff, surface))
    }

    /// One implicit step in which slopes retreat upstream by `reach` metres. Nothing rises, or is cut below the sea.
    pub fn incise(&self, heights: &mut Raster, reach: &Raster, sea: f32, progress: &Progress) -> Result<()> {
        let heights = &mut heights.values[..];
        for stretch in self.order.rchunks(STRETCH) {
            progress.check()?;
            for vertex in stretch.iter().rev().map(|&vertex| vertex as usize) {
                let Way { receivers, share, facet } = self.way(vertex);
                let [ahead, aside] = self.legs[facet];
                let run = (ahead * ahead + share * aside * share * aside).sqrt();
                let below = greater(lerp(heights[receivers[0]], heights[receivers[1]], share), sea);
                let reach = reach.values[vertex];
                heights[vertex] -= greater(heights[vertex] - below, 0.0) * (reach / (reach + run));
            }
        }
        Ok(())
    }

    /// Moves `load` downstream. Each vertex keeps its `settling` share of what reaches it, or all if the water stops.
    pub fn carry(&self, load: &mut Raster, settling: &Raster) {
        for vertex in self.order.iter().map(|&vertex| vertex as usize) {
            let Way { receivers, share, .. } = self.way(vertex);
            let carried = load.values[vertex] * (1.0 - settling.values[vertex]);
            load.values[vertex] -= carried;
            load.values[receivers[0]] += carried * (1.0 - share);
            load.values[receivers[1]] += carried * share;
        }
    }

    /// Sums each vertex's gain or loss downstream. A stream that has lost all starts again from nothing.
    pub fn gather(&self, balance: &mut Raster) {
        for vertex in self.order.iter().map(|&vertex| vertex as usize) {
            let flux = greater(balance.values[vertex], 0.0);
            balance.values[vertex] = flux;
            if self.ways[vertex] != NOWHERE {
                let Way { receivers, share, .. } = self.way(vertex);
                balance.values[receivers[0]] += flux * (1.0 - share);
                balance.values[receivers[1]] += flux * share;
            }
        }
    }

    #[inline(always)]
    fn way(&self, vertex: usize) -> Way {
        let (facet, share) = (usize::from(self.ways[vertex] >> 8), self.ways[vertex] & WHOLE);
        let [side, corner] = self.offsets[facet];
        // A neighbour that gets nothing may stand higher, and must not be waited for.
        let first = if share == WHOLE { corner } else { side };
        let second = if share == 0 { side } else { corner };
        let receivers = [vertex.wrapping_add_signed(first), vertex.wrapping_add_signed(second)];
        Way { receivers, share: f32::from(share) / f32::from(WHOLE), facet }
    }

    /// Adds each vertex's `area` to those below it, and returns the order in which it did.
    fn accumulate(&self, area: &mut [f32], progress: &Progress) -> Result<Vec<u32>> {
        let count = self.ways.len();
        // Each vertex waits for its donors, and for the scan to come by.
        let mut waiting = vec![1u8; count];
        for vertex in (0..count).filter(|&vertex| self.ways[vertex] != NOWHERE) {
            for receiver in self.way(vertex).receivers {
                waiting[receiver] += 1;
            }
        }
        // `order` is also the queue. Every slot is written and only ready ones are kept, which saves a branch that
        // cannot be predicted.
        let mut order = vec![0; count + 1];
        let (mut head, mut tail) = (0, 0);
        for first in (0..count).step_by(STRETCH) {
            progress.check()?;
            for vertex in first..count.min(first + STRETCH) {
                waiting[vertex] -= 1;
                order[tail] = vertex as u32;
                tail += usize::from(waiting[vertex] == 0);
            }
            while head < tail {
                let vertex = order[head] as usize;
                head += 1;
                if self.ways[vertex] == NOWHERE {
                    continue;
                }
                let Way { receivers, share, .. } = self.way(vertex);
                let drained = area[vertex];
                for (receiver, share) in [(receivers[0], 1.0 - share), (receivers[1], share)] {
                    area[receiver] += drained * share;
                    waiting[receiver] -= 1;
                    order[tail] = receiver as u32;
                    tail += usize::from(waiting[receiver] == 0);
                }
            }
        }
        order.pop();
        Ok(order)
    }
}

/// Raises each hollow to its spill, so that water runs on through it, unless it holds the sea.
pub fn fill_lakes(surface: &mut Raster, cell: DVec2, sea: f32) {
    let drainage = Drainage::new(surface, cell, None);
    let surface = &mut surface.values[..];
    // The way out of an inland sea climbs to a pass. Its water in truth runs back down, and makes no lake.
    let mut drained: Vec<bool> = surface.iter().map(|&height| height <= sea).collect();
    for vertex in drainage.downstream() {
        let receiver = drainage.receiver(vertex);
        drained[receiver] |= drained[vertex] && surface[receiver] >= surface[vertex];
    }
    for vertex in drainage.downstream().rev() {
        let receiver = drainage.receiver(vertex);
        if receiver != vertex && !drained[vertex] {
            surface[vertex] = greater(surface[vertex], surface[receiver].next_up());
        }
    }
}

/// Only neighbours that are strictly lower get water, so it cannot loop.
#[inline(always)]
fn steepest_way(around: Around, legs: &[[f32; 2]; 9], sea: f32) -> u16 {
    let (mut steepest, mut best, mut best_share) = (-1.0, NOWHERE, 0.0);
    for facet in 0..FACETS.len() {
        let (side, corner) = FACETS[facet];
        let [ahead, aside] = legs[facet];
        let fall_ahead = around.own - around.sides[side];
        let fall_aside = around.sides[side] - around.corners[corner];
        let turn = lesser(fall_aside / fall_ahead * (ahead * ahead / (aside * aside)), 1.0);
        let share = if fall_ahead > 0.0 { turn } else { 1.0 };
        let share = if fall_aside > 0.0 { share } else { 0.0 };
        let fall = fall_ahead + share * fall_aside;
        let slope_squared = fall * fall / (ahead * ahead + share * aside * share * aside);
        if (fall > 0.0) & (slope_squared > steepest) & (around.own > sea) {
            steepest = slope_squared;
            best = (facet as u16) << 8;
            best_share = share;
        }
    }
    best | (best_share * f32::from(WHOLE) + 0.5) as u16
}
