//! `where`: a list of rules that gives each vertex a share from 0 to 1.

use super::{Layer, polygon};
use crate::base::{fold, greater, lesser, smoothstep, vectorised};
use crate::landform::noise::{Octaves, Points};
use crate::landform::{Frame, maps};
use crate::terrain::{Field, Grid, Rect, TILE};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::DVec2;

const NOISE_OCTAVES: u32 = 6;
/// Spreads the noise's usual values over 0 to 1.
const NOISE_CONTRAST: f32 = 0.9;

choice! {
    pub enum RuleSource {
        /// In metres.
        Height,
        /// In degrees.
        Slope,
        /// For each metre: positive on ridges, negative in valleys.
        Curvature,
        /// The way that a slope faces, in degrees clockwise from north.
        Aspect,
        /// The area that drains through a vertex, in square metres.
        Flow,
        /// The metres that erosion has removed.
        Wear,
        /// The metres that erosion has laid down.
        Deposit,
        /// From 0 to 1.
        Noise,
        /// The metres inside an outline.
        Shape,
        /// From 0 at one place to 1 at another.
        Gradient,
        /// An image over the whole terrain, from 0 for black to 1 for white.
        File,
        /// What is painted on the layer with the mask brush, from 0 to 1.
        Painted,
        /// How much a layer below applies, from 0 to 1.
        Layer,
    }
}

choice! {
    /// How a rule's share meets that of the rules before it.
    pub enum Combine {
        Multiply,
        Add,
        Subtract,
        Min,
        Max,
    }
}

settings! {
    /// Applies where a value lies from `low` to `high`.
    #[schemars(extend("required" = ["by"], "x-switch" = "by"))]
    pub struct Rule {
        #[schemars(extend("x-hidden" = true))]
        by: RuleSource = RuleSource::Height,
        /// With neither limit it applies in the upper part of the values, or as much as a value from 0 to 1 says.
        #[schemars(range(min = -1e30, max = 1e30), extend("x-unset" = "No limit", "format" = "measure"))]
        low: Option<f64> = None,
        #[schemars(range(min = -1e30, max = 1e30), extend("x-unset" = "No limit", "format" = "measure"))]
        high: Option<f64> = None,
        /// The width of the soft edge about each limit, in the rule's own unit.
        #[schemars(range(min = 0, max = 1e30), extend("format" = "margin"))]
        feather: f64 = 0.0,
        /// Applies everywhere else instead.
        invert: bool = false,
        combine: Combine = Combine::Multiply,
        /// The size of the patches. The default is an eighth of the terrain.
        #[schemars(range(min = 1e-3, max = 1e9), extend("x-soft" = [5, 5000], "x-unit" = "m", "x-for" = ["noise"]))]
        wavelength: Option<f64> = None,
        #[schemars(extend("x-for" = ["noise"]))]
        seed: u64 = 1,
        /// A shape's corners, or a gradient's two ends. Each is `[x, z]`.
        #[schemars(length(max = 1024), inner(inner(range(min = -1e12, max = 1e12))))]
        #[schemars(extend("x-hidden" = true, "x-for" = ["shape", "gradient"]))]
        outline: Vec<[f64; 2]> = Vec::new(),
        /// The project keeps a copy of the image.
        #[schemars(length(min = 1), extend("x-hidden" = true, "x-for" = ["file"]))]
        path: Option<String> = None,
        #[schemars(extend("x-hidden" = true, "x-for" = ["layer"]))]
        name: Option<String> = None,
    }
}

impl RuleSource {
    /// How many vertices away it reads.
    pub(super) fn halo(self) -> usize {
        usize::from(matches!(self, Self::Slope | Self::Curvature | Self::Aspect))
    }
}

impl Rule {
    /// The layer that it reads.
    pub fn layer(&self) -> Option<&str> {
        if self.by == RuleSource::Layer { self.name.as_deref() } else { None }
    }

    /// The file that it reads.
    pub fn file(&self) -> Option<&str> {
        if self.by == RuleSource::File { self.path.as_deref() } else { None }
    }

    pub(super) fn check(&self, layer: &Layer) -> Result<()> {
        match self.by {
            RuleSource::Shape => ensure!(self.outline.len() >= 3, "a `shape` needs an `outline` of at least 3 points"),
            RuleSource::Gradient => {
                let has_ends = matches!(self.outline[..], [from, to] if from != to);
                ensure!(has_ends, "a `gradient` needs an `outline` of 2 different points");
            }
            RuleSource::File => {
                ensure!(self.file().is_some_and(|path| layer.images.contains_key(path)), "a `file` rule needs a `path`")
            }
            RuleSource::Layer => ensure!(self.name.is_some(), "a `layer` rule needs a `name`"),
            RuleSource::Painted => ensure!(layer.painted.is_some(), "a `painted` rule has no mask"),
            _ => {}
        }
        if let (Some(low), Some(high)) = (self.low, self.high) {
            ensure!(low <= high || self.by == RuleSource::Aspect, "`low` ({low}) must not be above `high` ({high})");
        }
        Ok(())
    }

    /// The same, with the limits that having neither stands for.
    pub fn limited(&self, grid: &Grid, ground: &Field) -> Self {
        if self.low.is_some() || self.high.is_some() {
            return self.clone();
        }
        let (low, high) = match self.by {
            RuleSource::Height => (ground.span().pair().iter().sum::<f64>() / 2.0, None),
            RuleSource::Slope => (30.0, None),
            RuleSource::Curvature | RuleSource::Shape => (0.0, None),
            RuleSource::Aspect => (90.0, Some(270.0)),
            RuleSource::Flow => (grid.width * grid.length / 5000.0, None),
            RuleSource::Wear | RuleSource::Deposit => (0.1, None),
            RuleSource::Noise => (0.5, None),
            RuleSource::Gradient | RuleSource::File | RuleSource::Painted | RuleSource::Layer => return self.clone(),
        };
        Self { low: Some(low), high, ..self.clone() }
    }

