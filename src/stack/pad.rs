//! Level ground, for a village or an airfield.

use crate::base::{Progress, smoothstep};
use crate::landform::polygon;
use crate::settings;
use crate::terrain::{Field, Grid, Rect, TileAt, height_near};
use anyhow::Result;
use rayon::prelude::*;

settings! {
    /// Holds a polygon at one height.
    pub struct Pad {
        /// Each corner is `[x, z]`.
        #[schemars(length(max = 1024), inner(inner(range(min = -1e12, max = 1e12))), extend("x-hidden" = true))]
        outline: Vec<[f64; 2]> = Vec::new(),
        /// By default it is the mean height of the ground inside.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "format" = "height", "x-unset" = "The ground's mean"))]
        height: Option<f64> = None,
        /// The distance outside the outline over which it blends into the ground.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [1, 500], "x-unit" = "m"))]
        feather: f64 = 30.0,
    }
}

impl Pad {
    pub(super) fn footprint(&self, grid: &Grid) -> Rect {
        polygon::footprint(grid, &self.outline, self.feather)
    }

    /// The mean of the vertices inside. An outline that holds none takes the height at its first corner.
    pub fn mean_height(&self, grid: &Grid, ground: &Field) -> f64 {
        let inside = polygon::footprint(grid, &self.outline, 0.0);
        let add_up = |at: TileAt| {
            let rect = at.rect().clip(inside);
            let mut depths = vec![0.0; rect.area()];
            polygon::depths(grid, &self.outline, rect, &mut depths);
            let heights = ground.read(rect).values.into_iter().zip(depths).filter(|(_, depth)| *depth >= 0.0);
            heights.fold([0.0; 2], |[sum, count], (height, _)| [sum + f64::from(height), count + 1.0])
        };
        let parts: Vec<[f64; 2]> = inside.tiles().collect::<Vec<_>>().into_par_iter().map(add_up).collect();
        let [sum, count] = [0, 1].map(|which| parts.iter().map(|part| part[which]).sum::<f64>());
        if count > 0.0 { sum / count } else { height_near(grid, ground, self.outline[0].into()) }
    }

    pub(super) fn coverage(&self, grid: &Grid, area: Rect, progress: &Progress) -> Result<Field> {
        let mut coverage = grid.zeros();
        coverage.refill(&self.footprint(grid).clip(area).tiles().collect::<Vec<_>>(), progress, |rect, out| {
            polygon::depths(grid, &self.outline, rect, out);
            out.iter_mut().for_each(|value| *value = 1.0 - smoothstep(0.0, self.feather as f32, value.min(0.0).abs()));
        })?;
        Ok(coverage)
    }
}
