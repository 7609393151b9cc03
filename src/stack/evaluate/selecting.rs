//! Gathering what each layer's rules read.

use super::{Climb, Pass, Results};
use crate::landform::Site;
use crate::landform::rules::{Owner, RuleSource, Selector};
use crate::stack::Layer;
use crate::stack::selection::{Selected, Selection};
use crate::stack::work::{Fidelity, Work};
use crate::terrain::{Channel, Field, Terrain};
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
        let coverage = coverage.unwrap_or_else(|| pass.grid.ones());
        if layer.rules.is_empty() {
            return Ok(Selection { selector: Selector::default(), coverage });
        }
        let mut terrain = climb.terrain();
        if layer.rules.iter().any(|rule| rule.by == RuleSource::Flow) {
            self.route_water(layer.id, &mut terrain, climb, pass)?;
        }
        let owner =
            Owner { frame: layer.frame, images: &layer.images, painted: layer.painted.as_ref(), materials: &[] };
        Ok(Selection { selector: Selector::new(&layer.rules, &terrain, &owner), coverage })
    }

    /// Gives `terrain` a flow map, if no erosion has left one. It is remembered under `id`.
    pub(super) fn route_water(&mut self, id: u32, terrain: &mut Terrain, climb: &mut Climb, pass: &Pass) -> Result<()> {
        if terrain.channel(Channel::Flow).is_none() {
            let old = self.memo(id).routed.clone();
            let routed = self.run(Work::Drain, terrain.surface(), old, pass)?;
            climb.is_final &= routed.fidelity == Fidelity::Exact;
            terrain.channels.extend(self.memo(id).routed.insert(routed).effect.maps.clone());
        }
        Ok(())
    }
}
