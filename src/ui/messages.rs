//! The messages over the viewport, which stay until the next click.

use super::bands_offer::BandsOffer;
use super::pointer::Pointer;
use super::theme;
use crate::base::schema::{self, sentence, title};
use crate::editor::{Editor, Export, GroundEdit};
use crate::formats::Import;
use crate::landform::{Filter, FilterMethod};
use glam::DVec2;
use imgui::{Condition, StyleColor, StyleVar, Ui, WindowFlags};

const MOST_SHOWN: usize = 4;

struct Message {
    text: String,
    is_error: bool,
}

#[derive(Default)]
pub struct Messages {
    list: Vec<Message>,
    bands: BandsOffer,
}

impl Messages {
    pub fn tell(&mut self, text: String, is_error: bool) {
        if is_error {
            crate::say!("error: {text}");
        }
        let text = for_the_window(&text);
        self.list.retain(|message| message.text != text);
        self.list.push(Message { text, is_error });
        self.list.drain(..self.list.len().saturating_sub(MOST_SHOWN));
    }

    pub fn clear(&mut self) {
        self.list.clear();
    }

    /// `standing` is an error that no click clears.
    pub fn show(&mut self, ui: &Ui, pointer: &Pointer, standing: Option<&str>, editor: &mut Editor) {
        self.bands.watch(editor);
        if standing.is_none() && self.list.is_empty() && editor.terrace.is_none() && !self.bands.is_open() {
            return;
        }
        let corner = (pointer.corner + DVec2::new(10.0, pointer.size.y - 10.0)).as_vec2();
        let _style = (
            ui.push_style_var(StyleVar::WindowRounding(5.0)),
            ui.push_style_color(StyleColor::WindowBg, [0.07, 0.075, 0.085, 0.92]),
        );
        let flags = WindowFlags::NO_DECORATION
            | WindowFlags::ALWAYS_AUTO_RESIZE
            | WindowFlags::NO_MOVE
            | WindowFlags::NO_DOCKING
            | WindowFlags::NO_FOCUS_ON_APPEARING;
        ui.window("messages")
            .position(corner.to_array(), Condition::Always)
            .position_pivot([0.0, 1.0])
            .flags(flags)
            .build(|| {
                let _wrap = ui.push_text_wrap_pos_with_pos((pointer.size.x as f32 - 40.0).clamp(60.0, 700.0));
                if let Some(error) = standing {
                    ui.text_colored(theme::ERROR, error);
                }
                for message in &self.list {
                    ui.text_colored(
                        if message.is_error { theme::ERROR } else { ui.style_color(StyleColor::Text) },
                        &message.text,
                    );
                }
                if let Some(step) = editor.terrace {
                    let remove = ui.button("Remove the 8-bit terraces");
                    ui.same_line();
                    if ui.button("Keep them") || remove {
                        editor.terrace = None;
                    }
                    if remove {
                        editor.submit(GroundEdit::Filter(Filter {
                            method: FilterMethod::Deterrace,
                            step: Some(step.clamp(1e-4, 1e5)),
                            ..Filter::default()
                        }));
                    }
                }
                self.bands.show(ui, editor);
                if ui.is_window_hovered() && ui.is_mouse_released(imgui::MouseButton::Left) {
                    self.list.clear();
                }
            });
    }
}

/// A message as a sentence, with the options of the command line named as the dialogs name them.
pub fn for_the_window(message: &str) -> String {
    let dialogs = [("Open", schema::of::<Import>()), ("Export", schema::of::<Export>())];
    let field = |quoted: &str| {
        let name = quoted.strip_prefix("--")?.split(' ').next()?.replace('-', "_");
        let (dialog, _) = dialogs.iter().find(|(_, shape)| shape["properties"].get(&name).is_some())?;
        // An option that comes with its whole value is advice to follow as it stands.
        let values = quoted.split(' ').skip(1).filter(|word| !word.starts_with(char::is_uppercase));
        let words: Vec<&str> = values.map(|word| word.trim_start_matches("--")).collect();
        Some(format!("the {dialog} dialog's {} {}", title(&name), words.join(" ")).trim_end().to_owned())
    };
    let quoted = message.split('`').skip(1).step_by(2);
    sentence(
        &quoted
            .fold(message.to_owned(), |text, quoted| match field(quoted) {
                Some(field) => text.replace(&format!("`{quoted}`"), &field),
                None => text,
            })
            .replace('`', ""),
    )
}
