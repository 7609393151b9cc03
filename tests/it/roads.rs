//! Roads: their grade, their banks, their junctions and their routes.

use crate::allocations::allocated_by;
use crate::rig::{Rig, all_near, near, number};
use crate::{refuse, run};
use glam::Vec3Swizzles;
use orogen::terrain::Grid;
use serde_json::json;

#[test]
fn a_road_stays_smooth_and_leaves_no_trace() {
    let mut rig = Rig::rough(200, 200);
    run!(rig, "road", "name": "Pass", "points": [[-100, 10, 0], [100, 30, 0]], "width": 10, "shoulder": 20);
    run!(rig, "generate", "method": "hills", "height": 80);
    (-8..=8).for_each(|step| near(rig.height(f64::from(step) * 10.0, 2.0), 20 + step, 0.05));
    run!(rig, "road", "name": "Pass", "points": [[-100, 10, 90], [100, 30, 90]]);
    near(rig.height(0.0, 90.0), 20, 0.05);
    run!(rig, "remove-layer", "name": "Pass");
    let mut plain = Rig::rough(200, 200);
    run!(plain, "generate", "method": "hills", "height": 80);
    all_near(&rig.heights().values, &plain.heights().values, 1e-4);
}

#[test]
fn a_sloping_road_has_an_even_grade() {
    for (end, width) in [([200.0, 0.0], 12), ([160.0, 120.0], 12), ([200.0, 0.0], 40)] {
        let mut rig = Rig::new();
        run!(rig, "new", "columns": 513, "rows": 513);
        run!(rig, "road", "points": [[-end[0], 0, -end[1]], [end[0], 80, end[1]]], "width": width);
        let bed: Vec<f64> =
            (-198..=198).map(|s| f64::from(s) / 200.0).map(|t| rig.height(t * end[0], t * end[1])).collect();
        bed.windows(2).for_each(|pair| near(pair[1] - pair[0], 0.2, 0.002));
    }
}

#[test]
fn distant_roads_cost_a_brush_nothing() {
    let cost = |roads: i32| {
        let mut rig = Rig::rough(600, 600);
        for road in 0..roads {
            run!(rig, "road", "name": road.to_string(), "points": [[-400, 200 + 40 * road], [400, 200 + 40 * road]]);
        }
        run!(rig, "select-layer", "name": "Base");
        allocated_by(|| {
            for brush in ["blur", "smooth", "erode"] {
                run!(rig, "stroke", "brush": brush, "radius": 20, "strength": 0.5, "points": [[-100, -400], [100, -400]]);
            }
        })
    };
    cost(0);
    let (with_roads, without) = (cost(10), cost(0));
    assert!(with_roads < 2 * without, "{with_roads} bytes against {without}");
}

#[test]
fn a_road_is_what_its_settings_give_after_the_grid_changes() {
    for change in [
        json!({ "op": "resize", "width": 3000, "length": 4500 }),
        json!({ "op": "extend", "east": 90 }),
        json!({ "op": "crop", "west": -9, "east": 9, "north": -9, "south": 9 }),
    ] {
        let mut rig = Rig::rough(200, 200);
        run!(rig, "road", "points": [[-140, 70, 0], [190, 90, 0]], "shoulder": 20);
        rig.attempt(&change).unwrap();
        let shown = rig.heights();
        run!(rig, "road", "material": "sand");
        run!(rig, "road", "width": 9);
        run!(rig, "road", "width": 8);
        assert!(rig.heights() == shown, "{change}");
    }
}

/// The steepest grade of the ground itself along a road, in per cent.
fn ground_grade(rig: &Rig, road: &str) -> f64 {
    let line = &rig.survey(road).lines[0].points;
    let height = |index: usize| rig.editor.height(line[index].at.xz());
    let run = |index: usize| line[index..=index + 2].windows(2).map(|ends| ends[0].run_to(&ends[1])).sum::<f64>();
    (0..line.len() - 2).map(|index| 100.0 * (height(index + 2) - height(index)).abs() / run(index)).fold(0.0, f64::max)
}

