//! Drawing to a window, and getting back to it after anything that a driver can do.

use super::memory_budget::MemoryBudget;
use super::retry_policy::RetryPolicy;
use super::shaders::Shaders;
use super::timeline::Timeline;
use super::window_gpu::WindowGpu;
use super::{Activity, Atlas, FrameReport, Rebuild};
use crate::base::ms_since;
use crate::gpu::{Device, GpuOptions, PresentMode, RebuildLevel, Stalls, is_out_of_memory, rebuild_level_for};
use crate::terrain::Rect;
use crate::view::{Fault, Quality, Scene};
use anyhow::{Context, Result, ensure};
use ash::vk;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::window::Window;

const REBUILDS_KEPT: usize = 12;
/// The longest that one wait for the device may keep input from being taken.
const PATIENCE: Duration = Duration::from_millis(2);

/// A frame that has been submitted, and is yet to be presented.
struct Submitted {
    image: u32,
    number: u64,
    /// When the oldest input that it shows came.
    input: Option<Instant>,
}

pub struct Presenter {
    gpu: Option<WindowGpu>,
    window: Arc<Window>,
    options: GpuOptions,
    shaders: Shaders,
    mode: PresentMode,
    pub frames_in_flight: usize,
    pub wants_statistics: bool,
    /// What must be rebuilt before the next frame, and why.
    owed: Option<(RebuildLevel, String)>,
    faults: VecDeque<Fault>,
    retries: RetryPolicy,
    budget: MemoryBudget,
    notes: Vec<String>,
    /// The window's size at the last rebuild.
    built_for: [u32; 2],
    /// The image that has been acquired and not yet submitted.
    image: Option<u32>,
    submitted: Option<Submitted>,
    pub timeline: Timeline,
    opened: Instant,
    /// The running counts, and what is known of the frame under way.
    report: FrameReport,
    /// Frames that the device has yet to finish, by their number on this device.
    pending: VecDeque<(u64, FrameReport)>,
    finished: Vec<FrameReport>,
    /// Newest first.
    pub rebuilds: Vec<Rebuild>,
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
            shaders: Shaders::load(options.shaders.as_deref())?,
            options,
            mode,
            frames_in_flight: 2,
            wants_statistics: false,
            owed: Some((RebuildLevel::Device, "start".into())),
            faults: VecDeque::new(),
            retries: RetryPolicy::default(),
            budget: MemoryBudget::default(),
            notes: Vec::new(),
            built_for: [0; 2],
            image: None,
            submitted: None,
            timeline: Timeline::default(),
            opened: Instant::now(),
            report: FrameReport::default(),
            pending: VecDeque::new(),
            finished: Vec::new(),
            rebuilds: Vec::new(),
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
        self.owe(RebuildLevel::Swapchain, "present mode");
    }

    pub fn set_shaders(&mut self, shaders: Shaders) {
        self.shaders = shaders;
        self.owe(RebuildLevel::Device, "shaders");
    }

    /// Asks for a rebuild before the next frame. Requests merge into the largest.
    pub fn owe(&mut self, what: RebuildLevel, cause: &str) {
        if what > self.owed.as_ref().map_or(RebuildLevel::Retry, |owed| owed.0) {
            self.owed = Some((what, cause.into()));
        }
    }

    /// Makes the next rebuild upload the font atlas again.
    pub fn fonts_changed(&mut self) {
        self.wait(true);
        if let Some(gpu) = &mut self.gpu {
            gpu.drop_panels();
        }
        self.owe(RebuildLevel::Swapchain, "scale factor");
    }

    /// Makes the next frame draw the scene even if nothing has changed.
    pub fn invalidate(&mut self) {
        if let Some(gpu) = &mut self.gpu {
            gpu.renderer.invalidate();
        }
    }

    pub fn inject(&mut self, faults: Vec<Fault>) {
        self.faults.extend(faults);
    }

    /// Whether another frame is needed to meet a fault, or to finish a recovery or the picture.
    pub fn is_unsettled(&self) -> bool {
        self.owed.is_some() || !self.faults.is_empty() || self.report.drawn.is_partial
    }

    /// When a failure's pause ends, if it has not yet.
    pub fn resting_until(&self) -> Option<Instant> {
        self.retries.resting_until(Instant::now())
    }

    /// Whether the surface has an area, so that trying for a frame again soon is worth while.
    pub fn has_area(&self) -> bool {
        self.gpu.as_ref().is_none_or(|gpu| gpu.swapchain.is_some()) || self.owed.is_some()
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// The quality that a view is drawn at, given the one that it names.
    pub fn quality(&self, named: Option<Quality>) -> Quality {
        let usual = if self.device().is_some_and(Device::is_software) { Quality::Low } else { Quality::High };
        self.budget.quality(named.unwrap_or(usual))
    }

    fn rebuild(&mut self, imgui: &mut imgui::Context) -> Result<()> {
        let Some((what, cause)) = self.owed.clone() else { return Ok(()) };
        let start = Instant::now();
        let _span = tracing::info_span!("rebuild", op = cause).entered();
        let stalls = Stalls::take();
        if what == RebuildLevel::Device {
            self.collect(true);
            self.gpu = None;
        }
        let gpu = match &mut self.gpu {
            Some(gpu) => gpu,
            none => {
                let gpu = none.insert(WindowGpu::new(&self.window, &self.options, self.budget, &self.shaders)?);
                self.report.devices += 1;
                gpu
            }
        };
        if what == RebuildLevel::Surface {
            gpu.drop_surface();
        }
        self.built_for = self.window.inner_size().into();
        gpu.fit(self.built_for, self.mode, imgui)?;
        self.report.swapchains += usize::from(gpu.swapchain.is_some());
        self.owed = None;
        self.rebuilds.insert(0, Rebuild { what, cause, ms: ms_since(start) });
        self.rebuilds.truncate(REBUILDS_KEPT);
        // A rebuild may idle the device and compile.
        Stalls::take();
        self.report.stalls += stalls;
        self.timeline.mark(Activity::Rebuilding);
        Ok(())
    }

    /// Owes the rebuild that an error calls for.
    fn survive(&mut self, error: &anyhow::Error) {
        let code = error.downcast_ref::<vk::Result>().copied();
        // A frame that was cut short leaves the cache believing in copies that never ran.
        let what = match self.image.take() {
            Some(_) => RebuildLevel::Device,
            None => rebuild_level_for(Err(code.unwrap_or(vk::Result::ERROR_UNKNOWN))),
        };
        self.retries.fail(what, Instant::now());
        if is_out_of_memory(error) {
            self.notes.extend(self.budget.tighten());
        }
        self.owe(what, &code.map_or_else(|| format!("{error:#}"), |code| format!("{code:?}")));
    }

    /// Gets an image to draw in. Returns its size, or none if there is to be no frame now. It fails only when recovery
    /// keeps failing.
    pub fn acquire(&mut self, imgui: &mut imgui::Context) -> Result<Option<[usize; 2]>> {
        ensure!(
            !self.retries.is_hopeless(),
            "drawing keeps failing: {}",
            self.owed.as_ref().map_or("", |owed| &owed.1)
        );
        if self.resting_until().is_some() {
            return Ok(None);
        }
        let size = self.try_acquire(imgui).inspect_err(|error| self.survive(error)).unwrap_or(None);
        self.timeline.mark(Activity::Waiting);
        Ok(size)
    }

    fn try_acquire(&mut self, imgui: &mut imgui::Context) -> Result<Option<[usize; 2]>> {
        if !self.flush(PATIENCE)? {
            return Ok(None);
        }
        // A window manager may announce a size before the window has it, and not every driver then says suboptimal.
        if self.built_for != <[u32; 2]>::from(self.window.inner_size()) {
            self.owe(RebuildLevel::Swapchain, "resize");
        }
        self.rebuild(imgui)?;
        if !self.gpu.as_ref().context("there is no device")?.frames.has_room(PATIENCE)? {
            return Ok(None);
        }
        let fault = self.faults.pop_front().inspect(|_| self.retries.forgive());
        let gpu = self.gpu.as_mut().context("there is no device")?;
        match fault {
            Some(Fault::OutOfDate) => return Err(vk::Result::ERROR_OUT_OF_DATE_KHR.into()),
            Some(Fault::SurfaceLost) => return Err(vk::Result::ERROR_SURFACE_LOST_KHR.into()),
            Some(Fault::DeviceLost) => return Err(vk::Result::ERROR_DEVICE_LOST.into()),
            Some(Fault::OutOfMemory) => return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into()),
            Some(Fault::ZeroExtent) => {
                gpu.fit([0, 0], self.mode, imgui)?;
                self.owe(RebuildLevel::Swapchain, "zero extent");
                return Ok(None);
            }
            Some(Fault::Suboptimal) | None => {}
        }
        let Some(swapchain) = &gpu.swapchain else { return Ok(None) };
        gpu.frames.in_flight = self.frames_in_flight;
        gpu.frames.wants_statistics = self.wants_statistics;
        let (index, suboptimal) = swapchain.acquire(&gpu.frames.begin()?.acquired)?;
        self.image = Some(index);
        self.report.size = swapchain.size;

        let suboptimal = fault == Some(Fault::Suboptimal) || (suboptimal && self.retries.rebuilding_helps());
        self.owe(rebuild_level_for(Ok(suboptimal)), "suboptimal");
        Ok(Some(self.report.size))
    }

    /// Draws `scene` in `viewport` of the acquired image, with `panels` over it, and presents. `input` is when the oldest input that this frame shows came.
    pub fn present(
        &mut self,
        scene: &Scene,
        viewport: Rect,
        panels: (&imgui::DrawData, &Atlas),

        input: Option<Instant>,
    ) {
        if let Err(error) = self.try_present(scene, viewport, panels, input) {
            self.survive(&error);
        }
    }

    fn try_present(
        &mut self,
        scene: &Scene,
        viewport: Rect,
        panels: (&imgui::DrawData, &Atlas),
        input: Option<Instant>,
    ) -> Result<()> {
        let quality = self.quality(scene.view.quality);
        let (gpu, index) = self.gpu.as_mut().zip(self.image).context("no image was acquired")?;
        self.report.drawn = gpu.record(index, (scene, quality), viewport, panels)?;
        self.timeline.mark(Activity::Recording);
        let swapchain = gpu.swapchain.as_ref().context("there is no swapchain")?;
        let number = gpu.frames.submit(Some(swapchain.images[index as usize].rendered.raw))?;
        self.image = None;
        self.submitted = Some(Submitted { image: index, number, input });
        self.timeline.mark(Activity::Presenting);
        self.flush(Duration::ZERO).map(drop)
    }

    /// Presents the submitted frame, if there is one. A software rasteriser would hold the thread until it was drawn, so
    /// there it is put off if that takes more than `patience`. Returns whether none is left.
    fn flush(&mut self, patience: Duration) -> Result<bool> {
        let (Some(Submitted { image, number, input }), Some(gpu)) = (self.submitted.take(), &self.gpu) else {
            return Ok(true);
        };
        let is_due = !gpu.device.is_software() || gpu.frames.are_finished(patience)?;
        self.timeline.mark(Activity::Waiting);
        if !is_due {
            self.submitted = Some(Submitted { image, number, input });
            return Ok(false);
        }
        let _span = tracing::info_span!("present", frame = self.report.frame + 1).entered();
        self.window.pre_present_notify();
        let suboptimal = gpu.swapchain.as_ref().context("there is no swapchain")?.present(image)?;
        self.timeline.mark(Activity::Presenting);
        self.report.frame += 1;
        self.report.time_ms = ms_since(self.opened);
        self.report.interval = self.timeline.take();
        self.report.latency_ms = input.map(ms_since);
        self.report.stalls += Stalls::take();
        self.pending.push_back((number, self.report.clone()));
        self.report.stalls = Stalls::default();
        self.owe(rebuild_level_for(Ok(suboptimal && self.retries.rebuilding_helps())), "suboptimal");
        self.retries.presented(suboptimal);
        self.collect(false);
        Ok(true)
    }

    /// Waits a moment for the frames that are under way, or with `to_the_end` for as long as they take.
    pub fn wait(&mut self, to_the_end: bool) {
        let patience = if to_the_end { Duration::MAX } else { PATIENCE };
        let waited = self.flush(patience).and_then(|is_presented| match &self.gpu {
            Some(gpu) if is_presented => gpu.frames.are_finished(patience).map(drop),
            _ => Ok(()),
        });
        waited.unwrap_or_else(|error| self.survive(&error));
        self.timeline.mark(Activity::Waiting);
    }

    fn collect(&mut self, wait: bool) {
        // A frame that finishes now must not be reported before it is presented.
        if self.must_present() {
            return;
        }
        let Some(gpu) = &mut self.gpu else { return };
        match gpu.frames.finished(wait) {
            Ok(timings) => {
                for timing in timings {
                    super::trace_gpu(&timing);
                    self.retries.forgive();

                    while let Some((_, report)) = self.pending.pop_front_if(|pending| pending.0 <= timing.frame) {
                        let ran = timing.passes.iter().filter(|pass| {
                            pass.name != super::scene_renderer::UPLOAD_PASS || !report.drawn.sent.is_nothing()
                        });
                        self.finished.push(FrameReport {
                            passes: ran.cloned().collect(),
                            statistics: timing.statistics,
                            ..report
                        });
                    }
                }
            }
            Err(error) => {
                self.finished.extend(self.pending.drain(..).map(|(_, report)| report));
                self.survive(&error);
            }
        }
    }

    /// The frames that have finished since the last call.
    pub fn finished(&mut self) -> Vec<FrameReport> {
        self.collect(false);
        std::mem::take(&mut self.finished)
    }

    /// Whether a frame waits to be presented.
    pub fn must_present(&self) -> bool {
        self.submitted.is_some()
    }

    pub fn has_unfinished(&self) -> bool {
        !self.pending.is_empty() || self.submitted.is_some()
    }
}
