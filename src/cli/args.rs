//! The command line's grammar.

use crate::base::files;
use crate::editor::{Export, Map};
use crate::formats::{Band, Encoding, Engine, HEIGHTMAP_EXTENSIONS, Import, Sample, Voids};
use crate::gpu::{GpuOptions, PresentMode};
use crate::project;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  orogen                                         open the editor on the sample landscape
  orogen N44W072.hgt                             open it on a heightmap or a project
  orogen convert dem.tif dem.png --engine unreal export for an engine, and print what to type into it
  orogen convert hill.png hill.glb --range 0 300 --max-error 0.5
  orogen render dem.tif preview.png --size 1280x720
  orogen run island.jsonl --json

Exit status: 0 success, 1 a failed job, 2 wrong usage, 3 a message from the validation layer.";

/// A terrain sculpting editor.
#[derive(Parser)]
#[command(name = "orogen", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub task: Option<Task>,
    #[command(flatten)]
    pub window: WindowArgs,
    #[command(flatten)]
    pub gpu: GpuOptions,
    /// Write CPU and GPU spans to FILE, for Perfetto
    #[arg(long, value_name = "FILE", global = true, value_parser = log_file())]
    pub trace: Option<PathBuf>,
}

impl Cli {
    /// What is wrong with these arguments together, though each is right alone.
    pub fn conflict(&self) -> Option<String> {
        let (mut read, mut written) = (vec![], vec![]);
        match &self.task {
            Some(_) if self.window != WindowArgs::default() => {
                return Some("a subcommand's file and options go after its name".into());
            }
            Some(
                Task::Convert { input, out, .. } | Task::Render { input, out, .. } | Task::Texture { input, out, .. },
            ) => {
                read.push(&input.path);
                written.push(out);
            }
            Some(Task::Run { script: path, .. } | Task::Build { project: path, .. }) => read.push(path),
            Some(Task::Info { input }) => read.push(&input.path),
            _ => {}
        }
        if let Some(Task::Texture { bands: Some(bands), .. }) = &self.task {
            read.extend(bands);
        }
        read.extend(self.window.file.iter().chain(&self.window.script));
        written.extend([&self.trace, &self.window.record, &self.window.stats].into_iter().flatten());
        let both = written.into_iter().find(|written| read.iter().any(|read| files::same(read, written)))?;
        Some(format!("{} is an input, and would be written over; choose another name for the output", both.display()))
    }
}

#[derive(Args, Default, PartialEq)]
pub struct WindowArgs {
    /// A project or a heightmap to open
    pub file: Option<PathBuf>,
    /// The window's size
    #[arg(long, value_name = "WxH", value_parser = pair::<1, 16_384>)]
    pub size: Option<[usize; 2]>,
    /// Run a script at the start
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Write every edit to a script
    #[arg(long, value_name = "FILE", value_parser = log_file())]
    pub record: Option<PathBuf>,
    /// Write each move of the camera to that script too, as a flight
    #[arg(long, requires = "record")]
    pub record_camera: bool,
    /// Write a line of JSON for each presented frame
    #[arg(long, value_name = "FILE", value_parser = log_file())]
    pub stats: Option<PathBuf>,
    /// How frames reach the display [default: fifo]
    #[arg(long, value_name = "MODE", ignore_case = true)]
    pub present_mode: Option<PresentMode>,
    #[command(flatten)]
    pub import: ImportArgs,
}

