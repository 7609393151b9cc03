//! The one row that describes a project: everything but its tiles and images.

use super::entry::LayerEntry;
use super::{Export, Snapshot, ViewState, codec};
use crate::base::schema;
use crate::formats::Georef;
use crate::terrain::{Channel, Field, Grid, MAX_MATERIALS, MAX_SCATTERS};
use crate::view::Look;
use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub const FORMAT_VERSION: i32 = 2;
/// "OROG".
pub const APPLICATION_ID: i32 = 0x4F52_4F47;
/// The field that holds a coarse copy of a large surface, for a first picture.
pub const OVERVIEW: &str = "overview";
pub const OVERVIEW_SIDE: usize = 513;
pub const DAMAGED: &str = "it is damaged";
const LARGEST_MANIFEST: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Drawn afresh for each write, so that a process can tell that another has written.
    pub revision: u32,

    pub name: String,
    pub taken: SystemTime,
    pub grid: Grid,
    pub layers: Vec<LayerEntry>,
    pub active: usize,
    pub maps_layer: Option<u32>,
    #[serde(rename = "planes")]
    pub channels: Vec<Channel>,
    pub look: Look,
    /// The path, the columns and the rows of each of the look's.
    #[serde(default)]
    pub rule_images: Vec<(String, usize, usize)>,
    pub georef: Option<Georef>,
    #[serde(default)]
    pub outputs: Vec<Export>,
    #[serde(rename = "desk")]
    pub view_state: ViewState,
    /// The number of rows that each field has in the table of tiles.
    pub tiles: BTreeMap<String, usize>,
    /// Only in a recovery file.
    pub recovery: Option<RecoveryInfo>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RecoveryInfo {
    /// Whether it holds anything that the user would miss.
    pub unsaved: bool,
    /// The project that it continues, and that project's revision.
    pub base: Option<(PathBuf, u32)>,
    /// The fields whose missing tiles are the base's. Only version 1 has any.
    pub inherited: BTreeSet<String>,
}

impl Manifest {
    pub fn of(snapshot: &Snapshot, tiles: BTreeMap<String, usize>, recovery: Option<RecoveryInfo>) -> Self {
        let Snapshot { document, kept, .. } = snapshot;
        let stack = &document.stack;
        Self {
            revision: fastrand::u32(..),

            name: snapshot.name.clone(),
            taken: snapshot.taken,
            grid: *stack.grid(),
            layers: stack.layers().iter().map(|layer| LayerEntry::of(layer, kept.get(&layer.id))).collect(),
            active: stack.active(),
            maps_layer: stack.maps_layer,
            channels: stack.channels.keys().copied().collect(),
            look: document.look.clone(),
            rule_images: document
                .look
                .rule_images
                .iter()
                .map(|(path, image)| (path.clone(), image.columns(), image.rows()))
                .collect(),
            georef: document.georef.clone(),
            outputs: document.outputs.clone(),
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
        let version = pragma("user_version")?;
        match version {
            1..=FORMAT_VERSION => {}
            _ if version > FORMAT_VERSION => bail!(
                "it has a newer format version ({version}) than this Orogen reads ({FORMAT_VERSION}); update Orogen"
            ),
            _ => bail!(DAMAGED),
        }
        let read = || {
            let blob: Vec<u8> = database.query_row("SELECT data FROM manifest", [], |row| row.get(0))?;
            Self::decode(&blob, version)
        };
        read().context(DAMAGED)
    }

    /// Fails on whatever a load would refuse, so that no save can write it.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let text = serde_json::to_vec(self)?;
        ensure!(
            text.len() <= LARGEST_MANIFEST,
            "its roads and outlines have more points than a project can hold; bake or remove some"
        );
        let blob = codec::compressor()?.compress(&text)?;
        Self::decode(&blob, FORMAT_VERSION).context("it would not open again")?;
        Ok(blob)
    }

    fn decode(blob: &[u8], version: i32) -> Result<Self> {
        let mut manifest: Value = serde_json::from_slice(&zstd::bulk::decompress(blob, LARGEST_MANIFEST)?)?;
        if version == 1 {
            let grid = Grid::deserialize(&manifest["grid"])?;
            let layers = manifest.get_mut("layers").and_then(Value::as_array_mut);
            layers.into_iter().flatten().for_each(|entry| LayerEntry::migrate(entry, &grid));
        }
        let manifest: Self = serde_json::from_value(manifest)?;
        let Self { grid, layers, channels, look, view_state, .. } = &manifest;
        grid.checked()?;
        manifest
            .rule_images
            .iter()
            .try_for_each(|&(_, columns, rows)| Grid::metric(columns, rows).checked().map(drop))?;
        layers.iter().try_for_each(LayerEntry::check)?;
        ensure!(
            !channels
                .iter()
                .any(|channel| matches!(channel, Channel::Paint(MAX_MATERIALS..) | Channel::Planted(MAX_SCATTERS..))),
            "it has paint for too many materials or scatters"
        );
        look.lights.iter().try_for_each(schema::check)?;
        look.materials.iter().try_for_each(schema::check)?;
        look.scatters.iter().try_for_each(schema::check)?;
        manifest.outputs.iter().try_for_each(schema::check)?;
        schema::check(&look.sun)?;
        schema::check(&look.texturing)?;
        schema::check(&view_state.view)?;
        view_state.view.check()?;
        ensure!((1.0..=170.0).contains(&view_state.camera.fov), "the camera's field of view is out of range");
        Ok(manifest)
    }

    /// A field of zeros, of the size that the one with this name has.
    pub fn zeros(&self, name: &str) -> Field {
        let of_the_look = self
            .rule_images
            .iter()
            .enumerate()
            .map(|(index, &(_, columns, rows))| (super::rule_image_key(index), (columns, rows)));
        let image =
            self.layers.iter().flat_map(LayerEntry::image_sizes).chain(of_the_look).find(|(image, _)| image == name);
        match image {
            Some((_, (columns, rows))) => Field::flat(columns, rows, 0.0),
            None if name == OVERVIEW => self.grid.coarsened(OVERVIEW_SIDE).zeros(),
            None => self.grid.zeros(),
        }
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
