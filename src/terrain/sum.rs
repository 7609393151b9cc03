//! Heights that add up.

use super::{Field, Grid, Row, TILE, Tile, TileAt};
use crate::base::{Progress, vectorised};
use anyhow::Result;

#[derive(Clone)]
pub struct Addend {
    /// Tells which addend of an earlier sum this one was.
    pub id: u32,
    pub heights: Field,
    pub weight: f32,
}

/// Addends, from the first, and what they come to.
#[derive(Clone)]
pub struct Sum {
    pub(super) addends: Vec<Addend>,
    /// None where the total is just the one addend.
    pub(super) total: Option<Field>,
}

impl Sum {
    pub fn of(heights: Field) -> Self {
        Self { addends: vec![Addend { id: 0, heights, weight: 1.0 }], total: None }
    }

    pub fn zero(grid: &Grid) -> Self {
        Self { addends: Vec::new(), total: Some(grid.zeros()) }
    }

    pub fn total(&self) -> &Field {
        self.total.as_ref().unwrap_or_else(|| &self.addends[0].heights)
    }

    /// The tiles in which `addends` can come to something else than these do.
    pub fn stale_tiles(&self, addends: &[Addend]) -> Vec<TileAt> {
        if is_single(addends) {
            return Vec::new();
        }
        let shared = |of: &[Addend], with: &[Addend]| -> Vec<u32> {
            of.iter().map(|addend| addend.id).filter(|id| with.iter().any(|other| other.id == *id)).collect()
        };
        // Floats that are added in another order round differently.
        let in_order = shared(addends, &self.addends) == shared(&self.addends, addends);
        let is_twin = |a: &Addend, b: &Addend| in_order && a.id == b.id && a.weight == b.weight;
        let mut tiles = Vec::new();
        for new in addends.iter().filter(|new| new.weight > 0.0) {
            match self.addends.iter().find(|old| is_twin(old, new)) {
                Some(old) => tiles.extend(new.heights.changed_tiles(&old.heights)),
                None => tiles.extend(new.heights.nonzero_tiles()),
            }
        }
        for old in self.addends.iter().filter(|old| old.weight > 0.0 && !addends.iter().any(|new| is_twin(old, new))) {
            tiles.extend(old.heights.nonzero_tiles());
        }
        super::in_order(tiles)
    }

    /// The sum of `addends`, worked out anew only in `stale`.
    pub fn updated(&self, addends: Vec<Addend>, stale: &[TileAt], progress: &Progress) -> Result<Self> {
        if is_single(&addends) {
            return Ok(Self { addends, total: None });
        }
        let mut total = self.total().clone();
        let is_dense = |at: &&TileAt| addends.iter().any(|addend| addend.heights.tile(**at).rows().is_some());
        total.require_tiles(stale.iter().filter(is_dense).count())?;
        total.remake(stale, progress, |at| add_up(&terms(&addends, at)))?;
        Ok(Self { addends, total: Some(total) })
    }
}

fn is_single(addends: &[Addend]) -> bool {
    matches!(addends, [Addend { weight: 1.0, .. }])
}

/// One tile of an addend.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    heights: &'a Tile,
    weight: f32,
}

/// Those that have a share in a tile.
pub(super) fn terms(addends: &[Addend], at: TileAt) -> Vec<Term<'_>> {
    let terms = addends.iter().map(|addend| Term { heights: addend.heights.tile(at), weight: addend.weight });
    terms.filter(|term| term.weight > 0.0 && !term.heights.is_zero()).collect()
}

#[inline(always)]
pub(super) fn add(total: &mut Row, heights: &Row, weight: f32) {
    for c in 0..TILE {
        total[c] += heights[c] * weight;
    }
}

#[inline(always)]
pub(super) fn add_terms(total: &mut Row, terms: &[Term], row: usize) {
    for term in terms {
        add(total, &term.heights.row(row), term.weight);
    }
}

fn add_up(terms: &[Term]) -> Tile {
    match terms {
        [Term { heights, weight: 1.0 }] => (*heights).clone(),
        _ if terms.iter().all(|term| term.heights.rows().is_none()) => {
            Tile::Flat(terms.iter().fold(0.0, |total, term| total + term.heights.get(0, 0) * term.weight))
        }
        _ => vectorised(
            #[inline(always)]
            || {
                Tile::build(
                    TILE,
                    TILE,
                    #[inline(always)]
                    |r, row| add_terms(row, terms, r),
                )
            },
        ),
    }
}
