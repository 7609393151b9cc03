//! One frame of a scene: choose the patches, bring the cache up to date, draw.

use super::FrameBudget;
use super::cache::Sent;
use super::memory_budget::MemoryBudget;
use super::patch_mesh::{self, Batch, Part, PatchMesh};
use super::plants::{Batches, PlantPass, Plants};
use super::programs::{Program, Programs};
use super::render_target::RenderTarget;
use super::resources::Resources;
use super::shaders::Shaders;
use super::textures::has_anisotropy;
use super::uniforms::{Framing, features, lighting, uniforms};
use crate::gpu::{Attachments, Device, Frame, Use};
use crate::terrain::{Grid, Rect};
use crate::view::lod::{self, Page, Selection, TerrainPatch};
use crate::view::shader_interface::{Lighting, Uniforms, feature};
use crate::view::{DrawMode, Quality, Scene};
use anyhow::{Context, Result};
use ash::vk::{self, SampleCountFlags};
use glam::DVec2;
use std::{collections::BTreeSet, sync::Arc};

/// What a frame did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drawn {
    pub triangles: usize,
    pub patches: usize,
    pub pages: usize,
    pub draw_calls: usize,
    /// Plants and rocks.
    pub objects: usize,
    pub sent: Sent,
    pub relit_texels: usize,
    /// Whether the budget left work for the next frame.
    pub is_partial: bool,
}

/// All that decides a frame's pixels, beside the cache.
#[derive(PartialEq)]
struct Showing {
    uniforms: Uniforms,
    lighting: Lighting,
    features: u32,
    mode: DrawMode,
    patches: Vec<TerrainPatch>,
}

pub struct SceneRenderer {
    pub resources: Resources,
    pub target: Option<RenderTarget>,
    programs: Programs,
    mesh: Option<PatchMesh>,
    plants: Plants,
    selection: Option<(Grid, Selection)>,
    /// What the target holds.
    shown: Option<Showing>,
    device: Arc<Device>,
}

