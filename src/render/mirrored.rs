//! The land as water mirrors it: one colour for each band of height.

use crate::landform::rules::Places;
use crate::view::Scene;
use crate::view::scatter::Planting;
use crate::view::shader_interface::MIRRORED_BANDS;
use crate::view::weights::Weights;
use glam::{DVec2, Vec3, Vec4};

/// The places a side that the colours are the means of.
const SAMPLES: usize = 16;

/// Each band's colour and height, from the lowest.
pub fn bands(scene: &Scene) -> [Vec4; MIRRORED_BANDS] {
    let (terrain, look, grid) = (scene.terrain, scene.look, scene.terrain.grid());
    let share = |index: usize| (index as f64 + 0.5) / SAMPLES as f64 - 0.5;
    let point = |index: usize| DVec2::new(share(index % SAMPLES), share(index / SAMPLES)) * grid.extent();
    // A lattice would read every vertex of each road and all paint, to filter them.
    let points: Vec<DVec2> = (0..SAMPLES * SAMPLES).map(point).collect();
    let places = Places::points(grid, &points);
    let (heights, depths) = (places.read(terrain.surface()), places.depths(&terrain.water(), terrain.surface()));
    let (weights, canopy) = (Weights::new(terrain, look).at(&places), Planting::new(terrain, look).canopy(&places));
    let colours: Vec<Vec3> = look.materials.iter().map(|material| look.colour_of(material)).collect();
    let colour = |at: usize| {
        weights
            .iter()
            .zip(&colours)
            .map(|(weights, colour)| weights[at] * *colour)
            .sum::<Vec3>()
            .lerp(canopy[at].1, canopy[at].0)
    };
    let span = scene.bounds.whole();
    let spacing = span.size().max(1e-3) / (MIRRORED_BANDS - 1) as f32;
    std::array::from_fn(|band| {
        let height = span.low + spacing * band as f32;
        let nearness = |at: usize| {
            (1.0 + (2.0 * (heights[at] - height) / spacing).powi(4)).recip() * if depths[at] > 0.0 { 1e-4 } else { 1.0 }
        };
        let sum: Vec4 = (0..places.count()).map(|at| colour(at).extend(1.0) * nearness(at)).sum();
        (sum.truncate() / sum.w).extend(height)
    })
}
