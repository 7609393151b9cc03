//! The lines of roads and water in a project. They can be far longer than all the rest of the manifest, and seldom change.

use super::{Snapshot, codec};
use crate::terrain::Survey;
use anyhow::Result;
use rayon::prelude::*;
use rusqlite::{Connection, params};
use std::collections::BTreeMap;
use std::sync::Arc;

const LARGEST_SURVEY: usize = 512 << 20;

/// By their layers' ids.
pub type Surveys = BTreeMap<u32, Arc<Survey>>;

pub fn of(snapshot: &Snapshot) -> Surveys {
    let surveyed = snapshot.document.stack.layers().iter().filter_map(|layer| {
        let effect = layer.frozen().or_else(|| snapshot.kept.get(&layer.id)?.effect.as_ref())?;
        Some((layer.id, effect.survey.clone()?))
    });
    surveyed.collect()
}

/// Makes the table hold `surveys`. It is known to hold those of `held`, and may hold others.
pub fn write(database: &Connection, surveys: &Surveys, held: &Surveys) -> Result<()> {
    database.execute_batch("CREATE TABLE IF NOT EXISTS surveys (layer INTEGER PRIMARY KEY, data BLOB NOT NULL)")?;
    let ids: Vec<String> = surveys.keys().map(u32::to_string).collect();
    database.execute(&format!("DELETE FROM surveys WHERE layer NOT IN ({})", ids.join(",")), [])?;
    let is_new = |(id, survey): &(&u32, &Arc<Survey>)| !held.get(id).is_some_and(|old| Arc::ptr_eq(old, survey));
    let pack = |(id, survey): (&u32, &Arc<Survey>)| {
        let text = serde_json::to_vec(survey)?;
        anyhow::ensure!(text.len() <= LARGEST_SURVEY, "a layer has more road or river than a project can hold");
        Ok((*id, codec::compressor()?.compress(&text)?))
    };
    for (id, blob) in surveys.par_iter().filter(is_new).map(pack).collect::<Result<Vec<_>>>()? {
        database.execute("INSERT OR REPLACE INTO surveys VALUES (?, ?)", params![id, blob])?;
    }
    Ok(())
}

pub fn read(database: &Connection, ids: impl Iterator<Item = u32>) -> Result<Surveys> {
    let fetch =
        |id: u32| Ok((id, database.query_row("SELECT data FROM surveys WHERE layer = ?", [id], |row| row.get(0))?));
    let unpack =
        |(id, blob): (u32, Vec<u8>)| Ok((id, serde_json::from_slice(&zstd::bulk::decompress(&blob, LARGEST_SURVEY)?)?));
    ids.map(fetch).collect::<Result<Vec<_>>>()?.into_par_iter().map(unpack).collect()
}
