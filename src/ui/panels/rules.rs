//! A layer's list of rules.

use super::Context;
use super::add_menu::{choice_items, focus, square};
use crate::base::schema::{Patch, title, word};
use crate::editor::Viewing;
use crate::landform::rules::{Rule, RuleSource};
use crate::sculpt::Brush;
use crate::stack::Layer;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::form::Form;
use crate::ui::theme::{ACCENT, icon};
use crate::ui::tools::Tool;
use crate::ui::widgets::{close_on_escape, hint, icon_button, label, name_combo, tip, toggle};
use crate::view::{Overlay, View};
use glam::DVec2;
use serde_json::json;

/// A new rule's feather, as a share of its range, and half of a new shape's side, as a share of the terrain's.
const NEW_FEATHER: f64 = 0.1;
const NEW_SHAPE: f64 = 0.15;

pub fn edit(context: &mut Context, layer: &mut Layer) {
    let ui = context.ui;
    ui.align_text_to_frame_padding();
    ui.text_colored(ACCENT, "Where");
    ui.same_line_with_pos((ui.content_region_avail()[0] - 142.0).max(60.0));
    let is_shown = context.editor.view_state.view.overlay == Overlay::Rules;
    if toggle(ui, "Show", is_shown, [56.0, 0.0]) {
        show_on_the_terrain(context, !is_shown);
    }
    tip(ui, "Colours the ground where the rules let this layer apply");
    ui.same_line();
    if ui.button_with_size(format!("{} Rule", icon::ADD.unicode()), [80.0, 0.0]) {
        ui.open_popup("rule");
    }
    ui.popup("rule", || {
        close_on_escape(ui);
        if let Some(by) = choice_items(ui, RuleSource::ALL) {
            let rule = new_rule(context, by, layer);
            layer.rules.extend(rule);
        }
    });
    if layer.rules.is_empty() {
        hint(ui, "Everywhere. Add a rule to limit it.");
    }
    let (name, mut removed, mut raised) = (layer.name().to_owned(), None, None);
    for (index, rule) in layer.rules.iter_mut().enumerate() {
        let _id = ui.push_id_usize(index);
        ui.separator();
        ui.align_text_to_frame_padding();
        ui.text(title(&word(&rule.by)));
        ui.same_line_with_pos((ui.content_region_avail()[0] - 64.0).max(60.0));
        if icon_button(ui, icon::UP, "Read it earlier") && index > 0 {
            raised = Some(index);
        }
        ui.same_line_with_spacing(0.0, 4.0);
        if icon_button(ui, icon::REMOVE, "Remove the rule") {
            removed = Some(index);
        }
        edit_rule(context, &name, rule);
    }
    if let Some(index) = raised {
        layer.rules.swap(index - 1, index);
    }
    if let Some(index) = removed {
        layer.rules.remove(index);
    }
}

fn show_on_the_terrain(context: &mut Context, is_shown: bool) {
    let view = context.editor.view_state.view.clone();
    let overlay = if is_shown { Overlay::Rules } else { Overlay::None };
    context.editor.submit(Viewing::View(Patch::between(&view, &View { overlay, ..view.clone() })));
}

/// The values that a rule's sliders span, and their unit.
fn measure(context: &Context, by: RuleSource) -> ([f64; 2], &'static str) {
    let grid = context.editor.terrain().grid();
    let [low, high] = context.form().heights;
    match by {
        RuleSource::Height => ([low, high.max(low + 100.0)], "m"),
        RuleSource::Slope => ([0.0, 90.0], "°"),
        RuleSource::Aspect => ([0.0, 360.0], "°"),
        RuleSource::Curvature => ([-0.5, 0.5].map(|end| end / grid.cell().max_element()), ""),
        RuleSource::Flow => ([grid.cell().element_product(), grid.width * grid.length / 100.0], "m²"),
        RuleSource::Wear | RuleSource::Deposit => ([0.0, ((high - low) / 10.0).max(1.0)], "m"),
        RuleSource::Shape => ([-0.2, 0.2].map(|end| end * grid.extent().min_element()), "m"),
        RuleSource::Water => ([-10.0, 10.0], "m"),
        RuleSource::Strata
        | RuleSource::Material
        | RuleSource::Noise
        | RuleSource::Gradient
        | RuleSource::File
        | RuleSource::Painted
        | RuleSource::Layer => ([0.0, 1.0], ""),
    }
}

