//! Masks made by rule.

use super::rules::{Rule, RuleSource};
use super::{Generate, Generator, maps};
use crate::base::{Progress, greater, lesser};
use crate::terrain::{Channel, Field, Terrain, blur};
use crate::{choice, settings};
use anyhow::Result;
use std::path::PathBuf;

/// With no limits, a mask by flow protects what drains this many cells.
const STREAM_CELLS: f64 = 200.0;

choice! {
    pub enum MaskSource {
        /// In metres.
        Height,
        /// In degrees.
        Slope,
        /// For each metre: positive on ridges, negative in valleys.
        Curvature,
        /// The area that drains through a vertex, in square metres.
        Flow,
        /// From 0 to 1.
        Noise,
        /// An image, in which white protects.
        File,
        /// The mask as it is, to invert or feather it.
        Current,
        /// Removes the mask.
        None,
    }
}

settings! {
    /// Protects the ground where a value lies from `low` to `high`.
    #[schemars(extend("required" = ["by"], "x-switch" = "by"))]
    pub struct MaskRule {
        by: MaskSource = MaskSource::Height,
        /// The lower limit, in the value's own unit. With neither limit, the upper part of the values is protected.
        #[schemars(extend("x-for" = ["height", "slope", "curvature", "flow", "noise"]))]
        low: Option<f64> = None,
        /// The upper limit.
        #[schemars(extend("x-for" = ["height", "slope", "curvature", "flow", "noise"]))]
        high: Option<f64> = None,
        /// The size of the patches. The default is an eighth of the terrain.
        #[schemars(range(min = 1e-3, max = 1e9), extend("x-soft" = [5, 5000], "x-unit" = "m", "x-for" = ["noise"]))]
        wavelength: Option<f64> = None,
        /// Another seed gives other patches.
        #[schemars(extend("x-for" = ["noise"]))]
        seed: u64 = 1,
        /// The image, which is laid over the whole terrain.
        #[schemars(extend("x-for" = ["file"], "x-hidden" = true))]
        path: Option<PathBuf> = None,
        /// Protects everything else instead.
        invert: bool = false,
        /// The width of the soft edge, in metres on the ground.
        #[schemars(range(min = 0, max = 1e9), extend("x-soft" = [0, 200], "x-unit" = "m"))]
        feather: f64 = 0.0,
    }
}

impl MaskRule {
    /// The mask, or none. `image` is the file at `path`, from 0 to 1 on the terrain's grid.
    pub fn run(&self, terrain: &Terrain, image: Option<Field>, progress: &Progress) -> Result<Option<Field>> {
        let (grid, surface) = (terrain.grid(), terrain.surface());
        let select = |values: Field, by: RuleSource| {
            let mut rule = Rule { by, low: self.low, high: self.high, ..Rule::default() };
            if by == RuleSource::Flow && rule.high.is_none() {
                rule.low.get_or_insert(STREAM_CELLS * grid.cell().element_product());
            }
            rule.check(|_| true)?;
            let rule = rule.limited(grid, surface);
            values.map(progress, |mut value| {
                rule.select(std::slice::from_mut(&mut value));
                value
            })
        };
        let mut mask = match self.by {
            MaskSource::None => return Ok(None),
            MaskSource::Current => terrain.channel(Channel::Mask).cloned().unwrap_or_else(|| grid.zeros()),
            MaskSource::File => image.ok_or_else(|| anyhow::anyhow!("a mask from a file needs a `path`"))?,
            MaskSource::Height => select(surface.clone(), RuleSource::Height)?,
            MaskSource::Slope => select(maps::slope(grid, surface, progress)?, RuleSource::Slope)?,
            MaskSource::Curvature => select(maps::curvature(grid, surface, progress)?, RuleSource::Curvature)?,
            MaskSource::Flow => select(maps::flow(grid, surface)?, RuleSource::Flow)?,
            MaskSource::Noise => {
                let wavelength = self.wavelength.or(Some(grid.extent().max_element() / 8.0));
                let noise = Generate {
                    method: Generator::Fbm,
                    seed: self.seed,
                    height: Some(1.0),
                    wavelength,
                    ..Default::default()
                };
                select(noise.run(grid, surface, progress)?, RuleSource::Noise)?
            }
        };
        if self.feather > 0.0 {
            mask = blur(&mask, self.feather / 4.0 / grid.cell(), progress)?;
        }
        // The slight stretch makes the inside of a feathered area exactly protected again.
        let finish =
            |share: f32| lesser(greater((if self.invert { 1.0 - share } else { share } - 1e-4) * 1.0003, 0.0), 1.0);
        mask.map(progress, finish).map(Some)
    }
}
