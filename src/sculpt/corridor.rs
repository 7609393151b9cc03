//! Drawing lines into the ground: for each vertex near them, the height of the line and the distance from its edge.

use super::{Land, Works, polyline};
use crate::base::{Progress, greater, lesser, memory, saturated, smoothstep, vectorised};
use crate::terrain::{Channel, Grid, Line, LineKind, LinePoint, Rect, Row, TILE, TILE_BYTES, Tile, TileAt};
use anyhow::Result;
use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A piece knows the heights of this many on each side. Farther ones weigh too little on the bed to matter.
const NEIGHBOURS: usize = 3;
/// Columns are worked on in runs of this many, so that a short piece does not cost a whole row.
const RUN: usize = 16;
/// A bank that has not met the ground within this many widths, beside what its height needs, steepens until it does.
const FARTHEST_DAYLIGHT: f64 = 3.0;
/// The share of that distance over which it keeps its angle.
const TRUE_BANK: f64 = 0.3;
/// The stations each way over which the reach of the banks is evened.
const BANK_EVENING: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Station {
    /// On a road's bed, or on a river's surface.
    pub at: DVec3,
    /// As the user knows it. On a coarse grid `half` is more than half of it.
    pub width: f64,
    /// From the line to the edge.
    pub half: f64,
    /// The rise for each metre to the right.
    pub cross_slope: f64,
    /// Of a river, in the middle.
    pub depth: f64,
    /// From the line to where its say in the ground begins to fade, and to where that ends.
    pub hold: f64,
    pub reach: f64,
}

impl Station {
    pub fn new(at: DVec3, width: f64, land: &Land) -> Self {
        let half = half_on(width, land.grid);
        Self { at, width, half, hold: half, reach: half, ..Self::default() }
    }
}

/// An edge is never so near that the bed would fall between vertices.
fn half_on(width: f64, grid: &Grid) -> f64 {
    (width / 2.0).max(0.75 * grid.cell().max_element())
}

/// Sets how far each station reaches, for banks with these slopes to meet the ground.
pub fn find_daylight(line: &mut [Station], [cut, fill]: [f64; 2], land: &Land) {
    let places: Vec<DVec2> = line.iter().map(|station| station.at.xz()).collect();
    let cell = land.cell();
    let (mut holds, mut reaches) = (vec![0.0; line.len()], vec![0.0; line.len()]);
    for (index, station) in line.iter().enumerate() {
        for side in [-1.0, 1.0] {
            let outward = polyline::heading(&places, index).perp() * side;
            let edge = station.at.y + side * station.cross_slope * station.half;
            let rise = |beyond: f64| land.height(places[index] + outward * (station.half + beyond)) - edge;
            let slope = if rise(0.0) > 0.0 { cut } else { fill };
            let farthest = (2.0 * (FARTHEST_DAYLIGHT * station.half + rise(0.0).abs() / slope))
                .min(land.grid.extent().max_element());
            let stride = cell.max(farthest / 32.0);
            let mut tried = (1..=(farthest / stride) as usize).map(|step| step as f64 * stride);
            let met = tried.find(|beyond| (-fill * beyond..=cut * beyond).contains(&rise(*beyond)));
            holds[index] = met.unwrap_or(TRUE_BANK * farthest).max(holds[index]);
            reaches[index] = met.map_or(farthest, |met| 1.3 * met).max(reaches[index]);
        }
    }
    let widened = |values: &[f64]| {
        let near =
            |index: usize| &values[index.saturating_sub(BANK_EVENING)..values.len().min(index + BANK_EVENING + 1)];
        let widest: Vec<f64> = (0..values.len()).map(|index| near(index).iter().copied().fold(0.0, f64::max)).collect();
        polyline::evened(&widest, BANK_EVENING)
    };
    for (station, (hold, reach)) in line.iter_mut().zip(widened(&holds).into_iter().zip(widened(&reaches))) {
        station.hold = station.half + hold;
        station.reach = station.half + reach.max(hold) + 2.0 * cell;
    }
}

