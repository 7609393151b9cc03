//! Rendered pixels, against values worked out from the formulas.

use crate::rig::{Rig, near, number};
use crate::run;
use glam::{DVec2, DVec3};
use orogen::formats::Picture;
use orogen::terrain::Grid;

const SIDE: usize = 201;

pub fn linear(byte: u8) -> f64 {
    let value = f64::from(byte) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// White ground under no light, with nothing between it and the pixels.
pub fn bare(height: impl Fn(f64, f64) -> f64 + Sync) -> Rig {
    let mut rig = Rig::shaped(Grid::metric(201, 201), height);
    image::RgbImage::from_pixel(2, 2, image::Rgb([255; 3])).save(rig.path("white.png")).unwrap();
    run!(rig, "texturing", "drape": rig.path("white.png"), "rules": false);
    run!(rig, "view", "tone_mapping": false, "sun": false, "occlusion": false);
    run!(rig, "sun", "atmosphere": false, "colour": [1, 1, 1], "intensity": 1);
    run!(rig, "ambient", "on": false, "colour": [1, 1, 1], "intensity": 0.5);
    run!(rig, "surface", "specular": [0, 0, 0]);
    run!(rig, "sky", "haze": 0);
    run!(rig, "camera", "eye": [0, 260, 0], "target": [0, 0, 0]);
    rig
}

/// The linear colour of the ground at each x and z.
pub fn seen<const N: usize>(rig: &mut Rig, places: [[f64; 2]; N]) -> [[f64; 3]; N] {
    let picture = rig.picture([SIDE; 2]);
    places.map(|[x, z]| {
        let point = DVec3::new(x, rig.height(x, z), z);
        let pixel = rig.editor.view_state.camera.project(point, DVec2::splat(SIDE as f64)).unwrap();
        [0, 1, 2].map(|channel| linear(picture.pixels[pixel.y as usize * SIDE + pixel.x as usize][channel]))
    })
}

#[test]
fn a_lit_slope() {
    let mut rig = bare(|x, z| 0.4 * x - 0.2 * z);
    run!(rig, "view", "sun": true);
    run!(rig, "sun", "azimuth": 250, "elevation": 50);
    run!(rig, "ambient", "on": true);
    run!(rig, "surface", "ambient": [0.2, 0, 0], "diffuse": [0.5, 0.7, 0], "specular": [0, 0, 0.8], "emissive": [0.05, 0, 0], "shininess": 30);
    let (azimuth, elevation) = (250f64.to_radians(), 50f64.to_radians());
    let (normal, sun) = (
        DVec3::new(-0.4, 1.0, 0.2).normalize(),
        DVec3::new(azimuth.sin() * elevation.cos(), elevation.sin(), -azimuth.cos() * elevation.cos()),
    );
    let wanted = [
        0.05 + 0.2 * 0.5 + 0.5 * normal.dot(sun),
        0.7 * normal.dot(sun),
        0.8 * normal.dot((sun + DVec3::Y).normalize()).powi(30),
    ];
    seen(&mut rig, [[0.0, 0.0]])[0].into_iter().zip(wanted).for_each(|(found, wanted)| near(found, wanted, 0.01));
}

#[test]
fn a_point_lights_range_and_a_spots_cones() {
    let mut rig = bare(|_, _| 0.0);
    run!(rig, "light", "name": "lamp", "position": [0, 60, 0], "diffuse": [1, 1, 1], "range": 90, "attenuation": [0.5, 0.005, 0.0001]);
    let places = [0.0, 15.0, 35.0, 62.0, 72.0].map(|x| [x, 0.0]);
    let lit = |x: f64| 60.0 / x.hypot(60.0) / (0.5 + 0.005 * x.hypot(60.0) + 0.0001 * (x * x + 3600.0));
    seen(&mut rig, places)
        .into_iter()
        .zip(places)
        .for_each(|(found, [x, _])| near(found[0], if x.hypot(60.0) > 90.0 { 0.0 } else { lit(x) }, 0.015));
    run!(rig, "light", "name": "lamp", "kind": "spot", "inner": 20, "outer": 40, "falloff": 2);
    let [inner, outer] = [20f64, 40.0].map(|angle| angle.to_radians().cos());
    let cone = |x: f64| ((60.0 / x.hypot(60.0) - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2);
    seen(&mut rig, places).into_iter().zip(places).for_each(|(found, [x, _])| near(found[0], lit(x) * cone(x), 0.025));
}

#[test]
fn a_walls_shadow_is_as_long_as_the_sun_makes_it() {
    let mut rig = bare(|x, _| if (-50.0..=-40.0).contains(&x) { 30.0 } else { 0.0 });
    run!(rig, "view", "sun": true);
    run!(rig, "sun", "azimuth": 270, "elevation": 30);
    let end = -40.0 + 30.0 / 30f64.to_radians().tan();
    let [inside, edge, outside, before] =
        seen(&mut rig, [end - 6.0, end, end + 6.0, -70.0].map(|x| [x, 0.0])).map(|colour| colour[0]);
    [(inside, 0.0, 0.005), (edge, 0.25, 0.17), (outside, 0.5, 0.01), (before, 0.5, 0.01)]
        .into_iter()
        .for_each(|(found, wanted, slack)| near(found, wanted, slack));
}

#[test]
fn a_pit_is_darker_than_a_plain() {
    let mut rig = bare(|x, z| if (x - 50.0).hypot(z) < 10.0 { -12.0 } else { 0.0 });
    run!(rig, "view", "occlusion": true);
    run!(rig, "ambient", "on": true);
    let [plain, pit] = seen(&mut rig, [[-50.0, 0.0], [50.0, 0.0]]);
    near(plain[0], 0.5, 0.01);
    assert!(pit[0] < 0.3, "{pit:?}");
}

#[test]
fn bands_blend_by_height_in_linear_light() {
    let rig = Rig::shaped(Grid::metric(301, 3), |x, _| x + 150.0);
    let colours = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]];
    (0..4).for_each(|band| {
        image::RgbImage::from_pixel(3, 5, image::Rgb(colours[band])).save(rig.path(&format!("{band}.png"))).unwrap()
    });
    rig.cli("texture shape.r32 out.png --bands 0.png 1.png 2.png 3.png --validate").succeeds();
    let baked = image::open(rig.path("out.png")).unwrap().into_rgb8();
    assert_eq!(baked.dimensions(), (301, 3));
    for (x, _, pixel) in baked.enumerate_pixels() {
        let weight =
            |band: usize| (1.0 - 4.0 * ((f64::from(x) / 300.0).max(0.25) - (band + 1) as f64 / 4.0).abs()).max(0.0);
        (0..3).for_each(|channel| {
            near(
                linear(pixel[channel]),
                (0..4).map(|band| weight(band) * linear(colours[band][channel])).sum::<f64>(),
                0.006,
            )
        });
    }
}

