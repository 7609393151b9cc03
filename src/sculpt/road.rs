//! Roads and rivers: a spline, drawn into a layer as absolute heights and a coverage.

use crate::base::{greater, lesser, memory, monotone_slope, smoothstep, vectorised};
use crate::terrain::{Field, Grid, MAX_HEIGHT, TILE, TILE_BYTES, Tile, TileAt, height_near};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A road is cut into at most about this many straight pieces.
const MAX_PIECES: f64 = 50_000.0;
/// A piece knows the heights of this many on each side. Farther ones weigh too little on the bed to matter.
const NEIGHBOURS: usize = 3;

/// A bed that hugs the ground takes its mean over this many widths each way.
const EVENING: f64 = 3.0;

choice! {
    pub enum RoadKind {
        /// Cuts and fills to follow its points.
        Road,
        /// Its bed stays below the ground along its line, and never climbs on the way to its lower end.
        River,
    }
}

settings! {
    /// A road or a river, on a layer of its own.
    #[schemars(extend("x-switch" = "kind"))]
    pub struct Road {
        kind: RoadKind = RoadKind::Road,
        /// The name of its layer.
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Road".into(),
        /// Each is `[x, z]`, which follows the ground, or `[x, y, z]`.
        #[schemars(length(max = 4096), inner(length(min = 2, max = 3)), extend("x-hidden" = true))]
        points: Vec<Vec<f64>> = Vec::new(),
        /// The width of the bed.
        #[schemars(range(min = 0.01, max = 1e6), extend("x-soft" = [1, 200], "x-unit" = "m"))]
        width: f64 = 8.0,
        /// The distance over which each side blends into the ground.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [0.5, 400], "x-unit" = "m"))]
        shoulder: f64 = 12.0,
        /// How closely the bed keeps to the ground between points that lie on it. At 0 it runs evenly between them.
#[schemars(range(min = 0, max = 1), extend("x-for" = ["road"]))]
hug: f64 = 0.0,
/// How far the bed lies below the points.
        #[schemars(range(min = 0, max = 1e4), extend("x-soft" = [0, 20], "x-unit" = "m", "x-for" = ["river"]))]
        depth: f64 = 2.0,
        /// The material that covers the bed.
        #[schemars(extend("x-hidden" = true))]
        material: Option<String> = None,
    }
}

impl Road {
    /// Each point's x, y and z. One that has no height of its own lies on `ground`.
    pub fn positions(&self, ground: impl Fn(DVec2) -> f64) -> Vec<DVec3> {
        let position = |point: &Vec<f64>| {
            let at = DVec2::new(point[0], point[point.len() - 1]);
            DVec3::new(at.x, if point.len() == 3 { point[1] } else { ground(at) }, at.y)
        };
        self.points.iter().map(position).collect()
    }

    /// Fails on a point that can only be a slip.
    pub fn check_points(&self, grid: &Grid) -> Result<()> {
        for (position, point) in self.positions(|_| 0.0).into_iter().zip(&self.points) {
            let is_near = position.xz().abs().cmple(4.0 * grid.extent()).all() && position.y.abs() <= MAX_HEIGHT.into();
            ensure!(is_near, "the point {point:?} is far from the terrain");
        }
        Ok(())
    }

    /// Its course over `ground`.
    pub fn course(&self, grid: &Grid, ground: &Field) -> Course {
        let ground_at = |at: DVec2| height_near(grid, ground, at);
        let step = (self.width / 2.0).max(grid.cell().min_element()).max(self.shoulder / 32.0);
        let mut line = centreline(&self.positions(ground_at), step);
        if self.kind == RoadKind::River {
            if line[0].y < line[line.len() - 1].y {
                line.reverse();
            }
            let mut level = f64::INFINITY;
            for point in &mut line {
                level = level.min(point.y).min(ground_at(point.xz()));
                point.y = level - self.depth;
            }
        } else if self.hug > 0.0 {
            self.hug_the_ground(&mut line, step, ground_at);
        }
        // A bed narrower than the cells would fall between vertices.
        let bed = (self.width / 2.0).max(0.75 * grid.cell().max_element());
        Course { line, bed, reach: bed + self.shoulder }
    }

