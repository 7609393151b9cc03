//! Lakes and rivers.

use crate::rig::{Rig, near, number};
use crate::{refuse, run};
use glam::{DVec2, Vec3Swizzles};
use orogen::terrain::{Channel, Grid};

#[test]
fn a_river_only_runs_downhill() {
    let mut rig = Rig::shaped(Grid::metric(241, 61), |x, _| 0.1 * x + 8.0 * (x / 12.0).sin());
    run!(rig, "road", "kind": "river", "name": "Brook", "points": [[-110, 0], [20, 0], [110, 0]]);
    let bed: Vec<f64> = (-105..105).map(|x| rig.height(x.into(), 0.0)).collect();
    assert!(bed.windows(2).all(|pair| pair[0] <= pair[1] + 1e-4) && bed[0] < bed[200] - 5.0);
}

/// Two bowls in a plain at 20 m. The western one has a notch at 14 m, to the border.
fn bowls() -> Rig {
    Rig::shaped(Grid::metric(301, 151), |x, z| {
        let notch = if x < -70.0 && z.abs() < 3.0 { 14.0 } else { 20.0 };
        ((x.abs() - 70.0).hypot(z) / 2.0).min(notch)
    })
}

#[test]
fn a_lake_is_level_and_ends_at_its_shore() {
    let mut rig = bowls();
    let ground = rig.heights();
    near(number(&run!(rig, "add-layer", "name": "Tarn", "lake": { "at": [-60, 4] }), "level"), 14.0, 0.0);
    for level in [14.0, 9.5] {
        for (at, height) in rig.grid().positions(rig.grid().all()).zip(&ground.values) {
            let wanted = level - f64::from(*height);
            match at.x < 0.0 && wanted > 0.0 {
                true => near(rig.depth(at), wanted, 1e-5),
                false => assert!(rig.depth(at) <= 0.0, "{at}"),
            }
        }
        let shores = rig.survey("Tarn").lines;
        assert_eq!(shores.len(), 1);
        for point in &shores[0].points {
            near(point.at.xz().distance(DVec2::new(-70.0, 0.0)), 2.0 * level, if level < 14.0 { 0.05 } else { 1.0 });
        }
        run!(rig, "set-layer", "name": "Tarn", "lake": { "level": 9.5 });
    }
    assert!(rig.heights() == ground);
    run!(rig, "stroke", "brush": "raise", "radius": 5, "strength": 4, "points": [[-70, 0]]);
    near(rig.depth(DVec2::new(-70.0, 0.0)), 5.5, 1e-5);
}

#[test]
fn a_lake_that_cannot_be_is_refused() {
    let mut rig = Rig::shaped(Grid::metric(201, 201), |x, z| 50.0 - x.hypot(z) / 2.0);
    run!(rig, "water", "on": true, "level": 0);
    let before = rig.state();
    refuse!(rig, "not in a hollow", "add-layer", "name": "L", "lake": { "at": [0, 0] });
    refuse!(rig, "summit", "add-layer", "name": "L", "lake": { "at": [0, 0], "dam": 30 });
    refuse!(rig, "not below", "add-layer", "name": "L", "lake": { "at": [0, 0], "level": 20 });
    refuse!(rig, "off the terrain", "add-layer", "name": "L", "lake": { "at": [900, 0] });
    refuse!(rig, "in the sea", "add-layer", "name": "L", "lake": { "at": [95, 95] });
    assert!(rig.state() == before);
}

