//! What the valleys lost, laid down again as flood plains, fans and scree.
//!
//! Each is a smooth surface that buries what lies below it, so spurs stand out of it with a clean edge. Widths are in
//! valley heads' sides, and catchments in valley heads.

use super::guide::Guide;
use super::job::Job;
use super::level::{Level, update};
use super::stencil::gradients;
use super::surface::Surface;
use super::valleys::Valleys;
use crate::base::{greater, lerp, lesser, smoothstep};
use crate::terrain::Raster;
use anyhow::Result;

/// The catchment and the width of a stream's plain and of a river's.
const PLAINS: [(f32, f32); 2] = [(6.0, 0.25), (40.0, 0.7)];
/// A plain's depth over its width, at a `sediment` and a supply of 1.
const PLAIN_DEPTH: f32 = 1.0;
/// Steeper country than this supplies no more.
pub const MOST_SUPPLY: f32 = 0.8;
/// A river counts as at most this many of the streams that the plain is for, or its plain would drown theirs.
const MOST_STREAMS: f32 = 4.0;
/// A stream this steep carries everything away.
const SCOURING: f32 = 0.3;
/// The nearness to a stream at which its plain has sunk to the bed, and below which it fades out.
const PLAIN_EDGE: f32 = 0.1;
const PLAIN_FADE: f32 = 0.05;
/// Keeps places far from any stream from dividing by zero.
const LEAST_NEARNESS: f32 = 1e-6;
/// A plain is at most this many depths thick, so one that spills over a divide cannot bury the next valley.
const THICKEST_PLAIN: f32 = 2.0;
/// Rivers between these catchments come to keep a channel, this share of the sediment deep.
const CHANNELLED: (f32, f32) = (20.0, 200.0);
const CHANNEL: f32 = 0.12;

/// A fan's slope as a multiple of the relief over the terrain's size, and at most: about 7°, as in deserts.
const FAN_SLOPE: f32 = 0.7;
const STEEPEST_FAN: f32 = 0.12;
/// At a `sediment` of 1.
const FAN_RADIUS: f32 = 2.6;
/// Streams begin to build fans between the first catchments. Between the second, rivers come to build plains only.
const FAN_STREAMS: (f32, f32) = (0.3, 5.0);
const FAN_RIVERS: (f32, f32) = (80.0, 25.0);
/// An apex lies within these heights of the floor, in fans' depths. A higher one would bury the slope below it.
const APEX_HEIGHTS: (f32, f32) = (2.0, 0.5);
/// It also needs this much steepness, in fans' slopes, which ties it to the foot of a mass.
const APEX_STEEPNESS: (f32, f32) = (1.0, 6.0);
/// Fans lie where the ground, blurred by this width, is gentler than these multiples of their slope.
const LIE_BLUR: f32 = 0.7;
const FAN_GROUND: (f32, f32) = (4.0, 1.5);
/// Rounds the facets off the cones.
const FAN_BLUR: f32 = 0.08;
/// The steps to earlier vertices along which a cone spreads. With knights' moves it has sixteen sides, not eight.
const CONE_STEPS: [(isize, isize); 8] = [(-1, 0), (-1, -1), (0, -1), (1, -1), (-2, -1), (2, -1), (-1, -2), (1, -2)];

/// The width of the gullies that scree fills. The lengths and heights below are multiples of it.
const SCREE_WIDTH: f32 = 0.35;
/// The blurs that give the slope's broad shape, and the apron's surface.
const SLOPE_BLUR: f32 = 3.0;
const APRON_BLUR: f32 = 0.6;
/// Scree gathers as the ground comes to lie this far below the broad shape: at the foot, not on the crest.
const FOOT: (f32, f32) = (-0.05, 0.15);
/// It comes from slopes of at least these shares of the talus angle's tangent.
const SHEDDING: (f32, f32) = (0.3, 0.6);
/// Its mean share of such places, and how much less there is where rock shows.
const SCREE_SHARE: f32 = 0.4;
const SCREE_BY_MOTTLE: f32 = 1.2;
/// Where there is little, the apron lies this much lower and fills only the deepest gullies.
const APRON_SINK: f32 = 0.12;
/// Keeps a talus angle of zero from dividing.
const LEAST_TALUS: f32 = 1e-3;

