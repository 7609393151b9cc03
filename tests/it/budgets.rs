//! What one frame may do, counted.

use crate::rig::{Rig, number};
use crate::run;
use serde_json::{Value, json};

const BUDGET: f64 = (4 << 20) as f64;
const SIZE: [usize; 2] = [640, 360];

/// A flat terrain of 16,385², seen from near its middle.
fn huge(shading: &str) -> Rig {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 16_385, "rows": 16_385);
    run!(rig, "view", "shading": shading, "quality": "low");
    run!(rig, "camera", "eye": [0, 120, 200], "target": [0, 0, 0]);
    uploaded(&mut rig);
    rig
}

fn uploaded(rig: &mut Rig) -> f64 {
    number(&run!(rig, "render", "size": SIZE, "frames": 0), "upload_bytes")
}

fn key(x: f64, z: f64) -> Value {
    json!({ "eye": [x, 60.0, z + 200.0], "target": [x, 0.0, z] })
}

#[test]
fn a_teleport_keeps_to_the_budget_and_ends_in_the_complete_picture() {
    let mut rig = huge("textured");
    run!(rig, "stroke", "brush": "noise", "radius": 500, "strength": 40, "points": [[6000, -5000]]);
    let keys: Vec<Value> = [key(0.0, 0.0)].into_iter().chain(vec![key(6000.0, -5000.0); 39]).collect();
    let flight = run!(rig, "fly", "keys": keys, "frames": 40, "size": SIZE);
    assert!((BUDGET / 2.0..=BUDGET).contains(&number(&flight, "max_upload_bytes")), "{flight}");
    assert!((2.0..39.0).contains(&number(&flight, "incomplete_frames")), "{flight}");
    assert_eq!([number(&flight, "compiles"), number(&flight, "idles")], [0.0; 2]);
    run!(rig, "camera", "eye": keys[1]["eye"], "target": keys[1]["target"]);
    assert_eq!(uploaded(&mut rig), 0.0);
    let flown = rig.picture(SIZE);
    run!(rig, "fault", "kind": "device-lost");
    assert!(flown == rig.picture(SIZE));
}

#[test]
fn the_first_paint_mask_or_hole_and_its_undo_send_only_what_they_changed() {
    let mut rig = huge("textured");
    orogen::gpu::Stalls::take();
    for brush in ["paint", "mask", "hole"] {
        run!(rig, "stroke", "brush": brush, "material": "snow", "radius": 10, "strength": 1, "points": [[0, 0]]);
        let dab = uploaded(&mut rig);
        run!(rig, "undo");
        assert!([dab, uploaded(&mut rig)].iter().all(|bytes| (1000.0..16_000.0).contains(bytes)), "{brush}: {dab}");
    }
    assert_eq!(orogen::gpu::Stalls::take().idles, 0);
}

#[test]
fn a_thin_diagonal_stroke_sends_little_more_than_it_changed() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 1025, "rows": 1025);
    run!(rig, "view", "shading": "clay", "quality": "low", "pixel_error": 2);
    uploaded(&mut rig);
    run!(rig, "stroke", "brush": "raise", "radius": 4, "strength": 1, "points": [[-480, -470], [480, 490]]);
    let changed = 4.0 * rig.heights().values.iter().filter(|height| **height != 0.0).count() as f64;
    let ratio = uploaded(&mut rig) / changed;
    assert!((1.0..=3.0).contains(&ratio), "{ratio}");
}
