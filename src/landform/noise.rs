//! Seeded noise, a row at a time so that it vectorises. Coordinates are in wavelengths.

use crate::base::{greater, hash, lerp, lesser, unit};
use crate::terrain::{Row, TILE};

const PRIMES: [u32; 2] = [0x9E37_79B1, 0x85EB_CA77];
/// Adding this rounds a float to a whole number and leaves that number in its low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The lattice cell that holds `at`, multiplied by its axis's prime, and the place inside it.
#[inline(always)]
fn split(at: f32, axis: usize) -> (u32, f32) {
    let rounded = (at - 0.5) + ROUNDER;
    (rounded.to_bits().wrapping_mul(PRIMES[axis]), at - (rounded - ROUNDER))
}

/// Two numbers from -1 to 1 for a lattice point.
#[inline(always)]
fn corner(x: u32, z: u32) -> (f32, f32) {
    let mixed = x ^ z;
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D);
    (mixed as i32 as f32 / 2_147_483_648.0, (mixed << 12) as i32 as f32 / 2_147_483_648.0)
}

/// Gradient noise along one row of the lattice: its value there, and its slope across the row.
#[inline(always)]
fn along_row(x: f32, row: u32) -> (f32, f32) {
    let (x0, u) = split(x, 0);
    let (west, east, share) = (corner(x0, row), corner(x0.wrapping_add(PRIMES[0]), row), fade(u));
    (lerp(west.0 * u, east.0 * (u - 1.0), share), lerp(west.1, east.1, share))
}

#[inline(always)]
fn between_rows(north: (f32, f32), south: (f32, f32), v: f32) -> f32 {
    lerp(north.0 + north.1 * v, south.0 + south.1 * (v - 1.0), fade(v))
}

/// Gradient noise, from about -0.7 to 0.7.
#[inline(always)]
pub fn gradient(x: f32, z: f32, seed: u32) -> f32 {
    let (z0, v) = split(z, 1);
    between_rows(along_row(x, z0 ^ seed), along_row(x, z0.wrapping_add(PRIMES[1]) ^ seed), v)
}

/// [`gradient`] on a lattice that is turned by 37°, so that it does not line up with the grid, and then shifted.
#[inline(always)]
pub fn turned(x: f32, z: f32, shift: glam::Vec2, seed: u32) -> f32 {
    gradient(0.8 * x - 0.6 * z + shift.x, 0.6 * x + 0.8 * z + shift.y, seed)
}

/// [`Points::upright_fbm`] at every pair of an `x` and a `z`. Rows between the same two lattice rows share all the
/// hashing, which leaves a few operations a vertex.
#[inline(always)]
pub fn upright_fbm_tile(x: &Row, z: &Row, octaves: Octaves) -> [Row; TILE] {
    let mut total = [[0.0; TILE]; TILE];
    for (seed, scale, shift, amplitude) in octaves.each() {
        let mut known = None;
        // Between two rows of the lattice, a column's noise is `level + slope × v + fade(v) × (step + bend × v)`.
        let [mut level, mut slope, mut step, mut bend] = [[0.0; TILE]; 4];
        for r in 0..TILE {
            let (z0, v) = split(z[r] * scale + shift.1, 1);
            if known.replace(z0) != Some(z0) {
                for c in 0..TILE {
                    let north = along_row(x[c] * scale + shift.0, z0 ^ seed);
                    let south = along_row(x[c] * scale + shift.0, z0.wrapping_add(PRIMES[1]) ^ seed);
                    level[c] = amplitude * north.0;
                    slope[c] = amplitude * north.1;
                    step[c] = amplitude * (south.0 - south.1 - north.0);
                    bend[c] = amplitude * (south.1 - north.1);
                }
            }
            let share = fade(v);
            for c in 0..TILE {
                total[r][c] += (level[c] + slope[c] * v) + share * (step[c] + bend[c] * v);
            }
        }
    }
    total
}

#[inline(always)]
fn fade(t: f32) -> f32 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

