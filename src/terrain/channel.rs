//! The values that lie over the heights.

use super::Field;
use crate::base::schema;
use std::collections::BTreeMap;

pub const MAX_MATERIALS: usize = 16;
pub const MAX_SCATTERS: usize = 32;

/// A value for each vertex that is not a height. A channel that does not exist is zero everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    /// How much a vertex is protected, from 0 to 1.
    Mask,
    /// Over a half, the ground is missing.
    Holes,
    /// The area that drains through a vertex, in square metres.
    Flow,
    /// Metres that erosion has removed.
    Wear,
    /// Metres that erosion has laid down.
    Deposit,
    /// 1 on the hard beds of rock that erosion has bared, and 0 on the soft ones.
    Strata,
    /// 1 on a road's bed.
    Paved,
    /// 1 on a pad.
    Levelled,
    /// The surface of the lake or river at a vertex or near it. [`super::Water`] reads this and the next.
    WaterLevel,
    Shore,
    /// How water moves, in metres a second.
    CurrentEast,
    CurrentSouth,
    /// What was painted of a scatter: from -1 where it is erased to 1 where it is planted.
    Planted(usize),
    /// The painted share of a material. What the shares leave of 1 goes to the automatic rules.
    Paint(usize),
}

pub type Channels = BTreeMap<Channel, Field>;

impl Channel {
    /// Its name in a project.
    pub fn key(self) -> String {
        match self {
            Self::Paint(material) => format!("paint-{material}"),
            Self::Planted(scatter) => format!("planted-{scatter}"),
            channel => schema::word(&channel),
        }
    }
}
