//! What the cache holds of a terrain: for each kind of page, the fields that it is made from and how they are packed.

use super::region::BAND;
use crate::landform::rules::Places;
use crate::terrain::{Channel, Field, Grid, Rect, TILE, TileAt, Water};
use crate::view::ramp::Ramps;
use crate::view::scatter::Planting;
use crate::view::shader_interface::CANOPY_GAIN;
use crate::view::weights::{self, Weights};
use crate::view::{Overlay, Scene, Shading};
use ash::vk::Format;
use half::f16;
use rayon::prelude::*;
use std::collections::BTreeMap;

const MARKS: [Channel; 5] = [Channel::Mask, Channel::Holes, Channel::Flow, Channel::Deposit, Channel::Wear];
/// With more changed tiles than this, finding exactly what changed in each costs more than sending their whole box.
const EXACT_TILES: usize = 1024;
const BANDED_TILES: usize = 96;
/// In a coarse page no ground is drier than this depth, or a river would shrink to the texels that lie in it.
const COARSE_SHORE: f32 = -1.0;

/// A kind of page.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Heights,
    Marks,
    Weights,
    Waters,
    Canopy,
    Ramps,
}

impl Content {
    pub const ALL: [Self; 6] = [Self::Heights, Self::Marks, Self::Weights, Self::Waters, Self::Canopy, Self::Ramps];

    /// How many images of it a scene needs.
    pub fn images(self, scene: &Scene) -> usize {
        let has = |channel: &Channel| scene.terrain.channel(*channel).is_some();
        let is_textured = scene.view.shading == Shading::Textured && scene.look.texturing.drape.is_none();
        match self {
            Self::Heights => 1,
            Self::Marks => MARKS.iter().any(has).into(),
            Self::Weights if is_textured || scene.view.overlay == Overlay::Material => {
                scene.look.materials.len().div_ceil(4)
            }
            Self::Weights => 0,
            Self::Waters => has(&Channel::Shore).into(),
            Self::Canopy => scene.shows_scatter().into(),
            Self::Ramps => 2 * usize::from(!Ramps::shown(scene).is_empty()),
        }
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Heights => "height pages",
            Self::Marks => "mark pages",
            Self::Weights => "weight pages",
            Self::Waters => "water pages",
            Self::Canopy => "canopy pages",
            Self::Ramps => "ramp pages",
        }
    }

    /// The bytes of a texel in one of its images.
    pub fn bytes(self) -> usize {
        if self == Self::Waters { 8 } else { 4 }
    }

    /// What a new image of it is filled with.
    pub fn blank(self) -> [f32; 4] {
        match self {
            Self::Marks => [0.0, 0.0, 0.0, 128.0 / 255.0],
            Self::Waters => [COARSE_SHORE, 0.0, 0.0, 0.0],
            _ => [0.0; 4],
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::Heights => Format::R32_SFLOAT,
            Self::Marks | Self::Weights | Self::Canopy | Self::Ramps => Format::R8G8B8A8_UNORM,
            Self::Waters => Format::R16G16B16A16_SFLOAT,
        }
    }
}

/// A snapshot of what one kind of page is made from.
#[derive(Clone)]
pub enum Source {
    Heights(Field),
    /// Those of [`MARKS`].
    Marks([Field; 5]),
    Weights(Box<Weights>),
    /// Lakes and rivers, with the ground and the current.
    Waters(Water, [Field; 3]),
    Canopy(Box<Planting>),
    Ramps(Box<Ramps>),
}

/// A box of vertices that differ, and how many vertices away that tells.
pub type Change = (Rect, usize);

impl Source {
    pub fn new(content: Content, scene: &Scene) -> Self {
        let terrain = scene.terrain;
        match content {
            Content::Heights => Self::Heights(terrain.surface().clone()),
            Content::Marks => Self::Marks(MARKS.map(|channel| terrain.channel_or_zeros(channel))),
            Content::Weights => Self::Weights(Box::new(Weights::new(terrain, scene.look))),
            Content::Canopy => Self::Canopy(Box::new(Planting::new(terrain, scene.look))),
            Content::Ramps => Self::Ramps(Box::new(Ramps::new(scene))),
            Content::Waters => {
                let [east, south] =
                    [Channel::CurrentEast, Channel::CurrentSouth].map(|part| terrain.channel_or_zeros(part));
                Self::Waters(Water { sea: None, ..terrain.water() }, [terrain.surface().clone(), east, south])
            }
        }
    }

    /// What a [`Content::blank`] image is a picture of, if of anything.
    pub fn blank(content: Content, grid: &Grid) -> Option<Self> {
        (content == Content::Marks).then(|| Self::Marks(MARKS.map(|_| grid.zeros())))
    }

    fn fields(&self) -> Vec<(&Field, usize)> {
        match self {
            Self::Heights(heights) => vec![(heights, 0)],
            // The mask is filtered.
            Self::Marks(fields) => {
                fields.iter().zip(MARKS).map(|(field, mark)| (field, usize::from(mark == Channel::Mask))).collect()
            }
            Self::Weights(weights) => weights.fields(),
            Self::Canopy(planting) => planting.fields(),
            Self::Ramps(ramps) => ramps.fields(),
            Self::Waters(water, fields) => {
                fields.iter().chain([&water.level, &water.shore]).map(|field| (field, 0)).collect()
            }
        }
    }

