//! What the erode brush works towards: the `natural` erosion of the ground around it.
//!
//! One patch serves many dabs, so that they deepen the same valleys. Its size follows the brush's, and so do they.

use crate::base::{Progress, memory};
use crate::landform::{Erode, Site};
use crate::terrain::{Field, Grid, Raster, Rect, resample};
use anyhow::Result;

/// A patch reaches this many of the brush's widths past the dab that called for it.
const MARGIN: f64 = 0.5;
/// It is eroded on at most this many vertices a side, which takes about as long as a frame or two.
const SIDE: usize = 161;
/// The change that shows on this many vertices a side is left out, or a stroke would lie in a trench.
const BROAD_SIDE: usize = 7;
/// Several valleys fit under the brush.
const VALLEY_SIZE: f64 = 0.4;
/// Enough for each mirror image of a symmetric stroke.
const MOST_PATCHES: usize = 4;

pub struct Weathered {
    rect: Rect,
    before: Raster,
    change: Raster,
}

pub struct Weathering {
    sea: Option<f32>,
    /// The newest is last.
    patches: Vec<Weathered>,
}

impl Weathering {
    pub fn new(sea: Option<f32>) -> Self {
        Self { sea, patches: Vec::new() }
    }

    /// A patch that holds `dab`. A new one is made from `ground`.
    pub fn around(&mut self, dab: Rect, grid: &Grid, ground: &Field, seed: u64) -> Result<&Weathered> {
        if let Some(index) = self.patches.iter().rposition(|patch| dab.clip(patch.rect) == dab) {
            return Ok(&self.patches[index]);
        }
        let margin = (MARGIN * dab.columns().max(dab.rows()) as f64).ceil() as usize;
        let rect = dab.grown(margin).clip(grid.all());
        if self.patches.len() == MOST_PATCHES {
            self.patches.remove(0);
        }
        self.patches.push(self.eroded(rect, grid, ground, seed)?);
        Ok(&self.patches[self.patches.len() - 1])
    }

    fn eroded(&self, rect: Rect, grid: &Grid, ground: &Field, seed: u64) -> Result<Weathered> {
        memory::require(rect.area() * 16, "this dab")?;
        let progress = &Progress::default();
        let own = Grid::metric(rect.columns(), rect.rows());
        let extent = own.last() * grid.cell();
        let coarse = Grid { width: extent.x, length: extent.y, ..own }.coarsened(SIDE);
        let before = ground.read(rect);
        let small = resample(&before.to_field()?, coarse.size(), progress)?;
        let site = Site { sea: self.sea, hard_rock: None };
        let eroded =
            Erode { seed, valley_size: VALLEY_SIZE, ..Erode::default() }.run(&coarse, &small, &site, progress)?;
        let change = eroded.heights.zip(&small, progress, |after, before| after - before)?;
        let broad = resample(&change, coarse.coarsened(BROAD_SIDE).size(), progress)?;
        let change = change.zip(&resample(&broad, coarse.size(), progress)?, progress, |all, broad| all - broad)?;
        Ok(Weathered { rect, before, change: Raster::sampled(&change, own.size())? })
    }
}

impl Weathered {
    /// Where a vertex of the terrain goes that is now at `height`, with this `share` of its change. It never goes back,
    /// so a dab's soft edge neither undoes earlier dabs nor builds up into a rim.
    #[inline(always)]
    pub fn goal(&self, column: usize, row: usize, height: f32, share: f32) -> f32 {
        let (c, r) = (column.wrapping_sub(self.rect.c0), row.wrapping_sub(self.rect.r0));
        if c >= self.change.columns || r >= self.change.rows {
            return height;
        }
        let change = self.change.get(c, r);
        let goal = self.before.get(c, r) + share * change;
        if (goal - height) * change > 0.0 { goal } else { height }
    }
}
