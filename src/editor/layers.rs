//! Commands on the stack of layers.

use super::edits::{EditContext, Workbench};
use super::flattening::flatten;
use super::{LayerChange, LayerEdit, Report, stamps};
use crate::base::Progress;
use crate::base::schema::Patch;
use crate::formats::Import;
use crate::landform::rules::{Rule, RuleSource};
use crate::landform::{Blend, Drainage, Erosion, FilterMethod, Generate};
use crate::project::Document;
use crate::sculpt::Road;
use crate::stack::{Content, Layer, Recipe, Stack, Stamp};
use crate::terrain::{Field, Grid, MAX_HEIGHT};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;

/// A new stamp's longer side, as a share of the terrain's shorter one.
const NEW_STAMP: f64 = 1.0 / 3.0;
/// The width of a stream-power layer's rivers, as a share of the terrain's longer side.
const CHANNEL_WIDTH: f64 = 1.0 / 256.0;

pub fn apply(edit: &LayerEdit, bench: &mut Workbench, progress: &Progress) -> Result<()> {
    let stack = &bench.document.stack;
    let mut layers = stack.layers().to_vec();
    let (mut active, was_active) = (stack.active_layer().id, stack.active());
    let unlocked = |name: &str| {
        let index = stack.index(name)?;
        ensure!(!stack.layers()[index].settings.locked, "the layer `{name}` is locked; unlock it first");
        Ok(index)
    };
    match edit {
        LayerEdit::AddLayer(change) => return add(change, stack.active() + 1, true, bench, progress),
        LayerEdit::SetLayer(change) => return set(change, stack.index(&change.name)?, false, bench, progress),
        LayerEdit::Road(patch) => {
            let change = road_change(patch);
            let Ok(index) = stack.index(&change.name) else {
                return add(&change, layers.len(), false, bench, progress);
            };
            ensure!(layers[index].road().is_some(), "the layer `{}` is not a road; choose another name", change.name);
            return set(&change, index, false, bench, progress);
        }
        LayerEdit::BakeLayer { name } => {
            let index = unlocked(name)?;
            ensure!(!layers[index].is_plain(), "the layer `{name}` is a sculpt layer already");
            ensure!(
                layers[index].weight() > 0.0,
                "show `{name}` with some opacity before baking it, or what it does would be lost"
            );
            return flatten(index..=index, bench, progress);
        }
        LayerEdit::MergeLayer { name } => {
            let index = unlocked(name)?;
            ensure!(index > 0, "there is no layer below `{name}` to merge it into");
            let is_visible = layers[unlocked(layers[index - 1].name())?].weight() > 0.0 && layers[index].weight() > 0.0;
            ensure!(
                is_visible,
                "show both layers with some opacity before merging them, or what is hidden would be lost"
            );
            return flatten(index - 1..=index, bench, progress);
        }
        LayerEdit::RenameLayer { name, to } => {
            layers[stack.index(name)?].rename(to);
            let rules =
                layers.iter_mut().flat_map(|layer| &mut layer.rules).chain(bench.document.finishing_rules_mut());
            rules.filter(|rule| rule.layer() == Some(name)).for_each(|rule| rule.name = Some(to.clone()));
        }
        LayerEdit::MoveLayer { name, to } => {
            ensure!(*to < layers.len(), "`to` must be less than the number of layers, which is {}", layers.len());
            let layer = layers.remove(stack.index(name)?);
            layers.insert(*to, layer);
        }
        LayerEdit::DuplicateLayer { name } => {
            let index = stack.index(name)?;
            let mut copy = Layer { id: stack.unused_id(), ..layers[index].clone() };
            copy.rename(&stack.unused_name(name));
            active = copy.id;
            layers.insert(index + 1, copy);
        }
        LayerEdit::RemoveLayer { name } => {
            layers.remove(unlocked(name)?);
            let mut rules = layers.iter().flat_map(|layer| &layer.rules).chain(bench.document.finishing_rules());
            ensure!(
                rules.all(|rule| rule.layer() != Some(name)),
                "a rule reads the layer `{name}`; remove the rule first"
            );
        }
    }
    let active = layers.iter().position(|layer| layer.id == active).unwrap_or(was_active.saturating_sub(1));
    bench.document.stack.set_layers(layers, active)
}

fn road_change(patch: &Patch<Road>) -> LayerChange {
    LayerChange { road: Some(patch.clone()), ..LayerChange::of(patch.name().unwrap_or(&Road::default().name)) }
}

