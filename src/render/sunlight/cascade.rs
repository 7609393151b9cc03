//! One map of light, with the heights that it is worked out from. It may hold only a window of the terrain.

use crate::gpu::{Commands, Device, Frame, Image, ImageDesc, Use};
use crate::render::region::{BAND, Region};
use crate::render::sampling::{Sampling, Sent};
use crate::render::sources::Change;
use crate::terrain::{Field, Grid, Rect};
use anyhow::Result;
use ash::vk::{self, Format};
use glam::{DVec2, USizeVec2};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

/// Light is redone in squares of this many texels a side.
pub const SQUARE: usize = 32;

/// The heights that are read between two looks at the clock: at least one band of the widest map.
const TIMED_BYTES: usize = 48 << 10;

/// What a square lacks. Each includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Sun,
    SunAndSky,
    /// It has never been lit, so it must not be shown.
    Everything,
}

/// Texels are numbered over the whole terrain. Each lies in the images at its number modulo their size, so that a window
/// which moves keeps what it still holds.
pub struct Cascade {
    pub casters: Image,
    pub map: Image,
    /// The vertices from one texel to the next.
    pub step: usize,
    /// The texels that it holds heights for, and those that it lights.
    held: Rect,
    lit: Rect,
    unsent: Region,
    /// By row and column.
    stale: BTreeMap<[usize; 2], Need>,
}

fn squares(texels: Rect) -> impl Iterator<Item = [usize; 2]> {
    let rows = if texels.is_empty() { 0..0 } else { texels.r0 / SQUARE..texels.r1.div_ceil(SQUARE) };
    rows.flat_map(move |row| (texels.c0 / SQUARE..texels.c1.div_ceil(SQUARE)).map(move |column| [row, column]))
}

fn square([row, column]: [usize; 2]) -> Rect {
    Rect { c0: column * SQUARE, r0: row * SQUARE, c1: (column + 1) * SQUARE, r1: (row + 1) * SQUARE }
}

/// What `new` has and `old` does not.
fn difference(new: Rect, old: Rect) -> Vec<Rect> {
    let both = new.clip(old);
    if both.is_empty() {
        return vec![new];
    }
    let beside = [Rect { c0: new.c0, c1: both.c0, ..both }, Rect { c0: both.c1, c1: new.c1, ..both }];
    [Rect { r1: both.r0, ..new }, Rect { r0: both.r1, ..new }]
        .into_iter()
        .chain(beside)
        .filter(|part| !part.is_empty())
        .collect()
}

impl Cascade {
    pub fn new(device: &Arc<Device>, commands: &Commands, size: [usize; 2], step: usize) -> Result<Self> {
        let casters = Image::new(device, ImageDesc::sampled("shadow casters", Format::R32_SFLOAT, size))?;
        let desc = ImageDesc::sampled("light map", Format::R8G8B8A8_UNORM, size);
        let map = Image::new(device, ImageDesc { usage: desc.usage | vk::ImageUsageFlags::STORAGE, ..desc })?;
        // Until it is lit, ground is in the open and has no curvature.
        commands.fill(&casters, [0.0; 4]);
        commands.fill(&map, [1.0, 1.0, 128.0 / 255.0, 1.0]);
        commands.prepare(&map, Use::Compute);
        let none = Rect::default();
        Ok(Self { casters, map, step, held: none, lit: none, unsent: Region::default(), stale: BTreeMap::new() })
    }

    /// Lights the texels `lit` from now on, and holds heights for a `margin` around them.
    pub fn cover(&mut self, grid: &Grid, step: usize, lit: Rect, margin: usize) {
        if std::mem::replace(&mut self.step, step) != step {
            self.held = Rect::default();
            self.lit = Rect::default();
            self.unsent = Region::default();
        }
        let lit = lit.clip(grid.lattice(step));
        if lit == self.lit {
            return;
        }
        let held = if lit.is_empty() { lit } else { lit.grown(margin).clip(grid.lattice(step)) };
        difference(held, self.held).into_iter().for_each(|texels| self.unsent.add(texels));
        self.stale.retain(|at, _| !square(*at).clip(lit).clip(self.lit).is_empty());
        self.stale.extend(difference(lit, self.lit).into_iter().flat_map(squares).map(|at| (at, Need::Everything)));
        self.held = held;
        self.lit = lit;
    }

    fn sampling(&self, grid: &Grid) -> Sampling {
        let lattice = grid.lattice(self.step);
        Sampling { first: [0, 0], step: self.step, size: [lattice.c1, lattice.r1] }
    }

