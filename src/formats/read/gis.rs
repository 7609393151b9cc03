//! What GIS programs say of a raster beside its samples: in a `.prj`, a world file, an `.aux.xml` or GDAL's own tag.

use super::{Decoded, Units, number};
use crate::base::{Progress, files};
use crate::formats::system::{self, SURVEY_FOOT};
use crate::formats::{Georef, voids, wkt};
use crate::terrain::{Grid, Orientation};
use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};
use std::path::{Path, PathBuf};

/// In GDAL's order: x, its steps along a row and down a column, and then the same for y.
pub type Transform = [f64; 6];

#[derive(Default)]
pub struct About {
    pub void: Option<f64>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    /// The metres in a unit of height.
    pub unit: Option<f64>,
    /// From the outer corner of the first pixel.
    pub transform: Option<Transform>,
    /// Only its coordinate system is set.
    pub system: Option<Georef>,
}

#[derive(Clone, Copy)]
pub struct Lacks {
    pub place: bool,
    pub system: bool,
}

/// The world file that belongs to `path` alone, such as a `.pgw` or a `.pngw` for a `.png`.
pub fn world_file(path: &Path) -> Option<PathBuf> {
    let ending = files::extension(path);
    let ends: String = [ending.chars().next(), ending.chars().last()].into_iter().flatten().collect();
    [ends, ending].into_iter().find_map(|start| files::beside(&path.with_extension(""), &format!("{start}w")))
}

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(name))
}

impl About {
    /// From the `.aux.xml`, the world file and the `.prj` of `path`, in that order of trust. The last two may belong to
    /// another file of the same stem, so each is read only for what the file itself `lacks`.
    pub fn beside(path: &Path, lacks: Lacks) -> Result<Self> {
        let bare = path.with_extension("");
        let world = if lacks.place { world_file(path).or_else(|| files::beside(&bare, "wld")) } else { None };
        let transform = world
            .map(|file| of_world_file(&files::read_text(&file)?).context("its world file does not hold six numbers"));
        let projection = if lacks.system { files::sidecar(&bare, "prj") } else { None };
        let is_damaged = |text: &String| text.contains('[') && wkt::Node::parse(text).children.is_empty();
        ensure!(
            !projection.as_ref().is_some_and(is_damaged),
            "its .prj is damaged or cut short; mend it or move it away"
        );
        let projection = projection.map(|text| Self::of_projection(&text));
        let auxiliary = files::sidecar(path, "aux.xml").map(|text| Self::of_auxiliary(&text)).transpose();
        let auxiliary = auxiliary.context("its .aux.xml is damaged")?.unwrap_or_default();
        Ok(auxiliary.or(Self { transform: transform.transpose()?, ..projection.unwrap_or_default() }))
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            void: self.void.or(other.void),
            scale: self.scale.or(other.scale),
            offset: self.offset.or(other.offset),
            unit: self.unit.or(other.unit),
            transform: self.transform.or(other.transform),
            system: self.system.or(other.system),
        }
    }

    fn of_projection(text: &str) -> Self {
        if let Some((_, unit)) = system::split_wkt(text) {
            return Self { unit, system: Georef::of_wkt(text), ..Self::default() };
        }
        // Arc/Info's older form has a keyword and a value on each line.
        let text = text.to_uppercase();
        let value = |key: &str| text.lines().find_map(|line| line.trim().strip_prefix(key)).map(str::trim);
        let system = value("PROJECTION").map(|projection| match (projection, value("DATUM")) {
            ("GEOGRAPHIC", _) if value("UNITS") == Some("DS") => Georef::unnamed_globe(true),
            ("GEOGRAPHIC", Some("WGS84")) => Georef::wgs_84(),
            ("GEOGRAPHIC", _) => Georef::unnamed_globe(false),
            _ => Georef::unnamed_plane(value("UNITS") == Some("FEET")),
        });
        let unit = value("ZUNITS")
            .and_then(|name| if name == "FEET" { Some(SURVEY_FOOT) } else { system::length_of_name(name) });
        Self { unit, system, ..Self::default() }
    }

    fn of_auxiliary(xml: &str) -> Result<Self> {
        let document = Document::parse(xml)?;
        let root = document.root_element();
        let band =
            root.children().find(|node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some("1"));
        let of_band = |name: &str| child(band?, name)?.text();
        let transform = child(root, "GeoTransform")
            .and_then(|node| node.text()?.split(',').map(number).collect::<Option<Vec<_>>>());
        let own = Self {
            void: of_band("NoDataValue").and_then(number),
            scale: of_band("Scale").and_then(number),
            offset: of_band("Offset").and_then(number),
            unit: of_band("UnitType").and_then(system::length_of_name),
            transform: transform.and_then(|numbers| numbers.try_into().ok()),
            system: None,
        };
        Ok(own.or(Self::of_projection(child(root, "SRS").and_then(|node| node.text()).unwrap_or_default())))
    }

    /// From the XML in a TIFF's `GDAL_METADATA` tag.
    pub fn of_gdal_metadata(xml: &str) -> Self {
        let Ok(document) = Document::parse(xml) else { return Self::default() };
        let item = |role: &str| document.descendants().find(|node| node.attribute("role") == Some(role))?.text();
        Self {
            scale: item("scale").and_then(number),
            offset: item("offset").and_then(number),
            unit: item("unittype").and_then(system::length_of_name),
            ..Self::default()
        }
    }

    /// Whether it makes heights of samples that would otherwise be levels.
    pub fn scales(&self) -> bool {
        self.scale.is_some_and(|scale| scale != 1.0) || self.offset.is_some_and(|offset| offset != 0.0)
    }

    /// Brings samples to metres, where this says how.
    pub fn measure(&self, decoded: &mut Decoded, progress: &Progress) -> Result<()> {
        if self.scales() || (self.unit.is_some() && !matches!(decoded.units, Units::Levels(_))) {
            let unit = self.unit.unwrap_or(1.0);
            let scale = self.scale.unwrap_or(1.0) * unit;
            let offset = self.offset.unwrap_or(0.0) * unit;
            decoded.height_unit_known = self.unit.is_some();
            if scale != 1.0 || offset != 0.0 {
                // The marks for voids are in the file's own units.
                voids::mark(&mut decoded.values, progress)?;
                decoded.values.update(|value| (f64::from(value) * scale + offset) as f32);
                decoded.units = Units::Exact;
            }
        }
        Ok(())
    }

    /// Applies all of this to a picture that says none of it itself.
    pub fn onto(self, mut decoded: Decoded, progress: &Progress) -> Result<Decoded> {
        if let Some(void) = self.void {
            decoded.values.update(|value| if value == void as f32 { f32::NAN } else { value });
        }
        self.measure(&mut decoded, progress)?;
        let place = self
            .transform
            .and_then(|transform| Place::new(self.system.unwrap_or_default(), transform, 0.5, decoded.size()));
        match place {
            Some(place) => place.onto(decoded, progress),
            None => Ok(decoded),
        }
    }
}

