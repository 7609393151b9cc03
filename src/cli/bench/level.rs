//! The benchmarks of water, roads and plants, on an eroded range.

use super::{Bench, DABS};
use crate::base::ms_since;
use crate::editor::Report;
use crate::sculpt::Brush;
use crate::terrain::MAX_SIDE;
use crate::view::scatter::Planting;
use anyhow::{Result, bail};
use serde_json::{Value, json};
use std::path::Path;

const TREES: f64 = 1e6;
const SIDE: f64 = 8000.0;
const ROWS: [&str; 10] = [
    "level: rivers",
    "level: lake with a dam",
    "level: route from corner to corner",
    "level: build at four times the side, r16",
    "level: dab of radius 128, bare",
    "level: dab of radius 128, under a forest",
    "level: placing a million trees",
    "level: export of a million trees, csv",
    "level: frame of a million trees, cpu_ms",
    "level: frame after a dab under them, cpu_ms",
];

impl Bench<'_> {
    pub(super) fn level(&mut self, folder: &Path, can_draw: bool) -> Result<()> {
        let [rivers, lake, route, build, bare, forested, placing, export, frame, frame_after_dab] = ROWS;
        if !ROWS.iter().any(|name| self.wants(name)) {
            return Ok(());
        }
        self.apply(&json!({ "op": "new", "columns": self.size, "rows": self.size, "width": SIDE, "length": SIDE }))?;
        self.apply(&json!({ "op": "generate", "method": "mountains", "height": 700, "octaves": 4 }))?;
        self.apply(&json!({ "op": "erode", "method": "natural" }))?;
        self.layer_row(rivers, json!({ "op": "add-layer", "name": "Rivers", "rivers": {} }))?;
        let lake_at = self.valley()?;
        self.layer_row(
            lake,
            json!({ "op": "add-layer", "name": "Lake", "lake": { "at": lake_at, "dam": 400, "depth": 8 } }),
        )?;
        let corner = 0.45 * SIDE;
        self.layer_row(
            route,
            json!({ "op": "road", "points": [[-corner, -corner], [corner, corner]], "route": true }),
        )?;

        self.apply(&json!({ "op": "add-layer", "name": "Weather", "erode": { "method": "natural" } }))?;
        let side = (4 * self.size - 3).min(MAX_SIDE);
        self.row(build, |bench| {
            bench.time(&json!({ "op": "export", "path": folder.join("build.r16"), "size": [side, side] }))
        })?;
        self.apply(&json!({ "op": "undo" }))?;

        let stroke = self.stroke(Brush::Raise, 128.0, DABS);
        self.row(bare, |bench| Ok(bench.time_edit(&stroke)? / DABS as f64))?;
        let spacing = SIDE * (Planting::PLACES_A_SQUARE / TREES).sqrt();
        let rules = json!([{ "by": "slope", "high": 89 }, { "by": "height", "high": 1e4 }]);
        self.apply(&json!({ "op": "scatter", "name": "Trees", "spacing": spacing, "where": rules }))?;
        self.row(forested, |bench| Ok(bench.time_edit(&stroke)? / DABS as f64))?;
        self.row(placing, |bench| {
            let (editor, start) = (&bench.terminal.editor, std::time::Instant::now());
            let planting = Planting::new(editor.terrain(), &editor.document().look);
            planting.each_batch(0, -SIDE..SIDE, &bench.terminal.progress, |chunks| {
                std::hint::black_box(chunks);
                Ok(())
            })?;
            Ok(ms_since(start))
        })?;
        self.row(export, |bench| {
            bench.time(&json!({ "op": "export", "path": folder.join("trees.csv"), "map": "scatter" }))
        })?;
        if can_draw {
            let eye = self.terminal.editor.height([0.0, corner].into()) + 150.0;
            self.apply(&json!({ "op": "view", "scatter": true }))?;
            self.apply(&json!({ "op": "camera", "eye": [0, eye, corner], "target": [0, eye - 400.0, 0] }))?;
            self.row(frame, |bench| bench.frame_cpu_ms(3))?;
            let dab = self.stroke(Brush::Raise, 128.0, 1);
            self.row(frame_after_dab, |bench| {
                // The view must be complete first, even if the row above was left out.
                bench.frame_cpu_ms(0)?;
                bench.apply(&dab)?;
                bench.frame_cpu_ms(0)
            })?;
        }
        Ok(())
    }

    fn frame_cpu_ms(&mut self, frames: usize) -> Result<f64> {
        match self.apply(&json!({ "op": "render", "size": [1920, 1080], "frames": frames }))?.report {
            Report::Render(report) => Ok(report.cpu_ms),
            _ => bail!("nothing was drawn"),
        }
    }

    /// Times a new layer until its final result is there, and takes it back.
    fn layer_row(&mut self, name: &str, command: Value) -> Result<()> {
        self.row(name, |bench| {
            let ms = bench.time(&command)? + bench.time(&json!({ "op": "height", "at": [0, 0] }))?;
            bench.apply(&json!({ "op": "undo" })).map(|_| ms)
        })
    }

    /// A place in a valley: the middle of the longest river.
    fn valley(&mut self) -> Result<[f64; 2]> {
        self.apply(&json!({ "op": "add-layer", "name": "Rivers", "rivers": {} }))?;
        self.apply(&json!({ "op": "height", "at": [0, 0] }))?;
        let lines = self.terminal.editor.terrain().survey("Rivers").into_iter().flat_map(|survey| &survey.lines);
        let middle = lines.max_by_key(|line| line.points.len()).map(|line| line.points[line.points.len() / 2].at);
        self.apply(&json!({ "op": "undo" }))?;
        Ok(middle.map_or([0.0; 2], |at| [at.x, at.z]))
    }
}
