//! Reading a project or a recovery file. Nothing in one is trusted until it has been checked.

use super::entry::LayerEntry;
use super::manifest::{DAMAGED, Manifest, OVERVIEW, OVERVIEW_SIDE, RecoveryInfo, connect};
use super::surveys::{self, Surveys};
use super::{Document, Overview, Snapshot, Store, codec};
use crate::base::{Cancelled, Progress, memory};
use crate::stack::{Kept, Stack};
use crate::terrain::{Field, TILE_BYTES, Terrain};
use crate::view::{Asset, Look};
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rusqlite::Connection;
use std::{collections::BTreeMap, path::Path};

const BATCH: usize = 512;

pub struct Loaded {
    pub snapshot: Snapshot,
    /// The project that saving goes on with. For a recovery file it is the one that the work continued, if any.
    pub store: Option<Store>,
    pub unsaved: bool,
}

pub fn load(path: &Path, progress: &Progress) -> Result<Loaded> {
    read(path, progress, true).with_context(|| format!("cannot open {}", path.display()))
}

/// A coarse picture of a large project, read in a moment.
pub fn load_overview(path: &Path) -> Option<Overview> {
    let database = connect(path).ok()?;
    let manifest = Manifest::read(&database).ok()?;
    let (grid, count) = (manifest.grid.coarsened(OVERVIEW_SIDE), *manifest.tiles.get(OVERVIEW)?);
    let mut heights = Field::flat(grid.columns, grid.rows, 0.0);
    read_tiles(&database, OVERVIEW, count, &mut heights, &Progress::default()).ok()?;
    let look = read_look(&database, &manifest, &BTreeMap::new()).ok()?;
    let mut terrain = Terrain::new(grid, heights);
    terrain.sea = look.water.on.then_some(look.water.level as f32);
    Some(Overview { terrain, look, camera: manifest.view_state.camera })
}

fn read(path: &Path, progress: &Progress, may_have_base: bool) -> Result<Loaded> {
    let mut database = connect(path)?;
    let database = database.transaction()?;
    let manifest = Manifest::read(&database)?;
    let (mut fields, mut store) = (BTreeMap::new(), None);
    if may_have_base && let Some(RecoveryInfo { base: Some((base, revision)), inherited, .. }) = &manifest.recovery {
        let saved = connect(base).and_then(|database| Manifest::read(&database));
        if saved.is_ok_and(|saved| saved.revision == *revision) {
            store = Some(Store { revision: Some(*revision), ..Store::new(base) });
        }
        if !inherited.is_empty() {
            fields = base_fields(base, *revision, progress)?;
            fields.retain(|name, field| inherited.contains(name) && field.all() == manifest.grid.all());
        }
    }
    require_memory(&database, &manifest)?;
    for (name, &count) in &manifest.tiles {
        let field = fields.entry(name.clone()).or_insert_with(|| manifest.zeros(name));
        read_tiles(&database, name, count, field, progress)
            .map_err(|error| if error.is::<Cancelled>() { error } else { error.context(DAMAGED) })?;
    }
    let look = read_look(&database, &manifest, &fields).context(DAMAGED)?;
    let surveys = surveys::read(&database, manifest.layers.iter().filter_map(LayerEntry::surveyed)).context(DAMAGED)?;
    let (stack, kept) = assemble(&manifest, &fields, &surveys).context(DAMAGED)?;
    let Manifest { name, taken, georef, outputs, view_state, recovery, revision, .. } = manifest;
    let snapshot = Snapshot {
        document: Document { outputs, ..Document::new(stack, look, georef) },
        view_state,
        name,
        taken,
        kept,
        surface: None,
    };
    if recovery.is_none() {
        fields.extend(snapshot.fields());
        let images = snapshot.document.look.assets.clone();
        store = Some(Store { revision: Some(revision), fields, images, surveys, ..Store::new(path) });
    }
    Ok(Loaded { snapshot, store, unsaved: recovery.is_some() })
}

