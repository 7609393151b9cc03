//! The built-in plants and the rock, each made at every level of detail.
//!
//! Leaves take their normals from the crown as a whole and darken towards its heart, so few triangles look like many.

use super::{LEVELS, Shape};
use crate::base::{hash, lerp, unit};
use crate::formats::model::{Model, Vertex};
use glam::{Vec2, Vec3, vec3};
use std::f32::consts::TAU;
use std::sync::OnceLock;

pub const BUILT_IN_MODELS: [&str; 5] = ["conifer", "broadleaf", "bush", "rock", "grass"];

const BARK: Vec3 = vec3(0.068, 0.053, 0.04);
const NEEDLES: Vec3 = vec3(0.026, 0.046, 0.022);
const LEAVES: Vec3 = vec3(0.05, 0.078, 0.024);
const SCRUB: Vec3 = vec3(0.052, 0.068, 0.028);
const STONE: Vec3 = vec3(0.135, 0.128, 0.118);
const BLADES: Vec3 = vec3(0.088, 0.112, 0.036);
/// The turn from each of a spiral's points to the next, which spreads them evenly.
const GOLDEN_ANGLE: f32 = 2.399_963;
/// Stems go on this far below the origin, as a share of the height, so that they reach the ground on a slope.
const ROOT: f32 = 0.06;

impl Shape {
    /// With any other name it is the first.
    pub fn built_in(name: &str) -> &'static Self {
        static MADE: [OnceLock<Shape>; BUILT_IN_MODELS.len()] = [const { OnceLock::new() }; _];
        const MAKERS: [fn(usize) -> Model; BUILT_IN_MODELS.len()] = [conifer, broadleaf, bush, rock, grass];
        let index = BUILT_IN_MODELS.iter().position(|known| *known == name).unwrap_or(0);
        MADE[index].get_or_init(|| Self::new(std::array::from_fn(MAKERS[index]), Vec::new()))
    }
}

/// Random numbers that are the same on every machine.
struct Dice(u32);

impl Dice {
    fn within(&mut self, low: f32, high: f32) -> f32 {
        self.0 += 1;
        lerp(low, high, unit(hash(self.0, 7)))
    }

    fn direction(&mut self) -> Vec3 {
        let y = self.within(-1.0, 1.0);
        outward(self.within(0.0, TAU)) * (1.0 - y * y).sqrt() + Vec3::Y * y
    }
}

fn outward(angle: f32) -> Vec3 {
    let Vec2 { x, y } = Vec2::from_angle(angle);
    vec3(x, 0.0, y)
}

/// A tapering stem from one point to another.
fn stem(model: &mut Model, [from, to]: [Vec3; 2], [thick, thin]: [f32; 2], sides: usize) {
    let (across, aside) = (to - from).normalize().any_orthonormal_pair();
    let corner = |side: usize, end: Vec3, radius: f32| {
        let turn = Vec2::from_angle(side as f32 * TAU / sides as f32);
        let normal = across * turn.x + aside * turn.y;
        Vertex { position: end + normal * radius, normal, colour: BARK, ..Vertex::default() }
    };
    for side in 0..sides {
        model.add_triangle([corner(side, from, thick), corner(side + 1, from, thick), corner(side, to, thin)]);
        if thin > 0.0 {
            model.add_triangle([corner(side + 1, from, thick), corner(side + 1, to, thin), corner(side, to, thin)]);
        }
    }
}

/// A triangle of foliage, whose corners are given coordinates that span this many leaflets across and along it.
fn sprig(model: &mut Model, [left, right, tip]: [Vertex; 3], [across, along]: [f32; 2]) {
    let at = |vertex: Vertex, u: f32, v: f32| Vertex { uv: Vec2::new(u * across, v * along), ..vertex };
    model.add_triangle([at(left, -0.5, 0.0), at(right, 0.5, 0.0), at(tip, 0.0, 1.0)]);
}

