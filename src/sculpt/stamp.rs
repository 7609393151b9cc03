//! Heightmaps as brush tips.

use crate::base::{Progress, smoothstep};
use crate::landform::{Erode, Generate, Generator};
use crate::terrain::{Field, Grid, Raster, resample};
use anyhow::Result;
use glam::DVec2;

pub const BUILT_IN_STAMPS: [&str; 5] = ["mountain", "ridges", "hills", "mesa", "dunes"];
/// A tip is enlarged smoothly to at most this many samples a side, and bilinearly from there.
pub const LARGEST_TIP: f64 = 4096.0;

/// The stamp of that name, made by the generators, if there is one.
pub fn built_in_stamp(name: &str) -> Option<Result<Field>> {
    let methods = [Generator::Mountains, Generator::Ridged, Generator::Hills, Generator::Canyon, Generator::Dunes];
    let method = methods[BUILT_IN_STAMPS.iter().position(|known| *known == name)?];
    let (grid, progress) = (Grid::metric(385, 385), Progress::default());
    let make = || {
        let relief = Generate { method, seed: 7, height: Some(1.0), ..Default::default() };
        let relief = relief.run(&grid, &Field::flat(grid.columns, grid.rows, 0.0), &progress)?;
        let shaped = Raster::from_fn(grid.columns, grid.rows, |c, r| {
            let outward = (grid.position(DVec2::new(c as f64, r as f64)) / grid.extent() * 2.0).length() as f32;
            let (fade, cone) = (smoothstep(1.0, 0.45, outward), (1.0 - outward).max(0.0));
            90.0 * if method == Generator::Mountains {
                cone * (0.2 * fade + cone * 0.5 + relief.get(c, r))
            } else {
                fade * relief.get(c, r)
            }
        });
        match method {
            Generator::Mountains | Generator::Ridged => {
                let eroded =
                    Erode { steps: Some(6), ..Default::default() }.run(&grid, &shaped.to_field()?, None, &progress)?;
                eroded.heights.map(&progress, |height| height.max(0.0))
            }
            _ => shaped.to_field(),
        }
    };
    Some(make())
}

/// `heights` from 0 to 1, with about one sample for each cell of something that is `cells` wide and long.
pub fn fit_tip(heights: &Field, cells: DVec2) -> Result<Raster> {
    let size = cells.clamp(DVec2::ONE, DVec2::splat(LARGEST_TIP)).ceil().as_usizevec2() + 1;
    let (progress, span) = (Progress::default(), heights.span());
    let sized = resample(heights, size.into(), &progress)?;
    let level = span.size() == 0.0;
    Ok(sized.map(&progress, |height| if level { 1.0 } else { (height - span.low) / span.size() })?.read(sized.all()))
}
