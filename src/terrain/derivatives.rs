//! The slope and normal at a vertex.

use super::{Field, Grid};
use crate::base::{greater, lesser};

/// What a vertex's four neighbours say of the ground there.
#[derive(Clone, Copy, Default)]
pub struct Derivatives {
    /// Metres of rise for each metre east and south: central differences, one-sided on the border.
    pub east: f32,
    pub south: f32,
    /// The Laplacian's negative, for each metre: positive on ridges, negative in valleys.
    pub curvature: f32,
}

impl Derivatives {
    #[inline(always)]
    pub fn normal(self) -> [f32; 3] {
        let scale = (self.east * self.east + self.south * self.south + 1.0).sqrt().recip();
        [-self.east * scale, scale, -self.south * scale]
    }

    /// The slope in degrees, to within 0.0001. `atan` itself does not vectorise.
    #[inline(always)]
    pub fn slope(self) -> f32 {
        let tangent = (self.east * self.east + self.south * self.south).sqrt();
        // Halving the angle twice brings it to where a short series is exact.
        let half = tangent / (1.0 + (1.0 + tangent * tangent).sqrt());
        let x = half / (1.0 + (1.0 + half * half).sqrt());
        let s = x * x;
        let series = 1.0
            + s * (-1.0 / 3.0 + s * (1.0 / 5.0 + s * (-1.0 / 7.0 + s * (1.0 / 9.0 + s * (-1.0 / 11.0 + s / 14.9)))));
        lesser(greater((4.0 * x * series).to_degrees(), 0.0), 90.0)
    }

    /// Those of one vertex.
    pub fn at(grid: &Grid, heights: &Field, column: usize, row: usize) -> Self {
        let cell = grid.cell().as_vec2();
        let (west, east) = (column.saturating_sub(1), (column + 1).min(grid.columns - 1));
        let (north, south) = (row.saturating_sub(1), (row + 1).min(grid.rows - 1));
        let own = heights.get(column, row);
        let along = |before: f32, after: f32, cells: usize, cell: f32| {
            let bend = if cells == 2 { (own - before) + (own - after) } else { 0.0 };
            ((after - before) / (cells as f32 * cell), bend / (cell * cell))
        };
        let (east, across) = along(heights.get(west, row), heights.get(east, row), east - west, cell.x);
        let (south, down) = along(heights.get(column, north), heights.get(column, south), south - north, cell.y);
        Self { east, south, curvature: across + down }
    }
}
