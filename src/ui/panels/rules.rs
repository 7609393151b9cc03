//! The list of rules of a layer, a material, a colour ramp, a scatter or an output.

use super::Context;
use super::add_menu::{choice_items, focus, square};
use crate::base::schema::{Patch, title, word};
use crate::editor::Viewing;
use crate::landform::rules::{Rule, RuleSource};
use crate::project::Document;
use crate::sculpt::Brush;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::form::Form;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::theme::{ACCENT, icon};
use crate::ui::tools::Tool;
use crate::ui::widgets::{close_on_escape, hint, icon_button, label, name_combo, tip, toggle};
use crate::view::{Overlay, View};
use glam::DVec2;
use serde_json::json;

/// A new rule's feather, as a share of its range, and half of a new shape's side, as a share of the terrain's.
const NEW_FEATHER: f64 = 0.1;
const NEW_SHAPE: f64 = 0.15;

pub fn edit(context: &mut Context, owner: &RuleOwner, rules: &mut Vec<Rule>) {
    let ui = context.ui;
    ui.align_text_to_frame_padding();
    let is_driver = matches!(owner, RuleOwner::RampDriver(_));
    ui.text_colored(ACCENT, if is_driver { "Along" } else { "Where" });
    ui.same_line_with_pos((ui.content_region_avail()[0] - 142.0).max(60.0));
    let overlay = if is_driver { None } else { showing(owner, rules, &context.editor.view_state.view) };
    if let Some(view) = &overlay {
        show_button(context, view);
    } else {
        ui.dummy([56.0, 0.0]);
    }
    let before = overlay.filter(|view| *view == context.editor.view_state.view);
    ui.same_line();
    if ui.button_with_size(format!("{} Rule", icon::ADD.unicode()), [80.0, 0.0]) {
        ui.open_popup("rule");
    }
    ui.popup("rule", || {
        close_on_escape(ui);
        let can_be_read = |by: &RuleSource| match by {
            RuleSource::Layer | RuleSource::Material => !readable(context, owner, *by).is_empty(),
            RuleSource::Painted => !matches!(owner, RuleOwner::Ramp(_) | RuleOwner::RampDriver(_)),
            _ => true,
        };
        let sources: Vec<RuleSource> = RuleSource::ALL.iter().copied().filter(can_be_read).collect();
        if let Some(by) = choice_items(ui, &sources) {
            rules.extend(new_rule(context, by, owner));
        }
    });
    match owner {
        _ if !rules.is_empty() => {}
        RuleOwner::Material(_) => hint(ui, "In its band. Add a rule to lay it over the others instead."),
        RuleOwner::Output(_) => hint(ui, "The mask that protects. Add a rule to write where that applies instead."),
        RuleOwner::Layer(_) | RuleOwner::Scatter(_) | RuleOwner::Ramp(_) | RuleOwner::RampDriver(_) => {
            hint(ui, "Everywhere. Add a rule to limit it.")
        }
    }
    let (mut removed, mut raised) = (None, None);
    for (index, rule) in rules.iter_mut().enumerate() {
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
        edit_rule(context, owner, rule);
    }
    if let Some(index) = raised {
        rules.swap(index - 1, index);
    }
    if let Some(index) = removed
        && (!is_driver || rules.len() > 1)
    {
        rules.remove(index);
    }
    // An overlay that shows these rules follows them.
    if let Some(before) = before
        && let Some(now) = showing(owner, rules, &before).filter(|now| *now != before)
    {
        set_view(context, &now);
    }
}

/// `view`, with the overlay that shows where `owner` applies by these rules, if there is anything to show.
fn showing(owner: &RuleOwner, rules: &[Rule], view: &View) -> Option<View> {
    match owner {
        RuleOwner::Material(name) => {
            Some(View { overlay: Overlay::Material, material: Some(name.clone()), ..view.clone() })
        }
        RuleOwner::Layer(_) => Some(View { overlay: Overlay::Rules, rules: Vec::new(), ..view.clone() }),
        _ if rules.is_empty() => None,
        _ => Some(View { overlay: Overlay::Rules, rules: rules.to_vec(), ..view.clone() }),
    }
}

fn show_button(context: &mut Context, view: &View) {
    let is_shown = *view == context.editor.view_state.view;
    if toggle(context.ui, "Show", is_shown, [56.0, 0.0]) {
        set_view(
            context,
            &if is_shown { View { overlay: Overlay::None, rules: Vec::new(), ..view.clone() } } else { view.clone() },
        );
    }
    tip(context.ui, "Colours the ground where it applies. Shift+K makes that a flat map.");
}

fn set_view(context: &mut Context, view: &View) {
    context.editor.submit(Viewing::View(Patch::between(&context.editor.view_state.view, view)));
}

