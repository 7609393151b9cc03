//! The built-in landscapes and stamps.

use crate::rig::{Rig, correlation, number};
use crate::{refuse, run};
use orogen::editor::library::{LANDSCAPES, STAMPS};
use orogen::terrain::Raster;

#[test]
fn every_landscape_is_a_live_stack_that_is_ready_to_sculpt() {
    let mut rig = Rig::new();
    assert_eq!(LANDSCAPES.entries().len(), 8);
    for name in LANDSCAPES.names() {
        let info = run!(rig, "sample", "name": name, "side": 129);
        assert!(info["columns"] == 129 && number(&info, "max") > number(&info, "min") + 20.0, "{name}: {info}");
        let (stack, eye) = (&rig.editor.document().stack, rig.editor.view_state.camera.eye());
        assert!(stack.is_live() && stack.active_layer().recipe().is_none(), "{name}");
        assert!(eye.y > rig.editor.height(glam::DVec2::new(eye.x, eye.z)), "{name}");
    }
    refuse!(rig, "fjords", "sample", "name": "moon");
    refuse!(rig, "side", "sample", "name": "fjords", "side": 20_000);
}

#[test]
fn every_stamp_is_its_own_form_and_meets_the_ground_at_its_edge() {
    let mut made: Vec<(&str, Raster)> = Vec::new();
    for name in STAMPS.names() {
        let mut rig = Rig::new();
        run!(rig, "add-layer", "name": "It", "stamp": { "source": name, "size": [256, 256], "height": 100, "feather": 0 });
        let heights = rig.heights();
        let border = (0..257).flat_map(|along| [(along, 0), (along, 256), (0, along), (256, along)]);
        let rim = border.map(|(c, r)| heights.get(c, r).abs()).fold(0.0, f32::max);
        assert!(rim < 1.0 && heights.span().size() > 90.0, "{name}: {rim} at the edge of {:?}", heights.span());
        for (other, theirs) in &made {
            assert!(correlation(&heights, theirs) < 0.995, "{name} and {other}");
        }
        made.push((name, heights));
    }
    assert!(made.len() >= 20);
}
