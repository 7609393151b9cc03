//! The live stack: layers as recipes, and the evaluator that makes a terrain of them.
//!
//! A layer is a function from the ground below it to new ground. A [`Stack`] holds only recipes and what was painted.
//! All that can be worked out again is in [`Results`], where each step remembers what it was made from, and is redone
//! only in the tiles where that has changed. So a stack that was changed equals one that was made that way.

mod cache;
mod effect;
mod evaluate;
mod lay;
mod layer;
mod pad;

mod regrid;

mod selection;
mod stamp;
mod stream;
mod work;

pub use effect::Effect;
pub use evaluate::{Effort, Evaluated, Kept, Results, Status, TooLong};
pub use lay::MAPS;
pub use layer::{Content, Layer, LayerSettings, Recipe};
pub use pad::Pad;

pub use stamp::Stamp;
pub use stream::Stream;

use crate::base::{Progress, schema};
use crate::landform::Frame;
use crate::landform::rules::Rule;
use crate::sculpt::Road;
use crate::terrain::{Channel, Channels, Field, Grid, Terrain};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;

pub const MAX_LAYERS: usize = 256;
/// Below this opacity an edit would have to be magnified beyond use to show.
const LEAST_OPACITY: f64 = 0.01;

#[derive(Clone)]
pub struct Stack {
    grid: Grid,
    /// From the bottom up.
    layers: Vec<Layer>,
    active: usize,
    /// What was painted, and the maps that one-off erosions left.
    pub channels: Channels,
    /// The id of the layer above which those maps take the place of any from below. With none they lie under all.
    pub maps_layer: Option<u32>,
    /// The level at which erosion's water ends.
    pub sea: Option<f32>,
    /// Whether the finished ground needs a flow map, for a rule of a material or a scatter.
    pub needs_flow: bool,
}

impl Stack {
    pub fn new(grid: Grid, heights: Field) -> Self {
        let base = Layer::new(0, "Base", Frame::of(&grid), Content::Sculpt(heights));
        Self {
            grid,
            layers: vec![base],
            active: 0,
            channels: Channels::new(),
            maps_layer: None,
            sea: None,
            needs_flow: false,
        }
    }

    /// Every field but a layer's images must have the size of `grid`.
    pub fn from_parts(grid: Grid, layers: Vec<Layer>, active: usize, channels: Channels) -> Result<Self> {
        let mut stack =
            Self { grid, layers: Vec::new(), active: 0, channels, maps_layer: None, sea: None, needs_flow: false };
        stack.set_layers(layers, active)?;
        Ok(stack)
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// From the bottom up.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub fn active(&self) -> usize {
        self.active
    }

    pub fn active_layer(&self) -> &Layer {
        &self.layers[self.active]
    }

    /// Makes a layer the one that edits go to.
    pub fn activate(&mut self, name: &str) -> Result<()> {
        self.active = self.index(name)?;
        Ok(())
    }

    pub fn index(&self, name: &str) -> Result<usize> {
        schema::position("layer", name, self.layers.iter().map(Layer::name))
    }

