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

/// Gradient noise, from about -0.7 to 0.7.
#[inline(always)]
pub fn gradient(x: f32, z: f32, seed: u32) -> f32 {
    let ((x0, u), (z0, v)) = (split(x, 0), split(z, 1));
    let (x1, z0, z1) = (x0.wrapping_add(PRIMES[0]), z0 ^ seed, z0.wrapping_add(PRIMES[1]) ^ seed);
    let (nw, ne, sw, se) = (corner(x0, z0), corner(x1, z0), corner(x0, z1), corner(x1, z1));
    let (across, down) = (fade(u), fade(v));
    let north = lerp(nw.0 * u + nw.1 * v, ne.0 * (u - 1.0) + ne.1 * v, across);
    let south = lerp(sw.0 * u + sw.1 * (v - 1.0), se.0 * (u - 1.0) + se.1 * (v - 1.0), across);
    lerp(north, south, down)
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

impl Points {
    #[inline(always)]
    pub fn scaled(mut self, by: f32) -> Self {
        for c in 0..TILE {
            (self.x[c], self.z[c]) = (self.x[c] * by, self.z[c] * by);
        }
        self
    }

    /// Sums octaves. `layer` gets a place, a seed and a value to carry to the next octave, which starts at 1.
    #[inline(always)]
    pub fn sum(mut self, octaves: Octaves, layer: impl Fn(f32, f32, u32, &mut f32) -> f32) -> Row {
        let (mut total, mut carried, mut amplitude) = ([0.0; TILE], [1.0; TILE], 1.0);
        self = self.scaled(0.5);
        for octave in 0..octaves.count {
            let seed = hash(octaves.seed, octave);
            let shift = (unit(seed), unit(seed.rotate_left(16)));
            for c in 0..TILE {
                // Each octave is twice as fine and turned by 37°, so that no lattice lines up with another or the grid.
                let (x, z) = (self.x[c], self.z[c]);
                (self.x[c], self.z[c]) = (1.6 * x - 1.2 * z + shift.0, 1.2 * x + 1.6 * z + shift.1);
                total[c] += amplitude * layer(self.x[c], self.z[c], seed, &mut carried[c]);
            }
            amplitude *= octaves.gain;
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
                (self.x[c], self.z[c]) = (self.x[c] + amount * east[c], self.z[c] + amount * south[c]);
            }
        }
        self
    }
}
