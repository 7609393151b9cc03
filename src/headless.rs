//! The editor's drawing, done with no window.

use crate::base::{Progress, median, percentile};
use crate::editor::{FlightReport, NoDriver, RenderBackend, RenderReport};
use crate::formats::Picture;
use crate::gpu::{GpuOptions, Stalls};

use crate::render::{Drawn, Offscreen, Rendered, Timed};
use crate::terrain::{Bounds, Terrain};
use crate::view::{Bake, Camera, Fault, Flight, Look, Scene, Shot, View};
use anyhow::{Context, Result};
use parking_lot::Mutex;

use std::sync::Arc;

/// Pictures and bakes each have a device of their own, opened on first use. Neither holds up the window's, and a bake
/// does not disturb the cache that pictures are timed with.
pub struct HeadlessRenderer {
    pictures: Mutex<Offscreen>,
    bakes: Mutex<Offscreen>,
    faults: Mutex<Vec<Fault>>,
}

impl HeadlessRenderer {
    pub fn new(options: &GpuOptions) -> Arc<Self> {
        let offscreen = || Mutex::new(Offscreen::new(options.clone()));
        Arc::new(Self { pictures: offscreen(), bakes: offscreen(), faults: Mutex::default() })
    }

    /// Opens the device that draws pictures, and returns its name.
    pub fn device_name(&self) -> Result<String> {
        self.pictures.lock().open()
    }

    /// The faults that no frame has met yet. A window takes them for its own frames.
    pub fn take_faults(&self) -> Vec<Fault> {
        std::mem::take(&mut self.faults.lock())
    }
}

impl RenderBackend for HeadlessRenderer {
    fn render(&self, scene: &Scene, shot: Shot, progress: &Progress) -> Result<(RenderReport, Option<Picture>)> {
        let mut offscreen = self.pictures.lock();
        let rendered = offscreen.render(scene, shot, self.take_faults(), progress)?;
        Ok((report(&rendered, offscreen.devices), rendered.picture))
    }

    fn fly(&self, scene: &Scene, flight: &Flight, progress: &Progress) -> Result<FlightReport> {
        Ok(flight_report(self.pictures.lock().fly(scene, flight, progress)?.into_iter()))
    }

    fn bake(
        &self,
        terrain: &Terrain,
        look: &Look,
        map: Bake,
        size: (usize, usize),
        progress: &Progress,
    ) -> Result<Picture> {
        let mut offscreen = self.bakes.lock();
        offscreen.open().context(NoDriver)?;
        let scene = Scene {
            terrain,
            look,
            bounds: &Bounds::new(terrain.surface()),
            camera: &Camera::default(),
            view: &View::default(),
            ring: None,
        };
        offscreen.bake(&scene, map, size.into(), progress)
    }

    fn fault(&self, fault: Fault) {
        self.faults.lock().push(fault);
    }
}

fn report(rendered: &Rendered, devices: usize) -> RenderReport {
    let usual = |ms: &dyn Fn(&Timed) -> f64| median(rendered.frames.iter().map(ms));
    let in_pass =
        |name: &str| usual(&|frame| frame.passes.iter().filter(|pass| pass.name == name).map(|pass| pass.ms).sum());
    let names = rendered.frames.iter().take(1).flat_map(|frame| &frame.passes).map(|pass| pass.name);
    RenderReport {
        upload_bytes: rendered.upload_bytes,
        triangles: rendered.drawn.triangles,
        frame_ms: usual(&|frame| frame.frame_ms),
        cpu_ms: usual(&|frame| frame.cpu_ms),
        gpu_ms: usual(&|frame| frame.passes.iter().map(|pass| pass.ms).sum()),
        passes: names.map(|name| (name, in_pass(name))).collect(),
        patches: rendered.drawn.patches,
        pages: rendered.drawn.pages,
        objects: rendered.drawn.objects,
        devices,
    }
}

/// From each frame's milliseconds, work and stalls.
pub fn flight_report(frames: impl Iterator<Item = (f64, Drawn, Stalls)> + Clone) -> FlightReport {
    let [p50_ms, p99_ms, worst_ms] = [0.5, 0.99, 1.0].map(|share| percentile(frames.clone().map(|(ms, ..)| ms), share));
    let (work, stalls) = (frames.clone().map(|(_, drawn, _)| drawn), frames.map(|(.., stalls)| stalls));
    FlightReport {
        frames: work.clone().count(),
        p50_ms,
        p99_ms,
        worst_ms,
        max_upload_bytes: work.clone().map(|drawn| drawn.sent.bytes).max().unwrap_or(0),
        max_relit_texels: work.clone().map(|drawn| drawn.relit_texels).max().unwrap_or(0),
        incomplete_frames: work.filter(|drawn| drawn.is_partial).count(),
        compiles: stalls.clone().map(|stalls| stalls.compiles).sum(),
        idles: stalls.map(|stalls| stalls.idles).sum(),
    }
}
