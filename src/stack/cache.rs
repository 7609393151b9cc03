//! Costly effects, kept in case they are wanted again: after an undo, or when a hidden layer is shown.

use super::work::{Made, Work};
use crate::terrain::{Field, Grid, TILE_BYTES};
use std::collections::HashSet;
use std::sync::Arc;

/// The budget for each vertex. An erosion takes 12 bytes with its input, or less where it shares that.
const BYTES_A_VERTEX: usize = 20;
const BUDGET: std::ops::RangeInclusive<usize> = 256 << 20..=4 << 30;
/// The cache gives way once it and the results in use come to this many budgets.
const BUDGETS_IN_ALL: f64 = 2.75;
/// Every look-up reads the whole list.
const MOST_ENTRIES: usize = 2 * super::MAX_LAYERS;

#[derive(Clone, Default)]
pub(super) struct Cache {
    /// The most recently used is last.
    entries: Vec<Arc<Made>>,
}

impl Cache {
    pub fn budget(grid: &Grid) -> usize {
        (grid.vertices() * BYTES_A_VERTEX).clamp(*BUDGET.start(), *BUDGET.end())
    }

    /// What it may keep while a new effect is made, beside results that are `in_use`. A heavy stack leaves it nothing.
    pub fn spare(grid: &Grid, in_use: usize) -> usize {
        let budget = Self::budget(grid);
        ((BUDGETS_IN_ALL * budget as f64) as usize).saturating_sub(in_use).min(budget)
    }

    pub fn find(&mut self, work: &Work, grid: &Grid, ground: &Field) -> Option<Arc<Made>> {
        let index = self.entries.iter().rposition(|made| made.answers(work, grid, ground))?;
        self.entries[index..].rotate_left(1);
        self.entries.last().cloned()
    }

    pub fn keep(&mut self, made: &Arc<Made>) {
        if !self.entries.iter().any(|known| Arc::ptr_eq(known, made)) {
            self.entries.push(made.clone());
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.entries.iter().for_each(|made| self.keep(made));
    }

    /// Forgets the least recently used, until the rest hold no more than `budget` bytes.
    pub fn trim(&mut self, budget: usize) {
        let mut tiles = HashSet::new();
        let mut fits = |made: &&Arc<Made>| {
            tiles.extend(made.effect.parts().flat_map(|(_, field)| field.addresses()));
            tiles.len() * TILE_BYTES <= budget
        };
        let kept = self.entries.iter().rev().take(MOST_ENTRIES).take_while(|made| fits(made)).count();
        self.entries.drain(..self.entries.len() - kept);
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.entries.iter().flat_map(|made| made.effect.parts()).map(|(_, field)| field)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Effect;
    use super::super::work::Fidelity;
    use super::*;
    use crate::landform::{Blend, Frame, Generate};
    use crate::terrain::Raster;

    #[test]
    fn the_least_recently_used_goes_first() {
        let grid = Grid::metric(64, 64);
        let work = |seed| Work::Generate(Generate { seed, ..Generate::default() }, Frame::of(&grid));
        let mut cache = Cache::default();
        for seed in 0..3 {
            let effect = Effect::new(Raster::from_fn(64, 64, |c, _| c as f32).to_field().unwrap(), Blend::Replace);
            cache.keep(&Arc::new(Made { work: work(seed), grid, effect, fidelity: Fidelity::Exact, ms: 0.0 }));
        }
        cache.find(&work(0), &grid, &grid.zeros()).unwrap();
        cache.trim(2 * TILE_BYTES);
        assert_eq!([0, 1, 2].map(|seed| cache.find(&work(seed), &grid, &grid.zeros()).is_some()), [true, false, true]);
    }
}
