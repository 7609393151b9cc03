//! What the interface does about a key, a menu item or a dialog's answer.

use super::Interface;
use super::actions::{Action, ENTRIES};
use super::dialogs::{
    Answer, ExportDialog, ImportDialog, ImportUse, Leaving, NewDialog, Recover, Replace, SaveDialog, ScreenshotDialog,
    Search, Shortcuts, Unsaved,
};
use super::docks::Panel;
use crate::base::schema::Patch;
use crate::editor::{Editor, Opening, Output, Step, Viewing};
use crate::formats::set_files;
use crate::project::{self, recovery};
use crate::view::{Shading, View};

impl Interface {
    /// Acts on a key, named as the table names it, with the modifiers that are down.
    pub fn key(&mut self, key: &str, repeated: bool, editor: &mut Editor) {
        let held = self.pointer.modifiers;
        let chord = format!("{}{}{key}", if held.ctrl { "Ctrl+" } else { "" }, if held.shift { "Shift+" } else { "" });
        let entry = ENTRIES
            .iter()
            .find(|entry| entry.keys.contains(&chord.as_str()) || (key == "Esc" && entry.action == Action::Cancel));
        let Some(action) = entry.map(|entry| entry.action) else { return };
        if held.alt {
            return;
        }
        let repeats = matches!(action, Action::Undo | Action::Redo | Action::Radius(_) | Action::Strength(_));
        if (repeats || !repeated) && (!self.dialogs.is_open() || matches!(action, Action::Cancel | Action::Inject(_))) {
            self.act(action, editor);
        }
    }

    pub(super) fn is_on(&self, action: Action, editor: &Editor) -> bool {
        let view_state = &editor.view_state;
        match action {
            Action::Camera(mode) => view_state.camera.mode == mode,
            Action::Mode(mode) => view_state.view.mode == mode,
            Action::Sun(on) => view_state.view.sun == on,
            Action::Clay => view_state.view.shading == Shading::Clay,
            Action::Contours => view_state.view.contours,
            Action::Grid => view_state.view.grid,
            Action::Display => self.preferences.show_display,
            Action::Person => self.preferences.show_person,
            Action::Profiler => self.preferences.show_profiler,
            Action::Use(tool, _) => self.tools.tool == tool,
            Action::Show(panel) => self.docks.is_shown(panel),
            Action::Flat => view_state.view.flat,
            _ => false,
        }
    }

    pub(super) fn act(&mut self, action: Action, editor: &mut Editor) {
        let (view, on) = (editor.view_state.view.clone(), !self.is_on(action, editor));
        let mut show = |new: View| editor.submit(Viewing::View(Patch::between(&view, &new)));
        match action {
            Action::Mode(mode) => show(View { mode, ..view.clone() }),
            Action::Sun(sun) => show(View { sun, ..view.clone() }),
            Action::Clay => show(View { shading: if on { Shading::Clay } else { Shading::Textured }, ..view.clone() }),
            Action::Contours => show(View { contours: on, ..view.clone() }),
            Action::Grid => show(View { grid: on, ..view.clone() }),
            Action::Display => self.preferences.show_display = on,
            Action::Flat => show(View { flat: on, ..view.clone() }),
            Action::Show(panel) => self.docks.raise(panel),
            Action::ResetPanels => self.docks.reset(),
            Action::Person => self.preferences.show_person = on,
            Action::Profiler => self.preferences.show_profiler = on,
            Action::Radius(factor) => {
                self.preferences.brush.size = (self.preferences.brush.size * factor).clamp(1e-6, 1e3)
            }
            Action::Strength(factor) => {
                self.preferences.brush.feel = (self.preferences.brush.feel * factor).clamp(0.005, 1.0)
            }
            Action::Inject(kind) => editor.submit(Viewing::Fault { kind }),
            Action::Frame => editor.frame(),
            Action::Camera(mode) => self.navigation.switch(mode, editor, &self.pointer, self.over_viewport),
            Action::Cancel => self.cancel(editor),
            other => {
                self.tools.release(editor, &self.preferences);
                self.act_between_strokes(other, editor);
            }
        }
    }