    /// Moves `line` towards the ground, less so near a point with a height of its own, and evens out its bumps.
    fn hug_the_ground(&self, line: &mut [DVec3], step: f64, ground: impl Fn(DVec2) -> f64) {
        let is_free = self.points.iter().map(|point| f64::from(point.len() == 2));
        let marked: Vec<DVec3> =
            self.positions(|_| 0.0).iter().zip(is_free).map(|(point, free)| point.with_y(free)).collect();
        let gaps: Vec<f64> = line.iter().map(|point| ground(point.xz()) - point.y).collect();
        let reach = (EVENING * self.width / step).ceil() as usize;
        let gaps = evened(&evened(&gaps, reach), reach);
        for ((point, gap), freedom) in line.iter_mut().zip(gaps).zip(centreline(&marked, step)) {
            point.y += self.hug * freedom.y * gap;
        }
    }
}

/// The mean of the values within `reach` of each. It narrows towards the ends, which stay as they are.
fn evened(values: &[f64], reach: usize) -> Vec<f64> {
    let mean = |index: usize| {
        let reach = reach.min(index).min(values.len() - 1 - index);
        values[index - reach..=index + reach].iter().sum::<f64>() / (2 * reach + 1) as f64
    };
    (0..values.len()).map(mean).collect()
}

/// All that a road's heights and coverage follow from.
#[derive(Clone, PartialEq)]
pub struct Course {
    line: Vec<DVec3>,
    /// From the line to the edge of the bed, and to that of the shoulder.
    bed: f64,
    reach: f64,
}

impl Course {
    /// About how many tiles it touches.
    pub fn tiles(&self, grid: &Grid) -> usize {
        let length: f64 = self.line.windows(2).map(|piece| piece[0].xz().distance(piece[1].xz())).sum();
        let side = grid.cell().min_element() * TILE as f64;
        ((length / side + 1.0) * (2.0 * self.reach / side + 1.0)) as usize
    }

    /// Its heights and its coverage.
    pub fn draw(&self, grid: &Grid) -> Result<(Field, Field)> {
        let Self { ref line, bed, reach } = *self;
        let mut near: BTreeMap<TileAt, Vec<usize>> = BTreeMap::new();
        for (index, piece) in line.windows(2).enumerate() {
            let (a, b) = (piece[0].xz(), piece[1].xz());
            for at in grid.within(a.min(b) - reach, a.max(b) + reach).tiles() {
                near.entry(at).or_default().push(index);
            }
            if near.len().is_multiple_of(1024) {
                memory::require(near.len() * 3 * TILE_BYTES, "this road")?;
            }
        }
        memory::require(near.len() * 3 * TILE_BYTES, "this road")?;
        let tile = |(at, pieces): (TileAt, Vec<usize>)| {
            // Distances are in units of the reach, and heights from the first piece's, to suit `f32`.
            let corner = grid.position(DVec2::new(at.rect().c0 as f64, at.rect().r0 as f64));
            let base = line[pieces[0]].y;
            let pieces: Vec<Piece> =
                pieces.into_iter().map(|index| Piece::new(line, index, corner, base, reach)).collect();
            let (cell, inner) = ((grid.cell() / reach).as_vec2(), (bed / reach) as f32);
            let mut shares = [[0.0; TILE]; TILE];
            let heights = vectorised(
                #[inline(always)]
                || {
                    Tile::build(
                        TILE,
                        TILE,
                        #[inline(always)]
                        |r, row| {
                            let (mut nearest, mut weights) = ([1.0; TILE], [0.0; TILE]);
                            for piece in &pieces {
                                let (along, z) = (piece.along, r as f32 * cell.y - piece.from.y);
                                if z < along.y.min(0.0) - 1.0 || z > along.y.max(0.0) + 1.0 {
                                    continue;
                                }
                                let squared = along.length_squared().max(1e-20);
                                for c in 0..TILE {
                                    let x = c as i32 as f32 * cell.x - piece.from.x;
                                    let abreast = (x * along.x + z * along.y) / squared;
                                    let t = lesser(greater(abreast, 0.0), 1.0);
                                    let distance = (x - t * along.x).powi(2) + (z - t * along.y).powi(2);
                                    // Nearby pieces share a vertex, so there is no cliff between the legs of a hairpin.
                                    let closeness = 1.0 / (distance + greater(0.25 * inner * inner, 1e-8));
                                    let weight = greater(1.0 - distance, 0.0)
                                        * closeness
                                        * closeness
                                        * closeness
                                        * squared.sqrt();
                                    row[c] += weight * piece.height(abreast);
                                    weights[c] += weight;
                                    nearest[c] = lesser(distance, nearest[c]);
                                }
                            }
                            for c in 0..TILE {
                                row[c] = base as f32 + if weights[c] > 0.0 { row[c] / weights[c] } else { 0.0 };
                                shares[r][c] = if weights[c] > 0.0 {
                                    1.0 - smoothstep(inner, 1.0, nearest[c].sqrt())
                                } else {
                                    0.0
                                };
                            }
                        },
                    )
                },
            );
            (at, heights, Tile::build(TILE, TILE, |r, row| *row = shares[r]))
        };
        let mut heights = Field::flat(grid.columns, grid.rows, 0.0);
        let mut coverage = heights.clone();
        for (at, levels, shares) in near.into_par_iter().map(tile).collect::<Vec<_>>() {
            heights.set(at, levels);
            coverage.set(at, shares);
        }
        Ok((heights, coverage))
    }
}

