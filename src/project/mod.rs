//! The project file and crash recovery. `docs/project-format.md` describes the bytes.

mod codec;
mod entry;
mod load;
mod manifest;
mod outputs;
pub mod recovery;
mod store;
mod surveys;

pub use load::{Loaded, load, load_overview};
pub use outputs::{Export, Map};
pub use store::Store;

use crate::formats::Georef;
use crate::landform::rules::{Rule, RuleSource};
use crate::stack::{Kept, Layer, Stack};
use crate::terrain::{Field, Terrain};
use crate::view::{Camera, Look, View};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const EXTENSION: &str = "orogen";

/// Whether `path` has a project's extension.
pub fn is_named(path: &std::path::Path) -> bool {
    crate::base::files::extension(path) == EXTENSION
}

/// The name in a project of one of the look's `rule_images`.
fn rule_image_key(index: usize) -> String {
    format!("rule-image-{index}")
}

/// What undo covers.
#[derive(Clone)]
pub struct Document {
    pub stack: Stack,
    pub look: Look,
    pub georef: Option<Georef>,
    /// What a build writes.
    pub outputs: Vec<Export>,
}

impl Document {
    pub fn new(stack: Stack, look: Look, georef: Option<Georef>) -> Self {
        let mut document = Self { stack, look, georef, outputs: Vec::new() };
        document.follow_the_look();
        document
    }

    /// Tells the stack where the sea stands, and what the look needs of it.
    pub fn follow_the_look(&mut self) {
        let water = &self.look.water;
        self.stack.sea = water.on.then_some(water.level as f32);
        self.stack.needs_flow = self.look.rules().any(|rule| rule.by == RuleSource::Flow);
    }

    /// The rules of its materials, scatters and outputs, which all read the finished ground.
    pub fn finishing_rules(&self) -> impl Iterator<Item = &Rule> {
        self.look.rules().chain(self.outputs.iter().flat_map(|output| &output.rules))
    }

    pub fn finishing_rules_mut(&mut self) -> impl Iterator<Item = &mut Rule> {
        self.look.rules_mut().chain(self.outputs.iter_mut().flat_map(|output| &mut output.rules))
    }

    /// Fails if the look cannot be drawn, or if one of its rules reads a layer that is not there.
    pub fn check(&self) -> Result<()> {
        for name in self.finishing_rules().filter_map(Rule::layer) {
            self.stack.index(name).with_context(|| {
                format!("a rule of a material, a colour ramp, a scatter or an output reads the layer `{name}`")
            })?;
        }
        self.look.check()
    }

    /// The bytes that it holds and `other` does not share: samples, images, and its own copy of every recipe.
    pub fn bytes_apart_from(&self, other: &Self) -> usize {
        let own = self.look.assets.values().filter(|image| !other.look.assets.values().any(|theirs| theirs == *image));
        let images: usize = own.map(|image| image.size()).sum();
        let rule_images: usize = self
            .look
            .rule_images
            .iter()
            .map(|(path, image)| image.bytes_apart_from(other.look.rule_images.get(path)))
            .sum();
        let recipes: usize = self.stack.layers().iter().map(Layer::recipe_bytes).sum();
        let rules: usize = self.finishing_rules().map(Rule::bytes).sum();
        images
            + rule_images
            + recipes
            + rules
            + size_of_val(&self.outputs[..])
            + self.stack.bytes_apart_from(Some(&other.stack))
    }
}

/// A coarse picture of a large project.
pub struct Overview {
    pub terrain: Terrain,
    pub look: Look,
    pub camera: Camera,
}

/// What is saved with a document but is not an edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewState {
    pub camera: Camera,
    pub view: View,
    /// The heights of black and white that the terrain was opened or last exported with.
    pub range: Option<[f64; 2]>,
    /// The voids that were filled on import.
    pub voids: usize,
}

/// One moment of the user's work.
#[derive(Clone)]
pub struct Snapshot {
    pub document: Document,
    pub view_state: ViewState,
    pub name: String,
    pub taken: std::time::SystemTime,
    /// The live layers' results, by their ids, as far as they are known.
    pub kept: BTreeMap<u32, Kept>,
    /// The visible heights, if they are known.
    pub surface: Option<Field>,
}

impl Snapshot {
    pub fn new(document: Document, view_state: ViewState, name: String) -> Self {
        Self { document, view_state, name, taken: std::time::SystemTime::now(), kept: BTreeMap::new(), surface: None }
    }

    /// All that is stored as tiles, by name.
    fn fields(&self) -> BTreeMap<String, Field> {
        let results =
            self.kept.iter().flat_map(|(id, kept)| kept.parts().map(|(part, field)| (Layer::key(part, *id), field)));
        let images =
            self.document.look.rule_images.values().enumerate().map(|(index, image)| (rule_image_key(index), image));
        self.document
            .stack
            .fields()
            .into_iter()
            .chain(results)
            .chain(images)
            .map(|(name, field)| (name, field.clone()))
            .collect()
    }
}