fn conifer(level: usize) -> Model {
    const HEIGHT: f32 = 19.0;
    const SKIRT: f32 = 2.4;
    const RADIUS: f32 = 3.3;
    let (mut model, mut dice) = (Model::default(), Dice(100));
    let radius_at = |y: f32| RADIUS * ((HEIGHT - y) / (HEIGHT - SKIRT)).clamp(0.0, 1.0).powf(0.85) + 0.12;
    let needle = |position: Vec3, tone: f32| {
        let out = position.with_y(0.0);
        let shade =
            lerp(0.4, 1.15, (out.length() / radius_at(position.y)).min(1.0)) * lerp(0.7, 1.2, position.y / HEIGHT);
        let normal = (out.normalize_or_zero() + Vec3::Y * 0.65).normalize();
        Vertex { position, normal, colour: NEEDLES * shade * tone, is_foliage: true, ..Vertex::default() }
    };
    let cone = |model: &mut Model, [foot, tip]: [f32; 2], radius: f32, sides: usize, [rim, top]: [f32; 2]| {
        let around = |side: f32| outward(side * TAU / sides as f32 + foot);
        for side in (0..sides).map(|side| side as f32) {
            let [first, second] = [side, side + 1.0].map(|side| needle(around(side) * radius + Vec3::Y * foot, rim));
            model.add_triangle([second, first, needle(around(side + 0.5) * 0.02 + Vec3::Y * tip, top)]);
        }
    };
    match level {
        3 => cone(&mut model, [1.0, HEIGHT], RADIUS * 1.1, 4, [0.8, 2.4]),
        2 => {
            for (foot, tip) in [(1.6, 10.0), (5.8, 13.5), (9.8, 16.5), (13.6, HEIGHT)] {
                cone(&mut model, [foot, tip], radius_at(foot), 5, [0.95, 1.5]);
            }
        }
        _ => cone(&mut model, [SKIRT + 0.8, HEIGHT], RADIUS * [0.3, 0.5][level], 6, [0.8, 1.9]),
    }
    if level < 3 {
        stem(&mut model, [Vec3::NEG_Y * ROOT * HEIGHT, Vec3::Y * HEIGHT * 0.8], [0.3, 0.0], [7, 4, 3][level]);
    }
    let (branches, sprays) = [(150, 6), (84, 0), (0, 0), (0, 0)][level];
    for branch in 0..branches {
        let y = SKIRT + 0.6 + (HEIGHT - SKIRT - 1.0) * (branch as f32 / branches as f32).powf(1.1);
        let out = outward(branch as f32 * GOLDEN_ANGLE + dice.within(-0.4, 0.4));
        let (aside, length, tone) = (out.cross(Vec3::Y), radius_at(y) * dice.within(0.7, 1.15), dice.within(0.8, 1.2));
        // Low branches droop, and every tip turns up.
        let droop = lerp(0.6, -0.25, y / HEIGHT) + dice.within(-0.1, 0.1);
        let along = |t: f32| out * length * t + Vec3::Y * (y - length * (droop * t - 0.2 * t * t));
        for side in [aside, -aside] {
            if sprays == 0 {
                let wing = along(0.55) + (side * 0.42 - Vec3::Y * 0.3) * length;
                model.add_triangle([along(0.0), along(1.0), wing].map(|at| needle(at, tone)));
            }
            for spray in 0..sprays {
                let t = 0.16 + 0.72 * spray as f32 / (sprays - 1) as f32;
                let reach = length * (0.42 - 0.26 * t) * dice.within(0.75, 1.25);
                let tip = along(t + 0.2) + (side - Vec3::Y * dice.within(0.2, 1.1)) * reach;
                sprig(
                    &mut model,
                    [needle(along(t - 0.09), tone), needle(along(t + 0.15), tone), needle(tip, 1.25 * tone)],
                    [13.0, 3.5],
                );
            }
        }
    }
    model
}

