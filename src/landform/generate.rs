//! Generators. Each is a function of position in metres, so a seed gives one landscape at any resolution.

use super::noise::{self, Octaves, Points};
use super::{Frame, midpoint};
use crate::base::{Progress, fold, greater, hash, lerp, lesser, smoothstep, unit, vectorised};
use crate::terrain::{Field, Grid, MAX_HEIGHT, Raster, Rect, Row, TILE, Tile};
use crate::{choice, settings};
use anyhow::Result;
use glam::{DAffine2, DVec2};

choice! {
    pub enum Generator {
        /// Ranges with foothills and wide valleys.
        Mountains,
        /// Low, rounded country.
        Hills,
        /// A plateau cut by stepped gorges.
        Canyon,
        /// Wind-built sand.
        Dunes,
        /// Land that falls to the sea on every side.
        Island,
        /// Fractal gradient noise.
        Fbm,
        /// Noise with sharp crests.
        Ridged,
        /// Noise with rounded tops and creased hollows.
        Billow,
        /// Basins with ridges between.
        Cellular,
        /// Fault formation.
        Fault,
        /// Midpoint displacement.
        Midpoint,
    }
}

choice! {
    /// How new heights meet the ground.
    pub enum Blend {
        Replace,
        Add,
        Min,
        Max,
    }
}

impl Blend {
    #[inline(always)]
    pub fn apply(self, ground: f32, new: f32) -> f32 {
        match self {
            Self::Replace => new,
            Self::Add => ground + new,
            Self::Min => lesser(ground, new),
            Self::Max => greater(ground, new),
        }
    }
}

settings! {
    /// Makes a landscape from a seed.
    #[schemars(extend("required" = ["method"], "x-switch" = "method"))]
    pub struct Generate {
        method: Generator = Generator::Mountains,
        /// A seed gives the same landscape at any resolution.
        seed: u64 = 1,
        /// From the lowest point, at zero, to the highest. By default it suits the terrain's extent.
        #[schemars(range(min = -1e5, max = 1e5), extend("x-soft" = [1, 9000], "x-unit" = "m"))]
        height: Option<f64> = None,
        /// The size of the largest forms. By default it suits the terrain's extent.
        #[schemars(range(min = 1e-3, max = 1e9), extend("x-soft" = [10, 50000], "x-unit" = "m"))]
        wavelength: Option<f64> = None,
        /// Levels of detail, each half the size of the last.
        #[schemars(range(min = 1, max = 24), extend("x-soft" = [1, 16]))]
        octaves: u32 = 10,
        /// Each level's height as a share of the last.
        #[schemars(range(min = 0, max = 1), extend("x-soft" = [0.3, 0.7]))]
        roughness: f64 = 0.48,
        /// How much the forms are bent, in wavelengths.
        #[schemars(range(min = 0, max = 4), extend("x-soft" = [0, 1]))]
        warp: f64 = 0.0,
        blend: Blend = Blend::Replace,
    }
}

/// Vertices a side of the trial grid that finds a landscape's lowest and highest points.
const PROBE: usize = 2 * TILE;
/// The share of the height kept free at each end for extremes that the trial missed.
const HEADROOM: f32 = 0.01;
/// In wavelengths. Ground that was added beyond this repeats its edge, since noise there would be only rounding.
const FARTHEST: f64 = 1e5;
const FAULTS_AN_OCTAVE: u32 = 48;

impl Generate {
    pub fn height_on(&self, grid: &Grid) -> f64 {
        let share = match self.method {
            Generator::Hills => 0.06,
            Generator::Dunes => 0.022,
            Generator::Canyon => 0.07,
            Generator::Mountains => 0.16,
            _ => 0.125,
        };
        self.height.unwrap_or((grid.extent().max_element() * share).min(9000.0))
    }

    /// The lowest and highest that it makes.
    pub fn range_on(&self, grid: &Grid) -> [f64; 2] {
        let height = self.height_on(grid);
        [height.min(0.0), height.max(0.0)]
    }

    pub fn wavelength_on(&self, grid: &Grid) -> f64 {
        let share = match self.method {
            Generator::Dunes => 0.14,
            Generator::Hills | Generator::Cellular => 0.22,
            Generator::Island => 0.33,
            _ => 0.5,
        };
        self.wavelength.unwrap_or(grid.extent().max_element() * share)
    }

    /// The generated heights, blended with `ground`.
    pub fn run(&self, grid: &Grid, ground: &Field, progress: &Progress) -> Result<Field> {
        self.run_in(&Frame::of(grid), grid, grid.all(), ground, progress)
    }

