//! Live layers and their rules.

use crate::allocations::allocated_by;
use crate::rig::{Rig, all_near, correlation, near, soak};
use crate::{refuse, run};
use fastrand::Rng;
use orogen::base::Progress;
use orogen::editor::{Command, Editor, Step};
use orogen::landform::Erosion;
use orogen::stack::{Effort, Results};
use orogen::terrain::{Channel, Grid, Raster, Terrain, resample};
use serde_json::{Value, json};
use std::sync::{Arc, mpsc};
use std::time::Duration;

fn flat(side: usize, extent: f64) -> Rig {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": side, "rows": side, "width": extent, "length": extent);
    rig
}

fn bits(terrain: &Terrain) -> Vec<Vec<u32>> {
    let fields =
        terrain.channels.values().chain(terrain.beds.iter().map(|bed| &bed.coverage)).chain([terrain.surface()]);
    fields
        .map(|field| field.read(field.all()).values.into_iter().map(|value| (value + 0.0).to_bits()).collect())
        .collect()
}

fn place(rng: &mut Rng) -> [f64; 2] {
    [rng.i32(-220..220).into(), rng.i32(-200..200).into()]
}

fn outline(rng: &mut Rng, count: usize) -> Vec<[f64; 2]> {
    let [x, z] = place(rng);
    (0..count).map(|_| [x + f64::from(rng.i32(-60..60)), z + f64::from(rng.i32(-60..60))]).collect()
}

fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

fn recipe(rng: &mut Rng, kind: &str) -> Value {
    let blend = pick(rng, "add add replace min max");
    match kind {
        "generate" => {
            json!({ "method": pick(rng, "hills fbm midpoint"), "seed": rng.u8(..), "height": 40, "blend": blend })
        }
        "stamp" => {
            json!({ "at": place(rng), "size": [rng.u8(20..), rng.u8(20..)], "rotation": rng.i8(..), "blend": blend })
        }
        "filter" => {
            let method = pick(rng, "blur blur sharpen terrace remap clamp fill offset scale falloff");
            json!({ "method": method, "radius": rng.u8(1..60), "high": 30, "offset": 3, "factor": 1.2 })
        }
        "erode" => {
            json!({ "method": rng.choice(Erosion::ALL), "steps": 2, "seed": rng.u8(..3), "rules_harden": rng.bool() })
        }
        "pad" => json!({ "outline": outline(rng, 4), "feather": rng.u8(..40), "height": rng.bool().then_some(20) }),
        "lake" => json!({ "at": place(rng), "depth": rng.u8(1..9), "dam": rng.bool().then_some(40) }),
        "rivers" => json!({ "catchment": rng.u32(3000..9000), "width": 60 }),
        _ => json!({
            "kind": pick(rng, "road road river"), "points": outline(rng, 3), "material": "sand", "hug": rng.u8(..2),
            "route": rng.u8(..6) == 0, "max_grade": rng.bool().then_some(30), "shoulder": rng.bool().then_some(9),
        }),
    }
}

fn rules(rng: &mut Rng, names: &[String]) -> Vec<Value> {
    let count = rng.usize(..3);
    let rule = |_| {
        let by = pick(
            rng,
            "height slope curvature aspect flow wear deposit strata water noise shape gradient painted layer",
        );
        let points = outline(rng, if by == "gradient" { 2 } else { 3 });
        let combine = pick(rng, "multiply multiply add subtract min max");
        json!({ "by": by, "outline": points, "name": rng.choice(names), "feather": rng.u8(..3), "invert": rng.bool(), "combine": combine })
    };
    (0..count).map(rule).collect()
}