/// The thickness that hides the rock: shares of a plain's depth, a fan's depth and the scree's width.
const PLAIN_COVERS: f32 = 0.25;
const FAN_COVERS: f32 = 0.15;
const SCREE_COVERS: f32 = 0.03;
/// The share of the finer levels' cutting that sediment stops. The rest gives it a grain.
const SMOOTHNESS: f32 = 0.93;
/// Beds come to show between these slopes, blurred by this width.
const EXPOSING: (f32, f32) = (0.05, 0.25);
const EXPOSURE_BLUR: f32 = 0.8;

struct Deposits<'a> {
    job: &'a Job<'a>,
    valleys: &'a Valleys,
    level: &'a Level,
    /// Each vertex's catchment.
    heads: Raster,
    heights: Raster,
    /// From 0 on rock to 1 where it is hidden.
    cover: Raster,
}

/// The heights with their sediment.
pub fn lay(job: &Job, guide: &Guide, valleys: Valleys) -> Result<(Raster, Surface)> {
    let level = &valleys.level;
    let heads = level.each(|vertex| valleys.catchment.values[vertex] * valleys.law.cell_in_heads);
    let heights = valleys.heights.clone();
    let mut deposits = Deposits { job, valleys: &valleys, level, heads, heights, cover: level.filled(0.0) };
    if job.sediment > 0.0 {
        deposits.lay_plains(guide)?;
        deposits.lay_fans(guide)?;
        deposits.keep_channels();
        deposits.lay_scree()?;
    }
    let Deposits { mut heights, cover, .. } = deposits;
    super::grain::add(job, guide, &valleys, &cover, &mut heights)?;
    job.keep_coast(&mut heights, &valleys.base);

    let bare =
        level.each(|vertex| (1.0 - SMOOTHNESS * cover.values[vertex]) * valleys.soil.outcrop.values[vertex].sqrt());
    let mut exposed = gradients(level, &heights);
    update(&mut exposed, |vertex, slope| smoothstep(EXPOSING.0, EXPOSING.1, slope) * (1.0 - cover.values[vertex]));
    let exposed = level.blurred(&exposed, EXPOSURE_BLUR * job.head)?;
    Ok((heights, Surface { bare, exposed }))
}

