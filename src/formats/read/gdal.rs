//! Every other GIS format, which GDAL's command line turns into a GeoTIFF.

use super::{Decoded, tiff};
use crate::base::Progress;
use crate::formats::Import;
use anyhow::{Result, bail, ensure};
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Those that count as heightmaps in a folder. A file that is named is tried whatever its extension.
pub const EXTENSIONS: &[&str] = &["img", "dt0", "dt1", "dt2", "dem", "jp2", "nc", "grd", "bt", "sdat", "vrt"];
const PAUSE: Duration = Duration::from_millis(2);

/// `reason` says why Orogen does not read it itself.
pub fn read(path: &Path, reason: &str, options: &Import, progress: &Progress) -> Result<Decoded> {
    let folder = tempfile::tempdir()?;
    let (translated, log) = (folder.path().join("translated.tif"), folder.path().join("log"));
    // An absolute path cannot be taken for an option, and no shell sees it.
    let started = Command::new("gdal_translate")
        .args(["-q", "-of", "GTiff", "-co", "BIGTIFF=IF_SAFER"])
        .args([&std::path::absolute(path)?, &translated])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(std::fs::File::create(&log)?)
        .spawn();
    let mut child = match started {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "{reason}. GDAL reads many more, and Orogen uses it once `gdal_translate` is on the PATH: install `gdal-bin` on Debian or Ubuntu, `gdal` with Homebrew or conda, or OSGeo4W on Windows"
        ),
        other => other?,
    };
    while child.try_wait()?.is_none() {
        if progress.check().is_err() {
            child.kill()?;
        }
        std::thread::sleep(PAUSE);
    }
    progress.check()?;
    let complaints = crate::base::files::read_text(&log)?;
    let complaint = complaints.lines().find(|line| line.starts_with("ERROR")).or(complaints.lines().next());
    ensure!(
        child.wait()?.success(),
        "{reason}, and GDAL cannot read it either: {}",
        complaint.unwrap_or("it gives no reason")
    );
    progress.note("it was read through GDAL");
    tiff::read(&translated, options, progress)
}
