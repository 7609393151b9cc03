//! From a stack to a terrain, doing again only what has changed.

mod making;
mod selecting;

use super::cache::Cache;
use super::effect::Effect;
use super::lay::{Ground, Laid, Laying, MAPS};
use super::selection::Selected;
use super::work::{Fidelity, Made};
use super::{Content, Layer, Stack};
use crate::base::Progress;
use crate::landform::rules::Selector;
use crate::terrain::{Addend, Bed, Canvas, Channels, Field, Grid, Rect, Share, Sum, TILE_BYTES, Terrain, Trace};
use anyhow::Result;
use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// The work that fits in a frame, in passes over a tile. It takes about 6 ms.
const FRAME_PASSES: usize = 3000;
/// The id in a sum of the ground below its layers.
const BELOW: u32 = u32::MAX;
/// The id under which the flow over the finished ground is remembered.
const FINISHED: u32 = u32::MAX;

/// How much an evaluation does for layers that take the whole map, such as erosion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    /// As `Local`, but it fails with [`TooLong`] rather than hold up a frame.
    Frame,
    /// Nothing: their last change is laid over the new ground.
    Local,
    /// Works them out on a grid of at most this side.
    Draft(usize),
    Final,
}

#[derive(Debug)]
pub struct TooLong;

impl std::fmt::Display for TooLong {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("this takes longer than a frame")
    }
}

impl std::error::Error for TooLong {}

/// One evaluation under way.
pub(super) struct Pass<'a> {
    pub grid: &'a Grid,
    /// The tiles of the grid that are wanted.
    pub area: Rect,
    pub effort: Effort,
    pub progress: &'a Progress,
    spent: Cell<usize>,
}

impl<'a> Pass<'a> {
    pub fn new(grid: &'a Grid, effort: Effort, progress: &'a Progress) -> Self {
        Self { grid, area: grid.all(), effort, progress, spent: Cell::new(0) }
    }

    pub fn within(self, area: Rect) -> Self {
        Self { area, ..self }
    }

    /// Asks to make this many passes over a tile.
    pub fn spend(&self, passes: usize) -> Result<(), TooLong> {
        self.spent.set(self.spent.get().saturating_add(passes));
        if self.effort == Effort::Frame && self.spent.get() > FRAME_PASSES { Err(TooLong) } else { Ok(()) }
    }
}

/// What a stack came to.
#[derive(Clone)]
pub struct Evaluated {
    pub terrain: Terrain,
    /// Whether no more effort would change it.
    pub is_final: bool,
    /// For each layer that is not a plain sculpt and that shows, by its id.
    pub layers: BTreeMap<u32, Status>,
    /// Where the rules of the layer that was asked for apply.
    pub shown_rules: Option<Field>,
}

#[derive(Clone)]
pub struct Status {
    /// None until the layer and all below it are final.
    pub kept: Option<Kept>,
    /// What its effect last cost.
    pub ms: f64,
}

/// A layer's results, as a project keeps them.
#[derive(Clone, Default)]
pub struct Kept {
    /// Only for a live layer that is not frozen.
    pub effect: Option<Effect>,
    /// Only for a layer with rules.
    pub share: Option<Field>,
}

impl Evaluated {
    /// A terrain that no stack made.
    pub fn of(terrain: Terrain) -> Self {
        Self { terrain, is_final: true, layers: BTreeMap::new(), shown_rules: None }
    }

    /// The results that are final, by their layers' ids.
    pub fn kept(&self) -> BTreeMap<u32, Kept> {
        self.layers.iter().filter_map(|(id, status)| Some((*id, status.kept.clone()?))).collect()
    }
}

impl Kept {
    /// Its fields, under their names in a project.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &Field)> {
        self.effect.iter().flat_map(Effect::parts).chain(self.share.iter().map(|share| ("share", share)))
    }
}

/// What each step of one layer last made.
#[derive(Clone, Default)]
struct Memo {
    /// A pad's mean height, with the outline and the ground that it is of.
    level: Option<(Vec<[f64; 2]>, Field, f64)>,
    made: Option<Arc<Made>>,
    routed: Option<Arc<Made>>,
    selected: Option<Arc<Selected>>,
    laid: Option<Arc<Laid>>,
    /// For the first of a run of plain layers, or for a sculpt layer with rules that is being edited.
    sum: Option<Sum>,
    /// Whether the evaluation under way has come past the layer.
    is_passed: bool,
}

