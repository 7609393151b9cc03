//! Filling the places where a file has no height.

use crate::base::{Progress, memory, vectorised};
use crate::choice;
use crate::terrain::{Field, Raster, Row, TileAt};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

const RELAXATIONS: usize = 12;
/// No file holds a real height beyond this. Larger values mark voids.
pub const LARGEST: f32 = 1e9;

/// The usual marks for a void are no higher than this.
pub const HIGHEST_MARK: f32 = -9999.0;

choice! {
    pub enum Filling {
        /// Smoothly, from their surroundings.
        Fill,
        /// The same, and the ground there is cut away.
        Holes,
    }
}

/// What becomes of the places where a file has no height.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`voids` must be `fill`, `holes` or a height")]
pub enum Voids {
    Filled(Filling),
    /// In metres.
    Height(f64),
}

impl Default for Voids {
    fn default() -> Self {
        Self::Filled(Filling::Fill)
    }
}

impl FromStr for Voids {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let height = || text.trim().parse().ok().filter(|height: &f64| height.is_finite()).map(Self::Height);
        Filling::from_str(text, true).ok().map(Self::Filled).or_else(height).ok_or("expected fill, holes or a height")
    }
}

/// Makes NaN of what elevation models write for a void without saying so.
pub fn mark(values: &mut Field, progress: &Progress) -> Result<()> {
    let span = values.span();
    if span.low > HIGHEST_MARK && span.high <= LARGEST {
        return Ok(());
    }
    values.update(
        #[inline(always)]
        |value| if (value.abs() <= LARGEST) & (value != -32_768.0) & (value != -32_767.0) { value } else { f32::NAN },
    );
    let lowest = values.span().low;
    if [-9999.0, -99_999.0, -999_999.0].contains(&lowest) {
        // That is a void unless the rest is nearly as deep.
        let rest = values.map(progress, |value| if value == lowest { f32::NAN } else { value })?;
        if rest.span().low > lowest / 2.0 {
            *values = rest;
        }
    }
    Ok(())
}

pub fn count(field: &Field) -> usize {
    let count_tile = |at: TileAt| {
        let (tile, rect) = (field.tile(at), at.rect().clip(field.all()));
        let in_row = |row: &Row| row[..rect.columns()].iter().map(|value| u32::from(value.is_nan())).sum::<u32>();
        match tile.rows() {
            Some(rows) => vectorised(
                #[inline(always)]
                || rows[..rect.rows()].iter().map(in_row).sum::<u32>() as usize,
            ),
            None => usize::from(tile.get(0, 0).is_nan()) * rect.area(),
        }
    };
    field.all().tiles().collect::<Vec<_>>().into_par_iter().map(count_tile).sum()
}

/// Replaces each NaN, of which there are `count`, with a smooth blend of its surroundings. Blends cannot leave the range
/// of the known heights.
pub fn fill(field: &mut Field, count: usize) -> Result<()> {
    if count > 0 {
        ensure!(count < field.all().area(), "it holds no heights, only voids");
        // At worst each void is a run of its own.
        memory::require(
            field.all().area() * 10 + count * 8 + count.min(field.all().area() - count + field.rows()) * 64,
            "filling the voids",
        )?;
        let mut raster = field.to_raster();
        fill_raster(&mut raster);
        let span = field.span();
        raster.values.iter_mut().for_each(|value| *value = value.clamp(span.low, span.high));
        *field = raster.to_field()?;
    }
    Ok(())
}

/// Voids side by side in one row, and the values that they are about to take.
struct Run {
    row: usize,
    first: usize,
    next: Vec<f32>,
}

/// Starts from a filled half-size copy, then relaxes towards a soap film.
fn fill_raster(raster: &mut Raster) {
    let (columns, rows) = (raster.columns, raster.rows);
    let mut runs: Vec<Run> = (0..rows).into_par_iter().flat_map_iter(|row| runs_in(raster, row)).collect();
    if runs.is_empty() {
        return;
    }
    let mut half = Raster::from_fn(columns.div_ceil(2), rows.div_ceil(2), |c, r| {
        let four = [0, 1, 2, 3].map(|k| raster.get((2 * c + k % 2).min(columns - 1), (2 * r + k / 2).min(rows - 1)));
        let known = four.into_iter().filter(|value| !value.is_nan());
        known.clone().sum::<f32>() / known.count() as f32
    });
    fill_raster(&mut half);
    update(raster, &mut runs, |_, Run { row, first, next }| {
        for (c, next) in (*first..).zip(next) {
            *next = half.bilinear((c as f32 - 0.5) / 2.0, (*row as f32 - 0.5) / 2.0);
        }
    });
    for _ in 0..RELAXATIONS {
        update(raster, &mut runs, relax);
    }
}

fn runs_in(raster: &Raster, row: usize) -> impl Iterator<Item = Run> {
    let mut end = 0;
    raster.row(row).chunk_by(|a, b| a.is_nan() == b.is_nan()).filter_map(move |values| {
        end += values.len();
        values[0].is_nan().then(|| Run { row, first: end - values.len(), next: values.into() })
    })
}

/// Every run is worked out before any is stored, so the result does not depend on their order.
fn update(raster: &mut Raster, runs: &mut [Run], work: impl Fn(&Raster, &mut Run) + Sync) {
    runs.par_iter_mut().with_min_len(64).for_each(|run| work(raster, run));
    for Run { row, first, next } in runs {
        raster.values[*row * raster.columns + *first..][..next.len()].copy_from_slice(next);
    }
}

fn relax(raster: &Raster, Run { row, first, next }: &mut Run) {
    let (count, line) = (next.len(), raster.row(*row));
    let [north, own, south] =
        [row.saturating_sub(1), *row, (*row + 1).min(raster.rows - 1)].map(|r| &raster.row(r)[*first..][..count]);
    // `next` first gathers the neighbours to the west and the east. At the border a vertex is its own.
    next[0] = line[first.saturating_sub(1)];
    next[1..].copy_from_slice(&own[..count - 1]);
    next.iter_mut().zip(&own[1..]).for_each(|(sum, east)| *sum += east);
    next[count - 1] += line[(*first + count).min(line.len() - 1)];
    for c in 0..count {
        next[c] = 0.1 * own[c] + 0.225 * (next[c] + (north[c] + south[c]));
    }
}
