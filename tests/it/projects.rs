//! Saving, and surviving a crash.

use crate::rig::{Rig, root};
use crate::{refuse, run};
use orogen::project::recovery::{self, Autosave};
use serde_json::json;
use std::process::Stdio;
use std::time::Duration;

fn dab(rig: &mut Rig, x: f64) {
    run!(rig, "stroke", "brush": "raise", "radius": 9, "strength": 1, "points": [[x, 0]]);
}

#[test]
fn a_save_writes_only_what_changed_and_carries_its_images() {
    let (mut rig, mut elsewhere) = (Rig::rough(600, 600), Rig::new());
    let (path, texture) = (rig.path("50% ##ä?.orogen"), rig.path("moss.png"));
    image::RgbImage::from_pixel(4, 4, image::Rgb([1, 2, 3])).save(&texture).unwrap();
    run!(rig, "material", "name": "moss", "texture": texture);
    run!(rig, "camera", "eye": [1, 200, 3], "target": [0, 0, 0]);
    run!(rig, "save", "path": path);
    run!(rig, "view", "shading": "clay");
    assert!(!rig.editor.is_modified());
    let before = std::fs::read(&path).unwrap();
    dab(&mut rig, 0.0);
    assert!(rig.editor.is_modified());
    run!(rig, "save", "path": path);
    let after = std::fs::read(&path).unwrap();
    assert!(before.chunks(8192).zip(after.chunks(8192)).filter(|(a, b)| a != b).count() * 8192 < before.len() / 8);
    std::fs::remove_file(texture).unwrap();
    run!(elsewhere, "open", "path": elsewhere.write("moved.orogen", &after));
    assert!(elsewhere.state() == rig.state() && elsewhere.editor.view_state == rig.editor.view_state);
    assert_eq!(
        elsewhere.editor.document().look.assets.values().next().unwrap().picture().unwrap().pixels[0],
        [1, 2, 3, 255]
    );
}

#[test]
fn a_hundred_long_roads_are_saved_once_and_open_whole() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 257, "rows": 257);
    for road in 0..100 {
        let z = 2.4 * f64::from(road) - 120.0;
        let points: Vec<_> =
            (0..42).map(|turn| [if turn % 2 == 0 { -120.0 } else { 120.0 }, z + f64::from(turn) / 20.0]).collect();
        rig.attempt_lazily(&json!({ "op": "road", "name": road.to_string(), "points": points, "width": 1 })).unwrap();
    }
    let (path, mut other) = (rig.path("roads.orogen"), Rig::new());
    run!(rig, "save", "path": path);
    assert!(rig.survey("7").lines[0].points.len() > 9000);
    let before = std::fs::read(&path).unwrap();
    run!(rig, "remove-layer", "name": "99");
    run!(rig, "save", "path": path);
    let after = std::fs::read(&path).unwrap();
    assert!(before.chunks(8192).zip(after.chunks(8192)).filter(|(a, b)| a != b).count() * 8192 < before.len() / 8);
    run!(other, "open", "path": path);
    assert!(
        other.state() == rig.state()
            && (0..99).all(|road| other.survey(&road.to_string()) == rig.survey(&road.to_string()))
    );
}

#[test]
fn a_refused_save_loses_neither_version() {
    let (mut first, mut second) = (Rig::rough(70, 70), Rig::new());
    let path = first.path("both.orogen");
    run!(first, "save", "path": path);
    run!(second, "open", "path": path);
    dab(&mut first, 0.0);
    dab(&mut second, 20.0);
    run!(second, "save", "path": path);
    let theirs = std::fs::read(&path).unwrap();
    refuse!(first, "another program has changed it", "save", "path": path);
    refuse!(first, "does not exist", "save", "path": first.path("nowhere/a.orogen"));
    assert!(first.editor.is_modified() && std::fs::read(&path).unwrap() == theirs);

    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 3).unwrap();
    refuse!(first, "newer format version", "open", "path": path);
    refuse!(Rig::new(), "newer format version", "save", "path": path);
    refuse!(first, "damaged", "open", "path": first.write("cut.orogen", &theirs[..theirs.len() / 2]));
}

#[test]
fn a_full_disk_leaves_the_earlier_files_as_they_were() {
    let mut rig = Rig::rough(300, 300);
    run!(rig, "save", "path": rig.path("a.orogen"));
    run!(rig, "export", "path": rig.path("a.tif"));
    let (state, earlier) = (rig.state(), std::fs::read(rig.path("a.tif")).unwrap());
    for (op, path) in [("save", "a.orogen"), ("export", "a.tif")] {
        let script = [
            json!({ "op": "open", "path": "a.orogen" }),
            json!({ "op": "resize", "columns": 900, "rows": 900 }),
            json!({ "op": op, "path": path }),
        ];
        rig.write("grow.jsonl", script.map(|line| line.to_string()).join("\n").as_bytes());
        rig.limited("trap '' XFSZ; ulimit -f 900", "run grow.jsonl").fails(1, path);
    }
    run!(rig, "open", "path": rig.path("a.orogen"));
    assert!(rig.state() == state && std::fs::read(rig.path("a.tif")).unwrap() == earlier);
    assert!(
        !rig.path("").read_dir().unwrap().any(|entry| entry
            .unwrap()
            .path()
            .extension()
            .is_some_and(|ending| ending == "part"))
    );
}

