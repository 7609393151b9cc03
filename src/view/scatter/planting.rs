//! Where each object stands.

use super::{Scatter, pattern};
use crate::base::{Progress, fold, hash, saturated, unit};
use crate::landform::rules::{Places, Rule, Selector};
use crate::terrain::{Channel, Field, Grid, Terrain, Water};
use crate::view::Look;
use crate::view::weights::Weights;
use anyhow::Result;
use glam::{DVec2, DVec3, I64Vec2, IVec2, Quat, Vec2, Vec3};
use rayon::prelude::*;
use std::ops::Range;

/// Chunks are placed this many at a time, so that an export needs little memory.
const BATCH: usize = 512;
/// Nothing stands lower than this above water, in metres.
const DRY_FOOT: f32 = 0.15;
/// An object keeps this share of its radius from a road or a pad, but at most this many cells.
const CLEARANCE: f64 = 0.7;
const MOST_CLEARANCE: f64 = 64.0;
/// More of a road, a pad or a hole than this keeps it off.
const TRACE: f32 = 0.02;
/// The share of the circle around a model that it hides from above.
const FULLNESS: f32 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// On the ground.
    pub position: DVec3,
    /// In degrees, clockwise from above.
    pub yaw: f32,
    pub scale: f32,
    pub up: Vec3,
}

impl Object {
    pub fn rotation(&self) -> Quat {
        (Quat::from_rotation_arc(Vec3::Y, self.up) * Quat::from_rotation_y(-self.yaw.to_radians())).normalize()
    }
}

/// A snapshot, which can tell where its objects may differ from an earlier one's.
#[derive(Clone)]
pub struct Planting {
    grid: Grid,
    ground: Field,
    water: Water,
    paved: Field,
    levelled: Field,
    holes: Field,
    /// Only if a rule reads a material.
    weights: Option<Weights>,
    kinds: Vec<Kind>,
}

#[derive(Clone)]
struct Kind {
    scatter: Scatter,
    selector: Selector,
    planted: Field,
    /// In cells.
    clearance: i32,
    /// Its colour from afar, and how much ground its objects hide for each square metre where it is densest.
    colour: Vec3,
    cover: f32,
}

impl Planting {
    pub fn new(terrain: &Terrain, look: &Look) -> Self {
        let grid = *terrain.grid();
        let kind = |(index, scatter): (usize, &Scatter)| {
            let (shape, planted) = (look.shape(scatter), terrain.channel_or_zeros(Channel::Planted(index)));
            let radius = f64::from(shape.radius) * scatter.size[0].midpoint(scatter.size[1]);
            let crowns = std::f64::consts::PI * (radius / scatter.spacing).powi(2) * Self::PLACES_A_SQUARE;
            Kind {
                scatter: scatter.clone(),
                selector: look.selector(&scatter.rules, terrain, Some(&planted)),
                planted,
                clearance: (CLEARANCE * radius / grid.cell().min_element()).min(MOST_CLEARANCE).round() as i32,
                colour: shape.colour * DVec3::from(scatter.tint).as_vec3(),
                cover: if shape.is_low() { 0.0 } else { FULLNESS * crowns as f32 },
            }
        };
        let reads_a_material =
            look.scatters.iter().flat_map(|scatter| &scatter.rules).any(|rule: &Rule| rule.material().is_some());
        Self {
            grid,
            ground: terrain.surface().clone(),
            water: terrain.water(),
            paved: terrain.channel_or_zeros(Channel::Paved),
            levelled: terrain.channel_or_zeros(Channel::Levelled),
            holes: terrain.channel_or_zeros(Channel::Holes),
            weights: reads_a_material.then(|| Weights::new(terrain, look)),
            kinds: look.scatters.iter().enumerate().map(kind).collect(),
        }
    }

    /// About how many places there are in a square whose side is the spacing.
    pub const PLACES_A_SQUARE: f64 = 0.66;

    /// Whether its objects can differ from `old`'s only around where its [`Planting::fields`] do.
    pub fn is_like(&self, old: &Self) -> bool {
        let is_same = |(new, old): (&Kind, &Kind)| {
            new.scatter == old.scatter
                && new.selector.is_like(&old.selector)
                && new.colour == old.colour
                && new.cover == old.cover
        };
        self.grid == old.grid
            && self.water.sea == old.water.sea
            && self.kinds.len() == old.kinds.len()
            && self.kinds.iter().zip(&old.kinds).all(is_same)
            && self.weights.as_ref().zip(old.weights.as_ref()).is_none_or(|(new, old)| new.is_like(old))
    }