impl SceneRenderer {
    pub fn new(device: &Arc<Device>, budget: MemoryBudget, shaders: &Shaders) -> Result<Self> {
        let resources = Resources::new(device, budget, shaders)?;
        Ok(Self {
            resources,
            target: None,
            programs: Programs::new(shaders),
            mesh: None,
            plants: Plants::default(),
            selection: None,
            shown: None,
            device: device.clone(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Makes the next frame draw even if nothing has changed.
    pub fn invalidate(&mut self) {
        self.shown = None;
    }

    /// Leaves `part` of a picture of `size` in the target.
    pub fn paint(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        size: [usize; 2],
        part: Rect,
        quality: Quality,
        budget: FrameBudget,
    ) -> Result<Drawn> {
        let samples = if quality == Quality::Low { SampleCountFlags::TYPE_1 } else { SampleCountFlags::TYPE_4 };
        let part_size = [part.columns(), part.rows()];
        if self.target.as_ref().is_none_or(|target| target.colour.desc.size != part_size || target.samples != samples) {
            self.device.wait();
            self.target = None;
            self.shown = None;
            self.target = Some(RenderTarget::new(&self.device, part_size, samples, true)?);
        }
        let (selection, pages) = self.select(frame, scene, size, quality)?;
        let (sent, plants) = frame.pass("upload", |frame| {
            if self.mesh.is_none() {
                self.mesh = Some(PatchMesh::new(&frame.commands)?);
            }
            let mut sent = self.resources.upload(frame, scene, &pages, Some(selection.lift), budget)?;
            let view = (DVec2::new(size[0] as f64, size[1] as f64), selection.lift);
            let plants = self.plants.prepare(frame, scene, view, quality, &mut sent)?;
            anyhow::Ok((sent, plants))
        })?;
        let (cache, sunlight) = self.resources.terrain.as_ref().context("there is no terrain cache")?;
        let point_size = if self.device.features.large_points == vk::TRUE { 2.0 } else { 1.0 };
        let framing = Framing {
            size,
            part,
            selection: &selection,
            light_scale: sunlight.scale(),
            near: sunlight.shown,
            point_size,
            uploads: &self.resources.uploads,
            texture_side: self.resources.texture_side(),
            plant_ranges: plants.ranges(),
            shadow_texels: self.resources.plant_shadows.as_ref().map_or(1, |map| map.desc.size[0]),
        };
        let showing = Showing {
            uniforms: uniforms(scene, &framing),
            lighting: lighting(scene),
            features: features(scene, quality, has_anisotropy(&self.device)),
            mode: scene.view.mode,
            patches: selection.patches.clone(),
        };
        let grid = scene.terrain.grid();
        let triangles = selection.patches.iter().map(|patch| patch.triangles(grid)).sum();
        let mut drawn = Drawn {
            triangles,
            patches: selection.patches.len(),
            pages: pages.len(),
            draw_calls: 0,
            objects: plants.objects(),
            relit_texels: sunlight.due_texels(),
            is_partial: !sunlight.is_complete(),
            sent,
        };
        if sent.bytes > 0 || plants.has_changed || drawn.relit_texels > 0 || self.shown.as_ref() != Some(&showing) {
            let batches = patch_mesh::batches(&selection, cache, grid, showing.mode);
            self.resources.derive(frame, scene, &showing.uniforms);
            self.cast_shadows(frame, &showing, &plants, &mut drawn)?;
            self.draw(frame, &showing, &batches, &plants, &mut drawn)?;
            self.shown = Some(showing);
        }
        Ok(drawn)
    }

    fn cast_shadows(
        &mut self,
        frame: &mut Frame,
        showing: &Showing,
        plants: &Batches,
        drawn: &mut Drawn,
    ) -> Result<()> {
        let (Some(map), true) = (&self.resources.plant_shadows, showing.uniforms.shadow_range > 0.0) else {
            return Ok(());
        };
        frame.pass("plant shadows", |frame| {
            frame.commands.prepare(map, Use::Depth);
            let (depth, size) = (Some(map.view.raw), map.desc.size);
            frame.commands.begin_rendering(&Attachments { colour: None, load: false, resolve: None, depth, size });
            let mut pass = PlantPass {
                programs: &mut self.programs,
                bindings: &self.resources.bindings,
                lighting: showing.lighting,
                features: feature::CASTING,
                samples: SampleCountFlags::TYPE_1,
            };
            drawn.draw_calls += self.plants.draw(frame, plants, &mut pass)?.0;
            frame.commands.end_rendering();
            frame.commands.prepare(map, Use::Read);
            Ok(())
        })
    }

    fn draw(
        &mut self,
        frame: &mut Frame,
        showing: &Showing,
        batches: &[Batch],
        plants: &Batches,
        drawn: &mut Drawn,
    ) -> Result<()> {
        drawn.draw_calls += batches.len() + 1;
        let (target, mesh) = self.target.as_ref().zip(self.mesh.as_ref()).context("there is nothing to draw with")?;
        let bindings = &self.resources.bindings;
        let air = showing.features & (feature::SEA | feature::SKYBOX | feature::DETAILED | feature::ORTHOGRAPHIC);
        frame.pass("terrain", |frame| {
            target.begin(&frame.commands, target.colour.desc.size);
            frame.commands.push(bindings, &showing.lighting);
            batches.iter().try_for_each(|batch| {
                let features = if batch.part == Part::Wall { air | feature::WALLS } else { showing.features };
                self.programs.bind(frame, bindings, Program::Terrain(showing.mode), features, target.samples)?;
                mesh.draw(frame, batch)
            })
        })?;
        if showing.features & feature::PLANTED != 0 {
            let features =
                showing.features & (feature::DETAILED | feature::LIGHTS | feature::NEAR_LIGHT | feature::ORTHOGRAPHIC);
            let mut pass = PlantPass {
                programs: &mut self.programs,
                bindings,
                lighting: showing.lighting,
                features,
                samples: target.samples,
            };
            let (calls, triangles) = frame.pass("plants", |frame| self.plants.draw(frame, plants, &mut pass))?;
            drawn.draw_calls += calls;
            drawn.triangles += triangles;
        }
        frame.pass("sky", |frame| {
            self.programs.bind(
                frame,
                bindings,
                Program::Sky,
                air | (showing.features & feature::LINES),
                target.samples,
            )?;
            frame.commands.draw(3);
            target.end(&frame.commands);
            Ok(())
        })
    }

    /// The patches to draw and their pages, at a detail that the cache can hold.
    fn select(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        size: [usize; 2],
        quality: Quality,
    ) -> Result<(Selection, BTreeSet<Page>)> {
        let _span = tracing::info_span!("select").entered();
        let grid = *scene.terrain.grid();
        let frozen = self
            .selection
            .take()
            .filter(|(known, _)| scene.view.freeze && *known == grid)
            .map(|(_, selection)| selection);
        let size = DVec2::new(size[0] as f64, size[1] as f64);
        let pixels = scene.view.triangle_pixels(quality);
        let mut selection = frozen.unwrap_or_else(|| lod::select(scene, size, pixels));
        let pages = selection.fit(self.resources.page_limit);
        if self.resources.provide(frame, scene, quality, pages.len())? {
            self.shown = None;
        }
        self.selection = Some((grid, selection.clone()));
        Ok((selection, pages))
    }

    pub fn bind_bake(&mut self, frame: &Frame, features: u32) -> Result<()> {
        self.programs.bind(frame, &self.resources.bindings, Program::Bake, features, SampleCountFlags::TYPE_1)
    }
}

impl Drop for SceneRenderer {
    fn drop(&mut self) {
        self.device.wait();
    }
}
