//! The profiler: what recent frames cost, and the switches that change how they are drawn.

use super::Context;
use crate::base::memory::describe;
use crate::base::schema::{Patch, word};
use crate::base::{median, percentile};
use crate::editor::{Editor, Viewing};
use crate::gpu::{MAX_FRAMES_IN_FLIGHT, PresentMode};
use crate::render::{FrameReport, Rebuild, Sent};
use crate::ui::actions::{Action, ENTRIES, Entry, PROFILER_MENU};
use crate::ui::theme::{ACCENT, DIM};
use crate::ui::widgets::{label, name_combo, slider};
use crate::view::{DebugView, Quality};
use imgui::{Condition, TreeNodeFlags, Ui};
use std::collections::{BTreeMap, VecDeque};

const FRAMES_KEPT: usize = 240;
const TIMES_KEPT: usize = 60;

fn keep<T>(latest: &mut VecDeque<T>, item: T, count: usize) {
    latest.push_back(item);
    latest.drain(..latest.len().saturating_sub(count));
}

/// What the window tells the profiler, and the switches that it reads back.
#[derive(Default)]
pub struct Instruments {
    /// The frames that drew the scene, and not only the panels.
    frames: VecDeque<FrameReport>,
    /// The latest times of each CPU stage, and of each GPU pass.
    series: [Vec<(&'static str, VecDeque<f64>)>; 2],
    /// What the last frame uploaded, and the last that uploaded anything.
    sent: [Sent; 2],
    pub device: String,
    pub gpu_memory: BTreeMap<&'static str, u64>,
    pub rebuilds: Vec<Rebuild>,
    pub present_mode: PresentMode,
    pub frames_in_flight: usize,
    pub usual_quality: Quality,
    /// Draws without rest, so that the figures are live.
    pub continuous: bool,
    /// The document's revision, and the bytes of its tiles.
    tiles: Option<(u64, usize)>,
}

/// A frame takes as long as the busier of the two processors.
fn frame_ms(frame: &FrameReport) -> f64 {
    frame.cpu_ms().max(frame.gpu_ms())
}

impl Instruments {
    pub fn push(&mut self, frame: FrameReport) {
        let times = frame.stages.iter().copied().chain([("waiting and present", frame.waiting_ms)]);
        let cpu = times.chain(frame.latency_ms.map(|ms| ("input to present", ms))).map(|time| (false, time));
        for (on_gpu, (name, ms)) in cpu.chain(frame.passes.iter().map(|pass| (true, (pass.name, pass.ms)))) {
            let series = &mut self.series[usize::from(on_gpu)];
            match series.iter_mut().find(|series| series.0 == name) {
                Some((_, times)) => keep(times, ms, TIMES_KEPT),
                None => series.push((name, [ms].into())),
            }
        }
        self.sent = [frame.drawn.sent, if frame.drawn.sent.bytes > 0 { frame.drawn.sent } else { self.sent[1] }];
        if frame.drawn.draw_calls > 0 {
            keep(&mut self.frames, frame, FRAMES_KEPT);
        }
    }

    /// The rate that recent frames allow. The editor itself draws only when something changes.
    pub fn frame_rate(&self) -> f64 {
        let drawn = self.frames.iter().rev().take(9);
        let ms = median(drawn.map(|frame| (frame.cpu_ms() + frame.waiting_ms).max(frame.gpu_ms())));
        if ms > 0.0 { 1000.0 / ms } else { 0.0 }
    }

    fn medians(&self, on_gpu: bool) -> Vec<(&'static str, String)> {
        self.series[usize::from(on_gpu)]
            .iter()
            .map(|(name, times)| (*name, format!("{:.3} ms", median(times.iter().copied()))))
            .collect()
    }
}

fn table<'a>(ui: &Ui, heading: &str, rows: impl FnOnce() -> Vec<(&'a str, String)>) {
    if ui.collapsing_header(heading, TreeNodeFlags::DEFAULT_OPEN) {
        for (name, value) in rows() {
            ui.text_colored(DIM, name);
            ui.same_line_with_pos(190.0);
            ui.text(value);
        }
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
    let times = || instruments.frames.iter().map(frame_ms);
    let [usual, slow, worst] = [0.5, 0.99, 1.0].map(|share| percentile(times(), share));
    ui.text_colored(ACCENT, &instruments.device);
    ui.plot_histogram("##frames", &times().map(|ms| ms as f32).collect::<Vec<_>>())
        .scale_min(0.0)
        .scale_max(slow as f32 * 1.2)
        .graph_size([ui.content_region_avail()[0], 48.0])
        .build();
    ui.text(format!("Median {usual:.2} ms    99% {slow:.2} ms    Worst {worst:.2} ms"));
    table(ui, "CPU", || instruments.medians(false));
    table(ui, "GPU", || instruments.medians(true));
    table(ui, "Work", || {
        let (drawn, [now, sent]) =
            (instruments.frames.back().map(|frame| frame.drawn).unwrap_or_default(), instruments.sent);
        vec![
            ("triangles", indicatif::HumanCount(drawn.triangles as u64).to_string()),
            ("patches, pages, draw calls", format!("{}, {}, {}", drawn.patches, drawn.pages, drawn.draw_calls)),
            ("uploaded in this frame", format!("{} in {} ranges", describe(now.bytes), now.ranges)),
            ("the last upload", format!("{} in {} ranges", describe(sent.bytes), sent.ranges)),
        ]
    });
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
    label(ui, "Pixel error", "The longest that a triangle's side may be.");
    let mut pixels = view.triangle_pixels(view.quality.unwrap_or(instruments.usual_quality));
    if slider(ui, "pixels", [2.0, 64.0], "%.0f", imgui::SliderFlags::ALWAYS_CLAMP, &mut pixels) {
        view.pixel_error = Some(pixels);
    }
    choose(ui, "Debug view", DebugView::ALL, &mut view.debug);
    ui.checkbox("Freeze the frustum", &mut view.freeze);
    ui.checkbox("Upload everything each frame", &mut view.upload_all);
    ui.checkbox("Draw without rest", &mut instruments.continuous);
    if view != editor.view_state.view {
        editor.submit(Viewing::View(Patch::between(&editor.view_state.view, &view)));
    }
}
