//! `orogen bench --report`: what a machine draws and how fast, in one file.

use crate::base::{explain, files};
use crate::cli::terminal::{Terminal, print};
use crate::editor::{Command, Report};
use crate::formats::Picture;
use crate::gpu::{Device, GpuOptions, Instance, validation_messages};
use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;
use zip::{ZipWriter, write::SimpleFileOptions};

/// Its pictures, one under another, as a software rasteriser draws them. `scripts/pictures` makes it from a report.
const EXPECTED: &[u8] = include_bytes!("../../../assets/expected.jpg");
const PICTURE: [usize; 2] = [480, 270];
/// Pictures are compared at a size this many times smaller, since filters differ from one device to the next. They match if
/// the mean difference is at most this many of 255 levels.
const SHRINKING: usize = 6;
const TOLERANCE: f64 = 3.0;
/// The flight is given frames for about this long, within these counts.
const FLIGHT_MS: f64 = 4000.0;
const FLIGHT_FRAMES: [f64; 2] = [3.0, 1000.0];

/// Each picture's name, and the commands that lead to it from the one before.
fn scenes() -> [(&'static str, Vec<Value>); 4] {
    [
        ("1-landscape", vec![json!({ "op": "sample", "side": 257 })]),
        ("2-low-quality", vec![json!({ "op": "view", "quality": "low" })]),
        (
            "3-sunset-and-sea",
            vec![
                json!({ "op": "view", "quality": "high" }),
                json!({ "op": "sun", "elevation": 6 }),
                json!({ "op": "water", "on": true, "level": 70 }),
            ],
        ),
        (
            "4-map",
            vec![
                json!({ "op": "camera", "mode": "top" }),
                json!({ "op": "view", "overlay": "slope", "contours": true, "flat": true }),
            ],
        ),
    ]
}

fn apply(terminal: &mut Terminal, line: &Value) -> Result<Report> {
    Ok(terminal.apply(Command::deserialize(line)?)?.report)
}

/// The mean difference from the expected picture at `index`, in levels.
fn difference(picture: &Picture, index: usize) -> Result<f64> {
    let ([width, height], all) = (PICTURE, Picture::decode(EXPECTED, "expected.jpg".as_ref())?);
    let expected = Picture { width, height, pixels: all.pixels[index * width * height..][..width * height].to_vec() };
    let [own, expected] =
        [picture, &expected].map(|picture| picture.resized(width / SHRINKING, height / SHRINKING).pixels);
    let levels = own
        .iter()
        .zip(&expected)
        .flat_map(|(own, expected)| (0..3).map(|part| f64::from(own[part].abs_diff(expected[part]))));
    Ok(levels.sum::<f64>() / (3 * own.len()) as f64)
}

/// Draws each scene into `folder`, and compares it.
fn pictures(gpu: &GpuOptions, folder: &Path) -> Result<Value> {
    let (mut terminal, mut results) = (Terminal::new(gpu), Vec::new());
    for (index, (name, commands)) in scenes().into_iter().enumerate() {
        let path = folder.join(name).with_extension("png");
        for line in commands.iter().chain([&json!({ "op": "render", "path": path, "size": PICTURE, "frames": 0 })]) {
            apply(&mut terminal, line)?;
        }
        let difference = difference(&Picture::decode(&std::fs::read(&path)?, &path)?, index)?;
        results.push(json!({ "name": name, "difference": difference, "matches": difference <= TOLERANCE }));
    }
    Ok(results.into())
}

/// Flies low over the sample landscape at 1920 × 1080, with no validation to slow it.
fn flight(gpu: &GpuOptions, side: u32) -> Result<Value> {
    let mut terminal = Terminal::new(&GpuOptions { validate: false, ..gpu.clone() });
    apply(&mut terminal, &json!({ "op": "sample", "side": side }))?;
    let keys = [[1500, 620, 2150], [200, 350, 900], [-1400, 700, 300]]
        .map(|eye| json!({ "eye": eye, "target": [0, 250, -600] }));
    let mut fly =
        |frames: f64| match apply(&mut terminal, &json!({ "op": "fly", "keys": keys, "frames": frames as usize }))? {
            Report::Flight(report) => Ok(report),
            _ => bail!("nothing was drawn"),
        };
    let trial = fly(FLIGHT_FRAMES[0])?;
    let frames = (FLIGHT_MS / trial.p50_ms).min(FLIGHT_FRAMES[1]);
    Ok(json!({ "side": side, "report": if frames > 2.0 * FLIGHT_FRAMES[0] { fly(frames)? } else { trial } }))
}

fn device(gpu: &GpuOptions) -> Result<Value> {
    let device = Device::new(Instance::new(None, false)?, gpu.gpu.as_deref(), None)?;
    Ok(json!({ "name": device.name, "driver": device.driver() }))
}

/// What fails is written down, since that is what the report is for.
pub fn write_report(path: &Path, side: u32, gpu: &GpuOptions) -> Result<()> {
    let or_why = |result: Result<Value>| result.unwrap_or_else(|error| json!({ "error": explain(&error) }));
    let (folder, layer) = (tempfile::tempdir()?, Instance::new(None, true).map(drop));
    let pictures = or_why(pictures(&GpuOptions { validate: layer.is_ok(), ..gpu.clone() }, folder.path()));
    let validation = or_why(
        layer.map(|()| json!({ "messages": validation_messages(), "first": crate::gpu::first_validation_messages() })),
    );
    let report = json!({
        "system": std::env::consts::OS, "hardware": super::hardware(None), "device": or_why(device(gpu)),
        "validation": validation, "pictures": pictures, "flight": or_why(flight(gpu, side)),
    });
    let text = serde_json::to_string_pretty(&report)?;
    let drawn = scenes()
        .into_iter()
        .map(|(name, _)| format!("{name}.png"))
        .filter_map(|name| Some((std::fs::read(folder.path().join(&name)).ok()?, name)));
    let entries = [(text.clone().into_bytes(), "report.json".into()), (EXPECTED.to_vec(), "expected.jpg".into())];
    files::write_whole(path, |out| {
        let mut zip = ZipWriter::new(out);
        for (bytes, name) in entries.into_iter().chain(drawn) {
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(&bytes)?;
        }
        Ok(zip.finish().map(drop)?)
    })?;
    print(text)
}
