//! Brush shapes by name: a few that are built in, and any image.

use crate::base::smoothstep;
use crate::formats::Picture;
use crate::terrain::{Field, Raster};
use crate::view::mottle::fractal;
use anyhow::{Context, Result};
use glam::Vec2;
use parking_lot::Mutex;
use std::time::SystemTime;

pub const BUILT_IN_SHAPES: [&str; 6] = ["cloud", "rake", "speckle", "crags", "cracks", "square"];
const BUILT_IN_SIDE: usize = 257;

/// A built-in shape's weight at a place from 0 to 1.
fn weight(name: &str, at: Vec2) -> f32 {
    let centred = (2.0 * at - 1.0).abs();
    match name {
        "cloud" => smoothstep(-0.3, 0.7, fractal(at, [4, 4], 5, 0.55, 1) + 0.45 - 0.7 * centred.length()),
        "rake" => {
            smoothstep(-0.4, 0.8, (at.x * 11.0 * std::f32::consts::TAU).cos())
                * smoothstep(0.5, 0.1, centred.y)
                * (0.8 + 0.4 * fractal(at, [8, 1], 2, 0.5, 2))
        }
        "speckle" => smoothstep(0.3, 0.55, fractal(at, [16, 16], 2, 0.4, 3)),
        "crags" => (1.0 - 1.6 * fractal(at, [4, 4], 5, 0.5, 4).abs()).max(0.0).powi(2),
        "cracks" => smoothstep(0.09, 0.0, fractal(at, [4, 4], 4, 0.5, 5).abs()),
        _ => smoothstep(0.7, 0.66, centred.max_element()),
    }
}

/// Its weights, from 0 to 1. The last is kept, since each stroke asks for it.
pub fn load(name: &str) -> Result<Field> {
    static LAST: Mutex<Option<(String, Option<SystemTime>, Field)>> = Mutex::new(None);
    let modified = std::fs::metadata(name).and_then(|file| file.modified()).ok();
    if let Some((.., shape)) = LAST.lock().as_ref().filter(|(known, when, _)| known == name && *when == modified) {
        return Ok(shape.clone());
    }
    let shape = read(name)?.to_field()?;
    *LAST.lock() = Some((name.into(), modified, shape.clone()));
    Ok(shape)
}

pub fn read(name: &str) -> Result<Raster> {
    if BUILT_IN_SHAPES.contains(&name) {
        let at = |c: usize, r: usize| Vec2::new(c as f32, r as f32) / (BUILT_IN_SIDE - 1) as f32;
        return Ok(Raster::from_fn(BUILT_IN_SIDE, BUILT_IN_SIDE, |c, r| weight(name, at(c, r))));
    }
    Picture::read_stencil(name.as_ref()).with_context(|| {
        format!("a `shape` is an image or one of {}, and {name} cannot be read", BUILT_IN_SHAPES.join(", "))
    })
}
