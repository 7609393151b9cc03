//! One value for each vertex, in a two-level table of shared tiles.

use super::{Raster, Rect, Span, TILE, TILE_BYTES, Tile, TileAt};
use crate::base::{Progress, memory, vectorised};
use anyhow::Result;
use rayon::prelude::*;
use std::sync::Arc;

/// Tiles along a block's side. The largest grid then has 65² blocks, so neither level is costly to copy.
const BLOCK: usize = 16;

type Block = [Tile; BLOCK * BLOCK];

/// Cloning costs one count, and later writes copy only what they touch.
#[derive(Clone)]
pub struct Field {
    columns: usize,
    rows: usize,
    blocks_across: usize,
    blocks: Arc<Vec<Arc<Block>>>,
}

impl Field {
    pub fn flat(columns: usize, rows: usize, value: f32) -> Self {
        let [blocks_across, down] = [columns, rows].map(|side| side.div_ceil(TILE * BLOCK));
        let block = Arc::new(std::array::from_fn(|_| Tile::Flat(value)));
        Self { columns, rows, blocks_across, blocks: Arc::new(vec![block; blocks_across * down]) }
    }

    /// Fails if a field of this size, with no tile shared, would not fit in memory.
    pub fn require_memory(columns: usize, rows: usize) -> Result<()> {
        let bytes = columns.div_ceil(TILE) * rows.div_ceil(TILE) * TILE_BYTES;
        memory::require(bytes, &format!("a grid of {columns} × {rows}"))
    }

    /// Builds the tiles of `area` on every core, among zeros. `make` gets a tile's vertices, clipped to the grid.
    pub fn from_tiles(
        (columns, rows): (usize, usize),
        area: Rect,
        progress: &Progress,
        make: impl Fn(Rect) -> Tile + Sync,
    ) -> Result<Self> {
        let mut field = Self::flat(columns, rows, 0.0);
        let (all, tiles): (Rect, Vec<TileAt>) = (field.all(), area.tiles().collect());
        field.require_tiles(tiles.len())?;
        field.remake(&tiles, progress, |at| make(at.rect().clip(all)))?;
        Ok(field)
    }

