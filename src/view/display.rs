//! How the viewport draws. None of this is an edit.

use super::lod::PixelError;
use super::{DebugView, Overlay};
use crate::landform::rules::Rule;
use crate::{choice, settings};

choice! {
    pub enum DrawMode {
        Solid,
        Wireframe,
        Points,
    }
}

choice! {
    pub enum Shading {
        Textured,
        /// One plain colour, for judging shape.
        Clay,
    }
}

choice! {
    pub enum Quality {
        High,
        Medium,
        /// Coarser triangles and shadows, simpler textures and no anti-aliasing.
        Low,
    }
}

choice! {
    /// What a driver can do to a frame.
    pub enum Fault {
        OutOfDate,
        Suboptimal,
        ZeroExtent,
        SurfaceLost,
        DeviceLost,
        /// An allocation fails.
        OutOfMemory,
    }
}

settings! {
    /// Sets how the terrain is drawn. What is left out stays.
    pub struct View {
        /// Whether the mesh is drawn as faces, edges or vertices.
        mode: DrawMode = DrawMode::Solid,
        shading: Shading = Shading::Textured,
        /// Whether the sun lights the ground.
        sun: bool = true,
        /// Whether the sun casts shadows.
        shadows: bool = true,
        /// Darkens ground that sees less of the sky.
        occlusion: bool = true,
        /// Whether plants and rocks are drawn.
        scatter: bool = true,
        /// Colours the ground by this value.
        overlay: Overlay = Overlay::None,
        /// The material that the `material` overlay shows alone. The default is the first.
        #[schemars(length(max = 200), extend("x-hidden" = true))]
        material: Option<String> = None,
        /// What the `rules` overlay shows. With none it shows the active layer's.
        #[serde(rename = "where")]
        #[schemars(length(max = 256), extend("x-hidden" = true))]
        rules: Vec<Rule> = Vec::new(),
        /// Shows the ground's colours, or an overlay's, as a flat map with no light.
        flat: bool = false,
        /// Draws lines of equal height.
        contours: bool = false,
        /// The height between contours. The default is a round number near a fortieth of the relief.
        #[schemars(range(min = 1e-3, max = 1e5), extend("x-soft" = [1, 1000], "x-unit" = "m"))]
        contour_step: Option<f64> = None,
        /// Draws squares on the ground, of a round size near a twenty-fifth of the terrain.
        grid: bool = false,
        /// Stretches heights in the picture only.
        #[schemars(range(min = 0.01, max = 100), extend("x-soft" = [0.25, 10]))]
        exaggeration: f64 = 1.0,
        /// Rolls highlights off as film does. Without it, light is clipped.
        tone_mapping: bool = true,
        /// The default is `high`, except in a window on a software rasteriser, where it is `low`.
        quality: Option<Quality> = None,
        /// About the most pixels that a triangle's side may span, or the mesh may stray from the ground. The default follows the quality.
        #[schemars(range(min = 2, max = 64), extend("x-hidden" = true))]
        pixel_error: Option<f64> = None,
        /// Shows the renderer's own work.
        #[schemars(extend("x-hidden" = true))]
        debug: DebugView = DebugView::None,
        /// Keeps the choice of patches while the camera moves.
        #[schemars(extend("x-hidden" = true))]
        freeze: bool = false,
        /// Sends every visible page each frame, to compare with sending only changes.
        #[schemars(extend("x-hidden" = true))]
        upload_all: bool = false,
        /// Runs every pass in full each frame, so that a capture of any frame holds them all.
        #[schemars(extend("x-hidden" = true))]
        force_passes: bool = false,
    }
}

impl View {
    /// Fails on a rule that could not be worked out. What one names may go missing later, and then counts as 0.
    pub fn check(&self) -> anyhow::Result<()> {
        self.rules.iter().try_for_each(|rule| rule.check(|_| true))
    }

    /// Whether the overlay shows where the active layer applies.
    pub fn shows_layer_rules(&self) -> bool {
        self.overlay == Overlay::Rules && self.rules.is_empty()
    }

    pub fn pixel_error_at(&self, quality: Quality) -> PixelError {
        let [side, height] = match (self.pixel_error, quality) {
            (Some(pixels), _) => [pixels; 2],
            (None, Quality::High) => [11.0; 2],
            (None, Quality::Medium) => [14.0; 2],
            // Small triangles are dear on a software rasteriser.
            (None, Quality::Low) => [16.0, 40.0],
        };
        PixelError { side, height }
    }
}
