//! Everything that can be asked of the editor. Panels, keys, the command line and scripts all build these.

mod groups;
mod label;
mod layer_change;
mod line;

pub use groups::{GridEdit, GroundEdit, LayerEdit, LookEdit, Opening, Output, OutputEdit, Query, Step, Viewing};

pub use layer_change::LayerChange;

use crate::landform::rules::Rule;
use crate::view::ramp::ColourRamp;
use crate::view::scatter::Scatter;
use crate::view::{Asset, Material};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Command {
    Opening(Opening),
    Output(Output),
    Query(Query),
    Step(Step),
    Edit(Edit),
    Viewing(Viewing),
}

/// One undo step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "few are alive at once, and the commonest is the largest")]
pub enum Edit {
    Ground(GroundEdit),
    Grid(GridEdit),
    Layer(LayerEdit),
    Look(LookEdit),
    Outputs(OutputEdit),
}

impl Command {
    /// Whether it reads a file or works through the whole terrain, so that a window must not wait for it.
    pub fn is_long(&self) -> bool {
        match self {
            Self::Opening(opening) => matches!(opening, Opening::Open(_)),
            Self::Output(_) => true,
            Self::Edit(Edit::Outputs(OutputEdit::Output(patch))) => {
                patch.onto(&Default::default()).is_ok_and(|own| reads_a_file(&own.rules))
            }
            Self::Query(_) | Self::Step(_) | Self::Viewing(_) | Self::Edit(Edit::Outputs(_)) => false,
            Self::Edit(Edit::Ground(edit)) => !matches!(edit, GroundEdit::Stroke(_)),
            Self::Edit(Edit::Grid(_)) => true,
            Self::Edit(Edit::Layer(edit)) => edit.is_long(),
            Self::Edit(Edit::Look(edit)) => edit.is_long(),
        }
    }

    /// Whether it changes the work, and so belongs in a recording.
    pub fn changes_work(&self) -> bool {
        match self {
            Self::Opening(_) | Self::Step(_) | Self::Edit(_) => true,
            Self::Output(_) | Self::Query(_) | Self::Viewing(_) => false,
        }
    }

    /// Whether it asks of the heights, or places a camera by them.
    pub(super) fn reads_the_surface(&self) -> bool {
        matches!(
            self,
            Self::Query(_)
                | Self::Output(Output::Render { .. } | Output::Fly(_))
                | Self::Viewing(Viewing::Camera { .. } | Viewing::GoTo { .. })
        )
    }

    pub fn is_output(&self) -> bool {
        matches!(self, Self::Output(_))
    }
}

impl LayerEdit {
    pub fn add(change: LayerChange) -> Self {
        Self::AddLayer(Box::new(change))
    }

    pub fn set(change: LayerChange) -> Self {
        Self::SetLayer(Box::new(change))
    }

    fn is_long(&self) -> bool {
        match self {
            Self::AddLayer(change) => change.is_long() || change.stamp.is_some(),
            Self::SetLayer(change) => change.is_long(),
            Self::MergeLayer { .. } | Self::BakeLayer { .. } => true,
            Self::Road(patch) => patch.switches_on("route"),
            Self::RenameLayer { .. }
            | Self::MoveLayer { .. }
            | Self::DuplicateLayer { .. }
            | Self::RemoveLayer { .. } => false,
        }
    }
}

impl LookEdit {
    fn is_long(&self) -> bool {
        match self {
            Self::ImportWeights { .. } | Self::FitBands {} => true,
            Self::Sky(patch) => patch.sets("images"),
            Self::Material(patch) => {
                Material::IMAGE_FIELDS.into_iter().any(|field| patch.sets(field))
                    || patch.onto(&Material::default()).is_ok_and(|own| reads_a_file(&own.rules))
            }
            Self::Scatter(patch) => {
                patch.onto(&Scatter::default()).is_ok_and(|own| Asset::is_model(&own.model) || reads_a_file(&own.rules))
            }
            Self::ColourRamp(patch) => patch
                .onto(&ColourRamp::default())
                .is_ok_and(|own| own.photograph.is_some() || reads_a_file(&own.rules) || reads_a_file(&own.along)),
            Self::Texturing(patch) => patch.sets("drape"),
            Self::Sun(_)
            | Self::Ambient(_)
            | Self::Surface(_)
            | Self::Water(_)
            | Self::Light(_)
            | Self::RemoveLight { .. }
            | Self::RemoveMaterial { .. }
            | Self::RemoveScatter { .. }
            | Self::Bookmark(_)
            | Self::RemoveBookmark { .. }
            | Self::RemoveColourRamp { .. }
            | Self::RenameScatter { .. }
            | Self::ClearPlanting { .. }
            | Self::RenameMaterial { .. }
            | Self::MoveMaterial { .. }
            | Self::Preset { .. } => false,
        }
    }
}

fn reads_a_file(rules: &[Rule]) -> bool {
    rules.iter().any(|rule| rule.file().is_some())
}
