//! Writing a project. A store remembers what its file holds, so that it can write only what differs.

use super::manifest::{APPLICATION_ID, FORMAT_VERSION, Manifest, OVERVIEW, OVERVIEW_SIDE, RecoveryInfo, connect};
use super::surveys::{self, Surveys};
use super::{Snapshot, codec};
use crate::base::Progress;
use crate::base::files::{self, Batch};
use crate::stack::{Kept, Layer};
use crate::terrain::{Field, Grid, Raster, TileAt};
use crate::view::Asset;
use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const SCHEMA: &str = "
    CREATE TABLE manifest (data BLOB NOT NULL);
    CREATE TABLE tiles (field TEXT NOT NULL, at INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (field, at));
    CREATE TABLE images (name TEXT PRIMARY KEY, data BLOB NOT NULL);";
/// Tiles are compressed this many at a time, while the batch before goes into the file.
const BATCH: usize = 512;
/// A larger project takes long enough to read that an overview is worth showing first.
const LARGEST_WITHOUT_OVERVIEW: usize = 16 * OVERVIEW_SIDE * OVERVIEW_SIDE;
const READ_ONLY: &str = "it or its folder is read-only; save it somewhere else";

#[derive(Clone)]
pub struct Store {
    pub(super) path: PathBuf,
    /// None until the file exists.
    pub(super) revision: Option<u32>,
    /// What the file holds. With none, that is not known, and all is written anew.
    pub(super) fields: BTreeMap<String, Field>,
    pub(super) images: BTreeMap<String, Arc<Asset>>,
    pub(super) surveys: Surveys,
    pub(super) recovery: Option<RecoveryInfo>,
}