/// Lays out the road or the lake that `edit` has just changed. It fails if the ground does not allow it.
pub fn try_on_the_ground(edit: &LayerEdit, bench: &mut Workbench, context: EditContext) -> Result<Report> {
    let change = match edit {
        LayerEdit::Road(patch) => &road_change(patch),
        LayerEdit::AddLayer(change) | LayerEdit::SetLayer(change) => &**change,
        _ => return Ok(Report::Nothing {}),
    };
    let is_reported = change.road.is_some() && !context.is_interactive;
    if context.is_provisional || !(is_reported || change.needs_a_trial()) {
        return Ok(Report::Nothing {});
    }
    let stack = &bench.document.stack;
    let Some(survey) = bench.results.effect(stack, stack.index(&change.name)?, context.progress)?.survey else {
        return Ok(Report::Nothing {});
    };
    if let Some(fault) = &survey.fault {
        ensure!(!change.needs_a_trial(), "{fault}");
        context.progress.note(fault);
    }
    if let Some(miss) = stack.layers()[stack.index(&change.name)?].road().and_then(|road| road.missed_height(&survey)) {
        context.progress.note(format!("to keep its grade, the road is up to {miss:.1} m from a height that was given"));
    }
    Ok(match survey.lake_level() {
        Some(level) => Report::Lake { level },
        None => Report::Road { grade: survey.grade(), cut: survey.cut, fill: survey.fill, length: survey.length() },
    })
}

/// Adds a layer at `index`, which is above the active one.
fn add(change: &LayerChange, index: usize, activates: bool, bench: &mut Workbench, progress: &Progress) -> Result<()> {
    let stack = &mut bench.document.stack;
    let mut layers = stack.layers().to_vec();
    layers.insert(index, stack.new_layer(&change.name, Content::Sculpt(stack.grid().zeros())));
    stack.set_layers(layers, if activates { index } else { stack.active() })?;
    set(change, index, true, bench, progress)
}

fn set(change: &LayerChange, index: usize, is_new: bool, bench: &mut Workbench, progress: &Progress) -> Result<()> {
    let mut layer = bench.document.stack.layers()[index].clone();
    let (name, grid) = (&change.name, *bench.document.stack.grid());
    let recipe = change.recipe(layer.recipe())?;
    let is_locked = layer.settings.locked && change.locked != Some(false);
    let only_switches = recipe.is_none() && change.rules.is_none() && change.frozen.is_none();
    ensure!(!is_locked || only_switches, "the layer `{name}` is locked; unlock it first");
    let settings = &mut layer.settings;
    settings.opacity = change.opacity.unwrap_or(settings.opacity);
    settings.visible = change.visible.unwrap_or(settings.visible);
    settings.locked = change.locked.unwrap_or(settings.locked);
    if let Some(mut recipe) = recipe {
        ensure!(is_new || layer.recipe().is_some(), "`{name}` is a sculpt layer, so it takes no `{}`", recipe.word());
        change.idle_fields(&recipe)?.into_iter().for_each(|note| progress.note(note));
        complete(&mut recipe, change, &mut layer, &mut bench.document)?;
        layer.content = Content::Live { recipe, frozen: layer.frozen().cloned() };
    }
    if let Some(rules) = &change.rules {
        set_rules(&mut layer, rules, &grid, progress)?;
    }
    replace(&mut bench.document.stack, index, layer.clone())?;
    match (change.frozen, &mut layer.content) {
        (None, _) | (Some(false), Content::Sculpt(_)) => return Ok(()),
        (Some(true), Content::Sculpt(_)) => bail!("`{name}` is a sculpt layer, so there is nothing to freeze"),
        (Some(true), Content::Live { frozen: Some(_), .. }) => {}
        (Some(true), Content::Live { frozen, .. }) => {
            *frozen = Some(bench.results.effect(&bench.document.stack, index, progress)?)
        }
        (Some(false), Content::Live { frozen, .. }) => *frozen = None,
    }
    replace(&mut bench.document.stack, index, layer)
}

fn replace(stack: &mut Stack, index: usize, layer: Layer) -> Result<()> {
    let mut layers = stack.layers().to_vec();
    layers[index] = layer;
    stack.set_layers(layers, stack.active())
}

