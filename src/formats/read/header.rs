//! The keywords and numbers that begin an ESRI ASCII grid, or lie in the `.hdr` beside a binary one.

use crate::formats::Georef;
use anyhow::{Result, bail};
use std::collections::HashMap;

#[derive(Default)]
pub struct Header(HashMap<String, f64>);

/// A keyword in the one spelling that [`Header`] knows.
pub fn keyword(word: &str) -> String {
    match word.to_lowercase().replace("centre", "center").as_str() {
        "nodata" => "nodata_value".into(),
        "xdim" => "dx".into(),
        "ydim" => "dy".into(),
        other => other.into(),
    }
}

impl Header {
    pub fn insert(&mut self, keyword: String, value: f64) {
        self.0.insert(keyword, value);
    }

    pub fn get(&self, keyword: &str) -> Option<f64> {
        self.0.get(keyword).copied()
    }

    pub fn count(&self, keyword: &str) -> Result<usize> {
        match self.get(keyword) {
            Some(count) if count.fract() == 0.0 && count >= 0.0 => Ok(count as usize),
            Some(count) => bail!("`{keyword}` must be a whole number, not {count}"),
            None => bail!("its header has no `{keyword}`"),
        }
    }

    /// Where a grid of this many rows lies in `system`, if it gives a cell's size.
    pub fn georef(&self, rows: usize, system: Option<Georef>) -> Option<Georef> {
        let step @ [dx, dy] = [self.get("dx").or(self.get("cellsize"))?, self.get("dy").or(self.get("cellsize"))?];
        let centre = |axis: &str, step: f64| {
            let corner = self.get(&format!("{axis}llcorner")).map_or(0.0, |corner| corner + step / 2.0);
            self.get(&format!("{axis}llcenter")).unwrap_or(corner)
        };
        let north = centre("y", dy) + dy * (rows - 1) as f64;
        let origin = [self.get("ulxmap").unwrap_or(centre("x", dx)), self.get("ulymap").unwrap_or(north)];
        let is_finite = origin.iter().chain(&step).all(|value| value.is_finite());
        is_finite.then_some(Georef { origin, step, ..system.unwrap_or_default() })
    }
}
