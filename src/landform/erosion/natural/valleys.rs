//! A routed level: water is led to the outlets, and the ground eases towards the slopes that it asks for.

use super::flow::{Aim, Flow, NO_OUTLET, Outlets};
use super::guide::Guide;
use super::job::Job;
use super::law::{Law, eighth_root};
use super::level::{Level, Salt, update};
use super::masses::Masses;
use super::stencil::{creep, topple};
use super::surface::{Soil, blankness};
use crate::base::{greater, lerp, lesser, smoothstep};
use crate::terrain::Raster;
use anyhow::Result;
use rayon::prelude::*;

/// How many levels are routed. On a square terrain the last has 513 vertices a side.
pub const LEVELS: usize = 6;
/// Few on the first levels, where every round magnifies an edit, and few on the last, which cost most.
const ROUNDS: [f32; LEVELS] = [2.0, 3.0, 7.0, 4.0, 2.0, 2.0];
/// How often slopes are squared to share water. It spreads on the first levels, so great rivers cannot flip.
const SQUARINGS: [u32; LEVELS] = [1, 2, 2, 3, 3, 3];
/// How far up a hillside a change is felt, in cells. Streams carry it further.
const REACH: [f32; LEVELS] = [6.0, 12.0, 12.0, 12.0, 7.0, 7.0];
/// The furthest that any river carries it, as a share of the terrain's size. This keeps an edit local.
const LONGEST_REACH: f32 = 0.11;
/// The share of a round's change that is taken. All of it would make divides swing.
const PACE: f32 = 0.7;
/// The blur through which the first levels see the sketch, as shares of the size, so that a dab turns no great river.
const VEILS: [f32; 2] = [0.07, 0.04];
/// Bumps, as shares of a hillside's fall across a cell. The first level's decide where the great valleys go.
const BUMPS: [f32; LEVELS] = [0.9, 0.45, 0.45, 0.45, 0.45, 0.45];
/// In cells. More would fold the ground over.
const BEND: f32 = 3.0;
/// The coarsest cell that cuts in full at a `valley_size` of 0.5, as a share of the size, and its range.
const WIDEST_CELL: f32 = 1.0 / 16.0;
const WIDEST_CELL_RANGE: f32 = 64.0;
/// The levels before this hold the masses and the hollows to the sketch. Later ones change too little to move them.
const FIRST_FREE: usize = 4;
/// The levels before this drain to the floor beyond the border, so that valleys are as deep there as inside.
const FIRST_GRADED: usize = 2;
/// How far beyond, as a share of the size.
const FLOOR_DISTANCE: f32 = 0.1;
/// The slope at which water crosses hollows and flats: too slight to turn it on real slopes.
const TILT: f32 = 1e-5;
/// The logarithm of that slope varies by this much noise, a few cells long, so that the water wanders.
const MEANDER: f32 = 4.0;
const MEANDER_WAVELENGTH: f32 = 3.0;
/// Streams between these catchments, in valley heads, come to cut through a rim, where smaller ones fill the hollow.
const BREACHING: (f32, f32) = (2.0, 20.0);
/// Below 1, so that a hollow keeps a plain.
const HOLD: f32 = 0.9;
/// Streams cut through soil in full from this catchment, in valley heads.
const THROUGH_SOIL: f32 = 40.0;
/// Where two basins meet at different heights, the cliff is cut back to this multiple of a hillside's slope.
const CLIFF: f32 = 1.8;
const TOPPLES: usize = 2;
/// Creep takes the grid's steps out of every level.
const CREEP: f32 = 0.3;
/// On the finer levels it also rounds gentle country: by half of this where hillsides have [`GENTLE`] for a slope.
const ROUNDING: [f32; LEVELS] = [0.0, 0.0, 0.0, 0.6, 0.6, 0.6];
const GENTLE: f32 = 0.3;
/// On these levels soil smooths over what was cut, by a blur of this many cells, so that no one texture is everywhere.
const MANTLED: std::ops::RangeInclusive<usize> = 2..=3;
const MANTLE: f32 = 1.5;
/// The steepnesses between which ground sheds that mantle.
const SHEDDING: (f32, f32) = (0.4, 1.6);
/// After this level the great rivers are settled, and the land beside them is made gentler, which opens their valleys.
const OPENED_AFTER: usize = 2;
/// The catchments at which that sets in, and its width, in valley heads; and its strength at a `sediment` of 1.
const OPENING_RIVERS: (f32, f32) = (8.0, 120.0);
const OPENING_WIDTH: f32 = 0.8;
const OPENING: f32 = 4.0;

