//! Work on a whole terrain: generators, erosion, filters and the maps derived from heights.
//!
//! Every result is the same whatever the number of threads.

mod drainage;
pub mod erosion;
mod falloff;
mod filter;
mod frame;
mod generate;
pub mod maps;
mod mask;
mod midpoint;

pub mod noise;
pub mod polygon;
mod reshape;
pub mod rules;

pub use drainage::Drainage;
pub use erosion::{Erode, Eroded, Erosion, Site};
pub use filter::{Filter, FilterMethod, Operation, terrace};
pub use frame::Frame;
pub use generate::{Blend, Generate, Generator};
pub use mask::{MaskRule, MaskSource};

pub use reshape::{Axis, Crop, Extend, Flip, Regrid, Resize, Rotate};
