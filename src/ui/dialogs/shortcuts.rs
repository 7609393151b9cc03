//! The page that lists the mouse's inputs and every key.

use super::{Answer, Dialog, DialogContext};
use crate::editor::Editor;
use crate::ui::actions::{Action, ENTRIES};
use crate::ui::theme::ACCENT;
use imgui::{StyleVar, Ui};

const MOUSE: &[(&str, &str)] = &[
    ("Left drag", "Sculpt"),
    ("Ctrl + left drag", "Invert the brush"),
    ("Shift + left drag", "Blur"),
    ("Middle or Alt + left drag", "Orbit"),
    ("Shift + middle drag", "Pan"),
    ("Wheel", "Zoom to the cursor"),
    ("Right drag + WASD, Q E", "Fly; Shift is faster"),
    ("Z, C", "Roll the fly camera"),
    ("Ctrl + click a slider", "Type a value"),
];

pub struct Shortcuts;

impl Dialog for Shortcuts {
    fn frame(&self) -> (&'static str, &'static [&'static str]) {
        ("Shortcuts", &["Close"])
    }

    fn width(&self) -> f32 {
        800.0
    }

    fn room(&self) -> Option<f32> {
        Some(440.0)
    }

    fn show(&mut self, &mut DialogContext { ui, .. }: &mut DialogContext) -> bool {
        list(ui);
        false
    }

    fn confirm(self: Box<Self>, _: usize, _: &Editor) -> Answer {
        Answer::Nothing
    }
}

fn list(ui: &Ui) {
    let of = |menus: &[&str]| {
        let entries = ENTRIES.iter().filter(|entry| {
            menus.contains(&entry.menu) && !entry.keys.is_empty() && !matches!(entry.action, Action::Inject(_))
        });
        entries.map(|entry| (entry.keys.join(", "), entry.label)).collect::<Vec<_>>()
    };
    let mouse = MOUSE.iter().map(|(input, effect)| (input.to_string(), *effect));
    let columns = [
        (mouse.chain(of(&["File", "Edit"])).collect(), 180.0),
        (of(&["Tools"]), 70.0),
        (of(&["View", "Panels", "Help"]), 70.0),
    ];
    let _tight = ui.push_style_var(StyleVar::ItemSpacing([60.0, 3.0]));
    for (rows, indent) in columns {
        let _single_line = ui.push_text_wrap_pos_with_pos(-1.0);
        ui.group(|| {
            for (keys, effect) in rows {
                ui.text_colored(ACCENT, keys);
                ui.same_line_with_spacing(indent, 0.0);
                ui.text(effect);
            }
        });
        ui.same_line();
    }
    ui.new_line();
}
