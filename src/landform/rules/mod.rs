//! `where`: a list of rules that gives each place a share from 0 to 1.
//!
//! This one engine serves layers, materials, scattering and exported masks.

mod places;
mod selector;

pub use places::Places;
pub use selector::{Owner, Selector};

use super::Frame;
use crate::base::smoothstep;
use crate::terrain::{Field, Grid};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::DAffine2;

/// The least depth that counts as water, in metres.
const LEAST_DEPTH: f64 = 1e-3;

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
        /// 1 on the hard beds that erosion has bared, and 0 on the soft ones.
        Strata,
        /// The depth of the sea, a lake or a river, in metres. On a shore it is negative: the height above the water.
        Water,
        /// From 0 to 1.
        Noise,
        /// The metres inside an outline.
        Shape,
        /// From 0 at one place to 1 at another.
        Gradient,
        /// An image over the whole terrain, from 0 for black to 1 for white.
        File,
        /// What is painted for it with a brush, from 0 to 1.
        Painted,
        /// How much a layer applies, from 0 to 1: a road on its bed, and a lake or a river in its water.
        Layer,
        /// How much of the ground a material covers, from 0 to 1.
        Material,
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
        /// The lower limit. With neither limit, the rule picks one that suits the terrain, or takes a value from 0 to 1 as it is.
        #[schemars(range(min = -1e30, max = 1e30), extend("x-unset" = "No limit", "format" = "measure"))]
        low: Option<f64> = None,
        /// The upper limit.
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
        /// Another seed gives other patches.
        #[schemars(extend("x-for" = ["noise"]))]
        seed: u64 = 1,
        /// A shape's corners, or a gradient's two ends. Each is `[x, z]`.
        #[schemars(length(max = 1024), inner(inner(range(min = -1e12, max = 1e12))))]
        #[schemars(extend("x-hidden" = true, "x-for" = ["shape", "gradient"]))]
        outline: Vec<[f64; 2]> = Vec::new(),
        /// The project keeps a copy of the image.
        #[schemars(length(min = 1), extend("x-hidden" = true, "x-for" = ["file"]))]
        path: Option<String> = None,
        /// The layer or the material that it reads.
        #[schemars(extend("x-hidden" = true, "x-for" = ["layer", "material"]))]
        name: Option<String> = None,
        /// How the terrain lay for a material's or a scatter's rule, once the grid has changed.
        #[schemars(extend("x-hidden" = true))]
        #[serde(skip_serializing_if = "Option::is_none")]
        frame: Option<Frame> = None,
    }
}

impl RuleSource {
    fn reads_the_surface(self) -> bool {
        matches!(self, Self::Height | Self::Slope | Self::Curvature | Self::Aspect)
    }

    /// How many vertices away it reads.
    pub fn halo(self) -> usize {
        usize::from(matches!(self, Self::Slope | Self::Curvature | Self::Aspect))
    }
}

impl Rule {
    /// About what a copy of it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.outline[..])
    }

    /// The layer that it reads.
    pub fn layer(&self) -> Option<&str> {
        if self.by == RuleSource::Layer { self.name.as_deref() } else { None }
    }

    /// The material that it reads.
    pub fn material(&self) -> Option<&str> {
        if self.by == RuleSource::Material { self.name.as_deref() } else { None }
    }

    /// Keeps its outline on its ground, when `moved` takes each place to a new x and z.
    pub fn follow_ground(&mut self, moved: DAffine2) {
        super::polygon::move_all(&mut self.outline, moved);
        self.frame = self.frame.map(|frame| frame.moved(moved));
    }

    /// The file that it reads.
    pub fn file(&self) -> Option<&str> {
        if self.by == RuleSource::File { self.path.as_deref() } else { None }
    }

    /// `has_image` says whether the file at a path is held.
    pub fn check(&self, has_image: impl Fn(&str) -> bool) -> Result<()> {
        ensure!(self.frame.is_none_or(|frame| frame.is_sound()), "a rule would be stretched or moved too far");
        match self.by {
            RuleSource::Shape => ensure!(self.outline.len() >= 3, "a `shape` needs an `outline` of at least 3 points"),
            RuleSource::Gradient => {
                let has_ends = matches!(self.outline[..], [from, to] if from != to);
                ensure!(has_ends, "a `gradient` needs an `outline` of 2 different points");
            }
            RuleSource::File => {
                ensure!(self.file().is_some_and(has_image), "a `file` rule needs a `path`")
            }
            RuleSource::Layer => ensure!(self.name.is_some(), "a `layer` rule needs a `name`"),
            RuleSource::Material => ensure!(self.name.is_some(), "a `material` rule needs a `name`"),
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
            RuleSource::Water => (LEAST_DEPTH, None),
            RuleSource::Strata
            | RuleSource::Gradient
            | RuleSource::File
            | RuleSource::Painted
            | RuleSource::Layer
            | RuleSource::Material => return self.clone(),
        };
        Self { low: Some(low), high, ..self.clone() }
    }

    /// Turns its values into shares.
    #[inline(always)]
    pub(super) fn select(&self, values: &mut [f32]) {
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
