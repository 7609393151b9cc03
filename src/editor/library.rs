//! The built-in landscapes and stamps. Each is a script in `assets`, named by its file.

use super::edits::{EditContext, Workbench};
use super::opening::{flat, grid_of};
use super::{Command, Opening, Step, Viewing, script};
use crate::terrain::Grid;
use crate::view::Camera;
use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};
use std::sync::LazyLock;

/// What the editor opens on.
pub const SAMPLE: Entry = Entry { name: "sample", script: include_str!("../../assets/sample.jsonl") };
pub static LANDSCAPES: LazyLock<Shelf> = LazyLock::new(|| Shelf::of(&LANDSCAPE_FILES));
pub static STAMPS: LazyLock<Shelf> = LazyLock::new(|| Shelf::of(&STAMP_FILES));

static LANDSCAPE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/landscapes");
static STAMP_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/stamps");

#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    script: &'static str,
}

/// Entries in the order of their names.
pub struct Shelf(Vec<Entry>);

impl Shelf {
    fn of(folder: &'static Dir) -> Self {
        let mut entries: Vec<Entry> = folder
            .files()
            .filter_map(|file| {
                let name = file.path().to_str()?.strip_suffix(".jsonl")?;
                Some(Entry { name, script: file.contents_utf8()? })
            })
            .collect();
        entries.sort_by_key(|entry| entry.name);
        Self(entries)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|entry| entry.name).collect()
    }

    pub fn find(&self, name: &str) -> Option<Entry> {
        self.0.iter().find(|entry| entry.name == name).copied()
    }
}

impl Entry {
    /// What it is, from its script's first line.
    pub fn about(&self) -> &'static str {
        self.script.lines().next().unwrap_or_default().trim_start_matches(['#', ' '])
    }

    /// Runs its script, on a grid of `side` by `side` if that is given. Returns the work, and any camera that it placed.
    pub(super) fn run(&self, side: Option<usize>, context: EditContext) -> Result<(Workbench, Option<Camera>)> {
        let mut bench = Workbench::new(flat(Grid::metric(2, 2)));
        let mut camera: Option<Camera> = None;
        for (_, command) in script::parse(self.script)? {
            match command {
                Command::Opening(Opening::New { columns, rows, width, length, .. }) => {
                    let own = grid_of(columns, rows, width, length);
                    let grid = side.map_or(own, |side| Grid { columns: side, rows: side, ..own });
                    bench = Workbench::new(flat(grid.fitted(None)?));
                }
                Command::Edit(edit) => drop(edit.apply(&mut bench, context)?),
                Command::Step(Step::SelectLayer { name }) => bench.document.stack.activate(&name)?,
                Command::Viewing(Viewing::Camera { eye: Some(eye), target: Some(target), fov, .. }) => {
                    let camera = camera.insert(Camera::default());
                    camera.fov = fov.unwrap_or(camera.fov);
                    camera.move_to(eye.into());
                    camera.look_along(glam::DVec3::from(target) - camera.eye());
                }
                other => bail!("`{}` cannot hold `{}`", self.name, other.op()),
            }
        }
        Ok((bench, camera))
    }
}
