//! What is written, read back by the formula of whoever will read it.

use crate::rig::{Rig, all_near, near, number};
use crate::{refuse, run};
use glam::{DVec2, DVec3};
use orogen::terrain::{Grid, height_at};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::fs;

fn levels(path: &std::path::Path) -> Vec<u16> {
    match path.extension().unwrap().to_str() {
        Some("png") => image::open(path).unwrap().into_luma16().into_vec(),
        _ => fs::read(path).unwrap().as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
    }
}

#[test]
fn every_format_reopens_as_it_was() {
    for values in [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [-400.0, -1.0, 0.0, 900.0, 0.5, 7.0], [0.0, 0.1, 0.2, 0.3, 0.4, 0.5]]
    {
        for format in ["png", "r16", "raw", "r32", "exr", "tif"] {
            let grid = Grid { columns: 3, rows: 2, width: 2.0, length: 7.0 };
            let mut rig = Rig::shaped(grid, |x, z| values[(x + 1.0) as usize + 3 * usize::from(z > 0.0)]);
            let (before, path) = (rig.heights(), rig.path(&format!("out.{format}")));
            let range = run!(rig, "export", "path": path)["range"].take();
            run!(rig, "open", "path": path);
            assert_eq!(rig.grid(), grid, "{format}");
            all_near(
                &rig.heights().values,
                &before.values,
                range[1].as_f64().map_or(0.0, |high| (high - range[0].as_f64().unwrap()) / 65_535.0),
            );
        }
    }
}

#[test]
fn fixing_one_hill_changes_only_its_pixels() {
    let mut rig = Rig::rough(90, 70);
    let path = rig.path("map.png");
    run!(rig, "export", "path": path, "range": [-10, 100]);
    let before = levels(&path);
    run!(rig, "open", "path": path);
    run!(rig, "stroke", "brush": "raise", "radius": 5, "strength": 30, "points": [[0, 0]]);
    assert_eq!(run!(rig, "export", "path": path)["range"], json!([-10.0, 100.0]));
    assert!((1..40).contains(&levels(&path).iter().zip(&before).filter(|(new, old)| new != old).count()));
    let kept = fs::read(&path).unwrap();
    refuse!(rig, "would clip", "export", "path": path, "range": [0, 10]);
    assert_eq!(fs::read(&path).unwrap(), kept);
    run!(rig, "stroke", "brush": "raise", "radius": 5, "strength": 300, "points": [[0, 0]]);
    assert_eq!(run!(rig, "export", "path": path)["range"], json!(rig.heights().span().pair()));
    assert!(rig.notes.contains("own range"));
}

#[test]
fn tiles_share_their_edges_and_join_again() {
    let mut rig = Rig::shaped(Grid::metric(5, 3), |x, z| x + 5.0 * z);
    let before = rig.heights();
    run!(rig, "export", "path": rig.path("set.png"), "tiles": [4, 2]);
    assert_eq!(run!(rig, "export", "path": rig.path("set.png"), "tiles": [2, 1])["files"].as_array().unwrap().len(), 2);
    let [west, east] = ["set_x0_y0.png", "set_x1_y0.png"].map(|name| levels(&rig.path(name)));
    assert!(west.len() == 9 && east.len() == 9 && (0..3).all(|r| west[3 * r + 2] == east[3 * r]));
    run!(rig, "open", "path": rig.path("set_x1_y0.png"), "tile_set": true);
    assert_eq!(rig.grid(), Grid::metric(5, 3));
    all_near(&rig.heights().values, &before.values, 1e-3);

    run!(rig, "open", "path": rig.path("set.png"));
    refuse!(rig, "the file that was opened", "export", "path": rig.path("set.png"), "tiles": [2, 1], "map": "slope");
    run!(rig, "export", "path": rig.path("set.png"), "tiles": [2, 1]);
    image::GrayImage::new(3, 3).save(rig.path("mixed_x0_y0.png")).unwrap();
    image::ImageBuffer::<image::Luma<u16>, _>::new(3, 3).save(rig.path("mixed_x1_y0.png")).unwrap();
    refuse!(rig, "range and depth", "open", "path": rig.path("mixed.png"));
}

#[test]
fn a_given_range_is_what_unreal_is_told() {
    let mut rig = Rig::shaped(Grid::metric(127, 127), |x, _| x);
    let told = run!(rig, "export", "path": rig.path("u.raw"), "engine": "unreal", "range": [-256, 256]);
    assert_eq!([number(&told, "z_scale"), number(&told, "z_location")], [100.0, 0.0]);
    assert_eq!(levels(&rig.path("u.raw"))[62..65], [32_640, 32_768, 32_896]);
    let sidecar: Value = serde_json::from_slice(&fs::read(rig.path("u.json")).unwrap()).unwrap();
    assert_eq!(sidecar, json!({ "width": 127, "height": 127, "bbp": 16 }));
}

