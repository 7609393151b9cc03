//! Modal dialogs. Each only asks, and its answer says what is to be done.

mod export;
mod files;
mod folder_list;
mod import;
mod new;
mod questions;
mod search;
mod shortcuts;
mod thumbnail;

pub use export::{ExportDialog, Exported, export_options};
pub use files::{ImageDialog, ImageUse, SaveDialog, ScreenshotDialog};
pub use import::{ImportDialog, ImportUse};
pub use new::NewDialog;
pub use questions::{Recover, Replace, Unsaved};
pub use search::Search;
pub use shortcuts::Shortcuts;

use super::widgets::{clicked, toggle, wrap};
use crate::editor::{Collection, Command, Editor, Export, Opening, Output, Waker};
use crate::formats::Import;
use imgui::{Key, StyleVar, Ui};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// imgui fades in the shade behind a dialog within this time.
const DIMMING: Duration = Duration::from_millis(250);

/// Something that gives up the present work.
#[derive(Clone)]
pub enum Leaving {
    New,
    /// Shows the Open dialog, or opens a project at once.
    Open(Option<Import>),
    Reopen(Import),
    Quit,
}

pub enum Answer {
    Nothing,
    Submit(Command),
    Act(super::actions::Action),
    /// Asks first if this file exists.
    Write(Output, Option<PathBuf>),
    Export(Export),
    /// Gives up the present work.
    Begin(Opening),
    Leave(Leaving),
    /// Leaves with no more questions.
    Abandon(Leaving),
    SaveAndLeave(Leaving),
    Ask(Box<dyn Dialog>),
    UseAsBrush(String),
    Copy(String),
    /// Adds a file to the user's library.
    Keep(Collection, Import),
    Both(Box<[Answer; 2]>),
}

/// What a dialog is drawn with.
pub struct DialogContext<'a> {
    pub ui: &'a Ui,
    pub editor: &'a Editor,
    pub waker: &'a Waker,
    pub thumbnails: &'a mut super::thumbnails::Thumbnails,
}

pub trait Dialog {
    /// Its title, and its buttons. The first is what Enter does, and the last cancels.
    fn frame(&self) -> (&'static str, &'static [&'static str]);

    fn width(&self) -> f32 {
        520.0
    }

    /// A dialog is placed when it appears, so one whose contents can grow has its room from the start.
    fn room(&self) -> Option<f32> {
        None
    }

    /// Returns whether Enter was pressed in a field.
    fn show(&mut self, context: &mut DialogContext) -> bool;

    /// Whether what has been typed can be used. If not, the dialog stays and says why.
    fn check(&mut self) -> bool {
        true
    }

    /// `button` is any but the last.
    fn confirm(self: Box<Self>, button: usize, editor: &Editor) -> Answer;

    fn cancel(&self) {}
}

/// Shows one dialog at a time.
#[derive(Default)]
pub struct Dialogs {
    open: Option<Box<dyn Dialog>>,
    /// The popup that showed the dialog in the last frame, and when it opened.
    popup: Option<(String, Instant)>,
}

pub enum Closed {
    Cancelled,
    Answered(Box<Answer>),
}

impl Dialogs {
    pub fn ask(&mut self, dialog: impl Dialog + 'static) {
        self.ask_boxed(Box::new(dialog));
    }

    /// Outputs are written beside the project, so one that has never been saved is saved first.
    pub fn save_and_build(&mut self, editor: &mut Editor) {
        let build = Output::Build { tile: None };
        match editor.project_path() {
            Some(_) => editor.submit(build),
            None => self.ask(SaveDialog::before(build, editor)),
        }
    }

    pub fn ask_boxed(&mut self, dialog: Box<dyn Dialog>) {
        self.open = Some(dialog);
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn is_fading_in(&self) -> bool {
        self.popup.as_ref().is_some_and(|(_, opened)| opened.elapsed() < DIMMING)
    }

    pub fn cancel(&mut self) {
        if let Some(dialog) = self.open.take() {
            dialog.cancel();
        }
    }

    pub fn show(&mut self, context: &mut DialogContext) -> Option<Closed> {
        let (ui, editor) = (context.ui, context.editor);
        let [width, height] = ui.io().display_size;
        // imgui centres a popup only when it first sees its name, so the name changes with the window's size.
        let named = |title: &str| format!("{title}##{} {}", (width / 64.0).round(), (height / 64.0).round());
        let wanted = self.open.as_ref().map(|dialog| named(dialog.frame().0));
        if let Some((before, _)) = self.popup.take_if(|(shown, _)| wanted.as_ref() != Some(shown)) {
            ui.modal_popup(before, || ui.close_current_popup());
        }
        let (dialog, name) = self.open.as_mut().zip(wanted)?;
        self.popup.get_or_insert_with(|| (name.clone(), Instant::now()));
        let buttons = dialog.frame().1;
        let _style = [StyleVar::WindowPadding([14.0, 12.0]), StyleVar::WindowRounding(6.0)]
            .map(|style| ui.push_style_var(style));
        let inner = dialog.width().min(width).max(60.0) - 28.0;
        ui.open_popup(&name);
        let pressed = ui.modal_popup_config(&name).always_auto_resize(true).movable(false).build(|| {
            ui.dummy([inner, 0.0]);
            let room = dialog.room();
            let mut contents = || {
                let _wrap = wrap(ui);
                dialog.show(context)
            };
            let mut entered = match room {
                Some(room) => {
                    let size = [inner, room.min(height - 120.0).max(30.0)];
                    ui.child_window("body").size(size).horizontal_scrollbar(true).build(contents).unwrap_or(false)
                }
                None => contents(),
            };
            entered |= !ui.is_window_appearing()
                && !ui.io().want_text_input
                && [Key::Enter, Key::KeypadEnter].into_iter().any(|key| ui.is_key_pressed_no_repeat(key));
            ui.spacing();
            let button = |index: usize| {
                let pressed = toggle(ui, buttons[index], index == 0, [110.0, 26.0]);
                ui.same_line();
                pressed
            };
            clicked(0..buttons.len(), button).or(entered.then_some(0))
        })??;
        if pressed + 1 == buttons.len() {
            return Some(Closed::Cancelled);
        }
        self.open
            .take_if(|dialog| dialog.check())
            .map(|dialog| Closed::Answered(Box::new(dialog.confirm(pressed, editor))))
    }
}