fn change(rng: &mut Rng, rig: &Rig, step: usize) -> Value {
    let layers = rig.editor.document().stack.layers();
    let names: Vec<String> = layers.iter().map(|layer| layer.name().into()).collect();
    let layer = rng.choice(layers).unwrap();
    let name = layer.name();
    let kind = pick(rng, "generate stamp stamp filter filter erode pad road road lake rivers");
    let brush = pick(rng, "raise raise flatten blur");
    match (rng.u8(..26), layer.recipe().map(|recipe| recipe.word())) {
        (0..=3, _) => {
            json!({ "op": "add-layer", "name": step.to_string(), kind: recipe(rng, kind), "where": rules(rng, &names) })
        }
        (4, _) => json!({ "op": "add-layer", "name": step.to_string() }),
        (5..=8, Some(kind)) => json!({ "op": "set-layer", "name": name, kind: recipe(rng, kind) }),
        (9, _) => json!({ "op": "set-layer", "name": name, "where": rules(rng, &names) }),
        (10, _) => json!({ "op": "set-layer", "name": name, "opacity": rng.choice([0.0, 0.4, 1.0]) }),
        (11, _) => json!({ "op": "set-layer", "name": name, "visible": !layer.settings.visible }),
        (12, _) => json!({ "op": "set-layer", "name": name, "frozen": layer.frozen().is_none() }),
        (13, _) => json!({ "op": "move-layer", "name": name, "to": rng.usize(..names.len()) }),
        (14, _) => json!({ "op": pick(rng, "duplicate-layer remove-layer bake-layer merge-layer"), "name": name }),
        (15 | 16, _) => json!({ "op": "select-layer", "name": name }),
        (17..=19, _) => json!({ "op": pick(rng, "undo undo redo") }),
        (20, _) => json!({ "op": pick(rng, "flip rotate refresh-flow") }),
        (21, _) => {
            json!({ "op": "stroke", "brush": "mask", "layer": name, "radius": 60, "strength": 1, "points": [place(rng)] })
        }
        _ => json!({ "op": "stroke", "brush": brush, "radius": 25, "strength": 0.9, "points": [place(rng)] }),
    }
}

#[test]
fn a_stack_that_was_changed_equals_one_made_from_scratch() {
    let mut kinds = std::collections::BTreeSet::new();
    for seed in 0..12 * soak() as u64 {
        let (mut rng, mut rig) = (Rng::with_seed(seed), Rig::rough(300, 200));
        for step in 0..70 {
            let line = change(&mut rng, &rig, step);
            println!("seed {seed}: {line} {:?}", rig.attempt_lazily(&line).err());
            if rng.u8(..25) == 0 {
                run!(rig, "save", "path": rig.path("a.orogen"));
                let state = rig.state();
                run!(rig, "open", "path": rig.path("a.orogen"));
                assert!(rig.state() == state);
            }
            if rng.u8(..3) == 0 {
                run!(rig, "info");
                let stack = &rig.editor.document().stack;
                let scratch = Results::default().evaluate(stack, Effort::Final, None, &Progress::default()).unwrap();
                assert!(bits(rig.editor.terrain()) == bits(&scratch.terrain));
                kinds.extend(stack.layers().iter().filter_map(|layer| Some(layer.recipe()?.word())));
            }
        }
    }
    assert_eq!(kinds.len(), 8);
}

const VILLAGE: [[i32; 2]; 4] = [[200, 500], [600, 500], [600, 800], [200, 800]];

fn level(side: usize, peak: [i32; 2], amount: f64) -> Rig {
    let mut rig = flat(side, 4000.0);
    run!(rig, "add-layer", "name": "Hills", "generate": { "method": "hills", "height": 120 });
    run!(rig, "add-layer", "name": "Peak", "stamp": { "source": "mountain", "at": peak, "size": [2200, 1800], "height": 700 });
    run!(rig, "add-layer", "name": "Weather", "erode": { "method": "natural", "amount": amount });
    run!(rig, "add-layer", "name": "Village", "pad": { "outline": VILLAGE });
    run!(rig, "road", "points": [[-1500, 200], [-500, -400], [400, 333, 300]], "width": 60, "shoulder": 12);
    rig
}

