//! Keeping unsaved work safe from a crash.
//!
//! Each running editor has a recovery file, which a thread of its own keeps up to date, and holds a lock on a file
//! beside it. The system drops the lock when the process dies, however it dies, and that is how work is known to have
//! been left behind. The file holds the whole of the work, so nothing that happens to a project can spoil it.

use super::manifest::{Manifest, RecoveryInfo, connect};
use super::{EXTENSION, Snapshot, Store};
use crate::base::{Progress, files};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

/// The least time between writes. With the time that a write takes, it must stay under the 2 s that may be lost.
const PAUSE: Duration = Duration::from_millis(400);
/// A lock or half of a first write that is this old has no editor about to use it.
const STALE: Duration = Duration::from_secs(24 * 3600);
/// A terrain this large is written before its first edit, so that the edit need not wait for it.
const LARGE: usize = 1 << 22;

/// A write that failed, as on a full disk, is tried again this often.
const RETRY: Duration = Duration::from_secs(3);
/// More new results than this would hold up the write of the next edit. They can be worked out again, so they are left out.
const MOST_RESULT_BYTES: usize = 96 << 20;

pub fn folder() -> Result<PathBuf> {
    Ok(files::user_folders()?.data_local_dir().join("recovery"))
}

/// The editor's state, as the recovery thread sees it.
pub struct Work {
    pub snapshot: Snapshot,
    pub project: Option<Store>,
    pub unsaved: bool,
    /// The file that it was opened from. If that is left-over work, it is cleared away once this is safe.
    pub source: Option<PathBuf>,
}

pub struct Autosave {
    path: PathBuf,
    sender: Option<Sender<Work>>,
    thread: Option<JoinHandle<()>>,
    failures: Receiver<String>,
    _lock: File,
}

impl Autosave {
    pub fn start(folder: &Path) -> Result<Self> {
        let path = folder.join(format!("{:016x}.{EXTENSION}", fastrand::u64(..)));
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(path.with_extension("lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", folder.display()))?;
        lock.lock()?;
        let ((sender, receiver), (report, failures)) = (channel(), channel());
        let own = path.clone();
        let thread =
            std::thread::Builder::new().name("autosave".into()).spawn(move || keep(&own, &receiver, &report))?;
        Ok(Self { path, sender: Some(sender), thread: Some(thread), failures, _lock: lock })
    }

    pub fn offer(&self, work: Work) {
        if let Some(sender) = &self.sender {
            sender.send(work).ok();
        }
    }

    pub fn failure(&self) -> Option<String> {
        self.failures.try_recv().ok()
    }

    /// Stops and removes the file: the user has saved the work or chosen to lose it. Dropping keeps the file.
    pub fn discard(self) {
        let path = self.path.clone();
        drop(self);
        remove(&path);
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        self.sender = None;
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}

/// What to tell the user when autosaving fails.
pub fn unprotected(error: &anyhow::Error) -> String {
    format!("unsaved work is not protected from a crash: {error:#}")
}

fn keep(path: &Path, receiver: &Receiver<Work>, report: &Sender<String>) {
    // Its own threads keep a long job from delaying it, and it from delaying a brush.
    let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(2).build() else { return };
    let (mut store, mut failed): (Option<Store>, _) = (None, false);
    let mut next = receiver.recv().ok();
    while let Some(mut work) = next {
        let Work { ref mut snapshot, ref project, unsaved, ref source } = work;
        let base = project.as_ref().and_then(|project| Some((project.path.clone(), project.revision?)));
        if unsaved || snapshot.document.stack.grid().vertices() > LARGE {
            let _span = tracing::info_span!("autosave").entered();
            let mut own = store.clone().unwrap_or_else(|| Store::new(path));
            own.recovery = Some(RecoveryInfo { unsaved, base, ..RecoveryInfo::default() });
            if unsaved {
                own.limit_new_results(snapshot, MOST_RESULT_BYTES);
            }
            match pool.install(|| own.save(snapshot, &Progress::default())) {
                Ok(saved) => {
                    store = Some(saved);
                    failed = false;
                }
                Err(error) => {
                    if !failed {
                        report.send(unprotected(&error)).ok();
                    }
                    // The file may be what is wrong, so the next write makes it anew.
                    store = None;
                    failed = true;
                }
            }
        } else {
            store = None;
            failed = false;
            fs::remove_file(path).ok();
        }
        let is_beside = |source: &Path| source.parent().zip(path.parent()).is_some_and(|(a, b)| files::same(a, b));
        if !failed
            && let Some(source) = source
            && is_beside(source)
        {
            clear(source);
        }
        let unwritten = failed.then_some(work);
        let (until, mut newest) = (std::time::Instant::now() + PAUSE, None);
        while let Ok(work) = receiver.recv_timeout(until.saturating_duration_since(std::time::Instant::now())) {
            newest = Some(work);
        }
        next = newest.or_else(|| match receiver.recv_timeout(if failed { RETRY } else { Duration::MAX }) {
            Ok(work) => Some(work),
            Err(RecvTimeoutError::Timeout) => unwritten,
            Err(RecvTimeoutError::Disconnected) => None,
        });
    }
}

fn remove(path: &Path) {
    for extension in [EXTENSION, "orogen-journal", "declined", "lock"] {
        fs::remove_file(path.with_extension(extension)).ok();
    }
}

/// The manifest of a recovery file whose editor has died. A project that the user saved here is no such file.
fn abandoned(path: &Path) -> Option<(Manifest, RecoveryInfo)> {
    if is_held(&path.with_extension("lock")) {
        return None;
    }
    let mut manifest = Manifest::read(&connect(path).ok()?).ok()?;
    let recovery = manifest.recovery.take()?;
    Some((manifest, recovery))
}

fn is_held(lock: &Path) -> bool {
    File::open(lock).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

/// Removes `path` if it is left-over work, and nothing else.
fn clear(path: &Path) {
    if abandoned(path).is_some() {
        remove(path);
    }
}

/// Work that an editor left behind.
#[derive(Clone)]
pub struct Leftover {
    pub path: PathBuf,
    pub name: String,
    pub age: Duration,
    /// Whether the user has already been asked about it.
    pub declined: bool,
    /// The project that it continues.
    pub base: Option<PathBuf>,
}

impl Leftover {
    /// Clears it away, once it has been saved or the user has chosen to lose it.
    pub fn clear(&self) {
        clear(&self.path);
    }

    /// Stops offering it at each start. It is still kept.
    pub fn decline(&self) {
        File::create(self.path.with_extension("declined")).ok();
    }
}

/// What dead editors left, newest first. It clears away whatever is no longer needed.
pub fn leftovers(folder: &Path) -> Vec<Leftover> {
    let age = |time: SystemTime| time.elapsed().unwrap_or_default();
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let examine = |file: PathBuf| {
        let path = file.with_extension(EXTENSION);
        match files::extension(&file).as_str() {
            EXTENSION => {}

            "lock" | "part" if !path.exists() && modified(&file).is_some_and(|time| age(time) > STALE) => {
                if !is_held(&file) {
                    fs::remove_file(&file).ok();
                }
                return None;
            }
            _ => return None,
        }
        let (manifest, recovery) = abandoned(&path)?;

        let declined = path.with_extension("declined").exists();
        if !recovery.unsaved {
            remove(&path);
            return None;
        }
        Some(Leftover {
            path,
            name: manifest.name,
            age: age(manifest.taken),
            declined,
            base: recovery.base.map(|base| base.0),
        })
    };
    let mut found: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter_map(examine).collect();
    found.sort_by_key(|leftover| leftover.age);
    found
}
