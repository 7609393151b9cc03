//! What a stroke is made of.

use crate::base::{greater, lesser, smoothstep};
use crate::landform::Blend;
use crate::{choice, settings};

choice! {
    pub enum Brush {
        /// Adds `strength` metres.
        Raise,
        /// Takes away `strength` metres.
        Lower,
        /// Draws heights to their mean under the brush.
        Smooth,
        /// Pushes heights away from their mean.
        Extrude,
        /// Removes forms that are small beside the brush.
        Blur,
        Sharpen,
        /// Levels to where the stroke began.
        Flatten,
        /// Levels to `height`.
        SetHeight,
        /// An even slope from the first point to the last.
        Ramp,
        Terrace,
        /// Adds bumps of `strength` metres.
        Noise,
        /// Copies the relief around `source`.
        Clone,
        /// Presses in a heightmap, `strength` metres high.
        Stamp,
        /// Cuts gullies.
        Erode,
        /// Takes away what the active layer holds.
        Erase,
        /// Cuts the ground away, or with a negative strength puts it back.
        Hole,
        /// Protects the ground from other edits.
        Mask,
        /// Paints `material` over the rules, or with a negative strength erases paint.
        Paint,
        /// Plants the kind `scatter` whatever its rules say, or with a negative strength erases it.
        Plant,
    }
}

impl Brush {
    /// Whether its strength is in metres. Otherwise it is a share, from -1 to 1.
    pub fn is_metric(self) -> bool {
        matches!(self, Self::Raise | Self::Lower | Self::Noise | Self::Stamp)
    }

    /// Whether it writes heights, and not a channel.
    pub fn sculpts(self) -> bool {
        !matches!(self, Self::Hole | Self::Mask | Self::Paint | Self::Plant)
    }

    /// The strength that feels like `feel`, from 0 to 1, so that one setting suits every brush and every scale.
    pub fn strength_for(self, feel: f64, radius: f64) -> f64 {
        match self {
            Self::Raise | Self::Lower | Self::Noise => feel * radius * 0.04,
            Self::Stamp => feel * radius * 1.5,
            Self::Extrude => feel * 0.06,
            Self::Smooth => feel * 0.3,
            Self::Ramp | Self::Hole => 1.0,
            _ => feel,
        }
    }
}

choice! {
    /// How a dab fades from its centre to its rim.
    pub enum Falloff {
        Cosine,
        /// A bell with no crease at the rim.
        Smooth,
        Linear,
        /// A spike.
        Sharp,
        /// A dome.
        Sphere,
        /// Full over the inner half.
        Plateau,
        Constant,
    }
}

impl Falloff {
    /// The weight where the squared distance is `q` of the squared radius.
    #[inline(always)]
    pub fn weight(self, q: f32) -> f32 {
        match self {
            // cos(π/2 √q), within 3e-7.
            Self::Cosine => (1.0 - q) * (1.0 + q * (-0.233_698_5 + q * (0.019_952_5 - q * 0.000_858_3))),
            Self::Smooth => (1.0 - q) * (1.0 - q) * (1.0 - q),
            Self::Linear => 1.0 - q.sqrt(),
            Self::Sharp => (1.0 - q.sqrt()) * (1.0 - q.sqrt()),
            Self::Sphere => greater(1.0 - q, 0.0).sqrt(),
            Self::Plateau => smoothstep(1.0, 0.5, lesser(q, 1.0).sqrt()),
            Self::Constant => 1.0,
        }
    }
}

choice! {
    pub enum FlattenMode {
        Both,
        /// Only fills.
        Raise,
        /// Only cuts.
        Lower,
        /// Keeps the slope where the stroke began.
        Slope,
    }
}

choice! {
    /// Repeats each dab across the terrain's centre lines.
    pub enum Symmetry {
        None,
        /// East mirrors west.
        X,
        /// North mirrors south.
        Z,
        Both,
    }
}

choice! {
    /// What a pen's pressure scales.
    pub enum PressureUse {
        Strength,
        Size,
        Both,
    }
}