#[test]
fn a_level_follows_a_change_of_mind() {
    let mut rig = level(129, [-500, -700], 1.0);
    let before = rig.height(-500.0, -400.0);
    run!(rig, "set-layer", "name": "Peak", "stamp": { "at": [0, -700] });
    run!(rig, "set-layer", "name": "Weather", "erode": { "amount": 0.5 });
    run!(rig, "export", "path": rig.path("fine.r32"), "size": [300, 300]);
    run!(rig, "resize", "columns": 300, "rows": 300);
    assert!(rig.heights() == level(300, [0, -700], 0.5).heights());
    assert_eq!(std::fs::read(rig.path("fine.r32")).unwrap(), bytemuck::cast_slice::<_, u8>(&rig.heights().values));
    assert_eq!(rig.height(230.0, 530.0), rig.height(570.0, 770.0));
    near(rig.height(400.0, 300.0), 333, 3.0);
    let road = rig.height(-500.0, -400.0);
    run!(rig, "set-layer", "name": "Road", "visible": false);
    near(road, rig.height(-500.0, -400.0), 3.0);
    assert!((road - before).abs() > 50.0);
}

#[test]
fn a_stamp_from_a_file_is_placed_turned_and_kept() {
    let mut rig = flat(101, 100.0);
    image::ImageBuffer::from_fn(2, 2, |c, _| image::Luma([200 * c as u8])).save(rig.path("ramp.png")).unwrap();
    let stamp = json!({ "source": rig.path("ramp.png"), "at": [10, 0], "size": [40, 20], "height": 8, "feather": 0 });
    run!(rig, "add-layer", "name": "Ramp", "stamp": stamp);
    assert_eq!(
        [rig.height(30.0, 10.0), rig.height(10.0, 0.0), rig.height(31.0, 0.0), rig.height(20.0, 11.0)],
        [8.0, 4.0, 0.0, 0.0]
    );
    run!(rig, "save", "path": rig.path("a.orogen"));
    std::fs::remove_file(rig.path("ramp.png")).unwrap();
    run!(rig, "open", "path": rig.path("a.orogen"));
    run!(rig, "set-layer", "name": "Ramp", "stamp": { "rotation": 90, "blend": "replace", "base": 5 });
    near(rig.height(10.0, 15.0), 12, 1e-4);
    refuse!(rig, "a stamp is a heightmap or one of", "set-layer", "name": "Ramp", "stamp": { "source": "montain" });
    refuse!(rig, "takes `stamp`, not `erode`", "set-layer", "name": "Ramp", "erode": {});
    refuse!(rig, "did you mean `height`", "set-layer", "name": "Ramp", "stamp": { "hieght": 1 });
}

#[test]
fn live_layers_stay_with_their_ground_when_the_grid_is_turned_or_cropped() {
    for edit in [
        json!({ "op": "flip" }),
        json!({ "op": "rotate" }),
        json!({ "op": "crop", "west": -30, "south": 40, "snap": true }),
    ] {
        let [live, baked] = [false, true].map(|bakes| {
            let mut rig = Rig::rough(90, 70);
            run!(rig, "add-layer", "name": "a", "generate": { "method": "dunes", "blend": "add" }, "where": [{ "by": "noise", "feather": 0.3 }]);
            run!(rig, "add-layer", "name": "b", "stamp": { "at": [20, -10], "size": [70, 40], "rotation": 30 });
            run!(rig, "add-layer", "name": "c", "pad": { "outline": [[0, 0], [20, 1], [9, 30]] });
            ["a", "b", "c"].iter().filter(|_| bakes).for_each(|name| drop(run!(rig, "bake-layer", "name": name)));
            rig.attempt(&edit).unwrap();
            rig.heights()
        });
        all_near(&live.values, &baked.values, 1e-2);
    }
}

