//! Finding a road's way: A* over a lattice, with steps in enough directions to follow any contour.

use super::{Road, footing};
use crate::base::Progress;
use crate::sculpt::Land;
use crate::sculpt::polyline::{self, Sample};
use crate::terrain::{Grid, Raster, WET};
use anyhow::Result;
use glam::{DVec2, DVec3, IVec2, Vec2, Vec3Swizzles};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub const MOST_POINTS: usize = 32;
/// The lattice has at most this many nodes a side, so a route is the same on any finer grid.
const LATTICE: usize = 513;
/// The longest step along an axis, in nodes. It gives 80 directions, at most 11° apart.
const STRIDE: i32 = 5;
/// The share of the grade limit that steps use, since rounding the corners shortens the road.
const STEP_SHARE: f32 = 0.88;
/// A turn straight back costs as much as this many widths of road, or nodes if that is more.
const HAIRPIN_COST: f32 = 45.0;
/// A metre of cut or fill costs as much as this much road, for each metre along.
const EARTH_COST: f32 = 0.35;
/// How much dearer a metre is on a slope of 45° than on the level.
const HILLSIDE_COST: f32 = 1.5;
/// A metre over a river costs this many on land.
const FORD_COST: f32 = 12.0;
/// Water that is deeper than this cannot be crossed, in metres.
const DEEPEST_FORD: f32 = 4.0;
/// A step may not cut or fill deeper than this many widths, or than half a node's distance if that is more.
const DEEPEST_EARTH: f32 = 1.0;
/// The legs of a hairpin are pushed this many widths apart, in this many rounds.
const LEG_GAP: f64 = 2.2;
const RELAXING_ROUNDS: usize = 40;
/// Only stations this near along the line can be the two legs of one hairpin.
const LEG_STATIONS: usize = 48;

/// The line through `points`, or why there is none.
pub fn find(road: &Road, points: &[DVec3], land: &Land, progress: &Progress) -> Result<Result<Vec<Sample>, String>> {
    let lattice = Lattice::new(road, land);
    let mut samples: Vec<Sample> = Vec::new();
    for (leg, ends) in points.windows(2).enumerate() {
        let [from, to] = [ends[0].xz(), ends[1].xz()];
        let named = |at: DVec2| format!("[{:.0}, {:.0}]", at.x, at.y);
        for at in [from, to] {
            if land.grid.nearest(at) != at {
                return Ok(Err(format!("there is no route to {}, which is off the terrain", named(at))));
            } else if lattice.toll.values[lattice.node(at)].is_infinite() {
                return Ok(Err(format!("there is no route to {}, which is under water", named(at))));
            }
        }
        let Some(mut path) = lattice.search(lattice.node(from), lattice.node(to), progress)? else {
            let (from, to, limit) = (named(from), named(to), road.grade_limit());
            return Ok(Err(format!(
                "there is no way from {from} to {to} under a grade of {limit}%: cliffs or deep water bar it; raise `max_grade`, or move a point"
            )));
        };
        path.truncate(path.len().saturating_sub(1).max(1));
        path[0] = from;
        path.push(to);
        let line = relaxed(&path, road, land);
        samples.pop();
        let last = (line.len() - 1) as f64;
        let sample = |(index, at): (usize, DVec2)| {
            let share = index as f64 / last;
            Sample {
                at: DVec3::new(at.x, ends[0].y + (ends[1].y - ends[0].y) * share, at.y),
                index: leg as f64 + share,
            }
        };
        samples.extend(line.into_iter().enumerate().map(sample));
    }
    Ok(Ok(samples))
}