/// Checks a recipe against the document, loads what it names, and puts metres in place of defaults that are in cells.
fn complete(recipe: &mut Recipe, change: &LayerChange, layer: &mut Layer, document: &mut Document) -> Result<()> {
    let grid = *document.stack.grid();
    let is_new = layer.recipe().is_none();
    match recipe {
        Recipe::Generate(generate) => {
            Field::require_memory(grid.columns, grid.rows)?;
            let range = |recipe: &Generate| {
                (recipe.blend == Blend::Replace).then(|| recipe.range_on(&layer.frame.grid_like(&grid)))
            };
            let was = if let Some(Recipe::Generate(old)) = layer.recipe() { range(old) } else { None };
            let is_everywhere = change.rules.as_ref().unwrap_or(&layer.rules).is_empty();
            if is_everywhere && let Some(range) = range(generate).filter(|range| Some(*range) != was) {
                document.look.fit_bands(range);
            }
        }
        Recipe::Stamp(stamp) if is_new || change.names_a_source() => {
            let stamps::Source { shape, grid: own, relief } = stamps::load(&stamp.import())?;
            let is_left = |field: &str| is_new && change.stamp.as_ref().is_none_or(|patch| !patch.sets(field));
            if is_left("size") {
                let size = own.extent() * NEW_STAMP * grid.extent().min_element() / own.extent().max_element();
                stamp.size = size.to_array().map(|side| side.max(1e-3));
            }
            if is_left("height") {
                let scale = (stamp.size[0] * stamp.size[1] / own.extent().element_product()).sqrt();
                stamp.height = (relief * scale).min(MAX_HEIGHT.into());
            }
            layer.images.insert(Stamp::IMAGE.into(), shape);
        }
        Recipe::Filter(filter) => {
            if matches!(filter.method, FilterMethod::Blur | FilterMethod::Sharpen) {
                filter.radius = Some(filter.radius_on(&grid));
            }
        }
        Recipe::Erode(erode) => {
            Drainage::require(&grid, 24, "erosion")?;
            if erode.method == Erosion::StreamPower {
                erode.channel_width.get_or_insert((grid.extent().max_element() * CHANNEL_WIDTH).clamp(1e-6, 1e6));
            }
        }
        Recipe::Road(road) => {
            road.name.clone_from(&layer.settings.name);
            road.material.iter().try_for_each(|name| document.look.material_index(name).map(drop))?;
            if layer.road().is_none_or(|old| old.points != road.points) {
                road.check_points(&grid)?;
            }
        }
        Recipe::Rivers(rivers) => rivers.catchment = Some(rivers.catchment_on(&grid)),
        Recipe::Lake(lake) => {
            let sets = |field: &str| change.lake.as_ref().is_some_and(|patch| patch.sets(field));
            // The one that is given takes the other's place.
            if sets("depth") && !sets("level") && lake.depth.is_some() {
                lake.level = None;
            } else if sets("level") && !sets("depth") && lake.level.is_some() {
                lake.depth = None;
            }
            ensure!(lake.level.is_none() || lake.depth.is_none(), "a lake takes a `level` or a `depth`, not both");
        }
        Recipe::Stamp(_) | Recipe::Pad(_) => {}
    }
    Ok(())
}

/// Makes `images` hold the files that `rules` read, and any stamp. One that it holds already is not read again.
pub fn hold_images(images: &mut BTreeMap<String, Field>, rules: &[Rule], progress: &Progress) -> Result<()> {
    images.retain(|key, _| key == Stamp::IMAGE || rules.iter().any(|rule| rule.file() == Some(key)));
    for path in rules.iter().filter_map(Rule::file) {
        if !images.contains_key(path) {
            images.insert(path.into(), Import::of(path).shares(progress)?);
        }
    }
    Ok(())
}

/// Makes the document hold the files that its materials, ramps, scatters and outputs read.
pub fn hold_finishing_images(document: &mut Document, progress: &Progress) -> Result<()> {
    let rules: Vec<Rule> = document.finishing_rules().cloned().collect();
    hold_images(&mut document.look.rule_images, &rules, progress)
}

fn set_rules(layer: &mut Layer, rules: &[Rule], grid: &Grid, progress: &Progress) -> Result<()> {
    hold_images(&mut layer.images, rules, progress)?;
    let is_painted = rules.iter().any(|rule| rule.by == RuleSource::Painted);
    layer.painted = is_painted.then(|| layer.painted.take().unwrap_or_else(|| grid.zeros()));
    layer.rules = rules.into();
    Ok(())
}
