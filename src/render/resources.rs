//! All that shaders read, kept in step with a scene.

use super::FrameBudget;
use super::Sent;
use super::cache::Cache;
use super::memory_budget::MemoryBudget;
use super::render_target::DEPTH;
use super::shaders::{Shaders, shader};
use super::sources::Content;
use super::sunlight::Sunlight;
use super::textures::{Filling, Kind, Layer, Prepared, Samplers, Set};
use crate::gpu::{Bindings, Buffer, Device, Frame, Image, ImageDesc, Layout, Owned, Use};
use crate::terrain::Rect;
use crate::view::lod::Page;
use crate::view::shader_interface::{Binding, MAX_UPLOADS, Uniforms};
use crate::view::{Quality, Scene, TextureFilter};
use anyhow::{Context, Result};
use ash::vk::{self, DescriptorType as Descriptor, PipelineBindPoint};
use gpu_allocator::MemoryLocation;
use std::{sync::Arc, thread::JoinHandle};

/// The kind of each [`Binding`].
const DESCRIPTORS: [Descriptor; Binding::ALL.len()] = {
    let mut kinds = [Descriptor::COMBINED_IMAGE_SAMPLER; Binding::ALL.len()];
    kinds[Binding::Uniforms as usize] = Descriptor::UNIFORM_BUFFER;
    kinds[Binding::GradientsOut as usize] = Descriptor::STORAGE_IMAGE;
    kinds[Binding::LightMapOut as usize] = Descriptor::STORAGE_IMAGE;
    kinds[Binding::NearLightMapOut as usize] = Descriptor::STORAGE_IMAGE;
    kinds
};
/// A cache starts with room for a 1080p view, and doubles when a view needs more.
const USUAL_PAGES: usize = 256;

/// For each quality.
const PLANT_SHADOW_SIDES: [usize; 3] = [4096, 2048, 1024];

pub struct Resources {
    pub bindings: Bindings,
    pub terrain: Option<(Cache, Sunlight)>,
    /// The most pages that the device has room for.
    pub page_limit: usize,
    budget: MemoryBudget,
    /// The vertices whose heights were last sent.
    pub uploads: Vec<Rect>,

    /// One for each [`Kind`].
    sets: [Option<Set>; Kind::ALL.len()],
    /// What is being made for each, and then sent.
    preparing: [Option<(Vec<Layer>, JoinHandle<Prepared>)>; Kind::ALL.len()],
    filling: [Option<Filling>; Kind::ALL.len()],
    /// Whether an image has been replaced since `bindings` was made.
    is_unbound: bool,
    samplers: Option<Samplers>,
    /// The depth of plants as the sun sees them. It is one texel while there are none.
    pub plant_shadows: Option<Image>,
    uniforms: Buffer,
    gradients: Owned<vk::Pipeline>,
    light: Vec<Owned<vk::Pipeline>>,
    device: Arc<Device>,
}

impl Resources {
    pub fn new(device: &Arc<Device>, budget: MemoryBudget, shaders: &Shaders) -> Result<Self> {
        let layout =
            Layout::new(device, &DESCRIPTORS, ash::vk::ShaderStageFlags::ALL, &super::pipeline_cache::load(device))?;
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
        let uniforms = Buffer::new(device, "uniforms", size_of::<Uniforms>(), usage, MemoryLocation::GpuOnly)?;

        Ok(Self {
            terrain: None,
            page_limit: budget.pages().min(device.properties.limits.max_image_array_layers as usize),
            budget,
            uploads: Vec::new(),

            sets: Default::default(),
            samplers: None,
            preparing: Default::default(),
            filling: Default::default(),
            is_unbound: true,
            plant_shadows: None,
            uniforms,
            gradients: layout.compute("gradients", shader!(shaders, "gradients.comp"), 0)?,
            light: Sunlight::VARIANTS
                .into_iter()
                .map(|features| layout.compute("light", shader!(shaders, "light.comp"), features))
                .collect::<Result<_>>()?,
            bindings: Bindings::new(&layout)?,
            device: device.clone(),
        })
    }

    /// Works on the textures that `scene` needs and does not have. Returns whether it has them all.
    pub fn provide_textures(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        quality: Quality,
        budget: FrameBudget,
        sent: &mut Sent,
    ) -> Result<bool> {
        let mut has_all = true;
        for kind in Kind::ALL {
            let (index, wanted) = (kind as usize, kind.wanted(scene, quality));
            if let Some(outdated) = self.filling[index].take_if(|filling| !filling.is_of(&wanted)) {
                frame.retire(outdated);
            }
            if self.sets[index].as_ref().is_some_and(|set| set.serves(&wanted)) {
                continue;
            }
            if self.filling[index].is_none()
                && let Some(prepared) = self.prepared(kind, wanted, budget.waits)?
            {
                self.filling[index] = Some(Filling::new(&self.device, kind, prepared)?);
            }
            let is_full =
                self.filling[index].as_mut().map_or(Ok(false), |filling| filling.send(frame, budget.bytes, sent))?;
            if is_full {
                let new = self.filling[index].take().map(|filling| filling.finish(&frame.commands));
                frame.retire(std::mem::replace(&mut self.sets[index], new));
                self.is_unbound = true;
            }
            has_all &= is_full;
        }
        Ok(has_all)
    }