pub struct Valleys {
    pub level: Level,
    pub heights: Raster,
    /// How many vertices drain through each.
    pub catchment: Raster,
    pub law: Law,
    pub soil: Soil,
    pub floor: Raster,
    /// The sketch as this level saw it, which its change is counted from.
    pub base: Raster,
    sketch: Raster,
    /// How far the level may reshape each place, from 0 to 1.
    pub freedom: Raster,
    hillsides: Raster,
}

impl Valleys {
    pub fn cut(job: &Job, guide: &Guide, level: &Level, coarser: Option<Self>) -> Result<Self> {
        let mut valleys = Self::inherit(job, guide, level, coarser)?;
        let mut outlets = valleys.outlets(job);
        valleys.roughen(job);
        let meanders = level.noise(MEANDER_WAVELENGTH * level.pitch, Salt::Meanders.of(level.seed));
        let tilts = Raster::from_fn(level.columns, level.rows, |c, r| TILT * (MEANDER * meanders.at(c, r)).exp());
        let masses = (level.depth < FIRST_FREE).then(|| Masses::new(job, guide, level, &valleys.floor)).transpose()?;
        for _ in 0..(ROUNDS[level.depth] * job.effort).ceil() as usize {
            job.progress.check()?;
            let flow = Flow::new(level, &valleys.heights, &outlets, &tilts, SQUARINGS[level.depth], job.progress)?;
            valleys.grade(job, &flow, &mut outlets)?;
            valleys.catchment = flow.catchment;
            if masses.is_some() {
                valleys.hillsides = valleys.law.hillsides(level);
            }
            valleys.cut_back_cliffs();
            if let Some(masses) = &masses {
                masses.keep(job, level, &valleys.floor, &mut valleys.heights, &mut valleys.law.fabric.gain)?;
            }
            job.keep_coast(&mut valleys.heights, &valleys.base);
        }
        if MANTLED.contains(&level.depth) {
            valleys.mantle(guide)?;
        }
        if level.depth == OPENED_AFTER {
            valleys.open(job)?;
        }
        valleys.soften(job);
        Ok(valleys)
    }

    /// The sketch, with what the coarser level changed.
    fn inherit(job: &Job, guide: &Guide, level: &Level, coarser: Option<Self>) -> Result<Self> {
        let sketch = job.sketch(level)?;
        let is_last = (level.columns, level.rows) == job.ground.size();
        let base = match VEILS.get(level.depth) {
            Some(veil) if !is_last => level.blurred(&sketch, veil * job.size)?,
            _ => sketch.clone(),
        };
        let mut heights = base.clone();
        let mut detail = level.filled(0.0);
        if let Some(coarser) = &coarser {
            let change = coarser.level.each(|vertex| coarser.heights.values[vertex] - coarser.base.values[vertex]);
            let change = level.resampled(&change)?;
            let bend = level.bend(BEND);
            update(&mut heights, |vertex, height| height + bend.sample(&change, vertex));
            detail = level.detail(&sketch, &coarser.sketch.to_field()?)?;
        }
        job.keep_coast(&mut heights, &base);
        job.progress.check()?;

        let law = Law::new(job, guide, level, coarser.as_ref().map(|coarser| &coarser.law.fabric))?;
        let hillsides = law.hillsides(level);
        let widest = WIDEST_CELL * job.size * WIDEST_CELL_RANGE.powf(job.valley_size - 0.5);
        let part = lesser(widest / level.side, 1.0).powi(3);
        let freedom =
            level.each(|vertex| part * blankness(detail.values[vertex], level.side * hillsides.values[vertex]));
        let soil = Soil::new(job, level, &hillsides);
        let floor = level.resampled(&guide.floor)?;
        let catchment = level.filled(1.0);
        Ok(Self { level: *level, heights, catchment, law, soil, floor, base, sketch, freedom, hillsides })
    }

    fn outlets(&self, job: &Job) -> Outlets {
        let (level, heights) = (&self.level, &self.heights);
        let is_graded = level.depth >= FIRST_GRADED;
        let outlets = Raster::from_fn(level.columns, level.rows, |c, r| {
            let (own, floor) = (heights.get(c, r), self.floor.get(c, r));
            // The ground goes on past the border as it arrives, so the border is neither a rim nor a drain.
            let across = inward(c, level.columns).map_or(NO_OUTLET, |inner| 2.0 * own - heights.get(inner, r));
            let down = inward(r, level.rows).map_or(NO_OUTLET, |inner| 2.0 * own - heights.get(c, inner));
            let beyond = lesser(across, down);
            match job.sea {
                Some(sea) if self.sketch.get(c, r) <= sea => sea,
                _ if beyond == NO_OUTLET => NO_OUTLET,
                _ if is_graded => greater(beyond, lesser(floor, own)),
                _ => floor,
            }
        });
        Outlets { heights: outlets, distance: if is_graded { level.side } else { FLOOR_DISTANCE * job.size } }
    }