    /// Builds a field on every core. `fill` writes the rows of a band, one tile high and the whole width.
    pub fn from_bands(
        (columns, rows): (usize, usize),
        progress: &Progress,
        fill: impl Fn(Rect, &mut [f32]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let make = |band: Rect| {
            let mut values = vec![0.0; band.area()];
            fill(band, &mut values)?;
            Ok(cut_band(&values, columns))
        };
        Self::require_memory(columns, rows)?;
        let count = rows.div_ceil(TILE);
        let bands = (0..count).into_par_iter().map(|band| {
            progress.advance(count)?;
            make(Rect { c0: 0, r0: band * TILE, c1: columns, r1: rows.min((band + 1) * TILE) })
        });
        let mut field = Self::flat(columns, rows, 0.0);
        for (at, tile) in field.all().tiles().zip(bands.collect::<Result<Vec<_>>>()?.into_iter().flatten()) {
            field.set(at, tile);
        }
        Ok(field)
    }

    /// Like [`Field::from_bands`], but a tile for which `level` knows one value costs no memory and no arithmetic.
    /// `fill` gets runs of the others, one tile high.
    pub fn sparse(
        size: (usize, usize),
        progress: &Progress,
        level: impl Fn(Rect) -> Option<f32>,
        fill: impl Fn(Rect, &mut [f32]) + Sync,
    ) -> Result<Self> {
        let (mut field, dense) = Self::levelled(size, level);
        field.refill(&dense, progress, fill)?;
        Ok(field)
    }

    /// A field with the tiles that are level, and the places of the others.
    fn levelled((columns, rows): (usize, usize), level: impl Fn(Rect) -> Option<f32>) -> (Self, Vec<TileAt>) {
        let all = Rect::sized(columns, rows);
        let usual = level(Rect::sized(TILE, TILE).clip(all)).unwrap_or(0.0);
        let mut field = Self::flat(columns, rows, usual);
        let mut dense = Vec::new();
        for at in all.tiles() {
            match level(at.rect().clip(all)) {
                Some(value) => drop(field.set(at, Tile::Flat(value))),
                None => dense.push(at),
            }
        }
        (field, dense)
    }

    /// Writes `tiles`, which are in order, anew. `fill` gets each run of them, one tile high.
    pub fn refill(
        &mut self,
        tiles: &[TileAt],
        progress: &Progress,
        fill: impl Fn(Rect, &mut [f32]) + Sync,
    ) -> Result<()> {
        self.require_tiles(tiles.len())?;
        let runs: Vec<&[TileAt]> = tiles.chunk_by(|a, b| a.row == b.row && a.column + 1 == b.column).collect();
        let make = |run: &&[TileAt]| {
            progress.advance(runs.len())?;
            let rect = run[0].rect().join(run[run.len() - 1].rect()).clip(self.all());
            let mut values = vec![0.0; rect.area()];
            fill(rect, &mut values);
            Ok(cut_band(&values, rect.columns()))
        };
        let made = runs.par_iter().map(make).collect::<Result<Vec<_>>>()?;
        self.set_all(tiles, made.into_iter().flatten());
        Ok(())
    }

    /// Puts what `make` gives in place of each of `tiles`, on every core.
    pub fn remake(
        &mut self,
        tiles: &[TileAt],
        progress: &Progress,
        make: impl Fn(TileAt) -> Tile + Sync,
    ) -> Result<()> {
        let batches = tiles.len().div_ceil(BLOCK);
        let batch = |batch: &[TileAt]| {
            progress.advance(batches)?;
            Ok(batch.iter().map(|&at| make(at)).collect::<Vec<_>>())
        };
        let made = tiles.par_chunks(BLOCK).map(batch).collect::<Result<Vec<_>>>()?;
        self.set_all(tiles, made.into_iter().flatten());
        Ok(())
    }

    fn set_all(&mut self, places: &[TileAt], tiles: impl Iterator<Item = Tile>) {
        for (at, tile) in places.iter().zip(tiles) {
            self.set(*at, tile);
        }
    }

    /// Fails unless this many more tiles of samples fit in memory.
    pub fn require_tiles(&self, count: usize) -> Result<()> {
        memory::require(count * TILE_BYTES, &format!("a grid of {} × {}", self.columns, self.rows))
    }

    /// Every value put through `change`.
    pub fn map(&self, progress: &Progress, change: impl Fn(f32) -> f32 + Sync) -> Result<Self> {
        self.zip(
            self,
            progress,
            #[inline(always)]
            |value, _| change(value),
        )
    }

    /// Every pair of values put through `combine`.
    pub fn zip(&self, other: &Self, progress: &Progress, combine: impl Fn(f32, f32) -> f32 + Sync) -> Result<Self> {
        let level = |rect: Rect| Some(combine(self.constant_in(rect)?, other.constant_in(rect)?));
        let (mut field, dense) = Self::levelled(self.size(), level);
        field.require_tiles(dense.len())?;
        field.remake(&dense, progress, |at| self.tile(at).zip(other.tile(at), at.rect().clip(self.all()), &combine))?;
        Ok(field)
    }

    /// Changes every value where it lies, so that a field with no snapshot takes no more memory.
    pub fn update(&mut self, change: impl Fn(f32) -> f32 + Sync) {
        Arc::make_mut(&mut self.blocks).par_iter_mut().for_each(|block| {
            Arc::make_mut(block).par_iter_mut().with_min_len(BLOCK).for_each(|tile| match tile {
                Tile::Flat(value) => *value = change(*value),
                dense => vectorised(
                    #[inline(always)]
                    || {
                        for value in dense.rows_mut().as_flattened_mut() {
                            *value = change(*value);
                        }
                    },
                ),
            });
        });
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn size(&self) -> (usize, usize) {
        (self.columns, self.rows)
    }

    pub fn all(&self) -> Rect {
        Rect::sized(self.columns, self.rows)
    }

    #[inline(always)]
    fn slot(&self, at: TileAt) -> (usize, usize) {
        (at.row / BLOCK * self.blocks_across + at.column / BLOCK, at.row % BLOCK * BLOCK + at.column % BLOCK)
    }

    #[inline(always)]
    pub fn tile(&self, at: TileAt) -> &Tile {
        let (block, tile) = self.slot(at);
        &self.blocks[block][tile]
    }

    /// The tile that holds a vertex.
    #[inline(always)]
    pub fn tile_of(&self, column: usize, row: usize) -> &Tile {
        self.tile(TileAt { row: row / TILE, column: column / TILE })
    }

    /// Puts `tile` in place and returns the one that was there.
    pub fn set(&mut self, at: TileAt, tile: Tile) -> Tile {
        if self.tile(at).is(&tile) {
            return tile;
        }
        let (block, index) = self.slot(at);
        std::mem::replace(&mut Arc::make_mut(&mut Arc::make_mut(&mut self.blocks)[block])[index], tile)
    }

    #[inline(always)]
    pub fn get(&self, column: usize, row: usize) -> f32 {
        self.tile_of(column, row).get(column, row)
    }

    /// Copies part of a row, from `column` on.
    #[inline(always)]
    pub fn read_row(&self, mut column: usize, row: usize, mut out: &mut [f32]) {
        while !out.is_empty() {
            let start = column % TILE;
            let (run, rest) = out.split_at_mut((TILE - start).min(out.len()));
            match self.tile_of(column, row).rows() {
                Some(rows) if run.len() == TILE => run[..TILE].copy_from_slice(&rows[row % TILE]),
                Some(rows) => run.copy_from_slice(&rows[row % TILE][start..start + run.len()]),
                None => run.fill(self.get(column, row)),
            }
            column += run.len();
            out = rest;
        }
    }

    /// Copies every `step`th value of a row, from `column` on. Places off the grid repeat its edge.
    pub fn read_spaced(&self, column: isize, row: isize, step: usize, out: &mut [f32]) {
        let row = row.clamp(0, self.rows as isize - 1) as usize;
        let before = (column.min(0).unsigned_abs().div_ceil(step)).min(out.len());
        out[..before].fill(self.get(0, row));
        let first = (column + (before * step) as isize).max(0) as usize;
        let inside = self.columns.saturating_sub(first).div_ceil(step).min(out.len() - before);
        let (inside, after) = out[before..].split_at_mut(inside);
        after.fill(self.get(self.columns - 1, row));
        if step == 1 {
            return self.read_row(first, row, inside);
        }
        // One look-up serves all the values that lie in a tile.
        let (mut column, mut inside) = (first, inside);
        while !inside.is_empty() {
            let (run, rest) = inside.split_at_mut((TILE - column % TILE).div_ceil(step).min(inside.len()));
            match self.tile_of(column, row).rows() {
                Some(rows) => run
                    .iter_mut()
                    .zip(rows[row % TILE][column % TILE..].iter().step_by(step))
                    .for_each(|(out, value)| *out = *value),
                None => run.fill(self.get(column, row)),
            }
            column += run.len() * step;
            inside = rest;
        }
    }

    pub fn read(&self, rect: Rect) -> Raster {
        let mut raster = Raster::filled(rect.columns(), rect.rows(), 0.0);
        let rows = raster.values.par_chunks_mut(rect.columns().max(1)).with_min_len(4 * TILE).enumerate();
        rows.for_each(|(r, row)| self.read_row(rect.c0, rect.r0 + r, row));
        raster
    }

    /// The lowest and highest value in `rect`, which must lie in one tile.
    #[inline(always)]
    pub fn span_in_tile(&self, rect: Rect) -> Span {
        let (tile, (c, r)) = (self.tile_of(rect.c0, rect.r0), (rect.c0 % TILE, rect.r0 % TILE));
        match (tile.rows(), c + r, rect.columns(), rect.rows()) {
            (None, ..) | (_, 0, TILE, TILE) => tile.outline().whole,
            (_, 0, 1, TILE) => tile.outline().west,
            (_, 0, TILE, 1) => tile.outline().north,
            (Some(rows), ..) => Span::of_rows(&rows[r..][..rect.rows()], c..c + rect.columns()),
        }
    }

    /// The lowest and highest value, from a scan. NaN is passed over.
    pub fn span(&self) -> Span {
        self.span_in(self.all())
    }

    pub fn span_in(&self, rect: Rect) -> Span {
        let tiles = rect.tiles().collect::<Vec<_>>().into_par_iter();
        let spans = tiles.map(|at| {
            vectorised(
                #[inline(always)]
                || self.span_in_tile(at.rect().clip(rect)),
            )
        });
        spans.reduce(|| Span::EMPTY, Span::join)
    }

    /// The value, if every tile is flat at one.
    pub fn constant(&self) -> Option<f32> {
        self.constant_in(self.all())
    }

    /// The value, if every tile that `rect` touches is flat at one. `rect` must be on the grid.
    pub fn constant_in(&self, rect: Rect) -> Option<f32> {
        let first = self.tile_of(rect.c0, rect.r0);
        let Tile::Flat(value) = first else { return None };
        rect.tiles().all(|at| self.tile(at).is(first)).then_some(*value)
    }

    /// Makes finite whatever lies past the grid's edge, as [`Tile`] promises.
    pub fn mend_padding(&mut self) {
        let all = self.all();
        let east = Rect { c0: self.columns - 1, ..all };
        let south = Rect { r0: self.rows - 1, ..all };
        for at in east.tiles().chain(south.tiles()) {
            self.set(at, self.tile(at).made_finite());
        }
    }

    /// Whether neither has been written since one was cloned from the other.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.blocks, &other.blocks)
    }

    /// Whether they share every tile.
    pub fn shares_all(&self, other: &Self) -> bool {
        self.size() == other.size() && self.unshared(other).next().is_none()
    }

    /// The tiles that are not shared with `old`: all of them if its size differs.
    pub fn changed_tiles(&self, old: &Self) -> Vec<TileAt> {
        if self.size() == old.size() { self.unshared(old).collect() } else { self.all().tiles().collect() }
    }

    /// The tiles that are not flat at zero.
    pub fn nonzero_tiles(&self) -> Vec<TileAt> {
        self.changed_tiles(&Self::flat(self.columns, self.rows, 0.0))
    }

    /// `old` must be of the same size.
    fn unshared(&self, old: &Self) -> impl Iterator<Item = TileAt> {
        let count = if self.is(old) { 0 } else { self.blocks.len() };
        // The untouched blocks of a field are all one block, so each such pair is read once.
        let mut alike = [std::ptr::null(); 2];
        let blocks = (0..count).filter(move |&index| {
            let (new, old) = (&self.blocks[index], &old.blocks[index]);
            let pair = [new, old].map(Arc::as_ptr);
            let is_shared =
                pair[0] == pair[1] || pair == alike || new.iter().zip(old.iter()).all(|(new, old)| new.is(old));
            if is_shared && pair[0] != pair[1] {
                alike = pair;
            }
            !is_shared
        });
        blocks.flat_map(|index| self.block_tiles(index)).filter(|&at| !self.tile(at).is(old.tile(at)))
    }

    fn block_tiles(&self, index: usize) -> impl Iterator<Item = TileAt> + use<> {
        let [c0, r0] = [index % self.blocks_across, index / self.blocks_across].map(|block| block * BLOCK * TILE);
        Rect { c0, r0, c1: c0 + BLOCK * TILE, r1: r0 + BLOCK * TILE }.clip(self.all()).tiles()
    }

    /// Where each tile of samples is in memory, to count those that several fields share once.
    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        self.nonzero_tiles().into_iter().filter_map(|at| Some(self.tile(at).rows()?.as_ptr().addr()))
    }