#[test]
fn a_kept_range_yields_when_it_would_waste_the_bits() {
    let mut rig = Rig::new();
    let (path, out) = (rig.path("low.png"), rig.path("out.png"));
    image::ImageBuffer::from_fn(90, 70, |c, r| image::Luma([(c + r) as u16])).save(&path).unwrap();
    run!(rig, "open", "path": path, "range": [0, 8000]);
    run!(rig, "export", "path": out);
    assert_eq!(levels(&out), levels(&path), "an untouched map keeps its pixels");
    for height in [3, 200] {
        run!(rig, "open", "path": path, "range": [0, 8000]);
        run!(rig, "generate", "method": "dunes", "height": height);
        run!(rig, "export", "path": out);
        assert!(levels(&out).contains(&65_535) && rig.notes.contains("would use only"), "{}", rig.notes);
    }
}

#[test]
fn the_files_of_an_export_appear_together_or_not_at_all() {
    let rig = Rig::new();
    let paths = [rig.write("heights", b"old"), rig.path("added"), rig.path("weights")];
    let mut batch = orogen::base::files::Batch::default();
    for path in &paths {
        batch.write(path, |out| Ok(std::io::Write::write_all(out, b"new")?)).unwrap();
    }
    // No file can be renamed onto a folder, just as none can be onto a file that another program holds.
    fs::create_dir(&paths[2]).unwrap();
    assert!(batch.commit().unwrap_err().to_string().contains("weights"));
    assert_eq!(fs::read(&paths[0]).unwrap(), b"old");
    assert_eq!(rig.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn slope_and_normal_maps_of_a_plane() {
    let mut rig = Rig::shaped(Grid { length: 20.0, ..Grid::metric(70, 5) }, |x, z| x * 0.6 + z * 0.8);
    run!(rig, "export", "path": rig.path("slope.r32"), "map": "slope");
    all_near(&bytemuck::pod_collect_to_vec(&fs::read(rig.path("slope.r32")).unwrap()), &[45.0; 350], 1e-3);
    for (map, green) in [("normal", 200), ("normal-directx", 55)] {
        run!(rig, "export", "path": rig.path("normal.png"), "map": map);
        assert!(
            image::open(rig.path("normal.png")).unwrap().into_rgb8().pixels().all(|pixel| pixel.0 == [73, green, 218])
        );
    }
}

fn obj_triangles(path: &std::path::Path) -> Vec<[DVec3; 3]> {
    let text = fs::read_to_string(path).unwrap();
    let numbers = |key: &'static str| {
        text.lines().filter_map(move |line| line.strip_prefix(key)).map(|rest| {
            rest.split(' ').map(|word| word.split('/').next().unwrap().parse().unwrap()).collect::<Vec<f64>>()
        })
    };
    let vertices: Vec<DVec3> = numbers("v ").map(|xyz| DVec3::from_slice(&xyz)).collect();
    numbers("f ").map(|corners| [0, 1, 2].map(|k| vertices[corners[k] as usize - 1])).collect()
}

#[test]
fn an_adaptive_mesh_truly_stays_within_its_error() {
    let mut rig = Rig::rough(41, 1100);
    let grid = rig.grid();
    for error in [0.0, 0.3, 4.0] {
        let count = number(&run!(rig, "export", "path": rig.path("mesh.obj"), "max_error": error), "triangles");
        let (triangles, mut area) = (obj_triangles(&rig.path("mesh.obj")), 0.0);
        assert!(triangles.len() == count as usize && (count == grid.triangles() as f64) == (error == 0.0));
        for [a, b, c] in triangles {
            let (normal, flat) = ((b - a).cross(c - a), |point: DVec3| DVec2::new(point.x, point.z));
            assert!(normal.y > 0.0);
            area += normal.y / 2.0;
            let rect = grid.within(flat(a.min(b).min(c)) - 0.01, flat(a.max(b).max(c)) + 0.01);
            for at in (rect.r0..rect.r1)
                .flat_map(|r| (rect.c0..rect.c1).map(move |c| grid.position(DVec2::new(c as f64, r as f64))))
            {
                if [(a, b), (b, c), (c, a)]
                    .iter()
                    .all(|(from, to)| (at - flat(*from)).perp_dot(flat(*to - *from)) > -1e-3)
                {
                    near(
                        a.y - flat(normal).dot(at - flat(a)) / normal.y,
                        height_at(&grid, rig.editor.terrain().surface(), at).unwrap(),
                        error + 1e-3,
                    );
                }
            }
        }
        near(area, grid.width * grid.length, 1.0);
    }
}

#[test]
fn an_stl_is_a_closed_solid_with_or_without_holes() {
    let mut rig = Rig::shaped(Grid::metric(61, 41), |x, z| 10.0 + (x / 5.0).sin() * (z / 5.0).sin());
    let mut volume = |hole: bool, error: f64| {
        run!(rig, "stroke", "brush": "hole", "radius": 10, "strength": if hole { 1 } else { -1 }, "points": [[0, 0]]);
        run!(rig, "export", "path": rig.path("solid.stl"), "max_error": error);
        let (bytes, mut edges, mut volume, mut floor) =
            (fs::read(rig.path("solid.stl")).unwrap(), HashMap::new(), 0.0, 0.0f64);
        for facet in bytes[84..].chunks(50) {
            let corners: [[u32; 3]; 3] = bytemuck::pod_read_unaligned(&facet[12..48]);
            (0..3).for_each(|k| *edges.entry((corners[k], corners[(k + 1) % 3])).or_insert(0) += 1);
            let [a, b, c] = corners.map(|corner| glam::Vec3::from(corner.map(f32::from_bits)).as_dvec3());
            (volume, floor) = (volume + a.dot(b.cross(c)) / 6.0, if floor == 0.0 { a.z } else { floor.min(a.z) });
        }
        assert!(edges.iter().all(|((a, b), count)| edges.get(&(*b, *a)) == Some(count)));
        volume / (10.0 - floor)
    };
    near(volume(false, 0.1), 2400, 20.0);
    near(volume(true, 0.0), 2400 - 350, 30.0);
    near(volume(true, 0.1), 2400 - 350, 30.0);
}

#[test]
fn strips_of_an_adaptive_mesh_share_their_seams() {
    let mut rig = Rig::rough(300, 1600);
    run!(rig, "export", "path": rig.path("mesh.obj"), "max_error": 0.5);
    let (half, key) = (rig.grid().extent() / 2.0, |point: DVec3| point.to_array().map(f64::to_bits));
    let sides: Vec<_> =
        obj_triangles(&rig.path("mesh.obj")).into_iter().flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let known: std::collections::HashSet<_> = sides.iter().map(|(a, b)| (key(*a), key(*b))).collect();
    let on_border = |a: DVec3, b: DVec3| (a.x == b.x && a.x.abs() == half.x) || (a.z == b.z && a.z.abs() == half.y);
    assert!(sides.iter().all(|(a, b)| known.contains(&(key(*b), key(*a))) || on_border(*a, *b)));
}

#[test]
fn a_glb_holds_its_mesh_and_its_colour() {
    let mut rig = Rig::rough(20, 10);
    run!(rig, "export", "path": rig.path("mesh.glb"));
    let bytes = fs::read(rig.path("mesh.glb")).unwrap();
    let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let scene: Value = serde_json::from_slice(&bytes[20..20 + word(12)]).unwrap();
    assert_eq!(
        (word(8), &scene["accessors"][0]["count"], &scene["accessors"][3]["count"]),
        (bytes.len(), &json!(200), &json!(19 * 9 * 6))
    );
    let colour = &bytes[28 + word(12) + number(&scene["bufferViews"][2], "byteOffset") as usize..];
    assert_eq!(image::load_from_memory(colour).unwrap().width(), 512);
}

#[test]
fn a_file_that_the_user_did_not_name_is_replaced_only_if_an_export_made_it() {
    let mut rig = Rig::rough(20, 20);
    run!(rig, "export", "path": rig.path("alps_snow.png"));
    let theirs = [fs::read(rig.path("alps_snow.png")).unwrap(), b"{\"mine\":1}".into()];
    rig.write("alps.r16.json", &theirs[1]);
    refuse!(rig, "alps_snow.png, which holds something else", "export", "path": rig.path("alps.png"), "engine": "unreal");
    refuse!(rig, "alps.r16.json, which holds something else", "export", "path": rig.path("alps.r16"));
    assert_eq!(["alps_snow.png", "alps.r16.json"].map(|name| fs::read(rig.path(name)).unwrap()), theirs);
    assert!(!rig.path("alps.png").exists() && !rig.path("alps.r16").exists());

    let has_holes = |rig: &mut Rig| {
        run!(rig, "export", "path": rig.path("hills.png"), "engine": "unreal");
        levels(&rig.path("hills_holes.png")).contains(&65_535)
    };
    run!(rig, "stroke", "brush": "hole", "radius": 8, "strength": 1, "points": [[0, 0]]);
    assert!(has_holes(&mut rig));
    run!(rig, "undo");
    assert!(!has_holes(&mut rig));
}