/// The fields of the project that a recovery file holds only the changes to.
fn base_fields(base: &Path, revision: u32, progress: &Progress) -> Result<BTreeMap<String, Field>> {
    let fault = match read(base, progress, false).map(|loaded| loaded.store) {
        Ok(Some(store)) if store.revision == Some(revision) => return Ok(store.fields),
        Ok(_) => "has been saved since",
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(_) => "cannot be opened",
    };
    bail!("this work continues {}, which {fault}; it is kept until that file is back as it was", base.display())
}

/// Only tiles of samples take memory. Counting them reads the whole table, so it is done only where it can matter.
fn require_memory(database: &Connection, manifest: &Manifest) -> Result<()> {
    let require = |tiles: usize| memory::require(tiles.saturating_mul(TILE_BYTES), "this project");
    require(manifest.tiles.values().fold(0, |sum, count| sum.saturating_add(*count))).or_else(|_| {
        let query = "SELECT count(*) FROM tiles WHERE length(data) > ?";
        let dense: u32 = database.query_row(query, [codec::LONGEST_LEVEL_TILE], |row| row.get(0)).context(DAMAGED)?;
        require(dense as usize)
    })
}

fn read_tiles(database: &Connection, name: &str, count: usize, field: &mut Field, progress: &Progress) -> Result<()> {
    let mut statement = database.prepare("SELECT at, data FROM tiles WHERE field = ? ORDER BY at")?;
    let mut rows = statement.query_map([name], |row| Ok((row.get::<_, u32>(0)?, row.get::<_, Vec<u8>>(1)?)))?;
    let all = field.all();
    let unpack = |rows: &[(u32, Vec<u8>)]| -> Result<Vec<_>> {
        let mut decompressor = zstd::bulk::Decompressor::new()?;
        rows.iter().map(|(key, blob)| Ok((*key, codec::unpack_tile(&mut decompressor, blob, all)?))).collect()
    };
    let (mut ready, mut found, mut last) = (Vec::new(), 0, None);
    loop {
        progress.reach(found, count)?;
        let mut tiles = Ok(Vec::new());
        let next = rayon::in_place_scope(|scope| {
            scope.spawn(|_| tiles = ready.par_chunks(32).map(unpack).collect());
            rows.by_ref().take(BATCH).collect::<Result<Vec<_>, _>>()
        })?;
        for (key, (at, tile)) in tiles?.into_iter().flatten() {
            let placed = key == codec::key(at) && last < Some(key) && !at.rect().clip(field.all()).is_empty();
            ensure!(placed, "a tile of `{name}` is out of place");
            field.set(at, tile);
            found += 1;
            last = Some(key);
        }
        if next.is_empty() {
            ensure!(found == count, "`{name}` has {found} of its {count} tiles");
            return Ok(());
        }
        ready = next;
    }
}

fn read_look(database: &Connection, manifest: &Manifest, fields: &BTreeMap<String, Field>) -> Result<Look> {
    let mut look = manifest.look.clone();
    for (index, (path, ..)) in manifest.rule_images.iter().enumerate() {
        let name = super::rule_image_key(index);
        look.rule_images.insert(path.clone(), fields.get(&name).cloned().unwrap_or_else(|| manifest.zeros(&name)));
    }
    for name in look.files() {
        let blob: Vec<u8> = database.query_row("SELECT data FROM images WHERE name = ?", [&name], |row| row.get(0))?;
        let image = Asset::new(&name, zstd::bulk::decompress(&blob, 512 << 20)?)?;
        look.assets.insert(name, image);
    }
    look.check()?;
    Ok(look)
}

fn assemble(
    manifest: &Manifest,
    fields: &BTreeMap<String, Field>,
    surveys: &Surveys,
) -> Result<(Stack, BTreeMap<u32, Kept>)> {
    let field = |name: &str| fields.get(name).cloned().unwrap_or_else(|| manifest.zeros(name));
    let (mut layers, mut results) = (Vec::new(), BTreeMap::new());
    for entry in &manifest.layers {
        let (layer, kept) = entry.assemble(field, surveys)?;
        results.insert(layer.id, kept);
        layers.push(layer);
    }
    let channels = manifest.channels.iter().map(|channel| (*channel, field(&channel.key()))).collect();
    let mut stack = Stack::from_parts(manifest.grid, layers, manifest.active, channels)?;
    stack.maps_layer = manifest.maps_layer;
    Ok((stack, results))
}
