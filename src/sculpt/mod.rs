//! Local edits: brushes, the strokes that carry them, and roads.

mod brush;
mod dab;
mod kernels;
mod road;
mod soften;
mod stamp;
mod stroke;

pub use brush::{Brush, Falloff, FlattenMode, Stroke, Symmetry};
pub use road::{centreline, lay_road};
pub use stamp::{BUILT_IN_STAMPS, built_in_stamp};
pub use stroke::{Stroker, Supplies};
