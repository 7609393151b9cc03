//! Materials that rules place.

use crate::rig::{Rig, near};
use crate::{refuse, run};
use orogen::terrain::Grid;
use serde_json::json;

/// Ground that rises from 0 in the west to 100 m, and twice as steeply in the south.
fn ramp() -> Rig {
    Rig::shaped(Grid::metric(201, 101), |x, z| (x + 100.0) / 2.0 + z.max(0.0))
}

fn weights(rig: &mut Rig, name: &str) -> image::GrayImage {
    run!(rig, "export", "path": rig.path("w.png"), "map": "weights");
    image::open(rig.path(&format!("w_{name}.png"))).unwrap().into_luma8()
}

#[test]
fn rules_lay_a_material_over_the_bands_in_metres_and_degrees() {
    let mut rig = ramp();
    run!(rig, "material", "name": "moss", "where": [{ "by": "height", "low": 30, "high": 60 }, { "by": "slope", "high": 35 }]);
    let moss = weights(&mut rig, "moss");
    assert_eq!([(59, 20), (60, 20), (120, 20), (121, 20), (70, 60)].map(|at| moss[at][0]), [0, 255, 255, 0, 0]);
    run!(rig, "material", "name": "lichen", "weight": 0.4, "where": [{ "by": "material", "name": "moss" }]);
    assert_eq!(["moss", "lichen"].map(|name| weights(&mut rig, name)[(90, 20)][0]), [153, 102]);
    refuse!(rig, "must come before it", "material", "name": "moss", "where": [{ "by": "material", "name": "lichen" }]);
    refuse!(rig, "must come before it", "move-material", "name": "lichen", "to": 0);
    refuse!(rig, "reads the material `moss`", "remove-material", "name": "moss");
    refuse!(rig, "finished ground", "add-layer", "name": "L", "where": [{ "by": "material", "name": "moss" }]);
}

#[test]
fn sixteen_materials_keep_their_paint_and_their_readers_through_renaming() {
    let mut rig = ramp();
    for index in 4..16 {
        let rule = json!({ "by": "height", "low": 5 * index, "high": 5 * index + 4 });
        run!(rig, "material", "name": format!("m{index}"), "tint": [0, 0, 4 * (index / 15)], "where": [rule]);
    }
    refuse!(rig, "1 to 16", "material", "name": "more");
    run!(rig, "road", "points": [[-90, -40], [-90, 40]], "material": "m15");
    run!(rig, "stroke", "brush": "paint", "material": "m15", "radius": 5, "strength": 1, "falloff": "constant", "points": [[-70, -30]]);
    run!(rig, "rename-material", "name": "m15", "to": "last");
    refuse!(rig, "already a material", "rename-material", "name": "m4", "to": "last");
    let last = weights(&mut rig, "last");
    assert_eq!([(154, 20), (10, 50), (30, 20), (100, 20)].map(|at| last[at][0]), [255, 255, 255, 0]);
    run!(rig, "export", "path": rig.path("c.png"), "map": "colour");
    let colour = image::open(rig.path("c.png")).unwrap().into_rgb8();
    assert!(colour[(154, 20)][0] == 0 && colour[(154, 20)][2] > 60 && colour[(144, 20)].0 == [0; 3]);
    run!(rig, "camera", "mode": "top");
    let mut alone = |name: &str| {
        run!(rig, "view", "overlay": "material", "material": name);
        rig.picture([200, 120])
    };
    assert!(alone("last") != alone("m14"));
}

