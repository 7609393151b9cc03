//! Where a layer applies: its rules' shares, within its coverage.

use super::evaluate::Pass;
use super::rules::{self, Rule, RuleSource};
use crate::landform::Frame;
use crate::terrain::{Field, TileAt, in_order};
use anyhow::Result;

/// In passes over a tile.
const RULE_COST: usize = 4;

#[derive(Clone)]
pub(super) struct Selection {
    /// Each rule with its limits worked out, and the field that it reads.
    pub rules: Vec<(Rule, Field)>,
    pub frame: Frame,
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
        if self.rules.is_empty() {
            return Ok(Selected { share: self.coverage.clone(), selection: self });
        }
        let (mut share, stale) = match old.filter(|old| self.has_the_rules_of(&old.selection)) {
            Some(old) => (old.share.clone(), self.changes(&old.selection, pass)),
            None => (pass.grid.zeros(), self.coverage.nonzero_tiles()),
        };
        let (bare, covered): (Vec<TileAt>, Vec<TileAt>) =
            in_order(stale).into_iter().partition(|at| self.coverage.tile(*at).is_zero());
        pass.spend(covered.len() * self.rules.iter().map(|(rule, _)| RULE_COST + rule.outline.len()).sum::<usize>())?;
        for at in bare {
            share.set(at, self.coverage.tile(at).clone());
        }
        share.refill(&covered, pass.progress, |rect, out| {
            rules::shares(&self.rules, pass.grid, &self.frame, rect, out);
            out.iter_mut().zip(self.coverage.read(rect).values).for_each(|(share, coverage)| *share *= coverage);
        })?;
        Ok(Selected { selection: self, share })
    }

    fn has_the_rules_of(&self, old: &Self) -> bool {
        let is_same = |((rule, source), (old, was)): (&(Rule, Field), &(Rule, Field))| {
            rule == old && (rule.by != RuleSource::File || source == was)
        };
        self.frame == old.frame && self.rules.len() == old.rules.len() && self.rules.iter().zip(&old.rules).all(is_same)
    }

    fn changes(&self, old: &Self, pass: &Pass) -> Vec<TileAt> {
        let mut tiles = self.coverage.changed_tiles(&old.coverage);
        for ((rule, source), (_, was)) in
            self.rules.iter().zip(&old.rules).filter(|((rule, _), _)| rule.by != RuleSource::File)
        {
            tiles.extend(pass.grid.around(&source.changed_tiles(was), rule.by.halo()));
        }
        tiles
    }
}
