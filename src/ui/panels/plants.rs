//! The kinds of plant and rock.

use super::{Context, rules};
use crate::base::files;
use crate::base::schema::{Patch, free_name, title};
use crate::editor::LookEdit;
use crate::landform::rules::{Rule, RuleSource};
use crate::terrain::Channel;
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::docks::Panel;
use crate::ui::lists::{Renaming, list_with_menu};
use crate::ui::rule_owner::RuleOwner;
use crate::ui::theme::icon;
use crate::ui::widgets::{close_on_escape, hint, icon_button, label, name_combo};
use crate::view::Asset;
use crate::view::scatter::{BUILT_IN_MODELS, Scatter};

/// A new kind's tree line, as a share of the land's relief, and the steepest slope that a new plant stands on.
const TREE_LINE: f64 = 0.55;
const STEEPEST: f64 = 38.0;

#[derive(Default)]
pub struct PlantsPanel {
    /// The kind that is shown.
    chosen: usize,
    renaming: Renaming,
}

impl PlantsPanel {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        let scatters = context.editor.document().look.scatters.clone();
        let names: Vec<&str> = scatters.iter().map(|scatter| scatter.name.as_str()).collect();
        let remove = list_with_menu(ui, &names, &mut self.chosen, "model");
        ui.popup("model", || self.add_menu(context));
        let Some(scatter) = scatters.get(self.chosen) else {
            hint(ui, "Rules place plants and rocks, and they follow the ground. Add a kind:");
            for model in BUILT_IN_MODELS {
                if ui.button_with_size(title(model), [-1.0, 0.0]) {
                    self.add(context, model);
                }
            }
            return;
        };
        if remove {
            return context.editor.submit(LookEdit::RemoveScatter { name: scatter.name.clone() });
        }
        let owner = RuleOwner::Scatter(scatter.name.clone());
        self.buttons(context, &owner);
        choose_model(context, scatter);
        let shown = context.editor.shown().look.scatters.get(self.chosen).unwrap_or(scatter).clone();
        let mut edited = shown.clone();
        context.form().edit(&mut edited);
        for (range, old) in [(&mut edited.size, shown.size), (&mut edited.tilt, shown.tilt)] {
            // One end pushes the other along.
            if range[0] > range[1] {
                *range = [range[usize::from(range[0] == old[0])]; 2];
            }
        }
        ui.separator();
        rules::edit(context, &owner, &mut edited.rules);
        if edited != shown {
            *context.held = Some(LookEdit::Scatter(Patch::between(scatter, &edited)).into());
        }
    }

    fn add_menu(&mut self, context: &mut Context) {
        close_on_escape(context.ui);
        for model in BUILT_IN_MODELS {
            if context.ui.menu_item(title(model)) {
                self.add(context, model);
            }
        }
        if context.ui.menu_item("From a .glb file…") {
            context.dialogs.ask(ImageDialog::new(ImageUse::Model(unused(context, "Model"))));
        }
    }

    pub fn add(&mut self, context: &mut Context, model: &str) {
        let scatter = Scatter {
            name: unused(context, &title(model)),
            rules: first_rules(context, model),
            ..Scatter::suited_to(model)
        };
        self.chosen = context.editor.document().look.scatters.len();
        context.editor.submit(LookEdit::Scatter(Patch::of(&scatter)));
        context.docks.raise(Panel::Plants);
    }

    fn buttons(&mut self, context: &mut Context, owner: &RuleOwner) {
        let ui = context.ui;
        if icon_button(ui, icon::PAINT, "Plant it with the brush. Ctrl erases.") {
            rules::take_up_the_brush(context, owner);
        }
        ui.same_line();
        let unpainted =
            ui.begin_disabled(!context.editor.document().stack.channels.contains_key(&Channel::Planted(self.chosen)));
        if icon_button(ui, icon::ERASE, "Take back all that the brush did") {
            context.editor.submit(LookEdit::ClearPlanting { name: owner.name().into() });
        }
        unpainted.end();
        ui.same_line();
        if let Some((name, to)) = self.renaming.button(ui, owner.name()) {
            context.editor.submit(LookEdit::RenameScatter { name, to });
        }
    }
}

fn unused(context: &Context, stem: &str) -> String {
    free_name(stem, |name| context.editor.document().look.scatter_index(name).is_ok())
}

/// Rules that look natural at once: patches, below a tree line and off the cliffs.
fn first_rules(context: &Context, model: &str) -> Vec<Rule> {
    let [low, high] = context.form().heights;
    let low = context.editor.terrain().sea.map_or(low, |sea| low.max(sea.into()).min(high));
    let relief = (high - low).max(10.0);
    let below = |by: RuleSource, limit: f64, feather: f64| Rule {
        by,
        high: Some(limit.round()),
        feather: feather.round(),
        ..Rule::default()
    };
    let seed = 1 + context.editor.document().look.scatters.len() as u64;
    let patches = Rule { by: RuleSource::Noise, low: Some(0.45), feather: 0.2, seed, ..Rule::default() };
    match model {
        "rock" => vec![Rule { low: Some(18.0), ..below(RuleSource::Slope, 45.0, 14.0) }, patches],
        "grass" => vec![
            below(RuleSource::Height, low + 1.3 * TREE_LINE * relief, relief / 6.0),
            below(RuleSource::Slope, STEEPEST, 10.0),
        ],
        _ => vec![
            below(RuleSource::Height, low + TREE_LINE * relief, relief / 6.0),
            below(RuleSource::Slope, STEEPEST, 10.0),
            patches,
        ],
    }
}

fn choose_model(context: &mut Context, scatter: &Scatter) {
    let names: Vec<String> = BUILT_IN_MODELS.into_iter().map(title).chain(["From a .glb file…".into()]).collect();
    let shown =
        if Asset::is_model(&scatter.model) { files::stem(scatter.model.as_ref()) } else { title(&scatter.model) };
    label(context.ui, "Model", "");
    match name_combo(context.ui, "model", &shown, &names).map(|index| BUILT_IN_MODELS.get(index)) {
        Some(Some(model)) => {
            let new = Scatter { model: (*model).into(), ..scatter.clone() };
            context.editor.submit(LookEdit::Scatter(Patch::between(scatter, &new)));
        }
        Some(None) => context.dialogs.ask(ImageDialog::new(ImageUse::Model(scatter.name.clone()))),
        None => {}
    }
}
