//! Drawing to a window, and getting back to it after anything that a driver can do.

use super::painter::{Drawn, Painter};
use crate::gpu::{
    Attachments, Device, Frames, GpuOptions, Instance, MAX_FRAMES_IN_FLIGHT, Pass, PresentMode, Recovery, Surface,
    Swapchain, Use, is_out_of_memory, recovery_for,
};
use crate::terrain::Rect;
use crate::view::{Fault, Quality, Scene};
use anyhow::{Context, Result};
use ash::vk;
use imgui_rs_vulkan_renderer::{DynamicRendering, Options, Renderer as Panels};
use raw_window_handle::HasDisplayHandle;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::window::Window;

/// Failures in a row after which drawing is given up.
const TRIES: usize = 8;
/// Some compositors call every swapchain suboptimal. After this many in a row, only a resize rebuilds it.
const FUTILE_REBUILDS: usize = 4;

/// A presented frame that the device has finished.
#[derive(Clone, Debug, Default)]
pub struct FrameReport {
    pub frame: u64,
    pub size: [usize; 2],
    pub drawn: Drawn,
    /// The CPU's time in each stage, in milliseconds.
    pub stages: Vec<(&'static str, f64)>,
    /// The time spent waiting for a slot and an image, and in the submit and the present.
    pub waiting_ms: f64,
    pub passes: Vec<Pass>,
    /// From the oldest input that it shows to its present.
    pub latency_ms: Option<f64>,
    pub swapchains: usize,
    pub devices: usize,
}

impl FrameReport {
    pub fn cpu_ms(&self) -> f64 {
        self.stages.iter().map(|stage| stage.1).sum()
    }

    pub fn gpu_ms(&self) -> f64 {
        self.passes.iter().fold(0.0, |sum, pass| sum + pass.ms)
    }
}

#[derive(Clone, Debug)]
pub struct Rebuild {
    pub what: Recovery,
    pub cause: String,
    pub ms: f64,
}

/// All that has the device's lifetime. The painter goes first, since it waits for the device.
struct Gpu {
    painter: Painter,
    panels: Option<(Panels, vk::Format)>,
    frames: Frames,
    swapchain: Option<Swapchain>,
    surface: Option<Arc<Surface>>,
    /// Frames that the device has yet to finish, by their number on this device.
    pending: VecDeque<(u64, FrameReport)>,
    device: Arc<Device>,
}

pub struct Presenter {
    gpu: Option<Gpu>,
    window: Arc<Window>,
    options: GpuOptions,
    mode: PresentMode,
    pub frames_in_flight: usize,
    /// What must be rebuilt before the next frame, and why.
    owed: Option<(Recovery, String)>,
    faults: VecDeque<Fault>,
    /// Failures since a frame last finished, and when it is worth trying again.
    failures: usize,
    retry_at: Option<Instant>,
    /// How often the device has run out of memory. Each time lowers the detail further.
    shortages: usize,
    notes: Vec<String>,
    /// Presents in a row that were suboptimal.
    futile_rebuilds: usize,
    /// The window's size at the last rebuild.
    built_for: [u32; 2],
    image: Option<u32>,
    /// The running counts, and what is known of the frame under way.
    report: FrameReport,
    finished: Vec<FrameReport>,
    pub rebuilds: VecDeque<Rebuild>,
}

impl Presenter {
    pub fn new(
        window: Arc<Window>,
        options: GpuOptions,
        mode: PresentMode,
        imgui: &mut imgui::Context,
    ) -> Result<Self> {
        let mut presenter = Self {
            gpu: None,
            window,
            options,
            mode,
            frames_in_flight: 2,
            owed: Some((Recovery::Device, "start".into())),
            faults: VecDeque::new(),
            failures: 0,
            retry_at: None,
            shortages: 0,
            notes: Vec::new(),
            futile_rebuilds: 0,
            built_for: [0; 2],
            image: None,
            report: FrameReport::default(),
            finished: Vec::new(),
            rebuilds: VecDeque::new(),
        };
        presenter.rebuild(imgui)?;
        Ok(presenter)
    }

    pub fn device(&self) -> Option<&Device> {
        self.gpu.as_ref().map(|gpu| &*gpu.device)
    }

    pub fn mode(&self) -> PresentMode {
        self.gpu.as_ref().and_then(|gpu| gpu.swapchain.as_ref()).map_or(self.mode, |swapchain| swapchain.mode)
    }