/// Rounds a path's corners, and opens its hairpins so that their legs do not lie on each other.
fn relaxed(path: &[DVec2], road: &Road, land: &Land) -> Vec<DVec2> {
    let step = road.step(land);
    let evenly = |line: &[DVec2]| -> Vec<DVec2> {
        polyline::resampled(line, step).iter().map(|sample| sample.at.xz()).collect()
    };
    let gap = LEG_GAP * road.width.max(1.5 * land.cell());
    // Nearer stations than half a turn of that width apart belong to one leg.
    let apart = (std::f64::consts::FRAC_PI_2 * gap / step).ceil() as usize;
    let mut line = evenly(path);
    for _ in 0..RELAXING_ROUNDS {
        let mut pushes = vec![DVec2::ZERO; line.len()];
        for first in 0..line.len() {
            let others = first + apart..line.len().min(first + LEG_STATIONS);
            let nearest =
                others.map(|other| (line[first].distance(line[other]), other)).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((distance, other)) = nearest.filter(|(distance, _)| *distance < gap) {
                let push = (line[first] - line[other]).normalize_or_zero() * (gap - distance) / 4.0;
                pushes[first] += push;
                pushes[other] -= push;
            }
        }
        let pushes = polyline::smoothed(&pushes, 1);
        // Smoothing twice and going back by the difference rounds corners, but does not draw bends in.
        let once = polyline::smoothed(&line, 1);
        let twice = polyline::smoothed(&once, 1);
        for index in 1..line.len() - 1 {
            line[index] = land.grid.nearest(2.0 * once[index] - twice[index] + pushes[index]);
        }
    }
    evenly(&line)
}

struct Lattice {
    grid: Grid,
    heights: Raster,
    /// What a metre costs at each node. It is infinite in deep water.
    toll: Raster,
    steps: Vec<Step>,
    slope: f32,
    hairpin: f32,
    deepest: f32,
}

struct Step {
    offset: IVec2,
    length: f32,
    heading: Vec2,
}

impl Lattice {
    fn new(road: &Road, land: &Land) -> Self {
        let grid = land.grid.coarsened(LATTICE);
        let place = |c: usize, r: usize| grid.position(DVec2::new(c as f64, r as f64));
        let heights = Raster::from_fn(grid.columns, grid.rows, |c, r| footing(land, place(c, r)) as f32);
        let cell = grid.cell().as_vec2();
        let toll = Raster::from_fn(grid.columns, grid.rows, |c, r| {
            let at = place(c, r);
            let vertex = land.grid.vertex(at).round().as_usizevec2().min(land.grid.last().as_usizevec2());
            let is_inland = land.water.shore.get(vertex.x, vertex.y) >= WET;
            let east = (heights.get((c + 1).min(grid.columns - 1), r) - heights.get(c.saturating_sub(1), r)) / cell.x;
            let south = (heights.get(c, (r + 1).min(grid.rows - 1)) - heights.get(c, r.saturating_sub(1))) / cell.y;
            match land.water_surface(at).map(|surface| (surface - land.height(at)) as f32) {
                None => 1.0 + HILLSIDE_COST * (east * east + south * south) / 4.0,
                Some(..=DEEPEST_FORD) if is_inland => FORD_COST,
                Some(_) => f32::INFINITY,
            }
        });
        let offsets = (-STRIDE..=STRIDE).flat_map(|y| (-STRIDE..=STRIDE).map(move |x| IVec2::new(x, y)));
        let is_shortest = |offset: &IVec2| (2..=STRIDE).all(|factor| offset % factor != IVec2::ZERO);
        let step = |offset: IVec2| {
            let (heading, length) = (offset.as_vec2() * cell).normalize_and_length();
            Step { offset, length, heading }
        };
        Self {
            grid,
            heights,
            toll,
            steps: offsets.filter(is_shortest).map(step).collect(),
            slope: STEP_SHARE * road.grade_limit() as f32 / 100.0,
            hairpin: HAIRPIN_COST * (road.width as f32).max(cell.max_element()),
            deepest: (DEEPEST_EARTH * road.width as f32).max(cell.max_element() / 2.0),
        }
    }

