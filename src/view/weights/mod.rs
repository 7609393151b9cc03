//! How much of the ground each material covers. The viewport, scattering and exports all ask here.
//!
//! Bands come first. Materials with rules are laid over them in their order, then paint, and last the roads' beds.

mod bands;

pub use bands::{sediment, wetness};

use super::Look;
use crate::base::{ROUNDER, greater, smoothstep, vectorised};
use crate::landform::rules::{Places, Selector};
use crate::terrain::{Channel, Field, Terrain, Water};
use bands::{Bands, Ground};

/// The depth in metres by which plants have given way.
const DROWNED: f32 = 0.4;

/// A snapshot, which can tell where its weights may differ from an earlier one's.
#[derive(Clone)]
pub struct Weights {
    bands: Bands,
    ground: Ground,
    ruled: Vec<Laid<Selector>>,
    drowning: Option<Drowning>,
    /// One for each material, so that its first paint is a change like any other. One with none has no strength.
    paint: Vec<Laid<Field>>,
    beds: Vec<Laid<Field>>,
}

/// A material that lies over others, where something says.
#[derive(Clone)]
struct Laid<T> {
    material: usize,
    strength: f32,
    place: T,
}

#[derive(Clone)]
struct Drowning {
    water: Water,
    living: Vec<usize>,
    /// The material that takes their place.
    silt: usize,
}

impl Weights {
    pub fn new(terrain: &Terrain, look: &Look) -> Self {
        let materials = || look.materials.iter().enumerate();
        let paint = |material: usize| terrain.channel(Channel::Paint(material));
        let ruled = materials().filter(|(_, own)| !own.rules.is_empty()).map(|(material, own)| Laid {
            material,
            strength: own.weight.min(1.0) as f32,
            place: look.selector(&own.rules, terrain, paint(material)),
        });
        let beds = terrain.beds.iter().filter_map(|bed| {
            let material = materials().position(|(_, own)| own.name == bed.material)?;
            Some(Laid { material, strength: bed.opacity, place: bed.coverage.clone() })
        });
        Self {
            bands: Bands::new(&look.materials, &look.texturing),
            ground: Ground {
                heights: terrain.surface().clone(),
                flow: terrain.channel_or_zeros(Channel::Flow),
                wear: terrain.channel_or_zeros(Channel::Wear),
                deposit: terrain.channel_or_zeros(Channel::Deposit),
            },
            ruled: ruled.collect(),
            drowning: Drowning::new(terrain, look),
            paint: materials()
                .map(|(material, _)| Laid {
                    material,
                    strength: paint(material).is_some().into(),
                    place: terrain.channel_or_zeros(Channel::Paint(material)),
                })
                .collect(),
            beds: beds.collect(),
        }
    }

    /// Whether its weights can differ from `old`'s only around where its [`Weights::fields`] do.
    pub fn is_like(&self, old: &Self) -> bool {
        fn are_alike<T>(new: &[Laid<T>], old: &[Laid<T>], is_like: impl Fn(&T, &T) -> bool) -> bool {
            let is_same = |(new, old): (&Laid<T>, &Laid<T>)| {
                new.material == old.material && new.strength == old.strength && is_like(&new.place, &old.place)
            };
            new.len() == old.len() && new.iter().zip(old).all(is_same)
        }
        let drowning =
            |weights: &Self| weights.drowning.as_ref().map(|own| (own.water.sea, own.living.clone(), own.silt));
        self.bands == old.bands
            && drowning(self) == drowning(old)
            && are_alike(&self.ruled, &old.ruled, Selector::is_like)
            && are_alike(&self.beds, &old.beds, |_, _| true)
    }

    /// What it reads, each with how many vertices away.
    pub fn fields(&self) -> Vec<(&Field, usize)> {
        let Ground { heights, flow, wear, deposit } = &self.ground;
        let water = self.drowning.iter().flat_map(|own| [&own.water.level, &own.water.shore]);
        let filtered = self.paint.iter().chain(&self.beds).map(|laid| (&laid.place, 1));
        let plain = [flow, wear, deposit].into_iter().chain(water).map(|field| (field, 0));
        let halo = self.bands.halo(heights.columns().max(heights.rows())).max(1);
        plain
            .chain(filtered)
            .chain([(heights, halo)])
            .chain(self.ruled.iter().flat_map(|laid| laid.place.fields()))
            .collect()
    }

