//! Letting water out of depressions.
//!
//! They are joined by a minimum spanning tree of the passes between their basins (Cordonnier, Bovy and Braun, 2019),
//! which takes linear time in the vertices where a priority flood would sort them.

use super::{Drainage, NEIGHBOURS, NOWHERE, STRETCH, UNKNOWN};
use crate::base::{greater, hash, vectorised};
use crate::terrain::Raster;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The lowest way between two basins: a vertex, and the direction of its neighbour in the other.
#[derive(Clone, Copy)]
struct Pass {
    height: f32,
    vertex: u32,
    direction: u8,
    basins: [u32; 2],
}

impl Drainage {
    /// Gives every pit a way to the border or the sea.
    pub(super) fn drain_pits(&mut self, heights: &Raster, sea: f32) {
        let (basins, count) = self.label_basins(heights, sea);
        if count > 1 {
            self.open_basins(find_passes(heights, &basins), count);
        }
    }

    /// The basin of each vertex, and the number of basins. Basin 0 drains to the border or the sea.
    fn label_basins(&self, heights: &Raster, sea: f32) -> (Vec<u32>, usize) {
        let inner = |r: usize| {
            if r == 0 || r + 1 == heights.rows { 0..0 } else { r * heights.columns + 1..(r + 1) * heights.columns - 1 }
        };
        let is_pit = |vertex: usize| (self.directions[vertex] == NOWHERE) & (heights.values[vertex] > sea);
        let pits: Vec<usize> =
            (0..heights.rows).into_par_iter().map(|r| inner(r).filter(|vertex| is_pit(*vertex)).count()).collect();
        let mut count = 1;
        let firsts: Vec<usize> = pits
            .iter()
            .map(|pits| {
                count += pits;
                count - pits
            })
            .collect();

        let mut basins: Vec<u32> = vec![0; self.directions.len()];
        basins.par_chunks_mut(heights.columns).zip(firsts).enumerate().for_each(|(r, (row, first))| {
            let mut next = first as u32;
            for (basin, vertex) in row[1..].iter_mut().zip(inner(r)) {
                let label = if is_pit(vertex) { next } else { 0 };
                *basin = if self.directions[vertex] == NOWHERE { label } else { UNKNOWN };
                next += u32::from(is_pit(vertex));
            }
        });
        let basins: Vec<AtomicU32> = basins.into_iter().map(AtomicU32::new).collect();
        // A sweep each way settles most vertices without a branch, and leaves only short chains to follow.
        basins.par_chunks(STRETCH).enumerate().for_each(|(stretch, own)| {
            let inherit = |(index, basin): (usize, &AtomicU32)| {
                basin.store(basins[self.receiver(stretch * STRETCH + index)].load(Relaxed), Relaxed)
            };
            own.iter().enumerate().for_each(inherit);
            own.iter().enumerate().rev().for_each(inherit);
        });
        (self.carry_upstream(basins, |_, basin| basin), count)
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
                    *count += 1;
                    *folded ^= index as u32;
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
}

/// For each pair of touching basins, at least the lowest pass between them.
fn find_passes(heights: &Raster, basins: &[u32]) -> Vec<Pass> {
    const BAND: usize = 64;
    let columns = heights.columns;
    let band = |band: usize| {
        let mut passes: Vec<Pass> = Vec::new();
        // Remembers where recent pairs are in `passes`. Forgetting one only costs a duplicate.
        let mut recent = vec![UNKNOWN; 1 << 13];
        let mut marks = vec![[0; 64]; columns.div_ceil(64)];
        for r in band * BAND..((band + 1) * BAND).min(heights.rows - 1) {
            for (direction, (dc, dr)) in NEIGHBOURS.into_iter().enumerate().skip(4) {
                let offset = (dr * columns as isize + dc) as usize;
                let run = r * columns + 1..(r + 1) * columns - 1;
                vectorised(
                    #[inline(always)]
                    || mark_candidates(heights, basins, run.clone(), (dc, dr), marks.as_flattened_mut()),
                );
                for (first, marks) in run.step_by(64).zip(&marks) {
                    let mut differing = bits_of(marks);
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

/// Marks each vertex of `run` whose neighbour at `step` is in another basin, unless a pair right beside them joins the
/// same two basins and is lower. Most pairs along a divide have such a one.
#[inline(always)]
fn mark_candidates(heights: &Raster, basins: &[u32], run: Range<usize>, (dc, dr): (isize, isize), marks: &mut [u8]) {
    let count = run.len();
    let marks = &mut marks[..count];
    // Only pairs on the border have nothing beside them, and those are in one basin.
    let first =
        |dc: isize, dr: isize| run.start.checked_add_signed(dr * heights.columns as isize + dc).unwrap_or(run.start);
    let at = |dc: isize, dr: isize| (&basins[first(dc, dr)..][..count], &heights.values[first(dc, dr)..][..count]);
    let (here, here_heights) = at(0, 0);
    let (there, there_heights) = at(dc, dr);
    if dc != 0 && dr != 0 {
        let (across, across_heights) = at(dc, 0);
        let (down, down_heights) = at(0, dr);
        for c in 0..count {
            let height = greater(here_heights[c], there_heights[c]);
            let by_across = ((across[c] == here[c]) | (across[c] == there[c])) & (across_heights[c] <= height);
            let by_down = ((down[c] == here[c]) | (down[c] == there[c])) & (down_heights[c] <= height);
            marks[c] = u8::from((here[c] != there[c]) & !by_across & !by_down);
        }
        return;
    }
    marks.fill(1);
    for side in [-1, 1] {
        let (near, near_heights) = at(side * dr, side * dc);
        let (far, far_heights) = at(side * dr + dc, side * dc + dr);
        for c in 0..count {
            let is_lower = greater(near_heights[c], far_heights[c]) < greater(here_heights[c], there_heights[c]);
            marks[c] &= u8::from((here[c] != there[c]) & !((near[c] == here[c]) & (far[c] == there[c]) & is_lower));
        }
    }
}

/// A bit for each mark, which is 0 or 1.
#[inline(always)]
fn bits_of(marks: &[u8; 64]) -> u64 {
    // Multiplying by this gathers the lowest bit of each byte into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let bytes = marks.as_chunks().0.iter().map(|eight| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56);
    bytes.enumerate().fold(0, |bits, (index, byte)| bits | byte << (8 * index))
}
