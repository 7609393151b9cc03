//! Local edits: brushes, the strokes that carry them, and roads.

mod brush;
mod dab;
mod kernels;
mod road;
mod soften;
mod stamp;
mod stroke;
mod weathering;

pub use brush::{Brush, Falloff, FlattenMode, Stroke, Symmetry};
pub use road::{Course, Road, RoadKind, centreline};
pub use stamp::fit_tip;
pub use stroke::{StrokeTarget, Stroker, Supplies};