/// Turns on the overlay of a layer or a material.
pub fn show_on_the_terrain(context: &mut Context, owner: &RuleOwner) {
    if let Some(view) = showing(owner, &[], &context.editor.view_state.view) {
        set_view(context, &view);
    }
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

/// The names of the layers, from the top down, or of the materials that a rule of `owner` may read.
fn readable(context: &Context, owner: &RuleOwner, by: RuleSource) -> Vec<String> {
    let Document { stack, look, .. } = context.editor.document();
    if by == RuleSource::Layer {
        let layers = stack.layers().iter().map(|layer| layer.name().to_owned());
        let mut names: Vec<String> = layers.take_while(|other| *owner != RuleOwner::Layer(other.clone())).collect();
        names.reverse();
        return names;
    }
    let reader = match owner {
        RuleOwner::Layer(_) => return Vec::new(),
        RuleOwner::Material(name) => look.material_index(name).unwrap_or(0),
        RuleOwner::Scatter(_) | RuleOwner::Output(_) | RuleOwner::Ramp(_) | RuleOwner::RampDriver(_) => usize::MAX,
    };
    let earlier = look
        .materials
        .iter()
        .enumerate()
        .filter(|(index, own)| *index < reader || (*index > reader && own.rules.is_empty()));
    earlier.map(|(_, own)| own.name.clone()).collect()
}

/// A rule that shows something at once. One from a file comes from its dialog.
fn new_rule(context: &mut Context, by: RuleSource, owner: &RuleOwner) -> Option<Rule> {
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
        RuleSource::Layer | RuleSource::Material => rule.name = readable(context, owner, by).into_iter().next(),
        // A shore is what water is most often read for.
        RuleSource::Water => rule.low = Some(-2.0),
        RuleSource::Painted => take_up_the_brush(context, owner),
        RuleSource::File => {
            context.dialogs.ask(ImageDialog::new(ImageUse::Rule(owner.clone())));
            return None;
        }
        _ => {}
    }
    // A ramp finds the limits that span the values.
    if let RuleOwner::RampDriver(_) = owner {
        rule = Rule { low: None, high: None, feather: 0.0, ..rule };
    }
    if !rule.outline.is_empty() {
        take_up_the_outlines(context, owner);
    }
    Some(rule)
}

fn take_up_the_outlines(context: &mut Context, owner: &RuleOwner) {
    context.tools.take_up(Tool::Move);
    context.tools.outlined = (!matches!(owner, RuleOwner::Layer(_))).then(|| owner.clone());
}

pub fn take_up_the_brush(context: &mut Context, owner: &RuleOwner) {
    let stroke = &mut context.preferences.brush.stroke;
    match owner.clone() {
        RuleOwner::Layer(name) => {
            context.tools.take_up(Tool::Brush(Brush::Mask));
            context.tools.mask_layer = Some(name);
            show_on_the_terrain(context, owner);
        }
        RuleOwner::Material(name) => {
            stroke.material = Some(name);
            context.tools.take_up(Tool::Brush(Brush::Paint));
        }
        RuleOwner::Scatter(name) => {
            stroke.scatter = Some(name);
            context.tools.take_up(Tool::Brush(Brush::Plant));
        }
        RuleOwner::Output(_) => context.tools.take_up(Tool::Brush(Brush::Mask)),
        RuleOwner::Ramp(_) | RuleOwner::RampDriver(_) => {}
    }
}

fn edit_rule(context: &mut Context, owner: &RuleOwner, rule: &mut Rule) {
    let ui = context.ui;
    match rule.by {
        RuleSource::Layer | RuleSource::Material => {
            let names = readable(context, owner, rule.by);
            label(ui, &title(&word(&rule.by)), "");
            if let Some(index) = name_combo(ui, "name", rule.name.as_deref().unwrap_or_default(), &names) {
                rule.name = Some(names[index].clone());
            }
        }
        RuleSource::Painted if toggle(ui, "Paint it", context.tools.mask_layer.is_some(), [0.0; 2]) => {
            take_up_the_brush(context, owner)
        }
        RuleSource::Shape | RuleSource::Gradient
            if toggle(ui, "Drag its points", context.tools.tool == Tool::Move, [0.0; 2]) =>
        {
            take_up_the_outlines(context, owner)
        }
        RuleSource::File => hint(ui, rule.file().unwrap_or_default()),
        _ => {}
    }
    let measure @ ([low, high], _) = measure(context, rule.by);
    let usual = json!({ "low": low.min(rule.high.unwrap_or(low)), "high": high.max(rule.low.unwrap_or(high)) });
    let before = rule.low;
    let idle: &[&str] = if let RuleOwner::RampDriver(_) = owner { &["feather", "combine"] } else { &[] };
    Form { usual, measure, idle, ..context.form() }.edit(rule);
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
