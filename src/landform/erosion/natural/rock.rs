//! What the ground is made of: harder and softer patches, and beds that stand as cliffs.

use super::job::Job;
use super::level::{Level, Salt, update};
use super::stencil::fall_lines;
use super::surface::Surface;
use crate::base::{greater, hash, lerp, lesser, saturated, unit};
use crate::landform::Erode;
use crate::landform::noise::gradient;
use crate::terrain::{Field, Raster};
use anyhow::Result;
use glam::{DVec2, Vec2};
use rayon::prelude::*;

/// The wavelengths of folds, and of the swelling and pinching of hard beds, as shares of the terrain's size.
const FOLD_WAVELENGTH: f32 = 1.0 / 3.0;
const LENS_WAVELENGTH: f32 = 1.0 / 12.0;
/// The noise that spaces the beds unevenly, in pairs of beds. More of either would turn their order over.
const SPACING: f32 = 0.6;
const SPACING_FREQUENCY: f32 = 0.7;
/// The hard bed's share of a pair, and the share of that by which one bed may be thinner than another.
const HARD_SHARE: f32 = 0.5;
const THINNING: f32 = 0.8;
/// How much a hard bed swells and pinches out along its length, and the most that it swells to.
const LENSES: f32 = 1.2;
const THICKEST_LENS: f32 = 1.4;
/// A cliff takes up this share of the width that its bed would on an even slope.
const FACE: f32 = 0.22;
/// Keeps a bed that has pinched out from dividing by zero.
const LEAST_FACE: f32 = 1e-6;
/// How hollow the soft slope is: a bench behind one lip, steepening into the talus below the next cliff.
const HOLLOW: f32 = 0.6;
/// In cells. The slope sets a cliff's least width, which must not flicker from vertex to vertex.
const SLOPE_BLUR: f32 = 1.5;

/// How many pairs of beds the relief holds, unless their thickness is given.
const USUAL_PAIRS: f64 = 6.0;
/// The wavelength of hard and soft patches, as a share of the terrain's size, and what stretches noise to their range.
const PATCH_WAVELENGTH: f32 = 1.0 / 6.0;
const PATCH_GAIN: f32 = 4.0;

/// The ground's hardness from place to place, from -1, the softest, to 1.
pub fn hardness(job: &Job, level: &Level) -> Result<Raster> {
    let mut hardness = level.filled(0.0);
    if let Some(hard) = &job.hard_rock {
        hardness = level.resampled(hard)?;
        update(&mut hardness, |_, share| 2.0 * share - 1.0);
    }
    if job.patchiness > 0.0 {
        let noise = level.noise(PATCH_WAVELENGTH * job.size, Salt::Patches.of(job.seed));
        let patch = |c, r| job.patchiness * (PATCH_GAIN * noise.at(c, r)).clamp(-1.0, 1.0);
        hardness = level.tabulated(|c, r| (hardness.get(c, r) + patch(c, r)).clamp(-1.0, 1.0));
    }
    Ok(hardness)
}

/// Hard and soft beds by turns.
pub struct Strata<'a> {
    settings: &'a Erode,
    /// Of a soft bed and the hard one on it, in metres.
    thickness: f32,
}

impl<'a> Strata<'a> {
    /// None where all the beds are alike.
    pub fn of(settings: &'a Erode, job: &Job) -> Option<Self> {
        let thickness = settings.bed_thickness.unwrap_or(f64::from(job.relief()) / USUAL_PAIRS) as f32;
        (settings.hardness > 0.0 && thickness > 0.0).then_some(Self { settings, thickness })
    }

    /// Steps the slopes. Heights keep their order within the beds, so valleys still drain, and cliffs follow every
    /// gully. Being a function of place and height, the lips are as crisp as the grid allows. Returns where the
    /// hard beds are.
    pub(super) fn expose(&self, job: &Job, surface: &Surface, level: &Level, heights: &mut Raster) -> Result<Field> {
        let mut slopes = level.blurred(&fall_lines(level, heights), SLOPE_BLUR * level.side)?;
        job.progress.check()?;
        let Self { settings, thickness } = *self;
        let variation = settings.bed_variation as f32;
        let (east, north) = settings.bed_heading.to_radians().sin_cos();
        let dip = (DVec2::new(east, -north) * settings.bed_tilt.to_radians().tan()).as_vec2();
        let centre = job.grid.extent().as_vec2() / 2.0;
        let folds = level.noise(FOLD_WAVELENGTH * job.size, Salt::Folds.of(job.seed));
        let lenses = level.noise(LENS_WAVELENGTH * job.size, Salt::Lenses.of(job.seed));
        let (spacing_seed, bed_seed) = (Salt::Spacing.of(job.seed), Salt::Beds.of(job.seed));
        // Each slope is read once, and its place then takes the bed's hardness.
        let rows = heights.values.par_chunks_mut(level.columns).zip(slopes.values.par_chunks_mut(level.columns));
        rows.enumerate().for_each(|(r, (row, slopes))| {
            for (c, (height, slope)) in row.iter_mut().zip(slopes).enumerate() {
                let place = Vec2::new(c as f32, r as f32) * level.cell - centre;
                let even = (*height + dip.dot(place) + settings.bed_folding as f32 * folds.at(c, r)) / thickness;
                let pairs = even + SPACING * variation * gradient(even * SPACING_FREQUENCY, 0.5, spacing_seed);
                let thinned = 1.0 - THINNING * variation * unit(hash(bed_seed, pairs.floor() as i32 as u32));
                let swollen = (1.0 + LENSES * variation * lenses.at(c, r)).clamp(0.0, THICKEST_LENS);
                let cell = *slope * level.side / thickness;
                let (step, hardness) = step(pairs - pairs.floor(), HARD_SHARE * thinned * swollen, cell);
                let exposed = level.sample(&surface.exposed, c as f32, r as f32);
                *height += settings.hardness as f32 * thickness * step * exposed;
                *slope = hardness * saturated(2.0 * exposed);
            }
        });
        slopes.to_field()
    }
}

/// How far ground moves that lies `within` a pair of beds whose top share is `hard`. A `cell` is what the ground falls
/// from vertex to vertex: no cliff is narrower, or it would be jagged. All are shares of the pair's thickness.
/// Also returns how much of the vertex is on the hard bed's face.
#[inline(always)]
fn step(within: f32, hard: f32, cell: f32) -> (f32, f32) {
    let face = lesser(greater(FACE * hard, cell), hard) + LEAST_FACE;
    let up_slope = lesser(within / (1.0 - face), 1.0);
    let up_cliff = greater(within - (1.0 - face), 0.0) / face;
    let hollow = HOLLOW * greater(1.0 - face / (hard + LEAST_FACE), 0.0);
    let stepped = (1.0 - hard) * up_slope * lerp(1.0, up_slope, hollow) + hard * up_cliff;
    // The last term puts back what the step takes on average.
    let moved = stepped - within + 0.5 * (hard - face);
    let from_face = lesser((within - (1.0 - 0.5 * face)).abs(), within + 0.5 * face);
    (moved, saturated(0.5 + (0.5 * face - from_face) / (cell + LEAST_FACE)) * saturated(hard / (cell + LEAST_FACE)))
}
