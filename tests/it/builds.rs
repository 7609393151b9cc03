//! Outputs, builds, and terrains that are worked out a block at a time.

use crate::rig::{Rig, all_near, near};
use crate::{refuse, run};
use orogen::base::Progress;
use orogen::formats::{Import, Voids};
use orogen::landform::rules::Places;
use orogen::stack::Stream;
use orogen::terrain::{Channel, Grid, Raster, Rect, resample};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// An island with a layer of each kind.
fn level(side: usize) -> Rig {
    let mut rig = Rig::island(side, 2);
    run!(rig, "add-layer", "name": "Crag", "stamp": { "source": "mountain", "at": [900, 0], "size": [700, 700], "height": 90 });
    run!(rig, "add-layer", "name": "Soft", "filter": { "method": "blur", "radius": 12 }, "where": [{ "by": "flow", "feather": 3000 }]);
    run!(rig, "add-layer", "name": "Scree", "erode": { "method": "thermal" }, "opacity": 0.5);
    run!(rig, "add-layer", "name": "Rivers", "rivers": {});
    run!(rig, "add-layer", "name": "Yard", "pad": { "outline": [[-800, 550], [-650, 700], [-800, 850], [-950, 700]] });
    run!(rig, "road", "points": [[-1100, -300], [0, -1100], [1100, -300]], "width": 5, "material": "sand");
    run!(rig, "scatter", "name": "Pines", "spacing": 40);
    rig
}

/// Every file under `folder`, by its name.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = folder.read_dir().unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap())).collect()
}

#[test]
fn a_stream_has_no_seams_keeps_its_guide_and_gives_a_part_the_bits_of_the_whole() {
    let (rig, progress) = (level(257), Progress::default());
    let grid = Grid { columns: 1900, rows: 1900, ..rig.grid() };
    let stream =
        |block| Stream::guided(&rig.editor.document().stack, grid, [513, block], &rig.path(""), &progress).unwrap();
    let whole = stream(256);
    let terrain = whole.terrain(grid.all(), &progress).unwrap();
    let heights = terrain.surface().to_raster();

    let part = Rect { c0: 700, r0: 1000, c1: 1000, r1: 1100 };
    assert_eq!(stream(256).heights(part, &progress).unwrap().read(part), terrain.surface().read(part));

    let seamless = stream(2048).heights(grid.all(), &progress).unwrap().to_raster();
    all_near(&heights.values, &seamless.values, 2e-3);

    let guide = whole.guide().surface();
    let shrunk = resample(terrain.surface(), guide.size(), &progress).unwrap().to_raster();
    let gap = |a: &Raster, b: &Raster| {
        a.values.iter().zip(&b.values).map(|(a, b)| f64::from((a - b).abs())).sum::<f64>() / a.values.len() as f64
    };
    assert!(gap(&shrunk, &guide.to_raster()) < 1.0, "it is {} m from its guide", gap(&shrunk, &guide.to_raster()));
    let smooth = resample(guide, grid.size(), &progress).unwrap().to_raster();
    let roughness = |ground: &Raster| gap(ground, &ground.blurred([1.0; 2].into()).unwrap());
    assert!(roughness(&heights) > 1.5 * roughness(&smooth), "{} against {}", roughness(&heights), roughness(&smooth));

    // The road and the rivers are drawn at full size, and the pad is level.
    let road = terrain.survey("Road").unwrap();
    let paved: f32 = terrain.channel(Channel::Paved).unwrap().to_raster().values.iter().sum();
    near(f64::from(paved) * grid.cell().element_product() / road.length(), 5.0 + grid.cell().x, 1.0);
    let river = terrain.survey("Rivers").unwrap().lines.iter().max_by_key(|line| line.points.len()).unwrap();
    let places: Vec<_> = river.points.iter().map(|point| [point.at.x, point.at.z].into()).collect();
    let depths = Places::points(&grid, &places).depths(&terrain.water(), terrain.surface());
    assert!(depths.iter().filter(|depth| **depth > 0.0).count() * 10 > 8 * depths.len());
    assert_eq!(terrain.surface().span_in(grid.within([-860.0, 640.0].into(), [-740.0, 760.0].into())).size(), 0.0);
}

