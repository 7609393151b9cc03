//! Laying a layer's effect over the ground below it.

use super::Effect;
use super::evaluate::Pass;
use crate::base::{greater, lesser, vectorised};
use crate::landform::Blend;
use crate::terrain::{Channel, Channels, Field, Rect, TILE, Tile, TileAt, in_order};
use anyhow::Result;

/// The maps that erosion hands upwards.
pub const MAPS: [Channel; 3] = [Channel::Flow, Channel::Wear, Channel::Deposit];

/// What passes from each layer to the next.
#[derive(Clone)]
pub(super) struct Ground {
    pub heights: Field,
    /// Those of [`MAPS`] that there are.
    pub maps: Channels,
}

#[derive(Clone)]
pub(super) struct Laying {
    pub below: Ground,
    pub effect: Effect,
    pub share: Field,
    pub opacity: f32,
}

#[derive(Clone)]
pub(super) struct Laid {
    pub laying: Laying,
    pub ground: Ground,
}

impl Laying {
    /// Works out the new ground, where it can differ from `old`'s.
    pub fn run(self, old: Option<&Laid>, pass: &Pass) -> Result<Laid> {
        let old = old.filter(|old| self.mixes_like(&old.laying));
        let stale = in_order(old.map_or_else(|| self.share.nonzero_tiles(), |old| self.changes(&old.laying)));
        let start = old.map_or(&self.below, |old| &old.ground);
        let mut ground = Ground { heights: start.heights.clone(), maps: self.below.maps.clone() };
        let mixed = self.mixed_count(&stale);
        pass.spend(mixed + stale.len() / 32)?;
        ground.heights.require_tiles(mixed)?;
        ground.heights.remake(&stale, pass.progress, |at| self.heights(at))?;
        let zeros = pass.grid.zeros();
        for map in MAPS.into_iter().filter(|map| self.changes_map(*map)) {
            let below = self.below.maps.get(&map).unwrap_or(&zeros);
            let mut tiles = stale.clone();
            if let Some(old) = old {
                tiles.extend(below.changed_tiles(old.laying.below.maps.get(&map).unwrap_or(&zeros)));
            }
            let tiles = in_order(tiles);
            let mut field = start.maps.get(&map).unwrap_or(&zeros).clone();
            pass.spend(tiles.len())?;
            field.require_tiles(self.mixed_count(&tiles))?;
            field.remake(&tiles, pass.progress, |at| self.map(map, below.tile(at), ground.heights.tile(at), at))?;
            ground.maps.insert(map, field);
        }
        Ok(Laid { laying: self, ground })
    }

    fn mixes_like(&self, old: &Self) -> bool {
        let manner = |Self { effect, opacity, .. }: &Self| {
            (*opacity, effect.blend, effect.coverage.is_some(), effect.flow.is_some(), effect.ground.is_some())
        };
        manner(self) == manner(old)
    }

    fn changes(&self, old: &Self) -> Vec<TileAt> {
        let mut effect = self.effect.heights.changed_tiles(&old.effect.heights);
        if let Some((new, old)) = self.effect.flow.as_ref().zip(old.effect.flow.as_ref()) {
            effect.extend(new.changed_tiles(old));
        }
        effect.retain(|at| !self.share.tile(*at).is_zero());
        [effect, self.share.changed_tiles(&old.share), self.below.heights.changed_tiles(&old.below.heights)].concat()
    }

    /// How many of `tiles` may need samples of their own.
    fn mixed_count(&self, tiles: &[TileAt]) -> usize {
        let fields = [&self.share, &self.effect.heights, &self.below.heights];
        let is_mixed = |at: &&TileAt| {
            !self.share.tile(**at).is_zero() && fields.iter().any(|field| field.tile(**at).rows().is_some())
        };
        tiles.iter().filter(is_mixed).count()
    }

