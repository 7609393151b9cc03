//! A square of ground that tiles, and the few ways of shaping one.

use super::Maps;
use crate::base::{hash, saturated, unit};
use crate::formats::Picture;
use glam::{IVec2, Vec2, Vec3};

pub const SIDE: usize = 1024;
const TEXELS: usize = SIDE * SIDE;
/// A hollow is measured against the ground this many texels away.
const CAVITY_REACHES: [i32; 2] = [3, 11];
/// The deviation of a height map. Two and a half of them each way fill its range.
pub const HEIGHT_SPREAD: f32 = 0.2;
const SRGB_STEPS: usize = 4095;

pub struct Swatch {
    /// Linear.
    pub colours: Vec<Vec3>,
    /// In texels.
    pub heights: Vec<f32>,
}

/// How a swatch is turned into maps.
pub struct Finishing {
    /// The colour from afar.
    pub mean: [f32; 3],
    /// How much darker hollows are, for each texel of their depth.
    pub cavity: f32,
    /// The share of its slopes that its normals show. Blades of grass at their full tilt would only sparkle.
    pub tilt: f32,
    /// How boldly it stands up among other materials, from 0 to 1.
    pub relief: f32,
    /// In the hollows, and on the tops.
    pub roughness: [f32; 2],
}

pub fn index(texel: IVec2) -> usize {
    let wrapped = texel & (SIDE as i32 - 1);
    wrapped.y as usize * SIDE + wrapped.x as usize
}

pub fn texel(index: usize) -> IVec2 {
    IVec2::new((index % SIDE) as i32, (index / SIDE) as i32)
}

/// Any thread of the pool may be waiting for a texture, so making one must not wait for them.
fn each<T>(value: impl Fn(usize) -> T) -> Vec<T> {
    (0..TEXELS).map(value).collect()
}

/// Noise with a deviation of about 1. Its largest forms repeat `waves` times each way, and each octave is `gain` of the last.
pub fn noise(waves: [usize; 2], octaves: i32, gain: f32, seed: u32) -> Vec<f32> {
    let mut size = waves;
    let mut values = vec![0.0; size[0] * size[1]];
    let total = (0..octaves).map(|octave| gain.powi(2 * octave)).sum::<f32>().sqrt();
    for octave in 0.. {
        if octave < octaves {
            let (amplitude, salt) = (4.2 * gain.powi(octave) / total, hash(seed, octave as u32));
            values.iter_mut().zip(0..).for_each(|(value, at)| *value += amplitude * (unit(hash(salt, at)) - 0.5));
        }
        if size == [SIDE; 2] {
            break;
        }
        if size[0] < SIDE {
            let mut wider = Vec::with_capacity(2 * values.len());
            values.chunks(size[0]).for_each(|row| double(row, 1, &mut wider));
            values = wider;
            size[0] *= 2;
        }
        if size[1] < SIDE {
            let mut taller = Vec::with_capacity(2 * values.len());
            double(&values, size[0], &mut taller);
            values = taller;
            size[1] *= 2;
        }
    }
    values
}

/// Appends each `run` of values, and after it a cubic's way to the next. The last leads back to the first.
#[inline(always)]
fn double(values: &[f32], run: usize, out: &mut Vec<f32>) {
    let count = values.len() / run;
    let nth = |index: usize| &values[(index & (count - 1)) * run..][..run];
    for index in 0..count {
        let [before, from, to, after] = [count - 1, 0, 1, 2].map(|step| nth(index + step));
        out.extend_from_slice(from);
        out.extend((0..run).map(|i| (9.0 * (from[i] + to[i]) - before[i] - after[i]) / 16.0));
    }
}

/// The outline of a stone, which is 1 across its radius.
pub struct Outline([Vec2; 7]);

impl Outline {
    /// `stretch` draws it out along the first axis, which is then turned by `angle`.
    pub fn new(rng: &mut fastrand::Rng, stretch: f32, angle: f32) -> Self {
        let first = 7.0 * rng.f32();
        Self(std::array::from_fn(|side| {
            let normal = Vec2::from_angle((first + side as f32 + 0.8 * rng.f32()) * std::f32::consts::TAU / 7.0);
            Vec2::from_angle(angle).rotate(normal * Vec2::new(1.0, stretch)) * (1.15 + 0.5 * rng.f32())
        }))
    }

