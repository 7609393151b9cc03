//! One frame of a scene: choose the patches, bring the cache up to date, draw.

use super::FrameBudget;
use super::Sent;
use super::memory_budget::MemoryBudget;
use super::patch_mesh::{self, Batch, Part, PatchMesh};
use super::plants::{Batches, PlantPass, Plants};
use super::programs::{Program, Programs, Variant};
use super::render_target::RenderTarget;
use super::resources::Resources;
use super::shaders::Shaders;
use super::textures::has_anisotropy;
use super::uniforms::{Framing, features, lighting, uniforms};
use crate::gpu::{Attachments, Device, Frame, Use};
use crate::terrain::{Grid, Rect};
use crate::view::lod::{self, Page, Piece, Selection};
use crate::view::shader_interface::{Lighting, Uniforms, feature};
use crate::view::{DrawMode, Quality, Scene};
use anyhow::{Context, Result};
use ash::vk::{self, SampleCountFlags};
use glam::DVec2;
use std::sync::Arc;

pub const UPLOAD_PASS: &str = "upload";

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

/// While the cache catches up with a large change, at most this many frames keep the last picture and not half of each.
const MOST_HELD: usize = 8;

/// All that decides a frame's pixels, beside the cache.
#[derive(PartialEq)]
struct Showing {
    uniforms: Uniforms,
    lighting: Lighting,
    features: u32,
    mode: DrawMode,
    samples: SampleCountFlags,
    pieces: Vec<Piece>,
}

impl Showing {
    fn air(&self) -> u32 {
        self.features & (feature::SEA | feature::SKYBOX | feature::DETAILED | feature::ORTHOGRAPHIC | feature::OVERDRAW)
    }

    fn terrain(&self, part: Part) -> Variant {
        (
            Program::Terrain(self.mode),
            if part == Part::Wall { self.air() | feature::WALLS } else { self.features },
            self.samples,
        )
    }

    fn plants(&self) -> Variant {
        (
            Program::Plants,
            self.features
                & (feature::DETAILED
                    | feature::LIGHTS
                    | feature::NEAR_LIGHT
                    | feature::ORTHOGRAPHIC
                    | feature::OVERDRAW),
            self.samples,
        )
    }

    fn sky(&self) -> Variant {
        (Program::Sky, self.air() | (self.features & feature::LINES), self.samples)
    }

    fn variants(&self, plants: &Batches) -> Vec<Variant> {
        let own = [self.terrain(Part::Ground(self.mode)), self.terrain(Part::Wall), self.sky()];
        own.into_iter().chain(plants.variants(self.plants())).chain(plants.variants(CASTING)).collect()
    }

    fn has_the_camera_of(&self, other: &Self) -> bool {
        self.uniforms.eye == other.uniforms.eye && self.uniforms.clip_from_eye == other.uniforms.clip_from_eye
    }
}

const CASTING: Variant = (Program::PlantShadows, feature::CASTING, SampleCountFlags::TYPE_1);

pub struct SceneRenderer {
    pub resources: Resources,
    /// It always holds a picture, though perhaps an old one of another size.
    pub target: Option<RenderTarget>,
    programs: Programs,
    mesh: Option<PatchMesh>,
    plants: Plants,
    selection: Option<(Grid, Selection)>,
    /// What the target holds, and whether the cache has changed since.
    shown: Option<Showing>,
    is_outdated: bool,
    /// The frames in a row that have kept an outdated picture.
    held: usize,
    device: Arc<Device>,
}

