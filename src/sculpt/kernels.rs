//! What each brush does to a row of values.

use super::dab::{Dab, Under, press};
use super::soften::Softened;
use super::{Brush, FlattenMode, Stroke, Supplies, stamp};
use crate::base::{fold, greater, hash, lesser};
use crate::landform::noise::{Octaves, Points};
use crate::landform::{Blend, terrace, weather};
use crate::terrain::{Channel, EditTarget, Field, Grid, Raster, Row, TILE, Terrain, height_near};
use anyhow::{Context, Result};
use glam::{DVec2, Mat2, Vec2};

/// What a brush takes from the moment that its stroke begins.
pub struct Kernel {
    /// The first point, and the ground as it was then.
    start: DVec2,
    before: Field,
    tip: Raster,
    material: Option<usize>,
    pressed: u32,
}

/// Moves each value towards its `goal` by the dab's strength and falloff.
#[inline(always)]
fn towards(under: &Under, row: &mut Row, gain: f32, goal: impl Fn(usize, f32) -> f32) {
    for c in 0..TILE {
        row[c] += gain * under.weights[c] * (goal(c, row[c]) - row[c]);
    }
}

/// The x of each vertex in a row, and the row's z, from `origin`.
#[inline(always)]
fn offsets(grid: &Grid, under: &Under, origin: DVec2) -> Points {
    let first = (grid.position(DVec2::new(under.column as f64, under.row as f64)) - origin).as_vec2();
    let (mut x, step) = ([0.0; TILE], grid.cell().x as f32);
    for c in 0..TILE {
        x[c] = first.x + c as i32 as f32 * step;
    }
    Points { x, z: [first.y; TILE] }
}

impl Kernel {
    pub fn new(stroke: &Stroke, terrain: &Terrain, start: DVec2, supplies: &Supplies) -> Result<Self> {
        let tip = match &supplies.stamp {
            Some(heights) => stamp::fit_tip(heights, 2.0 * stroke.radius / terrain.grid().cell().min_element())?,
            None => Raster::filled(2, 2, 0.0),
        };
        // Levelling up to a road is useful, but a copy of one would stay behind when the road is moved.
        let before = if stroke.brush == Brush::Clone { terrain.ground() } else { terrain.surface().clone() };
        Ok(Self { start, before, tip, material: supplies.material, pressed: 0 })
    }

    /// The height when the stroke began, at the nearest place on the terrain.
    fn height_before(&self, grid: &Grid, at: DVec2) -> f32 {
        height_near(grid, &self.before, at) as f32
    }