    /// The pictures of `wanted`. Unless it may `wait`, another thread makes them, and until it has there are none.
    fn prepared(&mut self, kind: Kind, wanted: Vec<Layer>, wait: bool) -> Result<Option<Prepared>> {
        let (preparing, budget) = (&mut self.preparing[kind as usize], self.budget);
        match preparing.take().filter(|(holds, _)| *holds == wanted) {
            _ if wait || wanted.is_empty() => return Ok(Some(Prepared::new(kind, wanted, budget))),
            Some((_, thread)) if thread.is_finished() => {
                return thread.join().ok().context("a texture could not be made").map(Some);
            }
            Some(under_way) => *preparing = Some(under_way),
            None => {
                let holds = wanted.clone();
                *preparing = Some((holds, std::thread::spawn(move || Prepared::new(kind, wanted, budget))));
            }
        }
        Ok(None)
    }

    /// Makes whatever other images `scene` needs, with room for `pages`. Returns whether anything was replaced.
    pub fn provide(&mut self, frame: &mut Frame, scene: &Scene, quality: Quality, pages: usize) -> Result<bool> {
        self.provide_terrain(frame, scene, quality, pages)?;
        let size = [if scene.shows_scatter() { PLANT_SHADOW_SIDES[quality as usize] } else { 1 }; 2];
        if self.plant_shadows.as_ref().is_none_or(|image| image.desc.size != size) {
            let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT;
            let image =
                Image::new(&self.device, ImageDesc { usage, ..ImageDesc::sampled("plant shadows", DEPTH, size) })?;
            frame.commands.prepare(&image, Use::Read);
            frame.retire(self.plant_shadows.replace(image));
            self.is_unbound = true;
        }
        let filter = scene.look.texturing.filter.max(if quality == Quality::Low {
            TextureFilter::Bilinear
        } else {
            TextureFilter::Anisotropic
        });
        if self.samplers.as_ref().is_none_or(|samplers| samplers.filter != filter) {
            frame.retire(self.samplers.replace(Samplers::new(&self.device, filter)?));
            self.is_unbound = true;
        }
        if !std::mem::take(&mut self.is_unbound) {
            return Ok(false);
        }
        let fresh = Bindings::new(&self.bindings.layout)?;
        frame.retire(std::mem::replace(&mut self.bindings, fresh));
        self.bind_images().map(|()| true)
    }

    fn provide_terrain(&mut self, frame: &mut Frame, scene: &Scene, quality: Quality, pages: usize) -> Result<()> {
        let grid = scene.terrain.grid();
        let is_alike = |(cache, sunlight): &(Cache, Sunlight)| cache.grid == *grid && sunlight.quality == quality;
        if !self.terrain.as_ref().is_some_and(|own| is_alike(own) && own.0.capacity() >= pages.min(self.page_limit)) {
            // The light need not be worked out again just because the pages are.
            let (seen, sunlight) = match self.terrain.take_if(|own| is_alike(own)) {
                Some((cache, sunlight)) => {
                    let seen = cache.heights().cloned();
                    frame.retire(cache);
                    (seen, sunlight)
                }
                None => (None, Sunlight::new(&self.device, &frame.commands, grid, quality)?),
            };
            let roomy = USUAL_PAGES * (pages * 3 / 2).div_ceil(USUAL_PAGES).next_power_of_two();
            let cache =
                Cache::new(&frame.commands, *grid, roomy.min(Page::count(grid).max(pages)).min(self.page_limit), seen)?;
            frame.retire(self.terrain.replace((cache, sunlight)));
        }
        if let Some((cache, _)) = &mut self.terrain {
            self.is_unbound |= cache.fit(frame, scene)?;
        }
        Ok(())
    }

    /// The longer side of the ground's textures.
    pub fn texture_side(&self) -> usize {
        self.sets[Kind::Ground as usize].as_ref().map_or(1, |set| set.image.desc.size[0].max(set.image.desc.size[1]))
    }

