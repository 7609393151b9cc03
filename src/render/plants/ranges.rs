//! How far each kind of plant is drawn, at each level of detail.

use crate::view::Quality;
use crate::view::scatter::{LEVELS, Planting, Scatter, Shape};

/// The least height on screen of each level at the highest quality, in pixels.
const PIXELS: [f64; LEVELS] = [120.0, 32.0, 10.0, 3.0];
/// The share of the farthest range that each level may reach, where objects stand close for their size.
const CROWDED: [f64; LEVELS] = [0.02, 0.08, 0.3, 1.0];
/// The triangles that each level's range is meant for. A heavier model gets less.
const TRIANGLES: [f64; LEVELS] = [3000.0, 700.0, 64.0, 16.0];
/// The share of the square of a range that a usual view takes in.
const VIEW_SHARE: f64 = 0.6;

#[derive(Clone, Copy)]
pub struct Ranges {
    /// In metres from the eye. At the last, nothing is left.
    pub levels: [f64; LEVELS],
    /// How far the largest object reaches from its foot.
    pub reach: f64,
}

impl Ranges {
    /// `lift` is how far the eye is from the nearest ground.
    pub fn new(scatter: &Scatter, shape: &Shape, focal: f64, lift: f64, quality: Quality) -> Self {
        let (coarseness, most_objects) = match quality {
            Quality::High => (1.0, 1_500_000.0),
            Quality::Medium => (1.6, 400_000.0),
            Quality::Low => (3.0, 30_000.0),
        };
        let size = f64::from(shape.height.max(shape.radius)) * scatter.size[0].midpoint(scatter.size[1]);
        let farthest = scatter.spacing * (most_objects / (Planting::PLACES_A_SQUARE * VIEW_SHARE)).sqrt();
        let range = |level: usize| {
            let lightness = (TRIANGLES[level] / shape.levels[level].triangles.len().max(1) as f64).min(1.0).sqrt();
            (size * focal / (PIXELS[level] * coarseness)).min(lift.hypot(farthest * CROWDED[level])) * lightness
        };
        let farthest = range(LEVELS - 1);
        Self {
            levels: std::array::from_fn(|level| range(level).min(farthest)),
            reach: f64::from(shape.reach()) * scatter.size[1],
        }
    }

    pub fn farthest(&self) -> f64 {
        self.levels[LEVELS - 1]
    }

    /// Objects this near are given their level one by one, and farther ones a chunk at a time.
    pub fn near(&self) -> f64 {
        self.levels[1]
    }

    /// How far it casts shadows.
    pub fn shadows(&self) -> f64 {
        self.levels[LEVELS - 2]
    }

    pub fn level_at(&self, distance: f64) -> usize {
        self.levels[..LEVELS - 1].iter().filter(|range| distance > **range).count()
    }
}
