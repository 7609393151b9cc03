//! The project file and crash recovery. `docs/project-format.md` describes the bytes.

mod codec;
mod load;
mod manifest;
pub mod recovery;
mod store;

pub use load::{Loaded, load, load_overview};
pub use store::Store;

use crate::formats::Georef;
use crate::terrain::Terrain;
use crate::view::{Camera, Look, View};
use serde::{Deserialize, Serialize};

pub const EXTENSION: &str = "orogen";

/// Whether `path` has a project's extension.
pub fn is_named(path: &std::path::Path) -> bool {
    crate::base::files::extension(path) == EXTENSION
}

/// What undo covers.
#[derive(Clone)]
pub struct Document {
    pub terrain: Terrain,
    pub look: Look,
    pub georef: Option<Georef>,
}

/// What is saved with a document but is not an edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewState {
    pub camera: Camera,
    pub view: View,
    /// The heights of black and white that the terrain was opened or last exported with.
    pub range: Option<[f64; 2]>,
    /// The voids that were filled on import.
    pub voids: usize,
}

/// One moment of the user's work.
#[derive(Clone)]
pub struct Snapshot {
    pub document: Document,
    pub view_state: ViewState,
    pub name: String,
    pub taken: std::time::SystemTime,
}
