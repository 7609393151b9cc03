//! What is remembered from one run to the next.

use crate::base::{files, schema};
use crate::editor::Export;
use crate::formats::Import;
use crate::sculpt::Stroke;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

const RECENT_FILES: usize = 10;

/// A brush's settings, in terms that suit any terrain.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BrushSettings {
    /// The radius, as a share of the terrain's longer side.
    pub size: f64,
    /// From 0 to 1.
    pub feel: f64,
    /// Whether a stamp is dragged like a brush, and not placed once.
    pub stamp_paints: bool,
    pub stroke: Stroke,
}

impl Default for BrushSettings {
    fn default() -> Self {
        Self {
            size: 0.06,
            feel: 0.35,
            stamp_paints: false,
            stroke: Stroke { points: vec![vec![0.0; 2]], ..Stroke::default() },
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub window: [f64; 2],
    pub panel_width: f32,
    pub layers_height: f32,
    pub tab: usize,
    pub show_display: bool,
    pub show_person: bool,
    pub show_profiler: bool,
    pub brush: BrushSettings,
    pub presets: BTreeMap<String, BrushSettings>,
    pub recent: Vec<Import>,
    /// How each recent project was last exported.
    pub exports: BTreeMap<PathBuf, Export>,
    /// Whether the presets, the recent files or their exports have changed since they were saved.
    #[serde(skip)]
    pub added_to: bool,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            window: [1280.0, 720.0],
            panel_width: 320.0,
            layers_height: 190.0,
            tab: 0,
            show_display: true,
            show_person: false,
            show_profiler: false,
            brush: BrushSettings::default(),
            presets: BTreeMap::new(),
            recent: Vec::new(),
            exports: BTreeMap::new(),
            added_to: false,
        }
    }
}

fn path() -> anyhow::Result<PathBuf> {
    Ok(files::user_folders()?.config_dir().join("settings.json"))
}

impl Preferences {
    /// The saved ones, or the defaults if there are none that make sense.
    pub fn load() -> Self {
        let saved = path().ok().and_then(|path| serde_json::from_slice::<Self>(&std::fs::read(path).ok()?).ok());
        let sound = |saved: &Self| {
            schema::check(&saved.brush.stroke).is_ok()
                && saved.brush.size > 0.0
                && saved.window.iter().all(|side| (1.0..=16_384.0).contains(side))
        };
        saved.filter(sound).unwrap_or_default()
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let path = path()?;
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        files::write_whole(&path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    /// Saves what a crash should not take. The rest is saved on closing.
    pub fn save_additions(&mut self) -> anyhow::Result<()> {
        if std::mem::take(&mut self.added_to) { self.save() } else { Ok(()) }
    }

    pub fn remember_export(&mut self, project: Option<&Path>, export: &Export) {
        if let (Some(project), Ok(path)) = (project, std::path::absolute(&export.path))
            && path.to_str().is_some()
        {
            self.exports.insert(project.into(), Export { path, ..export.clone() });
            self.exports.retain(|project, _| self.recent.iter().any(|known| known.path == *project));
            self.added_to = true;
        }
    }

    pub fn remember(&mut self, import: &Import) {
        let is_recovery = crate::project::recovery::folder().is_ok_and(|folder| import.path.starts_with(folder));
        if let Some(path) =
            std::path::absolute(&import.path).ok().filter(|path| !is_recovery && path.to_str().is_some())
        {
            self.recent.retain(|known| known.path != path);
            self.recent.insert(0, Import { path, ..import.clone() });
            self.recent.truncate(RECENT_FILES);
            self.added_to = true;
        }
    }
}
