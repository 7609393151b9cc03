//! Files that appear whole or not at all, and where the user's own folders are.

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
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
        ensure!(self.paths().all(|other| other != path), "{refusal} twice; give each output a name of its own");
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
        let mut out = self.open(path)?;
        let written = fill(&mut out).and_then(|()| settle(&mut out));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Like [`Batch::write`], for files that are filled side by side.
    pub fn write_together(
        &mut self,
        paths: &[PathBuf],
        fill: impl FnOnce(&mut [BufWriter<File>]) -> Result<()>,
    ) -> Result<()> {
        let mut outs = paths.iter().map(|path| self.open(path)).collect::<Result<Vec<_>>>()?;
        let written = fill(&mut outs).and_then(|()| outs.iter_mut().try_for_each(settle));
        written.with_context(|| format!("cannot write {}", paths[0].display()))
    }

    fn open(&mut self, path: &Path) -> Result<BufWriter<File>> {
        Ok(BufWriter::with_capacity(1 << 18, self.reserve(path)?.0))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.staged.iter().map(|staged| staged.path.as_path())
    }

    /// Gives every file its name, and returns the names. If one cannot take its name, the earlier files are put back.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        let last = self.staged.len().saturating_sub(1);
        let mut placed: Vec<(&Path, Option<TempPath>)> = Vec::new();
        for (index, Staged { temporary, path, target }) in self.staged.iter().enumerate() {
            let mut place = || {
                // The last rename either happens or does not, so it needs nothing to fall back on.
                let earlier = (index < last && target.is_file()).then(|| set_aside(target)).transpose()?;
                let renamed = patiently(|| fs::rename(temporary, target));
                if renamed.is_ok() || earlier.is_some() {
                    placed.push((target, earlier));
                }
                renamed
            };
            if let Err(error) = place() {
                placed.into_iter().for_each(|(target, earlier)| put_back(target, earlier));
                return Err(error).with_context(|| format!("cannot write {}", path.display()));
            }
        }
        Ok(self.paths().map(Into::into).collect())
    }
}

fn settle(out: &mut BufWriter<File>) -> Result<()> {
    out.flush()?;
    Ok(out.get_ref().sync_data()?)
}

/// Gives a file a temporary name: a second one where the file system has links, so that its own never goes missing.
fn set_aside(path: &Path) -> io::Result<TempPath> {
    let keep = |aside: &Path| match fs::hard_link(path, aside) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => patiently(|| fs::rename(path, aside)),
        linked => linked,
    };
    Ok(tempfile::Builder::new().prefix(".orogen-").suffix(".old").make_in(folder_of(path), keep)?.into_temp_path())
}

fn put_back(target: &Path, earlier: Option<TempPath>) {
    match earlier {
        // A file that cannot have its name back is still the user's.
        Some(earlier) if patiently(|| fs::rename(&earlier, target)).is_err() => drop(earlier.keep()),
        Some(_) => {}
        None => drop(fs::remove_file(target)),
    }
}

/// Tries for about a second and a half. On Windows a virus scanner or an engine holds a new file for a moment.
fn patiently(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_held = |error: &io::Error| {
        matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy)
            || (cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION))
    };
    for pause_ms in [10, 20, 50, 100, 200, 400, 800] {
        match attempt() {
            Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(pause_ms)),
            other => return other,
        }
    }
    attempt()
}

/// Keeps what `path` holds as `NAME.word-1.EXT`, or under the first such number that is free.
pub fn keep_copy(path: &Path, word: &str) -> Result<PathBuf> {
    let numbered = |number: u32| {
        let bare = path.with_extension(format!("{word}-{number}"));
        bare.with_added_extension(path.extension().unwrap_or_default())
    };
    let copy = (1..).map(numbered).find(|copy| !copy.exists()).unwrap_or_default();
    let kept = fs::hard_link(path.canonicalize()?, &copy).or_else(|_| fs::copy(path, &copy).map(drop));
    kept.with_context(|| format!("cannot keep a copy as {}", copy.display()))?;
    Ok(copy)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_held_for_a_moment_is_waited_for() {
        let mut outcomes = vec![Ok(()), Err(ErrorKind::PermissionDenied.into()), Err(ErrorKind::ResourceBusy.into())];
        assert!(patiently(|| outcomes.pop().unwrap()).is_ok() && outcomes.is_empty());
        let mut outcomes = vec![Ok(()), Err(ErrorKind::NotFound.into())];
        assert!(patiently(|| outcomes.pop().unwrap()).is_err());
    }
}
