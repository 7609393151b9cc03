//! `orogen bench`: fixed, seeded scenes, run as commands, so that each time is what a script would see.

mod level;
mod live;
mod report;

pub use report::write_report;

use super::args::BenchArgs;
use super::terminal::{Terminal, Timed, print};
use crate::base::schema::word;
use crate::base::{files, median, ms_since, percentile};
use crate::editor::{Command, Report};
use crate::landform::{Erosion, FilterMethod, Generator};
use crate::sculpt::Brush;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};

/// A row is repeated until it has taken this long, or has run this often.
const ENOUGH: Duration = Duration::from_millis(400);
const MOST_RUNS: usize = 9;
const DABS: usize = 200;

#[derive(Serialize, Deserialize)]
struct Row {
    name: String,
    size: usize,
    /// The median, for one dab, step, pick or frame where the name says so.
    ms: f64,
    /// The quickest run and the slowest.
    #[serde(default)]
    spread: Option<[f64; 2]>,
}

impl Row {
    fn spread(&self) -> [f64; 2] {
        self.spread.unwrap_or([self.ms; 2])
    }

    fn is_slower_than(&self, earlier: &Self, threshold: f64) -> bool {
        self.ms > threshold * earlier.ms && self.spread()[0] > earlier.spread()[1]
    }

    fn among<'a>(&self, others: &'a [Self]) -> Option<&'a Self> {
        others.iter().find(|other| other.name == self.name && other.size == self.size)
    }
}

#[derive(Serialize, Deserialize)]
struct Results {
    hardware: Value,
    rows: Vec<Row>,
}

struct Bench<'a> {
    terminal: &'a mut Terminal,
    args: &'a BenchArgs,
    earlier: Vec<Row>,
    rows: Vec<Row>,
    size: usize,
}

pub fn run(terminal: &mut Terminal, args: &BenchArgs) -> Result<()> {
    let read = |path: &Path| anyhow::Ok(serde_json::from_str::<Results>(&files::read_text(path)?)?.rows);
    let earlier = args
        .compare
        .as_deref()
        .map(|path| read(path).with_context(|| format!("cannot compare with {}", path.display())));
    terminal.quiet = true;
    let gpu = terminal.headless.device_name();
    let hardware = hardware(gpu.as_deref().ok());
    if let Err(error) = &gpu {
        crate::say!("note: frames and bakes are left out: {error:#}");
    }
    if !args.json {
        print(format_args!("{hardware}\n{:<44}{:>7}{:>13}", "work", "size", "ms"))?;
    }
    let mut bench =
        Bench { terminal, args, earlier: earlier.transpose()?.unwrap_or_default(), rows: Vec::new(), size: 0 };
    for size in &args.sizes {
        bench.size = *size as usize;
        bench.apply(&json!({ "op": "new", "columns": size, "rows": size }))?;
        bench.apply(&json!({ "op": "generate", "method": "ridged" }))?;
        // For the brush that plants. No frame draws it.
        bench.apply(&json!({ "op": "scatter", "name": "Trees" }))?;
        bench.apply(&json!({ "op": "view", "scatter": false }))?;
        bench.copy()?;
        bench.brushes()?;
        if gpu.is_ok() {
            bench.frames()?;
        }
        bench.landforms()?;
        bench.files(tempfile::tempdir()?.path(), gpu.is_ok())?;
        bench.layered()?;
        bench.live()?;
        bench.level(tempfile::tempdir()?.path(), gpu.is_ok())?;
    }
    let is_slower = |row: &&Row| {
        row.among(&bench.earlier)
            .zip(args.threshold)
            .is_some_and(|(earlier, threshold)| row.is_slower_than(earlier, threshold))
    };
    let slower: Vec<String> =
        bench.rows.iter().filter(is_slower).map(|row| format!("{} at {}", row.name, row.size)).collect();
    anyhow::ensure!(slower.is_empty(), "slower than the threshold allows: {}", slower.join("; "));
    if args.json { print(serde_json::to_string(&Results { hardware, rows: bench.rows })?) } else { Ok(()) }
}

fn hardware(gpu: Option<&str>) -> Value {
    let system = sysinfo::System::new_with_specifics(sysinfo::RefreshKind::everything().without_processes()).ok();
    let cpu = system.as_ref().and_then(|system| system.cpus().first()).map(|cpu| cpu.brand().trim().to_owned());
    let memory = system.map(|system| crate::base::memory::describe(system.total_memory() as usize));
    json!({ "orogen": env!("CARGO_PKG_VERSION"), "cpu": cpu, "threads": rayon::current_num_threads(), "memory": memory, "gpu": gpu })
}