/// What the lines say of one vertex.
pub struct Nearby<'a> {
    pub column: usize,
    pub row: usize,
    pub ground: f32,
    /// Their height here. Pieces that are about as near share the vertex, so there is no cliff inside a hairpin.
    pub level: f32,
    /// From the nearest edge, in metres, and negative inside it.
    pub beyond: f32,
    /// The piece that has that edge, and how far along it the vertex lies.
    pub piece: [&'a Station; 2],
    pub along: f64,
    /// How much of the new height is taken.
    pub coverage: f32,
}

impl Nearby<'_> {
    /// A value of the nearest piece, abreast of the vertex.
    pub fn abreast(&self, value: impl Fn(&Station) -> f64) -> f32 {
        let [from, to] = self.piece.map(value);
        (from + (to - from) * self.along) as f32
    }
}

#[derive(Default)]
pub struct Corridor {
    pub lines: Vec<Vec<Station>>,
    pub fault: Option<String>,
}

/// A line, and a piece of it.
type PieceAt = (usize, usize);

impl Corridor {
    /// The same, as near its true width as a finer grid allows.
    pub fn narrowed(mut self, grid: &Grid) -> Self {
        self.lines.iter_mut().flatten().for_each(|station| station.half = half_on(station.width, grid));
        self
    }

    /// About how many tiles it touches.
    pub fn tile_count(&self, grid: &Grid) -> usize {
        let side = grid.cell().min_element() * TILE as f64;
        let tiles =
            |ends: &[Station]| ends[0].at.xz().distance(ends[1].at.xz()) / side * (2.0 * ends[0].reach / side + 1.0);
        1 + self.lines.iter().flat_map(|line| line.windows(2)).map(tiles).sum::<f64>() as usize
    }

    /// `shape` gives a vertex's height and its value in each of `maps`. It may lower the coverage.
    pub(super) fn draw<const N: usize>(
        &self,
        kind: LineKind,
        maps: [Channel; N],
        land: &Land,
        progress: &Progress,
        shape: impl Fn(&mut Nearby) -> (f32, [f32; N]) + Sync,
    ) -> Result<Works> {
        let near = self.pieces_by_tile(land, N + 2)?;
        let draw = |(at, pieces): &(TileAt, Vec<PieceAt>)| {
            progress.advance(near.len())?;
            Ok(self.draw_tile(*at, pieces, land, &shape))
        };
        let mut works = Works::none(land.grid, &maps);
        for ((at, _), drawn) in near.iter().zip(near.par_iter().map(draw).collect::<Result<Vec<_>>>()?) {
            works.heights.set(*at, drawn.heights);
            works.coverage.set(*at, drawn.coverage);
            for (map, tile) in maps.iter().zip(drawn.maps) {
                works.maps.entry(*map).and_modify(|field| drop(field.set(*at, tile)));
            }
            works.survey.cut += drawn.cut * land.grid.cell().element_product();
            works.survey.fill += drawn.fill * land.grid.cell().element_product();
        }
        let point = |station: &Station| LinePoint {
            at: station.at,
            width: station.width,
            bank: station.cross_slope.atan().to_degrees(),
        };
        works.survey.lines =
            self.lines.iter().map(|line| Line { kind, points: line.iter().map(point).collect() }).collect();
        works.survey.fault.clone_from(&self.fault);
        Ok(works)
    }

    fn footprint(&self, (line, index): PieceAt, grid: &Grid) -> Rect {
        let (from, to) = (&self.lines[line][index], &self.lines[line][index + 1]);
        grid.within(from.at.xz().min(to.at.xz()) - from.reach, from.at.xz().max(to.at.xz()) + from.reach)
    }

    fn pieces_by_tile(&self, land: &Land, fields: usize) -> Result<Vec<(TileAt, Vec<PieceAt>)>> {
        let mut near: BTreeMap<TileAt, Vec<PieceAt>> = BTreeMap::new();
        let mut listed = 0;
        for (line, stations) in self.lines.iter().enumerate() {
            for piece in (1..stations.len()).map(|end| (line, end - 1)) {
                for at in self.footprint(piece, land.grid).clip(land.area).tiles() {
                    near.entry(at).or_default().push(piece);
                    listed += 1;
                }
                if piece.1 % 1024 == 1023 {
                    memory::require(2 * listed * size_of::<PieceAt>(), "this road or river")?;
                }
            }
        }
        memory::require(near.len() * fields * TILE_BYTES, "this road or river")?;
        Ok(near.into_iter().collect())
    }

