//! The colour ramps.

use super::{Context, rules};
use crate::base::schema::{Patch, choices, free_name, of, title};
use crate::editor::LookEdit;
use crate::landform::rules::{Combine, Rule, RuleSource};
use crate::ui::curves::{draw_gradient, gradient};
use crate::ui::dialogs::{ImageDialog, ImageUse};
use crate::ui::lists::list_with_menu;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::widgets::{close_on_escape, colour, hint, label, tip};
use crate::view::Look;
use crate::view::ramp::{ColourRamp, Palette};
use imgui::Ui;

const STRIP: [f32; 2] = [230.0, 20.0];
const NAME_WIDTH: f32 = 75.0;

#[derive(Default)]
pub struct ColoursPanel {
    /// The ramp that is shown, and its stop.
    chosen: usize,
    stop: usize,
}

impl ColoursPanel {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        let ramps = context.editor.document().look.ramps.clone();
        let names: Vec<&str> = ramps.iter().map(|ramp| ramp.name.as_str()).collect();
        let remove = list_with_menu(ui, &names, &mut self.chosen, "new");
        let mut new = palette_menu(ui, "new");
        match ramps.get(self.chosen) {
            None => {
                hint(
                    ui,
                    "A ramp recolours the ground along its height, its flow or any other rule. Click one to add it:",
                );
                new = new.or(palettes(ui));
            }
            Some(ramp) if remove => context.editor.submit(LookEdit::RemoveColourRamp { name: ramp.name.clone() }),
            Some(ramp) => self.edit(context, ramp),
        }
        if let Some(palette) = new {
            context
                .editor
                .submit(LookEdit::ColourRamp(Patch::of(&first_ramp(palette, &context.editor.document().look))));
            self.chosen = names.len();
        }
    }

    fn edit(&mut self, context: &mut Context, ramp: &ColourRamp) {
        let ui = context.ui;
        let shown = context.editor.shown().look.ramps.get(self.chosen).unwrap_or(ramp).clone();
        let mut edited = shown.clone();
        gradient(ui, &mut edited.colours, &mut self.stop);
        let [_, red, green, blue] = &mut edited.colours[self.stop];
        label(ui, "Colour", "Of the chosen point. Click the square to pick one.");
        if let Some(new) = colour(ui, [*red, *green, *blue]) {
            [*red, *green, *blue] = new.map(|part| part.clamp(0.0, 1.0));
        }
        if ui.button("Palette…") {
            ui.open_popup("palette");
        }
        if let Some(palette) = palette_menu(ui, "palette") {
            edited.colours = palette.stops();
        }
        ui.same_line();
        if ui.button("From a photograph…") {
            context.dialogs.ask(ImageDialog::new(ImageUse::Ramp(ramp.name.clone())));
        }
        context.form().edit(&mut edited);
        for (owner, rules) in [
            (RuleOwner::RampDriver(ramp.name.clone()), &mut edited.along),
            (RuleOwner::Ramp(ramp.name.clone()), &mut edited.rules),
        ] {
            let _id = ui.push_id_usize(matches!(owner, RuleOwner::Ramp(_)).into());
            ui.separator();
            rules::edit(context, &owner, rules);
        }
        if edited != shown {
            *context.held = Some(LookEdit::ColourRamp(Patch::between(ramp, &edited)).into());
        }
    }
}

/// A ramp with the rules that suit its palette.
fn first_ramp(palette: Palette, look: &Look) -> ColourRamp {
    let by = |by: RuleSource| Rule { by, ..Rule::default() };
    let steep = Rule { low: Some(28.0), feather: 12.0, ..by(RuleSource::Slope) };
    let living = look
        .materials
        .iter()
        .filter(|material| material.is_living())
        .zip([Combine::Multiply].into_iter().chain(std::iter::repeat(Combine::Add)));
    let mut green: Vec<Rule> = living
        .map(|(material, combine)| Rule { name: Some(material.name.clone()), combine, ..by(RuleSource::Material) })
        .collect();
    if green.is_empty() {
        green.push(Rule { invert: true, ..steep.clone() });
    }
    let (along, repeats, rules) = match palette {
        Palette::Canyon | Palette::Badlands => (vec![by(RuleSource::Height)], 2.0, Vec::new()),
        Palette::Granite => (vec![by(RuleSource::Height)], 5.0, vec![steep]),
        Palette::Wetland => (vec![by(RuleSource::Flow)], 1.0, green),
        Palette::Autumn | Palette::Tundra | Palette::Jungle => {
            (vec![by(RuleSource::Noise), by(RuleSource::Height)], 1.0, green)
        }
        Palette::Alpine | Palette::Desert | Palette::Volcanic | Palette::Savanna => {
            (vec![by(RuleSource::Height)], 1.0, Vec::new())
        }
    };
    let plain = title(&crate::base::schema::word(&palette));
    let name = free_name(&plain, |name| look.ramp_index(name).is_ok());
    ColourRamp { name, palette: Some(palette), along, repeats, rules, ..ColourRamp::default() }
}

fn palette_menu(ui: &Ui, id: &str) -> Option<Palette> {
    let _open = ui.begin_popup(id)?;
    close_on_escape(ui);
    palettes(ui)
}

/// A strip for each palette. Returns the one that was clicked.
fn palettes(ui: &Ui) -> Option<Palette> {
    let mut picked = None;
    for (palette, (word, about)) in Palette::ALL.iter().zip(choices(of::<Palette>())) {
        let [left, top] = ui.cursor_screen_pos();
        let _indent = ui.push_style_var(imgui::StyleVar::SelectableTextAlign([1.0, 0.5]));
        if ui.selectable_config(title(word)).size([STRIP[0] + NAME_WIDTH, STRIP[1]]).build() {
            picked = Some(*palette);
        }
        tip(ui, about);
        draw_gradient(ui, &palette.stops(), [left, top], [left + STRIP[0], top + STRIP[1]]);
    }
    picked
}
