//! Making a layer's effect, as truly as the effort allows.

use super::evaluate::{Effort, Pass};
use super::{Effect, Pad, Stamp};
use crate::landform::{Blend, Erode, Frame, Generate, Operation, Site, maps};
use crate::sculpt::{Lake, Rivers, Road, Surroundings};
use crate::terrain::{Channel, Channels, Field, Grid, Rect, TILE, TileAt, in_order, resample};
use anyhow::Result;

/// What drawing costs for each tile, in passes over one.
const STAMP_COST: usize = 12;
const ROAD_COST: usize = 30;
const BLUR_COST: usize = 6;

/// All that an effect follows from, but for the ground that it changes.
#[derive(Clone, PartialEq)]
pub(super) enum Work {
    Generate(Generate, Frame),
    /// Its base is known, and the field is its heightmap.
    Stamp(Stamp, Field),
    /// Its height is known.
    Pad(Pad),
    Road(Road, Surroundings),
    Lake(Lake, Surroundings),
    Rivers(Rivers, Surroundings),
    Filter(Operation),
    Erode(Erode, Site),
    /// Routes water, for a rule that reads the flow where no erosion has left one.
    Drain,
    Frozen(Effect),
}

/// An effect, and what it was made from.
#[derive(Clone)]
pub(super) struct Made {
    pub work: Work,
    pub grid: Grid,
    pub effect: Effect,
    pub fidelity: Fidelity,
    pub ms: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fidelity {
    /// It was made for another recipe or other ground.
    Stale,
    /// It was made on a grid of this side.
    Draft(usize),
    Exact,
}

impl Made {
    /// Whether it is what `work` gives on this ground, as nearly as its fidelity says.
    pub fn answers(&self, work: &Work, grid: &Grid, ground: &Field) -> bool {
        self.grid == *grid && self.work == *work && self.effect.ground.as_ref().is_none_or(|own| own == ground)
    }
}

impl Work {
    /// Whether it takes the whole map at once, and so has drafts.
    pub fn is_whole(&self, grid: &Grid) -> bool {
        match self {
            Self::Generate(..) | Self::Erode(..) | Self::Drain | Self::Lake(..) | Self::Rivers(..) => true,
            Self::Road(road, _) => road.finds_its_way(),
            Self::Filter(operation) => operation.halo(grid).is_none(),
            Self::Stamp(..) | Self::Pad(_) | Self::Frozen(_) => false,
        }
    }

    /// Whether it lays out lines. That costs little on any grid, so it needs no coarser one and no place in the cache.
    pub fn is_surveyed(&self) -> bool {
        matches!(self, Self::Road(..) | Self::Lake(..) | Self::Rivers(..))
    }

    pub fn reads_the_ground(&self) -> bool {
        match self {
            Self::Filter(_) | Self::Erode(..) | Self::Drain | Self::Road(..) | Self::Lake(..) | Self::Rivers(..) => {
                true
            }
            Self::Frozen(effect) => effect.ground.is_some(),
            Self::Generate(..) | Self::Stamp(..) | Self::Pad(_) => false,
        }
    }

    /// The most that `effort` makes of it.
    pub fn fidelity(&self, grid: &Grid, effort: Effort) -> Fidelity {
        match effort {
            _ if !self.is_whole(grid) => Fidelity::Exact,
            Effort::Frame | Effort::Local => Fidelity::Stale,
            Effort::Draft(side) if grid.coarsened(side) != *grid && !self.is_surveyed() => Fidelity::Draft(side),
            Effort::Draft(_) | Effort::Final => Fidelity::Exact,
        }
    }

    /// `old` is what the layer last made.
    pub fn run(&self, ground: &Field, old: Option<&Made>, pass: &Pass) -> Result<Effect> {
        match (self.fidelity(pass.grid, pass.effort), old) {
            (Fidelity::Stale, Some(old)) => old.effect.carried(ground, None, pass),
            (Fidelity::Stale, None) => {
                let coverage = self.is_surveyed().then(|| pass.grid.zeros());
                Ok(Effect { coverage, ..Effect::changing(ground, ground.clone()) })
            }
            (Fidelity::Draft(side), _) => self.draft(&pass.grid.coarsened(side), ground, pass),
            (Fidelity::Exact, Some(old)) if self.is_the_undisturbed_road(old, ground) => {
                Ok(Effect { ground: Some(ground.clone()), ..old.effect.clone() })
            }
            (Fidelity::Exact, _) => {
                let earlier = old.filter(|old| old.work == *self).map(|old| &old.effect);
                self.exact(ground, earlier, pass)
            }
        }
    }

    /// Whether it is the road that `old` is of, and nothing has changed near that.
    fn is_the_undisturbed_road(&self, old: &Made, ground: &Field) -> bool {
        let (Self::Road(road, around), Self::Road(old_road, old_around)) = (self, &old.work) else { return false };
        road == old_road
            && !road.finds_its_way()
            && around
                .changed_tiles(old_around)
                .is_some_and(|changed| old.effect.is_undisturbed(ground, changed, &old.grid))
    }

