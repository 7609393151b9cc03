//! Flooding the ground from one vertex.

use crate::base::{Progress, around};
use crate::sculpt::Land;
use crate::terrain::{Grid, Rect};
use anyhow::Result;
use glam::{IVec2, USizeVec2};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet, VecDeque};

/// Water that gets this many times as far as its bounds has run away.
const LONGEST_ARM: f64 = 4.0;

/// Some of a grid's vertices. It takes memory only where it has any.
pub struct VertexSet {
    columns: usize,
    bits: Vec<u64>,
    /// The box around them.
    pub bounds: Rect,
}

impl VertexSet {
    fn new(grid: &Grid) -> Self {
        Self { columns: grid.columns, bits: vec![0; grid.vertices().div_ceil(64)], bounds: Rect::default() }
    }

    pub fn contains(&self, vertex: USizeVec2) -> bool {
        let index = vertex.y * self.columns + vertex.x;
        self.bits[index / 64] >> (index % 64) & 1 == 1
    }

    /// Returns whether it is new.
    fn insert(&mut self, vertex: USizeVec2) -> bool {
        let (index, is_new) = (vertex.y * self.columns + vertex.x, !self.contains(vertex));
        if is_new {
            self.bits[index / 64] |= 1 << (index % 64);
            self.bounds = self.bounds.join(Rect { c0: vertex.x, r0: vertex.y, c1: vertex.x + 1, r1: vertex.y + 1 });
        }
        is_new
    }
}

fn neighbours(vertex: USizeVec2, grid: &Grid) -> impl Iterator<Item = USizeVec2> {
    let near = around().map(move |step| vertex.as_ivec2() + step);
    let size = IVec2::new(grid.columns as i32, grid.rows as i32);
    near.filter(move |other| other.min_element() >= 0 && other.cmplt(size).all()).map(|other| other.as_usizevec2())
}

/// The level to which water at `start` must rise to reach the border or the sea.
pub fn spill_level(start: USizeVec2, land: &Land, progress: &Progress) -> Result<f32> {
    let last = land.grid.last().as_usizevec2();
    let height = |vertex: USizeVec2| land.ground.get(vertex.x, vertex.y);
    // The bits of a float, turned so that they sort as it does. Across level ground the way to the border comes first.
    let entry = |vertex: USizeVec2| {
        let bits = height(vertex).to_bits() as i32;
        Reverse((
            bits ^ ((bits >> 31) & i32::MAX),
            vertex.min(last - vertex).min_element() as u32,
            vertex.as_uvec2().to_array(),
        ))
    };
    let mut seen = VertexSet::new(land.grid);
    let mut rim = BinaryHeap::from([entry(start)]);
    let mut level = height(start);
    while let Some(Reverse((_, to_border, [column, row]))) = rim.pop() {
        progress.check()?;
        let vertex = USizeVec2::new(column as usize, row as usize);
        level = level.max(height(vertex));
        if to_border == 0 || land.water.sea.is_some_and(|sea| height(vertex) < sea) {
            break;
        }
        rim.extend(neighbours(vertex, land.grid).filter(|other| seen.insert(*other)).map(entry));
    }
    Ok(level)
}

/// The ground below a level that joins one vertex.
pub struct Flood<'a> {
    pub wet: VertexSet,
    /// Where it runs out of its bounds and away.
    pub leaks: VertexSet,
    level: f32,
    land: &'a Land<'a>,
}

impl<'a> Flood<'a> {
    /// `reach` gives a vertex's distance as a share of the bounds. An arm that ends may go beyond them.
    pub fn new(
        start: USizeVec2,
        level: f32,
        reach: impl Fn(USizeVec2) -> f64,
        land: &'a Land,
        progress: &Progress,
    ) -> Result<Self> {
        let mut flood = Self { wet: VertexSet::new(land.grid), leaks: VertexSet::new(land.grid), level, land };
        let (mut front, mut outlets) = (VecDeque::from([start]), Vec::new());
        flood.wet.insert(start);
        while let Some(vertex) = front.pop_front() {
            progress.check()?;
            for other in neighbours(vertex, land.grid) {
                if !flood.would_cover(other) {
                    continue;
                } else if reach(other) < 1.0 {
                    flood.wet.insert(other);
                    front.push_back(other);
                } else {
                    outlets.push(other);
                }
            }
        }
        let (bed, last) = (land.ground.get(start.x, start.y), land.grid.last().as_usizevec2());
        // A valley upstream may dip below the lake's own bed. Damming that too would leave its river far under the lake.
        let lowest = (bed - (level - bed)).max(land.water.sea.map_or(f32::MIN, |sea| sea.min(bed)));
        let runs_away = |vertex: USizeVec2| {
            land.ground.get(vertex.x, vertex.y) < lowest
                || reach(vertex) > LONGEST_ARM
                || vertex.min(last - vertex).min_element() == 0
        };
        let mut draining = VertexSet::new(land.grid);
        for outlet in outlets {
            progress.check()?;
            flood.explore(outlet, &runs_away, &mut draining);
        }
        Ok(flood)
    }

    fn would_cover(&self, vertex: USizeVec2) -> bool {
        !self.wet.contains(vertex) && self.land.ground.get(vertex.x, vertex.y) < self.level
    }

    /// Floods what lies beyond an outlet if that ends, and otherwise notes the leak.
    fn explore(&mut self, outlet: USizeVec2, runs_away: &dyn Fn(USizeVec2) -> bool, draining: &mut VertexSet) {
        let (mut arm, mut seen) = (vec![outlet], HashSet::from([outlet]));
        let mut done = 0;
        while let Some(&vertex) = arm.get(done).filter(|vertex| !draining.contains(**vertex) && !runs_away(**vertex)) {
            arm.extend(
                neighbours(vertex, self.land.grid).filter(|other| self.would_cover(*other) && seen.insert(*other)),
            );
            done += 1;
        }
        let is_leak = done < arm.len() && !self.wet.contains(outlet);
        if is_leak {
            self.leaks.insert(outlet);
        }
        for vertex in arm {
            (if is_leak { &mut *draining } else { &mut self.wet }).insert(vertex);
        }
    }
}
