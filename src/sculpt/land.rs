//! What roads and water are laid on, and what they make of it.

use crate::terrain::{Channel, Channels, Field, Grid, Rect, Survey, TileAt, Water, height_near};
use glam::DVec2;

/// What lies on the ground already.
#[derive(Clone, PartialEq)]
pub struct Surroundings {
    water: Water,
    paved: Field,
}

#[derive(Clone, Copy)]
pub struct Land<'a> {
    pub grid: &'a Grid,
    /// The tiles in which lines are drawn.
    pub area: Rect,
    pub ground: &'a Field,
    pub water: &'a Water,
    pub paved: &'a Field,
}

pub struct Works {
    /// They mean nothing where there is no coverage.
    pub heights: Field,
    pub coverage: Field,
    pub maps: Channels,
    pub survey: Survey,
}

impl Surroundings {
    pub fn new(grid: &Grid, sea: Option<f32>, maps: &Channels) -> Self {
        let paved = maps.get(&Channel::Paved).cloned().unwrap_or_else(|| grid.zeros());
        Self { water: Water::new(grid, sea, maps), paved }
    }

    /// The tiles in which it may differ from `old`. None if that could be anywhere.
    pub fn changed_tiles(&self, old: &Self) -> Option<Vec<TileAt>> {
        let pairs =
            [(&self.paved, &old.paved), (&self.water.level, &old.water.level), (&self.water.shore, &old.water.shore)];
        (self.water.sea == old.water.sea)
            .then(|| pairs.into_iter().flat_map(|(new, old)| new.changed_tiles(old)).collect())
    }

    pub fn on<'a>(&'a self, grid: &'a Grid, ground: &'a Field) -> Land<'a> {
        Land { grid, area: grid.all(), ground, water: &self.water, paved: &self.paved }
    }
}

impl Land<'_> {
    pub fn height(&self, at: DVec2) -> f64 {
        height_near(self.grid, self.ground, at)
    }

    pub fn water_surface(&self, at: DVec2) -> Option<f64> {
        self.water.surface(self.grid, self.ground, at)
    }

    pub fn is_paved(&self, at: DVec2) -> bool {
        height_near(self.grid, self.paved, at) > 0.99
    }

    /// The longer side of a cell.
    pub fn cell(&self) -> f64 {
        self.grid.cell().max_element()
    }
}

impl Works {
    /// Ones that leave the land as it is.
    pub(super) fn none(grid: &Grid, maps: &[Channel]) -> Self {
        let maps = maps.iter().map(|map| (*map, grid.zeros())).collect();
        Self { heights: grid.zeros(), coverage: grid.zeros(), maps, survey: Survey::default() }
    }
}
