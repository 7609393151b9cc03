//! The handles of the box that a crop keeps.

use crate::base::around;
use crate::landform::Crop;
use crate::terrain::Grid;
use glam::DVec2;

/// A drag of the box.
#[derive(Clone, Copy)]
pub enum CropDrag {
    /// The place on its edge, from -1 to 1 along each axis, or its middle.
    Handle(DVec2),
    /// A new box, from this x and z.
    From(DVec2),
}

/// Each handle, with its x and z.
pub fn handles(crop: &Crop, grid: &Grid) -> impl Iterator<Item = (CropDrag, DVec2)> {
    let [low, high] = crop.corners(grid);
    let sides = around().map(DVec2::from);
    sides.map(move |side| (CropDrag::Handle(side), low.midpoint(high) + side * (high - low) / 2.0))
}

impl CropDrag {
    /// Takes what it holds to `at`. Dragged edges keep to vertices, so that no height is resampled.
    pub fn follow(self, crop: &mut Crop, at: DVec2, grid: &Grid) {
        let snapped = |at: DVec2| grid.position(grid.vertex(grid.nearest(at)).round());
        let ([low, high], at) = (crop.corners(grid), snapped(at));
        let [low, high] = match self {
            Self::From(first) => [snapped(first).min(at), snapped(first).max(at)],
            Self::Handle(DVec2::ZERO) => {
                let first = snapped((at - (high - low) / 2.0).min(grid.extent() / 2.0 - (high - low)));
                [first, first + high - low]
            }
            Self::Handle(side) => [
                DVec2::select(side.cmplt(DVec2::ZERO), at.min(high - grid.cell()), low),
                DVec2::select(side.cmpgt(DVec2::ZERO), at.max(low + grid.cell()), high),
            ],
        };
        *crop = Crop { west: Some(low.x), north: Some(low.y), east: Some(high.x), south: Some(high.y), ..*crop };
    }
}
