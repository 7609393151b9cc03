//! The list of what a build writes.

use super::{Context, rules};
use crate::base::files;
use crate::base::schema::{Patch, free_name, title, unused_name, word};
use crate::editor::{Export, Map, OutputEdit};
use crate::formats::Engine;
use crate::ui::dialogs::export_options;
use crate::ui::lists::list_with_menu;
use crate::ui::rule_owner::RuleOwner;
use crate::ui::widgets::{close_on_escape, hint, label, toggle};

const MASKS: [Map; 9] = [
    Map::Slope,
    Map::Flow,
    Map::Wear,
    Map::Deposit,
    Map::Curvature,
    Map::Occlusion,
    Map::Normal,
    Map::Colour,
    Map::Mask,
];

#[derive(Default)]
pub struct BuildPanel {
    chosen: usize,
    /// The chosen output's path, while it is being typed.
    typed: Option<String>,
}

impl BuildPanel {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        let outputs = context.editor.document().outputs.clone();
        let nothing = ui.begin_disabled(outputs.is_empty());
        if toggle(ui, "Build all (Ctrl+B)", true, [-1.0, 0.0]) {
            context.dialogs.save_and_build(context.editor);
        }
        nothing.end();
        if context.editor.project_path().is_none() {
            hint(ui, "Outputs are written beside the project, so it is saved first.");
        }
        let names: Vec<&str> = outputs.iter().map(|output| output.name.as_str()).collect();
        let remove = list_with_menu(ui, &names, &mut self.chosen, "output");
        ui.popup("output", || self.add_menu(context, &names));
        match outputs.get(self.chosen) {
            None => hint(ui, "Add what an engine needs with +, or one output at a time. A build writes them all."),
            Some(output) if remove => context.editor.submit(OutputEdit::RemoveOutput { name: output.name.clone() }),
            Some(output) => self.edit(context, output),
        }
    }

    fn add_menu(&mut self, context: &mut Context, names: &[&str]) {
        let ui = context.ui;
        close_on_escape(ui);
        for &engine in Engine::ALL {
            let Some(_menu) = ui.begin_menu(format!("All for {}", title(&word(&engine)))) else { continue };
            let grid = *context.editor.terrain().grid();
            for side in [None].into_iter().chain(engine.sides().iter().copied().map(Some)) {
                if ui.menu_item(side.map_or("The terrain's size".into(), |side| side.to_string())) {
                    let size = side.map(|side| grid.with_longer_side(side).size().into());
                    context.editor.submit(OutputEdit::EngineOutputs {
                        engine,
                        path: None,
                        size,
                        tiles: None,
                        range: None,
                    });
                }
            }
        }
        ui.separator();
        self.map_menu(context, names);
        if ui.menu_item("One output") {
            let name = unused_name("Output", |name| names.contains(&name));
            let path = format!("{}_height.png", name.to_lowercase().replace(' ', "-")).into();
            context.editor.submit(OutputEdit::Output(Patch::of(&Export { name, path, ..Export::default() })));
            self.chosen = names.len();
        }
    }

    /// Offers the maps that an engine takes as masks, beside the heights that were listed last.
    fn map_menu(&mut self, context: &mut Context, names: &[&str]) {
        let ui = context.ui;
        let heights = context.editor.document().outputs.iter().rfind(|output| output.is_an_engines_heights()).cloned();
        let Some(heights) = heights else { return };
        let Some(_menu) = ui.begin_menu("A map beside the heights") else { return };
        for map in MASKS {
            if !ui.menu_item(title(&word(&map))) {
                continue;
            }
            let mut output = heights.map_beside(map);
            let name = free_name(&output.name, |name| names.contains(&name));
            let number = name.strip_prefix(&output.name).unwrap_or_default().replace(' ', "-");
            output.path.set_file_name(format!("{}{number}.{}", files::stem(&output.path), map.usual_extension()));
            context.editor.submit(OutputEdit::Output(Patch::of(&Export { name, ..output })));
            self.chosen = names.len();
        }
    }

    fn edit(&mut self, context: &mut Context, output: &Export) {
        let ui = context.ui;
        let shown = context.editor.shown().outputs.get(self.chosen).unwrap_or(output).clone();
        let mut edited = shown.clone();
        label(ui, "File", "From the project's folder. The extension chooses the format.");
        let mut text = self.typed.take().unwrap_or_else(|| shown.path.to_string_lossy().into());
        ui.input_text("##file", &mut text).build();
        if ui.is_item_deactivated_after_edit() {
            edited.path = text.trim().into();
        } else if ui.is_item_active() {
            self.typed = Some(text);
        }
        export_options(context.form(), &mut edited, context.editor.terrain().grid());
        if edited.map == Some(Map::Mask) {
            ui.separator();
            rules::edit(context, &RuleOwner::Output(output.name.clone()), &mut edited.rules);
        } else {
            edited.rules.clear();
        }
        if edited != shown {
            *context.held = Some(OutputEdit::Output(Patch::between(output, &edited)).into());
        }
    }
}