/// The distance to the nearest of scattered points, from 0 to about 1.
#[inline(always)]
pub fn cellular(x: f32, z: f32, seed: u32) -> f32 {
    let ((x0, u), (z0, v)) = (split(x, 0), split(z, 1));
    let mut nearest = 8.0;
    for j in [-1i32, 0, 1] {
        for i in [-1i32, 0, 1] {
            let column = x0.wrapping_add(PRIMES[0].wrapping_mul(i as u32));
            let point = corner(column, z0.wrapping_add(PRIMES[1].wrapping_mul(j as u32)) ^ seed);
            let (dx, dz) = (i as f32 + 0.5 + 0.45 * point.0 - u, j as f32 + 0.5 + 0.45 * point.1 - v);
            nearest = lesser(dx * dx + dz * dz, nearest);
        }
    }
    nearest.sqrt()
}

/// A row of places.
#[derive(Clone, Copy)]
pub struct Points {
    pub x: Row,
    pub z: Row,
}

/// How octaves pile up.
#[derive(Clone, Copy)]
pub struct Octaves {
    pub count: u32,
    /// Each octave's height as a share of the one before.
    pub gain: f32,
    pub seed: u32,
}

impl Octaves {
    /// Each octave's seed, frequency, offset and amplitude.
    #[inline(always)]
    fn each(self) -> impl Iterator<Item = (u32, f32, (f32, f32), f32)> {
        (0..self.count).scan(1.0, move |amplitude, octave| {
            let (seed, own) = (hash(self.seed, octave), std::mem::replace(amplitude, *amplitude * self.gain));
            Some((seed, (1 << octave) as f32, (unit(seed), unit(seed.rotate_left(16))), own))
        })
    }
}

impl Points {
    /// Fractal noise whose octaves are not turned.
    #[inline(always)]
    pub fn upright_fbm(self, octaves: Octaves) -> Row {
        let mut total = [0.0; TILE];
        for (seed, scale, shift, amplitude) in octaves.each() {
            for c in 0..TILE {
                total[c] += amplitude * gradient(self.x[c] * scale + shift.0, self.z[c] * scale + shift.1, seed);
            }
        }
        total
    }

    #[inline(always)]
    pub fn scaled(mut self, by: f32) -> Self {
        for c in 0..TILE {
            self.x[c] *= by;
            self.z[c] *= by;
        }
        self
    }

    /// Sums octaves. `layer` gets a place, a seed and a value to carry to the next octave, which starts at 1.
    #[inline(always)]
    pub fn sum(mut self, octaves: Octaves, layer: impl Fn(f32, f32, u32, &mut f32) -> f32) -> Row {
        let (mut total, mut carried) = ([0.0; TILE], [1.0; TILE]);
        self = self.scaled(0.5);
        for (seed, _, shift, amplitude) in octaves.each() {
            for c in 0..TILE {
                // Each octave is twice as fine and turned by 37°, so that no lattice lines up with another or the grid.
                let (x, z) = (self.x[c], self.z[c]);
                self.x[c] = 1.6 * x - 1.2 * z + shift.0;
                self.z[c] = 1.2 * x + 1.6 * z + shift.1;
                total[c] += amplitude * layer(self.x[c], self.z[c], seed, &mut carried[c]);
            }
        }
        total
    }

    #[inline(always)]
    pub fn fbm(self, octaves: Octaves) -> Row {
        self.sum(
            octaves,
            #[inline(always)]
            |x, z, seed, _| gradient(x, z, seed),
        )
    }

    /// Sharp crests, with detail that gathers on them and spares the valleys.
    #[inline(always)]
    pub fn ridged(self, octaves: Octaves) -> Row {
        self.sum(
            octaves,
            #[inline(always)]
            |x, z, seed, weight| {
                let crest = greater(1.0 - 1.7 * gradient(x, z, seed).abs(), 0.0);
                let value = crest * crest * *weight;
                *weight = lesser(0.15 + 1.3 * value, 1.0);
                value
            },
        )
    }

    /// Each place pushed aside by up to about `amount` wavelengths.
    #[inline(always)]
    pub fn warped(mut self, amount: f32, seed: u32) -> Self {
        if amount > 0.0 {
            let east = self.fbm(Octaves { count: 4, gain: 0.45, seed: hash(seed, 101) });
            let south = self.fbm(Octaves { count: 4, gain: 0.45, seed: hash(seed, 102) });
            for c in 0..TILE {
                self.x[c] += amount * east[c];
                self.z[c] += amount * south[c];
            }
        }
        self
    }
}
