//! Layers, masks, roads, and background jobs.

use crate::allocations::allocated_by;
use crate::rig::{Rig, all_near, near};
use crate::{refuse, run};
use orogen::editor::{Command, Event, GroundEdit, Opening, Output};
use orogen::terrain::{Grid, TILE_BYTES};
use serde_json::json;
use std::sync::{Arc, mpsc};

#[test]
fn layers_add_up_and_cost_only_where_they_are_edited() {
    let mut rig = Rig::rough(300, 300);
    let (base, ground, before) = (rig.heights(), rig.height(-150.0, -250.0), rig.editor.document().stack.clone());
    run!(rig, "add-layer", "name": "Höhe ## 100%");
    run!(rig, "stroke", "brush": "raise", "radius": 10, "strength": 8, "falloff": "constant", "points": [[-150, -250]]);
    assert_eq!(rig.editor.document().stack.bytes_apart_from(Some(&before)), TILE_BYTES);
    run!(rig, "set-layer", "name": "Höhe ## 100%", "opacity": 0.25);
    near(rig.height(-150.0, -250.0), ground + 2.0, 1e-4);
    run!(rig, "stroke", "brush": "set-height", "height": 7, "radius": 10, "strength": 1, "falloff": "constant", "points": [[0, 0]]);
    near(rig.height(0.0, 0.0), 7, 1e-4);
    let shown = rig.heights();
    run!(rig, "set-layer", "name": "Höhe ## 100%", "visible": false);
    assert_eq!(rig.heights(), base);
    refuse!(rig, "hidden", "erode", "method": "thermal");
    run!(rig, "set-layer", "name": "Höhe ## 100%", "visible": true, "locked": true);
    refuse!(rig, "locked", "stroke", "brush": "raise", "radius": 10, "strength": 8, "points": [[0, 0]]);
    run!(rig, "set-layer", "name": "Höhe ## 100%", "locked": false);
    assert_eq!(rig.heights(), shown);
    run!(rig, "merge-layer", "name": "Höhe ## 100%");
    all_near(&rig.heights().values, &shown.values, 1e-5);
    refuse!(rig, "at least one layer", "remove-layer", "name": "Base");
}

#[test]
fn masks_protect_by_rule() {
    for (invert, heights) in [(false, [-29.0, 30.0]), (true, [-30.0, 31.0])] {
        let mut rig = Rig::shaped(Grid::metric(101, 11), |x, _| x);
        run!(rig, "mask", "by": "height", "low": 0, "invert": invert, "feather": 8);
        run!(rig, "stroke", "brush": "raise", "radius": 500, "strength": 1, "falloff": "constant", "points": [[0, 0]]);
        assert_eq!([rig.height(-30.0, 0.0), rig.height(30.0, 0.0)], heights);
        near(rig.height(0.0, 0.0), 0.5, 0.2);
    }
}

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
fn a_river_only_runs_downhill() {
    let mut rig = Rig::shaped(Grid::metric(241, 61), |x, _| 0.1 * x + 8.0 * (x / 12.0).sin());
    run!(rig, "road", "kind": "river", "name": "Brook", "points": [[-110, 0], [20, 0], [110, 0]]);
    let bed: Vec<f64> = (-105..105).map(|x| rig.height(x.into(), 0.0)).collect();
    assert!(bed.windows(2).all(|pair| pair[0] <= pair[1] + 1e-4) && bed[0] < bed[200] - 5.0);
}

#[test]
fn a_background_job_is_one_step_and_cancels_without_a_trace() {
    let mut rig = Rig::rough(200, 200);
    let (sender, woken) = mpsc::channel();
    rig.editor.work_in_background(Arc::new(move || sender.send(()).unwrap_or_default()));
    let before = rig.state();
    for (steps, cancel) in [(100_000, true), (2, false)] {
        let erode: Command =
            serde_json::from_value(serde_json::json!({ "op": "erode", "method": "hydraulic", "steps": steps }))
                .unwrap();
        rig.editor.submit(erode);
        refuse!(rig, "still running", "undo");
        rig.editor.job().filter(|_| cancel).into_iter().for_each(|(_, progress)| progress.cancel());
        while rig.editor.job().is_some() {
            woken.recv().unwrap();
            assert!(!rig.editor.poll().iter().any(|event| matches!(event, Event::Failed(_))));
        }
        assert_eq!(rig.state() == before, cancel);
    }
    run!(rig, "undo");
    assert!(rig.state() == before);
}

#[test]
fn a_save_that_is_asked_for_during_a_job_follows_it() {
    let (mut rig, mut reader, (sender, woken)) = (Rig::rough(100, 100), Rig::new(), mpsc::channel());
    rig.editor.work_in_background(Arc::new(move || sender.send(()).unwrap_or_default()));
    let before = rig.state();
    rig.editor.submit(GroundEdit::Erode(Default::default()));
    rig.editor.submit(Output::Save { path: rig.path("a.orogen") });
    assert!(rig.editor.is_editing());
    while rig.editor.is_writing() {
        woken.recv().unwrap();
        rig.editor.poll();
    }
    run!(reader, "open", "path": rig.path("a.orogen"));
    assert!(reader.state() == rig.state() && rig.state() != before && !rig.editor.is_modified());

    let (saved, other) = (std::fs::read(rig.path("a.orogen")).unwrap(), rig.write("other.r8", &[0, 1, 2, 3]));
    rig.editor.submit(Opening::Open(orogen::formats::Import::of(other)));
    rig.editor.submit(Output::Save { path: rig.path("a.orogen") });
    while rig.editor.job().is_some() {
        woken.recv().unwrap();
        rig.editor.poll();
    }
    assert!(
        rig.grid().columns == 2 && std::fs::read(rig.path("a.orogen")).unwrap() == saved,
        "an open is not followed"
    );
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

#[test]
fn undo_is_charged_for_work_and_images_but_not_for_hiding_a_layer() {
    let mut rig = Rig::rough(600, 600);
    run!(rig, "add-layer", "name": "Detail");
    run!(rig, "generate", "method": "fbm", "height": 5, "blend": "add");
    run!(rig, "history", "megabytes": 2);
    let before = rig.heights();
    run!(rig, "stroke", "brush": "raise", "radius": 10, "strength": 8, "points": [[0, 0]]);
    (0..8).for_each(|step| drop(run!(rig, "set-layer", "name": "Detail", "visible": step % 2 == 1)));
    (0..9).for_each(|_| drop(run!(rig, "undo")));
    assert!(rig.heights() == before);

    run!(rig, "history", "megabytes": 100);
    image::RgbImage::new(1000, 1000).save(rig.path("moss.png")).unwrap();
    run!(rig, "material", "name": "moss", "texture": rig.path("moss.png"));
    run!(rig, "remove-material", "name": "moss");
    assert!(rig.editor.history().bytes() > 4_000_000);
}
