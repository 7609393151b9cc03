//! Hydraulic erosion: drops of rain run downhill, take up soil where they speed up and leave it where they slow.

use crate::base::{hash, unit};
use crate::terrain::{Raster, Span};
use glam::{DVec2, Vec2};
use rayon::prelude::*;

/// The most cells that a drop travels.
const LIFE: usize = 56;
/// Drops start in bands this high. Each band owns half a band more on both sides, which no drop can leave, so every
/// second band can run at once and the result does not depend on the threads.
const BAND: usize = 128;
/// Drops are released a block at a time, so that their ground stays in cache.
const BLOCK: usize = 64;
const VERTICES_A_DROP: usize = 24;
/// How much of its direction a drop keeps. It carries drops over bumps and off the grid's axes.
const INERTIA: f32 = 0.35;
/// Drops that run side by side, so that one's loads overlap another's arithmetic.
const FLOCK: usize = 8;

/// One shower over the whole raster. Soil is only moved, apart from what drops carry over the edge.
pub fn shower(heights: &mut Raster, cell: DVec2, strength: f32, seed: u32) {
    let (columns, rows) = (heights.columns, heights.rows);
    for parity in 0..2 {
        let mut rest = &mut heights.values[..];
        let (mut owned, mut taken) = (Vec::new(), 0);
        for band in (parity..rows.div_ceil(BAND)).step_by(2) {
            let (top, bottom) = ((band * BAND).saturating_sub(BAND / 2), (band * BAND + 3 * BAND / 2).min(rows));
            let (values, after) = rest[(top - taken) * columns..].split_at_mut((bottom - top) * columns);
            owned.push((band, top, values));
            (rest, taken) = (after, bottom);
        }
        owned.into_par_iter().for_each(|(band, top, values)| {
            let last = Vec2::new((columns - 1) as f32, (values.len() / columns - 1) as f32);
            let mut ground = Ground { values, columns, last, aspect: (cell.min_element() / cell).as_vec2(), strength };
            let height = BAND.min(rows - band * BAND);
            for c0 in (0..columns).step_by(BLOCK) {
                let (width, salt) = (BLOCK.min(columns - c0), hash(hash(seed, band as u32), c0 as u32));
                for flock in 0..(width * height).div_ceil(VERTICES_A_DROP * FLOCK) {
                    ground.run(std::array::from_fn(|index| {
                        let random = |axis: usize| unit(hash(salt, ((flock * FLOCK + index) * 2 + axis) as u32));
                        let corner = Vec2::new(c0 as f32, (band * BAND - top) as f32);
                        corner + Vec2::new(random(0) * width as f32, random(1) * height as f32)
                    }));
                }
            }
        });
    }
    level_lone_vertices(heights, 0.25 * cell.min_element() as f32);
}

/// Where many drops end in one place they leave a heap, or dig a pit. Whatever stands more than `allowed` above or
/// below all of its neighbours is shared out among them.
fn level_lone_vertices(heights: &mut Raster, allowed: f32) {
    let (columns, values) = (heights.columns, &mut heights.values);
    for vertex in (1..heights.rows - 1).flat_map(|r| r * columns + 1..(r + 1) * columns - 1) {
        let own = values[vertex];
        if ((own - values[vertex - 1]).abs() > allowed)
            & ((own - values[vertex - 1]) * (own - values[vertex + 1]) > 0.0)
        {
            let around =
                super::drainage::NEIGHBOURS.map(|(dc, dr)| vertex.wrapping_add_signed(dr * columns as isize + dc));
            let span = around.iter().fold(Span::EMPTY, |span, other| span.join(Span::of(values[*other])));
            let share = (own - own.clamp(span.low - allowed, span.high + allowed)) / 9.0;
            values[vertex] -= 8.0 * share;
            around.into_iter().for_each(|other| values[other] += share);
        }
    }
}

struct Ground<'a> {
    values: &'a mut [f32],
    columns: usize,
    last: Vec2,
    aspect: Vec2,
    strength: f32,
}

#[derive(Clone, Copy)]
struct Drop {
    at: Vec2,
    heading: Vec2,
    soil: f32,
}

impl Ground<'_> {
    fn holds(&self, at: Vec2) -> bool {
        at.cmpge(Vec2::ZERO).all() && at.cmplt(self.last).all()
    }

    /// The four vertices around a place, and their bilinear weights.
    #[inline(always)]
    fn around(&self, at: Vec2) -> ([usize; 4], [f32; 4], Vec2) {
        let whole = at.as_ivec2();
        let (first, part) = (whole.y as usize * self.columns + whole.x as usize, at - whole.as_vec2());
        let weights =
            [(1.0 - part.x) * (1.0 - part.y), part.x * (1.0 - part.y), (1.0 - part.x) * part.y, part.x * part.y];
        ([first, first + 1, first + self.columns, first + self.columns + 1], weights, part)
    }

    fn run(&mut self, starts: [Vec2; FLOCK]) {
        let mut drops = starts.map(|at| self.holds(at).then_some(Drop { at, heading: Vec2::ZERO, soil: 0.0 }));
        for age in 0..LIFE {
            for drop in &mut drops {
                *drop = drop.and_then(|drop| self.step(drop, age));
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, drop: Drop, age: usize) -> Option<Drop> {
        let (vertices, weights, part) = self.around(drop.at);
        let corners @ [nw, ne, sw, se] = vertices.map(|vertex| self.values[vertex]);
        let rise =
            Vec2::new((ne - nw) * (1.0 - part.y) + (se - sw) * part.y, (sw - nw) * (1.0 - part.x) + (se - ne) * part.x);
        let downhill = (-rise * self.aspect * self.aspect).normalize_or_zero();
        let heading = (drop.heading * INERTIA + downhill * (1.0 - INERTIA)).normalize_or_zero();
        let at = drop.at + heading;
        if !self.holds(at) {
            return None;
        }
        let (ahead, ahead_weights, _) = self.around(at);
        let fall: f32 = (0..4).map(|k| corners[k] * weights[k] - self.values[ahead[k]] * ahead_weights[k]).sum();
        // The drop swells and then dries, so it neither starts with a pit nor ends with a heap.
        let left = (LIFE - 1 - age) as f32;
        let water = (age as f32 / 6.0).min(1.0) * (left / 20.0).min(1.0);
        let capacity = fall.max(0.0) * water * self.strength;
        let taken = match capacity > drop.soil {
            true => (0.12 * (capacity - drop.soil)).min(0.4 * fall),
            false => (capacity - drop.soil) * (1.0 / (left + 1.0)).max(0.1),
        };
        for (vertex, weight) in vertices.into_iter().zip(weights) {
            self.values[vertex] -= taken * weight;
        }
        Some(Drop { at, heading, soil: drop.soil + taken })
    }
}