    /// Notes that these vertices' heights are to be sent again.
    pub fn outdate_heights(&mut self, grid: &Grid, changes: &[Change]) {
        self.sampling(grid).texels(changes, grid).for_each(|texels| self.unsent.add(texels.clip(self.held)));
    }

    /// Notes that the light on these vertices is out of date.
    pub fn outdate_light(&mut self, vertices: Rect, need: Need) {
        let Rect { c0, r0, c1, r1 } = vertices;
        let texels = Rect { c0: c0 / self.step, r0: r0 / self.step, c1: c1 / self.step + 1, r1: r1 / self.step + 1 };
        for at in squares(texels.clip(self.lit)) {
            let known = self.stale.entry(at).or_insert(need);
            *known = need.max(*known);
        }
    }

    /// Sends heights until `sent` has this many bytes, or the deadline has passed. Returns whether that was all of them.
    pub fn send(
        &mut self,
        frame: &mut Frame,
        (grid, heights): (&Grid, &Field),
        (most_bytes, deadline): (usize, Option<Instant>),
        sent: &mut Sent,
    ) -> Result<bool> {
        let [width, height] = self.casters.desc.size;
        let mut queue = std::mem::take(&mut self.unsent).rects(self.held);
        while let Some(whole) = queue.pop() {
            // One copy must not run over the image's edge.
            let c1 = whole.c1.min((whole.c0 / width + 1) * width);
            let room = match deadline {
                Some(deadline) if Instant::now() > deadline => 0,
                Some(_) => most_bytes.saturating_sub(sent.bytes).min(TIMED_BYTES),
                None => most_bytes.saturating_sub(sent.bytes),
            };
            let rows = (room / (4 * (c1 - whole.c0)) / BAND * BAND).min(height - whole.r0 % height);
            let part = Rect { c1, r1: whole.r1.min(whole.r0 + rows), ..whole };
            difference(whole, part).into_iter().for_each(|rest| queue.push(rest));
            if part.is_empty() {
                queue.into_iter().for_each(|rest| self.unsent.add(rest));
                return Ok(false);
            }
            let sampling = self.sampling(grid);
            let (buffer, offset, out) = frame.stage::<f32>(part.area())?;
            let rows = out.par_chunks_mut(part.columns()).with_min_len(TIMED_BYTES / 4 / part.columns()).enumerate();
            rows.for_each(|(r, out)| sampling.read(heights, [part.c0, part.r0 + r], out));
            frame.commands.upload(
                (buffer, offset),
                &self.casters,
                0,
                [part.c0 % width, part.r0 % height, part.columns(), part.rows()],
            );
            sent.bytes += 4 * part.area();
            sent.ranges += 1;
        }
        Ok(true)
    }

    fn distance(&self, at: [usize; 2], vertex: DVec2) -> f64 {
        let low = USizeVec2::new(at[1], at[0]).as_dvec2() * (SQUARE * self.step) as f64;
        vertex.clamp(low, low + (SQUARE * self.step) as f64).distance(vertex)
    }

    /// Takes the stale texels that are nearest to `vertex`, as far as the `budget` of texels goes, in runs along the rows.
    pub fn take_stale(&mut self, vertex: DVec2, budget: &mut usize) -> Vec<(Rect, Need)> {
        let mut due: Vec<[usize; 2]> = self.stale.keys().copied().collect();
        let count = due.len().min(*budget / (SQUARE * SQUARE));
        if count < due.len() {
            due.sort_by_cached_key(|at| self.distance(*at, vertex) as usize);
            due.truncate(count);
            due.sort_unstable();
        }
        *budget -= count * SQUARE * SQUARE;
        let due: Vec<_> = due.into_iter().filter_map(|at| self.stale.remove_entry(&at)).collect();
        let runs = due.chunk_by(|(a, first), (b, second)| *b == [a[0], a[1] + 1] && first == second);
        runs.map(|run| (square(run[0].0).join(square(run[run.len() - 1].0)).clip(self.lit), run[0].1)).collect()
    }

    /// How many vertices from `vertex` every texel has been lit at least once.
    pub fn lit_radius(&self, vertex: DVec2) -> f64 {
        let unlit = self.stale.iter().filter(|(_, need)| **need == Need::Everything);
        unlit.map(|(at, _)| self.distance(*at, vertex) - self.step as f64).fold(f64::INFINITY, f64::min)
    }

    pub fn is_complete(&self) -> bool {
        self.unsent.is_empty() && self.stale.is_empty()
    }
}
