//! Grids, picking and brushes, against plain slow versions of their formulas.

use crate::rig::{Rig, all_near, near, number};
use crate::{refuse, run};
use fastrand::Rng;
use glam::{DVec2, DVec3};
use orogen::terrain::{Grid, Raster};
use serde_json::json;

const SIZES: [(usize, usize); 6] = [(2, 2), (2, 131), (64, 65), (129, 63), (193, 70), (150, 257)];

fn place(grid: &Grid, index: usize) -> DVec2 {
    let (c, r) = ((index % grid.columns) as f64, (index / grid.columns) as f64);
    DVec2::new(
        -grid.width / 2.0 + c * grid.width / (grid.columns - 1) as f64,
        -grid.length / 2.0 + r * grid.length / (grid.rows - 1) as f64,
    )
}

/// Somewhere on or a little off the terrain, and often on a tile's seam or the border.
fn somewhere(rng: &mut Rng, grid: &Grid) -> DVec2 {
    let mut along = |last: f64| {
        if rng.bool() {
            (rng.f64() * 1.2 - 0.1) * last
        } else {
            (rng.usize(..5) as f64 * 64.0).min(last) + rng.f64() - 0.5
        }
    };
    grid.position(DVec2::new(along(grid.last().x), along(grid.last().y)))
}

#[test]
fn basic_brushes_follow_their_formulas_and_undo_exactly() {
    let mut rng = Rng::with_seed(1);
    for (columns, rows) in SIZES {
        let mut rig = Rig::rough(columns, rows);
        let (grid, mut states) = (rig.grid(), vec![rig.heights()]);
        for _ in 0..40 {
            let (brush, falloff) =
                (["raise", "lower", "smooth", "extrude"][rng.usize(..4)], ["cosine", "constant"][rng.usize(..2)]);
            let (centre, radius, strength, pressure) =
                (somewhere(&mut rng, &grid), 0.5 + rng.f64().powi(2) * 200.0, rng.f64() * 2.0 - 1.0, rng.f64());
            run!(rig, "stroke", "brush": brush, "falloff": falloff, "radius": radius, "strength": strength, "points": [[centre.x, centre.y, pressure]]);
            let (before, after) = (&states[states.len() - 1].values, rig.heights());
            let distance = |index: usize| place(&grid, index).distance(centre);
            let touched: Vec<f64> =
                (0..before.len()).filter(|&index| distance(index) < radius).map(|index| before[index].into()).collect();
            let mean = touched.iter().sum::<f64>() / touched.len() as f64;
            for (index, (&old, &new)) in before.iter().zip(&after.values).enumerate() {
                if distance(index) >= radius {
                    assert_eq!(old.to_bits(), new.to_bits());
                    continue;
                }
                let weight = strength
                    * pressure
                    * if falloff == "cosine" {
                        (std::f64::consts::FRAC_PI_2 * distance(index) / radius).cos()
                    } else {
                        1.0
                    };
                let change = match brush {
                    "raise" => weight,
                    "lower" => -weight,
                    "smooth" => weight * (mean - f64::from(old)),
                    _ => -weight * (mean - f64::from(old)),
                };
                near(new, f64::from(old) + change, 1e-6 * (60.0 + mean.abs() + f64::from(old.abs())));
            }
            let info = run!(rig, "info");
            assert_eq!([number(&info, "min"), number(&info, "max")], after.span().pair());
            states.push(after);
        }
        for (op, order) in [("undo", states.iter().rev().collect::<Vec<_>>()), ("redo", states.iter().collect())] {
            for state in &order[1..] {
                run!(rig, op);
                assert_eq!(&&rig.heights(), state);
            }
        }
    }
}

fn slow_pick(grid: &Grid, heights: &Raster, origin: DVec3, direction: DVec3) -> Option<DVec3> {
    let vertex = |index: usize| DVec3::new(place(grid, index).x, heights.values[index].into(), place(grid, index).y);
    let cells = (0..heights.values.len() - grid.columns).filter(|index| index % grid.columns + 1 < grid.columns);
    let triangles = cells.flat_map(|i| [[i + grid.columns, i + 1, i], [i + grid.columns + 1, i + 1, i + grid.columns]]);
    let distance = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(vertex);
        let [u, v, t] = (glam::DMat3::from_cols(b - a, c - a, -direction).inverse() * (origin - a)).to_array();
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some(t)
    };
    triangles.filter_map(distance).min_by(f64::total_cmp).map(|t| origin + direction * t)
}