/// A world file gives the middle of the first pixel, in its own order.
fn of_world_file(text: &str) -> Option<Transform> {
    let numbers = text.split_whitespace().take(6).map(number).collect::<Option<Vec<_>>>()?;
    let [xx, yx, xy, yy, x, y] = numbers.try_into().ok()?;
    Some([x - (xx + xy) / 2.0, xx, xy, y - (yx + yy) / 2.0, yx, yy])
}

/// Where a file's samples lie.
pub struct Place {
    pub georef: Georef,
    /// What puts north at the top.
    orientation: Orientation,
    rotated: bool,
}

impl Place {
    /// A sample lies `offset` pixels from the raster coordinates that name it. None if the transform means nothing.
    pub fn new(system: Georef, transform: Transform, offset: f64, (columns, rows): (usize, usize)) -> Option<Self> {
        let [x, xx, xy, y, yx, yy] = transform;
        let corner = [x, y];
        let step = [xx.hypot(yx).copysign(xx), xy.hypot(yy).copysign(yy)];
        // Programs that know no place write the identity.
        let identity = corner == [0.0, 0.0] && step == [1.0, 1.0] && system.named_system().is_none();
        let sound = corner.iter().chain(&system.doubles).all(|value| value.is_finite())
            && step.iter().all(|step| step.is_normal());
        let mirrored = step[0] < 0.0;
        let flipped = step[1] > 0.0;
        let first = [if mirrored { columns - 1 } else { 0 }, if flipped { rows - 1 } else { 0 }];
        let origin = [0, 1].map(|axis| corner[axis] + (first[axis] as f64 + offset) * step[axis]);
        (sound && !identity).then(|| Self {
            georef: Georef { origin, step: step.map(f64::abs), ..system },
            orientation: Orientation { transposed: false, mirrored, flipped },
            rotated: xy != 0.0 || yx != 0.0,
        })
    }

    pub fn is_upright(&self) -> bool {
        !self.orientation.mirrored && !self.orientation.flipped
    }

    pub fn onto(self, decoded: Decoded, progress: &Progress) -> Result<Decoded> {
        let size = decoded.size();
        ensure!(
            self.is_upright() || size == decoded.values.size(),
            "it is not stored north up, so it cannot be read in part"
        );
        let values = decoded.values.oriented(self.orientation, progress)?;
        if !self.rotated {
            return Ok(Decoded { values, georef: Some(self.georef), ..decoded });
        }
        progress
            .note("the map is rotated against its coordinates; it opens as it is stored, without its georeferencing");
        let extent = self.georef.cell(size.1) * Grid::metric(size.0, size.1).last();
        Ok(Decoded { values, extent: Some(extent), ..decoded })
    }
}
