//! Adding to a list of names, removing from it, and renaming.

use super::theme::icon;
use super::widgets::{icon_button, name_combo};
use imgui::Ui;

/// A drop-down of `names` with buttons to add and to remove. Returns which button was clicked.
pub fn editable_list(ui: &Ui, names: &[&str], chosen: &mut usize) -> (bool, bool) {
    *chosen = (*chosen).min(names.len().saturating_sub(1));
    let add = icon_button(ui, icon::ADD, "Add");
    ui.same_line();
    let remove = icon_button(ui, icon::REMOVE, "Remove") && !names.is_empty();
    ui.same_line();
    ui.set_next_item_width(-1.0);
    *chosen = if add {
        names.len()
    } else {
        name_combo(ui, "list", names.get(*chosen).unwrap_or(&"None"), names).unwrap_or(*chosen)
    };
    (add, remove)
}

/// A name that is being typed in place of another.
#[derive(Default)]
pub struct Renaming(Option<(String, String)>);

impl Renaming {
    pub fn begin(&mut self, name: &str) {
        self.0 = Some((name.into(), name.into()));
    }

    pub fn is_of(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|(own, _)| own == name)
    }

    /// Shows the field. Returns the old name and the new one, once that has been entered.
    pub fn show(&mut self, ui: &Ui) -> Option<(String, String)> {
        let (name, typed) = self.0.as_mut()?;
        ui.set_next_item_width(-1.0);
        if !ui.is_any_item_active() && typed == name {
            ui.set_keyboard_focus_here();
        }
        ui.input_text("##name", typed).auto_select_all(true).build();
        ui.is_item_deactivated().then(|| self.0.take()).flatten().filter(|(name, to)| name != to)
    }

    /// A button that begins it, or the field while it lasts.
    pub fn button(&mut self, ui: &Ui, name: &str) -> Option<(String, String)> {
        if self.is_of(name) {
            return self.show(ui);
        }
        if icon_button(ui, icon::RENAME, "Rename") {
            self.begin(name);
        }
        None
    }
}

/// An [`editable_list`] whose + opens the popup `menu` and leaves the choice alone. Returns whether to remove that.
pub fn list_with_menu(ui: &Ui, names: &[&str], chosen: &mut usize, menu: &str) -> bool {
    let before = *chosen;
    let (add, remove) = editable_list(ui, names, chosen);
    if add {
        *chosen = before;
        ui.open_popup(menu);
    }
    remove
}
