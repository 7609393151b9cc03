//! Whose rules are being edited.

use crate::base::schema::Patch;
use crate::editor::{Command, Export, LayerChange, LayerEdit, LookEdit, OutputEdit};
use crate::landform::rules::Rule;
use crate::project::Document;
use crate::view::Material;
use crate::view::ramp::ColourRamp;
use crate::view::scatter::Scatter;

/// Each holds a name.
#[derive(Clone, PartialEq)]
pub enum RuleOwner {
    Layer(String),
    Material(String),
    Scatter(String),
    Output(String),
    /// Where a colour ramp applies, and what drives it.
    Ramp(String),
    RampDriver(String),
}

impl RuleOwner {
    pub fn name(&self) -> &str {
        let (Self::Layer(name)
        | Self::Material(name)
        | Self::Scatter(name)
        | Self::Output(name)
        | Self::Ramp(name)
        | Self::RampDriver(name)) = self;
        name
    }

    pub fn rules(&self, Document { stack, look, outputs, .. }: &Document) -> Vec<Rule> {
        let rules = match self {
            Self::Layer(name) => stack.layer(name).map(|layer| &layer.rules),
            Self::Material(name) => look.materials.iter().find(|own| own.name == *name).map(|own| &own.rules),
            Self::Scatter(name) => look.scatters.iter().find(|own| own.name == *name).map(|own| &own.rules),
            Self::Ramp(name) => look.ramps.iter().find(|own| own.name == *name).map(|own| &own.rules),
            Self::RampDriver(name) => look.ramps.iter().find(|own| own.name == *name).map(|own| &own.along),
            Self::Output(name) => outputs.iter().find(|own| own.name == *name).map(|own| &own.rules),
        };
        rules.cloned().unwrap_or_default()
    }

    /// What gives it these rules, of which there must be some.
    pub fn set(&self, rules: Vec<Rule>) -> Command {
        match self.clone() {
            Self::Layer(name) => LayerEdit::set(LayerChange { rules: Some(rules), ..LayerChange::of(&name) }).into(),
            Self::Material(name) => {
                LookEdit::Material(Patch::of(&Material { name, rules, ..Material::default() })).into()
            }
            Self::Ramp(name) => {
                LookEdit::ColourRamp(Patch::of(&ColourRamp { name, rules, ..ColourRamp::default() })).into()
            }
            Self::RampDriver(name) => {
                LookEdit::ColourRamp(Patch::of(&ColourRamp { name, along: rules, ..ColourRamp::default() })).into()
            }
            Self::Output(name) => OutputEdit::Output(Patch::of(&Export { name, rules, ..Export::default() })).into(),
            Self::Scatter(name) => LookEdit::Scatter(Patch::of(&Scatter { name, rules, ..Scatter::default() })).into(),
        }
    }
}
