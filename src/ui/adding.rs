//! New layers, each in the place in the stack where it does what the user expects.

use crate::base::files;
use crate::base::schema::{Patch, free_name, title};
use crate::editor::{Editor, LayerChange, LayerEdit, Step};
use crate::formats::Import;
use crate::sculpt::Lake;
use crate::stack::{Recipe, Stamp};
use glam::DVec2;
use std::path::Path;

/// A new dam's distance, as a share of the terrain's shorter side.
const NEW_DAM: f64 = 0.06;
/// The radii of the rings on which a hollow's rim is looked for, as shares of that side.
const RIMS: [f64; 5] = [0.01, 0.02, 0.04, 0.08, 0.16];
/// A hollow is at least this deep for each metre of its ring's radius.
const LEAST_HOLLOW: f64 = 0.005;

/// Adds a layer just above the active one.
pub fn add(word: &str, recipe: Option<Recipe>, editor: &mut Editor) {
    let name = free_name(&title(word), |name| editor.document().stack.layer(name).is_some());
    let change = recipe.map_or_else(|| LayerChange::of(&name), |recipe| LayerChange::of_recipe(&name, None, &recipe));
    editor.submit(LayerEdit::add(change));
}

/// What gives the stamp layer `name` this source. A layer that was named after its old one is named after the new.
pub fn change_source(name: &str, stamp: &Stamp, import: &Import, editor: &Editor) -> Vec<LayerEdit> {
    let named_after = |source: &Path| title(&files::stem(source));
    let old = named_after(stamp.source.as_ref());
    let is_automatic =
        name.strip_prefix(&old).is_some_and(|rest| rest.trim().chars().all(|letter| letter.is_ascii_digit()));
    let new = named_after(&import.path);
    let to = if is_automatic && new != old && !new.is_empty() {
        free_name(&new, |name| editor.document().stack.layer(name).is_some())
    } else {
        name.into()
    };
    let rename = (to != name).then(|| LayerEdit::RenameLayer { name: name.into(), to: to.clone() });
    let change = LayerChange { stamp: Some(Patch::whole(&stamp.reading(import))), ..LayerChange::of(&to) };
    rename.into_iter().chain([LayerEdit::set(change)]).collect()
}

/// Roads are laid last. Before them come pads, before those rivers, and first the lakes that rivers run through.
fn turn(recipe: Option<&Recipe>) -> usize {
    match recipe {
        Some(Recipe::Road(_)) => 3,
        Some(Recipe::Pad(_)) => 2,
        Some(Recipe::Rivers(_)) => 1,
        _ => 0,
    }
}

/// Adds a layer over all that shape the ground, since erosion would not leave it as it was laid.
pub fn add_on_top(recipe: Recipe, editor: &mut Editor) {
    let layers = editor.document().stack.layers();
    if let Some(top) = layers.iter().rfind(|layer| turn(layer.recipe()) <= turn(Some(&recipe))) {
        editor.submit(Step::SelectLayer { name: top.name().into() });
    }
    add(recipe.word(), Some(recipe), editor);
}

/// A lake that fills the hollow at a place or, where there is none, dams the valley.
pub fn lake(at: DVec2, editor: &Editor) -> Lake {
    let grid = editor.terrain().grid();
    let side = grid.extent().min_element();
    let is_rim = |share: &f64| {
        let radius = share * side;
        let count = (std::f64::consts::TAU * radius / grid.cell().min_element()).clamp(16.0, 20_000.0);
        let around = |index: usize| at + DVec2::from_angle(index as f64 * std::f64::consts::TAU / count) * radius;
        (0..count as usize).all(|index| editor.height(around(index)) > editor.height(at) + LEAST_HOLLOW * radius)
    };
    let dam = (!RIMS.iter().any(is_rim)).then_some((NEW_DAM * side).max(1e-3));
    Lake { at: at.to_array().map(super::handles::centimetres), dam, ..Lake::default() }
}

/// What a click with the lake tool would do at a place.
pub fn lake_advice(at: DVec2, editor: &Editor) -> &'static str {
    let (lake, bed, sea) = (lake(at, editor), editor.height(at), &editor.document().look.water);
    match lake.given_level(bed) {
        _ if sea.on && bed < sea.level => "This is the sea",
        None => "Fill this hollow",
        Some(level) if lake.is_in_the_open(level, |at| editor.height(at)) => "Too open for a lake",
        Some(_) => "Dam this valley",
    }
}
