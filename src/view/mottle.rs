//! Noise that tiles. One picture of it makes the materials patchy, both in their weights and in the shaders' colour.

use crate::base::{hash, lerp, smoothstep, unit, vectorised};
use glam::Vec2;

use std::sync::LazyLock;

pub const SIDE: usize = 512;
/// Adding this rounds a float to a whole number and leaves that number in its low bits.
const ROUNDER: f32 = 12_582_912.0;
const RUN: usize = 64;

pub fn lattice(x: i32, y: i32, period: [i32; 2], seed: u32) -> u32 {
    hash(hash(seed, (x & (period[0] - 1)) as u32), (y & (period[1] - 1)) as u32)
}

/// Gradient noise from about -1 to 1, with a power of two of waves across the tile each way.
pub fn wave(at: Vec2, period: [i32; 2], seed: u32) -> f32 {
    let at = at * Vec2::new(period[0] as f32, period[1] as f32) + 4096.0 + unit(seed.wrapping_mul(0x9E37_79B1));
    let cell = at.as_ivec2();
    let part = at - cell.as_vec2();
    let corner = |x: i32, y: i32| {
        let bits = lattice(cell.x + x, cell.y + y, period, seed);
        (Vec2::new(unit(bits), unit(bits << 12)) * 4.0 - 2.0).dot(part - Vec2::new(x as f32, y as f32))
    };
    let (u, v) = (smoothstep(0.0, 1.0, part.x), smoothstep(0.0, 1.0, part.y));
    lerp(lerp(corner(0, 0), corner(1, 0), u), lerp(corner(0, 1), corner(1, 1), u), v)
}

pub fn fractal(at: Vec2, period: [i32; 2], octaves: u32, gain: f32, seed: u32) -> f32 {
    (0..octaves)
        .map(|octave| gain.powi(octave as i32) * wave(at, period.map(|count| count << octave), seed * 16 + octave))
        .sum::<f32>()
        * 0.7
}

/// The middle of a texel, from 0 to 1.
pub fn place(index: usize) -> Vec2 {
    (Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32
}

/// Two noises.
pub static TEXELS: LazyLock<Vec<[u8; 2]>> = LazyLock::new(|| {
    let noise = |at: Vec2, gain: f32, seed: u32| (128.0 + 255.0 * 0.35 * fractal(at, [4, 4], 7, gain, seed)) as u8;
    // Any thread of the pool may be waiting for this, so it must not wait for them.
    (0..SIDE * SIDE).map(place).map(|at| [noise(at, 0.68, 17), noise(at, 0.72, 18)]).collect()
});

/// The mipmaps of [`TEXELS`]. Each texel holds the four of a bilinear sample, so that one load serves.
static MIPMAPS: LazyLock<Vec<Vec<[u32; 2]>>> = LazyLock::new(|| {
    let mut texels = TEXELS.clone();
    let mut levels = Vec::new();
    for side in (0..=SIDE.ilog2()).map(|level| SIDE >> level) {
        let quad = |c: usize, r: usize| {
            let corners =
                [(c, r), (c + 1, r), (c, r + 1), (c + 1, r + 1)].map(|(c, r)| texels[r % side * side + c % side]);
            [0, 1].map(|noise| corners.map(|corner| corner[noise]))
        };
        levels.push((0..side * side).map(|index| quad(index % side, index / side).map(u32::from_le_bytes)).collect());
        let mean = |four: [u8; 4]| ((four.into_iter().map(u32::from).sum::<u32>() + 2) / 4) as u8;
        let half = side / 2;
        texels = (0..half * half).map(|index| quad(index % half * 2, index / half * 2).map(mean)).collect();
    }
    levels
});

/// Both noises, from -1 to 1, at places that are given in repeats and lie `spacing` of one apart.
pub fn sample(us: &[f32], vs: &[f32], spacing: f32) -> [Vec<f32>; 2] {
    let level = ((spacing * SIDE as f32 * std::f32::consts::SQRT_2).max(1.0) as usize).ilog2().min(SIDE.ilog2());
    let (quads, side) = (&MIPMAPS[level as usize], SIDE as u32 >> level);
    let (mut firsts, mut seconds) = (vec![0.0; us.len()], vec![0.0; us.len()]);
    vectorised(
        #[inline(always)]
        || {
            let outputs = firsts.chunks_mut(RUN).zip(seconds.chunks_mut(RUN));
            for ((us, vs), (firsts, seconds)) in us.chunks(RUN).zip(vs.chunks(RUN)).zip(outputs) {
                let (mut indices, mut across, mut down) = ([0; RUN], [0.0; RUN], [0.0; RUN]);
                let split = |at: f32| {
                    let texel = (at - at.floor()) * side as f32 - 0.5;
                    let rounded = (texel - 0.5) + ROUNDER;
                    (rounded.to_bits() & (side - 1), texel - (rounded - ROUNDER))
                };
                for c in 0..RUN.min(us.len()).min(vs.len()) {
                    let ((column, u), (row, v)) = (split(us[c]), split(vs[c]));
                    indices[c] = row * side + column;
                    across[c] = u;
                    down[c] = v;
                }
                let loaded = indices.map(|index| quads[index as usize]);
                for (noise, out) in [firsts, seconds].into_iter().enumerate() {
                    for c in 0..RUN.min(out.len()) {
                        let corner = |shift: u32| (loaded[c][noise] >> shift & 255) as i32 as f32;
                        let byte = lerp(
                            lerp(corner(0), corner(8), across[c]),
                            lerp(corner(16), corner(24), across[c]),
                            down[c],
                        );
                        out[c] = byte * (2.0 / 255.0) - 1.0;
                    }
                }
            }
        },
    );
    [firsts, seconds]
}