#[derive(Subcommand)]
pub enum Task {
    /// Run a script with no window
    #[command(
        after_help = "A script has one JSON object a line:\n  {\"op\":\"new\",\"columns\":1025,\"rows\":1025}\n  {\"op\":\"generate\",\"method\":\"mountains\"}\n  {\"op\":\"export\",\"path\":\"hill.png\"}\n`orogen schema` describes every command."
    )]
    Run {
        /// The script, or - for standard input
        script: PathBuf,
        /// Print a line of JSON for each command
        #[arg(long)]
        json: bool,
    },
    /// Print a file's grid and range of heights
    Info {
        #[command(flatten)]
        input: Input,
    },
    /// Open a file, then export or save it, by the extension of OUT
    #[command(
        after_help = "Examples:\n  orogen convert dem.tif dem.raw --engine unity\n  orogen convert dem.tif slope.tif --map slope\n  orogen convert old.raw new.orogen --grid 2049x1025 --sample u16be --range 0 600"
    )]
    Convert {
        #[command(flatten)]
        input: Input,
        /// .orogen, .png, .r16, .raw, .r8, .r32, .exr, .tif, .asc, .glb, .obj or .stl; with --map, also .csv or .json
        out: PathBuf,
        #[command(flatten)]
        export: ExportArgs,
    },
    /// Write all the outputs of a project
    #[command(after_help = "Examples:\n  orogen build island.orogen\n  orogen build island.orogen --tile 3x0")]
    Build {
        project: PathBuf,
        /// Write only this tile of each tiled output, by the numbers in its name; 0x0 also writes the other outputs
        #[arg(long, value_name = "XxY", value_parser = pair::<0, 255>)]
        tile: Option<[usize; 2]>,
        /// Print the results as JSON
        #[arg(long)]
        json: bool,
    },
    /// Draw a picture with no window
    Render {
        #[command(flatten)]
        input: Input,
        /// A .png
        out: PathBuf,
        /// The picture's size
        #[arg(long, value_name = "WxH", default_value = "1600x1000", value_parser = pair::<1, 32_768>)]
        size: [usize; 2],
    },
    /// Bake the colour map, as 8-bit sRGB
    Texture {
        #[command(flatten)]
        input: Input,
        /// A .png
        out: PathBuf,
        /// Blend these four images, by height alone
        #[arg(long, num_args = 4, value_names = ["SAND", "GRASS", "ROCK", "SNOW"])]
        bands: Option<Vec<PathBuf>>,
        /// The map's size [default: a pixel a vertex]
        #[arg(long, value_name = "WxH", value_parser = pair::<1, 65_537>)]
        size: Option<[usize; 2]>,
    },
    /// List unsaved work that a crash left, or write the newest as a project
    Recover {
        /// The project to write
        #[arg(long, value_name = "FILE")]
        to: Option<PathBuf>,
    },
    /// Run the benchmarks
    Bench(BenchArgs),
    /// Print the JSON Schema of a script's line
    Schema {
        /// Print it as a page of the manual
        #[arg(long)]
        markdown: bool,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct BenchArgs {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Compare with the JSON of an earlier run
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    pub compare: Option<PathBuf>,
    /// Fail if a row takes more than this many times as long as it did, beyond the spread of both runs
    #[arg(long, value_name = "RATIO", requires = "compare", value_parser = positive)]
    pub threshold: Option<f64>,
    /// Check this machine's drawing instead, and write a zip to attach to a bug report
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "orogen-report.zip", conflicts_with_all = ["compare", "only", "json"], value_parser = zip_file())]
    pub report: Option<PathBuf>,
    /// Run only the rows whose name holds this text
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
    /// The vertices a side of each terrain
    #[arg(long, value_delimiter = ',', default_value = "257,2049", value_parser = clap::value_parser!(u32).range(65..=65_537))]
    pub sizes: Vec<u32>,
}

#[derive(Args)]
pub struct Input {
    /// A project, a heightmap or a folder of tiles
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub import: ImportArgs,
}

#[derive(Args, Default, PartialEq)]
pub struct ImportArgs {
    /// The heights of black and white, or of 0.0 and 1.0
    #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"], allow_negative_numbers = true, value_parser = finite, action = clap::ArgAction::Set, help_heading = "Import")]
    range: Option<Vec<f64>>,
    /// The distance between samples
    #[arg(long, value_name = "METRES", value_parser = positive, allow_negative_numbers = true, help_heading = "Import")]
    cell: Option<f64>,
    /// The size of a RAW file
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = pair::<2, { usize::MAX }>, help_heading = "Import")]
    grid: Option<[usize; 2]>,
    /// The sample type of a RAW file
    #[arg(long, ignore_case = true, help_heading = "Import")]
    sample: Option<Sample>,
    /// How a picture's channels hold a height
    #[arg(long, ignore_case = true, help_heading = "Import")]
    encoding: Option<Encoding>,
    /// Multiply the heights, such as by 0.3048 for feet
    #[arg(long, value_name = "FACTOR", value_parser = finite, allow_negative_numbers = true, help_heading = "Import")]
    height_scale: Option<f64>,
    /// Swap north and south
    #[arg(long, help_heading = "Import")]
    flip: bool,
    /// Join the file with the other tiles in its folder, by their coordinates or their numbers
    #[arg(long, help_heading = "Import")]
    tile_set: bool,
    /// Read only this channel of a picture
    #[arg(long, ignore_case = true, help_heading = "Import")]
    channel: Option<Band>,
    /// Read only this part, counted from the north-west
    #[arg(long, num_args = 4, value_names = ["COLUMN", "ROW", "COLUMNS", "ROWS"], action = clap::ArgAction::Set, help_heading = "Import")]
    window: Option<Vec<usize>>,
    /// What becomes of places with no height: fill, holes or a height [default: fill]
    #[arg(long, value_name = "HOW", allow_negative_numbers = true, help_heading = "Import")]
    voids: Option<Voids>,
}

