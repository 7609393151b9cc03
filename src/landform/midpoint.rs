//! Midpoint displacement on a lattice that is laid out in metres, so a finer grid only adds levels.

use super::noise::Octaves;
use crate::base::{Progress, hash, memory, power, unit};
use crate::terrain::{Grid, Raster};
use anyhow::Result;

/// A lattice that covers `grid` from its north-west corner, and the lattice's spacing in metres.
pub fn lattice(grid: &Grid, wavelength: f64, octaves: Octaves, progress: &Progress) -> Result<(Raster, f64)> {
    let finest = grid.cell().max_element();
    let mut spacing = wavelength.clamp(finest, grid.extent().max_element());
    let needed = |spacing: f64| (grid.extent() / spacing).ceil().as_usizevec2() + 1;
    memory::require(needed(finest).element_product().saturating_mul(3 * size_of::<f32>()), "midpoint displacement")?;
    let offset = |level: u32, c: usize, r: usize| unit(hash(hash(hash(octaves.seed, level), c as u32), r as u32)) - 0.5;
    let mut lattice = Raster::from_fn(needed(spacing).x, needed(spacing).y, |c, r| offset(0, c, r));
    for level in 1.. {
        if spacing < 1.5 * finest {
            break;
        }
        progress.check()?;
        spacing /= 2.0;
        let size = needed(spacing);
        let amplitude = if level < octaves.count { power(octaves.gain, level) } else { 0.0 };
        let wide = Raster::from_fn(size.x, lattice.rows, |c, r| between(c, lattice.columns, |c| lattice.get(c, r)));
        lattice = Raster::from_fn(size.x, size.y, |c, r| {
            let displaced = if (c | r) & 1 == 1 { amplitude * offset(level, c, r) } else { 0.0 };
            between(r, wide.rows, |r| wide.get(c, r)) + displaced
        });
    }
    Ok((lattice, spacing))
}

/// The value at half of `index`. Four points make a midpoint: two would leave creases along the lattice.
fn between(index: usize, count: usize, at: impl Fn(usize) -> f32) -> f32 {
    let near = |offset: isize| at((index / 2).saturating_add_signed(offset).min(count - 1));
    if index.is_multiple_of(2) { near(0) } else { (9.0 * (near(0) + near(1)) - near(-1) - near(2)) / 16.0 }
}