#[test]
fn a_large_build_in_tiles_is_the_same_a_tile_at_a_time() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 257, "rows": 65, "width": 8000, "length": 2000);
    run!(rig, "add-layer", "name": "Hills", "generate": { "method": "hills", "height": 300 });
    run!(rig, "add-layer", "name": "Weather", "erode": { "method": "natural" });
    run!(rig, "scatter", "name": "Pines", "spacing": 100);
    run!(rig, "engine-outputs", "engine": "unity", "size": [12_289, 2049]);
    run!(rig, "output", "name": "Unity heights", "tiles": [6, 1]);
    run!(rig, "output", "name": "Unity scatter", "tiles": [6, 1]);
    run!(rig, "save", "path": rig.path("p.orogen"));
    rig.cli("build p.orogen").succeeds();
    let whole = contents(&rig.path("unity"));
    std::fs::remove_dir_all(rig.path("unity")).unwrap();
    rig.cli("build p.orogen --tile 4x0").succeeds();
    let tile = contents(&rig.path("unity"));
    assert!(
        tile.len() >= 3 && tile.iter().all(|(name, bytes)| name.contains("_x4_y0") && whole[name] == *bytes),
        "{:?}",
        tile.keys()
    );
    rig.cli("build p.orogen --tile 6x0").fails(1, "no output has a tile x6 y0");

    whole.iter().for_each(|(name, bytes)| drop(rig.write(name, bytes)));
    run!(rig, "open", "path": rig.path("terrain.raw"));
    let table = String::from_utf8(whole["terrain-scatter.csv"].clone()).unwrap();
    assert!(table.lines().count() > 900);
    for line in table.lines().skip(1) {
        let cells: Vec<f64> = line.split(',').skip(3).map(|cell| cell.parse().unwrap()).collect();
        near(cells[1], rig.editor.height([cells[0], -cells[2]].into()), 0.02);
    }
}

#[test]
fn a_build_writes_every_output_beside_the_project_or_none() {
    let mut rig = level(129);
    refuse!(rig, "has no outputs", "build");
    refuse!(rig, "needs a `path`", "output", "name": "Slopes");
    run!(rig, "output", "name": "Heights", "path": "out/h.png", "size": [200, 200]);
    run!(rig, "output", "name": "Steep", "path": "out/steep.png", "map": "mask", "where": [{ "by": "slope", "low": 20 }]);
    run!(rig, "output", "name": "Lines", "path": "out/lines.json", "map": "splines");
    run!(rig, "output", "name": "Mesh", "path": "out/mesh.obj");
    run!(rig, "output", "name": "Heights", "size": [257, 257]);
    run!(rig, "output", "name": "Steep", "where": [{ "by": "layer", "name": "Yard" }]);
    run!(rig, "rename-layer", "name": "Yard", "to": "Court");
    refuse!(rig, "a rule reads the layer `Court`", "remove-layer", "name": "Court");
    refuse!(rig, "Unity reads .raw", "output", "name": "Heights", "engine": "unity");
    run!(rig, "remove-output", "name": "Mesh");
    run!(rig, "undo");
    run!(rig, "save", "path": rig.path("p.orogen"));
    run!(rig, "export", "path": rig.path("alone.png"), "size": [257, 257]);
    run!(rig, "open", "path": rig.path("p.orogen"));
    assert_eq!(run!(rig, "build")["files"].as_array().unwrap().len(), 4);
    let built = contents(&rig.path("out"));
    assert_eq!(built["h.png"], std::fs::read(rig.path("alone.png")).unwrap());

    run!(rig, "set-layer", "name": "Hills", "opacity": 0.5);
    run!(rig, "output", "name": "Wrong", "path": "out/wrong.png", "range": [0, 1], "size": [300, 300]);
    refuse!(rig, "in the output `Wrong`", "build");
    run!(rig, "output", "name": "Wrong", "path": "out/h.png", "range": null);
    refuse!(rig, "twice", "build");
    run!(rig, "output", "name": "Wrong", "path": "out/../out/h.png");
    refuse!(rig, "twice", "build");
    assert!(contents(&rig.path("out")) == built);
}

#[test]
fn an_outputs_rules_are_checked_and_keep_their_images() {
    let mut rig = Rig::rough(40, 30);
    let (image, mask) = (rig.path("grey.png"), rig.path("mask.r32"));
    image::GrayImage::from_pixel(4, 4, image::Luma([255])).save(&image).unwrap();
    for (rule, words) in [
        (serde_json::json!({ "by": "shape" }), "outline"),
        (serde_json::json!({ "by": "layer", "name": "Nope" }), "Nope"),
        (serde_json::json!({ "by": "material", "name": "Nope" }), "Nope"),
    ] {
        refuse!(rig, words, "output", "name": "Mask", "path": mask, "map": "mask", "where": [rule]);
    }
    run!(rig, "material", "name": "moss", "where": [{ "by": "file", "path": image }]);
    std::fs::copy(&image, rig.path("other.png")).unwrap();
    run!(rig, "output", "name": "Mask", "path": mask, "map": "mask", "where": [{ "by": "file", "path": rig.path("other.png") }, { "by": "material", "name": "moss" }]);
    run!(rig, "save", "path": rig.path("p.orogen"));
    [image, rig.path("other.png")].into_iter().for_each(|path| std::fs::remove_file(path).unwrap());
    rig.cli("build p.orogen").succeeds();
    all_near(&bytemuck::pod_collect_to_vec(&std::fs::read(mask).unwrap()), &[1.0; 40 * 30], 1e-6);
}