    fn draw_tile<const N: usize>(
        &self,
        at: TileAt,
        pieces: &[PieceAt],
        land: &Land,
        shape: &impl Fn(&mut Nearby) -> (f32, [f32; N]),
    ) -> Drawn<N> {
        let (grid, rect) = (land.grid, at.rect().clip(land.grid.all()));
        let station = |(line, index): PieceAt| &self.lines[line][index];
        let units = Units {
            corner: grid.position(DVec2::new(rect.c0 as f64, rect.r0 as f64)),
            base: station(pieces[0]).at.y,
            length: pieces.iter().map(|piece| station(*piece).reach).fold(0.0, f64::max),
        };
        let mut rows = vec![Gathered::EMPTY; TILE];
        let cell = (grid.cell() / units.length).as_vec2();
        vectorised(
            #[inline(always)]
            || {
                for (number, &(line, index)) in pieces.iter().enumerate() {
                    let piece = Piece::new(&self.lines[line], index, &units);
                    let part = self.footprint((line, index), grid).clip(rect);
                    for r in part.r0 - rect.r0..part.r1 - rect.r0 {
                        for run in (part.c0 - rect.c0) / RUN..(part.c1 - rect.c0).div_ceil(RUN).min(TILE / RUN) {
                            piece.gather(number as u32, cell, r, run * RUN, &mut rows[r]);
                        }
                    }
                }
            },
        );
        let (mut heights, mut coverage) = (vec![[0.0; TILE]; TILE], vec![[0.0; TILE]; TILE]);
        let mut maps: [Vec<Row>; N] = std::array::from_fn(|_| vec![[0.0; TILE]; TILE]);
        let (mut cut, mut fill) = (0.0, 0.0);
        for (r, gathered) in rows[..rect.rows()].iter().enumerate() {
            heights[r] = land.ground.tile(at).row(r);
            for c in (0..rect.columns()).filter(|c| gathered.weights[*c] > 0.0) {
                let (line, index) = pieces[gathered.piece[c] as usize];
                let mut nearby = Nearby {
                    column: rect.c0 + c,
                    row: rect.r0 + r,
                    ground: heights[r][c],
                    level: units.base as f32 + gathered.levels[c] / gathered.weights[c],
                    beyond: gathered.beyond[c] * units.length as f32,
                    piece: [station((line, index)), station((line, index + 1))],
                    along: gathered.along[c].into(),
                    coverage: gathered.coverage[c],
                };
                let (height, values) = shape(&mut nearby);
                let rise = f64::from((height - nearby.ground) * nearby.coverage);
                cut -= rise.min(0.0);
                fill += rise.max(0.0);
                heights[r][c] = height;
                coverage[r][c] = nearby.coverage;
                maps.iter_mut().zip(values).for_each(|(map, value)| map[r][c] = value);
            }
        }
        let tile = |rows: Vec<Row>| Tile::build(rect.columns(), rect.rows(), |r, row| *row = rows[r]);
        Drawn { heights: tile(heights), coverage: tile(coverage), maps: maps.map(tile), cut, fill }
    }
}

struct Drawn<const N: usize> {
    heights: Tile,
    coverage: Tile,
    maps: [Tile; N],
    /// Sums of depths.
    cut: f64,
    fill: f64,
}

/// Within a tile, places are from its corner in units of this length, and heights from this base, to suit `f32`.
struct Units {
    corner: DVec2,
    length: f64,
    base: f64,
}

/// What the pieces so far say of one row.
#[derive(Clone)]
struct Gathered {
    levels: Row,
    weights: Row,
    coverage: Row,
    beyond: Row,
    along: Row,
    piece: [u32; TILE],
}

