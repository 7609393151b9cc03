//! A heightmap that is placed on the terrain.

use crate::base::{Progress, smoothstep};
use crate::formats::{Encoding, Import, Sample};
use crate::landform::Blend;
use crate::landform::polygon;
use crate::sculpt::fit_tip;
use crate::settings;
use crate::terrain::{Field, Grid, Raster, Rect};
use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2};

/// With no `feather`, the edge fades over this share of the shorter side.
const USUAL_FEATHER: f64 = 0.125;
/// A vertex that is this many metres outside the edge is on it, but for rounding.
const EDGE_SLACK: f64 = 1e-6;

settings! {
    /// Places a built-in form or a heightmap.
    pub struct Stamp {
        /// A built-in stamp's name, or the path of a heightmap. The project keeps a copy.
        #[schemars(extend("x-hidden" = true))]
        source: String = "mountain".into(),
        /// The x and z of its middle.
        #[schemars(inner(range(min = -1e12, max = 1e12)), extend("x-unit" = "m"))]
        at: [f64; 2] = [0.0; 2],
        /// Its width and length. A new stamp spans a third of the terrain.
        #[schemars(inner(range(min = 1e-3, max = 1e12)), extend("x-unit" = "m"))]
        size: [f64; 2] = [1000.0; 2],
        /// From its lowest point to its highest. A new stamp has its source's proportions.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-soft" = [-500, 2500], "x-unit" = "m"))]
        height: f64 = 100.0,
        /// Clockwise, seen from above.
        #[schemars(range(min = -360, max = 360), extend("x-soft" = [-180, 180], "x-unit" = "°"))]
        rotation: f64 = 0.0,
        /// Swaps its east and west.
        mirror: bool = false,
        blend: Blend = Blend::Add,
        /// The height of a file's lowest point, or a built-in stamp's border. By default it is 0 with `add`, and
        /// otherwise the ground's at its middle.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-unit" = "m", "format" = "height"))]
        base: Option<f64> = None,
        /// The distance inside its edge over which it fades. The default is an eighth of its shorter side.
        #[schemars(range(min = 0, max = 1e9), extend("x-soft" = [0, 1000], "x-unit" = "m"))]
        feather: Option<f64> = None,
        /// The heights of its file's black and white, as for `open`.
        #[schemars(inner(range(min = -1e9, max = 1e9)), extend("x-hidden" = true))]
        range: Option<[f64; 2]> = None,
        /// The distance between its file's samples.
        #[schemars(range(min = 1e-6, max = 1e7), extend("x-hidden" = true))]
        cell: Option<f64> = None,
        /// The columns and rows of a RAW file.
        #[schemars(extend("x-hidden" = true))]
        grid: Option<[usize; 2]> = None,
        /// The sample type of a RAW file.
        #[schemars(extend("x-hidden" = true))]
        sample: Option<Sample> = None,
        /// How a colour picture holds heights.
        #[schemars(extend("x-hidden" = true))]
        encoding: Option<Encoding> = None,
        /// Multiplies its file's heights.
        #[schemars(range(min = -1e6, max = 1e6), extend("x-hidden" = true))]
        height_scale: Option<f64> = None,
        /// Swaps its file's north and south.
        #[schemars(extend("x-hidden" = true))]
        flip: bool = false,
        /// Joins its file with the other tiles in its folder.
        #[schemars(extend("x-hidden" = true))]
        tile_set: bool = false,
    }
}

impl Stamp {
    /// Its heightmap's key among its layer's images. No file has this path.
    pub const IMAGE: &str = "";

    /// The fields that [`Stamp::import`] reads.
    pub const SOURCE_FIELDS: [&str; 9] =
        ["source", "range", "cell", "grid", "sample", "encoding", "height_scale", "flip", "tile_set"];

    /// How its source is read.
    pub fn import(&self) -> Import {
        let Self { range, cell, grid, sample, encoding, height_scale, flip, tile_set, .. } = *self;
        Import {
            path: self.source.clone().into(),
            range,
            cell,
            grid,
            sample,
            encoding,
            height_scale,
            flip,
            tile_set,
            ..Import::default()
        }
    }

    /// The same, with the source that `import` reads.
    pub fn reading(&self, import: &Import) -> Self {
        let Import { range, cell, grid, sample, encoding, height_scale, flip, tile_set, .. } = *import;
        let source = import.path.to_string_lossy().into();
        Self { source, range, cell, grid, sample, encoding, height_scale, flip, tile_set, ..self.clone() }
    }

    /// From its own axes to the terrain's.
    pub fn turn(&self) -> DMat2 {
        DMat2::from_angle(self.rotation.to_radians())
    }

    /// The x and z of a place on it, which runs from -1 to 1 along each of its own axes.
    pub fn place(&self, own: DVec2) -> DVec2 {
        DVec2::from(self.at) + self.turn() * (own * DVec2::from(self.size) / 2.0)
    }

    pub fn corners(&self) -> [[f64; 2]; 4] {
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|corner| self.place(corner.into()).into())
    }

    /// After `moved` has taken each place to a new x and z. A stretch that would shear it only turns it.
    pub(super) fn moved(&self, moved: DAffine2) -> Self {
        let axes = moved.matrix2 * self.turn();
        let size = DVec2::from(self.size) * DVec2::new(axes.x_axis.length(), axes.y_axis.length());
        let is_mirrored = axes.determinant() < 0.0;
        let east = if is_mirrored { -axes.x_axis } else { axes.x_axis };
        Self {
            at: moved.transform_point2(self.at.into()).into(),
            size: size.into(),
            rotation: east.to_angle().to_degrees(),
            mirror: self.mirror != is_mirrored,
            ..self.clone()
        }
    }

    pub(super) fn footprint(&self, grid: &Grid) -> Rect {
        polygon::footprint(grid, &self.corners(), EDGE_SLACK)
    }

    /// Its heightmap, about as fine as `grid`.
    pub(super) fn tip(&self, grid: &Grid, image: &Field) -> Result<Raster> {
        fit_tip(image, DVec2::from(self.size) / grid.cell().min_element())
    }

    /// Its heights over `base`, and its coverage, in `area`.
    pub(super) fn draw(&self, grid: &Grid, tip: &Raster, area: Rect, progress: &Progress) -> Result<(Field, Field)> {
        let size = DVec2::from(self.size);
        let last = Grid::metric(tip.columns, tip.rows).last();
        let scale = last / size * DVec2::new(if self.mirror { -1.0 } else { 1.0 }, 1.0);
        let back = self.turn().transpose();
        let own = |at: DVec2| back * (at - DVec2::from(self.at));
        let feather = self.feather.unwrap_or(USUAL_FEATHER * size.min_element()) as f32;
        let (base, height) = (self.base.unwrap_or(0.0) as f32, self.height as f32);
        let tiles: Vec<_> = self.footprint(grid).clip(area).tiles().collect();
        let (mut heights, mut coverage) = (grid.zeros(), grid.zeros());
        heights.refill(&tiles, progress, |rect, out| {
            grid.positions(rect).enumerate().for_each(|(index, at)| {
                let sample = (own(at) * scale + last / 2.0).as_vec2();
                out[index] = base + height * tip.bilinear(sample.x, sample.y);
            });
        })?;
        coverage.refill(&tiles, progress, |rect, out| {
            grid.positions(rect).enumerate().for_each(|(index, at)| {
                let inward = (size / 2.0 + EDGE_SLACK - own(at).abs()).as_vec2();
                out[index] = smoothstep(0.0, feather, inward.x) * smoothstep(0.0, feather, inward.y);
            });
        })?;
        Ok((heights, coverage))
    }
}