    /// For each material, its weight at each place. They sum to 1.
    pub fn at(&self, places: &Places) -> Vec<Vec<f32>> {
        let mut weights = self.bands.weights(&self.ground, places);
        for laid in &self.ruled {
            let shares = laid.place.shares(places, &weights);
            laid.cover(&mut weights, &shares);
        }
        if let Some(drowning) = &self.drowning {
            drowning.drown(&mut weights, &places.depths(&drowning.water, &self.ground.heights));
        }
        let paint: Vec<&Laid<Field>> =
            self.paint.iter().filter(|laid| laid.strength > 0.0 && !places.are_all_zero(&laid.place, 0)).collect();
        if !paint.is_empty() {
            let shares: Vec<Vec<f32>> = paint.iter().map(|laid| places.read_filtered(&laid.place)).collect();
            let sums = total(&shares, places.count(), |sum| sum);
            for weights in &mut weights {
                weights.iter_mut().zip(&sums).for_each(|(weight, sum)| *weight *= greater(1.0 - sum, 0.0));
            }
            for (laid, shares) in paint.into_iter().zip(shares) {
                for ((weight, share), sum) in weights[laid.material].iter_mut().zip(shares).zip(&sums) {
                    *weight += share / greater(*sum, 1.0);
                }
            }
        }
        for bed in self.beds.iter().filter(|bed| !places.are_all_zero(&bed.place, 0)) {
            bed.cover(&mut weights, &places.read_filtered(&bed.place));
        }
        weights
    }
}

/// Weights as bytes that sum to exactly 255.
pub fn to_bytes(weights: &[Vec<f32>]) -> Vec<Vec<u8>> {
    let count = weights[0].len();
    let mut bytes = vec![vec![0; count]; weights.len()];
    vectorised(
        #[inline(always)]
        || {
            let scales = total(weights, count, |sum| 255.0 / sum);
            let mut sums = vec![0.0; count];
            // Rounding the running sum hands each material's error on to the next.
            for (bytes, weights) in bytes.iter_mut().zip(weights) {
                for ((byte, weight), (sum, scale)) in bytes.iter_mut().zip(weights).zip(sums.iter_mut().zip(&scales)) {
                    let before = (*sum * scale + ROUNDER).to_bits();
                    *sum += weight;
                    *byte = (*sum * scale + ROUNDER).to_bits().wrapping_sub(before) as u8;
                }
            }
        },
    );
    bytes
}

/// What `finish` makes of the sum at each place.
#[inline(always)]
fn total(weights: &[Vec<f32>], count: usize, finish: impl Fn(f32) -> f32) -> Vec<f32> {
    let mut sums = vec![0.0; count];
    for weights in weights {
        sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
    }
    sums.iter_mut().for_each(|sum| *sum = finish(*sum));
    sums
}

impl<T> Laid<T> {
    fn cover(&self, weights: &mut [Vec<f32>], shares: &[f32]) {
        for (material, weights) in weights.iter_mut().enumerate() {
            let goal = f32::from(material == self.material);
            weights
                .iter_mut()
                .zip(shares)
                .for_each(|(weight, share)| *weight += (goal - *weight) * share * self.strength);
        }
    }
}

impl Drowning {
    fn new(terrain: &Terrain, look: &Look) -> Option<Self> {
        if !look.texturing.rules || (terrain.sea.is_none() && terrain.channel(Channel::Shore).is_none()) {
            return None;
        }
        let (living, dead): (Vec<usize>, Vec<usize>) =
            (0..look.materials.len()).partition(|index| look.materials[*index].is_living());
        let fitness = |index: &usize| {
            ["snow", "rock", "dirt", "sand"]
                .iter()
                .position(|texture| *texture == look.materials[*index].texture)
                .unwrap_or(1)
        };
        let silt = dead.into_iter().rev().max_by_key(fitness)?;
        Some(Self { water: terrain.water(), living, silt })
    }

    fn drown(&self, weights: &mut [Vec<f32>], depths: &[f32]) {
        let shares: Vec<f32> = depths.iter().map(|depth| smoothstep(0.0, DROWNED, *depth)).collect();
        for &living in &self.living {
            let Ok([living, silt]) = weights.get_disjoint_mut([living, self.silt]) else { continue };
            for ((living, silt), share) in living.iter_mut().zip(silt).zip(&shares) {
                *silt += *living * share;
                *living -= *living * share;
            }
        }
    }
}
