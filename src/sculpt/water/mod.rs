//! Lakes and rivers.

pub(super) mod channel;
mod flood;
mod lake;
mod network;
mod shoreline;

pub use lake::Lake;
pub use network::Rivers;

use crate::terrain::Channel;

/// The maps that water hands upwards.
const MAPS: [Channel; 4] = [Channel::WaterLevel, Channel::Shore, Channel::CurrentEast, Channel::CurrentSouth];
