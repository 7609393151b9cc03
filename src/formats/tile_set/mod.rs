//! Sets of files that make one terrain: finding them, placing them by coordinates or by names, and joining them.

mod edges;
mod names;

pub use names::{set_files, tile_path};

use super::read::{self, Decoded, Units, require_grid};
use super::{Georef, HEIGHTMAP_EXTENSIONS, Import};
use crate::base::{Progress, files};
use crate::terrain::{Field, Grid, Rect};
use anyhow::{Context, Result, bail, ensure};
use edges::{Arrangement, Run};
use glam::DVec2;
use names::{TileName, siblings};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MOST_TILES: usize = 65_536;
/// Folders within the one that is opened are searched this deep, if it holds no heightmap itself.
const DEEPEST: usize = 3;
/// No two tiles are farther apart than this many samples.
const FARTHEST: f64 = 1e7;
/// Where placed tiles overlap, their mean difference may be this many of their units.
const DISAGREEMENT: f64 = 1.0;

/// A file of a set. Of a large one only a corner may have been read.
struct Tile {
    path: PathBuf,
    decoded: Decoded,
}

/// The heightmaps in `folder` of its commonest extension: the earliest of the known ones, where they are as many.
fn in_folder(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX")
    };
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut entries: Vec<PathBuf> = entries.filter(|path| !is_hidden(path)).collect();
    entries.sort();
    let of = |extension: &&str| -> Vec<PathBuf> {
        entries.iter().filter(|path| files::extension(path) == *extension && path.is_file()).cloned().collect()
    };
    // Surveys put a picture for browsing beside each tile, so pictures count only where there is nothing else.
    let (pictures, others): (Vec<&str>, Vec<&str>) = HEIGHTMAP_EXTENSIONS
        .iter()
        .chain(read::gdal::EXTENSIONS)
        .partition(|extension| ["png", "jpg", "jpeg", "bmp", "tga"].contains(extension));
    let commonest = [others, pictures].map(|kinds| kinds.iter().rev().map(of).max_by_key(Vec::len).unwrap_or_default());
    let inner = || {
        entries
            .iter()
            .filter(|path| depth < DEEPEST && path.is_dir())
            .flat_map(|path| in_folder(path, depth + 1))
            .collect()
    };
    let found: Vec<PathBuf> = commonest.into_iter().find(|found| !found.is_empty()).unwrap_or_else(inner);
    // A table or a text is more often a note than a heightmap.
    if found.is_empty() && depth == 0 {
        [of(&"csv"), of(&"txt")].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    } else {
        found
    }
}

/// The files that may be tiles of what `import` names. There are none if it names one file.
pub(super) fn find(import: &Import) -> Vec<PathBuf> {
    let (path, name) = (&import.path, TileName::of(&import.path).filter(|name| name.is_labelled));
    let named = |set: String| {
        siblings(path).into_iter().filter(|file| TileName::of(file).is_some_and(|name| name.set == set)).collect()
    };
    match name {
        _ if path.is_dir() => in_folder(path, 0),
        None if !path.exists() => named(files::stem(path).to_lowercase()),
        _ if !import.tile_set => Vec::new(),
        Some(name) => named(name.set),
        None => siblings(path),
    }
}

