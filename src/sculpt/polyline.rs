//! Lines as lists of points.

use crate::base::monotone_slope;
use glam::{DVec2, DVec3, Vec3Swizzles};

/// A line is cut into at most about this many straight pieces.
const MAX_PIECES: f64 = 50_000.0;

/// A point on a line that was made from others.
#[derive(Clone, Copy)]
pub struct Sample {
    pub at: DVec3,
    /// Its place among the others: 1.5 is halfway from the second to the third.
    pub index: f64,
}

impl Sample {
    /// What lies between the values that `value` gives for the others.
    pub fn between(&self, value: impl Fn(usize) -> f64) -> f64 {
        let (before, after) = (value(self.index.floor() as usize), value(self.index.ceil() as usize));
        before + (after - before) * self.index.fract()
    }
}

/// Points about `step` metres apart on a smooth curve through `points`. Its height never overshoots theirs.
pub fn spline(points: &[DVec3], step: f64) -> Vec<Sample> {
    let length = |i: usize| points[i].xz().distance(points[i + 1].xz()).max(1e-9);
    let spans = points.len().saturating_sub(1);
    let step = step.max((0..spans).map(length).sum::<f64>() / MAX_PIECES);
    let tangent = |i: usize| {
        let secant = |i: usize| (points[i + 1] - points[i]) / length(i);
        let (a, b) = (secant(i.saturating_sub(1)), secant(i.min(spans - 1)));
        ((a + b) / 2.0).with_y(monotone_slope(a.y, b.y))
    };
    let mut line = Vec::new();
    for i in 0..spans {
        let (chord, pieces) = (points[i + 1] - points[i], (length(i) / step).ceil());
        let (out, arrive) = (tangent(i) * length(i) - chord, tangent(i + 1) * length(i) - chord);
        let at = |t: f64| points[i] + chord * t + (out * (1.0 - t) - arrive * t) * t * (1.0 - t);
        let shares = (0..pieces as usize).map(|piece| piece as f64 / pieces);
        line.extend(shares.map(|t| Sample { at: at(t), index: i as f64 + t }));
    }
    line.extend(points.last().map(|at| Sample { at: *at, index: spans as f64 }));
    line
}

/// How far along the line each point is.
pub fn distances(points: &[DVec2]) -> Vec<f64> {
    let runs = points.iter().take(1).map(|_| 0.0).chain(points.windows(2).map(|ends| ends[0].distance(ends[1])));
    runs.scan(0.0, |total, run| {
        *total += run;
        Some(*total)
    })
    .collect()
}

/// Points at even distances of at most `step` along a line of two or more, at height 0.
pub fn resampled(points: &[DVec2], step: f64) -> Vec<Sample> {
    let distances = distances(points);
    let length = distances[points.len() - 1];
    let pieces = (length / step).ceil().clamp(1.0, MAX_PIECES);
    let sample = |piece: usize| {
        let wanted = length * piece as f64 / pieces;
        let after = distances.partition_point(|distance| *distance < wanted).clamp(1, points.len() - 1);
        let share = ((wanted - distances[after - 1]) / (distances[after] - distances[after - 1]).max(1e-12)).min(1.0);
        Sample { at: points[after - 1].lerp(points[after], share).extend(0.0).xzy(), index: (after - 1) as f64 + share }
    };
    (0..=pieces as usize).map(sample).collect()
}

/// The mean of the values within `reach` of each. It narrows towards the ends, which stay as they are.
pub fn evened(values: &[f64], reach: usize) -> Vec<f64> {
    let mean = |index: usize| {
        let reach = reach.min(index).min(values.len() - 1 - index);
        values[index - reach..=index + reach].iter().sum::<f64>() / (2 * reach + 1) as f64
    };
    (0..values.len()).map(mean).collect()
}

/// [`evened`], for places.
pub fn smoothed(points: &[DVec2], reach: usize) -> Vec<DVec2> {
    let [xs, zs] = [0, 1].map(|axis| evened(&points.iter().map(|point| point[axis]).collect::<Vec<_>>(), reach));
    xs.into_iter().zip(zs).map(DVec2::from).collect()
}

/// The unit vector along the line at one of its points. Its `perp` points to the right.
pub fn heading(points: &[DVec2], index: usize) -> DVec2 {
    (points[(index + 1).min(points.len() - 1)] - points[index.saturating_sub(1)]).normalize_or(DVec2::X)
}

/// The indices of few points that stay within `tolerance` of the line, by Douglas and Peucker's method.
pub fn simplified(points: &[DVec3], tolerance: f64) -> Vec<usize> {
    let mut kept = vec![0];
    let mut ends = vec![points.len() - 1];
    while let Some(&last) = ends.last() {
        let first = kept[kept.len() - 1];
        let chord = points[last] - points[first];
        let gap = |index: usize| {
            let offset = points[index] - points[first];
            offset.distance(chord * (offset.dot(chord) / chord.length_squared().max(1e-30)).clamp(0.0, 1.0))
        };
        match (first + 1..last).map(|index| (gap(index), index)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((gap, farthest)) if gap > tolerance => ends.push(farthest),
            _ => kept.extend(ends.pop()),
        }
    }
    kept
}
