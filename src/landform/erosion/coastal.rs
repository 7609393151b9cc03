//! Coastal erosion: waves cut exposed shores back to cliffs behind a shallow shelf, and sand fills sheltered bays.

use super::pyramid::{Level, Salt, blurred, levels};
use super::sweep::{combine, stencil};
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lesser, power, smoothstep};
use crate::terrain::{Field, Grid, Raster};
use anyhow::Result;
use glam::Vec2;

/// How far cliffs retreat, unless it is given: as a share of the extent, and at the most in metres.
const RETREAT: f64 = 1.0 / 50.0;
const MOST_RETREAT: f64 = 2000.0;
/// The shore is traced on cells of which this many make a retreat. Waves do not follow it more closely.
const CELLS_A_RETREAT: f64 = 5.0;
/// The blur, in cells, over which the share of open water is taken. It is high on headlands and low in bays.
const OPENNESS_BLUR: f64 = 12.0;
/// The open water is taken this share of that blur to windward.
const WINDWARD: f32 = 0.4;
/// The shares of open water at which a shore is wholly sheltered and wholly exposed. A straight one has a half.
const EXPOSURE: [f32; 2] = [0.33, 0.6];
/// The exposure below which cliffs fade out.
const CALM: f32 = 0.15;
/// The blur, in cells, that draws a beach's even curve across a ragged shore.
const BEACH_BLUR: f64 = 2.5;
/// The wavelength, in cells, of each level's softer and harder rock, and its share of the last level's.
const ROCK_WAVELENGTH: f32 = 6.0;
const ROCK_FADE: f32 = 0.62;
/// How much further soft rock retreats, which leaves coves, buttresses and stacks.
const RAGGED: f32 = 0.8;
/// The shelf's depth in retreats, and the share of it that is left over the hardest rock.
const SHELF: f32 = 0.015;
const SHALLOWEST: f32 = 0.3;
/// A cliff's mean slope, the width of each of its steps in retreats, and the part of a step that is not a ledge.
const CLIFF: f32 = 2.2;
const STEP: f32 = 0.1;
const RISER: [f32; 2] = [0.15, 0.85];
/// How many retreats a sheltered beach builds out, and how many fewer with full exposure.
const BUILT_OUT: f32 = 0.6;
const WASHED_BACK: f32 = 2.0;
/// The slope of a beach's face, its berm's height in retreats, and the slope behind that.
const FORESHORE: f32 = 0.05;
const BERM: f32 = 0.02;
const BACKSHORE: f32 = 0.015;
/// How fast the sand steepens under water, until it meets the bed.
const SHOREFACE: f32 = 0.08;
/// Sand thins out between these many retreats inland, so that it does not bury low country.
const INLAND: [f32; 2] = [0.5, 1.5];
/// Stands for a shore that has not been found. Its square is still finite.
const UNFOUND: Vec2 = Vec2::splat(1e18);
/// The neighbours that a scan from the north-west has passed.
const PASSED: [(isize, isize); 4] = [(-1, -1), (0, -1), (1, -1), (-1, 0)];
/// Scans there and back, twice, which takes the way to the shore around any corner.
const SCANS: [isize; 4] = [1, -1, 1, -1];

/// What the sea does. Distances are metres inland of the old shore.
#[derive(Clone, Copy)]
struct Waves {
    retreat: f32,
    amount: f32,
    sea: f32,
}

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    let Some(sea) = sea else {
        progress.note("coastal erosion changes nothing without a sea");
        return Eroded::new(grid, ground.to_raster(), progress);
    };
    Eroded::new(grid, shape_coast(settings, grid, ground, sea, progress)?, progress)
}

