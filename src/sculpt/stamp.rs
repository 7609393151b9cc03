//! Heightmaps as brush tips.

use crate::terrain::{Field, Raster};
use anyhow::Result;
use glam::DVec2;

/// A tip is enlarged smoothly to at most this many samples a side, and bilinearly from there.
pub const LARGEST_TIP: f64 = 4096.0;

/// `shape`, with about one sample for each cell of something that is `cells` wide and long.
pub fn fit_tip(shape: &Field, cells: DVec2) -> Result<Raster> {
    let size = cells.clamp(DVec2::ONE, DVec2::splat(LARGEST_TIP)).ceil().as_usizevec2() + 1;
    Raster::sampled(shape, size.into())
}
