//! Where vertices are.

use super::{Field, TILE, TileAt};
use anyhow::{Result, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};

pub const MAX_SIDE: usize = 65_537;
/// The accepted width and length, in metres: a millimetre to more than the Earth's girth.
const EXTENTS: std::ops::RangeInclusive<f64> = 1e-3..=1e8;

/// Vertex counts and the extent in metres. The origin is the centre, +X is east and +Z is south.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    pub width: f64,
    pub length: f64,
}

impl Grid {
    /// A grid with cells of one metre.
    pub fn metric(columns: usize, rows: usize) -> Self {
        Self { columns, rows, width: columns.saturating_sub(1) as f64, length: rows.saturating_sub(1) as f64 }
    }

    /// This grid or, over the limit or the budget, the largest one of the same proportions that fits.
    pub fn fitted(self, max_triangles: Option<u64>) -> Result<Self> {
        ensure!(self.columns >= 2 && self.rows >= 2, "a grid needs at least 2 columns and 2 rows, not {self}");
        let budget = max_triangles.unwrap_or(u64::MAX);
        ensure!(budget >= 2, "`max_triangles` must be at least 2");
        let longer = self.columns.max(self.rows);
        let scaled = |side: usize| {
            let scale = |count: usize| ((count as f64 * side as f64 / longer as f64).round() as usize).max(2);
            Self { columns: scale(self.columns), rows: scale(self.rows), ..self }
        };
        let fit = (2..=longer.min(MAX_SIDE)).rev().map(scaled).find(|grid| grid.triangles() <= budget);
        fit.unwrap_or(self).checked()
    }

    pub fn checked(self) -> Result<Self> {
        let sides = [self.columns, self.rows].iter().all(|side| (2..=MAX_SIDE).contains(side));
        ensure!(sides, "a grid has 2 to {MAX_SIDE} vertices a side, not {self}");
        for (name, extent) in [("width", self.width), ("length", self.length)] {
            ensure!(EXTENTS.contains(&extent), "the {name} must be from 0.001 m to 100,000 km, not {extent:?} m");
        }
        Ok(self)
    }

    pub fn vertices(&self) -> usize {
        self.columns * self.rows
    }

    pub fn triangles(&self) -> u64 {
        2 * (self.columns as u64 - 1) * (self.rows as u64 - 1)
    }

    pub fn extent(&self) -> DVec2 {
        DVec2::new(self.width, self.length)
    }

    /// The column and row of the south-east corner.
    pub fn last(&self) -> DVec2 {
        DVec2::new((self.columns - 1) as f64, (self.rows - 1) as f64)
    }

    pub fn cell(&self) -> DVec2 {
        self.extent() / self.last()
    }

    /// The x and z of a column and row.
    pub fn position(&self, vertex: DVec2) -> DVec2 {
        vertex * self.cell() - self.extent() / 2.0
    }

    /// The column and row, with their fractions, of an x and z.
    pub fn vertex(&self, position: DVec2) -> DVec2 {
        (position + self.extent() / 2.0) / self.cell()
    }

    /// The nearest x and z on the terrain.
    pub fn nearest(&self, position: DVec2) -> DVec2 {
        position.clamp(-self.extent() / 2.0, self.extent() / 2.0)
    }

    pub fn all(&self) -> Rect {
        Rect::sized(self.columns, self.rows)
    }

    pub fn size(&self) -> (usize, usize) {
        (self.columns, self.rows)
    }

    pub fn zeros(&self) -> Field {
        Field::flat(self.columns, self.rows, 0.0)
    }

    pub fn ones(&self) -> Field {
        Field::flat(self.columns, self.rows, 1.0)
    }

    /// The x and z of each vertex in `rect`, row by row.
    pub fn positions(&self, rect: Rect) -> impl Iterator<Item = DVec2> {
        let (cell, half) = (self.cell(), self.extent() / 2.0);
        (rect.r0..rect.r1)
            .flat_map(move |r| (rect.c0..rect.c1).map(move |c| DVec2::new(c as f64, r as f64) * cell - half))
    }

    /// The tiles within `halo` vertices of any of `tiles`, in order.
    pub fn around(&self, tiles: &[TileAt], halo: usize) -> Vec<TileAt> {
        let reach = halo.min(MAX_SIDE).div_ceil(TILE);
        let all = self.all();
        if tiles.len().saturating_mul((2 * reach + 1).pow(2)) > 16 * all.area().div_ceil(TILE * TILE) {
            let whole = tiles.iter().fold(Rect::default(), |whole, at| whole.join(at.rect()));
            return whole.grown(reach * TILE).clip(all).tiles().collect();
        }
        super::in_order(tiles.iter().flat_map(|at| at.rect().grown(reach * TILE).clip(all).tiles()).collect())
    }

