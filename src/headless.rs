//! The editor's drawing, done with no window.

use crate::base::{Progress, median};
use crate::editor::{NoDriver, RenderBackend, RenderReport};
use crate::formats::Picture;
use crate::gpu::GpuOptions;

use crate::render::{Offscreen, Rendered, Timed};
use crate::terrain::{Bounds, Terrain};
use crate::view::{Bake, Camera, Fault, Look, Scene, Shot, View};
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
