//! Work on a whole terrain: generators, erosion, filters and the maps derived from heights.
//!
//! Every result is the same whatever the number of threads.

mod drainage;
mod droplets;
mod erode;
mod filter;
mod frame;
mod generate;
pub mod maps;
mod mask;
mod midpoint;
mod natural;
pub mod noise;
mod reshape;
mod thermal;

pub use drainage::Drainage;
pub use erode::{Erode, Eroded, Erosion};
pub use filter::{Filter, FilterMethod, Operation, terrace};
pub use frame::Frame;
pub use generate::{Blend, Generate, Generator};
pub use mask::{MaskRule, MaskSource};
pub use natural::weather;
pub use reshape::{Axis, Crop, Extend, Flip, Regrid, Resize, Rotate};