    /// The vertices in a box given in metres.
    pub fn within(&self, low: DVec2, high: DVec2) -> Rect {
        // The slack keeps a vertex that rounding would put just outside.
        let (low, high) = ((self.vertex(low) - 1e-6).ceil(), (self.vertex(high) + 1e-6).floor() + 1.0);
        Rect { c0: low.x as usize, r0: low.y as usize, c1: high.x as usize, r1: high.y as usize }.clip(self.all())
    }

    /// The columns and rows that there are of every `step`th vertex. The last of each is on the edge, if nearer.
    pub fn lattice(&self, step: usize) -> Rect {
        Rect::sized((self.columns - 1).div_ceil(step) + 1, (self.rows - 1).div_ceil(step) + 1)
    }

    /// The same extent and proportions, with this many vertices along its longer side.
    pub fn with_longer_side(&self, side: usize) -> Self {
        let counts = (self.last() * (side - 1) as f64 / self.last().max_element()).round().max(DVec2::ONE);
        Self { columns: counts.x as usize + 1, rows: counts.y as usize + 1, ..*self }
    }

    /// The same extent with at most `side` vertices a side.
    pub fn coarsened(&self, side: usize) -> Self {
        self.with_longer_side(side.min(self.columns.max(self.rows)))
    }
}

impl std::fmt::Display for Grid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} × {}", self.columns, self.rows)
    }
}

/// Columns `c0..c1` of rows `r0..r1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub c0: usize,
    pub r0: usize,
    pub c1: usize,
    pub r1: usize,
}

impl Rect {
    pub fn sized(columns: usize, rows: usize) -> Self {
        Self { c0: 0, r0: 0, c1: columns, r1: rows }
    }

    pub fn columns(&self) -> usize {
        self.c1.saturating_sub(self.c0)
    }

    pub fn rows(&self) -> usize {
        self.r1.saturating_sub(self.r0)
    }

    pub fn area(&self) -> usize {
        self.columns() * self.rows()
    }

    pub fn is_empty(&self) -> bool {
        self.c1 <= self.c0 || self.r1 <= self.r0
    }

    pub fn clip(self, to: Self) -> Self {
        Self { c0: self.c0.max(to.c0), r0: self.r0.max(to.r0), c1: self.c1.min(to.c1), r1: self.r1.min(to.r1) }
    }

    /// The smallest rectangle that holds both.
    pub fn join(self, to: Self) -> Self {
        match (self.is_empty(), to.is_empty()) {
            (true, _) => to,
            (_, true) => self,
            _ => {
                Self { c0: self.c0.min(to.c0), r0: self.r0.min(to.r0), c1: self.c1.max(to.c1), r1: self.r1.max(to.r1) }
            }
        }
    }

    pub fn grown(self, by: usize) -> Self {
        Self { c0: self.c0.saturating_sub(by), r0: self.r0.saturating_sub(by), c1: self.c1 + by, r1: self.r1 + by }
    }

    /// The same vertices, counted from the corner of `outer`, which holds them.
    pub fn from(self, outer: Self) -> Self {
        Self { c0: self.c0 - outer.c0, r0: self.r0 - outer.r0, c1: self.c1 - outer.c0, r1: self.r1 - outer.r0 }
    }

    /// All of the tiles that it overlaps.
    pub fn whole_tiles(self) -> Self {
        let [c0, r0] = [self.c0, self.r0].map(|first| first / TILE * TILE);
        Self { c0, r0, c1: self.c1.next_multiple_of(TILE), r1: self.r1.next_multiple_of(TILE) }
    }

    /// Parts of this many columns and rows, from its corner on. A sliver at an edge goes with its neighbour.
    pub fn blocks(self, (columns, rows): (usize, usize)) -> Vec<Self> {
        let runs = |first: usize, end: usize, step: usize| {
            let count = ((end - first + 3 * step / 4) / step).max(1);
            (1..=count).map(move |n| (first + (n - 1) * step, if n == count { end } else { first + n * step }))
        };
        let row = |(r0, r1)| runs(self.c0, self.c1, columns).map(move |(c0, c1)| Self { c0, r0, c1, r1 });
        runs(self.r0, self.r1, rows).flat_map(row).collect()
    }

    /// The tiles that it overlaps, row by row.
    pub fn tiles(self) -> impl Iterator<Item = TileAt> {
        let rows = if self.is_empty() { 0..0 } else { self.r0 / TILE..self.r1.div_ceil(TILE) };
        rows.flat_map(move |row| (self.c0 / TILE..self.c1.div_ceil(TILE)).map(move |column| TileAt { row, column }))
    }
}
