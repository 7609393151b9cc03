//! Shadows and occlusion, worked out once for each change and then only sampled.
//!
//! The far cascade is a coarse copy of the whole terrain, so a mountain out of view still shades the valley. The near one
//! is a window about the camera, as fine as the terrain itself. A change is lit again as far as it can be seen from: a
//! little way all round, and down-sun.

mod cascade;

use super::FrameBudget;
use super::Sent;
use super::sources::Change;
use crate::gpu::{Bindings, Commands, Device, Frame, Owned};
use crate::terrain::{Field, Grid, Rect};
use crate::view::shader_interface::{LightWork, NEAR_MARGIN, OCCLUSION_REACH, SHADOW_DEGREES, WORKGROUP_SIDE, feature};
use crate::view::{Quality, Scene};
use anyhow::Result;
use ash::vk;
use cascade::{Cascade, Need, SQUARE};
use glam::{DVec2, IVec2, Vec3Swizzles};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

/// The texels a side that the near cascade lights, at each quality.
const NEAR_SIDES: [usize; 3] = [832, 576, 320];
/// Its window is at least this many times as wide as the camera is high.
const NEAR_WIDTH: f64 = 4.0;
/// Rounds are far apart, so that a blend of two is seldom taken for a third.
const ROUND_STEP: u8 = 37;

/// What a light map depends on, beside the heights.
#[derive(Clone, Copy, PartialEq)]
struct Conditions {
    exaggeration: f64,
    /// The sun's azimuth and elevation, if it casts shadows.
    sun: Option<[f64; 2]>,
}

/// Where the near cascade is shown, in vertices.
#[derive(Clone, Copy, Default)]
pub struct NearLight {
    pub centre: DVec2,
    pub radius: f64,
    pub step: usize,
}

/// Texels that this frame lights.
struct Relighting {
    is_near: bool,
    texels: Rect,
    need: Need,
}

pub struct Sunlight {
    pub far: Cascade,
    /// It is one texel where the far one is as fine as the terrain.
    pub near: Cascade,
    pub shown: NearLight,
    pub quality: Quality,
    /// Counts the frames that lit anything. A map's alpha holds the count at which each texel was lit.
    pub round: u8,
    /// With the heights that it last saw.
    lit_for: Option<(Conditions, Field)>,
    due: Vec<Relighting>,
}

impl Sunlight {
    /// The vertices from one texel of the far cascade to the next.
    pub fn step_for(grid: &Grid, quality: Quality) -> usize {
        (grid.columns.max(grid.rows) - 1).div_ceil(2048 >> quality as usize).next_power_of_two()
    }

    pub fn new(device: &Arc<Device>, commands: &Commands, grid: &Grid, quality: Quality) -> Result<Self> {
        let step = Self::step_for(grid, quality);
        let all = grid.lattice(step);
        let mut far = Cascade::new(device, commands, [all.c1, all.r1], step)?;
        far.cover(grid, step, all, 0);
        let side = if step > 1 { NEAR_SIDES[quality as usize] + 2 * NEAR_MARGIN } else { 1 };
        let near = Cascade::new(device, commands, [side; 2], 1)?;
        Ok(Self { far, near, shown: NearLight::default(), quality, round: 0, lit_for: None, due: Vec::new() })
    }

    /// From a vertex to its place in the far cascade.
    pub fn scale(&self) -> DVec2 {
        let [width, height] = self.far.map.desc.size;
        (DVec2::new(width as f64, height as f64) * self.far.step as f64).recip()
    }

    /// Vertices for each metre towards the sun.
    fn to_sun(scene: &Scene) -> DVec2 {
        scene.look.sun.direction().xz().normalize_or(DVec2::X) / scene.terrain.grid().cell()
    }

    /// Puts the near cascade where a camera that is `lift` metres from the ground looks. With no lift there is none.
    pub fn follow(&mut self, scene: &Scene, lift: Option<f64>) {
        let (grid, side) = (scene.terrain.grid(), NEAR_SIDES[self.quality as usize]);
        let step = |lift: f64| {
            ((NEAR_WIDTH * lift / grid.cell().min_element() / side as f64).ceil().min(1e6) as usize).next_power_of_two()
        };
        let centre = grid.vertex(scene.camera.eye().xz() + scene.camera.forward().xz() * lift.unwrap_or(0.0));
        self.shown = NearLight { centre: centre.clamp(DVec2::ZERO, grid.last()), radius: 0.0, step: self.near.step };
        let Some(step) = lift.map(step).filter(|step| *step < self.far.step) else {
            return self.near.cover(grid, self.near.step, Rect::default(), 0);
        };
        let middle = (self.shown.centre / (step * SQUARE) as f64).round().as_usizevec2() * SQUARE;
        let point = Rect { c0: middle.x, r0: middle.y, c1: middle.x, r1: middle.y };
        self.near.cover(grid, step, point.grown(side / 2), NEAR_MARGIN);
        self.shown.step = step;
        self.shown.radius = ((side / 2 - SQUARE) * step) as f64;
    }