    pub fn layer(&self, name: &str) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.name() == name)
    }

    /// From the bottom up.
    pub fn roads(&self) -> impl DoubleEndedIterator<Item = &Road> {
        self.layers.iter().filter_map(Layer::road)
    }

    /// Whether anything in it would be worked out anew on another grid.
    pub fn is_live(&self) -> bool {
        self.layers.iter().any(|layer| layer.weight() > 0.0 && !layer.is_plain())
    }

    /// Whether both come to the same heights and maps.
    pub fn has_the_ground_of(&self, other: &Self) -> bool {
        let same_map = |map: &Channel| self.channels.get(map) == other.channels.get(map);
        self.grid == other.grid
            && self.sea == other.sea
            && self.needs_flow == other.needs_flow
            && self.maps_layer == other.maps_layer
            && self.layers == other.layers
            && MAPS.iter().all(same_map)
    }

    /// A layer that is not yet in the stack.
    pub fn new_layer(&self, name: &str, content: Content) -> Layer {
        Layer::new(self.unused_id(), name, Frame::of(&self.grid), content)
    }

    pub fn unused_id(&self) -> u32 {
        self.layers.iter().map(|layer| layer.id + 1).max().unwrap_or(0)
    }

    /// `stem` with the first number after it that no layer has.
    pub fn unused_name(&self, stem: &str) -> String {
        schema::unused_name(stem, |name| self.layer(name).is_some())
    }

    pub fn set_layers(&mut self, layers: Vec<Layer>, active: usize) -> Result<()> {
        ensure!(active < layers.len(), "a terrain needs at least one layer");
        ensure!(layers.len() <= MAX_LAYERS, "a terrain may have at most {MAX_LAYERS} layers");
        for (index, layer) in layers.iter().enumerate() {
            let (name, below) = (layer.name(), &layers[..index]);
            let is_taken = below.iter().any(|other| other.name() == name || other.id == layer.id);
            ensure!(!is_taken, "there is already a layer called `{name}`");
            layer.check()?;
            // Reading only downwards also rules out circles.
            for other in layer.rules.iter().filter_map(Rule::layer) {
                schema::position("layer", other, layers.iter().map(Layer::name))
                    .with_context(|| format!("a rule of `{name}` reads the layer `{other}`"))?;
                let is_below = below.iter().any(|layer| layer.name() == other);
                ensure!(is_below, "a rule of `{name}` reads the layer `{other}`, which must be below it");
            }
        }
        self.maps_layer.take_if(|id| layers.iter().all(|layer| layer.id != *id));
        self.layers = layers;
        self.active = active;
        Ok(())
    }

    /// Makes sure that the active layer takes an edit of its heights. Edits of a live layer go to the sculpt layer just
    /// above it, which is made if need be.
    pub fn prepare_to_sculpt(&mut self) -> Result<()> {
        let check = |Layer { settings: LayerSettings { name, locked, visible, opacity }, content, .. }: &Layer| {
            ensure!(matches!(content, Content::Sculpt(_)), "the layer `{name}` is live");
            ensure!(!locked, "the layer `{name}` is locked; unlock it or choose another");
            ensure!(*visible, "the layer `{name}` is hidden; show it or choose another");
            ensure!(*opacity >= LEAST_OPACITY, "the layer `{name}` has no opacity; raise it to edit");
            Ok(())
        };
        if self.active_layer().recipe().is_none() {
            return check(self.active_layer());
        }
        let mut layers = self.layers.clone();
        if !layers.get(self.active + 1).is_some_and(|above| above.is_plain() && check(above).is_ok()) {
            layers.insert(
                self.active + 1,
                self.new_layer(&self.unused_name("Sculpt"), Content::Sculpt(self.grid.zeros())),
            );
        }
        self.set_layers(layers, self.active + 1)
    }

    /// What the `painted` rule of this layer reads, for a brush to change.
    pub fn painted_mut(&mut self, name: &str) -> Result<&mut Field> {
        let index = self.index(name)?;
        let layer = &mut self.layers[index];
        ensure!(!layer.settings.locked, "the layer `{name}` is locked; unlock it first");
        layer.painted.as_mut().with_context(|| format!("the layer `{name}` has no `painted` rule; give it one first"))
    }

    /// Whether the stored maps come in above the layer at `index`.
    pub fn has_maps_above(&self, index: usize) -> bool {
        self.layers[index + 1..].iter().any(|layer| Some(layer.id) == self.maps_layer)
    }

    /// Stores the maps of `terrain`, as those that there are just above the layer at `index`.
    pub fn store_maps(&mut self, terrain: &Terrain, index: usize) {
        for map in MAPS {
            self.set_channel(map, terrain.channel(map).cloned());
        }
        self.maps_layer = Some(self.layers[index].id);
    }

    pub fn set_channel(&mut self, channel: Channel, field: Option<Field>) {
        match field {
            Some(field) => self.channels.insert(channel, field),
            None => self.channels.remove(&channel),
        };
    }

    pub fn add_to_channel(&mut self, channel: Channel, more: &Field, progress: &Progress) -> Result<()> {
        let sum = match self.channels.get(&channel) {
            Some(earlier) => earlier.zip(more, progress, |earlier, more| earlier + more)?,
            None => more.clone(),
        };
        self.channels.insert(channel, sum);
        Ok(())
    }

    /// Like [`Stack::set_channel`], as far as the mask allows.
    pub fn set_unprotected(&mut self, channel: Channel, mut field: Option<Field>, progress: &Progress) -> Result<()> {
        if let Some(mask) = self.channels.get(&Channel::Mask) {
            let kept =
                self.channels.get(&channel).map(|old| old.zip(mask, progress, |old, mask| old * mask)).transpose()?;
            let taken = field.map(|new| new.zip(mask, progress, |new, mask| new * (1.0 - mask))).transpose()?;
            field = match (kept, taken) {
                (Some(kept), Some(taken)) => Some(kept.zip(&taken, progress, |kept, taken| kept + taken)?),
                (kept, taken) => kept.or(taken),
            };
        }
        self.set_channel(channel, field);
        Ok(())
    }

    /// Every field that holds the user's work, under a name that lasts as long as the field does.
    pub fn fields(&self) -> BTreeMap<String, &Field> {
        let channels = self.channels.iter().map(|(channel, field)| (channel.key(), field));
        channels.chain(self.layers.iter().flat_map(Layer::fields)).collect()
    }

    /// The bytes of samples that this stack holds and `other` does not share.
    pub fn bytes_apart_from(&self, other: Option<&Self>) -> usize {
        let theirs = other.map(Self::fields).unwrap_or_default();
        self.fields().into_iter().map(|(key, field)| field.bytes_apart_from(theirs.get(&key).copied())).sum()
    }
}
