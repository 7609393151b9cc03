//! Plants and rocks. No list of them is kept: each follows from its place, so an edit changes only those on it.

mod built_in;
mod pattern;
mod planting;
mod shape;

pub use built_in::BUILT_IN_MODELS;
pub use planting::{Object, Planting};
pub use shape::{LEVELS, Shape};

use crate::landform::rules::Rule;
use crate::settings;

settings! {
    /// Adds a kind of plant or rock, or changes the one of this name. What is left out stays.
    #[schemars(extend("required" = ["name"]))]
    pub struct Scatter {
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Trees".into(),
        /// `conifer`, `broadleaf`, `bush`, `rock`, `grass`, or the path of a `.glb`. The project keeps a copy.
        #[schemars(extend("x-hidden" = true))]
        model: String = "conifer".into(),
        /// Where it stands.
        #[serde(rename = "where")]
        #[schemars(length(max = 256), extend("x-hidden" = true))]
        rules: Vec<Rule> = Vec::new(),
        /// The least distance between two. A new kind has one that suits its model.
        #[schemars(range(min = 0.05, max = 1e6), extend("x-soft" = [0.25, 100], "x-unit" = "m"))]
        spacing: f64 = 5.0,
        /// The share of its places that are taken. At 0 it stands only where it is painted.
        #[schemars(range(min = 0, max = 1))]
        density: f64 = 1.0,
        /// The least and the most that the model is scaled by. A new kind takes them from its model.
        #[schemars(inner(range(min = 1e-3, max = 1e3)))]
        size: [f64; 2] = [0.6, 1.2],
        /// The least and the most that one leans, in any direction. A new kind takes them from its model.
        #[schemars(inner(range(min = 0, max = 60)), extend("x-unit" = "°"))]
        tilt: [f64; 2] = [0.0, 3.0],
        /// From upright at 0 to square with the ground at 1. A new kind takes it from its model.
        #[schemars(range(min = 0, max = 1))]
        align: f64 = 0.0,
        /// Multiplies the model's colour.
        #[schemars(inner(range(min = 0, max = 10)), extend("format" = "colour"))]
        tint: [f64; 3] = [1.0; 3],
        /// Kinds with the same spacing and seed share their places out, and so never collide.
        seed: u64 = 1,
        /// Lets it stand on roads.
        on_roads: bool = false,
        /// Lets it stand on pads.
        on_pads: bool = false,
        /// Lets it stand where the ground is cut away.
        on_holes: bool = false,
        /// Lets it stand in water. Otherwise it keeps 0.15 m above.
        in_water: bool = false,
        /// The x and z that its pattern starts from. Changes to the grid keep it on its ground.
        #[schemars(inner(range(min = -1e12, max = 1e12)), extend("x-hidden" = true))]
        origin: [f64; 2] = [0.0; 2],
    }
}

impl Scatter {
    /// What a new kind with this model starts from.
    pub fn suited_to(model: &str) -> Self {
        let usual = Self { model: model.into(), ..Self::default() };
        match model {
            "broadleaf" => Self { spacing: 8.0, ..usual },
            "bush" => Self { spacing: 4.0, size: [0.5, 1.5], align: 0.4, ..usual },
            "rock" => Self { spacing: 9.0, size: [0.25, 1.6], tilt: [0.0, 25.0], align: 0.9, ..usual },
            "grass" => Self { spacing: 0.35, tilt: [0.0, 10.0], align: 0.6, ..usual },
            _ => usual,
        }
    }
}
