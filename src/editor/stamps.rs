//! Stamps by name. The built-in ones and the last file are kept, since a preview asks for its stamp on every move.

use super::edits::EditContext;
use super::library::{Entry, STAMPS};
use crate::base::Progress;
use crate::formats::Import;
use crate::terrain::{Field, Grid};
use anyhow::{Context, Result};
use parking_lot::Mutex;
use std::time::SystemTime;

#[derive(Clone)]
pub struct Source {
    /// Its heights, scaled to a relief of 1.
    pub shape: Field,
    /// Its own extent and relief, in metres.
    pub grid: Grid,
    pub relief: f64,
}

impl Source {
    /// `zero` is the height that adds nothing. A level heightmap is a block.
    fn new(heights: &Field, grid: Grid, zero: f32) -> Result<Self> {
        let relief = heights.span().size();
        let shape =
            heights.map(&Progress::default(), |height| if relief == 0.0 { 1.0 } else { (height - zero) / relief })?;
        Ok(Self { shape, grid, relief: relief.into() })
    }

    /// Its zero is the level of its border, so that a crater or a valley cuts down.
    fn built_in(entry: Entry) -> Result<Self> {
        let progress = &Progress::default();
        let (mut bench, _) = entry.run(None, EditContext { progress, is_interactive: false, is_provisional: false })?;
        let terrain = bench.terrain(progress)?;
        Self::new(terrain.surface(), *terrain.grid(), terrain.surface().get(0, 0))
    }

    fn read(import: &Import) -> Result<Self> {
        let read = import
            .run(&Progress::default())
            .with_context(|| format!("a stamp is a heightmap or one of {}", STAMPS.names().join(", ")))?;
        Self::new(&read.heights, read.grid, read.heights.span().low)
    }
}

struct Known {
    import: Import,
    /// When its file was last changed. A built-in stamp has none.
    modified: Option<SystemTime>,
    source: Source,
}

static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

fn modified(import: &Import) -> Option<SystemTime> {
    import.files().iter().filter_map(|file| file.metadata().and_then(|file| file.modified()).ok()).max()
}

/// The stamp, if it can be had at once.
pub fn kept(import: &Import) -> Option<Source> {
    let is_built_in = STAMPS.find(&import.path.to_string_lossy()).is_some();
    let modified = if is_built_in { None } else { Some(modified(import)?) };
    KNOWN
        .lock()
        .iter()
        .find(|known| known.import == *import && known.modified == modified)
        .map(|known| known.source.clone())
}

pub fn load(import: &Import) -> Result<Source> {
    if let Some(source) = kept(import) {
        return Ok(source);
    }
    let (modified, source) = match STAMPS.find(&import.path.to_string_lossy()) {
        Some(entry) => (None, Source::built_in(entry)?),
        None => (modified(import), Source::read(import)?),
    };
    let mut known = KNOWN.lock();
    known.retain(|known| known.modified.is_none() && known.import.path != import.path);
    known.push(Known { import: import.clone(), modified, source: source.clone() });
    Ok(source)
}
