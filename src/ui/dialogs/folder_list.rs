//! The folders and the terrains beside what has been typed of a path, to click through.

use crate::base::files;
use crate::formats::{GDAL_EXTENSIONS, HEIGHTMAP_EXTENSIONS};
use crate::ui::theme::icon;
use crate::ui::widgets::{clicked, text_row};
use imgui::{ListClipper, Ui};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct FolderList {
    /// What the rows were listed for.
    typed: Option<PathBuf>,
    /// Each row's text, and where it leads.
    rows: Vec<(String, PathBuf)>,
}

impl FolderList {
    /// Returns the path that was clicked. A folder's ends in a separator.
    pub fn show(&mut self, ui: &Ui, typed: &Path) -> Option<PathBuf> {
        if self.typed.as_deref() != Some(typed) {
            *self = Self { typed: Some(typed.into()), rows: list(typed) };
        }
        let picked = ui.child_window("folder").border(true).build(|| {
            let visible = ListClipper::new(self.rows.len() as i32).begin(ui).iter().map(|index| index as usize);
            clicked(visible, |index| text_row(ui, index, &self.rows[index].0, false))
        });
        Some(self.rows[picked??].1.clone())
    }
}

fn list(typed: &Path) -> Vec<(String, PathBuf)> {
    let (folder, start) = match if typed.is_dir() { None } else { typed.file_name() } {
        Some(start) => (files::folder_of(typed), start.to_string_lossy().to_lowercase()),
        None => (if typed.is_dir() { typed } else { Path::new(".") }, String::new()),
    };
    let folder = std::path::absolute(folder).unwrap_or_default();
    let is_terrain = |path: &Path| {
        crate::project::is_named(path)
            || [HEIGHTMAP_EXTENSIONS, GDAL_EXTENSIONS].concat().contains(&files::extension(path).as_str())
    };
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let wanted = name.to_lowercase().starts_with(&start) && (!name.starts_with('.') || !start.is_empty());
        if wanted && (is_terrain(&path) || path.is_dir()) {
            found.push((!path.is_dir(), name.to_lowercase(), name, path));
        }
    }
    found.sort();
    let up = folder.parent().map(|parent| (false, String::new(), "..".to_owned(), parent.to_owned()));
    let row = |(is_file, _, name, path): (bool, String, String, PathBuf)| match is_file {
        true => (format!("{}  {name}", icon::TERRAIN.unicode()), path),
        false => (format!("{}  {name}", icon::FOLDER.unicode()), path.join("")),
    };
    up.into_iter().chain(found).map(row).collect()
}