    /// The part in `area` of `grid` of the landscape that fills `frame`.
    pub fn run_in(&self, frame: &Frame, grid: &Grid, area: Rect, ground: &Field, progress: &Progress) -> Result<Field> {
        Field::require_memory(area.columns(), area.rows())?;
        let whole = frame.grid_like(grid);
        let shape = Shape::new(self, &whole, progress)?;
        let trial = Grid { columns: PROBE, rows: PROBE, ..whole };
        let span = shape
            .field(
                &trial,
                trial.all(),
                DAffine2::IDENTITY,
                progress,
                #[inline(always)]
                |_, _, _| (),
            )?
            .span();
        let scale = (1.0 - 2.0 * HEADROOM) / span.size().max(1e-6);
        let (height, blend) = (self.height_on(&whole) as f32, self.blend);
        shape.field(
            grid,
            area,
            frame.back(),
            progress,
            #[inline(always)]
            |c0, r, row| {
                for value in row.iter_mut() {
                    let share = HEADROOM + (*value - span.low) * scale;
                    let inside = lesser(greater(share, HEADROOM), 1.0 - HEADROOM);
                    *value = height * (inside + (share - inside) * HEADROOM / (HEADROOM + (share - inside).abs()));
                }
                if blend != Blend::Replace {
                    let ground = ground.tile_of(c0, r).row(r);
                    for c in 0..TILE {
                        row[c] = lesser(greater(blend.apply(ground[c], row[c]), -MAX_HEIGHT), MAX_HEIGHT);
                    }
                }
            },
        )
    }
}

/// A landscape before it is scaled to its height.
struct Shape {
    method: Generator,
    octaves: Octaves,
    warp: f32,
    wavelength: f64,
    /// Half of the terrain's extent, in wavelengths.
    reach: [f32; 2],
    /// Each fault's direction, already divided by its width, its offset and its throw.
    faults: Vec<[f32; 4]>,
    lattice: Option<(Raster, f32)>,
}

impl Shape {
    fn new(settings: &Generate, grid: &Grid, progress: &Progress) -> Result<Self> {
        let extent = grid.extent().max_element();
        let wavelength = settings.wavelength_on(grid).max(extent * 1e-5);
        // Past this many octaves an `f32` cannot tell one lattice cell from the next.
        let count = settings.octaves.min((20.0 - (extent / wavelength).log2()).max(1.0) as u32);
        let octaves = Octaves { count, gain: settings.roughness as f32, seed: fold(settings.seed) };
        let reach = (grid.extent() / 2.0 / wavelength).as_vec2();
        let fault = |index: u32| {
            let random = |salt: u32| unit(hash(hash(octaves.seed, index), salt));
            let (sin, cos) = (random(0) * std::f32::consts::TAU).sin_cos();
            let through = (2.0 * random(1) - 1.0) * reach.x * cos + (2.0 * random(2) - 1.0) * reach.y * sin;
            // Later faults are lower and crisper, as if the older had weathered.
            let age = index as f32 / FAULTS_AN_OCTAVE as f32;
            let sharpness = 8.0 * 1.5_f32.powf(age);
            [cos * sharpness, sin * sharpness, -through * sharpness, (1.25 * octaves.gain).powf(age)]
        };
        let faults = if settings.method == Generator::Fault { count * FAULTS_AN_OCTAVE } else { 0 };
        let lattice = (settings.method == Generator::Midpoint)
            .then(|| midpoint::lattice(grid, wavelength, octaves, progress))
            .transpose()?
            .map(|(lattice, spacing)| (lattice, (wavelength / spacing) as f32));
        let (method, warp, faults) = (settings.method, settings.warp as f32, (0..faults).map(fault).collect());
        Ok(Self { method, octaves, warp, wavelength, reach: reach.into(), faults, lattice })
    }

    /// `finish` gets the first column, the row number and the values of each row of each tile. `back` takes a
    /// place to the landscape's own x and z, and keeps to the axes or swaps them.
    fn field(
        &self,
        grid: &Grid,
        area: Rect,
        back: DAffine2,
        progress: &Progress,
        finish: impl Fn(usize, usize, &mut Row) + Sync,
    ) -> Result<Field> {
        let is_turned = back.matrix2.x_axis.x == 0.0;
        Field::from_tiles(grid.size(), area, progress, |rect| {
            let place = |c: usize, r: usize| {
                let place = back.transform_point2(grid.position(DVec2::new(c as f64, r as f64))) / self.wavelength;
                let place = place.clamp(DVec2::splat(-FARTHEST), DVec2::splat(FARTHEST)).as_vec2();
                if is_turned { [place.y, place.x] } else { place.into() }
            };
            let x = std::array::from_fn(|c| place((rect.c0 + c).min(rect.c1), 0)[0]);
            let z: Row = std::array::from_fn(|r| place(0, (rect.r0 + r).min(rect.r1))[1]);
            let points =
                |r: usize| if is_turned { Points { x: [z[r]; TILE], z: x } } else { Points { x, z: [z[r]; TILE] } };
            vectorised(
                #[inline(always)]
                || {
                    let whole = if self.method == Generator::Fbm && self.warp == 0.0 && !is_turned {
                        Some(noise::upright_fbm_tile(&x, &z, self.octaves))
                    } else {
                        None
                    };
                    Tile::build(
                        rect.columns(),
                        rect.rows(),
                        #[inline(always)]
                        |r, row| {
                            *row = whole.as_ref().map_or_else(|| self.row(points(r)), |whole| whole[r]);
                            finish(rect.c0, rect.r0 + r, row);
                        },
                    )
                },
            )
        })
    }