#[test]
fn picks_and_heights_match_a_search_of_every_triangle() {
    let (mut rng, mut outcomes) = (Rng::with_seed(2), [0; 2]);
    for (columns, rows) in SIZES {
        let mut rig = Rig::rough(columns, rows);
        let (grid, heights) = (rig.grid(), rig.heights());
        for _ in 0..80 {
            let (from, to) = (somewhere(&mut rng, &grid), somewhere(&mut rng, &grid));
            let target = DVec3::new(to.x, rng.f64() * 60.0, to.y);
            let direction = target - DVec3::new(from.x, target.y + [0.01, -20.0, 300.0][rng.usize(..3)], from.y);
            let origin = target - direction * [1.0, 1e4][rng.usize(..2)];
            let found: Option<[f64; 3]> = serde_json::from_value(
                run!(rig, "pick", "origin": origin.to_array(), "direction": direction.to_array())["point"].take(),
            )
            .unwrap();
            let wanted = slow_pick(&grid, &heights, origin, direction);
            assert_eq!(found.is_some(), wanted.is_some(), "{origin} {direction}");
            found.zip(wanted).into_iter().for_each(|(found, wanted)| near(wanted.distance(found.into()), 0, 1e-5));
            outcomes[usize::from(found.is_some())] += 1;

            let below = slow_pick(&grid, &heights, DVec3::new(to.x, 1000.0, to.y), DVec3::NEG_Y);
            let height = run!(rig, "height", "at": to.to_array())["height"].as_f64();
            assert_eq!(height.is_some(), below.is_some());
            height.zip(below).into_iter().for_each(|(height, below)| near(height, below.y, 1e-8));
        }
        for index in [0, grid.columns - 1, grid.vertices() / 2, grid.vertices() - 1] {
            let at = place(&grid, index);
            near(
                run!(rig, "pick", "origin": [at.x, 99, at.y], "direction": [0, -1, 0])["point"][1].as_f64().unwrap(),
                heights.values[index],
                1e-8,
            );
        }
    }
    assert!(outcomes.iter().all(|count| *count > 30), "{outcomes:?}");
}

#[test]
fn a_stroke_does_not_depend_on_how_its_path_is_cut() {
    let [mut whole, mut cut] = [(); 2].map(|()| Rig::rough(200, 90));
    let points: Vec<[f64; 2]> = (0..=64).map(|step| [-128.0 + 4.0 * f64::from(step), 0.0]).collect();
    let dabs = [(&mut whole, json!([points[0], points[64]])), (&mut cut, json!(points))].map(|(rig, points)| {
        number(&run!(rig, "stroke", "brush": "raise", "radius": 20, "strength": 1, "points": points), "dabs")
    });
    assert_eq!(dabs, [65.0; 2]);
    assert_eq!(whole.heights(), cut.heights());
    assert_eq!(
        run!(cut, "stroke", "brush": "raise", "radius": 0.01, "strength": 1, "points": [[0, 0], [7.6, 0]])["dabs"],
        11,
        "a step is half a cell at least"
    );
}

#[test]
fn a_live_stroke_equals_its_script_for_every_brush() {
    for brush in orogen::sculpt::Brush::ALL {
        let [mut live, mut scripted] = [(); 2].map(|()| Rig::rough(140, 100));
        for rig in [&mut live, &mut scripted] {
            run!(rig, "scatter", "name": "Pines");
        }
        let mut line = json!({ "scatter": "Pines", "brush": brush, "radius": 30, "strength": 0.5, "jitter": 0.3, "stabiliser": 0.2, "symmetry": "x", "source": [20, 20], "material": "rock", "points": [[-60, -40]] });
        let before = live.state();
        live.editor.begin_stroke(serde_json::from_value(line.clone()).unwrap());
        for point in [[-20.0, 0.0], [40.0, 10.0]] {
            live.editor.extend_stroke(point.into());
            live.editor.hold_stroke(2);
            live.editor.apply_stroke();
        }
        live.editor.end_stroke();
        crate::rig::merge(
            &mut line,
            json!({ "op": "stroke", "points": [[-60, -40], [-20, 0], [40, 10]], "holds": [[1, 2], [2, 2]] }),
        );
        scripted.attempt(&line).unwrap();
        assert!(live.state() == scripted.state() && live.state() != before, "{brush:?}");
        run!(live, "undo");
        assert!(live.state() == before, "{brush:?}");
    }
}

#[test]
fn grids_over_a_limit_shrink_in_proportion() {
    let mut rig = Rig::new();
    let info = run!(rig, "new", "columns": 1000, "rows": 500, "max_triangles": 65_533);
    assert_eq!(["columns", "rows", "width", "length"].map(|name| number(&info, name)), [256.0, 128.0, 999.0, 499.0]);
    assert!(rig.notes.contains("shrank"));
    let info = run!(rig, "new", "columns": 200_000, "rows": 100_000);
    assert_eq!(["columns", "rows"].map(|name| number(&info, name)), [65_537.0, 32_769.0]);
    run!(rig, "stroke", "brush": "raise", "radius": 100, "strength": 1e9, "points": [[0, 0]]);
    assert_eq!(run!(rig, "info")["max"], 100_000.0);
    refuse!(rig, "at least 2", "new", "columns": 1, "rows": 5);
}

