//! Stamps by name. The last one is kept, since a preview asks for it on every move.

use crate::base::Progress;
use crate::formats::Import;
use crate::sculpt::{BUILT_IN_STAMPS, built_in_stamp};
use crate::terrain::Field;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use std::time::SystemTime;

/// A stamp's name, and when its file was last changed.
type Version = (String, Option<SystemTime>);

static LAST: Mutex<Option<(Version, Field)>> = Mutex::new(None);

fn version(name: &str) -> Version {
    (name.into(), std::fs::metadata(name).and_then(|file| file.modified()).ok())
}

/// The stamp, if it can be had at once.
pub fn kept(name: &str) -> Option<Field> {
    let wanted = version(name);
    LAST.lock().as_ref().filter(|(known, _)| *known == wanted).map(|(_, heights)| heights.clone())
}

pub fn load(name: &str) -> Result<Field> {
    if let Some(heights) = kept(name) {
        return Ok(heights);
    }
    let version = version(name);
    let heights = built_in_stamp(name)
        .unwrap_or_else(|| Ok(Import::of(name).run(&Progress::default())?.heights))
        .with_context(|| format!("a stamp is a heightmap or one of {}", BUILT_IN_STAMPS.join(", ")))?;
    *LAST.lock() = Some((version, heights.clone()));
    Ok(heights)
}
