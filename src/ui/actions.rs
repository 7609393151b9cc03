//! The one table that feeds the menus, the keys, the tool bar and the page of shortcuts.

use super::Interface;
use super::dialogs::Dialog;
use super::leaving::Leaving;
use super::theme::{Glyph, icon};
use super::tools::Tool;
use crate::base::schema::Patch;
use crate::editor::{Editor, Output, Step, Viewing};
use crate::project::recovery;
use crate::sculpt::Brush;
use crate::sculpt::RoadKind;
use crate::view::{CameraMode, DrawMode, Fault, Shading, View};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    New,
    Open,
    Recover,
    Save,
    SaveAs,
    Export,
    ExportAgain,
    Screenshot,
    Quit,
    Undo,
    Redo,
    Cancel,
    Radius(f64),
    Strength(f64),
    Frame,
    Camera(CameraMode),
    Mode(DrawMode),
    Sun(bool),
    Clay,
    Contours,
    Grid,
    Display,
    Person,
    Profiler,
    Inject(Fault),
    Shortcuts,
    Use(Tool, Glyph),
}

pub struct Entry {
    pub menu: &'static str,
    pub label: &'static str,
    pub keys: &'static [&'static str],
    pub action: Action,
    /// Whether it starts a group.
    pub parted: bool,
}

macro_rules! table {
    ($($menu:literal { $($([$parted:tt])? $label:literal, [$($key:literal),*], $action:expr;)* })*) => {
        pub const MENUS: &[&str] = &[$($menu),*];
        pub const ENTRIES: &[Entry] = &[$($(
            Entry { menu: $menu, label: $label, keys: &[$($key),*], action: $action, parted: !stringify!($($parted)?).is_empty() },
        )*)*];
    };
}

const fn brush(brush: Brush, icon: Glyph) -> Action {
    Action::Use(Tool::Brush(brush), icon)
}

table! {
    "File" {
        "New…", ["Ctrl+N"], Action::New;
        "Open…", ["Ctrl+O"], Action::Open;
        "Recover unsaved work…", [], Action::Recover;
        [-] "Save", ["Ctrl+S"], Action::Save;
        "Save as…", ["Ctrl+Shift+S"], Action::SaveAs;
        [-] "Export…", ["Ctrl+E"], Action::Export;
        "Export again", ["Ctrl+Shift+E"], Action::ExportAgain;
        "Screenshot…", ["F12"], Action::Screenshot;
        [-] "Quit", ["Ctrl+Q"], Action::Quit;
    }
    "Edit" {
        "Undo", ["Ctrl+Z"], Action::Undo;
        "Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], Action::Redo;
        "Cancel", ["Esc"], Action::Cancel;
        [-] "Smaller brush", ["["], Action::Radius(1.0 / 1.2);
        "Larger brush", ["]"], Action::Radius(1.2);
        "Weaker brush", ["-"], Action::Strength(1.0 / 1.25);
        "Stronger brush", ["="], Action::Strength(1.25);
    }
    "Tools" {
        "Raise", ["1"], brush(Brush::Raise, icon::RAISE);
        "Lower", ["2"], brush(Brush::Lower, icon::LOWER);
        "Blur", ["3"], brush(Brush::Blur, icon::BLUR);
        "Sharpen", ["Shift+3"], brush(Brush::Sharpen, icon::SHARPEN);
        "Smooth", ["4"], brush(Brush::Smooth, icon::SMOOTH);
        "Extrude", ["Shift+4"], brush(Brush::Extrude, icon::EXTRUDE);
        [-] "Flatten", ["5"], brush(Brush::Flatten, icon::FLATTEN);
        "Set height", ["Shift+5"], brush(Brush::SetHeight, icon::SET_HEIGHT);
        "Ramp", ["6"], brush(Brush::Ramp, icon::RAMP);
        "Terrace", ["Shift+6"], brush(Brush::Terrace, icon::TERRACE);
        [-] "Noise", ["7"], brush(Brush::Noise, icon::NOISE);
        "Erode", ["8"], brush(Brush::Erode, icon::ERODE);
        "Stamp", ["9"], brush(Brush::Stamp, icon::STAMP);
        "Clone", ["0"], brush(Brush::Clone, icon::CLONE);
        [-] "Paint", ["P"], brush(Brush::Paint, icon::PAINT);
        "Mask", ["M"], brush(Brush::Mask, icon::MASK);
        "Erase layer", ["X"], brush(Brush::Erase, icon::ERASE);
        "Hole", ["H"], brush(Brush::Hole, icon::HOLE);
        [-] "Road", ["R"], Action::Use(Tool::Road(RoadKind::Road), icon::ROAD);
        "River", ["Shift+R"], Action::Use(Tool::Road(RoadKind::River), icon::RIVER);
        "Place a light", ["L"], Action::Use(Tool::Light, icon::LIGHT);
        "Ruler", ["U"], Action::Use(Tool::Ruler, icon::RULER);
    }
    "View" {
        "Frame the terrain", ["F"], Action::Frame;
        [-] "Orbit camera", ["F6"], Action::Camera(CameraMode::Orbit);
        "Fly camera", ["F7"], Action::Camera(CameraMode::Fly);
        "Drive camera", ["F8"], Action::Camera(CameraMode::Drive);
        "Top view", ["F9"], Action::Camera(CameraMode::Top);
        [-] "Wireframe", ["F1"], Action::Mode(DrawMode::Wireframe);
        "Solid", ["F2"], Action::Mode(DrawMode::Solid);
        "Points", ["F3"], Action::Mode(DrawMode::Points);
        [-] "Sun on", ["F4"], Action::Sun(true);
        "Sun off", ["F5"], Action::Sun(false);
        [-] "Clay", ["K"], Action::Clay;
        "Contours", ["O"], Action::Contours;
        "Grid", ["G"], Action::Grid;
        "Camera display", ["I"], Action::Display;
        "Person for scale", ["J"], Action::Person;
    }
    "Debug" {
        "Profiler", ["F10"], Action::Profiler;
        [-] "Inject out of date", ["Ctrl+Shift+1"], Action::Inject(Fault::OutOfDate);
        "Inject suboptimal", ["Ctrl+Shift+2"], Action::Inject(Fault::Suboptimal);
        "Inject zero extent", ["Ctrl+Shift+3"], Action::Inject(Fault::ZeroExtent);
        "Inject surface lost", ["Ctrl+Shift+4"], Action::Inject(Fault::SurfaceLost);
        "Inject device lost", ["Ctrl+Shift+5"], Action::Inject(Fault::DeviceLost);
        "Inject out of memory", ["Ctrl+Shift+6"], Action::Inject(Fault::OutOfMemory);
    }
    "Help" {
        "Shortcuts", ["Shift+F1"], Action::Shortcuts;
    }
}

