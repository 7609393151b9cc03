//! What is remembered from one run to the next.

use crate::base::schema::free_name;
use crate::base::{files, schema};
use crate::editor::Export;

use crate::formats::Import;
use crate::sculpt::{Brush, Stroke};
use anyhow::{Context, Result, bail, ensure};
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

/// The settings that each brush keeps for itself. The rest, such as symmetry, are shared.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Feel {
    size: f64,
    feel: f64,
    shape: Option<String>,
}

impl Feel {
    fn of(settings: &BrushSettings) -> Self {
        Self { size: settings.size, feel: settings.feel, shape: settings.stroke.shape.clone() }
    }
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
    /// Where the panels are, as imgui writes it.
    pub layout: String,
    pub show_display: bool,
    pub show_person: bool,
    pub show_profiler: bool,
    /// Of the brush in hand, or that last was.
    pub brush: BrushSettings,
    /// What each other brush was left with.
    pub feels: BTreeMap<Brush, Feel>,
    pub presets: BTreeMap<String, BrushSettings>,
    pub recent: Vec<Import>,
    /// How each recent project was last exported.
    pub exports: BTreeMap<PathBuf, Export>,
    /// Whether the presets, the recent files or their exports have changed since they were saved.
    #[serde(skip)]
    pub added_to: bool,
    /// What this editor last read or wrote, to tell its own changes from another's.
    #[serde(skip)]
    known: Lists,
}

/// The settings that editors add to, side by side.
#[derive(Clone, Default, PartialEq)]
struct Lists {
    presets: BTreeMap<String, BrushSettings>,
    recent: Vec<Import>,
    exports: BTreeMap<PathBuf, Export>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            window: [1280.0, 720.0],
            layout: String::new(),
            show_display: true,
            show_person: false,
            show_profiler: false,
            brush: BrushSettings::default(),
            feels: BTreeMap::new(),
            presets: BTreeMap::new(),
            recent: Vec::new(),
            exports: BTreeMap::new(),
            added_to: false,
            known: Lists::default(),
        }
    }
}

fn path() -> Result<PathBuf> {
    Ok(files::user_folders()?.config_dir().join("settings.json"))
}

impl Preferences {
    /// The saved ones, or the defaults. A file that makes no sense is kept under another name, which the message gives.
    pub fn load() -> (Self, Option<String>) {
        let (mut loaded, message) = match path().and_then(|path| Self::read(&path)) {
            Ok(saved) => (saved, None),
            Err(error) => (Self::default(), Some(format!("{error:#}"))),
        };
        loaded.known = loaded.lists();
        (loaded, message)
    }

    fn read(path: &Path) -> Result<Self> {
        let text = match files::read_text(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        Self::parse(&text).or_else(|error| {
            let kept = files::keep_copy(path, "damaged")?;
            std::fs::remove_file(path)?;
            bail!("the settings could not be used ({error}); they are kept as {}", kept.display())
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let saved: Self = serde_json::from_str(text)?;
        for brush in saved.presets.values().chain([&saved.brush]) {
            schema::check(&brush.stroke)?;
            ensure!(brush.size > 0.0, "a brush has no size");
        }
        ensure!(saved.window.iter().all(|side| (1.0..=16_384.0).contains(side)), "the window's size is out of range");
        Ok(saved)
    }

    /// Puts the last brush's own settings away, and takes out those of `brush`.
    pub fn take_up(&mut self, brush: Brush) {
        let last = std::mem::replace(&mut self.brush.stroke.brush, brush);
        if last == brush {
            return;
        }
        self.feels.insert(last, Feel::of(&self.brush));
        let Feel { size, feel, shape } =
            self.feels.remove(&brush).unwrap_or_else(|| Feel::of(&BrushSettings::default()));
        self.brush.size = size.clamp(1e-6, 1e3);
        self.brush.feel = feel;
        self.brush.stroke.shape = shape;
    }

    fn lists(&self) -> Lists {
        Lists { presets: self.presets.clone(), recent: self.recent.clone(), exports: self.exports.clone() }
    }

    /// Saves them, with whatever other editors have added or removed meanwhile.
    pub fn save(&mut self) -> Result<()> {
        let path = path()?;
        std::fs::create_dir_all(files::folder_of(&path))?;
        let lock = files::create(&path.with_extension("lock"))?;
        lock.lock()?;
        let damage = match Self::read(&path) {
            Ok(_) if !path.exists() => Ok(()),
            Ok(theirs) => {
                self.merge(theirs.lists());
                Ok(())
            }
            Err(error) if path.exists() => return Err(error),
            Err(error) => Err(error),
        };
        files::write_whole(&path, |out| Ok(serde_json::to_writer_pretty(out, self)?))?;
        self.known = self.lists();
        damage
    }

    fn merge(&mut self, theirs: Lists) {
        let known = std::mem::take(&mut self.known);
        let mine = std::mem::replace(&mut self.presets, theirs.presets);
        self.presets.retain(|name, preset| mine.contains_key(name) || known.presets.get(name) != Some(preset));
        for (name, preset) in mine.into_iter().filter(|(name, preset)| known.presets.get(name) != Some(preset)) {
            let is_taken = |name: &str| self.presets.get(name).is_some_and(|other| *other != preset);
            let name = free_name(&name, is_taken);
            self.presets.insert(name, preset);
        }
        let opened_there = theirs.recent.into_iter().filter(|import| !known.recent.contains(import));
        let opened_there: Vec<Import> =
            opened_there.filter(|import| self.recent.iter().all(|own| own.path != import.path)).collect();
        let opened_here = self.recent.iter().take_while(|import| !known.recent.contains(import)).count();
        self.recent.splice(opened_here..opened_here, opened_there);
        self.recent.truncate(RECENT_FILES);
        self.exports
            .extend(theirs.exports.into_iter().filter(|(path, export)| known.exports.get(path) != Some(export)));
    }

    /// Saves what a crash should not take. The rest is saved on closing.
    pub fn save_additions(&mut self) -> Result<()> {
        if std::mem::take(&mut self.added_to) { self.save() } else { Ok(()) }
    }

    /// Takes the panels' places.
    pub fn remember_layout(&mut self, imgui: &mut imgui::Context) {
        self.layout.clear();
        imgui.save_ini_settings(&mut self.layout);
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

#[cfg(test)]
mod tests {
    use super::*;

    fn presets(sizes: &[(&str, f64)]) -> BTreeMap<String, BrushSettings> {
        sizes.iter().map(|&(name, size)| (name.into(), BrushSettings { size, ..BrushSettings::default() })).collect()
    }

    #[test]
    fn both_editors_keep_their_additions_and_removals() {
        let lists = |sizes| Lists { presets: presets(sizes), ..Lists::default() };
        let mut mine = Preferences {
            known: lists(&[("removed here", 1.0), ("removed there", 2.0)]),
            presets: presets(&[("removed there", 2.0), ("Raise", 3.0)]),
            ..Preferences::default()
        };
        mine.merge(lists(&[("removed here", 1.0), ("Raise", 4.0)]));
        assert!(mine.presets == presets(&[("Raise", 4.0), ("Raise 1", 3.0)]));
    }
}
