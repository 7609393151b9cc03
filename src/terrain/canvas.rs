//! The one way to write a terrain's values. It applies the mask, writes to one addend of a sum and keeps the total in
//! step, so that no brush or filter has to.

use super::sum::{self, Term};
use super::{Channel, Channels, Field, Grid, Rect, Row, Sum, TILE, TILE_BYTES, Tile, TileAt};
use crate::base::{memory, vectorised};
use anyhow::Result;
use rayon::prelude::*;

/// Waking other threads costs about as much as this many passes over a tile.
const PARALLEL_PASSES: usize = 48;
const CACHED_TILES: usize = 1024;

/// What an edit works on.
#[derive(Clone)]
pub struct Canvas {
    grid: Grid,
    sum: Sum,
    /// The addend that is written.
    active: usize,
    pub channels: Channels,
    /// The ground with the roads that lie on it, if it has any.
    pub paved: Option<Field>,
}

/// What an edit's kernel reads and changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EditTarget {
    /// The visible heights. The change goes to the active layer.
    Surface,
    /// The active layer's own values.
    Layer,
    Channel(Channel),
}

/// One tile, open for writing.
pub struct TileEdit<'a> {
    /// The tile's vertices that are on the grid.
    pub rect: Rect,
    values: &'a mut [Row; TILE],
    mask: Option<&'a Tile>,
    layered: Option<Layered<'a>>,
}

struct Layered<'a> {
    surface: &'a mut [Row; TILE],
    below: Vec<Term<'a>>,
    above: Vec<Term<'a>>,
    weight: f32,
    through_surface: bool,
}

impl TileEdit<'_> {
    /// Lets `kernel` change the row that has this number on the grid.
    #[inline(always)]
    pub fn row(&mut self, row: usize, kernel: impl FnOnce(&mut Row)) {
        let (r, mask) = (row % TILE, self.mask);
        let values = &mut self.values[r];
        let mut below = [0.0; TILE];
        let mut old = *values;
        if let Some(layered) = &self.layered {
            sum::add_terms(&mut below, &layered.below, r);
            if layered.through_surface {
                old = below;
                sum::add(&mut old, values, layered.weight);
                sum::add_terms(&mut old, &layered.above, r);
            }
        }
        let mut new = old;
        kernel(&mut new);
        if let Some(mask) = mask {
            let mask = mask.row(r);
            for c in 0..TILE {
                new[c] = if mask[c] > 0.0 { old[c] + (new[c] - old[c]) * (1.0 - mask[c]) } else { new[c] };
            }
        }
        let Some(layered) = &mut self.layered else {
            *values = new;
            return;
        };
        let gain = layered.weight.recip();
        for c in 0..TILE {
            values[c] = if layered.through_surface { values[c] + (new[c] - old[c]) * gain } else { new[c] };
        }
        sum::add(&mut below, values, layered.weight);
        sum::add_terms(&mut below, &layered.above, r);
        layered.surface[r] = below;
    }

    /// The tile's samples, where writing them needs no mask and no layers: the fast path for kernels that have one.
    #[inline(always)]
    pub fn plain(&mut self) -> Option<&mut [Row; TILE]> {
        (self.mask.is_none() && self.layered.is_none()).then_some(&mut *self.values)
    }
}

