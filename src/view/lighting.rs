//! Lights, sky and water. Colours are linear red, green and blue.

use crate::{choice, settings};
use glam::{DVec3, Vec3};

settings! {
    /// Sets the sun. What is left out stays.
    pub struct Sun {
        /// Clockwise from north.
        #[schemars(range(min = -360, max = 720), extend("x-soft" = [0, 360], "x-unit" = "°"))]
        azimuth: f64 = 245.0,
        /// Degrees above the horizon.
        #[schemars(range(min = -90, max = 90), extend("x-soft" = [-5, 90], "x-unit" = "°"))]
        elevation: f64 = 27.0,
        #[schemars(inner(range(min = -1000, max = 1000)), extend("format" = "colour"))]
        colour: [f64; 3] = [1.0, 0.95, 0.87],
        /// Multiplies the colour.
        #[schemars(range(min = -1000, max = 1000), extend("x-soft" = [0, 6]))]
        intensity: f64 = 2.6,
        /// The width of a shadow's edge, in degrees.
        #[schemars(range(min = 0.1, max = 20), extend("x-unit" = "°"))]
        softness: f64 = 3.0,
        /// The ambient light comes from the sky and the ground. It dims as a low sun reddens, and the eye adapts to both.
        atmosphere: bool = true,
    }
}

impl Sun {
    /// The direction to the sun.
    pub fn direction(&self) -> DVec3 {
        let (azimuth, elevation) = (self.azimuth.to_radians(), self.elevation.to_radians());
        DVec3::new(azimuth.sin() * elevation.cos(), elevation.sin(), -azimuth.cos() * elevation.cos())
    }

    /// The eye opens at dusk and narrows at noon, so that neither is lost to black or to glare.
    fn adaptation(&self) -> f64 {
        (0.45 + 1.5 * self.direction().y.max(0.0)).recip()
    }

    /// The light that reaches the ground.
    pub fn radiance(&self) -> Vec3 {
        let light = DVec3::from(self.colour) * self.intensity;
        let air_mass = 1.0 / (self.direction().y.max(0.0) + 0.045);
        let through_air =
            (DVec3::new(-0.022, -0.075, -0.17) * (air_mass - 1.0)).exp() * (self.elevation / 2.0 + 1.0).clamp(0.0, 1.0);
        (if self.atmosphere { light * through_air * self.adaptation() } else { light }).as_vec3()
    }

    /// What the time of day does to the ambient light.
    pub fn daylight(&self) -> Vec3 {
        let day = crate::base::smoothstep(-14.0, 14.0, self.elevation as f32);
        if self.atmosphere {
            Vec3::new(1.15, 0.95, 1.0).lerp(Vec3::ONE, day) * (0.08 + 0.92 * day) * self.adaptation() as f32
        } else {
            Vec3::ONE
        }
    }
}

settings! {
    /// Sets the ambient light. What is left out stays.
    pub struct Ambient {
        on: bool = true,
        #[schemars(inner(range(min = -1000, max = 1000)), extend("format" = "colour"))]
        colour: [f64; 3] = [0.6, 0.75, 1.0],
        /// Multiplies the colour.
        #[schemars(range(min = -1000, max = 1000), extend("x-soft" = [0, 2]))]
        intensity: f64 = 0.55,
    }
}

settings! {
    /// Sets how the ground answers light. Textures multiply `ambient` and `diffuse`. What is left out stays.
    pub struct Surface {
        /// The share of the ambient light that it gives back.
        #[schemars(inner(range(min = 0, max = 1000)), extend("format" = "colour"))]
        ambient: [f64; 3] = [1.0; 3],
        /// The share of direct light that it scatters.
        #[schemars(inner(range(min = 0, max = 1000)), extend("format" = "colour"))]
        diffuse: [f64; 3] = [1.0; 3],
        /// The colour of its highlights.
        #[schemars(inner(range(min = 0, max = 1000)), extend("format" = "colour"))]
        specular: [f64; 3] = [0.012; 3],
        /// The light that it gives off itself.
        #[schemars(inner(range(min = 0, max = 1000)), extend("format" = "colour"))]
        emissive: [f64; 3] = [0.0; 3],
        /// The specular exponent. A higher one makes highlights smaller.
        #[schemars(range(min = 1, max = 1000), extend("x-soft" = [1, 200]))]
        shininess: f64 = 14.0,
    }
}

