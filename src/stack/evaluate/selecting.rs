//! Gathering what each layer's rules read.

use super::{Climb, Pass, Results};
use crate::landform::Site;
use crate::stack::effect::{Fidelity, Work};
use crate::stack::selection::{Selected, Selection};
use crate::stack::{Content, Layer, Rule, RuleSource};
use crate::terrain::{Channel, Field};
use anyhow::Result;
use std::sync::Arc;

impl Results {
    pub(super) fn select(
        &mut self,
        layer: &Layer,
        coverage: Option<Field>,
        climb: &mut Climb,
        pass: &Pass,
    ) -> Result<Field> {
        let old = self.memo(layer.id).selected.clone();
        let selection = self.selection(layer, coverage, climb, pass)?;
        let selected = match self.restored.get_mut(&layer.id).and_then(|kept| kept.share.take()) {
            Some(share) => Selected { selection, share },
            None => selection.run(old.as_deref(), pass)?,
        };
        Ok(self.memo(layer.id).selected.insert(Arc::new(selected)).share.clone())
    }

    pub(super) fn site(&mut self, layer: &Layer, climb: &mut Climb, pass: &Pass) -> Result<Site> {
        let hard_rock = layer.rules_harden().then(|| self.select(layer, None, climb, pass)).transpose()?;
        Ok(Site { sea: climb.stack.sea, hard_rock })
    }

    pub(super) fn rules_everywhere(&mut self, layer: &Layer, climb: &mut Climb, pass: &Pass) -> Result<Field> {
        let old = self.shown_rules.clone();
        let selected = self.selection(layer, None, climb, pass)?.run(old.as_deref(), pass)?;
        Ok(self.shown_rules.insert(Arc::new(selected)).share.clone())
    }

    fn selection(
        &mut self,
        layer: &Layer,
        coverage: Option<Field>,
        climb: &mut Climb,
        pass: &Pass,
    ) -> Result<Selection> {
        let (grid, ground) = (pass.grid, climb.heights());

        let mut rules = Vec::new();
        for rule in &layer.rules {
            rules.push((rule.limited(grid, &ground), self.source(rule, layer, climb, pass)?));
        }
        Ok(Selection { rules, frame: layer.frame, coverage: coverage.unwrap_or_else(|| grid.ones()) })
    }

    /// The field that a rule reads.
    fn source(&mut self, rule: &Rule, layer: &Layer, climb: &mut Climb, pass: &Pass) -> Result<Field> {
        let map = |map: Channel| climb.maps.get(&map).cloned();
        let field = match rule.by {
            RuleSource::Height | RuleSource::Slope | RuleSource::Curvature | RuleSource::Aspect => {
                Some(climb.heights())
            }
            RuleSource::Flow if !climb.maps.contains_key(&Channel::Flow) => {
                let old = self.memo(layer.id).routed.clone();
                let routed = self.run(Work::Route, &climb.heights(), old, pass)?;
                climb.is_final &= routed.fidelity == Fidelity::Exact;
                self.memo(layer.id).routed.insert(routed).effect.flow.clone()
            }
            RuleSource::Flow => map(Channel::Flow),
            RuleSource::Wear => map(Channel::Wear),
            RuleSource::Deposit => map(Channel::Deposit),
            RuleSource::File => rule.file().and_then(|path| layer.images.get(path)).cloned(),
            RuleSource::Painted => layer.painted.clone(),
            RuleSource::Layer => match rule.layer().and_then(|name| climb.stack.layer(name)) {
                Some(other @ Layer { content: Content::Sculpt(heights), .. })
                    if other.is_plain() && other.weight() > 0.0 =>
                {
                    pass.spend(heights.nonzero_tiles().len())?;
                    Some(heights.map(pass.progress, |height| f32::from(height != 0.0))?)
                }
                other => other.and_then(|other| climb.shares.get(&other.id)).cloned(),
            },
            RuleSource::Noise | RuleSource::Shape | RuleSource::Gradient => None,
        };
        Ok(field.unwrap_or_else(|| pass.grid.zeros()))
    }
}
