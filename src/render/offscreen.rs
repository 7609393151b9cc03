//! Drawing with no window. It is the same painter, so a picture is what the viewport would show.

use super::painter::{Drawn, Painter};
use crate::base::Progress;
use crate::formats::Picture;
use crate::gpu::{Device, Frames, GpuOptions, Instance, Pass};
use crate::terrain::Rect;
use crate::view::{Bake, Fault, Quality, Scene};
use anyhow::{Context, Result};
use ash::vk;
use std::time::Instant;

/// Every device can draw to an image of this side. Larger pictures are drawn in parts.
const PART: usize = 4096;

/// One timed frame.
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
    pub notes: Vec<String>,
}

/// It opens its device when it is first needed, and keeps it.
pub struct Offscreen {
    options: GpuOptions,
    /// The painter goes first, since it waits for the device.
    open: Option<(Painter, Frames)>,
    faults: Vec<Fault>,
    /// How many devices have been opened, and the last one's name.
    pub devices: usize,
    pub device_name: String,
}

impl Offscreen {
    pub fn new(options: GpuOptions) -> Self {
        Self { options, open: None, faults: Vec::new(), devices: 0, device_name: String::new() }
    }

    pub fn open(&mut self) -> Result<()> {
        self.parts().map(drop)
    }

    fn parts(&mut self) -> Result<&mut (Painter, Frames)> {
        if self.open.is_none() {
            let device = Device::new(Instance::new(None, self.options.validate)?, self.options.gpu.as_deref(), None)?;
            self.open = Some((Painter::new(&device)?, Frames::new(&device)?));
            (self.devices, self.device_name) = (self.devices + 1, device.name.clone());
        }
        self.open.as_mut().context("there is no device")
    }

    pub fn inject(&mut self, fault: Fault) {
        self.faults.push(fault);
    }

    /// Runs `work`, and once more on a new device if this one is lost.
    fn surviving<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut attempt = |this: &mut Self| work(this).inspect_err(|_| this.open = None);
        match attempt(self) {
            Err(error) if error.downcast_ref() == Some(&vk::Result::ERROR_DEVICE_LOST) => attempt(self),
            other => other,
        }
    }

    /// Draws until the view is complete, and then `timed` frames more, in full.
    pub fn render(&mut self, scene: &Scene, size: [usize; 2], timed: usize, keep: bool) -> Result<Rendered> {
        self.surviving(|this| {
            let faults = std::mem::take(&mut this.faults);
            let (painter, frames) = this.parts()?;
            anyhow::ensure!(!faults.contains(&Fault::DeviceLost), vk::Result::ERROR_DEVICE_LOST);
            painter.resources.starve = faults.contains(&Fault::OutOfMemory);
            // With no window, the target stands for the swapchain.
            painter.target.take_if(|_| !faults.is_empty());
            let mut rendered = Rendered {
                picture: keep.then(|| Picture::blank(size[0], size[1])).transpose()?,
                ..Rendered::default()
            };
            let corners = (0..size[1]).step_by(PART).flat_map(|r0| (0..size[0]).step_by(PART).map(move |c0| (c0, r0)));
            let parts: Vec<Rect> = corners
                .map(|(c0, r0)| Rect { c0, r0, c1: size[0].min(c0 + PART), r1: size[1].min(r0 + PART) })
                .collect();
            for round in 0..=timed {
                let mut timing = Timed { frame_ms: 0.0, cpu_ms: 0.0, passes: Vec::new() };
                for &part in &parts {
                    let start = Instant::now();
                    painter.invalidate();
                    rendered.drawn = painter.paint(
                        frames.begin()?,
                        scene,
                        size,
                        part,
                        scene.view.quality.unwrap_or(Quality::High),
                    )?;
                    rendered.upload_bytes += rendered.drawn.sent.bytes;
                    timing.cpu_ms += start.elapsed().as_secs_f64() * 1e3;
                    frames.submit(None)?;
                    timing.passes.extend(
                        frames
                            .finished(true)?
                            .into_iter()
                            .inspect(super::trace_gpu)
                            .flat_map(|finished| finished.passes),
                    );
                    timing.frame_ms += start.elapsed().as_secs_f64() * 1e3;
                    if let Some((picture, target)) =
                        rendered.picture.as_mut().zip(painter.target.as_ref()).filter(|_| round == timed)
                    {
                        frames.begin()?;
                        target.read_into(frames, picture, part)?;
                    }
                }
                rendered.frames.extend((round > 0 || timed == 0).then_some(timing));
            }
            rendered.notes = std::mem::take(&mut painter.resources.notes);
            Ok(rendered)
        })
    }

    pub fn bake(&mut self, scene: &Scene, map: Bake, size: [usize; 2], progress: &Progress) -> Result<Picture> {
        self.surviving(|this| {
            let (painter, frames) = this.parts()?;
            super::bake::bake(painter, frames, scene, map, size, progress)
        })
    }
}
