//! Ground materials, and what places them. [`super::weights`] works that out.

use crate::landform::rules::Rule;
use crate::{choice, settings};

settings! {
    /// Adds a material, or changes the one of this name. What is left out stays.
    #[schemars(extend("required" = ["name"]))]
    pub struct Material {
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "dirt".into(),
        /// `sand`, `grass`, `rock`, `snow`, `dirt`, `gravel`, `forest`, or the path of an image. Any image of a texture set
        /// brings the set's other maps.
        #[schemars(extend("x-hidden" = true))]
        texture: String = "dirt".into(),
        /// The path of an image of normals. Green points up, unless the name has `dx` or `directx`.
        #[schemars(extend("x-hidden" = true))]
        normal_map: Option<String> = None,
        /// The path of an image that is dark where the material is glossy.
        #[schemars(extend("x-hidden" = true))]
        roughness_map: Option<String> = None,
        /// The path of an image that is light where the material stands up through others.
        #[schemars(extend("x-hidden" = true))]
        height_map: Option<String> = None,
        /// Multiplies the texture's colour.
        #[schemars(inner(range(min = 0, max = 10)), extend("format" = "colour"))]
        tint: [f64; 3] = [1.0; 3],
        /// The size of one repeat of the texture.
        #[schemars(range(min = 1e-3, max = 1e8), extend("x-soft" = [0.5, 500], "x-unit" = "m"))]
        scale: f64 = 8.0,
        /// With rules, it lies over the other materials where they apply, and its band does not count.
        #[serde(rename = "where")]
        #[schemars(length(max = 256), extend("x-hidden" = true))]
        rules: Vec<Rule> = Vec::new(),
        /// How strongly its band or its rules place it. At 0 it appears only where it is painted.
        #[schemars(range(min = 0, max = 4), extend("x-soft" = [0, 2]))]
        weight: f64 = 0.0,
        /// The foot of its band of heights, as a share of the bands' range. At 0 it goes on below the range.
        #[schemars(range(min = 0, max = 1))]
        low: f64 = 0.0,
        /// The top of its band. At 1 it goes on above the range.
        #[schemars(range(min = 0, max = 1))]
        high: f64 = 1.0,
        /// The share of the range over which it fades out.
        #[schemars(range(min = 0.001, max = 1), extend("x-soft" = [0, 1]))]
        fade: f64 = 0.25,
        /// It does not hold on steeper ground.
        #[schemars(range(min = 0, max = 90), extend("x-unit" = "°"))]
        max_slope: f64 = 90.0,
        /// It takes over on steeper ground, at any height.
        #[schemars(range(min = 0, max = 90), extend("x-unit" = "°"))]
        cliff: f64 = 90.0,
        /// How much lower it lies on slopes that face away from the noon sun.
        #[schemars(range(min = -1, max = 1))]
        shade: f64 = 0.0,
        /// How far downhill it spreads on wet ground or, below 0, retreats.
        #[schemars(range(min = -1, max = 1))]
        moisture: f64 = 0.0,
        /// How far it spreads where erosion left sediment, or below 0 where erosion cut.
        #[schemars(range(min = -1, max = 1))]
        sediment: f64 = 0.0,
        /// How far it spreads on ridges, or below 0 in hollows.
        #[schemars(range(min = -1, max = 1))]
        curvature: f64 = 0.0,
        /// How patchy its colour and its edges are.
        #[schemars(range(min = 0, max = 1))]
        variation: f64 = 0.5,
        /// How rough it looks under the light.
        #[schemars(range(min = 0, max = 2), extend("x-soft" = [0, 1.5]))]
        bumps: f64 = 0.25,
        /// Whether it is a plant, which does not grow under water. By default `grass` and `forest` are.
        living: Option<bool> = None,
    }
}

impl Material {
    /// The fields that place it where it has no rules.
    pub const BAND_FIELDS: [&str; 9] =
        ["low", "high", "fade", "max_slope", "cliff", "shade", "moisture", "sediment", "curvature"];

    /// The fields that name its images.
    pub const IMAGE_FIELDS: [&str; 4] = ["texture", "normal_map", "roughness_map", "height_map"];

    /// The paths of the user's own images.
    pub fn images(&self) -> impl Iterator<Item = &String> {
        let colour = Some(&self.texture).filter(|name| !super::BUILT_IN_TEXTURES.contains(&name.as_str()));
        colour.into_iter().chain([&self.normal_map, &self.roughness_map, &self.height_map].into_iter().flatten())
    }

    pub fn is_living(&self) -> bool {
        self.living.unwrap_or(["grass", "forest"].contains(&self.texture.as_str()))
    }
}