    pub fn set_mode(&mut self, mode: PresentMode) {
        self.mode = mode;
        self.owe(Recovery::Swapchain, "present mode");
    }

    /// Asks for a rebuild before the next frame. Requests merge into the largest.
    pub fn owe(&mut self, what: Recovery, cause: &str) {
        if what > self.owed.as_ref().map_or(Recovery::Retry, |owed| owed.0) {
            self.owed = Some((what, cause.into()));
        }
    }

    /// Makes the next rebuild upload the font atlas again.
    pub fn fonts_changed(&mut self) {
        if let Some(gpu) = &mut self.gpu {
            gpu.device.wait();
            gpu.panels = None;
        }
        self.owe(Recovery::Swapchain, "scale factor");
    }

    /// Makes the next frame draw the scene even if nothing has changed.
    pub fn invalidate(&mut self) {
        self.gpu.iter_mut().for_each(|gpu| gpu.painter.invalidate());
    }

    pub fn inject(&mut self, fault: Fault) {
        self.faults.push_back(fault);
    }

    /// Whether another frame is needed to meet a fault or to finish a recovery.
    pub fn is_unsettled(&self) -> bool {
        self.owed.is_some() || !self.faults.is_empty()
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        self.notes.drain(..).chain(self.gpu.iter_mut().flat_map(|gpu| gpu.painter.resources.notes.drain(..))).collect()
    }

    /// The quality of a view that names none.
    pub fn usual_quality(&self) -> Quality {
        if self.shortages > 0 || self.device().is_some_and(Device::is_software) { Quality::Low } else { Quality::High }
    }

    fn rebuild(&mut self, imgui: &mut imgui::Context) -> Result<()> {
        let Some((what, cause)) = self.owed.clone() else { return Ok(()) };
        let (start, _span) = (Instant::now(), tracing::info_span!("rebuild", op = cause).entered());
        if what == Recovery::Device {
            self.collect(true);
            self.gpu = None;
        }
        let gpu = match &mut self.gpu {
            Some(gpu) => gpu,
            none => {
                let instance = Instance::new(Some(self.window.display_handle()?.as_raw()), self.options.validate)?;
                let surface = Surface::new(&instance, &self.window)?;
                let device = Device::new(instance, self.options.gpu.as_deref(), Some(&surface))?;
                self.report.devices += 1;
                let (mut painter, frames) = (Painter::new(&device)?, Frames::new(&device)?);
                if self.shortages > 0 {
                    painter.resources.economise(self.shortages);
                }
                none.insert(Gpu {
                    painter,
                    panels: None,
                    frames,
                    swapchain: None,
                    surface: Some(surface),
                    pending: VecDeque::new(),
                    device,
                })
            }
        };
        if what == Recovery::Surface {
            (gpu.swapchain, gpu.surface) = (None, None);
        }
        let surface = match &mut gpu.surface {
            Some(surface) => surface,
            none => none.insert(Surface::new(&gpu.device.instance, &self.window)?),
        };
        self.built_for = self.window.inner_size().into();
        gpu.swapchain = Swapchain::new(&gpu.device, surface, self.built_for, self.mode, gpu.swapchain.take())?;
        if let Some(swapchain) = &gpu.swapchain {
            self.report.swapchains += 1;
            if gpu.panels.as_ref().is_none_or(|panels| panels.1 != swapchain.format) {
                let rendering =
                    DynamicRendering { color_attachment_format: swapchain.format, depth_attachment_format: None };
                let options = Options { in_flight_frames: MAX_FRAMES_IN_FLIGHT + 1, ..Options::default() };
                let (device, pool) = (&gpu.device, gpu.frames.current().pool.raw);
                let panels = Panels::with_gpu_allocator(
                    device.allocator.clone(),
                    device.raw.clone(),
                    device.queue,
                    pool,
                    rendering,
                    imgui,
                    Some(options),
                )?;
                gpu.panels = Some((panels, swapchain.format));
            }
        }
        self.owed = None;
        self.rebuilds.push_front(Rebuild { what, cause, ms: start.elapsed().as_secs_f64() * 1e3 });
        self.rebuilds.truncate(200);
        Ok(())
    }