#[test]
fn a_road_never_exceeds_its_grade() {
    let mut rng = fastrand::Rng::with_seed(15);
    let mut rig = Rig::rough(300, 200);
    for _ in 0..12 {
        let point = |rng: &mut fastrand::Rng, x: i32| match rng.bool() {
            true => json!([x, rng.i32(-70..70)]),
            false => json!([x, rng.i32(0..120), rng.i32(-70..70)]),
        };
        let points = [-200, -60, 70, 200].map(|x| point(&mut rng, x));
        let (limit, hug) = (rng.i32(2..20), rng.u8(..2));
        let free = run!(rig, "road", "points": points, "hug": hug, "max_grade": null);
        let limited = run!(rig, "road", "max_grade": limit);
        assert!(number(&limited, "grade") <= number(&free, "grade").min(limit.into()) + 1e-9, "{limited} {free}");
        assert!(ground_grade(&rig, "Road") <= limit.into(), "{} over {limit}", ground_grade(&rig, "Road"));
    }
}

#[test]
fn banks_stand_at_their_angles_and_the_volumes_are_true() {
    let mut rig = Rig::shaped(Grid::metric(401, 201), |_, _| 0.0);
    let fill =
        run!(rig, "road", "points": [[-250, 10, 0], [250, 10, 0]], "width": 10, "fill_angle": 45, "cut_angle": 26.565);
    all_near(&[0.0, 5.0, 9.0, 15.0, 30.0].map(|z| rig.height(0.0, z) as f32), &[10.0, 10.0, 6.0, 0.0, 0.0], 1e-3);
    near(number(&fill, "fill"), 401.0 * 200.0, 1.0);
    near(number(&fill, "cut"), 0.0, 1e-6);
    let cut = run!(rig, "road", "points": [[-250, -10, 0], [250, -10, 0]]);
    all_near(&[5.0, -15.0, 25.0].map(|z| rig.height(0.0, z) as f32), &[-10.0, -5.0, 0.0], 1e-3);
    near(number(&cut, "cut"), 401.0 * 300.0, 2.0);
}

#[test]
fn each_point_has_its_width_and_its_bank() {
    let mut rig = Rig::shaped(Grid::metric(401, 201), |_, _| 0.0);
    run!(rig, "road", "points": [[-150, 20, 0], [0, 20, 0], [150, 20, 0]], "widths": [null, 40, null], "banks": [0, 10, 0]);
    near(rig.height(0.0, 15.0) - rig.height(0.0, -15.0), 30.0 * 10f64.to_radians().tan(), 0.4);
    near(rig.height(-150.0, 3.0), 20.0, 0.05);
    assert!(rig.height(-150.0, 15.0) < 15.0);
    refuse!(rig, "each of the 2 points", "road", "points": [[0, 0], [9, 9]]);
}

#[test]
fn roads_that_cross_meet_at_one_height() {
    let mut rig = Rig::shaped(Grid::metric(801, 401), |_, _| 0.0);
    run!(rig, "road", "name": "High", "points": [[0, 0, -150], [0, 12, 150]]);
    let along = |rig: &mut Rig| (-30..30).map(|z| rig.height(0.0, z.into()) as f32).collect::<Vec<_>>();
    let before = along(&mut rig);
    let low = run!(rig, "road", "name": "Low", "points": [[-350, 0], [350, 0]], "max_grade": 8);
    all_near(&along(&mut rig), &before, 0.05);
    assert!(number(&low, "grade") > 2.0 && ground_grade(&rig, "Low") <= 8.0);
}

#[test]
fn a_route_climbs_by_switchbacks_and_follows_the_ground() {
    let mut rig = Rig::shaped(Grid::metric(401, 601), |_, z| 0.3 * z);
    let found = run!(rig, "road", "points": [[0, -250], [0, 250]], "route": true, "max_grade": 10);
    assert!((1500.0..2300.0).contains(&number(&found, "length")), "{found}");
    assert!(number(&found, "grade") <= 10.0 && ground_grade(&rig, "Road") <= 11.0, "{}", ground_grade(&rig, "Road"));
    let line = rig.survey("Road").lines.remove(0).points;
    assert!(line.iter().all(|point| (point.at.y - 0.3 * point.at.z).abs() < 6.0));
    near(line[line.len() - 1].at.y - line[0].at.y, 150.0, 1e-3);
    run!(rig, "filter", "method": "clamp", "low": -10, "high": 10);
    assert!(rig.survey("Road").length() < 900.0);
}

