//! Commands on the stack of layers.

use super::LayerEdit;
use crate::base::Progress;
use crate::project::Document;
use crate::terrain::{Layer, Road};
use anyhow::{Result, ensure};

pub fn apply(command: &LayerEdit, document: &mut Document, progress: &Progress) -> Result<()> {
    let terrain = &mut document.terrain;
    let mut layers = terrain.layers().to_vec();
    let mut active = layers[terrain.active()].id;
    let unlocked = |index: usize| {
        let settings = &terrain.layers()[index].settings;
        ensure!(!settings.locked, "the layer `{}` is locked; unlock it first", settings.name);
        Ok(index)
    };
    match command {
        LayerEdit::AddLayer { name } => {
            let layer = terrain.new_layer(name);
            active = layer.id;
            layers.insert(terrain.active() + 1, layer);
        }
        LayerEdit::SetLayer(patch) => {
            let settings = &mut layers[terrain.layer_index(patch.name()?)?].settings;
            *settings = patch.onto(settings)?;
        }

        LayerEdit::RenameLayer { name, to } => rename(&mut layers[terrain.layer_index(name)?], to),
        LayerEdit::MoveLayer { name, to } => {
            ensure!(*to < layers.len(), "`to` must be less than the number of layers, which is {}", layers.len());
            let layer = layers.remove(terrain.layer_index(name)?);
            layers.insert(*to, layer);
        }
        LayerEdit::DuplicateLayer { name } => {
            let index = terrain.layer_index(name)?;
            let mut copy = Layer { id: terrain.new_layer("").id, ..layers[index].clone() };
            rename(&mut copy, &unused_name(name, |name| terrain.layer_index(name).is_ok()));
            active = copy.id;
            layers.insert(index + 1, copy);
        }
        LayerEdit::MergeLayer { name } => {
            let index = unlocked(terrain.layer_index(name)?)?;
            ensure!(index > 0, "there is no layer below `{name}` to merge it into");
            let visible = layers[unlocked(index - 1)?].settings.visible && layers[index].settings.visible;
            ensure!(visible, "show both layers before merging them, or what is hidden would be lost");
            // The merged layer is whatever gives the surface that the two gave.
            let heights = terrain.surface_below(index + 1)?.zip(
                &terrain.surface_below(index - 1)?,
                progress,
                |with, without| with - without,
            )?;
            layers.remove(index);
            let merged = &mut layers[index - 1];
            (merged.heights, merged.road, merged.settings.opacity, active) = (heights, None, 1.0, merged.id);
        }
        LayerEdit::RemoveLayer { name } => {
            layers.remove(unlocked(terrain.layer_index(name)?)?);
        }
        LayerEdit::Road(patch) => {
            let blank = Road::default();
            let road = patch.onto(terrain.road(patch.name().unwrap_or(&blank.name)).unwrap_or(&blank))?;
            if let Some(name) = &road.material {
                document.look.material_index(name)?;
            }
            return crate::sculpt::lay_road(terrain, road);
        }
    }
    let active = layers.iter().position(|layer| layer.id == active).unwrap_or(terrain.active().saturating_sub(1));
    terrain.set_layers(layers, active)
}

fn rename(layer: &mut Layer, to: &str) {
    layer.settings.name = to.into();
    if let Some((road, _)) = &mut layer.road {
        road.name = to.into();
    }
}

/// `stem` with the first number after it that makes a name which is not `taken`.
pub fn unused_name(stem: &str, taken: impl Fn(&str) -> bool) -> String {
    let stem: String = stem.chars().take(190).collect();
    (1..).map(|number| format!("{stem} {number}")).find(|name| !taken(name)).unwrap_or_default()
}
