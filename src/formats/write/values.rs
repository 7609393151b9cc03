//! The values that a file is written from, which need not all be in memory.

use crate::terrain::{Field, Rect, Span, TILE};
use anyhow::Result;
use std::ops::Range;

/// About how many values are held at a time.
const BAND_VALUES: usize = 1 << 24;

pub enum Values<'a> {
    Whole(Field),
    /// Gives a field that holds a rectangle.
    Parts(Box<dyn Fn(Rect) -> Result<Field> + 'a>),
}

/// The rows of a file of this size, in the runs that are written together.
pub fn bands((columns, rows): (usize, usize)) -> impl Iterator<Item = Range<usize>> {
    let height = (BAND_VALUES / columns).next_multiple_of(TILE);
    (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
}

impl Values<'_> {
    /// A field that holds `rect`.
    pub fn holding(&self, rect: Rect) -> Result<Field> {
        match self {
            Self::Whole(field) => Ok(field.clone()),
            Self::Parts(part) => part(rect),
        }
    }

    /// The lowest and the highest of a grid of `size`.
    pub fn span(&self, size: (usize, usize)) -> Result<Span> {
        bands(size).try_fold(Span::EMPTY, |span, rows| {
            let rect = Rect { c0: 0, r0: rows.start, c1: size.0, r1: rows.end };
            Ok(span.join(self.holding(rect)?.span_in(rect)))
        })
    }
}