    fn roughen(&mut self, job: &Job) {
        let bumps = self.level.bumps();
        let size = BUMPS[self.level.depth] * self.level.side;
        update(&mut self.heights, |vertex, height| {
            let freedom = self.freedom.values[vertex] * self.soil.rock.values[vertex];
            height + size * self.hillsides.values[vertex] * freedom * bumps.values[vertex]
        });
        job.keep_coast(&mut self.heights, &self.base);
    }

    /// One step towards the slopes of the law.
    fn grade(&mut self, job: &Job, flow: &Flow, outlets: &mut Outlets) -> Result<()> {
        let level = &self.level;
        let mut beds = level.each(|vertex| {
            let height = self.heights.values[vertex];
            let bed = if level.depth < FIRST_FREE { lesser(height, self.base.values[vertex]) } else { height };
            greater(bed, self.floor.values[vertex])
        });
        flow.breach(&mut beds, self.law.cell_in_heads.recip());
        job.progress.check()?;

        let aim = |vertex: usize| {
            let cells = flow.catchment.values[vertex];
            let heads = cells * self.law.cell_in_heads;
            let rock = lerp(self.soil.rock.values[vertex], 1.0, smoothstep(0.0, THROUGH_SOIL, heads));
            let reach =
                REACH[level.depth] * level.side * self.freedom.values[vertex] * rock * eighth_root(cells).powi(3);
            Aim {
                slope: if job.is_sea(self.sketch.values[vertex]) { 0.0 } else { self.law.slope(vertex, cells) },
                reach: reach / (1.0 + reach / (LONGEST_REACH * job.size)),
                hold: HOLD * smoothstep(BREACHING.0, BREACHING.1, heads),
                ceiling: beds.values[vertex],
            }
        };
        let aims: Vec<Aim> = (0..level.vertices()).into_par_iter().with_min_len(1 << 14).map(aim).collect();
        update(&mut outlets.heights, |vertex, outlet| {
            let Aim { hold, ceiling, .. } = aims[vertex];
            if outlet == NO_OUTLET { outlet } else { lerp(outlet, lesser(outlet, ceiling), hold) }
        });
        let climbed = flow.climb(&self.heights, outlets, &aims);
        update(&mut self.heights, |vertex, height| lerp(height, climbed.values[vertex], PACE));
        Ok(())
    }

    fn cut_back_cliffs(&mut self) {
        let limits = self.level.each(|vertex| CLIFF * self.hillsides.values[vertex]);
        for _ in 0..TOPPLES {
            topple(&self.level, &mut self.heights, &limits, &self.freedom);
        }
    }

    fn mantle(&mut self, guide: &Guide) -> Result<()> {
        let level = &self.level;
        let steepness = level.resampled(&guide.steepness)?;
        let change = level.each(|vertex| self.heights.values[vertex] - self.base.values[vertex]);
        let smooth = level.blurred(&change, MANTLE * level.side)?;
        update(&mut self.heights, |vertex, height| {
            let held = smoothstep(SHEDDING.1, SHEDDING.0, steepness.values[vertex]);
            let soil = (1.0 - self.soil.outcrop.values[vertex]) * held * self.freedom.values[vertex];
            height + soil * (smooth.values[vertex] - change.values[vertex])
        });
        Ok(())
    }

    /// Falls off over `width` from the rivers that set in between these `catchments`, in valley heads.
    pub fn nearness_to_rivers(&self, catchments: (f32, f32), width: f32) -> Result<Raster> {
        // A line thins as it is blurred, by the width over a cell.
        let rivers = self.level.each(|vertex| {
            let heads = self.catchment.values[vertex] * self.law.cell_in_heads;
            smoothstep(catchments.0, catchments.1, heads) * width / self.level.side
        });
        self.level.blurred(&rivers, width)
    }

    fn open(&mut self, job: &Job) -> Result<()> {
        let nearness = self.nearness_to_rivers(OPENING_RIVERS, OPENING_WIDTH * job.head)?;
        update(&mut self.law.fabric.gain, |vertex, gain| {
            gain / (1.0 + OPENING * job.sediment * nearness.values[vertex])
        });
        Ok(())
    }

    fn soften(&mut self, job: &Job) {
        creep(&self.level, &mut self.heights, |vertex| {
            let rounding = ROUNDING[self.level.depth] / (1.0 + (self.hillsides.values[vertex] / GENTLE).powi(2));
            (CREEP + rounding) * self.freedom.values[vertex].sqrt()
        });
        job.keep_coast(&mut self.heights, &self.base);
    }
}

/// The next index inwards, for one on the border.
fn inward(index: usize, count: usize) -> Option<usize> {
    match index {
        0 => Some(1),
        _ => (index == count - 1).then(|| count - 2),
    }
}