/// Each version of the terrain is one whole metre above the last, so a mixture of two cannot pass.
#[test]
fn a_kill_during_a_save_leaves_the_old_version_or_the_new() {
    let (mut rng, mut rig) = (
        fastrand::Rng::with_seed(6),
        Rig::shaped(orogen::terrain::Grid::metric(400, 400), |x, z| (x * z).rem_euclid(64.0)),
    );
    let (start, path) = (rig.heights(), rig.path("a.orogen"));
    run!(rig, "save", "path": path);
    let round = format!(
        "{}\n{}\n",
        json!({ "op": "stroke", "brush": "raise", "radius": 999, "strength": 1, "falloff": "constant", "points": [[0, 0]] }),
        json!({ "op": "save", "path": path })
    );
    rig.write("saves.jsonl", format!("{}\n{}", json!({ "op": "open", "path": path }), round.repeat(300)).as_bytes());
    let mut last = 0.0;
    for _ in 0..100 {
        let mut child = rig.binary().args(["run", "saves.jsonl", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        std::thread::sleep(Duration::from_micros(rng.u64(..25_000)));
        child.kill().unwrap();
        child.wait().unwrap();
        run!(rig, "open", "path": path);
        let rises: Vec<f32> = rig.heights().values.iter().zip(&start.values).map(|(now, then)| now - then).collect();
        assert!(rises[0] >= last && rises.iter().all(|rise| *rise == rises[0]));
        last = rises[0];
    }
    assert!(last > 0.0);
}

#[test]
fn work_is_recovered_with_or_without_a_project_and_only_from_dead_editors() {
    for saved in [false, true] {
        let mut rig = Rig::rough(400, 300);
        let folder = rig.path("data/orogen/recovery");
        if saved {
            run!(rig, "save", "path": rig.path("base.orogen"));
        }
        let autosave = Autosave::start(&folder).unwrap();
        for x in [0.0, 100.0] {
            dab(&mut rig, x);
            run!(rig, "add-layer", "name": x.to_string());
            autosave.offer(rig.editor.work());
        }
        assert!(recovery::leftovers(&folder).is_empty());
        drop(autosave);
        // A process that another test is starting can hold a copy of the lock for a moment.
        let mut found = Vec::new();
        crate::window::wait_for("the lock to go", || {
            found = recovery::leftovers(&folder);
            found.len() == 1
        });
        let work = &found[0];
        work.decline();
        crate::window::wait_for("declined work to be listed", || {
            rig.cli("recover").succeeds().out.contains(if saved { "base" } else { "Untitled" })
        });
        let mark = std::fs::File::create(work.path.with_extension("declined")).unwrap();
        mark.set_modified(std::time::SystemTime::now() - Duration::from_secs(400 * 24 * 3600)).unwrap();
        rig.cli("recover --to back.orogen").succeeds();
        assert!(rig.cli("recover").succeeds().out.is_empty());
        let wanted = rig.state();
        run!(rig, "open", "path": rig.path("back.orogen"));
        assert!(rig.state() == wanted);
    }
}

#[test]
fn an_autosave_that_failed_is_tried_again_with_no_new_edit() {
    let rig = Rig::rough(40, 30);
    let (folder, aside) = (rig.path("recovery"), rig.path("aside"));
    let autosave = Autosave::start(&folder).unwrap();
    std::fs::rename(&folder, &aside).unwrap();
    autosave.offer(rig.editor.work());
    crate::window::wait_for("the failure", || autosave.failure().is_some());
    std::fs::rename(&aside, &folder).unwrap();
    crate::window::wait_for("the autosave", || {
        folder.read_dir().unwrap().any(|file| orogen::project::is_named(&file.unwrap().path()))
    });
}

#[test]
fn large_results_do_not_hold_up_an_autosave_and_are_worked_out_again() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 2049, "rows": 2049);
    for seed in 0..8 {
        run!(rig, "add-layer", "name": seed.to_string(), "generate": { "method": "fbm", "seed": seed, "blend": "add" });
    }
    crash(&rig);
    let mut other = Rig::new();
    crate::window::wait_for("the lock to go", || recovery::leftovers(&rig.path("data/orogen/recovery")).len() == 1);
    let path = recovery::leftovers(&rig.path("data/orogen/recovery")).remove(0).path;
    let kept = orogen::project::load(&path, &Default::default()).unwrap().snapshot.kept;
    assert_eq!(kept.values().filter(|kept| kept.effect.is_some()).count(), 5);
    run!(other, "open", "path": path);
    assert!(other.heights() == rig.heights());
}

