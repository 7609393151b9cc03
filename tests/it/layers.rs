//! Layers, masks, and background jobs.

use crate::rig::{Rig, all_near, near};
use crate::{refuse, run};
use orogen::editor::{Command, Event, GroundEdit, Opening, Output};
use orogen::terrain::{Grid, TILE_BYTES};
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

#[test]
fn undo_counts_its_copies_of_the_recipes_and_no_merge_loses_a_faded_layer() {
    let mut rig = Rig::rough(40, 30);
    let points: Vec<_> = (0..4000).map(|point| [f64::from(point) / 200.0, 0.0]).collect();
    run!(rig, "road", "points": points);
    run!(rig, "history", "megabytes": 2);
    (0..40).for_each(|azimuth| drop(run!(rig, "sun", "azimuth": azimuth)));
    assert!((5..=10).contains(&rig.editor.history().done()), "{}", rig.editor.history().done());
    run!(rig, "set-layer", "name": "Road", "opacity": 0);
    refuse!(rig, "some opacity", "merge-layer", "name": "Road");
    refuse!(rig, "some opacity", "bake-layer", "name": "Road");
}
