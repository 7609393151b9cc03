//! The panels beside the viewport. Each holds its own state, and reaches the rest through a [`Context`].

mod add_menu;
mod build;
mod colours;
mod history;
mod land;
mod layer;
mod layers;
mod light;
mod materials;
mod pickers;
mod plants;
mod profiler;
mod road;
mod rules;
mod tool;
mod view;
mod water;

pub use add_menu::Addition;
pub use profiler::Instruments;
pub use tool::advice;

use super::dialogs::Dialogs;
use super::docks::{Docks, Panel};
use super::form::Form;
use super::pointer::Pointer;
use super::preferences::Preferences;
use super::tools::Tools;
use crate::base::schema::{Described, Patch};
use crate::editor::{Command, Editor, LookEdit, Waker};
use imgui::Ui;

pub struct Context<'a> {
    pub ui: &'a Ui,
    pub editor: &'a mut Editor,
    pub tools: &'a mut Tools,
    pub preferences: &'a mut Preferences,
    pub dialogs: &'a mut Dialogs,
    pub docks: &'a mut Docks,
    pub navigation: &'a mut super::navigation::Navigation,
    pub thumbnails: &'a mut super::thumbnails::Thumbnails,
    /// An edit that a widget is still being dragged for. It is shown meanwhile, and is then one undo step.
    pub held: &'a mut Option<Command>,
    /// Whether Esc was pressed since the button went down.
    pub is_drag_cancelled: bool,
    pub pointer: Pointer,
    pub waker: &'a Waker,
}

impl<'a> Context<'a> {
    fn form(&self) -> Form<'a> {
        Form::new(self.ui, self.editor)
    }

    /// Shows settings of the look, as they are `stored` or as the held edit has them `shown`.
    fn hold<T: Described>(&mut self, stored: &T, shown: Option<&T>, command: fn(Patch<T>) -> LookEdit) {
        if let Some(new) = self.form().show(shown.unwrap_or(stored)) {
            *self.held = Some(command(Patch::between(stored, &new)).into());
        }
    }
}

#[derive(Default)]
pub struct Panels {
    layers: layers::LayerList,
    history_step: usize,
    land: land::LandPanel,
    build: build::BuildPanel,
    colours: colours::ColoursPanel,
    view: view::ViewPanel,
    pub light: light::LightPanel,
    materials: materials::MaterialsPanel,
    plants: plants::PlantsPanel,
}

impl Panels {
    pub fn show(&mut self, context: &mut Context) {
        for &panel in Panel::ALL {
            let Some(_window) = context.docks.begin(context.ui, panel) else { continue };
            match panel {
                Panel::Layers => self.layers.show(context),
                Panel::History => history::show(context.ui, context.editor, &mut self.history_step),
                Panel::Layer => layer::show(context),
                Panel::Tool => tool::show(context),
                Panel::Land => self.land.show(context),
                Panel::Materials => self.materials.show(context),
                Panel::Colours => self.colours.show(context),
                Panel::Plants => self.plants.show(context),
                Panel::Water => water::show(context),
                Panel::Light => self.light.show(context),
                Panel::View => self.view.show(context),
                Panel::Build => self.build.show(context),
            }
        }
    }

    /// Adds something, and shows its settings.
    pub fn add(&mut self, addition: Addition, context: &mut Context) {
        match addition {
            Addition::Sculpt => add_menu::sculpt(context),
            Addition::Generator(method) => add_menu::generator(context, method),
            Addition::Stamp => add_menu::stamp(context, &crate::stack::Stamp::default().source),
            Addition::Erosion(method) => add_menu::erosion(context, method),
            Addition::Filter(method) => add_menu::filter(context, method),
            Addition::Pad => add_menu::pad(context),
            Addition::Rivers => add_menu::rivers(context),
            Addition::Sea => water::add_sea(context),
            Addition::Plants(model) => self.plants.add(context, model),
        }
    }
}