/// The triangles of an octahedron on the unit sphere, each split into four this many times.
fn sphere(splits: usize) -> Vec<[Vec3; 3]> {
    let side = |index: usize| outward(index as f32 * TAU / 4.0);
    let octahedron =
        (0..4).flat_map(|index| [[Vec3::Y, side(index + 1), side(index)], [Vec3::NEG_Y, side(index), side(index + 1)]]);
    let split = |[a, b, c]: [Vec3; 3]| {
        let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
        [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
    };
    (0..splits).fold(octahedron.collect(), |triangles: Vec<_>, _| triangles.into_iter().flat_map(split).collect())
}

/// The triangles of an icosahedron about the unit sphere, but for its underside. No fewer look round from afar.
fn dome() -> Vec<[Vec3; 3]> {
    let corner =
        |step: usize| outward(step as f32 * TAU / 10.0) + Vec3::Y * if step.is_multiple_of(2) { 0.5 } else { -0.55 };
    let faces = |step: usize| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|next| corner(step + next));
        [[Vec3::Y, c, a], [a, c, b], [c, d, b]]
    };
    (0..10).step_by(2).flat_map(faces).collect()
}

/// An ellipsoid of clumps of leaves.
struct Crown {
    centre: Vec3,
    radii: Vec3,
    colour: Vec3,
    clumps: usize,
    /// A leaf's length, as a share of its clump's radius.
    leaf: f32,
}

impl Crown {
    /// Returns the middle of each clump.
    fn grow(&self, model: &mut Model, level: usize) -> Vec<Vec3> {
        let foliage = |position: Vec3, clump: Vec3, tone: f32| {
            let inside = (position - self.centre) / self.radii;
            let shade = lerp(0.4, 1.05, inside.length_squared().min(1.0)) * (0.9 + 0.25 * inside.y.clamp(-1.0, 1.0));
            let normal = (inside + 0.7 * (position - clump).normalize_or_zero() + 0.25 * Vec3::Y).normalize_or(Vec3::Y);
            Vertex { position, normal, colour: self.colour * shade * tone, is_foliage: true, ..Vertex::default() }
        };
        let blob = |model: &mut Model, middle: Vec3, radii: Vec3, tone: f32, turn: f32| {
            let turn = glam::Quat::from_rotation_y(turn) * glam::Quat::from_rotation_x(turn.sin() * 0.7);
            for triangle in if level == 0 { sphere(0) } else { dome() } {
                model.add_triangle(triangle.map(|corner| foliage(middle + turn * corner * radii, middle, tone)));
            }
        };
        if level == LEVELS - 1 {
            blob(model, self.centre, self.radii, 0.8, 0.0);
            return Vec::new();
        }
        let clumps = [self.clumps, self.clumps / 2, 4][level];
        let (mut dice, mut middles) = (Dice(200), Vec::new());
        let radius = self.radii.x * (3.4 / clumps as f32).sqrt().min(0.72);
        for clump in 0..clumps {
            let y = 1.0 - 1.55 * (clump as f32 + 0.4) / clumps as f32;
            let direction = outward(clump as f32 * GOLDEN_ANGLE) * (1.0 - y * y).sqrt() + Vec3::Y * y;
            let middle = self.centre + direction * (self.radii - 0.8 * radius) * dice.within(0.75, 1.2);
            let tone = dice.within(0.82, 1.18);
            blob(
                model,
                middle,
                Vec3::splat(radius * [0.6, 0.68, 1.0][level]),
                tone * [0.55, 0.8, 0.85][level],
                clump as f32,
            );
            for _ in 0..[84, 28, 0][level] {
                let at = middle
                    + (dice.direction() + 0.35 * direction).normalize_or(Vec3::Y)
                        * radius
                        * dice.within(0.6, 1.1)
                        * vec3(1.0, 0.8, 1.0);
                let facing = ((at - middle) / radius + Vec3::Y * 0.5 + dice.direction()).normalize_or(Vec3::Y);
                let along = facing.cross(dice.direction()).normalize_or(Vec3::X) * radius * self.leaf * 1.25;
                let (across, tone) = (facing.cross(along) * 0.6, tone * dice.within(0.8, 1.25));
                sprig(
                    model,
                    [at - 0.5 * along + across, at - 0.5 * along - across, at + along]
                        .map(|at| foliage(at, middle, tone)),
                    [5.0, 3.5],
                );
            }
            middles.push(middle);
        }
        middles
    }
}

