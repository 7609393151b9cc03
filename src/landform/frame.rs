//! Keeping what is a function of position on its ground, when the grid is cropped, turned or stretched.

use crate::terrain::Grid;
use glam::{DAffine2, DVec2};
use serde::{Deserialize, Serialize};

/// The terrain as it lay when something was made on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Frame {
    /// Its width and length then.
    extent: [f64; 2],
    /// From a place's present x and z to those that it had then, by columns.
    back: [f64; 6],
}

impl Frame {
    pub fn of(grid: &Grid) -> Self {
        Self { extent: grid.extent().into(), back: DAffine2::IDENTITY.to_cols_array() }
    }

    pub fn extent(&self) -> DVec2 {
        self.extent.into()
    }

    pub fn back(&self) -> DAffine2 {
        DAffine2::from_cols_array(&self.back)
    }

    /// After `moved` has taken each place to a new x and z.
    pub fn moved(&self, moved: DAffine2) -> Self {
        Self { back: (self.back() * moved.inverse()).to_cols_array(), ..*self }
    }

    /// The extent that it had, in cells about as fine as those of `grid`.
    pub fn grid_like(&self, grid: &Grid) -> Grid {
        let cells = (self.extent() / self.back().transform_vector2(grid.cell()).abs())
            .round()
            .clamp(DVec2::ONE, DVec2::splat(1e6));
        Grid {
            columns: cells.x as usize + 1,
            rows: cells.y as usize + 1,
            width: self.extent[0],
            length: self.extent[1],
        }
    }

    /// Whether it is one that some changes to a grid could have left.
    pub fn is_sound(&self) -> bool {
        let [width, length] = self.extent;
        let scale = self.back().matrix2.determinant().abs();
        Grid { width, length, ..Grid::metric(2, 2) }.checked().is_ok()
            && (1e-24..1e24).contains(&scale)
            && self.back.iter().all(|value| value.abs() < 1e12)
    }
}