#[test]
fn rules_combine_in_their_own_units() {
    // It faces west, at 45°.
    let mut rig = Rig::shaped(Grid::metric(101, 101), |x, _| x);
    image::ImageBuffer::from_fn(2, 2, |_, r| image::Luma([255 * r as u8])).save(rig.path("south.png")).unwrap();
    let square = [[-10, -10], [10, -10], [10, 10], [-10, 10]];
    run!(rig, "add-layer", "name": "Pad", "pad": { "outline": [[30, 30], [40, 30], [40, 40], [30, 40]], "feather": 0, "height": 35 });
    run!(rig, "add-layer", "name": "Lift", "filter": { "method": "offset", "offset": 1 }, "where": [{ "by": "painted" }]);
    run!(rig, "stroke", "brush": "mask", "layer": "Lift", "falloff": "constant", "radius": 5, "strength": 0.5, "points": [[20, 0]]);
    for (rules, shares) in [
        (json!([{ "by": "painted" }]), [0.0, 0.5, 0.0]),
        (json!([{ "by": "height", "low": 20 }]), [0.0, 1.0, 1.0]),
        (json!([{ "by": "height", "low": 20, "feather": 10, "invert": true }]), [1.0, 0.5, 0.0]),
        (json!([{ "by": "slope", "low": 44, "high": 46 }]), [1.0, 1.0, 0.0]),
        (json!([{ "by": "aspect", "low": 260, "high": 10 }, { "by": "slope" }]), [1.0, 1.0, 0.0]),
        (json!([{ "by": "aspect", "low": 280, "high": 260 }, { "by": "slope" }]), [0.0, 0.0, 0.0]),
        (json!([{ "by": "shape", "outline": square }]), [1.0, 0.0, 0.0]),
        (json!([{ "by": "gradient", "outline": [[0, 0], [40, 0]] }]), [0.0, 0.5, 0.875]),
        (json!([{ "by": "file", "path": rig.path("south.png") }]), [0.5, 0.5, 0.85]),
        (
            json!([{ "by": "shape", "outline": square }, { "by": "layer", "name": "Pad", "combine": "add" }]),
            [1.0, 0.0, 1.0],
        ),
        (json!([{ "by": "layer", "name": "Pad", "combine": "subtract" }]), [1.0, 1.0, 0.0]),
        (json!([{ "by": "wear" }]), [0.0, 0.0, 0.0]),
    ] {
        run!(rig, "set-layer", "name": "Lift", "where": rules);
        let found = [(0.0, 0.0), (20.0, 0.0), (35.0, 35.0)].map(|(x, z)| (rig.height(x, z) - x) as f32);
        println!("{rules}");
        all_near(&found, &shares, 1e-4);
    }
    refuse!(rig, "must be below it", "set-layer", "name": "Pad", "where": [{ "by": "layer", "name": "Lift" }]);
}

#[test]
fn erosion_hands_its_maps_to_the_rules_above() {
    let mut rig = Rig::rough(120, 90);
    run!(rig, "add-layer", "name": "Weather", "erode": { "method": "hydraulic" });
    let eroded = rig.heights();
    let wear = rig.editor.terrain().channel(Channel::Wear).unwrap().read(rig.grid().all());
    run!(rig, "add-layer", "name": "Lift", "filter": { "method": "offset", "offset": 9 }, "where": [{ "by": "wear", "low": 0.2 }]);
    let lifted: Vec<bool> =
        rig.heights().values.iter().zip(&eroded.values).map(|(after, before)| after != before).collect();
    assert!(lifted.contains(&true) && lifted == wear.values.iter().map(|wear| *wear >= 0.2).collect::<Vec<_>>());
    run!(rig, "bake-layer", "name": "Weather");
    assert_eq!(rig.editor.terrain().channel(Channel::Wear).unwrap().read(rig.grid().all()), wear);
}

