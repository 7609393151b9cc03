//! Exports for engines, put together by each importer's own rules.

use crate::rig::{Rig, near, number};
use crate::run;
use exr::prelude::read_first_flat_layer_from_file;
use glam::DVec2;
use orogen::terrain::Grid;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

const SQUARE: Grid = Grid { columns: 129, rows: 129, width: 512.0, length: 512.0 };
const OBLONG: Grid = Grid { columns: 140, rows: 100, width: 700.0, length: 300.0 };
/// The x and z of the middle of a hole, in the north-east.
const HOLE: DVec2 = DVec2::new(120.0, -90.0);

/// Resampling keeps a plane exactly, so any error is the export's.
fn plane(at: DVec2) -> f64 {
    0.3 * at.x - 0.5 * at.y + 40.0
}

/// A plane with a hole in the north-east, and snow painted around that hole.
fn terrain(grid: Grid) -> Rig {
    let mut rig = Rig::shaped(grid, |x, z| plane(DVec2::new(x, z)));
    let points = [HOLE.to_array()];
    run!(rig, "stroke", "brush": "hole", "radius": 20, "strength": 1, "points": points);
    run!(rig, "stroke", "brush": "paint", "material": "snow", "falloff": "constant", "radius": 40, "strength": 1, "points": points);
    rig
}

fn each_case(test: impl Fn(Rig, Grid, [usize; 2])) {
    for grid in [SQUARE, OBLONG] {
        for tiles in [[1, 1], [2, 2], [3, 2]] {
            println!("{grid} in {tiles:?}");
            test(terrain(grid), grid, tiles);
        }
    }
}

fn tile(rig: &Rig, stem: &str, extension: &str, tiles: [usize; 2], [x, y]: [usize; 2]) -> PathBuf {
    match tiles {
        [1, 1] => rig.path(&format!("{stem}.{extension}")),
        _ => rig.path(&format!("{stem}_x{x}_y{y}.{extension}")),
    }
}

fn places([across, down]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..across).flat_map(move |x| (0..down).map(move |y| [x, y]))
}

/// What the export says to type for one file.
fn position(told: &Value, file: &Path) -> Vec<f64> {
    let entry = told["positions"].as_array().unwrap().iter().find(|entry| entry["file"] == json!(file)).unwrap();
    serde_json::from_value(entry["position"].clone()).unwrap()
}

fn raw_levels(path: &Path) -> Vec<u16> {
    fs::read(path).unwrap().as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()
}

/// The red channel, and the width.
fn exr_values(path: &Path) -> (Vec<f32>, usize) {
    let layer = read_first_flat_layer_from_file(path).unwrap().layer_data;
    let red = layer.channel_data.list.iter().find(|channel| channel.name.eq("R")).unwrap();
    (red.sample_data.values_as_f32().collect(), layer.size.0)
}

#[track_caller]
fn check_hole(at: DVec2, is_hole: bool) {
    let distance = at.distance(HOLE);
    assert!(if is_hole { distance < 26.0 } else { distance > 14.0 }, "hole {is_hole} at {at}");
}

#[track_caller]
fn reopens(rig: &mut Rig, name: &str, grid: Grid) {
    run!(rig, "open", "path": rig.path(name));
    let shift = (grid.extent() - rig.grid().extent()) / 2.0;
    for at in [DVec2::new(-200.0, -120.0), DVec2::new(210.0, 130.0)] {
        near(rig.height(at.x + shift.x, at.y + shift.y), plane(at), 0.01);
    }
}

fn is_an_unreal_size(columns: usize, rows: usize) -> bool {
    [63, 127, 255].iter().any(|quads| (columns - 1).is_multiple_of(*quads) && (rows - 1).is_multiple_of(*quads))
}