#[test]
fn only_abandoned_work_is_cleared_from_the_recovery_folder() {
    let mut rig = Rig::rough(40, 30);
    let folder = rig.path("data/orogen/recovery");
    let projects = || {
        let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "orogen")).collect::<Vec<_>>()
    };
    let living = Autosave::start(&folder).unwrap();
    living.offer(rig.editor.work());
    crate::window::wait_for("the autosave", || projects().len() == 1);
    let (theirs, mine) = (projects().remove(0), folder.join("mine.orogen"));
    run!(rig, "save", "path": mine);
    for path in [&mine, &theirs] {
        run!(rig, "open", "path": path);
        dab(&mut rig, 0.0);
        let autosave = Autosave::start(&folder).unwrap();
        autosave.offer(rig.editor.work());
        autosave.discard();
        assert!(path.exists(), "{path:?}");
    }
    drop(living);
    crate::window::wait_for("the lock to go", || recovery::leftovers(&folder).len() == 1);
    rig.cli(&format!("recover --to {}", theirs.display())).succeeds();
    assert!(theirs.exists() && mine.exists());
}

/// Of every sample that is saved, and of the surface.
fn digest(rig: &Rig) -> u32 {
    let mut fields = rig.editor.document().stack.fields();
    let kept = rig.editor.snapshot().kept;
    fields.extend(
        kept.iter().flat_map(|(id, kept)| kept.parts().map(move |(part, field)| (format!("{part}-{id}"), field))),
    );
    // These are made on opening, from the recipes.
    fields.retain(|name, _| {
        !["paved", "levelled", "water-level", "shore", "current"].iter().any(|part| name.starts_with(part))
    });
    let samples =
        fields.into_values().chain([rig.editor.terrain().surface()]).flat_map(|field| field.read(field.all()).values);
    samples.map(|value| (value + 0.0).to_bits()).fold(0, orogen::base::hash)
}

/// The file was written by format version 2 and must never be written again.
#[test]
fn a_version_2_project_opens_whole_and_stays_live() {
    let mut rig = Rig::new();
    let saved = std::fs::read(root().join("tests/fixtures/version-2.orogen")).unwrap();
    let info = run!(rig, "open", "path": rig.write("v2.orogen", &saved));
    assert_eq!(info["layers"], json!(["Base", "Land", "Peak", "Érosion", "Steps", "Hidden", "Village", "Track"]));
    assert_eq!(digest(&rig), 2_178_105_859, "every sample of every field, as it was saved");
    let before = rig.height(150.0, -50.0);
    run!(rig, "set-layer", "name": "Peak", "stamp": { "at": [-300, -200] });
    assert!(rig.height(150.0, -50.0) < before - 10.0);
}

/// The file was written by format version 1 and must never be written again.
#[test]
fn a_version_1_project_opens_whole() {
    let mut rig = Rig::new();
    let info = run!(rig, "open", "path": rig.write("v1.orogen", &std::fs::read(root().join("tests/fixtures/version-1.orogen")).unwrap()));
    assert_eq!(info["layers"], json!(["Base", "Détail", "Hidden", "Track", "Brook"]));
    let (document, view_state) = (rig.editor.document(), &rig.editor.view_state);
    assert_eq!(
        (
            document.stack.channels.len(),
            document.look.lights.len(),
            document.look.materials.len(),
            document.look.assets.len()
        ),
        (6, 2, 5, 1)
    );
    assert!(
        document.georef.is_some()
            && document.look.water.on
            && view_state.view.contours
            && view_state.range == Some([-50.0, 200.0])
    );
    assert_eq!(digest(&rig), 2_737_618_527, "every sample of every field, as it was saved");
    run!(rig, "road", "name": "Track", "width": 900);
    run!(rig, "undo");
    run!(rig, "save", "path": rig.path("v1.orogen"));
    run!(rig, "open", "path": rig.path("v1.orogen"));
    assert_eq!(digest(&rig), 2_737_618_527, "and again in version 2, though roads are now drawn another way");
}

/// Leaves the rig's unsaved work behind as a crash would.
fn crash(rig: &Rig) {
    let folder = rig.path("data/orogen/recovery");
    Autosave::start(&folder).unwrap().offer(rig.editor.work());
    crate::window::wait_for("the lock to go", || !recovery::leftovers(&folder).is_empty());
}

