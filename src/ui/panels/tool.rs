//! The settings of the tool in hand.

use super::Context;
use crate::base::schema::unused_name;
use crate::base::schema::{self, title};
use crate::editor::GroundEdit;
use crate::ui::curves;
use crate::ui::dialogs::{ImageDialog, ImageUse, ImportDialog, ImportUse};
use crate::ui::form::Form;
use crate::ui::theme::{ACCENT, icon};
use crate::ui::tools::{self, Tool};
use crate::ui::widgets::{hint, icon_button, label, metres, name_combo, section, slider, takes_a_fraction, text_row};

use super::pickers::{self, Pick};
use crate::editor::Collection;
use crate::formats::Import;
use crate::landform::{MaskRule, MaskSource};
use crate::sculpt::{Brush, Stroke};
use crate::stack::Recipe;
use crate::ui::road_tool::LineTool;
use imgui::SliderFlags;

const HEADING_PICTURE: glam::Vec2 = glam::Vec2::splat(56.0);

pub fn advice(brush: Brush) -> &'static str {
    match brush {
        Brush::Raise | Brush::Lower => "Drag on the terrain. Ctrl goes the other way, and Shift blurs.",
        Brush::Smooth => "Draws the ground to its mean height under the brush.",
        Brush::Extrude => "Pushes the ground away from its mean height under the brush.",
        Brush::Blur => "Removes forms that are small beside the brush.",
        Brush::Sharpen => "Brings out forms that are small beside the brush.",
        Brush::Flatten => "Levels the ground to where the drag begins.",
        Brush::SetHeight => "Levels the ground to one height. Ctrl+click picks it.",
        Brush::Ramp => "Drag from one end to the other.",
        Brush::Terrace => "Cuts slopes into steps.",
        Brush::Noise => "Roughens the ground.",
        Brush::Clone => "Ctrl+click what to copy, then drag where it should go.",
        Brush::Stamp => "Click to place what you see. Ctrl presses it in.",
        Brush::Erode => "Cuts gullies into slopes.",
        Brush::Erase => "Takes away what the active layer holds.",
        Brush::Hole => "Cuts the ground away. Ctrl puts it back.",
        Brush::Mask => "Protects the ground from brushes, generators, filters and erosion. Ctrl frees it.",
        Brush::Paint => "Paints over the rules. Ctrl erases paint.",
        Brush::Plant => "Plants a kind from the Plants panel, whatever its rules say. Ctrl erases it.",
    }
}

pub fn show(context: &mut Context) {
    let ui = context.ui;
    let heading = |name: &str, advice: &str| {
        ui.text_colored(ACCENT, name);
        hint(ui, advice);
        ui.spacing();
    };
    match context.tools.tool {
        Tool::Move => {
            heading(
                "Move",
                "Click a stamp, a pad or a lake, and drag it or its handles. Shift keeps proportions, and turns in steps.",
            );
            super::layer::show(context);
        }
        Tool::Brush(Brush::Mask) if context.tools.mask_layer.is_some() => {
            heading(
                "Paint a layer's mask",
                "The layer applies where you paint. Ctrl erases. M paints the mask that protects.",
            );
            brush_settings(context, Brush::Mask);
        }
        Tool::Brush(brush) => {
            if let Some(thumb) = context.thumbnails.brush(brush) {
                thumb.draw(ui, ui.cursor_screen_pos().into(), HEADING_PICTURE);
            }
            ui.dummy(HEADING_PICTURE.to_array());
            ui.same_line();
            ui.group(|| heading(&title(&schema::word(&brush)), advice(brush)));
            brush_settings(context, brush);
            let active = context.editor.document().stack.active_layer();
            if brush.sculpts() && active.recipe().is_some() {
                hint(
                    ui,
                    &format!(
                        "{} is made from its settings, so strokes go to a sculpt layer just above it.",
                        active.name()
                    ),
                );
            }
        }
        Tool::Lake => {
            heading(
                "Lake",
                "Click a hollow to fill it, or a valley to dam it. For a lake anywhere else, dig a hollow with Lower first.",
            );
            if let Some(Recipe::Lake(_)) = context.tools.chosen_layer(context.editor).recipe() {
                super::layer::show(context);
            }
        }
        Tool::Line(tool) => {
            let drawing =
                "Click to add points, and drag them or their knobs. Ctrl+click removes one. Esc starts another.";
            match tool {
                LineTool::Road => heading("Road", drawing),
                LineTool::River => heading("River", drawing),
                LineTool::Route => heading(
                    "Find a route",
                    "Click where it begins, and then where it ends. More clicks lead it on. Esc starts another.",
                ),
            }
            if context.tools.road.is_some() {
                super::layer::show(context);
            }
        }
        Tool::Light => {
            heading("Place a light", "Click the terrain to put a light above it. The Light panel has its settings.")
        }
        Tool::Crop => {
            heading("Crop", "Drag a box on the terrain, or drag its handles.");
            super::land::crop(context);
        }
        Tool::Ruler => heading("Ruler", "Drag between two places. J shows a person at the cursor."),
    }
}

