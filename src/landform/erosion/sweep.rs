//! Loops over whole rasters, on every core and in the widest vectors.
//!
//! Mark the closures `#[inline(always)]`, or they are not compiled for those vectors.

use crate::base::vectorised;
use crate::terrain::Raster;
use rayon::prelude::*;

/// Fewer vertices than this are not worth handing to another core.
const LEAST_SHARE: usize = 16_384;

/// A vertex's value and its neighbours'. Past the border, the border repeats.
#[derive(Clone, Copy, Default)]
pub struct Around {
    pub own: f32,
    /// West, east, north and south.
    pub sides: [f32; 4],
    /// North-west, north-east, south-west and south-east.
    pub corners: [f32; 4],
}

/// Replaces each value with what `value` makes of it and of the `inputs` at the same vertex.
pub fn combine<const N: usize>(out: &mut Raster, inputs: [&Raster; N], value: impl Fn(f32, [f32; N]) -> f32 + Sync) {
    out.each_row(|r, out| {
        vectorised(
            #[inline(always)]
            || {
                let columns = out.len();
                let rows = inputs.map(|input| &input.row(r)[..columns]);
                for c in 0..columns {
                    let mut here = [0.0; N];
                    for k in 0..N {
                        here[k] = rows[k][c];
                    }
                    out[c] = value(out[c], here);
                }
            },
        )
    });
}

/// Sets each vertex of `out` to what `value` makes of the `inputs` around it.
pub fn stencil<T: Send, const N: usize>(out: &mut [T], inputs: [&Raster; N], value: impl Fn([Around; N]) -> T + Sync) {
    let (columns, last_row) = (inputs[0].columns, inputs[0].rows - 1);
    out.par_chunks_mut(columns).with_min_len(LEAST_SHARE.div_ceil(columns)).enumerate().for_each(|(r, out)| {
        vectorised(
            #[inline(always)]
            || {
                let columns = out.len();
                let near = [r.saturating_sub(1), r, (r + 1).min(last_row)];
                let rows = inputs.map(|input| near.map(|r| &input.row(r)[..columns]));
                let last = columns - 1;
                out[0] = value(gather(&rows, 0, 0, 1));
                for c in 1..last {
                    out[c] = value(gather(&rows, c - 1, c, c + 1));
                }
                out[last] = value(gather(&rows, last - 1, last, last));
            },
        )
    });
}

#[inline(always)]
fn gather<const N: usize>(rows: &[[&[f32]; 3]; N], west: usize, column: usize, east: usize) -> [Around; N] {
    let mut around = [Around::default(); N];
    for k in 0..N {
        let [north, own, south] = rows[k];
        around[k] = Around {
            own: own[column],
            sides: [own[west], own[east], north[column], south[column]],
            corners: [north[west], north[east], south[west], south[east]],
        };
    }
    around
}

/// The mean of `value` over a raster. Rows are added in order, so the threads cannot change it.
pub fn mean(raster: &Raster, value: impl Fn(f32) -> f32 + Sync) -> f64 {
    let rows = raster.values.par_chunks(raster.columns).with_min_len(LEAST_SHARE.div_ceil(raster.columns));
    let sums: Vec<f64> = rows.map(|row| row.iter().map(|&own| f64::from(value(own))).sum()).collect();
    sums.iter().sum::<f64>() / raster.values.len() as f64
}

/// The place in a raster's values of each border vertex, once.
pub fn border(columns: usize, rows: usize) -> impl Iterator<Item = usize> {
    let sides = (1..rows - 1).flat_map(move |r| [r * columns, (r + 1) * columns - 1]);
    (0..columns).chain(sides).chain((rows - 1) * columns..rows * columns)
}
