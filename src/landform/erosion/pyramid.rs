//! The levels on which erosion works, from coarse to fine.
//!
//! Their cells are fixed in metres and their noise by place, so a coarse grid goes through the same levels as a fine
//! one and only stops sooner. That is what makes a draft look like the full result.

use super::sweep::combine;
use crate::base::{Progress, fold, greater, hash, lesser, unit, vectorised};
use crate::landform::maps::derive;
use crate::landform::noise::turned;
use crate::terrain::{Derivatives, Field, Grid, Raster, blur, resample};
use anyhow::Result;
use glam::{DVec2, Vec2};

/// The sea's level where there is none.
pub const NO_SEA: f32 = -1e30;
/// Land keeps this share of its height above the sea, so that none is left flickering at the water's very level.
const FREEBOARD: f32 = 0.1;
/// How much of the relief beneath it loose ground hides. With none showing through it looks like wax.
const HIDDEN: f32 = 0.85;
/// The wavelength and the size, in cells, of the bends that keep channels from running along the grid.
const BEND_WAVELENGTH: f32 = 6.0;
const BEND: f32 = 2.0;
/// The blur, in cells, that leaves the slope of a hillside and not that of its gullies.
const HILLSIDE: f64 = 1.5;

pub struct Level {
    /// The coarsest is 0.
    pub index: usize,
    /// The side of a cell in metres. Every length is taken from it, and the grid's own cells only come near it.
    pub size: f32,
    pub grid: Grid,
    /// The input, as finely as this level holds it.
    pub ground: Field,
    /// The input on the level before.
    coarser: Field,
    seed: u32,
}

/// Levels whose cells halve from `coarsest` metres. The last is `grid` itself.
pub fn levels(grid: &Grid, ground: &Field, coarsest: f64, seed: u64) -> Result<Vec<Level>> {
    // However oblong the cells, no level is much finer than their longer side.
    let cell = grid.cell().element_product().sqrt().max(grid.cell().max_element() / 2.0);
    let coarsest = coarsest.min(grid.extent().max_element()).max(cell);
    let finest = (coarsest / cell).log2().round() as usize;
    let mut levels: Vec<Level> = Vec::new();
    for index in (0..=finest).rev() {
        let size = coarsest / 2f64.powi(index as i32);
        let cells = (grid.extent() / size).round().clamp(DVec2::ONE, grid.last());
        let (grid, ground) = match levels.last_mut() {
            None => (*grid, ground.clone()),
            Some(finer) => {
                let (columns, rows) = (cells.x as usize + 1, cells.y as usize + 1);
                finer.coarser = resample(&finer.ground, (columns, rows), &Progress::default())?;
                (Grid { columns, rows, ..*grid }, finer.coarser.clone())
            }
        };
        let seed = hash(fold(seed), index as u32);
        levels.push(Level { index, size: size as f32, grid, coarser: ground.clone(), ground, seed });
    }
    levels.reverse();
    Ok(levels)
}

/// The lowest that ground of this height may be cut. The sea's bed is not cut at all.
#[inline(always)]
pub fn lowest(height: f32, sea: f32) -> f32 {
    lesser(height, sea + FREEBOARD * (height - sea))
}

/// Rivers and ice cut neither the sea's bed nor below `base`, the terrain's lowest point.
#[inline(always)]
pub fn floor(height: f32, base: f32, sea: f32) -> f32 {
    greater(lowest(height, sea), base)
}

/// A Gaussian blur whose deviation is `sigma` cells.
pub fn blurred(raster: &Raster, sigma: f64) -> Result<Raster> {
    raster.blurred(DVec2::splat(sigma))
}

impl Level {
    pub fn cell(&self) -> Vec2 {
        self.grid.cell().as_vec2()
    }

    pub fn zeros(&self) -> Raster {
        Raster::filled(self.grid.columns, self.grid.rows, 0.0)
    }

    pub fn heights(&self) -> Raster {
        self.ground.read(self.grid.all())
    }

    /// The input without what is new on this level.
    pub fn coarser_heights(&self) -> Result<Raster> {
        Raster::sampled(&self.coarser, self.ground.size())
    }

