//! The menu that adds a layer of each kind.

use super::Context;
use super::pickers::{self, Pick};
use crate::base::schema::{self, Described, title};
use crate::editor::{Collection, Editor};
use crate::formats::Import;
use crate::landform::{Blend, Erode, Erosion, Filter, FilterMethod, Generate, Generator};
use crate::sculpt::{Brush, Rivers, RoadKind};
use crate::stack::{Pad, Recipe, Stamp};
use crate::ui::adding;
use crate::ui::dialogs::{ImportDialog, ImportUse};
use crate::ui::docks::Panel;
use crate::ui::road_tool::LineTool;
use crate::ui::theme::{Glyph, icon};
use crate::ui::tools::Tool;
use crate::ui::widgets::{close_on_escape, tip};
use glam::{DVec2, Vec3Swizzles};
use imgui::Ui;

/// Half of a new pad's side, as a share of the terrain's shorter side.
const NEW_PAD: f64 = 0.04;

const NEW_WANDER: f64 = 0.6;

/// What a menu can add.
#[derive(Clone, Copy, PartialEq)]
pub enum Addition {
    Sculpt,
    Generator(Generator),
    Stamp,
    Erosion(Erosion),
    Filter(FilterMethod),
    Pad,
    Rivers,
    Sea,
    /// Of this built-in model.
    Plants(&'static str),
}

pub fn icon_of(recipe: Option<&Recipe>) -> Glyph {
    match recipe {
        None => icon::SCULPT,
        Some(Recipe::Generate(_)) => icon::TERRAIN,
        Some(Recipe::Stamp(_)) => icon::STAMP,
        Some(Recipe::Filter(_)) => icon::FILTER,
        Some(Recipe::Erode(_)) => icon::ERODE,
        Some(Recipe::Pad(_)) => icon::PAD,
        Some(Recipe::Road(road)) if road.kind == RoadKind::River => icon::RIVER,
        Some(Recipe::Road(road)) if road.route => icon::ROUTE,
        Some(Recipe::Road(_)) => icon::ROAD,
        Some(Recipe::Lake(_)) => icon::LAKE,
        Some(Recipe::Rivers(_)) => icon::RIVERS,
    }
}

pub fn labelled(icon: Glyph, text: &str) -> String {
    format!("{}  {text}", icon.unicode())
}

/// An item for each of `all`, with its description. Returns the one that was clicked.
pub fn choice_items<T: Described + Copy>(ui: &Ui, all: &[T]) -> Option<T> {
    let mut picked = None;
    for &choice in all {
        let word = schema::word(&choice);
        if ui.menu_item(title(&word)) {
            picked = Some(choice);
        }
        let about = schema::choices(schema::of::<T>()).into_iter().find(|known| known.0 == word);
        tip(ui, about.map_or("", |known| known.1));
    }
    picked
}

fn submenu<T: Described + Copy>(ui: &Ui, icon: Glyph, text: &str, all: &[T]) -> Option<T> {
    let _open = ui.begin_menu(labelled(icon, text))?;
    choice_items(ui, all)
}

/// The x and z in the middle of the view, to the metre.
pub fn focus(context: &Context) -> DVec2 {
    context.pointer.centred().hit(context.editor).map_or(DVec2::ZERO, |hit| hit.xz().round())
}

/// The corners of a square about `middle`.
pub fn square(middle: DVec2, half: f64) -> Vec<[f64; 2]> {
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|corner| (middle + DVec2::from(corner) * half).into())
        .into()
}

pub fn show(context: &mut Context) {
    let ui = context.ui;
    close_on_escape(ui);
    if ui.menu_item(labelled(icon::SCULPT, "Sculpt")) {
        sculpt(context);
    }
    ui.separator();
    if let Some(method) = submenu(ui, icon::TERRAIN, "Generator", Generator::ALL) {
        generator(context, method);
    }
    ui.menu(labelled(icon::STAMP, "Stamp"), || stamps(context));
    if let Some(method) = submenu(ui, icon::ERODE, "Erosion", Erosion::ALL) {
        erosion(context, method);
    }
    if let Some(method) = submenu(ui, icon::FILTER, "Filter", FilterMethod::ALL) {
        filter(context, method);
    }
    ui.separator();
    if ui.menu_item(labelled(icon::PAD, "Pad")) {
        pad(context);
    }
    if ui.menu_item(labelled(icon::RIVERS, "Rivers")) {
        rivers(context);
    }
    tip(ui, "Finds rivers where the ground drains");
    for (icon, name, tool) in [
        (icon::LAKE, "Lake", Tool::Lake),
        (icon::RIVER, "Drawn river", Tool::Line(LineTool::River)),
        (icon::ROAD, "Drawn road", Tool::Line(LineTool::Road)),
        (icon::ROUTE, "Found route", Tool::Line(LineTool::Route)),
    ] {
        if ui.menu_item(labelled(icon, name)) {
            context.tools.take_up(tool);
            context.docks.raise(Panel::Tool);
        }
    }
}

