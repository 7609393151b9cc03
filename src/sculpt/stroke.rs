//! Turning a path into dabs. The dabs depend only on the path, never on how it was cut into frames.

use super::dab::Dab;
use super::kernels::Kernel;
use super::{Brush, PressureUse, Stroke, Symmetry};
use crate::base::{Progress, fold, hash, unit};
use crate::terrain::{Canvas, Field, Grid, TILE};
use anyhow::{Result, ensure};
use glam::DVec2;

const MAX_DABS: usize = 2_000_000;
/// The farthest that a point may be from the origin, in metres.
const MAX_COORDINATE: f64 = 1e12;
/// Dabs are applied in batches that cover about this many tiles, between checks for a cancel.
const TILES_A_BATCH: usize = 1 << 16;

/// The lightest pressure leaves a brush this share of its radius.
const LEAST_SIZE: f64 = 0.05;

/// What a stroke's names stand for.
#[derive(Default)]
pub struct Supplies {
    pub stamp: Option<Field>,
    pub shape: Option<Field>,
    /// The index of the material or the scatter that it paints.
    pub painted: Option<usize>,
    pub sea: Option<f32>,
}

/// What a stroke writes.
pub enum StrokeTarget {
    Heights,
    Channels,
    /// What the `painted` rule of this layer reads.
    LayerMask(String),
}

/// What applies a stroke's dabs. It can take a batch of them to another thread, while the stroke goes on.
pub struct Press {
    /// With only its first point.
    stroke: Stroke,
    supplies: Supplies,
    kernel: Option<Kernel>,
    dabs: Vec<Dab>,
}

/// A stroke under way. It keeps the points that it was given, so that it can be recorded and replayed.
pub struct Stroker {
    stroke: Stroke,
    /// None while it is out with a batch.
    press: Option<Press>,
    /// Where the brush is, and the pressure there.
    brush: Option<(DVec2, f64)>,
    /// The fewest metres between dabs, and the metres travelled since the last.
    least_step: f64,
    travelled: f64,
    /// The last dab's centre, and the way that it came there in radians clockwise from north.
    course: Option<(DVec2, f64)>,
    /// The pressure of a first dab that follows the stroke, and so waits to learn its way.
    waiting: Option<f64>,
    pending: Vec<Dab>,
    dabs: usize,
}

impl Stroker {
    /// Begins `stroke` and queues the points that it already has.
    pub fn new(mut stroke: Stroke, grid: &Grid, supplies: Supplies) -> Result<Self> {
        let Stroke { brush, strength, .. } = stroke;
        let name = crate::base::schema::word(&brush);
        ensure!(
            brush.is_metric() || strength.abs() <= 1.0,
            "the `strength` of `{name}` is from -1 to 1, not {strength}"
        );
        ensure!(brush != Brush::Clone || stroke.source.is_some(), "the clone brush needs a `source`");
        ensure!(
            brush != Brush::Paint || strength <= 0.0 || supplies.painted.is_some(),
            "the paint brush needs a `material`"
        );
        ensure!(brush != Brush::Plant || supplies.painted.is_some(), "the plant brush needs a `scatter`");

        ensure!(
            stroke.curve.iter().all(|curve| curve.is_sorted_by(|a, b| a[0] < b[0])),
            "the `curve` must be in rising order of distance"
        );
        let points = std::mem::take(&mut stroke.points);
        let mut holds = std::mem::take(&mut stroke.holds);
        ensure!(holds.iter().all(|hold| hold[0] < points.len()), "`holds` names a point that the stroke does not have");
        holds.sort_by_key(|hold| hold[0]);
        let least_step = grid.cell().min_element() / 2.0;
        let press = Press {
            stroke: Stroke { points: points.iter().take(1).cloned().collect(), ..stroke.clone() },
            supplies,
            kernel: None,
            dabs: Vec::new(),
        };
        let mut stroker = Self {
            stroke,
            press: Some(press),
            brush: None,
            least_step,
            course: None,
            waiting: None,
            travelled: 0.0,
            pending: Vec::new(),
            dabs: 0,
        };
        let mut holds = holds.into_iter().peekable();
        for (index, point) in points.into_iter().enumerate() {
            stroker.add(point)?;
            while let Some([_, count]) = holds.next_if(|hold| hold[0] == index) {
                stroker.hold(count)?;
            }
        }
        Ok(stroker)
    }

