//! Glacial erosion: ice gathers above the snow line, runs down the valleys until it has melted, and cuts over its
//! whole width.
//!
//! Each glacier is a line of bowls, wider and deeper with its flux. The first of them is its cirque, and a small
//! glacier's valley hangs above that of a large one.

use super::gullies::{Gullies, roughened, unevenness};
use super::pyramid::{Level, NO_SEA, Salt, blurred, floor, levels};
use super::runoff::{Runoff, fill_lakes};
use super::snow::Climate;
use super::sweep::{combine, mean};
use super::{Erode, Eroded};
use crate::base::{Progress, greater, lerp, lesser, smoothstep};
use crate::terrain::{Field, Grid, Raster};
use anyhow::Result;
use glam::Vec2;

/// The widest glacier's width as a share of the extent, unless it is given.
const WIDTH: f64 = 1.0 / 8.0;
/// Cells from its middle to its side: enough for a round floor.
const CELLS_A_RADIUS: f64 = 12.0;
/// How often the ice finds its way anew. Glaciers that ran side by side then join.
const ROUNDS: usize = 3;
/// The blurs, in cells, of the ground that the ice feels and of the bowls, which would otherwise show one by one.
const GROUND_BLUR: f64 = 1.0;
const BOWL_BLUR: f64 = 1.2;
/// The mean slope of high mountains. Depths and walls scale with a terrain's own against it, within these bounds.
const ALPINE_SLOPE: f32 = 0.45;
const STEEPNESS: [f32; 2] = [0.1, 1.3];
/// Ice feels this share of the unevenness that water does, and swells of this wavelength and height in cells.
const UNEVENNESS: f32 = 0.4;
const SWELL_WAVELENGTH: f32 = 20.0;
const SWELL: f32 = 6.0;
/// The fastest melting, against the heaviest snowfall. Being less, it lets tongues reach far below the snow line.
const MELT: f32 = 0.7;
/// The fluxes, as snowfields in squares of the greatest radius, at which ice starts to cut and cuts in full.
const CIRQUE_FLUX: [f32; 2] = [0.16, 0.8];
/// The flux of the widest glacier, and the power of the flux by which the width grows up to it.
const FULL_FLUX: f32 = 12.0;
const WIDENING: f32 = 0.2;
/// In a glacier's radii: how far its steps retreat upstream, which levels its floor, and how deep it cuts.
const RETREAT: f32 = 0.55;
const DEPTH: f32 = 0.24;
/// The cut fades within this many of its depths from the lowest that is allowed, so that it leaves no dead flat.
const CUSHION: f32 = 3.0;
/// The bowl of a glacier too small to cut floats this many radii above the ground, so that cirques grow smoothly.
const FLOAT: f32 = 0.3;
/// The slope of a trough's walls, and how many radii from its middle they reach.
const WALL: f32 = 1.2;
const REACH: f32 = 2.0;
/// Ground that has been cut by this many of the greatest radii is wholly the ice's work.
const SCOURED: f32 = 0.1;
/// The slopes, in high mountains, between which a floor becomes a wall.
const FOOT: [f32; 2] = [0.4, 1.3];
/// The share of the input's fine relief that ice grinds off its floor.
const POLISH: f32 = 0.55;
/// The gullies that have been cut since the ice left, and their share on the floor.
const GULLY_STRENGTH: f32 = 0.28;
const GULLY_HEAD: f32 = 3.0;
const GULLY_ROUNDS: [usize; 5] = [0, 3, 3, 2, 1];
const FLOOR_GULLIES: f32 = 0.25;

/// Ground stands clear of the ice as it rises by this many of the greatest radii above the mean of that around it.
const SUMMIT: [f32; 2] = [0.12, 0.3];
/// The deviation of that mean, in those radii, and the slope at which a summit's faces run down into the troughs.
const SUMMIT_BLUR: f64 = 0.8;
const FACE: f32 = 1.15;

/// What every level needs to know of the ice.
#[derive(Clone, Copy)]
struct Ice {
    /// Half of the widest glacier's width.
    radius: f32,
    /// One in high mountains.
    steepness: f32,
    amount: f32,
    /// The terrain's lowest point.
    base: f32,
    sea: f32,
}

/// One place on a glacier's middle line.
struct Bowl {
    column: usize,
    bed: f32,
    radius: f32,
}

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, sea: Option<f32>, progress: &Progress) -> Result<Eroded> {
    Eroded::new(grid, glaciate(settings, grid, ground, sea.unwrap_or(NO_SEA), progress)?, progress)
}

