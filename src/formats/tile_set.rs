//! Sets of files named `NAME_x0_y0.EXT`, `NAME_x1_y0.EXT` and so on, from the north-west.

use super::read::{Decoded, require_grid};
use crate::base::{Progress, files};
use crate::terrain::{Field, Grid};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub fn tile_path(path: &Path, x: usize, y: usize) -> PathBuf {
    path.with_file_name(format!("{}_x{x}_y{y}", files::stem(path)))
        .with_added_extension(path.extension().unwrap_or_default())
}

/// The set's name, and the tile's x and y.
pub(super) fn split(path: &Path) -> Option<(String, [usize; 2])> {
    let stem = files::stem(path).to_lowercase();
    let (rest, y) = stem.rsplit_once("_y")?;
    let (name, x) = rest.rsplit_once("_x")?;
    Some((name.to_owned(), [x.parse::<u16>().ok()?.into(), y.parse::<u16>().ok()?.into()]))
}

/// The tiles of the set that `path` is one of, or is the plain name of.
pub(super) fn find(path: &Path) -> BTreeMap<[usize; 2], PathBuf> {
    let name = split(path).map_or_else(|| files::stem(path).to_lowercase(), |(name, _)| name);
    let siblings = files::folder_of(path).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let alike = siblings.filter(|sibling| files::extension(sibling) == files::extension(path));
    alike.filter_map(|sibling| split(&sibling).filter(|(set, _)| *set == name).map(|(_, at)| (at, sibling))).collect()
}

/// Joins tiles that each have one channel. A missing tile becomes voids.
pub(super) fn join(mut tiles: BTreeMap<[usize; 2], Decoded>, progress: &Progress) -> Result<Decoded> {
    // An earlier export under the same name may have left more tiles than this one has.
    if let Some([across, down]) = tiles.get(&[0, 0]).and_then(|first| first.tiles) {
        tiles.retain(|[x, y], _| *x < across && *y < down);
    }
    let alike = |pair: (&Decoded, &Decoded)| {
        pair.0.range == pair.1.range && std::mem::discriminant(&pair.0.units) == std::mem::discriminant(&pair.1.units)
    };
    ensure!(
        tiles.values().zip(tiles.values().skip(1)).all(alike),
        "its tiles do not share one range of heights; export them together, or as floats"
    );
    let northing =
        |tile: Option<(&[usize; 2], &Decoded)>| tile.and_then(|(_, tile)| Some(tile.georef.as_ref()?.origin[1]));
    if northing(tiles.iter().min_by_key(|(at, _)| at[1])) < northing(tiles.iter().max_by_key(|(at, _)| at[1])) {
        tiles = tiles.into_iter().map(|([x, y], tile)| ([x, usize::from(u16::MAX) - y], tile)).collect();
    }
    let mut sides = [BTreeMap::new(), BTreeMap::new()];
    for (at, tile) in &tiles {
        let (columns, rows) = tile.values.size();
        for (axis, side) in [columns, rows].into_iter().enumerate() {
            let usual = *sides[axis].entry(at[axis]).or_insert(side);
            ensure!(
                usual == side,
                "tile x{} y{} is {columns} × {rows}, which does not fit its neighbours",
                at[0],
                at[1]
            );
        }
    }
    for sides in &sides {
        ensure!(
            sides.keys().zip(sides.keys().skip(1)).all(|(a, b)| a + 1 == *b),
            "a whole row or column of tiles is missing"
        );
    }
    let same = |a: f32, b: f32| a == b || a.is_nan() || b.is_nan();
    let shares_edges = tiles.iter().all(|([x, y], tile)| {
        let (own, (columns, rows)) = (&tile.values, tile.values.size());
        tiles
            .get(&[x + 1, *y])
            .is_none_or(|east| (0..rows).all(|r| same(own.get(columns - 1, r), east.values.get(0, r))))
            && tiles
                .get(&[*x, y + 1])
                .is_none_or(|south| (0..columns).all(|c| same(own.get(c, rows - 1), south.values.get(c, 0))))
    });
    let shared = usize::from(shares_edges);
    let start = |axis: usize, index: usize| sides[axis].range(..index).map(|(_, side)| side - shared).sum::<usize>();
    let size = (start(0, usize::MAX) + shared, start(1, usize::MAX) + shared);
    require_grid(size.0, size.1, 1)?;
    let placed: Vec<_> = tiles.iter().map(|(at, tile)| (start(0, at[0]), start(1, at[1]), &tile.values)).collect();
    let values = Field::from_bands(size, progress, |band, out| {
        out.fill(f32::NAN);
        for &(c0, r0, tile) in &placed {
            for r in band.r0.max(r0)..band.r1.min(r0 + tile.rows()) {
                tile.read_row(0, r - r0, &mut out[(r - band.r0) * size.0 + c0..][..tile.columns()]);
            }
        }
        Ok(())
    })?;
    progress.note(format!(
        "joined {} tiles, {} their edges",
        tiles.len(),
        if shares_edges { "which share" } else { "which do not share" }
    ));
    let corner = glam::DVec2::new(placed[0].0 as f64, placed[0].1 as f64);
    let (_, mut first) = tiles.pop_first().ok_or_else(|| anyhow::anyhow!("there are no tiles"))?;
    first.georef = first.georef.map(|georef| georef.moved(-corner, glam::DVec2::ONE));
    first.extent = first.extent.map(|extent| {
        extent / Grid::metric(first.values.columns(), first.values.rows()).last() * Grid::metric(size.0, size.1).last()
    });
    Ok(Decoded { values, ..first })
}