    /// The stroke so far.
    pub fn stroke(&self) -> &Stroke {
        &self.stroke
    }

    /// The number of dabs so far, mirrored ones aside.
    pub fn dabs(&self) -> usize {
        self.dabs
    }

    /// Whether dabs are queued behind a batch that is out.
    pub fn is_behind(&self) -> bool {
        self.press.is_none() && !self.pending.is_empty()
    }

    /// Moves the pointer to `[x, z]` or `[x, z, pressure]`, and queues the dabs on the way.
    pub fn add(&mut self, point: Vec<f64>) -> Result<()> {
        let pointer = DVec2::new(point[0], point[1]);
        let pressure = point.get(2).copied().unwrap_or(1.0);
        ensure!(pointer.abs().max_element() <= MAX_COORDINATE, "a point is more than {MAX_COORDINATE:e} m away");
        ensure!((0.0..=1.0).contains(&pressure), "pressure is from 0 to 1, not {pressure}");
        let mut to = pointer;
        match self.brush {
            _ if self.stroke.brush == Brush::Ramp => {}
            Some((from, was)) if self.stroke.spacing > 0.0 => {
                let slack = self.stroke.stabiliser * self.stroke.radius;
                let length = (from.distance(pointer) - slack).max(0.0);
                if slack > 0.0 {
                    to = from + (pointer - from).normalize_or_zero() * length;
                }
                let step = (self.stroke.spacing * self.radius_at(was)).max(self.least_step);
                self.travelled = self.travelled.min(step);
                // The allowance keeps a dab that falls exactly on the path's end.
                let count = ((self.travelled + length) / step + 1e-9).floor();
                self.reserve(count as usize)?;
                if length > 0.0 {
                    for dab in 1..=count as usize {
                        let share = ((dab as f64 * step - self.travelled) / length).clamp(0.0, 1.0);
                        self.queue(from + (to - from) * share, DVec2::ZERO, was + (pressure - was) * share);
                    }
                }
                self.travelled += length - if count > 0.0 { count * step } else { 0.0 };
            }
            _ => {
                self.reserve(1)?;
                self.queue(pointer, DVec2::ZERO, pressure);
            }
        }
        self.brush = Some((to, pressure));
        self.stroke.points.push(point);
        Ok(())
    }

    /// Queues `count` more dabs where the brush is.
    pub fn hold(&mut self, count: usize) -> Result<()> {
        if count == 0 || self.stroke.brush == Brush::Ramp || self.waiting.is_some() {
            return Ok(());
        }
        let Some((centre, pressure)) = self.brush else { return Ok(()) };
        self.reserve(count)?;
        (0..count).for_each(|_| self.queue(centre, DVec2::ZERO, pressure));
        let index = self.stroke.points.len() - 1;
        match self.stroke.holds.last_mut() {
            Some(last) if last[0] == index => last[1] += count,
            _ => self.stroke.holds.push([index, count]),
        }
        Ok(())
    }

    fn reserve(&self, count: usize) -> Result<()> {
        ensure!(
            count <= MAX_DABS.saturating_sub(self.dabs),
            "a stroke may have at most {MAX_DABS} dabs; shorten it or raise `spacing`"
        );
        Ok(())
    }

    fn radius_at(&self, pressure: f64) -> f64 {
        self.stroke.radius * if self.stroke.pressure == PressureUse::Strength { 1.0 } else { pressure.max(LEAST_SIZE) }
    }

    fn queue(&mut self, centre: DVec2, sweep: DVec2, pressure: f64) {
        if !self.stroke.follow || self.stroke.brush == Brush::Ramp {
            return self.place(centre, sweep, pressure, 0.0);
        }
        let Some((last, old_heading)) = self.course else {
            self.course = Some((centre, 0.0));
            self.waiting = Some(pressure);
            return;
        };
        let heading = if centre == last { old_heading } else { (centre.x - last.x).atan2(last.y - centre.y) };
        if let Some(pressure) = self.waiting.take() {
            self.place(last, sweep, pressure, heading);
        }
        self.place(centre, sweep, pressure, heading);
        self.course = Some((centre, heading));
    }

