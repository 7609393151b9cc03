//! The benchmarks of live layers. Those of drafts drive an editor as a window does.

use super::{Bench, DABS};
use crate::base::ms_since;
use crate::editor::{Command, Editor};
use crate::sculpt::{Brush, Stroke};
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// The time between the pointer's moves.
const FRAME: Duration = Duration::from_millis(16);

/// Whether an editor has come so far.
type Milestone = fn(&Editor) -> bool;

/// An editor that works in the background.
struct Window {
    editor: Editor,
    woken: mpsc::Receiver<()>,
}

impl Window {
    fn wait_until(&mut self, is_done: Milestone) -> Result<()> {
        while !is_done(&self.editor) {
            self.woken.recv()?;
            self.editor.poll();
        }
        Ok(())
    }

    /// Draws a stroke with one dab a frame, and gives the median time of a dab.
    fn drag(&mut self, command: &Value) -> Result<f64> {
        let mut fields = command.clone();
        fields.as_object_mut().map(|fields| fields.remove("op"));
        let mut stroke = Stroke::deserialize(fields)?;
        let later = stroke.points.split_off(1);
        self.wait_until(Editor::is_final)?;
        self.editor.begin_stroke(stroke);
        let mut times = Vec::new();
        for point in later {
            std::thread::sleep(FRAME);
            self.editor.poll();
            let start = Instant::now();
            self.editor.extend_stroke(point);
            self.editor.work_on_strokes(None);
            times.push(ms_since(start));
        }
        self.editor.finish_strokes();
        Ok(crate::base::median(times))
    }
}

impl Bench<'_> {
    pub(super) fn live(&mut self) -> Result<()> {
        self.moved_stamp()?;
        let stroke = self.stroke(Brush::Raise, 128.0, DABS / 5);
        self.window_row("live: dab of radius 128, no erosion", false, |window| window.drag(&stroke))?;
        self.window_row("live: dab of radius 128, under erosion", true, |window| window.drag(&stroke))?;
        let stages: [(&str, Milestone); 2] = [("first draft", Editor::is_drafted), ("final result", Editor::is_final)];
        for (stage, is_reached) in stages {
            self.window_row(&format!("live: {stage} after a stroke"), true, |window| {
                window.drag(&stroke)?;
                let start = Instant::now();
                window.wait_until(is_reached)?;
                Ok(ms_since(start))
            })?;
        }
        Ok(())
    }

    fn hills(&self) -> [Value; 2] {
        [
            json!({ "op": "new", "columns": self.size, "rows": self.size }),
            json!({ "op": "generate", "method": "mountains", "octaves": 4 }),
        ]
    }

    fn moved_stamp(&mut self) -> Result<()> {
        let name = "live: move of a 400 m stamp";
        if !self.wants(name) {
            return Ok(());
        }
        self.hills().iter().try_for_each(|command| self.apply(command).map(drop))?;
        self.apply(&json!({ "op": "add-layer", "name": "Peak", "stamp": { "size": [400, 400], "height": 100 } }))?;
        let mut east = 0.0;
        self.row(name, |bench| {
            east += 23.0;
            let moved = bench.time(&json!({ "op": "set-layer", "name": "Peak", "stamp": { "at": [east, 0] } }))?;
            Ok(moved + bench.time(&json!({ "op": "height", "at": [0, 0] }))?)
        })
    }

    fn window_row(&mut self, name: &str, is_eroded: bool, once: impl Fn(&mut Window) -> Result<f64>) -> Result<()> {
        if !self.wants(name) {
            return Ok(());
        }
        let mut commands = self.hills().to_vec();
        if is_eroded {
            commands.push(json!({ "op": "add-layer", "name": "Erosion", "erode": { "method": "natural" } }));
            commands.push(json!({ "op": "select-layer", "name": "Base" }));
        }
        let mut editor = Editor::new(self.terminal.headless.clone());
        for command in &commands {
            editor.apply(&Command::deserialize(command)?, &self.terminal.progress)?;
        }
        editor.finish(&self.terminal.progress)?;
        let (sender, woken) = mpsc::channel();
        editor.work_in_background(Arc::new(move || sender.send(()).unwrap_or_default()));
        let mut window = Window { editor, woken };
        self.row(name, |_| once(&mut window))
    }
}
