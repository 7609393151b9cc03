//! What a layer would do at full strength, before its rules and its opacity.

use super::evaluate::Pass;
use crate::landform::Blend;
use crate::sculpt::Works;
use crate::terrain::{Channel, Channels, Field, Grid, Raster, Survey, TileAt};
use anyhow::Result;
use glam::Vec3Swizzles;
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub struct Effect {
    pub heights: Field,
    pub blend: Blend,
    /// How much it applies at each vertex. With none it applies everywhere.
    pub coverage: Option<Field>,
    /// Those of [`Effect::MAPS`] that it hands upwards.
    pub maps: Channels,
    /// Only for roads and water.
    pub survey: Option<Arc<Survey>>,
    /// The ground that `heights` are a changed copy of, if they are one.
    pub ground: Option<Field>,
    /// Where an erosion would cut gullies on a finer grid. A project does not keep it.
    pub bare: Option<Arc<Raster>>,
}

impl Effect {
    /// The maps that it can have, with their names in a project.
    pub const MAPS: [(Channel, &str); 8] = [
        (Channel::Flow, "flow"),
        (Channel::Strata, "strata"),
        (Channel::Paved, "paved"),
        (Channel::Levelled, "levelled"),
        (Channel::WaterLevel, "water-level"),
        (Channel::Shore, "shore"),
        (Channel::CurrentEast, "current-east"),
        (Channel::CurrentSouth, "current-south"),
    ];

    pub fn new(heights: Field, blend: Blend) -> Self {
        Self { heights, blend, coverage: None, maps: Channels::new(), survey: None, ground: None, bare: None }
    }

    /// One that makes `ground` into `heights`.
    pub(super) fn changing(ground: &Field, heights: Field) -> Self {
        Self { ground: Some(ground.clone()), ..Self::new(heights, Blend::Replace) }
    }

    pub(super) fn covering((heights, coverage): (Field, Field), blend: Blend) -> Self {
        Self { coverage: Some(coverage), ..Self::new(heights, blend) }
    }

    pub(super) fn built(ground: &Field, Works { heights, coverage, maps, survey }: Works) -> Self {
        Self { coverage: Some(coverage), maps, survey: Some(survey.into()), ..Self::changing(ground, heights) }
    }

    /// Its fields, under their names in a project.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &Field)> {
        let own =
            [("heights", Some(&self.heights)), ("coverage", self.coverage.as_ref()), ("ground", self.ground.as_ref())];
        let maps = Self::MAPS.map(|(map, name)| (name, self.maps.get(&map)));
        own.into_iter().chain(maps).filter_map(|(part, field)| Some((part, field?)))
    }

    fn covers(&self, at: TileAt) -> bool {
        self.coverage.as_ref().is_none_or(|coverage| !coverage.tile(at).is_zero())
    }

    /// Whether a road that was laid on other ground has read nothing that differs in `ground`, or in the `changed` tiles.
    pub(super) fn is_undisturbed(&self, ground: &Field, mut changed: Vec<TileAt>, grid: &Grid) -> bool {
        let (Some(known), Some(survey)) = (&self.ground, &self.survey) else { return false };
        // A point off the terrain reads the nearest edge, which the road need not cover.
        let is_on_the_terrain = || {
            survey.lines.iter().flat_map(|line| &line.points).all(|point| grid.nearest(point.at.xz()) == point.at.xz())
        };
        changed.extend(ground.changed_tiles(known));
        !grid.around(&changed, 1).into_iter().any(|at| self.covers(at)) && is_on_the_terrain()
    }

    /// The same change, laid over other ground. `earlier` is an earlier result of this, to start from.
    pub(super) fn carried(&self, ground: &Field, earlier: Option<&Self>, pass: &Pass) -> Result<Self> {
        let earlier = earlier.unwrap_or(self);
        let (Some(own), Some(known)) = (&self.ground, &earlier.ground) else { return Ok(self.clone()) };
        let mut stale = ground.changed_tiles(known);
        stale.retain(|at| self.covers(*at));
        pass.spend(2 * stale.len())?;
        let mut heights = earlier.heights.clone();
        heights.remake(&stale, pass.progress, |at| {
            let rect = at.rect().clip(ground.all());
            let rise = ground.tile(at).zip(own.tile(at), rect, |now, then| now - then);
            self.heights.tile(at).zip(&rise, rect, |height, rise| height + rise)
        })?;
        Ok(Self { heights, ground: Some(ground.clone()), ..self.clone() })
    }
}
