//! The pyramid of grids, and how values and noise are put on one of them.

use super::job::Job;
use crate::base::{hash, smoothstep, unit, vectorised};
use crate::landform::drainage::NEIGHBOURS;
use crate::landform::noise::turned;
use crate::terrain::{Field, Grid, Raster, Rect, Resampling};
use anyhow::Result;
use glam::{DVec2, Vec2};

/// Cells along a square terrain's first level. A power of two, so that the usual grids are levels.
const FIRST_CELLS: f64 = 16.0;
/// An oblong terrain starts finer if it would have fewer cells than this across its size.
const FEWEST_CELLS: f64 = 11.0;
/// A level within this factor of the grid becomes the grid, which spares one that would add next to nothing.
const NEAR_ENOUGH: f64 = 1.25;
/// Deep enough for the largest grid. Only absurdly oblong cells would ask for more.
const DEEPEST: usize = 13;
/// The guide's cells are this many times finer than the first level's.
const GUIDE_FINENESS: f64 = 4.0;
/// A warp dies out over this many cells towards the border, where there is nothing to pull in.
const WARP_MARGIN: f32 = 6.0;
/// In cells: long enough to bend a river of the level before, not to crinkle it.
const BEND_WAVELENGTH: f32 = 8.0;
/// In cells: about the spacing of the gullies that a level starts.
const BUMP_WAVELENGTH: f32 = 3.3;
/// In cells: the outcrops of a level, a few gullies wide.
const OUTCROP_WAVELENGTH: f32 = 5.0;
/// In cells: wide enough to even out the places where detail passes through zero.
const DETAIL_BLUR: f64 = 2.0;

/// What a noise is for. Each has a seed of its own.
#[derive(Clone, Copy)]
pub enum Salt {
    BendEast = 1,
    BendSouth = 2,
    Bumps = 4,
    Outcrops = 5,
    Meanders = 6,
    BroadSoil = 100,
    FineSoil = 101,
    LobesEast = 102,
    LobesSouth = 103,
    Folds = 104,
    Spacing = 105,
    Beds = 106,
    Lenses = 107,
    Patches = 108,
    Hummocks = 109,
    Banks = 110,
}

