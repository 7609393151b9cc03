//! Filters that keep the grid and change its heights.

use super::maps;
use crate::base::{Progress, greater, lerp, lesser, monotone_slope, smoothstep};
use crate::terrain::{Field, Grid, MAX_HEIGHT, blur};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::DVec2;

choice! {
    pub enum FilterMethod {
        Blur,
        Sharpen,
        /// Cuts slopes into steps.
        Terrace,
        /// Removes the steps of an 8-bit map, moving no height by more than half of one.
        Deterrace,
        /// Sends heights through a curve.
        Remap,
        Clamp,
        /// Fills depressions, so that all water reaches the border.
        Fill,
    }
}

settings! {
    /// Changes every height.
    #[schemars(extend("required" = ["method"], "x-switch" = "method"))]
    pub struct Filter {
        method: FilterMethod = FilterMethod::Blur,
        /// The size of the forms that it works on. The default is two cells.
        #[schemars(range(min = 0, max = 1e9), extend("x-soft" = [0.5, 2000], "x-unit" = "m", "x-for" = ["blur", "sharpen"]))]
        radius: Option<f64> = None,
        #[schemars(range(min = 0, max = 10), extend("x-soft" = [0, 1], "x-for" = ["sharpen", "terrace"]))]
        amount: f64 = 0.8,
        /// The height of a step. By default `terrace` makes twelve, and `deterrace` measures it.
        #[schemars(range(min = 1e-4, max = 1e5), extend("x-soft" = [0.1, 500], "x-unit" = "m", "x-for" = ["terrace", "deterrace"]))]
        step: Option<f64> = None,
        /// Points `[from, to]`, each from 0 at the lowest height to 1 at the highest, in rising order of `from`.
        #[schemars(length(min = 2, max = 256), extend("x-for" = ["remap"], "format" = "curve"))]
        curve: Vec<[f64; 2]> = vec![[0.0, 0.0], [0.25, 0.12], [0.5, 0.35], [0.75, 0.65], [1.0, 1.0]],
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "x-for" = ["clamp"], "format" = "height"))]
        low: Option<f64> = None,
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "x-for" = ["clamp"], "format" = "height"))]
        high: Option<f64> = None,
    }
}

/// `height` moved to the treads and risers of steps that are `step` high.
#[inline(always)]
pub fn terrace(height: f32, step: f32) -> f32 {
    let steps = height / step;
    (steps.floor() + smoothstep(0.3, 0.7, steps - steps.floor())) * step
}

impl Filter {
    pub fn run(&self, grid: &Grid, ground: &Field, progress: &Progress) -> Result<Field> {
        let bounded = |height: f32| lesser(greater(height, -MAX_HEIGHT), MAX_HEIGHT);
        let sigma = self.radius.unwrap_or(2.0 * grid.cell().max_element()) / 2.0 / grid.cell();
        let amount = self.amount as f32;
        match self.method {
            FilterMethod::Blur => blur(ground, sigma, progress),
            FilterMethod::Sharpen => {
                ground.zip(&blur(ground, sigma, progress)?, progress, |own, soft| bounded(own + amount * (own - soft)))
            }
            FilterMethod::Terrace => {
                let step = self.step.map_or_else(|| (ground.span().size() / 12.0).max(1e-3), |step| step as f32);
                ground.map(progress, |height| bounded(lerp(height, terrace(height, step), amount.min(1.0))))
            }
            FilterMethod::Deterrace => {
                let half = self.step.map_or_else(|| smallest_step(ground), |step| step as f32) / 2.0;
                [12.0, 6.0, 3.0, 2.0, 1.5, 1.0].into_iter().try_fold(ground.clone(), |smooth, sigma| {
                    let smooth = blur(&smooth, DVec2::splat(sigma), progress)?;
                    ground.zip(&smooth, progress, |own, smooth| lesser(greater(smooth, own - half), own + half))
                })
            }
            FilterMethod::Remap => {
                ensure!(
                    self.curve.windows(2).all(|pair| pair[0][0] < pair[1][0]),
                    "the `curve` must be in rising order of `from`"
                );
                ensure!(
                    self.curve.as_flattened().iter().all(|value| value.abs() <= 100.0),
                    "the `curve` takes shares of the relief, from 0 to 1"
                );
                let span = ground.span();
                let size = span.size().max(f32::MIN_POSITIVE);
                ground.map(progress, |height| {
                    bounded(span.low + size * along(&self.curve, ((height - span.low) / size).into()) as f32)
                })
            }
            FilterMethod::Clamp => {
                let (low, high) =
                    (self.low.map_or(f32::MIN, |low| low as f32), self.high.map_or(f32::MAX, |high| high as f32));
                ensure!(low <= high, "`low` ({low}) must not be above `high` ({high})");
                ground.map(progress, |height| lesser(greater(height, low), high))
            }
            FilterMethod::Fill => {
                let (mut heights, drainage) = maps::drain(grid, ground, None)?;
                drainage.fill(&mut heights);
                heights.to_field()
            }
        }
    }
}

/// The least difference between neighbours, over a sample of rows and columns.
fn smallest_step(ground: &Field) -> f32 {
    let (columns, rows) = ground.size();
    let across = (0..rows)
        .step_by(rows / 64 + 1)
        .flat_map(|r| (1..columns).map(move |c| ground.get(c, r) - ground.get(c - 1, r)));
    let down = (0..columns)
        .step_by(columns / 64 + 1)
        .flat_map(|c| (1..rows).map(move |r| ground.get(c, r) - ground.get(c, r - 1)));
    across.chain(down).map(f32::abs).filter(|&step| step > 0.0).reduce(f32::min).unwrap_or(0.0)
}

/// A smooth curve through `points` that never overshoots them.
fn along(points: &[[f64; 2]], at: f64) -> f64 {
    let index = points.partition_point(|point| point[0] <= at).clamp(1, points.len() - 1);
    let secant = |i: usize| {
        let i = i.clamp(1, points.len() - 1);
        (points[i][1] - points[i - 1][1]) / (points[i][0] - points[i - 1][0])
    };

    let ([x0, y0], [x1, y1], own) = (points[index - 1], points[index], secant(index));
    let t = ((at - x0) / (x1 - x0)).clamp(0.0, 1.0);
    let bend =
        (1.0 - t) * (monotone_slope(secant(index - 1), own) - own) - t * (monotone_slope(own, secant(index + 1)) - own);
    y0 + (y1 - y0) * t + (x1 - x0) * t * (1.0 - t) * bend
}