    /// Only the change comes from the coarse grid, so the ground keeps its own detail.
    fn draft(&self, coarse: &Grid, ground: &Field, pass: &Pass) -> Result<Effect> {
        let progress = pass.progress;
        let small = if self.reads_the_ground() { resample(ground, coarse.size(), progress)? } else { coarse.zeros() };
        let draft = self.exact(&small, None, &Pass::new(coarse, Effort::Final, progress))?;
        let enlarged = |field: &Field| resample(field, ground.size(), progress);
        if draft.ground.is_none() {
            return Ok(Effect::new(enlarged(&draft.heights)?, draft.blend));
        }
        let change = enlarged(&draft.heights.zip(&small, progress, |after, before| after - before)?)?;
        let heights = ground.zip(&change, progress, |height, change| height + change)?;
        // A hillside's water is shared among the vertices across it, so each of the fine grid's has less.
        let share = (pass.grid.cell().max_element() / coarse.cell().max_element()) as f32;
        let mut maps = Channels::new();
        for (map, field) in draft.maps {
            let field = if map == Channel::Flow { field.map(progress, |area| area * share)? } else { field };
            maps.insert(map, enlarged(&field)?);
        }
        Ok(Effect { maps, ..Effect::changing(ground, heights) })
    }

    /// `earlier` is what this same work made of other ground.
    fn exact(&self, ground: &Field, earlier: Option<&Effect>, pass: &Pass) -> Result<Effect> {
        let (grid, progress) = (pass.grid, pass.progress);

        Ok(match self {
            Self::Generate(generate, frame) => {
                let alone = Generate { blend: Blend::Replace, ..generate.clone() };
                Effect::new(alone.run_in(frame, grid, pass.area, ground, progress)?, generate.blend)
            }
            Self::Stamp(stamp, image) => {
                let tip = (stamp.size[0] * stamp.size[1] / grid.cell().element_product()) as usize / (TILE * TILE);
                pass.spend(tile_count(stamp.footprint(grid)).max(tip).saturating_mul(STAMP_COST))?;
                Effect::covering(stamp.draw(grid, &stamp.tip(grid, image)?, pass.area, progress)?, stamp.blend)
            }
            Self::Pad(pad) => {
                pass.spend(tile_count(pad.footprint(grid)) * pad.outline.len())?;
                let level = Field::flat(grid.columns, grid.rows, pad.height.unwrap_or_default() as f32);
                let coverage = pad.coverage(grid, pass.area, progress)?;
                let mut inside = grid.zeros();
                inside.remake(&coverage.nonzero_tiles(), progress, |at| {
                    coverage
                        .tile(at)
                        .zip(coverage.tile(at), at.rect().clip(grid.all()), |share, _| f32::from(share == 1.0))
                })?;
                Effect {
                    maps: [(Channel::Levelled, inside)].into(),
                    ..Effect::covering((level, coverage), Blend::Replace)
                }
            }
            Self::Road(road, surroundings) => {
                let land = surroundings.on(grid, ground);
                let course = road.course(&land, progress)?;
                pass.spend(course.tile_count(grid).saturating_mul(ROAD_COST))?;
                Effect::built(ground, road.build(&course, &land, progress)?)
            }
            Self::Lake(lake, surroundings) => {
                Effect::built(ground, lake.build(&surroundings.on(grid, ground), progress)?)
            }
            Self::Rivers(rivers, surroundings) => {
                let land = surroundings.on(grid, ground);
                Effect::built(ground, Rivers::build(&rivers.course(&land, progress)?, &land, progress)?)
            }
            Self::Filter(operation) => Effect::changing(ground, filter(operation, ground, earlier, pass)?),
            Self::Erode(erode, site) => {
                let eroded = erode.run(grid, ground, site, progress)?;
                let maps = [(Channel::Flow, eroded.flow)]
                    .into_iter()
                    .chain(eroded.strata.map(|strata| (Channel::Strata, strata)));
                Effect { maps: maps.collect(), bare: eroded.bare, ..Effect::changing(ground, eroded.heights) }
            }
            Self::Drain => Effect {
                maps: [(Channel::Flow, maps::flow(grid, ground)?)].into(),
                ..Effect::changing(ground, ground.clone())
            },
            Self::Frozen(effect) => effect.carried(ground, earlier, pass)?,
        })
    }
}

pub(super) fn tile_count(rect: Rect) -> usize {
    (rect.columns().div_ceil(TILE) + 1) * (rect.rows().div_ceil(TILE) + 1)
}

/// Redoes only the tiles whose halo holds changed ground.
fn filter(operation: &Operation, ground: &Field, earlier: Option<&Effect>, pass: &Pass) -> Result<Field> {
    let (grid, progress) = (pass.grid, pass.progress);
    let Some(halo) = operation.halo(grid) else { return operation.run(grid, ground, progress) };
    let (mut heights, stale): (Field, Vec<TileAt>) = match earlier {
        Some(Effect { heights, ground: Some(known), .. }) => {
            (heights.clone(), grid.around(&ground.changed_tiles(known), halo))
        }
        _ => (grid.zeros(), pass.area.tiles().collect()),
    };
    pass.spend(stale.len() * if halo > 0 { BLUR_COST } else { 2 })?;
    heights.require_tiles(stale.iter().filter(|at| ground.tile(**at).rows().is_some()).count())?;
    operation.update(grid, ground, &in_order(stale), &mut heights, progress)?;
    Ok(heights)
}