fn stamps(context: &mut Context) {
    match pickers::gallery(context, Collection::Stamps, None) {
        Some(Pick::Source(source)) => stamp(context, &source),
        Some(Pick::FromAFile) => {
            let at = focus(context).into();
            context.dialogs.ask(ImportDialog::new(ImportUse::NewStamp(at), Import::default()));
            await_a_stamp(context);
        }
        None => {}
    }
}

pub fn sculpt(context: &mut Context) {
    add(context, "Sculpt", None);
    context.tools.take_up(Tool::Brush(Brush::Raise));
}

pub fn generator(context: &mut Context, method: Generator) {
    // Adding leaves the layers below in view, so that they can still be sculpted.
    let generate = Generate { method, blend: Blend::Add, ..Generate::default() };
    add(context, &schema::word(&method), Some(Recipe::Generate(generate)));
}

/// `source` is a built-in stamp's name or a path.
pub fn stamp(context: &mut Context, source: &str) {
    let stamp = Stamp { source: source.into(), at: focus(context).into(), ..Stamp::default() };
    await_a_stamp(context);
    add(context, &crate::base::files::stem(source.as_ref()), Some(Recipe::Stamp(stamp)));
}

/// The stamp that is added next follows the pointer until a click puts it down.
fn await_a_stamp(context: &mut Context) {
    context.tools.take_up(Tool::Move);
    context.tools.placing_after = Some(context.editor.document().stack.active_layer().id);
}

pub fn erosion(context: &mut Context, method: Erosion) {
    let name = if method == Erosion::Natural { "erosion".into() } else { schema::word(&method) };
    add(context, &name, Some(Recipe::Erode(Erode { method, ..Erode::default() })));
}

pub fn filter(context: &mut Context, method: FilterMethod) {
    let filter = if method == FilterMethod::Falloff {
        faded_edges(context.editor)
    } else {
        Filter { method, ..Filter::default() }
    };
    add(context, &schema::word(&method), Some(Recipe::Filter(filter)));
}

/// With a sea they sink to the lowest ground. Otherwise they meet at their own mean height, which needs the least slope.
fn faded_edges(editor: &Editor) -> Filter {
    const SAMPLES: usize = 256;
    let extent = editor.terrain().grid().extent();
    let around = |index: usize| {
        let way = DVec2::from_angle(index as f64 * std::f64::consts::TAU / SAMPLES as f64);
        editor.height(way / way.abs().max_element() * extent / 2.0)
    };
    let mean = (0..SAMPLES).map(around).sum::<f64>() / SAMPLES as f64;
    let level = (!editor.document().look.water.on).then_some(mean.round().clamp(-1e5, 1e5));
    Filter { method: FilterMethod::Falloff, level, wander: NEW_WANDER, ..Filter::default() }
}

pub fn rivers(context: &mut Context) {
    adding::add_on_top(Recipe::Rivers(Rivers::default()), context.editor);
    show_the_layer(context);
}

pub fn pad(context: &mut Context) {
    let half = NEW_PAD * context.editor.terrain().grid().extent().min_element();
    let outline = square(focus(context), half);
    adding::add_on_top(
        Recipe::Pad(Pad { outline, feather: half.round().clamp(1.0, 1e6), ..Pad::default() }),
        context.editor,
    );
    context.tools.take_up(Tool::Move);
    show_the_layer(context);
}

fn add(context: &mut Context, word: &str, recipe: Option<Recipe>) {
    adding::add(word, recipe, context.editor);
    show_the_layer(context);
}

fn show_the_layer(context: &mut Context) {
    context.tools.road = None;
    context.docks.raise(Panel::Layer);
}
