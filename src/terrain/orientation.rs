//! Turning and mirroring a field.

use super::{Field, Rect};
use crate::base::Progress;
use anyhow::Result;

/// One of the eight ways to lay a grid. The three steps are taken in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orientation {
    /// Rows become columns.
    pub transposed: bool,
    /// East and west change places.
    pub mirrored: bool,
    /// North and south change places.
    pub flipped: bool,
}

impl Orientation {
    pub const FLIPPED: Self = Self { transposed: false, mirrored: false, flipped: true };

    /// What shows an image with this Exif or TIFF orientation upright.
    pub fn of_exif(code: u16) -> Self {
        Self {
            transposed: matches!(code, 5..=8),
            mirrored: matches!(code, 2 | 3 | 6 | 7),
            flipped: matches!(code, 3 | 4 | 7 | 8),
        }
    }
}

impl Field {
    pub fn oriented(&self, orientation: Orientation, progress: &Progress) -> Result<Self> {
        let Orientation { transposed, mirrored, flipped } = orientation;
        if orientation == Orientation::default() {
            return Ok(self.clone());
        }
        let size = if transposed { (self.rows(), self.columns()) } else { self.size() };
        let source = |rect: Rect| {
            let (c0, c1) = if mirrored { (size.0 - rect.c1, size.0 - rect.c0) } else { (rect.c0, rect.c1) };
            let (r0, r1) = if flipped { (size.1 - rect.r1, size.1 - rect.r0) } else { (rect.r0, rect.r1) };
            if transposed { Rect { c0: r0, r0: c0, c1: r1, r1: c1 } } else { Rect { c0, r0, c1, r1 } }
        };
        let fill = |rect: Rect, out: &mut [f32]| {
            for (out, r) in out.chunks_mut(rect.columns()).zip(rect.r0..) {
                let line = source(Rect { r0: r, r1: r + 1, ..rect });
                match transposed {
                    true => out.iter_mut().zip(line.r0..).for_each(|(out, r)| *out = self.get(line.c0, r)),
                    false => self.read_row(line.c0, line.r0, out),
                }
                if mirrored {
                    out.reverse();
                }
            }
        };
        Self::sparse(size, progress, |rect| self.constant_in(source(rect)), fill)
    }
}
