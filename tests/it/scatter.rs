//! Plants and rocks: where they stand, how they are drawn, and their files.

use crate::rig::{Rig, near, number, soak};
use crate::{refuse, run};
use glam::{DVec2, DVec3, Vec3Swizzles};
use orogen::formats::model::Model;
use orogen::terrain::Grid;
use orogen::view::scatter::Shape;
use serde_json::{Value, json};

/// The table's header, and its rows.
fn table(rig: &mut Rig, engine: Option<&str>) -> (String, Vec<String>) {
    run!(rig, "export", "path": rig.path("s.csv"), "map": "scatter", "engine": engine);
    let text = std::fs::read_to_string(rig.path("s.csv")).unwrap();
    let mut lines = text.lines().map(String::from);
    (lines.next().unwrap(), lines.collect())
}

/// A row's last numbers: x, y, z, yaw, scale and up.
fn numbers(row: &str) -> [f64; 8] {
    let cells: Vec<&str> = row.split(',').collect();
    std::array::from_fn(|index| cells[cells.len() - 8 + index].parse().unwrap())
}

fn places(rig: &mut Rig, name: &str) -> Vec<DVec3> {
    let rows = table(rig, None).1;
    rows.iter().filter(|row| row.starts_with(name)).map(|row| DVec3::from_slice(&numbers(row))).collect()
}

fn least_gap(places: &[DVec3]) -> f64 {
    let gaps = (1..places.len())
        .flat_map(|index| places[..index].iter().map(move |other| other.xz().distance(places[index].xz())));
    gaps.fold(f64::MAX, f64::min)
}

#[test]
fn no_two_of_a_kind_are_nearer_than_its_spacing_and_all_stand_on_the_ground() {
    let mut rig = Rig::rough(200, 150);
    for (spacing, seed) in [(3.7, 1), (5.0, 2), (9.3, 3)] {
        run!(rig, "scatter", "name": "Pines", "spacing": spacing, "seed": seed);
        let all = places(&mut rig, "Pines");
        assert!(least_gap(&all) >= spacing);
        near(all.len() as f64 * spacing * spacing / (300.0 * 337.5), 0.66, 0.04);
        all.iter().for_each(|place| near(place.y, rig.editor.height(place.xz()), 2e-3));
    }
    run!(rig, "scatter", "name": "Oaks", "model": "broadleaf", "spacing": 9.3, "seed": 3);
    let (pines, oaks) = (places(&mut rig, "Pines"), places(&mut rig, "Oaks"));
    near(pines.len() as f64 / oaks.len() as f64, 1.0, 0.25);
    assert!(least_gap(&[pines, oaks].concat()) >= 9.3, "kinds with one pattern share its places");
}

#[test]
fn placement_is_the_same_on_every_machine_and_an_edit_changes_only_what_stands_on_it() {
    let mut rig = Rig::shaped(Grid::metric(301, 301), |x, _| x / 8.0);
    run!(rig, "scatter", "name": "Pines", "where": [{ "by": "height", "high": 10 }]);
    let before = table(&mut rig, None).1;
    assert_eq!(before.concat().bytes().map(u32::from).fold(0, orogen::base::hash), 3_432_117_466);
    assert!(before.iter().all(|row| numbers(row)[1] <= 10.0));
    run!(rig, "stroke", "brush": "raise", "radius": 30, "strength": 25, "points": [[-40, 0]]);
    let after = table(&mut rig, None).1;
    let away = |rows: &[String]| -> Vec<String> {
        rows.iter().filter(|row| (numbers(row)[0] + 40.0).hypot(numbers(row)[2]) > 32.0).cloned().collect()
    };
    assert!(away(&before) == away(&after) && after.len() < before.len() - 10);
}

