//! The `erode` command: its settings, and the choice of method.

mod coastal;
mod detail;
mod glacial;
mod gullies;
mod hydraulic;
mod natural;
mod pyramid;
mod runoff;
mod scree;
mod snow;
mod streams;
mod sweep;
mod thermal;

use super::Drainage;
use super::maps::flow_of;
use crate::base::Progress;
use crate::base::memory::Frugal;
use crate::terrain::{Field, Grid, Raster};
use crate::{choice, settings};
use anyhow::Result;
use glam::Vec2;
pub use natural::refine::Refinement;
use std::sync::Arc;

/// Above this many vertices, the peak of memory matters more than the time that it takes to give memory back.
const LARGE_GRID: usize = 1 << 22;

choice! {
    pub enum Erosion {
        /// Branching valleys, sharp ridges and scree, keeping the large shapes.
        Natural,
        /// Steep rock weathers, and slides down to lie at the talus angle.
        Thermal,
        /// Rain cuts gullies and leaves fans.
        Hydraulic,
        /// Rivers cut by dh/dt = -K √A S.
        StreamPower,
        /// Gullies and crags, only at sizes that the ground lacks.
        Detail,
        /// Ice cuts cirques and U-shaped valleys.
        Glacial,
        /// Waves cut cliffs on exposed shores, and leave beaches on sheltered ones.
        Coastal,
        /// Snow drifts, slides and melts, and what is left lies on the ground.
        Snow,
    }
}

settings! {
    /// Wears the terrain down.
    #[schemars(extend("required" = ["method"], "x-switch" = "method"))]
    pub struct Erode {
        method: Erosion = Erosion::Natural,
        /// How long it runs. The default is 12 for `natural`, 50 for `thermal`, 16 for `hydraulic` and 10 for
        /// `stream-power`.
        #[schemars(range(min = 0, max = 100_000), extend("x-soft" = [1, 200]))]
        #[schemars(extend("x-for" = ["natural", "thermal", "hydraulic", "stream-power"]))]
        steps: Option<usize> = None,
        /// Another seed gives other details.
        #[schemars(extend(
            "x-for" = ["natural", "thermal", "hydraulic", "stream-power", "detail", "glacial", "coastal"]
        ))]
        seed: u64 = 1,
        /// How strongly it acts.
        #[schemars(range(min = 0, max = 4), extend("x-soft" = [0, 3]))]
        #[schemars(extend("x-for" = ["natural", "hydraulic", "detail", "glacial", "coastal", "snow"]))]
        amount: f64 = 1.0,
        /// From many small gullies to a few great valleys.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["natural"]))]
        valley_size: f64 = 0.5,
        /// How much the valley floors fill.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["natural"]))]
        sediment: f64 = 0.5,
        /// How closely the large masses keep their height.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["natural"]))]
        keep_shape: f64 = 0.8,
        /// The steepest slope that loose material holds.
        #[schemars(range(min = 0, max = 80), extend("x-unit" = "°", "x-for" = ["natural", "thermal"]))]
        talus: f64 = 35.0,
        /// How much harder the hard beds of the rock are. They stand as cliffs and benches.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["natural"]))]
        hardness: f64 = 0.0,
        /// Of a soft bed and the hard one on it. By default it is a sixth of the relief.
        #[schemars(range(min = 0.01, max = 1e5), extend("x-soft" = [5, 500], "x-unit" = "m", "x-for" = ["natural"]))]
        bed_thickness: Option<f64> = None,
        /// How steeply the beds dip.
        #[schemars(range(min = 0, max = 80), extend("x-soft" = [0, 30], "x-unit" = "°", "x-for" = ["natural"]))]
        bed_tilt: f64 = 1.0,
        /// Where the beds dip towards, clockwise from north.
        #[schemars(range(min = 0, max = 360), extend("x-unit" = "°", "x-for" = ["natural"]))]
        bed_heading: f64 = 45.0,
        /// The height of folds in the beds.
        #[schemars(range(min = 0, max = 1e5), extend("x-soft" = [0, 500], "x-unit" = "m", "x-for" = ["natural"]))]
        bed_folding: f64 = 0.0,
        /// How much the beds differ from each other, and along their length.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["natural"]))]
        bed_variation: f64 = 0.6,
        /// How much the rock differs from place to place. Harder ground is steeper.
        #[schemars(range(min = 0, max = 1), extend("x-for" = ["natural"]))]
        patchiness: f64 = 0.0,
        /// The layer's rules say where the rock is hard, and not where the erosion applies.
        #[schemars(extend("x-for" = ["natural"]))]
        rules_harden: bool = false,
        /// K, for each year.
        #[schemars(range(min = 0, max = 1000), extend("x-soft" = [1e-6, 1e-3], "x-for" = ["stream-power"]))]
        erodibility: f64 = 2e-5,
        /// The length of a step, in years.
        #[schemars(range(min = 0, max = 1e10), extend("x-soft" = [100, 100_000], "x-for" = ["stream-power"]))]
        years: f64 = 1000.0,
        /// How fast all but the border rises, in metres a year.
        #[schemars(range(min = 0, max = 1), extend("x-soft" = [0, 0.005], "x-for" = ["stream-power"]))]
        uplift: f64 = 0.0,
        /// With a width, rivers are the same on any grid. Without one, they run along the grid's own cells. A new layer
        /// has 1/256 of the terrain's longer side.
        #[schemars(range(min = 1e-6, max = 1e6), extend("x-soft" = [1, 500], "x-unit" = "m"))]
        #[schemars(extend("x-for" = ["stream-power"]))]
        channel_width: Option<f64> = None,
        /// Above this height snow outlasts the sun. By default it is the terrain's mean height.
        #[schemars(range(min = -1e5, max = 1e5), extend("format" = "height", "x-unit" = "m"))]
        #[schemars(extend("x-for" = ["glacial", "snow"]))]
        snow_line: Option<f64> = None,
        /// The width of the largest glaciers. By default it suits the terrain's extent.
        #[schemars(range(min = 1e-3, max = 1e6), extend("x-soft" = [50, 10_000], "x-unit" = "m"))]
        #[schemars(extend("x-for" = ["glacial"]))]
        glacier_width: Option<f64> = None,
        /// How far the most exposed shores are cut back. By default it suits the terrain's extent.
        #[schemars(range(min = 1e-3, max = 1e5), extend("x-soft" = [5, 1000], "x-unit" = "m", "x-for" = ["coastal"]))]
        retreat: Option<f64> = None,
        /// How much falls on high ground. By default it suits the terrain's extent.
        #[schemars(range(min = 1e-3, max = 1000), extend("x-soft" = [0.1, 20], "x-unit" = "m", "x-for" = ["snow"]))]
        snow_depth: Option<f64> = None,
        /// Where the wind comes from, clockwise from north.
        #[schemars(range(min = 0, max = 360), extend("x-unit" = "°", "x-for" = ["coastal", "snow"]))]
        wind: f64 = 270.0,
    }
}

