//! What the erode brush does under one dab.

use crate::landform::Drainage;
use crate::terrain::Raster;
use glam::DVec2;

/// One round: streams cut, what they carry settles where they slow, and soil creeps,
/// which takes the steps out of D8 channels.
pub fn weather(heights: &mut Raster, cell: DVec2, cut: f32, sediment: f32, softness: f32, seed: u32) {
    let drainage = Drainage::new(heights, cell, Some(seed));
    let mut load = heights.values.clone();
    let size = cell.element_product().sqrt() as f32;
    // A stream's power stops growing at a catchment that the level before has already dealt with.
    drainage.incise(heights, |catchment| cut * size * (catchment.min(400.0).sqrt() - 0.9));
    load.iter_mut().zip(&heights.values).for_each(|(before, after)| *before -= after);
    for vertex in drainage.downstream() {
        let receiver = drainage.receiver(vertex);
        if receiver != vertex {
            let (fall, water) = (heights.values[vertex] - heights.values[receiver], drainage.catchment[vertex] as f32);
            let gentle = (1.0 - fall / drainage.distance(vertex) * 8.0).clamp(0.0, 1.0);
            let settled = sediment * gentle * load[vertex] / water;
            heights.values[vertex] += settled;
            load[receiver] += load[vertex] - settled;
        }
    }
    drop((load, drainage));
    creep(heights, softness);
}

/// Moves each inner vertex by `share` towards the mean of its four neighbours.
fn creep(heights: &mut Raster, share: f32) {
    let before = heights.clone();
    heights.each_row(|r, out| {
        if (1..before.rows - 1).contains(&r) {
            let (north, own, south) = (before.row(r - 1), before.row(r), before.row(r + 1));
            for c in 1..before.columns - 1 {
                out[c] += share
                    * 0.25
                    * ((north[c] - own[c]) + (south[c] - own[c]) + (own[c - 1] - own[c]) + (own[c + 1] - own[c]));
            }
        }
    });
}