fn state_of(path: std::path::PathBuf) -> (String, Vec<Vec<u32>>) {
    let mut rig = Rig::new();
    run!(rig, "open", "path": path);
    rig.state()
}

#[test]
fn work_is_recovered_whole_after_its_project_was_changed() {
    let (mut rig, mut other) = (Rig::rough(300, 300), Rig::new());
    run!(rig, "save", "path": rig.path("a.orogen"));
    dab(&mut rig, 0.0);
    crash(&rig);
    run!(other, "open", "path": rig.path("a.orogen"));
    run!(other, "crop", "east": 223);
    run!(other, "save", "path": rig.path("a.orogen"));
    rig.cli("recover --to back.orogen").succeeds();
    assert!(state_of(rig.path("back.orogen")) == rig.state() && state_of(rig.path("a.orogen")) == other.state());
}

#[test]
fn work_is_recovered_whole_after_its_project_was_deleted() {
    let mut rig = Rig::rough(300, 300);
    run!(rig, "save", "path": rig.path("a.orogen"));
    std::fs::remove_file(rig.path("a.orogen")).unwrap();
    dab(&mut rig, 0.0);
    crash(&rig);
    rig.cli("recover --to back.orogen").succeeds();
    assert!(state_of(rig.path("back.orogen")) == rig.state());
}

/// Version 1 kept only the tiles that differed from the project's.
#[test]
fn version_1_work_is_kept_until_the_project_that_it_continues_is_back() {
    let rig = Rig::new();
    let fixture = |name: &str| std::fs::read(root().join("tests/fixtures").join(name)).unwrap();
    std::fs::create_dir_all(rig.path("data/orogen/recovery")).unwrap();
    let work = rig.write("data/orogen/recovery/work.orogen", &fixture("version-1-recovery.orogen"));
    rig.cli("recover --to back.orogen").fails(1, "base.orogen");
    rig.write("base.orogen", &fixture("version-1-padding.orogen"));
    rig.write(
        "crop.jsonl",
        br#"{"op":"open","path":"base.orogen"}
        {"op":"crop","east":48}
        {"op":"save","path":"base.orogen"}"#,
    );
    rig.cli("run crop.jsonl").succeeds();
    rig.cli("recover --to back.orogen").fails(1, "has been saved since");
    assert!(work.exists());
    rig.write("base.orogen", &fixture("version-1-padding.orogen"));
    rig.cli("recover --to back.orogen").succeeds();
    let mut back = Rig::new();
    run!(back, "open", "path": rig.path("back.orogen"));
    assert_eq!([back.height(-49.5, -49.5), back.height(49.5, 49.5)], [1.0, 199.0 + 5.0]);
}

/// Version 1 could write NaN past the grid's edge.
#[test]
fn a_version_1_project_with_nan_in_its_padding_opens() {
    let mut rig = Rig::new();
    let bytes = std::fs::read(root().join("tests/fixtures/version-1-padding.orogen")).unwrap();
    run!(rig, "open", "path": rig.write("a.orogen", &bytes));
    assert_eq!(rig.heights(), orogen::terrain::Raster::from_fn(100, 100, |c, r| (1 + c + r) as f32));
}

#[test]
fn a_project_that_is_replaced_whole_can_be_got_back() {
    let mut rig = Rig::rough(70, 70);
    run!(rig, "export", "path": rig.path("a.tif"));
    rig.cli("convert a.tif a.orogen").succeeds();
    run!(rig, "open", "path": rig.path("a.orogen"));
    dab(&mut rig, 0.0);
    run!(rig, "save", "path": rig.path("a.orogen"));
    assert!(rig.cli("convert a.tif a.orogen").succeeds().err.contains("a.backup-1.orogen"));
    rig.cli("convert a.tif a.orogen").succeeds();
    assert!(state_of(rig.path("a.backup-1.orogen")) == rig.state() && state_of(rig.path("a.orogen")) != rig.state());
}

#[test]
fn a_huge_terrain_that_is_mostly_level_needs_little_memory() {
    let rig = Rig::new();
    let script = br#"{"op":"new","columns":32769,"rows":32769}
        {"op":"filter","method":"clamp","low":5}
        {"op":"add-layer","name":"Hill"}
        {"op":"stroke","brush":"raise","radius":90,"strength":7,"points":[[1000,0]]}
        {"op":"save","path":"a.orogen"}
        {"op":"open","path":"a.orogen"}
        {"op":"merge-layer","name":"Hill"}
        {"op":"flip"}
        {"op":"crop","north":-16000}
        {"op":"filter","method":"blur"}
        {"op":"filter","method":"clamp","high":11}
        {"op":"height","at":[-1000,-192]}"#;
    rig.write("huge.jsonl", script);
    assert!(rig.limited("ulimit -v 3000000", "run huge.jsonl").succeeds().out.contains("height: 11"));
}
