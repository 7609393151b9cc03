//! One run's input and settings, and the lengths that follow from them.

use super::level::{Level, update};
use crate::base::{Progress, fold, greater, lesser};
use crate::landform::{Erode, Site};
use crate::terrain::{Field, Grid, Raster, Span};
use anyhow::Result;

/// A strip counts as no narrower than would make its size this share of its length, which bounds the routed levels.
const LEAST_SIZE: f64 = 0.25;
/// The side of a valley head's catchment, in metres, on a terrain of [`USUAL_SIZE`].
const USUAL_HEAD: f32 = 290.0;
const USUAL_SIZE: f32 = 8000.0;
/// Below 1, so that a range holds more valleys than a hill, yet both hold enough to see.
const HEAD_GROWTH: f32 = 0.8;
/// How many times wider valley heads are at a `valley_size` of 1 than at 0.
const HEAD_RANGE: f32 = 4.0;
/// The `steps` that give each level its usual rounds.
const USUAL_STEPS: f32 = 12.0;
/// More rounds than this multiple only let rivers drift onto the grid's axes.
const MOST_EFFORT: f32 = 3.0;
/// Land keeps between these multiples of its height above the sea, so the coast stays and has no step.
const SHORE: (f32, f32) = (0.05, 4.0);

/// No level that reads the hardness has more vertices a side.
const HARD_ROCK_SIDE: usize = 513;

pub struct Job<'a> {
    pub grid: &'a Grid,
    pub ground: &'a Field,
    pub progress: &'a Progress,
    pub sea: Option<f32>,
    /// The lowest and highest land.
    pub land: Span,
    /// The side of a square as large as the terrain, in metres.
    pub size: f32,
    /// The side of the catchment at which a hillside becomes a valley, in metres.
    pub head: f32,
    pub seed: u32,
    pub amount: f32,
    pub valley_size: f32,
    pub sediment: f32,
    pub keep_shape: f32,
    pub patchiness: f32,
    pub hard_rock: Option<Raster>,
    /// The tangent of the talus angle.
    pub talus: f32,
    /// Multiplies each level's rounds.
    pub effort: f32,
}

impl<'a> Job<'a> {
    pub fn new(
        settings: &Erode,
        grid: &'a Grid,
        ground: &'a Field,
        site: &Site,
        progress: &'a Progress,
    ) -> Result<Self> {
        let sea = site.sea;
        let shrunk = |field| Raster::sampled(field, grid.coarsened(HARD_ROCK_SIDE).size());
        let span = ground.span();
        let size = (grid.width * grid.length).sqrt().max(LEAST_SIZE * grid.extent().max_element()) as f32;
        let valley_size = settings.valley_size as f32;
        let steps = settings.step_count() as f32 / USUAL_STEPS;
        Ok(Self {
            grid,
            ground,
            progress,
            sea,
            land: Span { low: sea.map_or(span.low, |sea| greater(span.low, sea)), high: span.high },
            size,
            head: USUAL_HEAD * (size / USUAL_SIZE).powf(HEAD_GROWTH) * HEAD_RANGE.powf(valley_size - 0.5),
            seed: fold(settings.seed),
            amount: settings.amount as f32,
            valley_size,
            sediment: settings.sediment as f32,
            keep_shape: settings.keep_shape as f32,
            patchiness: settings.patchiness as f32,
            talus: settings.talus.to_radians().tan() as f32,
            effort: steps.min(steps.sqrt()).min(MOST_EFFORT),
            hard_rock: site.hard_rock.as_ref().map(shrunk).transpose()?,
        })
    }

    pub fn relief(&self) -> f32 {
        self.land.high - self.land.low
    }

    pub fn is_sea(&self, height: f32) -> bool {
        self.sea.is_some_and(|sea| height <= sea)
    }

    /// The input on a level, with the sea as level ground.
    pub fn sketch(&self, level: &Level) -> Result<Raster> {
        let mut sketch = match level.whole == (level.columns, level.rows) {
            true => Raster::sampled(self.ground, level.whole)?,
            false => level.reading(self.ground.size()).raster(self.ground),
        };
        if let Some(sea) = self.sea {
            update(&mut sketch, |_, height| greater(height, sea));
        }
        self.progress.check()?;
        Ok(sketch)
    }

    /// Keeps the coast where `sketch` has it.
    pub fn keep_coast(&self, heights: &mut Raster, sketch: &Raster) {
        if let Some(sea) = self.sea {
            update(heights, |vertex, height| {
                let above = greater(sketch.values[vertex] - sea, 0.0);
                lesser(greater(height, sea + SHORE.0 * above), sea + SHORE.1 * above)
            });
        }
    }
}
