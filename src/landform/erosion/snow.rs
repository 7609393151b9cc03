//! Snow: it falls on high ground, drifts into hollows and lee slopes, slides off what is steep and melts in the sun.

use super::pyramid::{Level, NO_SEA, blurred, levels, rise_over_run};
use super::scree::slide;
use super::sweep::{combine, mean};
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lesser, smoothstep};
use crate::terrain::{Field, Grid, Raster};
use anyhow::Result;
use glam::Vec2;

/// Cells along the coarsest level, each the size of the largest drifts.
const COARSEST: f64 = 64.0;
/// The blur, in cells, against which that level's hollows are found.
const COUNTRY: f64 = 2.0;
/// The snowfall, unless it is given: as a share of the extent, so that it shows, and at the most in metres.
const DEPTH: f64 = 1.0 / 1500.0;
const MOST_DEPTH: f64 = 10.0;
/// The least spread of heights, in metres, so that level ground has a climate too.
const LEAST_SPREAD: f32 = 1e-6;
/// How cold it is where snow starts to fall, and where all of it does.
const SNOWING: [f32; 2] = [-1.0, 0.5];
/// Each level starts with at least this share of the fall, since ledges that a coarser one could not see hold it.
const CLINGING: f32 = 0.4;
/// The share by which snow deepens on a lee slope of one, and in a hollow one cell deep, and the most on one level.
const LEE: f32 = 0.7;
const HOLLOW: f32 = 1.5;
const MOST_DRIFT: f32 = 0.6;
/// Cells smaller than this many depths of snow are buried, and make no drifts of their own.
const SMALLEST_DRIFT: f32 = 4.0;
/// Snow hides this share of the relief of cells up to this many of its depths wide, and less of wider ones.
const HIDDEN: f32 = 0.85;
const WIDEST_HIDDEN: f32 = 2.0;
/// The tangent of 38°, at which most avalanches start.
const REPOSE: f32 = 0.781;
/// Sweeps of sliding on each level. More would strip whole mountainsides into a few heaps.
const SWEEPS: [usize; 6] = [2, 3, 4, 6, 6, 4];
/// The blur, in cells, of the surface that melts. Without it, melting would pit the snow.
const MELT_BLUR: f64 = 1.0;
/// Towards a sun that stands 30° high in the south: up, and south.
const SUN: [f32; 2] = [0.5, 0.87];
/// The share of the fall that melts at the snow line where it faces the sun.
const MELT: f32 = 0.9;
/// The least and the most that height multiplies the melting by.
const WARMTH: [f32; 2] = [0.15, 3.0];
/// Between these multiples of the repose, this many falls of snow are shed. What was still sliding does not stay.
const CLIFF: [f32; 2] = [0.95, 1.35];
const SHED: f32 = 1.5;

/// Where it is cold.
#[derive(Clone, Copy)]
pub struct Climate {
    line: f32,
    /// The standard deviation of the heights, which makes one rule suit hills and mountains.
    spread: f32,
}

impl Climate {
    pub fn new(settings: &Erode, level: &Level, sea: f32) -> Self {
        let heights = level.heights();
        let middle = mean(&heights, |height| greater(height, sea)) as f32;
        let spread = mean(&heights, |height| (greater(height, sea) - middle).powi(2)).sqrt() as f32;
        Self { line: settings.snow_line.map_or(middle, |line| line as f32), spread: greater(spread, LEAST_SPREAD) }
    }

    /// Zero at the snow line, and one a spread above it.
    #[inline(always)]
    pub fn cold(self, height: f32) -> f32 {
        (height - self.line) / self.spread
    }
}

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    Eroded::new(grid, cover(settings, grid, ground, sea.unwrap_or(NO_SEA), progress)?, progress)
}

fn cover(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Raster> {
    let extent = grid.extent().max_element();
    let fall = (settings.amount * settings.snow_depth.unwrap_or((DEPTH * extent).min(MOST_DEPTH))) as f32;
    let levels = levels(grid, ground, extent / COARSEST, settings.seed)?;
    let climate = Climate::new(settings, &levels[0], sea);
    let mut snow = levels[0].zeros();
    for level in &levels {
        level.begin(levels.len(), progress)?;
        let ground = level.heights();
        let fresh = if level.index == 0 { fall } else { CLINGING * fall };
        snow = level.enlarged(&snow)?;
        combine(&mut snow, [&ground], |snow, [ground]| {
            greater(snow, fresh * smoothstep(SNOWING[0], SNOWING[1], climate.cold(ground)))
        });
        progress.check()?;
        drift(level, &mut snow, &ground, fall, settings.windward())?;
        let repose = Raster::filled(ground.columns, ground.rows, REPOSE);
        combine(&mut snow, [&ground], |snow, [ground]| ground + snow);
        slide(&mut snow, &ground, &repose, level.cell(), level.pick(&SWEEPS), progress)?;
        combine(&mut snow, [&ground], |surface, [ground]| greater(surface - ground, 0.0));
    }
    melt(&levels[levels.len() - 1], &snow, fall, climate, sea)
}

/// Moves snow by the relief that is new on this level, so that each size of hollow is counted once.
fn drift(level: &Level, snow: &mut Raster, ground: &Raster, fall: f32, windward: Vec2) -> Result<()> {
    let size = level.size;
    let mut relief = if level.index == 0 { blurred(ground, COUNTRY)? } else { level.coarser_heights()? };
    combine(&mut relief, [ground], |coarser, [ground]| ground - coarser);
    let lee = level.derived(&relief, |local| local.east * windward.x + local.south * windward.y)?;
    let drifting = lesser(size / (SMALLEST_DRIFT * fall), 1.0);
    let hidden = HIDDEN * lesser(WIDEST_HIDDEN * fall / size, 1.0);
    combine(snow, [&relief, &lee], |snow, [relief, lee]| {
        let gain = drifting * (LEE * lee - HOLLOW * relief / size);
        let snow = snow * (1.0 + lesser(greater(gain, -MOST_DRIFT), MOST_DRIFT));
        snow - hidden * lesser(greater(relief, -snow), snow)
    });
    Ok(())
}

/// The heights with what is left of `snow` on them.
fn melt(level: &Level, snow: &Raster, fall: f32, climate: Climate, sea: f32) -> Result<Raster> {
    let mut surface = level.heights();
    combine(&mut surface, [snow], |ground, [snow]| ground + snow);
    surface = blurred(&surface, MELT_BLUR)?;
    let sun = level.derived(&surface, |local| {
        let [_, up, south] = local.normal();
        greater(up * SUN[0] + south * SUN[1], 0.0)
    })?;
    let slope = level.derived(&surface, rise_over_run)?;
    drop(surface);
    let mut heights = level.heights();
    combine(&mut heights, [snow, &sun, &slope], |ground, [snow, sun, slope]| {
        let warmth = lesser(greater(1.0 - climate.cold(ground), WARMTH[0]), WARMTH[1]);
        let gone = fall * (MELT * sun * warmth + SHED * smoothstep(CLIFF[0], CLIFF[1], slope / REPOSE));
        // None lies on the sea, and it thins towards the shore.
        ground + greater(snow - gone, 0.0) * smoothstep(0.0, fall, ground - sea)
    });
    Ok(heights)
}
