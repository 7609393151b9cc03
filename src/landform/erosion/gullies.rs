//! Gullies a few cells wide, on one level of the pyramid. Cut on each level in turn, they branch at every size.

use super::pyramid::{Level, Salt, lowest};
use super::runoff::Runoff;
use super::sweep::{border, combine, stencil};
use crate::base::{Progress, greater, lesser, smoothstep, vectorised};
use crate::terrain::{Grid, Raster};
use anyhow::Result;
use glam::Vec2;
use rayon::prelude::*;

/// The wavelengths, in cells, of the unevenness that makes streams join. On a smooth hill they would run side by side.
const BUMPS: f32 = 4.0;
const KNOLLS: f32 = 9.0;
/// Its height in cells, on a slope of one. More would dam the streams.
const UNEVENNESS: f32 = 2.0;
/// The share of it, for a strength of one, that is left in the ground and not only felt by the water.
const IMPRINT: f32 = 0.4;
/// Past this strength the imprint stops growing, or it would leave pits.
const FULL_IMPRINT: f32 = 0.5;
/// The wavelength, in cells, of harder and softer ground, which keeps gullies from being all alike.
const PATCHES: f32 = 14.0;
/// The least `head` that spares the ribs between gullies.
pub const CLOSE_SET: f32 = 2.0;
/// The side, in cells, at which a catchment's power levels off. Larger streams belong to coarser levels.
const TRUNK: f32 = 6.0;
/// How much steeper than their hillside a gully's banks stand, as a share of its slope.
const BANK: f32 = 0.4;
/// The share of the cutting that soil stops, and the depth in cells at which it does.
const SHIELD: f32 = 0.8;
const SHIELDING_DEPTH: f32 = 0.1;

pub struct Gullies<'a> {
    /// How far slopes retreat, in cells for each cell of a catchment's side.
    pub strength: f32,
    /// How often the water finds its way anew. More rounds gather it into fewer, deeper gullies.
    pub rounds: usize,
    /// The side, in cells, of the least catchment that cuts.
    pub head: f32,
    /// The depth of loose ground, on this level or a coarser one. It fills a gully as fast as it is cut.
    pub soil: Option<&'a Raster>,
    pub sea: f32,
}

/// Each vertex's hillside slope in a byte, since memory peaks while water is routed. Steps are finest on gentle ground.
struct Slopes(Vec<u8>);

impl Slopes {
    /// The byte of an upright wall, which none reaches.
    const UPRIGHT: f32 = 256.0;

    fn of(slopes: Raster) -> Self {
        let byte = |slope: &f32| ((slope / (1.0 + slope)).sqrt() * Self::UPRIGHT + 0.5) as u8;
        Self(slopes.values.par_iter().with_min_len(1 << 14).map(byte).collect())
    }

    /// Replaces each value with what `change` makes of it and of the slope there.
    fn update(&self, values: &mut Raster, change: impl Fn(f32, f32) -> f32 + Sync) {
        values.each_row(|r, row| {
            let bytes = &self.0[r * row.len()..][..row.len()];
            vectorised(
                #[inline(always)]
                || {
                    for (value, byte) in row.iter_mut().zip(bytes) {
                        let share = (f32::from(*byte) / Self::UPRIGHT).powi(2);
                        *value = change(*value, share / (1.0 - share));
                    }
                },
            )
        });
    }

    fn raster(&self, level: &Level) -> Raster {
        let mut slopes = level.zeros();
        self.update(&mut slopes, |_, slope| slope);
        slopes
    }
}

