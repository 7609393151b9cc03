//! Roads and rivers: a spline, drawn into a layer as absolute heights and a coverage.

use crate::base::{greater, lesser, memory, monotone_slope, smoothstep, vectorised};
use crate::terrain::{Field, Grid, MAX_HEIGHT, Road, RoadKind, TILE, TILE_BYTES, Terrain, Tile, TileAt, height_near};
use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A road is cut into at most about this many straight pieces.
const MAX_PIECES: f64 = 50_000.0;
/// A piece knows the heights of this many on each side. Farther ones weigh too little on the bed to matter.
const NEIGHBOURS: usize = 3;

/// Adds `road` on top of the stack, or redraws the layer of its name.
pub fn lay_road(terrain: &mut Terrain, mut road: Road) -> Result<()> {
    ensure!(road.points.len() >= 2, "a road needs at least 2 `points`");
    let (grid, mut layers) = (*terrain.grid(), terrain.layers().to_vec());
    let index = terrain.layer_index(&road.name).unwrap_or(layers.len());
    match layers.get(index) {
        Some(layer) => {
            ensure!(layer.road.is_some(), "the layer `{}` is not a road; choose another name", road.name);
            ensure!(!layer.settings.locked, "the layer `{}` is locked; unlock it first", road.name);
        }
        None => layers.push(terrain.new_layer(&road.name)),
    }
    let ground = terrain.surface_below(index)?;
    let ground_at = |at: DVec2| height_near(&grid, &ground, at);
    for point in &mut road.points {
        if let [x, z] = point[..] {
            point.insert(1, ground_at(DVec2::new(x, z)));
        }
        let near = point[0].abs() <= 4.0 * grid.width && point[2].abs() <= 4.0 * grid.length;
        ensure!(near && point[1].abs() <= MAX_HEIGHT.into(), "the point {point:?} is far from the terrain");
    }
    let mut line = centreline(&road, (road.width / 2.0).max(grid.cell().min_element()).max(road.shoulder / 32.0));
    if road.kind == RoadKind::River {
        if line[0].y < line[line.len() - 1].y {
            line.reverse();
        }
        let mut level = f64::INFINITY;
        for point in &mut line {
            level = level.min(point.y).min(ground_at(point.xz()));
            point.y = level - road.depth;
        }
    }
    let (heights, coverage) = draw(&grid, &road, &line)?;
    (layers[index].heights, layers[index].road) = (heights, Some((road, coverage)));
    terrain.set_layers(layers, terrain.active())
}

/// Points about `step` metres apart on a smooth curve through the road's own. Its height never overshoots theirs.
pub fn centreline(road: &Road, step: f64) -> Vec<DVec3> {
    let points: Vec<DVec3> =
        road.points.iter().filter_map(|point| <[f64; 3]>::try_from(&point[..]).ok()).map(DVec3::from).collect();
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

fn draw(grid: &Grid, road: &Road, line: &[DVec3]) -> Result<(Field, Field)> {
    // A bed narrower than the cells would fall between vertices.
    let bed = (road.width / 2.0).max(0.75 * grid.cell().max_element());
    let reach = bed + road.shoulder;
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
        let pieces: Vec<Piece> = pieces.into_iter().map(|index| Piece::new(line, index, corner, base, reach)).collect();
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
                                let weight =
                                    greater(1.0 - distance, 0.0) * closeness * closeness * closeness * squared.sqrt();
                                row[c] += weight * piece.height(abreast);
                                weights[c] += weight;
                                nearest[c] = lesser(distance, nearest[c]);
                            }
                        }
                        for c in 0..TILE {
                            row[c] = base as f32 + if weights[c] > 0.0 { row[c] / weights[c] } else { 0.0 };
                            shares[r][c] =
                                if weights[c] > 0.0 { 1.0 - smoothstep(inner, 1.0, nearest[c].sqrt()) } else { 0.0 };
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
