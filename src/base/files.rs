//! Files that appear whole or not at all, and where the user's own folders are.

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

struct Staged {
    temporary: TempPath,
    /// The name that was asked for, and the file that it leads to.
    path: PathBuf,
    target: PathBuf,
}

/// Files written under temporary names. They take their real names together in [`Batch::commit`], and are removed if
/// the batch is dropped first.
#[derive(Default)]
pub struct Batch {
    staged: Vec<Staged>,
}

impl Batch {
    /// An empty file that will become `path`.
    pub fn reserve(&mut self, path: &Path) -> Result<(File, PathBuf)> {
        // Writing through a link keeps the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = folder_of(&target);
        let refusal = format!("cannot write {}", path.display());
        ensure!(folder.is_dir(), "{refusal}: the folder {} does not exist", folder.display());
        let earlier = fs::metadata(&target).ok();
        ensure!(earlier.as_ref().is_none_or(|earlier| earlier.is_file()), "{refusal}: it is not a plain file");
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let made = tempfile::Builder::new().prefix(".orogen-").suffix(".part").make_in(folder, create);
        let (file, temporary) = made.context(refusal.clone())?.into_parts();
        if let Some(earlier) = earlier {
            ensure!(!earlier.permissions().readonly(), "{refusal}: it is read-only");
            file.set_permissions(earlier.permissions()).ok();
        }
        let name = temporary.to_path_buf();
        self.staged.push(Staged { temporary, path: path.into(), target });
        Ok((file, name))
    }

    pub fn write(&mut self, path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, self.reserve(path)?.0);
        let written = fill(&mut out).and_then(|()| Ok(out.flush()?)).and_then(|()| Ok(out.get_ref().sync_data()?));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.staged.iter().map(|staged| staged.path.as_path())
    }

    /// Gives every file its name, and returns the names.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        let rename = |Staged { temporary, path, target }| {
            temporary.persist(target).with_context(|| format!("cannot write {}", path.display()))?;
            Ok(path)
        };
        self.staged.into_iter().map(rename).collect()
    }
}

/// Writes one file, whole or not at all.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let mut batch = Batch::default();
    batch.write(path, fill)?;
    batch.commit().map(drop)
}

/// Starts a file that grows line by line, such as a recording.
pub fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Whether both paths lead to one file or folder that exists.
pub fn same(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Text from a file's bytes: UTF-8, or what its byte-order mark says.
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(decode_text(&fs::read(path)?).into_owned())
}

/// The file named as `path` with `ending` added, in lower case or, as Windows programs write it, in upper.
pub fn beside(path: &Path, ending: &str) -> Option<PathBuf> {
    [ending, &ending.to_uppercase()]
        .into_iter()
        .map(|ending| path.with_added_extension(ending))
        .find(|file| file.is_file())
}

/// The text of the file [`beside`] `path`.
pub fn sidecar(path: &Path, ending: &str) -> Option<String> {
    read_text(&beside(path, ending)?).ok()
}

pub fn user_folders() -> Result<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "Orogen").context("there is no home folder to keep settings in")
}
