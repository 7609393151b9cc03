//! Working out how numbered tiles lie, from how their edges fit.

use crate::terrain::{Field, Span};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;

/// Lines are compared at about this many places.
const PLACES: usize = 256;
/// As shares of the step from one line to the next: lines are the same below the first, and neighbours below the second.
const SAME: f64 = 0.05;
const ADJOINING: f64 = 4.0;
/// Every step counts as this share of the relief more, so that a nearly level edge is not judged by its rounding.
const LEAST_STEP: f64 = 1e-3;
/// A layout other than the one that the names suggest must fit this many times better.
const CLEARLY: f64 = 2.0;

pub type Tiles<'a> = BTreeMap<[usize; 2], &'a Field>;

/// How one of the names' two numbers runs.
#[derive(Clone, Copy, Default)]
pub struct Run {
    /// From the east or the south.
    pub is_reversed: bool,
    /// The lines that neighbours both hold.
    pub overlap: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Arrangement {
    /// Whether the first number counts rows of tiles.
    pub is_swapped: bool,
    /// Across, and down.
    pub runs: [Run; 2],
}

fn side(tile: &Field, axis: usize) -> usize {
    [tile.columns(), tile.rows()][axis]
}

/// The mean difference between a line of each tile. The lines lie across `axis`.
fn apart(axis: usize, [(a, line_a), (b, line_b)]: [(&Field, usize); 2]) -> f64 {
    let at =
        |tile: &Field, line: usize, along: usize| if axis == 0 { tile.get(line, along) } else { tile.get(along, line) };
    let length = side(a, 1 - axis);
    let gaps =
        (0..length).step_by(length / PLACES + 1).map(|along| (at(a, line_a, along) - at(b, line_b, along)).abs());
    let (sum, count) =
        gaps.filter(|gap| gap.is_finite()).fold((0.0, 0), |(sum, count), gap| (sum + f64::from(gap), count + 1));
    sum / f64::from(count.max(1))
}

/// The overlap of pairs of tiles that follow each other along `axis`, and their misfit in steps.
fn fit(pairs: &[[&Field; 2]], axis: usize, relief: f64) -> (usize, f64) {
    if pairs.iter().any(|[a, b]| side(a, 1 - axis) != side(b, 1 - axis)) {
        return (0, f64::INFINITY);
    }
    let step = |[a, b]: &[&Field; 2]| {
        let last = side(a, axis) - 1;
        apart(axis, [(a, last), (a, last - 1)]).midpoint(apart(axis, [(b, 0), (b, 1)]))
    };
    let steps: Vec<f64> = pairs.iter().map(step).collect();
    let is_shared = |overlap: &usize| {
        pairs.iter().zip(&steps).all(|([a, b], step)| {
            let lines = [0, overlap / 2, overlap - 1].map(|line| [(*a, side(a, axis) - overlap + line), (*b, line)]);
            lines.into_iter().all(|lines| apart(axis, lines) <= SAME * step)
        })
    };
    let narrowest = pairs.iter().flatten().map(|tile| side(tile, axis)).min().unwrap_or(2);
    if let Some(overlap) = (1..narrowest).find(is_shared) {
        return (overlap, 0.0);
    }
    let misfit = |([a, b], step): (&[&Field; 2], &f64)| {
        apart(axis, [(a, side(a, axis) - 1), (b, 0)]) / (step + LEAST_STEP * relief + f64::MIN_POSITIVE)
    };
    (0, pairs.iter().zip(&steps).map(misfit).fold(0.0, f64::max))
}

/// The first of two, unless the second fits clearly better.
fn better<T>(usual: (T, f64), other: (T, f64)) -> (T, f64) {
    if CLEARLY * other.1 < usual.1 { other } else { usual }
}

impl Arrangement {
    /// With `is_labelled`, the names say which number runs across.
    pub fn of(tiles: &Tiles, is_labelled: bool) -> Result<Self> {
        let relief = f64::from(tiles.values().fold(Span::EMPTY, |span, tile| span.join(tile.span())).size()).max(0.0);
        let run = |number: usize, axis: usize, is_reversed: bool| {
            let pair = |place: &[usize; 2]| {
                let mut next = *place;
                next[number] += 1;
                let (own, next) = (tiles[place], *tiles.get(&next)?);
                Some(if is_reversed { [next, own] } else { [own, next] })
            };
            let pairs: Vec<[&Field; 2]> = tiles.keys().filter_map(pair).collect();
            let (overlap, misfit) = fit(&pairs, axis, relief);
            (Run { is_reversed, overlap }, misfit)
        };
        let arranged = |is_swapped: bool| {
            let runs = [0, 1].map(|axis| {
                let number = axis ^ usize::from(is_swapped);
                better(run(number, axis, false), run(number, axis, true))
            });
            (Self { is_swapped, runs: runs.map(|(run, _)| run) }, runs[0].1.max(runs[1].1))
        };
        let (arrangement, misfit) = if is_labelled { arranged(false) } else { better(arranged(false), arranged(true)) };
        ensure!(
            misfit <= ADJOINING,
            "the edges of its tiles do not fit together, from either side or with any overlap; they may be of different terrains, or each have a range of its own"
        );
        Ok(arrangement)
    }

    /// Each tile's first column and row.
    pub fn corners(&self, tiles: &Tiles) -> Result<Vec<[usize; 2]>> {
        let number = |place: &[usize; 2], axis: usize| place[axis ^ usize::from(self.is_swapped)];
        let mut sides = [BTreeMap::new(), BTreeMap::new()];
        for (place @ [x, y], tile) in tiles {
            for axis in [0, 1] {
                let usual = *sides[axis].entry(number(place, axis)).or_insert(side(tile, axis));
                let (columns, rows) = tile.size();
                ensure!(
                    usual == side(tile, axis),
                    "tile x{x} y{y} is {columns} × {rows}, which does not fit its neighbours"
                );
            }
        }
        let is_unbroken =
            |sides: &BTreeMap<usize, usize>| sides.keys().zip(sides.keys().skip(1)).all(|(a, b)| a + 1 == *b);
        ensure!(sides.iter().all(is_unbroken), "a whole row or column of tiles is missing");
        let start = |place: &[usize; 2], axis: usize| {
            let (Run { is_reversed, overlap }, own) = (self.runs[axis], number(place, axis));
            let before = if is_reversed { sides[axis].range(own + 1..) } else { sides[axis].range(..own) };
            before.map(|(_, side)| side.saturating_sub(overlap)).sum()
        };
        Ok(tiles.keys().map(|place| [start(place, 0), start(place, 1)]).collect())
    }
}