#[test]
fn resampling_and_blurring_keep_a_plane() {
    let plane = |x: f64, z: f64| 0.3 * x - 0.2 * z;
    let mut rig = Rig::shaped(Grid::metric(150, 131), plane);
    let check = |rig: &Rig| {
        let grid = rig.grid();
        let wanted: Vec<f32> =
            (0..grid.vertices()).map(|index| plane(place(&grid, index).x, place(&grid, index).y) as f32).collect();
        all_near(&rig.heights().values, &wanted, 2e-3);
    };
    for radius in [3, 30, 400] {
        run!(rig, "stroke", "brush": "blur", "radius": radius, "strength": 1, "points": [[-74, -65], [74, 20]]);
        run!(rig, "filter", "method": "blur", "radius": radius);
        check(&rig);
    }
    for (columns, rows) in [(301, 77), (41, 200), (2, 2)] {
        run!(rig, "resize", "columns": columns, "rows": rows);
        check(&rig);
    }
}

#[test]
fn blur_removes_forms_in_proportion_to_its_radius() {
    let mut rig = Rig::shaped(Grid::metric(513, 513), |x, _| (x / 10.0).cos());
    run!(rig, "stroke", "brush": "blur", "radius": 8, "strength": 1, "points": [[0, 0]]);
    assert!(rig.height(0.0, 0.0) > 0.95);
    run!(rig, "stroke", "brush": "blur", "radius": 200, "strength": 1, "points": [[0, 0]]);
    assert!(rig.height(0.0, 0.0).abs() < 0.4);
}

#[test]
fn shaping_brushes_reach_their_goals() {
    let mut rig = Rig::shaped(Grid::metric(201, 201), |x, z| 0.1 * x + if z > 50.0 { 0.001 * x * x } else { 0.0 });
    let mut after = |fields: serde_json::Value, probes: &[(f64, f64, f64)]| {
        let mut line =
            json!({ "op": "stroke", "radius": 20, "strength": 1, "falloff": "constant", "points": [[0, 0]] });
        crate::rig::merge(&mut line, fields);
        rig.attempt(&line).unwrap();
        probes.iter().for_each(|&(x, z, wanted)| near(rig.height(x, z), wanted, 1e-3));
        run!(rig, "undo");
    };
    after(json!({ "brush": "flatten" }), &[(10.0, 0.0, 0.0), (-10.0, 0.0, 0.0), (30.0, 0.0, 3.0)]);
    after(json!({ "brush": "flatten", "mode": "raise" }), &[(10.0, 0.0, 1.0), (-10.0, 0.0, 0.0)]);
    after(json!({ "brush": "flatten", "mode": "lower" }), &[(10.0, 0.0, 0.0), (-10.0, 0.0, -1.0)]);
    after(json!({ "brush": "flatten", "mode": "slope", "points": [[0, 0], [50, 80]] }), &[(50.0, 80.0, 5.0)]);
    after(json!({ "brush": "set-height", "height": 7 }), &[(5.0, 5.0, 7.0)]);
    after(json!({ "brush": "ramp", "points": [[0, 80], [90, 0], [80, 80]] }), &[(40.0, 85.0, 7.2), (90.0, 0.0, 9.0)]);
    after(json!({ "brush": "terrace", "step": 2 }), &[(4.0, 0.0, 0.0), (17.0, 0.0, 2.0)]);
    after(json!({ "brush": "clone", "source": [0, 80] }), &[(10.0, 0.0, 1.1)]);
    after(
        json!({ "brush": "raise", "symmetry": "both", "points": [[40, 25]] }),
        &[(-40.0, -25.0, -3.0), (40.0, -25.0, 5.0)],
    );
    after(json!({ "brush": "erase" }), &[(10.0, 0.0, 0.0)]);
}

#[test]
fn a_stamp_is_turned_scaled_and_blended() {
    let ramp = Rig::shaped(Grid::metric(5, 5), |x, _| x + 2.0);
    let mut rig = Rig::shaped(Grid::metric(101, 101), |_, _| 3.0);
    for (rotation, blend, x, z, wanted) in [
        (0, "add", 20.0, 0.0, 9.0),
        (90, "add", 0.0, 20.0, 9.0),
        (0, "max", -20.0, 0.0, 3.0),
        (0, "min", -20.0, 0.0, 2.0),
    ] {
        run!(rig, "stroke", "brush": "stamp", "stamp": ramp.path("shape.r32"), "rotation": rotation, "blend": blend, "height": 0, "radius": 40, "strength": 8, "falloff": "constant", "points": [[0, 0]]);
        near(rig.height(x, z), wanted, 1e-3);
        run!(rig, "undo");
    }
}

