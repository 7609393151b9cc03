//! Values in one dense array, for work that crosses tiles freely.

use super::{Field, Rect, Resampling, Span, blur};
use crate::base::{Progress, lerp};
use anyhow::Result;
use glam::DVec2;
use rayon::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    pub columns: usize,
    pub rows: usize,
    /// Row by row, from the north.
    pub values: Vec<f32>,
}

impl Raster {
    pub fn filled(columns: usize, rows: usize, value: f32) -> Self {
        Self { columns, rows, values: vec![value; columns * rows] }
    }

    /// Asks `value` for each column and row, on every core.
    pub fn from_fn(columns: usize, rows: usize, value: impl Fn(usize, usize) -> f32 + Sync) -> Self {
        let mut raster = Self::filled(columns, rows, 0.0);
        raster.each_row(|r, row| row.iter_mut().enumerate().for_each(|(c, out)| *out = value(c, r)));
        raster
    }

    /// Hands each row and its number to `work`, on every core.
    pub fn each_row(&mut self, work: impl Fn(usize, &mut [f32]) + Sync) {
        let rows = self.values.par_chunks_mut(self.columns).with_min_len(16_384_usize.div_ceil(self.columns));
        rows.enumerate().for_each(|(r, row)| work(r, row));
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    #[inline(always)]
    pub fn get(&self, column: usize, row: usize) -> f32 {
        self.values[row * self.columns + column]
    }

    /// The bilinear value at a fractional column and row. Places outside repeat the edge.
    #[inline(always)]
    pub fn bilinear(&self, column: f32, row: f32) -> f32 {
        let split = |at: f32, count: usize| {
            let at = at.clamp(0.0, (count - 1) as f32);
            (at as usize, (at as usize + 1).min(count - 1), at - (at as usize) as f32)
        };
        let ((c0, c1, u), (r0, r1, v)) = (split(column, self.columns), split(row, self.rows));
        lerp(lerp(self.get(c0, r0), self.get(c1, r0), u), lerp(self.get(c0, r1), self.get(c1, r1), u), v)
    }

    pub fn span(&self) -> Span {
        self.values.iter().fold(Span::EMPTY, |span, &value| span.join(Span::of(value)))
    }

    /// [`resample`], for a raster.
    pub fn resampled(&self, size: (usize, usize)) -> Result<Self> {
        Self::sampled(&self.to_field()?, size)
    }

    /// All of `field`, at this size.
    pub fn sampled(field: &Field, size: (usize, usize)) -> Result<Self> {
        Field::require_memory(size.0, size.1)?;
        Ok(Resampling::new(field.size(), size, Rect::sized(size.0, size.1)).raster_within(field, field.span()))
    }

    /// A Gaussian blur whose deviation is `sigma` cells along each axis.
    pub fn blurred(&self, sigma: DVec2) -> Result<Self> {
        Ok(blur(&self.to_field()?, sigma, &Progress::default())?.to_raster())
    }

    pub fn to_field(&self) -> Result<Field> {
        Field::from_bands((self.columns, self.rows), &Progress::default(), |band, out| {
            out.copy_from_slice(&self.values[band.r0 * self.columns..][..out.len()]);
            Ok(())
        })
    }
}

impl Field {
    pub fn to_raster(&self) -> Raster {
        self.read(self.all())
    }
}
