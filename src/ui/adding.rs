//! New layers, each in the place in the stack where it does what the user expects.

use crate::base::schema::{free_name, title};
use crate::editor::{Editor, LayerChange, LayerEdit, Step};
use crate::sculpt::Lake;
use crate::stack::Recipe;
use glam::DVec2;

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
