//! Panels, tools and the key map. They read the editor's state, and change it only through commands.

mod acting;
mod actions;
mod adding;
mod bands_offer;
mod bars;
mod chrome;
mod crop_box;
mod curves;
mod dialogs;
mod docks;
mod form;
mod gizmos;
mod grid_size;
mod handles;
mod listening;
mod lists;
mod messages;
mod move_tool;
mod navigation;
mod panels;
mod path_field;
mod pointer;
mod preferences;
mod road_tool;
mod rule_owner;
mod theme;
mod thumbnails;
mod tiles;
mod tools;
mod widgets;

pub use chrome::viewport_aspect;
pub use panels::Instruments;
pub use pointer::{Button, Modifiers, Pointer};
pub use preferences::Preferences;
pub use theme::{load_fonts, prepare};
pub use widgets::is_typing_a_fraction;

use crate::editor::{Collection, Command, Editor, Export, Job, Waker};
use crate::formats::Import;
use crate::project::recovery::Leftover;
use actions::Action;
use bars::Picked;
use dialogs::{Closed, DialogContext, Dialogs, Leaving, Recover};
use docks::Docks;
use glam::DVec2;
use messages::Messages;
use navigation::Navigation;
use panels::{Addition, Context, Panels};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use thumbnails::Thumbnails;
use tools::Tools;

const DOUBLE_CLICK: Duration = Duration::from_millis(500);
const DOUBLE_CLICK_PIXELS: f64 = 6.0;

pub struct Interface {
    pub preferences: Preferences,
    pub pointer: Pointer,
    pub instruments: Instruments,
    /// Set when the user has chosen to close the window.
    pub quit: bool,
    /// Why the shaders that are being edited do not compile. It stays until they do.
    pub shader_error: Option<String>,
    tools: Tools,
    navigation: Navigation,
    panels: Panels,
    docks: Docks,
    thumbnails: Thumbnails,
    /// Copies into the user's library that are under way.
    keeping: Vec<(Collection, Job<PathBuf>)>,
    /// What a menu or a key has asked for, until the panels next run.
    addition: Option<Addition>,
    dialogs: Dialogs,
    /// What waits for a save or an export to finish.
    after_writing: Option<Leaving>,
    /// An edit that a widget is still being dragged for.
    held: Option<Command>,
    /// The one that was last gone to.
    bookmark: Option<usize>,
    is_drag_cancelled: bool,
    messages: Messages,
    /// The latest export of this terrain to each file.
    exports: Vec<Export>,
    /// The last export that was asked for.
    tried_export: Option<Export>,
    /// The layers' faults that have been told.
    faults: Vec<String>,
    /// Whether the pointer is over the viewport and nothing else.
    over_viewport: bool,
    /// When and where a panel last took a click.
    panel_click: Option<(Instant, DVec2)>,
    waker: Waker,
}

impl Interface {
    pub fn new(mut preferences: Preferences, leftovers: Vec<Leftover>, waker: Waker) -> Self {
        preferences.brush.stroke.source = None;
        let mut dialogs = Dialogs::default();
        if !leftovers.is_empty() {
            dialogs.ask(Recover(leftovers));
        }
        Self {
            preferences,
            pointer: Pointer::default(),
            instruments: Instruments::default(),
            quit: false,
            shader_error: None,
            tools: Tools::default(),
            navigation: Navigation::default(),
            panels: Panels::default(),
            docks: Docks::default(),
            thumbnails: Thumbnails::new(waker.clone()),
            keeping: Vec::new(),
            addition: None,
            dialogs,
            after_writing: None,
            held: None,
            bookmark: None,
            is_drag_cancelled: false,
            messages: Messages::default(),
            exports: Vec::new(),
            tried_export: None,
            faults: Vec::new(),
            over_viewport: false,
            panel_click: None,
            waker,
        }
    }

    /// Lays out one frame, and acts on what the user did in it.
    pub fn build(&mut self, ui: &imgui::Ui, editor: &mut Editor) {
        widgets::begin_frame();
        self.thumbnails.collect();
        let layout = chrome::Layout::new(ui);
        self.bars(ui, &layout, editor);
        [self.pointer.corner, self.pointer.size] = layout.viewport(ui, &mut self.docks);
        editor.aspect = chrome::aspect_of(self.pointer.size);
        if let tools::Tool::Brush(brush) = self.tools.tool {
            self.preferences.take_up(brush);
        }
        let is_pressed = ui.is_mouse_down(imgui::MouseButton::Left);
        self.is_drag_cancelled |= is_pressed && ui.is_key_pressed(imgui::Key::Escape);
        let mut context = Context {
            ui,
            editor,
            tools: &mut self.tools,
            preferences: &mut self.preferences,
            dialogs: &mut self.dialogs,
            docks: &mut self.docks,
            navigation: &mut self.navigation,
            thumbnails: &mut self.thumbnails,
            held: &mut self.held,
            is_drag_cancelled: self.is_drag_cancelled,
            pointer: self.pointer,
            waker: &self.waker,
        };
        if let Some(addition) = self.addition.take() {
            self.panels.add(addition, &mut context);
        }
        self.panels.show(&mut context);
        let injected = self.instruments.show(&mut context);
        gizmos::draw(&context, &self.panels, self.over_viewport, self.instruments.frame_rate());
        if let Some(action) = injected {
            self.act(action, editor);
        }
        self.messages.show(ui, &self.pointer, self.shader_error.as_deref(), editor);
        match self.dialogs.show(&mut DialogContext { ui, editor, waker: &self.waker, thumbnails: &mut self.thumbnails })
        {
            Some(Closed::Cancelled) => self.close_dialog(),
            Some(Closed::Answered(answer)) => self.take(*answer, ui, editor),
            None => {}
        }
        self.over_viewport = !ui.io().want_capture_mouse && !self.dialogs.is_open() && self.pointer.at.is_some();
        if self.is_drag_cancelled {
            self.held = None;
            self.is_drag_cancelled = is_pressed;
        }
        if !ui.is_any_item_active()
            && let Some(command) = self.held.take()
        {
            editor.submit(command);
        }
        let is_hovering = self.over_viewport && !self.navigation.is_active();
        let tried =
            self.held.clone().or_else(|| self.tools.preview(editor, &self.pointer, &self.preferences, is_hovering));
        editor.try_out(tried);
    }