#[test]
fn baking_leaves_the_rules_around_a_layer_as_they_were() {
    let mut rig = flat(65, 2000.0);
    let offset = json!({ "method": "offset", "offset": 20 });
    run!(rig, "add-layer", "name": "Land", "generate": { "method": "hills", "height": 200 });
    run!(rig, "add-layer", "name": "Below", "filter": offset, "where": [{ "by": "flow", "low": 20000 }]);
    run!(rig, "add-layer", "name": "Weather", "erode": { "method": "natural" });
    run!(rig, "add-layer", "name": "Above", "filter": offset, "where": [{ "by": "wear", "low": 3 }]);
    let before = rig.heights();
    run!(rig, "bake-layer", "name": "Weather");
    all_near(&rig.heights().values, &before.values, 1e-3);
    run!(rig, "save", "path": rig.path("baked.orogen"));
    run!(rig, "open", "path": rig.path("baked.orogen"));
    run!(rig, "flip", "axis": "x");
    run!(rig, "flip", "axis": "x");
    all_near(&rig.heights().values, &before.values, 1e-2);
    run!(rig, "add-layer", "name": "Reader", "filter": offset, "where": [{ "by": "layer", "name": "Above" }]);
    refuse!(rig, "a rule of `Reader`", "bake-layer", "name": "Above");
}

#[test]
fn a_one_off_erosion_over_a_generator_keeps_its_maps() {
    let mut rig = flat(65, 2000.0);
    run!(rig, "add-layer", "name": "Land", "generate": { "method": "hills", "height": 200 });
    run!(rig, "erode", "method": "natural");
    rig.heights();
    assert!(rig.editor.terrain().channel(Channel::Wear).unwrap().span().high > 1.0);
}

#[test]
fn rules_can_mark_hard_rock_which_stands_steeper() {
    let [hard, soft] = [false, true].map(|invert| {
        let mut rig = flat(129, 4000.0);
        run!(rig, "generate", "method": "hills", "height": 500);
        let west = json!([{ "by": "shape", "outline": [[-3000, -3000], [0, -3000], [0, 3000], [-3000, 3000]], "invert": invert }]);
        run!(rig, "add-layer", "name": "Weather", "erode": { "method": "natural", "rules_harden": true }, "where": west);
        let heights = rig.heights();
        let fall = |(c, r)| (heights.get(c + 1, r) - heights.get(c, r)).abs();
        (0..50).flat_map(|c| (0..129).map(move |r| (c, r))).map(fall).sum::<f32>()
    });
    assert!(hard > 1.1 * soft, "{hard} against {soft}");
}

#[test]
fn a_frozen_layer_keeps_its_change() {
    let mut rig = Rig::rough(120, 90);
    run!(rig, "add-layer", "name": "Weather", "erode": { "method": "thermal" });
    let eroded = rig.heights();
    run!(rig, "set-layer", "name": "Weather", "frozen": true);
    run!(rig, "set-layer", "name": "Weather", "erode": { "talus": 10 });
    assert!(rig.heights() == eroded);
    run!(rig, "select-layer", "name": "Base");
    let before = rig.height(0.0, 0.0);
    run!(rig, "stroke", "brush": "raise", "falloff": "constant", "radius": 9, "strength": 30, "points": [[0, 0]]);
    near(rig.height(0.0, 0.0), before + 30.0, 1e-3);
    run!(rig, "set-layer", "name": "Weather", "frozen": false);
    assert!(rig.height(0.0, 0.0) < before + 25.0);
}

#[test]
fn edits_of_a_live_layer_go_to_a_sculpt_layer_above_it() {
    let mut rig = flat(65, 64.0);
    run!(rig, "add-layer", "name": "Lift", "filter": { "method": "offset", "offset": 4 });
    for _ in 0..2 {
        run!(rig, "select-layer", "name": "Lift");
        run!(rig, "stroke", "brush": "set-height", "height": 1, "radius": 9, "strength": 1, "points": [[0, 0]]);
    }
    assert_eq!(run!(rig, "info")["layers"], json!(["Base", "Lift", "Sculpt 1"]));
    assert_eq!([rig.height(0.0, 0.0), rig.height(30.0, 0.0)], [1.0, 4.0]);
}