    /// This level's entry in a table that starts at the coarsest. The last entry serves all finer levels.
    pub fn pick<T: Copy>(&self, table: &[T]) -> T {
        table[self.index.min(table.len() - 1)]
    }

    /// Tells `progress` that this level, one of `levels`, begins. Each costs about twice the one before.
    pub fn begin(&self, levels: usize, progress: &Progress) -> Result<()> {
        Ok(progress.reach((1 << self.index) - 1, 1 << levels)?)
    }

    /// Another level's values on this one.
    pub fn enlarged(&self, other: &Raster) -> Result<Raster> {
        other.resampled(self.ground.size())
    }

    /// Another level's values on this one, pushed a little aside.
    pub fn bent(&self, other: &Raster) -> Result<Raster> {
        let straight = self.enlarged(other)?;
        let push = BEND * self.size / self.cell();
        let east = self.noise(BEND_WAVELENGTH, Salt::BendEast);
        let mut bent = self.noise(BEND_WAVELENGTH, Salt::BendSouth);
        bent.each_row(|r, row| {
            for (c, (south, east)) in row.iter_mut().zip(east.row(r)).enumerate() {
                *south = straight.bilinear(c as f32 + push.x * east, r as f32 + push.y * *south);
            }
        });
        Ok(bent)
    }

    /// Thins `change` over the bumps that are new on this level, and thickens it in the dents, where it is a deposit.
    pub fn bury(&self, change: &mut Raster, ground: &Raster) -> Result<()> {
        combine(
            change,
            [ground, &self.coarser_heights()?],
            #[inline(always)]
            |change, [ground, coarser]| {
                let depth = greater(change, 0.0);
                change - HIDDEN * lesser(greater(ground - coarser, -depth), depth)
            },
        );
        Ok(())
    }

    /// What `value` makes of the gradient of `heights` at each vertex.
    pub fn derived(&self, heights: &Raster, value: impl Fn(Derivatives) -> f32 + Sync) -> Result<Raster> {
        Ok(derive(&self.grid, &heights.to_field()?, &Progress::default(), value)?.read(self.grid.all()))
    }

    /// Rise over run, averaged over a few cells.
    pub fn hillside_slope(&self, heights: &Raster) -> Result<Raster> {
        let slope = derive(&self.grid, &heights.to_field()?, &Progress::default(), rise_over_run)?;
        Ok(blur(&slope, DVec2::splat(HILLSIDE), &Progress::default())?.read(self.grid.all()))
    }

    /// Noise from about -0.7 to 0.7, whose wavelength is in cells.
    pub fn noise(&self, wavelength: f32, salt: Salt) -> Raster {
        let mut noise = self.zeros();
        self.add_noise(&mut noise, wavelength, salt, 1.0);
        noise
    }

    pub fn add_noise(&self, raster: &mut Raster, wavelength: f32, salt: Salt, height: f32) {
        self.mix_noise(
            raster,
            wavelength,
            salt,
            #[inline(always)]
            |own, noise| own + height * noise,
        );
    }

    /// Replaces each value with what `mix` makes of it and of the noise at its place.
    pub fn mix_noise(&self, raster: &mut Raster, wavelength: f32, salt: Salt, mix: impl Fn(f32, f32) -> f32 + Sync) {
        let seed = hash(self.seed, salt as u32);
        let shift = Vec2::new(unit(seed), unit(hash(seed, 1)));
        let step = self.cell() / (wavelength * self.size);
        let centre = self.grid.last().as_vec2() / 2.0;
        raster.each_row(|r, row| {
            vectorised(
                #[inline(always)]
                || {
                    let z = (r as f32 - centre.y) * step.y;
                    for (c, own) in row.iter_mut().enumerate() {
                        let x = (c as i32 as f32 - centre.x) * step.x;
                        *own = mix(*own, turned(x, z, shift, seed));
                    }
                },
            )
        });
    }
}

#[inline(always)]
pub fn rise_over_run(local: Derivatives) -> f32 {
    (local.east * local.east + local.south * local.south).sqrt()
}

/// Keeps the noises of one level unrelated.
#[derive(Clone, Copy)]
pub enum Salt {
    Rock,
    Bumps,
    Knolls,
    Patches,
    Swells,
    BendEast,
    BendSouth,
    Crags,
    Knobs,
}
