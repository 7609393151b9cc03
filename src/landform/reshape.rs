//! Changes to the grid itself. Every layer, channel and road goes along.

use crate::base::Progress;
use crate::terrain::{Beyond, Field, Grid, Orientation, Terrain, resample};
use crate::{choice, settings};
use anyhow::{Result, ensure};
use glam::{DAffine2, DMat2, DVec2, I64Vec2};

pub struct Reshaped {
    pub terrain: Terrain,
    /// From a place's old x and z to its new.
    pub moved: DAffine2,
}

impl Reshaped {
    fn new(
        old: &Terrain,
        grid: Grid,
        moved: DAffine2,
        remap: impl Fn(&Field, Beyond) -> Result<Field>,
    ) -> Result<Self> {
        Ok(Self { terrain: old.regridded(grid, remap, moved)?, moved })
    }
}

settings! {
    /// Resamples to another grid, keeping the shape. What is left out stays.
    pub struct Resize {
        columns: Option<usize> = None,
        rows: Option<usize> = None,
        width: Option<f64> = None,
        length: Option<f64> = None,
    }
}

impl Resize {
    pub fn run(&self, terrain: &Terrain, progress: &Progress) -> Result<Reshaped> {
        let old = terrain.grid();
        let (columns, rows) = (self.columns.unwrap_or(old.columns), self.rows.unwrap_or(old.rows));
        let asked =
            Grid { columns, rows, width: self.width.unwrap_or(old.width), length: self.length.unwrap_or(old.length) };
        let grid = asked.fitted(None)?;
        if grid != asked {
            progress.note(format!("{asked} is over the limit; the grid is {grid}"));
        }
        let remap = |field: &Field, _| resample(field, (grid.columns, grid.rows), progress);
        Reshaped::new(terrain, grid, DAffine2::from_scale(grid.extent() / old.extent()), remap)
    }
}

settings! {
    /// Keeps the vertices in a box. What is left out stays.
    pub struct Crop {
        /// The x of the box's west edge.
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        west: Option<f64> = None,
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        east: Option<f64> = None,
        /// The z of the box's north edge, which is less than that of its south edge.
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        north: Option<f64> = None,
        #[schemars(extend("x-unit" = "m", "x-unset" = "The edge"))]
        south: Option<f64> = None,
    }
}

impl Crop {
    pub fn run(&self, terrain: &Terrain, progress: &Progress) -> Result<Reshaped> {
        let low = DVec2::new(self.west.unwrap_or(f64::MIN), self.north.unwrap_or(f64::MIN));
        let kept =
            terrain.grid().within(low, DVec2::new(self.east.unwrap_or(f64::MAX), self.south.unwrap_or(f64::MAX)));
        ensure!(kept.columns() >= 2 && kept.rows() >= 2, "the box holds fewer than 2 × 2 vertices of the terrain");
        window(terrain, I64Vec2::new(kept.c0 as i64, kept.r0 as i64), (kept.columns(), kept.rows()), progress)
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
    pub fn run(&self, terrain: &Terrain, progress: &Progress) -> Result<Reshaped> {
        let grid = terrain.grid();
        let cells = |x: f64, z: f64| (DVec2::new(x, z) / grid.cell()).round().as_i64vec2();
        let (before, after) = (cells(self.west, self.north), cells(self.east, self.south));
        let added = (before + after).as_usizevec2();
        window(terrain, -before, (grid.columns + added.x, grid.rows + added.y), progress)
    }
}

/// The part of `size` that starts at the old column and row `corner`.
fn window(terrain: &Terrain, corner: I64Vec2, size: (usize, usize), progress: &Progress) -> Result<Reshaped> {
    let (old, metric) = (terrain.grid(), Grid::metric(size.0, size.1));
    let [width, length] = (metric.last() * old.cell()).to_array();
    let grid = Grid { width, length, ..metric }.checked()?;
    let remap = |field: &Field, beyond| field.window(corner, size, beyond, progress);
    Reshaped::new(
        terrain,
        grid,
        DAffine2::from_translation(grid.position(DVec2::ZERO) - old.position(corner.as_dvec2())),
        remap,
    )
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
    pub fn run(&self, terrain: &Terrain, progress: &Progress) -> Result<Reshaped> {
        oriented(
            terrain,
            Orientation { transposed: false, mirrored: self.axis == Axis::X, flipped: self.axis == Axis::Z },
            progress,
        )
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
    pub fn run(&self, terrain: &Terrain, progress: &Progress) -> Result<Reshaped> {
        ensure!(self.degrees % 90 == 0, "`degrees` must be a multiple of 90, not {}", self.degrees);
        let quarters = (self.degrees / 90).rem_euclid(4);
        oriented(
            terrain,
            Orientation { transposed: quarters % 2 == 1, mirrored: matches!(quarters, 1 | 2), flipped: quarters > 1 },
            progress,
        )
    }
}

fn oriented(terrain: &Terrain, orientation: Orientation, progress: &Progress) -> Result<Reshaped> {
    let (old, Orientation { transposed, mirrored, flipped }) = (*terrain.grid(), orientation);
    let turned = Grid { columns: old.rows, rows: old.columns, width: old.length, length: old.width };
    let signs = DVec2::from([mirrored, flipped].map(|reversed| if reversed { -1.0 } else { 1.0 }));
    let swap = if transposed { DMat2::from_cols(DVec2::Y, DVec2::X) } else { DMat2::IDENTITY };
    let moved = DAffine2::from_mat2(DMat2::from_diagonal(signs) * swap);
    Reshaped::new(terrain, if transposed { turned } else { old }, moved, |field, _| {
        field.oriented(orientation, progress)
    })
}
