//! A command's name for people.

use super::{Command, Edit, GroundEdit, LayerEdit, LookEdit};
use crate::base::schema::{title, word};
use crate::view::Bookmark;

impl Command {
    /// Its name in the history and in the status bar, such as "Raise" or "Erode: thermal".
    pub fn label(&self) -> String {
        let detail = match self {
            Self::Edit(Edit::Ground(GroundEdit::Stroke(stroke))) => {
                return title(&word(&stroke.brush)) + if stroke.strength < 0.0 { ": inverted" } else { "" };
            }
            Self::Edit(Edit::Ground(edit)) => edit.method().map(|method| method.replace('-', " ")),
            Self::Edit(Edit::Layer(edit)) => edit.subject().map(Into::into),
            Self::Edit(Edit::Look(edit)) => edit.subject(),
            _ => None,
        };
        title(&self.op()) + &detail.map(|detail| format!(": {detail}")).unwrap_or_default()
    }
}

impl GroundEdit {
    fn method(&self) -> Option<String> {
        match self {
            Self::Generate(generate) => Some(word(&generate.method)),
            Self::Erode(erode) => Some(word(&erode.method)),
            Self::Filter(filter) => Some(word(&filter.method)),
            Self::Stroke(_) | Self::Mask(_) | Self::RefreshFlow {} => None,
        }
    }
}

impl LayerEdit {
    fn subject(&self) -> Option<&str> {
        match self {
            Self::Road(patch) => patch.name().ok(),
            Self::AddLayer(change) | Self::SetLayer(change) => Some(&change.name),
            Self::RenameLayer { to: name, .. }
            | Self::BakeLayer { name }
            | Self::MoveLayer { name, .. }
            | Self::DuplicateLayer { name }
            | Self::MergeLayer { name }
            | Self::RemoveLayer { name } => Some(name),
        }
    }
}

impl LookEdit {
    fn subject(&self) -> Option<String> {
        match self {
            Self::Light(patch) => patch.name().ok().map(Into::into),
            Self::Material(patch) => patch.name().ok().map(Into::into),
            Self::RemoveLight { name }
            | Self::RemoveMaterial { name }
            | Self::RenameMaterial { to: name, .. }
            | Self::MoveMaterial { name, .. } => Some(name.clone()),
            Self::Scatter(patch) => patch.name().ok().map(Into::into),
            Self::RemoveScatter { name } | Self::RenameScatter { to: name, .. } | Self::ClearPlanting { name } => {
                Some(name.clone())
            }
            Self::ColourRamp(patch) => patch.name().ok().map(Into::into),
            Self::RemoveColourRamp { name } | Self::Bookmark(Bookmark { name, .. }) | Self::RemoveBookmark { name } => {
                Some(name.clone())
            }
            Self::Preset { name } => Some(word(name)),
            _ => None,
        }
    }
}
