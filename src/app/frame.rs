//! One frame of the window.

use super::App;
use crate::render::{Activity, FrameReport};
use crate::terrain::Rect;
use crate::view::Scene;
use anyhow::Result;
use std::io::Write;
use std::time::Instant;

/// After a longer gap the camera was at rest, and must not leap.
const LONGEST_TICK: f64 = 0.25;

impl App {
    /// Lets the panels take in their input, and leaves what they drew in imgui. `size` is the image's, in pixels.
    pub(super) fn lay_out(&mut self, size: Option<[usize; 2]>) {
        let Some(screen) = &mut self.screen else { return };
        let (io, scale) = (screen.imgui.io_mut(), screen.window.scale_factor() as f32);
        io.delta_time = std::mem::replace(&mut self.laid_out, Instant::now()).elapsed().as_secs_f32().max(1e-5);
        io.display_framebuffer_scale = [scale; 2];
        // The nudge keeps the renderer's truncation from losing a pixel at a fractional scale.
        io.display_size = size.map_or(io.display_size, |size| {
            size.map(|side| (side as f32 + if scale.fract() == 0.0 { 0.0 } else { 0.01 }) / scale)
        });
        let (presenter, instruments) = (&mut screen.presenter, &mut self.interface.instruments);
        instruments.present_mode = presenter.mode();
        instruments.frames_in_flight = presenter.frames_in_flight;
        let ui = screen.imgui.new_frame();
        self.interface.build(ui, &mut self.editor);
        presenter.frames_in_flight = self.interface.instruments.frames_in_flight;
        presenter.wants_statistics =
            self.interface.instruments.wants_statistics && self.interface.preferences.show_profiler;
        if presenter.mode() != self.interface.instruments.present_mode {
            presenter.set_mode(self.interface.instruments.present_mode);
        }
        screen.platform.prepare_render(ui, &screen.window);
        if size.is_none() {
            screen.imgui.render();
        }
    }

    pub(super) fn draw(&mut self) -> Result<()> {
        let Some(screen) = self.screen.as_mut().filter(|screen| !screen.hidden) else { return Ok(()) };
        let Some(size) = screen.presenter.acquire(&mut screen.imgui)? else { return Ok(()) };
        let _span = tracing::info_span!("frame").entered();
        self.frames_owed = self.frames_owed.saturating_sub(1);
        let (presenter, instruments) = (&screen.presenter, &mut self.interface.instruments);
        instruments.usual_quality = presenter.quality(None);
        if let Some(device) = presenter.device()
            && self.interface.preferences.show_profiler
        {
            instruments.device = device.name.clone();
            instruments.gpu_memory = device.memory();
            instruments.rebuilds = presenter.rebuilds.clone();
        }

        let seconds = std::mem::replace(&mut self.ticked, Instant::now()).elapsed().as_secs_f64();
        self.steer_the_flight();
        self.interface.tick(seconds.min(LONGEST_TICK), &mut self.editor);
        self.mark(Activity::Camera);
        tracing::info_span!("panels").in_scope(|| self.lay_out(Some(size)));
        let Some(screen) = &mut self.screen else { return Ok(()) };
        let (pointer, scale) = (self.interface.pointer, screen.window.scale_factor());
        let (low, high) = ((pointer.corner * scale).floor(), ((pointer.corner + pointer.size) * scale).ceil());
        let viewport = Rect { c0: low.x as usize, r0: low.y as usize, c1: high.x as usize, r1: high.y as usize };
        let scene = Scene { ring: self.interface.ring(&self.editor), ..self.editor.scene() };
        let panels = screen.imgui.render();
        screen.presenter.timeline.mark(Activity::Panels);
        if self.interface.draws_without_rest() {
            screen.presenter.invalidate();
        }
        screen.presenter.present(&scene, viewport, (panels, self.interface.atlas()), self.input_since.take());
        screen.presenter.take_notes().into_iter().for_each(|note| self.interface.tell(note, true));
        Ok(())
    }

    /// Gives the time since the last mark to `activity`.
    pub(super) fn mark(&mut self, activity: Activity) {
        if let Some(screen) = &mut self.screen {
            screen.presenter.timeline.mark(activity);
        }
    }

    /// Hands finished frames to the profiler, `--stats` and the trace.
    pub(super) fn report_frames(&mut self) {
        for frame in self.screen.as_mut().map(|screen| screen.presenter.finished()).unwrap_or_default() {
            let drawn = &frame.drawn;
            tracing::info!(target: "counter", triangles = drawn.triangles, upload_bytes = drawn.sent.bytes, relit_texels = drawn.relit_texels, interval_ms = frame.interval.ms());
            self.watch_the_flight(&frame);
            if let Some(Err(error)) =
                self.stats.as_mut().map(|file| file.write_all(format!("{}\n", statistics(&frame)).as_bytes()))
            {
                self.stats = None;
                self.interface.tell(format!("the statistics have stopped: {error}"), true);
            }
            self.interface.instruments.push(frame);
        }
    }
}

/// A frame's line in `--stats`.
fn statistics(frame: &FrameReport) -> serde_json::Value {
    let named = |(name, ms): (&str, f64)| (name.to_owned(), ms.into());
    let passes: serde_json::Map<_, _> = frame.passes.iter().map(|pass| (pass.name, pass.ms)).map(named).collect();
    let activities: serde_json::Map<_, _> =
        frame.interval.parts().map(|(activity, ms)| (activity.name(), ms)).map(named).collect();
    serde_json::json!({
     "frame": frame.frame, "width": frame.size[0], "height": frame.size[1], "time_ms": frame.time_ms,
     "interval_ms": frame.interval.ms(), "activities": activities, "longest_ms": frame.interval.longest_ms,
        "longest_work_ms": frame.interval.longest_work_ms, "latency_ms": frame.latency_ms,
     "cpu_ms": frame.cpu_ms(), "gpu_ms": frame.gpu_ms(), "passes": passes, "triangles": frame.drawn.triangles,
     "upload_bytes": frame.drawn.sent.bytes, "other_upload_bytes": frame.drawn.sent.other_bytes, "relit_texels": frame.drawn.relit_texels,
     "complete": !frame.drawn.is_partial, "compiles": frame.stalls.compiles, "idles": frame.stalls.idles,
     "swapchains": frame.swapchains, "devices": frame.devices,
    })
}
