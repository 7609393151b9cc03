//! Hydraulic erosion: rain cuts gullies at every size, and their soil settles as fans and flats.
//!
//! Soil is only moved, apart from what streams carry over the border.

use super::gullies::{CLOSE_SET, Gullies};
use super::pyramid::{Level, NO_SEA, blurred, floor, levels, rise_over_run};
use super::runoff::Runoff;
use super::scree::slide;
use super::sweep::{border, combine, mean};
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lesser, power, smoothstep};
use crate::terrain::{Field, Grid, Raster, Span};
use anyhow::Result;

/// Cells along the coarsest level. Larger valleys would change the terrain's shape, and not only wear it.
const COARSEST: f64 = 64.0;
/// The strength of the gullies for each step: in sixteen, their banks stand about as steep as their hillside.
const STRENGTH: f64 = 0.36 / 16.0;
/// Gullies are strongest on this level, and by this share weaker on each level away from it.
const MAIN_LEVEL: usize = 1;
const FADE: f32 = 0.85;
/// Rounds of cutting and sweeps of settling on each level. Fine levels cost most and show least.
const ROUNDS: [usize; 6] = [6, 6, 4, 3, 2, 1];
const SWEEPS: [usize; 7] = [128, 128, 64, 32, 16, 8, 4];
/// The last level on which streams carry soil. On finer ones it would land in heaps too high to spread, so what they
/// cut is added to the deposits that are there.
const LAST_CARRYING_LEVEL: usize = 1;
/// The most that deposits grow by that. Past it they would be mounds.
const MOST_GROWTH: f64 = 2.0;
/// Soil lies at this share of the slope of the country around: in fans below mountains, and level in a basin's middle.
const REPOSE: f32 = 0.4;
/// The blur, in cells, that finds that country and spreads what a stream drops.
const SPREAD: f64 = 1.5;
/// The share of its load that a stream drops in a cell of level ground.
const SETTLING: f32 = 0.15;
/// It drops none on ground this many times steeper than soil lies.
const SCOURING: f32 = 2.0;

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    Eroded::new(grid, rain(settings, grid, ground, sea.unwrap_or(NO_SEA), progress)?, progress)
}

fn rain(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Raster> {
    let strength = (STRENGTH * settings.amount * settings.step_count() as f64) as f32;
    let span = ground.span();
    let levels = levels(grid, ground, grid.extent().max_element() / COARSEST, settings.seed)?;
    let mut repose = levels[0].hillside_slope(&blurred(&levels[0].heights(), SPREAD)?)?;
    combine(&mut repose, [], |slope, []| REPOSE * slope);
    // The depth of rock that is gone, and of the soil that lies on what is left.
    let (mut cut, mut soil) = (levels[0].zeros(), levels[0].zeros());
    let (mut washed, mut lost) = (0.0_f64, 0.0_f64);
    for level in &levels {
        level.begin(levels.len(), progress)?;
        let mut start = level.bent(&cut)?;
        progress.check()?;
        // Memory peaks while the gullies are cut, so this level's soil is made again after them.
        let coarse_soil = soil;
        let fine_soil = || {
            let mut soil = level.enlarged(&coarse_soil)?;
            level.bury(&mut soil, &level.heights()).map(|()| soil)
        };
        drop(cut);
        combine(&mut start, [&fine_soil()?, &level.heights()], |cut, [soil, ground]| {
            bedrock(ground, cut, span, sea) + soil
        });

        let strength = strength * power(FADE, level.index.abs_diff(MAIN_LEVEL) as u32);
        let gullies = Gullies { strength, rounds: level.pick(&ROUNDS), head: CLOSE_SET, soil: Some(&coarse_soil), sea };
        let heights = gullies.cut(level, &start, progress)?;
        soil = fine_soil()?;
        drop(coarse_soil);
        let mut load = start;
        combine(&mut load, [&heights], |start, [height]| greater(start - height, 0.0));
        combine(&mut soil, [&load], |soil, [load]| greater(soil - load, 0.0));
        cut = level.heights();
        combine(&mut cut, [&heights, &soil], |ground, [height, soil]| {
            ground - bedrock(ground, ground - (height - soil), span, sea)
        });

        let repose = level.enlarged(&repose)?;
        if level.index <= LAST_CARRYING_LEVEL {
            let (taken, gone) = carry(level, &mut load, &heights, &repose, sea, progress)?;
            washed += taken;
            lost += gone;
            combine(&mut soil, [&blurred(&load, SPREAD)?], |soil, [dropped]| soil + dropped);
        }
        drop((load, heights));
        let due = (1.0 - lost / washed.max(f64::MIN_POSITIVE)) * mean(&cut, |cut| cut);
        let growth = (due / mean(&soil, |soil| soil).max(f64::MIN_POSITIVE)).clamp(0.0, MOST_GROWTH) as f32;

        let mut rock = cut;
        combine(&mut rock, [&level.heights()], |cut, [ground]| ground - cut);
        let mut surface = soil;
        combine(&mut surface, [&rock], |soil, [rock]| rock + growth * soil);
        slide(&mut surface, &rock, &repose, level.cell(), level.pick(&SWEEPS), progress)?;
        soil = surface;
        combine(&mut soil, [&rock], |surface, [rock]| greater(surface - rock, 0.0));
        cut = rock;
        combine(&mut cut, [&level.heights()], |rock, [ground]| ground - rock);
    }
    let mut heights = ground.to_raster();
    combine(&mut heights, [&cut, &soil], |ground, [cut, soil]| ground - cut + soil);
    Ok(heights)
}

/// What is left of the ground. It stays within the terrain's `span`, and the sea's bed stays as it is.
#[inline(always)]
fn bedrock(ground: f32, cut: f32, span: Span, sea: f32) -> f32 {
    if ground > sea { lesser(greater(ground - cut, floor(ground, span.low, sea)), span.high) } else { ground }
}

/// Moves `load` to where streams drop it. Returns the mean depth that they took up, and that left the terrain.
fn carry(
    level: &Level,
    load: &mut Raster,
    heights: &Raster,
    repose: &Raster,
    sea: f32,
    progress: &Progress,
) -> Result<(f64, f64)> {
    let (columns, rows) = (load.columns, load.rows);
    // The border's own soil says nothing of where streams go.
    border(columns, rows).for_each(|vertex| load.values[vertex] = 0.0);
    let taken = mean(load, |load| load);
    let mut settling = level.derived(heights, rise_over_run)?;
    combine(&mut settling, [repose], |slope, [repose]| SETTLING * (1.0 - smoothstep(0.0, SCOURING * repose, slope)));
    let (runoff, _) = Runoff::new(heights.clone(), level.cell(), sea, progress)?;
    runoff.carry(load, &settling);
    let gone: f64 = border(columns, rows).map(|vertex| f64::from(std::mem::take(&mut load.values[vertex]))).sum();
    Ok((taken, gone / load.values.len() as f64))
}
