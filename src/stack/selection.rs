//! Where a layer applies: its rules' shares, within its coverage.

use super::evaluate::Pass;
use crate::landform::rules::{Places, Selector};
use crate::terrain::{Field, TileAt, in_order};
use anyhow::Result;

/// In passes over a tile.
const RULE_COST: usize = 4;

#[derive(Clone)]
pub(super) struct Selection {
    pub selector: Selector,
    pub coverage: Field,
}

#[derive(Clone)]
pub(super) struct Selected {
    pub selection: Selection,
    pub share: Field,
}

impl Selection {
    /// Works out the shares, where they can differ from `old`'s.
    pub fn run(self, old: Option<&Selected>, pass: &Pass) -> Result<Selected> {
        if self.selector.is_empty() {
            return Ok(Selected { share: self.coverage.clone(), selection: self });
        }
        let (mut share, stale) = match old.filter(|old| self.selector.is_like(&old.selection.selector)) {
            Some(old) => (old.share.clone(), self.changes(&old.selection, pass)),
            None => (pass.grid.zeros(), self.coverage.nonzero_tiles()),
        };
        let (bare, covered): (Vec<TileAt>, Vec<TileAt>) =
            in_order(stale).into_iter().partition(|at| self.coverage.tile(*at).is_zero());
        pass.spend(covered.len() * self.selector.rules().map(|rule| RULE_COST + rule.outline.len()).sum::<usize>())?;
        for at in bare {
            share.set(at, self.coverage.tile(at).clone());
        }
        let grid = pass.grid;
        share.refill(&covered, pass.progress, |rect, out| {
            let places = Places::vertices(grid, rect);
            let pairs = self.selector.shares(&places, &[]).into_iter().zip(places.read(&self.coverage));
            out.iter_mut().zip(pairs).for_each(|(out, (share, coverage))| *out = share * coverage);
        })?;
        Ok(Selected { selection: self, share })
    }

    fn changes(&self, old: &Self, pass: &Pass) -> Vec<TileAt> {
        let mut tiles = self.coverage.changed_tiles(&old.coverage);
        for ((field, halo), (was, _)) in self.selector.fields().zip(old.selector.fields()) {
            tiles.extend(pass.grid.around(&field.changed_tiles(was), halo));
        }
        tiles
    }
}
