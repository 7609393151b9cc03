//! Stream-power erosion: rivers cut by dh/dt = -K √A S.
//!
//! Without a channel width this is the textbook model, on the grid's own cells. With one, rivers are cut on cells of
//! that width whatever the grid, and finer levels add their side gullies.

use super::gullies::{CLOSE_SET, Gullies, collapse_banks, roughened, unevenness};
use super::pyramid::{Level, NO_SEA, Salt, blurred, floor, levels, lowest};
use super::runoff::{Runoff, fill_lakes};
use super::sweep::combine;
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lesser, power};
use crate::landform::Drainage;
use crate::landform::maps::flow_of;
use crate::terrain::{Field, Grid, MAX_HEIGHT, Raster};
use anyhow::Result;

/// Steps that share one routing of the water, which costs far more than the cutting.
const STEPS_A_ROUTING: usize = 2;
/// Rivers feel this share of the unevenness that gullies do. More would break their beds into steps.
const UNEVENNESS: f32 = 0.8;
/// The wavelength and the height, in cells on a slope of one, of the swells that gather streams into rivers.
const SWELL_WAVELENGTH: f32 = 24.0;
const SWELL: f32 = 7.0;
/// The blur, in cells, that hides the input's finest bumps from the water. They differ from one grid to another, and
/// would send a lake over another pass.
const STEADYING: f64 = 1.0;
/// How much steeper than their hillside a valley's sides stand: as a share of its slope, and at the least.
const BANK: f32 = 0.5;
const LEAST_BANK: f32 = 0.2;
/// The strength of side gullies for each unit of K × time, and the most, past which they would be slots.
const GULLY_STRENGTH: f64 = 1.5;
const MOST_GULLY_STRENGTH: f64 = 0.45;
/// Each level's gullies are this share of the last's.
const FADE: f32 = 0.85;
/// Rounds of cutting on each level. The first has rivers in their place.
const ROUNDS: [usize; 4] = [0, 3, 2, 1];

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    let sea = sea.unwrap_or(NO_SEA);
    match settings.channel_width {
        None => on_own_cells(settings, grid, ground, sea, progress),
        Some(width) => Eroded::new(grid, on_levels(settings, grid, ground, width, sea, progress)?, progress),
    }
}

fn on_own_cells(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Eroded> {
    let steps = settings.step_count();
    let rate = (settings.erodibility * settings.years * grid.cell().element_product().sqrt()) as f32;
    let mut heights = ground.to_raster();
    let shore = (sea > NO_SEA).then(|| heights.clone());
    for step in 0..steps {
        progress.reach(step, steps)?;
        lift(&mut heights, settings.uplift * settings.years, sea);
        let drainage = Drainage::new(&heights, grid.cell(), None);
        drainage.incise(&mut heights, |catchment| rate * catchment.sqrt());
        if let Some(shore) = &shore {
            combine(&mut heights, [shore], |height, [ground]| greater(height, lowest(ground, sea)));
        }
        if step + 1 == steps {
            return Ok(Eroded {
                flow: flow_of(&drainage, grid)?,
                heights: heights.to_field()?,
                strata: None,
                bare: None,
            });
        }
    }
    Eroded::new(grid, heights, progress)
}

fn on_levels(
    settings: &Erode,
    grid: &Grid,
    ground: &Field,
    width: f64,
    sea: f32,
    progress: &Progress,
) -> Result<Raster> {
    let time = settings.years * settings.step_count() as f64;
    let strength = (GULLY_STRENGTH * settings.erodibility * time).min(MOST_GULLY_STRENGTH) as f32;
    let base = ground.span().low;
    let levels = levels(grid, ground, width, settings.seed)?;
    let mut heights = cut_rivers(settings, &levels[0], base, sea, progress)?;
    for (coarser, level) in levels.iter().zip(&levels[1..]) {
        level.begin(levels.len(), progress)?;
        let confine = |heights: &mut Raster| {
            let ground = level.heights();
            let mut uncut = ground.clone();
            lift(&mut uncut, settings.uplift * time, sea);
            combine(heights, [&ground, &uncut], |height, [ground, uncut]| {
                lesser(greater(height, floor(ground, base, sea)), uncut)
            });
        };
        combine(&mut heights, [&coarser.heights()], |height, [ground]| height - ground);
        let mut start = level.bent(&heights)?;
        combine(&mut start, [&level.heights()], |change, [ground]| ground + change);
        confine(&mut start);
        progress.check()?;
        let strength = strength * power(FADE, level.index as u32);
        let gullies = Gullies { strength, rounds: level.pick(&ROUNDS), head: CLOSE_SET, soil: None, sea };
        heights = gullies.cut(level, &start, progress)?;
        confine(&mut heights);
    }
    Ok(heights)
}

fn cut_rivers(settings: &Erode, level: &Level, base: f32, sea: f32, progress: &Progress) -> Result<Raster> {
    let (steps, size) = (settings.step_count(), level.size);
    let rate = (settings.erodibility * settings.years) as f32;
    let rise = settings.uplift * settings.years;
    let ground = level.heights();
    let slope = level.hillside_slope(&ground)?;
    let mut uneven = unevenness(level);
    level.mix_noise(&mut uneven, SWELL_WAVELENGTH, Salt::Swells, |own, noise| UNEVENNESS * own + SWELL * size * noise);
    combine(&mut uneven, [&slope, &ground, &blurred(&ground, STEADYING)?], |uneven, [slope, ground, steady]| {
        uneven * slope + (steady - ground)
    });
    let mut heights = ground.clone();
    for first in (0..steps).step_by(STEPS_A_ROUTING) {
        progress.reach(first, steps)?;
        lift(&mut heights, rise, sea);
        let mut surface = heights.clone();
        combine(&mut surface, [&uneven], |height, [uneven]| roughened(height, uneven, sea));
        fill_lakes(&mut surface, level.grid.cell(), sea);
        let mut lakes = surface.clone();
        combine(&mut lakes, [&heights, &uneven], |water, [height, uneven]| water - roughened(height, uneven, sea));
        let (runoff, mut reach) = Runoff::new(surface, level.cell(), sea, progress)?;
        // A lake's bed is not cut, but a pool that is no deeper than a cell's fall does not stop a river.
        combine(&mut reach, [&lakes, &slope], |area, [lake, slope]| match lake > slope * size {
            true => 0.0,
            false => rate * area.sqrt(),
        });
        drop(lakes);
        for step in first..steps.min(first + STEPS_A_ROUTING) {
            if step > first {
                lift(&mut heights, rise, sea);
            }
            runoff.incise(&mut heights, &reach, sea, progress)?;
            heights = collapse_banks(&ground, &heights, &slope, level.cell(), BANK, LEAST_BANK);
            combine(&mut heights, [&ground], |height, [ground]| greater(height, floor(ground, base, sea)));
        }
    }
    Ok(heights)
}

/// Raises all land but the border.
fn lift(heights: &mut Raster, rise: f64, sea: f32) {
    if rise <= 0.0 {
        return;
    }
    let (columns, rows) = (heights.columns, heights.rows);
    heights.each_row(|r, row| {
        for height in row[1..columns - 1].iter_mut().filter(|height| (1..rows - 1).contains(&r) && **height > sea) {
            *height = greater(lesser(*height + rise as f32, MAX_HEIGHT), *height);
        }
    });
}