    /// What it reads, each with how many vertices away.
    pub fn fields(&self) -> Vec<(&Field, usize)> {
        let clearance = self.kinds.iter().map(|kind| kind.clearance as usize).max().unwrap_or(0);
        let mut fields = vec![(&self.ground, 1), (&self.paved, clearance), (&self.levelled, clearance)];
        fields.extend([&self.water.level, &self.water.shore, &self.holes].map(|field| (field, 0)));
        fields.extend(self.kinds.iter().flat_map(|kind| kind.selector.fields().chain([(&kind.planted, 0)])));
        fields.extend(self.weights.iter().flat_map(Weights::fields));
        fields
    }

    pub fn kinds(&self) -> usize {
        self.kinds.len()
    }

    /// The side of the squares in which a kind is placed, in metres.
    pub fn chunk_side(&self, kind: usize) -> f64 {
        self.kinds[kind].scatter.spacing * pattern::SIDE as f64
    }

    /// The x and z of a chunk's north-west corner.
    pub fn chunk_corner(&self, kind: usize, chunk: I64Vec2) -> DVec2 {
        let scatter = &self.kinds[kind].scatter;
        let shift = DVec2::new(unit(hash(fold(scatter.seed), 1)).into(), unit(hash(fold(scatter.seed), 2)).into());
        DVec2::from(scatter.origin) + (chunk.as_dvec2() + shift) * self.chunk_side(kind)
    }

    /// The first and the last of a kind's chunks that touch a box, each way.
    pub fn chunks(&self, kind: usize, [low, high]: [DVec2; 2]) -> [I64Vec2; 2] {
        let first = self.chunk_corner(kind, I64Vec2::ZERO);
        [low, high].map(|at| ((self.grid.nearest(at) - first) / self.chunk_side(kind)).floor().as_i64vec2())
    }

