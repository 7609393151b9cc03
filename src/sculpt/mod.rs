//! Local edits: brushes, the strokes that carry them, roads, and water.

mod brush;
mod corridor;
mod dab;
mod kernels;
mod land;
pub mod polyline;
mod road;
mod soften;
mod stroke;
mod tip;
mod water;
mod weathering;

pub use brush::{Brush, Falloff, FlattenMode, PressureUse, Stroke, Symmetry};
pub use corridor::Corridor;
pub use land::{Land, Surroundings, Works};
pub use road::{Road, RoadKind};
pub use stroke::{Press, StrokeTarget, Stroker, Supplies};
pub use tip::fit_tip;
pub use water::{Lake, Rivers};
