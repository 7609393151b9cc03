//! How each layer is made in one block of a stream.

use crate::base::{Progress, lesser};
use crate::landform::erosion::Refinement;
use crate::landform::rules::Selector;
use crate::landform::{Blend, Generator};
use crate::sculpt::{Corridor, Land, Rivers, Road, Surroundings};
use crate::stack::effect::Effect;
use crate::stack::evaluate::Pass;
use crate::stack::lay::{Ground, Laid, Laying, MAPS, WATER_SHARE};
use crate::stack::selection::Selection;
use crate::stack::work::{Made, Work};
use crate::stack::{Content, Effort, Layer, Results, Stack, Stamp};
use crate::terrain::{Channel, Channels, Field, Grid, Raster, Rect, Terrain, WET};
use anyhow::Result;

/// An enlarged [`Channel::Shore`] is above this within a cell of the guide's water.
const NEAR_WATER: f32 = 1.02;

enum Shaping {
    /// Metres to add, on any grid.
    Sculpt(Field),
    /// What needs no more than a halo.
    Local(Work),
    /// With its tip, which costs too much to make for each block.
    Stamp(Stamp, Raster),
    Eroded(Refinement),
    Road(Road, Corridor),
    Rivers(Corridor),
    /// The guide's change of height and its maps, with the rules and the opacity worked in.
    Guided(Field, Channels),
}

pub(super) struct Step {
    shaping: Shaping,
    selector: Selector,
    opacity: f32,
    sea: Option<f32>,
    /// Its places among a terrain's beds and traces, if it draws them at full size.
    pub bed: Option<usize>,
    pub trace: Option<usize>,
}

/// The steps of `stack` on `grid`. `results` are those of `guiding`, the same stack on the guide's grid.
pub(super) fn plan(
    stack: &Stack,
    guiding: &Stack,
    results: &Results,
    grid: &Grid,
    progress: &Progress,
) -> Result<Vec<Step>> {
    let (mut steps, mut beds, mut traces) = (Vec::new(), 0, 0);
    for layer in stack.layers.iter().filter(|layer| layer.weight() > 0.0) {
        let (made, laid, selector) = results.made_for(layer.id);
        let shaping = match (&layer.content, made.zip(laid)) {
            (Content::Sculpt(heights), _) => Shaping::Sculpt(heights.clone()),
            (_, Some((made, laid))) => Shaping::of(made, laid, &guiding.grid, grid, progress)?,
            _ => anyhow::bail!("the layer `{}` was not worked out", layer.name()),
        };
        let has_bed = layer.road().is_some_and(|road| road.material.is_some());
        let is_drawn = matches!(shaping, Shaping::Road(..) | Shaping::Rivers(_));
        steps.push(Step {
            bed: (is_drawn && has_bed).then_some(beds),
            trace: is_drawn.then_some(traces),
            ..Step::new(shaping, layer, selector, stack.sea)
        });
        beds += usize::from(has_bed);
        traces += 1;
    }
    Ok(steps)
}

impl Shaping {
    fn of(made: &Made, laid: &Laid, guide: &Grid, grid: &Grid, progress: &Progress) -> Result<Self> {
        let below = &laid.laying.below.heights;
        Ok(match &made.work {
            // Its lattice is as large as the grid.
            Work::Generate(generate, _) if generate.method == Generator::Midpoint => Self::guided(laid, progress)?,
            Work::Generate(..) | Work::Pad(_) => Self::Local(made.work.clone()),
            Work::Filter(operation) if operation.halo(grid).is_some() => Self::Local(made.work.clone()),
            Work::Stamp(stamp, image) => Self::Stamp(stamp.clone(), stamp.tip(grid, image)?),
            Work::Erode(erode, site) => {
                let Effect { heights, bare, .. } = &made.effect;
                let refinement = Refinement::new(erode, site.sea, heights, bare.clone(), grid)?;
                refinement.map_or_else(|| Self::guided(laid, progress), |refinement| Ok(Self::Eroded(refinement)))?
            }
            Work::Road(road, around) => {
                Self::Road(road.clone(), road.course(&around.on(guide, below), progress)?.narrowed(grid))
            }
            Work::Rivers(rivers, around) => {
                Self::Rivers(rivers.course(&around.on(guide, below), progress)?.narrowed(grid))
            }
            Work::Filter(_) | Work::Lake(..) | Work::Drain | Work::Frozen(_) => Self::guided(laid, progress)?,
        })
    }

