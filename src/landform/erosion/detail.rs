//! Detail: gullies, knobs and crags at the sizes that the input lacks.
//!
//! Real ground loses a steady share of its relief with each halving of size. A level that has much less than that was
//! never measured, or never sculpted, and gets the rest.

use super::gullies::Gullies;
use super::pyramid::{Level, NO_SEA, Salt, blurred, floor, levels};
use super::sweep::{combine, mean};
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lesser, power, smoothstep};
use crate::terrain::{Field, Grid, Raster};
use anyhow::Result;

/// Cells along the coarsest level, which is never changed.
const COARSEST: f64 = 32.0;
/// A level's relief as a share of the last's. Surveyed mountains have 0.39 to 0.53.
const PERSISTENCE: f32 = 0.45;
/// The least relief, in cells on a slope of one, and the first level that gets it. A smooth sketch has none to go by.
const LEAST_RELIEF: f32 = 0.06;
const FIRST_ROUGH_LEVEL: usize = 2;
/// A level with less than the first share of its due relief is made up in full, and one with the second is left alone.
const WANTING: [f32; 2] = [0.6, 0.78];
/// From this level on, at least this share of the due relief is added. Noise has enough there, but of no character.
const FIRST_FINE_LEVEL: usize = 4;
const ALWAYS_ADDED: f32 = 0.5;
/// Few, deep gullies follow the drainage that is there, where many shallow ones would look like fur.
const GULLY_STRENGTH: f32 = 0.6;
const GULLY_HEAD: f32 = 4.0;
const ROUNDS: [usize; 6] = [4, 4, 4, 4, 3, 2];
/// On cells smaller than this many metres gullies fade, since plants and stones hold so little water back.
const SMALLEST_GULLY: f32 = 8.0;
/// The wavelength, in cells, of each level's harder and softer rock, and its share of the last level's.
const ROCK_WAVELENGTH: f32 = 10.0;
const ROCK_FADE: f32 = 0.85;
/// Gullies keep this share of their depth in hard rock, and gain their whole depth between these hardnesses.
const HARD_GULLIES: f32 = 0.25;
const SOFTENING: [f32; 2] = [0.2, -0.4];
/// What lays rock bare: slope against the terrain's mean, so that hills have outcrops too, slope itself, and hardness.
const BY_RELATIVE_SLOPE: f32 = 0.25;
const BY_SLOPE: f32 = 0.6;
const BY_HARDNESS: f32 = 0.8;
/// The sums of those between which soil gives way to rock.
const OUTCROP: [f32; 2] = [0.65, 0.9];
/// The wavelengths in cells, and the heights in cells on a slope of one, of knobs in soil and of crags.
const KNOB_WAVELENGTH: f32 = 3.5;
const KNOB: f32 = 0.3;
const CRAG_WAVELENGTH: f32 = 5.0;
const CRAG: f32 = 0.55;
/// On steeper ground they grow no taller, or a cliff would bristle.
const STEEPEST_ROUGH: f32 = 1.3;
/// Noise is stretched by this and clipped, which turns its waves into blocks with steep sides.
const BLOCKINESS: f32 = 6.0;
/// What survives a blur of this many cells belongs to coarser levels, and is taken out again.
const BROAD: f64 = 1.35;
/// The same for the sum of all levels, as a share of the terrain's side.
const BROADEST: f64 = 1.0 / 64.0;
/// A pattern's mean depth for each metre of relief that it adds to its own level.
const DEPTH_A_RELIEF: f32 = 1.8;
/// The most that a pattern is deepened. On ground that is nearly all level, the few slopes would get all the relief.
const MOST_GAIN: f32 = 3.0;

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    Eroded::new(grid, refine(settings, grid, ground, sea.unwrap_or(NO_SEA), progress)?, progress)
}