    /// Whether the two differ at most in their fields.
    fn is_like(&self, old: &Self) -> bool {
        match (self, old) {
            (Self::Weights(new), Self::Weights(old)) => new.is_like(old),
            (Self::Canopy(new), Self::Canopy(old)) => new.is_like(old),
            (Self::Ramps(new), Self::Ramps(old)) => new.is_like(old),
            _ => true,
        }
    }

    /// Whether it is known without reading a sample that the two are the same.
    pub fn is(&self, old: &Self) -> bool {
        self.is_like(old) && self.fields().iter().zip(old.fields()).all(|((new, _), (old, _))| new.shares_all(old))
    }

    pub fn changes(&self, old: Option<&Self>, all: Rect) -> Vec<Change> {
        match old {
            Some(old) if self.is_like(old) => changes(&self.fields(), &old.fields(), all, EXACT_TILES),
            _ => vec![(all, 0)],
        }
    }

    /// The words of each of its images at `places`.
    pub fn pack(&self, places: &Places) -> Vec<Vec<u32>> {
        let byte = |share: f32| (share * 255.0 + 0.5) as u8;
        match self {
            Self::Heights(heights) => vec![bytemuck::cast_vec(places.read(heights))],
            Self::Marks([mask, others @ ..]) => {
                let area = places.grid.cell().element_product() as f32;
                let mask = places.read_filtered(mask);
                let [holes, flow, deposit, wear] = others.each_ref().map(|field| places.read(field));
                let texel = |i: usize| {
                    let sediment = (128.0 + 127.0 * weights::sediment((deposit[i] - wear[i]) / area.sqrt())) / 255.0;
                    u32::from_ne_bytes([mask[i], holes[i], weights::wetness(flow[i] / area), sediment].map(byte))
                };
                vec![(0..places.count()).map(texel).collect()]
            }
            Self::Weights(weights) => weights::to_bytes(&weights.at(places)).chunks(4).map(interleaved).collect(),
            Self::Ramps(ramps) => {
                let bytes = |shares: &Vec<f32>| shares.iter().copied().map(byte).collect();
                ramps.at(places).iter().map(|lanes| interleaved(&lanes.iter().map(bytes).collect::<Vec<_>>())).collect()
            }
            Self::Canopy(planting) => {
                let texel = |(cover, colour): (f32, glam::Vec3)| {
                    u32::from_ne_bytes(((colour * CANOPY_GAIN as f32).extend(1.0) * cover).to_array().map(byte))
                };
                vec![planting.canopy(places).into_iter().map(texel).collect()]
            }
            Self::Waters(water, [ground, east, south]) => {
                let halves =
                    |texel: [f32; 4]| -> [u32; 2] { bytemuck::cast(texel.map(|value| f16::from_f32(value).to_bits())) };
                let driest = if places.spacing() > places.grid.cell().max_element() {
                    COARSE_SHORE
                } else {
                    crate::terrain::DRY
                };
                let dry = halves([driest, 0.0, 0.0, 0.0]);
                if places.are_all_zero(&water.shore, 0) {
                    return vec![dry.repeat(places.count())];
                }
                let (depths, east, south) = (places.depths(water, ground), places.read(east), places.read(south));
                let texel = |i: usize| {
                    if depths[i] > driest {
                        halves([depths[i].min(f16::MAX.into()), east[i], south[i], 0.0])
                    } else {
                        dry
                    }
                };
                vec![(0..places.count()).flat_map(texel).collect()]
            }
        }
    }
}

/// Texels with one list's bytes in each lane.
fn interleaved(lanes: &[Vec<u8>]) -> Vec<u32> {
    let mut words = vec![0; lanes[0].len()];
    for (lane, bytes) in lanes.iter().enumerate() {
        words.iter_mut().zip(bytes).for_each(|(word, byte)| *word |= (u32::from(*byte) << (8 * lane)).to_le());
    }
    words
}

/// Where fields differ from the `old` ones in the same places of their list. It reads at most `most_read` tiles of each, and
/// past that takes a tile that was written to have changed throughout.
pub fn changes(new: &[(&Field, usize)], old: &[(&Field, usize)], all: Rect, most_read: usize) -> Vec<Change> {
    let mut changed: BTreeMap<(TileAt, usize, usize), Rect> = BTreeMap::new();
    let is_alone = new.len() == 1;
    for (&(new, halo), &(old, _)) in new.iter().zip(old) {
        let tiles = new.changed_tiles(old);
        if tiles.len() > EXACT_TILES {
            let whole = tiles.iter().fold(Rect::default(), |whole, at| whole.join(at.rect())).clip(all);
            return vec![(if is_alone { whole } else { all }, halo)];
        }
        // A few tiles are looked at a band at a time, so that a thin stroke across one does not count as all of it.
        let is_read = tiles.len() <= most_read;
        let rows = if is_read && tiles.len() <= BANDED_TILES { 2 * BAND } else { TILE };
        let bands = |&at: &TileAt| {
            let changed = move |row: usize| {
                if is_read { new.changed_in_rows(old, at, row..row + rows) } else { at.rect().clip(all) }
            };
            (0..TILE).step_by(rows).map(move |row| ((at, row, halo), changed(row)))
        };
        for (key, rect) in tiles
            .par_iter()
            .with_min_len(if is_read { 64 } else { EXACT_TILES })
            .flat_map_iter(bands)
            .collect::<Vec<_>>()
        {
            let known = changed.entry(key).or_default();
            *known = known.join(rect);
        }
    }
    changed.into_iter().map(|((.., halo), rect)| (rect, halo)).filter(|(rect, _)| !rect.is_empty()).collect()
}
