//! The list of undo steps.

use crate::base::memory;
use crate::editor::{Editor, Step};
use crate::ui::theme::DIM;
use crate::ui::widgets::{clicked, hint, text_row};
use imgui::Ui;

pub fn show(ui: &Ui, editor: &mut Editor) {
    let history = editor.history();
    hint(ui, &format!("Click a step to go back to it. The steps hold {}.", memory::describe(history.bytes())));
    let (done, labels) = (history.done(), ["Start"].into_iter().chain(history.labels()).collect::<Vec<_>>());
    let visible = imgui::ListClipper::new(labels.len() as i32).begin(ui).iter().map(|index| index as usize);
    let row = |index: usize| {
        let _dim = (index > done).then(|| ui.push_style_color(imgui::StyleColor::Text, DIM));
        text_row(ui, index, labels[index], index == done)
    };
    if let Some(wanted) = clicked(visible, row) {
        for _ in 0..wanted.abs_diff(done) {
            editor.submit(if wanted < done { Step::Undo {} } else { Step::Redo {} });
        }
    }
}