    /// Notes what an error calls for. It is an error itself only when recovery keeps failing.
    fn survive(&mut self, error: anyhow::Error) -> Result<()> {
        let what = recovery_for(Err(error.downcast_ref().copied().unwrap_or(vk::Result::ERROR_UNKNOWN)));
        self.failures += usize::from(what > Recovery::Swapchain);
        // A driver that is resetting needs time, and a surface that stays out of date must not be spun on.
        let pause_ms = if what > Recovery::Swapchain { 25 * ((1 << self.failures.min(7)) - 2) } else { 4 };
        self.retry_at = Some(Instant::now() + Duration::from_millis(pause_ms));
        if is_out_of_memory(&error) {
            self.shortages += 1;
            self.notes.push("the GPU is short of memory, so the quality and the detail are lowered".into());
        }
        self.owe(
            what,
            &error.downcast_ref::<vk::Result>().map_or_else(|| format!("{error:#}"), |code| format!("{code:?}")),
        );
        if self.failures > TRIES { Err(error.context("drawing keeps failing")) } else { Ok(()) }
    }

    /// Gets an image to draw in. Returns its size, or none if there is to be no frame now.
    pub fn acquire(&mut self, imgui: &mut imgui::Context) -> Result<Option<[usize; 2]>> {
        anyhow::ensure!(
            self.failures <= TRIES,
            "drawing keeps failing: {}",
            self.owed.as_ref().map_or("", |owed| &owed.1)
        );
        if self.resting_until().is_some() {
            return Ok(None);
        }
        self.try_acquire(imgui).or_else(|error| self.survive(error).map(|()| None))
    }

    fn try_acquire(&mut self, imgui: &mut imgui::Context) -> Result<Option<[usize; 2]>> {
        // A window manager may announce a size before the window has it, and not every driver then says suboptimal.
        if self.built_for != <[u32; 2]>::from(self.window.inner_size()) {
            self.owe(Recovery::Swapchain, "resize");
        }
        self.rebuild(imgui)?;
        let (start, fault) = (Instant::now(), self.faults.pop_front());
        let gpu = self.gpu.as_mut().context("there is no device")?;
        gpu.painter.resources.starve |= fault == Some(Fault::OutOfMemory);
        self.failures *= usize::from(fault.is_none());
        let injected = match fault {
            Some(Fault::OutOfDate) => Err(vk::Result::ERROR_OUT_OF_DATE_KHR),
            Some(Fault::SurfaceLost) => Err(vk::Result::ERROR_SURFACE_LOST_KHR),
            Some(Fault::DeviceLost) => Err(vk::Result::ERROR_DEVICE_LOST),
            other => Ok(other == Some(Fault::Suboptimal)),
        }?;
        if fault == Some(Fault::ZeroExtent) {
            gpu.swapchain = gpu
                .surface
                .as_ref()
                .map(|surface| Swapchain::new(&gpu.device, surface, [0, 0], self.mode, gpu.swapchain.take()))
                .transpose()?
                .flatten();
            self.owe(Recovery::Swapchain, "zero extent");
            return Ok(None);
        }
        let Some(swapchain) = &gpu.swapchain else { return Ok(None) };
        gpu.frames.in_flight = self.frames_in_flight;
        let (index, suboptimal) = swapchain.acquire(&gpu.frames.begin()?.acquired)?;
        (self.image, self.report.size, self.report.waiting_ms) =
            (Some(index), swapchain.size, start.elapsed().as_secs_f64() * 1e3);
        self.owe(recovery_for(Ok(injected || (suboptimal && self.futile_rebuilds < FUTILE_REBUILDS))), "suboptimal");
        Ok(Some(self.report.size))
    }

    /// When a failure's pause ends, if it has not yet.
    pub fn resting_until(&self) -> Option<Instant> {
        self.retry_at.filter(|at| *at > Instant::now())
    }

    /// Whether the surface has an area, so that trying for a frame again soon is worth while.
    pub fn has_area(&self) -> bool {
        self.gpu.as_ref().is_none_or(|gpu| gpu.swapchain.is_some()) || self.owed.is_some()
    }

