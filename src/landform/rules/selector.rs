//! Rules, with all that they read.

use super::{Combine, Places, Rule, RuleSource};
use crate::base::{fold, greater, lerp, lesser, saturated, vectorised};
use crate::landform::Frame;
use crate::landform::noise::{Octaves, Points};
use crate::terrain::{Channel, Field, Grid, Share, TILE, Terrain, WET, Water};
use anyhow::Result;
use glam::DVec2;
use std::collections::BTreeMap;
use std::mem::discriminant;

const NOISE_OCTAVES: u32 = 6;
/// Spreads the noise's usual values over 0 to 1.
const NOISE_CONTRAST: f32 = 0.9;

/// What rules read of the layer, the material or the scatter that has them.
pub struct Owner<'a> {
    pub frame: Frame,
    /// By their paths.
    pub images: &'a BTreeMap<String, Field>,
    pub painted: Option<&'a Field>,
    /// The names of the materials, in the order of their weights.
    pub materials: &'a [&'a str],
}

#[derive(Clone)]
enum Input {
    /// Only the place.
    Nothing,
    Field(Field),
    Share(Share),
    /// With the ground under it.
    Water(Water, Field),
    Image(Field),
    Material(usize),
}

/// A snapshot, which can tell where its shares may differ from an earlier one's.
#[derive(Clone, Default)]
pub struct Selector {
    /// Each has its limits and its frame worked out.
    rules: Vec<(Rule, Input)>,
}

impl Selector {
    pub fn new(rules: &[Rule], terrain: &Terrain, owner: &Owner) -> Self {
        let bound = |rule: &Rule| {
            let limited = rule.limited(terrain.grid(), terrain.surface());
            let input = Input::of(rule, terrain, owner).unwrap_or_else(|| Input::Field(terrain.grid().zeros()));
            (Rule { frame: rule.frame.or(Some(owner.frame)), ..limited }, input)
        };
        Self { rules: rules.iter().map(bound).collect() }
    }

    /// The same rules over `terrain`, on another grid. `resampled` brings there what they read beside its ground.
    pub fn on(&self, terrain: &Terrain, resampled: impl Fn(&Field) -> Result<Field>) -> Result<Self> {
        let mut moved = self.clone();
        for (rule, input) in &mut moved.rules {
            match input {
                Input::Field(field) if rule.by.reads_the_surface() => *field = terrain.surface().clone(),
                Input::Field(field) => *field = resampled(field)?,
                Input::Share(share) => *share.field_mut() = resampled(share.field_mut())?,
                Input::Water(..) => *input = Input::Water(terrain.water(), terrain.surface().clone()),
                Input::Nothing | Input::Image(_) | Input::Material(_) => {}
            }
        }
        Ok(moved)
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|(rule, _)| rule)
    }

    /// Whether its shares can differ from `old`'s only around where its [`Selector::fields`] do.
    pub fn is_like(&self, old: &Self) -> bool {
        let is_same = |(new, old): (&(Rule, Input), &(Rule, Input))| new.0 == old.0 && new.1.is_like(&old.1);
        self.rules.len() == old.rules.len() && self.rules.iter().zip(&old.rules).all(is_same)
    }

    /// What it reads on the grid, each with how many vertices away.
    pub fn fields(&self) -> impl Iterator<Item = (&Field, usize)> {
        self.rules.iter().flat_map(|(rule, input)| input.fields().into_iter().map(|field| (field, rule.by.halo())))
    }

    /// The mean of how far each rule's values are from its `low` to its `high`. Flow goes by its logarithm.
    pub fn progress(&self, places: &Places, weights: &[Vec<f32>]) -> Vec<f32> {
        let mut means = vec![0.0; places.count()];
        for (rule, input) in &self.rules {
            let measured = |value: f32| match rule.by {
                RuleSource::Flow => greater(value, 1e-6).ln(),
                RuleSource::Aspect => value.rem_euclid(360.0),
                _ => value,
            };
            let [low, high] = [rule.low.unwrap_or(0.0) as f32, rule.high.unwrap_or(1.0) as f32];
            let [low, high] = if rule.by == RuleSource::Aspect { [low, high] } else { [low, high].map(measured) };
            for (mean, value) in means.iter_mut().zip(values(rule, input, places, weights)) {
                let share = saturated((measured(value) - low) / (high - low));
                *mean += (if rule.invert { 1.0 - share } else { share }) / self.rules.len() as f32;
            }
        }
        means
    }

    /// `weights` are the materials' at the same places, if a rule reads any.
    pub fn shares(&self, places: &Places, weights: &[Vec<f32>]) -> Vec<f32> {
        let mut shares = vec![1.0; places.count()];
        for (rule, input) in &self.rules {
            let mut own = values(rule, input, places, weights);
            vectorised(
                #[inline(always)]
                || {
                    rule.select(&mut own);
                    for (share, own) in shares.iter_mut().zip(&own) {
                        let combined = match rule.combine {
                            Combine::Multiply => *share * own,
                            Combine::Add => *share + own,
                            Combine::Subtract => *share - own,
                            Combine::Min => lesser(*share, *own),
                            Combine::Max => greater(*share, *own),
                        };
                        *share = saturated(combined);
                    }
                },
            );
        }
        shares
    }
}

