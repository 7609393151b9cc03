//! An editor that takes script lines, and the binary in a folder of its own.

use glam::DVec2;
use orogen::base::Progress;
use orogen::editor::{Editor, RenderBackend, script};
use orogen::formats::Picture;
use orogen::gpu::{GpuOptions, validation_messages};
use orogen::headless::HeadlessRenderer;
use orogen::landform::rules::Places;
use orogen::terrain::{Grid, Raster, Survey};
use orogen::view::Shot;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use tempfile::TempDir;

/// Runs a command that must succeed.
#[macro_export]
macro_rules! run {
    ($rig:expr, $op:expr $(, $($fields:tt)*)?) => {{
        let line = serde_json::json!({ "op": $op, $($($fields)*)? });
        $rig.attempt(&line).unwrap_or_else(|error| panic!("{line}: {error}"))
    }};
}

/// Runs a command that must fail with `$words` in its message.
#[macro_export]
macro_rules! refuse {
    ($rig:expr, $words:expr, $op:expr $(, $($fields:tt)*)?) => {{
        let line = serde_json::json!({ "op": $op, $($($fields)*)? });
        let error = $rig.attempt(&line).expect_err(&line.to_string());
        assert!(error.contains($words), "{line}: {error}");
    }};
}

pub struct Rig {
    pub editor: Editor,
    headless: Arc<HeadlessRenderer>,
    pub notes: String,
    folder: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        let headless = HeadlessRenderer::new(&GpuOptions { validate: true, ..GpuOptions::default() });
        Self {
            editor: Editor::new(headless.clone()),
            headless,
            notes: String::new(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// A terrain with exactly these heights. `height` gets a vertex's x and z.
    pub fn shaped(grid: Grid, height: impl Fn(f64, f64) -> f64 + Sync) -> Self {
        let mut rig = Self::new();
        let at = |c: usize, r: usize| grid.position(DVec2::new(c as f64, r as f64));
        let raster = Raster::from_fn(grid.columns, grid.rows, |c, r| height(at(c, r).x, at(c, r).y) as f32);
        let path = rig.write("shape.r32", bytemuck::cast_slice(&raster.values));
        let record = json!({ "columns": grid.columns, "rows": grid.rows, "width": grid.width, "length": grid.length, "south_first": false, "sample": "f32le" });
        rig.write("shape.r32.json", record.to_string().as_bytes());
        run!(rig, "open", "path": path);
        assert_eq!(rig.heights(), raster);
        rig
    }

    /// Rough ground, with oblong cells.
    pub fn rough(columns: usize, rows: usize) -> Self {
        let mut rig = Self::new();
        run!(rig, "new", "columns": columns, "rows": rows, "width": 1.5 * columns as f64, "length": 2.25 * rows as f64);
        run!(rig, "generate", "method": "ridged", "height": 60, "seed": columns * rows);
        rig
    }

    /// Runs a line, and works out the final result.
    pub fn attempt(&mut self, line: &Value) -> Result<Value, String> {
        let result = self.attempt_lazily(line);
        self.editor.finish(&Progress::default()).unwrap();
        result
    }

    /// Runs a line as a script does, which leaves costly layers until they are needed.
    pub fn attempt_lazily(&mut self, line: &Value) -> Result<Value, String> {
        let progress = Arc::new(Progress::default());
        let result = script::parse(&line.to_string()).and_then(|lines| self.editor.apply(&lines[0].1, &progress));
        self.notes = progress.take_notes().join("\n");
        assert_eq!(validation_messages(), 0, "the validation layer spoke");
        result.map(|report| json!(report)).map_err(|error| format!("{error:#}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn grid(&self) -> Grid {
        *self.editor.terrain().grid()
    }

    pub fn heights(&self) -> Raster {
        let surface = self.editor.terrain().surface();
        surface.read(surface.all())
    }

    pub fn height(&mut self, x: f64, z: f64) -> f64 {
        run!(self, "height", "at": [x, z])["height"].as_f64().unwrap()
    }

    /// An eroded island of 4 km, in a sea at 0.
    pub fn island(side: usize, seed: u64) -> Self {
        let mut rig = Self::new();
        run!(rig, "new", "columns": side, "rows": side, "width": 4000, "length": 4000);
        run!(rig, "filter", "method": "offset", "offset": -60);
        run!(rig, "stroke", "brush": "raise", "radius": 1900, "strength": 520, "falloff": "smooth", "points": [[0, 0]]);
        run!(rig, "water", "on": true, "level": 0);
        run!(rig, "add-layer", "name": "Hills", "generate": { "method": "hills", "height": 70, "seed": seed, "blend": "add" });
        run!(rig, "add-layer", "name": "Weather", "erode": { "method": "natural", "seed": seed });
        rig
    }

    /// What a layer has laid out.
    pub fn survey(&self, layer: &str) -> Survey {
        self.editor.terrain().survey(layer).unwrap().clone()
    }

    /// The depth of water at a place, which is negative on land.
    pub fn depth(&self, at: DVec2) -> f64 {
        let terrain = self.editor.terrain();
        Places::points(terrain.grid(), &[at]).depths(&terrain.water(), terrain.surface())[0].into()
    }

    /// Everything that undo and saving must keep, bit for bit.
    pub fn state(&self) -> (String, Vec<Vec<u32>>) {
        let (document, terrain) = (self.editor.document(), self.editor.terrain());
        let stack = &document.stack;
        let layers: Vec<_> =
            stack.layers().iter().map(|layer| (&layer.settings, layer.recipe(), &layer.rules)).collect();
        let described =
            json!([stack.grid(), layers, stack.fields().keys().collect::<Vec<_>>(), document.look, document.georef]);
        let fields = stack.fields().into_values().chain(terrain.channels.values()).chain([terrain.surface()]);
        (
            described.to_string(),
            fields
                .map(|field| field.read(field.all()).values.into_iter().map(|value| (value + 0.0).to_bits()).collect())
                .collect(),
        )
    }

    pub fn picture(&mut self, size: [usize; 2]) -> Picture {
        let picture = self
            .headless
            .render(&self.editor.scene(), Shot { size, timed: 0, keep: true }, &Progress::default())
            .unwrap()
            .1
            .unwrap();
        assert_eq!(validation_messages(), 0, "the validation layer spoke");
        picture
    }

    /// The binary, with its working folder and its user's folders in this rig's.
    pub fn binary(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_orogen"));
        command.current_dir(self.path("")).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
            .env("XDG_DATA_HOME", self.path("data"))
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("XDG_CONFIG_HOME", self.path("config"));
        command
    }

    pub fn cli(&self, arguments: &str) -> Outcome {
        self.binary().args(arguments.split_whitespace()).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into(),
            err: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }

    #[track_caller]
    pub fn fails(self, code: i32, words: &str) {
        assert!(self.code == Some(code) && self.err.contains(words), "{self:?}");
    }
}

#[track_caller]
pub fn near(found: impl Into<f64>, wanted: impl Into<f64>, slack: f64) {
    let (found, wanted) = (found.into(), wanted.into());
    assert!((found - wanted).abs() <= slack, "{found} is not within {slack} of {wanted}");
}

#[track_caller]
pub fn all_near(found: &[f32], wanted: &[f32], slack: f64) {
    assert_eq!(found.len(), wanted.len());
    found.iter().zip(wanted).for_each(|(found, wanted)| near(*found, *wanted, slack));
}

pub fn mean(raster: &Raster) -> f64 {
    raster.values.iter().copied().map(f64::from).sum::<f64>() / raster.values.len() as f64
}

pub fn number(results: &Value, name: &str) -> f64 {
    results[name].as_f64().unwrap_or_else(|| panic!("no number `{name}` in {results}"))
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// How much longer than usual the random tests run. `OROGEN_SOAK=100` is a soak test.
pub fn soak() -> usize {
    std::env::var("OROGEN_SOAK").map_or(1, |factor| factor.parse().unwrap())
}

/// Sends what Ctrl+C does.
pub fn interrupt(child: &std::process::Child) {
    assert!(Command::new("bash").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
}

/// Whether it is writing a file that has no name yet in `folder`.
pub fn has_open_in(child: &std::process::Child, folder: &Path) -> bool {
    let open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
    open.filter_map(|file| std::fs::read_link(file.ok()?.path()).ok())
        .any(|file| file.parent() == Some(folder) && !file.exists())
}

/// Adds the fields of one JSON object to another.
pub fn merge(line: &mut Value, more: Value) {
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
}

pub fn correlation(a: &Raster, b: &Raster) -> f64 {
    let covariance = |a: &Raster, b: &Raster| {
        let (mean_a, mean_b) = (mean(a), mean(b));
        a.values.iter().zip(&b.values).map(|(a, b)| (f64::from(*a) - mean_a) * (f64::from(*b) - mean_b)).sum::<f64>()
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}
