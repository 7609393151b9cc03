//! Generators, erosion and filters.

use crate::rig::{Rig, all_near, correlation, mean, near};
use crate::run;
use orogen::landform::{Erosion, Generator};
use orogen::terrain::{Channel, Grid, Raster};

fn inner(raster: &Raster) -> impl Iterator<Item = (usize, usize)> {
    (1..raster.rows - 1).flat_map(|r| (1..raster.columns - 1).map(move |c| (c, r)))
}

/// The slope down to each of a vertex's neighbours.
fn falls(raster: &Raster, grid: &Grid, (c, r): (usize, usize)) -> impl Iterator<Item = f64> {
    (0..9).filter(|k| *k != 4).map(move |k| {
        let run = (glam::DVec2::new((k % 3) as f64 - 1.0, (k / 3) as f64 - 1.0) * grid.cell()).length();
        f64::from(raster.get(c, r) - raster.get(c + k % 3 - 1, r + k / 3 - 1)) / run
    })
}

fn channel(rig: &Rig, channel: Channel) -> Raster {
    rig.editor.terrain().channel(channel).unwrap().read(rig.grid().all())
}

#[test]
fn a_seed_gives_one_landscape_at_any_resolution() {
    let mut rig = Rig::new();
    for method in Generator::ALL {
        let [coarse, fine, other] = [(129, 5), (257, 5), (129, 6)].map(|(side, seed)| {
            run!(rig, "new", "columns": side, "rows": side / 2 + 1, "width": 2000, "length": 1000);
            run!(rig, "generate", "method": method, "seed": seed, "height": 100);
            rig.heights()
        });
        let shared = Raster::from_fn(129, 65, |c, r| fine.get(2 * c, 2 * r));
        all_near(&shared.values, &coarse.values, if *method == Generator::Midpoint { 2.0 } else { 1e-3 });
        assert!(
            fine.span().low >= 0.0 && fine.span().high <= 100.0 && fine.span().size() > 95.0 && other != coarse,
            "{method:?}"
        );
    }
}

#[test]
fn fbm_is_the_same_on_its_fast_and_its_general_path() {
    let mut rig = Rig::rough(130, 70);
    let [fast, general] =
        [0.0, 1e-12].map(|warp| (run!(rig, "generate", "method": "fbm", "warp": warp), rig.heights()).1);
    all_near(&fast.values, &general.values, 1e-3);
}

#[test]
fn generators_blend_with_the_ground() {
    let mut rig = Rig::rough(70, 50);
    let ground = rig.heights().values;
    let mut blended = |blend: &str| {
        (
            run!(rig, "generate", "method": "hills", "height": 50, "blend": blend),
            rig.heights().values,
            run!(rig, "undo"),
        )
            .1
    };
    let new = blended("replace");
    for (blend, formula) in [("add", std::ops::Add::add as fn(f32, f32) -> f32), ("min", f32::min), ("max", f32::max)] {
        assert_eq!(blended(blend), ground.iter().zip(&new).map(|(a, b)| formula(*a, *b)).collect::<Vec<_>>());
    }
}

#[test]
fn thermal_erosion_keeps_the_volume_and_reaches_the_talus_angle() {
    let mut rig =
        Rig::shaped(Grid { length: 90.0, ..Grid::metric(81, 61) }, |x, z| if x.hypot(z) < 10.0 { 25.0 } else { 0.0 });
    let before = mean(&rig.heights());
    run!(rig, "erode", "method": "thermal", "talus": 30, "steps": 200);
    let (after, grid) = (rig.heights(), rig.grid());
    near(mean(&after), before, 1e-5);
    near(inner(&after).flat_map(|at| falls(&after, &grid, at)).fold(0.0, f64::max).atan().to_degrees(), 30, 0.3);
}

#[test]
fn hydraulic_erosion_keeps_the_volume_when_nothing_reaches_the_edge() {
    let mut rig = Rig::shaped(Grid::metric(300, 290), |x, z| {
        60.0 * (-(x * x + z * z) / 1500.0).exp() + 2e-8 * (x.powi(4) + z.powi(4))
    });
    let before = rig.heights();
    run!(rig, "erode", "method": "hydraulic");
    let moved = mean(&channel(&rig, Channel::Wear));
    assert!(moved > 0.02, "{moved}");
    near(mean(&rig.heights()), mean(&before), 0.01 * moved);
    near(mean(&channel(&rig, Channel::Deposit)), moved, 0.01 * moved);
}