fn brush_settings(context: &mut Context, brush: Brush) {
    let ui = context.ui;
    context.preferences.take_up(brush);
    let (grid, look) = (*context.editor.terrain().grid(), &context.editor.document().look);
    let shown = tools::stroke(brush, context.editor, context.preferences, Vec::new());
    let (settings, longer, mut radius) = (&mut context.preferences.brush, grid.extent().max_element(), shown.radius);
    label(ui, "Radius", "The keys [ and ] change it. Each brush keeps its own.");
    let range = [grid.cell().min_element().min(longer / 2.0), longer];
    if slider(ui, "radius", range, "%.1f m", SliderFlags::LOGARITHMIC, &mut radius) && radius.is_finite() {
        settings.size = (radius / longer).clamp(1e-6, 1e3);
    }
    takes_a_fraction(ui);
    label(
        ui,
        "Strength",
        "Dabs build up while you drag or hold. The keys - and = change it. Each brush keeps its own.",
    );
    let format = if brush.is_metric() { format!("%.2f  ({} a dab)", metres(shown.strength)) } else { "%.2f".into() };
    slider(ui, "strength", [0.005, 1.0], &format, SliderFlags::ALWAYS_CLAMP, &mut settings.feel);
    takes_a_fraction(ui);
    if brush == Brush::Paint {
        label(ui, "Material", "");
        ui.new_line();
        if let Some(index) = super::materials::swatches(ui, context.thumbnails, look, shown.material.as_deref()) {
            settings.stroke.material = Some(look.materials[index].name.clone());
        }
    }
    if brush == Brush::Plant {
        let names: Vec<&str> = look.scatters.iter().map(|scatter| scatter.name.as_str()).collect();
        label(ui, "Kind", "");
        if let Some(index) = name_combo(ui, "kind", shown.scatter.as_deref().unwrap_or("None yet"), &names) {
            settings.stroke.scatter = Some(names[index].into());
        }
    }
    choose_images(context, brush);
    let settings = &mut context.preferences.brush;
    let idle: &[&str] = if brush == Brush::Stamp || shown.shape.is_some() { &[] } else { &["rotation", "follow"] };
    if let Some(changed) = (Form { idle, ..Form::new(ui, context.editor) }).show(&Stroke {
        brush,
        falloff: shown.falloff,
        ..settings.stroke.clone()
    }) {
        let is_new = changed.falloff != shown.falloff;
        settings.stroke = Stroke {
            falloff: if is_new { changed.falloff } else { settings.stroke.falloff },
            curve: if is_new { None } else { changed.curve.clone() },
            ..changed
        };
    }
    if section(ui, "Falloff curve", false) {
        let usual =
            |distance: f64| [distance, shown.falloff.weight((distance * distance) as f32).clamp(0.0, 1.0).into()];
        let mut points = settings.stroke.curve.clone().unwrap_or_else(|| [0.0, 0.25, 0.5, 0.75, 1.0].map(usual).into());
        if curves::curve(ui, &mut points) {
            settings.stroke.curve = Some(points);
        }
        if settings.stroke.curve.is_some() && ui.button("Use the falloff above") {
            settings.stroke.curve = None;
        }
    }
    presets(context, brush);
    if brush == Brush::Mask && context.tools.mask_layer.is_none() {
        for (name, by, invert) in
            [("Invert the mask", MaskSource::Current, true), ("Clear it", MaskSource::None, false)]
        {
            if ui.button(name) {
                context.editor.submit(GroundEdit::Mask(MaskRule { by, invert, ..MaskRule::default() }));
            }
            ui.same_line();
        }
    }
}

fn choose_images(context: &mut Context, brush: Brush) {
    let (ui, stroke) = (context.ui, context.preferences.brush.stroke.clone());
    if brush == Brush::Stamp {
        label(ui, "Stamp", "");
        match pickers::button(context, Collection::Stamps, Some(&stroke.stamp)) {
            Some(Pick::Source(source)) => context.preferences.brush.stroke.stamp = source,
            Some(Pick::FromAFile) => context.dialogs.ask(ImportDialog::new(ImportUse::Brush, Import::default())),
            None => {}
        }
        label(ui, "Drag to paint", "Uses the stamp as a brush tip.");
        ui.checkbox("##paints", &mut context.preferences.brush.stamp_paints);
        return;
    }
    label(ui, "Shape", "Any image can be the brush's shape.");
    match pickers::button(context, Collection::Shapes, stroke.shape.as_deref()) {
        Some(Pick::Source(source)) => context.preferences.brush.stroke.shape = Some(source),
        Some(Pick::FromAFile) => context.dialogs.ask(ImageDialog::new(ImageUse::Shape)),
        None => {}
    }
    if stroke.shape.is_some() {
        ui.same_line();
        if ui.button("Round again") {
            context.preferences.brush.stroke.shape = None;
        }
    }
}

fn presets(context: &mut Context, brush: Brush) {
    let ui = context.ui;
    ui.separator();
    let presets = &mut context.preferences.presets;
    if ui.button("Save as a preset") {
        let mut preset = context.preferences.brush.clone();
        preset.stroke.brush = brush;
        presets.insert(unused_name(&title(&schema::word(&brush)), |name| presets.contains_key(name)), preset);
        context.preferences.added_to = true;
    }
    for (index, (name, preset)) in presets.clone().into_iter().enumerate() {
        let _id = ui.push_id_usize(index);
        if icon_button(ui, icon::REMOVE, "Forget this preset") {
            context.preferences.presets.remove(&name);
            context.preferences.added_to = true;
        }
        ui.same_line();
        if text_row(ui, index, &name, false) {
            context.tools.take_up(Tool::Brush(preset.stroke.brush));
            context.preferences.take_up(preset.stroke.brush);
            context.preferences.brush = preset;
        }
    }
}
