//! The script that makes a build's terrain in an engine, and the manifest that it reads.
//!
//! A script is the same for every project. All that a user has typed is in the manifest, where it stays text.

use super::ExportReport;
use crate::base::Progress;
use crate::base::files::{self, Batch};
use crate::base::schema::word;
use crate::formats::model::{Instanced, Transform, write_instanced};
use crate::formats::write::write_sidecar;
use crate::formats::{Engine, EngineValues};
use crate::project::{Document, Export, Map};
use anyhow::Result;
use glam::{DVec3, Quat, Vec3};
use serde::Serialize;
use std::io::Write;
use std::path::Path;

/// One tile's files, by their names in its folder.
#[derive(Clone, Debug, Serialize)]
pub struct TileFiles {
    pub heights: String,
    pub weights: Vec<String>,
    pub holes: String,
    pub position: Vec<f64>,
    pub column: usize,
    pub row: usize,
    pub columns: usize,
    pub rows: usize,
}

#[derive(Serialize)]
struct Manifest<'a> {
    name: String,
    width: f64,
    length: f64,
    columns: usize,
    rows: usize,
    low: f64,
    high: f64,
    has_sea: bool,
    sea_level: f64,
    values: &'a EngineValues,
    tiles: &'a [TileFiles],
    materials: Vec<Swatch<'a>>,
    plants: String,
    models: Vec<ModelFile<'a>>,
}

#[derive(Serialize)]
struct Swatch<'a> {
    name: &'a str,
    colour: Vec3,
}

#[derive(Serialize)]
struct ModelFile<'a> {
    name: &'a str,
    file: String,
}

fn script_of(engine: Engine) -> (&'static str, &'static str) {
    match engine {
        Engine::Unreal => ("orogen_import.py", include_str!("../../../assets/engines/unreal.py")),
        Engine::Unity => ("OrogenImport.cs", include_str!("../../../assets/engines/unity.cs")),
        Engine::Godot => ("orogen_import.gd", include_str!("../../../assets/engines/godot.gd")),
        Engine::Blender => ("orogen_blender.py", include_str!("../../../assets/engines/blender.py")),
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Writes them beside the heights of each output that is for an engine.
pub fn write(
    outputs: &[(&Export, ExportReport)],
    document: &Document,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<()> {
    let look = &document.look;
    for (heights, report) in outputs {
        let (Some(engine), Some(report)) = (heights.engine, &report.engine) else { continue };
        let is_its_table = |other: &&Export| {
            other.map == Some(Map::Scatter)
                && other.engine == Some(engine)
                && other.path.parent() == heights.path.parent()
        };
        let table = outputs.iter().map(|(output, _)| *output).find(is_its_table);
        let manifest = Manifest {
            name: files::stem(&heights.path),
            width: report.extent.x,
            length: report.extent.y,
            columns: report.columns,
            rows: report.rows,
            low: report.span[0],
            high: report.span[1],
            has_sea: look.water.on,
            sea_level: look.water.level,
            values: &report.values,
            tiles: &report.tile_files,
            materials: look
                .materials
                .iter()
                .map(|own| Swatch { name: &own.name, colour: look.colour_of(own) })
                .collect(),
            plants: table.map(|table| file_name(&table.path)).unwrap_or_default(),
            models: if table.is_some() { write_models(heights, document, batch)? } else { Vec::new() },
        };
        let path = heights.path.with_extension(format!("{}.json", word(&engine)));
        write_sidecar(batch, &path, &serde_json::to_string_pretty(&manifest)?, "sea_level")?;
        if let (Engine::Godot, Some(table)) = (engine, table) {
            // Godot would otherwise take a table for a list of translations.
            let hint = table.path.with_added_extension("import");
            batch.write(&hint, |out| Ok(out.write_all(b"[remap]\n\nimporter=\"keep\"\n")?))?;
        }
        let (name, text) = script_of(engine);
        let path = heights.path.with_file_name(name);
        if batch.paths().all(|written| written != path) {
            if files::read_text(&path).is_ok_and(|earlier| earlier != text) {
                // With its own extension, an engine would compile the copy too.
                let numbered = |number: u32| path.with_added_extension(format!("earlier-{number}"));
                let kept = (1..).map(numbered).find(|kept| !kept.exists()).unwrap_or_default();
                batch.write(&kept, |out| Ok(out.write_all(&std::fs::read(&path)?)?))?;
                progress.note(format!("{name} had other text, which is kept as {}", file_name(&kept)));
            }
            batch.write(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
        }
    }
    Ok(())
}

fn write_models<'a>(heights: &Export, document: &'a Document, batch: &mut Batch) -> Result<Vec<ModelFile<'a>>> {
    let (look, mut models) = (&document.look, Vec::new());
    let paths = heights.each_beside(look.scatters.iter().map(|scatter| scatter.name.as_str()));
    for (scatter, path) in look.scatters.iter().zip(paths) {
        let path = path.with_extension("model.glb");
        let (model, tint) = (&look.shape(scatter).levels[0], DVec3::from(scatter.tint).as_vec3());
        let transforms = vec![Transform { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 }];
        batch
            .write(&path, |out| write_instanced(out, &[Instanced { name: &scatter.name, model, tint, transforms }]))?;
        models.push(ModelFile { name: &scatter.name, file: file_name(&path) });
    }
    Ok(models)
}
