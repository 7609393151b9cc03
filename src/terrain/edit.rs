//! The one way to write a terrain's values. It applies the mask, writes to the active layer and keeps the visible
//! surface in step, so that no brush or filter has to.

use super::layer::{self, Part};
use super::{Channel, Field, Layer, Rect, Row, TILE, TILE_BYTES, Terrain, Tile, TileAt};
use crate::base::{memory, vectorised};
use anyhow::{Result, ensure};
use rayon::prelude::*;

/// Below this opacity an edit would have to be magnified beyond use to show.
const LEAST_OPACITY: f32 = 0.01;
/// Waking other threads costs about as much as this many passes over a tile.
const PARALLEL_PASSES: usize = 48;
const CACHED_TILES: usize = 1024;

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
    below: Vec<Part<'a>>,
    above: Vec<Part<'a>>,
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
            for part in &layered.below {
                part.lay(r, &mut below);
            }
            if layered.through_surface {
                old = below;
                layer::add(&mut old, values, layered.weight);
                for part in layered.above.iter().filter(|part| part.coverage.is_none()) {
                    part.lay(r, &mut old);
                }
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
        layer::add(&mut below, values, layered.weight);
        for part in &layered.above {
            part.lay(r, &mut below);
        }
        layered.surface[r] = below;
    }

    /// The tile's samples, where writing them needs no mask and no layers: the fast path for kernels that have one.
    #[inline(always)]
    pub fn plain(&mut self) -> Option<&mut [Row; TILE]> {
        (self.mask.is_none() && self.layered.is_none()).then_some(&mut *self.values)
    }
}

impl Terrain {
    /// Fails if the active layer's heights may not be changed.
    pub fn check_editable(&self) -> Result<()> {
        let Layer { settings, road, .. } = &self.layers[self.active];
        let name = &settings.name;
        ensure!(!settings.locked, "the layer `{name}` is locked; unlock it or choose another");
        ensure!(settings.visible, "the layer `{name}` is hidden; show it or choose another");
        ensure!(road.is_none(), "the layer `{name}` is shaped by its points; choose another layer to sculpt");
        ensure!(settings.opacity as f32 >= LEAST_OPACITY, "the layer `{name}` has no opacity; raise it to edit");
        Ok(())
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
        if heights {
            self.check_editable()?;
        }
        let layered = heights && self.composed.is_some();
        let copies = tiles.len() * (1 + usize::from(layered));
        memory::require(copies * TILE_BYTES, "this edit")?;

        // The tiles leave their tables while they are written, so that each thread owns its own.
        let mut open: Vec<[Tile; 2]> = Vec::with_capacity(tiles.len());
        for (at, _) in tiles {
            open.push(self.swap_tiles(target, *at, [Tile::Flat(0.0), Tile::Flat(0.0)]));
        }
        let mask = self.channel(Channel::Mask).filter(|_| target != EditTarget::Channel(Channel::Mask));
        let run = |([values, surface], (at, with)): (&mut [Tile; 2], &(TileAt, T))| {
            let mask = mask.map(|mask| mask.tile(*at)).filter(|mask| !mask.is_zero());
            if matches!(mask, Some(Tile::Flat(1.0))) {
                return;
            }
            let parts = |range: std::ops::Range<usize>| self.layers[range].iter().filter_map(|layer| layer.part(*at));
            let stack = layered.then(|| Layered {
                surface: surface.rows_mut(),
                below: parts(0..self.active).collect(),
                above: parts(self.active + 1..self.layers.len()).collect(),
                weight: self.layers[self.active].weight(),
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
        if passes * self.layers.len() < PARALLEL_PASSES {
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
            let surface = self.composed.as_mut().map_or(Tile::Flat(0.0), |composed| composed.set(at, surface));
            return [self.layers[self.active].heights.set(at, values), surface];
        };
        let zeros = || Field::flat(self.grid.columns, self.grid.rows, 0.0);
        [self.channels.entry(channel).or_insert_with(zeros).set(at, values), surface]
    }

    /// Makes [`Terrain::ground`] into `heights`, as far as the mask allows.
    pub fn set_ground(&mut self, heights: Field) -> Result<()> {
        self.check_editable()?;
        if self.composed.is_none() && self.channel(Channel::Mask).is_none() {
            self.layers[0].heights = heights;
            return Ok(());
        }
        let changed = heights.changed_tiles(&self.ground());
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
