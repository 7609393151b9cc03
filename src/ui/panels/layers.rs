//! The list of layers, from the top down.

use super::{Context, add_menu};
use crate::editor::{Editor, LayerChange, LayerEdit};
use crate::stack::Layer;
use crate::ui::docks::Panel;
use crate::ui::lists::Renaming;
use crate::ui::theme::{ACCENT, DIM, ERROR, icon};
use crate::ui::widgets::{close_on_escape, icon_button, picture_row, tip, toggle};
use imgui::{DragDropFlags, MouseButton, StyleColor, StyleVar, Ui};

const PAYLOAD: &str = "layer";
const PICTURE: f32 = 28.0;

#[derive(Default)]
pub struct LayerList {
    renaming: Renaming,
    /// The chosen layer when the list was last scrolled to it.
    followed: Option<u32>,
}

impl LayerList {
    pub fn show(&mut self, context: &mut Context) {
        let ui = context.ui;
        let layers = context.editor.document().stack.layers().to_vec();
        let chosen = context.tools.chosen_layer(context.editor).clone();

        if toggle(ui, &format!("{} Add a layer", icon::ADD.unicode()), true, [-68.0, 0.0]) {
            ui.open_popup("add");
        }
        tip(ui, "Add a layer above the chosen one");
        ui.popup("add", || add_menu::show(context));
        let name = || chosen.name().to_owned();
        for (icon, about, edit) in [
            (icon::CLONE, "Duplicate", LayerEdit::DuplicateLayer { name: name() }),
            (icon::REMOVE, "Remove", LayerEdit::RemoveLayer { name: name() }),
        ] {
            ui.same_line_with_spacing(0.0, 4.0);
            if icon_button(ui, icon, about) {
                context.editor.submit(edit);
            }
        }
        ui.child_window("layers").build(|| {
            let _tight = ui.push_style_var(StyleVar::ItemSpacing([6.0, 2.0]));
            for (index, layer) in layers.iter().enumerate().rev() {
                let _id = ui.push_id_usize(layer.id as usize);
                self.row(context, &layers, index, layer.id == chosen.id);
                if layer.id == chosen.id && self.followed.replace(layer.id) != Some(layer.id) && !ui.is_item_visible() {
                    ui.set_scroll_here_y();
                }
            }
        });
    }

    fn row(&mut self, context: &mut Context, layers: &[Layer], index: usize, is_chosen: bool) {
        let (ui, layer) = (context.ui, &layers[index]);
        let visible = layer.settings.visible;
        let plain = [(StyleColor::Button, [0.0; 4]), (StyleColor::Text, if visible { DIM } else { ACCENT })];
        let colours = plain.map(|(name, colour)| ui.push_style_color(name, colour));
        let is_toggled = ui.button_with_size(
            format!("{}##shown", if visible { icon::SHOWN } else { icon::HIDDEN }.unicode()),
            [0.0, PICTURE],
        );
        tip(ui, "Show or hide");
        if is_toggled {
            context
                .editor
                .submit(LayerEdit::set(LayerChange { visible: Some(!visible), ..LayerChange::of(layer.name()) }));
        }
        drop(colours);
        ui.same_line_with_spacing(0.0, 2.0);
        if self.rename(context, layer) {
            return;
        }
        let dimmed = (!visible).then(|| ui.push_style_color(StyleColor::Text, DIM));
        let text = format!("{}  {}", add_menu::icon_of(layer.recipe()).unicode(), layer.name());
        let thumb =
            ui.is_cursor_rect_visible([PICTURE; 2]).then(|| context.thumbnails.layer(layer, context.editor)).flatten();
        let is_clicked = picture_row(ui, 0, &text, is_chosen, (thumb, PICTURE));
        drop(dimmed);
        badges(ui, layer, is_chosen, context.editor);
        if is_clicked || ui.is_item_clicked_with_button(MouseButton::Right) {
            context.tools.choose(layer, context.editor);
            if layer.recipe().is_some() || is_chosen || !context.docks.is_shown(Panel::Tool) {
                context.docks.raise(Panel::Layer);
            }
        }
        if ui.is_item_hovered() && ui.is_mouse_double_clicked(MouseButton::Left) {
            self.renaming.begin(layer.name());
        }
        if !context.is_drag_cancelled {
            reorder(ui, layers, index, context.editor);
        }
        let _padding = ui.push_style_var(StyleVar::WindowPadding([10.0, 8.0]));
        if let Some(_menu) = ui.begin_popup_context_item() {
            self.menu(context, layer, index);
        }
    }

    /// Returns whether the layer's name is being typed.
    fn rename(&mut self, context: &mut Context, layer: &Layer) -> bool {
        if !self.renaming.is_of(layer.name()) {
            return false;
        }
        if let Some((name, to)) = self.renaming.show(context.ui) {
            for held in [&mut context.tools.road, &mut context.tools.mask_layer] {
                if held.as_ref() == Some(&name) {
                    *held = Some(to.clone());
                }
            }
            context.editor.submit(LayerEdit::RenameLayer { name, to });
        }
        true
    }

