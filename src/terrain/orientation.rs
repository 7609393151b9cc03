//! Turning and mirroring a field.

use super::Field;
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
        self.rearranged(size, progress, |r, out| {
            let r = if flipped { size.1 - 1 - r } else { r };
            match transposed {
                true => out.iter_mut().enumerate().for_each(|(c, out)| *out = self.get(r, c)),
                false => self.read_row(0, r, out),
            }
            if mirrored {
                out.reverse();
            }
        })
    }

    /// A field of this one's values in other places. `read` fills the row that has the given number.
    pub fn rearranged(
        &self,
        size: (usize, usize),
        progress: &Progress,
        read: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<Self> {
        if let Some(value) = self.constant() {
            return Ok(Self::flat(size.0, size.1, value));
        }
        Self::from_bands(size, progress, |band, out| {
            out.chunks_mut(size.0).zip(band.r0..).for_each(|(out, r)| read(r, out));
            Ok(())
        })
    }
}
