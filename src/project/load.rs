//! Reading a project or a recovery file. Nothing in one is trusted until it has been checked.

use super::manifest::{DAMAGED, Manifest, OVERVIEW, OVERVIEW_SIDE, connect};
use super::{Document, Snapshot, Store, codec};
use crate::base::{Cancelled, Progress, memory, schema};
use crate::terrain::{Field, Grid, Layer, MAX_MATERIALS, Plane, TILE_BYTES, Terrain};
use crate::view::{Asset, Look};
use anyhow::{Context, Result, ensure};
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
pub fn load_overview(path: &Path) -> Option<(Document, crate::view::Camera)> {
    let database = connect(path).ok()?;
    let manifest = Manifest::read(&database).ok()?;
    let (grid, count) = (manifest.grid.coarsened(OVERVIEW_SIDE), *manifest.tiles.get(OVERVIEW)?);
    let mut heights = Field::flat(grid.columns, grid.rows, 0.0);
    read_tiles(&database, OVERVIEW, count, &mut heights, &Progress::default()).ok()?;
    let look = read_look(&database, &manifest).ok()?;
    Some((Document { terrain: Terrain::new(grid, heights), look, georef: None }, manifest.desk.camera))
}

fn read(path: &Path, progress: &Progress, may_have_base: bool) -> Result<Loaded> {
    let mut database = connect(path)?;
    let database = database.transaction()?;
    let manifest = Manifest::read(&database)?;
    let (mut fields, mut store) = (BTreeMap::new(), None);
    if let Some(recovery) = manifest.recovery.as_ref().filter(|_| may_have_base)
        && let Some((base, revision)) = &recovery.base
    {
        match read(base, progress, false).map(|loaded| loaded.store) {
            Ok(Some(base_store)) => {
                fields = base_store.fields.clone();
                fields.retain(|name, field| {
                    recovery.inherited.contains(name) && field.size() == (manifest.grid.columns, manifest.grid.rows)
                });
                match base_store.revision == Some(*revision) {
                    true => store = Some(base_store),
                    false => progress.note(format!(
                        "{} has been saved since; the recovered edits lie over its present state",
                        base.display()
                    )),
                }
            }
            Err(error) if error.is::<Cancelled>() => return Err(error),
            _ => anyhow::bail!(
                "this work continues {}, which cannot be opened; put that file back and try again",
                base.display()
            ),
        }
    }
    // A stored tile takes at least a few bytes, and only those that take more than a few dozen need memory.
    let tiles = manifest.tiles.values().fold(0usize, |sum, count| sum.saturating_add(*count));
    memory::require(tiles.min(path.metadata()?.len() as usize / 100) * TILE_BYTES, "this project")?;
    for (name, &count) in &manifest.tiles {
        let Grid { columns, rows, .. } =
            if name == OVERVIEW { manifest.grid.coarsened(OVERVIEW_SIDE) } else { manifest.grid };
        let field = fields.entry(name.clone()).or_insert_with(|| Field::flat(columns, rows, 0.0));
        read_tiles(&database, name, count, field, progress)
            .map_err(|error| if error.is::<Cancelled>() { error } else { error.context(DAMAGED) })?;
    }
    let look = read_look(&database, &manifest).context(DAMAGED)?;
    let terrain = assemble(&manifest, &fields).context(DAMAGED)?;
    if manifest.recovery.is_none() {
        fields.extend(terrain.fields().into_iter().map(|(name, field)| (name, field.clone())));
        store =
            Some(Store { revision: Some(manifest.revision), fields, images: look.assets.clone(), ..Store::new(path) });
    }
    let Manifest { name, taken, georef, desk, recovery, .. } = manifest;
    Ok(Loaded {
        snapshot: Snapshot { document: Document { terrain, look, georef }, desk, name, taken },
        store,
        unsaved: recovery.is_some(),
    })
}

fn read_tiles(database: &Connection, name: &str, count: usize, field: &mut Field, progress: &Progress) -> Result<()> {
    let mut statement = database.prepare("SELECT at, data FROM tiles WHERE field = ? ORDER BY at")?;
    let mut rows = statement.query_map([name], |row| Ok((row.get::<_, u32>(0)?, row.get::<_, Vec<u8>>(1)?)))?;
    let unpack = |rows: &[(u32, Vec<u8>)]| -> Result<Vec<_>> {
        let mut decompressor = zstd::bulk::Decompressor::new()?;
        rows.iter().map(|(key, blob)| Ok((*key, codec::unpack_tile(&mut decompressor, blob)?))).collect()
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
            (found, last) = (found + 1, Some(key));
        }
        if next.is_empty() {
            ensure!(found == count, "`{name}` has {found} of its {count} tiles");
            return Ok(());
        }
        ready = next;
    }
}

fn read_look(database: &Connection, manifest: &Manifest) -> Result<Look> {
    let mut look = manifest.look.clone();
    for name in look.images() {
        let blob: Vec<u8> = database.query_row("SELECT data FROM images WHERE name = ?", [&name], |row| row.get(0))?;
        let image = Asset::new(&name, zstd::bulk::decompress(&blob, 512 << 20)?)?;
        look.assets.insert(name, image);
    }
    look.check()?;
    look.lights.iter().try_for_each(schema::check)?;
    look.materials.iter().try_for_each(schema::check)?;
    schema::check(&look.sun).and(schema::check(&look.texturing)).and(schema::check(&manifest.desk.view))?;
    ensure!((1.0..=170.0).contains(&manifest.desk.camera.fov), "the camera's field of view is out of range");
    Ok(look)
}

fn assemble(manifest: &Manifest, fields: &BTreeMap<String, Field>) -> Result<Terrain> {
    let field = |name: String| {
        fields.get(&name).cloned().unwrap_or_else(|| Field::flat(manifest.grid.columns, manifest.grid.rows, 0.0))
    };
    let mut layers = Vec::new();
    for entry in &manifest.layers {
        schema::check(&entry.settings)?;
        entry.road.iter().try_for_each(schema::check)?;
        ensure!(entry.id < u32::MAX / 2, "a layer's id is out of range");
        let [heights, coverage] = Layer::keys(entry.id).map(field);
        let road = entry.road.clone().map(|road| (road, coverage));
        layers.push(Layer { id: entry.id, settings: entry.settings.clone(), heights, road });
    }
    ensure!(
        manifest.planes.iter().all(|plane| *plane < Plane::Paint(MAX_MATERIALS)),
        "it has paint for too many materials"
    );
    let planes = manifest.planes.iter().map(|plane| (*plane, field(plane.key()))).collect();
    Terrain::from_parts(manifest.grid, layers, manifest.active, planes)
}