/// What an erosion knows of a terrain, beside its heights.
#[derive(Clone, PartialEq)]
pub struct Site {
    /// Water ends at this level, and the bed below it is not cut.
    pub sea: Option<f32>,
    /// From 0 where the rock is soft to 1 where it is hard, on a grid of any size.
    pub hard_rock: Option<Field>,
}

pub struct Eroded {
    pub heights: Field,
    /// The area that drains through each vertex, in square metres.
    pub flow: Field,
    /// 1 on hard beds, if the rock has any.
    pub strata: Option<Field>,
    /// Where a finer grid may have gullies, from 0 to 1, on a grid of any size.
    pub bare: Option<Arc<Raster>>,
}

impl Eroded {
    /// Routes the water on finished heights.
    pub(super) fn new(grid: &Grid, heights: Raster, progress: &Progress) -> Result<Self> {
        progress.check()?;
        let flow = flow_of(&Drainage::new(&heights, grid.cell(), Some(0)), grid)?;
        Ok(Self { heights: heights.to_field()?, flow, strata: None, bare: None })
    }
}

impl Erode {
    pub fn step_count(&self) -> usize {
        self.steps.unwrap_or(match self.method {
            Erosion::Natural => 12,
            Erosion::Thermal => 50,
            Erosion::Hydraulic => 16,
            Erosion::StreamPower => 10,
            Erosion::Detail | Erosion::Glacial | Erosion::Coastal | Erosion::Snow => 1,
        })
    }

    /// Whether it reads [`Site::hard_rock`].
    pub fn takes_hard_rock(&self) -> bool {
        self.rules_harden && self.method == Erosion::Natural
    }

    pub fn run(&self, grid: &Grid, ground: &Field, site: &Site, progress: &Progress) -> Result<Eroded> {
        let sea = site.sea;
        Drainage::require(grid, 24, "erosion")?;
        let _frugal = (grid.vertices() > LARGE_GRID).then(Frugal::begin);
        if self.is_idle() {
            return Eroded::new(grid, ground.to_raster(), progress);
        }
        match self.method {
            Erosion::Natural => natural::run(self, grid, ground, site, progress),
            Erosion::Thermal => thermal::run(self, grid, ground, sea, progress),
            Erosion::Hydraulic => hydraulic::run(self, grid, ground, sea, progress),
            Erosion::StreamPower => streams::run(self, grid, ground, sea, progress),
            Erosion::Detail => detail::run(self, grid, ground, sea, progress),
            Erosion::Glacial => glacial::run(self, grid, ground, sea, progress),
            Erosion::Coastal => coastal::run(self, grid, ground, sea, progress),
            Erosion::Snow => snow::run(self, grid, ground, sea, progress),
        }
    }

    /// The way to where the wind comes from: east, and south.
    pub(super) fn windward(&self) -> Vec2 {
        let (sine, cosine) = (self.wind as f32).to_radians().sin_cos();
        Vec2::new(sine, -cosine)
    }

    fn is_idle(&self) -> bool {
        let takes_amount = !matches!(self.method, Erosion::Thermal | Erosion::StreamPower);
        self.step_count() == 0 || (takes_amount && self.amount == 0.0)
    }
}