#[test]
fn unreal_places_tile_n_at_n_widths() {
    each_case(|mut rig, grid, tiles| {
        let told = run!(rig, "export", "path": rig.path("a.png"), "engine": "unreal", "tiles": tiles);
        let cell = DVec2::new(number(&told, "x_scale"), number(&told, "y_scale")) / 100.0;
        let step = number(&told, "z_scale") / 12_800.0;
        let (width, height) = image::image_dimensions(tile(&rig, "a", "png", tiles, [0, 0])).unwrap();
        let (columns, rows) = (width as usize * tiles[0], height as usize * tiles[1]);
        assert!(is_an_unreal_size(columns, rows) && columns >= grid.columns && rows >= grid.rows);
        near((columns - 1) as f64 * cell.x, grid.width, 1e-9);
        near((rows - 1) as f64 * cell.y, grid.length, 1e-9);
        let quads = number(&told, "section_size") * number(&told, "sections_per_component").sqrt();
        assert_eq!(told["components"], json!([(columns - 1) / quads as usize, (rows - 1) / quads as usize]));
        for place in places(tiles) {
            let open = |stem: &str| image::open(tile(&rig, stem, "png", tiles, place)).unwrap();
            let heights = open("a").into_luma16();
            let weights = ["a_sand", "a_grass", "a_rock", "a_snow"].map(|stem| open(stem).into_luma8());
            let holes = open("a_holes").into_luma8();
            assert_eq!(heights.dimensions(), (width, height));
            let first = DVec2::new(place[0] as f64 * f64::from(width), place[1] as f64 * f64::from(height));
            let corner = first * cell - grid.extent() / 2.0;
            let typed = position(&told, &tile(&rig, "a", "png", tiles, place));
            near(DVec2::from_slice(&typed).distance(corner * 100.0), 0, 1e-6);
            for (c, r, level) in heights.enumerate_pixels() {
                let at = corner + DVec2::new(c.into(), r.into()) * cell;
                near((f64::from(level[0]) - 32_768.0) * step + number(&told, "z_location") / 100.0, plane(at), step);
                assert_eq!(weights.iter().map(|map| u32::from(map[(c, r)][0])).sum::<u32>(), 255);
                assert!(at.distance(HOLE) > 30.0 || weights[3][(c, r)][0] == 255);
                check_hole(at, holes[(c, r)][0] > 127);
            }
        }
        reopens(&mut rig, "a.png", grid);
    });
}

#[test]
fn unreal_gets_one_section_size_for_both_axes() {
    let mut rig = Rig::new();
    for (columns, rows) in [(4097, 65), (65, 4034), (8200, 2)] {
        run!(rig, "new", "columns": columns, "rows": rows);
        let told = run!(rig, "export", "path": rig.path("a.r16"), "engine": "unreal", "map": "mask");
        let files = told["files"].as_array().unwrap().iter().map(|file| file.as_str().unwrap());
        let sizes: Vec<Value> = files
            .filter(|file| file.ends_with(".json"))
            .map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
            .collect();
        let total = sizes.iter().map(|record| number(record, "columns") as usize).sum();
        assert!(is_an_unreal_size(total, number(&sizes[0], "rows") as usize), "{sizes:?}");
    }
}

#[test]
fn unity_sorts_tiles_by_name_from_the_south() {
    let check = |mut rig: Rig, grid: Grid, tiles: [usize; 2]| {
        // What an earlier export left would be sorted in among the new tiles.
        run!(rig, "export", "path": rig.path("a.raw"), "engine": "unity", "tiles": [4, 1]);
        let told = run!(rig, "export", "path": rig.path("a.raw"), "engine": "unity", "tiles": tiles);
        let sorted = |start: &str, extension: &str| {
            let paths = rig.path("").read_dir().unwrap().map(|entry| entry.unwrap().path());
            let named = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(start);
            let mut found: Vec<_> = paths.filter(named).filter(|path| path.extension().unwrap() == extension).collect();
            found.sort();
            found
        };
        let (files, splats, holes) = (sorted("a", "raw"), sorted("a_splat0", "png"), sorted("a_holes", "png"));
        assert_eq!([files.len(), splats.len(), holes.len()], [tiles[0] * tiles[1]; 3]);
        let side = number(&told, "resolution") as usize;
        let size = DVec2::new(number(&told, "width"), number(&told, "length"));
        let step = number(&told, "terrain_height") / 65_536.0;
        assert!((side - 1).is_power_of_two());
        for (index, [x, y]) in places(tiles).enumerate() {
            // Unity's +Z is north.
            let corner = DVec2::new(x as f64, y as f64) * size - grid.extent() / 2.0;
            let on_terrain = |share: DVec2| (corner + share * size) * DVec2::new(1.0, -1.0);
            let typed = position(&told, &files[index]);
            near(DVec2::new(typed[0], typed[2]).distance(corner), 0, 1e-9);
            let levels = raw_levels(&files[index]);
            assert_eq!(levels.len(), side * side);
            for (sample, level) in levels.into_iter().enumerate() {
                let share = DVec2::new((sample % side) as f64, (sample / side) as f64) / (side - 1) as f64;
                near(f64::from(level) * step + typed[1], plane(on_terrain(share)), step);
            }
            let splat = image::open(&splats[index]).unwrap().flipv().into_rgba8();
            let ground = image::open(&holes[index]).unwrap().flipv().into_luma8();
            assert_eq!([splat.dimensions(), ground.dimensions()], [(side as u32 - 1, side as u32 - 1); 2]);
            for (c, r, weights) in splat.enumerate_pixels() {
                let at = on_terrain((DVec2::new(c.into(), r.into()) + 0.5) / (side - 1) as f64);
                assert!(at.distance(HOLE) > 28.0 || weights.0 == [0, 0, 0, 255]);
                check_hole(at, ground[(c, r)][0] == 0);
            }
        }
        reopens(&mut rig, "a.raw", grid);
    };
    each_case(check);
    check(terrain(SQUARE), SQUARE, [12, 1]);
}

