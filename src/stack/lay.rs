//! Laying a layer's effect over the ground below it.

use super::Effect;
use super::evaluate::Pass;
use crate::base::{greater, lesser, vectorised};
use crate::landform::Blend;
use crate::terrain::{Channel, Channels, Field, Rect, Share, TILE, Tile, TileAt, Trace, WET, in_order};
use anyhow::Result;

/// Water cannot be blended, so a layer has it where its share is at least this.
pub(super) const WATER_SHARE: f32 = 0.5;
/// This many tiles that only change a pointer cost one pass.
const POINTERS_A_PASS: usize = 32;

/// The maps that erosion hands upwards.
pub const MAPS: [Channel; 4] = [Channel::Flow, Channel::Wear, Channel::Deposit, Channel::Strata];
/// Those of water, which are all taken from one layer at each vertex.
const WATER: [Channel; 4] = [Channel::WaterLevel, Channel::Shore, Channel::CurrentEast, Channel::CurrentSouth];
/// Those that mark what has been built.
const BUILT: [Channel; 2] = [Channel::Paved, Channel::Levelled];

/// What passes from each layer to the next.
#[derive(Clone)]
pub(super) struct Ground {
    pub heights: Field,
    /// Those that the layers so far have made.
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
    /// A road's bed or a river's, where its rules let it apply. For other layers it is their share.
    pub bed: Field,
}

impl Laid {
    pub fn trace(&self, layer: &str) -> Trace {
        let Effect { maps, survey, .. } = &self.laying.effect;
        let share = maps.get(&Channel::Shore).cloned().map_or_else(|| Share::Values(self.bed.clone()), Share::Wet);
        Trace { layer: layer.into(), share, survey: survey.clone() }
    }
}

impl Laying {
    /// Works out the new ground, where it can differ from `old`'s.
    pub fn run(self, old: Option<&Laid>, pass: &Pass) -> Result<Laid> {
        let old = old.filter(|old| self.mixes_like(&old.laying));
        let stale = in_order(old.map_or_else(|| self.share.nonzero_tiles(), |old| self.changes(&old.laying)));
        let start = old.map_or(&self.below, |old| &old.ground);
        let mut ground = Ground { heights: start.heights.clone(), maps: self.below.maps.clone() };
        let mixed = self.mixed_count(&stale);
        pass.spend(mixed + stale.len() / POINTERS_A_PASS)?;
        ground.heights.require_tiles(mixed)?;
        ground.heights.remake(&stale, pass.progress, |at| self.heights(at))?;
        let zeros = pass.grid.zeros();
        for map in MAPS.into_iter().chain(WATER).chain(BUILT).filter(|map| self.changes_map(*map)) {
            let below = self.below.maps.get(&map).unwrap_or(&zeros);
            let mut tiles = stale.clone();
            if let Some(old) = old {
                for read in if WATER.contains(&map) { &WATER[..] } else { std::slice::from_ref(&map) } {
                    let [now, was] =
                        [&self.below, &old.laying.below].map(|below| below.maps.get(read).unwrap_or(&zeros));
                    tiles.extend(now.changed_tiles(was));
                }
            }
            let tiles = in_order(tiles);
            let mut field = start.maps.get(&map).unwrap_or(&zeros).clone();
            pass.spend(tiles.len())?;
            field.require_tiles(self.mixed_count(&tiles))?;
            field.remake(&tiles, pass.progress, |at| self.map(map, below.tile(at), ground.heights.tile(at), at))?;
            ground.maps.insert(map, field);
        }
        let mut bed = self.share.clone();
        if self.effect.survey.is_some() {
            bed = old.map_or(zeros, |old| old.bed.clone());
            bed.remake(&stale, pass.progress, |at| self.bed(at))?;
        }
        Ok(Laid { laying: self, ground, bed })
    }

    fn mixes_like(&self, old: &Self) -> bool {
        let manner = |Self { effect, opacity, .. }: &Self| {
            (*opacity, effect.blend, effect.coverage.is_some(), effect.survey.is_some(), effect.ground.is_some())
        };
        manner(self) == manner(old) && self.effect.maps.keys().eq(old.effect.maps.keys())
    }

    fn changes(&self, old: &Self) -> Vec<TileAt> {
        let mut effect = self.effect.heights.changed_tiles(&old.effect.heights);
        for (new, old) in self.effect.maps.values().zip(old.effect.maps.values()) {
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
        let Effect { blend, coverage, maps, ground, .. } = &self.effect;
        let wipes = *blend == Blend::Replace && coverage.is_none() && ground.is_none();
        let erodes = matches!(map, Channel::Wear | Channel::Deposit) && maps.contains_key(&Channel::Flow);
        maps.contains_key(&map) || erodes || (wipes && MAPS.contains(&map) && self.below.maps.contains_key(&map))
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
        let erodes = self.effect.maps.contains_key(&Channel::Flow);
        match self.effect.maps.get(&map).map(|own| own.tile(at)) {
            _ if self.share.tile(at).is_zero() => below.clone(),
            Some(own) if WATER.contains(&map) => self.water(at, below, own),
            Some(own) if BUILT.contains(&map) => {
                self.combine(at, below, own, |below, own, share| greater(below, own * share))
            }
            Some(own) if self.is_full(at) => own.clone(),
            Some(own) => self.combine(at, below, own, mix),
            None if erodes && map == Channel::Wear => add_fall(before, after),
            None if erodes => add_fall(after, before),
            None => self.combine(at, below, &Tile::Flat(0.0), mix),
        }
    }

    /// One tile of a map of [`WATER`]. The nearer water wins, and where both are wet the higher.
    fn water(&self, at: TileAt, below: &Tile, own: &Tile) -> Tile {
        let tile =
            |maps: &Channels, map: Channel| maps.get(&map).map_or(Tile::Flat(0.0), |field| field.tile(at).clone());
        let [shore, level] = [Channel::Shore, Channel::WaterLevel].map(|map| tile(&self.effect.maps, map));
        let [shore_below, level_below] = [Channel::Shore, Channel::WaterLevel].map(|map| tile(&self.below.maps, map));
        let rect = self.rect(at);
        Tile::build(rect.columns(), rect.rows(), |r, row| {
            let [share, own, below] = [self.share.tile(at), own, below].map(|tile| tile.row(r));
            let [shore, level, shore_below, level_below] =
                [&shore, &level, &shore_below, &level_below].map(|tile| tile.row(r));
            for c in 0..TILE {
                let wins = (shore[c] > shore_below[c]) | ((shore[c] >= WET) & (level[c] > level_below[c]));
                row[c] = if wins & (share[c] >= WATER_SHARE) { own[c] } else { below[c] };
            }
        })
    }

    fn bed(&self, at: TileAt) -> Tile {
        let (share, rect) = (self.share.tile(at), self.rect(at));
        match (self.effect.maps.get(&Channel::Paved), self.effect.maps.get(&Channel::Shore)) {
            (Some(paved), _) => paved.tile(at).zip(share, rect, |paved, share| paved * share),
            (_, Some(shore)) => shore.tile(at).zip(share, rect, |shore, share| if shore >= WET { share } else { 0.0 }),
            _ => Tile::Flat(0.0),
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