    /// Writes its value at each vertex of `rect`. `source` is the field that it reads, if it reads one.
    fn values(&self, grid: &Grid, frame: &Frame, source: &Field, rect: Rect, out: &mut [f32]) {
        let mut by_place = |value: &dyn Fn(DVec2) -> f32| {
            out.iter_mut().zip(grid.positions(rect)).for_each(|(out, at)| *out = value(at))
        };
        match self.by {
            RuleSource::Gradient => {
                let from = DVec2::from(self.outline[0]);
                let along = DVec2::from(self.outline[1]) - from;
                by_place(&|at| lesser(greater(((at - from).dot(along) / along.length_squared()) as f32, 0.0), 1.0));
            }
            RuleSource::File => {
                let (back, image) = (frame.back(), Grid::metric(source.columns(), source.rows()));
                by_place(&|at| bilinear(source, (back.transform_point2(at) / frame.extent() + 0.5) * image.last()));
            }
            RuleSource::Height
            | RuleSource::Flow
            | RuleSource::Wear
            | RuleSource::Deposit
            | RuleSource::Painted
            | RuleSource::Layer => {
                out.chunks_mut(rect.columns()).zip(rect.r0..).for_each(|(row, r)| source.read_row(rect.c0, r, row));
            }
            RuleSource::Slope => maps::derive_in(
                grid,
                source,
                rect,
                out,
                #[inline(always)]
                |at| at.slope(),
            ),
            RuleSource::Curvature => maps::derive_in(
                grid,
                source,
                rect,
                out,
                #[inline(always)]
                |at| at.curvature,
            ),
            RuleSource::Aspect => {
                maps::derive_in(grid, source, rect, out, |at| (-at.east).atan2(at.south + 0.0).to_degrees())
            }
            RuleSource::Noise => self.noise(grid, frame, rect, out),
            RuleSource::Shape => polygon::depths(grid, &self.outline, rect, out),
        }
    }

    fn noise(&self, grid: &Grid, frame: &Frame, rect: Rect, out: &mut [f32]) {
        let wavelength = self.wavelength.unwrap_or(frame.extent().max_element() / 8.0);
        let octaves = Octaves { count: NOISE_OCTAVES, gain: 0.5, seed: fold(self.seed) };
        let back = frame.back();
        let mut places = grid.positions(rect).map(|at| (back.transform_point2(at) / wavelength).as_vec2());
        for out in out.chunks_mut(TILE) {
            let mut points = Points { x: [0.0; TILE], z: [0.0; TILE] };
            for (c, at) in places.by_ref().take(TILE).enumerate() {
                points.x[c] = at.x;
                points.z[c] = at.y;
            }
            let values = vectorised(
                #[inline(always)]
                || points.fbm(octaves),
            );
            out.iter_mut()
                .zip(values)
                .for_each(|(out, value)| *out = lesser(greater(0.5 + NOISE_CONTRAST * value, 0.0), 1.0));
        }
    }

    /// Turns its values into shares.
    fn select(&self, values: &mut [f32]) {
        let half = self.feather as f32 / 2.0;
        // How much applies this far inside a limit.
        let within = |inside: f32| if half > 0.0 { smoothstep(-half, half, inside) } else { f32::from(inside >= 0.0) };
        match (self.by, self.low.map(|low| low as f32), self.high.map(|high| high as f32)) {
            (_, None, None) => {}
            (RuleSource::Aspect, low, high) => {
                let (low, high) = (low.unwrap_or(0.0), high.unwrap_or(360.0));
                let arc = if low <= high { high - low } else { (high - low).rem_euclid(360.0) };
                let apart = |aspect: f32| ((aspect - low - arc / 2.0 + 180.0).rem_euclid(360.0) - 180.0).abs();
                values.iter_mut().for_each(|value| *value = within(arc / 2.0 - apart(*value)));
            }
            (_, low, high) => {
                let (low, high) = (low.unwrap_or(f32::NEG_INFINITY), high.unwrap_or(f32::INFINITY));
                values.iter_mut().for_each(|value| *value = within(*value - low) * within(high - *value));
            }
        }
        if self.invert {
            values.iter_mut().for_each(|share| *share = 1.0 - *share);
        }
    }
}

fn bilinear(image: &Field, at: DVec2) -> f32 {
    let last = Grid::metric(image.columns(), image.rows()).last();
    let at = at.clamp(DVec2::ZERO, last);
    let corner = at.floor().min(last - 1.0);
    let (c, r, part) = (corner.x as usize, corner.y as usize, (at - corner).as_vec2());
    let across = |r: usize| crate::base::lerp(image.get(c, r), image.get(c + 1, r), part.x);
    crate::base::lerp(across(r), across(r + 1), part.y)
}

/// Writes the share that `rules` give each vertex of `rect`. Each comes with the field that it reads.
pub(super) fn shares(rules: &[(Rule, Field)], grid: &Grid, frame: &Frame, rect: Rect, out: &mut [f32]) {
    let mut own = vec![0.0; out.len()];
    out.fill(1.0);
    for (rule, source) in rules {
        rule.values(grid, frame, source, rect, &mut own);
        rule.select(&mut own);
        for (share, own) in out.iter_mut().zip(&own) {
            let combined = match rule.combine {
                Combine::Multiply => *share * own,
                Combine::Add => *share + own,
                Combine::Subtract => *share - own,
                Combine::Min => lesser(*share, *own),
                Combine::Max => greater(*share, *own),
            };
            *share = lesser(greater(combined, 0.0), 1.0);
        }
    }
}
