//! The list of undo steps.

use crate::base::memory;
use crate::editor::{Editor, Step};
use crate::ui::theme::DIM;
use crate::ui::widgets::{clicked, hint, text_row};
use imgui::Ui;

/// `followed` is the step that the list last scrolled to.
pub fn show(ui: &Ui, editor: &mut Editor, followed: &mut usize) {
    let history = editor.history();
    hint(ui, &format!("Click a step to go back to it. The steps hold {}.", memory::describe(history.bytes())));
    let (done, labels) = (history.done(), ["Start"].into_iter().chain(history.labels()).collect::<Vec<_>>());
    if std::mem::replace(followed, done) != done {
        let top = ui.cursor_pos()[1] + done as f32 * ui.text_line_height_with_spacing();
        let room = ui.window_size()[1] - 3.0 * ui.frame_height_with_spacing();
        ui.set_scroll_y(ui.scroll_y().max(top - room).min(top - ui.frame_height_with_spacing()));
    }
    let visible = imgui::ListClipper::new(labels.len() as i32).begin(ui).iter().map(|index| index as usize);
    let row = |index: usize| {
        let _dim = (index > done).then(|| ui.push_style_color(imgui::StyleColor::Text, DIM));
        text_row(ui, index, labels[index], index == done)
    };
    if let Some(wanted) = clicked(visible, row)
        && wanted != done
    {
        let steps = Some(wanted.abs_diff(done));
        editor.submit(if wanted < done { Step::Undo { steps } } else { Step::Redo { steps } });
    }
}