#[test]
fn all_water_reaches_the_border() {
    for mut rig in [Rig::rough(200, 131), Rig::shaped(Grid::metric(70, 66), |x, z| (x.hypot(z) / 9.0).floor())] {
        run!(rig, "refresh-flow");
        let (flow, grid, before) = (channel(&rig, Channel::Flow), rig.grid(), rig.heights());
        let inside: f64 = inner(&flow).map(|(c, r)| f64::from(flow.get(c, r))).sum();
        near(mean(&flow) - inside / grid.vertices() as f64, grid.cell().element_product(), 1e-4);
        run!(rig, "filter", "method": "fill");
        let filled = rig.heights();
        assert!(inner(&filled).all(|at| falls(&filled, &grid, at).any(|fall| fall > 0.0)));
        // The plain way: flood everything, then drain until nothing changes.
        let mut water = before.clone();
        inner(&before).for_each(|(c, r)| water.values[r * grid.columns + c] = 1e6);
        while inner(&before).fold(false, |changed, (c, r)| {
            let level =
                (0..9).map(|k| water.get(c + k % 3 - 1, r + k / 3 - 1)).fold(f32::MAX, f32::min).max(before.get(c, r));
            changed | (std::mem::replace(&mut water.values[r * grid.columns + c], level) != level)
        }) {}
        all_near(&filled.values, &water.values, 5e-3);
    }
}

#[test]
fn water_finds_its_way_on_the_faintest_slope() {
    let mut rig = Rig::shaped(Grid::metric(9, 9), |x, _| (9.0 - x) * 1e-42);
    run!(rig, "refresh-flow");
    assert!(channel(&rig, Channel::Flow).span().high >= 7.0);
}

#[test]
fn stream_power_only_cuts_and_keeps_the_border() {
    let mut rig = Rig::rough(120, 90);
    let before = rig.heights();
    run!(rig, "erode", "method": "stream-power", "steps": 5);
    let after = rig.heights();
    assert!(
        after.values.iter().zip(&before.values).all(|(new, old)| new <= old) && mean(&after) < mean(&before) - 0.01
    );
    assert!(after.row(0) == before.row(0) && (0..90).all(|r| after.get(119, r) == before.get(119, r)));
}

#[test]
fn water_on_a_plane_runs_down_it_and_not_along_the_grid() {
    for degrees in [0.0, 15.0, 30.0, 45.0_f64] {
        let way = glam::DVec2::from_angle(degrees.to_radians());
        let heights = Rig::shaped(Grid::metric(100, 100), |x, z| -way.dot(glam::DVec2::new(x, z))).heights();
        let drainage = orogen::landform::Drainage::new(&heights, glam::DVec2::ONE, None);
        let steps = inner(&heights).map(|(c, r)| (c, r, drainage.receiver(r * 100 + c)));
        let drift: glam::DVec2 =
            steps.map(|(c, r, to)| glam::DVec2::new((to % 100) as f64 - c as f64, (to / 100) as f64 - r as f64)).sum();
        near(drift.to_angle().to_degrees(), degrees, if degrees % 45.0 == 0.0 { 1e-9 } else { 8.5 });
    }
}

#[test]
fn stream_power_with_uplift_settles_to_the_slope_area_law() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 65, "rows": 49, "width": 6400, "length": 4800);
    run!(rig, "generate", "method": "fbm", "height": 1, "wavelength": 300);
    run!(rig, "erode", "method": "stream-power", "steps": 400, "erodibility": 1e-4, "years": 50_000, "uplift": 1e-3);
    let (heights, area, grid) = (rig.heights(), channel(&rig, Channel::Flow), rig.grid());
    // At rest, uplift = K √A S.
    let errors = inner(&heights).map(|(c, r)| {
        (falls(&heights, &grid, (c, r)).fold(0.0, f64::max) * f64::from(area.get(c, r)).sqrt() / 10.0 - 1.0).abs()
    });
    assert!(orogen::base::percentile(errors, 0.75) < 0.01);
}

#[test]
fn erosion_leaves_no_spikes_and_ignores_the_thread_count() {
    for method in Erosion::ALL {
        let [one, three] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut rig = Rig::rough(210, 400);
                run!(rig, "erode", "method": method, "amount": 4, "steps": 12);
                (rig.heights(), rig.grid())
            })
        });
        assert!(one == three, "{method:?}");
        let (heights, grid) = one;
        let lone = |at| {
            falls(&heights, &grid, at).all(|fall| fall > 1.0) || falls(&heights, &grid, at).all(|fall| fall < -1.0)
        };
        assert!(
            !inner(&heights).any(lone) && heights.span().low > -6.0 && heights.span().high < 61.0,
            "{method:?} {:?}",
            heights.span()
        );
    }
}

