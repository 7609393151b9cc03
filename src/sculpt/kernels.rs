//! What each brush does to a row of values.

use super::dab::{Dab, Under, press};
use super::soften::Softened;
use super::tip::{DabImage, Tip};
use super::weathering::Weathering;
use super::{Brush, FlattenMode, Stroke, Supplies};
use crate::base::{fold, greater, lesser};
use crate::landform::noise::{Octaves, Points};
use crate::landform::{Blend, terrace};
use crate::terrain::{Canvas, Channel, EditTarget, Field, Grid, Row, TILE, height_near};
use anyhow::{Context, Result};
use glam::{DVec2, Vec2};
use std::slice;

/// Sharpening compounds, so it is held back to this share of its strength to stay in hand.
const SHARPENING: f32 = 0.15;

/// What a brush takes from the moment that its stroke begins.
pub struct Kernel {
    /// The first point, and the ground as it was then.
    start: DVec2,
    before: Field,
    tip: Tip,
    stamp: Option<DabImage>,
    painted: Option<usize>,
    weathering: Weathering,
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
    pub fn new(stroke: &Stroke, canvas: &Canvas, start: DVec2, supplies: &Supplies) -> Result<Self> {
        let (tip, grid) = (Tip::new(stroke, supplies.shape.as_ref(), canvas.grid())?, canvas.grid());
        let stamp = supplies.stamp.as_ref().map(|heights| DabImage::new(heights, stroke.radius, grid)).transpose()?;
        // Levelling up to a road is useful, but a copy of one would stay behind when the road is moved.
        let before = if stroke.brush == Brush::Clone { canvas.ground() } else { canvas.surface() }.clone();
        Ok(Self { start, before, tip, stamp, painted: supplies.painted, weathering: Weathering::new(supplies.sea) })
    }

    /// The height when the stroke began, at the nearest place on the terrain.
    fn height_before(&self, grid: &Grid, at: DVec2) -> f32 {
        height_near(grid, &self.before, at) as f32
    }

    pub fn apply(&mut self, stroke: &Stroke, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
        match stroke.brush {
            Brush::Raise => raise(&self.tip, canvas, dabs, 1.0),
            Brush::Lower => raise(&self.tip, canvas, dabs, -1.0),
            Brush::Smooth => smooth(&self.tip, canvas, dabs, 1.0),
            Brush::Extrude => smooth(&self.tip, canvas, dabs, -1.0),
            Brush::Blur => blur(stroke, &self.tip, canvas, dabs, 1.0),
            Brush::Sharpen => blur(stroke, &self.tip, canvas, dabs, -1.0),
            Brush::Erode => self.erode(stroke, canvas, dabs),
            Brush::Flatten => self.flatten(stroke, canvas, dabs, stroke.mode),
            Brush::SetHeight => self.flatten(stroke, canvas, dabs, FlattenMode::Both),
            Brush::Ramp => self.ramp(canvas, dabs),
            Brush::Terrace => cut_terraces(stroke, &self.tip, canvas, dabs),
            Brush::Noise => add_noise(stroke, &self.tip, canvas, dabs),
            Brush::Clone => self.clone_ground(stroke, canvas, dabs),
            Brush::Stamp => self.stamp(stroke, canvas, dabs),
            Brush::Erase => erase(&self.tip, canvas, dabs),
            Brush::Hole => cut_holes(&self.tip, canvas, dabs),
            Brush::Mask => build_up(&self.tip, canvas, dabs, Channel::Mask, 0.0),
            Brush::Plant => build_up(&self.tip, canvas, dabs, Channel::Planted(self.painted.unwrap_or(0)), -1.0),
            Brush::Paint => self.paint(stroke, canvas, dabs),
        }
    }