    /// Sends the `changes` of the heights, and chooses what this frame lights.
    pub fn refresh(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        (heights, changes): (&Field, &[Change]),
        budget: FrameBudget,
        sent: &mut Sent,
    ) -> Result<()> {
        let (grid, sun) = (scene.terrain.grid(), &scene.look.sun);
        let wanted = Conditions {
            exaggeration: scene.view.exaggeration,
            sun: scene.view.shadows.then_some([sun.azimuth, sun.elevation]),
        };
        if let Some((known, old)) = self.lit_for.replace((wanted, heights.clone())) {
            let need = if known.exaggeration == wanted.exaggeration && !scene.view.force_passes {
                Need::Sun
            } else {
                Need::SunAndSky
            };
            for cascade in [&mut self.far, &mut self.near] {
                cascade.outdate_heights(grid, changes);
                if known != wanted || scene.view.force_passes {
                    cascade.outdate_light(grid.all(), need);
                }
            }
            grouped(changes, self.far.step).for_each(|changed| self.outdate_around(scene, [&old, heights], changed));
        }
        let mut texels = budget.light_texels;
        let deadline = Instant::now().checked_add(budget.casters);
        for (cascade, is_near) in [(&mut self.far, false), (&mut self.near, true)] {
            // Each reads its own heights, and the near one the far one's too.
            if !cascade.send(frame, (grid, heights), (budget.bytes, deadline), sent)? {
                break;
            }
            let due = cascade.take_stale(self.shown.centre, &mut texels);
            self.due.extend(due.into_iter().map(|(texels, need)| Relighting { is_near, texels, need }));
        }
        self.round = self.round.wrapping_add(ROUND_STEP * u8::from(!self.due.is_empty()));
        self.shown.radius = self.shown.radius.min(self.near.lit_radius(self.shown.centre)).max(0.0);
        Ok(())
    }

    fn outdate_around(&mut self, scene: &Scene, old_and_new: [&Field; 2], changed: Rect) {
        let (grid, far_step) = (scene.terrain.grid(), self.far.step);
        for cascade in [&mut self.far, &mut self.near] {
            cascade.outdate_light(changed.grown((OCCLUSION_REACH + 1) * cascade.step), Need::SunAndSky);
        }
        if !scene.view.shadows {
            return;
        }
        // A caster tells on all ground from which it stands higher than the lowest horizon that a map records.
        let lowest =
            (scene.look.sun.elevation - SHADOW_DEGREES as f64).to_radians().min(1.5).tan() / scene.view.exaggeration;
        let spans = changed.tiles().flat_map(|at| old_and_new.map(|field| field.span_in_tile(at.rect().clip(changed))));
        let top = f64::from(spans.fold(f32::MIN, |top, span| top.max(span.high)));
        let (away, stride) = (-Self::to_sun(scene), (SQUARE * far_step / 2) as f64);
        let metres = stride / away.abs().max_element();
        let swept = changed.grown(2 * far_step);
        let at = |steps: usize| {
            let shift = away * metres * steps as f64;
            let moved = |edge: usize, by: f64| (edge as f64 + by).max(0.0) as usize;
            Rect {
                c0: moved(swept.c0, shift.x),
                r0: moved(swept.r0, shift.y),
                c1: moved(swept.c1 + 1, shift.x),
                r1: moved(swept.r1 + 1, shift.y),
            }
        };
        for steps in 0.. {
            let vertices = at(steps).join(at(steps + 1)).clip(grid.all());
            let ceiling = top - lowest * metres * steps as f64;
            if vertices.is_empty() || (lowest > 0.0 && ceiling < f64::from(scene.bounds.whole().low)) {
                break;
            }
            if lowest <= 0.0 || f64::from(scene.bounds.span_over(vertices).low) <= ceiling {
                [&mut self.far, &mut self.near]
                    .into_iter()
                    .for_each(|cascade| cascade.outdate_light(vertices, Need::Sun));
            }
        }
    }

    /// The texels that this frame lights, until it has.
    pub fn due_texels(&self) -> usize {
        self.due.iter().map(|due| due.texels.area()).sum()
    }

    pub fn is_complete(&self) -> bool {
        self.far.is_complete() && self.near.is_complete()
    }

    /// The features of the light shader's pipelines.
    pub const VARIANTS: [u32; 4] = [0, feature::IS_NEAR, feature::KEEPS_SKY, feature::IS_NEAR | feature::KEEPS_SKY];

    /// Lights what is due. There is a pipeline for each of [`Sunlight::VARIANTS`].
    pub fn relight(
        &mut self,
        commands: &Commands,
        bindings: &Bindings,
        pipelines: &[Owned<vk::Pipeline>],
        scene: &Scene,
    ) {
        for Relighting { is_near, texels, need } in std::mem::take(&mut self.due) {
            commands.bind(
                vk::PipelineBindPoint::COMPUTE,
                &pipelines[usize::from(is_near) + 2 * usize::from(need == Need::Sun)],
                bindings,
            );
            let work = LightWork {
                first_texel: IVec2::new(texels.c0 as i32, texels.r0 as i32),
                last_texel: IVec2::new(texels.c1 as i32, texels.r1 as i32) - 1,
                to_sun: Self::to_sun(scene).as_vec2(),
                elevation: scene.look.sun.elevation.to_radians() as f32,
                far_step: self.far.step as f32,

                highest: scene.bounds.whole().high,
                shadows: scene.view.shadows.into(),
                round: f32::from(self.round) / 255.0,
                padding: 0,
            };
            commands.push(bindings, &work);
            commands.dispatch([texels.columns(), texels.rows()], WORKGROUP_SIDE);
        }
    }
}

/// The boxes of `changes`, joined where they begin within a few squares of each other.
fn grouped(changes: &[Change], step: usize) -> impl Iterator<Item = Rect> {
    let side = 4 * SQUARE * step;
    let mut groups: BTreeMap<[usize; 2], Rect> = BTreeMap::new();
    for (rect, _) in changes {
        let group = groups.entry([rect.r0 / side, rect.c0 / side]).or_default();
        *group = group.join(*rect);
    }
    groups.into_values()
}
