//! A field for a path, with a button for the desktop's file dialog where it has one.

use super::theme::ERROR;
use super::widgets::{label, wrap};
use crate::base::files;
use crate::editor::Waker;
use imgui::Ui;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// With no dialog to show, the desktop answers as if the user had cancelled one, but sooner than anyone could.
const NO_DIALOG: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct PathField {
    pub text: String,
    extensions: &'static [&'static str],
    saves: bool,
    /// The desktop's dialog, and when it was asked for.
    browsing: Option<(Receiver<Option<PathBuf>>, Instant)>,
    /// What is wrong with the path, until it is next changed.
    problem: Option<String>,
    /// Whether it is to take the keyboard back, for the problem to be put right.
    refocus: bool,
}

impl PathField {
    pub fn to_open(path: &Path, extensions: &'static [&'static str]) -> Self {
        Self { text: path.to_string_lossy().into(), extensions, ..Self::default() }
    }

    pub fn to_save(path: &Path, extensions: &'static [&'static str]) -> Self {
        Self { saves: true, ..Self::to_open(path, extensions) }
    }

    /// What was typed, without the quotes that file managers copy, and with `~` for the home folder.
    pub fn path(&self) -> PathBuf {
        let text = self.text.trim().trim_matches('"');
        let home = text.strip_prefix("~/").zip(std::env::home_dir());
        let path = home.map_or_else(|| text.into(), |(rest, home)| home.join(rest));
        let known = self.extensions.contains(&files::extension(&path).as_str());
        if self.saves && !known && (self.extensions.len() == 1 || path.extension().is_none()) {
            path.with_added_extension(self.extensions[0])
        } else {
            path
        }
    }

    /// Whether the path can be used. If not, the field says why.
    pub fn check(&mut self) -> bool {
        let path = self.path();
        self.problem = match files::folder_of(&path) {
            _ if self.text.trim().is_empty() => Some("Type a file's path.".into()),
            _ if path.is_dir() => Some("That is a folder.".into()),
            folder if !folder.is_dir() => Some(format!("There is no folder {}.", folder.display())),
            _ if !self.saves && !path.exists() => Some("There is no such file.".into()),
            _ => None,
        };
        self.refocus = self.problem.is_some();
        !self.refocus
    }

    /// Returns whether Enter was pressed in it.
    pub fn show(&mut self, ui: &Ui, name: &str, focus: bool, waker: &Waker) -> bool {
        let (_id, before) = (ui.push_id(name), self.text.clone());
        label(ui, name, "");
        ui.set_next_item_width(-80.0);
        if std::mem::take(&mut self.refocus) || focus {
            ui.set_keyboard_focus_here();
        }
        let entered = ui.input_text("##path", &mut self.text).auto_select_all(true).enter_returns_true(true).build();
        ui.same_line();
        if ui.button_with_size("Browse…", [-1.0, 0.0]) && self.browsing.is_none() {
            self.browsing = Some((self.browse(waker.clone()), Instant::now()));
        }
        if let Some((picked, waited)) =
            self.browsing.as_ref().and_then(|(answer, asked)| Some((answer.try_recv().ok()?, asked.elapsed())))
        {
            self.browsing = None;
            match picked {
                Some(path) => self.text = path.to_string_lossy().into(),
                None if waited < NO_DIALOG => {
                    self.problem = Some("This desktop has no file dialog; type the path.".into())
                }
                None => {}
            }
        }
        if self.text != before {
            self.problem = None;
        }
        if let Some(problem) = &self.problem {
            let _wrap = wrap(ui);
            ui.text_colored(ERROR, problem);
        }
        entered
    }

    fn browse(&self, waker: Waker) -> Receiver<Option<PathBuf>> {
        let ((sender, receiver), path, saves) = (channel(), self.path(), self.saves);
        let mut dialog = rfd::FileDialog::new().set_file_name(path.file_name().unwrap_or_default().to_string_lossy());
        if saves {
            dialog = dialog.add_filter(self.extensions.join(", "), self.extensions);
        }
        if let Some(folder) = path.parent().filter(|folder| folder.is_dir()) {
            dialog = dialog.set_directory(folder);
        }
        std::thread::spawn(move || {
            sender.send(if saves { dialog.save_file() } else { dialog.pick_file() }).ok();
            waker();
        });
        receiver
    }
}
