//! A terrain: its grid, its stack of layers, and the channels that lie over them.

use super::layer::compose;
use super::{Beyond, Field, Grid, Layer, LayerSettings, Road, TILE_BYTES, TileAt};
use crate::base::{Progress, memory, schema};
use anyhow::{Result, ensure};
use glam::{DAffine2, DVec2};
use rayon::prelude::*;
use std::collections::BTreeMap;

pub const MAX_MATERIALS: usize = 8;
const MAX_LAYERS: usize = 256;

/// A value for each vertex that is not a height. A channel that does not exist is zero everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    /// How much a vertex is protected, from 0 to 1.
    Mask,
    /// Over a half, the ground is missing.
    Holes,
    /// The area that drains through a vertex, in square metres.
    Flow,
    /// Metres that erosion has removed.
    Wear,
    /// Metres that erosion has laid down.
    Deposit,
    /// The painted share of a material. What the shares leave of 1 goes to the automatic rules.
    Paint(usize),
}

#[derive(Clone)]
pub struct Terrain {
    pub(super) grid: Grid,
    pub(super) layers: Vec<Layer>,
    pub(super) active: usize,
    /// The visible surface, unless that is just the one layer.
    pub(super) composed: Option<Field>,
    pub(super) channels: BTreeMap<Channel, Field>,
}

impl Terrain {
    pub fn new(grid: Grid, heights: Field) -> Self {
        let base = Layer { id: 0, settings: LayerSettings::default(), heights, road: None };
        Self { grid, layers: vec![base], active: 0, composed: None, channels: BTreeMap::new() }
    }

    pub fn flat(grid: Grid) -> Self {
        Self::new(grid, Field::flat(grid.columns, grid.rows, 0.0))
    }

    /// Every field must have the size of `grid`.
    pub fn from_parts(
        grid: Grid,
        layers: Vec<Layer>,
        active: usize,
        channels: BTreeMap<Channel, Field>,
    ) -> Result<Self> {
        let mut terrain = Self { channels, ..Self::flat(grid) };
        terrain.set_layers(layers, active)?;
        Ok(terrain)
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The visible heights.
    pub fn surface(&self) -> &Field {
        self.composed.as_ref().unwrap_or(&self.layers[0].heights)
    }

    /// What an edit of the active layer starts from: the visible heights, less the roads that lie over that layer.
    /// Reading those would print them into the ground, where they would stay when the road is moved.
    pub fn ground(&self) -> Field {
        let mut ground = self.surface().clone();
        let layers = || self.layers.iter().enumerate().filter(|(i, layer)| *i <= self.active || layer.road.is_none());
        for coverage in self.layers[self.active + 1..].iter().filter_map(Layer::coverage) {
            for at in coverage.changed_tiles(&self.zeros()) {
                ground.set(at, compose(layers().map(|(_, layer)| layer), at));
            }
        }
        ground
    }

    /// The surface that the lowest `count` layers make.
    pub fn surface_below(&self, count: usize) -> Result<Field> {
        if count == 0 {
            return Ok(self.zeros());
        }
        let mut lower = self.clone();
        lower.set_layers(self.layers[..count].to_vec(), 0)?;
        Ok(lower.surface().clone())
    }

    pub fn zeros(&self) -> Field {
        Field::flat(self.grid.columns, self.grid.rows, 0.0)
    }

    /// From the bottom up.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub fn active(&self) -> usize {
        self.active
    }

    /// Makes a layer the one that edits go to.
    pub fn activate(&mut self, name: &str) -> Result<()> {
        self.active = self.layer_index(name)?;
        Ok(())
    }

    /// From the bottom up.
    pub fn roads(&self) -> impl DoubleEndedIterator<Item = &Road> {
        self.layers.iter().filter_map(Layer::spline)
    }

    /// The road whose layer has this name.
    pub fn road(&self, name: &str) -> Option<&Road> {
        self.layers.iter().find(|layer| layer.settings.name == name)?.spline()
    }

    pub fn layer_index(&self, name: &str) -> Result<usize> {
        schema::position("layer", name, self.layers.iter().map(|layer| layer.settings.name.as_str()))
    }

    /// An empty layer that is not yet in the stack.
    pub fn new_layer(&self, name: &str) -> Layer {
        let id = self.layers.iter().map(|layer| layer.id + 1).max().unwrap_or(0);
        Layer {
            id,
            settings: LayerSettings { name: name.into(), ..Default::default() },
            heights: self.zeros(),
            road: None,
        }
    }

    /// Replaces the stack, and composes again only where that can change the surface.
    pub fn set_layers(&mut self, layers: Vec<Layer>, active: usize) -> Result<()> {
        ensure!(active < layers.len(), "a terrain needs at least one layer");
        ensure!(layers.len() <= MAX_LAYERS, "a terrain may have at most {MAX_LAYERS} layers");
        for (index, layer) in layers.iter().enumerate() {
            let name = &layer.settings.name;
            let taken = layers[..index].iter().any(|other| other.settings.name == *name || other.id == layer.id);
            ensure!(!taken, "there is already a layer called `{name}`");
        }
        self.composed = match &layers[..] {
            [only] if only.road.is_none() && only.weight() == 1.0 => None,
            _ => {
                let stale = self.tiles_affected(&layers);
                let mixed = |&&at: &&TileAt| layers.iter().any(|layer| layer.heights.tile(at).rows().is_some());
                memory::require(stale.iter().filter(mixed).count() * TILE_BYTES, "combining the layers")?;
                let tiles: Vec<_> = stale.par_iter().map(|&at| compose(layers.iter(), at)).collect();
                let mut surface = self.surface().clone();
                for (at, tile) in stale.into_iter().zip(tiles) {
                    surface.set(at, tile);
                }
                Some(surface)
            }
        };
        (self.layers, self.active) = (layers, active);
        Ok(())
    }