    fn place(&mut self, mut centre: DVec2, sweep: DVec2, pressure: f64, heading: f64) {
        let Stroke { radius, strength, jitter, seed, symmetry, .. } = self.stroke;
        if jitter > 0.0 {
            let random = |salt: u32| f64::from(unit(hash(hash(fold(seed), self.dabs as u32), salt)));
            centre += DVec2::from_angle(random(0) * std::f64::consts::TAU)
                * random(1).sqrt()
                * (jitter * radius).min(MAX_COORDINATE);
        }
        let mirrors: &[[f64; 2]] = match symmetry {
            Symmetry::None => &[[1.0, 1.0]],
            Symmetry::X => &[[1.0, 1.0], [-1.0, 1.0]],
            Symmetry::Z => &[[1.0, 1.0], [1.0, -1.0]],
            Symmetry::Both => &[[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]],
        };
        let strength = (strength * if self.stroke.pressure == PressureUse::Size { 1.0 } else { pressure }) as f32;
        let (radius, angle) = (self.radius_at(pressure), (self.stroke.rotation.to_radians() + heading) as f32);
        for mirror in mirrors.iter().copied().map(DVec2::from) {
            self.pending.push(Dab { centre: centre * mirror, sweep: sweep * mirror, radius, strength, mirror, angle });
        }
        self.dabs += 1;
    }

    /// Queues the dabs that wait for the path's end: a ramp's one, and a first that never learnt its way.
    pub fn end(&mut self) {
        let (Some(first), Some((last, _))) = (self.stroke.points.first(), self.brush) else { return };
        let start = DVec2::new(first[0], first[1]);
        if self.stroke.brush == Brush::Ramp && self.dabs == 0 {
            self.queue(start, last - start, 1.0);
        }
        if let Some(pressure) = self.waiting.take() {
            self.place(start, DVec2::ZERO, pressure, 0.0);
        }
    }

    /// The press, with up to `most` of the queued dabs, if there are any and it is not out.
    pub fn batch(&mut self, most: usize) -> Option<Press> {
        if self.pending.is_empty() {
            return None;
        }
        let press = self.press.take()?;
        Some(Press { dabs: self.pending.drain(..most.min(self.pending.len())).collect(), ..press })
    }

    pub fn take_back(&mut self, press: Press) {
        self.press = Some(press);
    }
}

impl Press {
    pub fn target(&self) -> StrokeTarget {
        match (self.stroke.brush, &self.stroke.layer) {
            (Brush::Mask, Some(name)) => StrokeTarget::LayerMask(name.clone()),
            (brush, _) if brush.sculpts() => StrokeTarget::Heights,
            _ => StrokeTarget::Channels,
        }
    }

    /// How many dabs it has.
    pub fn count(&self) -> usize {
        self.dabs.len()
    }

    pub fn apply(&mut self, canvas: &mut Canvas, progress: &Progress) -> Result<()> {
        let Some(first) = self.stroke.points.first() else { return Ok(()) };
        let start = DVec2::new(first[0], first[1]);
        let kernel = match &mut self.kernel {
            Some(kernel) => kernel,
            none => none.insert(Kernel::new(&self.stroke, canvas, start, &self.supplies)?),
        };
        let grid = *canvas.grid();
        let tiles_a_dab =
            ((2.0 * self.stroke.radius / grid.cell()).min(grid.last()) / TILE as f64 + 2.0).element_product();
        let batch = (TILES_A_BATCH / tiles_a_dab as usize)
            .clamp(1, if self.stroke.brush.is_metric() { usize::MAX } else { 64 });
        for (index, dabs) in self.dabs.chunks(batch).enumerate() {
            progress.reach(index * batch, self.dabs.len())?;
            kernel.apply(&self.stroke, canvas, dabs)?;
        }
        Ok(())
    }
}
