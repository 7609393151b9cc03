//! Greedy Delaunay refinement (Garland and Heckbert, 1995): the vertex that the mesh misses by most is added until
//! none is missed by more than the error. Every vertex under every triangle is measured, so the bound is true.
//!
//! A large grid is refined in strips, on every core. The rows where strips meet are simplified first, so that both
//! sides have the same vertices there.

use super::Mesh;
use crate::base::{Progress, memory, vectorised};
use crate::terrain::{Field, Span};
use anyhow::Result;
use glam::{DVec2, I64Vec2};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

const NONE: u32 = u32::MAX;
const LANES: usize = 16;
/// The least height of a strip. Its seams then add well under 1% to the triangles.
const STRIP_ROWS: usize = 512;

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
    /// From one row of `heights` to the next. It is an odd number of cache lines, so that rows do not evict each other.
    stride: usize,
    /// The rows where vertices may be added: all but the seams.
    free: RangeInclusive<i64>,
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
    // The allowance covers the rounding of the measurement itself.
    let limit = (max_error as f32 - 4.0 * f32::EPSILON * span.size()).max(0.0);
    let cells = field.rows() - 1;
    let count = (cells / STRIP_ROWS).max(1);
    let strip = |index: usize| {
        progress.advance(count)?;
        let rows = index * cells / count..(index + 1) * cells / count + 1;
        refine(field, rows.clone(), limit, progress).map(|strip| (rows.start as u32, strip))
    };
    let mut mesh = Mesh { vertices: Vec::new(), triangles: Vec::new(), has_holes: false };
    let mut on_seams = HashMap::new();
    for (top, strip) in (0..count).into_par_iter().map(strip).collect::<Result<Vec<_>>>()? {
        let bottom = strip.vertices[3][1];
        let number = |[c, r]: [u32; 2]| {
            let mut add = || {
                mesh.vertices.push([c, top + r]);
                mesh.vertices.len() as u32 - 1
            };
            if r == 0 || r == bottom { *on_seams.entry([c, top + r]).or_insert_with(add) } else { add() }
        };
        let numbers: Vec<u32> = strip.vertices.into_iter().map(number).collect();
        mesh.triangles
            .extend(strip.triangles.into_iter().map(|corners| corners.map(|vertex| numbers[vertex as usize])));
    }
    Ok(mesh)
}

/// The columns that keep a line through `row` within `limit`, coarsest first, without its two ends.
fn simplify(row: &[f32], limit: f32) -> Vec<u32> {
    let mut kept = Vec::new();
    let mut pending = vec![(0, row.len() - 1)];
    while let Some((from, to)) = pending.pop() {
        let slope = (f64::from(row[to]) - f64::from(row[from])) / (to - from) as f64;
        let error = |c: usize| (f64::from(row[c]) - f64::from(row[from]) - slope * (c - from) as f64).abs();
        if let Some(worst) =
            (from + 1..to).max_by(|a, b| error(*a).total_cmp(&error(*b))).filter(|worst| error(*worst) > limit.into())
        {
            kept.push(worst as u32);
            pending.extend([(from, worst), (worst, to)]);
        }
    }
    kept
}

