//! A local level: gullies a few cells long, from passes that only look at a vertex's neighbours.
//!
//! It knows no rivers, so it does not ask for slopes outright. It takes those of the level before, and makes them
//! gentler where water gathers and steeper where none does. Plains stay plains, and crests come out sharp again.

use super::job::Job;
use super::law::eighth_root;
use super::level::{Level, each_row, update};
use super::stencil::{creep, fall_line_row, fall_lines, fold_row};
use super::surface::blankness;
use super::valleys::LEVELS;
use crate::base::{greater, lesser};
use crate::terrain::{Field, Raster, Rect};
use anyhow::Result;
use rayon::prelude::*;

/// In cells: half the routed levels', since nothing here could mend a river that it blocked.
const BEND: f32 = 1.5;
/// Bumps, as a share of the fall across a cell.
const BUMPS: f32 = 0.45;
/// How much outcrops vary the slope, which breaks gullies up into crags.
const CRAGS: f32 = 0.9;
/// The first local level has two rounds, which lets gullies join, and takes this share of each. Later ones have one.
const PACE: f32 = 0.7;
/// Water is followed for this many cells.
const GATHERINGS: usize = 8;
/// A change is followed upstream for this many cells, and keeps this share at each.
const CLIMBS: usize = 5;
const PULL: f32 = 0.75;
/// The catchment, in cells, whose slope stays as it was. It is about the mean, so hillsides neither rise nor sink.
const USUAL_CATCHMENT: f32 = 3.0;
/// No fall grows by more than this factor in a round, or crests would sprout needles.
const MOST_STEEPENING: f32 = 3.0;
/// Takes the grid's steps out.
const CREEP: f32 = 0.2;
/// Slopes count between these, which keeps their fourth powers within what an `f32` handles at full speed.
const SLOPES: (f32, f32) = (1e-5, 1e3);
/// These keep level ground from dividing by zero.
const LEAST_WEIGHT: f32 = 1e-24;
const LEAST_SLOPE: f32 = 1e-12;
/// The columns and rows that are cut at a time. It bounds the memory, and is whole tiles.
const BLOCK: (usize, usize) = (1024, 512);
/// How far a vertex's result reads: the blur of the detail, the bend and the creep, and then each round.
const HALO: usize = 11;
const ROUND_HALO: usize = GATHERINGS + CLIMBS + 2;

/// The window in which `area` of `level` is cut, and the window of the `coarser` level that it reads.
pub fn windows(coarser: &Level, level: &Level, area: Rect) -> [Level; 2] {
    let level = level.part(area.grown(HALO + ROUND_HALO * if level.depth == LEVELS { 2 } else { 1 }));
    [coarser.part(level.reading(coarser.whole).reach().grown(1)), level]
}

/// The heights in `area` of `level`, from those `before` on the `coarser` one. Gullies may cut where it is `bare`.
pub fn cut(job: &Job, bare: &Raster, [coarser, level]: [&Level; 2], before: &Field, area: Rect) -> Result<Field> {
    let blocks = Rect { c1: area.c1, r1: area.r1, ..area.whole_tiles() }.blocks(BLOCK);
    let cut = |block: &Rect| {
        let [coarser, level] = windows(coarser, level, *block);
        Field::placed(
            level.whole,
            &cut_window(job, bare, &coarser, before.read(coarser.window), &level)?,
            level.window,
            *block,
        )
    };
    let mut heights = Field::flat(level.columns, level.rows, 0.0);
    for (block, part) in blocks.iter().zip(blocks.par_iter().map(cut).collect::<Result<Vec<_>>>()?) {
        heights.take_tiles(&part, *block);
    }
    Ok(heights)
}

fn cut_window(job: &Job, bare: &Raster, coarser: &Level, before: Raster, level: &Level) -> Result<Raster> {
    let enlarging = level.reading(coarser.whole);
    let coarse_slopes = enlarging.raster(&coarser.placed(&fall_lines(coarser, &before))?);
    let coarse_sketch = job.sketch(coarser)?;
    let mut coarse_change = before;
    update(&mut coarse_change, |vertex, height| height - coarse_sketch.values[vertex]);

    let mut heights = job.sketch(level)?;
    let mut freedom = level.detail(&heights, &coarser.placed(&coarse_sketch)?)?;
    let change = enlarging.raster(&coarser.placed(&coarse_change)?);
    let bend = level.bend(BEND);
    update(&mut heights, |vertex, height| height + bend.sample(&change, vertex));
    let mut slopes = level.each(|vertex| greater(bend.sample(&coarse_slopes, vertex), 0.0));
    drop((bend, change, coarse_slopes));

    freedom.each_row(|r, row| {
        for (c, (out, slope)) in row.iter_mut().zip(slopes.row(r)).enumerate() {
            *out = level.sample_whole(bare, c, r) * blankness(*out, level.side * slope);
        }
    });
    job.progress.check()?;
    roughen(level, &mut heights, &mut slopes, &freedom);
    if level.depth == LEVELS {
        round(job, level, &mut heights, slopes.clone(), &freedom, PACE)?;
        round(job, level, &mut heights, slopes, &freedom, PACE)?;
    } else {
        round(job, level, &mut heights, slopes, &freedom, 1.0)?;
    }
    creep(level, &mut heights, |vertex| CREEP * freedom.values[vertex]);
    Ok(heights)
}

