//! The profiler: what recent frames cost, and the switches that change how they are drawn.

use super::Context;
use crate::base::memory::describe;
use crate::base::schema::{Patch, word};
use crate::base::{median, percentile};
use crate::editor::{Editor, Viewing};
use crate::gpu::{MAX_FRAMES_IN_FLIGHT, PresentMode, STATISTICS};
use crate::render::{FrameReport, Rebuild, Sent};
use crate::ui::actions::{Action, ENTRIES, Entry, PROFILER_MENU};
use crate::ui::theme::{ACCENT, DIM};
use crate::ui::widgets::{label, name_combo, slider, tip};
use crate::view::{DebugView, Quality};
use imgui::{Condition, TreeNodeFlags, Ui};
use std::collections::{BTreeMap, VecDeque};

const FRAMES_KEPT: usize = 240;
const TIMES_KEPT: usize = 60;

const GRAPH_HEIGHT: f32 = 56.0;

/// What the window tells the profiler, and the switches that it reads back.
#[derive(Default)]
pub struct Instruments {
    frames: VecDeque<FrameReport>,
    /// The frame that was clicked. The graph stands still meanwhile.
    chosen: Option<usize>,
    /// What the last frame that uploaded anything did.
    sent: Sent,
    pub device: String,
    pub gpu_memory: BTreeMap<&'static str, u64>,
    pub rebuilds: Vec<Rebuild>,
    pub present_mode: PresentMode,
    pub frames_in_flight: usize,
    pub usual_quality: Quality,
    /// Draws without rest, so that the figures are live.
    pub continuous: bool,
    pub wants_statistics: bool,
    /// The document's revision, and the bytes of its tiles.
    tiles: Option<(u64, usize)>,
}

impl Instruments {
    pub fn push(&mut self, frame: FrameReport) {
        if frame.drawn.sent.bytes > 0 {
            self.sent = frame.drawn.sent;
        }
        if self.chosen.is_none() {
            self.frames.push_back(frame);
            self.frames.drain(..self.frames.len().saturating_sub(FRAMES_KEPT));
        }
    }

    /// The rate that recent frames allow. The editor itself draws only when something changes.
    pub fn frame_rate(&self) -> f64 {
        let ms =
            median(self.frames.iter().rev().filter(|frame| frame.drawn.draw_calls > 0).take(9).map(FrameReport::ms));
        if ms > 0.0 { 1000.0 / ms } else { 0.0 }
    }

    /// The chosen frame, or else the latest.
    fn examined(&self) -> impl Iterator<Item = &FrameReport> + Clone {
        self.frames.range(
            self.chosen
                .map_or(self.frames.len().saturating_sub(TIMES_KEPT)..self.frames.len(), |index| index..index + 1),
        )
    }

    /// The median of each time that `parts` names, over the frames that have it, and how many those are.
    fn medians(&self, parts: impl Fn(&FrameReport) -> Vec<(&'static str, f64)>) -> Vec<(&'static str, String)> {
        let (mut series, frames): (Vec<(&str, Vec<f64>)>, _) = (Vec::new(), self.examined().count());
        for (name, ms) in self.examined().flat_map(parts) {
            match series.iter_mut().find(|(known, _)| *known == name) {
                Some((_, times)) => times.push(ms),
                None => series.push((name, vec![ms])),
            }
        }
        let row = |(name, times): (&'static str, Vec<f64>)| {
            let share = if times.len() < frames { format!("  in {} of {frames}", times.len()) } else { String::new() };
            (name, format!("{:.3} ms{share}", median(times)))
        };
        series.into_iter().map(row).collect()
    }

    /// A bar for each frame, with the editor's own work at its foot. A click chooses the slowest near it, or lets go.
    fn graph(&mut self, ui: &Ui, tallest_ms: f64) {
        let ([left, top], width) = (ui.cursor_screen_pos(), ui.content_region_avail()[0].max(1.0));
        let step = width / FRAMES_KEPT as f32;
        if ui.invisible_button("frames", [width, GRAPH_HEIGHT]) {
            let under = ((ui.io().mouse_pos[0] - left) / step) as usize;
            let near = under.saturating_sub(3)..(under + 4).min(self.frames.len());
            self.chosen = near
                .max_by(|a, b| self.frames[*a].ms().total_cmp(&self.frames[*b].ms()))
                .filter(|index| self.chosen != Some(*index));
        }
        tip(ui, "Click a frame to see where its time went, and again to go on.");
        let draw = ui.get_window_draw_list();
        for (index, frame) in self.frames.iter().enumerate() {
            let x = left + index as f32 * step;
            for (ms, colour) in
                [(frame.ms(), if self.chosen == Some(index) { [1.0; 4] } else { DIM }), (frame.cpu_ms(), ACCENT)]
            {
                let height = GRAPH_HEIGHT * (ms / tallest_ms).min(1.0) as f32;
                draw.add_rect([x, top + GRAPH_HEIGHT - height], [x + step, top + GRAPH_HEIGHT], colour)
                    .filled(true)
                    .build();
            }
        }
    }
}

fn table<'a>(ui: &Ui, heading: &str, named: impl FnOnce() -> Vec<(&'a str, String)>) {
    if ui.collapsing_header(heading, TreeNodeFlags::DEFAULT_OPEN) {
        rows(ui, named());
    }
}

