//! Files that are being written, and that must not outlast a process which is killed.
//!
//! Where the system allows it, such a file has no name until it is whole. Otherwise its name says which process made it, and
//! the next write to that folder removes it if that process has gone.

use super::hash;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use sysinfo::{Pid, ProcessesToUpdate, System};
use tempfile::{Builder, TempPath};

const ENDING: &str = ".part";

/// A folder may be shared with other machines, whose processes cannot be asked after.
fn of_this_machine() -> String {
    let machine = System::host_name().unwrap_or_default().bytes().map(u32::from).fold(0, hash);
    format!(".orogen-{machine:08x}-")
}

fn name_in<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let prefix = format!("{}{}-", of_this_machine(), std::process::id());
    Ok(Builder::new().prefix(&prefix).suffix(ENDING).make_in(folder, make)?.into_parts())
}

pub fn named(folder: &Path) -> io::Result<(File, TempPath)> {
    name_in(folder, |path| File::options().read(true).write(true).create_new(true).open(path))
}

/// It fails on a system or a disk that has no such files.
pub fn nameless(folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if Path::new(OPEN_FILES).is_dir() {
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        return Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?.into());
    }
    Err(io::Error::new(io::ErrorKind::Unsupported, folder.display().to_string()))
}

#[cfg(target_os = "linux")]
const OPEN_FILES: &str = "/proc/self/fd";

/// Gives a temporary name to a file from [`nameless`].
#[cfg(target_os = "linux")]
pub fn give_name(file: &File, folder: &Path) -> io::Result<TempPath> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;
    let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
    Ok(name_in(folder, |path| Ok(linkat(CWD, &open, CWD, path, AtFlags::SYMLINK_FOLLOW)?))?.1)
}

#[cfg(not(target_os = "linux"))]
pub fn give_name(_: &File, _: &Path) -> io::Result<TempPath> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Removes what this machine's dead processes left in `folder`.
pub fn sweep(folder: &Path) {
    let ours = of_this_machine();
    let maker = |name: &str| name.strip_prefix(&ours)?.strip_suffix(ENDING)?.split('-').next()?.parse().ok();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_str().and_then(maker).is_some_and(has_gone) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

fn has_gone(process: Pid) -> bool {
    System::new().is_ok_and(|mut system| {
        system.refresh_processes(ProcessesToUpdate::Some(&[process]), true);
        system.process(process).is_none()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_dead_process_of_this_machine_left_is_swept() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = std::process::Command::new("true").spawn().unwrap();
        child.wait().unwrap();
        let (_, living) = named(folder.path()).unwrap();
        let dead = folder.path().join(format!("{}{}-a.part", of_this_machine(), child.id()));
        let elsewhere = folder.path().join(format!(".orogen-elsewhere-{}-a.part", child.id()));
        [&dead, &elsewhere].into_iter().for_each(|path| fs::write(path, "").unwrap());
        sweep(folder.path());
        assert!(living.exists() && elsewhere.exists() && !dead.exists());
    }
}
