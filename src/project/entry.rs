//! One layer in a project's manifest.

use super::surveys::Surveys;
use crate::base::schema;
use crate::landform::rules::{Rule, RuleSource};
use crate::landform::{Blend, Frame};
use crate::stack::{Content, Effect, Kept, Layer, LayerSettings, Recipe};
use crate::terrain::{Field, Grid};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
pub struct LayerEntry {
    id: u32,
    settings: LayerSettings,
    /// None for a sculpt layer.
    recipe: Option<Recipe>,
    #[serde(rename = "where")]
    rules: Vec<Rule>,
    frame: Frame,
    frozen: bool,
    /// None if a live layer's effect was not known.
    effect: Option<EffectEntry>,
    has_share: bool,
    /// The key, the columns and the rows of each.
    images: Vec<(String, usize, usize)>,
}

#[derive(Serialize, Deserialize)]
struct EffectEntry {
    blend: Blend,
    /// The names of its [`Effect::parts`].
    parts: Vec<String>,
    /// Whether the table of surveys has a row for it.
    #[serde(default)]
    has_survey: bool,
}

impl LayerEntry {
    pub fn of(layer: &Layer, kept: Option<&Kept>) -> Self {
        let effect = layer.frozen().or(kept.and_then(|kept| kept.effect.as_ref()));
        Self {
            id: layer.id,
            settings: layer.settings.clone(),
            recipe: layer.recipe().cloned(),
            rules: layer.rules.clone(),
            frame: layer.frame,
            frozen: layer.frozen().is_some(),
            effect: effect.map(|effect| EffectEntry {
                blend: effect.blend,
                parts: effect.parts().map(|(part, _)| part.into()).collect(),
                has_survey: effect.survey.is_some(),
            }),
            has_share: kept.is_some_and(|kept| kept.share.is_some()),
            images: layer.images.iter().map(|(key, image)| (key.clone(), image.columns(), image.rows())).collect(),
        }
    }

    /// Makes a version 1 entry into today's. Its road's heights and coverage are that road's results.
    pub fn migrate(entry: &mut Value, grid: &Grid) {
        let Some(fields) = entry.as_object_mut() else { return };
        let road = fields.remove("road").filter(|road| !road.is_null());
        let added = json!({
            "effect": road.is_some().then(|| json!({ "blend": Blend::Replace, "parts": ["heights", "coverage"] })),
            "recipe": road.map(|road| json!({ "road": road })),
            "where": [],
            "frame": Frame::of(grid),
            "frozen": false,
            "has_share": false,
            "images": [],
        });
        fields.extend(added.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.clone())));
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.id < u32::MAX / 2, "a layer's id is out of range");
        schema::check(&self.settings)?;
        self.recipe.iter().try_for_each(Recipe::check_ranges)?;
        self.rules.iter().try_for_each(schema::check)?;
        self.images.iter().try_for_each(|&(_, columns, rows)| Grid::metric(columns, rows).checked().map(drop))
    }

    /// The name and the size of each of its images' fields.
    pub fn image_sizes(&self) -> impl Iterator<Item = (String, (usize, usize))> {
        let named = |(index, (_, columns, rows)): (usize, &(String, usize, usize))| {
            (Layer::image_key(index, self.id), (*columns, *rows))
        };
        self.images.iter().enumerate().map(named)
    }

    /// Its id, if it has a survey.
    pub fn surveyed(&self) -> Option<u32> {
        self.effect.as_ref().is_some_and(|effect| effect.has_survey).then_some(self.id)
    }

    /// `field` gives the field of a name.
    pub fn assemble(&self, field: impl Fn(&str) -> Field, surveys: &Surveys) -> Result<(Layer, Kept)> {
        let part = |part: &str| field(&Layer::key(part, self.id));
        let mut effect = self.effect.as_ref().map(|EffectEntry { blend, parts, .. }| {
            let optional = |name: &str| parts.iter().any(|known| known == name).then(|| part(name));
            Effect {
                heights: part("heights"),
                blend: *blend,
                coverage: optional("coverage"),
                maps: Effect::MAPS.into_iter().filter_map(|(map, name)| Some((map, optional(name)?))).collect(),
                survey: surveys.get(&self.id).cloned(),
                bare: None,
                ground: optional("ground"),
            }
        });
        let content = match self.recipe.clone() {
            None => Content::Sculpt(part("heights")),
            Some(recipe) => {
                let frozen = self.frozen.then(|| effect.take().context("a frozen layer has no heights")).transpose()?;
                Content::Live { recipe, frozen }
            }
        };
        let images =
            self.images.iter().zip(self.image_sizes()).map(|((key, ..), (name, _))| (key.clone(), field(&name)));
        let layer = Layer {
            id: self.id,
            settings: self.settings.clone(),
            content,
            rules: self.rules.clone(),
            frame: self.frame,
            painted: self.rules.iter().any(|rule| rule.by == RuleSource::Painted).then(|| part("painted")),
            images: images.collect(),
        };
        let kept = Kept { effect: self.recipe.as_ref().and(effect), share: self.has_share.then(|| part("share")) };
        Ok((layer, kept))
    }
}
