//! The built-in textures, made from noise that tiles.

use crate::base::{around, hash, smoothstep, unit};
use crate::formats::Picture;
use crate::view::BUILT_IN_TEXTURES;
use crate::view::mottle::{self, SIDE, fractal, lattice, wave};
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use std::sync::OnceLock;

/// The distance to the nearest of scattered points, the gap to the next nearest, and a random number for the nearest.
fn cells(at: Vec2, period: i32, seed: u32) -> (f32, f32, f32) {
    let at = at * period as f32 + 1024.0;
    let mut nearest = 9.0;
    let mut second = 9.0f32;
    let mut id = 0.0;
    for cell in around().map(|step| at.as_ivec2() + step) {
        let bits = lattice(cell.x, cell.y, [period; 2], seed);
        let distance = (cell.as_vec2() + Vec2::new(unit(bits), unit(bits << 12))).distance(at);
        second = second.min(distance.max(nearest));
        if distance < nearest {
            nearest = distance;
            id = unit(bits << 20);
        }
    }
    (nearest, second - nearest, id)
}

/// The linear colour of a texture at a place from 0 to 1.
fn colour(name: &str, at: Vec2) -> Vec3 {
    let grain = unit(hash((at.x * SIDE as f32) as u32, (at.y * SIDE as f32) as u32)) - 0.5;
    let mix = |a: [f32; 3], b: [f32; 3], share: f32| Vec3::from(a).lerp(b.into(), share.clamp(0.0, 1.0));
    match name {
        "sand" => {
            let ripple =
                ((at.x * 9.0 + at.y * 22.0 + 1.6 * fractal(at, [4, 4], 2, 0.5, 1)) * std::f32::consts::TAU).sin();
            mix([0.29, 0.22, 0.125], [0.38, 0.305, 0.19], 0.5 + 0.5 * fractal(at, [8, 8], 4, 0.7, 2))
                * (1.0 + 0.05 * ripple + 0.22 * grain)
        }
        "grass" => {
            let blades = fractal(at, [128, 32], 2, 0.8, 3) + fractal(at, [32, 128], 2, 0.8, 4);
            mix([0.042, 0.072, 0.022], [0.105, 0.118, 0.042], 0.5 + 0.7 * fractal(at, [8, 8], 4, 0.8, 5))
                * (1.0 + 0.4 * blades + 0.4 * grain).max(0.2)
        }
        "rock" => {
            let bent = at + 0.035 * Vec2::new(fractal(at, [8, 8], 3, 0.6, 6), fractal(at, [8, 8], 3, 0.6, 7));
            let (_, gap, slab) = cells(bent, 8, 8);
            let crack = 1.0 - 0.4 * smoothstep(0.06, 0.0, gap) * smoothstep(-0.2, 0.5, wave(at, [8, 8], 21));
            let layers = fractal(bent, [2, 16], 4, 0.75, 9);
            mix([0.075, 0.075, 0.076], [0.15, 0.138, 0.118], 0.3 + 0.4 * slab + 0.5 * layers)
                * crack
                * (1.0 + 0.35 * fractal(at, [32, 32], 4, 0.8, 10) + 0.2 * grain)
        }
        "snow" => {
            mix([0.7, 0.74, 0.8], [0.82, 0.83, 0.85], 0.6 + 0.5 * fractal(at, [4, 8], 5, 0.6, 11))
                * (1.0 + 0.05 * grain)
        }
        "forest" => {
            let (distance, _, tree) = cells(at, 16, 12);
            let crown = 0.35 + 0.9 * smoothstep(0.75, 0.1, distance + 0.2 * fractal(at, [64, 64], 2, 0.7, 13));
            mix([0.016, 0.042, 0.016], [0.05, 0.078, 0.02], tree) * crown * (1.0 + 0.5 * grain)
        }
        _ => {
            let (distance, _, stone) = cells(at, 64, 14);
            let soil = mix([0.125, 0.09, 0.06], [0.2, 0.155, 0.105], 0.5 + 0.7 * fractal(at, [8, 8], 5, 0.75, 15));
            soil.lerp(Vec3::splat(0.1 + 0.16 * stone), smoothstep(0.45 * stone, 0.3 * stone, distance))
                * (1.0 + 0.3 * grain)
        }
    }
}

fn places() -> impl IndexedParallelIterator<Item = Vec2> {
    (0..SIDE * SIDE).into_par_iter().map(mottle::place)
}

fn make(name: &str) -> Picture {
    let byte = |value: f32| (value * 255.0 + 0.5) as u8;
    let pixels = if name == "noise" {
        // Two noises, and the gradient of a craggy one.

        let crag = |at: Vec2| {
            (0..5)
                .map(|octave| 0.52f32.powi(octave) * wave(at, [8 << octave; 2], 300 + octave as u32).abs())
                .sum::<f32>()
        };
        let crags: Vec<f32> = places().map(crag).collect();
        let rise = |index: usize, x: usize, y: usize| {
            let at = |x: usize, y: usize| crags[(index / SIDE + y) % SIDE * SIDE + (index + x) % SIDE];
            0.5 - 2.6 * (at(x, y) - at(SIDE - x, SIDE - y))
        };
        let texel = |(index, [first, second]): (usize, &[u8; 2])| {
            [*first, *second, byte(rise(index, 1, 0)), byte(rise(index, 0, 1))]
        };
        mottle::TEXELS.iter().enumerate().map(texel).collect()
    } else {
        places()
            .map(|at| {
                colour(name, at)
                    .max(Vec3::ZERO)
                    .extend(1.0)
                    .to_array()
                    .map(|linear| byte(1.055 * linear.powf(1.0 / 2.4) - 0.055))
            })
            .collect()
    };
    Picture { width: SIDE, height: SIDE, pixels }
}

/// A built-in texture, or `noise`. Each is made once, and outlives any device.
pub fn get(name: &str) -> &'static Picture {
    static MADE: [OnceLock<Picture>; BUILT_IN_TEXTURES.len() + 1] = [const { OnceLock::new() }; _];
    let index = BUILT_IN_TEXTURES.iter().position(|known| *known == name).unwrap_or(BUILT_IN_TEXTURES.len());
    MADE[index].get_or_init(|| make(name))
}

/// Makes every built-in texture now, the usual ones first, so that no frame has to.
pub fn make_ground_textures() {
    for name in ["noise"].into_iter().chain(BUILT_IN_TEXTURES) {
        get(name);
    }
}