fn dab_name(brush: Brush, radius: f64, setting: &str) -> String {
    format!("dab {}, radius {radius}{setting}", word(&brush))
}

impl Bench<'_> {
    fn apply(&mut self, command: &Value) -> Result<Timed> {
        self.terminal.apply(Command::deserialize(command)?).with_context(|| command["op"].to_string())
    }

    fn time(&mut self, command: &Value) -> Result<f64> {
        Ok(self.apply(command)?.ms)
    }

    /// Times an edit, and takes it back.
    fn time_edit(&mut self, command: &Value) -> Result<f64> {
        let ms = self.time(command)?;
        self.time(&json!({ "op": "undo" })).map(|_| ms)
    }

    fn wants(&self, name: &str) -> bool {
        self.args.only.as_ref().is_none_or(|only| name.contains(only.as_str()))
    }

    fn row(&mut self, name: &str, mut once: impl FnMut(&mut Self) -> Result<f64>) -> Result<()> {
        if !self.wants(name) {
            return Ok(());
        }
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || (times.len() < MOST_RUNS && start.elapsed() < ENOUGH) {
            times.push(once(self)?);
        }
        let spread = Some([0.0, 1.0].map(|share| percentile(times.iter().copied(), share)));
        let row = Row { name: name.into(), size: self.size, ms: median(times), spread };
        let change = row.among(&self.earlier).map(|earlier| {
            let ([low, high], [earlier_low, earlier_high]) = (row.spread(), earlier.spread());
            format!(
                "  {:.2} times the earlier {:.4} ({:.2} to {:.2})",
                row.ms / earlier.ms,
                earlier.ms,
                low / earlier_high,
                high / earlier_low
            )
        });
        let change = change.unwrap_or_default();
        if !self.args.json {
            print(format_args!("{:<44}{:>7}{:>13.4}{change}", row.name, row.size, row.ms))?;
        }
        self.rows.push(row);
        Ok(())
    }

    /// The physical limit of any work on the whole terrain.
    fn copy(&mut self) -> Result<()> {
        self.row("copy of the heights to new memory", |bench| {
            let source = vec![1.0f32; bench.size * bench.size];
            let start = Instant::now();
            let _copy = std::hint::black_box(source.clone());
            Ok(ms_since(start))
        })
    }

    /// `count` dabs, a fifth of a radius apart, on a circle of 256 cells or a quarter of the side.
    fn stroke(&self, brush: Brush, radius: f64, count: usize) -> Value {
        let orbit = ((self.size - 1) as f64 / 4.0).min(256.0);
        let points: Vec<[f64; 2]> =
            (0..count).map(|dab| (glam::DVec2::from_angle(dab as f64 * 0.2 * radius / orbit) * orbit).into()).collect();
        json!({ "op": "stroke", "brush": brush, "radius": radius, "strength": 0.3, "spacing": 0, "points": points, "source": [0, 0], "material": "rock", "scatter": "Trees" })
    }

    fn dab_row(&mut self, brush: Brush, radius: f64, setting: &str) -> Result<()> {
        let count = if brush == Brush::Erode || radius > 256.0 { DABS / 10 } else { DABS };
        let stroke = self.stroke(brush, radius, if brush == Brush::Ramp { 2 } else { count });
        let dabs = if brush == Brush::Ramp { 1.0 } else { count as f64 };
        self.row(&dab_name(brush, radius, setting), |bench| Ok(bench.time_edit(&stroke)? / dabs))
    }

    fn brushes(&mut self) -> Result<()> {
        [32.0, 256.0].into_iter().try_for_each(|radius| self.dab_row(Brush::Raise, radius, ""))?;
        Brush::ALL.iter().try_for_each(|brush| self.dab_row(*brush, 128.0, ""))?;
        let whole = self.stroke(Brush::Raise, 2.0 * self.size as f64, 1);
        self.row("dab over the whole terrain", |bench| bench.time_edit(&whole))?;
        let stroke = self.stroke(Brush::Raise, 128.0, DABS);
        self.row("undo of a stroke", |bench| bench.time(&stroke).and_then(|_| bench.time(&json!({ "op": "undo" }))))?;
        let side = self.size as f64;
        self.row("pick", |bench| {
            let pick = |index: usize| {
                let way = glam::DVec2::from_angle(index as f64);
                let reach = 1.0 + index as f64 % 7.0;
                json!({ "op": "pick", "origin": [way.x * side / 2.0, side / 6.0, way.y * side / 2.0], "direction": [-way.x * reach, -1.0, -way.y * reach] })
            };
            Ok((0..500).map(|index| bench.time(&pick(index))).sum::<Result<f64>>()? / 500.0)
        })
    }

    fn frames(&mut self) -> Result<()> {
        let render = |frames: usize| json!({ "op": "render", "size": [1920, 1080], "frames": frames });
        for shading in ["clay", "textured"] {
            self.apply(&json!({ "op": "view", "shading": shading }))?;
            for time in ["cpu_ms", "gpu_ms"] {
                self.row(&format!("frame {shading}, 1920x1080, {time}"), |bench| {
                    let Report::Render(frames) = bench.apply(&render(3))?.report else { bail!("nothing was drawn") };
                    Ok(if time == "cpu_ms" { frames.cpu_ms } else { frames.gpu_ms })
                })?;
            }
        }
        let dab = self.stroke(Brush::Raise, 512.0, 1);
        self.row("frame with a dab of radius 512", |bench| {
            bench.apply(&render(0))?;
            let ms = bench.time(&dab)? + bench.time(&render(0))?;
            bench.apply(&json!({ "op": "undo" })).map(|_| ms)
        })
    }

    fn landforms(&mut self) -> Result<()> {
        for method in Generator::ALL {
            self.row(&format!("generate {}", word(method)), |bench| {
                bench.time_edit(&json!({ "op": "generate", "method": method, "octaves": 8 }))
            })?;
        }
        for method in Erosion::ALL {
            let erode = json!({ "op": "erode", "method": method });
            self.row(&format!("erode {}", word(method)), |bench| bench.time_edit(&erode))?;
        }
        for method in FilterMethod::ALL {
            self.row(&format!("filter {}", word(method)), |bench| {
                bench.time_edit(&json!({ "op": "filter", "method": method }))
            })?;
        }
        let half = self.size / 2 + 1;
        self.row("resize to half", |bench| bench.time_edit(&json!({ "op": "resize", "columns": half, "rows": half })))
    }

    fn files(&mut self, folder: &Path, can_bake: bool) -> Result<()> {
        let path = |name: &str| folder.join(format!("bench.{name}"));
        for format in ["png", "r16", "r32", "tif", "exr"] {
            self.row(&format!("export {format}"), |bench| {
                bench.time(&json!({ "op": "export", "path": path(format) }))
            })?;
        }
        for format in ["obj", "stl"].into_iter().chain(can_bake.then_some("glb")) {
            self.row(&format!("export {format}, within 1 m"), |bench| {
                bench.time(&json!({ "op": "export", "path": path(format), "max_error": 1 }))
            })?;
        }
        for map in ["slope", "normal", "weights"].into_iter().chain(can_bake.then_some("colour")) {
            self.row(&format!("export map {map}"), |bench| {
                bench.time(&json!({ "op": "export", "path": path("map.png"), "map": map }))
            })?;
        }
        let mut saves = 0;
        self.row("save, whole", |bench| {
            saves += 1;
            bench.time(&json!({ "op": "save", "path": path(&format!("{}.orogen", saves % 2)) }))
        })?;
        let (stroke, save) = (self.stroke(Brush::Raise, 32.0, 20), json!({ "op": "save", "path": path("orogen") }));
        self.row("save after a stroke", |bench| {
            [&save, &stroke, &save].into_iter().try_fold(0.0, |_, command| bench.time(command))
        })?;
        for format in ["png", "r16", "r32", "tif", "exr", "orogen"] {
            self.row(&format!("open {format}"), |bench| {
                if !path(format).exists() {
                    bench.apply(
                        &json!({ "op": if format == "orogen" { "save" } else { "export" }, "path": path(format) }),
                    )?;
                }
                bench.time(&json!({ "op": "open", "path": path(format) }))
            })?;
        }
        Ok(())
    }

    /// Every brush under the heaviest stack that is usual: eight full layers and a soft mask.
    fn layered(&mut self) -> Result<()> {
        let mut built = false;
        for &brush in Brush::ALL {
            let (radius, setting) = (if brush == Brush::Erode { 128.0 } else { 512.0 }, ", 8 layers, mask");
            if self.wants(&dab_name(brush, radius, setting)) && !std::mem::replace(&mut built, true) {
                for layer in 1..8 {
                    self.apply(&json!({ "op": "add-layer", "name": layer.to_string() }))?;
                    self.apply(
                        &json!({ "op": "generate", "method": "fbm", "seed": layer, "height": 5, "blend": "add" }),
                    )?;
                }
                self.apply(&json!({ "op": "mask", "by": "noise", "feather": 100, "wavelength": 200, "low": 0.6 }))?;
            }
            self.dab_row(brush, radius, setting)?;
        }
        Ok(())
    }
}
