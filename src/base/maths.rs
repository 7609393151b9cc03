//! Arithmetic that vectorises, and the run-time choice of vector instructions.

/// Runs `kernel` compiled for the widest vectors that this processor has.
///
/// Only code inlined into the call is affected, so mark the closure and what it calls `#[inline(always)]`. Rust never
/// fuses or reorders float operations, so every target gives the same bits.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn vectorised<R, F: FnOnce() -> R>(kernel: F) -> R {
    kernel()
}

/// Adding this, 2²³, leaves a whole number in a float's low bits, and vectorises where a cast does not.
pub const ROUNDER: f32 = 8_388_608.0;

/// `powi` with the same bits on every system. On Windows that calls `powf`, which rounds differently.
pub fn power(mut base: f32, mut exponent: u32) -> f32 {
    let mut result = 1.0;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result *= base;
        }
        base *= base;
        exponent >>= 1;
    }
    result
}

/// `min` as one instruction. A NaN in `a` gives `b`.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// `max` as one instruction. A NaN in `a` gives `b`.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Kept from 0 to 1. A NaN gives 0.
#[inline(always)]
pub fn saturated(value: f32) -> f32 {
    lesser(greater(value, 0.0), 1.0)
}

#[inline(always)]
pub fn lerp(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Eases from 0 at `from` to 1 at `to`. Equal edges give a step.
#[inline(always)]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = saturated((value - from) / (to - from));
    t * t * (3.0 - 2.0 * t)
}

/// A cubic's slope where two chords with these slopes meet, such that it overshoots neither.
pub fn monotone_slope(before: f64, after: f64) -> f64 {
    if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 }
}

/// The steps to a cell itself and to its eight neighbours, row by row.
pub fn around() -> impl Iterator<Item = glam::IVec2> {
    (0..9).map(|index| glam::IVec2::new(index % 3 - 1, index / 3 - 1))
}

/// A smooth curve through `points` that never overshoots them. There are at least two, in rising order.
pub fn monotone_curve(points: &[[f64; 2]], at: f64) -> f64 {
    let index = points.partition_point(|point| point[0] <= at).clamp(1, points.len() - 1);
    let secant = |i: usize| {
        let i = i.clamp(1, points.len() - 1);
        (points[i][1] - points[i - 1][1]) / (points[i][0] - points[i - 1][0])
    };

    let ([x0, y0], [x1, y1], own) = (points[index - 1], points[index], secant(index));
    let t = ((at - x0) / (x1 - x0)).clamp(0.0, 1.0);
    let bend =
        (1.0 - t) * (monotone_slope(secant(index - 1), own) - own) - t * (monotone_slope(own, secant(index + 1)) - own);
    y0 + (y1 - y0) * t + (x1 - x0) * t * (1.0 - t) * bend
}
