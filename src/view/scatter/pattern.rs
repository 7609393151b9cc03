//! The one set of points that tiles the world for every kind. No two are nearer than 1, also across tiles.

use crate::base::{hash, unit};
use glam::{DVec2, IVec2};
use std::sync::LazyLock;

/// The side of a tile, in spacings.
pub const SIDE: usize = 32;
/// A little over 1, so that rounding in a file never brings two nearer than their spacing.
const LEAST_GAP: f64 = 1.004;
/// After this many, nearly every gap has a point.
const DARTS: u32 = 120_000;

/// It is made with whole numbers and exact arithmetic only, so it is the same on every machine.
pub static POINTS: LazyLock<Vec<DVec2>> = LazyLock::new(|| {
    // A cell of half a spacing holds at most one point.
    const CELLS: i32 = 2 * SIDE as i32;
    let side = SIDE as f64;
    let mut cells: Vec<Option<DVec2>> = vec![None; (CELLS * CELLS) as usize];
    let slot = |cell: IVec2| (cell.y.rem_euclid(CELLS) * CELLS + cell.x.rem_euclid(CELLS)) as usize;
    for dart in 0..DARTS {
        let point = DVec2::new(unit(hash(dart, 1)).into(), unit(hash(dart, 2)).into()) * side;
        let cell = (2.0 * point).as_ivec2();
        let is_near = |other: DVec2| {
            let apart = (other - point).abs();
            apart.min(side - apart).length_squared() < LEAST_GAP * LEAST_GAP
        };
        let mut around =
            (0..49).map(|index| (index + 24) % 49).map(|index| cell + IVec2::new(index % 7 - 3, index / 7 - 3));
        if !around.any(|other| cells[slot(other)].is_some_and(is_near)) {
            cells[slot(cell)] = Some(point);
        }
    }
    cells.into_iter().flatten().collect()
});