impl Salt {
    pub fn of(self, seed: u32) -> u32 {
        hash(seed, self as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Level {
    pub columns: usize,
    pub rows: usize,
    /// It may be a window of a larger level: that one's columns and rows, and where this lies in it.
    pub whole: (usize, usize),
    pub window: Rect,
    /// How many levels come before it.
    pub depth: usize,
    pub cell: Vec2,
    /// The side of a square as large as a cell.
    pub side: f32,
    /// The side that cells have at this depth where the grid does not decide it. Noise goes by this.
    pub pitch: f32,
    /// To each of [`NEIGHBOURS`].
    pub distances: [f32; 8],
    pub seed: u32,
}

impl Level {
    /// From the coarsest to the job's own grid.
    pub fn pyramid(job: &Job) -> Vec<Self> {
        let mut levels = Vec::new();
        let mut pitch = first_pitch(job);
        loop {
            let depth = levels.len();
            let square = square_cells(job.grid, pitch);
            let fit =
                |cells: f64, most: f64| if depth >= DEEPEST || cells * NEAR_ENOUGH >= most { most } else { cells };
            let cells = DVec2::new(fit(square.x, job.grid.last().x), fit(square.y, job.grid.last().y));
            levels.push(Self::new(job, cells, depth, pitch));
            if cells == job.grid.last() {
                return levels;
            }
            pitch /= 2.0;
        }
    }

    /// The level on which the sketch's large shapes are read, whatever the grid.
    pub fn of_guide(job: &Job) -> Self {
        let pitch = first_pitch(job) / GUIDE_FINENESS;
        Self::new(job, square_cells(job.grid, pitch), 0, pitch)
    }

    fn new(job: &Job, cells: DVec2, depth: usize, pitch: f64) -> Self {
        let cell = job.grid.extent() / cells;
        let (columns, rows) = (cells.x as usize + 1, cells.y as usize + 1);
        Self {
            columns,
            rows,
            whole: (columns, rows),
            window: Rect::sized(columns, rows),
            depth,
            cell: cell.as_vec2(),
            side: cell.element_product().sqrt() as f32,
            pitch: pitch as f32,
            distances: NEIGHBOURS.map(|(dc, dr)| (cell * DVec2::new(dc as f64, dr as f64)).length() as f32),
            seed: hash(job.seed, depth as u32),
        }
    }

    /// The same level, on another grid of about its size.
    pub fn on(&self, job: &Job, grid: &Grid) -> Self {
        Self::new(job, grid.last(), self.depth, self.pitch.into())
    }

    /// As much of `window` as lies on it. Noise stays where it is on the whole.
    pub fn part(&self, window: Rect) -> Self {
        let window = window.clip(self.window);
        Self { columns: window.columns(), rows: window.rows(), window, ..*self }
    }

    /// How a field of this size is read in its window.
    pub fn reading(&self, size: (usize, usize)) -> Resampling {
        Resampling::new(size, self.whole, self.window)
    }

    /// A raster of its window, as a field of the whole.
    pub fn placed(&self, raster: &Raster) -> Result<Field> {
        Field::placed(self.whole, raster, self.window, self.window)
    }

    pub fn vertices(&self) -> usize {
        self.columns * self.rows
    }

    pub fn filled(&self, value: f32) -> Raster {
        Raster::filled(self.columns, self.rows, value)
    }

    /// Asks `value` for each vertex by its number.
    pub fn each(&self, value: impl Fn(usize) -> f32 + Sync) -> Raster {
        Raster::from_fn(self.columns, self.rows, |c, r| value(r * self.columns + c))
    }

    /// A raster of another level, on this one.
    pub fn resampled(&self, raster: &Raster) -> Result<Raster> {
        raster.resampled((self.columns, self.rows))
    }

    /// `sigma` is in metres.
    pub fn blurred(&self, raster: &Raster, sigma: f32) -> Result<Raster> {
        raster.blurred((sigma / self.cell).as_dvec2())
    }

    /// The bilinear value of another level's raster at a column and row of this one.
    #[inline(always)]
    pub fn sample(&self, raster: &Raster, column: f32, row: f32) -> f32 {
        let across = (raster.columns - 1) as f32 / (self.columns - 1) as f32;
        let down = (raster.rows - 1) as f32 / (self.rows - 1) as f32;
        raster.bilinear(column * across, row * down)
    }

    /// The same, where that raster is of the whole terrain and this is a window.
    #[inline(always)]
    pub fn sample_whole(&self, raster: &Raster, column: usize, row: usize) -> f32 {
        let across = (raster.columns - 1) as f32 / (self.whole.0 - 1) as f32;
        let down = (raster.rows - 1) as f32 / (self.whole.1 - 1) as f32;
        raster.bilinear((self.window.c0 + column) as f32 * across, (self.window.r0 + row) as f32 * down)
    }

    /// The height of the detail that `sketch` has and the `coarser` level's sketch lacks.
    pub fn detail(&self, sketch: &Raster, coarser: &Field) -> Result<Raster> {
        let mut detail = self.reading(coarser.size()).raster(coarser);
        update(&mut detail, |vertex, smooth| (sketch.values[vertex] - smooth).abs());
        detail.blurred(DVec2::splat(DETAIL_BLUR))
    }

    /// `wavelength` is in metres.
    pub fn noise(&self, wavelength: f32, seed: u32) -> Noise {
        Noise {
            corner: (self.window.c0, self.window.r0),
            step: self.cell / wavelength,
            shift: Vec2::new(unit(seed), unit(hash(seed, 0))),
            seed,
        }
    }

    /// The level's own variation in the rock.
    pub fn outcrops(&self) -> Noise {
        self.noise(OUTCROP_WAVELENGTH * self.pitch, Salt::Outcrops.of(self.seed))
    }

    /// Unevenness of about ±1. On a perfectly smooth hill, streams would run side by side and never join.
    pub fn bumps(&self) -> Raster {
        let noise = self.noise(BUMP_WAVELENGTH * self.pitch, Salt::Bumps.of(self.seed));
        self.tabulated(
            #[inline(always)]
            |c, r| self.grain(c, r) + 2.0 * noise.at(c, r),
        )
    }

    /// 32 random bits for a vertex.
    #[inline(always)]
    pub fn dice(&self, column: usize, row: usize) -> u32 {
        hash(hash(self.seed, (self.window.r0 + row) as u32), (self.window.c0 + column) as u32)
    }

    #[inline(always)]
    fn grain(&self, column: usize, row: usize) -> f32 {
        unit(self.dice(column, row)) - 0.5
    }

    /// Asks `value` for each column and row, with vector instructions.
    pub fn tabulated(&self, value: impl Fn(usize, usize) -> f32 + Sync) -> Raster {
        let mut raster = self.filled(0.0);
        each_row(
            &mut raster,
            #[inline(always)]
            |r, row| {
                for (c, out) in row.iter_mut().enumerate() {
                    *out = value(c, r);
                }
            },
        );
        raster
    }

    /// Bends what the level before left by up to about half of `cells`, so that no river stays on the grid's lines.
    pub fn bend(&self, cells: f32) -> Warp {
        let seeds = [Salt::BendEast, Salt::BendSouth].map(|salt| salt.of(self.seed));
        self.warp(cells * self.pitch, BEND_WAVELENGTH * self.pitch, seeds)
    }

    /// Moves each place by up to about half of `metres`.
    pub fn warp(&self, metres: f32, wavelength: f32, seeds: [u32; 2]) -> Warp {
        let [east, south] = seeds.map(|seed| self.noise(wavelength, seed));
        let cells = metres / self.cell;
        Warp {
            level: *self,
            columns: self.tabulated(
                #[inline(always)]
                |c, r| moved(c, self.columns, cells.x * east.at(c, r)),
            ),
            rows: self.tabulated(
                #[inline(always)]
                |c, r| moved(r, self.rows, cells.y * south.at(c, r)),
            ),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Noise {
    corner: (usize, usize),
    step: Vec2,
    shift: Vec2,
    seed: u32,
}

impl Noise {
    /// From about -0.7 to 0.7.
    #[inline(always)]
    pub fn at(&self, column: usize, row: usize) -> f32 {
        let x = (self.corner.0 + column) as i32 as f32 * self.step.x;
        let z = (self.corner.1 + row) as i32 as f32 * self.step.y;
        turned(x, z, self.shift, self.seed)
    }
}

/// For each vertex of a level, the place that it takes its value from.
pub struct Warp {
    level: Level,
    columns: Raster,
    rows: Raster,
}

impl Warp {
    /// `raster` may be of any level.
    #[inline(always)]
    pub fn sample(&self, raster: &Raster, vertex: usize) -> f32 {
        self.level.sample(raster, self.columns.values[vertex], self.rows.values[vertex])
    }
}

/// Replaces each value by what `change` makes of its vertex's number and of it.
pub fn update(raster: &mut Raster, change: impl Fn(usize, f32) -> f32 + Sync) {
    let columns = raster.columns;
    raster.each_row(|r, row| {
        for (vertex, value) in (r * columns..).zip(row) {
            *value = change(vertex, *value);
        }
    });
}

/// [`Raster::each_row`] with vector instructions. Mark `work` `#[inline(always)]`.
pub fn each_row(raster: &mut Raster, work: impl Fn(usize, &mut [f32]) + Sync) {
    raster.each_row(|r, row| {
        vectorised(
            #[inline(always)]
            || work(r, row),
        )
    });
}

#[inline(always)]
fn moved(index: usize, count: usize, by: f32) -> f32 {
    let inset = index.min(count - 1 - index) as i32 as f32;
    index as i32 as f32 + by * smoothstep(0.0, WARP_MARGIN, inset)
}

fn first_pitch(job: &Job) -> f64 {
    let mut pitch = job.grid.extent().max_element() / FIRST_CELLS;
    while pitch > f64::from(job.size) / FEWEST_CELLS {
        pitch /= 2.0;
    }
    pitch
}

fn square_cells(grid: &Grid, pitch: f64) -> DVec2 {
    (grid.extent() / pitch).round().max(DVec2::ONE)
}
