//! Drawing with no window. It is the same scene renderer, so a picture is what the viewport would show.

use super::FrameBudget;
use super::memory_budget::MemoryBudget;
use super::scene_renderer::{Drawn, SceneRenderer};
use super::shaders::Shaders;
use crate::base::{Progress, ms_since};
use crate::formats::Picture;
use crate::gpu::{Device, Frames, GpuOptions, Instance, Pass, Stalls, is_out_of_memory};
use crate::terrain::Rect;
use crate::view::{Bake, Fault, Flight, Quality, Scene, Shot};
use anyhow::{Context, Result, ensure};
use ash::vk;
use std::time::Instant;

/// Every device can draw to an image of this side. Larger pictures are drawn in parts.
const LARGEST_PART: usize = 4096;

/// One timed frame.
#[derive(Default)]
pub struct Timed {
    pub frame_ms: f64,
    pub cpu_ms: f64,
    pub passes: Vec<Pass>,
}

#[derive(Default)]
pub struct Rendered {
    pub picture: Option<Picture>,
    pub upload_bytes: usize,
    pub drawn: Drawn,
    pub frames: Vec<Timed>,
}

/// It opens its device when it is first needed, and keeps it.
pub struct Offscreen {
    options: GpuOptions,
    /// The scene renderer goes first, since it waits for the device.
    open: Option<(SceneRenderer, Frames)>,
    budget: MemoryBudget,
    /// How many devices have been opened.
    pub devices: usize,
}

impl Offscreen {
    pub fn new(options: GpuOptions) -> Self {
        Self { options, open: None, budget: MemoryBudget::default(), devices: 0 }
    }

    /// Opens the device if need be, and returns its name.
    pub fn open(&mut self) -> Result<String> {
        Ok(self.parts()?.0.device().name.clone())
    }

    fn parts(&mut self) -> Result<&mut (SceneRenderer, Frames)> {
        if self.open.is_none() {
            let device = Device::new(Instance::new(None, self.options.validate)?, self.options.gpu.as_deref(), None)?;
            self.open = Some((
                SceneRenderer::new(&device, self.budget, &Shaders::load(self.options.shaders.as_deref())?)?,
                Frames::new(&device)?,
            ));
            self.devices += 1;
        }
        self.open.as_mut().context("there is no device")
    }

    /// Runs `work`. It starts again on a new device if this one is lost, or with less if this one is short of memory.
    fn surviving<T>(&mut self, progress: &Progress, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut retried = false;
        loop {
            let error = match work(self) {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            // A frame that was cut short leaves the cache believing in copies that never ran.
            self.open = None;
            let short = is_out_of_memory(&error);
            if short && let Some(note) = self.budget.tighten() {
                progress.note(note);
            } else if (short || error.downcast_ref() == Some(&vk::Result::ERROR_DEVICE_LOST)) && !retried {
                retried = true;
            } else {
                return Err(if short {
                    error.context("the GPU has too little free memory, even at the lowest detail")
                } else {
                    error
                });
            }
        }
    }

    pub fn render(
        &mut self,
        scene: &Scene,
        shot: Shot,
        mut faults: Vec<Fault>,
        progress: &Progress,
    ) -> Result<Rendered> {
        self.surviving(progress, |this| {
            let faults = std::mem::take(&mut faults);
            let budget = this.budget;
            let (renderer, frames) = this.parts()?;
            ensure!(!faults.contains(&Fault::DeviceLost), vk::Result::ERROR_DEVICE_LOST);
            ensure!(!faults.contains(&Fault::OutOfMemory), vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
            if !faults.is_empty() {
                // With no window, the target stands for the swapchain.
                renderer.target = None;
            }
            draw(renderer, frames, scene, shot, budget, progress)
        })
    }

    /// Each frame's milliseconds from its start until the device has finished it, with its work and its stalls.
    pub fn fly(&mut self, scene: &Scene, flight: &Flight, progress: &Progress) -> Result<Vec<(f64, Drawn, Stalls)>> {
        self.surviving(progress, |this| {
            let quality = this.budget.quality(scene.view.quality.unwrap_or(Quality::High));
            let (renderer, frames) = this.parts()?;
            let mut draw = |frame: usize| {
                let (start, budget) = (Instant::now(), FrameBudget::of(renderer.device()));
                let scene = Scene { camera: &flight.camera(frame, scene.camera), ..*scene };
                let drawn = renderer.paint(
                    frames.begin()?,
                    &scene,
                    flight.size,
                    Rect::sized(flight.size[0], flight.size[1]),
                    quality,
                    budget,
                )?;
                frames.submit(None)?;
                frames.finished(true)?.iter().for_each(super::trace_gpu);
                renderer.invalidate();
                anyhow::Ok((ms_since(start), drawn, Stalls::take()))
            };
            while draw(0)?.1.is_partial {
                progress.check()?;
            }
            (0..flight.frames)
                .map(|frame| progress.reach(frame, flight.frames).map_err(Into::into).and_then(|()| draw(frame)))
                .collect()
        })
    }

    pub fn bake(&mut self, scene: &Scene, map: Bake, size: [usize; 2], progress: &Progress) -> Result<Picture> {
        self.surviving(progress, |this| {
            let (renderer, frames) = this.parts()?;
            super::bake::bake(renderer, frames, scene, map, size, progress)
        })
    }
}

/// Draws the complete view, and then each timed frame in full.
fn draw(
    renderer: &mut SceneRenderer,
    frames: &mut Frames,
    scene: &Scene,
    Shot { size, timed, keep }: Shot,
    budget: MemoryBudget,
    progress: &Progress,
) -> Result<Rendered> {
    let mut rendered =
        Rendered { picture: keep.then(|| Picture::blank(size[0], size[1])).transpose()?, ..Rendered::default() };
    let side = budget.share_of(LARGEST_PART);
    let quality = budget.quality(scene.view.quality.unwrap_or(Quality::High));
    let corners = (0..size[1]).step_by(side).flat_map(|r0| (0..size[0]).step_by(side).map(move |c0| (c0, r0)));
    let parts: Vec<Rect> =
        corners.map(|(c0, r0)| Rect { c0, r0, c1: size[0].min(c0 + side), r1: size[1].min(r0 + side) }).collect();
    for round in 0..=timed {
        let mut timing = Timed::default();
        for (index, &part) in parts.iter().enumerate() {
            progress.reach(round * parts.len() + index, (timed + 1) * parts.len())?;
            let start = Instant::now();
            renderer.invalidate();
            rendered.drawn = renderer.paint(frames.begin()?, scene, size, part, quality, FrameBudget::UNLIMITED)?;
            rendered.upload_bytes += rendered.drawn.sent.bytes;
            timing.cpu_ms += ms_since(start);
            frames.submit(None)?;
            for finished in frames.finished(true)? {
                super::trace_gpu(&finished);
                timing.passes.extend(finished.passes);
            }
            timing.frame_ms += ms_since(start);
            if round == timed
                && let Some(picture) = &mut rendered.picture
                && let Some(target) = &renderer.target
            {
                frames.begin()?;
                target.read_into(frames, picture, part)?;
            }
        }
        if round > 0 || timed == 0 {
            rendered.frames.push(timing);
        }
    }
    Ok(rendered)
}