#[test]
fn a_kill_a_full_disk_or_a_lost_device_leaves_no_partial_build() {
    let mut rig = level(129);
    run!(rig, "output", "name": "Colour", "path": "out/colour.png", "map": "colour");
    run!(rig, "output", "name": "Heights", "path": "out/h.r32", "size": [1025, 1025], "tiles": [2, 2]);
    run!(rig, "save", "path": rig.path("p.orogen"));
    run!(rig, "build");
    let (folder, earlier) = (rig.path("out"), contents(&rig.path("out")));
    run!(rig, "set-layer", "name": "Hills", "opacity": 0.5);
    run!(rig, "save", "path": rig.path("p.orogen"));

    rig.limited("trap '' XFSZ; ulimit -f 900", "build p.orogen").fails(1, "cannot write");
    assert!(contents(&folder) == earlier);

    let mut child = rig.binary().args(["build", "p.orogen"]).spawn().unwrap();
    crate::window::wait_for("the first output to be open", || crate::rig::has_open_in(&child, &folder));
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert!(contents(&folder) == earlier);

    run!(rig, "build");
    let whole = contents(&folder);
    run!(rig, "fault", "kind": "device-lost");
    run!(rig, "build");
    assert!(whole != earlier && contents(&folder) == whole);
}

#[test]
fn each_engine_gets_its_script_and_a_manifest_in_which_names_stay_text() {
    const NAME: &str = "=\"a\", ');\nimport os #";
    let mut rig = level(129);
    run!(rig, "rename-scatter", "name": "Pines", "to": NAME);
    run!(rig, "stroke", "brush": "hole", "strength": 1, "radius": 100, "points": [[0, 0]]);
    run!(rig, "save", "path": rig.path("p.orogen"));
    for (engine, script, source) in [
        ("unreal", "orogen_import.py", "unreal.py"),
        ("unity", "OrogenImport.cs", "unity.cs"),
        ("godot", "orogen_import.gd", "godot.gd"),
        ("blender", "orogen_blender.py", "blender.py"),
    ] {
        run!(rig, "engine-outputs", "engine": engine);
        run!(rig, "build");
        let built = contents(&rig.path(engine));
        assert_eq!(built[script], std::fs::read(crate::rig::root().join("assets/engines").join(source)).unwrap());
        let manifest: Value = serde_json::from_slice(&built[&format!("terrain.{engine}.json")]).unwrap();
        assert_eq!(manifest["models"][0]["name"], NAME);
        let tile = &manifest["tiles"][0];
        let named = [&tile["heights"], &manifest["plants"], &manifest["models"][0]["file"]].into_iter();
        let named =
            named.chain(tile["weights"].as_array().unwrap()).chain((engine != "godot").then_some(&tile["holes"]));
        named.for_each(|name| assert!(built.contains_key(name.as_str().unwrap()), "{engine}: {name}"));
        assert!(built.contains_key("terrain-water.png") && built.contains_key("terrain-splines.json"));
    }
    rig.write("unity/OrogenImport.cs", b"// Mine");
    run!(rig, "build");
    assert_eq!(contents(&rig.path("unity"))["OrogenImport.cs.earlier-1"], b"// Mine");
}

#[test]
fn a_large_file_is_converted_and_previewed_in_parts() {
    const SIZE: [usize; 2] = [8400, 8001];
    let (rig, progress) = (Rig::new(), Progress::default());
    let level = |c: usize, r: usize| ((c / 3 + r * 2) % 30_000) as i16;
    let mut samples: Vec<i16> = (0..SIZE[0] * SIZE[1]).map(|index| level(index % SIZE[0], index / SIZE[0])).collect();
    rig.write(
        "big.hdr",
        b"ncols 8400\nnrows 8001\nnbits 16\npixeltype signedint\nbyteorder I\ncellsize 2\nnodata -5\n",
    );
    let import = Import::of(rig.write("big.bil", bytemuck::cast_slice(&samples)));
    assert_eq!(
        import.spool(&rig.path(""), &progress).unwrap().unwrap().grid,
        Grid { width: 16_798.0, length: 16_000.0, ..Grid::metric(8400, 8001) }
    );
    rig.cli("convert big.bil big.r32").succeeds();
    let written: Vec<f32> = bytemuck::pod_collect_to_vec(&std::fs::read(rig.path("big.r32")).unwrap());
    assert!(written.len() == samples.len() && written.iter().zip(&samples).all(|(a, b)| *a == f32::from(*b)));
    let preview = import.preview(50, &progress).unwrap();
    assert!(!preview.is_whole && preview.grid.size() == SIZE.into());
    all_near(&[preview.heights.get(0, 0), preview.heights.get(49, 0)], &[0.0, 2799.0], 0.0);

    samples[8400 * 7000] = -5;
    rig.write("big.bil", bytemuck::cast_slice(&samples));
    assert!(import.spool(&rig.path(""), &progress).unwrap().is_none(), "filling a void needs the whole map");
    assert!(
        Import { voids: Voids::Height(-1.0), ..import }
            .spool(&rig.path(""), &progress)
            .unwrap()
            .is_some_and(|spooled| spooled.span.low == -1.0)
    );
}
