//! All of a window's drawing that has the device's lifetime. Dropping it is how a lost device is left behind.

use super::FrameBudget;
use super::gallery::{Atlas, Gallery};
use super::memory_budget::MemoryBudget;
use super::scene_renderer::{Drawn, SceneRenderer};
use super::shaders::Shaders;
use crate::gpu::{
    Attachments, Device, Frames, GpuOptions, Instance, MAX_FRAMES_IN_FLIGHT, PresentMode, Surface, Swapchain, Use,
};
use crate::terrain::Rect;
use crate::view::{Quality, Scene};
use anyhow::{Context, Result};
use ash::vk;
use imgui_rs_vulkan_renderer::{DynamicRendering, Options, Renderer as Panels};
use raw_window_handle::HasDisplayHandle;
use std::sync::Arc;
use winit::window::Window;

/// The scene renderer goes first, since it waits for the device.
pub struct WindowGpu {
    pub renderer: SceneRenderer,
    /// The panels' renderer, and the format that it was made for.
    panels: Option<(Panels, vk::Format)>,
    /// Made when the panels first have a picture.
    gallery: Option<Gallery>,
    pub frames: Frames,
    /// None while the window has no area.
    pub swapchain: Option<Swapchain>,
    surface: Option<Arc<Surface>>,
    pub device: Arc<Device>,
    window: Arc<Window>,
}

impl WindowGpu {
    /// It has no swapchain until [`WindowGpu::fit`].
    pub fn new(window: &Arc<Window>, options: &GpuOptions, budget: MemoryBudget, shaders: &Shaders) -> Result<Self> {
        let instance = Instance::new(Some(window.display_handle()?.as_raw()), options.validate)?;
        let surface = Surface::new(&instance, window)?;
        let device = Device::new(instance, options.gpu.as_deref(), Some(&surface))?;
        Ok(Self {
            renderer: SceneRenderer::new(&device, budget, shaders)?,
            panels: None,
            gallery: None,
            frames: Frames::new(&device)?,
            swapchain: None,
            surface: Some(surface),
            device,
            window: window.clone(),
        })
    }

    pub fn drop_surface(&mut self) {
        self.swapchain = None;
        self.surface = None;
    }

    pub fn drop_panels(&mut self) {
        self.device.wait();
        self.panels = None;
    }

    /// Makes a swapchain for a window of `size`, and whatever else has been dropped.
    pub fn fit(&mut self, size: [u32; 2], mode: PresentMode, imgui: &mut imgui::Context) -> Result<()> {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            none => none.insert(Surface::new(&self.device.instance, &self.window)?),
        };
        self.swapchain = Swapchain::new(&self.device, surface, size, mode, self.swapchain.take())?;
        if let Some(Swapchain { format, .. }) = self.swapchain
            && self.panels.as_ref().is_none_or(|panels| panels.1 != format)
        {
            let panels = Panels::with_gpu_allocator(
                self.device.allocator.clone(),
                self.device.raw.clone(),
                self.device.queue,
                self.frames.current().pool.raw,
                DynamicRendering { color_attachment_format: format, depth_attachment_format: None },
                imgui,
                Some(Options { in_flight_frames: MAX_FRAMES_IN_FLIGHT + 1, ..Options::default() }),
            )?;
            self.panels = Some((panels, format));
        }
        Ok(())
    }

    /// Records `scene` in `viewport` of the acquired image `index`, with `panels` over it.
    pub fn record(
        &mut self,
        index: u32,
        (scene, quality): (&Scene, Quality),
        viewport: Rect,
        (panels, atlas): (&imgui::DrawData, &Atlas),
    ) -> Result<Drawn> {
        let swapchain = self.swapchain.as_ref().context("there is no swapchain")?;
        let frame = self.frames.current();
        let image = &swapchain.images[index as usize];
        let viewport = viewport.clip(Rect::sized(swapchain.size[0], swapchain.size[1]));
        let size = [viewport.columns(), viewport.rows()];
        let drawn = match viewport.is_empty() {
            true => Drawn::default(),
            false => self.renderer.paint(
                frame,
                scene,
                size,
                Rect::sized(size[0], size[1]),
                quality,
                FrameBudget::of(&self.device),
            )?,
        };
        if self.gallery.is_none() && !atlas.0.is_empty() {
            self.gallery = Some(Gallery::new(frame)?);
        }
        self.gallery.iter_mut().try_for_each(|gallery| gallery.refresh(frame, atlas))?;
        frame.pass("panels", |frame| {
            let commands = &frame.commands;
            commands.transition(image.image, Swapchain::RANGE, &[Use::CopyTo], Use::CopyTo, false);
            // At a fractional scale the panels can leave seams between them.
            if panels.framebuffer_scale[0].fract() != 0.0 || self.renderer.target.is_none() {
                commands.clear(image.image, Swapchain::RANGE, [0.0, 0.0, 0.0, 1.0]);
            }
            if !viewport.is_empty()
                && let Some(target) = &self.renderer.target
            {
                commands.blit(&target.colour, image.image, [viewport.c0, viewport.r0, size[0], size[1]]);
            }
            commands.transition(image.image, Swapchain::RANGE, &[Use::CopyTo], Use::Colour, true);
            let colour = Some(image.view.raw);
            commands.begin_rendering(&Attachments {
                colour,
                load: vk::AttachmentLoadOp::LOAD,
                resolve: None,
                depth: None,
                size: swapchain.size,
            });
            if let Some((panel_renderer, _)) = &mut self.panels {
                if let Some(gallery) = &self.gallery {
                    panel_renderer.textures().replace(Atlas::TEXTURE, gallery.bindings.set);
                }
                panel_renderer.cmd_draw(commands.raw, panels)?;
            }
            commands.end_rendering();
            commands.transition(image.image, Swapchain::RANGE, &[Use::Colour], Use::Present, true);
            Ok(drawn)
        })
    }
}
