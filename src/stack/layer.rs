//! One layer, as the user made it.

use super::{Effect, Pad, Stamp};
use crate::base::schema;
use crate::landform::rules::{Rule, RuleSource};
use crate::landform::{Erode, Filter, Frame, Generate};
use crate::sculpt::{Lake, Rivers, Road};
use crate::settings;
use crate::terrain::Field;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

settings! {
    /// A layer's name and switches.

    pub struct LayerSettings {
        /// The layer.
        #[schemars(length(min = 1, max = 200), extend("x-hidden" = true))]
        name: String = "Base".into(),
        /// How much of the layer reaches the surface.
        #[schemars(range(min = 0, max = 1))]
        opacity: f64 = 1.0,
        #[schemars(extend("x-hidden" = true))]
        visible: bool = true,
        /// A locked layer refuses edits.
        #[schemars(extend("x-hidden" = true))]
        locked: bool = false,
    }
}

/// What a live layer does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipe {
    Generate(Generate),
    Stamp(Stamp),
    Filter(Filter),
    Erode(Erode),
    Pad(Pad),
    Road(Road),
    Lake(Lake),
    Rivers(Rivers),
}

#[derive(Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a stack has few layers, and most are live")]
pub enum Content {
    /// The metres that it adds.
    Sculpt(Field),
    /// While it is frozen it keeps that effect, whatever happens to its recipe and to the ground.
    Live { recipe: Recipe, frozen: Option<Effect> },
}

#[derive(Clone, PartialEq)]
pub struct Layer {
    /// Stays the same through renaming and reordering, so that a save and the evaluator can tell what changed.
    pub id: u32,
    pub settings: LayerSettings,
    pub content: Content,
    /// Where it applies.
    pub rules: Vec<Rule>,
    pub frame: Frame,
    /// What a `painted` rule reads.
    pub painted: Option<Field>,
    /// The files that its rules read, by their paths, and its stamp, under [`Stamp::IMAGE`]. Each has its own size.
    pub images: BTreeMap<String, Field>,
}

impl Recipe {
    /// Its object's name in a script.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Generate(_) => "generate",
            Self::Stamp(_) => "stamp",
            Self::Filter(_) => "filter",
            Self::Erode(_) => "erode",
            Self::Pad(_) => "pad",
            Self::Road(_) => "road",
            Self::Lake(_) => "lake",
            Self::Rivers(_) => "rivers",
        }
    }

    /// Fails if a number is outside its range.
    pub fn check_ranges(&self) -> Result<()> {
        match self {
            Self::Generate(generate) => schema::check(generate),
            Self::Stamp(stamp) => schema::check(stamp),
            Self::Filter(filter) => schema::check(filter),
            Self::Erode(erode) => schema::check(erode),
            Self::Pad(pad) => schema::check(pad),
            Self::Road(road) => schema::check(road),
            Self::Lake(lake) => schema::check(lake),
            Self::Rivers(rivers) => schema::check(rivers),
        }
    }
}

