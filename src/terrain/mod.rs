//! The CPU mirror: the one true copy of a terrain.
//!
//! Values live in tiles that are shared until written, so a clone is a snapshot. Undo, saving, the bounds tree and the
//! GPU cache each keep a snapshot and ask what differs from it. No edit has to report what it touched.

mod bounds;
mod derivatives;
mod edit;
mod field;
mod grid;
mod layer;
mod orientation;
mod pick;
mod raster;
mod resample;
mod stack;
mod tile;
mod window;

pub use bounds::{Bounds, Span};
pub use derivatives::Derivatives;
pub use edit::{EditTarget, TileEdit};
pub use field::{Field, cut_band};
pub use grid::{Grid, MAX_SIDE, Rect};
pub use layer::{Layer, LayerSettings, Road, RoadKind};
pub use orientation::Orientation;
pub use pick::{Ray, height_at, height_near};
pub use raster::Raster;
pub use resample::{blur, resample, resample_spaced};
pub use stack::{Channel, MAX_MATERIALS, Terrain};
pub use tile::{Row, TILE, TILE_BYTES, Tile, TileAt};
pub use window::Beyond;

/// Brushes, generators and filters keep heights within this many metres of zero.
pub const MAX_HEIGHT: f32 = 100_000.0;
