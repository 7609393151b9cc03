//! A set of texels that hugs a change of any shape, as boxes that do not overlap.

use crate::terrain::Rect;
use std::collections::BTreeMap;
use std::ops::Range;

/// It is exact along a row, and takes rows this many at a time.
pub const BAND: usize = 4;
/// One copy costs about as much as this many more texels, so a gap or a box's waste of less is sent too.
const COPY_COST: usize = 48;

/// For each band of rows, its columns in order.
#[derive(Clone, Default)]
pub struct Region(BTreeMap<usize, Vec<Range<usize>>>);

impl Region {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, rect: Rect) {
        const GAP: usize = COPY_COST / BAND;
        if rect.is_empty() {
            return;
        }
        for band in rect.r0 / BAND..rect.r1.div_ceil(BAND) {
            let runs = self.0.entry(band).or_default();
            let met = runs.partition_point(|run| run.end + GAP < rect.c0)
                ..runs.partition_point(|run| run.start <= rect.c1 + GAP);
            let joined = runs[met.clone()]
                .iter()
                .fold(rect.c0..rect.c1, |all, run| all.start.min(run.start)..all.end.max(run.end));
            runs.splice(met, [joined]);
        }
    }

    /// What it has `within` a box.
    pub fn rects(&self, within: Rect) -> Vec<Rect> {
        let mut rects: Vec<Rect> = Vec::new();
        let mut above = 0..0;
        for (band, runs) in &self.0 {
            let own = runs
                .iter()
                .map(|run| Rect { c0: run.start, r0: band * BAND, c1: run.end, r1: (band + 1) * BAND }.clip(within));
            let own: Vec<Rect> = own.filter(|rect| !rect.is_empty()).collect();
            let continues = |(rect, over): (&Rect, &Rect)| [rect.c0, rect.c1, rect.r0] == [over.c0, over.c1, over.r1];
            if own.len() == above.len() && own.iter().zip(&rects[above.clone()]).all(continues) {
                rects[above.clone()].iter_mut().zip(own).for_each(|(over, rect)| over.r1 = rect.r1);
            } else {
                above = rects.len()..rects.len() + own.len();
                rects.extend(own);
            }
        }
        let whole = rects.iter().copied().fold(Rect::default(), Rect::join);
        let cost: usize = rects.iter().map(|rect| rect.area() * 5 / 4 + COPY_COST).sum();
        if rects.len() > 1 && whole.area() <= cost { vec![whole] } else { rects }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_boxes_cover_all_that_was_added_and_nothing_twice() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let (mut region, all) = (Region::default(), Rect::sized(150, 70));
            let mut random = || {
                let (c0, r0) = (rng.usize(..150), rng.usize(..70));
                Rect { c0, r0, c1: c0 + rng.usize(..30), r1: r0 + rng.usize(..20) }
            };
            let added = [(); 6].map(|()| random());
            added.iter().for_each(|rect| region.add(*rect));
            let rects = region.rects(all);
            for (c, r) in (0..150).flat_map(|c| (0..70).map(move |r| (c, r))) {
                let count = |rects: &[Rect]| {
                    rects
                        .iter()
                        .filter(|rect| (rect.c0..rect.c1).contains(&c) && (rect.r0..rect.r1).contains(&r))
                        .count()
                };
                assert!((count(&added).min(1)..=1).contains(&count(&rects)));
            }
        }
    }
}
