//! Choosing a stamp or a brush's shape, among those that are built in and the user's own.

use super::Context;
use crate::base::{files, schema::title};
use crate::editor::library::STAMPS;
use crate::editor::shapes::BUILT_IN_SHAPES;
use crate::editor::{Collection, Event};
use crate::ui::thumbnails::Thumb;
use crate::ui::tiles::{Tile, rows};
use crate::ui::widgets::close_on_escape;
use glam::Vec2;

const PICTURE: Vec2 = Vec2::splat(88.0);
const ACROSS: usize = 8;

pub enum Pick {
    /// A built-in one's name, or a path.
    Source(String),
    FromAFile,
}

fn name_of(source: &str) -> String {
    title(&files::stem(source.as_ref()))
}

fn thumb(context: &mut Context, collection: Collection, source: &str) -> Option<Thumb> {
    match collection {
        Collection::Stamps => context.thumbnails.stamp(source),
        Collection::Shapes => context.thumbnails.shape(source),
    }
}

/// Fills the popup or the menu that is open with the choices, and closes it on one.
pub fn gallery(context: &mut Context, collection: Collection, chosen: Option<&str>) -> Option<Pick> {
    let ui = context.ui;
    close_on_escape(ui);
    let built_in = match collection {
        Collection::Stamps => STAMPS.names(),
        Collection::Shapes => BUILT_IN_SHAPES.into(),
    };
    let sources: Vec<String> = built_in.iter().map(|name| name.to_string()).chain(collection.list()).collect();
    let mut tiles = || {
        rows(ui, sources.len(), ACROSS, |index| {
            let (source, is_own) = (sources[index].as_str(), index >= built_in.len());
            let about = if is_own {
                "Ctrl and a right click take it out of your library."
            } else {
                STAMPS.find(source).map_or("", |entry| entry.about())
            };
            let name = if is_own { format!("Your {}", files::stem(source.as_ref())) } else { name_of(source) };
            let is_clicked = Tile {
                name: &name,
                about,
                thumb: thumb(context, collection, source),
                is_chosen: chosen == Some(source),
            }
            .show(ui, PICTURE);
            if is_own
                && ui.io().key_ctrl
                && ui.is_item_clicked_with_button(imgui::MouseButton::Right)
                && let Err(error) = collection.remove(source.as_ref())
            {
                context.editor.announce(Event::Failed(format!("{error:#}")));
            }
            is_clicked
        })
    };
    let from_a_file = ui.button("From a file…");
    ui.same_line();
    ui.text_disabled("It then stays in your library.");
    let pick = tiles().map(|index| Pick::Source(sources[index].clone())).or(from_a_file.then_some(Pick::FromAFile));
    pick.inspect(|_| ui.close_current_popup())
}

/// The chosen one's picture, which opens the gallery.
pub fn button(context: &mut Context, collection: Collection, chosen: Option<&str>) -> Option<Pick> {
    let ui = context.ui;
    let _id = ui.push_id_usize(collection as usize);
    let thumb = chosen.and_then(|source| thumb(context, collection, source));
    let is_clicked = match chosen {
        Some(source) => Tile { name: &name_of(source), about: "Click to choose another.", thumb, is_chosen: false }
            .show(ui, PICTURE),
        None => ui.button("Round. Choose another…"),
    };
    if is_clicked {
        ui.open_popup("gallery");
    }
    let _open = ui.begin_popup("gallery")?;
    gallery(context, collection, chosen)
}
