//! A lake: the ground below a level that joins one place.

use super::flood::{Flood, VertexSet, spill_level};
use super::{MAPS, shoreline};
use crate::base::{Progress, greater, memory};
use crate::landform::noise::gradient;
use crate::sculpt::{Land, Works, polyline};
use crate::settings;
use crate::terrain::{Channel, Field, Line, LineKind, LinePoint, Raster, WET, Water, shore, shore_reach};
use anyhow::Result;
use glam::{DVec2, DVec3, USizeVec2};

/// With no `depth`, a dammed lake is this share of the dam's distance deep.
const USUAL_DEPTH: f64 = 0.07;
/// A dam stands this share of its distance above the water, and its crest is this share wide each way.
const DAM_FREEBOARD: f32 = 0.012;
const DAM_CREST: f32 = 0.05;
/// The slope just below the crest. It steepens, so that the dam ends even in a valley that falls away.
const DAM_SLOPE: f32 = 0.18;
const DAM_STEEPENING: f32 = 0.8;
/// The share by which the dam's distance wanders with the direction, and its hummocks' height in freeboards.
const DAM_WANDER: f64 = 0.3;
const HUMMOCKS: f32 = 1.2;
/// A dam may close at most this share of the way round. More would be a wall around a hilltop.
const MOST_DAMMED: f64 = 0.6;
/// An outline strays from the shore by at most this share of a cell.
const OUTLINE_ERROR: f64 = 0.1;

settings! {
    /// Floods the ground below a level that joins one place.
    pub struct Lake {
        /// The x and z of a place in it.
        #[schemars(inner(range(min = -1e12, max = 1e12)), extend("x-unit" = "m"))]
        at: [f64; 2] = [0.0; 2],
        /// The height of the water. By default it is where the hollow spills.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "format" = "height"))]
        level: Option<f64> = None,
        /// In place of a level: the water's height over the ground at that place, so that it rises with the ground.
        #[schemars(range(min = 1e-3, max = 1e5), extend("x-soft" = [0.5, 200], "x-unit" = "m"))]
        depth: Option<f64> = None,
        /// A moraine holds the water back, about this far from that place, so a valley can have a lake.
        #[schemars(range(min = 1e-3, max = 1e8), extend("x-soft" = [20, 3000], "x-unit" = "m", "x-unset" = "None"))]
        dam: Option<f64> = None,
    }
}

impl Lake {
    pub fn build(&self, land: &Land, progress: &Progress) -> Result<Works> {
        let grid = land.grid;
        let at = DVec2::from(self.at);
        let start = grid.vertex(at).round().clamp(DVec2::ZERO, grid.last()).as_usizevec2();
        let bed = land.ground.get(start.x, start.y);
        let given = self.given_level(bed.into());
        let level = given.map_or_else(|| spill_level(start, land, progress), |level| Ok(level as f32))?;
        let mut works = Works::none(grid, &MAPS);
        works.survey.fault = self.fault(level, bed, land);
        if works.survey.fault.is_some() {
            return Ok(works);
        }
        let reach = |vertex: USizeVec2| {
            let offset = grid.position(vertex.as_dvec2()) - at;
            self.dam.map_or(0.0, |distance| offset.length() / (distance * wander(offset)))
        };
        let Flood { wet: flooded, leaks, .. } = Flood::new(start, level, reach, land, progress)?;
        let margin = shore_reach(grid) + self.dam.unwrap_or(0.0).min(grid.extent().max_element());
        let window = flooded.bounds.grown((margin / grid.cell().min_element()) as usize + 2).clip(grid.all());
        memory::require(48 * window.area(), "this lake")?;
        let corner = USizeVec2::new(window.c0, window.r0);
        let before = land.ground.read(window);
        let heights =
            self.dam.map_or_else(|| before.clone(), |distance| dammed(&before, corner, &leaks, level, distance, land));
        progress.check()?;

        let size = (window.columns(), window.rows());
        let is_wet = |c: usize, r: usize| flooded.contains(corner + USizeVec2::new(c, r)) && heights.get(c, r) < level;
        let apart = shoreline::distances(size, grid.cell().as_vec2(), is_wet);
        let shores =
            Raster::from_fn(size.0, size.1, |c, r| if is_wet(c, r) { WET } else { shore(grid, apart.get(c, r)) });
        let field = |raster: &Raster| Field::placed(grid.size(), raster, window, window);
        let is_covered = |c: usize, r: usize| shores.get(c, r) > 0.0 || heights.get(c, r) != before.get(c, r);
        works.heights = if self.dam.is_some() { field(&heights)? } else { land.ground.clone() };
        works.coverage = field(&Raster::from_fn(size.0, size.1, |c, r| is_covered(c, r).into()))?;
        works.maps.insert(Channel::Shore, field(&shores)?);
        works.maps.insert(Channel::WaterLevel, Field::flat(grid.columns, grid.rows, level));

        let depths =
            Raster::from_fn(size.0, size.1, |c, r| Water::depth(None, [heights.get(c, r), level, shores.get(c, r)]));
        let outline = |vertices: Vec<DVec2>| {
            let place = |vertex: &DVec2| grid.position(corner.as_dvec2() + vertex);
            let places: Vec<DVec3> =
                vertices.iter().map(place).map(|at| DVec3::new(at.x, level.into(), at.y)).collect();
            let kept = polyline::simplified(&places, OUTLINE_ERROR * grid.cell().min_element()).into_iter();
            Line {
                kind: LineKind::Lake,
                points: kept.map(|index| LinePoint { at: places[index], width: 0.0, bank: 0.0 }).collect(),
            }
        };
        works.survey.lines = shoreline::outlines(&depths).into_iter().map(outline).collect();
        let raised = heights.values.iter().zip(&before.values).map(|(after, before)| f64::from(after - before));
        works.survey.fill = raised.sum::<f64>() * grid.cell().element_product();
        Ok(works)
    }

