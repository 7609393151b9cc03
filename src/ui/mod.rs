//! Panels, tools and the key map. They read the editor's state, and change it only through commands.

mod actions;
mod chrome;
mod dialogs;
mod folder_list;
mod form;
mod gizmos;
mod import_dialog;
mod land_panel;
mod layer_panel;
mod leaving;
mod look_panel;
mod navigation;
mod path_field;
mod preferences;
mod profiler;
mod road_tool;
mod shortcuts;
mod theme;
mod tool_panel;
mod tools;
mod widgets;

pub use chrome::viewport_aspect;
pub use preferences::Preferences;
pub use profiler::Instruments;
pub use theme::{load_fonts, prepare};
pub use widgets::is_typing_a_fraction;

use crate::editor::{Command, Edit, Editor, Event, Export, LookEdit, Opening, Output, Report, Waker};
use crate::formats::Import;
use crate::project::recovery::Leftover;
use crate::terrain::Ray;
use dialogs::Dialog;
use glam::{DVec2, DVec3};
use leaving::Leaving;
use navigation::Navigation;
use std::time::{Duration, Instant};
use tools::Tools;

/// imgui fades in the shade behind a dialog within this time.
const DIMMING: Duration = Duration::from_millis(250);
const DOUBLE_CLICK: Duration = Duration::from_millis(500);
const DOUBLE_CLICK_PIXELS: f64 = 6.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers {
    pub ctrl: bool,
    pub shift: bool,
    pub alt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    Left,
    Middle,
    Right,
}

/// The pointer over the viewport. Lengths are in the window's logical pixels.
#[derive(Clone, Copy, Default)]
pub struct Pointer {
    /// The viewport's top left corner and size.
    pub corner: DVec2,
    pub size: DVec2,
    /// From the viewport's corner. None while it is outside the window.
    at: Option<DVec2>,
    pub pressure: Option<f64>,
    pub modifiers: Modifiers,
}

impl Pointer {
    fn ray(&self, editor: &Editor) -> Option<Ray> {
        self.at.filter(|_| self.size.min_element() >= 1.0).map(|at| editor.view_state.camera.ray(at, self.size))
    }

    /// The displayed point of the ground under it.
    fn hit(&self, editor: &Editor) -> Option<DVec3> {
        editor.pick_displayed(editor.bounds(), self.ray(editor)?)
    }

    /// The same point, with its true height.
    fn ground(&self, editor: &Editor) -> Option<DVec3> {
        self.hit(editor).map(|hit| hit.with_y(hit.y / editor.view_state.view.exaggeration))
    }
}

struct Message {
    text: String,
    is_error: bool,
}

pub struct Interface {
    pub preferences: Preferences,
    pub pointer: Pointer,
    pub instruments: Instruments,
    /// Set when the user has chosen to close the window.
    pub quit: bool,
    tools: Tools,
    navigation: Navigation,
    land: land_panel::Land,
    /// The material and the light that the panels show.
    chosen: [usize; 2],
    renaming: Option<(String, String)>,
    dialog: Option<Dialog>,
    /// The popup that showed the dialog in the last frame, and when it opened.
    popup: Option<(String, Instant)>,
    /// What waits for a save or an export to finish.
    after_writing: Option<Leaving>,
    /// An edit that a widget is still being dragged for.
    held: Option<Command>,
    messages: Vec<Message>,
    /// The latest export of this terrain to each file.
    exports: Vec<Export>,
    /// The last export that was asked for.
    tried_export: Option<Export>,
    /// Whether the pointer is over the viewport and nothing else.
    over_viewport: bool,
    /// When and where a panel last took a click.
    panel_click: Option<(Instant, DVec2)>,
    waker: Waker,
}

impl Interface {
    pub fn new(mut preferences: Preferences, leftovers: Vec<Leftover>, waker: Waker) -> Self {
        preferences.brush.stroke.source = None;
        Self {
            preferences,
            pointer: Pointer::default(),
            instruments: Instruments::default(),
            quit: false,
            tools: Tools::default(),
            navigation: Navigation::default(),
            land: land_panel::Land::default(),
            chosen: [0; 2],
            renaming: None,
            dialog: (!leftovers.is_empty()).then_some(Dialog::Recover(leftovers)),
            popup: None,
            after_writing: None,
            held: None,
            messages: Vec::new(),
            exports: Vec::new(),
            tried_export: None,
            over_viewport: false,
            panel_click: None,
            waker,
        }
    }

