//! `.zip` and `.gz` around any other format. They are unpacked into a temporary folder.

use crate::base::{Progress, files, memory};
use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use tempfile::TempDir;

/// The most that an archive may unpack to.
const MOST_BYTES: usize = 16 << 30;
const MOST_FILES: usize = 100_000;
/// Bytes are unpacked this many at a time.
const STRETCH: usize = 1 << 22;
/// What may lie beside a `.gz` and describe the file in it.
const SIDECARS: [&str; 6] = ["hdr", "prj", "tfw", "pgw", "wld", "json"];

/// A temporary folder's name starts with this, and with how many archives deep it is.
const PREFIX: &str = "orogen-unpacked-";

/// How many archives `path` was inside.
pub fn depth(path: &Path) -> u32 {
    let depth = |name: &std::ffi::OsStr| name.to_str()?.strip_prefix(PREFIX)?.chars().next()?.to_digit(10);
    path.iter().filter_map(depth).max().unwrap_or(0)
}

fn folder_for(path: &Path) -> io::Result<TempDir> {
    TempDir::with_prefix(format!("{PREFIX}{}", depth(path) + 1))
}

fn too_large() -> String {
    format!("it unpacks to more than the limit of {}; unpack it first", memory::describe(MOST_BYTES))
}

/// Copies `from` into a new file, and takes its length from `room`.
fn extract(mut from: impl Read, to: &Path, room: &mut usize, progress: &Progress) -> Result<()> {
    fs::create_dir_all(files::folder_of(to))?;
    let mut out = BufWriter::with_capacity(1 << 18, File::create(to)?);
    loop {
        progress.check()?;
        let length = io::copy(&mut from.by_ref().take(STRETCH as u64), &mut out).context("it cannot be unpacked")?;
        *room = room.checked_sub(length as usize).with_context(too_large)?;
        if length == 0 {
            return Ok(out.flush()?);
        }
    }
}

pub fn unzip(path: &Path, progress: &Progress) -> Result<TempDir> {
    let mut archive =
        zip::ZipArchive::new(BufReader::new(File::open(path)?)).context("it is damaged, or is not a .zip file")?;
    ensure!(archive.len() <= MOST_FILES, "it holds {} files, and the limit is {MOST_FILES}", archive.len());
    ensure!(archive.decompressed_size().is_none_or(|bytes| bytes <= MOST_BYTES as u128), too_large());
    let (folder, mut room) = (folder_for(path)?, MOST_BYTES);
    for index in 0..archive.len() {
        progress.reach(index, archive.len())?;
        let entry = archive.by_index(index)?;
        // A name that would lead out of the folder has none.
        if let (true, Some(name)) = (entry.is_file(), entry.enclosed_name()) {
            extract(entry, &folder.path().join(name), &mut room, progress)?;
        }
    }
    Ok(folder)
}

/// The file in the folder has the stem of `path` as its name.
pub fn gunzip(path: &Path, progress: &Progress) -> Result<TempDir> {
    let (folder, packed) = (folder_for(path)?, BufReader::with_capacity(1 << 18, File::open(path)?));
    extract(MultiGzDecoder::new(packed), &folder.path().join(files::stem(path)), &mut { MOST_BYTES }, progress)?;
    let inner = path.with_extension("");
    let beside = SIDECARS
        .into_iter()
        .flat_map(|ending| [files::beside(&inner, ending), files::beside(&inner.with_extension(""), ending)]);
    for sidecar in beside.flatten().chain(files::beside(&inner, "aux.xml")) {
        fs::copy(&sidecar, folder.path().join(sidecar.file_name().unwrap_or_default()))?;
    }
    Ok(folder)
}