#[test]
fn cliffs_paint_and_roads_reach_the_weight_maps() {
    let mut rig = Rig::shaped(Grid::metric(301, 201), |x, _| if x > 100.0 { 3.0 * (x - 100.0) } else { 0.0 });
    run!(rig, "material", "name": "tar");
    run!(rig, "stroke", "brush": "paint", "material": "snow", "radius": 20, "strength": 1, "falloff": "constant", "points": [[0, 0]]);
    run!(rig, "road", "points": [[-100, -90], [-100, 90]], "material": "tar");
    run!(rig, "export", "path": rig.path("w.png"), "map": "weights");
    let maps = ["sand", "grass", "rock", "snow", "tar"]
        .map(|name| image::open(rig.path(&format!("w_{name}.png"))).unwrap().into_luma8());
    assert_eq!(
        [maps[2][(255, 100)][0], maps[3][(150, 100)][0], maps[4][(50, 100)][0], maps[4][(150, 100)][0]],
        [255, 255, 255, 0]
    );
    (0..301 * 201).for_each(|index| near(maps.iter().map(|map| f64::from(map.as_raw()[index])).sum::<f64>(), 255, 3.0));
}

fn from_scratch(rig: &mut Rig, size: [usize; 2]) -> Picture {
    run!(rig, "fault", "kind": "device-lost");
    rig.picture(size)
}