fn refine(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Raster> {
    let levels = levels(grid, ground, grid.extent().max_element() / COARSEST, settings.seed)?;
    let (mut change, mut hardness) = (levels[0].zeros(), levels[0].zeros());
    let mut relief = 0.0;
    for level in &levels[1..] {
        level.begin(levels.len(), progress)?;
        let own = own_relief(level)?;
        let mut heights = level.enlarged(&change)?;
        combine(&mut heights, [&level.heights()], |change, [ground]| ground + change);
        progress.check()?;
        let mean_slope = mean(&level.hillside_slope(&heights)?, |slope| slope) as f32;
        let least = if level.index >= FIRST_ROUGH_LEVEL { LEAST_RELIEF * level.size * mean_slope } else { 0.0 };
        let lack = lacking(level, own, greater(PERSISTENCE * relief, least));
        relief = own.hypot(lack);

        let rounds = level.pick(&ROUNDS);
        let gullies = Gullies { strength: GULLY_STRENGTH, rounds, head: GULLY_HEAD, soil: None, sea };
        let gullied = (lack > 0.0).then(|| gullies.cut(level, &heights, progress)).transpose()?;
        hardness = level.enlarged(&hardness)?;
        level.add_noise(&mut hardness, ROCK_WAVELENGTH, Salt::Rock, power(ROCK_FADE, level.index as u32));
        if let Some(gullied) = gullied {
            let pattern = pattern(level, gullied, &heights, &hardness, mean_slope, progress)?;
            let depth = mean(&pattern, f32::abs) as f32;
            let gain = lesser(DEPTH_A_RELIEF * lack / depth, MOST_GAIN);
            combine(&mut heights, [&pattern], |height, [pattern]| height + gain * pattern);
        }
        change = heights;
        combine(&mut change, [&level.heights()], |height, [ground]| height - ground);
    }
    let broad = change.blurred(BROADEST * grid.extent().max_element() / grid.cell())?;
    combine(&mut change, [&broad], |change, [broad]| change - broad);
    drop(broad);
    let (amount, span) = (settings.amount as f32, ground.span());
    combine(&mut change, [&ground.to_raster()], |change, [ground]| match ground > sea {
        true => lesser(greater(ground + amount * change, floor(ground, span.low, sea)), span.high),
        false => ground,
    });
    Ok(change)
}

/// The mean metres by which the input on `level` differs from that on the level before.
fn own_relief(level: &Level) -> Result<f32> {
    let mut new = level.coarser_heights()?;
    combine(&mut new, [&level.heights()], |coarser, [ground]| ground - coarser);
    Ok(mean(&new, f32::abs) as f32)
}

/// The relief to add to a level that has its `own` and is `due` more. Unrelated patterns add by their squares.
fn lacking(level: &Level, own: f32, due: f32) -> f32 {
    let wanting = 1.0 - smoothstep(WANTING[0], WANTING[1], own / due);
    let least = if level.index >= FIRST_FINE_LEVEL { ALWAYS_ADDED * due } else { 0.0 };
    greater(wanting * greater(due * due - own * own, 0.0).sqrt(), least)
}

/// Gullies in soft ground, crags on steep and hard ground, and knobs everywhere, with nothing broad left in them.
fn pattern(
    level: &Level,
    gullied: Raster,
    heights: &Raster,
    hardness: &Raster,
    mean_slope: f32,
    progress: &Progress,
) -> Result<Raster> {
    let size = level.size;
    let fade = lesser((size / SMALLEST_GULLY).sqrt(), 1.0);
    let by_slope = BY_SLOPE + BY_RELATIVE_SLOPE / greater(mean_slope, f32::MIN_POSITIVE);
    let slope = level.hillside_slope(heights)?;
    progress.check()?;
    let knobs = level.noise(KNOB_WAVELENGTH, Salt::Knobs);
    let blocks = level.noise(CRAG_WAVELENGTH, Salt::Crags);
    let mut pattern = gullied;
    combine(
        &mut pattern,
        [heights, hardness, &slope, &knobs, &blocks],
        #[inline(always)]
        |gullied, [height, hardness, slope, knob, block]| {
            let softness = HARD_GULLIES + smoothstep(SOFTENING[0], SOFTENING[1], hardness);
            let gully = (gullied - height) * softness * fade;
            // Rock stands out on the ribs, and is buried in the gullies.
            let bareness = by_slope * slope + BY_HARDNESS * hardness + lesser(gully / size, 0.0);
            let crag = smoothstep(OUTCROP[0], OUTCROP[1], bareness) * lesser(greater(BLOCKINESS * block, -1.0), 1.0);
            gully + lesser(slope, STEEPEST_ROUGH) * size * (KNOB * knob + CRAG * crag)
        },
    );
    drop((slope, knobs, blocks));
    progress.check()?;
    let broad = blurred(&pattern, BROAD)?;
    combine(&mut pattern, [&broad], |pattern, [broad]| pattern - broad);
    Ok(pattern)
}
