//! Stamps by name. The built-in ones and the last file are kept, since a preview asks for its stamp on every move.

use crate::base::Progress;
use crate::formats::Import;
use crate::sculpt::{BUILT_IN_STAMPS, built_in_stamp};
use crate::terrain::{Field, Grid};
use anyhow::{Context, Result};
use parking_lot::Mutex;
use std::time::SystemTime;

/// A heightmap, and the grid that gives its proportions.
pub type Source = (Field, Grid);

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
    let is_built_in = BUILT_IN_STAMPS.iter().any(|name| import.path.as_os_str() == *name);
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
    let (modified, source) = match built_in_stamp(&import.path.to_string_lossy()) {
        Some(heights) => {
            (None, heights.map(|heights| (heights.clone(), Grid::metric(heights.columns(), heights.rows())))?)
        }
        None => {
            let modified = modified(import);
            let read = import
                .run(&Progress::default())
                .with_context(|| format!("a stamp is a heightmap or one of {}", BUILT_IN_STAMPS.join(", ")))?;
            (modified, (read.heights, read.grid))
        }
    };
    let mut known = KNOWN.lock();
    known.retain(|known| known.modified.is_none() && known.import.path != import.path);
    known.push(Known { import: import.clone(), modified, source: source.clone() });
    Ok(source)
}