#[test]
fn plants_keep_off_roads_pads_holes_and_water_and_can_be_painted() {
    let mut rig = Rig::shaped(Grid::metric(301, 301), |x, z| ((x - 80.0).hypot(z - 80.0) / 4.0).min(10.0));
    run!(rig, "add-layer", "name": "Pond", "lake": { "at": [80, 80], "level": 8 });
    run!(rig, "add-layer", "name": "Yard", "pad": { "outline": [[-110, 50], [-50, 50], [-50, 110], [-110, 110]] });
    run!(rig, "road", "points": [[-150, 0], [150, 0]], "width": 20);
    run!(rig, "stroke", "brush": "hole", "radius": 30, "strength": 1, "falloff": "constant", "points": [[80, -80]]);
    run!(rig, "scatter", "name": "Pines");
    let spots = [(80.0, 80.0, 32.0), (-80.0, 80.0, 30.0), (0.0, 0.0, 10.0), (80.0, -80.0, 29.0), (-80.0, -80.0, 20.0)];
    let taken = |rig: &mut Rig| {
        let all = places(rig, "Pines");
        spots.map(|(x, z, radius)| all.iter().any(|place| place.xz().distance(DVec2::new(x, z)) < radius))
    };
    assert_eq!(taken(&mut rig), [false, false, false, false, true]);
    run!(rig, "scatter", "name": "Pines", "in_water": true, "on_pads": true, "on_roads": true, "on_holes": true);
    let dab = json!({ "op": "stroke", "brush": "plant", "scatter": "Pines", "radius": 22, "strength": -1, "falloff": "constant", "points": [[-80, -80]] });
    rig.attempt(&dab).unwrap();
    assert_eq!(taken(&mut rig), [true, true, true, true, false]);
    run!(rig, "clear-planting", "name": "Pines");
    run!(rig, "scatter", "name": "Pines", "density": 0);
    run!(rig, "stroke", "brush": "plant", "scatter": "Pines", "radius": 22, "strength": 1, "falloff": "constant", "points": [[-80, -80]]);
    assert_eq!(taken(&mut rig), [false, false, false, false, true]);
    run!(rig, "export", "path": rig.path("d.png"), "map": "density");
    let density = image::open(rig.path("d_Pines.png")).unwrap().into_luma8();
    assert_eq!([density[(70, 70)][0], density[(10, 10)][0]], [255, 0]);
}

#[test]
fn a_table_is_in_each_engines_axes_and_keeps_names_as_text() {
    let mut rig = Rig::shaped(Grid::metric(257, 257), |x, z| x / 8.0 + z / 16.0);
    run!(rig, "scatter", "name": "=A1, \"big\"", "model": "rock", "spacing": 40);
    let (header, rows) = table(&mut rig, None);
    assert!(header.starts_with("name,x,y,z,yaw,scale") && rows[0].starts_with("\"'=A1, \"\"big\"\"\","), "{}", rows[0]);
    let [x, y, z, yaw, ..] = numbers(&rows[0]);
    for (engine, wanted) in [
        ("unreal", [100.0 * x, 100.0 * z, 100.0 * y, yaw]),
        ("unity", [x, y, -z, yaw.to_radians()]),
        ("godot", [x + 128.0, y, z + 128.0, -yaw.to_radians()]),
    ] {
        let found = numbers(&table(&mut rig, Some(engine)).1[0]);
        found.into_iter().zip(wanted).for_each(|(found, wanted)| near(found, wanted, 0.011));
    }
}

/// A `.glb` of one red triangle with a texture, which is cut out where the texture is clear.
fn leaf(change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_fn(8, 8, |x, _| [255, 0, 0, 255 * (x / 4) as u8].into())
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    let floats: [f32; 15] = [-4.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 6.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.5, 1.0];
    let body = [bytemuck::cast_slice(&floats), &png.get_ref()[..]].concat();
    let mut scene = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1], "scale": [1, 2, 1] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{ "alphaMode": "MASK", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "bufferView": 1 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 60 }, { "buffer": 0, "byteOffset": 60, "byteLength": body.len() - 60 }],
    });
    change(&mut scene);
    let mut bytes = Vec::new();
    orogen::formats::model::write_container(&mut bytes, scene, body.len(), |out| Ok(out.write_all(&body)?)).unwrap();
    bytes
}

#[test]
fn the_users_model_is_drawn_kept_and_exported() {
    let mut rig = Rig::shaped(Grid::metric(101, 101), |_, _| 0.0);
    run!(rig, "scatter", "name": "Leaves", "model": rig.write("leaf.glb", &leaf(|_| {})), "spacing": 12);
    run!(rig, "save", "path": rig.path("a.orogen"));
    std::fs::remove_file(rig.path("leaf.glb")).unwrap();
    run!(rig, "open", "path": rig.path("a.orogen"));
    run!(rig, "camera", "eye": [0, 8, 70], "target": [0, 4, 0]);
    let red = rig.picture([300, 200]).pixels.iter().filter(|[red, green, ..]| *red > 100 && *green < 60).count();
    assert!(red > 500, "{red}");
    let count = table(&mut rig, None).1.len();
    near(number(&run!(rig, "export", "path": rig.path("s.glb"), "map": "scatter"), "objects"), count as f64, 0.0);
    let model = Model::read_glb(&std::fs::read(rig.path("s.glb")).unwrap()).unwrap();
    assert_eq!((model.triangles.len(), model.images.len(), model.bounds()[1].y), (1, 1, 12.0));
}