    /// Draws `scene` in `viewport` of the acquired image, with `panels` over it, and presents. `stages` are the CPU's
    /// times so far, and `input` is when the oldest input that this frame shows came.
    pub fn present(
        &mut self,
        scene: &Scene,
        viewport: Rect,
        panels: &imgui::DrawData,
        stages: Vec<(&'static str, f64)>,
        input: Option<Instant>,
    ) -> Result<()> {
        self.report.stages = stages;
        let presented = self.record(scene, viewport, panels).and_then(|index| self.submit(index, input));
        // A frame that was cut short leaves the cache believing in copies that never ran.
        presented.or_else(|error| {
            if self.image.take().is_some() {
                self.owe(Recovery::Device, &format!("{error:#}"));
            }
            self.survive(error)
        })
    }

    fn record(&mut self, scene: &Scene, viewport: Rect, panels: &imgui::DrawData) -> Result<u32> {
        let (start, quality) =
            (Instant::now(), scene.view.quality.filter(|_| self.shortages == 0).unwrap_or(self.usual_quality()));
        let (gpu, index) = self.gpu.as_mut().zip(self.image).context("no image was acquired")?;
        let (swapchain, frame) = (gpu.swapchain.as_ref().context("there is no swapchain")?, gpu.frames.current());
        let (image, viewport) =
            (&swapchain.images[index as usize], viewport.clip(Rect::sized(swapchain.size[0], swapchain.size[1])));
        let size = [viewport.columns(), viewport.rows()];
        self.report.drawn = if viewport.is_empty() {
            Drawn::default()
        } else {
            gpu.painter.paint(frame, scene, size, Rect::sized(size[0], size[1]), quality)?
        };
        frame.pass("panels", |frame| {
            let commands = &frame.commands;
            commands.transition(image.image, Swapchain::RANGE, &[Use::CopyTo], Use::CopyTo, false);
            // At a fractional scale the panels can leave seams between them.
            if panels.framebuffer_scale[0].fract() != 0.0 {
                commands.clear(image.image, Swapchain::RANGE);
            }
            if let Some(target) = gpu.painter.target.as_ref().filter(|_| !viewport.is_empty()) {
                commands.blit(&target.colour, image.image, [viewport.c0, viewport.r0, size[0], size[1]]);
            }
            commands.transition(image.image, Swapchain::RANGE, &[Use::CopyTo], Use::Colour, true);
            commands.begin_rendering(&Attachments {
                colour: image.view.raw,
                load: true,
                resolve: None,
                depth: None,
                size: swapchain.size,
            });
            gpu.panels.iter_mut().try_for_each(|(renderer, _)| renderer.cmd_draw(commands.raw, panels))?;
            commands.end_rendering();
            commands.transition(image.image, Swapchain::RANGE, &[Use::Colour], Use::Present, true);
            anyhow::Ok(())
        })?;
        self.report.stages.push(("select, upload and record", start.elapsed().as_secs_f64() * 1e3));
        Ok(index)
    }

    fn submit(&mut self, index: u32, input: Option<Instant>) -> Result<()> {
        let (start, _span) = (Instant::now(), tracing::info_span!("present").entered());
        let gpu = self.gpu.as_mut().context("there is no device")?;
        let swapchain = gpu.swapchain.as_ref().context("there is no swapchain")?;
        let number = gpu.frames.submit(Some(swapchain.images[index as usize].rendered.raw))?;
        self.image = None;
        self.window.pre_present_notify();
        let (suboptimal, is_futile) = (swapchain.present(index)?, self.futile_rebuilds >= FUTILE_REBUILDS);
        self.futile_rebuilds = if suboptimal { self.futile_rebuilds + 1 } else { 0 };
        self.report.frame += 1;
        self.report.waiting_ms += start.elapsed().as_secs_f64() * 1e3;
        self.report.latency_ms = input.map(|input| input.elapsed().as_secs_f64() * 1e3);
        gpu.pending.push_back((number, self.report.clone()));
        self.owe(recovery_for(Ok(suboptimal && !is_futile)), "suboptimal");
        Ok(())
    }

    fn collect(&mut self, wait: bool) {
        let Some(gpu) = &mut self.gpu else { return };
        match gpu.frames.finished(wait) {
            Ok(timings) => {
                self.failures *= usize::from(timings.is_empty());
                for timing in timings.into_iter().inspect(super::trace_gpu) {
                    while let Some((number, report)) = gpu.pending.pop_front_if(|pending| pending.0 <= timing.frame) {
                        self.finished.push(FrameReport {
                            passes: if number == timing.frame { timing.passes.clone() } else { Vec::new() },
                            ..report
                        });
                    }
                }
            }
            Err(error) => {
                self.finished.extend(gpu.pending.drain(..).map(|(_, report)| report));
                // If it keeps failing, the next acquire says so.
                self.survive(error).ok();
            }
        }
    }

    /// The frames that have finished since the last call. With `wait`, that is all that were presented.
    pub fn finished(&mut self, wait: bool) -> Vec<FrameReport> {
        self.collect(wait);
        std::mem::take(&mut self.finished)
    }

    pub fn has_unfinished(&self) -> bool {
        self.gpu.as_ref().is_some_and(|gpu| !gpu.pending.is_empty())
    }
}