    /// The level over a `bed` of this height, unless it is where the hollow spills.
    pub fn given_level(&self, bed: f64) -> Option<f64> {
        let depth = self.depth.or(self.dam.map(|distance| USUAL_DEPTH * distance));
        self.level.or(depth.map(|depth| bed + depth))
    }

    /// Whether its dam would have to close most of the way round, to hold water at `level`.
    pub fn is_in_the_open(&self, level: f64, height: impl Fn(DVec2) -> f64) -> bool {
        let Some(distance) = self.dam else { return false };
        let around = |index: u32| {
            DVec2::from(self.at) + DVec2::from_angle(f64::from(index) * std::f64::consts::TAU / 64.0) * distance
        };
        (0..64).filter(|index| height(around(*index)) < level).count() as f64 / 64.0 > MOST_DAMMED
    }

    /// Why there can be no water at this `level`, over a `bed` of this height.
    fn fault(&self, level: f32, bed: f32, land: &Land) -> Option<String> {
        let at = DVec2::from(self.at);
        let place = format!("[{:.0}, {:.0}]", at.x, at.y);
        Some(if land.grid.nearest(at) != at {
            format!("the lake's place {place} is off the terrain")
        } else if land.water.sea.is_some_and(|sea| bed < sea && level <= sea) {
            format!("{place} is in the sea already")
        } else if level <= bed && self.level.is_some() {
            format!("the ground at {place} is {bed:.1} m high, which is not below the lake's `level` of {level:.1} m")
        } else if level <= bed {
            format!(
                "{place} is not in a hollow, so water would run away; choose a hollow, or give the lake a `dam` in a valley"
            )
        } else if self.is_in_the_open(level.into(), |at| land.height(at)) {
            format!("{place} is on a summit or in the open, where a dam could not hold a lake; choose a valley")
        } else {
            return None;
        })
    }
}

/// The dam's distance in this direction, as a share of its usual one.
fn wander(offset: DVec2) -> f64 {
    let around = offset.normalize_or_zero().as_vec2() * 1.3;
    1.0 + DAM_WANDER * f64::from(gradient(around.x + 0.4, around.y + 0.7, 1))
}

/// The ground of a window, with a dam whose crest is on the `leaks`.
fn dammed(ground: &Raster, corner: USizeVec2, leaks: &VertexSet, level: f32, distance: f64, land: &Land) -> Raster {
    let (cell, distance) = (land.grid.cell().as_vec2(), distance as f32);
    let apart =
        shoreline::distances((ground.columns, ground.rows), cell, |c, r| leaks.contains(corner + USizeVec2::new(c, r)));
    Raster::from_fn(ground.columns, ground.rows, |c, r| {
        let at = (corner + USizeVec2::new(c, r)).as_vec2() * cell / (3.0 * DAM_CREST * distance);
        let hummock = gradient(at.x, at.y, 2) + 0.5 * gradient(2.1 * at.y, 2.1 * at.x, 3);
        let crest = level + DAM_FREEBOARD * distance * greater(1.0 + HUMMOCKS * hummock, 0.2);
        let beyond = greater(apart.get(c, r) - DAM_CREST * distance, 0.0);
        greater(crest - beyond * (DAM_SLOPE + DAM_STEEPENING * beyond / distance), ground.get(c, r))
    })
}