impl SceneRenderer {
    pub fn new(device: &Arc<Device>, budget: MemoryBudget, shaders: &Shaders) -> Result<Self> {
        let resources = Resources::new(device, budget, shaders)?;
        let programs = Programs::new(shaders, &resources.bindings.layout);
        Ok(Self {
            resources,
            target: None,
            programs,
            mesh: None,
            plants: Plants::default(),
            selection: None,
            shown: None,
            is_outdated: false,
            held: 0,
            device: device.clone(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Makes the next frame draw even if nothing has changed.
    pub fn invalidate(&mut self) {
        self.is_outdated = true;
    }

    /// Leaves `part` of a picture of `size` in the target, as far as the `budget` allows.
    pub fn paint(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        size: [usize; 2],
        part: Rect,
        quality: Quality,
        budget: FrameBudget,
    ) -> Result<Drawn> {
        let (selection, pages) = self.select(scene, size, quality, budget);
        let grid = scene.terrain.grid();
        let mut drawn = Drawn { pages: pages.len(), is_partial: true, ..Drawn::default() };
        let plants = frame.pass(UPLOAD_PASS, |frame| {
            if !self.resources.provide_textures(frame, scene, quality, budget, &mut drawn.sent)? {
                return Ok(None);
            }
            self.is_outdated |= self.resources.provide(frame, scene, quality, pages.len())?;
            if self.mesh.is_none() {
                self.mesh = Some(PatchMesh::new(&frame.commands)?);
            }
            self.resources.upload(frame, scene, &pages, Some(selection.lift), budget, &mut drawn.sent)?;
            let view = (DVec2::new(size[0] as f64, size[1] as f64), selection.lift);
            self.plants.prepare(frame, scene, view, (quality, budget), &mut drawn.sent).map(Some)
        })?;
        let Some(plants) = plants else { return Ok(drawn) };
        let showing = self.showing(scene, (size, part), quality, &selection, &plants)?;
        let (cache, sunlight) = self.resources.terrain.as_ref().context("there is no terrain cache")?;
        let is_behind = cache.is_behind() || plants.is_behind;
        drawn.triangles = showing.pieces.iter().map(|piece| piece.patch.triangles(grid)).sum();
        drawn.patches = showing.pieces.len();
        drawn.objects = plants.objects();
        drawn.relit_texels = sunlight.due_texels();
        drawn.is_partial = is_behind || !sunlight.is_complete() || !cache.is_complete();
        if cache.is_empty() && !cache.is_complete() {
            return Ok(drawn);
        }
        self.is_outdated |= !drawn.sent.is_nothing() || plants.has_changed || drawn.relit_texels > 0;
        let has_target = self.target.as_ref().is_some_and(|target| {
            target.colour.desc.size == [part.columns(), part.rows()] && target.samples == showing.samples
        });
        if has_target && !self.is_outdated && self.shown.as_ref() == Some(&showing) {
            return Ok(drawn);
        }

        let batches = patch_mesh::batches(&showing.pieces, cache, grid, showing.mode);
        self.resources.derive(frame, scene, &showing.uniforms);
        let may_hold = has_target
            && self.held < MOST_HELD
            && self.shown.as_ref().is_some_and(|shown| shown.has_the_camera_of(&showing));
        if !(budget.waits || self.programs.prepare(&showing.variants(&plants))?) || (is_behind && may_hold) {
            self.held += 1;
            return Ok(Drawn { is_partial: true, ..drawn });
        }
        if !has_target {
            frame.retire(self.target.replace(RenderTarget::new(
                &self.device,
                [part.columns(), part.rows()],
                showing.samples,
                true,
            )?));
        }
        self.cast_shadows(frame, &showing, &plants, &mut drawn)?;
        self.draw(frame, &showing, &batches, &plants, &mut drawn)?;
        self.shown = Some(showing);
        self.is_outdated = false;
        self.held = 0;
        Ok(drawn)
    }

    fn showing(
        &self,
        scene: &Scene,
        (size, part): ([usize; 2], Rect),
        quality: Quality,
        selection: &Selection,
        plants: &Batches,
    ) -> Result<Showing> {
        let (cache, sunlight) = self.resources.terrain.as_ref().context("there is no terrain cache")?;
        let features = features(scene, quality, has_anisotropy(&self.device));
        let framing = Framing {
            has_reflections: features & feature::DETAILED != 0 && features & (feature::SEA | feature::FRESH_WATER) != 0,
            size,
            part,
            selection,
            light_scale: sunlight.scale(),
            near: sunlight.shown,
            light_round: sunlight.round,
            point_size: if self.device.features.large_points == vk::TRUE { 2.0 } else { 1.0 },
            uploads: &self.resources.uploads,
            texture_side: self.resources.texture_side(),
            plant_ranges: plants.ranges(),
            shadow_texels: self.resources.plant_shadows.as_ref().map_or(1, |map| map.desc.size[0]),
        };
        Ok(Showing {
            uniforms: uniforms(scene, &framing),
            lighting: lighting(scene),
            features,
            mode: scene.view.mode,
            samples: if quality == Quality::Low { SampleCountFlags::TYPE_1 } else { SampleCountFlags::TYPE_4 },
            pieces: selection.pieces(scene.terrain.grid(), |page| cache.errors(page)),
        })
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
            frame.commands.begin_rendering(&Attachments {
                colour: None,
                load: vk::AttachmentLoadOp::DONT_CARE,
                resolve: None,
                depth,
                size,
            });
            let mut pass = PlantPass {
                programs: &mut self.programs,
                bindings: &self.resources.bindings,
                lighting: showing.lighting,
                variant: CASTING,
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
        let is_overdraw = showing.features & feature::OVERDRAW != 0;
        frame.pass("terrain", |frame| {
            let load = if is_overdraw { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::DONT_CARE };
            target.begin(&frame.commands, target.colour.desc.size, load);
            frame.commands.push(bindings, &showing.lighting);
            batches.iter().try_for_each(|batch| {
                self.programs.bind(frame, bindings, showing.terrain(batch.part))?;
                mesh.draw(frame, batch)
            })
        })?;
        if showing.features & feature::PLANTED != 0 {
            let mut pass = PlantPass {
                programs: &mut self.programs,
                bindings,
                lighting: showing.lighting,
                variant: showing.plants(),
            };
            let (calls, triangles) = frame.pass("plants", |frame| self.plants.draw(frame, plants, &mut pass))?;
            drawn.draw_calls += calls;
            drawn.triangles += triangles;
        }
        frame.pass("sky", |frame| {
            self.programs.bind(frame, bindings, showing.sky())?;
            frame.commands.draw(3);
            target.end(&frame.commands);
            Ok(())
        })
    }

    /// The patches to draw and their pages, at a detail that the cache can hold.
    fn select(
        &mut self,
        scene: &Scene,
        size: [usize; 2],
        quality: Quality,
        budget: FrameBudget,
    ) -> (Selection, Vec<Page>) {
        let _span = tracing::info_span!("select").entered();
        let grid = *scene.terrain.grid();
        let frozen = self
            .selection
            .take()
            .filter(|(known, _)| scene.view.freeze && *known == grid)
            .map(|(_, selection)| selection);
        let size = DVec2::new(size[0] as f64, size[1] as f64);
        let pixels = scene.view.pixel_error_at(quality);
        let mut selection = frozen.unwrap_or_else(|| lod::select(scene, size, pixels));
        selection.stand_ins = if budget.waits { 0 } else { Page::top_level(&grid) };
        let pages = selection.fit(self.resources.page_limit);
        self.selection = Some((grid, selection.clone()));
        (selection, pages)
    }

    pub fn bind_bake(&mut self, frame: &Frame, features: u32) -> Result<()> {
        self.programs.bind(frame, &self.resources.bindings, (Program::Bake, features, SampleCountFlags::TYPE_1))
    }
}

impl Drop for SceneRenderer {
    fn drop(&mut self) {
        self.device.wait();
        super::pipeline_cache::save(&self.device, &self.resources.bindings.layout);
    }
}