    fn bind_images(&self) -> Result<()> {
        let (cache, sunlight) = self.terrain.as_ref().context("there is no terrain cache")?;
        let Samplers { exact, blended, exact_wrapping, blended_wrapping, repeating, stretched, noise, .. } =
            self.samplers.as_ref().context("there are no samplers")?;
        let bind = |binding: Binding, image: &Image, sampler: &Owned<vk::Sampler>| {
            self.bindings.set_image(binding as usize, image, Some(sampler));
        };
        self.bindings.set_buffer(Binding::Uniforms as usize, &self.uniforms);
        bind(Binding::Heights, cache.image(Content::Heights, 0), exact);
        bind(Binding::Gradients, &cache.gradients, blended);
        bind(Binding::Marks, cache.image(Content::Marks, 0), blended);
        for (index, binding) in
            [Binding::Weights0, Binding::Weights1, Binding::Weights2, Binding::Weights3].into_iter().enumerate()
        {
            bind(binding, cache.image(Content::Weights, index), blended);
        }
        bind(Binding::Waters, cache.image(Content::Waters, 0), blended);
        bind(Binding::RampPlaces, cache.image(Content::Ramps, 0), blended);
        bind(Binding::RampCovers, cache.image(Content::Ramps, 1), blended);
        bind(Binding::Canopy, cache.image(Content::Canopy, 0), blended);
        bind(Binding::PlantShadows, self.plant_shadows.as_ref().context("there is no shadow map")?, exact);
        let can_blend_casters = self.device.can_filter(sunlight.far.casters.desc.format);
        bind(Binding::Casters, &sunlight.far.casters, if can_blend_casters { blended } else { exact });
        bind(Binding::LightMap, &sunlight.far.map, blended);
        bind(
            Binding::NearCasters,
            &sunlight.near.casters,
            if can_blend_casters { blended_wrapping } else { exact_wrapping },
        );
        bind(Binding::NearLightMap, &sunlight.near.map, blended_wrapping);
        for (kind, set) in Kind::ALL.into_iter().zip(&self.sets) {
            let image = &set.as_ref().context("a set of textures is missing")?.image;
            match kind {
                Kind::Ground => bind(Binding::Textures, image, repeating),
                Kind::Relief => bind(Binding::Reliefs, image, repeating),
                Kind::Noise => bind(Binding::Noise, image, noise),
                Kind::Drape => bind(Binding::Drape, image, stretched),
                Kind::Sky => bind(Binding::Skybox, image, blended),
            }
        }
        self.bindings.set_image(Binding::GradientsOut as usize, &cache.gradients, None);
        self.bindings.set_image(Binding::LightMapOut as usize, &sunlight.far.map, None);
        self.bindings.set_image(Binding::NearLightMapOut as usize, &sunlight.near.map, None);
        Ok(())
    }

    /// Sends what has changed of `pages` and of the shadow casters. `lift` is how far the camera is from the ground, if there is one.
    pub fn upload(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        pages: &[Page],
        lift: Option<f64>,
        budget: FrameBudget,
        sent: &mut Sent,
    ) -> Result<()> {
        let (cache, sunlight) = self.terrain.as_mut().context("there is no terrain cache")?;

        // The frame before may still be reading what these copies overwrite.
        frame.commands.barrier(&[Use::Read, Use::Compute, Use::CopyTo], &[Use::CopyTo]);
        let sends_all = scene.view.upload_all || scene.view.force_passes;
        let budget = if sends_all { FrameBudget::UNLIMITED } else { budget };

        let changes = cache.refresh(frame, scene, pages, budget, sent)?;
        let Some(heights) = cache.heights() else { return Ok(()) };
        sunlight.follow(scene, lift);
        sunlight.refresh(frame, scene, (heights, &changes), budget, sent)?;
        let changes: Vec<Rect> = changes.into_iter().map(|(rect, _)| rect).collect();
        if !changes.is_empty() {
            self.uploads = if changes.len() > MAX_UPLOADS {
                changes.into_iter().reduce(Rect::join).into_iter().collect()
            } else {
                changes
            };
        }
        Ok(())
    }

    /// Writes the uniforms, and works out the gradients and the light that the upload left out of date.
    pub fn derive(&mut self, frame: &mut Frame, scene: &Scene, uniforms: &Uniforms) {
        frame.commands.update(&self.uniforms, bytemuck::bytes_of(uniforms));
        frame.commands.barrier(&[Use::CopyTo, Use::Read], &[Use::Read, Use::Compute]);
        let Some((cache, sunlight)) = &mut self.terrain else { return };
        cache
            .images()
            .chain([&sunlight.far.casters, &sunlight.near.casters])
            .for_each(|image| frame.commands.prepare(image, Use::Read));
        if cache.has_stale_gradients() {
            frame.pass("gradients", |frame| {
                frame.commands.bind(PipelineBindPoint::COMPUTE, &self.gradients, &self.bindings);
                cache.derive_gradients(&frame.commands, &self.bindings);
                frame.commands.barrier(&[Use::Compute], &[Use::Read, Use::Compute]);
            });
        }
        if sunlight.due_texels() > 0 {
            frame.pass("light", |frame| {
                sunlight.relight(&frame.commands, &self.bindings, &self.light, scene);
                frame.commands.barrier(&[Use::Compute], &[Use::Read]);
            });
        }
    }
}
