//! What each editing command does to a document. These are plain functions of a copy, so a refusal changes nothing and
//! any thread can run them.

use super::evaluation::FIRST_DRAFT;
use super::{Edit, GridEdit, JobContext, Report, appearance, ground, layers};
use crate::base::Progress;
use crate::landform::{Frame, rules::RuleSource};
use crate::project::Document;
use crate::stack::{Effort, Results};
use crate::terrain::Terrain;
use anyhow::Result;
use glam::{DMat2, DVec2};

/// What an edit needs of its [`JobContext`].
#[derive(Clone, Copy)]
pub struct EditContext<'a> {
    pub progress: &'a Progress,
    pub is_interactive: bool,
    /// Whether it is only shown, while a handle is held.
    pub is_provisional: bool,
}

impl<'a> From<&'a JobContext> for EditContext<'a> {
    fn from(context: &'a JobContext) -> Self {
        Self { progress: &context.progress, is_interactive: context.is_interactive, is_provisional: false }
    }
}

/// A copy of the document, and of what is known of its results.
#[derive(Clone)]
pub struct Workbench {
    pub document: Document,
    pub results: Results,
}

impl Workbench {
    pub fn new(document: Document) -> Self {
        Self { document, results: Results::default() }
    }

    /// The final result.
    pub fn terrain(&mut self, progress: &Progress) -> Result<Terrain> {
        Ok(self.results.evaluate(&self.document.stack, Effort::Final, None, progress)?.terrain)
    }

    /// Evaluates as far as the editor needs to show a terrain that has no earlier picture to go on from.
    pub fn begin(&mut self, context: EditContext) -> Result<Terrain> {
        let effort = if context.is_interactive { Effort::Draft(FIRST_DRAFT) } else { Effort::Final };
        Ok(self.results.evaluate_to_show(&self.document.stack, effort, None, context.progress)?.terrain)
    }
}

impl Edit {
    pub(super) fn apply(&self, bench: &mut Workbench, context: EditContext) -> Result<Report> {
        let progress = context.progress;
        match self {
            Self::Ground(edit) => return ground::apply(edit, bench, context),
            Self::Grid(edit) => {
                regrid(edit, &mut bench.document, progress)?;
                bench.begin(context)?;
            }
            Self::Layer(edit) => {
                layers::apply(edit, bench, progress)?;
                bench.document.check()?;
                return layers::try_on_the_ground(edit, bench, context);
            }
            Self::Look(edit) => appearance::apply(edit, bench, progress)?,
            Self::Outputs(edit) => super::output_list::apply(edit, &mut bench.document, progress)?,
        }
        Ok(Report::Nothing {})
    }
}

/// Changes the grid, and moves all that belongs to a place on the ground along with it.
fn regrid(edit: &GridEdit, document: &mut Document, progress: &Progress) -> Result<()> {
    let old = *document.stack.grid();
    let regrid = match edit {
        GridEdit::Resize(resize) => resize.plan(&old, progress),
        GridEdit::Crop(crop) => crop.plan(&old),
        GridEdit::Extend(extend) => extend.plan(&old),
        GridEdit::Flip(flip) => flip.plan(&old),
        GridEdit::Rotate(rotate) => rotate.plan(&old),
    }?;
    let (new, moved) = (regrid.grid, regrid.moved);
    document.stack = document.stack.regridded(&regrid, progress)?;
    if moved.matrix2 != DMat2::IDENTITY && document.georef.take().is_some() {
        progress.note("the terrain no longer matches its place on the Earth, so its georeferencing was dropped");
    }
    if let Some(georef) = &mut document.georef {
        let corner = old.vertex(new.position(DVec2::ZERO) - moved.translation);
        let corner = if corner.abs_diff_eq(corner.round(), 1e-6) { corner.round() } else { corner };
        *georef = georef.moved(corner, new.cell() / old.cell());
    }
    document.look.follow_ground(&old, &new, moved);
    for rule in document.finishing_rules_mut() {
        if matches!(rule.by, RuleSource::Noise | RuleSource::File) {
            rule.frame.get_or_insert(Frame::of(&old));
        }
        rule.follow_ground(moved);
    }
    document.look.check()
}
