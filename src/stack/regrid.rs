//! The same stack on another grid. What was painted is resampled, and recipes only move.

use super::{Content, Effect, Layer, Recipe, Stack};
use crate::base::Progress;
use crate::landform::Regrid;
use crate::landform::polygon::move_all;
use crate::terrain::{Beyond, Field};
use anyhow::{Context, Result};
use glam::{DAffine2, DVec2};

impl Stack {
    pub fn regridded(&self, regrid: &Regrid, progress: &Progress) -> Result<Self> {
        let layers = self.layers.iter().map(|layer| layer.regridded(regrid, progress)).collect::<Result<_>>()?;
        let channels =
            self.channels.iter().map(|(channel, field)| Ok((*channel, regrid.field(field, Beyond::Zero, progress)?)));
        let stack = Self::from_parts(regrid.grid, layers, self.active, channels.collect::<Result<_>>()?)?;
        Ok(Self { maps_layer: self.maps_layer, sea: self.sea, needs_flow: self.needs_flow, ..stack })
    }
}

impl Layer {
    fn regridded(&self, regrid: &Regrid, progress: &Progress) -> Result<Self> {
        let continued = |field: &Field| regrid.field(field, Beyond::Continued, progress);
        let bounded =
            |field: &Option<Field>| field.as_ref().map(|field| regrid.field(field, Beyond::Zero, progress)).transpose();
        let carried = |effect: &Effect| {
            anyhow::Ok(Effect {
                heights: continued(&effect.heights)?,
                blend: effect.blend,
                coverage: bounded(&effect.coverage)?,
                maps: effect
                    .maps
                    .iter()
                    .map(|(map, field)| Ok((*map, regrid.field(field, Beyond::Zero, progress)?)))
                    .collect::<Result<_>>()?,
                survey: effect.survey.as_deref().map(|survey| survey.moved(regrid.moved).into()),
                ground: effect.ground.as_ref().map(continued).transpose()?,
                bare: None,
            })
        };
        let content = match &self.content {
            Content::Sculpt(heights) => Content::Sculpt(continued(heights)?),
            Content::Live { recipe, frozen } => {
                Content::Live { recipe: recipe.moved(regrid.moved), frozen: frozen.as_ref().map(carried).transpose()? }
            }
        };
        let mut layer =
            Self { content, frame: self.frame.moved(regrid.moved), painted: bounded(&self.painted)?, ..self.clone() };
        layer.rules.iter_mut().for_each(|rule| rule.follow_ground(regrid.moved));
        let in_range = layer.rules.iter().try_for_each(crate::base::schema::check);
        let in_range = in_range.and(layer.recipe().map_or(Ok(()), Recipe::check_ranges));
        in_range.with_context(|| format!("the layer `{}` would be stretched too far", self.name()))?;
        Ok(layer)
    }
}

impl Recipe {
    fn moved(&self, moved: DAffine2) -> Self {
        let mut recipe = self.clone();
        match &mut recipe {
            _ if moved == DAffine2::IDENTITY => {}
            Self::Stamp(stamp) => *stamp = stamp.moved(moved),
            Self::Pad(pad) => move_all(&mut pad.outline, moved),
            Self::Road(road) => {
                for point in &mut road.points {
                    let z = point.len() - 1;
                    [point[0], point[z]] = moved.transform_point2(DVec2::new(point[0], point[z])).to_array();
                }
                if moved.matrix2.determinant() < 0.0 {
                    road.banks.iter_mut().for_each(|bank| *bank = -*bank);
                }
            }
            Self::Lake(lake) => move_all(std::slice::from_mut(&mut lake.at), moved),
            Self::Generate(_) | Self::Filter(_) | Self::Erode(_) | Self::Rivers(_) => {}
        }
        recipe
    }
}
