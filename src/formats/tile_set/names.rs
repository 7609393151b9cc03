//! The names of tiles: `NAME_x0_y0.EXT` as Orogen writes them, and `NAME_y0_x0` or `NAME_00-00` as other tools do.

use crate::base::files;
use std::path::{Path, PathBuf};

/// What a tile's name says.
pub struct TileName {
    /// In lower case.
    pub set: String,
    /// Its x and y. With no letters to say which is which, they are in the name's order.
    pub place: [usize; 2],
    pub is_labelled: bool,
}

/// The numbers have at least this many `digits`.
pub fn tile_path(path: &Path, [x, y]: [usize; 2], digits: usize) -> PathBuf {
    path.with_file_name(format!("{}_x{x:0digits$}_y{y:0digits$}", files::stem(path)))
        .with_added_extension(path.extension().unwrap_or_default())
}

/// What comes before the number that `text` ends with, the letter of its axis if it has one, and the number.
fn last_number(text: &str, axes: &[char]) -> Option<(String, Option<char>, usize)> {
    let rest = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = text[rest.len()..].parse::<u16>().ok()?;
    let axis = rest.chars().last().filter(|last| axes.contains(last));
    let rest = rest.strip_suffix(axes).unwrap_or(rest);
    Some((rest.strip_suffix(['_', '-', ' ', '.']).unwrap_or(rest).into(), axis, number.into()))
}

impl TileName {
    pub fn of(path: &Path) -> Option<Self> {
        let (rest, axis, second) = last_number(&files::stem(path).to_lowercase(), &['x', 'y'])?;
        let (set, other, first) = last_number(&rest, if axis.is_some() { &['x', 'y'] } else { &[] })?;
        let place = match (other, axis) {
            (Some('x'), Some('y')) | (None, None) => [first, second],
            (Some('y'), Some('x')) => [second, first],
            _ => return None,
        };
        Some(Self { set, place, is_labelled: axis.is_some() })
    }
}

/// The files in the same folder with the same extension, in order.
pub fn siblings(path: &Path) -> Vec<PathBuf> {
    let entries = files::folder_of(path).read_dir().into_iter().flatten().flatten();
    let paths = entries.map(|entry| path.with_file_name(entry.file_name()));
    let mut paths: Vec<PathBuf> = paths.filter(|sibling| files::extension(sibling) == files::extension(path)).collect();
    paths.sort();
    paths
}

/// The files that an export to `path` could have written: that one, and tiles of its name.
pub fn set_files(path: &Path) -> Vec<PathBuf> {
    let start = format!("{}_x", files::stem(path));
    let is_tile = |file: &Path| {
        files::stem(file).starts_with(&start)
            && TileName::of(file).is_some_and(|name| name.set == files::stem(path).to_lowercase())
    };
    siblings(path).into_iter().filter(|file| file == path || is_tile(file)).collect()
}
