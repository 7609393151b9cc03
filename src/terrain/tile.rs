//! The unit of sharing, undo and saving.

use super::{Rect, Span};
use crate::base::vectorised;
use std::sync::{Arc, OnceLock};

/// Vertices along a tile's side. At 16 KiB a tile stays in the first-level cache through a whole stroke.
pub const TILE: usize = 64;
pub const TILE_BYTES: usize = size_of::<Samples>();

pub type Row = [f32; TILE];

#[derive(Clone)]
#[repr(align(64))]
pub struct Samples([Row; TILE]);

/// A tile's place in a field, in tiles. It sorts row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TileAt {
    pub row: usize,
    pub column: usize,
}

impl TileAt {
    /// Its vertices, which at the east and south edges run past the grid.
    pub fn rect(self) -> Rect {
        let (c0, r0) = (self.column * TILE, self.row * TILE);
        Rect { c0, r0, c1: c0 + TILE, r1: r0 + TILE }
    }
}

/// Each of `tiles` once, row by row.
pub fn in_order(mut tiles: Vec<TileAt>) -> Vec<TileAt> {
    tiles.sort();
    tiles.dedup();
    tiles
}

/// Values past the grid's edge are finite and mean nothing.
#[derive(Clone)]
pub enum Tile {
    Flat(f32),
    Dense(Arc<Dense>),
}

#[derive(Clone)]
pub struct Dense {
    /// The box keeps the samples apart from the rest: together they would spill into the allocator's next size class
    /// and cost a quarter more.
    samples: Box<Samples>,
    outline: OnceLock<Outline>,
}

/// The spans of a whole tile, of its first column and of its first row.
#[derive(Clone, Copy)]
pub struct Outline {
    pub whole: Span,
    pub west: Span,
    pub north: Span,
}

impl Tile {
    fn dense(samples: Box<Samples>) -> Self {
        Self::Dense(Arc::new(Dense { samples, outline: OnceLock::new() }))
    }

    /// It is measured once, so an undo does not have to read the samples that it brings back.
    pub fn outline(&self) -> Outline {
        match self {
            Self::Flat(value) => Outline { whole: Span::of(*value), west: Span::of(*value), north: Span::of(*value) },
            Self::Dense(dense) => *dense.outline.get_or_init(|| {
                vectorised(
                    #[inline(always)]
                    || {
                        let rows = &dense.samples.0;
                        Outline {
                            whole: Span::of_rows(rows, 0..TILE),
                            west: Span::of_rows(rows, 0..1),
                            north: Span::of_rows(&rows[..1], 0..TILE),
                        }
                    },
                )
            }),
        }
    }

    /// A tile whose first `rows` rows come from `fill`. It takes no memory if its `columns` × `rows` values are equal.
    #[inline(always)]
    pub fn build(columns: usize, rows: usize, mut fill: impl FnMut(usize, &mut Row)) -> Self {
        let mut samples = Box::new(Samples([[0.0; TILE]; TILE]));
        for (r, row) in samples.0[..rows].iter_mut().enumerate() {
            fill(r, row);
        }
        let first = samples.0[0][0];
        let even = |row: &Row| row[..columns].iter().all(|value| value.to_bits() == first.to_bits());
        if samples.0[..rows].iter().all(even) { Self::Flat(first) } else { Self::dense(samples) }
    }

    #[inline(always)]
    pub fn get(&self, column: usize, row: usize) -> f32 {
        match self {
            Self::Flat(value) => *value,
            Self::Dense(dense) => dense.samples.0[row % TILE][column % TILE],
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row {
        match self {
            Self::Flat(value) => [*value; TILE],
            Self::Dense(dense) => dense.samples.0[row % TILE],
        }
    }

    /// Each pair of values put through `combine`. `rect` is the part of the tiles that is on the grid.
    #[inline(always)]
    pub fn zip(&self, other: &Self, rect: Rect, combine: impl Fn(f32, f32) -> f32) -> Self {
        if let (Self::Flat(a), Self::Flat(b)) = (self, other) {
            return Self::Flat(combine(*a, *b));
        }
        vectorised(
            #[inline(always)]
            || {
                Self::build(
                    rect.columns(),
                    rect.rows(),
                    #[inline(always)]
                    |r, row| {
                        let (a, b) = (self.row(r), other.row(r));
                        for c in 0..TILE {
                            row[c] = combine(a[c], b[c]);
                        }
                    },
                )
            },
        )
    }

    /// Whether every value is finite in `rect`, which is a part of this tile.
    pub fn is_finite_in(&self, rect: Rect) -> bool {
        let Some(rows) = self.rows() else { return self.get(0, 0).is_finite() };
        let is_finite = |row: &Row| row[..rect.columns()].iter().fold(true, |all, value| all & value.is_finite());
        rows[..rect.rows()].iter().all(is_finite)
    }

    /// The same tile, with zero for each value that is not finite.
    pub fn made_finite(&self) -> Self {
        let whole = Rect::sized(TILE, TILE);
        match self.is_finite_in(whole) {
            true => self.clone(),
            false => self.zip(self, whole, |value, _| if value.is_finite() { value } else { 0.0 }),
        }
    }

    pub fn rows(&self) -> Option<&[Row; TILE]> {
        match self {
            Self::Flat(_) => None,
            Self::Dense(dense) => Some(&dense.samples.0),
        }
    }

    /// The samples, copied first if a snapshot shares them.
    pub fn rows_mut(&mut self) -> &mut [Row; TILE] {
        match self {
            Self::Flat(value) => {
                *self = Self::dense(Box::new(Samples([[*value; TILE]; TILE])));
                self.rows_mut()
            }
            Self::Dense(dense) => {
                let dense = Arc::make_mut(dense);
                dense.outline.take();
                &mut dense.samples.0
            }
        }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Flat(value) if value.to_bits() == 0)
    }

    /// Whether both are one tile, without reading the samples.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Flat(a), Self::Flat(b)) => a.to_bits() == b.to_bits(),
            (Self::Dense(a), Self::Dense(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}