impl Interface {
    /// Acts on a key, named as the table names it, with the modifiers that are down.
    pub fn key(&mut self, key: &str, repeated: bool, editor: &mut Editor) {
        let held = self.pointer.modifiers;
        let chord = format!("{}{}{key}", if held.ctrl { "Ctrl+" } else { "" }, if held.shift { "Shift+" } else { "" });
        let entry = ENTRIES
            .iter()
            .find(|entry| entry.keys.contains(&chord.as_str()) || (key == "Esc" && entry.action == Action::Cancel));
        let Some(action) = entry.map(|entry| entry.action).filter(|_| !held.alt) else { return };
        let repeats = matches!(action, Action::Undo | Action::Redo | Action::Radius(_) | Action::Strength(_));
        if (repeats || !repeated) && (self.dialog.is_none() || matches!(action, Action::Cancel | Action::Inject(_))) {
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
            Action::Camera(mode) => super::navigation::switch(mode, editor, &self.pointer),
            Action::Cancel => self.cancel(editor),
            other => {
                self.tools.release(editor, &self.preferences);
                self.act_between_strokes(other, editor);
            }
        }
    }

    fn act_between_strokes(&mut self, action: Action, editor: &mut Editor) {
        self.messages.clear();
        let writes =
            matches!(action, Action::Save | Action::SaveAs | Action::Export | Action::ExportAgain | Action::Screenshot);
        match action {
            _ if writes && self.land.previewed(editor).is_some() => self.dialog = Some(Dialog::Unapplied(action)),
            Action::Undo if self.land.end_preview() => {}
            Action::Recover => {
                match recovery::folder().map(|folder| recovery::leftovers(&folder)).unwrap_or_default() {
                    none if none.is_empty() => self.tell("there is no unsaved work to recover".into(), false),
                    leftovers => self.dialog = Some(Dialog::Recover(leftovers)),
                }
            }
            Action::New => self.leave(Leaving::New, editor),
            Action::Open => self.leave(Leaving::Open(None), editor),
            Action::Quit => self.leave(Leaving::Quit, editor),
            Action::Save | Action::SaveAs => self.save(action == Action::SaveAs, editor),
            Action::ExportAgain if !self.exports.is_empty() => {
                self.exports.iter().for_each(|export| editor.submit(Output::Export(export.clone())))
            }
            Action::Export | Action::ExportAgain => {
                let earlier = editor.project_path().and_then(|project| self.preferences.exports.get(project));
                self.dialog = Some(Dialog::export(self.tried_export.as_ref().or(earlier).cloned(), editor))
            }
            Action::Screenshot => self.dialog = Some(Dialog::screenshot(editor)),
            Action::Shortcuts => self.dialog = Some(Dialog::Shortcuts),
            Action::Undo => editor.submit(Step::Undo {}),
            Action::Redo => editor.submit(Step::Redo {}),
            Action::Use(tool, _) => {
                self.tools.take_up(tool);
                self.land.end_preview();
                self.preferences.tab = 0;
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
        if self.dialog.is_some() {
            self.close_dialog();
        } else if let Some((_, progress)) = editor.job().filter(|_| !self.tools.is_dragging()) {
            progress.cancel();
        } else if !self.land.end_preview() {
            self.tools.cancel(editor);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings_and_the_manual_lists_each() {
        let manual = include_str!("../../docs/tools.md");
        let keys: Vec<&str> = ENTRIES.iter().flat_map(|entry| entry.keys).copied().collect();
        for (index, key) in keys.iter().enumerate() {
            assert!(!keys[..index].contains(key), "{key} is bound twice");
            assert!(manual.contains(&format!("`{key}`")), "{key} is not in the manual");
        }
    }

    #[test]
    fn every_brush_is_a_tool() {
        for brush in Brush::ALL {
            assert!(
                ENTRIES.iter().any(|entry| matches!(entry.action, Action::Use(Tool::Brush(own), _) if own == *brush)),
                "{brush:?}"
            );
        }
    }
}
