//! All that shaders read, kept in step with a scene.

use super::FrameBudget;
use super::cache::{Cache, Sent, Shape};
use super::memory_budget::MemoryBudget;
use super::render_target::DEPTH;
use super::shaders::{Shaders, shader};
use super::sources::Content;
use super::sunlight::Sunlight;
use super::textures::{Kind, Samplers, Set};
use crate::gpu::{Bindings, Buffer, Device, Frame, Image, ImageDesc, Owned, Use};
use crate::terrain::Rect;
use crate::view::lod::Page;
use crate::view::shader_interface::{Binding, MAX_UPLOADS, Uniforms};
use crate::view::{Quality, Scene, TextureFilter};
use anyhow::{Context, Result};
use ash::vk::{self, DescriptorType as Descriptor, PipelineBindPoint};
use gpu_allocator::MemoryLocation;
use std::{collections::BTreeSet, sync::Arc};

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
        let bindings = Bindings::new(device, &DESCRIPTORS, ash::vk::ShaderStageFlags::ALL)?;
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
        let uniforms = Buffer::new(device, "uniforms", size_of::<Uniforms>(), usage, MemoryLocation::GpuOnly)?;
        bindings.set_buffer(Binding::Uniforms as usize, &uniforms);
        Ok(Self {
            terrain: None,
            page_limit: budget.pages().min(device.properties.limits.max_image_array_layers as usize),
            budget,
            uploads: Vec::new(),

            sets: Default::default(),
            samplers: None,
            plant_shadows: None,
            uniforms,
            gradients: bindings.compute("gradients", shader!(shaders, "gradients.comp"), 0)?,
            light: Sunlight::VARIANTS
                .into_iter()
                .map(|features| bindings.compute("light", shader!(shaders, "light.comp"), features))
                .collect::<Result<_>>()?,
            bindings,
            device: device.clone(),
        })
    }

    /// Makes whatever images `scene` needs and does not have, with room for `pages`. Returns whether anything was replaced.
    pub fn provide(&mut self, frame: &mut Frame, scene: &Scene, quality: Quality, pages: usize) -> Result<bool> {
        let shape = Shape::of(scene);

        let fits = |(cache, sunlight): &(Cache, Sunlight)| {
            cache.shape == shape && sunlight.quality == quality && cache.capacity() >= pages.min(self.page_limit)
        };
        let wanted = Kind::ALL.map(|kind| kind.wanted(scene, quality));
        let filter = scene.look.texturing.filter.max(if quality == Quality::Low {
            TextureFilter::Bilinear
        } else {
            TextureFilter::Anisotropic
        });
        let served = |(set, wanted): (&Option<Set>, &Vec<_>)| set.as_ref().is_some_and(|set| set.serves(wanted));
        let terrain_fits = self.terrain.as_ref().is_some_and(fits);
        let samplers_fit = self.samplers.as_ref().is_some_and(|samplers| samplers.filter == filter);
        let shadow_size = [if scene.shows_scatter() { PLANT_SHADOW_SIDES[quality as usize] } else { 1 }; 2];
        let shadows_fit = self.plant_shadows.as_ref().is_some_and(|image| image.desc.size == shadow_size);
        if terrain_fits && self.sets.iter().zip(&wanted).all(served) && samplers_fit && shadows_fit {
            return Ok(false);
        }
        self.device.wait();
        for ((set, wanted), kind) in self.sets.iter_mut().zip(wanted).zip(Kind::ALL) {
            if !served((set, &wanted)) {
                *set = None;
                *set = Some(Set::new(frame, kind, wanted, self.budget)?);
            }
        }
        if !terrain_fits {
            // The light need not be worked out again just because the pages are.
            let kept = self
                .terrain
                .take()
                .filter(|(cache, sunlight)| cache.shape.grid == shape.grid && sunlight.quality == quality);
            let (seen, sunlight) = match kept {
                Some((cache, sunlight)) => (cache.into_heights(), sunlight),
                None => (None, Sunlight::new(&self.device, &frame.commands, scene.terrain.grid(), quality)?),
            };
            let roomy = USUAL_PAGES * (pages * 3 / 2).div_ceil(USUAL_PAGES).next_power_of_two();
            let layers = roomy.min(shape.pages().max(pages)).min(self.page_limit);
            self.terrain = Some((Cache::new(&self.device, &frame.commands, shape, layers, seen)?, sunlight));
        }
        if !shadows_fit {
            let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT;
            let image = Image::new(
                &self.device,
                ImageDesc { usage, ..ImageDesc::sampled("plant shadows", DEPTH, shadow_size) },
            )?;
            frame.commands.prepare(self.plant_shadows.insert(image), Use::Read);
        }
        self.samplers = Some(Samplers::new(&self.device, filter)?);
        self.bind_images()?;
        Ok(true)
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
        pages: &BTreeSet<Page>,
        lift: Option<f64>,
        budget: FrameBudget,
    ) -> Result<Sent> {
        let (cache, sunlight) = self.terrain.as_mut().context("there is no terrain cache")?;
        let mut sent = Sent::default();
        // The frame before may still be reading what these copies overwrite.
        frame.commands.barrier(&[Use::Read, Use::Compute, Use::CopyTo], &[Use::CopyTo]);
        if scene.view.upload_all {
            cache.forget();
        }
        let changes = cache.refresh(frame, scene, pages, &mut sent)?;
        sunlight.follow(scene, lift);
        sunlight.refresh(frame, scene, &changes, budget, &mut sent)?;
        let changes: Vec<Rect> = changes.into_iter().map(|(rect, _)| rect).collect();
        if !changes.is_empty() {
            self.uploads = if changes.len() > MAX_UPLOADS {
                changes.into_iter().reduce(Rect::join).into_iter().collect()
            } else {
                changes
            };
        }
        Ok(sent)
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
