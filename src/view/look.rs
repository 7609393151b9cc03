//! All that the user has made of a terrain's appearance.

use super::ramp::{ColourRamp, MAX_RAMPS};
use super::scatter::{BUILT_IN_MODELS, Scatter, Shape};
use super::{Ambient, Light, MAX_LIGHTS, Material, Preset, Sky, Sun, Surface, Texturing, Water};
use super::{Asset, Bookmark};
use crate::base::schema;
use crate::landform::Frame;
use crate::landform::rules::{Owner, Rule, Selector};
use crate::terrain::{Field, Grid, MAX_MATERIALS, MAX_SCATTERS, Terrain};
use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine2, DVec2};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub sun: Sun,
    pub ambient: Ambient,
    pub surface: Surface,
    pub lights: Vec<Light>,
    pub sky: Sky,
    pub water: Water,
    pub materials: Vec<Material>,
    pub texturing: Texturing,
    #[serde(default)]
    pub scatters: Vec<Scatter>,
    /// Later ones lie on top.
    #[serde(default)]
    pub ramps: Vec<ColourRamp>,
    #[serde(default)]
    pub bookmarks: Vec<Bookmark>,
    /// By the path that each was loaded from.
    #[serde(skip)]
    pub assets: BTreeMap<String, Arc<Asset>>,
    /// The files that rules read, by their paths.
    #[serde(skip)]
    pub rule_images: BTreeMap<String, Field>,
}

impl Look {
    pub fn new(bands: [f64; 2]) -> Self {
        let mut look = Self { materials: Preset::default().materials(), ..Self::default() };
        look.fit_bands(bands);
        look
    }

    pub fn fit_bands(&mut self, [low, high]: [f64; 2]) {
        self.texturing.range = [low, if high > low { high } else { low + 1.0 }];
    }