    fn erode(&mut self, stroke: &Stroke, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
        let grid = *canvas.grid();
        for dab in singly(dabs, &grid) {
            let patch = self.weathering.around(dab.rect(&grid), &grid, canvas.ground(), stroke.seed)?;
            press_rows(
                canvas,
                EditTarget::Surface,
                &self.tip,
                slice::from_ref(dab),
                #[inline(always)]
                |under: &Under, row: &mut Row| {
                    let goal = |c: usize, own: f32| patch.goal(under.column + c, under.row, own, under.weights[c]);
                    towards(under, row, under.dab.strength.abs(), goal);
                },
            )?;
        }
        Ok(())
    }

    /// Levels to the stroke's `height`, or to the ground where it began.
    fn flatten(&self, stroke: &Stroke, canvas: &mut Canvas, dabs: &[Dab], mode: FlattenMode) -> Result<()> {
        let grid = *canvas.grid();
        let half = grid.extent() / 2.0;
        let height = |at: DVec2| self.height_before(&grid, at);
        level(&self.tip, canvas, dabs, mode, &|dab| {
            let start = (self.start * dab.mirror).clamp(-half, half);
            let slope = |axis: DVec2| {
                let reach = axis * (stroke.radius / 2.0).max(grid.cell().dot(axis));
                let to = (start + reach).min(half);
                let from = (start - reach).max(-half);
                (height(to) - height(from)) / to.distance(from) as f32
            };
            Incline {
                origin: start,
                height: stroke.height.map_or_else(|| height(start), |height| height as f32),
                gradient: if mode == FlattenMode::Slope {
                    Vec2::new(slope(DVec2::X), slope(DVec2::Y))
                } else {
                    Vec2::ZERO
                },
                least_rise: f32::MIN,
                most_rise: f32::MAX,
            }
        })
    }

    /// Levels to an even grade between the ground at each end of a dab.
    fn ramp(&self, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
        let grid = *canvas.grid();
        level(&self.tip, canvas, dabs, FlattenMode::Both, &|dab| {
            let height = self.height_before(&grid, dab.centre);
            let rise = self.height_before(&grid, dab.centre + dab.sweep) - height;
            let gradient = (dab.sweep * f64::from(rise) / dab.sweep.length_squared().max(1e-12)).as_vec2();
            Incline { origin: dab.centre, height, gradient, least_rise: rise.min(0.0), most_rise: rise.max(0.0) }
        })
    }

    fn clone_ground(&self, stroke: &Stroke, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
        let grid = *canvas.grid();
        let source = DVec2::from(stroke.source.context("the clone brush needs a `source`")?);
        let source = source.clamp(-grid.extent(), grid.extent());
        let start = self.start.clamp(-grid.extent(), grid.extent());
        let shift_and_lift = |dab: &Dab, _| {
            let shift = ((source - start) * dab.mirror / grid.cell()).round().as_i64vec2();
            let lift = self.height_before(&grid, start * dab.mirror) - self.height_before(&grid, source * dab.mirror);
            (shift, lift)
        };
        press(
            canvas,
            EditTarget::Surface,
            &self.tip,
            dabs,
            shift_and_lift,
            #[inline(always)]
            |(shift, lift), under: &Under, row: &mut Row| {
                let mut copy = [0.0; TILE];
                self.before.read_spaced(
                    under.column as isize + shift.x as isize,
                    under.row as isize + shift.y as isize,
                    1,
                    &mut copy,
                );
                towards(under, row, under.dab.strength.abs(), |c, _| copy[c] + lift);
            },
        )
    }

    fn stamp(&self, stroke: &Stroke, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
        let grid = *canvas.grid();
        let stamp = self.stamp.as_ref().context("the stamp brush needs a `stamp`")?;
        let base =
            |dab: &Dab, _| stroke.height.map_or_else(|| self.height_before(&grid, dab.centre), |height| height as f32);
        press(
            canvas,
            EditTarget::Surface,
            &self.tip,
            dabs,
            base,
            #[inline(always)]
            |base, under: &Under, row: &mut Row| {
                let relief = stamp.row(&grid, under.dab, [under.column, under.row], under.weights, None);
                let base = if stroke.blend == Blend::Add { 0.0 } else { *base };
                towards(under, row, 1.0, |c, own| stroke.blend.apply(own, base + under.dab.strength * relief[c]));
            },
        )
    }

