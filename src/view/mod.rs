//! How a terrain is seen, as plain data: cameras, lights, materials and the choice of detail.

mod asset;
mod camera;
mod display;
mod flight;
pub mod ground_textures;
mod lighting;
pub mod lod;
mod look;
mod material;
pub mod mottle;
pub mod ramp;
pub mod scatter;
pub mod shader_interface;
pub mod texture_set;
pub mod weights;

pub use asset::Asset;
pub use camera::{Bookmark, Camera, CameraMode, Frustum};
pub use display::{DrawMode, Fault, Quality, Shading, View};
pub use flight::{Flight, FlightKey};
pub use ground_textures::BUILT_IN_TEXTURES;
pub use lighting::{Ambient, Light, LightKind, Sky, Sun, Surface, Water};
pub use look::Look;
pub use material::{Material, Preset, TextureFilter, Texturing};
pub use shader_interface::{DebugView, MAX_LIGHTS, Overlay};

use crate::terrain::{Bounds, Terrain};
use glam::DVec2;

/// All that a picture is made from.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub terrain: &'a Terrain,
    pub bounds: &'a Bounds,
    pub look: &'a Look,
    pub camera: &'a Camera,
    pub view: &'a View,
    /// The brush ring's centre and radius.
    pub ring: Option<(DVec2, f64)>,
}

impl Scene<'_> {
    /// Plants would hide the ground that clay, lines and overlays are there to show.
    pub fn shows_scatter(&self) -> bool {
        let view = self.view;
        let is_plain = view.shading == Shading::Textured
            && view.mode == DrawMode::Solid
            && view.overlay == Overlay::None
            && !view.flat;
        view.scatter && is_plain && !self.look.scatters.is_empty()
    }
}

/// How to draw a scene with no window.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub size: [usize; 2],
    /// The frames to draw and time once the view is complete.
    pub timed: usize,
    /// Whether to read the picture back.
    pub keep: bool,
}

/// A map that the shaders make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bake {
    Colour,

    Occlusion,
}
