//! Fields that are too large for memory, kept in a temporary file.

use super::{Field, Rect, Row, TILE, Tile, TileAt};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

#[derive(Clone, Copy)]
enum Stored {
    Flat(f32),
    /// At this byte of the file.
    At(u64),
}

/// Each field has a `Key`. What was never put is zero. The file has no name, so nothing is left after a crash.
pub struct Spill<Key> {
    file: File,
    length: u64,
    size: (usize, usize),
    tiles: BTreeMap<Key, BTreeMap<TileAt, Stored>>,
}

impl<Key: Ord> Spill<Key> {
    pub fn new(folder: &Path, size: (usize, usize)) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { file, length: 0, size, tiles: BTreeMap::new() })
    }

    /// Keeps the tiles of `field` that `rect` overlaps.
    pub fn put(&mut self, key: Key, field: &Field, rect: Rect) -> Result<()> {
        let stored = self.tiles.entry(key).or_default();
        self.file.seek(SeekFrom::Start(self.length))?;
        for at in rect.tiles().filter(|at| !field.tile(*at).is_zero()) {
            let Some(rows) = field.tile(at).rows() else {
                stored.insert(at, Stored::Flat(field.tile(at).get(0, 0)));
                continue;
            };
            self.file.write_all(bytemuck::bytes_of(rows)).context("cannot keep the finished parts on the disk")?;
            stored.insert(at, Stored::At(self.length));
            self.length += size_of_val(rows) as u64;
        }
        Ok(())
    }

    pub fn has(&self, key: &Key) -> bool {
        self.tiles.contains_key(key)
    }

    /// A field with the tiles that `rect` overlaps, and zeros elsewhere.
    pub fn get(&self, key: &Key, rect: Rect) -> Result<Field> {
        let mut field = Field::flat(self.size.0, self.size.1, 0.0);
        let Some(stored) = self.tiles.get(key) else { return Ok(field) };
        field.require_tiles(stored.len().min(rect.tiles().count()))?;
        let mut rows: Vec<Row> = vec![[0.0; TILE]; TILE];
        for at in rect.tiles() {
            let tile = match stored.get(&at) {
                None => continue,
                Some(Stored::Flat(value)) => Tile::Flat(*value),
                Some(Stored::At(start)) => {
                    (&self.file).seek(SeekFrom::Start(*start))?;
                    (&self.file).read_exact(bytemuck::cast_slice_mut(&mut rows))?;
                    let own = at.rect().clip(field.all());
                    Tile::build(own.columns(), own.rows(), |r, row| *row = rows[r])
                }
            };
            field.set(at, tile);
        }
        Ok(field)
    }
}