/// All that evaluation remembers. Any is right for any stack, but for the time that it saves and what a project kept.
#[derive(Clone, Default)]
pub struct Results {
    grid: Option<Grid>,
    memos: BTreeMap<u32, Memo>,
    cache: Cache,
    shown_rules: Option<Arc<Selected>>,
    /// What a project kept, until the first evaluation takes it as true.
    restored: BTreeMap<u32, Kept>,
}

/// How far up the stack an evaluation has come.
struct Climb<'a> {
    stack: &'a Stack,
    /// None below the first layer.
    ground: Option<Field>,
    maps: Channels,
    beds: Vec<Bed>,
    traces: Vec<Trace>,
    is_final: bool,
}

impl Climb<'_> {
    fn heights(&self) -> Field {
        self.ground.clone().unwrap_or_else(|| self.stack.grid.zeros())
    }

    fn below(&self) -> Ground {
        Ground { heights: self.heights(), maps: self.maps.clone() }
    }

    fn take_stored_maps(&mut self) {
        self.maps.extend(MAPS.into_iter().filter_map(|map| Some((map, self.stack.channels.get(&map)?.clone()))));
    }

    fn terrain(&self) -> Terrain {
        let mut terrain = Terrain::new(self.stack.grid, self.heights());
        terrain.channels = self.stack.channels.clone();
        terrain.channels.retain(|channel, _| !MAPS.contains(channel));
        terrain.channels.extend(self.maps.clone());
        terrain.sea = self.stack.sea;
        terrain.beds = self.beds.clone();
        terrain.traces = self.traces.clone();
        terrain
    }

    fn addends(&self, run: &[&Layer]) -> Vec<Addend> {
        let below = self.ground.iter().map(|heights| Addend { id: BELOW, heights: heights.clone(), weight: 1.0 });
        let own = run.iter().filter_map(|layer| match &layer.content {
            Content::Sculpt(heights) => Some(Addend { id: layer.id, heights: heights.clone(), weight: layer.weight() }),
            Content::Live { .. } => None,
        });
        below.chain(own).collect()
    }
}

/// The layers that have a part in the surface, with plain ones that follow each other together: they are one sum.
fn runs(layers: &[Layer]) -> Vec<Vec<&Layer>> {
    let shown: Vec<&Layer> = layers.iter().filter(|layer| layer.takes_part()).collect();
    shown.chunk_by(|a, b| a.is_plain() && b.is_plain()).map(<[_]>::to_vec).collect()
}

impl Results {
    /// Results that take what a project kept as true, for the stack that it was kept with.
    pub fn restored(stack: &Stack, kept: BTreeMap<u32, Kept>, progress: &Progress) -> Result<Self> {
        let mut results = Self { restored: kept, ..Self::default() };
        results.evaluate(stack, Effort::Local, None, progress)?;
        results.restored.clear();
        Ok(results)
    }

    /// `rules_of` is the id of a layer whose rules are to be shown. Whatever is done is remembered, also on an error.
    pub fn evaluate(
        &mut self,
        stack: &Stack,
        effort: Effort,
        rules_of: Option<u32>,
        progress: &Progress,
    ) -> Result<Evaluated> {
        let pass = Pass::new(&stack.grid, effort, progress);
        let mut climb = self.begin(stack);
        let mut layers = BTreeMap::new();
        let mut shown_rules = None;
        for run in runs(&stack.layers) {
            let layer = run[0];
            if !layer.is_plain() && Some(layer.id) == rules_of {
                shown_rules = Some(self.rules_everywhere(layer, &mut climb, &pass)?);
            }
            if let Some(status) = self.climb(&run, &mut climb, &pass)? {
                layers.insert(layer.id, status);
            }
        }
        if shown_rules.is_none() {
            self.shown_rules = None;
        }
        let mut terrain = climb.terrain();
        if stack.needs_flow {
            self.route_water(FINISHED, &mut terrain, &mut climb, &pass)?;
        }
        Ok(Evaluated { terrain, is_final: climb.is_final, layers, shown_rules })
    }

    /// The same, for another thread to show. Each tile remembers its span, so that thread need not read them for the bounds.
    pub fn evaluate_to_show(
        &mut self,
        stack: &Stack,
        effort: Effort,
        rules_of: Option<u32>,
        progress: &Progress,
    ) -> Result<Evaluated> {
        let evaluated = self.evaluate(stack, effort, rules_of, progress)?;
        evaluated.terrain.surface().span();
        Ok(evaluated)
    }