/// The names of the layers below this one, from the top down.
fn below(context: &Context, name: &str) -> Vec<String> {
    let layers = context.editor.document().stack.layers().iter().map(|layer| layer.name().to_owned());
    let mut names: Vec<String> = layers.take_while(|other| other != name).collect();
    names.reverse();
    names
}

/// A rule that shows something at once. One from a file comes from its dialog.
fn new_rule(context: &mut Context, by: RuleSource, layer: &Layer) -> Option<Rule> {
    let terrain = context.editor.terrain();
    let mut rule = Rule { by, ..Rule::default() }.limited(terrain.grid(), terrain.surface());
    let (middle, half) = (focus(context), NEW_SHAPE * terrain.grid().extent().min_element());
    let [low, high] = measure(context, by).0;
    rule.feather = match (by, rule.low) {
        (_, None) => 0.0,
        (RuleSource::Flow | RuleSource::Wear | RuleSource::Deposit, Some(limit)) => limit,
        _ => NEW_FEATHER * (high - low),
    };
    match by {
        RuleSource::Shape => rule.outline = square(middle, half),
        RuleSource::Gradient => rule.outline = [-half, half].map(|east| (middle + DVec2::X * east).into()).into(),
        RuleSource::Layer => rule.name = below(context, layer.name()).into_iter().next(),
        RuleSource::Painted => take_up_the_brush(context, layer.name()),
        RuleSource::File => {
            context.dialogs.ask(ImageDialog::new(ImageUse::Rule(Box::new(layer.clone()))));
            return None;
        }
        _ => {}
    }
    if !rule.outline.is_empty() {
        context.tools.take_up(Tool::Move);
    }
    Some(rule)
}

fn take_up_the_brush(context: &mut Context, name: &str) {
    context.tools.take_up(Tool::Brush(Brush::Mask));
    context.tools.mask_layer = Some(name.into());
    show_on_the_terrain(context, true);
}

fn edit_rule(context: &mut Context, name: &str, rule: &mut Rule) {
    let ui = context.ui;
    match rule.by {
        RuleSource::Layer => {
            let names = below(context, name);
            label(ui, "Layer", "");
            if let Some(index) = name_combo(ui, "layer", rule.layer().unwrap_or_default(), &names) {
                rule.name = Some(names[index].clone());
            }
        }
        RuleSource::Painted if toggle(ui, "Paint it", context.tools.mask_layer.is_some(), [0.0; 2]) => {
            take_up_the_brush(context, name)
        }
        RuleSource::Shape | RuleSource::Gradient
            if toggle(ui, "Drag its points", context.tools.tool == Tool::Move, [0.0; 2]) =>
        {
            context.tools.take_up(Tool::Move)
        }
        RuleSource::File => hint(ui, rule.file().unwrap_or_default()),
        _ => {}
    }
    let measure @ ([low, high], _) = measure(context, rule.by);
    let usual = json!({ "low": low.min(rule.high.unwrap_or(low)), "high": high.max(rule.low.unwrap_or(high)) });
    let before = rule.low;
    Form { usual, measure, ..context.form() }.edit(rule);
    // One limit pushes the other along.
    if rule.by != RuleSource::Aspect
        && let (Some(low), Some(high)) = (rule.low, rule.high)
        && low > high
    {
        let both = Some(if rule.low == before { high } else { low });
        rule.low = both;
        rule.high = both;
    }
}