impl Deposits<'_> {
    /// A plain lies a little above the mean of the stream beds near it.
    fn lay_plains(&mut self, guide: &Guide) -> Result<()> {
        let (job, level, valleys) = (self.job, self.level, self.valleys);
        let supply = level.resampled(&guide.supply)?;
        let grades = level.each(|vertex| valleys.law.slope(vertex, valleys.catchment.values[vertex]));
        for (catchment, width) in PLAINS {
            job.progress.check()?;
            let width = width * job.head;
            let depths =
                level.each(|vertex| job.sediment * PLAIN_DEPTH * width * lesser(supply.values[vertex], MOST_SUPPLY));
            // A line thins as it is blurred, by the width over a cell.
            let weights = level.each(|vertex| {
                let streams = self.heads.values[vertex] / catchment;
                smoothstep(0.0, 1.0, streams).powi(2) * lesser(streams, MOST_STREAMS) * width / level.side
            });
            let beds = level.each(|vertex| {
                let scoured = depths.values[vertex] * grades.values[vertex] / SCOURING;
                weights.values[vertex] * (valleys.heights.values[vertex] - valleys.floor.values[vertex] - scoured)
            });
            let nearness = level.blurred(&weights, width)?;
            let beds = level.blurred(&beds, width)?;
            let thickness = level.each(|vertex| {
                let (nearness, depth) = (greater(nearness.values[vertex], LEAST_NEARNESS), depths.values[vertex]);
                let bed = valleys.floor.values[vertex] + beds.values[vertex] / nearness;
                let plain = bed + depth * (1.0 - (PLAIN_EDGE / nearness).sqrt());
                let thickness = lesser(greater(plain - self.heights.values[vertex], 0.0), THICKEST_PLAIN * depth);
                thickness * smoothstep(0.0, PLAIN_FADE, nearness)
            });
            self.bury(&thickness, |vertex| PLAIN_COVERS * depths.values[vertex]);
        }
        Ok(())
    }

    /// A fan is a cone on the floor, with its apex where a stream leaves a mass.
    fn lay_fans(&mut self, guide: &Guide) -> Result<()> {
        let (job, level, floor) = (self.job, self.level, &self.valleys.floor);
        job.progress.check()?;
        let slope = lesser(FAN_SLOPE * job.relief() / job.size, STEEPEST_FAN);
        let depth = job.sediment * FAN_RADIUS * job.head * slope;
        let steepness = level.resampled(&guide.steepness)?;
        let mut cones = level.each(|vertex| {
            let above = greater(self.heights.values[vertex] - floor.values[vertex], 0.0);
            let heads = self.heads.values[vertex];
            let stream =
                smoothstep(FAN_STREAMS.0, FAN_STREAMS.1, heads) * smoothstep(FAN_RIVERS.0, FAN_RIVERS.1, heads);
            let low = smoothstep(APEX_HEIGHTS.0, APEX_HEIGHTS.1, above / depth);
            let fed = smoothstep(APEX_STEEPNESS.0, APEX_STEEPNESS.1, steepness.values[vertex] / slope);
            (above + depth) * stream * low * fed
        });
        spread_cones(level, &mut cones, slope);
        job.progress.check()?;
        let cones = level.blurred(&cones, FAN_BLUR * job.head)?;
        let lie = gradients(level, &level.blurred(&self.heights, LIE_BLUR * job.head)?);
        let thickness = level.each(|vertex| {
            let above = self.heights.values[vertex] - floor.values[vertex];
            let gentle = smoothstep(FAN_GROUND.0, FAN_GROUND.1, lie.values[vertex] / slope);
            // A gorge below the floor would be dammed.
            let open = smoothstep(-depth, 0.0, above);
            greater(cones.values[vertex] - greater(above, 0.0), 0.0) * gentle * open
        });
        self.bury(&thickness, |_| FAN_COVERS * depth);
        Ok(())
    }

    fn keep_channels(&mut self) {
        update(&mut self.heights, |vertex, height| {
            let river = smoothstep(CHANNELLED.0, CHANNELLED.1, self.heads.values[vertex]);
            lerp(height, self.valleys.heights.values[vertex], CHANNEL * river)
        });
    }

    /// Scree fills the gullies at the foot of steep slopes.
    fn lay_scree(&mut self) -> Result<()> {
        let (job, level) = (self.job, self.level);
        job.progress.check()?;
        let width = SCREE_WIDTH * job.head;
        let smooth = level.blurred(&self.heights, width)?;
        let broad = level.blurred(&self.heights, SLOPE_BLUR * width)?;
        let apron = level.blurred(&self.heights, APRON_BLUR * width)?;
        let slopes = gradients(level, &smooth);
        let thickness = level.each(|vertex| {
            let foot = smoothstep(FOOT.0, FOOT.1, (broad.values[vertex] - smooth.values[vertex]) / width);
            let steep = smoothstep(SHEDDING.0, SHEDDING.1, slopes.values[vertex] / greater(job.talus, LEAST_TALUS));
            let patch = (SCREE_SHARE - SCREE_BY_MOTTLE * self.valleys.soil.mottle.values[vertex]).clamp(0.0, 1.0);
            let plenty = 2.0 * job.sediment * foot * steep * patch;
            let surface = apron.values[vertex] - APRON_SINK * width * (1.0 - plenty);
            greater(surface - self.heights.values[vertex], 0.0) * lesser(plenty, 1.0)
        });
        self.bury(&thickness, |_| SCREE_COVERS * width);
        Ok(())
    }

    /// `hiding` is the thickness that hides the rock at a vertex.
    fn bury(&mut self, thickness: &Raster, hiding: impl Fn(usize) -> f32 + Sync) {
        update(&mut self.heights, |vertex, height| height + thickness.values[vertex]);
        update(&mut self.cover, |vertex, cover| {
            greater(smoothstep(0.0, hiding(vertex), thickness.values[vertex]), cover)
        });
    }
}

/// Raises `heights` to the cones of `slope` that hang from each of them, in a sweep each way.
fn spread_cones(level: &Level, heights: &mut Raster, slope: f32) {
    let falls = CONE_STEPS.map(|(dc, dr)| slope * (dc as f32 * level.cell.x).hypot(dr as f32 * level.cell.y));
    let mut raise = |c: usize, r: usize, sense: isize| {
        let mut highest = heights.get(c, r);
        for ((dc, dr), fall) in CONE_STEPS.into_iter().zip(falls) {
            let (c, r) = (c.wrapping_add_signed(sense * dc), r.wrapping_add_signed(sense * dr));
            if c < level.columns && r < level.rows {
                highest = greater(heights.get(c, r) - fall, highest);
            }
        }
        heights.values[r * level.columns + c] = highest;
    };
    for r in 0..level.rows {
        (0..level.columns).for_each(|c| raise(c, r, 1));
    }
    for r in (0..level.rows).rev() {
        (0..level.columns).rev().for_each(|c| raise(c, r, -1));
    }
}