fn broadleaf(level: usize) -> Model {
    let mut model = Model::default();
    let crown = Crown { centre: Vec3::Y * 9.2, radii: vec3(5.4, 6.0, 5.4), colour: LEAVES, clumps: 30, leaf: 0.25 };
    let clumps = crown.grow(&mut model, level);
    let fork = vec3(0.15, 4.2, -0.1);
    match level {
        0 | 1 => stem(&mut model, [Vec3::NEG_Y * ROOT * 15.0, fork], [0.46, 0.3], [7, 4][level]),
        2 => stem(&mut model, [Vec3::NEG_Y * ROOT * 15.0, crown.centre], [0.6, 0.0], 3),
        _ => {}
    }
    for clump in clumps.into_iter().step_by(2).take([15, 5, 0, 0][level]) {
        stem(&mut model, [fork - Vec3::Y * 0.6, clump], [0.22, 0.0], 3);
    }
    model
}

fn bush(level: usize) -> Model {
    let mut model = Model::default();
    Crown { centre: Vec3::Y * 0.55, radii: vec3(1.25, 1.15, 1.25), colour: SCRUB, clumps: 14, leaf: 0.22 }
        .grow(&mut model, level);
    model
}

/// A ball that random planes have cut faces into.
fn rock(level: usize) -> Model {
    let (mut model, mut dice) = (Model::default(), Dice(300));
    let faces: Vec<(Vec3, f32)> = (0..18).map(|_| (dice.direction(), dice.within(0.62, 0.9))).collect();
    let place = |direction: Vec3| {
        let distance =
            faces.iter().map(|(normal, offset)| offset / normal.dot(direction).max(1e-3)).fold(1.1, f32::min);
        direction * distance * vec3(1.45, 1.0, 1.1) * [1.0, 1.0, 1.05, 1.1][level] + Vec3::Y * 0.25
    };
    let ball = if level < LEVELS - 1 { sphere(LEVELS - 1 - level) } else { dome() };
    for triangle in ball {
        let corners @ [a, b, c] = triangle.map(Vec3::normalize).map(place);
        let flat = (b - a).cross(c - a).normalize_or(Vec3::Y);
        model.add_triangle(corners.map(|position| Vertex {
            position,
            normal: (flat + 0.5 * position.normalize()).normalize(),
            colour: STONE * (0.8 + 0.3 * position.y.clamp(-0.3, 1.0)),
            ..Vertex::default()
        }));
    }
    model
}

fn grass(level: usize) -> Model {
    let (mut model, mut dice) = (Model::default(), Dice(400));
    let (blades, half) = [(44, 0.006), (18, 0.012), (7, 0.03), (3, 0.07)][level];
    for blade in 0..blades {
        let foot = outward(blade as f32 * GOLDEN_ANGLE) * 0.3 * ((blade as f32 + 0.5) / blades as f32).sqrt();
        let (lean, height) = (outward(dice.within(0.0, TAU)), dice.within(0.2, 0.5));
        let (aside, bend) = (lean.cross(Vec3::Y) * half, dice.within(0.15, 0.7));
        let colour = BLADES * vec3(dice.within(0.75, 1.35), dice.within(0.9, 1.15), 1.0);
        let at = |t: f32, side: f32| Vertex {
            position: foot + aside * side + (Vec3::Y * (t - ROOT) + lean * bend * t * t) * height,
            normal: (Vec3::Y + 0.35 * lean).normalize(),
            colour: colour * lerp(0.6, 1.3, t),
            is_foliage: true,
            ..Vertex::default()
        };
        let knee = if level == 0 { 0.6 } else { 0.0 };
        model.add_triangle([at(knee, -1.0), at(knee, 1.0), at(1.0, 0.0)]);
        if level == 0 {
            model.add_triangle([at(0.0, -1.0), at(0.0, 1.0), at(knee, 1.0)]);
            model.add_triangle([at(0.0, -1.0), at(knee, 1.0), at(knee, -1.0)]);
        }
    }
    model
}
