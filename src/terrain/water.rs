//! The sea, lakes and rivers, as one depth.
//!
//! Water is kept as a level, so that ground which a later layer raises or lowers changes only its depth.

use super::{Channel, Channels, Field, Grid, height_near};
use crate::base::{greater, lesser};
use glam::DVec2;

/// The value of [`Channel::Shore`] in the water. Beside it the value is 1, and it falls to 0 at [`shore_reach`].
pub const WET: f32 = 2.0;
/// The depth of ground that is far from any water.
pub const DRY: f32 = -1e4;
/// Ground that is half the reach from the water counts as this many metres higher, so that a level shore ends too.
const SHORE_RISE: f32 = 2.0;

/// How far from a lake or a river its level is known, in metres.
pub fn shore_reach(grid: &Grid) -> f64 {
    (4.0 * grid.cell().max_element()).max(40.0).min(128.0 * grid.cell().min_element())
}

/// The value of [`Channel::Shore`] this many metres from the water. The vertices that touch it all have 1.
pub fn shore(grid: &Grid, distance: f32) -> f32 {
    let (touching, reach) = (grid.cell().length() as f32, shore_reach(grid) as f32);
    ((reach - distance) / (reach - touching).max(1e-9)).clamp(0.0, 1.0)
}

#[derive(Clone, PartialEq)]
pub struct Water {
    pub sea: Option<f32>,
    pub level: Field,
    pub shore: Field,
}

impl Water {
    pub fn new(grid: &Grid, sea: Option<f32>, channels: &Channels) -> Self {
        let channel = |channel| channels.get(&channel).cloned().unwrap_or_else(|| grid.zeros());
        Self { sea, level: channel(Channel::WaterLevel), shore: channel(Channel::Shore) }
    }

    /// The depth at a vertex with these values. On land it is negative: the height above the water that is near.
    #[inline(always)]
    pub fn depth(sea: Option<f32>, [ground, level, shore]: [f32; 3]) -> f32 {
        let ashore = -(ground - level).abs() - SHORE_RISE * (1.0 - lesser(shore, 1.0)) / shore;
        let inland = if shore >= WET { level - ground } else { greater(ashore, DRY) };
        greater(inland, sea.map_or(DRY, |sea| sea - ground))
    }

    /// The surface of the water at a place, if there is any.
    pub fn surface(&self, grid: &Grid, ground: &Field, at: DVec2) -> Option<f64> {
        let vertex = grid.vertex(at).round().clamp(DVec2::ZERO, grid.last()).as_usizevec2();
        let inland = (self.shore.get(vertex.x, vertex.y) >= WET).then(|| self.level.get(vertex.x, vertex.y));
        let highest = f64::from(inland.into_iter().chain(self.sea).reduce(f32::max)?);
        (highest > height_near(grid, ground, at)).then_some(highest)
    }
}
