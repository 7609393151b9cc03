//! Random commands, drawn from the schema so that every command and field is covered.

use crate::rig::{Rig, soak};
use crate::run;
use fastrand::Rng;
use orogen::base::schema;
use orogen::editor::Command;
use orogen::terrain::Channel;
use serde_json::{Map, Value, json};

const EXTREMES: [f64; 12] = [0.0, -0.0, -1.0, 1e-300, 1e-9, 0.5, 1.0, 3.0, 1e5, -1e9, 1e30, 1e300];

fn value(rng: &mut Rng, name: &str, shape: &Value, extreme: bool) -> Value {
    let choices = schema::choices(shape);
    if !choices.is_empty() {
        return choices[rng.usize(..choices.len())].0.into();
    }
    let [low, high] = ["minimum", "maximum"].map(|end| shape[end].as_f64());
    match shape["type"].as_str().or(shape["type"][0].as_str()).unwrap() {
        "boolean" => (rng.bool() == (name != "locked" || rng.bool())).into(),
        "string" if name == "material" => ["rock", "sand"][rng.usize(..2)].into(),
        "string" if name == "stamp" || name == "source" => "hills".into(),
        "string" if name == "texture" => "snow".into(),
        "string" if name == "shape" => "rake".into(),
        "string" if name == "model" => "bush".into(),
        "string" => ["Base", "a", "b", "rock"][rng.usize(..4)].into(),
        "object" => fields(rng, shape, extreme),
        "integer" if name == "degrees" => (90 * rng.i32(-4..5)).into(),
        "integer" if ["columns", "rows"].contains(&name) => rng.usize(1..150).into(),
        "integer" => rng.usize(..4).into(),
        "number" if extreme && rng.u8(..3) == 0 => {
            [low, high, None, None][rng.usize(..4)].unwrap_or(EXTREMES[rng.usize(..EXTREMES.len())]).into()
        }
        "number" => match (name, low, high) {
            ("strength", ..) => rng.f64() * 2.0 - 1.0,
            ("radius" | "width" | "length", ..) => 5.0 + rng.f64() * 80.0,
            (_, Some(low), Some(high)) => low.max(-30.0) + rng.f64() * (high.min(30.0) - low.max(-30.0)),
            _ => rng.f64() * 160.0 - 80.0,
        }
        .into(),
        _ => {
            let count = shape["maxItems"]
                .as_u64()
                .filter(|most| shape["minItems"] == *most)
                .unwrap_or(if shape["maxItems"] == 3 { 2 } else { rng.u64(2..5) });
            (0..count).map(|_| value(rng, "", &shape["items"], extreme)).collect()
        }
    }
}

/// A command from those that `allowed` lets through. Strokes are the most common, as they are in use.
fn command(rng: &mut Rng, extreme: bool, allowed: impl Fn(&str) -> bool) -> Value {
    let all = schema::of::<Command>()["oneOf"].as_array().unwrap();
    let ops: Vec<&str> = all
        .iter()
        .map(|shape| shape["properties"]["op"]["const"].as_str().unwrap())
        .chain(["stroke"; 14])
        .filter(|op| allowed(op))
        .collect();
    let shape = Command::schema_of(ops[rng.usize(..ops.len())]).unwrap();
    fields(rng, shape, extreme)
}

const REQUIRED: [&str; 7] = ["op", "name", "points", "outline", "steps", "source", "material"];
const NEVER: &[&str] = &[
    "normal_map",
    "roughness_map",
    "height_map",
    "photograph",
    "path",
    "images",
    "drape",
    "holds",
    "max_triangles",
    "grid",
    "layer",
    "frame",
    "widths",
    "banks",
];
const KINDS: [&str; 8] = ["generate", "stamp", "filter", "erode", "pad", "road", "lake", "rivers"];

fn fields(rng: &mut Rng, shape: &Value, extreme: bool) -> Value {
    let mut line = Map::new();
    let kind = KINDS.get(rng.usize(..KINDS.len() + 3));
    for (name, field) in shape["properties"].as_object().unwrap() {
        let is_required = shape["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let is_wanted = match field["x-patch"] == true {
            true => kind == Some(&name.as_str()),
            false => {
                is_required
                    || REQUIRED.contains(&name.as_str())
                    || (rng.u8(..3) == 0 && !NEVER.contains(&name.as_str()))
            }
        };
        if is_wanted {
            line.insert(name.clone(), value(rng, name, field, extreme));
        }
    }
    line.into()
}

fn is_edit(op: &str) -> bool {
    ![
        "new",
        "open",
        "sample",
        "save",
        "export",
        "build",
        "undo",
        "redo",
        "history",
        "render",
        "fly",
        "go-to",
        "fault",
        "import-weights",
    ]
    .contains(&op)
}