    pub fn apply(&mut self, stroke: &Stroke, terrain: &mut Terrain, dabs: &[Dab]) -> Result<()> {
        let (grid, falloff) = (*terrain.grid(), stroke.falloff);
        macro_rules! run {
            ($target:expr, $dabs:expr, |$under:ident, $row:ident| $body:expr) => {
                run!($target, $dabs, |_, _| (), |(), $under, $row| $body)
            };
            ($target:expr, $dabs:expr, $prepare:expr, |$prepared:pat_param, $under:ident, $row:ident| $body:expr) => {
                press(
                    terrain,
                    $target,
                    falloff,
                    $dabs,
                    $prepare,
                    #[inline(always)]
                    |$prepared, $under: &Under, $row: &mut Row| $body,
                )
            };
        }
        let sign = if matches!(stroke.brush, Brush::Lower | Brush::Extrude | Brush::Sharpen) { -1.0 } else { 1.0 };
        // These read the ground around each vertex, so each dab must see what the one before left.
        let mut singly = dabs.chunks(1).filter(|dab| !dab[0].rect(&grid).is_empty());
        match stroke.brush {
            Brush::Raise | Brush::Lower => run!(EditTarget::Surface, dabs, |under, row| {
                for c in 0..TILE {
                    row[c] += sign * under.dab.strength * under.weights[c];
                }
            }),
            Brush::Smooth | Brush::Extrude => singly.try_for_each(|dab| {
                let Some(mean) = dab[0].mean(&grid, &terrain.ground()) else { return Ok(()) };
                run!(EditTarget::Surface, dab, |under, row| towards(under, row, sign * under.dab.strength, |_, _| mean))
            }),
            Brush::Blur | Brush::Sharpen => singly.try_for_each(|dab| {
                let soft = Softened::new(&terrain.ground(), dab[0].rect(&grid), stroke.radius / grid.cell());
                // Sharpening compounds, so it is held back to stay in hand.
                let gain = sign * dab[0].strength * if sign * dab[0].strength < 0.0 { 0.15 } else { 1.0 };
                run!(EditTarget::Surface, dab, |_, rect| soft.tile(rect), |tile, under, row| {
                    let goal = soft.row(tile, under.row);
                    towards(under, row, gain, |c, _| goal[c]);
                })
            }),
            Brush::Erode => singly.try_for_each(|dab| {
                let rect = dab[0].rect(&grid).grown(1).clip(grid.all());
                crate::base::memory::require(rect.area() * 32, "this dab")?;
                let mut patch = terrain.ground().read(rect);
                self.pressed += 1;
                weather(&mut patch, grid.cell(), 0.05, 0.5, 0.15, hash(fold(stroke.seed), self.pressed));
                run!(EditTarget::Surface, dab, |under, row| {
                    let goal = patch.row(under.row.clamp(rect.r0, rect.r1 - 1) - rect.r0);
                    let goal =
                        |c: usize, own: f32| goal.get((under.column + c).wrapping_sub(rect.c0)).copied().unwrap_or(own);
                    towards(under, row, under.dab.strength.abs(), goal);
                })
            }),
            Brush::Flatten | Brush::SetHeight | Brush::Ramp => {
                let mode = if stroke.brush == Brush::Flatten { stroke.mode } else { FlattenMode::Both };
                // How far the goal may lie below and above the ground.
                let [cut, fill] =
                    [FlattenMode::Raise, FlattenMode::Lower].map(|only| if mode == only { 0.0 } else { f32::INFINITY });
                run!(
                    EditTarget::Surface,
                    dabs,
                    |dab, _| self.plane(stroke, &grid, dab),
                    |(origin, level, tilt, limits), under, row| {
                        let at = offsets(&grid, under, *origin);
                        let mut goal = [0.0; TILE];
                        for c in 0..TILE {
                            let rise = lesser(greater(tilt.x * at.x[c] + tilt.y * at.z[c], limits[0]), limits[1]);
                            goal[c] = lesser(greater(level + rise, row[c] - cut), row[c] + fill);
                        }
                        towards(under, row, under.dab.strength.abs(), |c, _| goal[c]);
                    }
                )
            }
            Brush::Terrace => {
                let step = stroke.step.unwrap_or(stroke.radius / 5.0).clamp(1e-4, 1e5) as f32;
                run!(EditTarget::Surface, dabs, |under, row| towards(under, row, under.dab.strength.abs(), |_, own| {
                    terrace(own, step)
                }))
            }
            Brush::Noise => {
                let wavelength = stroke.wavelength.unwrap_or(stroke.radius / 2.0).max(grid.cell().max_element());
                let octaves = Octaves { count: 4, gain: 0.45, seed: fold(stroke.seed) };
                run!(EditTarget::Surface, dabs, |under, row| {
                    let mut at = offsets(&grid, under, DVec2::ZERO).scaled(wavelength.recip() as f32);
                    for c in 0..TILE {
                        (at.x[c], at.z[c]) = (at.x[c] * under.dab.mirror.x as f32, at.z[c] * under.dab.mirror.y as f32);
                    }
                    let bumps = at.fbm(octaves);
                    for c in 0..TILE {
                        row[c] += under.dab.strength * under.weights[c] * bumps[c];
                    }
                })
            }
            Brush::Clone => {
                let source = DVec2::from(stroke.source.context("the clone brush needs a `source`")?);
                let (source, start) =
                    (source.clamp(-grid.extent(), grid.extent()), self.start.clamp(-grid.extent(), grid.extent()));
                let shift = |dab: &Dab, _| {
                    let lift =
                        self.height_before(&grid, start * dab.mirror) - self.height_before(&grid, source * dab.mirror);
                    (((source - start) * dab.mirror / grid.cell()).round().as_i64vec2(), lift)
                };
                run!(EditTarget::Surface, dabs, shift, |(shift, lift), under, row| {
                    let mut copy = [0.0; TILE];
                    self.before.read_spaced(
                        under.column as isize + shift.x as isize,
                        under.row as isize + shift.y as isize,
                        1,
                        &mut copy,
                    );
                    towards(under, row, under.dab.strength.abs(), |c, _| copy[c] + lift);
                })
            }
            Brush::Stamp => {
                let last = Vec2::new((self.tip.columns - 1) as f32, (self.tip.rows - 1) as f32);
                let turn = Mat2::from_angle(-stroke.rotation.to_radians() as f32)
                    * (f64::from(last.max_element()) / 2.0 / stroke.radius).min(1e30) as f32;
                let base = |dab: &Dab, _| {
                    stroke.height.map_or_else(|| self.height_before(&grid, dab.centre), |height| height as f32)
                };
                run!(EditTarget::Surface, dabs, base, |base, under, row| {
                    let (at, turn) = (
                        offsets(&grid, under, under.dab.centre),
                        turn * Mat2::from_diagonal(under.dab.mirror.as_vec2()),
                    );
                    let mut relief = [0.0; TILE];
                    for c in (0..TILE).filter(|&c| under.weights[c] > 0.0) {
                        let sample = turn * Vec2::new(at.x[c], at.z[c]) + last / 2.0;
                        relief[c] = under.dab.strength * self.tip.bilinear(sample.x, sample.y);
                    }
                    let base = if stroke.blend == Blend::Add { 0.0 } else { *base };
                    towards(under, row, 1.0, |c, own| stroke.blend.apply(own, base + relief[c]));
                })
            }
            Brush::Erase => {
                run!(EditTarget::Layer, dabs, |under, row| towards(under, row, under.dab.strength.abs(), |_, _| 0.0))
            }
            Brush::Hole => run!(EditTarget::Channel(Channel::Holes), dabs, |under, row| {
                if under.dab.strength != 0.0 {
                    *row = [f32::from(u8::from(under.dab.strength > 0.0)); TILE];
                }
            }),
            Brush::Mask => run!(EditTarget::Channel(Channel::Mask), dabs, |under, row| {
                for c in 0..TILE {
                    row[c] = lesser(greater(row[c] + under.dab.strength * under.weights[c], 0.0), 1.0);
                }
            }),
            Brush::Paint => {
                let chosen = self.material.map(Channel::Paint).filter(|_| stroke.strength > 0.0);
                let others = terrain
                    .channels()
                    .keys()
                    .copied()
                    .filter(|channel| matches!(channel, Channel::Paint(_)) && Some(*channel) != chosen);
                others.chain(chosen).collect::<Vec<_>>().into_iter().try_for_each(|channel| {
                    let goal = f32::from(u8::from(Some(channel) == chosen));
                    run!(EditTarget::Channel(channel), dabs, |under, row| towards(
                        under,
                        row,
                        under.dab.strength.abs(),
                        |_, _| goal
                    ))
                })
            }
        }
    }