impl ImportArgs {
    pub fn of(&self, path: &Path) -> Import {
        let Self { cell, grid, sample, encoding, height_scale, flip, tile_set, channel, .. } = *self;
        Import {
            path: path.into(),
            range: two(&self.range),
            cell,
            grid,
            sample,
            encoding,
            height_scale,
            flip,
            tile_set,
            channel,
            window: self.window.as_deref().and_then(|numbers| numbers.try_into().ok()),
            voids: self.voids.unwrap_or_default(),
        }
    }
}

#[derive(Args)]
pub struct ExportArgs {
    /// The values of black and white
    #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"], allow_negative_numbers = true, value_parser = finite, action = clap::ArgAction::Set, help_heading = "Export")]
    out_range: Option<Vec<f64>>,
    /// Resample to this grid
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = pair::<2, { usize::MAX }>, help_heading = "Export")]
    pub resize: Option<[usize; 2]>,
    /// Write what this engine wants, and print the values to type into it
    #[arg(long, ignore_case = true, help_heading = "Export")]
    engine: Option<Engine>,
    /// Cut into files that share their edges
    #[arg(long, value_name = "ACROSSxDOWN", value_parser = pair::<1, 256>, help_heading = "Export")]
    tiles: Option<[usize; 2]>,
    /// How far a mesh may be from any vertex; 0 gives the full grid
    #[arg(long, value_name = "METRES", value_parser = not_negative, allow_negative_numbers = true, help_heading = "Export")]
    max_error: Option<f64>,
    /// Write this map in place of the heights
    #[arg(long, value_name = "NAME", ignore_case = true, help_heading = "Export")]
    map: Option<Map>,
}

impl ExportArgs {
    pub fn to(&self, path: &Path) -> Export {
        let Self { engine, tiles, max_error, map, .. } = *self;
        Export { path: path.into(), range: two(&self.out_range), engine, tiles, max_error, map, ..Export::default() }
    }
}

/// Refuses a terrain's name, so that `orogen --record hills.orogen` does not empty the file that was meant to open.
fn log_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match files::extension(&path).as_str() {
        ending if ending == project::EXTENSION || HEIGHTMAP_EXTENSIONS.contains(&ending) => {
            Err("this option writes lines of JSON to FILE, so give it a name of its own, such as log.jsonl")
        }
        _ => Ok(path),
    })
}

fn zip_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new()
        .try_map(|path| Some(path).filter(|path| files::extension(path) == "zip").ok_or("its name must end in .zip"))
}

fn two(values: &Option<Vec<f64>>) -> Option<[f64; 2]> {
    values.as_deref()?.try_into().ok()
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a number, such as 12.5")
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|value| *value >= 0.0).ok_or("it must not be negative")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|value| *value > 0.0).ok_or("it must be more than 0")
}

fn pair<const LEAST: usize, const MOST: usize>(text: &str) -> Result<[usize; 2], String> {
    let parts =
        text.split_once(['x', 'X', '×']).and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    match parts.ok_or("expected two whole numbers with an x between, such as 1025x513")? {
        parts if parts.iter().any(|part| *part < LEAST) => Err(format!("each must be at least {LEAST}")),
        parts if parts.iter().any(|part| *part > MOST) => Err(format!("each must be at most {MOST}")),
        parts => Ok(parts),
    }
}
