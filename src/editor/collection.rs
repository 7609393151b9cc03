//! The user's own stamps and brush shapes. Each is a copy in the data folder, so it outlasts the file that it came from.

use super::{Editor, Export, JobContext, Opening, Output, shapes};
use crate::base::{files, schema::free_name};
use crate::formats::Import;
use anyhow::{Context, Result};
use std::io::Write;
use std::path::{Path, PathBuf};

/// A stamp is kept with at most this many samples a side.
const LARGEST_STAMP: usize = 4097;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collection {
    Stamps,
    Shapes,
}

impl Collection {
    pub fn folder(self) -> Result<PathBuf> {
        let name = match self {
            Self::Stamps => "stamps",
            Self::Shapes => "shapes",
        };
        Ok(files::user_folders()?.data_dir().join("library").join(name))
    }

    /// The paths of its files, in order.
    pub fn list(self) -> Vec<String> {
        let entries = self.folder().ok().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let shown =
            entries.filter(|entry| entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with('.'));
        let mut paths: Vec<String> =
            shown.filter_map(|entry| entry.path().into_os_string().into_string().ok()).collect();
        paths.sort_by_key(|path| path.to_lowercase());
        paths
    }

    /// Takes one of its files off the list. That may be the only copy, so it goes to a folder called `removed`.
    pub fn remove(self, file: &Path) -> Result<()> {
        let remove = || {
            store(file, &self.folder()?.join("removed"))?;
            anyhow::Ok(std::fs::remove_file(file)?)
        };
        remove().with_context(|| format!("cannot take {} out of the library", file.display()))
    }

    /// Keeps what `import` reads, and returns the copy's path. A stamp becomes a GeoTIFF, which needs no options to read.
    pub fn keep(self, import: &Import, context: &JobContext) -> Result<PathBuf> {
        let keep = || {
            if self == Self::Shapes {
                shapes::read(&import.path.to_string_lossy())?;
                return store(&import.path, &self.folder()?);
            }
            let mut editor = Editor::new(context.backend.clone());
            editor.apply(&Opening::Open(import.clone()).into(), &context.progress)?;
            let scratch = tempfile::tempdir()?;
            let path = scratch.path().join(files::stem(&import.path)).with_added_extension("tif");
            let size = Some(editor.terrain().grid().coarsened(LARGEST_STAMP).size().into());
            editor.apply(
                &Output::Export(Export { path: path.clone(), size, ..Export::default() }).into(),
                &context.progress,
            )?;
            store(&path, &self.folder()?)
        };
        keep().with_context(|| format!("{} was not added to the library", import.path.display()))
    }
}

/// Copies a file into `folder`, under a name that no different one has.
fn store(file: &Path, folder: &Path) -> Result<PathBuf> {
    let (bytes, stem) = (std::fs::read(file)?, files::stem(file));
    let named = |stem: &str| folder.join(stem).with_added_extension(files::extension(file));
    let is_taken = |stem: &str| std::fs::read(named(stem)).is_ok_and(|other| other != bytes);
    let path = named(&free_name(&stem, is_taken));
    std::fs::create_dir_all(folder)?;
    files::write_whole(&path, |out| Ok(out.write_all(&bytes)?))?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_is_kept_once_and_never_over_another_of_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let (file, library) = (folder.path().join("rock.png"), folder.path().join("library"));
        let names = ["first", "first", "second"].map(|bytes| {
            std::fs::write(&file, bytes).unwrap();
            super::files::stem(&super::store(&file, &library).unwrap())
        });
        assert_eq!(names, ["rock", "rock", "rock 1"]);
        assert_eq!(std::fs::read(library.join("rock.png")).unwrap(), b"first");
    }
}