impl Input {
    /// None where what it names is not there, and so is zero.
    fn of(rule: &Rule, terrain: &Terrain, owner: &Owner) -> Option<Self> {
        let channel = |channel: Channel| terrain.channel(channel).cloned().map(Self::Field);
        match rule.by {
            RuleSource::Height | RuleSource::Slope | RuleSource::Curvature | RuleSource::Aspect => {
                Some(Self::Field(terrain.surface().clone()))
            }
            RuleSource::Flow => channel(Channel::Flow),
            RuleSource::Wear => channel(Channel::Wear),
            RuleSource::Deposit => channel(Channel::Deposit),
            RuleSource::Strata => channel(Channel::Strata),
            RuleSource::Water => Some(Self::Water(terrain.water(), terrain.surface().clone())),
            RuleSource::File => owner.images.get(rule.file()?).cloned().map(Self::Image),
            RuleSource::Painted => owner.painted.cloned().map(Self::Field),
            RuleSource::Layer => Some(Self::Share(terrain.trace(rule.layer()?)?.share.clone())),
            RuleSource::Material => {
                owner.materials.iter().position(|name| Some(*name) == rule.material()).map(Self::Material)
            }
            RuleSource::Noise | RuleSource::Shape | RuleSource::Gradient => Some(Self::Nothing),
        }
    }

    fn is_like(&self, old: &Self) -> bool {
        match (self, old) {
            (Self::Share(new), Self::Share(old)) => discriminant(new) == discriminant(old),
            (Self::Water(new, _), Self::Water(old, _)) => new.sea == old.sea,
            (Self::Image(new), Self::Image(old)) => new == old,
            (Self::Material(new), Self::Material(old)) => new == old,
            _ => discriminant(self) == discriminant(old),
        }
    }

    fn fields(&self) -> Vec<&Field> {
        match self {
            Self::Field(field) | Self::Share(Share::Values(field) | Share::Nonzero(field) | Share::Wet(field)) => {
                vec![field]
            }
            Self::Water(water, ground) => vec![ground, &water.level, &water.shore],
            Self::Nothing | Self::Image(_) | Self::Material(_) => Vec::new(),
        }
    }
}

impl Places<'_> {
    pub fn share(&self, share: &Share) -> Vec<f32> {
        match share {
            Share::Values(field) => self.read(field),
            Share::Nonzero(heights) => self.combine([heights], |[height]| f32::from(height != 0.0)),
            Share::Wet(shore) => self.combine([shore], |[shore]| f32::from(shore >= WET)),
        }
    }

    /// [`Water::depth`] at each.
    pub fn depths(&self, water: &Water, ground: &Field) -> Vec<f32> {
        self.combine(
            [ground, &water.level, &water.shore],
            #[inline(always)]
            |values| Water::depth(water.sea, values),
        )
    }
}

fn values(rule: &Rule, input: &Input, places: &Places, weights: &[Vec<f32>]) -> Vec<f32> {
    let frame = rule.frame.unwrap_or(Frame::of(places.grid));
    match (rule.by, input) {
        (RuleSource::Slope, Input::Field(ground)) => places.derive(
            ground,
            #[inline(always)]
            |at| at.slope(),
        ),
        (RuleSource::Curvature, Input::Field(ground)) => places.derive(
            ground,
            #[inline(always)]
            |at| at.curvature,
        ),
        (RuleSource::Aspect, Input::Field(ground)) => {
            places.derive(ground, |at| (-at.east).atan2(at.south + 0.0).to_degrees())
        }
        (_, Input::Field(field)) => places.read(field),
        (_, Input::Share(share)) => places.share(share),
        (_, Input::Water(water, ground)) => places.depths(water, ground),
        (_, Input::Material(index)) => weights.get(*index).cloned().unwrap_or_else(|| vec![0.0; places.count()]),
        (_, Input::Image(image)) => {
            let (back, last) = (frame.back(), Grid::metric(image.columns(), image.rows()).last());
            places.map(|at| bilinear(image, (back.transform_point2(at) / frame.extent() + 0.5) * last))
        }
        (RuleSource::Gradient, Input::Nothing) => {
            let from = DVec2::from(rule.outline[0]);
            let along = DVec2::from(rule.outline[1]) - from;
            places.map(|at| saturated(((at - from).dot(along) / along.length_squared()) as f32))
        }
        (RuleSource::Shape, Input::Nothing) => places.depths_in(&rule.outline),
        (_, Input::Nothing) => noise(rule, &frame, places),
    }
}

fn noise(rule: &Rule, frame: &Frame, places: &Places) -> Vec<f32> {
    let wavelength = rule.wavelength.unwrap_or(frame.extent().max_element() / 8.0);
    let octaves = Octaves { count: NOISE_OCTAVES, gain: 0.5, seed: fold(rule.seed) };
    let back = frame.back();
    let mut values = Vec::with_capacity(places.count());
    for run in places.map(|at| (back.transform_point2(at) / wavelength).as_vec2()).chunks(TILE) {
        let mut points = Points { x: [0.0; TILE], z: [0.0; TILE] };
        for (c, at) in run.iter().enumerate() {
            points.x[c] = at.x;
            points.z[c] = at.y;
        }
        let row = vectorised(
            #[inline(always)]
            || points.fbm(octaves),
        );
        values.extend(row[..run.len()].iter().map(|value| saturated(0.5 + NOISE_CONTRAST * value)));
    }
    values
}

fn bilinear(image: &Field, at: DVec2) -> f32 {
    let last = Grid::metric(image.columns(), image.rows()).last();
    let at = at.clamp(DVec2::ZERO, last);
    let corner = at.floor().min(last - 1.0);
    let (c, r, part) = (corner.x as usize, corner.y as usize, (at - corner).as_vec2());
    let across = |r: usize| lerp(image.get(c, r), image.get(c + 1, r), part.x);
    lerp(across(r), across(r + 1), part.y)
}