#[test]
fn a_dam_holds_a_lake_in_a_valley_and_its_river_runs_on_from_it() {
    let mut rig = Rig::shaped(Grid::metric(301, 601), |x, z| 0.4 * x.abs() - 0.05 * z);
    let lake = run!(rig, "add-layer", "name": "Tarn", "lake": { "at": [0, -60], "dam": 100 });
    near(number(&lake, "level"), 10.0, 1e-4);
    assert!(rig.depth(DVec2::new(0.0, 150.0)) < -1.0 && rig.survey("Tarn").fill > 0.0);
    run!(rig, "add-layer", "name": "Rivers", "rivers": { "catchment": 20_000 });
    let river = rig.survey("Rivers").lines.remove(0).points;
    let through: Vec<f64> =
        river.iter().filter(|point| (point.at.z + 60.0).abs() < 50.0).map(|point| point.at.y).collect();
    assert!(through.len() > 20 && through.iter().all(|level| *level == 10.0), "{through:?}");
    near(river[river.len() - 1].at.z, 300.0, 1.0);
    run!(rig, "select-layer", "name": "Base");
    run!(rig, "stroke", "brush": "lower", "radius": 20, "strength": 8, "points": [[0, -175]]);
    assert!(rig.depth(DVec2::new(0.0, -175.0)) > 9.0, "a hollow upstream is part of the lake");
    run!(rig, "filter", "method": "offset", "offset": 25);
    near(rig.survey("Tarn").lake_level().unwrap(), 35.0, 1e-4);
}

#[test]
fn a_rivers_surface_never_climbs_and_it_widens_on_its_way_to_the_sea() {
    for seed in 1..=3 {
        let mut rig = Rig::island(513, seed);
        run!(rig, "add-layer", "name": "Rivers", "rivers": { "catchment": 150_000, "width": 30 });
        let rivers = rig.survey("Rivers").lines;
        assert!(rivers.len() >= 8);
        let terrain = rig.editor.terrain();
        let current = |at: DVec2| {
            let part = |channel| orogen::terrain::height_near(terrain.grid(), &terrain.channel_or_zeros(channel), at);
            DVec2::new(part(Channel::CurrentEast), part(Channel::CurrentSouth))
        };
        let (mut pieces, mut backwards, mut dry) = (0, 0, 0);
        for river in rivers.iter().map(|river| &river.points) {
            assert!(river.windows(2).all(|ends| ends[1].at.y <= ends[0].at.y));
            let (spring, mouth) = (river[0], river[river.len() - 1]);
            let joins = |other: &orogen::terrain::Line| {
                other.points[..other.points.len() - 1].iter().any(|point| point.at == mouth.at)
            };
            let is_on_the_border = mouth.at.xz().abs().max_element() > 1990.0;
            assert!(mouth.at.y <= 0.0 || rivers.iter().any(joins) || is_on_the_border, "{mouth:?}");
            assert!(mouth.width > spring.width && mouth.at.y > -2.0);
            for ends in river.windows(2).skip(8) {
                pieces += 1;
                dry += usize::from(rig.depth(ends[0].at.xz()) <= 0.0);
                backwards += usize::from(current(ends[0].at.xz()).dot((ends[1].at - ends[0].at).xz()) < 0.0);
            }
        }
        assert!(dry * 100 < pieces && backwards * 100 < pieces, "{dry} and {backwards} of {pieces}");
    }
}

#[test]
fn a_drawn_river_holds_water_on_a_hillside_and_has_a_width_for_each_point() {
    let mut rig = Rig::shaped(Grid::metric(301, 121), |x, z| 0.2 * z - 0.01 * x);
    run!(rig, "road", "kind": "river", "points": [[-120, 0], [120, 0]], "widths": [6, 30]);
    let surface = |rig: &mut Rig, x: f64| rig.depth(DVec2::new(x, 0.0)) + rig.height(x, 0.0);
    let levels: Vec<f64> = (-120..=120).map(|x| surface(&mut rig, x.into())).collect();
    assert!(levels.windows(2).all(|pair| pair[1] <= pair[0] + 1e-5));
    for (x, width) in [(-100.0, 8.0), (100.0, 28.0)] {
        near(rig.depth(DVec2::new(x, 0.0)), 1.5, 1e-3);
        near((-60..=60).filter(|z| rig.depth(DVec2::new(x, f64::from(*z))) > 0.0).count() as f64, width, 1.5);
        assert!(rig.height(x, -width / 2.0 - 1.0) > surface(&mut rig, x), "a levee holds it");
    }
}

