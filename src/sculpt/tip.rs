//! How much of a dab reaches each vertex: a falloff, and perhaps an image.

use super::dab::Dab;
use super::{Falloff, Stroke};
use crate::base::{monotone_curve, saturated, vectorised};
use crate::terrain::{Field, Grid, Raster, Row, TILE};
use anyhow::Result;
use glam::{DVec2, Mat2, Vec2};

/// An image is enlarged smoothly to at most this many samples a side, and bilinearly from there.
pub const LARGEST_TIP: f64 = 4096.0;
/// The samples that stand for a drawn falloff.
const CURVE_SAMPLES: usize = 1025;

/// `shape`, with about one sample for each cell of something that is `cells` wide and long.
pub fn fit_tip(shape: &Field, cells: DVec2) -> Result<Raster> {
    let size = cells.clamp(DVec2::ONE, DVec2::splat(LARGEST_TIP)).ceil().as_usizevec2() + 1;
    Raster::sampled(shape, size.into())
}

/// An image whose longer side spans a dab, and which turns with it.
pub struct DabImage(Raster);

impl DabImage {
    pub fn new(image: &Field, radius: f64, grid: &Grid) -> Result<Self> {
        let sides = Grid::metric(image.columns(), image.rows()).last();
        let diameter = (2.0 * radius / grid.cell().min_element()).clamp(2.0, LARGEST_TIP);
        Ok(Self(fit_tip(image, sides * (diameter / sides.max_element()))?))
    }

    /// Its values along a row of a tile, where `weights` are not 0. Past its edge they are `beyond`, or else the edge's.
    #[inline(always)]
    pub fn row(&self, grid: &Grid, dab: &Dab, [column, row]: [usize; 2], weights: &Row, beyond: Option<f32>) -> Row {
        let last = Vec2::new((self.0.columns - 1) as f32, (self.0.rows - 1) as f32);
        let turn = Mat2::from_angle(-dab.angle) * (f64::from(last.max_element()) / 2.0 / dab.radius).min(1e30) as f32;
        let turn = turn * Mat2::from_diagonal(dab.mirror.as_vec2());
        let first = (grid.position(DVec2::new(column as f64, row as f64)) - dab.centre).as_vec2();
        let mut values = [0.0; TILE];
        for c in (0..TILE).filter(|&c| weights[c] > 0.0) {
            let sample = turn * Vec2::new(first.x + c as f32 * grid.cell().x as f32, first.y) + last / 2.0;
            values[c] = match beyond {
                Some(value) if sample != sample.clamp(Vec2::ZERO, last) => value,
                _ => self.0.bilinear(sample.x, sample.y),
            };
        }
        values
    }
}

pub struct Tip {
    falloff: Falloff,
    /// One row of weights, from the centre to the rim. It takes the falloff's place.
    curve: Option<Raster>,
    shape: Option<DabImage>,
}

impl Tip {
    pub fn new(stroke: &Stroke, shape: Option<&Field>, grid: &Grid) -> Result<Self> {
        let sampled = |points: &Vec<[f64; 2]>| {
            Raster::from_fn(CURVE_SAMPLES, 1, |c, _| {
                monotone_curve(points, c as f64 / (CURVE_SAMPLES - 1) as f64) as f32
            })
        };
        let shape = shape.map(|shape| DabImage::new(shape, stroke.radius, grid)).transpose()?;
        Ok(Self { falloff: stroke.falloff, curve: stroke.curve.as_ref().map(sampled), shape })
    }

    pub fn is_shaped(&self) -> bool {
        self.shape.is_some()
    }

    /// The weights along the row that starts at this column and row. `shares` are of the squared radius.
    #[inline(always)]
    pub fn weigh(&self, grid: &Grid, dab: &Dab, start: [usize; 2], shares: &Row) -> Row {
        if self.curve.is_none() && self.shape.is_none() {
            return self.falloffs(shares);
        }
        self.weigh_as_drawn(grid, dab, start, *shares)
    }

    /// It is kept apart, and works on copies, so that a plain tip's rows stay in registers.
    #[inline(never)]
    fn weigh_as_drawn(&self, grid: &Grid, dab: &Dab, start: [usize; 2], shares: Row) -> Row {
        vectorised(
            #[inline(always)]
            || {
                let mut weights = match &self.curve {
                    Some(curve) => shares.map(|share| curve.bilinear(share.sqrt() * (CURVE_SAMPLES - 1) as f32, 0.0)),
                    None => self.falloffs(&shares),
                };
                if let Some(shape) = &self.shape {
                    let values = shape.row(grid, dab, start, &weights, Some(0.0));
                    weights.iter_mut().zip(values).for_each(|(weight, value)| *weight *= saturated(value));
                }
                weights
            },
        )
    }

    #[inline(always)]
    fn falloffs(&self, shares: &Row) -> Row {
        let mut weights = [0.0; TILE];
        // The match stands outside the loop so that each loop is branch-free.
        macro_rules! each {
            ($($curve:ident)*) => {
                match self.falloff {
                    $(Falloff::$curve => for c in 0..TILE { weights[c] = Falloff::$curve.weight(shares[c]); })*
                }
            };
        }
        each!(Cosine Smooth Linear Sharp Sphere Plateau Constant);
        weights
    }
}
