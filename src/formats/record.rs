//! What an export says of itself, so that it reopens as it was.

use super::{Georef, Sample, Tiling};
use crate::terrain::Grid;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The name of the PNG text chunk and the EXR attribute that hold a record.
pub const KEY: &str = "orogen";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub grid: Grid,
    /// The heights of black and white, for integer samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    pub south_first: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub georef: Option<Georef>,
    /// How many files across and down its set has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tiles: Option<[usize; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tiling: Option<Tiling>,
}

impl Record {
    /// The record in `text`, if that is what it is. Other programs' descriptions are not.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text).ok().filter(|record| record.grid.checked().is_ok())
    }

    /// As ASCII, which every format can hold. Only a coordinate system's name can have anything else.
    pub fn text(&self) -> String {
        ascii(&serde_json::to_string(self).unwrap_or_default())
    }

    /// Where the record of a headerless file is kept.
    pub fn sidecar(path: &Path) -> PathBuf {
        path.with_added_extension("json")
    }
}

/// `text` with a question mark for each other byte. GeoTIFF's keys point into theirs, so the length stays.
pub fn ascii(text: &str) -> String {
    text.bytes().map(|byte| if (1..128).contains(&byte) { char::from(byte) } else { '?' }).collect()
}