#[test]
fn any_edits_undo_redo_and_reopen_bit_for_bit() {
    let mut applied = std::collections::BTreeSet::new();
    for seed in 0..24 * soak() as u64 {
        let (mut rng, mut rig) = (Rng::with_seed(seed), Rig::rough(90, 70));
        let (start, steps, path) = (rig.state(), rig.editor.history().done(), rig.path("work.orogen"));
        for step in 0..60 {
            let (line, before) = (command(&mut rng, false, is_edit), rig.state());
            match rig.attempt(&line) {
                Ok(_) => drop(applied.insert(line["op"].to_string())),
                Err(_) => assert!(rig.state() == before, "a refused command changed something: {line}"),
            }
            if step % 9 == 0 {
                run!(rig, "save", "path": path);
            }
        }
        let (end, made) = (rig.state(), rig.editor.history().done() - steps);
        (0..made).for_each(|_| drop(run!(rig, "undo")));
        assert!(rig.state() == start, "seed {seed}");
        (0..made).for_each(|_| drop(run!(rig, "redo")));
        assert!(rig.state() == end, "seed {seed}");
        run!(rig, "save", "path": path);
        run!(rig, "open", "path": path);
        assert!(rig.state() == end, "seed {seed}");
    }
    assert!(applied.len() >= 33, "only {applied:?} ever ran");
}

#[test]
fn a_save_after_any_edit_opens_as_it_was() {
    for seed in 0..5 * soak() as u64 {
        let (mut rng, mut rig, mut other) = (Rng::with_seed(500 + seed), Rig::rough(90, 70), Rig::new());
        let path = rig.path("work.orogen");
        for _ in 0..60 {
            // Half of them are of live layers, which have the most to save.
            let is_live = rng.bool();
            let line = command(&mut rng, false, |op| {
                if is_live { op.ends_with("-layer") || op == "road" } else { is_edit(op) || op == "undo" }
            });
            if rig.attempt(&line).is_ok() {
                run!(rig, "save", "path": path);
                run!(other, "open", "path": path);
                assert!(other.state() == rig.state(), "seed {seed}: {line}");
                assert!(other.editor.document().outputs == rig.editor.document().outputs, "seed {seed}: {line}");
            }
        }
    }
}

#[test]
fn a_fully_masked_vertex_never_moves() {
    let (mut rng, mut rig) = (Rng::with_seed(7), Rig::rough(140, 100));
    run!(rig, "add-layer", "name": "a");
    run!(rig, "set-layer", "name": "a", "opacity": 0.7);
    run!(rig, "mask", "by": "noise", "wavelength": 90, "feather": 6);
    let (before, mask) = (rig.heights(), rig.editor.terrain().channel(Channel::Mask).unwrap().read(rig.grid().all()));
    let mut accepted = 0;
    for _ in 0..200 * soak() {
        let line = command(&mut rng, false, |op| ["stroke", "generate", "erode", "filter"].contains(&op));
        if line["brush"] != "mask" {
            accepted += usize::from(rig.attempt(&line).is_ok());
        }
    }
    assert!(accepted > 50 * soak(), "only {accepted} edits were accepted");
    let after = rig.heights();
    let moved = |full: bool| {
        (0..mask.values.len())
            .filter(|&i| (mask.values[i] == 1.0) == full)
            .map(|i| before.values[i] != after.values[i])
            .collect::<Vec<_>>()
    };
    assert!(moved(true).len() > 1000 && !moved(true).contains(&true) && moved(false).contains(&true));
}

#[test]
fn extreme_commands_never_panic_or_make_a_nan() {
    for seed in 0..20 * soak() as u64 {
        let (mut rng, mut rig) = (Rng::with_seed(1000 + seed), Rig::new());
        let (columns, rows) = if seed % 20 == 0 { (2, 65_537) } else { [(2, 2), (3, 70), (66, 65)][seed as usize % 3] };
        run!(rig, "new", "columns": columns, "rows": rows);
        for _ in 0..100 {
            let line = command(&mut rng, true, |op| {
                op != "extend" && (is_edit(op) || ["undo", "redo", "history"].contains(&op))
            });
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| rig.attempt(&line)));
            assert!(result.is_ok(), "seed {seed}: {line}");
            assert!(
                rig.state().1.concat().into_iter().all(|bits| f32::from_bits(bits).is_finite()),
                "seed {seed}: {line}"
            );
            assert!(rig.editor.view_state.camera.eye().is_finite(), "seed {seed}: {line}");
        }
    }
}
