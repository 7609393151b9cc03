//! Filters that keep the grid and change its heights.

use super::Drainage;
use super::falloff::Falloff;
use crate::base::{Progress, greater, lerp, lesser, monotone_curve, smoothstep};
use crate::terrain::{Field, Grid, MAX_HEIGHT, Span, TileAt, blur, blur_reach, blur_tiles};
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
        /// Raises or lowers everything.
        Offset,
        /// Stretches heights away from one level.
        Scale,
        /// Brings the ground to one level towards the edges.
        Falloff,
    }
}

settings! {
    /// Changes every height.
    #[schemars(extend("required" = ["method"], "x-switch" = "method"))]
    pub struct Filter {
        method: FilterMethod = FilterMethod::Blur,
        /// The size of the forms that it works on. The default is two cells, or for `falloff` a quarter of the shorter side.
        #[schemars(range(min = 0, max = 1e9), extend("x-soft" = [0.5, 2000], "x-unit" = "m", "x-for" = ["blur", "sharpen", "falloff"]))]
        radius: Option<f64> = None,
        /// How strongly it acts. For `terrace`, more than 1 counts as 1.
        #[schemars(range(min = 0, max = 10), extend("x-soft" = [0, 1], "x-for" = ["sharpen", "terrace"]))]
        amount: f64 = 0.8,
        /// The height of a step. By default `terrace` makes twelve, and `deterrace` measures it.
        #[schemars(range(min = 1e-4, max = 1e5), extend("x-soft" = [0.1, 500], "x-unit" = "m", "x-for" = ["terrace", "deterrace"]))]
        step: Option<f64> = None,
        /// Points `[from, to]`, each from 0 at the lowest height to 1 at the highest, in rising order of `from`.
        #[schemars(length(min = 2, max = 256), extend("x-for" = ["remap"], "format" = "curve"))]
        curve: Vec<[f64; 2]> = vec![[0.0, 0.0], [0.25, 0.12], [0.5, 0.35], [0.75, 0.65], [1.0, 1.0]],
        /// Lower ground is raised to this height. By default none is.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "x-for" = ["clamp"], "format" = "height"))]
        low: Option<f64> = None,
        /// Higher ground is cut to this height. By default none is.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "x-for" = ["clamp"], "format" = "height"))]
        high: Option<f64> = None,
        /// What is added.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-soft" = [-500, 500], "x-unit" = "m", "x-for" = ["offset"]))]
        offset: f64 = 0.0,
        /// Multiplies each height's distance from the level.
        #[schemars(range(min = -1000, max = 1000), extend("x-soft" = [0, 3], "x-for" = ["scale"]))]
        factor: f64 = 1.0,
        /// How much the width of the margin wanders, so that it does not show the terrain's square.
#[schemars(range(min = 0, max = 1), extend("x-for" = ["falloff"]))]
wander: f64 = 0.0,
/// The height that `scale` keeps, or that `falloff` ends at. By default it is 0, or for `falloff` the lowest.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "x-for" = ["scale", "falloff"], "format" = "height"))]
        level: Option<f64> = None,
    }
}

/// `height` moved to the treads and risers of steps that are `step` high.
#[inline(always)]
pub fn terrace(height: f32, step: f32) -> f32 {
    let steps = height / step;
    (steps.floor() + smoothstep(0.3, 0.7, steps - steps.floor())) * step
}

/// A filter with every default worked out for one ground.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Pointwise(Pointwise),
    Falloff(Falloff),
    /// Deviations are in metres. A blur is a sharpening by -1.
    Sharpen {
        sigma: f64,
        amount: f32,
    },
    Deterrace {
        step: Option<f32>,
    },
    Fill,
}

/// What reads only a vertex's own height.
#[derive(Clone, Debug, PartialEq)]
pub enum Pointwise {
    Terrace { step: f32, amount: f32 },
    Remap { curve: Vec<[f64; 2]>, span: Span },
    Clamp(Span),
    Linear { level: f32, factor: f32, offset: f32 },
}

impl Filter {
    pub fn check(&self) -> Result<()> {
        if self.method == FilterMethod::Remap {
            let rises = self.curve.windows(2).all(|pair| pair[0][0] < pair[1][0]);
            ensure!(rises, "the `curve` must be in rising order of `from`");
            let is_shares = self.curve.as_flattened().iter().all(|value| value.abs() <= 100.0);
            ensure!(is_shares, "the `curve` takes shares of the relief, from 0 to 1");
        }
        if let (FilterMethod::Clamp, Some(low), Some(high)) = (self.method, self.low, self.high) {
            ensure!(low <= high, "`low` ({low}) must not be above `high` ({high})");
        }
        Ok(())
    }

    pub fn radius_on(&self, grid: &Grid) -> f64 {
        self.radius.unwrap_or(match self.method {
            FilterMethod::Falloff => grid.extent().min_element() / 4.0,
            _ => 2.0 * grid.cell().max_element(),
        })
    }

