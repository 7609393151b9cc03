//! Commands on the list of what a build writes.

use super::OutputEdit;
use super::layers::hold_finishing_images;
use crate::base::Progress;
use crate::base::schema::{self, word};
use crate::formats::Engine;
use crate::project::{Document, Export, Map};
use crate::sculpt::{Road, RoadKind};
use crate::stack::Recipe;
use anyhow::{Result, ensure};

const MOST_OUTPUTS: usize = 1000;

pub fn apply(edit: &OutputEdit, document: &mut Document, progress: &Progress) -> Result<()> {
    change(edit, document)?;
    hold_finishing_images(document, progress)?;
    for output in &document.outputs {
        document.look.check_rules(&output.rules, &format!("the output `{}`", output.name))?;
    }
    document.check()
}

fn change(edit: &OutputEdit, document: &mut Document) -> Result<()> {
    match edit {
        OutputEdit::Output(patch) => {
            let name = patch.name()?;
            let old = document.outputs.iter().find(|output| output.name == name);
            ensure!(old.is_some() || patch.sets("path"), "a new output needs a `path`");
            let old = old.cloned().unwrap_or_default();
            let new = patch.onto(&old)?;
            resize_companions(&old, &new, &mut document.outputs);
            put(new, document)
        }
        OutputEdit::RemoveOutput { name } => {
            let index = schema::position("output", name, document.outputs.iter().map(|output| output.name.as_str()))?;
            document.outputs.remove(index);
            Ok(())
        }
        &OutputEdit::EngineOutputs { engine, ref path, size, tiles, range } => {
            let old = document.outputs.iter().find(|output| output.name == name_of(engine, "heights")).cloned();
            let usual = || format!("{}/terrain.{}", word(&engine), engine.usual_extension()).into();
            let path = path.clone().or_else(|| Some(old.as_ref()?.path.clone())).unwrap_or_else(usual);
            let heights = Export { path, engine: Some(engine), size, tiles, range, ..Export::default() };
            resize_companions(&old.unwrap_or_default(), &heights, &mut document.outputs);
            for_engine(engine, heights, document).into_iter().try_for_each(|output| put(output, document))
        }
    }
}

/// When an engine's heights change their size or their tiles, the maps that matched them go on matching.
fn resize_companions(old: &Export, new: &Export, outputs: &mut [Export]) {
    if !old.is_an_engines_heights() || new.engine != old.engine {
        return;
    }
    for output in outputs {
        let is_beside = output.engine == old.engine && output.path.parent() == old.path.parent();
        if is_beside && output.map.is_some() && output.size == old.size && output.tiles == old.tiles {
            output.size = new.size;
            output.tiles = new.tiles;
        }
    }
}

fn name_of(engine: Engine, what: &str) -> String {
    format!("{} {what}", schema::title(&word(&engine)))
}

fn put(output: Export, document: &mut Document) -> Result<()> {
    ensure!(!output.name.trim().is_empty(), "an output needs a `name`");
    output.layout(document.stack.grid())?;

    let outputs = &mut document.outputs;
    match outputs.iter_mut().find(|old| old.name == output.name) {
        Some(old) => *old = output,
        None => outputs.push(output),
    }
    ensure!(outputs.len() <= MOST_OUTPUTS, "a project has at most {MOST_OUTPUTS} outputs");
    Ok(())
}

/// The heights, which bring their weights and holes, and a file for each other thing that the terrain has.
fn for_engine(engine: Engine, heights: Export, document: &Document) -> Vec<Export> {
    let recipes =
        || document.stack.layers().iter().filter(|layer| layer.weight() > 0.0).filter_map(|layer| layer.recipe());
    let has_water = recipes().any(|recipe| {
        matches!(recipe, Recipe::Lake(_) | Recipe::Rivers(_) | Recipe::Road(Road { kind: RoadKind::River, .. }))
    });
    let has_lines = has_water || recipes().any(|recipe| matches!(recipe, Recipe::Road(_)));
    let heights = Export { name: name_of(engine, "heights"), ..heights };
    let maps = [
        (Map::Water, has_water),
        (Map::Splines, has_lines),
        (Map::Scatter, !document.look.scatters.is_empty()),
        (Map::Colour, !document.look.ramps.is_empty()),
    ];
    let maps = maps.into_iter().filter(|(_, is_there)| *is_there).map(|(map, _)| heights.map_beside(map));
    [heights.clone()].into_iter().chain(maps).collect()
}
