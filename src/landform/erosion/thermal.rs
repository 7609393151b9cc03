//! Thermal erosion: rock weathers to some depth, and what is loose slides until it lies at the talus angle.
//!
//! Steep faces are stripped to firm rock, which keeps their crags, and scree gathers below them.

use super::pyramid::{Level, NO_SEA, Salt, levels, lowest};
use super::scree::slide;
use super::sweep::{combine, mean};
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lesser, power};
use crate::terrain::{Field, Grid, Raster};
use anyhow::Result;

/// Cells along the coarsest level, where scree can cross the whole terrain in a few sweeps.
const COARSEST: f64 = 32.0;
/// Sweeps for each step, on each level. Finer levels only tidy what the coarser ones have moved.
const SWEEPS: [f64; 7] = [4.0, 4.0, 3.0, 1.2, 0.4, 0.16, 0.06];
/// The steps in which rock weathers to a depth that shows on the terrain and still leaves its cliffs.
const AGE: f32 = 50.0;
/// That depth, as a share of the extent and at the least in metres.
const DEPTH: f64 = 1.0 / 450.0;
const LEAST_DEPTH: f64 = 8.0;
/// The wavelength, in cells, of each level's harder and softer rock.
const ROCK_WAVELENGTH: f32 = 4.0;
/// The rock varies most on this level, at the size of buttresses, and by this share less on each level away from it.
const BUTTRESS_LEVEL: usize = 2;
const FADE: f32 = 0.7;
/// How fast common rock weathers, and the softest.
const COMMON: f32 = 0.5;
const SOFTEST: f32 = 1.5;
/// How much faster all rock weathers with each age, so that in the end even the hardest gives way.
const FATIGUE: f32 = 0.15;
/// Rock this much harder than common breaks into blocks, which hold the full talus angle.
const BLOCKY: f32 = 0.2;
/// How much lower the finest debris lies. With one angle everywhere, scree looks poured.
const FINES: f32 = 0.2;
/// A cone's diagonals come out slightly steeper than its fall line, and must not pass the talus angle.
const MARGIN: f32 = 0.992;

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    Eroded::new(grid, weather(settings, grid, ground, sea.unwrap_or(NO_SEA), progress)?, progress)
}

fn weather(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Raster> {
    let (steps, extent) = (settings.step_count(), grid.extent().max_element());
    let age = steps as f32 / AGE;
    let depth = (DEPTH * extent).max(LEAST_DEPTH) as f32 * age;
    let talus = settings.talus.to_radians().tan() as f32;
    let levels = levels(grid, ground, extent / COARSEST, settings.seed)?;
    let mut softness = levels[0].zeros();
    let mut heights = levels[0].heights();
    for level in &levels {
        level.begin(levels.len(), progress)?;
        softness = level.enlarged(&softness)?;
        let variety = power(FADE, level.index.abs_diff(BUTTRESS_LEVEL) as u32);
        level.add_noise(&mut softness, ROCK_WAVELENGTH, Salt::Rock, variety);
        let mut firm = level.heights();
        combine(
            &mut firm,
            [&softness],
            #[inline(always)]
            |ground, [softness]| {
                let rate = lesser(greater(COMMON + softness, 0.0), SOFTEST) + FATIGUE * age;
                greater(ground - depth * rate, lowest(ground, sea))
            },
        );
        progress.check()?;
        heights = carried_up(heights, &levels[level.index.saturating_sub(1)], level, &firm)?;
        // The last level is where memory peaks, and it hands no softness on.
        let mut repose = if level.index + 1 < levels.len() {
            softness.clone()
        } else {
            std::mem::replace(&mut softness, levels[0].zeros())
        };
        combine(
            &mut repose,
            [],
            #[inline(always)]
            |softness, []| talus * (MARGIN - FINES * lesser(greater(softness + BLOCKY, 0.0), 1.0)),
        );
        let sweeps = (steps as f64 * level.pick(&SWEEPS)).ceil() as usize;
        slide(&mut heights, &firm, &repose, level.cell(), sweeps, progress)?;
    }
    Ok(heights)
}

/// The ground of `level`, changed as `heights` has changed that of `coarser`, with its volume kept.
fn carried_up(mut heights: Raster, coarser: &Level, level: &Level, firm: &Raster) -> Result<Raster> {
    combine(&mut heights, [&coarser.heights()], |height, [ground]| height - ground);
    let mut change = level.enlarged(&heights)?;
    let ground = level.heights();
    level.bury(&mut change, &ground)?;
    combine(&mut change, [&ground, firm], |change, [ground, firm]| greater(change, firm - ground));
    // Only the larger of the two is scaled, and down, so that firm rock is never cut.
    let gained = mean(&change, |change| greater(change, 0.0));
    let lost = mean(&change, |change| greater(-change, 0.0));
    let [up, down] = [gained, lost].map(|moved| (gained.min(lost) / moved.max(f64::MIN_POSITIVE)) as f32);
    combine(&mut change, [&ground], |change, [ground]| ground + change * if change > 0.0 { up } else { down });
    Ok(change)
}