    fn bars(&mut self, ui: &imgui::Ui, layout: &chrome::Layout, editor: &mut Editor) {
        let on: Vec<Action> =
            actions::ENTRIES.iter().map(|entry| entry.action).filter(|action| self.is_on(*action, editor)).collect();
        let is_on = |action| on.contains(&action);
        let from_a_menu = bars::menus(ui, &self.preferences.recent, &mut self.thumbnails, is_on);
        let tool = layout.tool_bar(ui, || bars::tools(ui, &mut self.thumbnails, is_on)).flatten();
        layout.status_bar(ui, || bars::status(ui, self.over_viewport.then_some(&self.pointer), editor));
        match from_a_menu.or(tool.map(Picked::Action)) {
            Some(Picked::Action(action)) => self.act(action, editor),
            Some(Picked::Recent(import)) => self.leave(Leaving::Reopen(import), editor),
            None => {}
        }
    }

    /// The panels' pictures.
    pub fn atlas(&self) -> &crate::render::Atlas {
        &self.thumbnails.atlas
    }

    /// Shows a message until the user next clicks.
    pub fn tell(&mut self, text: String, is_error: bool) {
        self.messages.tell(text, is_error);
    }

    /// Whether frames must keep coming with no input.
    pub fn is_moving(&self, editor: &Editor) -> bool {
        (editor.is_stroking() && self.tools.is_dragging())
            || self.navigation.is_travelling(editor)
            || self.draws_without_rest()
            || self.dialogs.is_fading_in()
            || self.docks.is_settling()
    }

    pub fn draws_without_rest(&self) -> bool {
        self.instruments.continuous && self.preferences.show_profiler
    }

    /// Moves on by `seconds`: flies, and dabs under a pointer that is held still.
    pub fn tick(&mut self, seconds: f64, editor: &mut Editor) {
        self.navigation.travel(seconds, editor, self.pointer.modifiers);
        self.tools.tick(editor);
        editor.settle();
    }

    /// The brush ring's centre and radius.
    pub fn ring(&self, editor: &Editor) -> Option<(DVec2, f64)> {
        self.tools.ring(editor, &self.pointer, &self.preferences, self.over_viewport && !self.navigation.is_active())
    }

    /// `at` is from the window's corner.
    pub fn pointer_moved(&mut self, at: Option<DVec2>, editor: &mut Editor) {
        let before = std::mem::replace(&mut self.pointer.at, at.map(|at| at - self.pointer.corner));
        if let Some((before, now)) = before.zip(self.pointer.at).filter(|(before, now)| before != now) {
            self.navigation.drag(now - before, editor, &self.pointer);
            self.tools.drag(editor, &self.pointer);
        }
    }

    /// Call [`Interface::build`] first, so that it is known whether a panel took the click.
    pub fn button(&mut self, button: Button, pressed: bool, editor: &mut Editor) {
        if !pressed {
            self.navigation.release(button);
            if button == Button::Left {
                self.tools.release(editor, &self.preferences);
            }
            return;
        }
        let at = self.pointer.at.unwrap_or_default();
        if !self.over_viewport {
            self.panel_click = Some((Instant::now(), at));
            return;
        }
        // The second half of a double click must not sculpt where the first closed a dialog or a menu.
        let repeats =
            |(when, place): (Instant, DVec2)| when.elapsed() < DOUBLE_CLICK && place.distance(at) < DOUBLE_CLICK_PIXELS;
        if self.panel_click.take().is_some_and(repeats) || self.tools.is_dragging() {
            return;
        }
        self.messages.clear();
        if button != Button::Left || self.pointer.modifiers.alt {
            self.navigation.press(button, editor, &self.pointer);
        } else if !self.navigation.is_active() {
            self.tools.press(editor, &self.pointer, &mut self.preferences);
        }
    }

    pub fn wheel(&mut self, notches: f64, editor: &mut Editor) {
        if self.over_viewport && !self.tools.is_dragging() {
            self.navigation.wheel(notches, editor, &self.pointer);
        }
    }

    /// The window has lost the keyboard or been hidden, so no release will come.
    pub fn let_go(&mut self, editor: &mut Editor) {
        self.tools.release(editor, &self.preferences);
        self.navigation.let_go();
    }

    /// A key that steers, by its place on the keyboard.
    pub fn steer(&mut self, key: winit::keyboard::KeyCode, pressed: bool) {
        self.navigation.key(key, pressed && !self.dialogs.is_open() && !self.pointer.modifiers.ctrl);
    }

    pub fn file_dropped(&mut self, path: PathBuf, editor: &mut Editor) {
        self.leave(Leaving::Open(Some(Import::of(path))), editor);
    }

    pub fn close_requested(&mut self, editor: &mut Editor) {
        self.let_go(editor);
        self.leave(Leaving::Quit, editor);
    }
}