    /// How much of a kind the rules and the brush ask for at each place.
    fn wanted(&self, kind: &Kind, places: &Places, weights: &[Vec<f32>]) -> Vec<f32> {
        let Scatter { density, on_roads, on_pads, on_holes, in_water, .. } = kind.scatter;
        let mut shares = kind.selector.shares(places, weights);
        shares.iter_mut().for_each(|share| *share *= density as f32);
        if !places.are_all_zero(&kind.planted, 0) {
            shares
                .iter_mut()
                .zip(places.read(&kind.planted))
                .for_each(|(share, planted)| *share = saturated(*share + planted));
        }
        let mut keep_off = |values: Vec<f32>, limit: f32| {
            shares.iter_mut().zip(values).for_each(|(share, value)| *share = if value > limit { 0.0 } else { *share });
        };
        for (field, is_allowed, clearance) in [
            (&self.paved, on_roads, kind.clearance),
            (&self.levelled, on_pads, kind.clearance),
            (&self.holes, on_holes, 0),
        ] {
            if !is_allowed && !places.are_all_zero(field, clearance as usize) {
                let shifts = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y]
                    .into_iter()
                    .take(if clearance > 0 { 5 } else { 1 });
                shifts.for_each(|shift| keep_off(places.read_beside(field, shift * clearance), TRACE));
            }
        }
        if !in_water && (self.water.sea.is_some() || !places.are_all_zero(&self.water.shore, 0)) {
            keep_off(places.depths(&self.water, &self.ground), -DRY_FOOT);
        }
        shares
    }

    /// For each of `kinds`, the part of the numbers from 0 to 1 that it takes at each place: its start and its length.
    /// Kinds that have the same places take parts that follow each other.
    fn parts(&self, kinds: &[usize], places: &Places) -> Vec<[Vec<f32>; 2]> {
        let weights = self.weights.as_ref().map_or_else(Vec::new, |weights| weights.at(places));
        let pattern = |kind: usize| {
            let Scatter { spacing, seed, origin, .. } = self.kinds[kind].scatter;
            (spacing, seed, origin)
        };
        let is_needed = |other: usize| kinds.iter().any(|kind| pattern(*kind) == pattern(other));
        let wanted: Vec<Vec<f32>> = self
            .kinds
            .iter()
            .enumerate()
            .map(|(index, kind)| if is_needed(index) { self.wanted(kind, places, &weights) } else { Vec::new() })
            .collect();
        let part = |&kind: &usize| {
            let (mut starts, mut totals) = (vec![0.0; places.count()], vec![0.0f32; places.count()]);
            for other in (0..self.kinds.len()).filter(|other| pattern(*other) == pattern(kind)) {
                if other == kind {
                    starts.copy_from_slice(&totals);
                }
                totals.iter_mut().zip(&wanted[other]).for_each(|(total, share)| *total += share);
            }
            [&starts, &wanted[kind]]
                .map(|values| values.iter().zip(&totals).map(|(value, total)| value / total.max(1.0)).collect())
        };
        kinds.iter().map(part).collect()
    }

    /// The share of its places that a kind takes, at each of `places`.
    pub fn densities(&self, kind: usize, places: &Places) -> Vec<f32> {
        let [_, lengths] = self.parts(&[kind], places).swap_remove(0);
        lengths
    }

    /// How much of the ground the objects hide at each place, and their colour.
    pub fn canopy(&self, places: &Places) -> Vec<(f32, Vec3)> {
        let tall: Vec<usize> = (0..self.kinds.len()).filter(|kind| self.kinds[*kind].cover > 0.0).collect();
        let mut sums = vec![(0.0, Vec3::ZERO); places.count()];
        for (kind, [_, densities]) in tall.iter().map(|kind| &self.kinds[*kind]).zip(self.parts(&tall, places)) {
            for ((cover, colour), density) in sums.iter_mut().zip(densities) {
                *cover += density * kind.cover;
                *colour += density * kind.cover * kind.colour;
            }
        }
        // Crowns overlap more as they crowd.
        let hidden = |cover: f32| 1.0 - 1.0 / (1.0 + cover + cover * cover);
        sums.into_iter().map(|(cover, colour)| (hidden(cover), colour / cover.max(1e-9))).collect()
    }

    /// Hands `take` the objects of a kind whose z is in `band`, some chunks at a time, from the north-west.
    pub fn each_batch(
        &self,
        kind: usize,
        band: Range<f64>,
        progress: &Progress,
        mut take: impl FnMut(Vec<Vec<Object>>) -> Result<()>,
    ) -> Result<()> {
        let [first, last] =
            self.chunks(kind, [DVec2::new(-self.grid.width, band.start), DVec2::new(self.grid.width, band.end)]);
        let counts = last - first + 1;
        let count = counts.element_product() as usize;
        for start in (0..count).step_by(BATCH) {
            progress.reach(start, count)?;
            let chunk = |index: usize| first + I64Vec2::new(index as i64 % counts.x, index as i64 / counts.x);
            take(
                (start..count.min(start + BATCH))
                    .into_par_iter()
                    .map(|index| {
                        self.objects(kind, chunk(index))
                            .into_iter()
                            .filter(|object| band.contains(&object.position.z))
                            .collect()
                    })
                    .collect(),
            )?;
        }
        Ok(())
    }

    pub fn objects(&self, kind: usize, chunk: I64Vec2) -> Vec<Object> {
        let scatter = &self.kinds[kind].scatter;
        let (corner, half) = (self.chunk_corner(kind, chunk), self.grid.extent() / 2.0);
        let salt = hash(hash(fold(scatter.seed), chunk.x as u32), chunk.y as u32);
        let candidates =
            (0..).zip(&*pattern::POINTS).map(|(index, point)| (corner + *point * scatter.spacing, hash(salt, index)));
        let (points, dice): (Vec<DVec2>, Vec<u32>) = candidates.filter(|(at, _)| at.abs().cmple(half).all()).unzip();
        let [starts, lengths] = self.parts(&[kind], &Places::points(&self.grid, &points)).swap_remove(0);
        let taken = (0..points.len())
            .filter(|&index| (starts[index]..starts[index] + lengths[index]).contains(&unit(dice[index])));
        let (points, dice): (Vec<DVec2>, Vec<u32>) = taken.map(|index| (points[index], dice[index])).unzip();

        let places = Places::points(&self.grid, &points);
        let heights = places.read(&self.ground);
        let slopes = match scatter.align {
            0.0 => [vec![0.0; points.len()], vec![0.0; points.len()]],
            _ => [places.derive(&self.ground, |at| at.east), places.derive(&self.ground, |at| at.south)],
        };
        let within = |[low, high]: [f64; 2], share: f32| (low + (high - low) * f64::from(share)) as f32;
        let object = |index: usize| {
            let random = |salt: u32| unit(hash(dice[index], salt));
            let lean = (Vec2::new(random(1), random(2)) - 0.5).normalize_or(Vec2::X)
                * tangent(within(scatter.tilt, random(3)));
            let lean = lean - Vec2::new(slopes[0][index], slopes[1][index]) * scatter.align as f32;
            Object {
                position: DVec3::new(points[index].x, heights[index].into(), points[index].y),
                yaw: 360.0 * random(4),
                scale: within(scatter.size, random(5)),
                up: Vec3::new(lean.x, 1.0, lean.y).normalize(),
            }
        };
        (0..points.len()).map(object).collect()
    }
}

/// Of up to 60°, as a ratio of polynomials. The system's own differs from machine to machine in its last bits.
fn tangent(degrees: f32) -> f32 {
    let x = degrees.to_radians();
    x * (105.0 - 10.0 * x * x) / (105.0 - x * x * (45.0 - x * x))
}