    /// Takes every other material away and then, unless the strength is negative, lays the chosen one.
    fn paint(&self, stroke: &Stroke, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
        let chosen = if stroke.strength > 0.0 { self.painted.map(Channel::Paint) } else { None };
        let is_other = |channel: &Channel| matches!(channel, Channel::Paint(_)) && Some(*channel) != chosen;
        let channels: Vec<Channel> = canvas.channels.keys().copied().filter(is_other).chain(chosen).collect();
        for channel in channels {
            let goal = f32::from(Some(channel) == chosen);
            press_rows(
                canvas,
                EditTarget::Channel(channel),
                &self.tip,
                dabs,
                #[inline(always)]
                |under: &Under, row: &mut Row| towards(under, row, under.dab.strength.abs(), |_, _| goal),
            )?;
        }
        Ok(())
    }
}

/// [`press`] for a kernel that needs nothing prepared.
#[inline(always)]
fn press_rows(
    canvas: &mut Canvas,
    target: EditTarget,
    tip: &Tip,
    dabs: &[Dab],
    kernel: impl Fn(&Under, &mut Row) + Sync,
) -> Result<()> {
    press(
        canvas,
        target,
        tip,
        dabs,
        |_, _| (),
        #[inline(always)]
        |(), under: &Under, row: &mut Row| kernel(under, row),
    )
}

/// The dabs that touch the grid, for brushes that read the ground around each vertex. Such a brush presses them one at
/// a time, since each must see what the one before left.
fn singly<'a>(dabs: &'a [Dab], grid: &'a Grid) -> impl Iterator<Item = &'a Dab> {
    dabs.iter().filter(move |dab| !dab.rect(grid).is_empty())
}

/// With a `sign` of -1 it lowers.
fn raise(tip: &Tip, canvas: &mut Canvas, dabs: &[Dab], sign: f32) -> Result<()> {
    press_rows(
        canvas,
        EditTarget::Surface,
        tip,
        dabs,
        #[inline(always)]
        |under: &Under, row: &mut Row| {
            for c in 0..TILE {
                row[c] += sign * under.dab.strength * under.weights[c];
            }
        },
    )
}

/// Moves the ground towards its mean under each dab or, with a `sign` of -1, away from it.
fn smooth(tip: &Tip, canvas: &mut Canvas, dabs: &[Dab], sign: f32) -> Result<()> {
    let grid = *canvas.grid();
    for dab in singly(dabs, &grid) {
        let Some(mean) = dab.mean(&grid, canvas.ground()) else { continue };
        press_rows(
            canvas,
            EditTarget::Surface,
            tip,
            slice::from_ref(dab),
            #[inline(always)]
            |under: &Under, row: &mut Row| towards(under, row, sign * under.dab.strength, |_, _| mean),
        )?;
    }
    Ok(())
}

/// With a `sign` of -1 it sharpens.
fn blur(stroke: &Stroke, tip: &Tip, canvas: &mut Canvas, dabs: &[Dab], sign: f32) -> Result<()> {
    let grid = *canvas.grid();
    for dab in singly(dabs, &grid) {
        let soft = Softened::new(canvas.ground(), dab.rect(&grid), stroke.radius / grid.cell());
        let strength = sign * dab.strength;
        let gain = if strength < 0.0 { strength * SHARPENING } else { strength };
        press(
            canvas,
            EditTarget::Surface,
            tip,
            slice::from_ref(dab),
            |_, rect| soft.tile(rect),
            #[inline(always)]
            |tile, under: &Under, row: &mut Row| {
                let goal = soft.row(tile, under.row);
                towards(under, row, gain, |c, _| goal[c]);
            },
        )?;
    }
    Ok(())
}

/// The plane that a dab levels to.
struct Incline {
    origin: DVec2,
    /// At the origin.
    height: f32,
    gradient: Vec2,
    /// From that height. Beyond these the plane is level.
    least_rise: f32,
    most_rise: f32,
}

