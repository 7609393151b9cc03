//! The panels beside the viewport. Each holds its own state, and reaches the rest through a [`Context`].

mod add_menu;
mod build;
mod history;
mod land;
mod layer;
mod layers;
mod light;
mod plants;
mod profiler;
mod road;
mod rules;
mod texture;
mod tool;
mod view;

pub use profiler::Instruments;

use super::dialogs::Dialogs;
use super::form::Form;
use super::pointer::Pointer;
use super::preferences::{Preferences, Tab};
use super::tools::Tools;
use super::widgets::choice_segments;
use crate::base::schema::{Described, Patch, word};
use crate::editor::{Command, Editor, LookEdit, Waker};
use imgui::Ui;

pub struct Context<'a> {
    pub ui: &'a Ui,
    pub editor: &'a mut Editor,
    pub tools: &'a mut Tools,
    pub preferences: &'a mut Preferences,
    pub dialogs: &'a mut Dialogs,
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
    pub layers: layers::LayerList,
    pub land: land::LandPanel,
    pub light: light::LightPanel,
    texture: texture::TexturePanel,
    plants: plants::PlantsPanel,
}

impl Panels {
    /// The tabs, and the panel of the chosen one.
    pub fn tabs(&mut self, context: &mut Context) {
        let (ui, tab) = (context.ui, &mut context.preferences.tab);
        *tab = choice_segments(ui, Tab::ALL, Some(*tab)).unwrap_or(*tab);
        let tab = *tab;
        ui.child_window(word(&tab)).build(|| match tab {
            Tab::Layer => layer::show(context),
            Tab::Tool => tool::show(context),
            Tab::Land => self.land.show(context),
            Tab::Texture => self.texture.show(context),
            Tab::Plants => self.plants.show(context),
            Tab::Light => self.light.show(context),
            Tab::View => view::show(context),
            Tab::History => history::show(ui, context.editor),
        });
    }
}