/// Joins those of `paths` that belong together. Only the tiles in the import's window are read whole.
pub(super) fn join(mut paths: Vec<PathBuf>, import: &Import, progress: &Progress) -> Result<Decoded> {
    ensure!(paths.len() <= MOST_TILES, "it has {} tiles, and the limit is {MOST_TILES}", paths.len());
    let read = |path: &Path, window: Option<[usize; 4]>| {
        read::file(path, &Import { window, ..import.clone() }, progress).with_context(|| path.display().to_string())
    };
    let corner_of = |path: &PathBuf| read(path, Some([0, 0, 2, 2])).map(|decoded| Tile { path: path.clone(), decoded });
    let is_named = paths.contains(&import.path);
    let lead = corner_of(if is_named { &import.path } else { &paths[0] })?;
    if lead.decoded.georef.is_none() {
        paths = of_one_set(paths, &lead.path, is_named)?;
    }
    let mut tiles = paths.par_iter().map(corner_of).collect::<Result<Vec<_>>>()?;
    drop_strays(&mut tiles, &lead, is_named, progress);
    let corners = match by_coordinates(&tiles)? {
        Some(corners) => corners,
        None => {
            for tile in tiles.iter_mut().filter(|tile| tile.decoded.part.is_some()) {
                tile.decoded = read(&tile.path, None)?;
            }
            by_names(&mut tiles, progress)?
        }
    };
    let place = |([c0, r0], tile): (&[usize; 2], &Tile)| Rect {
        c0: *c0,
        r0: *r0,
        c1: c0 + tile.decoded.size().0,
        r1: r0 + tile.decoded.size().1,
    };
    let places: Vec<Rect> = corners.iter().zip(&tiles).map(place).collect();
    let all = places.iter().fold(Rect::default(), |all, place| all.join(*place));
    let window = import.window_on((all.c1, all.r1))?;
    require_grid(window.columns(), window.rows(), 2)?;
    let wanted = |(tile, place): (&Tile, &Rect)| {
        // A part is at least 2 × 2.
        let part = place.clip(window.grown(1)).from(*place);
        let whole = (*place, tile.decoded.values.clone());
        let Some(_) = tile.decoded.part else { return Ok(whole) };
        let decoded = read(&tile.path, Some([part.c0, part.r0, part.columns(), part.rows()]))?;
        Ok((place.clip(window.grown(1)), decoded.values))
    };
    let seen: Vec<(&Tile, &Rect)> =
        tiles.iter().zip(&places).filter(|(_, place)| !place.clip(window).is_empty()).collect();
    let parts = seen.par_iter().copied().map(wanted).collect::<Result<Vec<_>>>()?;
    let values = mosaic(&parts, window, lead.decoded.georef.is_some(), progress)?;
    progress.note(format!("joined {} tiles into {} × {}", parts.len(), window.columns(), window.rows()));

    let mut first = tiles.swap_remove(0).decoded;
    let last = |(columns, rows): (usize, usize)| Grid::metric(columns, rows).last();
    let corner = DVec2::new(places[0].c0 as f64, places[0].r0 as f64);
    first.extent = first.extent.map(|extent| extent / last(first.size()) * last((all.c1, all.r1)));
    first.georef = first.georef.map(|georef| georef.moved(-corner, DVec2::ONE));
    Ok(Decoded { values, part: Some(read::Part { window, whole: (all.c1, all.r1) }), ..first })
}

/// Those that are named like `lead`. A folder must hold nothing else, or which set is meant is not known.
fn of_one_set(mut paths: Vec<PathBuf>, lead: &Path, is_named: bool) -> Result<Vec<PathBuf>> {
    let set = TileName::of(lead).map(|name| name.set);
    let is_member = |path: &PathBuf| set.is_some() && TileName::of(path).map(|name| name.set) == set;
    if is_named {
        ensure!(set.is_some(), "it has no georeferencing, and is not one of a set named like NAME_x0_y0");
    } else if let Some(other) = paths.iter().find(|path| !is_member(path)) {
        bail!(
            "{} has no georeferencing, and is not named like a tile of the same set as the rest; open one file, with `tile_set` for its set",
            other.display()
        );
    }
    paths.retain(is_member);
    Ok(paths)
}

/// Leaves out what an earlier export with more tiles left, and neighbours of one named tile that are on another grid.
fn drop_strays(tiles: &mut Vec<Tile>, lead: &Tile, is_named: bool, progress: &Progress) {
    let place = |tile: &Tile| TileName::of(&tile.path).filter(|name| name.is_labelled).map(|name| name.place);
    let recorded = tiles.iter().find(|tile| place(tile) == Some([0, 0])).and_then(|first| first.decoded.tiles);
    if let Some([across @ (1..), down @ (1..)]) = recorded {
        tiles.retain(|tile| place(tile).is_some_and(|[x, y]| x < across && y < down));
    }
    if let (true, None, Some(own)) = (is_named, place(lead), &lead.decoded.georef) {
        let is_stray = |tile: &mut Tile| tile.decoded.georef.as_ref().and_then(|other| offset(own, other)).is_none();
        for stray in tiles.extract_if(.., is_stray) {
            progress.note(format!("left out {}, which is not on the same grid", stray.path.display()));
        }
    }
}

/// The columns and rows from `own`'s corner to `other`'s, if both are on one grid.
fn offset(own: &Georef, other: &Georef) -> Option<DVec2> {
    let step = DVec2::from(own.step);
    let offset = (DVec2::from(other.origin) - DVec2::from(own.origin)) * DVec2::new(1.0, -1.0) / step;
    let fits = own.keys == other.keys
        && own.doubles == other.doubles
        && own.ascii == other.ascii
        && (DVec2::from(other.step) / step).abs_diff_eq(DVec2::ONE, 1e-6)
        && offset.abs_diff_eq(offset.round(), 0.1)
        && offset.abs().max_element() < FARTHEST;
    fits.then(|| offset.round())
}