fn rows(ui: &Ui, named: Vec<(&str, String)>) {
    for (name, value) in named {
        ui.text_colored(DIM, name);
        ui.same_line_with_pos(190.0);
        ui.text(value);
    }
}

fn choose<T: Copy + PartialEq + serde::Serialize>(ui: &Ui, name: &str, all: &[T], chosen: &mut T) {
    label(ui, name, "");
    let words: Vec<String> = all.iter().map(word).collect();
    if let Some(index) = name_combo(ui, name, &word(chosen), &words) {
        *chosen = all[index];
    }
}

impl Instruments {
    /// Returns the fault that was asked for, if any.
    pub fn show(&mut self, context: &mut Context) -> Option<Action> {
        let (ui, editor) = (context.ui, &mut *context.editor);
        if !context.preferences.show_profiler {
            return None;
        }
        let corner = (context.pointer.corner + glam::DVec2::new(8.0, 74.0)).as_vec2().to_array();
        let window = ui
            .window("Profiler")
            .position(corner, Condition::FirstUseEver)
            .size([370.0, (context.pointer.size.y as f32 - 84.0).max(100.0)], Condition::FirstUseEver);

        window.opened(&mut context.preferences.show_profiler).focus_on_appearing(false).build(|| {
            let _tight = ui.push_style_var(imgui::StyleVar::ItemSpacing([6.0, 2.0]));
            if ui.collapsing_header("Switches", TreeNodeFlags::empty()) {
                switches(ui, self, editor);
            }
            let faults = if ui.collapsing_header("Faults", TreeNodeFlags::empty()) { ENTRIES } else { &[] };
            let button =
                |entry: &&Entry| ui.button_with_size(format!("{}   {}", entry.label, entry.keys[0]), [-1.0, 0.0]);
            let injected = faults
                .iter()
                .filter(|entry| entry.menu == PROFILER_MENU)
                .filter(button)
                .last()
                .map(|entry| entry.action);
            figures(ui, self, editor);
            if ui.collapsing_header("Rebuilds", TreeNodeFlags::DEFAULT_OPEN) {
                for rebuild in &self.rebuilds {
                    ui.text(format!("{:?}: {}, {:.1} ms", rebuild.what, rebuild.cause, rebuild.ms));
                }
            }
            injected
        })?
    }
}

