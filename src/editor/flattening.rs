//! Baking and merging: one sculpt layer in place of others.

use super::edits::Workbench;
use crate::base::Progress;
use crate::landform::rules::{Rule, RuleSource};
use crate::project::Document;
use crate::stack::{Content, Layer, MAPS};
use crate::terrain::{Bed, Channel, Terrain};
use anyhow::{Result, bail, ensure};
use std::ops::RangeInclusive;

/// Puts one sculpt layer in place of these: whatever gives the ground that they gave.
pub fn flatten(range: RangeInclusive<usize>, bench: &mut Workbench, progress: &Progress) -> Result<()> {
    let Workbench { document, results } = bench;
    let (first, last) = range.clone().into_inner();
    let before = results.below(&document.stack, first, progress)?;
    let after = results.below(&document.stack, last + 1, progress)?;
    let heights = after.surface().zip(before.surface(), progress, |with, without| with - without)?;
    let mut layers = document.stack.layers().to_vec();
    let changes_maps = MAPS.into_iter().any(|map| before.channel(map) != after.channel(map));
    let is_overruled = document.stack.has_maps_above(last);
    for reader in &layers[last + 1..] {
        let is_flattened = |name: &str| layers[range.clone()].iter().any(|layer| layer.name() == name);
        let would_change = |rule: &Rule| match rule.by {
            RuleSource::Flow | RuleSource::Wear | RuleSource::Deposit | RuleSource::Strata => {
                changes_maps && is_overruled
            }
            _ => rule.layer().is_some_and(is_flattened),
        };
        ensure!(
            !reader.rules.iter().any(would_change),
            "that would change what a rule of `{}` reads; bake that layer first, or remove the rule",
            reader.name()
        );
    }
    let is_read = |layer: &&Layer| document.finishing_rules().any(|rule| rule.layer() == Some(layer.name()));
    if let Some(read) = layers[range.clone()].iter().find(is_read) {
        bail!(
            "a rule of a material, a scatter or an output reads `{}`, and that would change it; remove the rule first",
            read.name()
        );
    }
    if before.water() != after.water() {
        progress.note("a sculpt layer holds no water, so only the bed is left; freeze a layer to keep its water");
    }
    let holds_maps = layers[range.clone()].iter().any(|layer| Some(layer.id) == document.stack.maps_layer);
    if holds_maps || (changes_maps && !is_overruled) {
        document.stack.store_maps(&after, first);
    }
    for bed in &after.beds[before.beds.len()..] {
        paint_bed(bed, document, progress)?;
    }
    clear_plants(&before, &after, document, progress)?;
    let flat = Layer::new(layers[first].id, layers[first].name(), layers[first].frame, Content::Sculpt(heights));
    let active = if first == last { document.stack.active() } else { first };
    layers.splice(range, [flat]);
    document.stack.set_layers(layers, active)
}

fn paint_bed(bed: &Bed, Document { stack, look, .. }: &mut Document, progress: &Progress) -> Result<()> {
    let share = bed.coverage.map(progress, |coverage| coverage * bed.opacity)?;
    for (_, paint) in stack.channels.iter_mut().filter(|(channel, _)| matches!(channel, Channel::Paint(_))) {
        *paint = paint.zip(&share, progress, |paint, share| paint * (1.0 - share))?;
    }
    stack.add_to_channel(Channel::Paint(look.material_index(&bed.material)?), &share, progress)
}

/// Erases plants, as the brush would, from the roads and pads that are in `after` and not in `before`.
fn clear_plants(before: &Terrain, after: &Terrain, document: &mut Document, progress: &Progress) -> Result<()> {
    let Document { stack, look, .. } = document;
    for (kind, scatter) in look.scatters.iter().enumerate() {
        for (map, is_allowed) in [(Channel::Paved, scatter.on_roads), (Channel::Levelled, scatter.on_pads)] {
            let [was, now] = [before, after].map(|terrain| terrain.channel_or_zeros(map));
            if !is_allowed && was != now {
                let built = now.zip(&was, progress, |now, was| now - was)?;
                let planted = stack.channels.entry(Channel::Planted(kind)).or_insert_with(|| after.grid().zeros());
                *planted = planted.zip(&built, progress, |planted, built| if built > 0.0 { -1.0 } else { planted })?;
            }
        }
    }
    Ok(())
}
