//! Colour ramps, which recolour the ground along any rule's values and keep its textures' detail.

mod palette;

pub use palette::{Palette, Stop, stops_of};

use super::weights::Weights;
use super::{Look, Overlay, Scene, Shading};
use crate::landform::rules::{Places, Rule, RuleSource, Selector};
use crate::settings;
use crate::terrain::{Field, Grid};
use glam::DVec3;

pub const MAX_RAMPS: usize = 4;
pub const MAX_STOPS: usize = 64;

settings! {
    /// Adds a colour ramp, or changes the one of this name. What is left out stays.
    #[schemars(extend("required" = ["name"]))]
    pub struct ColourRamp {
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Colours".into(),
        /// What drives it. Each rule runs from 0 at its `low` to 1 at its `high`, and the ramp follows their mean.
        #[schemars(length(min = 1, max = 16), extend("x-hidden" = true))]
        along: Vec<Rule> = vec![Rule::default()],
        /// Each is a place from 0 to 1, then linear red, green and blue.
        #[schemars(length(min = 1, max = MAX_STOPS), inner(inner(range(min = 0, max = 1))), extend("x-hidden" = true))]
        colours: Vec<Stop> = Palette::default().stops(),
        /// Replaces the `colours` with a ready-made set.
        #[schemars(extend("x-hidden" = true))]
        #[serde(skip_serializing_if = "Option::is_none")]
        palette: Option<Palette> = None,
        /// Replaces the `colours` with those of the image at this path.
        #[schemars(extend("x-hidden" = true))]
        #[serde(skip_serializing_if = "Option::is_none")]
        photograph: Option<String> = None,
        /// How much of the materials' colour it replaces.
        #[schemars(range(min = 0, max = 1))]
        opacity: f64 = 0.85,
        /// How many times it runs through its colours and back, as beds of rock do.
        #[schemars(range(min = 1, max = 16))]
        repeats: f64 = 1.0,
        /// How far patches and the textures' own relief shift the colours.
        #[schemars(range(min = 0, max = 1))]
        mottling: f64 = 0.3,
        /// Where it applies.
        #[serde(rename = "where")]
        #[schemars(length(max = 256), extend("x-hidden" = true))]
        rules: Vec<Rule> = Vec::new(),
    }
}

/// The colour at a place among stops that are in order.
pub fn colour_at(stops: &[Stop], place: f64) -> DVec3 {
    let next = stops.partition_point(|stop| stop[0] <= place);
    let [from, to] = [next.saturating_sub(1), next.min(stops.len() - 1)].map(|index| stops[index]);
    let share = if to[0] > from[0] { (place - from[0]) / (to[0] - from[0]) } else { 0.0 };
    DVec3::from_slice(&from[1..]).lerp(DVec3::from_slice(&to[1..]), share)
}

impl ColourRamp {
    /// Gives each rule that drives it the limits that it lacks. `heights` are the land's lowest and highest.
    pub fn fill_limits(&mut self, grid: &Grid, heights @ [low, high]: [f64; 2]) {
        for rule in &mut self.along {
            let [least, most] = match rule.by {
                RuleSource::Height => heights,
                RuleSource::Slope => [0.0, 60.0],
                RuleSource::Aspect => [0.0, 360.0],
                RuleSource::Curvature => [-0.15, 0.15].map(|end| end / grid.cell().max_element()),
                RuleSource::Flow => [1.0, 3000.0].map(|cells| cells * grid.cell().element_product()),
                RuleSource::Wear => [0.0, (high - low) / 8.0],
                RuleSource::Deposit => [0.0, (high - low) / 100.0],
                RuleSource::Water => [-10.0, 0.0],
                RuleSource::Shape => [0.0, grid.extent().min_element() / 10.0],
                RuleSource::Strata
                | RuleSource::Noise
                | RuleSource::Gradient
                | RuleSource::File
                | RuleSource::Painted
                | RuleSource::Layer
                | RuleSource::Material => [0.0, 1.0],
            };
            let low = *rule.low.get_or_insert(least.min(rule.high.unwrap_or(least)));
            rule.high.get_or_insert(most.max(low));
        }
    }
}

/// A snapshot of where each ramp stands and applies, which can tell where that may differ from an earlier one's.
#[derive(Clone)]
pub struct Ramps {
    /// What drives each, and where it applies.
    selectors: Vec<[Selector; 2]>,
    /// Only if a rule reads a material.
    weights: Option<Weights>,
    /// Where roads have a material, which no ramp recolours.
    beds: Vec<Field>,
}

impl Ramps {
    /// The rules of each ramp that `scene` shows. Those of the view's own overlay take the first one's place.
    pub fn shown<'a>(scene: &Scene<'a>) -> Vec<[&'a [Rule]; 2]> {
        let Look { ramps, texturing, .. } = scene.look;
        match scene.view.overlay {
            Overlay::Rules if !scene.view.rules.is_empty() => vec![[&[], &scene.view.rules]],
            Overlay::None if scene.view.shading == Shading::Textured && texturing.drape.is_none() => {
                ramps.iter().map(|ramp| [&ramp.along[..], &ramp.rules]).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn new(scene: &Scene) -> Self {
        let shown = Self::shown(scene);
        let reads_a_material = shown.as_flattened().iter().copied().flatten().any(|rule| rule.material().is_some());
        Self {
            selectors: shown
                .iter()
                .map(|both| both.map(|rules| scene.look.selector(rules, scene.terrain, None)))
                .collect(),
            weights: reads_a_material.then(|| Weights::new(scene.terrain, scene.look)),
            beds: match scene.view.overlay {
                Overlay::None => scene.terrain.beds.iter().map(|bed| bed.coverage.clone()).collect(),
                _ => Vec::new(),
            },
        }
    }

    pub fn is_like(&self, old: &Self) -> bool {
        let mut pairs = self.selectors.as_flattened().iter().zip(old.selectors.as_flattened());
        self.selectors.len() == old.selectors.len()
            && self.beds.len() == old.beds.len()
            && pairs.all(|(new, old)| new.is_like(old))
            && self.weights.iter().zip(&old.weights).all(|(new, old)| new.is_like(old))
    }

    pub fn fields(&self) -> Vec<(&Field, usize)> {
        let own = self.selectors.as_flattened().iter().flat_map(Selector::fields);
        own.chain(self.beds.iter().map(|bed| (bed, 1))).chain(self.weights.iter().flat_map(Weights::fields)).collect()
    }

    /// For each ramp its place from 0 to 1, and then for each its share.
    pub fn at(&self, places: &Places) -> [Vec<Vec<f32>>; 2] {
        let weights = self.weights.as_ref().map_or(Vec::new(), |weights| weights.at(places));
        let mut shares: Vec<Vec<f32>> =
            self.selectors.iter().map(|[_, within]| within.shares(places, &weights)).collect();
        for paved in self.beds.iter().filter(|bed| !places.are_all_zero(bed, 0)).map(|bed| places.read_filtered(bed)) {
            shares
                .iter_mut()
                .flat_map(|shares| shares.iter_mut().zip(&paved))
                .for_each(|(share, paved)| *share *= 1.0 - paved);
        }
        [self.selectors.iter().map(|[along, _]| along.progress(places, &weights)).collect(), shares]
    }
}