    pub fn operation(&self, grid: &Grid, ground: &Field) -> Operation {
        let (amount, radius) = (self.amount as f32, self.radius_on(grid));
        let [step, low, high, level] =
            [self.step, self.low, self.high, self.level].map(|value| value.map(|value| value as f32));
        Operation::Pointwise(match self.method {
            FilterMethod::Blur => return Operation::Sharpen { sigma: radius / 2.0, amount: -1.0 },
            FilterMethod::Sharpen => return Operation::Sharpen { sigma: radius / 2.0, amount },
            FilterMethod::Deterrace => return Operation::Deterrace { step },
            FilterMethod::Fill => return Operation::Fill,
            FilterMethod::Falloff => {
                return Operation::Falloff(Falloff {
                    margin: radius,
                    level: level.unwrap_or_else(|| ground.span().low),
                    wander: self.wander as f32,
                });
            }
            FilterMethod::Terrace => Pointwise::Terrace {
                step: step.unwrap_or_else(|| (ground.span().size() / 12.0).max(1e-3)),
                amount: amount.min(1.0),
            },
            FilterMethod::Remap => Pointwise::Remap { curve: self.curve.clone(), span: ground.span() },
            FilterMethod::Clamp => {
                Pointwise::Clamp(Span { low: low.unwrap_or(f32::MIN), high: high.unwrap_or(f32::MAX) })
            }
            FilterMethod::Offset => Pointwise::Linear { level: 0.0, factor: 1.0, offset: self.offset as f32 },
            FilterMethod::Scale => {
                Pointwise::Linear { level: level.unwrap_or(0.0), factor: self.factor as f32, offset: 0.0 }
            }
        })
    }

    pub fn run(&self, grid: &Grid, ground: &Field, progress: &Progress) -> Result<Field> {
        self.check()?;
        self.operation(grid, ground).run(grid, ground, progress)
    }
}

impl Operation {
    /// How many vertices away it reads, unless that is the whole map.
    pub fn halo(&self, grid: &Grid) -> Option<usize> {
        match self {
            Self::Pointwise(_) | Self::Falloff(_) => Some(0),
            Self::Sharpen { sigma, .. } => Some(blur_reach(*sigma / grid.cell())),
            Self::Deterrace { .. } | Self::Fill => None,
        }
    }

    pub fn run(&self, grid: &Grid, ground: &Field, progress: &Progress) -> Result<Field> {
        match *self {
            Self::Pointwise(ref change) => ground.map(
                progress,
                #[inline(always)]
                |height| change.apply(height),
            ),
            Self::Falloff(falloff) => {
                Field::sparse(grid.size(), progress, |_| None, |rect, out| falloff.apply(grid, ground, rect, out))
            }
            Self::Sharpen { sigma, amount: -1.0 } => blur(ground, sigma / grid.cell(), progress),
            Self::Sharpen { sigma, amount } => {
                ground.zip(&blur(ground, sigma / grid.cell(), progress)?, progress, |own, soft| {
                    sharpened(own, soft, amount)
                })
            }
            Self::Deterrace { step } => {
                let half = step.unwrap_or_else(|| smallest_step(ground)) / 2.0;
                [12.0, 6.0, 3.0, 2.0, 1.5, 1.0].into_iter().try_fold(ground.clone(), |smooth, sigma| {
                    let smooth = blur(&smooth, DVec2::splat(sigma), progress)?;
                    ground.zip(&smooth, progress, |own, smooth| lesser(greater(smooth, own - half), own + half))
                })
            }
            Self::Fill => {
                Drainage::require(grid, 4, "filling hollows")?;
                Drainage::filled(ground.to_raster(), grid.cell()).to_field()
            }
        }
    }

    /// Works out `tiles` of `filtered` anew. One that has no [`Operation::halo`] replaces all of it.
    pub fn update(
        &self,
        grid: &Grid,
        ground: &Field,
        tiles: &[TileAt],
        filtered: &mut Field,
        progress: &Progress,
    ) -> Result<()> {
        let on_grid = |at: TileAt| at.rect().clip(grid.all());
        match *self {
            Self::Pointwise(ref change) => filtered.remake(tiles, progress, |at| {
                ground.tile(at).zip(
                    ground.tile(at),
                    on_grid(at),
                    #[inline(always)]
                    |height, _| change.apply(height),
                )
            }),
            Self::Falloff(falloff) => {
                filtered.refill(tiles, progress, |rect, out| falloff.apply(grid, ground, rect, out))
            }
            Self::Sharpen { sigma, amount } => {
                let mut soft = grid.zeros();
                blur_tiles(ground, sigma / grid.cell(), tiles, &mut soft, progress)?;
                filtered.remake(tiles, progress, |at| {
                    ground.tile(at).zip(soft.tile(at), on_grid(at), |own, soft| sharpened(own, soft, amount))
                })
            }
            Self::Deterrace { .. } | Self::Fill => self.run(grid, ground, progress).map(|whole| *filtered = whole),
        }
    }
}

impl Pointwise {
    #[inline(always)]
    fn apply(&self, height: f32) -> f32 {
        match *self {
            Self::Terrace { step, amount } => bounded(lerp(height, terrace(height, step), amount)),
            Self::Remap { ref curve, span } => {
                let size = span.size().max(f32::MIN_POSITIVE);
                bounded(span.low + size * monotone_curve(curve, ((height - span.low) / size).into()) as f32)
            }
            Self::Clamp(span) => lesser(greater(height, span.low), span.high),
            Self::Linear { level, factor, offset } => bounded(level + (height - level) * factor + offset),
        }
    }
}

#[inline(always)]
fn bounded(height: f32) -> f32 {
    lesser(greater(height, -MAX_HEIGHT), MAX_HEIGHT)
}

#[inline(always)]
fn sharpened(own: f32, soft: f32, amount: f32) -> f32 {
    bounded(own + amount * (own - soft))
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