choice! {
    pub enum TextureFilter {
        Anisotropic,
        Trilinear,
        Bilinear,
        Nearest,
    }
}

settings! {
    /// Sets what all materials share. What is left out stays.
    pub struct Texturing {
        /// The heights that the bands span.
        #[schemars(inner(range(min = -1e9, max = 1e9)), extend("x-unit" = "m"))]
        range: [f64; 2] = [0.0, 100.0],
        /// Without them, bands are blended by height alone. A material's `where` applies either way.
        rules: bool = true,
        /// How wet the whole land is.
        #[schemars(range(min = 0, max = 1))]
        moisture: f64 = 0.5,
        /// How crisp the edges between materials are.
        #[schemars(range(min = 0, max = 1))]
        contrast: f64 = 0.6,
        /// How textures are sampled.
        filter: TextureFilter = TextureFilter::Anisotropic,
        /// An image to lay over the whole terrain in place of the materials.
        #[schemars(extend("x-hidden" = true))]
        drape: Option<String> = None,
        /// Where the drape lies: the image's steps for one unit east and one south, then its place at the north-west
        /// corner. Both the terrain and the image run from 0 to 1. Changes to the grid keep it up to date.
        #[schemars(inner(range(min = -1e9, max = 1e9)), extend("x-hidden" = true))]
        drape_place: [f64; 6] = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
    }
}

choice! {
    /// A set of materials.
    pub enum Preset {
        /// Sand, grass, rock and snow, each strongest at its quarter of the range.
        Temperate,
        Alpine,
        Desert,
        Island,
    }
}

impl Preset {
    pub fn materials(self) -> Vec<Material> {
        let band = |name: &str, low: f64, high: f64| Material {
            name: name.into(),
            texture: name.into(),
            weight: 1.0,
            low,
            high,
            ..Material::default()
        };
        let sand = |high| Material {
            max_slope: 30.0,
            moisture: -1.0,
            sediment: 0.25,
            variation: 0.35,
            ..band("sand", 0.0, high)
        };
        let grass = |low, high| Material {
            scale: 5.0,
            max_slope: 38.0,
            moisture: 1.0,
            curvature: -0.15,
            variation: 0.8,
            ..band("grass", low, high)
        };
        let rock = |low, high| Material {
            scale: 24.0,
            bumps: 1.0,
            cliff: 39.0,
            curvature: 0.2,
            sediment: -0.1,
            ..band("rock", low, high)
        };
        let snow = |low| Material {
            scale: 16.0,
            max_slope: 48.0,
            shade: 0.22,
            curvature: -0.7,
            variation: 0.3,
            ..band("snow", low, 1.0)
        };
        let forest = |low, high| Material {
            scale: 70.0,
            bumps: 0.6,
            fade: 0.15,
            max_slope: 36.0,
            shade: -0.1,
            moisture: 0.1,
            variation: 1.0,
            ..band("forest", low, high)
        };
        match self {
            Self::Temperate => vec![sand(0.25), grass(0.5, 0.5), rock(0.75, 0.75), snow(1.0)],
            Self::Alpine => vec![
                Material { moisture: 0.2, ..grass(0.0, 0.36) },
                Material { weight: 1.3, ..forest(0.14, 0.24) },
                Material { cliff: 39.0, ..rock(0.58, 0.66) },
                snow(0.8),
                Material {
                    weight: 0.7,
                    fade: 0.15,
                    max_slope: 36.0,
                    sediment: 0.6,
                    tint: [1.1, 1.25, 1.45],
                    ..band("dirt", 0.5, 0.52)
                },
            ],
            Self::Desert => vec![
                Material { tint: [1.15, 0.85, 0.6], moisture: 0.0, max_slope: 33.0, ..sand(0.55) },
                Material { tint: [1.9, 1.3, 1.0], max_slope: 32.0, ..band("dirt", 0.8, 1.0) },
                Material { tint: [1.9, 0.9, 0.52], cliff: 34.0, weight: 0.3, ..rock(0.5, 1.0) },
            ],
            Self::Island => vec![
                Material {
                    tint: [1.3, 1.35, 1.4],
                    fade: 0.035,
                    moisture: 0.0,
                    sediment: 0.0,
                    variation: 0.05,
                    weight: 3.0,
                    max_slope: 44.0,
                    ..sand(0.2)
                },
                Material { tint: [0.9, 1.15, 0.8], fade: 0.08, moisture: 0.0, max_slope: 42.0, ..grass(0.27, 0.7) },
                Material { tint: [0.9, 1.25, 0.9], weight: 1.3, max_slope: 40.0, ..forest(0.42, 0.55) },
                Material { tint: [0.75, 0.7, 0.68], cliff: 43.0, ..rock(0.92, 1.0) },
            ],
        }
    }
}