    fn act_between_strokes(&mut self, action: Action, editor: &mut Editor) {
        self.messages.clear();

        match action {
            Action::Recover => {
                match recovery::folder().map(|folder| recovery::leftovers(&folder)).unwrap_or_default() {
                    none if none.is_empty() => self.tell("there is no unsaved work to recover".into(), false),
                    leftovers => self.dialogs.ask(Recover(leftovers)),
                }
            }
            Action::New => self.leave(Leaving::New, editor),
            Action::Open => self.leave(Leaving::Open(None), editor),
            Action::Quit => self.leave(Leaving::Quit, editor),
            Action::Save => self.save(editor),
            Action::SaveAs => self.dialogs.ask(SaveDialog::new(editor)),
            Action::ExportAgain if !self.exports.is_empty() => {
                self.exports.iter().for_each(|export| editor.submit(Output::Export(export.clone())))
            }
            Action::Export | Action::ExportAgain => {
                let earlier = editor.project_path().and_then(|project| self.preferences.exports.get(project));
                self.dialogs.ask(ExportDialog::new(self.tried_export.as_ref().or(earlier).cloned(), editor))
            }
            Action::Build if !editor.document().outputs.is_empty() => self.dialogs.save_and_build(editor),
            Action::Build => self.docks.raise(Panel::Build),
            Action::Add(addition) => self.addition = Some(addition),
            Action::Search => self.dialogs.ask(Search::default()),
            Action::Bookmark => super::navigation::bookmark("", editor),
            Action::NextBookmark => {
                let bookmarks = &editor.document().look.bookmarks;
                self.bookmark = self.bookmark.map(|last| last + 1).filter(|next| *next < bookmarks.len()).or(Some(0));
                match self.bookmark.and_then(|index| bookmarks.get(index)) {
                    Some(next) => editor.submit(Viewing::GoTo { name: next.name.clone() }),
                    None => self.tell("there are no bookmarks yet; Shift+B keeps this view".into(), false),
                }
            }
            Action::Screenshot => self.dialogs.ask(ScreenshotDialog::new(editor)),
            Action::Shortcuts => self.dialogs.ask(Shortcuts),
            Action::Undo => editor.submit(Step::Undo { steps: None }),
            Action::Redo => editor.submit(Step::Redo { steps: None }),
            Action::Use(tool, _) => {
                self.tools.take_up(tool);
                self.docks.raise(Panel::Tool);
            }
            _ => {}
        }
    }

    /// Backs out of the innermost thing that is going on.
    fn cancel(&mut self, editor: &mut Editor) {
        if super::widgets::took_escape() {
            return;
        }
        self.messages.clear();
        if self.dialogs.is_open() {
            self.close_dialog();
        } else if !self.tools.is_dragging()
            && let Some((_, progress)) = editor.job()
        {
            progress.cancel();
        } else {
            self.tools.cancel(editor);
        }
    }

    pub(super) fn close_dialog(&mut self) {
        self.after_writing = None;
        self.dialogs.cancel();
    }

    pub(super) fn take(&mut self, answer: Answer, ui: &imgui::Ui, editor: &mut Editor) {
        match answer {
            Answer::Nothing => {}
            Answer::Act(action) => self.act(action, editor),
            Answer::Submit(command) => editor.submit(command),
            Answer::Write(output, Some(file)) if file.exists() => self.dialogs.ask(Replace { file, output }),
            Answer::Write(output, _) => editor.submit(output),
            Answer::Export(export) => {
                let is_again = self.exports.iter().any(|last| last.path == export.path && last.map == export.map);
                let first = if is_again { None } else { set_files(&export.path).into_iter().min() };
                self.tried_export = Some(export.clone());
                self.take(Answer::Write(Output::Export(export), first), ui, editor);
            }
            Answer::Begin(opening) => begin(opening, editor),
            Answer::Leave(leaving) => self.leave(leaving, editor),
            Answer::Abandon(leaving) => self.go(leaving, editor),
            Answer::SaveAndLeave(leaving) => {
                self.after_writing = Some(leaving);
                self.save(editor);
            }
            Answer::Ask(dialog) => self.dialogs.ask_boxed(dialog),
            Answer::UseAsBrush(stamp) => self.preferences.brush.stroke.stamp = stamp,
            Answer::Keep(collection, import) => self.keeping.push((
                collection,
                editor.spawn(Box::new(move |context| collection.keep(&import, context)), self.waker.clone()),
            )),
            Answer::Both(answers) => (*answers).into_iter().for_each(|answer| self.take(answer, ui, editor)),
            Answer::Copy(text) => ui.set_clipboard_text(text),
        }
    }

    /// Goes on with `leaving`, once every file is written and after asking if there is unsaved work.
    pub(super) fn leave(&mut self, leaving: Leaving, editor: &mut Editor) {
        self.close_dialog();
        if editor.is_writing() || editor.is_stroking() {
            self.after_writing = Some(leaving);
        } else if editor.is_modified() || editor.is_editing() {
            self.dialogs.ask(Unsaved(leaving));
        } else {
            self.go(leaving, editor);
        }
    }

    fn go(&mut self, leaving: Leaving, editor: &mut Editor) {
        match leaving {
            Leaving::Quit => self.quit = true,
            Leaving::New => self.dialogs.ask(NewDialog::default()),
            Leaving::Open(Some(import)) if project::is_named(&import.path) => begin(Opening::Open(import), editor),
            Leaving::Open(import) => self.dialogs.ask(ImportDialog::new(ImportUse::Open, import.unwrap_or_default())),
            Leaving::Reopen(import) => begin(Opening::Open(import), editor),
        }
    }

    fn save(&mut self, editor: &mut Editor) {
        match editor.project_path() {
            Some(path) => editor.submit(Output::Save { path: path.into() }),
            None => self.dialogs.ask(SaveDialog::new(editor)),
        }
    }
}

/// Gives up the present work, and any job on it.
fn begin(opening: Opening, editor: &mut Editor) {
    editor.stop_job();
    editor.submit(opening);
}