#[test]
fn natural_erosion_keeps_the_large_shape() {
    let mut rig = Rig::shaped(Grid::metric(257, 257), |x, z| 60.0 * (-(x * x + z * z) / 5000.0).exp());
    let before = rig.heights();
    run!(rig, "erode", "method": "natural");
    assert!(mean(&channel(&rig, Channel::Wear)) > 0.1);
    let blurred = |rig: &mut Rig| {
        run!(rig, "filter", "method": "blur", "radius": 17);
        let heights = rig.heights();
        run!(rig, "undo");
        heights
    };
    let after = blurred(&mut rig);
    run!(rig, "undo");
    assert!(rig.heights() == before && correlation(&after, &blurred(&mut rig)) > 0.98);
}

#[test]
fn filters_do_what_they_say() {
    let slope = |x: f64| (x + 128.0) / 16.0;
    let mut rig = Rig::shaped(Grid::metric(257, 9), |x, _| slope(x).round());
    run!(rig, "filter", "method": "deterrace");
    (-100..100).for_each(|x| near(rig.height(x.into(), 0.0), slope(x.into()), 0.08));
    run!(rig, "undo");
    run!(rig, "filter", "method": "remap", "curve": [[0, 1], [1, 0]]);
    near(rig.height(-64.0, 0.0), 12, 1e-4);
    run!(rig, "filter", "method": "clamp", "low": 3, "high": 9);
    assert_eq!(rig.heights().span().pair(), [3.0, 9.0]);
    run!(rig, "filter", "method": "terrace", "step": 4, "amount": 1);
    assert_eq!(rig.heights().span().pair(), [4.0, 8.0]);
    run!(rig, "filter", "method": "sharpen", "radius": 4);
    assert!(rig.heights().span().high > 8.1);
}

#[test]
fn the_grid_is_turned_mirrored_cropped_and_extended() {
    let mut rig = Rig::shaped(Grid::metric(3, 2), |x, z| x + 3.0 * z + 3.5);
    for (op, fields, columns, wanted) in [
        ("rotate", serde_json::json!({}), 2, &[4, 1, 5, 2, 6, 3][..]),
        ("flip", serde_json::json!({ "axis": "x" }), 3, &[3, 2, 1, 6, 5, 4]),
        ("flip", serde_json::json!({ "axis": "z" }), 3, &[4, 5, 6, 1, 2, 3]),
        ("crop", serde_json::json!({ "west": 0 }), 2, &[2, 3, 5, 6]),
        ("extend", serde_json::json!({ "west": 1, "south": 1 }), 4, &[1, 1, 2, 3, 4, 4, 5, 6, 4, 4, 5, 6]),
    ] {
        let mut line = fields;
        line["op"] = op.into();
        rig.attempt(&line).unwrap();
        assert_eq!(
            (rig.grid().columns, rig.heights().values),
            (columns, wanted.iter().map(|value| *value as f32).collect()),
            "{op}"
        );
        run!(rig, "undo");
    }
}

#[test]
fn new_ground_continues_smoothly_and_holes_stay_put() {
    let mut rig = Rig::shaped(Grid::metric(129, 129), |x, z| 0.1 * x + 3.0 * z.sin());
    run!(rig, "stroke", "brush": "hole", "radius": 10, "strength": 1, "points": [[64, 0]]);
    let (before, holes) = (rig.heights(), channel(&rig, Channel::Holes).values.iter().sum::<f32>());
    run!(rig, "extend", "east": 100, "south": 70);
    let after = rig.heights();
    assert_eq!(channel(&rig, Channel::Holes).values.iter().sum::<f32>(), holes);
    assert!((0..129).all(|r| after.row(r)[..129] == *before.row(r)));
    for r in 1..199 {
        near(after.get(129, r), after.get(128, r), 1.0);
        near(after.get(160, r), after.get(160, r - 1), 0.1);
    }
}

