//! The stack of layers, and the list of undo steps.

use super::Interface;
use super::form::Form;
use super::theme::{ACCENT, DIM, icon};
use super::tools::Tool;
use super::widgets::{clicked, hint, icon_button, text_row};
use crate::base::memory;
use crate::editor::{Editor, LayerEdit, Step};

use crate::editor::LayerChange;
use crate::stack::{Layer, LayerSettings};
use imgui::Ui;

impl Interface {
    pub(super) fn layer_panel(&mut self, ui: &Ui, editor: &mut Editor) {
        let terrain = editor.document().stack.clone();
        let layers = terrain.layers();
        // A road is chosen without becoming the layer that brushes write to.
        let road = self.tools.road.as_ref().and_then(|name| terrain.index(name).ok());
        let index = road.unwrap_or(terrain.active());
        let name = || layers[index].settings.name.clone();
        ui.align_text_to_frame_padding();
        ui.text_colored(ACCENT, "Layers");
        let buttons = [
            (icon::ADD, "Add a layer", Some(LayerEdit::add(LayerChange::of(&terrain.unused_name("Layer"))))),
            (icon::CLONE, "Duplicate", Some(LayerEdit::DuplicateLayer { name: name() })),
            (icon::RENAME, "Rename", None),
            (icon::UP, "Move up", Some(LayerEdit::MoveLayer { name: name(), to: (index + 1).min(layers.len() - 1) })),
            (icon::DOWN, "Move down", Some(LayerEdit::MoveLayer { name: name(), to: index.saturating_sub(1) })),
            (icon::MERGE, "Merge into the layer below", Some(LayerEdit::MergeLayer { name: name() })),
            (icon::REMOVE, "Remove", Some(LayerEdit::RemoveLayer { name: name() })),
        ];
        for (icon, about, command) in buttons {
            ui.same_line_with_spacing(0.0, if icon == icon::ADD { 8.0 } else { 2.0 });
            match (icon_button(ui, icon, about), command) {
                (true, Some(command)) => editor.submit(command),
                (true, None) => self.renaming = Some((name(), name())),
                _ => {}
            }
        }
        let settings = &layers[index].settings;
        self.held = Form::new(ui, editor)
            .show(settings)
            .map(|new| LayerEdit::set(LayerChange { opacity: Some(new.opacity), ..LayerChange::of(&new.name) }).into())
            .or(self.held.take());
        ui.child_window("layers").build(|| {
            for (own, layer) in layers.iter().enumerate().rev() {
                let _id = ui.push_id_usize(layer.id as usize);
                self.layer_row(ui, layer, own == index, editor);
            }
        });
    }

    fn layer_row(&mut self, ui: &Ui, layer: &Layer, chosen: bool, editor: &mut Editor) {
        let old @ LayerSettings { name, visible, locked, .. } = &layer.settings;
        let switches = [
            (
                if *visible { icon::SHOWN } else { icon::HIDDEN },
                "Show or hide",
                LayerSettings { visible: !visible, ..old.clone() },
            ),
            (
                if *locked { icon::LOCKED } else { icon::UNLOCKED },
                "Lock or unlock",
                LayerSettings { locked: !locked, ..old.clone() },
            ),
        ];
        for (icon, about, new) in switches {
            let _plain = (
                ui.push_style_color(imgui::StyleColor::Button, [0.0; 4]),
                ui.push_style_color(imgui::StyleColor::Text, if *locked || !visible { ACCENT } else { DIM }),
            );
            if icon_button(ui, icon, about) {
                editor.submit(LayerEdit::set(LayerChange {
                    visible: Some(new.visible),
                    locked: Some(new.locked),
                    ..LayerChange::of(name)
                }));
            }
            ui.same_line_with_spacing(0.0, 2.0);
        }
        if let Some((_, typed)) = self.renaming.as_mut().filter(|renaming| renaming.0 == *name) {
            ui.set_next_item_width(-1.0);
            if !ui.is_any_item_active() && typed == name {
                ui.set_keyboard_focus_here();
            }
            ui.input_text("##name", typed).auto_select_all(true).build();
            if let Some((name, to)) =
                self.renaming.take_if(|_| ui.is_item_deactivated()).filter(|(name, to)| name != to)
            {
                if self.tools.road.as_ref() == Some(&name) {
                    self.tools.road = Some(to.clone());
                }
                editor.submit(LayerEdit::RenameLayer { name, to });
            }
        } else if text_row(ui, 0, name, chosen) {
            match layer.road() {
                Some(road) => self.tools.take_up(Tool::Road(road.kind)),
                None => editor.submit(Step::SelectLayer { name: name.clone() }),
            }
            self.tools.road = layer.road().map(|_| name.clone());
        }
    }
}

pub fn history(ui: &Ui, editor: &mut Editor) {
    let history = editor.history();
    hint(ui, &format!("Click a step to go back to it. The steps hold {}.", memory::describe(history.bytes())));
    let (done, labels) = (history.done(), ["Start"].into_iter().chain(history.labels()).collect::<Vec<_>>());
    let visible = imgui::ListClipper::new(labels.len() as i32).begin(ui).iter().map(|index| index as usize);
    let row = |index: usize| {
        let _dim = (index > done).then(|| ui.push_style_color(imgui::StyleColor::Text, DIM));
        text_row(ui, index, labels[index], index == done)
    };
    if let Some(wanted) = clicked(visible, row) {
        for _ in 0..wanted.abs_diff(done) {
            editor.submit(if wanted < done { Step::Undo {} } else { Step::Redo {} });
        }
    }
}
