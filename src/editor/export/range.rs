//! The values of black and white in an integer format.

use super::{Exporter, Source};
use anyhow::{Result, ensure};
use rayon::prelude::*;

/// A kept range is wasteful if the heights use under this share of it: a loss of four bits.
const FAIR_SHARE: f64 = 1.0 / 16.0;
/// A height within this share of a step lies on its level, but for rounding.
const LEVEL_SLACK: f64 = 0.05;
/// Under this share, over half of sixteen bits are lost.
const LEAST_SHARE: f64 = 1.0 / 256.0;

impl Exporter<'_> {
    /// The given range if it holds values of this span; otherwise `usual` if that does; otherwise their own.
    pub(super) fn range(&self, [low, high]: [f64; 2], usual: Option<[f64; 2]>) -> Result<[f64; 2]> {
        // Heights are `f32`, so one that was read from a range's end may lie a rounding outside it.
        let holds = |range: &[f64; 2]| {
            f64::from(range[0] as f32).min(range[0]) <= low && high <= f64::from(range[1] as f32).max(range[1])
        };
        if let Some(given @ [black, white]) = self.settings.range {
            // A stream's span is only an estimate, so its writer checks each part.
            ensure!(black < white, "the range must rise, and {black} to {white} does not");
            ensure!(
                holds(&given) || matches!(self.source, Source::Streamed(_)),
                "the range {black} to {white} would clip values that run from {} to {}; widen it or leave it out",
                low as f32,
                high as f32
            );
            return Ok(given);
        }
        Ok(usual.filter(holds).unwrap_or_else(|| {
            let least = if self.settings.map.is_some() { 1e-6 } else { 1.0 };
            let own = [low, high.max(low + least)];
            let note = format!("black is {} and white is {}, the terrain's own range", own[0] as f32, own[1] as f32);
            self.context.progress.note(note);
            own
        }))
    }

    /// Whether the range that the terrain came with still suits it. While heights lie on its levels it loses nothing,
    /// however few of them they use.
    pub(super) fn still_suits(&self, [black, white]: [f64; 2]) -> bool {
        if let Source::Spooled(..) = self.source {
            return true;
        }
        let surface = self.source.overview().surface();
        let share = f64::from(surface.span().size()).max(1.0) / (white - black);
        if share >= FAIR_SHARE || self.settings.range.is_some() {
            return true;
        }
        let step = (white - black) / 65_535.0;
        let is_moved = |height: &&f32| {
            let level = (f64::from(**height) - black) / step;
            (level - level.round()).abs() > LEVEL_SLACK
        };
        let count = |row: &mut Vec<f32>, r: usize| {
            surface.read_row(0, r, row);
            row.iter().filter(is_moved).count()
        };
        let moved: usize = (0..surface.rows()).into_par_iter().map_init(|| vec![0.0; surface.columns()], count).sum();
        let suits = moved <= if share < LEAST_SHARE { 0 } else { surface.all().area() / 2 };
        if !suits {
            let percent = 100.0 * share;
            self.context
                .progress
                .note(format!("the heights would use only {percent:.2}% of the range {black} to {white}"));
        }
        suits
    }
}
