//! Greedy Delaunay refinement (Garland and Heckbert, 1995): the vertex that the mesh misses by most is added until
//! none is missed by more than the error. Every vertex under every triangle is measured, so the bound is true.

use super::Mesh;
use crate::base::{Progress, memory, vectorised};
use crate::terrain::{Field, Span};
use anyhow::Result;
use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

const NONE: u32 = u32::MAX;
const LANES: usize = 16;

/// Edge `3t + k` runs from corner `k` of triangle `t` to its next corner.
#[derive(Clone, Copy)]
struct Triangle {
    corners: [u32; 3],
    twins: [u32; 3],
    /// The vertex that it misses by most, and by how much. An entry in the queue with another error is out of date.
    worst: [u32; 2],
    error: f32,
}

struct Refinement {
    heights: Vec<f32>,
    columns: usize,
    vertices: Vec<[u32; 2]>,
    triangles: Vec<Triangle>,
    unmeasured: Vec<u32>,
}

/// Errors within about 6% of each other share a bucket.
const BUCKET_SHIFT: u32 = 19;

/// Triangles by their error. The newest in the top bucket comes first, so work stays in one place, and in cache.
struct Queue {
    buckets: Vec<Vec<(u32, f32)>>,
    top: usize,
}

impl Queue {
    fn push(&mut self, triangle: u32, error: f32) {
        let bucket = (error.to_bits() >> BUCKET_SHIFT) as usize;
        self.buckets[bucket].push((triangle, error));
        self.top = self.top.max(bucket);
    }

    fn pop(&mut self) -> Option<(u32, f32)> {
        self.top = self.buckets[..=self.top].iter().rposition(|bucket| !bucket.is_empty())?;
        self.buckets[self.top].pop()
    }
}

pub fn triangulate(field: &Field, span: Span, max_error: f64, progress: &Progress) -> Result<Mesh> {
    memory::require(field.all().area() * 4, "an adaptive mesh")?;
    let mut heights = vec![0.0; field.all().area() + LANES];
    heights[..field.all().area()]
        .par_chunks_mut(field.columns())
        .enumerate()
        .for_each(|(r, row)| field.read_row(0, r, row));
    let (east, south) = (field.columns() as u32 - 1, field.rows() as u32 - 1);
    let blank = Triangle { corners: [0; 3], twins: [NONE; 3], worst: [0; 2], error: 0.0 };
    let vertices = vec![[0, 0], [east, 0], [0, south], [east, south]];
    let mut mesh =
        Refinement { heights, columns: field.columns(), vertices, triangles: vec![blank; 2], unmeasured: Vec::new() };
    mesh.set(0, [2, 1, 0], [NONE; 3]);
    mesh.set(1, [1, 2, 3], [0, NONE, NONE]);

    // The allowance covers the rounding of the measurement itself.
    let limit = (max_error as f32 - 4.0 * f32::EPSILON * span.size()).max(0.0);
    let mut queue = Queue { buckets: vec![Vec::new(); 1 << (31 - BUCKET_SHIFT)], top: 0 };
    loop {
        mesh.unmeasured.sort_unstable();
        mesh.unmeasured.dedup();
        while let Some(index) = mesh.unmeasured.pop() {
            let (error, worst) = vectorised(
                #[inline(always)]
                || mesh.measure(index as usize),
            );
            (mesh.triangles[index as usize].error, mesh.triangles[index as usize].worst) = (error, worst);
            if error > limit {
                queue.push(index, error);
            }
        }
        let Some((index, error)) = queue.pop() else { break };
        if mesh.triangles[index as usize].error == error {
            mesh.insert(index);
            if mesh.vertices.len().is_multiple_of(1 << 12) {
                progress.reach(((limit / error).powi(2) * 1000.0) as usize, 1000)?;
            }
            if mesh.vertices.len().is_power_of_two() {
                memory::require(mesh.vertices.len() * 256, "a mesh with so small an error")?;
            }
        }
    }
    Ok(Mesh {
        triangles: mesh.triangles.iter().map(|triangle| triangle.corners).collect(),
        vertices: mesh.vertices,
        has_holes: false,
    })
}

/// Positive where `a`, `b`, `c` run anticlockwise from above.
fn turn(a: I64Vec2, b: I64Vec2, c: I64Vec2) -> i64 {
    (c - a).perp_dot(b - a)
}

impl Refinement {
    #[inline(always)]
    fn point(&self, vertex: u32) -> I64Vec2 {
        self.vertices[vertex as usize].map(i64::from).into()
    }

    /// The corners and twins of an edge's triangle, starting with that edge.
    fn around(&self, edge: u32) -> ([u32; 3], [u32; 3]) {
        let (triangle, order) = (&self.triangles[edge as usize / 3], [0, 1, 2].map(|k| (edge as usize + k) % 3));
        (order.map(|k| triangle.corners[k]), order.map(|k| triangle.twins[k]))
    }

    fn set(&mut self, index: u32, corners: [u32; 3], twins: [u32; 3]) {
        let triangle = Triangle { corners, twins, worst: [0; 2], error: 0.0 };
        match self.triangles.get_mut(index as usize) {
            Some(slot) => *slot = triangle,
            None => self.triangles.push(triangle),
        }
        for (k, twin) in (0..).zip(twins).filter(|(_, twin)| *twin != NONE) {
            self.triangles[twin as usize / 3].twins[twin as usize % 3] = 3 * index + k;
        }
        self.unmeasured.push(index);
    }