#[test]
fn the_latest_step_survives_any_budget() {
    let mut rig = Rig::rough(200, 200);
    run!(rig, "history", "megabytes": 0);
    run!(rig, "stroke", "brush": "raise", "radius": 90, "strength": 1, "points": [[0, 0]]);
    let before = rig.heights();
    run!(rig, "stroke", "brush": "raise", "radius": 90, "strength": 1, "points": [[0, 0]]);
    run!(rig, "undo");
    run!(rig, "undo");
    assert!(rig.heights() == before && rig.notes.contains("nothing to undo"));
}

#[test]
fn an_image_shapes_a_dab_however_it_was_drawn_and_turns_with_the_stroke() {
    let mut rig = Rig::new();
    // A bar from the middle towards the top: light on dark, dark on white, and black on nothing.
    let forms = [([255; 4], [0, 0, 0, 255]), ([0, 0, 0, 255], [255; 4]), ([0, 0, 0, 255], [0; 4])];
    for (ink, paper) in forms {
        let name = format!("{}{}.png", ink[0], paper[3]);
        let is_bar = |x: u32, y: u32| (40..60).contains(&x) && (5..45).contains(&y);
        image::RgbaImage::from_fn(100, 100, |x, y| image::Rgba(if is_bar(x, y) { ink } else { paper }))
            .save(rig.path(&name))
            .unwrap();
        for (follow, points, wanted) in [
            (false, [[0, 0], [60, 0]], [0.0, -10.0]),
            (true, [[0, 0], [60, 0]], [10.0, 0.0]),
            (true, [[0, 0], [0, 60]], [0.0, 10.0]),
        ] {
            run!(rig, "new", "columns": 201, "rows": 201);
            run!(rig, "stroke", "brush": "raise", "radius": 20, "strength": 3, "falloff": "constant", "spacing": 0, "shape": rig.path(&name), "follow": follow, "points": points);
            for place in [[0.0, -10.0], [10.0, 0.0], [0.0, 10.0], [-10.0, 0.0]] {
                near(rig.height(place[0], place[1]), if place == wanted { 3.0 } else { 0.0 }, 0.1);
            }
        }
    }
    refuse!(rig, "a `shape` is an image or one of cloud", "stroke", "brush": "raise", "radius": 9, "strength": 1, "shape": "clod", "points": [[0, 0]]);
}

#[test]
fn a_drawn_falloff_and_pressure_for_size() {
    let mut rig = Rig::new();
    run!(rig, "stroke", "brush": "raise", "radius": 40, "strength": 8, "curve": [[0, 0], [0.5, 1], [1, 0.25]], "pressure": "size", "points": [[0, 0, 0.5]]);
    [(0.0, 0.0), (10.0, 8.0), (19.0, 2.5), (20.0, 0.0)]
        .into_iter()
        .for_each(|(x, wanted)| near(rig.height(x, 0.0), wanted, 0.3));
    refuse!(rig, "rising order", "stroke", "brush": "raise", "radius": 9, "strength": 1, "curve": [[1, 0], [0, 1]], "points": [[0, 0]]);
}

#[test]
fn heavy_strokes_go_on_beside_the_window_and_what_follows_waits_its_turn() {
    let [mut live, mut scripted] = [(); 2].map(|()| Rig::rough(700, 600));
    live.editor.work_in_background(std::sync::Arc::new(|| ()));
    let (before, mut states) = (live.editor.revision(), std::collections::BTreeSet::new());
    for (brush, is_undone) in [("erode", false), ("raise", true), ("blur", false)] {
        let mut line =
            json!({ "brush": brush, "radius": 300, "strength": 0.5, "spacing": 0.05, "points": [[-300, 0]] });
        live.editor.begin_stroke(serde_json::from_value(line.clone()).unwrap());
        live.editor.extend_stroke(vec![300.0, 40.0]);
        live.editor.end_stroke();
        crate::rig::merge(&mut line, json!({ "op": "stroke", "points": [[-300, 0], [300, 40]] }));
        scripted.attempt(&line).unwrap();
        if is_undone {
            live.editor.submit(orogen::editor::Step::Undo { steps: None });
            run!(scripted, "undo");
        }
    }
    crate::window::wait_for("the strokes", || {
        live.editor.poll();
        states.insert(live.editor.revision());
        !live.editor.is_stroking()
    });
    assert!(states.len() > 3 && !states.contains(&before), "it shows as it goes: {states:?}");
    assert!(live.state() == scripted.state());
    assert_eq!(live.editor.history().done(), scripted.editor.history().done());
}
