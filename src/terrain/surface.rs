//! A terrain as it is drawn and exported. How it was made is not known here.

use super::{Channel, Channels, Field, Grid, Survey, Water};
use std::sync::Arc;

#[derive(Clone)]
pub struct Terrain {
    grid: Grid,
    surface: Field,
    pub channels: Channels,
    pub sea: Option<f32>,
    /// From the bottom up, and so are the traces.
    pub beds: Vec<Bed>,
    pub traces: Vec<Trace>,
}

/// Ground that one material covers, such as a road's.
#[derive(Clone)]
pub struct Bed {
    pub material: String,
    pub coverage: Field,
    pub opacity: f32,
}

/// What a layer has left for rules and exports to read.
#[derive(Clone)]
pub struct Trace {
    pub layer: Arc<str>,
    pub share: Share,
    pub survey: Option<Arc<Survey>>,
}

/// Where something applies.
#[derive(Clone)]
pub enum Share {
    /// As much as the values say.
    Values(Field),
    /// Wherever these heights are not zero.
    Nonzero(Field),
    /// Wherever this [`Channel::Shore`] is in the water.
    Wet(Field),
}

impl Share {
    pub fn field_mut(&mut self) -> &mut Field {
        let (Self::Values(field) | Self::Nonzero(field) | Self::Wet(field)) = self;
        field
    }
}

impl Terrain {
    /// The same with another grid and surface. The caller brings its other fields to that grid.
    pub fn on(&self, grid: Grid, surface: Field) -> Self {
        Self { grid, surface, ..self.clone() }
    }

    pub fn new(grid: Grid, surface: Field) -> Self {
        Self { grid, surface, channels: Channels::new(), sea: None, beds: Vec::new(), traces: Vec::new() }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The visible heights.
    pub fn surface(&self) -> &Field {
        &self.surface
    }

    pub fn channel(&self, channel: Channel) -> Option<&Field> {
        self.channels.get(&channel)
    }

    pub fn channel_or_zeros(&self, channel: Channel) -> Field {
        self.channel(channel).cloned().unwrap_or_else(|| self.grid.zeros())
    }

    pub fn water(&self) -> Water {
        Water::new(&self.grid, self.sea, &self.channels)
    }

    pub fn trace(&self, layer: &str) -> Option<&Trace> {
        self.traces.iter().find(|trace| &*trace.layer == layer)
    }

    /// A sentence for each layer that could not be laid.
    pub fn faults(&self) -> Vec<String> {
        let fault =
            |trace: &Trace| Some(format!("`{}` is missing: {}", trace.layer, trace.survey.as_ref()?.fault.as_ref()?));
        self.traces.iter().filter_map(fault).collect()
    }

    pub fn survey(&self, layer: &str) -> Option<&Survey> {
        self.trace(layer)?.survey.as_deref()
    }
}