/// Each tile's first column and row, if every one is georeferenced. Some tools put all of a numbered set at one place.
fn by_coordinates(tiles: &[Tile]) -> Result<Option<Vec<[usize; 2]>>> {
    let alike = |pair: &[Tile]| {
        let [a, b] = [&pair[0].decoded, &pair[1].decoded];
        a.range == b.range
            && (a.units == b.units || matches!((a.units, b.units), (Units::Metres { .. }, Units::Metres { .. })))
    };
    ensure!(
        tiles.windows(2).all(alike),
        "its tiles do not share one range and depth of heights; export them together, or as floats"
    );
    let Some(places) = tiles.iter().map(|tile| tile.decoded.georef.as_ref()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let placed = |(place, tile): (&&Georef, &Tile)| {
        let refusal = || format!("by its coordinates, {} is not on the same grid as the others", tile.path.display());
        offset(places[0], place).with_context(refusal)
    };
    let offsets = places.iter().zip(tiles).map(placed).collect::<Result<Vec<_>>>()?;
    let least = offsets.iter().copied().fold(DVec2::MAX, DVec2::min);
    let is_one_place = tiles.len() > 1 && offsets.iter().all(|offset| *offset == least);
    let is_numbered = tiles.iter().all(|tile| TileName::of(&tile.path).is_some());
    let corners = offsets.iter().map(|offset| (offset - least).as_usizevec2().to_array());
    Ok((!(is_one_place && is_numbered)).then(|| corners.collect()))
}

/// Each tile's first column and row, from the numbers in its name. It puts the tiles in the order of those.
fn by_names(tiles: &mut [Tile], progress: &Progress) -> Result<Vec<[usize; 2]>> {
    tiles.sort_by_cached_key(|tile| TileName::of(&tile.path).map(|name| name.place));
    let (mut numbered, mut is_labelled) = (BTreeMap::new(), true);
    for Tile { path, decoded } in &*tiles {
        let name = TileName::of(path)
            .with_context(|| format!("{} has no georeferencing, as the rest have", path.display()))?;
        ensure!(
            numbered.insert(name.place, &decoded.values).is_none(),
            "two files have the numbers of {}",
            path.display()
        );
        is_labelled &= name.is_labelled;
    }
    if let Some(tiling) = tiles.iter().find_map(|tile| tile.decoded.tiling) {
        let run = |is_reversed: bool| Run { is_reversed, overlap: tiling.shared_edges.into() };
        return Arrangement { is_swapped: false, runs: [run(false), run(tiling.from_south)] }.corners(&numbered);
    }
    if is_labelled {
        Arrangement::default().corners(&numbered)?;
    }
    let arrangement = Arrangement::of(&numbered, is_labelled)?;
    let [across, down] = arrangement.runs;
    let findings = [
        (across.is_reversed, "are counted from the east".into()),
        (down.is_reversed, "are counted from the south".into()),
        (across.overlap.max(down.overlap) > 1, format!("overlap by {} samples", across.overlap.max(down.overlap))),
    ];
    for (_, finding) in findings.into_iter().filter(|(holds, _): &(bool, String)| *holds) {
        progress.note(format!("by their edges, the tiles {finding}"));
    }
    arrangement.corners(&numbered)
}

/// `window` of tiles that each lie at their rectangle. What none covers is a void. Tiles that are `placed` must agree.
fn mosaic(parts: &[(Rect, Field)], window: Rect, placed: bool, progress: &Progress) -> Result<Field> {
    Field::from_bands((window.columns(), window.rows()), progress, |band, out| {
        out.fill(f32::NAN);
        let band = Rect { r0: window.r0 + band.r0, r1: window.r0 + band.r1, ..window };
        let (mut row, mut gaps, mut shared) = (Vec::new(), 0.0, 0usize);
        for (place, tile) in parts.iter().filter(|(place, _)| !place.clip(band).is_empty()) {
            let seen = place.clip(band);
            row.resize(seen.columns(), 0.0);
            for r in seen.r0..seen.r1 {
                tile.read_row(seen.c0 - place.c0, r - place.r0, &mut row);
                let out = &mut out[(r - band.r0) * band.columns() + seen.c0 - band.c0..][..row.len()];
                for (out, own) in out.iter_mut().zip(&row).filter(|(_, own)| !own.is_nan()) {
                    if out.is_finite() && out.min(*own) > super::voids::HIGHEST_MARK {
                        gaps += f64::from((*out - own).abs());
                        shared += 1;
                    }
                    *out = if *own <= super::voids::HIGHEST_MARK { own.max(*out) } else { *own };
                }
            }
        }
        let mean = gaps / shared.max(1) as f64;
        ensure!(
            !placed || mean <= DISAGREEMENT,
            "its files overlap and differ there by {mean:.1} on average, so they are not tiles of one terrain; put each kind in a folder of its own"
        );
        Ok(())
    })
}
