//! What each built-in texture is made of. Lengths are texels, and only the ratios of colours matter.
//!
//! None has large forms of colour, since those are what show a repeat. The shaders add them.

use super::swatch::{Outline, SIDE, Swatch, index, noise, texel};
use crate::base::{lesser, smoothstep};
use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3, vec3};
use std::f32::consts::TAU;

fn anywhere(rng: &mut Rng) -> Vec2 {
    Vec2::new(rng.f32(), rng.f32()) * SIDE as f32
}

fn signed(rng: &mut Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

/// Strews stones, half sunk in what is there. Most are near the least of `radii`.
fn strew(swatch: &mut Swatch, count: usize, radii: [f32; 2], colour: Vec3, seed: u64) {
    let (ground, rng) = (swatch.heights.clone(), &mut Rng::with_seed(seed));
    for _ in 0..count {
        let (centre, radius) = (anywhere(rng), radii[0] * (radii[1] / radii[0]).powf(rng.f32().powi(4)));
        let (stretch, angle) = (1.0 + 0.6 * rng.f32(), TAU * rng.f32());
        let outline = Outline::new(rng, stretch, angle);
        let own = colour * (0.65 + 0.8 * rng.f32().powi(2)) * (1.0 + signed(rng) * vec3(0.1, 0.0, -0.12));
        let tilt = Vec2::new(signed(rng), signed(rng)) * 0.25;
        let foot = ground[index(centre.as_ivec2())] + 0.25 * radius * rng.f32();
        swatch.lay(centre, Vec2::splat(1.2 * radius), |offset| {
            let inside = 1.0 - outline.reach(offset);
            (inside > 0.0).then(|| (own, foot + radius * lesser(1.1 * inside, 0.35 + 0.15 * inside + tilt.dot(offset))))
        });
    }
}

/// Roughens all that is there, stones too.
fn grit(swatch: &mut Swatch, height: f32, tone: f32, seed: u32) {
    for ((own, colour), grain) in swatch.heights.iter_mut().zip(&mut swatch.colours).zip(noise([128; 2], 4, 0.9, seed))
    {
        *own += height * grain;
        *colour *= 1.0 + tone * grain;
    }
}

pub fn sand() -> Swatch {
    let (bends, calm, tones) = (noise([8, 16], 3, 0.4, 1), noise([8; 2], 2, 0.5, 2), noise([16; 2], 5, 0.8, 3));
    let mut swatch = Swatch::new(|at| {
        let phase = texel(at).dot(IVec2::new(11, 29)) as f32 / SIDE as f32 + 0.42 * bends[at];
        // A ripple rises gently, and drops steeply in the lee.
        let along = phase - phase.floor();
        let ripple = (lesser(smoothstep(-0.1, 0.75, along), smoothstep(1.05, 0.68, along)) - 0.5)
            * smoothstep(-2.0, 0.8, calm[at]);
        (Vec3::ONE + tones[at] * vec3(0.025, 0.03, 0.04) + 0.06 * ripple, 2.6 * ripple + 0.45 * tones[at])
    });
    strew(&mut swatch, 500, [0.9, 3.0], vec3(0.7, 0.75, 0.9), 4);
    grit(&mut swatch, 0.1, 0.055, 5);
    swatch
}

pub fn grass() -> Swatch {
    const TUFTS: usize = 9000;
    const BLADES: usize = 20;
    let (lush, dry) = (noise([16; 2], 3, 0.8, 6), noise([16; 2], 4, 0.9, 7));
    let mut swatch = Swatch::new(|at| (vec3(0.75, 0.45, 0.55) * (1.0 + 0.15 * dry[at]), 1.2 * lush[at]));
    let rng = &mut Rng::with_seed(8);
    for _ in 0..TUFTS {
        let root = anywhere(rng);
        let at = index(root.as_ivec2());
        let (size, lean) =
            ((15.0 + 3.0 * lush[at]) * (0.6 + 0.8 * rng.f32()), Vec2::new(signed(rng), signed(rng)) * 0.7);
        let tuft = (0.8 + 0.4 * rng.f32()) * (1.0 + (0.45 * dry[at] + signed(rng)) * vec3(0.22, 0.06, 0.05));
        for _ in 0..BLADES {
            let is_straw = rng.f32() < 0.06 + 0.035 * dry[at];
            let colour = if is_straw { vec3(2.5, 1.6, 2.2) } else { tuft } * (0.75 + 0.5 * rng.f32());
            let way = Vec2::from_angle(TAU * rng.f32());
            let (mut place, mut step) = (root + way * 5.0 * rng.f32(), (way + lean).normalize_or(way));
            let (curl, length) = (Vec2::from_angle(0.06 * signed(rng)), size * (0.5 + 0.7 * rng.f32()));
            let rise = 0.32 * size * (0.4 + rng.f32());
            for done in 0..length as usize {
                let along = done as f32 / length;
                let height = 1.2 * lush[at] + rise * along * (1.7 - along) + 0.2;
                let own = colour * (0.6 + 0.7 * along);
                swatch.put(place.as_ivec2(), own, height, 0.9);
                swatch.put((place + step.perp() * 0.8).as_ivec2(), own, height, 0.7 * (1.0 - along));
                step = curl.rotate(step);
                place += step;
            }
        }
    }
    swatch
}

/// Overlapping plates of about this radius, drawn out along the beds.
fn slabs(radius: f32, seed: u64) -> Swatch {
    let rng = &mut Rng::with_seed(seed);
    let mut swatch = Swatch::new(|_| (Vec3::splat(0.9), -0.03 * radius));
    for _ in 0..(1.5 * (SIDE as f32 / radius).powi(2)) as usize {
        let (centre, radius) = (anywhere(rng), radius * (0.5 + 1.3 * rng.f32().powi(2)));
        let (stretch, angle) = (1.5 + rng.f32(), 0.1 + 0.25 * signed(rng));
        let outline = Outline::new(rng, stretch, angle);
        let colour = (1.0 + 0.1 * signed(rng)) * (1.0 + signed(rng) * vec3(0.04, 0.0, -0.05));
        let (top, tilt) = (0.03 + 0.1 * rng.f32(), Vec2::new(0.14 * signed(rng), 0.3 * signed(rng)));
        swatch.lay(centre, Vec2::new(1.1, 0.8) * radius, |offset| {
            let inside = 1.0 - outline.reach(offset);
            (inside > -0.1).then(|| (colour, radius * lesser(0.9 * inside, top + tilt.dot(offset))))
        });
    }
    swatch
}

pub fn rock() -> Swatch {
    let (large, small) = (slabs(105.0, 9), slabs(27.0, 10));
    let bends = [11, 12].map(|seed| noise([16; 2], 6, 0.55, seed));
    let (beds, stains, lichen) = (noise([4, 64], 4, 0.75, 13), noise([32, 8], 5, 0.8, 14), noise([32; 2], 5, 0.85, 15));
    let mut swatch = Swatch::new(|at| {
        let bent = index(texel(at) + (3.5 * Vec2::new(bends[0][at], bends[1][at])).round().as_ivec2());
        let broken = smoothstep(-1.2, 0.8, stains[bent]);
        let height = large.heights[bent] + broken * small.heights[bent] + 0.7 * beds[bent] + 0.6 * bends[1][at];
        let tone = 1.0 + 0.07 * beds[bent] + stains[at] * vec3(0.1, 0.08, 0.055);
        let crust = smoothstep(1.1, 1.7, lichen[at]) * 0.45 + smoothstep(-1.2, -2.0, lichen[at]) * -0.3;
        (large.colours[bent] * small.colours[bent] * tone * (1.0 + crust * vec3(1.0, 1.05, 0.8)), height)
    });
    grit(&mut swatch, 0.22, 0.085, 16);
    swatch
}

pub fn snow() -> Swatch {
    let (drifts, carved) = (noise([8; 2], 5, 0.45, 17), noise([8, 32], 4, 0.45, 18));
    let mut swatch = Swatch::new(|at| {
        let ridge = smoothstep(0.1, 0.7, carved[at]) * smoothstep(-1.0, 1.0, drifts[at]);
        (
            Vec3::ONE + (0.6 * drifts[at] + carved[at] + 2.0 * ridge) * vec3(0.04, 0.032, 0.018),
            3.2 * drifts[at] + 0.8 * carved[at] + 1.3 * ridge,
        )
    });
    grit(&mut swatch, 0.09, 0.03, 19);
    swatch
}

pub fn dirt() -> Swatch {
    let (clods, damp) = (noise([16; 2], 6, 0.62, 20), noise([16; 2], 5, 0.85, 21));
    let mut swatch = Swatch::new(|at| (Vec3::ONE + damp[at] * vec3(0.065, 0.07, 0.08), 1.9 * clods[at]));
    strew(&mut swatch, 11_000, [1.6, 13.0], vec3(1.0, 1.1, 1.25), 22);
    grit(&mut swatch, 0.2, 0.075, 23);
    swatch
}

pub fn gravel() -> Swatch {
    let heaps = noise([16; 2], 3, 0.5, 24);
    let mut swatch = Swatch::new(|at| (vec3(0.75, 0.7, 0.62), 1.5 * heaps[at]));
    strew(&mut swatch, 32_000, [3.5, 26.0], Vec3::ONE, 25);
    grit(&mut swatch, 0.12, 0.06, 26);
    swatch
}

/// Crowns from above. The shaders' finer copies of it pass for undergrowth.
pub fn forest() -> Swatch {
    let mut swatch = Swatch::new(|_| (Vec3::splat(0.5), 0.0));
    let rng = &mut Rng::with_seed(27);
    for _ in 0..520 {
        let (centre, radius) = (anywhere(rng), 22.0 + 26.0 * rng.f32());
        let colour = (0.7 + 0.6 * rng.f32()) * (1.0 + signed(rng) * vec3(0.3, 0.05, -0.05));
        for _ in 0..36 {
            let outward = rng.f32().sqrt();
            let bough = centre + Vec2::from_angle(TAU * rng.f32()) * outward * radius;
            let (size, top) = (radius * (0.16 + 0.14 * rng.f32()), radius * (0.7 - 0.45 * outward * outward));
            swatch.lay(bough, Vec2::splat(size), |offset| {
                let dome = 1.0 - offset.length_squared();
                (dome > 0.0).then(|| (colour * (1.15 - 0.3 * outward), top + 0.5 * size * dome))
            });
        }
    }
    grit(&mut swatch, 0.6, 0.2, 28);
    swatch
}
