//! The settings of a road or a drawn river, and of its chosen point.

use super::Context;
use crate::sculpt::{Road, RoadKind};
use crate::settings;
use crate::terrain::Survey;
use crate::ui::form::Form;
use crate::ui::road_tool::LineTool;
use crate::ui::theme::{ACCENT, ERROR};
use crate::ui::tools::Tool;
use crate::ui::widgets::{hint, label, metres, name_combo, tip};
use indicatif::HumanCount;
use serde_json::json;

settings! {
    #[schemars(extend("x-switch" = "kind"))]
    pub struct Point {
        #[schemars(extend("x-hidden" = true))]
        kind: RoadKind = RoadKind::Road,
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "format" = "height", "x-unset" = "On the ground"))]
        height: Option<f64> = None,
        #[schemars(range(min = 0.01, max = 1e6), extend("x-soft" = [1, 200], "x-unit" = "m", "x-unset" = "As the rest"))]
        width: Option<f64> = None,
        /// Positive where the right side is the higher.
        #[schemars(range(min = -45, max = 45), extend("x-soft" = [-20, 20], "x-unit" = "°", "x-for" = ["road"]))]
        bank: f64 = 0.0,
    }
}

/// Returns whether it changed.
pub fn edit(context: &mut Context, road: &mut Road) -> bool {
    let (ui, before) = (context.ui, road.clone());
    if let Some(survey) = context.editor.terrain().survey(&road.name).filter(|survey| !survey.lines.is_empty()) {
        figures(context, road, survey);
        if road.finds_its_way() && ui.button("Keep this way") {
            road.keep_the_way(&survey.lines[0]);
            context.tools.tool = Tool::Line(LineTool::Road);
            context.tools.point = None;
        }
        if road.finds_its_way() {
            tip(ui, "Turns the route into points that you can drag. It then stays where it is.");
        }
        ui.separator();
    }
    choose_material(context, road);
    context.form().edit(road);
    if let Some(index) = context.tools.point.filter(|index| *index < road.points.len()) {
        ui.separator();
        ui.text_colored(ACCENT, format!("Point {} of {}", index + 1, road.points.len()));
        edit_point(context, road, index);
    }
    *road != before
}

fn figures(context: &Context, road: &Road, survey: &Survey) {
    let ui = context.ui;
    label(ui, "Length", "");
    ui.text(metres(survey.length()));
    if road.kind == RoadKind::Road {
        label(ui, "Steepest", "The line is red where it is steeper than the limit, or with no limit than 10%.");
        let text = format!("{:.1}%", survey.grade());
        if survey.grade() > road.grade_limit() {
            ui.text_colored(ERROR, text);
            hint(
                ui,
                &format!(
                    "The red stretches are steeper than {}%. With a Max grade the road cuts and fills to keep to it.",
                    road.grade_limit()
                ),
            );
        } else {
            ui.text(text)
        }
    }
    for (name, volume) in [("Cut", survey.cut), ("Fill", survey.fill)] {
        label(ui, name, "");
        ui.text(format!("{} m³", HumanCount(volume as u64)));
    }
}

fn edit_point(context: &Context, road: &mut Road, index: usize) {
    let position = road.positions(|at| context.editor.height(at))[index];
    let old = Point {
        kind: road.kind,
        height: (road.points[index].len() == 3).then_some(position.y),
        width: road.widths.get(index).copied().flatten(),
        bank: road.bank_at(index),
    };
    let form = Form { usual: json!({ "height": position.y, "width": road.width }), ..context.form() };
    if let Some(new) = form.show(&old) {
        road.set_height(index, new.height);
        road.set_width(index, new.width);
        road.set_bank(index, new.bank);
    }
}

fn choose_material(context: &Context, road: &mut Road) {
    let materials = context.editor.document().look.materials.iter().map(|material| material.name.as_str());
    let names: Vec<&str> = ["None"].into_iter().chain(materials).collect();
    label(context.ui, "Material", "What covers the bed.");
    if let Some(index) = name_combo(context.ui, "material", road.material.as_deref().unwrap_or("None"), &names) {
        road.material = (index > 0).then(|| names[index].into());
    }
}