#[test]
fn a_route_with_no_way_is_refused() {
    let mut rig = Rig::shaped(Grid::metric(201, 201), |x, z| if x.hypot(z) < 30.0 { 90.0 } else { z.min(0.0) });
    run!(rig, "water", "on": true, "level": -50);
    let before = rig.state();
    refuse!(rig, "no way from [80, 80] to [0, 0]", "road", "points": [[80, 80], [0, 0]], "route": true);
    refuse!(rig, "under water", "road", "points": [[80, 80], [80, -90]], "route": true);
    refuse!(rig, "off the terrain", "road", "points": [[80, 80], [300, 0]], "route": true);
    assert!(rig.state() == before);
}

#[test]
fn a_grade_limit_that_moves_a_given_height_says_so() {
    let mut rig = Rig::rough(100, 100);
    run!(rig, "road", "points": [[-10, 0, 0], [10, 20, 0]], "max_grade": 5);
    assert!(rig.notes.contains("up to 9.5 m from a height that was given"), "{}", rig.notes);
    run!(rig, "road", "max_grade": 200);
    assert_eq!(rig.notes, "");
}

#[test]
fn a_road_that_is_narrower_than_a_coarse_maps_pixel_stays_whole() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 1025, "rows": 1025);
    run!(rig, "material", "name": "tar");
    run!(rig, "road", "points": [[-500, -130], [500, 170]], "width": 4, "material": "tar");
    let (terrain, look) = (rig.editor.terrain(), &rig.editor.document().look);
    let lattice = terrain.grid().lattice(16);
    let tar = orogen::view::weights::Weights::new(terrain, look)
        .at(&orogen::landform::rules::Places::lattice(terrain.grid(), 16, lattice))
        .pop()
        .unwrap();
    let widths: Vec<f32> = (3..62).map(|c| 16.0 * tar.iter().skip(c).step_by(lattice.c1).sum::<f32>()).collect();
    assert!(widths.iter().all(|width| (3.0..7.0).contains(width)), "{widths:?}");
}

#[test]
fn a_changed_road_lays_again_only_the_roads_that_it_meets() {
    let make = |width: f64| {
        let mut rig = Rig::rough(513, 513);
        run!(rig, "road", "name": "Low", "points": [[-300, -400], [300, -400]], "width": width);
        run!(rig, "road", "name": "Crossing", "points": [[0, -500], [0, -200]]);
        run!(rig, "road", "name": "Far", "points": [[-300, 400], [300, 400]]);
        rig
    };
    let mut rig = make(8.0);
    let places =
        |rig: &Rig| ["Crossing", "Far"].map(|name| std::ptr::from_ref(rig.editor.terrain().survey(name).unwrap()));
    let (_held, [crossing, far]) = (rig.editor.terrain().clone(), places(&rig));
    run!(rig, "road", "name": "Low", "width": 30);
    assert!(places(&rig)[0] != crossing && places(&rig)[1] == far);
    assert!(rig.state() == make(30.0).state());
}

#[test]
fn a_route_is_built_where_it_was_seen_and_lays_nothing_once_it_is_barred() {
    let mut rig = Rig::island(129, 3);
    run!(rig, "add-layer", "name": "Crag", "stamp": { "at": [1500, 1500], "size": [300, 300], "height": 900 });
    run!(rig, "road", "points": [[900, 500], [-300, -200]], "route": true, "max_grade": 12);
    run!(rig, "export", "path": rig.path("lines.json"), "map": "splines", "size": [513, 513]);
    let built: serde_json::Value = serde_json::from_slice(&std::fs::read(rig.path("lines.json")).unwrap()).unwrap();
    let built: Vec<glam::DVec3> = serde_json::from_value(built["splines"][0]["points"].clone()).unwrap();
    for seen in &rig.survey("Road").lines[0].points {
        assert!(built.iter().any(|point| (point.x - seen.at.x).hypot(point.z - seen.at.z) < 12.0), "{seen:?}");
    }

    run!(rig, "set-layer", "name": "Crag", "stamp": { "at": [-300, -200] });
    let barred = rig.heights();
    run!(rig, "export", "path": rig.path("heights.r32"));
    assert!(rig.notes.contains("`Road` is missing: there is no way"), "{}", rig.notes);
    run!(rig, "remove-layer", "name": "Road");
    assert!(rig.heights() == barred);
}