#[test]
fn a_sculpted_frame_equals_one_drawn_from_scratch() {
    let (mut rng, mut rig) = (fastrand::Rng::with_seed(8), Rig::rough(700, 531));
    run!(rig, "sun", "elevation": 12);
    run!(rig, "camera", "eye": [-300, 200, 500], "target": [0, 0, 0]);
    run!(rig, "view", "quality": "medium");
    let untouched = rig.picture([320, 200]);
    for _ in 0..2 {
        for brush in ["raise", "paint", "lower", "mask", "hole", "raise", "paint", "mask", "raise"] {
            let corner = [[525.0, 597.0], [-141.0, -22.0], [rng.f64() * 400.0, rng.f64() * 400.0]][rng.usize(..3)];
            run!(rig, "stroke", "brush": brush, "material": "snow", "radius": 30, "strength": if ["raise", "lower"].contains(&brush) { 70 } else { 1 }, "points": [corner]);
            rig.picture([320, 200]);
        }
        run!(rig, "undo");
        let sculpted = rig.picture([320, 200]);
        assert!(sculpted != untouched && sculpted == from_scratch(&mut rig, [320, 200]));
    }
}

#[test]
fn only_what_changed_is_uploaded() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 4097, "rows": 4097);
    run!(rig, "view", "shading": "clay", "quality": "medium");
    run!(rig, "camera", "eye": [0, 120, 200], "target": [0, 0, 0]);
    let upload = |rig: &mut Rig| number(&run!(rig, "render", "size": [400, 300]), "upload_bytes");
    assert!(upload(&mut rig) > 1e6 && upload(&mut rig) == 0.0);
    run!(rig, "stroke", "brush": "raise", "radius": 16, "strength": 9, "points": [[0, 0]]);
    assert!((3000.0..65_536.0).contains(&upload(&mut rig)));
    run!(rig, "fault", "kind": "out-of-date");
    assert_eq!(upload(&mut rig), 0.0);
    let sculpted = rig.picture([400, 300]);
    assert!(sculpted == from_scratch(&mut rig, [400, 300]));
}

#[test]
fn each_shortage_of_gpu_memory_lowers_the_detail_and_says_so() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 16_385, "rows": 16_385);
    run!(rig, "view", "shading": "clay");
    run!(rig, "camera", "eye": [0, 30, 8000], "target": [0, 0, 7000]);
    let render = serde_json::json!({ "op": "render", "size": [700, 400], "frames": 0 });
    let mut pages = vec![number(&rig.attempt(&render).unwrap(), "pages")];
    for limit in [256, 128, 64, 32] {
        run!(rig, "fault", "kind": "out-of-memory");
        pages.push(number(&rig.attempt(&render).unwrap(), "pages"));
        assert!(rig.notes.contains(&format!("short of memory, so the detail is lowered to {limit} pages")));
        assert!(pages[pages.len() - 1] <= f64::from(limit));
    }
    assert!(pages[0] > 32.0, "{pages:?}");
    run!(rig, "fault", "kind": "out-of-memory");
    assert_eq!(number(&rig.attempt(&render).unwrap(), "pages"), pages[4]);
}

/// Ground that is pure white against the sky, at the coarsest quality.
fn in_silhouette(rig: &mut Rig, pixel_error: f64) {
    run!(rig, "view", "shading": "clay", "quality": "low", "tone_mapping": false, "pixel_error": pixel_error);
    run!(rig, "surface", "emissive": [9, 9, 9]);
    run!(rig, "sky", "haze": 0);
}

