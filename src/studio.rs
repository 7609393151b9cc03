//! The editor's drawing, done with no window.

use crate::base::median;
use crate::editor::{Baker, NoDriver, Stage};
use crate::formats::Picture;
use crate::gpu::GpuOptions;
use crate::render::Offscreen;
use crate::terrain::Bounds;
use crate::view::{Camera, Fault, Scene, View};
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::sync::{Arc, Mutex, PoisonError};

impl Stage for Offscreen {
    fn render(
        &mut self,
        scene: &Scene,
        size: [usize; 2],
        frames: usize,
        picture: bool,
    ) -> Result<(Value, Option<Picture>)> {
        let rendered = Offscreen::render(self, scene, size, frames, picture)?;
        rendered.notes.iter().for_each(|note| crate::say!("note: {note}"));
        let frames = &rendered.frames;
        let gpu_ms = |name: Option<&str>| {
            median(frames.iter().map(|frame| {
                frame.passes.iter().filter(|pass| name.is_none_or(|name| name == pass.name)).map(|pass| pass.ms).sum()
            }))
        };
        let passes: Map<_, _> = frames
            .iter()
            .take(1)
            .flat_map(|frame| &frame.passes)
            .map(|pass| (pass.name.into(), gpu_ms(Some(pass.name)).into()))
            .collect();
        let report = json!({
            "upload_bytes": rendered.upload_bytes,
            "triangles": rendered.drawn.triangles,
            "frame_ms": median(frames.iter().map(|frame| frame.frame_ms)),
            "cpu_ms": median(frames.iter().map(|frame| frame.cpu_ms)),
            "gpu_ms": gpu_ms(None),
            "passes": passes,
            "patches": rendered.drawn.patches,
            "pages": rendered.drawn.pages,
            "devices": self.devices,
        });
        Ok((report, rendered.picture))
    }

    fn fault(&mut self, fault: Fault) {
        self.inject(fault);
    }
}

/// Bakes on a device of its own, so that a job never holds up the window's.
pub fn baker(options: GpuOptions) -> Baker {
    let offscreen = Mutex::new(Offscreen::new(options));
    Arc::new(move |document, map, (width, height), progress| {
        let mut offscreen = offscreen.lock().unwrap_or_else(PoisonError::into_inner);
        offscreen.open().context(NoDriver)?;
        let (terrain, look) = (&document.terrain, &document.look);
        let scene = Scene {
            terrain,
            look,
            bounds: &Bounds::new(terrain.surface()),
            camera: &Camera::default(),
            view: &View::default(),
            ring: None,
        };
        offscreen.bake(&scene, map, [width, height], progress)
    })
}
