//! Files that appear whole or not at all, and where the user's own folders are.

use super::scratch;
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempPath;

/// A file with no name must stay open, and a process may have only so many open.
const MOST_NAMELESS: usize = 256;

/// A disk takes many requests to sync in little more time than one.
const SETTLING_THREADS: usize = 32;

static COMMITTING: parking_lot::RwLock<()> = parking_lot::RwLock::new(());

enum Temporary {
    Nameless(File),
    Named(TempPath),
}

struct Staged {
    temporary: Temporary,
    /// The name that was asked for, and the file that it leads to.
    path: PathBuf,
    target: PathBuf,
}

/// Files written under temporary names, or none. They take their real names together in [`Batch::commit`], and are removed if
/// the batch is dropped first.
#[derive(Default)]
pub struct Batch {
    staged: Vec<Staged>,
    /// The paths that they will have, and the folders of those.
    taken: HashSet<PathBuf>,
    swept: HashSet<PathBuf>,
}

impl Batch {
    /// An empty file that will become `path`, and the name that it has until then.
    pub fn reserve(&mut self, path: &Path) -> Result<(File, PathBuf)> {
        let mut name = PathBuf::new();
        let file = self.stage(path, |folder| {
            let (file, temporary) = scratch::named(folder)?;
            name = temporary.to_path_buf();
            Ok((file, Temporary::Named(temporary)))
        })?;
        Ok((file, name))
    }

    fn stage(&mut self, path: &Path, create: impl FnOnce(&Path) -> io::Result<(File, Temporary)>) -> Result<File> {
        // Writing through a link keeps the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = folder_of(&target);
        let refusal = format!("cannot write {}", path.display());
        ensure!(folder.is_dir(), "{refusal}: the folder {} does not exist", folder.display());
        // Two names may lead to one file.
        let canonical = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let is_new = self.taken.insert(canonical.join(target.file_name().unwrap_or_default()));
        ensure!(is_new, "{refusal} twice; give each output a name of its own");
        let earlier = fs::metadata(&target).ok();
        ensure!(earlier.as_ref().is_none_or(|earlier| earlier.is_file()), "{refusal}: it is not a plain file");
        if self.swept.insert(folder.into()) {
            scratch::sweep(folder);
        }
        let (file, temporary) = create(folder).context(refusal.clone())?;
        if let Some(earlier) = earlier {
            ensure!(!earlier.permissions().readonly(), "{refusal}: it is read-only");
            file.set_permissions(earlier.permissions()).ok();
        }
        self.staged.push(Staged { temporary, path: path.into(), target });
        Ok(file)
    }

    pub fn write(&mut self, path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
        let mut out = self.open(path)?;
        let written = fill(&mut out).and_then(|()| Ok(out.flush()?));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Like [`Batch::write`], for files that are filled side by side.
    pub fn write_together(
        &mut self,
        paths: &[PathBuf],
        fill: impl FnOnce(&mut [BufWriter<File>]) -> Result<()>,
    ) -> Result<()> {
        let mut outs = paths.iter().map(|path| self.open(path)).collect::<Result<Vec<_>>>()?;
        let written = fill(&mut outs).and_then(|()| Ok(outs.iter_mut().try_for_each(Write::flush)?));
        written.with_context(|| format!("cannot write {}", paths[0].display()))
    }

    fn open(&mut self, path: &Path) -> Result<BufWriter<File>> {
        let may_be_nameless = self.staged.len() < MOST_NAMELESS;
        let file = self.stage(path, |folder| {
            if may_be_nameless && let Ok(file) = scratch::nameless(folder) {
                return Ok((file.try_clone()?, Temporary::Nameless(file)));
            }
            scratch::named(folder).map(|(file, temporary)| (file, Temporary::Named(temporary)))
        })?;
        Ok(BufWriter::with_capacity(1 << 18, file))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.staged.iter().map(|staged| staged.path.as_path())
    }

    fn settle(&self) -> Result<()> {
        let share = self.staged.len().div_ceil(SETTLING_THREADS).max(1);
        std::thread::scope(|scope| {
            let threads: Vec<_> = self
                .staged
                .chunks(share)
                .map(|files| scope.spawn(|| files.iter().try_for_each(Staged::settle)))
                .collect();
            threads.into_iter().try_for_each(|thread| thread.join().ok().context("a file could not be written")?)
        })
    }

    /// Gives every file its name, and returns the names. If one cannot take its name, the earlier files are put back.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        self.settle()?;
        let _committing = COMMITTING.read();
        let last = self.staged.len().saturating_sub(1);
        let mut placed: Vec<(&Path, Option<TempPath>)> = Vec::new();
        for (index, Staged { temporary, path, target }) in self.staged.iter().enumerate() {
            let mut place = || {
                let given;
                let temporary = match temporary {
                    Temporary::Named(name) => name,
                    Temporary::Nameless(file) => {
                        given = scratch::give_name(file, folder_of(target))?;
                        &given
                    }
                };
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

impl Staged {
    /// Waits until it is on the disk.
    fn settle(&self) -> Result<()> {
        let settled = match &self.temporary {
            Temporary::Nameless(file) => file.sync_data(),
            Temporary::Named(name) => File::options().write(true).open(name).and_then(|file| file.sync_data()),
        };
        settled.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Ends the process, but not while a batch is giving its files their names.
pub fn exit_between_commits(status: i32) -> ! {
    let _no_commits = COMMITTING.write();
    std::process::exit(status)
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