fn figures(ui: &Ui, instruments: &mut Instruments, editor: &Editor) {
    let times = || instruments.frames.iter().map(FrameReport::ms);
    let [usual, slow, worst] = [0.5, 0.99, 1.0].map(|share| percentile(times(), share));
    ui.text_colored(ACCENT, &instruments.device);
    instruments.graph(ui, worst.max(1e-3));
    ui.text(format!("Median {usual:.2} ms    99% {slow:.2} ms    Worst {worst:.2} ms"));
    if let Some(frame) = instruments.chosen.and_then(|index| instruments.frames.get(index)) {
        ui.text_colored(ACCENT, format!("Frame {}: {:.2} ms since the one before", frame.frame, frame.interval.ms()));
    }
    table(ui, "CPU", || {
        instruments.medians(|frame| {
            let parts = frame.interval.parts().map(|(activity, ms)| (activity.name(), ms));
            parts
                .chain([("longest stretch", frame.interval.longest_ms)])
                .chain(frame.latency_ms.map(|ms| ("input to present", ms)))
                .collect()
        })
    });
    table(ui, "GPU", || instruments.medians(|frame| frame.passes.iter().map(|pass| (pass.name, pass.ms)).collect()));
    table(ui, "Work", || {
        let FrameReport { drawn, stalls, .. } = instruments.examined().last().cloned().unwrap_or_default();
        let (now, sent) = (drawn.sent, instruments.sent);
        vec![
            ("triangles", indicatif::HumanCount(drawn.triangles as u64).to_string()),
            ("patches, pages, draw calls", format!("{}, {}, {}", drawn.patches, drawn.pages, drawn.draw_calls)),
            ("uploaded in this frame", format!("{} in {} ranges", describe(now.bytes), now.ranges)),
            ("plants and textures", describe(now.other_bytes)),
            ("texels relit", indicatif::HumanCount(drawn.relit_texels as u64).to_string()),
            ("compiles, device idles", format!("{}, {}", stalls.compiles, stalls.idles)),
            ("the last upload", format!("{} in {} ranges", describe(sent.bytes), sent.ranges)),
        ]
    });
    instruments.wants_statistics = ui.collapsing_header("Pipeline statistics", TreeNodeFlags::empty());
    let counted =
        instruments.examined().filter(|frame| frame.drawn.draw_calls > 0).filter_map(|frame| frame.statistics).last();
    match counted {
        _ if !instruments.wants_statistics => {}
        Some(counts) => rows(
            ui,
            STATISTICS
                .iter()
                .zip(counts)
                .map(|((name, _), count)| (*name, indicatif::HumanCount(count).to_string()))
                .collect(),
        ),
        None => ui.text_disabled("They come with the next frame, if the device counts them."),
    }
    table(ui, "Memory", || {
        // Counting walks every tile, so it waits for a stroke to end.
        let revision = editor.revision();
        instruments.tiles.take_if(|tiles| tiles.0 != revision && !editor.is_stroking());
        let tiles = instruments
            .tiles
            .get_or_insert_with(|| (revision, editor.document().stack.bytes_apart_from(None) + editor.result_bytes()))
            .1;
        let cpu = [("CPU: tiles", tiles), ("CPU: undo", editor.history().bytes())];
        cpu.into_iter()
            .chain(instruments.gpu_memory.iter().map(|(purpose, bytes)| (*purpose, *bytes as usize)))
            .map(|(name, bytes)| (name, describe(bytes)))
            .collect()
    });
}

fn switches(ui: &Ui, instruments: &mut Instruments, editor: &mut Editor) {
    let mut view = editor.view_state.view.clone();
    choose(ui, "Present mode", PresentMode::ALL, &mut instruments.present_mode);
    label(ui, "Frames in flight", "");
    let mut frames = instruments.frames_in_flight as f64;
    slider(ui, "flight", [1.0, MAX_FRAMES_IN_FLIGHT as f64], "%.0f", imgui::SliderFlags::ALWAYS_CLAMP, &mut frames);
    instruments.frames_in_flight = frames.round() as usize;
    label(
        ui,
        "Pixel error",
        "About the most pixels that a triangle's side may span, or the mesh may stray from the ground.",
    );
    let mut pixels = view.pixel_error_at(view.quality.unwrap_or(instruments.usual_quality)).side;
    if slider(ui, "pixels", [2.0, 64.0], "%.0f", imgui::SliderFlags::ALWAYS_CLAMP, &mut pixels) {
        view.pixel_error = Some(pixels);
    }
    choose(ui, "Debug view", DebugView::ALL, &mut view.debug);
    ui.checkbox("Freeze the frustum", &mut view.freeze);
    ui.checkbox("Upload everything each frame", &mut view.upload_all);
    ui.checkbox("Run every pass each frame, for a capture", &mut view.force_passes);
    ui.checkbox("Draw without rest", &mut instruments.continuous);
    if view != editor.view_state.view {
        editor.submit(Viewing::View(Patch::between(&editor.view_state.view, &view)));
    }
}