#[test]
fn rules_read_the_water_and_its_shore() {
    let mut rig = bowls();
    run!(rig, "add-layer", "name": "Tarn", "lake": { "at": [-70, 0], "level": 10 });
    run!(rig, "add-layer", "name": "Beach", "filter": { "method": "offset", "offset": 1 }, "where": [{ "by": "water", "low": -2, "high": 0 }]);
    let raised = [(-70.0, 10.0), (-70.0, 22.0), (-70.0, 30.0), (70.0, 22.0)].map(|(x, z)| rig.height(x, z) - z / 2.0);
    assert_eq!(raised, [0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn water_exports_as_maps_and_lines_and_is_drawn_at_its_own_level() {
    let mut rig = bowls();
    run!(rig, "camera", "mode": "top");
    let dry = rig.picture([300, 150]);
    run!(rig, "add-layer", "name": "Tarn", "lake": { "at": [-70, 0], "level": 10 });
    let wet = rig.picture([300, 150]);
    let differs =
        |x: usize| dry.pixels[75 * 300 + x].iter().zip(wet.pixels[75 * 300 + x]).any(|(a, b)| a.abs_diff(b) > 20);
    assert_eq!([differs(90), differs(210)], [true, false]);
    run!(rig, "road", "kind": "river", "name": "Beck", "points": [[0, 20, -60], [0, 19, 60]]);

    run!(rig, "export", "path": rig.path("depth.r32"), "map": "water");
    let depths: Vec<f32> = bytemuck::pod_collect_to_vec(&std::fs::read(rig.path("depth.r32")).unwrap());
    assert_eq!([80, 90, 101, 220].map(|c| depths[75 * 301 + c]), [10.0, 5.0, 0.0, 0.0]);
    let mut pixel = |map: &str, at: (u32, u32)| {
        run!(rig, "export", "path": rig.path("map.png"), "map": map);
        image::open(rig.path("map.png")).unwrap().into_rgb8()[at].0
    };
    assert_eq!([pixel("water-mask", (90, 75)), pixel("water-mask", (220, 75))], [[255; 3], [0; 3]]);
    assert!(matches!(pixel("current", (150, 75)), [128, 0, 10..=99]) && pixel("current", (90, 75)) == [128, 128, 0]);

    run!(rig, "export", "path": rig.path("lines.json"), "map": "splines", "engine": "unreal");
    let lines: serde_json::Value = serde_json::from_slice(&std::fs::read(rig.path("lines.json")).unwrap()).unwrap();
    let [lake, river] = [&lines["splines"][0], &lines["splines"][1]];
    assert!(
        lake["name"] == "Tarn" && lake["level"] == 1000.0 && river["kind"] == "river" && river["widths"][0] == 800.0
    );
    assert_eq!(river["points"][0], serde_json::json!([0.0, -6000.0, 1950.0]));
    run!(rig, "export", "path": rig.path("lines.csv"), "map": "splines");
    assert!(
        std::fs::read_to_string(rig.path("lines.csv"))
            .unwrap()
            .contains(",Beck,river,1,0.0000,19.5000,-60.0000,8.0000,")
    );
}

#[test]
fn a_river_runs_on_to_the_coast_from_a_hollow_below_the_sea() {
    let grid = orogen::terrain::Grid::metric(257, 257);
    let mut rig =
        Rig::shaped(grid, |x, z| (100.0 - z) / 20.0 + x.abs() / 8.0 - 12.0 * (-(x * x + z * z) / 400.0).exp());
    run!(rig, "water", "on": true, "level": 0);
    run!(rig, "add-layer", "name": "Rivers", "rivers": { "catchment": 3000 });
    let survey = rig.survey("Rivers");
    let is_through =
        |line: &orogen::terrain::Line| line.points[0].at.z < -40.0 && line.points.last().unwrap().at.z > 90.0;
    assert!(survey.lines.iter().any(is_through));
}
