//! Changes to the grid itself.

use crate::base::Progress;
use crate::terrain::{Beyond, Field, Grid, Orientation, resample, resample_spaced};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::{DAffine2, DMat2, DVec2, I64Vec2};

/// How to take all that lies on one grid to another.
pub struct Regrid {
    pub grid: Grid,
    /// From a place's old x and z to its new.
    pub moved: DAffine2,
    mapping: Mapping,
}

enum Mapping {
    Resample,
    /// The part that starts at this old column and row.
    Window(I64Vec2),
    /// The same between vertices, with this many old cells to a new one.
    Between {
        corner: DVec2,
        step: DVec2,
    },
    Orient(Orientation),
}

impl Regrid {
    pub fn resampling(old: &Grid, grid: Grid) -> Self {
        Self { grid, moved: DAffine2::from_scale(grid.extent() / old.extent()), mapping: Mapping::Resample }
    }

    pub fn field(&self, field: &Field, beyond: Beyond, progress: &Progress) -> Result<Field> {
        match self.mapping {
            Mapping::Resample => resample(field, self.grid.size(), progress),
            Mapping::Window(corner) => field.window(corner, self.grid.size(), beyond, progress),
            Mapping::Between { corner, step } => resample_spaced(field, self.grid.size(), corner, step, progress),
            Mapping::Orient(orientation) => field.oriented(orientation, progress),
        }
    }
}

settings! {
    /// Resamples to another grid, keeping the shape. What is left out stays.
    pub struct Resize {
        /// The vertices from west to east. A grid of over 65,537 a side shrinks in proportion.
        columns: Option<usize> = None,
        /// The vertices from north to south.
        rows: Option<usize> = None,
        /// The metres from west to east. The ground is stretched to it.
        width: Option<f64> = None,
        /// The metres from north to south. The ground is stretched to it.
        length: Option<f64> = None,
    }
}

impl Resize {
    pub fn plan(&self, old: &Grid, progress: &Progress) -> Result<Regrid> {
        let (columns, rows) = (self.columns.unwrap_or(old.columns), self.rows.unwrap_or(old.rows));
        let asked =
            Grid { columns, rows, width: self.width.unwrap_or(old.width), length: self.length.unwrap_or(old.length) };
        let grid = asked.fitted(None)?;
        if grid != asked {
            progress.note(format!("{asked} is over the limit; the grid is {grid}"));
        }
        Ok(Regrid::resampling(old, grid))
    }
}

settings! {
    /// Keeps the ground in a box. What is left out stays.
    pub struct Crop {
        /// The x of the box's west edge.
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        west: Option<f64> = None,
        /// The x of the box's east edge.
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        east: Option<f64> = None,
        /// The z of the box's north edge, which is less than that of its south edge.
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        north: Option<f64> = None,
        /// The z of the box's south edge.
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        south: Option<f64> = None,
        /// Shrinks the box to the vertices in it, so that no height is resampled.
        snap: bool = false,
    }
}

impl Crop {
    /// The x and z of its north-west and south-east corners, on the terrain.
    pub fn corners(&self, grid: &Grid) -> [DVec2; 2] {
        let low = DVec2::new(self.west.unwrap_or(f64::MIN), self.north.unwrap_or(f64::MIN));
        [low, DVec2::new(self.east.unwrap_or(f64::MAX), self.south.unwrap_or(f64::MAX))].map(|at| grid.nearest(at))
    }

    pub fn plan(&self, old: &Grid) -> Result<Regrid> {
        let [low, high] = self.corners(old);
        let kept = old.within(low, high);
        ensure!(kept.columns() >= 2 && kept.rows() >= 2, "the box holds fewer than 2 × 2 vertices of the terrain");
        let is_on_a_vertex = |at: DVec2| old.vertex(at).abs_diff_eq(old.vertex(at).round(), 1e-6);
        if self.snap || (is_on_a_vertex(low) && is_on_a_vertex(high)) {
            return window(old, I64Vec2::new(kept.c0 as i64, kept.r0 as i64), (kept.columns(), kept.rows()));
        }
        let (extent, cells) = (high - low, ((high - low) / old.cell() - 1e-6).ceil().as_usizevec2());
        let grid = Grid { columns: cells.x + 1, rows: cells.y + 1, width: extent.x, length: extent.y }.checked()?;
        let mapping = Mapping::Between { corner: old.vertex(low), step: grid.cell() / old.cell() };
        Ok(Regrid { grid, moved: DAffine2::from_translation(-low.midpoint(high)), mapping })
    }
}

