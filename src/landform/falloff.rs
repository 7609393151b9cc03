//! Bringing the ground to one level towards the terrain's edges.

use super::noise::turned;
use crate::base::smoothstep;
use crate::terrain::{Field, Grid, Rect};
use glam::{DVec2, Vec2};

/// The wavelengths, in margins, and the strengths of the noise by which a margin wanders.
const BAYS: [(f32, f32); 3] = [(1.3, 1.0), (0.55, 0.5), (0.24, 0.18)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Falloff {
    pub margin: f64,
    pub level: f32,
    pub wander: f32,
}

impl Falloff {
    /// The two axes' shares are multiplied, which rounds the corners.
    pub fn apply(&self, grid: &Grid, ground: &Field, rect: Rect, out: &mut [f32]) {
        let inward = |vertex: usize, axis: usize| {
            ((vertex as f64).min(grid.last()[axis] - vertex as f64) * grid.cell()[axis]) as f32
        };
        for (row, r) in out.chunks_mut(rect.columns()).zip(rect.r0..) {
            ground.read_row(rect.c0, r, row);
            for (height, c) in row.iter_mut().zip(rect.c0..) {
                let margin = self.margin_at(grid.position(DVec2::new(c as f64, r as f64)));
                let share = smoothstep(0.0, margin, inward(c, 0)) * smoothstep(0.0, margin, inward(r, 1));
                *height = *height * share + self.level * (1.0 - share);
            }
        }
    }

    fn margin_at(&self, at: DVec2) -> f32 {
        if self.wander == 0.0 || self.margin == 0.0 {
            return self.margin as f32;
        }
        let at = (at / self.margin).clamp(DVec2::splat(-1e5), DVec2::splat(1e5)).as_vec2();
        let bays = (0..)
            .zip(BAYS)
            .map(|(seed, (length, strength))| strength * turned(at.x / length, at.y / length, Vec2::splat(0.3), seed));
        self.margin as f32 * (1.0 + self.wander * bays.sum::<f32>()).max(0.2)
    }
}
