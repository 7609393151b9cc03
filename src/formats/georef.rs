//! Where a terrain lies on the Earth, in GeoTIFF's terms.

use super::system::{self, DEGREE, Ellipsoid, FOOT, SURVEY_FOOT, System};
use glam::DVec2;
use serde::{Deserialize, Serialize};

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const ANGULAR_UNIT: u16 = 2054;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PROJECTED_SYSTEM: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;
/// The tags of the two tables, which a key names when its value is in one.
const DOUBLES: u16 = 34_736;
const ASCII: u16 = 34_737;
const USER_DEFINED: u16 = 32_767;
/// GDAL and ArcGIS take a citation that starts with this as the coordinate system itself.
const WKT_CITATION: &str = "ESRI PE String = ";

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

fn directory(entries: &[[u16; 4]]) -> Vec<u16> {
    [&[1, 1, 0, entries.len() as u16], entries.as_flattened()].concat()
}

/// The constructors give a coordinate system, and leave `origin` and `step` to be filled in.
impl Georef {
    pub fn wgs_84() -> Self {
        let keys = directory(&[[MODEL_TYPE, 0, 1, 2], [RASTER_TYPE, 0, 1, 1], [GEOGRAPHIC_SYSTEM, 0, 1, 4326]]);
        Self { keys, ..Self::default() }
    }

    /// Degrees or seconds of arc, on a datum that is not known.
    pub fn unnamed_globe(seconds: bool) -> Self {
        let unit = [ANGULAR_UNIT, 0, 1, if seconds { 9104 } else { 9102 }];
        Self { keys: directory(&[[MODEL_TYPE, 0, 1, 2], [RASTER_TYPE, 0, 1, 1], unit]), ..Self::default() }
    }

    /// A map with no named system, in metres or in US survey feet.
    pub fn unnamed_plane(feet: bool) -> Self {
        let keys = directory(&[[RASTER_TYPE, 0, 1, 1], [LINEAR_UNIT, 0, 1, if feet { 9003 } else { 9001 }]]);
        Self { keys, ..Self::default() }
    }

    /// The horizontal part of `text`, if that is WKT.
    pub fn of_wkt(text: &str) -> Option<Self> {
        let lines: String = system::split_wkt(text)?.0.lines().map(str::trim).collect();
        let ascii = format!("{WKT_CITATION}{lines}|");
        let citation = [PROJECTED_CITATION, ASCII, u16::try_from(ascii.len()).ok()?, 0];
        let keys = directory(&[[MODEL_TYPE, 0, 1, USER_DEFINED], [RASTER_TYPE, 0, 1, 1], citation]);
        Some(Self { keys, ascii, ..Self::default() })
    }

    fn entries(&self) -> &[[u16; 4]] {
        self.keys.get(4..).unwrap_or_default().as_chunks().0
    }

    fn key(&self, id: u16) -> Option<u16> {
        self.entries().iter().find(|entry| entry[..2] == [id, 0]).map(|entry| entry[3])
    }

    fn double(&self, id: u16) -> Option<f64> {
        let entry = self.entries().iter().find(|entry| entry[..2] == [id, DOUBLES])?;
        self.doubles.get(usize::from(entry[3])).copied()
    }

    /// How far a sample lies from the raster coordinates that name it: half a pixel, unless pixels are points.
    pub fn sample_offset(&self) -> f64 {
        if self.key(RASTER_TYPE) == Some(2) { 0.0 } else { 0.5 }
    }

    /// The system that the keys give, if they give one.
    pub fn named_system(&self) -> Option<System> {
        let described = || System::of_wkt(self.ascii.split_once(WKT_CITATION)?.1.split('|').next()?);
        let names = |id: u16| self.key(id).is_some();
        match self.key(MODEL_TYPE) {
            Some(1) => Some(self.plane()),
            Some(2) => Some(self.globe()),
            _ => described()
                .or_else(|| (names(PROJECTED_SYSTEM) || names(LINEAR_UNIT)).then(|| self.plane()))
                .or_else(|| names(GEOGRAPHIC_SYSTEM).then(|| self.globe())),
        }
    }

    /// With no system named, small steps within the globe's range are degrees. A first column at zero is how files
    /// with local coordinates begin, so there only the smallest are.
    pub fn system(&self) -> System {
        let on_globe = self.origin[0].abs() <= 360.0 && self.origin[1].abs() <= 90.0;
        let small = self.step[0] < if self.origin[0].abs() > self.step[0] { 0.09 } else { 0.005 };
        self.named_system().unwrap_or(if on_globe && small { self.globe() } else { System::Plane(1.0) })
    }

    fn globe(&self) -> System {
        let ellipsoid = self.double(SEMI_MAJOR_AXIS).map_or(Ellipsoid::WGS_84, |radius| {
            let by_axes = self.double(SEMI_MINOR_AXIS).map(|minor| radius / (radius - minor));
            Ellipsoid::new(radius, self.double(INVERSE_FLATTENING).or(by_axes).unwrap_or(0.0))
        });
        System::Globe(self.key(ANGULAR_UNIT).and_then(system::angle_of_code).unwrap_or(DEGREE), ellipsoid)
    }

    fn plane(&self) -> System {
        // A compound system is named as the horizontal one, a plus, and the vertical one.
        let (name, code) = (self.ascii.split(['+', '|']).next().unwrap_or_default(), self.key(PROJECTED_SYSTEM));
        if matches!(code, Some(3857 | 3785)) || system::is_web_mercator(name) {
            return System::WebMercator;
        }
        let implied = match code.and_then(system::length_of_system) {
            Some(unit) => unit,
            None if name.contains("ftUS") => SURVEY_FOOT,
            None if name.contains("(ft)") => FOOT,
            None => 1.0,
        };
        System::Plane(
            self.key(LINEAR_UNIT).and_then(system::length_of_code).or(self.double(LINEAR_UNIT_SIZE)).unwrap_or(implied),
        )
    }

    pub fn has_vertical_system(&self) -> bool {
        self.key(VERTICAL_SYSTEM).or(self.key(VERTICAL_UNIT)).is_some()
    }

    /// Metres in a unit of height, if the keys say. They are then dropped, since heights are kept in metres.
    pub fn take_vertical_unit(&mut self) -> Option<f64> {
        let by_system = match self.key(VERTICAL_SYSTEM) {
            Some(5702 | 6360 | 8052) => Some(SURVEY_FOOT),
            Some(5754 | 6130..=6132 | 8050 | 8228) => Some(FOOT),
            _ => None,
        };
        let unit = self.key(VERTICAL_UNIT).and_then(system::length_of_code).or(by_system)?;
        if unit != 1.0 {
            let kept: Vec<[u16; 4]> =
                self.entries().iter().copied().filter(|entry| entry[0] < VERTICAL_SYSTEM).collect();
            self.keys = [&self.keys[..3], &[kept.len() as u16], kept.as_flattened()].concat();
        }
        Some(unit)
    }

    /// The cell's size on the ground in metres, in the middle row.
    pub fn cell(&self, rows: usize) -> DVec2 {
        DVec2::from(self.step)
            * DVec2::from(self.system().metres(self.origin[1] - self.step[1] * (rows - 1) as f64 / 2.0))
    }

    /// For a grid that starts at this one's column and row `corner`, with cells `scale` times as large.
    pub fn moved(&self, corner: DVec2, scale: DVec2) -> Self {
        let step = DVec2::from(self.step);
        let origin = DVec2::from(self.origin) + corner * step * DVec2::new(1.0, -1.0);
        Self { origin: origin.into(), step: (step * scale).into(), ..self.clone() }
    }
}