settings! {
    /// Adds ground on each side, in metres, that continues smoothly from the edge.
    pub struct Extend {
        #[schemars(range(min = 0, max = 1e8), extend("x-soft" = [0, 2000], "x-unit" = "m"))]
        west: f64 = 0.0,
        #[schemars(range(min = 0, max = 1e8), extend("x-soft" = [0, 2000], "x-unit" = "m"))]
        east: f64 = 0.0,
        #[schemars(range(min = 0, max = 1e8), extend("x-soft" = [0, 2000], "x-unit" = "m"))]
        north: f64 = 0.0,
        #[schemars(range(min = 0, max = 1e8), extend("x-soft" = [0, 2000], "x-unit" = "m"))]
        south: f64 = 0.0,
    }
}

impl Extend {
    pub fn plan(&self, old: &Grid) -> Result<Regrid> {
        let cells = |x: f64, z: f64| (DVec2::new(x, z) / old.cell()).round().as_i64vec2();
        let (before, after) = (cells(self.west, self.north), cells(self.east, self.south));
        let added = (before + after).as_usizevec2();
        window(old, -before, (old.columns + added.x, old.rows + added.y))
    }
}

/// The part of `size` that starts at the old column and row `corner`.
fn window(old: &Grid, corner: I64Vec2, size: (usize, usize)) -> Result<Regrid> {
    let metric = Grid::metric(size.0, size.1);
    let [width, length] = (metric.last() * old.cell()).to_array();
    let grid = Grid { width, length, ..metric }.checked()?;
    let moved = DAffine2::from_translation(grid.position(DVec2::ZERO) - old.position(corner.as_dvec2()));
    Ok(Regrid { grid, moved, mapping: Mapping::Window(corner) })
}

choice! {
    pub enum Axis {
        /// East and west change places.
        X,
        /// North and south change places.
        Z,
    }
}

settings! {
    /// Mirrors the terrain.
    pub struct Flip {
        axis: Axis = Axis::X,
    }
}

impl Flip {
    pub fn plan(&self, old: &Grid) -> Result<Regrid> {
        Ok(oriented(
            *old,
            Orientation { transposed: false, mirrored: self.axis == Axis::X, flipped: self.axis == Axis::Z },
        ))
    }
}

settings! {
    /// Turns the terrain clockwise, seen from above.
    pub struct Rotate {
        /// A multiple of 90.
        degrees: i32 = 90,
    }
}

impl Rotate {
    pub fn plan(&self, old: &Grid) -> Result<Regrid> {
        ensure!(self.degrees % 90 == 0, "`degrees` must be a multiple of 90, not {}", self.degrees);
        let quarters = (self.degrees / 90).rem_euclid(4);
        Ok(oriented(
            *old,
            Orientation { transposed: quarters % 2 == 1, mirrored: matches!(quarters, 1 | 2), flipped: quarters > 1 },
        ))
    }
}

fn oriented(old: Grid, orientation: Orientation) -> Regrid {
    let Orientation { transposed, mirrored, flipped } = orientation;
    let turned = Grid { columns: old.rows, rows: old.columns, width: old.length, length: old.width };
    let signs = DVec2::from([mirrored, flipped].map(|reversed| if reversed { -1.0 } else { 1.0 }));
    let swap = if transposed { DMat2::from_cols(DVec2::Y, DVec2::X) } else { DMat2::IDENTITY };
    let moved = DAffine2::from_mat2(DMat2::from_diagonal(signs) * swap);
    Regrid { grid: if transposed { turned } else { old }, moved, mapping: Mapping::Orient(orientation) }
}