impl Canvas {
    /// `active` is an index among the sum's addends.
    pub fn new(grid: Grid, sum: Sum, active: usize, channels: Channels) -> Self {
        Self { grid, sum, active, channels, paved: None }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn sum(&self) -> &Sum {
        &self.sum
    }

    /// What an edit starts from.
    pub fn ground(&self) -> &Field {
        self.sum.total()
    }

    /// What a brush levels to. A road is no part of the ground, or it would leave its print there when it is moved.
    pub fn surface(&self) -> &Field {
        self.paved.as_ref().unwrap_or(self.ground())
    }

    /// The values of the addend that is written.
    pub fn written(&self) -> &Field {
        &self.sum.addends[self.active].heights
    }

    /// Runs `work` on each of `tiles`, which must all differ, with what was paired with it. `passes` is about how many
    /// tiles' worth of arithmetic that is in all.
    pub fn edit<T: Sync>(
        &mut self,
        target: EditTarget,
        tiles: &[(TileAt, T)],
        passes: usize,
        work: impl Fn(&mut TileEdit, &T) + Sync,
    ) -> Result<()> {
        let heights = !matches!(target, EditTarget::Channel(_));

        let layered = heights && self.sum.total.is_some();
        let copies = tiles.len() * (1 + usize::from(layered));
        memory::require(copies * TILE_BYTES, "this edit")?;

        // The tiles leave their tables while they are written, so that each thread owns its own.
        let mut open: Vec<[Tile; 2]> = Vec::with_capacity(tiles.len());
        for (at, _) in tiles {
            open.push(self.swap_tiles(target, *at, [Tile::Flat(0.0), Tile::Flat(0.0)]));
        }
        let mask = if target == EditTarget::Channel(Channel::Mask) { None } else { self.channels.get(&Channel::Mask) };
        let addends = &self.sum.addends;
        let run = |([values, surface], (at, with)): (&mut [Tile; 2], &(TileAt, T))| {
            let mask = mask.map(|mask| mask.tile(*at)).filter(|mask| !mask.is_zero());
            if matches!(mask, Some(Tile::Flat(1.0))) {
                return;
            }

            let stack = layered.then(|| Layered {
                surface: surface.rows_mut(),
                below: sum::terms(&addends[..self.active], *at),
                above: sum::terms(&addends[self.active + 1..], *at),
                weight: addends[self.active].weight,
                through_surface: target == EditTarget::Surface,
            });
            let rect = at.rect().clip(self.grid.all());
            let mut edit = TileEdit { rect, values: values.rows_mut(), mask, layered: stack };
            vectorised(
                #[inline(always)]
                || work(&mut edit, with),
            );
            // So many tiles will have left the cache by the time that the bounds are asked for.
            if heights && tiles.len() > CACHED_TILES {
                (if layered { surface } else { values }).outline();
            }
        };
        if passes * addends.len() < PARALLEL_PASSES {
            open.iter_mut().zip(tiles).for_each(run);
        } else {
            open.par_iter_mut().zip(tiles).for_each(run);
        }
        for (pair, (at, _)) in open.into_iter().zip(tiles) {
            self.swap_tiles(target, *at, pair);
        }
        Ok(())
    }

    /// Exchanges a tile of the target, and of the composed surface where the target has a share in it.
    fn swap_tiles(&mut self, target: EditTarget, at: TileAt, [values, surface]: [Tile; 2]) -> [Tile; 2] {
        let EditTarget::Channel(channel) = target else {
            let surface = self.sum.total.as_mut().map_or(Tile::Flat(0.0), |composed| composed.set(at, surface));
            return [self.sum.addends[self.active].heights.set(at, values), surface];
        };
        let zeros = || self.grid.zeros();
        [self.channels.entry(channel).or_insert_with(zeros).set(at, values), surface]
    }

    /// Makes [`Canvas::ground`] into `heights`, as far as the mask allows.
    pub fn set_ground(&mut self, heights: Field) -> Result<()> {
        if self.sum.total.is_none() && !self.channels.contains_key(&Channel::Mask) {
            self.sum.addends[0].heights = heights;
            return Ok(());
        }
        let changed = heights.changed_tiles(self.ground());
        let tiles: Vec<_> = changed.into_iter().map(|at| (at, heights.tile(at))).collect();
        self.edit(
            EditTarget::Surface,
            &tiles,
            tiles.len(),
            #[inline(always)]
            |edit, tile| {
                for r in edit.rect.r0..edit.rect.r1 {
                    edit.row(
                        r,
                        #[inline(always)]
                        |row| *row = tile.row(r),
                    );
                }
            },
        )
    }
}