impl Layer {
    pub fn new(id: u32, name: &str, frame: Frame, content: Content) -> Self {
        let settings = LayerSettings { name: name.into(), ..LayerSettings::default() };
        Self { id, settings, content, rules: Vec::new(), frame, painted: None, images: BTreeMap::new() }
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn rename(&mut self, to: &str) {
        self.settings.name = to.into();
        if let Content::Live { recipe: Recipe::Road(road), .. } = &mut self.content {
            road.name = to.into();
        }
    }

    pub fn recipe(&self) -> Option<&Recipe> {
        match &self.content {
            Content::Sculpt(_) => None,
            Content::Live { recipe, .. } => Some(recipe),
        }
    }

    pub fn recipe_mut(&mut self) -> Option<&mut Recipe> {
        if let Content::Live { recipe, .. } = &mut self.content { Some(recipe) } else { None }
    }

    pub fn road(&self) -> Option<&Road> {
        if let Some(Recipe::Road(road)) = self.recipe() { Some(road) } else { None }
    }

    pub fn frozen(&self) -> Option<&Effect> {
        if let Content::Live { frozen, .. } = &self.content { frozen.as_ref() } else { None }
    }

    /// Whether its rules mark hard rock, and leave it to apply everywhere.
    pub fn rules_harden(&self) -> bool {
        !self.rules.is_empty() && matches!(self.recipe(), Some(Recipe::Erode(erode)) if erode.takes_hard_rock())
    }

    /// Whether it only adds its heights, everywhere.
    pub fn is_plain(&self) -> bool {
        matches!(self.content, Content::Sculpt(_)) && self.rules.is_empty()
    }

    /// Whether an evaluation visits it. A hidden plain layer stays in its sum, so that the sum's memory does.
    pub(super) fn takes_part(&self) -> bool {
        self.is_plain() || self.weight() > 0.0
    }

    /// How much of it reaches the surface.
    pub fn weight(&self) -> f32 {
        if self.settings.visible { self.settings.opacity as f32 } else { 0.0 }
    }

    /// About what a copy of it takes. Its fields are shared, and do not count.
    pub fn recipe_bytes(&self) -> usize {
        let points = match self.recipe() {
            Some(Recipe::Road(road)) => {
                road.points.len() * size_of::<(Vec<f64>, [f64; 3])>()
                    + size_of_val(&road.widths[..])
                    + size_of_val(&road.banks[..])
            }
            Some(Recipe::Pad(pad)) => size_of_val(&pad.outline[..]),
            _ => 0,
        };
        size_of::<Self>() + points + self.rules.iter().map(Rule::bytes).sum::<usize>()
    }

    /// Fails if it could not be worked out.
    pub(super) fn check(&self) -> Result<()> {
        match self.recipe() {
            Some(Recipe::Stamp(_)) => ensure!(self.images.contains_key(Stamp::IMAGE), "a stamp's heightmap is missing"),
            Some(Recipe::Filter(filter)) => filter.check()?,
            Some(Recipe::Pad(pad)) => ensure!(pad.outline.len() >= 3, "a pad needs an `outline` of at least 3 points"),
            Some(Recipe::Road(road)) => road.check()?,
            Some(Recipe::Generate(_) | Recipe::Erode(_) | Recipe::Lake(_) | Recipe::Rivers(_)) | None => {}
        }
        ensure!(
            self.frame.is_sound(),
            "the layer `{}` would be stretched or moved too far; bake it first",
            self.name()
        );
        let has = |by: RuleSource| self.rules.iter().any(|rule| rule.by == by);
        ensure!(!has(RuleSource::Painted) || self.painted.is_some(), "a `painted` rule has no mask");
        ensure!(
            !has(RuleSource::Material),
            "materials lie on the finished ground, so a layer's rule cannot read one; give the layer the material's own rules"
        );
        self.rules.iter().try_for_each(|rule| rule.check(|path| self.images.contains_key(path)))
    }

    /// The name in a project of one of the fields of the layer with this id.
    pub fn key(part: &str, id: u32) -> String {
        format!("{part}-{id}")
    }

    pub fn image_key(index: usize, id: u32) -> String {
        Self::key(&format!("image{index}"), id)
    }

    /// What holds the user's work, by [`Layer::key`].
    pub fn fields(&self) -> impl Iterator<Item = (String, &Field)> {
        let mut parts: Vec<(&str, &Field)> = match &self.content {
            Content::Sculpt(heights) => vec![("heights", heights)],
            Content::Live { frozen, .. } => frozen.iter().flat_map(Effect::parts).collect(),
        };
        parts.extend(self.painted.iter().map(|field| ("painted", field)));
        let images = self.images.values().enumerate().map(|(index, field)| (Self::image_key(index, self.id), field));
        parts.into_iter().map(|(part, field)| (Self::key(part, self.id), field)).chain(images)
    }
}