#[test]
fn terrain3d_gets_whole_regions_and_its_own_control_map() {
    each_case(|mut rig, grid, tiles| {
        let told = run!(rig, "export", "path": rig.path("a.exr"), "engine": "godot", "tiles": tiles);
        let (region, spacing) = (number(&told, "region_size"), number(&told, "vertex_spacing"));
        assert!((64.0..=2048.0).contains(&region) && (region as usize).is_power_of_two());
        let origin = DVec2::from_slice(&position(&told, &tile(&rig, "a", "exr", tiles, [0, 0])));
        assert_eq!(told["import_position"], json!(origin.to_array()));
        let mut regions = std::collections::BTreeSet::new();
        let mut farthest = DVec2::MIN;
        for place in places(tiles) {
            let path = tile(&rig, "a", "exr", tiles, place);
            let (heights, columns) = exr_values(&path);
            let (control, _) = exr_values(&tile(&rig, "a_control", "exr", tiles, place));
            let corner = DVec2::from_slice(&position(&told, &path));
            let first = corner / spacing / region;
            let count = DVec2::new(columns as f64, (heights.len() / columns) as f64) / region;
            assert!(first.abs_diff_eq(first.round(), 1e-9) && count == count.round(), "nothing is padded");
            assert!(first.min_element() >= -16.0 && (first + count).max_element() <= 16.0);
            assert!(regions.insert(first.round().as_ivec2().to_array()) && control.len() == heights.len());
            for (sample, (height, control)) in heights.into_iter().zip(control).enumerate() {
                let vertex = DVec2::new((sample % columns) as f64, (sample / columns) as f64);
                let at = corner - origin + vertex * spacing - grid.extent() / 2.0;
                farthest = farthest.max(at);
                // Past the terrain's edge the ground goes on with no cliff.
                let beyond = at.distance(grid.nearest(at));
                near(height, plane(grid.nearest(at)), 1e-3 + 0.6 * beyond);
                check_hole(at, control.to_bits() >> 2 & 1 == 1);
                assert!(at.distance(HOLE) > 30.0 || (control.to_bits() >> 27, control.to_bits() >> 14 & 255) == (3, 0));
            }
        }
        near((farthest - grid.extent() / 2.0).min_element(), 0, 1e-9);
        assert!(!told["files"].to_string().contains(".png"), "Terrain3D takes no splat map or hole map");
        reopens(&mut rig, "a.exr", grid);
    });
}

#[test]
fn terrain3d_gets_a_spacing_and_a_size_that_it_accepts() {
    let mut rig = Rig::new();
    for (columns, width) in [(200, 10.0), (200, 90_000.0), (9000, 9000.0)] {
        run!(rig, "new", "columns": columns, "rows": 2, "width": width, "length": width / (columns - 1) as f64);
        let told = run!(rig, "export", "path": rig.path("a.r16"), "engine": "godot");
        let (spacing, columns) = (number(&told, "vertex_spacing"), number(&told, "columns"));
        assert!((0.25..=100.0).contains(&spacing) && (columns - 1.0) * spacing >= width - 1e-6, "{told}");
        assert!(columns <= 32.0 * number(&told, "region_size"));
        assert_eq!(told["r16_size"], json!([told["columns"], told["rows"]]));
    }
}
