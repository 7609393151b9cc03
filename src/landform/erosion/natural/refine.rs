//! Taking an erosion on from the grid that it was worked out on to a finer one, a part at a time.

use super::gullies;
use super::job::Job;
use super::level::{Level, update};
use crate::base::{Progress, greater, smoothstep};
use crate::landform::erosion::pyramid::{lowest, rise_over_run};
use crate::landform::maps::derive;
use crate::landform::{Erode, Erosion, Site};
use crate::terrain::{Field, Grid, Raster, Rect};
use anyhow::Result;
use std::sync::Arc;

/// How bare the ground counts as after the other erosions that cut gullies. They know no soil.
const USUAL_BARENESS: f32 = 0.5;
/// Ground that rises less than this for each metre takes less of the finer levels.
const LEVEL_GROUND: f32 = 0.02;

pub struct Refinement {
    settings: Erode,
    grid: Grid,
    sea: Option<f32>,
    eroded: Field,
    /// 0 where `eroded` is level, and 1 elsewhere.
    unevenness: Field,
    bare: Raster,
    /// From that of `eroded` to the fine grid.
    levels: Vec<Level>,
}

impl Refinement {
    /// `eroded` and `bare` are what `settings` gave on a coarser grid. None for a method that has no finer forms.
    pub fn new(
        settings: &Erode,
        sea: Option<f32>,
        eroded: &Field,
        bare: Option<Arc<Raster>>,
        grid: &Grid,
    ) -> Result<Option<Self>> {
        let usual = matches!(settings.method, Erosion::Hydraulic | Erosion::StreamPower | Erosion::Detail)
            .then(|| Raster::filled(2, 2, USUAL_BARENESS));
        let Some(mut bare) = bare.map(Arc::unwrap_or_clone).or(usual) else { return Ok(None) };
        if settings.is_idle() {
            return Ok(None);
        }
        update(&mut bare, |_, bare| bare * settings.amount.min(1.0) as f32);
        let progress = Progress::default();
        let job = Job::new(settings, grid, eroded, &Site { sea, hard_rock: None }, &progress)?;
        let mut levels = Level::pyramid(&job);
        let coarse = Grid { columns: eroded.columns(), rows: eroded.rows(), ..*grid };
        // A level counts as finer if it has half as many vertices again.
        let coarser = levels.iter().take_while(|level| 2 * level.vertices() < 3 * coarse.vertices()).count();
        levels.drain(..coarser.min(levels.len() - 1));
        levels.insert(0, levels[0].on(&job, &coarse));
        let unevenness = derive(&coarse, eroded, &progress, |at| smoothstep(0.0, LEVEL_GROUND, rise_over_run(at)))?;
        Ok(Some(Self {
            settings: settings.clone(),
            grid: *grid,
            sea,
            eroded: eroded.clone(),
            unevenness,
            bare,
            levels,
        }))
    }

    /// What is cut on each level but the first, to have `area` of the last.
    fn areas(&self, mut area: Rect) -> Vec<Rect> {
        let mut areas = Vec::new();
        for pair in self.levels.windows(2).rev() {
            areas.insert(0, area);
            area = gullies::windows(&pair[0], &pair[1], area.whole_tiles())[0].window;
        }
        areas
    }

    /// What it reads of the ground to give `area`.
    pub fn reach(&self, area: Rect) -> Rect {
        let windows = gullies::windows(&self.levels[0], &self.levels[1], self.areas(area)[0].whole_tiles());
        windows[0].reading(self.grid.size()).reach()
    }

    /// The eroded heights in `area`, which is whole tiles of the fine grid.
    pub fn run(&self, ground: &Field, area: Rect, progress: &Progress) -> Result<Field> {
        let job = Job::new(&self.settings, &self.grid, ground, &Site { sea: self.sea, hard_rock: None }, progress)?;
        let mut heights = self.eroded.clone();
        for (index, (pair, area)) in self.levels.windows(2).zip(self.areas(area)).enumerate() {
            if let (0, Some(sea)) = (index, self.sea) {
                // The levels take the sea as level ground.
                let read = gullies::windows(&pair[0], &pair[1], area.whole_tiles())[0].window;
                heights = heights.within(read).map(progress, |height| greater(height, sea))?;
            }
            heights = gullies::cut(&job, &self.bare, [&pair[0], &pair[1]], &heights, area)?;
        }
        // Lakes that the coarser grid filled in lie level, whatever bumps the ground had under them.
        let smooth = self.eroded.enlarged(&self.grid, area, progress)?;
        let shares = self.unevenness.enlarged(&self.grid, area, progress)?;
        let finer = heights.zip(&smooth, progress, |height, smooth| height - smooth)?;
        let finer = finer.zip(&shares, progress, |finer, share| finer * share)?;
        let heights = smooth.zip(&finer, progress, |smooth, finer| smooth + finer)?;
        let Some(sea) = self.sea else { return Ok(heights) };
        let ashore =
            |height: f32, ground: f32| if ground > sea { greater(height, lowest(ground, sea)) } else { ground };
        heights.zip(&ground.within(area), progress, ashore)
    }
}