impl Gullies<'_> {
    pub fn cut(&self, level: &Level, start: &Raster, progress: &Progress) -> Result<Raster> {
        let sea = self.sea;
        let slopes = Slopes::of(level.hillside_slope(start)?);
        let imprint = IMPRINT * self.strength.min(FULL_IMPRINT);
        let mut heights = unevenness(level);
        self.shield(level, &mut heights);
        combine(
            &mut heights,
            [start, &slopes.raster(level)],
            #[inline(always)]
            |uneven, [start, slope]| roughened(start, imprint * uneven * slope, sea),
        );
        for _ in 0..self.rounds {
            progress.check()?;
            self.incise(level, &mut heights, &slopes, progress)?;
            heights = collapse_banks(start, &heights, &slopes.raster(level), level.cell(), BANK, 0.0);
            combine(
                &mut heights,
                [start],
                #[inline(always)]
                |height, [start]| greater(height, lowest(start, sea)),
            );
        }
        Ok(heights)
    }

    fn incise(&self, level: &Level, heights: &mut Raster, slopes: &Slopes, progress: &Progress) -> Result<()> {
        // Making the noise again each round costs less than the memory to keep it.
        let mut surface = unevenness(level);
        let sea = self.sea;
        combine(
            &mut surface,
            [&*heights, &slopes.raster(level)],
            #[inline(always)]
            |uneven, [height, slope]| roughened(height, uneven * slope, sea),
        );
        let (runoff, mut reach) = Runoff::new(surface, level.cell(), sea, progress)?;
        let (size, head) = (level.size, self.head);
        let retreat = size * self.strength / self.rounds as f32;
        slopes.update(
            &mut reach,
            #[inline(always)]
            |area, slope| {
                let side = greater(area.sqrt() / size - head, 0.0);
                // What stands steep is hard. Cut as fast as the rest, cliffs would be fluted from top to bottom.
                retreat * side / ((1.0 + side / TRUNK) * (1.0 + slope * slope))
            },
        );
        level.mix_noise(
            &mut reach,
            PATCHES,
            Salt::Patches,
            #[inline(always)]
            |reach, noise| reach * greater(1.0 + noise, 0.0),
        );
        self.shield(level, &mut reach);
        runoff.incise(heights, &reach, sea, progress)
    }

    fn shield(&self, level: &Level, effect: &mut Raster) {
        let Some(soil) = self.soil else { return };
        let depth = SHIELDING_DEPTH * level.size;
        let scale = (Grid::metric(soil.columns, soil.rows).last() / level.grid.last()).as_vec2();
        effect.each_row(|r, row| {
            for (c, effect) in row.iter_mut().enumerate() {
                *effect *= 1.0 - SHIELD * smoothstep(0.0, depth, soil.bilinear(c as f32 * scale.x, r as f32 * scale.y));
            }
        });
    }
}

/// The metres by which water feels a slope of one to be uneven.
pub fn unevenness(level: &Level) -> Raster {
    let mut uneven = level.zeros();
    level.add_noise(&mut uneven, BUMPS, Salt::Bumps, UNEVENNESS * level.size);
    level.add_noise(&mut uneven, KNOLLS, Salt::Knolls, UNEVENNESS * level.size);
    uneven
}

/// Land moved up or down, but not into the sea.
#[inline(always)]
pub fn roughened(height: f32, by: f32, sea: f32) -> f32 {
    if height > sea { greater(height + by, lowest(height, sea)) } else { height }
}

/// Widens what has been cut from `start` by a cell, wherever its banks are steeper than the ground was by more than
/// `share` of `slope`, and by more than `least`. Slots become valleys, and the ground between keeps its own detail.
pub fn collapse_banks(start: &Raster, heights: &Raster, slope: &Raster, cell: Vec2, share: f32, least: f32) -> Raster {
    let (columns, rows) = (start.columns, start.rows);
    if columns.min(rows) < 3 {
        return heights.clone();
    }
    let (runs, diagonal) = ([cell.x, cell.x, cell.y, cell.y], cell.length());
    let mut widened = Raster::filled(columns, rows, 0.0);
    stencil(
        &mut widened.values,
        [start, heights, slope],
        #[inline(always)]
        |[start, height, slope]| {
            let bank = greater(share * slope.own, least);
            let mut cut = 0.0;
            for k in 0..4 {
                cut = greater(start.sides[k] - height.sides[k] - bank * runs[k], cut);
                cut = greater(start.corners[k] - height.corners[k] - bank * diagonal, cut);
            }
            if cut > 0.0 { lesser(height.own, start.own - cut) } else { height.own }
        },
    );
    // No water runs on from the border. It is cut as deep as the ground beside it, or it would be left as a rim.
    for vertex in border(columns, rows) {
        let inner = (vertex / columns).clamp(1, rows - 2) * columns + (vertex % columns).clamp(1, columns - 2);
        widened.values[vertex] = start.values[vertex] - greater(start.values[inner] - widened.values[inner], 0.0);
    }
    widened
}