fn shape_coast(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Raster> {
    let retreat = settings.retreat.unwrap_or((RETREAT * grid.extent().max_element()).min(MOST_RETREAT));
    let levels = levels(grid, ground, retreat / CELLS_A_RETREAT, settings.seed)?;
    let (first, last) = (&levels[0], &levels[levels.len() - 1]);
    let distance = distance_inland(first, sea, progress)?;
    let exposure = last.enlarged(&exposure(first, &distance, settings.windward())?)?;
    progress.check()?;
    let even_distance = last.enlarged(&blurred(&distance, BEACH_BLUR)?)?;
    progress.check()?;
    let distance = last.enlarged(&distance)?;
    let mut softness = first.zeros();
    for level in &levels {
        level.begin(levels.len(), progress)?;
        softness = level.enlarged(&softness)?;
        level.add_noise(&mut softness, ROCK_WAVELENGTH, Salt::Rock, power(ROCK_FADE, level.index as u32));
    }
    let waves = Waves { retreat: retreat as f32, amount: settings.amount as f32, sea };
    let mut heights = last.heights();
    combine(
        &mut heights,
        [&distance, &even_distance, &exposure, &softness],
        #[inline(always)]
        |ground, [distance, even_distance, exposure, softness]| {
            waves.beach(waves.cliff(ground, distance, exposure, softness), even_distance, exposure)
        },
    );
    Ok(heights)
}

impl Waves {
    #[inline(always)]
    fn cliff(self, ground: f32, distance: f32, exposure: f32, softness: f32) -> f32 {
        let Self { retreat, amount, sea } = self;
        let foot = retreat * amount * exposure * (1.0 + RAGGED * softness);
        let shelf = sea - SHELF * retreat * greater(1.0 + softness, SHALLOWEST);
        let steps = greater(distance - foot, 0.0) / (STEP * retreat);
        let part = (steps + softness) - (steps + softness).floor();
        let ledge = (smoothstep(RISER[0], RISER[1], part) - part) * lesser(steps, 1.0);
        let face = shelf + CLIFF * STEP * retreat * greater(steps + ledge, 0.0);
        let cut = greater(ground - face, 0.0) * smoothstep(0.0, CALM, exposure * lesser(amount, 1.0));
        if ground > sea { ground - cut } else { ground }
    }

    #[inline(always)]
    fn beach(self, ground: f32, distance: f32, exposure: f32) -> f32 {
        let Self { retreat, amount, sea } = self;
        let ashore = distance + retreat * amount * (BUILT_OUT - WASHED_BACK * exposure);
        let offshore = lesser(ashore, 0.0);
        let profile = lesser(FORESHORE * ashore, BERM * retreat + BACKSHORE * ashore);
        let sand = sea + profile - SHOREFACE * offshore * offshore / retreat;
        let near = 1.0 - smoothstep(INLAND[0], INLAND[1], distance / retreat);
        ground + greater(sand - ground, 0.0) * near * (1.0 - exposure) * lesser(amount, 1.0)
    }
}

/// From 0 in a sheltered bay to 1 on a headland that faces the wind.
fn exposure(level: &Level, distance: &Raster, windward: Vec2) -> Result<Raster> {
    let size = level.size;
    let mut water = distance.clone();
    combine(&mut water, [], |distance, []| 1.0 - smoothstep(-size, size, distance));
    let openness = blurred(&water, OPENNESS_BLUR)?;
    let shift = windward * (WINDWARD * OPENNESS_BLUR as f32 * size);
    let mut exposure = level.derived(&openness, |local| local.east * shift.x + local.south * shift.y)?;
    combine(&mut exposure, [&openness], |gain, [openness]| smoothstep(EXPOSURE[0], EXPOSURE[1], openness + gain));
    Ok(exposure)
}

/// The metres to the shore, negative at sea. Each vertex takes over its neighbours' way there if that is shorter
/// (Danielsson, 1980), so the distance is the same in every direction.
fn distance_inland(level: &Level, sea: f32, progress: &Progress) -> Result<Raster> {
    let mut heights = level.heights();
    let (columns, rows, cell) = (heights.columns, heights.rows, level.cell());
    let shorter =
        |known: Vec2, other: Vec2| if other.length_squared() < known.length_squared() { other } else { known };
    let mut ways = vec![UNFOUND; heights.values.len()];
    stencil(&mut ways, [&heights], |[height]| {
        let sides = height.sides.into_iter().zip([Vec2::NEG_X, Vec2::X, Vec2::NEG_Y, Vec2::Y]);
        let crossing = sides.filter(|&(side, _)| (side > sea) != (height.own > sea));
        crossing.map(|(side, step)| step * cell * ((height.own - sea) / (height.own - side))).fold(UNFOUND, shorter)
    });
    for scan in SCANS {
        let place = |done: usize, count: usize| if scan > 0 { done } else { count - 1 - done };
        for r in (0..rows).map(|done| place(done, rows)) {
            progress.check()?;
            for c in (0..columns).map(|done| place(done, columns)) {
                for (dc, dr) in PASSED.map(|(dc, dr)| (dc * scan, dr * scan)) {
                    let (column, row) = (c.wrapping_add_signed(dc), r.wrapping_add_signed(dr));
                    if column < columns && row < rows {
                        let other = ways[row * columns + column] + Vec2::new(dc as f32, dr as f32) * cell;
                        ways[r * columns + c] = shorter(ways[r * columns + c], other);
                    }
                }
            }
        }
    }
    let farthest = level.grid.extent().max_element() as f32;
    for (height, way) in heights.values.iter_mut().zip(ways) {
        let distance = lesser(way.length(), farthest);
        *height = if *height > sea { distance } else { -distance };
    }
    Ok(heights)
}