    fn tiles_affected(&self, layers: &[Layer]) -> Vec<TileAt> {
        let shared = |of: &[Layer], with: &[Layer]| -> Vec<u32> {
            of.iter().map(|layer| layer.id).filter(|id| with.iter().any(|other| other.id == *id)).collect()
        };
        let reordered = shared(layers, &self.layers) != shared(&self.layers, layers);
        let zeros = self.zeros();
        let mut tiles = Vec::new();
        for (these, those) in [(layers, &self.layers[..]), (&self.layers[..], layers)] {
            for layer in these {
                let alike = |other: &&Layer| {
                    other.id == layer.id
                        && other.weight() == layer.weight()
                        && other.road.is_some() == layer.road.is_some()
                };
                let twin = those.iter().find(alike).filter(|_| !reordered);
                tiles.extend(layer.heights.changed_tiles(twin.map_or(&zeros, |twin| &twin.heights)));
                if let Some(coverage) = layer.coverage() {
                    tiles.extend(coverage.changed_tiles(twin.and_then(Layer::coverage).unwrap_or(&zeros)));
                }
            }
        }
        tiles.sort_unstable();
        tiles.dedup();
        tiles
    }

    pub fn channel(&self, channel: Channel) -> Option<&Field> {
        self.channels.get(&channel)
    }

    pub fn channels(&self) -> &BTreeMap<Channel, Field> {
        &self.channels
    }

    pub fn set_channel(&mut self, channel: Channel, field: Option<Field>) {
        match field {
            Some(field) => self.channels.insert(channel, field),
            None => self.channels.remove(&channel),
        };
    }

    /// Like [`Terrain::set_channel`], as far as the mask allows.
    pub fn set_unprotected(&mut self, channel: Channel, mut field: Option<Field>, progress: &Progress) -> Result<()> {
        if let Some(mask) = self.channel(Channel::Mask) {
            let kept = self.channel(channel).map(|old| old.zip(mask, progress, |old, mask| old * mask)).transpose()?;
            let taken = field.map(|new| new.zip(mask, progress, |new, mask| new * (1.0 - mask))).transpose()?;
            field = match (kept, taken) {
                (Some(kept), Some(taken)) => Some(kept.zip(&taken, progress, |kept, taken| kept + taken)?),
                (kept, taken) => kept.or(taken),
            };
        }
        self.set_channel(channel, field);
        Ok(())
    }

    /// The same terrain on another grid. `remap` makes each field anew, and `moved` takes an old x and z to the new.
    pub fn regridded(
        &self,
        grid: Grid,
        remap: impl Fn(&Field, Beyond) -> Result<Field>,
        moved: DAffine2,
    ) -> Result<Self> {
        let mut layers = self.layers.clone();
        for layer in &mut layers {
            layer.heights = remap(&layer.heights, Beyond::Continued)?;
            if let Some((road, coverage)) = &mut layer.road {
                *coverage = remap(coverage, Beyond::Zero)?;
                for point in &mut road.points {
                    let z = point.len() - 1;
                    [point[0], point[z]] = moved.transform_point2(DVec2::new(point[0], point[z])).to_array();
                }
            }
        }
        let channels = self
            .channels
            .iter()
            .map(|(channel, field)| Ok((*channel, remap(field, Beyond::Zero)?)))
            .collect::<Result<_>>()?;
        Self::from_parts(grid, layers, self.active, channels)
    }

    /// Every field that holds the user's work, under a name that lasts as long as the field does.
    pub fn fields(&self) -> BTreeMap<String, &Field> {
        let mut fields: BTreeMap<_, _> = self.channels.iter().map(|(channel, field)| (channel.key(), field)).collect();
        for layer in &self.layers {
            let [heights, coverage] = Layer::keys(layer.id);
            fields.insert(heights, &layer.heights);
            fields.extend(layer.coverage().map(|field| (coverage, field)));
        }
        fields
    }

    /// The bytes of samples that this terrain holds and `other` does not share.
    pub fn bytes_apart_from(&self, other: Option<&Self>) -> usize {
        let theirs = other.map(Self::fields).unwrap_or_default();
        let stored = self.fields().into_iter().map(|(key, field)| field.bytes_apart_from(theirs.get(&key).copied()));
        let composed = self.composed.as_ref().map(|field| field.bytes_apart_from(other.map(Self::surface)));
        stored.chain(composed).sum()
    }
}

impl Channel {
    /// Its name in [`Terrain::fields`].
    pub fn key(self) -> String {
        match self {
            Self::Paint(material) => format!("paint-{material}"),
            channel => schema::word(&channel),
        }
    }
}