#[test]
fn a_broken_or_huge_model_is_refused() {
    let mut rig = Rig::new();
    let before = rig.state();
    for (words, bytes) in [
        ("not a binary glTF", b"solid tree".to_vec()),
        ("cut short", leaf(|_| {})[..700].to_vec()),
        ("500000 triangles", leaf(|scene| scene["accessors"][0]["count"] = 4_000_000_000u64.into())),
        ("circle", leaf(|scene| scene["nodes"][1]["children"] = json!([0]))),
        (
            "KHR_draco_mesh_compression",
            leaf(|scene| scene["extensionsRequired"] = json!(["KHR_draco_mesh_compression"])),
        ),
        ("no triangles", leaf(|scene| scene["nodes"][1] = json!({}))),
        ("10 km", leaf(|scene| scene["nodes"][0]["scale"] = json!([1e6, 1, 1]))),
        ("its images cannot be read", leaf(|scene| scene["images"][0]["bufferView"] = 0.into())),
    ] {
        refuse!(rig, words, "scatter", "name": "Bad", "model": rig.write("bad.glb", &bytes));
    }
    refuse!(rig, "a .glb or one of", "scatter", "name": "Bad", "model": "tree.fbx");
    assert!(rig.state() == before);

    let (sound, mut rng) = (leaf(|_| {}), fastrand::Rng::with_seed(3));
    let digits: Vec<usize> = (0..sound.len()).filter(|index| sound[*index].is_ascii_digit()).collect();
    let mut accepted = 0;
    for _ in 0..3000 * soak() {
        let mut bytes = sound.clone();
        bytes[*rng.choice(&digits).unwrap()] = rng.u8(b'0'..=b'9');
        bytes[rng.usize(..sound.len())] ^= if rng.bool() { rng.u8(..) } else { 0 };
        accepted += usize::from(Shape::read_glb(&bytes).is_ok());
    }
    assert!((1..2500 * soak()).contains(&accepted), "{accepted}");
}

#[test]
fn a_forest_casts_shadows_fades_out_and_is_redrawn_only_where_it_changed() {
    let mut rig = Rig::rough(300, 200);
    run!(rig, "scatter", "name": "Pines", "spacing": 12);
    run!(rig, "camera", "eye": [0, 150, 150], "target": [0, 30, 0]);
    let first = run!(rig, "render", "size": [320, 200]);
    assert!(number(&first, "objects") > 100.0);
    assert_eq!(run!(rig, "render", "size": [320, 200])["upload_bytes"], 0);
    run!(rig, "stroke", "brush": "raise", "radius": 12, "strength": 9, "points": [[0, 0]]);
    run!(rig, "stroke", "brush": "plant", "scatter": "Pines", "radius": 30, "strength": -1, "points": [[40, 20]]);
    run!(rig, "road", "points": [[-100, 40], [0, 60]]);
    let followed = rig.picture([320, 200]);
    run!(rig, "fault", "kind": "device-lost");
    assert!(followed == rig.picture([320, 200]));
    run!(rig, "camera", "eye": [0, 3000, 3000], "target": [0, 0, 0]);
    assert_eq!(run!(rig, "render", "size": [320, 200])["objects"], 0);
    let wooded = rig.picture([320, 200]);
    run!(rig, "view", "scatter": false);
    assert!(wooded != rig.picture([320, 200]), "the ground has taken their colour");

    let mut level = Rig::shaped(Grid::metric(101, 101), |_, _| 0.0);
    run!(level, "scatter", "name": "Pines", "spacing": 20);
    run!(level, "camera", "mode": "top");
    let mut brightness = |shadows: bool| {
        run!(level, "view", "shadows": shadows);
        level.picture([300, 300]).pixels.iter().map(|pixel| f64::from(pixel[1])).sum::<f64>()
    };
    assert!(brightness(true) < 0.97 * brightness(false));
}

#[test]
fn a_baked_road_stays_clear_and_what_a_rule_reads_cannot_be_removed() {
    let mut rig = Rig::rough(200, 150);
    run!(rig, "road", "points": [[-140, 0], [140, 0]], "width": 20);
    run!(rig, "scatter", "name": "Pines", "where": [{ "by": "layer", "name": "Road", "invert": true }]);
    refuse!(rig, "a rule reads the layer `Road`", "remove-layer", "name": "Road");
    run!(rig, "scatter", "name": "Pines", "where": [{ "by": "material", "name": "snow", "invert": true }]);
    refuse!(rig, "a rule reads the material `snow`", "remove-material", "name": "snow");
    run!(rig, "bake-layer", "name": "Road");
    let all = places(&mut rig, "Pines");
    assert!(all.len() > 500 && all.iter().all(|place| place.x.abs() > 140.0 || place.z.abs() > 10.0));
    refuse!(rig, "no `tiles`", "export", "path": rig.path("s.csv"), "map": "scatter", "tiles": [2, 2]);
}