/// The mesh of one strip, with its rows counted from the strip's first.
fn refine(field: &Field, rows: Range<usize>, limit: f32, progress: &Progress) -> Result<Mesh> {
    let columns = field.columns();
    let east = columns as u32 - 1;
    let south = rows.len() as u32 - 1;
    memory::require(columns * rows.len() * 4, "an adaptive mesh")?;
    let stride = (columns.div_ceil(LANES) | 1) * LANES;
    let mut heights = vec![0.0; stride * rows.len() + LANES];
    heights.chunks_mut(stride).zip(rows.clone()).for_each(|(row, r)| field.read_row(0, r, &mut row[..columns]));
    let free = i64::from(rows.start > 0)..=i64::from(south) - i64::from(rows.end < field.rows());
    let blank = Triangle { corners: [0; 3], twins: [NONE; 3], worst: [0; 2], error: 0.0 };
    let vertices = vec![[0, 0], [east, 0], [0, south], [east, south]];
    let mut mesh = Refinement { heights, stride, free, vertices, triangles: vec![blank; 2], unmeasured: Vec::new() };
    mesh.set(0, [2, 1, 0], [NONE; 3]);
    mesh.set(1, [1, 2, 3], [0, NONE, NONE]);

    for seam in [0, south].into_iter().filter(|row| !mesh.free.contains(&i64::from(*row))).collect::<Vec<_>>() {
        for column in simplify(&mesh.heights[seam as usize * stride..][..columns], limit) {
            progress.check()?;
            let spans = |triangle: &Triangle| {
                let ends = triangle
                    .corners
                    .map(|vertex| mesh.vertices[vertex as usize])
                    .into_iter()
                    .filter(|corner| corner[1] == seam);
                ends.clone().any(|end| end[0] < column) && ends.clone().any(|end| end[0] > column)
            };
            if let Some(index) = mesh.triangles.iter().rposition(spans) {
                mesh.triangles[index].worst = [column, seam];
                mesh.insert(index as u32);
            }
        }
    }
    let mut queue = Queue { buckets: vec![Vec::new(); 1 << (31 - BUCKET_SHIFT)], top: 0 };
    loop {
        mesh.unmeasured.sort_unstable();
        mesh.unmeasured.dedup();
        while let Some(index) = mesh.unmeasured.pop() {
            let (error, worst) = vectorised(
                #[inline(always)]
                || mesh.measure(index as usize),
            );
            mesh.triangles[index as usize].error = error;
            mesh.triangles[index as usize].worst = worst;
            if error > limit {
                queue.push(index, error);
            }
        }
        let Some((index, error)) = queue.pop() else { break };
        if mesh.triangles[index as usize].error == error {
            mesh.insert(index);
            if mesh.vertices.len().is_multiple_of(1 << 12) {
                progress.check()?;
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
        let triangle = &self.triangles[edge as usize / 3];
        let order = [0, 1, 2].map(|k| (edge as usize + k) % 3);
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
        let new = self.vertices.len() as u32;
        let Triangle { corners, worst, .. } = self.triangles[index as usize];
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
        let height = |at: I64Vec2| self.heights[at.y as usize * self.stride + at.x as usize];
        let [top, middle, bottom] = corners.map(|corner| corner.as_dvec2());
        let base = height(corners[0]);
        let (u, v) = (middle - top, bottom - top);
        let [rise_u, rise_v] = [1, 2].map(|k| f64::from(height(corners[k])) - f64::from(base));
        let gradient = DVec2::new(rise_u * v.y - rise_v * u.y, rise_v * u.x - rise_u * v.x) / u.perp_dot(v);
        let run = |along: DVec2| if along.y > 0.0 { along.x / along.y } else { 0.0 };
        let long = run(v);
        let upper = run(u);
        let lower = run(bottom - middle);
        let mut errors = [0.0f32; LANES];
        let mut places = [0u32; LANES];
        for r in corners[0].y.max(*self.free.start())..corners[2].y.min(*self.free.end()) + 1 {
            let z = r as f64;
            let one = top.x + long * (z - top.y);
            let other = middle.x + if z < middle.y { upper } else { lower } * (z - middle.y);
            let (first, last) = ((one.min(other) - 1e-7).ceil() as i32, (one.max(other) + 1e-7).floor() as i32);
            let row = r as usize * self.stride;
            for start in (first..last + 1).step_by(LANES) {
                let level = gradient.dot(DVec2::new(start.into(), z) - top) as f32;
                let tilt = gradient.x as f32;
                let place = row + start as usize;
                let heights = &self.heights[place..][..LANES];
                for lane in 0..LANES {
                    let column = start + lane as i32;
                    let error = (heights[lane] - base - (level + tilt * lane as f32)).abs();
                    let worse = (column <= last) & (error > errors[lane]);
                    errors[lane] = if worse { error } else { errors[lane] };
                    // Places only rise. A plain choice would become a masked store, which is slow on some processors.
                    places[lane] = places[lane].max(if worse { place as u32 + lane as u32 } else { 0 });
                }
            }
        }
        // A closure, or a lane that is found at run time, would keep the lanes in memory and not in registers.
        let mut error = 0;
        for own in errors {
            error = own.to_bits().max(error);
        }
        let mut place = 0;
        for lane in 0..LANES {
            place = place.max(if errors[lane].to_bits() == error { places[lane] } else { 0 });
        }
        let worst = [place % self.stride as u32, place / self.stride as u32];
        // Only rounding can put the worst error on a corner, and then there is no real one.
        (if corners.contains(&worst.map(i64::from).into()) { 0.0 } else { f32::from_bits(error) }, worst)
    }
}
