//! The CPU mirror: the one true copy of a terrain.
//!
//! Values live in tiles that are shared until written, so a clone is a snapshot. Undo, saving, the bounds tree and the
//! GPU cache each keep a snapshot and ask what differs from it. No edit has to report what it touched.

mod bounds;
mod canvas;
mod channel;
mod derivatives;
mod field;
mod grid;

mod orientation;
mod pick;
mod raster;
mod resample;
mod spill;
mod sum;
mod surface;
mod survey;
mod tile;
mod water;
mod window;

pub use bounds::{Bounds, Span};
pub use canvas::{Canvas, EditTarget, TileEdit};
pub use channel::{Channel, Channels, MAX_MATERIALS, MAX_SCATTERS};
pub use derivatives::Derivatives;
pub use field::{Field, cut_band};
pub use grid::{Grid, MAX_SIDE, Rect};

pub use orientation::Orientation;
pub use pick::{Ray, height_at, height_near};
pub use raster::Raster;
pub use resample::{Resampling, blur, blur_reach, blur_tiles, resample, resample_spaced};
pub use spill::Spill;
pub use sum::{Addend, Sum};
pub use surface::{Bed, Share, Terrain, Trace};
pub use survey::{Line, LineKind, LinePoint, Survey};
pub use tile::{Row, TILE, TILE_BYTES, Tile, TileAt, in_order};
pub use water::{DRY, WET, Water, shore, shore_reach};
pub use window::Beyond;

/// Brushes, generators and filters keep heights within this many metres of zero.
pub const MAX_HEIGHT: f32 = 100_000.0;