    fn node(&self, at: DVec2) -> usize {
        let vertex = self.grid.vertex(at).round().clamp(DVec2::ZERO, self.grid.last()).as_usizevec2();
        vertex.y * self.grid.columns + vertex.x
    }

    fn vertex(&self, node: usize) -> IVec2 {
        IVec2::new((node % self.grid.columns) as i32, (node / self.grid.columns) as i32)
    }

    /// What a step costs beside its turn, from the ground that it passes over.
    fn cost(&self, from: Vec2, step: &Step, [start, end]: [f32; 2]) -> f32 {
        let parts = step.offset.abs().max_element();
        let mut sum = 0.0;
        for part in 1..=parts {
            let share = part as f32 / parts as f32;
            let at = from + step.offset.as_vec2() * share;
            let earth = (self.heights.bilinear(at.x, at.y) - (start + (end - start) * share)).abs();
            let toll = self.toll.get((at.x + 0.5) as usize, (at.y + 0.5) as usize);
            sum += if earth > self.deepest { f32::INFINITY } else { toll + EARTH_COST * earth };
        }
        sum * step.length / parts as f32
    }

    /// The places of the nodes on the cheapest way. A turn is measured from the best way into each node.
    fn search(&self, start: usize, goal: usize, progress: &Progress) -> Result<Option<Vec<DVec2>>> {
        let (heights, cell) = (&self.heights.values, self.grid.cell().as_vec2());
        let last = self.grid.last().as_ivec2();
        let mut costs = vec![f32::INFINITY; heights.len()];
        let mut arrivals: Vec<Option<u8>> = vec![None; heights.len()];
        let mut is_settled = vec![false; heights.len()];
        // Floats that are not negative sort as their bits do.
        let mut open = BinaryHeap::from([Reverse((0u32, start as u32))]);
        costs[start] = 0.0;
        while let Some(Reverse((_, node))) = open.pop() {
            let node = node as usize;
            if node == goal {
                return Ok(Some(self.retraced(goal, &arrivals)));
            } else if std::mem::replace(&mut is_settled[node], true) {
                continue;
            }
            progress.check()?;
            let (vertex, arrival) =
                (self.vertex(node), arrivals[node].map(|step| self.steps[usize::from(step)].heading));
            for (number, step) in self.steps.iter().enumerate() {
                let to = vertex + step.offset;
                if to.min_element() < 0 || to.cmpgt(last).any() {
                    continue;
                }
                let next = to.y as usize * self.grid.columns + to.x as usize;
                if (heights[next] - heights[node]).abs() > self.slope * step.length || is_settled[next] {
                    continue;
                }
                let turned =
                    costs[node] + arrival.map_or(0.0, |was| self.hairpin * (1.0 - was.dot(step.heading)) / 2.0);
                if turned + step.length >= costs[next] {
                    continue;
                }
                let cost = turned + self.cost(vertex.as_vec2(), step, [heights[node], heights[next]]);
                if cost < costs[next] {
                    costs[next] = cost;
                    arrivals[next] = Some(number as u8);
                    let run = ((self.vertex(goal) - to).as_vec2() * cell).length();
                    let least_left = run.max((heights[goal] - heights[next]).abs() / self.slope);
                    open.push(Reverse(((cost + least_left).to_bits(), next as u32)));
                }
            }
        }
        Ok(None)
    }

    fn retraced(&self, goal: usize, arrivals: &[Option<u8>]) -> Vec<DVec2> {
        let before = |vertex: &IVec2| {
            let step = arrivals[vertex.y as usize * self.grid.columns + vertex.x as usize]?;
            Some(vertex - self.steps[usize::from(step)].offset)
        };
        let vertices = std::iter::successors(Some(self.vertex(goal)), before);
        let mut path: Vec<DVec2> = vertices.map(|vertex| self.grid.position(vertex.as_dvec2())).collect();
        path.reverse();
        path
    }
}