fn glaciate(settings: &Erode, grid: &Grid, ground: &Field, sea: f32, progress: &Progress) -> Result<Raster> {
    let radius = settings.glacier_width.unwrap_or(WIDTH * grid.extent().max_element()) / 2.0;
    let levels = levels(grid, ground, radius / CELLS_A_RADIUS, settings.seed)?;
    let first = &levels[0];
    let smooth = blurred(&first.heights(), GROUND_BLUR)?;
    let slope = first.hillside_slope(&smooth)?;
    let steepness = (mean(&slope, |slope| slope) as f32 / ALPINE_SLOPE).clamp(STEEPNESS[0], STEEPNESS[1]);
    let ice = Ice { radius: radius as f32, steepness, amount: settings.amount as f32, base: ground.span().low, sea };
    let mut change = ice.cut_troughs(first, &smooth, slope, Climate::new(settings, first, sea), progress)?;
    combine(&mut change, [&smooth], |cut, [smooth]| (cut - smooth) * lesser(ice.amount, 1.0));
    let mut heights = ice.finish(first, change, smooth, progress)?;
    for (coarser, level) in levels.iter().zip(&levels[1..]) {
        level.begin(levels.len(), progress)?;
        combine(&mut heights, [&coarser.heights()], |height, [ground]| height - ground);
        heights = ice.finish(level, level.enlarged(&heights)?, level.coarser_heights()?, progress)?;
    }
    Ok(heights)
}

impl Ice {
    fn cut_troughs(
        self,
        level: &Level,
        ground: &Raster,
        slope: Raster,
        climate: Climate,
        progress: &Progress,
    ) -> Result<Raster> {
        let (size, Self { base, sea, .. }) = (level.size, self);
        let mut uneven = unevenness(level);
        level.mix_noise(&mut uneven, SWELL_WAVELENGTH, Salt::Swells, |own, noise| {
            UNEVENNESS * own + SWELL * size * noise
        });
        combine(&mut uneven, [&slope], |uneven, [slope]| uneven * slope);
        drop(slope);
        let cell_area = (level.cell() / self.radius).element_product();
        let mut heights = ground.clone();
        for _ in 0..ROUNDS {
            let mut surface = heights.clone();
            combine(&mut surface, [&uneven], |height, [uneven]| roughened(height, uneven, sea));
            fill_lakes(&mut surface, level.grid.cell(), sea);
            let (runoff, mut flux) = Runoff::new(surface, level.cell(), sea, progress)?;
            combine(&mut flux, [ground], |_, [ground]| cell_area * lesser(greater(climate.cold(ground), -MELT), 1.0));
            runoff.gather(&mut flux);
            let bed = self.bed(runoff, &flux, &heights, ground, progress)?;
            // Walls that go on a little above the ground keep the rim sharp through the blur.
            let mut troughs = heights.clone();
            combine(&mut troughs, [], |height, []| height + size * self.steepness);
            self.scoop(&mut troughs, &bed, &flux, level.cell());
            progress.check()?;
            combine(&mut heights, [&blurred(&troughs, BOWL_BLUR)?, ground], |height, [trough, ground]| {
                lesser(greater(trough, floor(ground, base, sea)), height)
            });
        }
        self.spare_summits(&mut heights, ground, level)?;
        Ok(heights)
    }

    /// Gives back the summits of `ground`, which cirques cut into horns but do not cut off.
    fn spare_summits(self, heights: &mut Raster, ground: &Raster, level: &Level) -> Result<()> {
        let around = blurred(ground, SUMMIT_BLUR * f64::from(self.radius / level.size))?;
        let mut faces = heights.clone();
        combine(&mut faces, [ground, &around], |cut, [ground, around]| {
            lerp(cut, ground, smoothstep(SUMMIT[0], SUMMIT[1], (ground - around) / (self.radius * self.steepness)))
        });
        let spared = faces.clone();
        faces
            .values
            .iter_mut()
            .zip(&heights.values)
            .for_each(|(face, cut)| *face = if *face > *cut { *face } else { f32::MIN });
        spread_downhill(&mut faces, level.cell() * FACE * self.steepness.max(1.0));
        combine(heights, [&faces, &spared, ground], |_, [face, spared, ground]| lesser(greater(face, spared), ground));
        Ok(())
    }

    /// The radius of a glacier with this flux, and how far it has grown towards cutting in full.
    #[inline(always)]
    fn glacier(self, flux: f32) -> (f32, f32) {
        let radius = self.radius * lesser((flux / FULL_FLUX).powf(WIDENING), 1.0);
        (radius, smoothstep(CIRQUE_FLUX[0], CIRQUE_FLUX[1], flux))
    }

    /// The height of each glacier's middle line after one round.
    fn bed(
        self,
        runoff: Runoff,
        flux: &Raster,
        heights: &Raster,
        ground: &Raster,
        progress: &Progress,
    ) -> Result<Raster> {
        let share = self.amount / ROUNDS as f32;
        let mut reach = flux.clone();
        combine(&mut reach, [], |flux, []| {
            let (radius, grown) = self.glacier(flux);
            RETREAT * share * radius * grown
        });
        let mut bed = heights.clone();
        runoff.incise(&mut bed, &reach, self.sea, progress)?;
        combine(&mut bed, [flux, ground], |bed, [flux, ground]| {
            let (radius, grown) = self.glacier(flux);
            let depth = DEPTH * self.steepness * share * radius * grown;
            let room = greater(bed - floor(ground, self.base, self.sea), 0.0);
            let cut = depth * (room / greater(room + CUSHION * depth, f32::MIN_POSITIVE));
            bed - cut + FLOAT * self.steepness * radius * (1.0 - grown)
        });
        Ok(bed)
    }