#[test]
fn filters_offset_scale_and_fall_off() {
    let mut rig = Rig::shaped(Grid::metric(101, 101), |x, _| x + 100.0);
    run!(rig, "filter", "method": "scale", "factor": 2, "level": 100);
    run!(rig, "filter", "method": "offset", "offset": -10);
    run!(rig, "filter", "method": "falloff", "radius": 20, "level": 4);
    assert_eq!([0.0, 30.0, 40.0, 50.0].map(|x| rig.height(x, 0.0)), [90.0, 150.0, 87.0, 4.0]);
}

#[test]
fn moving_a_stamp_and_changing_a_setting_cost_the_same_at_any_size() {
    let [small, large] = [1025, 8193].map(|side| {
        let mut rig = flat(side, side as f64 - 1.0);
        run!(rig, "add-layer", "name": "Peak", "stamp": { "size": [400, 400] });
        run!(rig, "add-layer", "name": "Village", "pad": { "outline": [[0, 0], [50, 0], [0, 50]] });
        let undo = rig.editor.history().bytes();
        let bytes = allocated_by(|| drop(run!(rig, "set-layer", "name": "Peak", "stamp": { "at": [90, 0] })));
        assert!(rig.editor.history().bytes() - undo < 100_000);
        bytes
    });
    assert!(large < small + small / 4, "{large} bytes against {small}");
}

#[test]
fn an_undo_or_showing_a_layer_finds_the_earlier_erosion() {
    let mut rig = Rig::rough(300, 300);
    let first = allocated_by(|| drop(run!(rig, "add-layer", "name": "Weather", "erode": { "method": "natural" })));
    run!(rig, "set-layer", "name": "Weather", "erode": { "seed": 2 });
    let again = allocated_by(|| {
        run!(rig, "undo");
        run!(rig, "set-layer", "name": "Weather", "visible": false);
        run!(rig, "set-layer", "name": "Weather", "visible": true);
    });
    assert!(again < first / 3, "{again} bytes against {first}");
}

#[test]
fn a_road_hugs_the_ground_between_its_free_points() {
    let mut rig = flat(257, 2048.0);

    run!(rig, "road", "points": [[-900, 0], [-200, 0], [300, 7, 0], [900, 7, 0]], "hug": 1);
    for x in [-550.0, 600.0] {
        run!(rig, "stroke", "brush": "raise", "radius": 250, "strength": 60, "points": [[x, 0]]);
    }
    near(rig.height(-550.0, 0.0), 60.0, 2.0);
    near(rig.height(600.0, 0.0), 7.0, 0.01);
    run!(rig, "road", "hug": 0);
    near(rig.height(-550.0, 0.0), 0.0, 0.01);
}

#[test]
fn a_draft_changes_what_the_build_changes() {
    for method in Erosion::ALL {
        let [draft, build] = [513, 2049].map(|side| {
            let mut rig = flat(side, 4000.0);
            run!(rig, "add-layer", "name": "Land", "generate": { "method": "mountains", "octaves": 4 });
            run!(rig, "water", "on": true, "level": 90);
            let before = rig.heights();
            run!(rig, "add-layer", "name": "Weather", "erode": { "method": method });
            let after = rig.heights();
            let change = Raster::from_fn(side, side, |c, r| after.get(c, r) - before.get(c, r));
            let change = resample(&change.to_field().unwrap(), (513, 513), &Progress::default()).unwrap();
            change.read(change.all())
        });
        let correlation = correlation(&draft, &build);
        assert!(correlation > 0.9, "{method:?}: {correlation}");
    }
}

