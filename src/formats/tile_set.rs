//! Sets of files named `NAME_x0_y0.EXT`, `NAME_x1_y0.EXT` and so on, from the north-west.

use super::Georef;
use super::read::{Decoded, Units, require_grid};
use crate::base::{Progress, files};
use crate::terrain::{Field, Grid, MAX_SIDE};
use anyhow::{Context, Result, ensure};
use glam::DVec2;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

type Tiles = BTreeMap<[usize; 2], Decoded>;

/// The numbers have at least this many `digits`.
pub fn tile_path(path: &Path, [x, y]: [usize; 2], digits: usize) -> PathBuf {
    path.with_file_name(format!("{}_x{x:0digits$}_y{y:0digits$}", files::stem(path)))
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
    siblings(path)
        .filter_map(|sibling| split(&sibling).filter(|(set, _)| *set == name).map(|(_, at)| (at, sibling)))
        .collect()
}

/// The files in the same folder with the same extension.
fn siblings(path: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = files::folder_of(path).read_dir().into_iter().flatten().flatten();
    let paths = entries.map(|entry| path.with_file_name(entry.file_name()));
    paths.filter(|sibling| files::extension(sibling) == files::extension(path))
}

/// The files that an export to `path` could have written: that one, and tiles of its name.
pub fn set_files(path: &Path) -> Vec<PathBuf> {
    let stem = files::stem(path);
    let is_tile = |file: &Path| {
        files::stem(file).starts_with(&stem) && split(file).is_some_and(|(set, _)| set == stem.to_lowercase())
    };
    siblings(path).filter(|file| file == path || is_tile(file)).collect()
}

/// Joins tiles that each have one channel. A missing tile becomes voids.
pub(super) fn join(mut tiles: Tiles, progress: &Progress) -> Result<Decoded> {
    // An earlier export under the same name may have left more tiles than this one has.
    if let Some([across @ (1..), down @ (1..)]) = tiles.get(&[0, 0]).and_then(|first| first.tiles) {
        tiles.retain(|[x, y], _| *x < across && *y < down);
        if tiles[&[0, 0]].tiling.is_some_and(|tiling| tiling.from_south) {
            tiles = tiles.into_iter().map(|([x, y], tile)| ([x, down - 1 - y], tile)).collect();
        }
    }
    let alike = |(a, b): (&Decoded, &Decoded)| {
        a.range == b.range
            && match (a.units, b.units) {
                (Units::Metres { .. }, Units::Metres { .. }) => true,
                (a, b) => a == b,
            }
    };
    ensure!(
        tiles.values().zip(tiles.values().skip(1)).all(alike),
        "its tiles do not share one range and depth of heights; export them together, or as floats"
    );
    let corners = match by_coordinates(&tiles)? {
        Some(corners) => corners,
        None => by_names(&tiles)?,
    };
    let placed: Vec<_> =
        corners.into_iter().zip(tiles.values()).map(|([c0, r0], tile)| (c0, r0, &tile.values)).collect();
    let size = placed
        .iter()
        .fold((0, 0), |size, (c0, r0, tile)| (size.0.max(c0 + tile.columns()), size.1.max(r0 + tile.rows())));
    require_grid(size.0, size.1, 1)?;
    let values = Field::from_bands(size, progress, |band, out| {
        out.fill(f32::NAN);
        for &(c0, r0, tile) in &placed {
            for r in band.r0.max(r0)..band.r1.min(r0 + tile.rows()) {
                tile.read_row(0, r - r0, &mut out[(r - band.r0) * size.0 + c0..][..tile.columns()]);
            }
        }
        Ok(())
    })?;
    progress.note(format!("joined {} tiles into {} × {}", tiles.len(), size.0, size.1));
    let corner = DVec2::new(placed[0].0 as f64, placed[0].1 as f64);
    let (_, mut first) = tiles.pop_first().context("there are no tiles")?;
    first.georef = first.georef.map(|georef| georef.moved(-corner, DVec2::ONE));
    first.extent = first.extent.map(|extent| {
        extent / Grid::metric(first.values.columns(), first.values.rows()).last() * Grid::metric(size.0, size.1).last()
    });
    Ok(Decoded { values, ..first })
}

/// Each tile's first column and row, if every one is georeferenced and no two lie at one place.
fn by_coordinates(tiles: &Tiles) -> Result<Option<Vec<[usize; 2]>>> {
    let Some(places) = tiles.values().map(|tile| tile.georef.as_ref()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let cells = |place: &Georef| DVec2::from(place.origin) * DVec2::new(1.0, -1.0) / DVec2::from(places[0].step);
    let least = places.iter().fold(DVec2::MAX, |least, place| least.min(cells(place)));
    let corner = |(place, [x, y]): (&&Georef, &[usize; 2])| {
        let (offset, stretch) = (cells(place) - least, DVec2::from(place.step) / DVec2::from(places[0].step));
        let fits = (&place.keys, &place.doubles, &place.ascii)
            == (&places[0].keys, &places[0].doubles, &places[0].ascii)
            && stretch.abs_diff_eq(DVec2::ONE, 1e-6)
            && offset.abs_diff_eq(offset.round(), 0.1)
            && offset.max_element() < MAX_SIDE as f64;
        ensure!(fits, "by its coordinates, tile x{x} y{y} is not on the same grid as the others");
        Ok(offset.round().as_usizevec2().to_array())
    };
    let corners = places.iter().zip(tiles.keys()).map(corner).collect::<Result<Vec<_>>>()?;
    Ok((corners.iter().collect::<BTreeSet<_>>().len() == corners.len()).then_some(corners))
}

/// Each tile's first column and row, from the numbers in its name. Edges that all neighbours share are kept once.
fn by_names(tiles: &Tiles) -> Result<Vec<[usize; 2]>> {
    let mut sides = [BTreeMap::new(), BTreeMap::new()];
    for (at @ [x, y], tile) in tiles {
        let (columns, rows) = tile.values.size();
        for (axis, side) in [columns, rows].into_iter().enumerate() {
            let usual = *sides[axis].entry(at[axis]).or_insert(side);
            ensure!(usual == side, "tile x{x} y{y} is {columns} × {rows}, which does not fit its neighbours");
        }
    }
    for sides in &sides {
        ensure!(
            sides.keys().zip(sides.keys().skip(1)).all(|(a, b)| a + 1 == *b),
            "a whole row or column of tiles is missing"
        );
    }
    let same = |a: f32, b: f32| a == b || a.is_nan() || b.is_nan();
    let edges_match = || {
        tiles.iter().all(|([x, y], tile)| {
            let (own, (columns, rows)) = (&tile.values, tile.values.size());
            let meets_east = |east: &Decoded| (0..rows).all(|r| same(own.get(columns - 1, r), east.values.get(0, r)));
            let meets_south =
                |south: &Decoded| (0..columns).all(|c| same(own.get(c, rows - 1), south.values.get(c, 0)));
            tiles.get(&[x + 1, *y]).is_none_or(meets_east) && tiles.get(&[*x, y + 1]).is_none_or(meets_south)
        })
    };
    let recorded = tiles.values().find_map(|tile| tile.tiling);
    let shares_edges = recorded.map_or_else(edges_match, |tiling| tiling.shared_edges);
    let start =
        |axis: usize, index: usize| sides[axis].range(..index).map(|(_, side)| side - usize::from(shares_edges)).sum();
    Ok(tiles.keys().map(|[x, y]| [start(0, *x), start(1, *y)]).collect())
}