#[test]
fn a_far_spike_keeps_its_height_wherever_it_stands_and_flat_ground_is_not_refined() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 4097, "rows": 4097, "width": 4096, "length": 4096);
    in_silhouette(&mut rig, 16.0);
    run!(rig, "camera", "eye": [0, 75, 1500], "target": [0, 75, 0], "fov": 45);
    let flat = run!(rig, "render", "size": [1280, 720])["triangles"].as_f64().unwrap();
    let places = [-403.0, -197.0, 0.0, 104.0, 205.0, 411.0];
    for x in places {
        run!(rig, "stroke", "brush": "raise", "falloff": "cosine", "radius": 10, "strength": 150, "points": [[x, 7]]);
    }
    let picture = rig.picture([1280, 720]);
    let pixels_a_metre = 360.0 / 22.5_f64.to_radians().tan() / 1493.0;
    for x in places {
        let middle = (640.0 + x * pixels_a_metre) as usize;
        let is_ground = |y: &usize| (middle - 2..=middle + 2).any(|x| picture.pixels[y * 1280 + x] == [255; 4]);
        let top = 75.0 + (360.0 - (0..720).find(is_ground).unwrap() as f64) / pixels_a_metre;
        near(top * pixels_a_metre, rig.height(x, 7.0) * pixels_a_metre, 16.0);
    }
    let spiked = run!(rig, "render", "size": [1280, 720])["triangles"].as_f64().unwrap();
    assert!(spiked > flat && spiked < 1.5 * flat, "{flat}, {spiked}");
}

#[test]
fn levels_of_detail_meet_without_cracks() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 2000, "rows": 1801, "width": 100_000, "length": 100_000);
    run!(rig, "generate", "method": "ridged", "height": 9000, "roughness": 0.6);
    in_silhouette(&mut rig, 9.0);
    let places = [(0.0, 0.0, 2.0), (31_000.0, -20_000.0, 900.0), (-9000.0, 14_000.0, 5000.0)];
    for (index, (x, z, above)) in [places; 2].concat().into_iter().enumerate() {
        if index == places.len() {
            // Cliffs call for finer pieces, which meet the rest by their skirts.
            run!(rig, "filter", "method": "terrace", "step": 1500, "amount": 1);
        }
        let y = rig.height(x, z) + above;
        run!(rig, "camera", "eye": [x, y, z], "target": [x - 900.0, y - 250.0, z + 700.0]);
        let picture = rig.picture([640, 400]);
        // In each column, once the ground has begun it goes on to the bottom.
        let ground = |x: usize| (0..400).map(move |y| y * 640 + x).map(|index| picture.pixels[index] == [255; 4]);
        assert!(
            (0..640)
                .all(|x| ground(x).next_back().unwrap()
                    && ground(x).skip_while(|solid| !solid).skip(3).all(|solid| solid)),
            "{x}, {z}"
        );
    }
}

#[test]
fn modes_and_overlays_each_draw_differently_and_lights_spare_the_sky() {
    let mut rig = Rig::rough(70, 70);
    run!(rig, "erode", "method": "natural", "steps": 2);
    run!(rig, "camera", "eye": [0, 90, 200], "target": [0, 60, 0]);
    let mut pictures = vec![rig.picture([160, 100])];
    for line in [
        r#""op":"view","sun":false"#,
        r#""op":"light","name":"a","kind":"directional""#,
        r#""op":"view","overlay":"flow","contours":true,"grid":true"#,
        r#""op":"water","on":true,"level":20"#,
        r#""op":"view","mode":"wireframe""#,
        r#""op":"view","mode":"points""#,
    ] {
        rig.attempt(&serde_json::from_str(&format!("{{{line}}}")).unwrap()).unwrap();
        let picture = rig.picture([160, 100]);
        assert!(!pictures.contains(&picture), "{line}");
        pictures.push(picture);
    }
    assert!(pictures[..4].iter().all(|picture| picture.pixels[..160] == pictures[0].pixels[..160]));
}

