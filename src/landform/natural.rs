//! The one-click erosion: rivers, slides and sediment, from a coarse grid to the full one.
//!
//! Each level cuts valleys a few of its own cells wide, so trunk valleys come from the coarse levels and their
//! branches from the fine. Only the change is carried up a level, so the artist's own detail stays.

use super::erode::Erode;
use super::noise::gradient;
use super::{Drainage, droplets, thermal};
use crate::base::{Progress, fold, hash};
use crate::terrain::{Field, Grid, Raster, blur, resample};
use anyhow::Result;
use glam::DVec2;

/// Vertices a side of the coarsest level when `valley_size` is 0.5.
const COARSEST: f64 = 96.0;
/// Rounds of weathering on a level of up to this many vertices a side. Finer levels, which cost most, get half.
const FULL_EFFORT_SIDE: usize = 1100;

/// One round: streams cut, what they carry settles where they slow, and soil creeps,
/// which takes the steps out of D8 channels.
pub fn weather(heights: &mut Raster, cell: DVec2, cut: f32, sediment: f32, softness: f32, seed: u32) {
    let drainage = Drainage::new(heights, cell, Some(seed));
    let mut load = heights.values.clone();
    let size = cell.element_product().sqrt() as f32;
    // A stream's power stops growing at a catchment that the level before has already dealt with.
    drainage.incise(heights, |catchment| cut * size * (catchment.min(400.0).sqrt() - 0.9));
    load.iter_mut().zip(&heights.values).for_each(|(before, after)| *before -= after);
    for vertex in drainage.downstream() {
        let receiver = drainage.receiver(vertex);
        if receiver != vertex {
            let (fall, water) = (heights.values[vertex] - heights.values[receiver], drainage.catchment[vertex] as f32);
            let gentle = (1.0 - fall / drainage.distance(vertex) * 8.0).clamp(0.0, 1.0);
            let settled = sediment * gentle * load[vertex] / water;
            heights.values[vertex] += settled;
            load[receiver] += load[vertex] - settled;
        }
    }
    drop((load, drainage));
    creep(heights, softness);
}

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, progress: &Progress) -> Result<Raster> {
    let quiet = Progress::default();
    let coarsest = (COARSEST * 4f64.powf(0.5 - settings.valley_size)) as usize;
    let mut levels = vec![*grid];
    while let Some(last) = levels.last().filter(|last| last.columns.max(last.rows) > coarsest * 3 / 2) {
        levels.push(grid.coarsened(last.columns.max(last.rows).div_ceil(2)));
    }
    let rounds =
        |level: &Grid| settings.step_count() / if level.columns.max(level.rows) > FULL_EFFORT_SIDE { 2 } else { 1 } + 1;
    let (total, mut done) = (levels.iter().map(|level| level.vertices() * rounds(level)).sum(), 0);
    let (amount, seed) = (settings.amount as f32, fold(settings.seed));
    let mut change = Field::flat(2, 2, 0.0);
    let mut heights = Raster::filled(0, 0, 0.0);
    for (depth, level) in levels.iter().rev().enumerate() {
        let (size, cell, seed) = ((level.columns, level.rows), level.cell(), hash(seed, depth as u32));
        let base = resample(ground, size, &quiet)?;
        heights = base.zip(&resample(&change, size, &quiet)?, &quiet, |base, change| base + change)?.read(base.all());
        heights = roughened(&heights, 0.5 * amount.min(1.0), seed);
        let cut = amount * 0.045 * 0.8_f32.powi(depth as i32);
        for round in 0..rounds(level) {
            progress.reach(done, total)?;
            weather(
                &mut heights,
                cell,
                cut,
                settings.sediment as f32,
                if level == grid { 0.05 } else { 0.1 },
                hash(seed, round as u32),
            );
            thermal::slide(&mut heights, cell, settings.talus + 8.0, 1);
            if round % 2 == 1 {
                droplets::shower(&mut heights, cell, 1.5 * amount.min(2.0), hash(seed, round as u32));
            }
            done += level.vertices();
        }
        // Giving back the broad part of what was lost keeps the masses where the artist put them.
        change = heights.to_field()?.zip(&base, &quiet, |eroded, base| eroded - base)?;
        let broad = blur(&change, DVec2::splat(level.columns.max(level.rows) as f64 / coarsest as f64 * 6.0), &quiet)?;
        let keep = settings.keep_shape as f32;
        change = change.zip(&broad, &quiet, |change, broad| change - keep * broad)?;
        if level == grid {
            // Ridges take up what was given back, but the summit must not end higher than it began.
            let eroded = base.zip(&change, &quiet, |base, change| base + change)?;
            let (old, new) = (base.span(), eroded.span());
            let squeeze =
                if new.high > old.high && new.low < old.high { (old.high - new.low) / new.size() } else { 1.0 };
            heights = eroded.map(&quiet, |height| new.low + (height - new.low) * squeeze)?.read(base.all());
        }
    }
    Ok(heights)
}

/// Small bumps in proportion to the slope. On a perfectly smooth hill, streams would run side by side and never join.
fn roughened(heights: &Raster, amount: f32, seed: u32) -> Raster {
    Raster::from_fn(heights.columns, heights.rows, |c, r| {
        let east = heights.get((c + 1).min(heights.columns - 1), r) - heights.get(c.saturating_sub(1), r);
        let south = heights.get(c, (r + 1).min(heights.rows - 1)) - heights.get(c, r.saturating_sub(1));
        let (x, z) = (c as f32 * 0.16 - r as f32 * 0.12, c as f32 * 0.12 + r as f32 * 0.16);
        heights.get(c, r) + amount * (east * east + south * south).sqrt() * gradient(x, z, seed)
    })
}

/// Moves each inner vertex by `share` towards the mean of its four neighbours.
fn creep(heights: &mut Raster, share: f32) {
    let before = heights.clone();
    heights.each_row(|r, out| {
        if (1..before.rows - 1).contains(&r) {
            let (north, own, south) = (before.row(r - 1), before.row(r), before.row(r + 1));
            for c in 1..before.columns - 1 {
                out[c] += share
                    * 0.25
                    * ((north[c] - own[c]) + (south[c] - own[c]) + (own[c - 1] - own[c]) + (own[c + 1] - own[c]));
            }
        }
    });
}
