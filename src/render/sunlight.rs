//! Shadows and occlusion, worked out once for each change and then only sampled.
//!
//! They are cast by one coarse copy of the whole terrain, which is always resident, so a mountain out of view still
//! shades the valley. A change is lit again as far as it can be seen from: a little way all round, and down-sun.

use super::cache::{Sampling, Sent};
use super::sources::Change;
use crate::gpu::{Bindings, Commands, Device, Frame, Image, ImageDesc, Use};
use crate::terrain::{Grid, Rect, Span};
use crate::view::shader_interface::{LightWork, OCCLUSION_REACH, WORKGROUP_SIDE};
use crate::view::{Quality, Scene};
use anyhow::Result;
use ash::vk::{self, Format};
use glam::{DVec2, IVec2, Vec3Swizzles};
use std::sync::Arc;

/// What a light map depends on, beside the heights.
#[derive(Clone, Copy, PartialEq)]
struct Conditions {
    exaggeration: f64,
    /// The sun's azimuth, elevation and softness, if it casts shadows.
    sun: Option<[f64; 3]>,
}

pub struct Sunlight {
    pub casters: Image,
    pub map: Image,
    pub step: usize,
    lit_for: Option<Conditions>,
    span: Span,
    stale: Rect,
}

impl Sunlight {
    /// The vertices from one texel to the next.
    pub fn step_for(grid: &Grid, quality: Quality) -> usize {
        (grid.columns.max(grid.rows) - 1).div_ceil(2048 >> quality as usize).next_power_of_two()
    }

    pub fn new(device: &Arc<Device>, commands: &Commands, grid: &Grid, step: usize) -> Result<Self> {
        let size = [grid.columns, grid.rows].map(|count| (count - 1).div_ceil(step) + 1);
        let casters = Image::new(device, ImageDesc::sampled("shadow casters", Format::R32_SFLOAT, size))?;
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE;
        let map =
            Image::new(device, ImageDesc { usage, ..ImageDesc::sampled("light map", Format::R8G8B8A8_UNORM, size) })?;
        commands.prepare(&map, Use::Compute);
        Ok(Self { casters, map, step, lit_for: None, span: Span::EMPTY, stale: Rect::default() })
    }

    pub fn scale(&self) -> DVec2 {
        (DVec2::new(self.map.desc.size[0] as f64, self.map.desc.size[1] as f64) * self.step as f64).recip()
    }

    /// Texels for each metre towards the sun.
    fn to_sun(&self, scene: &Scene) -> DVec2 {
        scene.look.sun.direction().xz().normalize_or(DVec2::X) / (scene.terrain.grid().cell() * self.step as f64)
    }

    /// Sends the `changes` of the heights, and notes what must be lit again.
    pub fn refresh(&mut self, frame: &mut Frame, scene: &Scene, changes: &[Change], sent: &mut Sent) -> Result<()> {
        let sampling = Sampling { first: [0, 0], step: self.step, size: self.map.desc.size };
        let sun = &scene.look.sun;
        let boxes =
            if self.lit_for.is_some() { sampling.texels(changes, scene.terrain.grid()) } else { vec![sampling.all()] };
        for texels in &boxes {
            sampling.upload(frame, scene.terrain.surface(), (&self.casters, 0), *texels, sent)?;
        }
        let old_span = std::mem::replace(&mut self.span, scene.bounds.whole());
        let relief = f64::from(old_span.join(self.span).size()) * scene.view.exaggeration;
        let wanted = Conditions {
            exaggeration: scene.view.exaggeration,
            sun: scene.view.shadows.then_some([sun.azimuth, sun.elevation, sun.softness]),
        };
        if self.lit_for.replace(wanted) != Some(wanted) {
            self.stale = sampling.all();
        } else if let Some(changed) = boxes.into_iter().reduce(Rect::join) {
            let shadow = if scene.view.shadows {
                relief / (sun.elevation - sun.softness / 2.0).to_radians().clamp(1e-9, 1.5).tan()
            } else {
                0.0
            };
            let shift = (-self.to_sun(scene) * shadow).clamp_length_max(1e4);
            let moved = |edge: usize, by: f64| (edge as f64 + by).max(0.0) as usize;
            let far = Rect {
                c0: moved(changed.c0, shift.x),
                r0: moved(changed.r0, shift.y),
                c1: moved(changed.c1, shift.x).max(1),
                r1: moved(changed.r1, shift.y).max(1),
            };
            self.stale = changed.grown(OCCLUSION_REACH + 1).join(far.grown(3)).clip(sampling.all());
        }
        Ok(())
    }

    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    /// Dispatches the bound light shader over what is stale.
    pub fn relight(&mut self, commands: &Commands, bindings: &Bindings, scene: &Scene) {
        let stale = std::mem::take(&mut self.stale);
        let sun = &scene.look.sun;
        let work = LightWork {
            first_texel: IVec2::new(stale.c0 as i32, stale.r0 as i32),
            last_texel: IVec2::new(stale.c1 as i32, stale.r1 as i32) - 1,
            to_sun: self.to_sun(scene).as_vec2(),
            elevation: sun.elevation.to_radians() as f32,
            half_softness: (sun.softness.to_radians() / 2.0) as f32,
            texel_metres: (scene.terrain.grid().cell() * self.step as f64).as_vec2(),
            highest: self.span.high,
            shadows: scene.view.shadows.into(),
        };
        commands.push(bindings, &work);
        commands.dispatch([stale.columns(), stale.rows()], WORKGROUP_SIDE);
    }
}