choice! {
    pub enum LightKind {
        Point,
        Spot,
        Directional,
    }
}

settings! {
    /// Adds a light, or changes the one of this name. What is left out stays.
    #[schemars(extend("required" = ["name"]))]
    pub struct Light {
        kind: LightKind = LightKind::Point,
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Light".into(),
        on: bool = true,
        /// Its `[x, y, z]`.
        #[schemars(inner(range(min = -1e9, max = 1e9)), extend("x-unit" = "m", "x-for" = ["point", "spot"]))]
        position: [f64; 3] = [0.0, 50.0, 0.0],
        /// The way that the light travels.
        #[schemars(inner(range(min = -1e9, max = 1e9)), extend("x-for" = ["spot", "directional"]))]
        direction: [f64; 3] = [0.0, -1.0, 0.0],
        /// The colour of its light.
        #[schemars(inner(range(min = -1000, max = 1000)), extend("format" = "colour"))]
        diffuse: [f64; 3] = [1.0, 0.8, 0.55],
        /// The colour of its highlights.
        #[schemars(inner(range(min = -1000, max = 1000)), extend("format" = "colour"))]
        specular: [f64; 3] = [1.0; 3],
        /// Multiplies both colours.
        #[schemars(range(min = -1e6, max = 1e6), extend("x-soft" = [0, 20]))]
        intensity: f64 = 1.0,
        /// Beyond this it gives no light.
        #[schemars(range(min = 0, max = 1e9), extend("x-soft" = [1, 20000], "x-unit" = "m", "x-for" = ["point", "spot"]))]
        range: f64 = 500.0,
        /// The light is divided by a0 + a1 d + a2 d².
        #[schemars(inner(range(min = 0, max = 1e9)), extend("x-for" = ["point", "spot"]))]
        attenuation: [f64; 3] = [1.0, 0.0, 0.0],
        /// The half-angle of full light.
        #[schemars(range(min = 0, max = 180), extend("x-soft" = [0, 90], "x-unit" = "°", "x-for" = ["spot"]))]
        inner: f64 = 20.0,
        /// The half-angle beyond which there is none.
        #[schemars(range(min = 0, max = 180), extend("x-soft" = [0, 90], "x-unit" = "°", "x-for" = ["spot"]))]
        outer: f64 = 35.0,
        /// The exponent of the fade from the inner angle to the outer.
        #[schemars(range(min = 0.01, max = 100), extend("x-soft" = [0.1, 8], "x-for" = ["spot"]))]
        falloff: f64 = 1.0,
    }
}

settings! {
    /// Sets the sky and the air. What is left out stays.
    pub struct Sky {
        /// How much distant ground fades into the air. At 0 the air is clear.
        #[schemars(range(min = 0, max = 20), extend("x-soft" = [0, 4]))]
        haze: f64 = 1.0,
        /// None for a sky that follows the sun; one panorama; or six faces: east, west, up, down, north, south.
        #[schemars(length(max = 6), extend("x-hidden" = true))]
        images: Vec<String> = Vec::new(),
    }
}

settings! {
    /// Sets the sea, and how all water looks. What is left out stays.
    pub struct Water {
        /// Whether there is a sea.
        on: bool = false,
        /// The height of the sea. It covers all lower ground, and erosion ends there.
        #[schemars(range(min = -1e9, max = 1e9), extend("x-unit" = "m", "format" = "height"))]
        level: f64 = 0.0,
        /// The colour of deep water.
        #[schemars(inner(range(min = 0, max = 1)), extend("format" = "colour"))]
        colour: [f64; 3] = [0.004, 0.036, 0.066],
        /// The depth at which the bed is mostly hidden.
        #[schemars(range(min = 0.01, max = 1e5), extend("x-soft" = [0.5, 200], "x-unit" = "m"))]
        clarity: f64 = 14.0,
        /// The colour of deep lakes and rivers.
        #[schemars(inner(range(min = 0, max = 1)), extend("format" = "colour"))]
        fresh_colour: [f64; 3] = [0.006, 0.036, 0.046],
        /// The depth at which a lake's or a river's bed is mostly hidden.
        #[schemars(range(min = 0.01, max = 1e5), extend("x-soft" = [0.2, 50], "x-unit" = "m"))]
        fresh_clarity: f64 = 2.5,
    }
}
