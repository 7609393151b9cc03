//! Finding or making each layer's effect.

use super::{Effort, Memo, Pass, Results};
use crate::base::ms_since;
use crate::landform::{Blend, Site};
use crate::sculpt::Surroundings;
use crate::stack::cache::Cache;
use crate::stack::effect::Effect;
use crate::stack::lay::Ground;
use crate::stack::work::{Fidelity, Made, Work, tile_count};
use crate::stack::{Content, Layer, Pad, Recipe, Stamp};
use crate::terrain::{Field, Grid, TILE_BYTES, height_near};
use anyhow::Result;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

impl Results {
    /// A layer's effect, how true it is, and what it cost.
    pub(super) fn make(
        &mut self,
        layer: &Layer,
        site: Site,
        below: &Ground,
        pass: &Pass,
    ) -> Result<(Effect, Fidelity, f64)> {
        let ground = &below.heights;
        let work = match &layer.content {
            Content::Sculpt(heights) => return Ok((Effect::new(heights.clone(), Blend::Add), Fidelity::Exact, 0.0)),
            Content::Live { frozen: Some(effect), .. } => Work::Frozen(effect.clone()),
            Content::Live { recipe, .. } => self.work(layer, recipe, site, below, pass)?,
        };
        let made = match self.restored.get_mut(&layer.id).and_then(|kept| kept.effect.take()) {
            Some(mut effect) => {
                // Earlier formats kept a road's heights, but not its line or its maps.
                if (effect.survey.is_none() && matches!(work, Work::Road(..)))
                    || (effect.maps.is_empty() && matches!(work, Work::Pad(_)))
                {
                    let Effect { maps, survey, .. } = work.run(ground, None, pass)?;
                    effect = Effect { maps, survey, ..effect };
                }
                let effect = Effect { ground: work.reads_the_ground().then(|| ground.clone()), ..effect };
                let made = Arc::new(Made { work, grid: *pass.grid, effect, fidelity: Fidelity::Exact, ms: 0.0 });
                self.cache.keep(&made);
                made
            }
            None => {
                let old = self.memo(layer.id).made.clone();
                self.run(work, ground, old, pass)?
            }
        };
        let made = self.memo(layer.id).made.insert(made);
        Ok((made.effect.clone(), made.fidelity, made.ms))
    }

    /// Works out what a recipe leaves to the ground.
    fn work(&mut self, layer: &Layer, recipe: &Recipe, site: Site, below: &Ground, pass: &Pass) -> Result<Work> {
        let (grid, ground) = (pass.grid, &below.heights);
        let sea = site.sea;
        let surroundings = || Surroundings::new(grid, sea, &below.maps);
        Ok(match recipe {
            Recipe::Generate(generate) => Work::Generate(generate.clone(), layer.frame),
            Recipe::Stamp(stamp) => {
                let stands = || (stamp.blend != Blend::Add).then(|| height_near(grid, ground, stamp.at.into()));
                Work::Stamp(
                    Stamp { base: stamp.base.or_else(stands), ..stamp.clone() },
                    layer.images[Stamp::IMAGE].clone(),
                )
            }
            Recipe::Filter(filter) => Work::Filter(filter.operation(grid, ground)),
            Recipe::Erode(erode) => Work::Erode(erode.clone(), site),
            Recipe::Pad(pad @ Pad { height: Some(_), .. }) => Work::Pad(pad.clone()),
            Recipe::Pad(pad) => {
                Work::Pad(Pad { height: Some(self.level(layer.id, pad, ground, pass)?), ..pad.clone() })
            }
            Recipe::Road(road) => Work::Road(road.clone(), surroundings()),
            Recipe::Lake(lake) => Work::Lake(lake.clone(), surroundings()),
            Recipe::Rivers(rivers) => Work::Rivers(rivers.clone(), surroundings()),
        })
    }

    fn level(&mut self, id: u32, pad: &Pad, ground: &Field, pass: &Pass) -> Result<f64> {
        let footprint = pad.footprint(pass.grid).grown(1).clip(pass.grid.all());
        let is_same =
            |known: &Field| !footprint.is_empty() && footprint.tiles().all(|at| ground.tile(at).is(known.tile(at)));
        let level = match &self.memo(id).level {
            Some((outline, known, level)) if *outline == pad.outline && is_same(known) => *level,
            _ => {
                pass.spend(tile_count(footprint) * pad.outline.len())?;
                pad.mean_height(pass.grid, ground)
            }
        };
        self.memo(id).level = Some((pad.outline.clone(), ground.clone(), level));
        Ok(level)
    }

    /// Lets go of all that a new whole-map effect outdates, so that the old and the new are not in memory together.
    fn make_room(&mut self, grid: &Grid) {
        let in_use: HashSet<usize> = self.fields_in_use().flat_map(Field::addresses).collect();
        self.cache.trim(Cache::spare(grid, in_use.len() * TILE_BYTES));
        for memo in self.memos.values_mut().filter(|memo| !memo.is_passed) {
            *memo = Memo { made: memo.made.take().filter(|made| !made.work.reads_the_ground()), ..Memo::default() };
        }
    }

    /// Finds or makes the effect of `work`. `old` is what was last made in its place.
    pub(super) fn run(
        &mut self,
        work: Work,
        ground: &Field,
        mut old: Option<Arc<Made>>,
        pass: &Pass,
    ) -> Result<Arc<Made>> {
        let (grid, fidelity) = (pass.grid, work.fidelity(pass.grid, pass.effort));
        let same = old.clone().filter(|old| old.answers(&work, grid, ground));
        let exact = same
            .clone()
            .filter(|same| same.fidelity == Fidelity::Exact)
            .or_else(|| self.cache.find(&work, grid, ground));
        if let Some(found) = exact.or(same.filter(|same| same.fidelity >= fidelity)) {
            // Equal ground may be in other tiles, which the next comparison would have to read again.
            return Ok(match &found.effect.ground {
                Some(own) if !own.is(ground) => {
                    let effect = Effect { ground: Some(ground.clone()), ..found.effect.clone() };
                    Arc::new(Made { effect, ..Made::clone(&found) })
                }
                _ => found,
            });
        }
        let is_costly = work.is_whole(grid) && !work.is_surveyed();
        if pass.effort == Effort::Final && is_costly {
            old = None;
            self.make_room(grid);
        }
        let start = Instant::now();
        let effect = work.run(ground, old.as_deref(), pass)?;
        let ms = if fidelity == Fidelity::Stale { old.map_or(0.0, |old| old.ms) } else { ms_since(start) };
        let made = Arc::new(Made { work, grid: *grid, effect, fidelity, ms });
        if fidelity == Fidelity::Exact && is_costly {
            self.cache.keep(&made);
            self.cache.trim(Cache::budget(grid));
        }
        Ok(made)
    }
}
