//! Keeping outputs off the files that were opened.

use crate::formats::Import;
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The files that a terrain was opened from: one, a set of tiles, or none.
#[derive(Clone, Default)]
pub struct Sources(Arc<BTreeSet<PathBuf>>);

impl Sources {
    pub(super) fn of(import: &Import) -> Self {
        Self(Arc::new(import.files().iter().filter_map(|file| file.canonicalize().ok()).collect()))
    }

    pub fn only(&self) -> Option<&Path> {
        if self.0.len() == 1 { self.0.first().map(PathBuf::as_path) } else { None }
    }

    /// Fails if writing `path` would replace one of them.
    pub fn spare(&self, path: &Path) -> Result<()> {
        ensure!(
            !path.canonicalize().is_ok_and(|path| self.0.contains(&path)),
            "this would write over {}, which is the file that was opened; choose another name",
            path.display()
        );
        Ok(())
    }
}
