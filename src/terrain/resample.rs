//! Resampling and blurring: one separable filter with two kernels. Corners map to corners.

use super::{Field, TILE};
use crate::base::{Progress, greater, lesser, vectorised};
use anyhow::Result;
use glam::DVec2;

/// Catmull-Rom resampling, widened to average when shrinking. Planes stay planes, also at the border, and no value
/// leaves the source's range.
pub fn resample(source: &Field, size: (usize, usize), progress: &Progress) -> Result<Field> {
    if size == source.size() {
        return Ok(source.clone());
    }
    let along = |from: usize, to: usize| taps(from, to, ((from - 1) as f64 / (to - 1) as f64).max(1.0), catmull_rom);
    filter(source, &along(source.columns(), size.0), &along(source.rows(), size.1), progress)
}

/// A Gaussian blur whose deviations are `sigma` cells. Its cost does not grow with them.
pub fn blur(source: &Field, sigma: DVec2, progress: &Progress) -> Result<Field> {
    // A wide blur leaves nothing that a grid with two vertices to the deviation cannot hold.
    let along = |from: usize, sigma: f64| {
        let to = if sigma < 4.0 { from } else { (((from - 1) as f64 * 2.0 / sigma) as usize + 2).min(from) };
        taps(from, to, (1.5 * sigma).clamp(0.5, from as f64), |x| (-1.125 * x * x).exp())
    };
    let blurred = filter(source, &along(source.columns(), sigma.x), &along(source.rows(), sigma.y), progress)?;
    resample(&blurred, source.size(), progress)
}

fn filter(source: &Field, across: &[Taps], down: &[Taps], progress: &Progress) -> Result<Field> {
    let size = (across.len(), down.len());
    if let Some(value) = source.constant() {
        return Ok(Field::flat(size.0, size.1, value));
    }
    let span = source.span();
    Field::from_bands(size, progress, |band, out| {
        let mut blended = vec![0.0; source.columns().next_multiple_of(TILE)];
        vectorised(
            #[inline(always)]
            || {
                for (out, vertical) in out.chunks_mut(size.0).zip(&down[band.r0..]) {
                    for (tile, sum) in blended.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
                        // Summing differences keeps level ground exactly level.
                        let base = source.tile_of(tile * TILE, vertical.nearest).row(vertical.nearest);
                        let mut offset = [0.0; TILE];
                        for (r, weight) in (vertical.first..).zip(&vertical.weights) {
                            let row = source.tile_of(tile * TILE, r).row(r);
                            for c in 0..TILE {
                                offset[c] += weight * (row[c] - base[c]);
                            }
                        }
                        for c in 0..TILE {
                            sum[c] = base[c] + offset[c];
                        }
                    }
                    for (out, taps) in out.iter_mut().zip(across) {
                        let base = blended[taps.nearest];
                        let terms = taps.weights.iter().zip(&blended[taps.first..]);
                        let value = base + terms.fold(0.0, |sum, (weight, value)| sum + weight * (value - base));
                        *out = lesser(greater(value, span.low), span.high);
                    }
                }
            },
        );
        Ok(())
    })
}

struct Taps {
    first: usize,
    nearest: usize,
    weights: Vec<f32>,
}

/// `kernel` reaches from -2 to 2, and is stretched by `stretch`.
fn taps(from: usize, to: usize, stretch: f64, kernel: fn(f64) -> f64) -> Vec<Taps> {
    let last = from as isize - 1;
    let ratio = last as f64 / (to.max(2) - 1) as f64;
    let at = |index: usize| {
        let centre = (index as f64 * ratio).min(last as f64);
        let reach = (centre - 2.0 * stretch).floor() as isize + 1..=(centre + 2.0 * stretch).ceil() as isize - 1;
        let first = (*reach.start()).max(0);
        let mut weights = vec![0.0; ((*reach.end()).min(last) - first + 1) as usize];
        for tap in reach {
            let weight = kernel((tap as f64 - centre) / stretch);
            // Past the edge the ground goes on as its own image, turned about the edge.
            let edge = tap.clamp(0, last);
            let mirrored = (2 * edge - tap).clamp(first, first + weights.len() as isize - 1);
            weights[(edge - first) as usize] += 2.0 * weight;
            weights[(mirrored - first) as usize] -= weight;
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        // A stretched kernel's samples are slightly off centre. Moving weight between two neighbours corrects that.
        let drift: f64 = weights.iter().zip(first..).map(|(weight, tap)| weight * (tap as f64 - centre)).sum();
        if weights.len() > 1 {
            let left = ((centre as isize - first) as usize).min(weights.len() - 2);
            weights[left] += drift;
            weights[left + 1] -= drift;
        }
        let weights =
            weights.into_iter().map(|weight| if weight.abs() < 1e-12 { 0.0 } else { weight as f32 }).collect();
        Taps { first: first as usize, nearest: centre.round() as usize, weights }
    };
    (0..to).map(at).collect()
}

fn catmull_rom(x: f64) -> f64 {
    match x.abs() {
        x if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x if x < 2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}