/// Points about `step` metres apart on a smooth curve through `points`. Its height never overshoots theirs.
pub fn centreline(points: &[DVec3], step: f64) -> Vec<DVec3> {
    let length = |i: usize| points[i].xz().distance(points[i + 1].xz()).max(1e-9);
    let spans = points.len().saturating_sub(1);
    let step = step.max((0..spans).map(length).sum::<f64>() / MAX_PIECES);
    let tangent = |i: usize| {
        let secant = |i: usize| (points[i + 1] - points[i]) / length(i);
        let (a, b) = (secant(i.saturating_sub(1)), secant(i.min(spans - 1)));
        ((a + b) / 2.0).with_y(monotone_slope(a.y, b.y))
    };
    let mut line = Vec::new();
    for i in 0..spans {
        let (chord, pieces) = (points[i + 1] - points[i], (length(i) / step).ceil());
        let (out, arrive) = (tangent(i) * length(i) - chord, tangent(i + 1) * length(i) - chord);
        let at = |t: f64| points[i] + chord * t + (out * (1.0 - t) - arrive * t) * t * (1.0 - t);
        line.extend((0..pieces as usize).map(|piece| at(piece as f64 / pieces)));
    }
    line.extend(points.last());
    line
}

/// A straight part of the centre line, with the heights of its neighbours. A vertex past its end takes the height that
/// the road has there. Were it given the end's own height, every joint would leave a ripple.
struct Piece {
    from: Vec2,
    along: Vec2,
    /// The height at the start of the first neighbour.
    level: f32,
    /// For each neighbour and this piece: its start and its length, in lengths of this piece, and its rise for each.
    ramps: [[f32; 3]; 2 * NEIGHBOURS + 1],
}

impl Piece {
    fn new(line: &[DVec3], index: usize, corner: DVec2, base: f64, reach: f64) -> Self {
        let length = |index: usize| line[index].xz().distance(line[index + 1].xz()).max(1e-9);
        let first = index.saturating_sub(NEIGHBOURS);
        let mut start = -(first..index).map(length).sum::<f64>() / length(index);
        let mut ramps = [[0.0; 3]; 2 * NEIGHBOURS + 1];
        for (ramp, other) in ramps.iter_mut().zip(first..line.len() - 1) {
            let share = length(other) / length(index);
            *ramp = [start, share, (line[other + 1].y - line[other].y) / share].map(|value| value as f32);
            start += share;
        }
        Self {
            from: ((line[index].xz() - corner) / reach).as_vec2(),
            along: ((line[index + 1] - line[index]).xz() / reach).as_vec2(),
            level: (line[first].y - base) as f32,
            ramps,
        }
    }

    /// The road's height `t` of this piece's lengths from its start.
    #[inline(always)]
    fn height(&self, t: f32) -> f32 {
        let mut height = self.level;
        for [start, length, rise] in self.ramps {
            height += rise * lesser(greater(t - start, 0.0), length);
        }
        height
    }
}
