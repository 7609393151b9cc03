//! The sea, ways to add lakes and rivers, and how all water looks.

use super::Context;
use super::add_menu::{self, labelled};
use crate::base::percentile;
use crate::base::schema::Patch;
use crate::editor::{Editor, LookEdit};
use crate::ui::docks::Panel;
use crate::ui::form::Form;
use crate::ui::road_tool::LineTool;
use crate::ui::theme::icon;
use crate::ui::tools::Tool;
use crate::ui::widgets::{section, tip, toggle};
use crate::view::Water;
use glam::DVec2;

/// A new sea that would not be seen covers this share of the land instead, but from and to these shares of its relief.
const NEW_SEA_AREA: f64 = 0.18;
const NEW_SEA: [f64; 2] = [0.03, 0.12];
const SEA_FIELDS: [&str; 4] = ["on", "level", "colour", "clarity"];

pub fn show(context: &mut Context) {
    let ui = context.ui;
    let stored = context.editor.document().look.water.clone();
    let shown = context.editor.shown().look.water.clone();
    let edit = |context: &mut Context, idle: &'static [&'static str]| {
        if let Some(new) = (Form { idle, ..context.form() }).show(&shown) {
            *context.held = Some(LookEdit::Water(Patch::between(&stored, &new)).into());
        }
    };
    if section(ui, "Sea", true) {
        if stored.on {
            edit(context, &["on", "fresh_colour", "fresh_clarity"]);
        }
        match (toggle(ui, if stored.on { "Remove the sea" } else { "Add a sea" }, !stored.on, [-1.0, 0.0]), stored.on) {
            (true, true) => {
                context.editor.submit(LookEdit::Water(Patch::between(&stored, &Water { on: false, ..stored.clone() })))
            }
            (true, false) => add_sea(context),
            (false, _) => {}
        }
    }
    if section(ui, "Lakes and rivers", true) {
        for (icon, name, about, tool) in [
            (icon::LAKE, "Add a lake", "Then click a hollow to fill it, or a valley to dam it", Tool::Lake),
            (icon::RIVER, "Draw a river", "Then click points along its course", Tool::Line(LineTool::River)),
        ] {
            if toggle(ui, &labelled(icon, name), context.tools.tool == tool, [-1.0, 0.0]) {
                context.tools.take_up(tool);
                context.docks.raise(Panel::Tool);
            }
            tip(ui, about);
        }
        if toggle(ui, &labelled(icon::RIVERS, "Find rivers"), false, [-1.0, 0.0]) {
            add_menu::rivers(context);
        }
        tip(ui, "Adds rivers where the ground drains");
        edit(context, &SEA_FIELDS);
    }
}

pub fn add_sea(context: &mut Context) {
    let old = context.editor.document().look.water.clone();
    let [low, high] = context.form().heights;
    let would_show = old.level > low + 0.01 * (high - low) && old.level < high;
    let level = if would_show { old.level } else { (new_level(context.editor, low, high) * 10.0).round() / 10.0 };
    context.editor.submit(LookEdit::Water(Patch::between(&old, &Water { on: true, level, ..old.clone() })));
    context.docks.raise(Panel::Water);
}

fn new_level(editor: &Editor, low: f64, high: f64) -> f64 {
    const SIDE: usize = 32;
    let share = |index: usize| (index as f64 + 0.5) / SIDE as f64 - 0.5;
    let place = |index: usize| DVec2::new(share(index % SIDE), share(index / SIDE)) * editor.terrain().grid().extent();
    let by_area = percentile((0..SIDE * SIDE).map(|index| editor.height(place(index))), NEW_SEA_AREA);
    let [least, most] = NEW_SEA.map(|share| low + share * (high - low));
    by_area.min(most).max(least)
}