    /// Keeps the rules, the lights, the bookmarks and the drape with their ground, when `moved` takes each x and z of `old` to its place on `new`.
    pub fn follow_ground(&mut self, old: &Grid, new: &Grid, moved: DAffine2) {
        let bounded = |value: f64| value.clamp(-1e9, 1e9);
        for scatter in &mut self.scatters {
            scatter.origin = moved.transform_point2(scatter.origin.into()).to_array().map(bounded);
        }
        for Light { position: [x, _, z], direction: [east, _, south], .. } in &mut self.lights {
            [*x, *z] = moved.transform_point2(DVec2::new(*x, *z)).to_array().map(bounded);
            [*east, *south] = moved.transform_vector2(DVec2::new(*east, *south)).to_array().map(bounded);
        }
        for [x, _, z] in self.bookmarks.iter_mut().flat_map(|own| own.eye.iter_mut().chain([&mut own.target])) {
            [*x, *z] = moved.transform_point2(DVec2::new(*x, *z)).to_array().map(bounded);
        }
        if self.texturing.drape.is_some() {
            let onto = |grid: &Grid| DAffine2::from_scale_angle_translation(grid.extent(), 0.0, -grid.extent() / 2.0);
            let place = DAffine2::from_cols_array(&self.texturing.drape_place);
            self.texturing.drape_place =
                (place * onto(old).inverse() * moved.inverse() * onto(new)).to_cols_array().map(bounded);
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.materials
            .iter()
            .flat_map(|material| &material.rules)
            .chain(self.scatters.iter().flat_map(|scatter| &scatter.rules))
            .chain(self.ramps.iter().flat_map(|ramp| ramp.along.iter().chain(&ramp.rules)))
    }

    pub fn rules_mut(&mut self) -> impl Iterator<Item = &mut Rule> {
        let scatters = self.scatters.iter_mut().flat_map(|scatter| &mut scatter.rules);
        let ramps = self.ramps.iter_mut().flat_map(|ramp| ramp.along.iter_mut().chain(&mut ramp.rules));
        self.materials.iter_mut().flat_map(|material| &mut material.rules).chain(scatters).chain(ramps)
    }

    /// A material's linear colour from afar.
    pub fn colour_of(&self, material: &Material) -> glam::Vec3 {
        self.texture_colour(material) * glam::DVec3::from(material.tint).as_vec3()
    }

    /// The same, before its tint.
    pub fn texture_colour(&self, material: &Material) -> glam::Vec3 {
        let own = self.assets.get(&material.texture).and_then(|asset| asset.mean_colour());
        own.unwrap_or_else(|| super::ground_textures::mean_colour(&material.texture))
    }

    pub fn bookmark_index(&self, name: &str) -> Result<usize> {
        schema::position("bookmark", name, self.bookmarks.iter().map(|own| own.name.as_str()))
    }

    pub fn ramp_index(&self, name: &str) -> Result<usize> {
        schema::position("colour ramp", name, self.ramps.iter().map(|ramp| ramp.name.as_str()))
    }

    pub fn scatter_index(&self, name: &str) -> Result<usize> {
        schema::position("scatter", name, self.scatters.iter().map(|scatter| scatter.name.as_str()))
    }

    pub fn shape(&self, scatter: &Scatter) -> &Shape {
        let loaded = self.assets.get(&scatter.model).and_then(|asset| asset.shape());
        loaded.unwrap_or_else(|| Shape::built_in(&scatter.model))
    }

    /// Binds rules that read the finished `terrain` and these materials.
    pub fn selector(&self, rules: &[Rule], terrain: &Terrain, painted: Option<&Field>) -> Selector {
        let materials: Vec<&str> = self.materials.iter().map(|material| material.name.as_str()).collect();
        let owner =
            Owner { frame: Frame::of(terrain.grid()), images: &self.rule_images, painted, materials: &materials };
        Selector::new(rules, terrain, &owner)
    }

    /// Fails unless `rules` can be worked out here. `reader` names whose they are.
    pub fn check_rules(&self, rules: &[Rule], reader: &str) -> Result<()> {
        for rule in rules {
            schema::check(rule)?;
            rule.check(|path| self.rule_images.contains_key(path))?;
            if let Some(other) = rule.material() {
                self.material_index(other)
                    .with_context(|| format!("a rule of {reader} reads the material `{other}`"))?;
            }
        }
        Ok(())
    }

    pub fn material_index(&self, name: &str) -> Result<usize> {
        schema::position("material", name, self.materials.iter().map(|material| material.name.as_str()))
    }

    /// The paths of the images and the models in use.
    pub fn files(&self) -> Vec<String> {
        let models = self.scatters.iter().map(|scatter| &scatter.model).filter(|name| Asset::is_model(name));
        self.images().chain(models).cloned().collect()
    }

    fn images(&self) -> impl Iterator<Item = &String> {
        let textures = self.materials.iter().flat_map(Material::images);
        textures.chain(&self.sky.images).chain(&self.texturing.drape)
    }

    /// Fails on anything that the renderer could not draw.
    pub fn check(&self) -> Result<()> {
        ensure!(self.lights.len() <= MAX_LIGHTS, "there may be at most {MAX_LIGHTS} lights beside the sun");
        ensure!((1..=MAX_MATERIALS).contains(&self.materials.len()), "there must be 1 to {MAX_MATERIALS} materials");
        ensure!([0, 1, 6].contains(&self.sky.images.len()), "a sky takes one panorama or six faces");
        ensure!(self.texturing.range[0] < self.texturing.range[1], "the bands' `range` must rise");
        for (index, Material { name, rules, .. }) in self.materials.iter().enumerate() {
            ensure!(self.material_index(name)? == index, "there is already a material called `{name}`");
            self.check_rules(rules, &format!("`{name}`"))?;
            // Reading only what is placed earlier also rules out circles.
            for other in rules.iter().filter_map(Rule::material) {
                let read = self.material_index(other)?;
                ensure!(
                    read < index || self.materials[read].rules.is_empty(),
                    "a rule of `{name}` reads the material `{other}`, which has rules too, and so must come before it"
                );
            }
        }
        for light in &self.lights {
            ensure!(light.direction != [0.0; 3], "the `direction` of `{}` must not be zero", light.name);
            ensure!(light.attenuation != [0.0; 3], "the `attenuation` of `{}` must not be all zero", light.name);
        }
        self.bookmarks.iter().try_for_each(schema::check)?;
        self.check_scatters()?;
        self.check_ramps()?;
        if let Some(name) = self.images().find(|name| Asset::is_model(name)) {
            bail!("{name} is a model, and this needs an image");
        }
        self.files()
            .iter()
            .try_for_each(|name| self.assets.get(name).map(drop).with_context(|| format!("the file {name} is missing")))
    }

    fn check_ramps(&self) -> Result<()> {
        ensure!(self.ramps.len() <= MAX_RAMPS, "there may be at most {MAX_RAMPS} colour ramps");
        for (index, ramp @ ColourRamp { name, .. }) in self.ramps.iter().enumerate() {
            schema::check(ramp)?;
            ensure!(self.ramp_index(name)? == index, "there is already a colour ramp called `{name}`");
            ensure!(
                ramp.colours.is_sorted_by_key(|stop| stop[0]),
                "the `colours` of `{name}` must be in rising order of their places"
            );
            [&ramp.along, &ramp.rules]
                .into_iter()
                .try_for_each(|rules| self.check_rules(rules, &format!("`{name}`")))?;
        }
        Ok(())
    }

    fn check_scatters(&self) -> Result<()> {
        ensure!(self.scatters.len() <= MAX_SCATTERS, "there may be at most {MAX_SCATTERS} kinds of scatter");
        for (index, scatter @ Scatter { name, model, .. }) in self.scatters.iter().enumerate() {
            ensure!(self.scatter_index(name)? == index, "there is already a scatter called `{name}`");
            ensure!(
                BUILT_IN_MODELS.contains(&model.as_str()) || Asset::is_model(model),
                "a `model` is a .glb or one of {}, not `{model}`",
                BUILT_IN_MODELS.join(", ")
            );
            for (field, [least, most]) in [("size", scatter.size), ("tilt", scatter.tilt)] {
                ensure!(least <= most, "`{field}` runs from the least to the most, and {least} is more than {most}");
            }
            self.check_rules(&scatter.rules, &format!("`{name}`"))?;
        }
        Ok(())
    }
}