/// Moves the ground towards each dab's incline, in the directions that `mode` allows.
fn level(
    tip: &Tip,
    canvas: &mut Canvas,
    dabs: &[Dab],
    mode: FlattenMode,
    incline_of: &(dyn Fn(&Dab) -> Incline + Sync),
) -> Result<()> {
    let grid = *canvas.grid();
    // How far the goal may lie below and above the ground.
    let cut = if mode == FlattenMode::Raise { 0.0 } else { f32::INFINITY };
    let fill = if mode == FlattenMode::Lower { 0.0 } else { f32::INFINITY };
    press(
        canvas,
        EditTarget::Surface,
        tip,
        dabs,
        |dab, _| incline_of(dab),
        #[inline(always)]
        |incline: &Incline, under: &Under, row: &mut Row| {
            let Incline { origin, height, gradient, least_rise, most_rise } = *incline;
            let at = offsets(&grid, under, origin);
            let mut goal = [0.0; TILE];
            for c in 0..TILE {
                let rise = lesser(greater(gradient.x * at.x[c] + gradient.y * at.z[c], least_rise), most_rise);
                goal[c] = lesser(greater(height + rise, row[c] - cut), row[c] + fill);
            }
            towards(under, row, under.dab.strength.abs(), |c, _| goal[c]);
        },
    )
}

fn cut_terraces(stroke: &Stroke, tip: &Tip, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
    let step = stroke.step.unwrap_or(stroke.radius / 5.0).clamp(1e-4, 1e5) as f32;
    press_rows(
        canvas,
        EditTarget::Surface,
        tip,
        dabs,
        #[inline(always)]
        |under: &Under, row: &mut Row| towards(under, row, under.dab.strength.abs(), |_, own| terrace(own, step)),
    )
}

fn add_noise(stroke: &Stroke, tip: &Tip, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
    let grid = *canvas.grid();
    let wavelength = stroke.wavelength.unwrap_or(stroke.radius / 2.0).max(grid.cell().max_element());
    let octaves = Octaves { count: 4, gain: 0.45, seed: fold(stroke.seed) };
    press_rows(
        canvas,
        EditTarget::Surface,
        tip,
        dabs,
        #[inline(always)]
        |under: &Under, row: &mut Row| {
            let mut at = offsets(&grid, under, DVec2::ZERO).scaled(wavelength.recip() as f32);
            for c in 0..TILE {
                at.x[c] *= under.dab.mirror.x as f32;
                at.z[c] *= under.dab.mirror.y as f32;
            }
            let bumps = at.fbm(octaves);
            for c in 0..TILE {
                row[c] += under.dab.strength * under.weights[c] * bumps[c];
            }
        },
    )
}

fn erase(tip: &Tip, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
    press_rows(
        canvas,
        EditTarget::Layer,
        tip,
        dabs,
        #[inline(always)]
        |under: &Under, row: &mut Row| towards(under, row, under.dab.strength.abs(), |_, _| 0.0),
    )
}

/// A negative strength fills them.
fn cut_holes(tip: &Tip, canvas: &mut Canvas, dabs: &[Dab]) -> Result<()> {
    press_rows(
        canvas,
        EditTarget::Channel(Channel::Holes),
        tip,
        dabs,
        #[inline(always)]
        |under: &Under, row: &mut Row| {
            for c in (0..TILE).filter(|&c| under.dab.strength != 0.0 && (!tip.is_shaped() || under.weights[c] >= 0.5)) {
                row[c] = f32::from(under.dab.strength > 0.0);
            }
        },
    )
}

/// Adds to a channel that runs from `least` to 1.
fn build_up(tip: &Tip, canvas: &mut Canvas, dabs: &[Dab], channel: Channel, least: f32) -> Result<()> {
    press_rows(
        canvas,
        EditTarget::Channel(channel),
        tip,
        dabs,
        #[inline(always)]
        |under: &Under, row: &mut Row| {
            for c in 0..TILE {
                row[c] = lesser(greater(row[c] + under.dab.strength * under.weights[c], least), 1.0);
            }
        },
    )
}