    /// What the lowest `count` layers make.
    pub fn below(&mut self, stack: &Stack, count: usize, progress: &Progress) -> Result<Terrain> {
        let pass = Pass::new(&stack.grid, Effort::Final, progress);
        Ok(self.climb_to(stack, count, &pass)?.terrain())
    }

    fn climb_to<'a>(&mut self, stack: &'a Stack, count: usize, pass: &Pass) -> Result<Climb<'a>> {
        let mut climb = self.begin(stack);
        for run in runs(&stack.layers[..count]) {
            self.climb(&run, &mut climb, pass)?;
        }
        Ok(climb)
    }

    /// What the live layer at `index` does at full strength, whether it shows or not.
    pub fn effect(&mut self, stack: &Stack, index: usize, progress: &Progress) -> Result<Effect> {
        let pass = Pass::new(&stack.grid, Effort::Final, progress);
        let mut climb = self.climb_to(stack, index, &pass)?;
        let site = self.site(&stack.layers[index], &mut climb, &pass)?;
        Ok(self.make(&stack.layers[index], site, &climb.below(), &pass)?.0)
    }

    /// What an edit of the active layer works on: the ground below it and the sculpt layers that adjoin it. The layer
    /// must be ready to sculpt.
    pub fn canvas(&mut self, stack: &Stack, effort: Effort, progress: &Progress) -> Result<Canvas> {
        let pass = Pass::new(&stack.grid, effort, progress);
        let (runs, id) = (runs(&stack.layers), stack.active_layer().id);
        let own = runs.iter().position(|run| run.iter().any(|layer| layer.id == id)).unwrap_or(0);
        let mut climb = self.begin(stack);
        for run in &runs[..own] {
            self.climb(run, &mut climb, &pass)?;
        }
        let addends = climb.addends(&runs[own]);
        let active = addends.iter().position(|addend| addend.id == id).unwrap_or(0);
        let sum = self.sum(runs[own][0].id, addends, &pass)?;
        let mut canvas = Canvas::new(stack.grid, sum, active, stack.channels.clone());
        let roads = runs[own + 1..].iter().take_while(|run| run[0].road().is_some()).count();
        if roads > 0 {
            for run in &runs[own..=own + roads] {
                self.climb(run, &mut climb, &pass)?;
            }
            canvas.paved = climb.ground;
        }
        Ok(canvas)
    }

    /// Puts what was written on a [`Results::canvas`] into the stack. Its sum need not be worked out again.
    pub fn take_canvas(&mut self, stack: &mut Stack, canvas: &Canvas) {
        let id = stack.active_layer().id;
        let first =
            runs(&stack.layers).iter().find(|run| run.iter().any(|layer| layer.id == id)).map_or(id, |run| run[0].id);
        self.memo(first).sum = Some(canvas.sum().clone());
        stack.layers[stack.active].content = Content::Sculpt(canvas.written().clone());
    }

    /// What the last evaluation made for a layer, and its rules with all that they read.
    pub(super) fn made_for(&self, id: u32) -> (Option<&Made>, Option<&Laid>, Option<&Selector>) {
        let Some(Memo { made, laid, selected, .. }) = self.memos.get(&id) else { return (None, None, None) };
        (made.as_deref(), laid.as_deref(), selected.as_deref().map(|selected| &selected.selection.selector))
    }

    /// Keeps the costly effects that `other` has made.
    pub fn absorb(&mut self, other: &Self) {
        self.cache.absorb(&other.cache);
        if let Some(grid) = &self.grid {
            self.cache.trim(Cache::budget(grid));
        }
    }

    /// The bytes of samples that it holds beside the stack's own.
    pub fn bytes_apart_from(&self, stack: &Stack) -> usize {
        let held: HashSet<usize> = self.fields_in_use().chain(self.cache.fields()).flat_map(Field::addresses).collect();
        let own: HashSet<usize> = stack.fields().into_values().flat_map(Field::addresses).collect();
        held.difference(&own).count() * TILE_BYTES
    }

    /// The fields that the present stack's steps hold.
    fn fields_in_use(&self) -> impl Iterator<Item = &Field> {
        let memos = || self.memos.values();
        let made = memos().flat_map(|memo| [&memo.made, &memo.routed]).flatten();
        let effects = made.flat_map(|made| made.effect.parts()).map(|(_, field)| field);
        let laid = memos()
            .flat_map(|memo| &memo.laid)
            .flat_map(|laid| laid.ground.maps.values().chain([&laid.ground.heights, &laid.laying.share]));
        effects.chain(laid).chain(memos().flat_map(|memo| &memo.sum).map(Sum::total))
    }

    fn begin<'a>(&mut self, stack: &'a Stack) -> Climb<'a> {
        if self.grid.replace(stack.grid) != Some(stack.grid) {
            self.memos.clear();
            self.shown_rules = None;
        }
        let takes_part = |id: u32| stack.layers.iter().any(|layer| layer.id == id && layer.takes_part());
        self.memos.retain(|id, _| takes_part(*id) || (*id == FINISHED && stack.needs_flow));
        self.memos.values_mut().for_each(|memo| memo.is_passed = false);
        let mut climb =
            Climb { stack, ground: None, maps: Channels::new(), beds: Vec::new(), traces: Vec::new(), is_final: true };
        if !stack.layers.iter().any(|layer| layer.takes_part() && Some(layer.id) == stack.maps_layer) {
            climb.take_stored_maps();
        }
        climb
    }

    fn memo(&mut self, id: u32) -> &mut Memo {
        self.memos.entry(id).or_default()
    }

    /// Takes `climb` up through one run.
    fn climb(&mut self, run: &[&Layer], climb: &mut Climb, pass: &Pass) -> Result<Option<Status>> {
        let status = self.lay(run, climb, pass)?;
        if run.iter().any(|layer| Some(layer.id) == climb.stack.maps_layer) {
            climb.take_stored_maps();
        }
        Ok(status)
    }

    fn lay(&mut self, run: &[&Layer], climb: &mut Climb, pass: &Pass) -> Result<Option<Status>> {
        let layer = run[0];
        if layer.is_plain() {
            climb.ground = Some(self.sum(layer.id, climb.addends(run), pass)?.total().clone());
            for layer in run {
                if let Content::Sculpt(heights) = &layer.content
                    && layer.weight() > 0.0
                {
                    climb.traces.push(Trace {
                        layer: layer.name().into(),
                        share: Share::Nonzero(heights.clone()),
                        survey: None,
                    });
                }
                let sum = self.memo(layer.id).sum.take();
                *self.memo(layer.id) =
                    Memo { sum: if layer.id == run[0].id { sum } else { None }, is_passed: true, ..Memo::default() };
            }
            return Ok(None);
        }
        let _span = tracing::info_span!("layer", op = layer.name()).entered();
        let below = climb.below();
        let site = self.site(layer, climb, pass)?;
        let (effect, fidelity, ms) = self.make(layer, site, &below, pass)?;
        climb.is_final &= fidelity == Fidelity::Exact;
        let share = if layer.rules_harden() {
            pass.grid.ones()
        } else {
            self.select(layer, effect.coverage.clone(), climb, pass)?
        };
        let kept = Kept {
            effect: (layer.recipe().is_some() && layer.frozen().is_none())
                .then(|| Effect { ground: None, ..effect.clone() }),
            share: (!layer.rules.is_empty() && !layer.rules_harden()).then(|| share.clone()),
        };
        let laying = Laying { below, effect, share, opacity: layer.weight() };
        let laid = laying.run(self.memo(layer.id).laid.as_deref(), pass)?;
        climb.ground = Some(laid.ground.heights.clone());
        climb.maps = laid.ground.maps.clone();
        let trace = laid.trace(layer.name());
        if let Some(material) = layer.road().and_then(|road| road.material.clone()) {
            climb.beds.push(Bed { material, coverage: laid.bed.clone(), opacity: layer.weight() });
        }
        climb.traces.push(trace);
        self.memo(layer.id).laid = Some(Arc::new(laid));
        self.memo(layer.id).is_passed = true;
        Ok(Some(Status { kept: climb.is_final.then_some(kept), ms }))
    }

    fn sum(&mut self, id: u32, addends: Vec<Addend>, pass: &Pass) -> Result<Sum> {
        let old = self.memo(id).sum.clone().unwrap_or_else(|| Sum::zero(pass.grid));
        let stale = old.stale_tiles(&addends);
        pass.spend(stale.len() * addends.len().div_ceil(2))?;
        let sum = old.updated(addends, &stale, pass.progress)?;
        Ok(self.memo(id).sum.insert(sum).clone())
    }
}
