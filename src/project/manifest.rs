//! The one row that describes a project: everything but its tiles and images.

use super::{Snapshot, ViewState, codec};
use crate::base::schema;
use crate::formats::Georef;
use crate::terrain::{Channel, Grid, LayerSettings, MAX_MATERIALS, Road};
use crate::view::Look;
use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub const FORMAT_VERSION: i32 = 1;
/// "OROG".
pub const APPLICATION_ID: i32 = 0x4F52_4F47;
/// The field that holds a coarse copy of a large surface, for a first picture.
pub const OVERVIEW: &str = "overview";
pub const OVERVIEW_SIDE: usize = 513;
pub const DAMAGED: &str = "it is damaged";
const LARGEST_MANIFEST: usize = 64 << 20;

static WRITER: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| fastrand::u32(..));

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Drawn afresh for each write, so that a process can tell that another has written.
    pub revision: u32,
    /// The same for all that one process writes.
    pub writer: u32,
    pub name: String,
    pub taken: SystemTime,
    pub grid: Grid,
    pub layers: Vec<LayerEntry>,
    pub active: usize,
    #[serde(rename = "planes")]
    pub channels: Vec<Channel>,
    pub look: Look,
    pub georef: Option<Georef>,
    #[serde(rename = "desk")]
    pub view_state: ViewState,
    /// The number of rows that each field has in the table of tiles.
    pub tiles: BTreeMap<String, usize>,
    /// Only in a recovery file.
    pub recovery: Option<RecoveryInfo>,
}

#[derive(Serialize, Deserialize)]
pub struct LayerEntry {
    pub id: u32,
    pub settings: LayerSettings,
    pub road: Option<Road>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RecoveryInfo {
    /// Whether it holds anything that the user would miss.
    pub unsaved: bool,
    /// The project that it continues, and that project's revision.
    pub base: Option<(PathBuf, u32)>,
    /// The fields whose missing tiles are the base's. Only files that 0.1.0 wrote have any.
    #[serde(default)]
    pub inherited: BTreeSet<String>,
}

impl Manifest {
    pub fn of(snapshot: &Snapshot, tiles: BTreeMap<String, usize>, recovery: Option<RecoveryInfo>) -> Self {
        let (document, terrain) = (&snapshot.document, &snapshot.document.terrain);
        let entry = |layer: &crate::terrain::Layer| LayerEntry {
            id: layer.id,
            settings: layer.settings.clone(),
            road: layer.spline().cloned(),
        };
        Self {
            revision: fastrand::u32(..),
            writer: *WRITER,
            name: snapshot.name.clone(),
            taken: snapshot.taken,
            grid: *terrain.grid(),
            layers: terrain.layers().iter().map(entry).collect(),
            active: terrain.active(),
            channels: terrain.channels().keys().copied().collect(),
            look: document.look.clone(),
            georef: document.georef.clone(),
            view_state: snapshot.view_state.clone(),
            tiles,
            recovery,
        }
    }

    pub fn read(database: &Connection) -> Result<Self> {
        let pragma = |name: &str| match database.pragma_query_value(None, name, |row| row.get::<_, i32>(0)) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                bail!("{DAMAGED}, or is not an Orogen project")
            }
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) => Err(error).context(DAMAGED),
            other => Ok(other?),
        };
        ensure!(pragma("application_id")? == APPLICATION_ID, "{DAMAGED}, or is not an Orogen project");
        match pragma("user_version")? {
            FORMAT_VERSION => {}
            version if version > FORMAT_VERSION => bail!(
                "it has a newer format version ({version}) than this Orogen reads ({FORMAT_VERSION}); update Orogen"
            ),
            _ => bail!(DAMAGED),
        }
        let read = || {
            let blob: Vec<u8> = database.query_row("SELECT data FROM manifest", [], |row| row.get(0))?;
            Self::decode(&blob)
        };
        read().context(DAMAGED)
    }

    /// Fails on whatever a load would refuse, so that no save can write it.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let blob = codec::compressor()?.compress(&serde_json::to_vec(self)?)?;
        Self::decode(&blob).context("it would not open again")?;
        Ok(blob)
    }

    fn decode(blob: &[u8]) -> Result<Self> {
        let manifest: Self = serde_json::from_slice(&zstd::bulk::decompress(blob, LARGEST_MANIFEST)?)?;
        let Self { grid, layers, channels, look, view_state, .. } = &manifest;
        grid.checked()?;
        for entry in layers {
            schema::check(&entry.settings)?;
            entry.road.iter().try_for_each(schema::check)?;
            ensure!(entry.id < u32::MAX / 2, "a layer's id is out of range");
        }
        ensure!(
            channels.iter().all(|channel| *channel < Channel::Paint(MAX_MATERIALS)),
            "it has paint for too many materials"
        );
        look.lights.iter().try_for_each(schema::check)?;
        look.materials.iter().try_for_each(schema::check)?;
        schema::check(&look.sun)?;
        schema::check(&look.texturing)?;
        schema::check(&view_state.view)?;
        ensure!((1.0..=170.0).contains(&view_state.camera.fov), "the camera's field of view is out of range");
        Ok(manifest)
    }
}

/// Opens a file that exists. It is opened for writing where it can be, so that SQLite can undo an interrupted save.
pub fn connect(path: &Path) -> Result<Connection> {
    ensure!(path.metadata()?.is_file(), "it is not a plain file");
    let database = Connection::open_with_flags(
        std::path::absolute(path)?,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    database.busy_timeout(Duration::from_secs(10))?;
    // On macOS a plain sync leaves the data in the drive's cache.
    database.pragma_update(None, "fullfsync", true)?;
    Ok(database)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_commit_reaches_the_drive_on_macos_too() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let database = super::connect(file.path()).unwrap();
        assert!(database.pragma_query_value(None, "fullfsync", |row| row.get::<_, bool>(0)).unwrap());
    }
}
