//! The unit of sharing, undo and saving.

use super::Rect;
use std::sync::Arc;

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

/// Values past the grid's edge are finite and mean nothing.
#[derive(Clone)]
pub enum Tile {
    Flat(f32),
    /// The box keeps the counts apart from the samples: together they would spill into the allocator's next size class
    /// and cost a quarter more.
    Dense(Arc<Box<Samples>>),
}

impl Tile {
    /// A tile whose first `rows` rows come from `fill`. It takes no memory if its `columns` × `rows` values are equal.
    #[inline(always)]
    pub fn build(columns: usize, rows: usize, mut fill: impl FnMut(usize, &mut Row)) -> Self {
        let mut samples = Box::new(Samples([[0.0; TILE]; TILE]));
        for (r, row) in samples.0[..rows].iter_mut().enumerate() {
            fill(r, row);
        }
        let first = samples.0[0][0];
        let even = |row: &Row| row[..columns].iter().all(|value| value.to_bits() == first.to_bits());
        if samples.0[..rows].iter().all(even) { Self::Flat(first) } else { Self::Dense(Arc::new(samples)) }
    }

    #[inline(always)]
    pub fn get(&self, column: usize, row: usize) -> f32 {
        match self {
            Self::Flat(value) => *value,
            Self::Dense(samples) => samples.0[row % TILE][column % TILE],
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row {
        match self {
            Self::Flat(value) => [*value; TILE],
            Self::Dense(samples) => samples.0[row % TILE],
        }
    }

    pub fn rows(&self) -> Option<&[Row; TILE]> {
        match self {
            Self::Flat(_) => None,
            Self::Dense(samples) => Some(&samples.0),
        }
    }

    /// The samples, copied first if a snapshot shares them.
    pub fn rows_mut(&mut self) -> &mut [Row; TILE] {
        match self {
            Self::Flat(value) => {
                *self = Self::Dense(Arc::new(Box::new(Samples([[*value; TILE]; TILE]))));
                self.rows_mut()
            }
            Self::Dense(samples) => &mut Arc::make_mut(samples).0,
        }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Flat(value) if value.to_bits() == 0)
    }

    /// Whether writing would cost no new memory.
    pub fn is_owned(&self) -> bool {
        matches!(self, Self::Dense(samples) if Arc::strong_count(samples) == 1)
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