impl Store {
    /// A store for a file that is yet to be written, or to be replaced.
    pub fn new(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Self {
            path,
            revision: None,
            fields: BTreeMap::new(),
            images: BTreeMap::new(),
            surveys: Surveys::new(),
            recovery: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the layers' results out of `snapshot`, from the first at which saving them would pass this many bytes.
    pub(super) fn limit_new_results(&self, snapshot: &mut Snapshot, most_bytes: usize) {
        let mut bytes = 0;
        for layer in snapshot.document.stack.layers() {
            let parts = snapshot.kept.get(&layer.id).into_iter().flat_map(Kept::parts);
            bytes += parts
                .map(|(part, field)| field.bytes_apart_from(self.fields.get(&Layer::key(part, layer.id))))
                .sum::<usize>();
            if bytes > most_bytes {
                snapshot.kept.remove(&layer.id);
            }
        }
    }

    /// Makes the file hold `snapshot`, whole or not at all, and returns the store for what it then holds.
    pub fn save(&self, snapshot: &Snapshot, progress: &Progress) -> Result<Self> {
        let saved = match self.revision {
            Some(_) if self.path.exists() => self.update(snapshot, progress),
            _ => Self { recovery: self.recovery.clone(), ..Self::new(&self.path) }.create(snapshot, progress),
        };
        let refused = |error: &anyhow::Error| {
            error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) == Some(ErrorCode::ReadOnly)
        };
        let saved = saved.map_err(|error| if refused(&error) { anyhow!(READ_ONLY) } else { error });
        saved.with_context(|| format!("cannot save {}", self.path.display()))
    }

    fn update(&self, snapshot: &Snapshot, progress: &Progress) -> Result<Self> {
        ensure!(!self.path.metadata()?.permissions().readonly(), READ_ONLY);
        let mut database = connect(&self.path)?;
        let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let same = Some(Manifest::read(&transaction)?.revision) == self.revision;
        ensure!(same, "another program has changed it since it was opened; save under another name to keep both");
        let store = self.write(&transaction, snapshot, progress)?;
        transaction.commit()?;
        Ok(store)
    }

    fn create(&self, snapshot: &Snapshot, progress: &Progress) -> Result<Self> {
        // Reading what is there also settles any journal, which must not be left to apply to the new file.
        let earlier = connect(&self.path).and_then(|database| Manifest::read(&database));
        let replaces = self.recovery.is_none() && self.path.metadata().is_ok_and(|file| file.len() > 0);
        if replaces && let Err(error) = earlier {
            anyhow::bail!("{error:#}; it was left untouched, so save under another name");
        }
        let mut batch = Batch::default();
        let (file, temporary) = batch.reserve(&self.path)?;
        let mut database = connect(&temporary)?;
        database.execute_batch(&format!(
            "PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
             PRAGMA application_id = {APPLICATION_ID}; {SCHEMA}"
        ))?;
        let transaction = database.transaction()?;
        let store = self.write(&transaction, snapshot, progress)?;
        transaction.commit()?;
        drop(database);
        file.sync_all()?;
        let mut journal = self.path.clone().into_os_string();
        journal.push("-journal");
        std::fs::remove_file(journal).ok();
        let backup = replaces.then(|| files::keep_copy(&self.path, "backup")).transpose()?;
        batch.commit().inspect_err(|_| drop(backup.as_ref().map(std::fs::remove_file)))?;
        if let Some(backup) = backup {
            progress.note(format!("the project that had this name is kept as {}", backup.display()));
        }
        // Where folders can be synced, that makes the new name last through a power cut.
        std::fs::File::open(files::folder_of(&self.path)).and_then(|folder| folder.sync_all()).ok();
        Ok(store)
    }

    fn write(&self, database: &Connection, snapshot: &Snapshot, progress: &Progress) -> Result<Self> {
        let (grid, images) = (snapshot.document.stack.grid(), &snapshot.document.look.assets);
        let mut fields = snapshot.fields();
        let is_large = grid.vertices() > LARGEST_WITHOUT_OVERVIEW;
        if is_large
            && self.recovery.is_none()
            && let Some(surface) = &snapshot.surface
        {
            fields.insert(OVERVIEW.into(), overview(grid, surface)?);
        }
        let kept = |name: &String| {
            self.fields.get(name).filter(|old| fields.get(name).is_some_and(|new| new.size() == old.size()))
        };
        if self.fields.is_empty() {
            database.execute_batch("DELETE FROM tiles; DELETE FROM images")?;
        }
        for name in self.fields.keys().filter(|name| kept(name).is_none()) {
            database.execute("DELETE FROM tiles WHERE field = ?", [name])?;
        }
        for (name, field) in &fields {
            let zeros = Field::flat(field.columns(), field.rows(), 0.0);
            write_tiles(database, name, field, &field.changed_tiles(kept(name).unwrap_or(&zeros)), progress)?;
        }

        let mut compressor = codec::compressor()?;
        for name in self.images.keys().filter(|name| !images.contains_key(*name)) {
            database.execute("DELETE FROM images WHERE name = ?", [name])?;
        }
        for (name, image) in images.iter().filter(|(name, image)| self.images.get(*name) != Some(image)) {
            database.execute(
                "INSERT OR REPLACE INTO images VALUES (?, ?)",
                params![name, compressor.compress(&image.bytes)?],
            )?;
        }

        let surveys = surveys::of(snapshot);
        surveys::write(database, &surveys, &self.surveys)?;

        let mut counts = database.prepare("SELECT field, count(*) FROM tiles GROUP BY field")?;
        let counts =
            counts.query_map([], |row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize)))?.collect::<Result<_, _>>()?;
        let manifest = Manifest::of(snapshot, counts, self.recovery.clone());
        database.pragma_update(None, "user_version", FORMAT_VERSION)?;
        database.execute("DELETE FROM manifest", [])?;
        database.execute("INSERT INTO manifest VALUES (?)", [manifest.encode()?])?;
        Ok(Self {
            path: self.path.clone(),
            revision: Some(manifest.revision),
            fields,
            images: images.clone(),
            surveys,
            recovery: manifest.recovery,
        })
    }
}

fn write_tiles(database: &Connection, name: &str, field: &Field, tiles: &[TileAt], progress: &Progress) -> Result<()> {
    let mut insert = database.prepare_cached("INSERT OR REPLACE INTO tiles VALUES (?, ?, ?)")?;
    let pack = |tiles: &[TileAt]| -> Result<Vec<(u32, Vec<u8>)>> {
        let mut compressor = codec::compressor()?;
        tiles.iter().map(|&at| Ok((codec::key(at), codec::pack_tile(&mut compressor, at, field.tile(at))?))).collect()
    };
    let mut ready = Vec::new();
    for (index, batch) in tiles.chunks(BATCH).chain([&[][..]]).enumerate() {
        progress.reach(index * BATCH, tiles.len())?;
        let mut packed = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| packed = batch.par_chunks(32).map(pack).collect());
            ready
                .iter()
                .flatten()
                .try_for_each(|(key, blob): &(u32, Vec<u8>)| insert.execute(params![name, key, blob]).map(drop))
        })?;
        ready = packed?;
    }
    Ok(())
}

fn overview(full: &Grid, surface: &Field) -> Result<Field> {
    let coarse = full.coarsened(OVERVIEW_SIDE);
    let nearest = |c: usize, r: usize| {
        surface.get(c * (full.columns - 1) / (coarse.columns - 1), r * (full.rows - 1) / (coarse.rows - 1))
    };
    Raster::from_fn(coarse.columns, coarse.rows, nearest).to_field()
}
