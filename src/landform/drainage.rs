//! Where water goes: D8 flow, routed through depressions to the border.
//!
//! Depressions are joined by a minimum spanning tree of the passes between their basins (Cordonnier, Bovy and Braun,
//! 2019), which takes linear time in the vertices where a priority flood would sort them.

use crate::base::{greater, hash, unit, vectorised};
use crate::terrain::Raster;
use glam::DVec2;
use rayon::prelude::*;

/// The steps to the eight neighbours. Opposite directions sum to 7, and the first four come earlier in memory.
pub const NEIGHBOURS: [(isize, isize); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
/// The direction of a vertex that keeps its water: a border vertex or, until it is routed, a pit.
const NOWHERE: u8 = 8;
const UNKNOWN: u32 = u32::MAX;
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

/// The lowest way between two basins: a vertex, and the direction of its neighbour in the other.
#[derive(Clone, Copy)]
struct Pass {
    height: f32,
    vertex: u32,
    direction: u8,
    basins: [u32; 2],
}

impl Drainage {
    /// Peak memory for each vertex, the heights aside.
    pub const BYTES_A_VERTEX: usize = 16;

    /// With a `wander` seed, each vertex picks among its ways down with some chance, which hides the grid's directions.
    /// Without one it takes the steepest, except that on ground as even as a plane near ties are settled by chance: there
    /// whole slopes would otherwise run along one axis and be cut into streaks.
    pub fn new(heights: &Raster, cell: DVec2, wander: Option<u32>) -> Self {
        let step = |k: usize| NEIGHBOURS.get(k).copied().unwrap_or((0, 0));
        let mut drainage = Self {
            directions: vec![NOWHERE; heights.values.len()],
            offsets: std::array::from_fn(|k| step(k).1 * heights.columns as isize + step(k).0),
            distances: std::array::from_fn(|k| (cell * DVec2::new(step(k).0 as f64, step(k).1 as f64)).length() as f32),
            order: Vec::new(),
            catchment: Vec::new(),
        };
        drainage.point_downhill(heights, wander);
        let (basins, count) = drainage.label_basins(heights);
        if count > 1 {
            drainage.open_basins(find_passes(heights, &basins), count);
        }
        drop(basins);
        drainage.accumulate();
        drainage
    }

    /// The vertex that `vertex` drains to: itself on the border.
    #[inline(always)]
    pub fn receiver(&self, vertex: usize) -> usize {
        vertex.wrapping_add_signed(self.offsets[usize::from(self.directions[vertex])])
    }

    #[inline(always)]
    pub fn distance(&self, vertex: usize) -> f32 {
        self.distances[usize::from(self.directions[vertex])]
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

    /// Raises each depression to its spill, with the least tilt that lets water cross.
    pub fn fill(&self, heights: &mut Raster) {
        for vertex in self.downstream().rev().filter(|&vertex| self.directions[vertex] != NOWHERE) {
            heights.values[vertex] = greater(heights.values[vertex], heights.values[self.receiver(vertex)].next_up());
        }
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

    /// The basin of each vertex, and the number of basins. Basin 0 drains to the border.
    fn label_basins(&self, heights: &Raster) -> (Vec<u32>, usize) {
        let (columns, mut count) = (heights.columns, 0);
        let mut basins = vec![0; self.directions.len()];
        for r in 1..heights.rows - 1 {
            for vertex in r * columns + 1..(r + 1) * columns - 1 {
                let pit = self.directions[vertex] == NOWHERE;
                count += u32::from(pit);
                basins[vertex] = if pit { count } else { UNKNOWN };
            }
        }
        // A sweep each way settles most vertices without a branch, and leaves only short chains to follow.
        let mut inherit = |vertex: usize| basins[vertex] = basins[self.receiver(vertex)];
        (0..self.directions.len()).for_each(&mut inherit);
        (0..self.directions.len()).rev().for_each(&mut inherit);
        for start in 0..basins.len() {
            let mut end = start;
            while basins[end] == UNKNOWN {
                end = self.receiver(end);
            }
            let mut vertex = start;
            while vertex != end {
                basins[vertex] = basins[end];
                vertex = self.receiver(vertex);
            }
        }
        (basins, count as usize + 1)
    }

    /// Turns the flow between each pit and the pass that it spills over.
    fn open_basins(&mut self, mut passes: Vec<Pass>, count: usize) {
        passes.par_sort_unstable_by(|a, b| {
            a.height.total_cmp(&b.height).then((a.vertex, a.direction).cmp(&(b.vertex, b.direction)))
        });
        let mut leaders: Vec<u32> = (0..count as u32).collect();
        let leader = |leaders: &mut [u32], mut basin: u32| {
            while leaders[basin as usize] != basin {
                leaders[basin as usize] = leaders[leaders[basin as usize] as usize];
                basin = leaders[basin as usize];
            }
            basin
        };
        // Each basin keeps the number of its passes in the tree and their indices, folded by exclusive or. When one is
        // left, that is its way out.
        let mut links = vec![(0u32, 0u32); count];
        for (index, pass) in passes.iter().enumerate() {
            let [a, b] = pass.basins.map(|basin| leader(&mut leaders, basin));
            if a != b {
                leaders[a.max(b) as usize] = a.min(b);
                for basin in pass.basins {
                    let (count, folded) = &mut links[basin as usize];
                    (*count, *folded) = (*count + 1, *folded ^ index as u32);
                }
            }
        }
        for mut basin in 1..count {
            while basin != 0 && links[basin].0 == 1 {
                let index = std::mem::take(&mut links[basin]).1;
                let Pass { vertex, direction, basins, .. } = passes[index as usize];
                let across = (vertex as usize).wrapping_add_signed(self.offsets[usize::from(direction)]);
                let (mut vertex, mut direction, next) = match basins[0] as usize == basin {
                    true => (vertex as usize, direction, basins[1]),
                    false => (across, 7 - direction, basins[0]),
                };
                loop {
                    let down = self.receiver(vertex);
                    match std::mem::replace(&mut self.directions[vertex], direction) {
                        NOWHERE => break,
                        was => (vertex, direction) = (down, 7 - was),
                    }
                }
                basin = next as usize;
                links[basin] = (links[basin].0 - 1, links[basin].1 ^ index);
            }
        }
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
        (self.order, self.catchment) = (order, catchment);
    }
}

/// For each pair of touching basins, at least the lowest pass between them.
fn find_passes(heights: &Raster, basins: &[u32]) -> Vec<Pass> {
    const BAND: usize = 64;
    let columns = heights.columns;
    let band = |band: usize| {
        let mut passes: Vec<Pass> = Vec::new();
        // Remembers where recent pairs are in `passes`. Forgetting one only costs a duplicate.
        let mut recent = vec![UNKNOWN; 1 << 13];
        for r in band * BAND..((band + 1) * BAND).min(heights.rows - 1) {
            for (direction, (dc, dr)) in NEIGHBOURS.into_iter().enumerate().skip(4) {
                let offset = (dr * columns as isize + dc) as usize;
                for first in (r * columns + 1..(r + 1) * columns - 1).step_by(64) {
                    let run = 64.min((r + 1) * columns - 1 - first);
                    let (here, there) = (&basins[first..][..run], &basins[first + offset..][..run]);
                    let mut differing = vectorised(
                        #[inline(always)]
                        || (0..run).fold(0u64, |bits, c| bits | u64::from(here[c] != there[c]) << c),
                    );
                    while differing != 0 {
                        let vertex = first + differing.trailing_zeros() as usize;
                        differing &= differing - 1;
                        let [a, b] = [basins[vertex], basins[vertex + offset]];
                        let height = greater(heights.values[vertex], heights.values[vertex + offset]);
                        let pass = Pass { height, vertex: vertex as u32, direction: direction as u8, basins: [a, b] };
                        let slot = &mut recent[hash(a.min(b), a.max(b)) as usize >> 19];
                        match passes
                            .get_mut(*slot as usize)
                            .filter(|known| known.basins == [a, b] || known.basins == [b, a])
                        {
                            Some(known) if height < known.height => *known = pass,
                            Some(_) => {}
                            None => {
                                *slot = passes.len() as u32;
                                passes.push(pass);
                            }
                        }
                    }
                }
            }
            // The west border meets the first inner column in directions that the loop above starts too late for.
            for direction in [4, 7] {
                let (vertex, across) = (r * columns, r * columns + 1 + if direction == 7 { columns } else { 0 });
                let height = greater(heights.values[vertex], heights.values[across]);
                passes.push(Pass { height, vertex: vertex as u32, direction, basins: [0, basins[across]] });
            }
            let (vertex, across) = ((r + 1) * columns - 1, (r + 2) * columns - 2);
            let height = greater(heights.values[vertex], heights.values[across]);
            passes.push(Pass { height, vertex: vertex as u32, direction: 5, basins: [0, basins[across]] });
        }
        passes
    };
    (0..heights.rows.div_ceil(BAND)).into_par_iter().flat_map_iter(band).collect()
}