    /// Adds a triangle's worst vertex, and joins it to every edge around it.
    fn insert(&mut self, index: u32) {
        let (new, Triangle { corners, worst, .. }) = (self.vertices.len() as u32, self.triangles[index as usize]);
        self.vertices.push(worst);
        let on_edge =
            (0..3).find(|&k| turn(self.point(corners[k]), self.point(corners[(k + 1) % 3]), self.point(new)) == 0);
        let ([a, b, c], [ab, bc, ca]) = self.around(3 * index + on_edge.unwrap_or(0) as u32);
        let next = self.triangles.len() as u32;
        // Each edge of the rim, in order: its ends, its twin, and the slot of the triangle that it gets.
        let mut rim = vec![(b, c, bc, index), (c, a, ca, next)];
        match on_edge {
            None => rim.push((a, b, ab, next + 1)),
            Some(_) if ab == NONE => {}
            Some(_) => {
                let ([_, _, d], [_, ad, db]) = self.around(ab);
                rim.extend([(a, d, ad, ab / 3), (d, b, db, next + 1)]);
            }
        }
        for (k, &(from, to, twin, slot)) in rim.iter().enumerate() {
            let after = if k > 1 && k + 1 == rim.len() { 3 * index + 2 } else { NONE };
            self.set(slot, [from, to, new], [twin, after, if k > 0 { 3 * rim[k - 1].3 + 1 } else { NONE }]);
        }
        let mut doubtful: Vec<u32> = rim.iter().map(|edge| edge.3).collect();
        while let Some(slot) = doubtful.pop() {
            let ([a, b, p], [ab, bp, pa]) = self.around(3 * slot);
            if ab == NONE {
                continue;
            }
            let ([_, _, d], [_, ad, db]) = self.around(ab);
            let [u, v, w] = [a, b, p].map(|vertex| self.point(vertex) - self.point(d));
            let term = |u: I64Vec2, v: I64Vec2, w: I64Vec2| i128::from(u.length_squared()) * i128::from(w.perp_dot(v));
            if term(u, v, w) + term(v, w, u) + term(w, u, v) > 0 {
                self.set(slot, [a, d, p], [ad, NONE, pa]);
                self.set(ab / 3, [d, b, p], [db, bp, 3 * slot + 1]);
                doubtful.extend([slot, ab / 3]);
            }
        }
    }

    /// The largest error under a triangle, and its vertex.
    #[inline(always)]
    fn measure(&self, index: usize) -> (f32, [u32; 2]) {
        let mut corners = self.triangles[index].corners.map(|vertex| self.point(vertex));
        corners.sort_unstable_by_key(|corner| corner.y);
        let height = |at: I64Vec2| self.heights[at.y as usize * self.columns + at.x as usize];
        let ([top, middle, bottom], base) = (corners.map(|corner| corner.as_dvec2()), height(corners[0]));
        let (u, v) = (middle - top, bottom - top);
        let [rise_u, rise_v] = [1, 2].map(|k| f64::from(height(corners[k])) - f64::from(base));
        let gradient = DVec2::new(rise_u * v.y - rise_v * u.y, rise_v * u.x - rise_u * v.x) / u.perp_dot(v);
        let run = |along: DVec2| if along.y > 0.0 { along.x / along.y } else { 0.0 };
        let (long, upper, lower) = (run(v), run(u), run(bottom - middle));
        let (mut errors, mut columns, mut rows) = ([0.0f32; LANES], [0i32; LANES], [0i32; LANES]);
        for r in corners[0].y..=corners[2].y {
            let z = r as f64;
            let (one, other) =
                (top.x + long * (z - top.y), middle.x + if z < middle.y { upper } else { lower } * (z - middle.y));
            let (first, last) = ((one.min(other) - 1e-7).ceil() as i32, (one.max(other) + 1e-7).floor() as i32);
            let row = &self.heights[r as usize * self.columns..];
            for start in (first..last + 1).step_by(LANES) {
                let (level, tilt) = (gradient.dot(DVec2::new(start.into(), z) - top) as f32, gradient.x as f32);
                let heights = &row[start as usize..][..LANES];
                for lane in 0..LANES {
                    let column = start + lane as i32;
                    let error = (heights[lane] - base - (level + tilt * lane as f32)).abs();
                    let worse = (column <= last) & (error > errors[lane]);
                    errors[lane] = if worse { error } else { errors[lane] };
                    columns[lane] = if worse { column } else { columns[lane] };
                    rows[lane] = if worse { r as i32 } else { rows[lane] };
                }
            }
        }
        // Indexing by a lane that is found at run time would keep the lanes in memory, and not in registers.
        let error = errors.iter().fold(0, |most, error| error.to_bits().max(most));
        let place = |lane: usize| {
            if errors[lane].to_bits() == error { (rows[lane] as u64) << 32 | columns[lane] as u64 } else { 0 }
        };
        let place = (0..LANES).fold(0, |found, lane| place(lane).max(found));
        let worst = [place as u32, (place >> 32) as u32];
        // Only rounding can put the worst error on a corner, and then there is no real one.
        (if corners.contains(&worst.map(i64::from).into()) { 0.0 } else { f32::from_bits(error) }, worst)
    }
}
