//! Finding a command by its name.

use super::{Answer, Dialog, DialogContext};
use crate::editor::Editor;
use crate::ui::actions::{Action, ENTRIES, Entry};
use crate::ui::widgets::hint;
use imgui::Key;

const MOST_SHOWN: usize = 12;
/// A word of this many letters may have one of them wrong.
const FORGIVEN_LENGTH: usize = 4;

#[derive(Default)]
pub struct Search {
    typed: String,
    chosen: usize,
}

/// How badly `typed` fits an entry, if each of its words fits at all.
fn misfit(entry: &Entry, typed: &str) -> Option<usize> {
    let label = entry.label.to_lowercase();
    let words: Vec<&str> = label.split(|letter: char| !letter.is_alphanumeric()).collect();
    let is_near = |word: &str, own: &str| {
        word.len() >= FORGIVEN_LENGTH
            && strsim::osa_distance(word, &own.chars().take(word.chars().count()).collect::<String>()) <= 1
    };
    let of = |word: &str| match word {
        _ if words[0] == word => Some(0),
        _ if words.iter().any(|own| own.starts_with(word)) => Some(1),
        _ if label.contains(word) || entry.menu.to_lowercase().starts_with(word) => Some(3),
        _ => words.iter().any(|own| is_near(word, own)).then_some(6),
    };
    typed.to_lowercase().split_whitespace().map(of).sum()
}

impl Search {
    fn found(&self) -> Vec<&'static Entry> {
        let others = ENTRIES.iter().filter(|entry| entry.action != Action::Search);
        let mut found: Vec<_> = others.filter_map(|entry| Some((misfit(entry, &self.typed)?, entry))).collect();
        found.sort_by_key(|(misfit, _)| *misfit);
        found.into_iter().take(MOST_SHOWN).map(|(_, entry)| entry).collect()
    }
}

impl Dialog for Search {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Find a command", &["Do it", "Cancel"])
    }

    fn room(&self) -> Option<f32> {
        Some(275.0)
    }

    fn show(&mut self, &mut DialogContext { ui, .. }: &mut DialogContext) -> bool {
        let before = self.typed.clone();
        if !ui.is_any_item_active() && !ui.is_mouse_down(imgui::MouseButton::Left) {
            ui.set_keyboard_focus_here();
        }
        ui.set_next_item_width(-1.0);
        let mut entered = ui
            .input_text("##search", &mut self.typed)
            .hint("erosion, lake, forest, export…")
            .enter_returns_true(true)
            .build();
        let found = self.found();
        let step = isize::from(ui.is_key_pressed(Key::DownArrow)) - isize::from(ui.is_key_pressed(Key::UpArrow));
        self.chosen = if self.typed == before {
            self.chosen.saturating_add_signed(step).min(found.len().saturating_sub(1))
        } else {
            0
        };
        for (index, entry) in found.iter().enumerate() {
            if ui
                .selectable_config(format!("{}: {}", entry.menu, entry.label))
                .selected(index == self.chosen)
                .close_popups(false)
                .build()
            {
                self.chosen = index;
                entered = true;
            }
            ui.same_line_with_pos(ui.window_size()[0] - 100.0);
            ui.text_disabled(entry.keys.first().unwrap_or(&""));
        }
        if found.is_empty() {
            hint(ui, "No command has that name.");
        }
        entered
    }

    fn check(&mut self) -> bool {
        self.chosen < self.found().len()
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        Answer::Act(self.found()[self.chosen].action)
    }
}