    fn guided(Laid { laying, ground, .. }: &Laid, progress: &Progress) -> Result<Self> {
        let change = ground.heights.zip(&laying.below.heights, progress, |after, before| after - before)?;
        let mut maps = laying.effect.maps.clone();
        maps.retain(|map, _| !MAPS.contains(map));
        for (_, field) in maps.iter_mut().filter(|(map, _)| **map != Channel::WaterLevel) {
            *field =
                field.zip(&laying.share, progress, |value, share| if share >= WATER_SHARE { value } else { 0.0 })?;
        }
        Ok(Self::Guided(change, maps))
    }
}

impl Step {
    fn new(shaping: Shaping, layer: &Layer, selector: Option<&Selector>, sea: Option<f32>) -> Self {
        let is_guided = matches!(shaping, Shaping::Guided(..));
        let selector = if is_guided || layer.rules_harden() { None } else { selector };
        let opacity = if is_guided { 1.0 } else { layer.weight() };
        Self { shaping, selector: selector.cloned().unwrap_or_default(), opacity, sea, bed: None, trace: None }
    }

    /// What it reads of the ground below to give `area`.
    pub fn reach(&self, grid: &Grid, area: Rect) -> Rect {
        let own = match &self.shaping {
            Shaping::Local(Work::Filter(operation)) => area.grown(operation.halo(grid).unwrap_or(0)),
            Shaping::Eroded(refinement) => refinement.reach(area.whole_tiles().clip(grid.all())),
            _ => area,
        };
        own.join(area.grown(self.selector.fields().map(|(_, halo)| halo).max().unwrap_or(0)))
    }

    /// Lays it in `area`, which is whole tiles.
    pub fn lay(&self, below: Ground, grid: &Grid, area: Rect, progress: &Progress) -> Result<Laid> {
        let pass = Pass::new(grid, Effort::Final, progress).within(area);
        let effect = self.effect(&below, &pass)?;
        let coverage = effect.coverage.clone().unwrap_or_else(|| grid.ones()).within(area);
        let mut terrain = Terrain::new(*grid, below.heights.clone());
        terrain.channels = below.maps.clone();
        terrain.sea = self.sea;
        let selector = self.selector.on(&terrain, |field| field.enlarged(grid, area, progress))?;
        let share = Selection { selector, coverage }.run(None, &pass)?.share;
        Laying { below, effect, share, opacity: self.opacity }.run(None, &pass)
    }

    fn effect(&self, below: &Ground, pass: &Pass) -> Result<Effect> {
        let (grid, area, progress, ground) = (pass.grid, pass.area, pass.progress, &below.heights);
        let around = Surroundings::new(grid, self.sea, &below.maps);
        let land = Land { area, ..around.on(grid, ground) };
        Ok(match &self.shaping {
            Shaping::Sculpt(heights) => Effect::new(heights.enlarged(grid, area, progress)?, Blend::Add),
            Shaping::Local(work) => work.run(ground, None, pass)?,
            Shaping::Stamp(stamp, tip) => Effect::covering(stamp.draw(grid, tip, area, progress)?, stamp.blend),
            Shaping::Eroded(refinement) => Effect::changing(ground, refinement.run(ground, area, progress)?),
            Shaping::Road(road, course) => Effect::built(ground, road.build(course, &land, progress)?),
            Shaping::Rivers(course) => Effect::built(ground, Rivers::build(course, &land, progress)?),
            Shaping::Guided(change, maps) => {
                let mut effect = Effect::new(change.enlarged(grid, area, progress)?, Blend::Add);
                for (map, field) in maps {
                    effect.maps.insert(*map, field.enlarged(grid, area, progress)?);
                }
                find_the_shore(&mut effect, &ground.within(area), progress)?;
                effect
            }
        })
    }
}

/// Makes enlarged water end where the fine ground rises through its level.
fn find_the_shore(effect: &mut Effect, ground: &Field, progress: &Progress) -> Result<()> {
    let (Some(level), Some(shore)) = (effect.maps.get(&Channel::WaterLevel), effect.maps.get(&Channel::Shore)) else {
        return Ok(());
    };
    let heights = ground.zip(&effect.heights, progress, |ground, change| ground + change)?;
    let depths = level.zip(&heights, progress, |level, height| level - height)?;
    let wetted = |shore: f32, depth: f32| if shore > NEAR_WATER && depth > 0.0 { WET } else { lesser(shore, 1.0) };
    effect.maps.insert(Channel::Shore, shore.zip(&depths, progress, wetted)?);
    Ok(())
}