    /// Lowers `troughs` to a bowl around every vertex that carries enough ice.
    fn scoop(self, troughs: &mut Raster, bed: &Raster, flux: &Raster, cell: Vec2) {
        let bowls_in = |r: usize| {
            let icy = flux.row(r).iter().enumerate().filter(|(_, flux)| **flux > CIRQUE_FLUX[0]);
            icy.map(|(column, &flux)| Bowl { column, bed: bed.get(column, r), radius: self.glacier(flux).0 })
                .collect::<Vec<_>>()
        };
        let bowls: Vec<Vec<Bowl>> = (0..flux.rows).map(bowls_in).collect();
        let farthest = ((REACH * self.radius / cell.y) as usize).min(flux.rows);
        troughs.each_row(|r, row| {
            for other in r.saturating_sub(farthest)..bowls.len().min(r + farthest + 1) {
                let south = r.abs_diff(other) as f32 * cell.y;
                for bowl in bowls[other].iter().filter(|bowl| south <= REACH * bowl.radius) {
                    let across = ((REACH * bowl.radius / cell.x) as usize).min(row.len());
                    let wall = WALL * self.steepness * bowl.radius;
                    for c in bowl.column.saturating_sub(across)..row.len().min(bowl.column + across + 1) {
                        let east = c.abs_diff(bowl.column) as f32 * cell.x;
                        let out = (east * east + south * south).sqrt() / bowl.radius;
                        // A flat floor that curves up, and from one radius on a straight wall.
                        let rise = if out < 1.0 { out * out * out / 3.0 } else { out - 2.0 / 3.0 };
                        row[c] = lesser(bowl.bed + wall * rise, row[c]);
                    }
                }
            }
        });
    }

    /// The level's ground with `change` made: smooth on the floors, and gullied on the walls. `coarser` is that
    /// ground without its finest relief.
    fn finish(self, level: &Level, change: Raster, coarser: Raster, progress: &Progress) -> Result<Raster> {
        let Self { base, sea, steepness, .. } = self;
        let confined = |height: f32, ground: f32| lesser(greater(height, floor(ground, base, sea)), ground);
        let scoured = |change: f32| smoothstep(0.0, SCOURED * self.radius * steepness, -change);
        let wall = |slope: f32| smoothstep(FOOT[0], FOOT[1], slope / steepness);
        let mut heights = change.clone();
        combine(&mut heights, [&coarser], |change, [coarser]| coarser + change);
        let slope = level.hillside_slope(&heights)?;
        progress.check()?;
        combine(
            &mut heights,
            [&level.heights(), &coarser, &change, &slope],
            |height, [ground, coarser, change, slope]| {
                let kept = 1.0 - POLISH * scoured(change) * (1.0 - wall(slope));
                confined(height + kept * (ground - coarser), ground)
            },
        );
        let mut gullying = change;
        combine(&mut gullying, [&slope], |change, [slope]| scoured(change) * lerp(FLOOR_GULLIES, 1.0, wall(slope)));
        drop((coarser, slope));
        let rounds = level.pick(&GULLY_ROUNDS);
        if rounds > 0 {
            let gullies = Gullies { strength: GULLY_STRENGTH, rounds, head: GULLY_HEAD, soil: None, sea };
            let gullied = gullies.cut(level, &heights, progress)?;
            combine(&mut heights, [&gullied, &gullying, &level.heights()], |height, [gullied, share, ground]| {
                confined(lerp(height, gullied, share), ground)
            });
        }
        Ok(heights)
    }
}

/// Raises each vertex to the highest cone that stands on another. `fall` is a cone's over a cell each way.
fn spread_downhill(heights: &mut Raster, fall: Vec2) {
    // With the knight's moves a cone is round within 3%.
    const EARLIER: [[isize; 2]; 8] = [[-1, 0], [-2, -1], [-1, -1], [0, -1], [1, -1], [2, -1], [-1, -2], [1, -2]];
    let steps = EARLIER.map(|[dc, dr]| (dc, dr, (Vec2::new(dc as f32, dr as f32) * fall).length()));
    let columns = heights.columns;
    // The second sweep goes over the raster turned half round, and leaves it as it was.
    for _ in 0..2 {
        for vertex in 0..heights.values.len() {
            for (dc, dr, drop) in steps {
                let column = (vertex % columns).checked_add_signed(dc).filter(|column| *column < columns);
                if let Some((column, row)) = column.zip((vertex / columns).checked_add_signed(dr)) {
                    heights.values[vertex] = greater(heights.get(column, row) - drop, heights.values[vertex]);
                }
            }
        }
        heights.values.reverse();
    }
}