    /// The plane that a dab levels to: a place, its height there, its gradient, and the least and most it may rise.
    fn plane(&self, stroke: &Stroke, grid: &Grid, dab: &Dab) -> (DVec2, f32, Vec2, [f32; 2]) {
        let height = |at: DVec2| self.height_before(grid, at);
        if stroke.brush == Brush::Ramp {
            let rise = height(dab.centre + dab.sweep) - height(dab.centre);
            let tilt = dab.sweep * f64::from(rise) / dab.sweep.length_squared().max(1e-12);
            return (dab.centre, height(dab.centre), tilt.as_vec2(), [rise.min(0.0), rise.max(0.0)]);
        }
        let half = grid.extent() / 2.0;
        let start = (self.start * dab.mirror).clamp(-half, half);
        let slope = |axis: DVec2| {
            let reach = axis * (stroke.radius / 2.0).max(grid.cell().dot(axis));
            let (to, from) = ((start + reach).min(half), (start - reach).max(-half));
            (height(to) - height(from)) / to.distance(from) as f32
        };
        let tilted = stroke.brush == Brush::Flatten && stroke.mode == FlattenMode::Slope;
        let level = stroke.height.map_or_else(|| height(start), |height| height as f32);
        (
            start,
            level,
            if tilted { Vec2::new(slope(DVec2::X), slope(DVec2::Y)) } else { Vec2::ZERO },
            [f32::MIN, f32::MAX],
        )
    }
}
