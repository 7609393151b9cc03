//! The built-in textures. Each is made when it is first needed, and outlives any device.

mod kinds;
mod swatch;

pub use swatch::HEIGHT_SPREAD;

use super::mottle::{self, wave};
use crate::formats::Picture;
use glam::{Vec2, Vec3};
use std::sync::{LazyLock, OnceLock};
use swatch::{Finishing, Swatch};

pub const BUILT_IN_TEXTURES: [&str; 7] = ["sand", "grass", "rock", "snow", "dirt", "gravel", "forest"];

const RECIPES: [(fn() -> Swatch, Finishing); BUILT_IN_TEXTURES.len()] = [
    (
        kinds::sand,
        Finishing { mean: [0.335, 0.262, 0.157], cavity: 0.11, tilt: 1.2, relief: 0.3, roughness: [0.95, 0.9] },
    ),
    (
        kinds::grass,
        Finishing { mean: [0.0735, 0.098, 0.03], cavity: 0.075, tilt: 0.3, relief: 0.6, roughness: [1.0, 0.85] },
    ),
    (
        kinds::rock,
        Finishing { mean: [0.115, 0.108, 0.097], cavity: 0.15, tilt: 0.8, relief: 1.0, roughness: [0.95, 0.75] },
    ),
    (kinds::snow, Finishing { mean: [0.6, 0.625, 0.67], cavity: 0.09, tilt: 1.6, relief: 0.3, roughness: [0.7, 0.5] }),
    (
        kinds::dirt,
        Finishing { mean: [0.165, 0.13, 0.095], cavity: 0.14, tilt: 0.8, relief: 0.5, roughness: [1.0, 0.9] },
    ),
    (
        kinds::gravel,
        Finishing { mean: [0.15, 0.14, 0.125], cavity: 0.12, tilt: 0.7, relief: 0.8, roughness: [1.0, 0.8] },
    ),
    (
        kinds::forest,
        Finishing { mean: [0.027, 0.047, 0.015], cavity: 0.06, tilt: 0.5, relief: 0.7, roughness: [1.0, 0.95] },
    ),
];

/// A material's four maps, as the shaders read them.
pub struct Maps {
    /// Its alpha is the height.
    pub colour: Picture,
    /// A normal's parts to the right and down, and the roughness.
    pub relief: Picture,
}

fn index_of(name: &str) -> usize {
    BUILT_IN_TEXTURES.iter().position(|known| *known == name).unwrap_or(0)
}

pub fn get(name: &str) -> &'static Maps {
    static MADE: [OnceLock<Maps>; RECIPES.len()] = [const { OnceLock::new() }; _];
    let (shape, finishing) = &RECIPES[index_of(name)];
    MADE[index_of(name)].get_or_init(|| shape().finish(finishing))
}

/// Its linear colour from afar, which is known without making it.
pub fn mean_colour(name: &str) -> Vec3 {
    RECIPES[index_of(name)].1.mean.into()
}

/// Two noises, and the gradient of a craggy one.
pub static NOISE: LazyLock<Picture> = LazyLock::new(|| {
    const SIDE: usize = mottle::SIDE;
    let crag = |at: Vec2| {
        (0..5).map(|octave| 0.52f32.powi(octave) * wave(at, [8 << octave; 2], 300 + octave as u32).abs()).sum::<f32>()
    };
    let crags: Vec<f32> = (0..SIDE * SIDE).map(mottle::place).map(crag).collect();
    let rise = |index: usize, x: usize, y: usize| {
        let at = |x: usize, y: usize| crags[(index / SIDE + y) % SIDE * SIDE + (index + x) % SIDE];
        ((0.5 - 2.6 * (at(x, y) - at(SIDE - x, SIDE - y))) * 255.0 + 0.5) as u8
    };
    let texel = |(index, [first, second]): (usize, &[u8; 2])| [*first, *second, rise(index, 1, 0), rise(index, 0, 1)];
    Picture { width: SIDE, height: SIDE, pixels: mottle::TEXELS.iter().enumerate().map(texel).collect() }
});

/// Makes every built-in texture now, the usual ones first, so that no frame has to.
pub fn make_ground_textures() {
    LazyLock::force(&NOISE);
    for name in BUILT_IN_TEXTURES {
        get(name);
    }
}