#[test]
fn nothing_grows_under_water_and_no_driver_is_needed() {
    let mut rig = ramp();
    run!(rig, "material", "name": "lawn", "texture": "grass", "where": [{ "by": "height", "low": 0 }]);
    run!(rig, "water", "on": true, "level": 20);
    run!(rig, "save", "path": rig.path("a.orogen"));
    rig.limited("export VK_DRIVER_FILES=/none VK_ICD_FILENAMES=/none", "convert a.orogen w.png --map weights")
        .succeeds();
    let [lawn, sand] =
        ["lawn", "sand"].map(|name| image::open(rig.path(&format!("w_{name}.png"))).unwrap().into_luma8());
    assert_eq!([lawn[(30, 20)][0], sand[(30, 20)][0], lawn[(41, 20)][0]], [0, 255, 255]);
}

#[test]
fn a_materials_rules_read_files_flow_layers_and_beds_and_stay_on_their_ground() {
    let mut rig = Rig::island(129, 1);
    run!(rig, "set-layer", "name": "Weather", "erode": { "hardness": 1, "bed_thickness": 100 });
    run!(rig, "material", "name": "ledge", "where": [{ "by": "strata" }]);
    let hard = weights(&mut rig, "ledge").iter().filter(|weight| **weight > 127).count();
    assert!((100..4000).contains(&hard), "{hard}");
    run!(rig, "remove-layer", "name": "Weather");
    run!(rig, "material", "name": "ledge", "where": [{ "by": "flow", "low": 1e5 }]);
    assert!(weights(&mut rig, "ledge").contains(&255));

    image::GrayImage::from_fn(2, 2, |x, _| [255 * x as u8].into()).save(rig.path("grey.png")).unwrap();
    run!(rig, "material", "name": "ledge", "where": [{ "by": "file", "path": rig.path("grey.png") }, { "by": "layer", "name": "Hills" }]);
    run!(rig, "rename-layer", "name": "Hills", "to": "Downs");
    refuse!(rig, "reads the layer `Downs`", "remove-layer", "name": "Downs");
    run!(rig, "crop", "west": 0);
    run!(rig, "save", "path": rig.path("a.orogen"));
    std::fs::remove_file(rig.path("grey.png")).unwrap();
    run!(rig, "open", "path": rig.path("a.orogen"));
    let ledge = weights(&mut rig, "ledge");
    near(ledge[(0, 64)][0], 127.5, 1.0);
    near(ledge[(64, 64)][0], 255, 0.0);
}

#[test]
fn any_rules_export_as_a_mask() {
    let mut rig = ramp();
    run!(rig, "road", "name": "A/B", "points": [[-90, -20], [90, -20]]);
    run!(rig, "export", "path": rig.path("m.png"), "map": "mask", "where": [{ "by": "layer", "name": "A/B" }, { "by": "height", "high": 50 }]);
    let mask = image::open(rig.path("m.png")).unwrap().into_luma8();
    assert_eq!([(50, 30), (150, 30), (50, 40)].map(|at| mask[at][0]), [255, 0, 0]);
    run!(rig, "export", "path": rig.path("m.png"), "map": "roads");
    let road = image::open(rig.path("m_A_B.png")).unwrap().into_luma8();
    assert_eq!([(150, 26), (150, 34), (150, 36)].map(|at| road[at][0]), [255, 255, 0]);
}

#[test]
fn a_thin_painted_path_keeps_its_area_and_has_no_gaps_from_afar() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 513, "rows": 513);
    run!(rig, "stroke", "brush": "paint", "material": "snow", "radius": 2, "strength": 1, "points": [[-240, -100], [240, 60]]);
    let (grid, terrain) = (rig.grid(), rig.editor.terrain());
    let weights = orogen::view::weights::Weights::new(terrain, &rig.editor.document().look);
    let snow =
        |step: usize| weights.at(&orogen::landform::rules::Places::lattice(&grid, step, grid.lattice(step))).remove(3);
    let (fine, coarse) = (snow(1), snow(16));
    crate::rig::near(256.0 * coarse.iter().sum::<f32>() / fine.iter().sum::<f32>(), 1.0, 1e-3);
    assert!((2..31).all(|column| coarse.iter().skip(column).step_by(33).sum::<f32>() > 0.1));
}