    /// 0 in the middle, and 1 on the edge.
    #[inline(always)]
    pub fn reach(&self, offset: Vec2) -> f32 {
        self.0.iter().fold(0.0, |most, side| crate::base::greater(most, side.dot(offset)))
    }
}

impl Swatch {
    pub fn new(ground: impl Fn(usize) -> (Vec3, f32)) -> Self {
        let (colours, heights) = (0..TEXELS).map(ground).unzip();
        Self { colours, heights }
    }

    /// Lays a thing over what is lower. `thing` gives its colour and height at an offset in `radii`, if it is there.
    #[inline(always)]
    pub fn lay(&mut self, centre: Vec2, radii: Vec2, thing: impl Fn(Vec2) -> Option<(Vec3, f32)>) {
        let (low, high) = ((centre - radii).floor().as_ivec2(), (centre + radii).ceil().as_ivec2());
        let scale = radii.max_element().recip();
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                let at = IVec2::new(x, y);
                if let Some((colour, height)) = thing((at.as_vec2() - centre) * scale) {
                    self.put(at, colour, height, 1.0);
                }
            }
        }
    }

    /// Covers this `share` of a texel, unless that is higher.
    #[inline(always)]
    pub fn put(&mut self, texel: IVec2, colour: Vec3, height: f32, share: f32) {
        let at = index(texel);
        if height > self.heights[at] {
            self.colours[at] = self.colours[at].lerp(colour, share);
            self.heights[at] += (height - self.heights[at]) * share;
        }
    }

    pub fn finish(&self, finishing: &Finishing) -> Maps {
        let beside = |at: usize, step: IVec2| self.heights[index(texel(at) + step)];
        let colours = each(|at| {
            let around = |reach: i32| [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y].map(|way| beside(at, way * reach));
            let depth = CAVITY_REACHES.map(around).as_flattened().iter().sum::<f32>() / 8.0 - self.heights[at];
            self.colours[at].max(Vec3::ZERO) * (1.0 - finishing.cavity * depth).clamp(0.3, 1.3)
        });
        let samples = || (0..TEXELS).step_by(61);
        let count = samples().len() as f32;
        let gain = Vec3::from(finishing.mean) / (samples().map(|at| colours[at]).sum::<Vec3>() / count);
        let middle = samples().map(|at| self.heights[at]).sum::<f32>() / count;
        let deviation = (samples().map(|at| (self.heights[at] - middle).powi(2)).sum::<f32>() / count).sqrt();
        let standing = |at: usize| (self.heights[at] - middle) / deviation * HEIGHT_SPREAD;
        let byte = |share: f32| (saturated(share) * 255.0 + 0.5) as u8;
        let encoded = |step: usize| byte(1.055 * (step as f32 / SRGB_STEPS as f32).powf(1.0 / 2.4) - 0.055);
        let srgb: Vec<u8> = (0..=SRGB_STEPS).map(encoded).collect();
        let colour = each(|at| {
            let [red, green, blue] =
                (colours[at] * gain).to_array().map(|part| srgb[(saturated(part) * SRGB_STEPS as f32) as usize]);
            [red, green, blue, byte(0.5 + finishing.relief * standing(at))]
        });
        let relief = each(|at| {
            let [east, south] =
                [IVec2::X, IVec2::Y].map(|way| (beside(at, way) - beside(at, -way)) * finishing.tilt / 2.0);
            let normal = Vec3::new(-east, -south, 1.0).normalize() * 0.5 + 0.5;
            let [low, high] = finishing.roughness;
            [byte(normal.x), byte(normal.y), byte(crate::base::lerp(low, high, saturated(0.5 + standing(at)))), 255]
        });
        let picture = |pixels| Picture { width: SIDE, height: SIDE, pixels };
        Maps { colour: picture(colour), relief: picture(relief) }
    }
}