#[test]
fn a_skybox_shows_the_face_that_the_camera_looks_at() {
    let mut rig = Rig::new();
    let faces: Vec<_> = (0..6).map(|face| rig.path(&format!("{face}.png"))).collect();
    (0..6).for_each(|face| {
        image::RgbImage::from_pixel(2, 2, image::Rgb([40 * face as u8; 3])).save(&faces[face]).unwrap()
    });
    run!(rig, "sky", "images": faces);
    run!(rig, "view", "shading": "clay");
    for (face, way) in [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::NEG_Z, DVec3::Z].into_iter().enumerate()
    {
        run!(rig, "camera", "eye": (way * 5000.0).to_array(), "target": (way * 6000.0).to_array());
        near(rig.picture([9, 9]).pixels[40][0], 40 * face as u8, 1.0);
    }
}

#[test]
fn a_panorama_has_north_in_its_middle_and_exaggeration_only_stretches_the_picture() {
    let mut rig = Rig::new();
    let panorama = image::RgbImage::from_fn(64, 32, |x, y| image::Rgb([4 * x as u8, 8 * y as u8, 0]));
    panorama.save(rig.path("all.png")).unwrap();
    run!(rig, "sky", "images": [rig.path("all.png")]);
    for (way, wanted) in [([0, 0, -1], [126, 124]), ([1, 0, 0], [190, 124]), ([-1, 1, 0], [62, 60])] {
        run!(rig, "camera", "eye": way.map(|part| 5000 * part), "target": way.map(|part| 6000 * part));
        let seen = rig.picture([9, 9]).pixels[40];
        (0..2).for_each(|channel| near(seen[channel], wanted[channel], 2.0));
    }

    let [mut low, mut tall] = [1.0, 4.0].map(|by| bare(|x, z| by * 5.0 * (x / 20.0).sin() * (z / 30.0).cos()));
    run!(low, "view", "exaggeration": 4);
    let pictures = [&mut low, &mut tall].map(|rig| {
        run!(rig, "view", "sun": true);
        run!(rig, "camera", "eye": [0, 90, 160], "target": [0, 0, 0]);
        rig.picture([120, 80]).pixels
    });
    pictures[0].as_flattened().iter().zip(pictures[1].as_flattened()).for_each(|(a, b)| near(*a, *b, 3.0));
    near(low.height(31.0, 0.0), 5.0, 0.01);
}

#[test]
fn the_drape_and_the_lights_stay_with_their_ground() {
    let mut rig = Rig::shaped(Grid::metric(101, 61), |x, z| if (x, z) == (30.0, -20.0) { 9.0 } else { 0.0 });
    let marked = |x: u32, y: u32| image::Rgb([if x.abs_diff(80) < 4 && y.abs_diff(10) < 4 { 255 } else { 0 }; 3]);
    image::RgbImage::from_fn(101, 61, marked).save(rig.path("drape.png")).unwrap();
    run!(rig, "texturing", "drape": rig.path("drape.png"));
    run!(rig, "light", "name": "lamp", "position": [30, 50, -20]);
    for line in [
        r#""op":"flip","axis":"x""#,
        r#""op":"rotate","degrees":90"#,
        r#""op":"crop","west":-5,"south":10"#,
        r#""op":"extend","north":17"#,
        r#""op":"rotate","degrees":-90"#,
        r#""op":"resize","width":500"#,
    ] {
        rig.attempt(&serde_json::from_str(&format!("{{{line}}}")).unwrap()).unwrap();
        let [x, _, z] = rig.editor.document().look.lights[0].position;
        near(rig.height(x, z), 9.0, 1e-4);
        run!(rig, "export", "path": rig.path("colour.png"), "map": "colour");
        let (colour, peak) =
            (image::open(rig.path("colour.png")).unwrap().into_luma8(), rig.grid().vertex(DVec2::new(x, z)));
        let white: Vec<_> = colour
            .enumerate_pixels()
            .filter(|pixel| pixel.2[0] > 200)
            .map(|(x, y, _)| DVec2::new(x.into(), y.into()))
            .collect();
        assert!(white.len() > 30 && white.iter().all(|pixel| pixel.distance(peak) < 5.0), "{line}");
    }
}