#[test]
fn a_window_shows_an_edit_at_once_and_ends_on_the_final_result() {
    let (mut window, mut script) = (level(600, [-500, -700], 1.0), level(600, [-500, -700], 1.0));
    let (sender, woken) = mpsc::channel();
    for rig in [&mut window, &mut script] {
        run!(rig, "select-layer", "name": "Base");
        run!(rig, "move-layer", "name": "Base", "to": 1);
        run!(rig, "set-layer", "name": "Weather", "erode": { "seed": 2 });
    }
    window.editor.work_in_background(Arc::new(move || sender.send(()).unwrap_or_default()));
    let height = |rig: &Rig| rig.editor.height(glam::DVec2::splat(-1500.0));
    let before = height(&window);
    let stroke =
        json!({ "op": "stroke", "brush": "raise", "radius": 300, "strength": 400, "points": [[-1500, -1500]] });
    script.attempt(&stroke).unwrap();
    window.editor.submit(serde_json::from_value::<Command>(stroke).unwrap());
    while height(&window) == before {
        woken.recv().unwrap();
        window.editor.poll();
    }
    assert!(!window.editor.is_final() && window.editor.job().is_none());
    near(height(&window), before + 400.0, 1.0);
    while !window.editor.is_final() {
        woken.recv().unwrap();
        window.editor.poll();
    }
    assert!(window.state() == script.state());
}

#[test]
fn a_project_opens_with_its_stored_results() {
    let (mut rig, mut reader) = (level(200, [0, 0], 1.0), Rig::new());
    run!(rig, "save", "path": rig.path("a.orogen"));
    run!(reader, "open", "path": rig.path("a.orogen"));
    let weather = reader.editor.document().stack.layer("Weather").unwrap().id;
    assert!(reader.state() == rig.state() && reader.editor.status(weather).unwrap().ms == 0.0);
}

#[test]
fn undoing_a_change_of_grid_leaves_the_work_to_the_refiner() {
    let mut rig = flat(4097, 4000.0);
    run!(rig, "add-layer", "name": "Hills", "generate": { "method": "fbm" });
    run!(rig, "add-layer", "name": "Steps", "filter": { "method": "terrace" });
    let wanted = rig.height(100.0, 200.0);
    run!(rig, "resize", "columns": 129, "rows": 129);
    run!(rig, "stroke", "brush": "raise", "radius": 900, "strength": 50, "points": [[0, 0]]);
    let last_picture = rig.editor.scene().terrain.clone();
    rig.editor.work_in_background(Arc::new(|| ()));
    rig.editor.submit(Step::Undo { steps: Some(2) });
    assert_eq!(rig.editor.terrain().grid().columns, 4097);
    assert!(!rig.editor.is_final() && rig.editor.scene().terrain.surface().is(last_picture.surface()));
    crate::window::wait_for("the result", || {
        rig.editor.poll();
        rig.editor.is_final()
    });
    assert!(rig.editor.scene().terrain.surface().is(rig.editor.terrain().surface()));
    assert_eq!(rig.height(100.0, 200.0), wanted);
    run!(rig, "redo", "steps": 2);
    assert_eq!(rig.editor.history().done(), 4);
}

#[test]
fn a_window_that_is_given_no_rest_ends_on_the_final_result() {
    for seed in 0..3 * soak() as u64 {
        let (mut rng, mut rig) = (Rng::with_seed(seed), flat(300, 500.0));
        let (sender, woken) = mpsc::channel();
        rig.editor.work_in_background(Arc::new(move || sender.send(()).unwrap_or_default()));
        let wait_until = |editor: &mut Editor, is_done: fn(&Editor) -> bool| {
            while !is_done(editor) {
                woken.recv_timeout(Duration::from_secs(60)).expect("work ended without waking the window");
                editor.poll();
            }
        };
        for step in 0..40 {
            let Ok(edit) = serde_json::from_value::<Command>(change(&mut rng, &rig, step)) else { continue };
            if rng.bool() {
                rig.editor.try_out(Some(edit.clone()));
                rig.editor.poll();
            }
            rig.editor.submit(edit);
            wait_until(&mut rig.editor, |editor| editor.job().is_none());
            if step % 10 == 9 {
                wait_until(&mut rig.editor, Editor::is_final);
                let stack = &rig.editor.document().stack;
                let afresh = Results::default().evaluate(stack, Effort::Final, None, &Progress::default()).unwrap();
                assert!(bits(rig.editor.terrain()) == bits(&afresh.terrain), "seed {seed}, step {step}");
            }
        }
    }
}
