//! An offer to fit the materials' bands, made when the ground grows out of them and everything turns to snow.

use crate::editor::{Editor, LookEdit};
use imgui::Ui;

/// The ground has outgrown the bands when it stands above them by this share of their range.
const OUTGROWN: f64 = 0.3;

#[derive(Default)]
pub struct BandsOffer {
    /// The bands' range when the ground last fitted it. One that never fitted was chosen so.
    fitted: Option<[f64; 2]>,
    is_open: bool,
}

impl BandsOffer {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn watch(&mut self, editor: &Editor) {
        if !editor.is_final() || editor.is_stroking() {
            return;
        }
        let range @ [low, high] = editor.document().look.texturing.range;
        let is_outgrown = f64::from(editor.bounds().whole().high) > high + OUTGROWN * (high - low);
        if !is_outgrown {
            self.fitted = Some(range);
        }
        self.is_open = is_outgrown && self.fitted == Some(range);
    }

    pub fn show(&mut self, ui: &Ui, editor: &mut Editor) {
        if !self.is_open {
            return;
        }
        ui.text("The ground is now higher than the materials expect.");
        let fits = ui.button("Fit the materials to it");
        ui.same_line();
        if ui.button("Leave them") || fits {
            *self = Self::default();
        }
        if fits {
            editor.submit(LookEdit::FitBands {});
        }
    }
}