    /// Erosion adds to the maps, and a landscape that replaces the ground wipes them.
    fn changes_map(&self, map: Channel) -> bool {
        let Effect { blend, coverage, flow, ground, .. } = &self.effect;
        let wipes = *blend == Blend::Replace && coverage.is_none() && ground.is_none();
        flow.is_some() || (wipes && self.below.maps.contains_key(&map))
    }

    fn heights(&self, at: TileAt) -> Tile {
        let (below, own) = (self.below.heights.tile(at), self.effect.heights.tile(at));
        // Ground that the effect leaves as it is stays so to the bit.
        let towards = |below: f32, goal: f32, share: f32| if goal == below { below } else { mix(below, goal, share) };
        match self.effect.blend {
            Blend::Add if own.is_zero() => below.clone(),
            Blend::Replace if self.is_full(at) => own.clone(),
            Blend::Add if self.is_full(at) && below.is_zero() => own.clone(),
            Blend::Add => self.combine(
                at,
                below,
                own,
                #[inline(always)]
                |below, own, share| below + own * share,
            ),
            Blend::Replace if self.effect.coverage.is_some() => self.combine(at, below, own, mix),
            Blend::Replace => self.combine(at, below, own, towards),
            Blend::Min => self.combine(
                at,
                below,
                own,
                #[inline(always)]
                |below, own, share| towards(below, lesser(below, own), share),
            ),
            Blend::Max => self.combine(
                at,
                below,
                own,
                #[inline(always)]
                |below, own, share| towards(below, greater(below, own), share),
            ),
        }
    }

    /// One tile of a map that was `below`, where the heights have become `after`.
    fn map(&self, map: Channel, below: &Tile, after: &Tile, at: TileAt) -> Tile {
        let (before, rect) = (self.below.heights.tile(at), self.rect(at));
        let add_fall = |from: &Tile, to: &Tile| {
            let fall = from.zip(to, rect, |from, to| greater(from - to, 0.0));
            if below.is_zero() { fall } else { below.zip(&fall, rect, |earlier, fall| earlier + fall) }
        };
        match (&self.effect.flow, map) {
            _ if self.share.tile(at).is_zero() => below.clone(),
            (None, _) => self.combine(at, below, &Tile::Flat(0.0), mix),
            (Some(flow), Channel::Flow) if self.is_full(at) => flow.tile(at).clone(),
            (Some(flow), Channel::Flow) => self.combine(at, below, flow.tile(at), mix),
            (_, Channel::Wear) => add_fall(before, after),
            _ => add_fall(after, before),
        }
    }

    fn is_full(&self, at: TileAt) -> bool {
        self.opacity == 1.0 && self.share.tile(at).is(&Tile::Flat(1.0))
    }

    fn rect(&self, at: TileAt) -> Rect {
        at.rect().clip(self.share.all())
    }

    /// `formula` gets the value below, the layer's own, and how much the layer applies.
    #[inline(always)]
    fn combine(&self, at: TileAt, below: &Tile, own: &Tile, formula: impl Fn(f32, f32, f32) -> f32) -> Tile {
        let rect = self.rect(at);
        match self.share.tile(at) {
            share if share.is_zero() => below.clone(),
            Tile::Flat(share) => below.zip(
                own,
                rect,
                #[inline(always)]
                |below, own| formula(below, own, share * self.opacity),
            ),
            share => vectorised(
                #[inline(always)]
                || {
                    Tile::build(
                        rect.columns(),
                        rect.rows(),
                        #[inline(always)]
                        |r, row| {
                            let (below, own, share) = (below.row(r), own.row(r), share.row(r));
                            for c in 0..TILE {
                                row[c] = formula(below[c], own[c], share[c] * self.opacity);
                            }
                        },
                    )
                },
            ),
        }
    }
}

/// Exact at both ends.
#[inline(always)]
fn mix(from: f32, to: f32, share: f32) -> f32 {
    from * (1.0 - share) + to * share
}
