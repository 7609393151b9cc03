//! A road's heights along its line.

use super::{Road, footing};
use crate::base::smoothstep;
use crate::sculpt::Land;
use crate::sculpt::corridor::Station;
use crate::sculpt::polyline::{self, Sample, evened};
use glam::{DVec2, Vec3Swizzles};

/// A bed that hugs the ground takes its mean over this many widths each way.
const EVENING: f64 = 3.0;
/// A road comes to the height of one that it meets over this many widths, and this many metres for each of the gap.
const APPROACH_WIDTHS: f64 = 6.0;
const APPROACH_RUN: f64 = 25.0;
/// The share of the grade limit that the line uses. Between vertices the grid is slightly steeper than the line.
const SAFE_SHARE: f64 = 0.98;

pub fn stations(road: &Road, samples: &[Sample], land: &Land) -> Vec<Station> {
    let places: Vec<DVec2> = samples.iter().map(|sample| sample.at.xz()).collect();
    let distances = polyline::distances(&places);
    let freedom = |sample: &Sample| {
        f64::from(smoothstep(0.0, 1.0, sample.between(|point| f64::from(road.points[point].len() == 2)) as f32))
    };
    let mut heights: Vec<f64> = samples.iter().map(|sample| sample.at.y).collect();
    let hug = if road.route { 1.0 } else { road.hug };
    if hug > 0.0 {
        let gaps: Vec<f64> = places.iter().zip(&heights).map(|(at, height)| footing(land, *at) - height).collect();
        let reach = (EVENING * road.width / road.step(land)).ceil() as usize;
        for ((height, gap), sample) in heights.iter_mut().zip(evened(&evened(&gaps, reach), reach)).zip(samples) {
            *height += hug * freedom(sample) * gap;
        }
    }
    let bank = |sample: &Sample| sample.between(|point| road.bank_at(point)).to_radians().tan();
    let mut cross_slopes: Vec<f64> = samples.iter().map(bank).collect();

    let joins: Vec<usize> = (0..places.len()).filter(|index| land.is_paved(places[*index])).collect();
    let met_slope = |index: usize| {
        let right = polyline::heading(&places, index).perp() * land.cell() / 2.0;
        (land.height(places[index] + right) - land.height(places[index] - right)) / land.cell()
    };
    let approach = |gap: f64| (APPROACH_WIDTHS * road.width).max(APPROACH_RUN * gap.abs());
    meet(&mut heights, &joins, &distances, |index| land.height(places[index]), approach);
    meet(&mut cross_slopes, &joins, &distances, met_slope, |_| approach(0.0));

    if road.max_grade.is_some() || road.route {
        let is_given = |index: &usize| samples[*index].index.fract() == 0.0 && freedom(&samples[*index]) == 0.0;
        let pins: Vec<usize> = (0..places.len()).filter(is_given).chain([0, places.len() - 1]).chain(joins).collect();
        heights = graded(&heights, &distances, &pins, SAFE_SHARE * road.grade_limit() / 100.0);
    }
    let station = |(sample, (height, cross_slope)): (&Sample, (f64, f64))| Station {
        at: sample.at.with_y(height),
        cross_slope,
        ..road.station(sample, land)
    };
    samples.iter().zip(heights.into_iter().zip(cross_slopes)).map(station).collect()
}

/// Gives `values` what is `wanted` at each of `joins`, and eases the change out over the `approach` that it needs.
fn meet(
    values: &mut [f64],
    joins: &[usize],
    distances: &[f64],
    wanted: impl Fn(usize) -> f64,
    approach: impl Fn(f64) -> f64,
) {
    let gaps: Vec<f64> = joins.iter().map(|join| wanted(*join) - values[*join]).collect();
    for (index, value) in values.iter_mut().enumerate() {
        let pull = |join: usize| {
            let apart = (distances[*joins.get(join)?] - distances[index]).abs();
            Some((gaps[join] * f64::from(smoothstep(1.0, 0.0, (apart / approach(gaps[join])) as f32)), apart))
        };
        let next = joins.partition_point(|join| *join < index);
        *value += match (pull(next.wrapping_sub(1)), pull(next)) {
            (Some((before, behind)), Some((after, ahead))) => {
                after + (before - after) * ahead / (ahead + behind).max(1e-9)
            }
            (Some((only, _)), None) | (None, Some((only, _))) => only,
            (None, None) => 0.0,
        };
    }
}

/// The highest line that is nowhere above `heights` and nowhere steeper than `slope`.
fn under(mut heights: Vec<f64>, distances: &[f64], slope: f64) -> Vec<f64> {
    let rise = |index: usize| slope * (distances[index] - distances[index - 1]);
    for index in 1..heights.len() {
        heights[index] = heights[index].min(heights[index - 1] + rise(index));
    }
    for index in (1..heights.len()).rev() {
        heights[index - 1] = heights[index - 1].min(heights[index] + rise(index));
    }
    heights
}

/// A line no steeper than `slope`, which cuts about as much as it fills, and keeps to `pins` as far as it can.
fn graded(heights: &[f64], distances: &[f64], pins: &[usize], slope: f64) -> Vec<f64> {
    let envelope = |sign: f64, only_pins: bool| {
        let mut signed: Vec<f64> =
            heights.iter().map(|height| if only_pins { f64::INFINITY } else { sign * height }).collect();
        pins.iter().for_each(|pin| signed[*pin] = sign * heights[*pin]);
        under(signed, distances, slope).into_iter().map(|height| sign * height).collect::<Vec<f64>>()
    };
    let (cutting, filling) = (envelope(1.0, false), envelope(-1.0, false));
    let (highest, lowest) = (envelope(1.0, true), envelope(-1.0, true));
    // The median of lines that keep to a slope keeps to it too.
    let median = |index: usize| {
        let (a, b) = (lowest[index], highest[index]);
        cutting[index].midpoint(filling[index]).clamp(a.min(b), a.max(b))
    };
    (0..heights.len()).map(median).collect()
}
