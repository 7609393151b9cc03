//! What the cache holds of a terrain: for each kind of image, the fields that it is made from and how they are packed.

use crate::terrain::{Channel, Field, Rect, Terrain, TileAt};
use crate::view::Look;
use rayon::prelude::*;
use std::collections::BTreeMap;

const MARKS: [Channel; 5] = [Channel::Mask, Channel::Holes, Channel::Flow, Channel::Deposit, Channel::Wear];
/// With more changed tiles than this, finding exactly what changed in each costs more than sending their whole box.
const EXACT_TILES: usize = 1024;

pub fn has_marks(terrain: &Terrain) -> bool {
    MARKS.iter().any(|channel| terrain.channel(*channel).is_some())
}

pub fn has_paint(terrain: &Terrain) -> bool {
    terrain.channels.keys().any(|channel| matches!(channel, Channel::Paint(_))) || !terrain.beds.is_empty()
}

/// What a field does to the four bytes of a texel.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Height,
    /// A value from 0 to 1, in this byte.
    Share(usize),
    /// Drained area, with the area of one cell.
    Flow(f32),
    /// Metres laid down or, with a negative factor, removed. The factor is one over the cell's size.
    Sediment(f32),
    /// A road's coverage, with its material's byte if that is in this image, and its layer's weight.
    Bed(Option<usize>, f32),
}

/// A snapshot of the sources of one image.
#[derive(Clone, Default)]
pub struct Sources {
    fields: Vec<(Role, Field)>,
    /// Whether the last byte is signed, with zero at 128.
    signed: bool,
}

impl Sources {
    pub fn heights(terrain: &Terrain) -> Self {
        Self { fields: vec![(Role::Height, terrain.surface().clone())], signed: false }
    }

    pub fn marks(terrain: &Terrain) -> Self {
        let area = terrain.grid().cell().element_product() as f32;
        let roles = [
            Role::Share(0),
            Role::Share(1),
            Role::Flow(area),
            Role::Sediment(area.sqrt().recip()),
            Role::Sediment(-area.sqrt().recip()),
        ];
        let fields =
            roles.into_iter().zip(MARKS).filter_map(|(role, channel)| Some((role, terrain.channel(channel)?.clone())));
        Self { fields: fields.collect(), signed: true }
    }

    /// The paint of materials `first` to `first + 3`.
    pub fn paint(terrain: &Terrain, look: &Look, first: usize) -> Self {
        let painted =
            (0..4).filter_map(|byte| Some((Role::Share(byte), terrain.channel(Channel::Paint(first + byte))?.clone())));
        let beds = terrain.beds.iter().filter_map(|bed| {
            let byte = look.material_index(&bed.material).ok()?.checked_sub(first).filter(|byte| *byte < 4);
            Some((Role::Bed(byte, bed.opacity), bed.coverage.clone()))
        });
        Self { fields: painted.chain(beds).collect(), signed: false }
    }

    /// The vertices that differ from `old`'s, in boxes that do not overlap.
    pub fn changes(&self, old: &Self, all: Rect) -> Vec<Rect> {
        if self.fields.len() != old.fields.len() || self.fields.iter().zip(&old.fields).any(|(new, old)| new.0 != old.0)
        {
            return vec![all];
        }
        let mut changed: BTreeMap<TileAt, Rect> = BTreeMap::new();
        for ((_, new), (_, old)) in self.fields.iter().zip(&old.fields) {
            let tiles = new.changed_tiles(old);
            if tiles.len() > EXACT_TILES {
                let whole = tiles.iter().fold(Rect::default(), |whole, at| whole.join(at.rect())).clip(all);
                return vec![if self.fields.len() == 1 { whole } else { all }];
            }
            for (at, rect) in
                tiles.par_iter().with_min_len(64).map(|&at| (at, new.changed_in(old, at))).collect::<Vec<_>>()
            {
                let known = changed.entry(at).or_default();
                *known = known.join(rect);
            }
        }
        changed.into_values().filter(|rect| !rect.is_empty()).collect()
    }

    /// Packs every `step`th vertex of a row, from `column` on.
    pub fn pack(&self, column: isize, row: isize, step: usize, out: &mut [u32]) {
        if let [(Role::Height, heights)] = &self.fields[..] {
            return heights.read_spaced(column, row, step, bytemuck::cast_slice_mut(out));
        }
        let (mut values, mut shares) = (vec![0.0; out.len()], vec![[0.0f32; 4]; out.len()]);
        for (role, field) in &self.fields {
            field.read_spaced(column, row, step, &mut values);
            let pairs = shares.iter_mut().zip(&values);
            match *role {
                Role::Height => {}
                Role::Share(byte) => pairs.for_each(|(shares, value)| shares[byte] = *value),
                // A float's bits are its logarithm, nearly enough: from dry at 16 cells to soaked at 65,536.
                Role::Flow(area) => pairs.for_each(|(shares, value)| {
                    shares[2] = ((value / area).abs().to_bits() as f32 / 8_388_608.0 - 131.0) / 12.0
                }),
                Role::Sediment(factor) => pairs.for_each(|(shares, value)| shares[3] += value * factor),
                Role::Bed(byte, weight) => pairs.for_each(|(shares, coverage)| {
                    let bed = coverage * weight;
                    shares
                        .iter_mut()
                        .enumerate()
                        .for_each(|(index, share)| *share += bed * (f32::from(u8::from(Some(index) == byte)) - *share));
                }),
            }
        }
        for (out, mut shares) in out.iter_mut().zip(shares) {
            if self.signed {
                shares[3] = (128.0 + 127.0 * shares[3] / (shares[3].abs() + 0.6)) / 255.0;
            }
            *out = u32::from_ne_bytes(shares.map(|share| (share * 255.0 + 0.5) as u8));
        }
    }
}
