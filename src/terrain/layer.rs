//! Height layers, and how they combine into the visible surface.

use super::{Field, Row, TILE, Tile, TileAt};
use crate::{choice, settings};
use glam::DVec3;

settings! {
    /// A layer's name and switches.
    #[schemars(extend("required" = ["name"]))]
    pub struct LayerSettings {
        /// The layer.
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Base".into(),
        /// How much of the layer reaches the surface.
        #[schemars(range(min = 0, max = 1))]
        opacity: f64 = 1.0,
        #[schemars(extend("x-hidden" = true))]
        visible: bool = true,
        /// A locked layer refuses edits.
        #[schemars(extend("x-hidden" = true))]
        locked: bool = false,
    }
}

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
        /// Each is `[x, z]`, which takes the ground's height, or `[x, y, z]`.
        #[schemars(length(max = 4096), inner(length(min = 2, max = 3)), extend("x-hidden" = true))]
        points: Vec<Vec<f64>> = Vec::new(),
        /// The width of the bed.
        #[schemars(range(min = 0.01, max = 1e6), extend("x-soft" = [1, 200], "x-unit" = "m"))]
        width: f64 = 8.0,
        /// The distance over which each side blends into the ground.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [0.5, 400], "x-unit" = "m"))]
        shoulder: f64 = 12.0,
        /// How far the bed lies below the points.
        #[schemars(range(min = 0, max = 1e4), extend("x-soft" = [0, 20], "x-unit" = "m", "x-for" = ["river"]))]
        depth: f64 = 2.0,
        /// The material that covers the bed.
        #[schemars(extend("x-hidden" = true))]
        material: Option<String> = None,
    }
}

impl Road {
    /// Each point's x, y and z. The y means something only once the road has been laid.
    pub fn positions(&self) -> impl Iterator<Item = DVec3> {
        self.points.iter().map(|point| DVec3::new(point[0], point[1], point[point.len() - 1]))
    }
}

#[derive(Clone)]
pub struct Layer {
    /// Stays the same through renaming and reordering, so that a save can tell what changed.
    pub id: u32,
    pub settings: LayerSettings,
    /// What a sculpt layer adds, or the absolute heights of a road.
    pub heights: Field,
    /// A road's spline, and how much it replaces the ground at each vertex, from 0 to 1.
    pub road: Option<(Road, Field)>,
}

impl Layer {
    /// The names in [`super::Terrain::fields`] of the heights and the coverage of the layer with this id.
    pub fn keys(id: u32) -> [String; 2] {
        [format!("heights-{id}"), format!("coverage-{id}")]
    }

    pub fn spline(&self) -> Option<&Road> {
        self.road.as_ref().map(|(road, _)| road)
    }

    pub fn coverage(&self) -> Option<&Field> {
        self.road.as_ref().map(|(_, coverage)| coverage)
    }

    /// How much of it reaches the surface.
    pub fn weight(&self) -> f32 {
        if self.settings.visible { self.settings.opacity as f32 } else { 0.0 }
    }

    /// Its share in one tile of the surface, if it has any.
    pub(super) fn part(&self, at: TileAt) -> Option<Part<'_>> {
        let (heights, coverage) = (self.heights.tile(at), self.coverage().map(|coverage| coverage.tile(at)));
        let weight = self.weight();
        (weight > 0.0 && !coverage.unwrap_or(heights).is_zero()).then_some(Part { heights, coverage, weight })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    heights: &'a Tile,
    pub coverage: Option<&'a Tile>,
    weight: f32,
}

impl Part<'_> {
    /// Lays row `r` of this part over `surface`.
    #[inline(always)]
    pub fn lay(&self, r: usize, surface: &mut Row) {
        let heights = self.heights.row(r);
        let Some(coverage) = self.coverage else {
            return add(surface, &heights, self.weight);
        };
        let coverage = coverage.row(r);
        for c in 0..TILE {
            let share = coverage[c] * self.weight;
            surface[c] = surface[c] * (1.0 - share) + heights[c] * share;
        }
    }
}

#[inline(always)]
pub(super) fn add(surface: &mut Row, heights: &Row, weight: f32) {
    for c in 0..TILE {
        surface[c] += heights[c] * weight;
    }
}

/// One tile of what `layers` make, applied from the bottom up.
pub(super) fn compose<'a>(layers: impl Iterator<Item = &'a Layer>, at: TileAt) -> Tile {
    let parts: Vec<Part> = layers.filter_map(|layer| layer.part(at)).collect();
    match parts[..] {
        [] => Tile::Flat(0.0),
        [Part { heights, coverage: None, weight: 1.0 }] => heights.clone(),
        _ if parts.iter().all(|part| part.heights.rows().is_none() && part.coverage.is_none()) => {
            Tile::Flat(parts.iter().fold(0.0, |sum, part| sum + part.heights.get(0, 0) * part.weight))
        }
        _ => crate::base::vectorised(
            #[inline(always)]
            || {
                Tile::build(
                    TILE,
                    TILE,
                    #[inline(always)]
                    |r, row| {
                        for part in &parts {
                            part.lay(r, row);
                        }
                    },
                )
            },
        ),
    }
}