fn roughen(level: &Level, heights: &mut Raster, slopes: &mut Raster, freedom: &Raster) {
    let bumps = level.bumps();
    // By an oblong cell's longer side, bumps would steepen the slopes that size the next level's, without end.
    let size = BUMPS * level.cell.min_element();
    update(heights, |vertex, height| {
        height + size * slopes.values[vertex] * freedom.values[vertex] * bumps.values[vertex]
    });
    let outcrops = level.outcrops();
    each_row(
        slopes,
        #[inline(always)]
        |r, row| {
            for (c, slope) in row.iter_mut().enumerate() {
                *slope *= 1.0 + CRAGS * outcrops.at(c, r);
            }
        },
    );
}

fn round(job: &Job, level: &Level, heights: &mut Raster, slopes: Raster, freedom: &Raster, pace: f32) -> Result<()> {
    let ground = &*heights;
    // What turns the weight of a vertex's way down into its share.
    let mut scales = level.filled(LEAST_WEIGHT);
    each_row(
        &mut scales,
        #[inline(always)]
        |r, row| {
            fold_row(level, (ground, ground), r, row, |sum, next| sum + weight(next.slope));
            row.iter_mut().for_each(|sum| *sum = sum.recip());
        },
    );

    // Each vertex's catchment times its scale, so that a receiver need only multiply by the weight.
    let mut current = scales.clone();
    let mut next = level.filled(0.0);
    for _ in 0..GATHERINGS {
        job.progress.check()?;
        each_row(
            &mut next,
            #[inline(always)]
            |r, row| {
                row.fill(1.0);
                fold_row(level, (ground, &current), r, row, |sum, donor| sum + weight(-donor.slope) * donor.value);
                row.iter_mut().zip(scales.row(r)).for_each(|(cells, scale)| *cells *= scale);
            },
        );
        std::mem::swap(&mut current, &mut next);
    }

    let mut rises = slopes;
    each_row(
        &mut rises,
        #[inline(always)]
        |r, row| rises_for_slopes(level, ground, r, current.row(r), scales.row(r), row),
    );
    update(&mut current, |vertex, _| PULL * freedom.values[vertex] * rises.values[vertex]);
    for _ in 0..CLIMBS {
        job.progress.check()?;
        each_row(
            &mut next,
            #[inline(always)]
            |r, row| {
                row.fill(0.0);
                fold_row(level, (ground, &current), r, row, |sum, lower| sum + weight(lower.slope) * lower.value);
                let count = row.len();
                let (scales, rises) = (&scales.row(r)[..count], &rises.row(r)[..count]);
                let freedom = &freedom.row(r)[..count];
                for c in 0..count {
                    row[c] = PULL * freedom[c] * (rises[c] + scales[c] * row[c]);
                }
            },
        );
        std::mem::swap(&mut current, &mut next);
    }
    update(heights, |vertex, height| height + pace * current.values[vertex]);
    Ok(())
}

/// Turns a row of the level before's slopes into how far each vertex should rise against its receivers.
#[inline(always)]
fn rises_for_slopes(level: &Level, heights: &Raster, r: usize, water: &[f32], scales: &[f32], row: &mut [f32]) {
    let count = row.len();
    let (water, scales) = (&water[..count], &scales[..count]);
    let (mut present, mut falls) = (vec![0.0; count], vec![0.0; count]);
    fall_line_row(level, heights, r, &mut present);
    fold_row(level, (heights, heights), r, &mut falls, |sum, next| sum + weight(next.slope) * next.fall);
    for c in 0..count {
        // The catchment to the power of 5/32, close to the law of hillsides on the routed levels.
        let root = eighth_root(water[c] / scales[c] / USUAL_CATCHMENT);
        let wanted = row[c] / (root * root.sqrt().sqrt());
        let steepening = lesser(wanted / (present[c] + LEAST_SLOPE), MOST_STEEPENING);
        row[c] = falls[c] * scales[c] * (steepening - 1.0);
    }
}

/// How much water takes a way of this slope, beside the other ways down.
#[inline(always)]
fn weight(slope: f32) -> f32 {
    let slope = lesser(greater(slope - SLOPES.0, 0.0), SLOPES.1);
    let square = slope * slope;
    square * square
}
