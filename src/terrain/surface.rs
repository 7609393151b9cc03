//! A terrain as it is drawn and exported. How it was made is not known here.

use super::{Channel, Channels, Field, Grid};

#[derive(Clone)]
pub struct Terrain {
    grid: Grid,
    surface: Field,
    pub channels: Channels,
    /// From the bottom up.
    pub beds: Vec<Bed>,
}

/// Ground that one material covers, such as a road's.
#[derive(Clone)]
pub struct Bed {
    pub material: String,
    /// It is 1 on the bed, and less on the shoulders.
    pub coverage: Field,
    pub opacity: f32,
}

impl Bed {
    /// How much of the material shows at this coverage: none on the shoulders.
    pub fn share(coverage: f32) -> f32 {
        crate::base::smoothstep(0.96, 1.0, coverage)
    }
}

impl Terrain {
    pub fn new(grid: Grid, surface: Field) -> Self {
        Self { grid, surface, channels: Channels::new(), beds: Vec::new() }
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
}