#[test]
fn only_replacing_the_ground_refits_the_bands() {
    let mut rig = Rig::rough(70, 50);
    run!(rig, "stroke", "brush": "raise", "radius": 30, "strength": 200, "points": [[0, 0]]);
    for (blend, high) in [("add", 60.0), ("max", 60.0), ("replace", 0.2)] {
        run!(rig, "generate", "method": "fbm", "height": 0.2, "blend": blend);
        assert_eq!(rig.editor.document().look.texturing.range, [0.0, high]);
    }
}

#[test]
fn erosion_maps_follow_the_mask() {
    let mut rig = Rig::rough(120, 90);
    run!(rig, "erode", "method": "hydraulic");
    run!(rig, "stroke", "brush": "mask", "falloff": "constant", "radius": 50, "strength": 1, "points": [[0, 0]]);
    let mask = channel(&rig, Channel::Mask);
    let protected = |rig: &Rig| {
        let maps = [Channel::Flow, Channel::Wear, Channel::Deposit].map(|map| channel(rig, map).values);
        maps.map(|map| map.iter().zip(&mask.values).map(|(value, mask)| value * mask).collect::<Vec<_>>())
    };
    let (before, flow) = (protected(&rig), channel(&rig, Channel::Flow));
    run!(rig, "erode", "method": "natural");
    assert!(protected(&rig) == before && channel(&rig, Channel::Flow) != flow);
    run!(rig, "generate", "method": "hills");
    assert!(protected(&rig) == before && channel(&rig, Channel::Flow).values == before[0]);
}

/// A smooth dome, 4 km wide and 600 m high.
fn dome() -> Rig {
    let grid = Grid { width: 4000.0, length: 4000.0, ..Grid::metric(257, 257) };
    Rig::shaped(grid, |x, z| 600.0 * (-(x * x + z * z) / 1.2e6).exp())
}

#[test]
fn hard_beds_stand_as_cliffs() {
    let [plain, bedded] = [0, 1].map(|hardness| {
        let mut rig = dome();
        run!(rig, "erode", "method": "natural", "hardness": hardness, "bed_thickness": 120);
        let (heights, grid) = (rig.heights(), rig.grid());
        inner(&heights).filter(|at| falls(&heights, &grid, *at).any(|fall| fall > 1.4)).count()
    });
    assert!(bedded > 3 * plain + 100, "{bedded} steep vertices against {plain}");
}

#[test]
fn valleys_stay_put_after_a_distant_dab() {
    let [before, after] = [0, 30].map(|strength| {
        let mut rig = dome();
        run!(rig, "stroke", "brush": "raise", "radius": 100, "strength": strength, "points": [[-700, 0]]);
        run!(rig, "erode", "method": "natural");
        rig.heights()
    });
    let far: Vec<(usize, usize)> = inner(&before).filter(|(c, _)| *c > 148).collect();
    let moved = far.iter().filter(|&&(c, r)| (after.get(c, r) - before.get(c, r)).abs() > 6.0).count();
    assert!(before.values != after.values && moved < far.len() / 10, "{moved} of {}", far.len());
}

#[test]
fn no_erosion_cuts_the_sea_bed_and_an_amount_of_zero_changes_nothing() {
    for method in Erosion::ALL {
        let mut rig = dome();
        run!(rig, "water", "on": true, "level": 100);
        let before = rig.heights();
        run!(rig, "erode", "method": method, "amount": 0, "steps": matches!(method, Erosion::Thermal | Erosion::StreamPower).then_some(0));
        assert!(rig.heights().values == before.values, "{method:?}");
        run!(rig, "erode", "method": method, "talus": 15);
        let after = rig.heights();
        let is_cut = |(before, after): (&f32, &f32)| *before <= 100.0 && *after < *before - 1e-3;
        assert!(after.values != before.values && !before.values.iter().zip(&after.values).any(is_cut), "{method:?}");
    }
}

#[test]
fn the_erode_brush_cuts_valleys_only_where_it_goes() {
    let mut rig = dome();
    let before = rig.heights();
    run!(rig, "stroke", "brush": "erode", "radius": 500, "strength": 1, "points": [[-700, -600], [-700, 600]]);
    let after = rig.heights();
    let deepest = |columns: std::ops::Range<usize>| {
        let cuts = inner(&before).filter(|(c, _)| columns.contains(c)).map(|(c, r)| before.get(c, r) - after.get(c, r));
        cuts.fold(0.0, f32::max)
    };
    assert!(deepest(60..110) > 20.0 && deepest(120..257) == 0.0, "{}", deepest(60..110));
}
