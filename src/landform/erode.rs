//! The `erode` command: chooses a method, runs its steps and derives the maps that erosion leaves.

use super::{Drainage, droplets, natural, thermal};
use crate::base::{Progress, fold, greater, hash, lesser};
use crate::terrain::{Field, Grid, MAX_HEIGHT, Raster};
use crate::{choice, settings};
use anyhow::Result;

choice! {
    pub enum Erosion {
        /// Branching valleys, sharp ridges and scree, keeping the large shapes.
        Natural,
        /// Material above the talus angle slides down.
        Thermal,
        /// Rain cuts gullies and leaves fans.
        Hydraulic,
        /// Rivers cut by dh/dt = -K √A S.
        StreamPower,
    }
}

settings! {
    /// Wears the terrain down.
    #[schemars(extend("required" = ["method"], "x-switch" = "method"))]
    pub struct Erode {
        method: Erosion = Erosion::Natural,
        /// How long it runs. The default suits the method.
        #[schemars(range(min = 0, max = 100_000), extend("x-soft" = [1, 200]))]
        steps: Option<usize> = None,
        #[schemars(extend("x-for" = ["natural", "hydraulic"]))]
        seed: u64 = 1,
        /// How hard the water cuts.
        #[schemars(range(min = 0, max = 4), extend("x-soft" = [0, 3], "x-for" = ["natural", "hydraulic"]))]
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
        /// K, for each year.
        #[schemars(range(min = 0, max = 1000), extend("x-soft" = [1e-6, 1e-3], "x-for" = ["stream-power"]))]
        erodibility: f64 = 2e-5,
        /// The length of a step.
        #[schemars(range(min = 0, max = 1e10), extend("x-soft" = [100, 100_000], "x-for" = ["stream-power"]))]
        years: f64 = 1000.0,
        /// How fast all but the border rises, in metres a year.
        #[schemars(range(min = 0, max = 1), extend("x-soft" = [0, 0.005], "x-for" = ["stream-power"]))]
        uplift: f64 = 0.0,
    }
}

pub struct Eroded {
    pub heights: Field,
    pub flow: Field,
}

const SWEEPS_A_STEP: usize = 8;

impl Erode {
    pub fn step_count(&self) -> usize {
        self.steps.unwrap_or(match self.method {
            Erosion::Natural => 12,
            Erosion::Thermal => 50,
            Erosion::Hydraulic => 16,
            Erosion::StreamPower => 10,
        })
    }

    pub fn run(&self, grid: &Grid, ground: &Field, _sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
        Drainage::require(grid, 24, "erosion")?;
        let (cell, steps) = (grid.cell(), self.step_count());
        let mut drainage = None;
        let mut heights = match self.method {
            Erosion::Natural if steps > 0 => natural::run(self, grid, ground, progress)?,
            _ => ground.read(ground.all()),
        };
        for step in (0..steps).filter(|_| self.method != Erosion::Natural) {
            progress.reach(step, steps)?;
            match self.method {
                Erosion::Hydraulic => {
                    droplets::shower(&mut heights, cell, 3.0 * self.amount as f32, hash(fold(self.seed), step as u32));
                }
                Erosion::StreamPower => drainage = Some(self.cut_streams(grid, &mut heights)),
                _ => thermal::slide(&mut heights, cell, self.talus, SWEEPS_A_STEP),
            }
        }
        progress.check()?;
        let drainage = drainage.unwrap_or_else(|| Drainage::new(&heights, cell, Some(0)));
        Ok(Eroded { flow: super::maps::flow_of(&drainage, grid)?, heights: heights.to_field()? })
    }

    fn cut_streams(&self, grid: &Grid, heights: &mut Raster) -> Drainage {
        let rise = (self.uplift * self.years) as f32;
        if rise > 0.0 {
            heights.each_row(|r, row| {
                for height in row[1..grid.columns - 1].iter_mut().filter(|_| (1..grid.rows - 1).contains(&r)) {
                    *height = greater(lesser(*height + rise, MAX_HEIGHT), *height);
                }
            });
        }
        let drainage = Drainage::new(heights, grid.cell(), None);
        let rate = (self.erodibility * self.years * grid.cell().element_product().sqrt()) as f32;
        drainage.incise(heights, |catchment| rate * catchment.sqrt());
        drainage
    }
}
