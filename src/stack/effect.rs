//! What a layer would do at full strength, before its rules and its opacity.

use super::evaluate::{Effort, Pass};
use super::{Pad, Stamp};
use crate::landform::{Blend, Erode, Frame, Generate, Operation, Site, maps};
use crate::sculpt::Course;
use crate::terrain::{Field, Grid, Rect, TILE, TileAt, in_order, resample};
use anyhow::Result;

/// What drawing costs for each tile, in passes over one.
const STAMP_COST: usize = 12;
const ROAD_COST: usize = 30;
const BLUR_COST: usize = 6;

#[derive(Clone, PartialEq)]
pub struct Effect {
    pub heights: Field,
    pub blend: Blend,
    /// How much it applies at each vertex. With none it applies everywhere.
    pub coverage: Option<Field>,
    /// Only erosion has it.
    pub flow: Option<Field>,
    /// The ground that `heights` are a changed copy of, if they are one.
    pub ground: Option<Field>,
}

impl Effect {
    /// The names of its fields in a project.
    pub const PARTS: [&str; 4] = ["heights", "coverage", "flow", "ground"];

    pub fn new(heights: Field, blend: Blend) -> Self {
        Self { heights, blend, coverage: None, flow: None, ground: None }
    }

    /// One that makes `ground` into `heights`.
    fn changing(ground: &Field, heights: Field) -> Self {
        Self { ground: Some(ground.clone()), ..Self::new(heights, Blend::Replace) }
    }

    /// Those of [`Effect::PARTS`] that it has.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &Field)> {
        let fields = [Some(&self.heights), self.coverage.as_ref(), self.flow.as_ref(), self.ground.as_ref()];
        Self::PARTS.into_iter().zip(fields).filter_map(|(part, field)| Some((part, field?)))
    }

    /// The same change, laid over other ground. `earlier` is an earlier result of this, to start from.
    pub(super) fn carried(&self, ground: &Field, earlier: Option<&Self>, pass: &Pass) -> Result<Self> {
        let earlier = earlier.unwrap_or(self);
        let (Some(own), Some(known)) = (&self.ground, &earlier.ground) else { return Ok(self.clone()) };
        let stale = ground.changed_tiles(known);
        pass.spend(2 * stale.len())?;
        let mut heights = earlier.heights.clone();
        heights.remake(&stale, pass.progress, |at| {
            let rect = at.rect().clip(ground.all());
            let rise = ground.tile(at).zip(own.tile(at), rect, |now, then| now - then);
            self.heights.tile(at).zip(&rise, rect, |height, rise| height + rise)
        })?;
        Ok(Self { heights, ground: Some(ground.clone()), ..self.clone() })
    }
}

/// All that an effect follows from, but for the ground that it changes.
#[derive(Clone, PartialEq)]
pub(super) enum Work {
    Generate(Generate, Frame),
    /// Its base is known, and the field is its heightmap.
    Stamp(Stamp, Field),
    /// Its height is known.
    Pad(Pad),
    Road(Course),
    Filter(Operation),
    Erode(Erode, Site),
    /// Routes water, for a rule that reads the flow where no erosion has left one.
    Route,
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
            Self::Generate(..) | Self::Erode(..) | Self::Route => true,
            Self::Filter(operation) => operation.halo(grid).is_none(),
            Self::Stamp(..) | Self::Pad(_) | Self::Road(_) | Self::Frozen(_) => false,
        }
    }

    pub fn reads_the_ground(&self) -> bool {
        match self {
            Self::Filter(_) | Self::Erode(..) | Self::Route => true,
            Self::Frozen(effect) => effect.ground.is_some(),
            Self::Generate(..) | Self::Stamp(..) | Self::Pad(_) | Self::Road(_) => false,
        }
    }

    /// The most that `effort` makes of it.
    pub fn fidelity(&self, grid: &Grid, effort: Effort) -> Fidelity {
        match effort {
            _ if !self.is_whole(grid) => Fidelity::Exact,
            Effort::Frame | Effort::Local => Fidelity::Stale,
            Effort::Draft(side) if grid.coarsened(side) != *grid => Fidelity::Draft(side),
            Effort::Draft(_) | Effort::Final => Fidelity::Exact,
        }
    }

    /// `old` is what the layer last made.
    pub fn run(&self, ground: &Field, old: Option<&Made>, pass: &Pass) -> Result<Effect> {
        match (self.fidelity(pass.grid, pass.effort), old) {
            (Fidelity::Stale, Some(old)) => old.effect.carried(ground, None, pass),
            (Fidelity::Stale, None) => Ok(Effect::changing(ground, ground.clone())),
            (Fidelity::Draft(side), _) => self.draft(&pass.grid.coarsened(side), ground, pass),
            (Fidelity::Exact, _) => {
                let earlier = old.filter(|old| old.work == *self).map(|old| &old.effect);
                self.exact(ground, earlier, pass)
            }
        }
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
        let flow = draft.flow.map(|flow| enlarged(&flow.map(progress, |area| area * share)?)).transpose()?;
        Ok(Effect { flow, ..Effect::changing(ground, heights) })
    }

    /// `earlier` is what this same work made of other ground.
    fn exact(&self, ground: &Field, earlier: Option<&Effect>, pass: &Pass) -> Result<Effect> {
        let (grid, progress) = (pass.grid, pass.progress);
        let covering = |(heights, coverage), blend| Effect { coverage: Some(coverage), ..Effect::new(heights, blend) };
        Ok(match self {
            Self::Generate(generate, frame) => {
                let alone = Generate { blend: Blend::Replace, ..generate.clone() };
                Effect::new(alone.run_in(frame, grid, ground, progress)?, generate.blend)
            }
            Self::Stamp(stamp, image) => {
                let tip = (stamp.size[0] * stamp.size[1] / grid.cell().element_product()) as usize / (TILE * TILE);
                pass.spend(tile_count(stamp.footprint(grid)).max(tip).saturating_mul(STAMP_COST))?;
                covering(stamp.draw(grid, image, progress)?, stamp.blend)
            }
            Self::Pad(pad) => {
                pass.spend(tile_count(pad.footprint(grid)) * pad.outline.len())?;
                let level = Field::flat(grid.columns, grid.rows, pad.height.unwrap_or_default() as f32);
                covering((level, pad.coverage(grid, progress)?), Blend::Replace)
            }
            Self::Road(course) => {
                pass.spend(course.tiles(grid).saturating_mul(ROAD_COST))?;
                covering(course.draw(grid)?, Blend::Replace)
            }
            Self::Filter(operation) => Effect::changing(ground, filter(operation, ground, earlier, pass)?),
            Self::Erode(erode, site) => {
                let eroded = erode.run(grid, ground, site, progress)?;
                Effect { flow: Some(eroded.flow), ..Effect::changing(ground, eroded.heights) }
            }
            Self::Route => Effect { flow: Some(maps::flow(grid, ground)?), ..Effect::changing(ground, ground.clone()) },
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
        _ => (grid.zeros(), grid.all().tiles().collect()),
    };
    pass.spend(stale.len() * if halo > 0 { BLUR_COST } else { 2 })?;
    heights.require_tiles(stale.iter().filter(|at| ground.tile(**at).rows().is_some()).count())?;
    operation.update(grid, ground, &in_order(stale), &mut heights, progress)?;
    Ok(heights)
}