    /// The box around the values of one tile that differ from `old`'s.
    pub fn changed_in(&self, old: &Self, at: TileAt) -> Rect {
        self.changed_in_rows(old, at, 0..TILE)
    }

    /// The same, for only some of the tile's own rows.
    pub fn changed_in_rows(&self, old: &Self, at: TileAt, own: std::ops::Range<usize>) -> Rect {
        let rect = at.rect().clip(self.all());
        let (new, old) = (self.tile(at), old.tile(at));
        let (mut columns, mut rows) = (0u64, 0u64);
        vectorised(
            #[inline(always)]
            || {
                for r in own.start..own.end.min(rect.rows()) {
                    let (new, old) = (new.row(r), old.row(r));
                    let differing = (0..TILE).fold(0, |bits, c| bits | u64::from(new[c] != old[c]) << c);
                    columns |= differing;
                    rows |= u64::from(differing != 0) << r;
                }
            },
        );
        let [(c0, c1), (r0, r1)] =
            [columns, rows].map(|bits| (bits.trailing_zeros() as usize, TILE - bits.leading_zeros() as usize));
        Rect { c0: rect.c0 + c0, r0: rect.r0 + r0, c1: rect.c0 + c1, r1: rect.r0 + r1 }.clip(rect)
    }

    /// The bytes of this field's samples that `other` does not share.
    pub fn bytes_apart_from(&self, other: Option<&Self>) -> usize {
        let tiles = other.map_or_else(|| self.nonzero_tiles(), |other| self.changed_tiles(other));
        tiles.into_iter().filter(|&at| self.tile(at).rows().is_some()).count() * TILE_BYTES
    }
}

/// Fields are equal when their values are. Tiles that they share are not read.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.size() == other.size() && self.unshared(other).all(|at| self.changed_in(other, at).is_empty())
    }
}

/// The tiles, from the west, of up to one tile's height of rows that are `columns` wide.
pub fn cut_band(values: &[f32], columns: usize) -> Vec<Tile> {
    let cut = |c0: usize| {
        let count = TILE.min(columns - c0);
        let copy = |r: usize, row: &mut super::Row| row[..count].copy_from_slice(&values[r * columns + c0..][..count]);
        Tile::build(count, values.len() / columns, copy)
    };
    (0..columns).step_by(TILE).map(cut).collect()
}