    fn menu(&mut self, context: &mut Context, layer: &Layer, index: usize) {
        let ui = context.ui;
        close_on_escape(ui);
        let name = || layer.name().to_owned();
        if ui.menu_item("Rename") {
            self.renaming.begin(layer.name());
        }
        let (is_locked, is_frozen) = (layer.settings.locked, layer.frozen().is_some());
        let lock = LayerEdit::set(LayerChange { locked: Some(!is_locked), ..LayerChange::of(layer.name()) });
        let freeze = LayerEdit::set(LayerChange { frozen: Some(!is_frozen), ..LayerChange::of(layer.name()) });
        let items = [
            ("Duplicate", "", true, LayerEdit::DuplicateLayer { name: name() }),
            (if is_locked { "Unlock" } else { "Lock" }, "", true, lock),
            (
                if is_frozen { "Unfreeze" } else { "Freeze" },
                "A frozen layer keeps the change that it makes now.",
                layer.recipe().is_some() && !is_locked,
                freeze,
            ),
            (
                "Bake",
                "Turns it into a sculpt layer.",
                !layer.is_plain() && !is_locked,
                LayerEdit::BakeLayer { name: name() },
            ),
            (
                "Merge down",
                "Bakes it and the layer below into one.",
                index > 0 && !is_locked,
                LayerEdit::MergeLayer { name: name() },
            ),
            ("Remove", "", !is_locked, LayerEdit::RemoveLayer { name: name() }),
        ];
        for (label, about, is_possible, edit) in items {
            if ui.menu_item_config(label).enabled(is_possible).build() {
                context.editor.submit(edit);
            }
            tip(ui, about);
        }
    }
}

/// At the right of the last row: its switches, and that it is working or what it cost.
fn badges(ui: &Ui, layer: &Layer, is_chosen: bool, editor: &Editor) {
    let switches = [
        (!layer.rules.is_empty(), icon::RULES),
        (layer.frozen().is_some(), icon::FROZEN),
        (layer.settings.locked, icon::LOCKED),
    ];
    let icons: String =
        switches.iter().filter(|(is_on, _)| *is_on).map(|(_, icon)| format!("{} ", icon.unicode())).collect();
    let is_working = layer.weight() > 0.0 && !layer.is_plain() && editor.is_working_on(layer.id);
    let has_failed = editor.terrain().survey(layer.name()).is_some_and(|survey| survey.fault.is_some());
    let cost = match editor.status(layer.id).map_or(0.0, |status| status.ms) {
        _ if is_working => "working…".into(),
        _ if has_failed => "failed".into(),
        0.0 => String::new(),
        ms @ ..1000.0 => format!("{:.0} ms", ms.ceil()),
        ms => format!("{:.1} s", ms / 1000.0),
    };
    let text = icons + &cost;
    let ([right, bottom], top) = (ui.item_rect_max(), ui.item_rect_min()[1]);
    let left = right - ui.calc_text_size(&text)[0] - 8.0;
    let background = if is_chosen { crate::ui::theme::CHOSEN } else { ui.style_color(StyleColor::WindowBg) };
    let draw = ui.get_window_draw_list();
    // A long name passes under it.
    if !text.is_empty() && !ui.is_item_hovered() {
        draw.add_rect([left - 4.0, top], [right, bottom], background).filled(true).build();
    }
    draw.add_text(
        [left.round(), ((top + bottom - ui.text_line_height()) / 2.0).round()],
        if is_working {
            ACCENT
        } else if has_failed {
            ERROR
        } else {
            DIM
        },
        text,
    );
}

/// Lets the last row be dragged, and lets another be dropped in its place.
fn reorder(ui: &Ui, layers: &[Layer], index: usize, editor: &mut Editor) {
    let ([left, top], [right, bottom]) = (ui.item_rect_min(), ui.item_rect_max());
    if let Some(_tooltip) = ui.drag_drop_source_config(PAYLOAD).begin_payload(index) {
        ui.text(layers[index].name());
    }
    let flags = DragDropFlags::ACCEPT_BEFORE_DELIVERY | DragDropFlags::ACCEPT_NO_DRAW_DEFAULT_RECT;
    let Some(Ok(dragged)) = ui.drag_drop_target().and_then(|target| target.accept_payload::<usize, _>(PAYLOAD, flags))
    else {
        return;
    };
    let edge = if dragged.data < index { top } else { bottom };
    ui.get_window_draw_list().add_line([left, edge], [right, edge], ACCENT).thickness(2.0).build();
    if dragged.delivery
        && let Some(layer) = layers.get(dragged.data)
    {
        editor.submit(LayerEdit::MoveLayer { name: layer.name().into(), to: index });
    }
}