    #[inline(never)]
    fn row(&self, at: Points) -> Row {
        vectorised(
            #[inline(always)]
            || self.shape(at.warped(self.warp, self.octaves.seed)),
        )
    }

    #[inline(always)]
    fn shape(&self, at: Points) -> Row {
        let octaves = self.octaves;
        let few = |count: u32, salt: u32| Octaves { count, gain: 0.5, seed: hash(octaves.seed, salt) };
        let mut out = [0.0; TILE];
        match self.method {
            Generator::Fbm => out = at.upright_fbm(octaves),
            Generator::Ridged => out = at.ridged(octaves),
            Generator::Billow => {
                out = at.sum(
                    octaves,
                    #[inline(always)]
                    |x, z, seed, _| noise::gradient(x, z, seed).abs(),
                )
            }
            Generator::Cellular => {
                out = at.sum(
                    Octaves { gain: 0.7 * octaves.gain, ..octaves },
                    #[inline(always)]
                    |x, z, seed, _| noise::cellular(x, z, seed),
                )
            }
            Generator::Hills => {
                out = at.warped(0.25, octaves.seed).fbm(Octaves { gain: 0.8 * octaves.gain, ..octaves })
            }
            Generator::Mountains | Generator::Island => {
                let bent = at.warped(0.22, octaves.seed);
                let (crests, massif) = (bent.ridged(octaves), bent.scaled(0.8).fbm(few(3, 1)));
                let coast = if self.method == Generator::Island { bent.scaled(1.3).fbm(few(7, 2)) } else { out };
                for c in 0..TILE {
                    let uplift = smoothstep(-0.45, 0.35, massif[c]);
                    out[c] = crests[c] * (0.2 + 0.8 * uplift) + 0.35 * uplift;
                    if self.method == Generator::Island {
                        let (x, z) = (at.x[c] / self.reach[0], at.z[c] / self.reach[1]);
                        let outward = (x * x + z * z).sqrt();
                        let land = smoothstep(1.0, 0.0, outward + 0.5 * coast[c] * smoothstep(1.0, 0.6, outward));
                        out[c] = land * (0.75 + 0.8 * land * out[c]) + 0.1 * smoothstep(1.0, 0.7, outward);
                    }
                }
            }
            Generator::Canyon => {
                let bent = at.warped(0.3, octaves.seed);
                let (course, grain) = (bent.scaled(0.8).fbm(few(2, 1)), bent.scaled(5.0).fbm(octaves));
                for c in 0..TILE {
                    let away = course[c].abs() * (1.0 + 0.7 * grain[c]) + 0.02 * grain[c];
                    let cliffs = 0.22 * smoothstep(0.025, 0.045, away)
                        + 0.25 * smoothstep(0.085, 0.105, away)
                        + 0.3 * smoothstep(0.15, 0.17, away);
                    out[c] = cliffs + 0.45 * smoothstep(0.0, 0.22, away) + 0.03 * grain[c];
                }
            }
            Generator::Dunes => {
                let (drift, supply) = (at.scaled(0.55).fbm(few(3, 1)), at.scaled(0.7).fbm(few(2, 2)));
                let floor = at.scaled(0.2).fbm(Octaves { gain: 0.7 * octaves.gain, ..octaves });
                for c in 0..TILE {
                    let along = 0.92 * at.x[c] + 0.39 * at.z[c] + 1.5 * drift[c];
                    let phase = along - along.floor();
                    // A long windward back, and a short slip face that meets it in a crest.
                    let (back, face) = (phase / 0.72, (1.0 - phase) / 0.28);
                    let dune = lesser(lerp(smoothstep(0.0, 1.0, back), back * back, 0.3), face * (0.4 + 0.6 * face));
                    out[c] = dune * (0.15 + 0.85 * smoothstep(-0.45, 0.4, supply[c])) + 0.9 * floor[c];
                }
            }
            Generator::Fault => {
                let at = at.warped(0.12, octaves.seed ^ 1);
                for [east, south, offset, throw] in &self.faults {
                    for c in 0..TILE {
                        let side = lesser(greater(east * at.x[c] + south * at.z[c] + offset, -1.0), 1.0);
                        out[c] += throw * side * (3.0 - side * side);
                    }
                }
            }
            Generator::Midpoint => {
                if let Some((lattice, density)) = &self.lattice {
                    for c in 0..TILE {
                        out[c] =
                            lattice.bilinear((at.x[c] + self.reach[0]) * density, (at.z[c] + self.reach[1]) * density);
                    }
                }
            }
        }
        out
    }
}
