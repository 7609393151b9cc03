//! How the editor reaches drawing, without knowing of Vulkan.

use super::{FlightReport, RenderReport};
use crate::base::Progress;
use crate::formats::Picture;
use crate::terrain::Terrain;
use crate::view::{Bake, Fault, Flight, Look, Scene, Shot};
use anyhow::Result;

/// Any thread may call it.
pub trait RenderBackend: Send + Sync {
    /// Returns the frames' measurements and, if the shot keeps it, the picture.
    fn render(&self, scene: &Scene, shot: Shot, progress: &Progress) -> Result<(RenderReport, Option<Picture>)>;

    fn fly(&self, scene: &Scene, flight: &Flight, progress: &Progress) -> Result<FlightReport>;

    /// Makes a map of this width and height.
    fn bake(
        &self,
        terrain: &Terrain,
        look: &Look,
        map: Bake,
        size: (usize, usize),
        progress: &Progress,
    ) -> Result<Picture>;

    /// Makes the next frame meet a fault.
    fn fault(&self, fault: Fault);
}

/// The context of a bake's error when there is no device to draw with.
#[derive(Debug)]
pub struct NoDriver;

impl std::fmt::Display for NoDriver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("baking needs Vulkan")
    }
}
