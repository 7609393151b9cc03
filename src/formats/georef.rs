//! Where a terrain lies on the Earth, in GeoTIFF's terms.

use glam::DVec2;
use serde::{Deserialize, Serialize};

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const PROJECTED_SYSTEM: u16 = 3072;
const LINEAR_UNIT: u16 = 3076;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;
pub const FOOT: f64 = 0.3048;
pub const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Georef {
    /// The coordinates of the north-west vertex.
    pub origin: [f64; 2],
    /// From one vertex to the next, east and south. Both are positive.
    pub step: [f64; 2],
    /// The GeoKey directory and its two tables of parameters, as they were read.
    pub keys: Vec<u16>,
    pub doubles: Vec<f64>,
    pub ascii: String,
}

fn unit_length(code: u16) -> Option<f64> {
    [(9001, 1.0), (9002, FOOT), (9003, SURVEY_FOOT), (9036, 1000.0)]
        .into_iter()
        .find(|unit| unit.0 == code)
        .map(|unit| unit.1)
}

impl Georef {
    /// Longitude and latitude on WGS 84.
    pub fn degrees(origin: [f64; 2], step: [f64; 2]) -> Self {
        let keys = vec![1, 1, 0, 3, MODEL_TYPE, 0, 1, 2, RASTER_TYPE, 0, 1, 1, GEOGRAPHIC_SYSTEM, 0, 1, 4326];
        Self { origin, step, keys, ..Self::default() }
    }

    /// A map with no named system, whose unit is this many metres.
    pub fn projected(origin: [f64; 2], step: [f64; 2], unit: f64) -> Self {
        let code = (9001..=9003).find(|code| unit_length(*code) == Some(unit)).unwrap_or(9001);
        Self {
            origin,
            step,
            keys: vec![1, 1, 0, 3, MODEL_TYPE, 0, 1, 1, RASTER_TYPE, 0, 1, 1, LINEAR_UNIT, 0, 1, code],
            ..Self::default()
        }
    }

    fn entries(&self) -> &[[u16; 4]] {
        self.keys.get(4..).unwrap_or_default().as_chunks().0
    }

    fn key(&self, id: u16) -> Option<u16> {
        self.entries().iter().find(|entry| entry[0] == id && entry[1] == 0).map(|entry| entry[3])
    }

    /// How far a sample lies from the raster coordinates that name it: half a pixel, unless pixels are points.
    pub fn sample_offset(&self) -> f64 {
        if self.key(RASTER_TYPE) == Some(2) { 0.0 } else { 0.5 }
    }

    pub fn is_in_degrees(&self) -> bool {
        match self.key(MODEL_TYPE) {
            Some(model @ (1 | 2)) => model == 2,
            _ if self.key(PROJECTED_SYSTEM).is_some() => false,
            // With no system named, small steps within the globe's range are degrees. A first column at zero is how
            // files with local coordinates begin, so there only the smallest are.
            _ => {
                let on_globe = self.origin[0].abs() <= 360.0 && self.origin[1].abs() <= 90.0;
                self.key(GEOGRAPHIC_SYSTEM).is_some()
                    || (on_globe && self.step[0] < if self.origin[0].abs() > self.step[0] { 0.09 } else { 0.005 })
            }
        }
    }

    /// Metres in one of a projected system's units.
    pub fn horizontal_unit(&self) -> f64 {
        // A compound system is named as the horizontal one, a plus, and the vertical one.
        let own = self.ascii.split(['+', '|']).next().unwrap_or_default();
        let named =
            [("ftUS", SURVEY_FOOT), ("(ft)", FOOT)].into_iter().find(|(name, _)| own.contains(name)).map(|unit| unit.1);
        // The state planes in feet on NAD83 and on NAD83(HARN).
        let named =
            named.or(matches!(self.key(PROJECTED_SYSTEM), Some(2222..=2289 | 2867..=2930)).then_some(SURVEY_FOOT));
        self.key(LINEAR_UNIT).and_then(unit_length).or(named).unwrap_or(1.0)
    }

    /// Metres in a unit of height, if the keys say. They are then dropped, since heights are kept in metres.
    pub fn take_vertical_unit(&mut self) -> Option<f64> {
        let by_system = match self.key(VERTICAL_SYSTEM) {
            Some(5702 | 6360) => Some(SURVEY_FOOT),
            Some(8228) => Some(FOOT),
            _ => None,
        };
        let unit = self.key(VERTICAL_UNIT).and_then(unit_length).or(by_system)?;
        if unit != 1.0 {
            let kept: Vec<[u16; 4]> =
                self.entries().iter().copied().filter(|entry| entry[0] < VERTICAL_SYSTEM).collect();
            self.keys = [&self.keys[..3], &[kept.len() as u16], kept.as_flattened()].concat();
        }
        Some(unit)
    }

    /// The cell's size in metres. Degrees are measured on WGS 84 at the centre latitude.
    pub fn cell(&self, rows: usize) -> DVec2 {
        if !self.is_in_degrees() {
            return DVec2::from(self.step) * self.horizontal_unit();
        }
        let (radius, eccentricity_squared) = (6_378_137.0, 6.694_379_990_14e-3);
        let latitude = (self.origin[1] - self.step[1] * (rows - 1) as f64 / 2.0).to_radians();
        let w = (1.0 - eccentricity_squared * latitude.sin().powi(2)).sqrt();
        let radii = DVec2::new(radius * latitude.cos() / w, radius * (1.0 - eccentricity_squared) / w.powi(3));
        radii * DVec2::from(self.step.map(f64::to_radians))
    }

    /// For a grid that starts at this one's column and row `corner`, with cells `scale` times as large.
    pub fn moved(&self, corner: DVec2, scale: DVec2) -> Self {
        let step = DVec2::from(self.step);
        let origin = DVec2::from(self.origin) + corner * step * DVec2::new(1.0, -1.0);
        Self { origin: origin.into(), step: (step * scale).into(), ..self.clone() }
    }
}