#[test]
fn grey_images_become_a_mask_and_weights() {
    let mut rig = Rig::shaped(Grid::metric(3, 2), |_, _| 0.0);
    image::GrayImage::from_vec(3, 2, vec![255, 0, 51, 0, 255, 0]).unwrap().save(rig.path("grey.png")).unwrap();
    run!(rig, "material", "name": "tar");
    run!(rig, "import-weights", "material": "tar", "path": rig.path("grey.png"));
    run!(rig, "export", "path": rig.path("w.png"), "map": "weights");
    let weights = image::open(rig.path("w_tar.png")).unwrap().into_luma8();
    weights.iter().zip([255, 0, 51, 0, 255, 0]).for_each(|(found, wanted)| near(*found, wanted, 2.0));
    run!(rig, "mask", "by": "file", "path": rig.path("grey.png"));
    run!(rig, "stroke", "brush": "raise", "radius": 9, "strength": 1, "falloff": "constant", "points": [[0, 0]]);
    crate::rig::all_near(&rig.heights().values, &[0.0, 1.0, 0.8, 1.0, 0.0, 1.0], 1e-3);
}

#[test]
fn the_drive_camera_stays_on_ground_that_is_being_sculpted() {
    let mut rig = Rig::shaped(Grid::metric(101, 101), |x, _| x);
    run!(rig, "camera", "eye": [10, 99, 0], "target": [20, 99, 0], "mode": "drive");
    run!(rig, "stroke", "brush": "raise", "radius": 30, "strength": 5, "falloff": "constant", "points": [[10, 0]]);
    let camera = &rig.editor.view_state.camera;
    [(camera.eye[1], 16.5), (camera.pitch, 45.0), (camera.heading, 90.0), (camera.roll, 0.0)]
        .into_iter()
        .for_each(|(found, wanted)| near(found, wanted, 1e-6));
    rig.editor.view_state.camera.travel(DVec3::new(0.0, 7.0, 500.0));
    rig.editor.settle();
    near(rig.editor.view_state.camera.eye().distance(DVec3::new(50.0, 51.5, 0.0)), 0, 1e-6);
}

#[test]
fn debug_views_show_normals_overdraw_and_what_was_relit_and_a_capture_gets_every_pass() {
    let mut rig = bare(|x, _| 0.75 * x);
    run!(rig, "view", "debug": "normals");
    seen(&mut rig, [[0.0, 0.0]])[0]
        .into_iter()
        .zip([0.2f64, 0.9, 0.5])
        .for_each(|(found, wanted)| near(found, wanted.powf(2.2), 0.01));
    run!(rig, "view", "debug": "overdraw");
    near(rig.picture([SIDE; 2]).pixels[SIDE * SIDE / 2][0], 0.3 * 255.0, 1.0);
    run!(rig, "view", "debug": "relit", "shadows": false);
    rig.picture([SIDE; 2]);
    run!(rig, "stroke", "brush": "raise", "radius": 3, "strength": 1, "points": [[-60, -60]]);
    let [beside, far] = seen(&mut rig, [[-50.0, -50.0], [40.0, 50.0]]);
    assert!(beside[0] > 0.4 && far[0] == 0.0, "{beside:?}, {far:?}");
    for is_forced in [false, true] {
        run!(rig, "view", "force_passes": is_forced);
        let passes = run!(rig, "render", "size": [SIDE, SIDE])["passes"].clone();
        assert_eq!(["gradients", "light"].map(|name| passes[name].is_number()), [is_forced; 2]);
    }
}