settings! {
    /// Drags a brush along a path. It is one undo step.
    #[schemars(extend("required" = ["brush", "radius", "strength", "points"], "x-switch" = "brush"))]
    pub struct Stroke {
        #[schemars(extend("x-hidden" = true))]
        brush: Brush = Brush::Raise,
        /// In metres.
        #[schemars(extend("exclusiveMinimum" = 0, "x-hidden" = true))]
        radius: f64 = 10.0,
        /// Metres for `raise`, `lower`, `noise` and `stamp`, and from -1 to 1 for the rest.
        #[schemars(range(min = -1e30, max = 1e30), extend("x-hidden" = true))]
        strength: f64 = 1.0,
        /// Each is `[x, z]` or `[x, z, pressure]`.
        #[schemars(length(min = 1), inner(length(min = 2, max = 3)), extend("x-hidden" = true))]
        points: Vec<Vec<f64>> = Vec::new(),
        /// Where the pointer rested: each is the index of a point, and how many more dabs fall there.
        #[schemars(extend("x-hidden" = true))]
        holds: Vec<[usize; 2]> = Vec::new(),
        /// Which way it may move the ground.
        #[schemars(extend("x-for" = ["flatten"]))]
        mode: FlattenMode = FlattenMode::Both,
        /// The level to reach, or a stamp's base. By default it is the height where the stroke begins.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "format" = "height", "x-for" = ["set-height"]))]
        height: Option<f64> = None,
        /// The height of a step. The default is a fifth of the radius.
        #[schemars(range(min = 1e-4, max = 1e5), extend("x-soft" = [0.5, 500], "x-unit" = "m", "x-for" = ["terrace"]))]
        step: Option<f64> = None,
        /// The size of the bumps. The default is half the radius.
        #[schemars(range(min = 1e-3, max = 1e9), extend("x-soft" = [1, 2000], "x-unit" = "m", "x-for" = ["noise"]))]
        wavelength: Option<f64> = None,
        /// The `[x, z]` that is copied to the first point.
        #[schemars(extend("x-hidden" = true, "x-for" = ["clone"]))]
        source: Option<[f64; 2]> = None,
        /// A built-in stamp's name, or the path of a heightmap.
        #[schemars(extend("x-hidden" = true, "x-for" = ["stamp"]))]
        stamp: String = "mountain".into(),
        /// A built-in shape's name, or the path of an image. The brush works where that is light.
        #[schemars(extend("x-hidden" = true))]
        shape: Option<String> = None,
        /// Of the shape or the stamp: clockwise, seen from above.
        #[schemars(range(min = -360, max = 360), extend("x-soft" = [-180, 180], "x-unit" = "°"))]
        rotation: f64 = 0.0,
        /// Turns the shape or the stamp with the stroke, so that its top leads.
        follow: bool = false,
        #[schemars(extend("x-for" = ["stamp"]))]
        blend: Blend = Blend::Add,
        /// The name of the material. Erasing needs none.
        #[schemars(extend("x-hidden" = true, "x-for" = ["paint"]))]
        material: Option<String> = None,
        /// The name of the kind of plant or rock.
        #[schemars(extend("x-hidden" = true, "x-for" = ["plant"]))]
        scatter: Option<String> = None,
        /// Paints what this layer's `painted` rule reads, and not the mask that protects.
        #[schemars(extend("x-hidden" = true, "x-for" = ["mask"]))]
        layer: Option<String> = None,
        falloff: Falloff = Falloff::Cosine,
        /// A falloff of your own: points `[distance, weight]`, each from 0 to 1, in rising order of distance.
        #[schemars(length(min = 2, max = 256), inner(inner(range(min = 0, max = 1))), extend("x-hidden" = true))]
        curve: Option<Vec<[f64; 2]>> = None,
        pressure: PressureUse = PressureUse::Strength,
        /// The distance between dabs, in radii. 0 puts exactly one dab on each point.
        #[schemars(range(min = 0, max = 1000), extend("x-soft" = [0.02, 2]))]
        spacing: f64 = 0.2,
        /// How far dabs scatter, in radii.
        #[schemars(range(min = 0, max = 10), extend("x-soft" = [0, 2]))]
        jitter: f64 = 0.0,
        /// The brush trails the pointer on a string this many radii long.
        #[schemars(range(min = 0, max = 10), extend("x-soft" = [0, 2]))]
        stabiliser: f64 = 0.0,
        symmetry: Symmetry = Symmetry::None,
        /// Another seed gives another pattern.
        #[schemars(extend("x-for" = ["noise", "erode"]))]
        seed: u64 = 1,
    }
}