    /// Lays out one frame, and acts on what the user did in it.
    pub fn build(&mut self, ui: &imgui::Ui, editor: &mut Editor) {
        widgets::begin_frame();
        self.chrome(ui, editor);
        self.profiler(ui, editor);
        self.dialogs(ui, editor);
        self.over_viewport = !ui.io().want_capture_mouse && self.dialog.is_none() && self.pointer.at.is_some();
        self.gizmos(ui, editor);
        if let Some(command) = self.held.take_if(|_| !ui.is_any_item_active()) {
            editor.submit(command);
        }
        let hovering = self.over_viewport && !self.navigation.is_active();
        let held = self.held.clone();
        let tool = || self.tools.preview(editor, &self.pointer, &self.preferences, hovering);
        editor.try_out(held.or_else(tool));
    }

    /// Takes in what the editor has finished. Returns whether there was anything.
    pub fn listen(&mut self, editor: &mut Editor) -> bool {
        let events = editor.poll();
        let mut any = !events.is_empty();
        for event in events {
            match event {
                Event::Note(text) => self.tell(text, false),
                Event::Failed(text) => {
                    self.after_writing = None;
                    self.tell(text, true);
                }
                Event::Done(command, report) => self.done(*command, report, editor),
            }
        }
        // Edits made while a save ran are not in it, so this asks again if there are any.
        if let Some(leaving) = self.after_writing.take_if(|_| self.dialog.is_none() && !editor.is_writing()) {
            self.leave(leaving, editor);
            any = true;
        }
        if let Err(error) = self.preferences.save_additions() {
            self.tell(format!("{error:#}"), true);
        }
        any
    }

    fn done(&mut self, command: Command, report: Report, editor: &mut Editor) {
        match command {
            Command::Output(Output::Save { path }) => {
                self.preferences.remember(&Import::of(&path));
                self.tell(format!("saved {}", path.display()), false);
            }
            Command::Opening(Opening::Open(import)) => {
                self.preferences.remember(&import);
                self.forget_terrain();
            }
            Command::Opening(_) => self.forget_terrain(),
            Command::Edit(Edit::Look(LookEdit::Light(patch))) => {
                let lights = &editor.document().look.lights;
                self.chosen[1] =
                    lights.iter().position(|light| patch.name().is_ok_and(|name| name == light.name)).unwrap_or(0);
            }
            Command::Output(Output::Export(export)) => {
                self.tell(format!("exported {}", export.path.display()), false);
                if let Some(engine) = export.engine.filter(|_| export.map.is_none() && self.dialog.is_none()) {
                    // The numbers must be read first, so whatever waited for the export is called off.
                    (self.dialog, self.after_writing) = (Some(Dialog::Exported(engine, report)), None);
                }
                self.preferences.remember_export(editor.project_path(), &export);
                self.exports.retain(|earlier| !earlier.writes_the_files_of(&export));
                self.exports.push(export);
            }
            Command::Output(Output::Render { path: Some(path), .. }) => {
                self.tell(format!("saved {}", path.display()), false)
            }
            _ => {}
        }
    }

    /// Drops what had a meaning only on the terrain before.
    fn forget_terrain(&mut self) {
        self.tools = Tools::default();
        self.exports.clear();
        self.tried_export = None;
        self.preferences.brush.stroke.source = None;
        self.land.end_preview();
    }

    /// Shows a message until the user next clicks.
    pub fn tell(&mut self, text: String, is_error: bool) {
        if is_error {
            crate::say!("error: {text}");
        }
        let text = widgets::for_the_window(&text);
        self.messages.retain(|message| message.text != text);
        self.messages.push(Message { text, is_error });
        self.messages.drain(..self.messages.len().saturating_sub(4));
    }

    /// Whether frames must keep coming with no input.
    pub fn is_moving(&self, editor: &Editor) -> bool {
        editor.is_stroking()
            || self.navigation.is_travelling(editor)
            || self.draws_without_rest()
            || self.popup.as_ref().is_some_and(|(_, opened)| opened.elapsed() < DIMMING)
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
            return self.panel_click = Some((Instant::now(), at));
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
        } else if !self.navigation.is_active() && !self.land.end_preview() {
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
        self.navigation = Navigation::default();
    }

    /// A key that steers, by its place on the keyboard.
    pub fn steer(&mut self, key: winit::keyboard::KeyCode, pressed: bool) {
        self.navigation.key(key, pressed && self.dialog.is_none() && !self.pointer.modifiers.ctrl);
    }

    pub fn file_dropped(&mut self, path: std::path::PathBuf, editor: &mut Editor) {
        self.leave(Leaving::Open(Some(Import::of(path))), editor);
    }

    pub fn close_requested(&mut self, editor: &mut Editor) {
        self.let_go(editor);
        self.leave(Leaving::Quit, editor);
    }
}
