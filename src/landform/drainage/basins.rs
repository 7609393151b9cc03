//! Letting water out of depressions.
//!
//! They are joined by a minimum spanning tree of the passes between their basins (Cordonnier, Bovy and Braun, 2019),
//! which takes linear time in the vertices where a priority flood would sort them.

use super::{Drainage, NEIGHBOURS, NOWHERE};
use crate::base::{greater, hash, vectorised};
use crate::terrain::Raster;
use rayon::prelude::*;

const UNKNOWN: u32 = u32::MAX;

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
        let (columns, mut count) = (heights.columns, 0);
        let mut basins = vec![0; self.directions.len()];
        for r in 1..heights.rows - 1 {
            for vertex in r * columns + 1..(r + 1) * columns - 1 {
                if heights.values[vertex] <= sea {
                    continue;
                }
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
