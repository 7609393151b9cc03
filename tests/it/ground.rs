//! Materials, colour ramps, light near the camera and the top view, in rendered pixels.

use crate::pictures::{bare, linear, seen};
use crate::rig::{Rig, near};
use crate::{refuse, run};
use glam::{DVec2, DVec3};
use image::{Rgb, RgbImage};
use orogen::terrain::Grid;
use serde_json::json;

fn paint(rig: &Rig, name: &str, colour: impl Fn(u32, u32) -> [u8; 3]) -> String {
    RgbImage::from_fn(64, 64, |x, y| Rgb(colour(x, y))).save(rig.path(name)).unwrap();
    rig.path(name).to_str().unwrap().into()
}

/// Level ground of one material, with this texture.
fn covered(texture: impl FnOnce(&Rig) -> String) -> Rig {
    let mut rig = bare(|_, _| 0.0);
    run!(rig, "texturing", "drape": null);
    run!(rig, "material", "name": "sand", "texture": texture(&rig), "variation": 0, "scale": 64);
    rig
}

#[test]
fn any_image_of_a_set_finds_the_others_by_each_librarys_names() {
    let sets: [[&str; 4]; 6] = [
        [
            "Rock030_2K-JPG_Color.jpg",
            "Rock030_2K-JPG_NormalGL.jpg",
            "Rock030_2K-JPG_Roughness.jpg",
            "Rock030_2K-JPG_Displacement.jpg",
        ],
        ["rough_stone_diff_2k.jpg", "rough_stone_nor_gl_2k.png", "rough_stone_rough_2k.jpg", "rough_stone_disp_2k.png"],
        ["Moss_Base_Color.png", "Moss_Normal_OpenGL.png", "Moss_Roughness.png", "Moss_Height.png"],
        ["cliff-albedo.png", "cliff-normal-ogl.png", "cliff-roughness.png", "cliff-height.png"],
        ["T_Mud_D.tga", "T_Mud_N.tga", "T_Mud_ORM.tga", "T_Mud_H.tga"],
        ["SoilBaseColor.png", "SoilNormal.png", "SoilRoughness.png", "SoilHeight.png"],
    ];
    let others = [
        "Rock030_2K-JPG_NormalDX.jpg",
        "Rock030_2K-JPG_AmbientOcclusion.jpg",
        "Rock031_2K-JPG_Color.jpg",
        "rough_stone_nor_dx_2k.png",
        "lone_normal.png",
    ];
    let mut rig = Rig::new();
    sets.as_flattened().iter().chain(&others).for_each(|name| drop(paint(&rig, name, |_, _| [128; 3])));
    let mut maps_for = |name: &str| {
        run!(rig, "material", "name": "own", "texture": rig.path(name));
        let material = rig.editor.document().look.materials.last().unwrap();
        material.images().map(|path| path.rsplit('/').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for set in sets {
        set.iter().for_each(|name| assert_eq!(maps_for(name), set, "from {name}"));
    }
    assert_eq!(maps_for(others[1]), sets[0]);
    assert_eq!([maps_for(others[2]), maps_for(others[4])], [[others[2]], [others[4]]]);
    run!(rig, "material", "name": "own", "texture": rig.path(sets[0][0]), "height_map": null);
    run!(rig, "save", "path": rig.path("a.orogen"));
    sets[0].iter().for_each(|name| std::fs::remove_file(rig.path(name)).unwrap());
    run!(rig, "open", "path": rig.path("a.orogen"));
    assert_eq!(rig.editor.document().look.assets.len(), 3);
}

#[test]
fn a_normal_map_tilts_the_light_with_green_up_or_for_directx_down() {
    for (name, north) in [("a_normal.png", 0.6), ("a_normal_dx.png", -0.6)] {
        let mut rig = covered(|rig| {
            paint(rig, name, |_, _| [128, 204, 230]);
            paint(rig, "a_color.png", |_, _| [255; 3])
        });
        run!(rig, "view", "sun": true);
        run!(rig, "sun", "azimuth": 0, "elevation": 50);
        let wanted = 0.8 * 50f64.to_radians().sin() + north * 50f64.to_radians().cos();
        near(seen(&mut rig, [[0.0, 0.0]])[0][0], wanted, 0.02);
    }
}

#[test]
fn only_a_roughness_map_adds_gloss() {
    let [plain, glossy] = ["other.png", "a_roughness.png"].map(|name| {
        let mut rig = covered(|rig| {
            paint(rig, name, |_, _| [128; 3]);
            paint(rig, "a_color.png", |_, _| [0; 3])
        });
        run!(rig, "view", "sun": true);
        run!(rig, "sun", "elevation": 90);
        seen(&mut rig, [[0.0, 0.0]])[0][0]
    });
    assert!(plain == 0.0 && glossy > 0.1, "{plain}, {glossy}");
}

#[test]
fn where_two_materials_meet_the_higher_one_shows() {
    let mut rig = covered(|rig| paint(rig, "green.png", |_, _| [0, 255, 0]));
    paint(&rig, "stone_height.png", |x, _| [if x % 32 < 16 { 255 } else { 0 }; 3]);
    let stone = paint(&rig, "stone_color.png", |_, _| [255, 0, 0]);
    run!(rig, "material", "name": "stone", "texture": stone, "scale": 8, "variation": 0, "weight": 0.5, "where": [{ "by": "height", "low": -9 }]);
    run!(rig, "texturing", "rules": true);
    ["grass", "rock", "snow"].into_iter().for_each(|name| drop(run!(rig, "remove-material", "name": name)));
    run!(rig, "view", "flat": true);
    run!(rig, "camera", "eye": [0, 20, 0], "target": [0, 0, 0]);
    let shares = |rig: &mut Rig| {
        let pixels = rig.picture([160; 2]).pixels;
        [0, 1].map(|channel| {
            pixels.iter().filter(|pixel| linear(pixel[1 - channel]) < 0.25 * linear(pixel[channel])).count() as f64
                / pixels.len() as f64
        })
    };
    // Where shuffled copies of the stone meet the higher shows, so the stone has the more.
    let [stone, green] = shares(&mut rig);
    assert!(stone > 0.4 && green > 0.1, "{stone}, {green}");
    run!(rig, "material", "name": "stone", "height_map": null);
    assert_eq!(shares(&mut rig), [0.0; 2]);
}

#[test]
fn a_ramp_gives_the_ground_its_colours_along_a_rule_and_only_where_it_applies() {
    let mut rig = Rig::shaped(Grid::metric(101, 21), |x, _| x + 50.0);
    let grey = paint(&rig, "grey.png", |_, _| [100; 3]);
    ["grass", "rock", "snow"].into_iter().for_each(|name| drop(run!(rig, "remove-material", "name": name)));
    run!(rig, "material", "name": "sand", "texture": grey);
    run!(rig, "texturing", "rules": false);
    run!(rig, "colour-ramp", "name": "a", "opacity": 1, "mottling": 0, "colours": [[1, 0, 0.8, 0], [0, 0.8, 0, 0]],
        "along": [{ "by": "height", "low": 0, "high": 80 }], "where": [{ "by": "height", "high": 90.5 }]);
    run!(rig, "export", "path": rig.path("c.png"), "map": "colour");
    let baked = image::open(rig.path("c.png")).unwrap().into_rgb8();
    for (x, wanted) in [(0, [0.8, 0.0, 0.0]), (20, [0.6, 0.2, 0.0]), (85, [0.0, 0.8, 0.0]), (95, [linear(100); 3])] {
        (0..3).for_each(|channel| near(linear(baked[(x, 10)][channel]), wanted[channel], 0.025));
    }
    refuse!(rig, "there is no material called `tar`", "colour-ramp", "name": "a", "along": [{ "by": "material", "name": "tar" }]);
    ["b", "c", "d"].into_iter().for_each(|name| drop(run!(rig, "colour-ramp", "name": name)));
    refuse!(rig, "at most 4 colour ramps", "colour-ramp", "name": "e");
}

#[test]
fn a_photograph_gives_its_colours_from_dark_to_light_and_a_strip_keeps_its_order() {
    let mut rig = Rig::new();
    let ends = |rig: &mut Rig, path: String| {
        run!(rig, "colour-ramp", "name": "a", "photograph": path);
        let colours = &rig.editor.document().look.ramps[0].colours;
        [colours[0], colours[colours.len() - 1]]
            .map(|stop| [stop[1], stop[2], stop[3]].map(|part| (255.0 * part.powf(1.0 / 2.2)).round() as u8))
    };
    let (light, dark) = ([220, 190, 140], [40, 70, 30]);
    let photograph = paint(&rig, "land.png", |x, y| if (x / 5 + y / 7) % 2 == 0 { light } else { dark });
    assert_eq!(ends(&mut rig, photograph), [dark, light]);
    RgbImage::from_fn(120, 4, |x, _| Rgb(if x < 60 { light } else { dark })).save(rig.path("strip.png")).unwrap();
    let strip = rig.path("strip.png").to_str().unwrap().to_owned();
    assert_eq!(ends(&mut rig, strip), [light, dark]);
}

#[test]
fn shade_is_blue_and_readable_by_default() {
    let mut rig = Rig::shaped(Grid::metric(201, 201), |x, _| if x < -60.0 { 60.0 } else { 0.0 });
    run!(rig, "view", "shading": "clay");
    run!(rig, "sun", "azimuth": 270, "elevation": 35);
    run!(rig, "camera", "eye": [0, 260, 0], "target": [0, 0, 0]);
    let [shade, sun] = seen(&mut rig, [[0.0, 0.0], [70.0, 0.0]]);
    assert!((0.25..0.6).contains(&(shade[1] / sun[1])), "{shade:?} beside {sun:?}");
    assert!(shade[2] / shade[0] > 1.25 * sun[2] / sun[0], "{shade:?} beside {sun:?}");
}

#[test]
fn a_small_rock_on_a_huge_terrain_casts_a_crisp_shadow_wherever_the_camera_came_from() {
    let mut rig = bare(|_, _| 0.0);
    run!(rig, "resize", "columns": 16_385, "rows": 16_385, "width": 16_384, "length": 16_384);
    let (x, z) = (3004.0, -2004.0);
    run!(rig, "stroke", "brush": "raise", "radius": 4, "strength": 8, "falloff": "constant", "points": [[x, z]]);
    run!(rig, "view", "sun": true, "occlusion": true, "quality": "low");
    run!(rig, "sun", "azimuth": 270, "elevation": 30);
    for (east, south) in [(-190.0, 70.0), (-60.0, -45.0), (0.0, 0.0)] {
        run!(rig, "camera", "eye": [x + east, 60, z + south], "target": [x + east, 0, z + south]);
        rig.picture([201; 2]);
    }
    let end = x + 3.0 + 8.0 / 30f64.to_radians().tan();
    let places = [[end - 2.0, z], [x + 9.0, z + 2.0], [end + 2.0, z], [x + 9.0, z + 5.0]];
    seen(&mut rig, places)
        .into_iter()
        .zip([0.0, 0.0, 0.5, 0.5])
        .for_each(|(found, wanted)| near(found[0], wanted, 0.02));
    let travelled = rig.picture([201; 2]);
    run!(rig, "fault", "kind": "device-lost");
    assert!(travelled == rig.picture([201; 2]));
}

#[test]
fn the_top_view_has_no_perspective_and_shows_any_rules_as_a_flat_map() {
    let mut rig =
        Rig::shaped(
            Grid::metric(201, 201),
            |x, z| if (x - 60.0).abs().max((z + 50.0).abs()) <= 20.0 { 900.0 } else { 0.0 },
        );
    run!(rig, "camera", "eye": [0, 100, 0], "mode": "top", "fov": 90);
    run!(rig, "view", "overlay": "rules", "flat": true, "where": [{ "by": "height", "low": 450 }]);
    let pixels = rig.picture([200; 2]).pixels;
    for (index, pixel) in pixels.iter().enumerate() {
        let from_tower = (DVec2::new((index % 200) as f64, (index / 200) as f64) - 99.5 - DVec2::new(60.0, -50.0))
            .abs()
            .max_element();
        if (from_tower - 20.5).abs() > 1.0 {
            let wanted = if from_tower < 20.5 { [0.6, 0.1, 0.02] } else { [0.3; 3] };
            (0..3).for_each(|channel| near(linear(pixel[channel]), wanted[channel], 0.012));
        }
    }
    let ray = rig.editor.view_state.camera.ray(DVec2::new(160.0, 50.0), DVec2::splat(200.0));
    near(
        rig.editor.pick_displayed(rig.editor.bounds(), ray).unwrap().distance(DVec3::new(60.0, 900.0, -50.0)),
        0,
        1e-6,
    );
    refuse!(rig, "needs an `outline`", "view", "where": [{ "by": "gradient" }]);
}

#[test]
fn a_driver_going_downhill_looks_at_the_horizon_and_bookmarks_follow_their_ground() {
    let mut rig = Rig::shaped(Grid::metric(101, 101), |x, z| 0.3 * z - x);
    run!(rig, "camera", "eye": [10, 99, 0], "target": [20, 0, 0], "mode": "drive");
    let camera = &rig.editor.view_state.camera;
    assert_eq!([camera.pitch, camera.roll], [0.0; 2]);
    run!(rig, "bookmark", "name": "Slope");
    run!(rig, "flip", "axis": "x");
    run!(rig, "save", "path": rig.path("a.orogen"));
    run!(rig, "open", "path": rig.path("a.orogen"));
    run!(rig, "camera");
    run!(rig, "go-to", "name": "Slope");
    let camera = &rig.editor.view_state.camera;
    assert_eq!(json!([camera.mode, camera.eye, camera.heading.round()]), json!(["drive", [-10.0, -8.5, 0.0], 270.0]));
    refuse!(rig, "there is `Slope`", "go-to", "name": "Summit");
}

#[test]
fn glaciers_cut_deep_troughs_and_leave_the_summit() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 257, "rows": 257, "width": 4000, "length": 4000);
    run!(rig, "generate", "method": "mountains", "height": 400);
    run!(rig, "add-layer", "name": "Peak", "stamp": { "size": [1500, 1500], "height": 700 });
    let (before, summit) = (rig.heights(), rig.editor.bounds().whole().high);
    run!(rig, "add-layer", "name": "Ice", "erode": { "method": "glacial" });
    let deepest =
        before.values.iter().zip(rig.heights().values).map(|(before, after)| before - after).fold(0.0, f32::max);
    assert!(deepest > 80.0, "{deepest}");
    crate::rig::near(rig.editor.bounds().whole().high, summit, 10.0);
}
