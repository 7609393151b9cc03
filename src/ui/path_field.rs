//! A field for a path, with a button for the desktop's file dialog where it has one.

use crate::editor::Waker;
use imgui::Ui;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

pub struct PathField {
    pub text: String,
    extensions: &'static [&'static str],
    saves: bool,
    browsing: Option<Receiver<Option<PathBuf>>>,
}

impl PathField {
    pub fn to_open(path: &Path, extensions: &'static [&'static str]) -> Self {
        Self { text: path.to_string_lossy().into(), extensions, saves: false, browsing: None }
    }

    pub fn to_save(path: &Path, extensions: &'static [&'static str]) -> Self {
        Self { saves: true, ..Self::to_open(path, extensions) }
    }

    /// What was typed, without the quotes that file managers copy, and with `~` for the home folder.
    pub fn path(&self) -> PathBuf {
        let text = self.text.trim().trim_matches('"');
        let home = text.strip_prefix("~/").zip(std::env::home_dir());
        let path = home.map_or_else(|| text.into(), |(rest, home)| home.join(rest));
        let known = self.extensions.contains(&crate::base::files::extension(&path).as_str());
        if self.saves && !known && (self.extensions.len() == 1 || path.extension().is_none()) {
            path.with_added_extension(self.extensions[0])
        } else {
            path
        }
    }

    /// Returns whether Enter was pressed in it.
    pub fn show(&mut self, ui: &Ui, label: &str, focus: bool, waker: &Waker) -> bool {
        let _id = ui.push_id(label);
        super::widgets::label(ui, label, "");
        ui.set_next_item_width(-80.0);
        if focus {
            ui.set_keyboard_focus_here();
        }
        let entered = ui.input_text("##path", &mut self.text).auto_select_all(true).enter_returns_true(true).build();
        ui.same_line();
        if ui.button_with_size("Browse…", [-1.0, 0.0]) && self.browsing.is_none() {
            let ((sender, receiver), path, saves, extensions, waker) =
                (channel(), self.path(), self.saves, self.extensions, waker.clone());
            self.browsing = Some(receiver);
            std::thread::spawn(move || {
                let mut dialog =
                    rfd::FileDialog::new().set_file_name(path.file_name().unwrap_or_default().to_string_lossy());
                if saves {
                    dialog = dialog.add_filter(extensions.join(", "), extensions);
                }
                if let Some(folder) = path.parent().filter(|folder| folder.is_dir()) {
                    dialog = dialog.set_directory(folder);
                }
                sender.send(if saves { dialog.save_file() } else { dialog.pick_file() }).ok();
                waker();
            });
        }
        if let Some(picked) = self.browsing.as_ref().and_then(|browsing| browsing.try_recv().ok()) {
            self.browsing = None;
            if let Some(path) = picked {
                self.text = path.to_string_lossy().into();
            }
        }
        entered
    }
}
