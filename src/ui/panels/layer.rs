//! The settings of the chosen layer.

use super::pickers::{self, Pick};
use super::{Context, rules};
use crate::base::schema::sentence;
use crate::editor::library::STAMPS;
use crate::editor::{Collection, LayerChange, LayerEdit};
use crate::formats::Import;
use crate::landform::Frame;
use crate::stack::{Layer, Recipe, Stamp};
use crate::terrain::Survey;
use crate::ui::dialogs::{ImportDialog, ImportUse};
use crate::ui::form::Form;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::theme::ERROR;
use crate::ui::widgets::{hint, label, wrap};
use serde_json::json;

pub fn show(context: &mut Context) {
    let ui = context.ui;
    let stored = context.tools.chosen_layer(context.editor).clone();
    let shown = context.editor.shown().stack.layer(stored.name()).unwrap_or(&stored).clone();
    let mut layer = shown.clone();
    let _id = ui.push_id_usize(layer.id as usize);
    if let Some(advice) = advice(&layer) {
        hint(ui, advice);
    }
    if let Some(fault) = context.editor.terrain().survey(layer.name()).and_then(|survey| survey.fault.as_ref()) {
        let _wrap = wrap(ui);
        ui.text_colored(ERROR, sentence(&fault.replace('`', "")));
    }
    let _locked = ui.begin_disabled(layer.settings.locked);
    context.form().edit(&mut layer.settings);
    let (name, frame) = (stored.name(), layer.frame);
    if let Some(recipe) = layer.recipe_mut() {
        ui.separator();
        edit_recipe(context, name, &frame, recipe);
    }
    ui.separator();
    rules::edit(context, &RuleOwner::Layer(name.into()), &mut layer.rules);
    if layer != shown {
        *context.held = Some(LayerEdit::set(LayerChange::between(&stored, &layer)).into());
    }
}

fn advice(layer: &Layer) -> Option<&'static str> {
    Some(match layer.recipe() {
        _ if layer.settings.locked => "It is locked. Right-click its row to unlock it.",
        _ if layer.frozen().is_some() => "It is frozen, so its settings wait. Right-click its row to unfreeze it.",
        None => "Brushes write to this layer, and the layers above work on what you sculpt.",
        Some(Recipe::Erode(_)) => "It works on the layers below. Choose one of those to sculpt under it.",
        Some(Recipe::Pad(_)) => "Drag its corners, or a side to add one. Ctrl+click removes a corner.",
        Some(Recipe::Lake(_)) => "Drag the arrow over it to change its level.",
        Some(Recipe::Rivers(_)) => {
            "They follow the ground below, and run through the lakes that are below them in the list."
        }
        Some(_) => return None,
    })
}

fn edit_recipe(context: &mut Context, name: &str, frame: &Frame, recipe: &mut Recipe) {
    let grid = *context.editor.terrain().grid();
    let [low, high] = context.form().heights;
    let usual = match &*recipe {
        Recipe::Generate(generate) => {
            let whole = frame.grid_like(&grid);
            json!({ "height": generate.height_on(&whole), "wavelength": generate.wavelength_on(&whole) })
        }
        Recipe::Erode(erode) => json!({ "steps": erode.step_count(), "snow_line": ((low + high) / 2.0).round() }),
        Recipe::Filter(filter) => json!({ "radius": filter.radius_on(&grid), "low": low, "high": high, "level": low }),
        Recipe::Pad(pad) => json!({ "height": context.editor.height(pad.outline[0].into()) }),
        Recipe::Lake(lake) => {
            let bed = context.editor.height(lake.at.into());
            let level = context.editor.terrain().survey(name).and_then(Survey::lake_level).unwrap_or(bed + 1.0);
            json!({ "level": level, "depth": (level - bed).max(0.01), "dam": grid.extent().min_element() / 16.0 })
        }
        Recipe::Rivers(rivers) => json!({ "catchment": rivers.catchment_on(&grid) }),
        Recipe::Stamp(_) | Recipe::Road(_) => json!({}),
    };
    let form = Form { usual, ..context.form() };
    match recipe {
        Recipe::Generate(generate) => form.edit(generate),
        Recipe::Filter(filter) => form.edit(filter),
        Recipe::Erode(erode) => form.edit(erode),
        Recipe::Pad(pad) => form.edit(pad),
        Recipe::Stamp(stamp) => {
            choose_source(context, name, stamp);
            form.edit(stamp)
        }
        Recipe::Rivers(rivers) => form.edit(rivers),
        Recipe::Lake(lake) => {
            let had_level = lake.level.is_some();
            let is_changed = form.edit(lake);
            // The one that was switched on takes the other's place.
            if lake.level.is_some() && lake.depth.is_some() {
                *(if had_level { &mut lake.level } else { &mut lake.depth }) = None;
            }
            is_changed
        }
        Recipe::Road(road) => super::road::edit(context, road),
    };
}

fn choose_source(context: &mut Context, name: &str, stamp: &Stamp) {
    label(context.ui, "Source", "");
    match pickers::button(context, Collection::Stamps, Some(&stamp.source)) {
        Some(Pick::Source(source)) => {
            for edit in crate::ui::adding::change_source(name, stamp, &Import::of(source), context.editor) {
                context.editor.submit(edit);
            }
        }
        Some(Pick::FromAFile) => {
            let import = if STAMPS.find(&stamp.source).is_some() { Import::default() } else { stamp.import() };
            context.dialogs.ask(ImportDialog::new(ImportUse::Stamp(name.into(), Box::new(stamp.clone())), import));
        }
        None => {}
    }
}