impl Gathered {
    const EMPTY: Self = Self {
        levels: [0.0; TILE],
        weights: [0.0; TILE],
        coverage: [0.0; TILE],
        beyond: [f32::MAX; TILE],
        along: [0.0; TILE],
        piece: [0; TILE],
    };
}

/// A straight part of a line, with the heights of its neighbours. A vertex past its end takes the height that the
/// line has there. Were it given the end's own height, every joint would leave a ripple.
struct Piece {
    from: Vec2,
    along: Vec2,
    /// At its start and its end.
    halves: [f32; 2],
    cross_slopes: [f32; 2],
    hold: f32,
    reach: f32,
    /// The height at the start of the first neighbour.
    level: f32,
    /// For each neighbour and this piece: its start and its length, in lengths of this piece, and its rise for each.
    ramps: [[f32; 3]; 2 * NEIGHBOURS + 1],
}

impl Piece {
    fn new(line: &[Station], index: usize, units: &Units) -> Self {
        let length = |index: usize| line[index].at.xz().distance(line[index + 1].at.xz()).max(1e-9);
        let first = index.saturating_sub(NEIGHBOURS);
        let mut start = -(first..index).map(length).sum::<f64>() / length(index);
        let mut ramps = [[0.0; 3]; 2 * NEIGHBOURS + 1];
        for (ramp, other) in ramps.iter_mut().zip(first..line.len() - 1) {
            let share = length(other) / length(index);
            *ramp = [start, share, (line[other + 1].at.y - line[other].at.y) / share].map(|value| value as f32);
            start += share;
        }
        let ends @ [from, to] = [&line[index], &line[index + 1]];
        Self {
            from: ((from.at.xz() - units.corner) / units.length).as_vec2(),
            along: ((to.at - from.at).xz() / units.length).as_vec2(),
            halves: ends.map(|end| (end.half / units.length) as f32),
            cross_slopes: ends.map(|end| (end.cross_slope * units.length) as f32),
            hold: (from.hold / units.length) as f32,
            reach: (from.reach / units.length) as f32,
            level: (line[first].at.y - units.base) as f32,
            ramps,
        }
    }

    /// The line's height `t` of this piece's lengths from its start.
    #[inline(always)]
    fn height(&self, t: f32) -> f32 {
        let mut height = self.level;
        for [start, length, rise] in self.ramps {
            height += rise * lesser(greater(t - start, 0.0), length);
        }
        height
    }

    /// Adds its say in the [`RUN`] of row `r` that begins at the column `first`.
    #[inline(always)]
    fn gather(&self, number: u32, cell: Vec2, r: usize, first: usize, row: &mut Gathered) {
        let (along, z) = (self.along, r as f32 * cell.y - self.from.y);
        let squared = along.length_squared().max(1e-20);
        let length = squared.sqrt();
        let between = |[from, to]: [f32; 2], t: f32| from + (to - from) * t;
        for c in first.min(TILE - RUN)..first.min(TILE - RUN) + RUN {
            let x = c as i32 as f32 * cell.x - self.from.x;
            let abreast = (x * along.x + z * along.y) * squared.recip();
            let t = saturated(abreast);
            let gap_squared = (x - t * along.x).powi(2) + (z - t * along.y).powi(2);
            let (gap, half) = (gap_squared.sqrt(), between(self.halves, t));
            let closeness = 1.0 / (gap_squared + greater(0.25 * half * half, 1e-8));
            let weight =
                greater(self.reach * self.reach - gap_squared, 0.0) * closeness * closeness * closeness * length;
            let right = lesser(greater((along.x * z - along.y * x) * length.recip(), -half), half);
            row.levels[c] += weight * (self.height(abreast) + between(self.cross_slopes, t) * right);
            row.weights[c] += weight;
            row.coverage[c] = greater(1.0 - smoothstep(self.hold, self.reach, gap), row.coverage[c]);
            let is_nearer = (weight > 0.0) & (gap - half < row.beyond[c]);
            row.beyond[c] = if is_nearer { gap - half } else { row.beyond[c] };
            row.along[c] = if is_nearer { t } else { row.along[c] };
            row.piece[c] = if is_nearer { number } else { row.piece[c] };
        }
    }
}
