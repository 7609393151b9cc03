//! Where rules are asked: at the vertices of a lattice, or at any points.

use crate::base::vectorised;
use crate::landform::{maps, polygon};
use crate::terrain::{Derivatives, Field, Grid, Rect, TILE};
use crate::terrain::{Row, Tile};
use glam::{DVec2, IVec2, USizeVec2, Vec2};

pub struct Places<'a> {
    pub grid: &'a Grid,
    layout: Layout<'a>,
}

enum Layout<'a> {
    /// A part of the [`Grid::lattice`] of this step, which is a power of two.
    Lattice(usize, Rect),
    Points(&'a [DVec2], Vec<Triangle>),
}

/// The vertices around a point, and the share that each has in it.
type Triangle = [(USizeVec2, f32); 3];

fn triangle(grid: &Grid, at: DVec2) -> Triangle {
    let vertex = grid.vertex(at).clamp(DVec2::ZERO, grid.last());
    let corner = vertex.floor().min(grid.last() - 1.0);
    let Vec2 { x, y } = (vertex - corner).as_vec2();
    let corner = corner.as_usizevec2();
    let (east, south) = (corner + USizeVec2::X, corner + USizeVec2::Y);
    match x + y <= 1.0 {
        true => [(corner, 1.0 - x - y), (east, x), (south, y)],
        false => [(corner + 1, x + y - 1.0), (east, 1.0 - y), (south, 1.0 - x)],
    }
}

/// Exact where all three values are the same.
#[inline(always)]
fn interpolated([first, second, third]: &Triangle, value: impl Fn(USizeVec2) -> f32) -> f32 {
    let base = value(first.0);
    base + second.1 * (value(second.0) - base) + third.1 * (value(third.0) - base)
}

impl<'a> Places<'a> {
    pub fn vertices(grid: &'a Grid, rect: Rect) -> Self {
        Self::lattice(grid, 1, rect)
    }

    pub fn lattice(grid: &'a Grid, step: usize, rect: Rect) -> Self {
        Self { grid, layout: Layout::Lattice(step, rect) }
    }

    /// Each is an x and a z.
    pub fn points(grid: &'a Grid, points: &'a [DVec2]) -> Self {
        Self { grid, layout: Layout::Points(points, points.iter().map(|at| triangle(grid, *at)).collect()) }
    }

    pub fn count(&self) -> usize {
        match &self.layout {
            Layout::Lattice(_, rect) => rect.area(),
            Layout::Points(points, _) => points.len(),
        }
    }

    /// The size of the finest thing that they can tell apart, in metres.
    pub fn spacing(&self) -> f64 {
        let step = if let Layout::Lattice(step, _) = self.layout { step } else { 1 };
        step as f64 * self.grid.cell().max_element()
    }

    /// Hands `visit` each run of places that share a z: their xs, and that z.
    fn each_row(&self, mut visit: impl FnMut(&[f64], f64)) {
        match &self.layout {
            Layout::Lattice(step, rect) => {
                let at = |c: usize, r: usize| {
                    self.grid.position(USizeVec2::new(c * step, r * step).as_dvec2().min(self.grid.last()))
                };
                let xs: Vec<f64> = (rect.c0..rect.c1).map(|c| at(c, 0).x).collect();
                (rect.r0..rect.r1).for_each(|r| visit(&xs, at(0, r).y));
            }
            Layout::Points(points, _) => points.iter().for_each(|at| visit(&[at.x], at.y)),
        }
    }

    /// `value` of each one's x and z.
    pub fn map<T>(&self, value: impl Fn(DVec2) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.count());
        self.each_row(|xs, z| values.extend(xs.iter().map(|x| value(DVec2::new(*x, z)))));
        values
    }

    /// The xs and the zs.
    pub fn coordinates(&self) -> [Vec<f32>; 2] {
        let (mut xs, mut zs) = (Vec::with_capacity(self.count()), Vec::with_capacity(self.count()));
        self.each_row(|row, z| {
            xs.extend(row.iter().map(|x| *x as f32));
            zs.resize(xs.len(), z as f32);
        });
        [xs, zs]
    }

    /// How far inside `outline` each one is.
    pub fn depths_in(&self, outline: &[[f64; 2]]) -> Vec<f32> {
        let (mut depths, mut done) = (vec![0.0; self.count()], 0);
        self.each_row(|xs, z| {
            polygon::depths_in_row(outline, xs, z, &mut depths[done..][..xs.len()]);
            done += xs.len();
        });
        depths
    }

    /// Whether it is known without reading that `field` is zero at them all, and within `margin` vertices.
    pub fn are_all_zero(&self, field: &Field, margin: usize) -> bool {
        let bounds = match &self.layout {
            Layout::Lattice(step @ ..=8, Rect { c0, r0, c1, r1 }) => {
                Rect { c0: c0 * step, r0: r0 * step, c1: c1 * step, r1: r1 * step }.grown(step - 1)
            }
            Layout::Lattice(..) => return false,
            Layout::Points(_, triangles) => triangles.iter().fold(Rect::default(), |bounds, [(first, _), ..]| {
                bounds.join(Rect { c0: first.x, r0: first.y, c1: first.x + 1, r1: first.y + 1 }.grown(1))
            }),
        };
        let rect = bounds.grown(margin).clip(field.all());
        rect.area() < 64 * TILE * self.count() && rect.tiles().all(|at| field.tile(at).is_zero())
    }

    pub fn read(&self, field: &Field) -> Vec<f32> {
        self.read_beside(field, IVec2::ZERO)
    }

    /// On a coarse lattice, the mean of the vertices that each place stands for, so that a thin line stays whole and does not
    /// break into beads. The time goes by the field's tiles that are not zero.
    pub fn read_filtered(&self, field: &Field) -> Vec<f32> {
        let Layout::Lattice(step @ 2.., rect) = self.layout else { return self.read(field) };
        let first = |place: usize| (place * step).saturating_sub(step / 2);
        let covered =
            Rect { c0: first(rect.c0), r0: first(rect.r0), c1: first(rect.c1), r1: first(rect.r1) }.clip(field.all());
        let mut sums = vec![0.0; rect.area()];
        for at in covered.tiles().filter(|at| !field.tile(*at).is_zero()) {
            let (tile, part) = (field.tile(at), at.rect().clip(covered));
            let place = |vertex: usize| (vertex + step / 2) >> step.ilog2();
            for r in place(part.r0)..=place(part.r1 - 1) {
                let columns = column_sums(tile, first(r).max(part.r0)..first(r + 1).min(part.r1));
                for c in place(part.c0)..=place(part.c1 - 1) {
                    let own = first(c).max(part.c0) - at.rect().c0..first(c + 1).min(part.c1) - at.rect().c0;
                    sums[(r - rect.r0) * rect.columns() + c - rect.c0] += columns[own].iter().sum::<f32>();
                }
            }
        }
        let count = |place: usize, vertices: usize| first(place + 1).min(vertices).saturating_sub(first(place)).max(1);
        for (row, r) in sums.chunks_mut(rect.columns()).zip(rect.r0..) {
            row.iter_mut()
                .zip(rect.c0..)
                .for_each(|(sum, c)| *sum /= (count(c, field.columns()) * count(r, field.rows())) as f32);
        }
        sums
    }

    /// The values that lie `shift` columns and rows away. Past the grid they are the edge's.
    pub fn read_beside(&self, field: &Field, shift: IVec2) -> Vec<f32> {
        let shift = shift.as_isizevec2();
        match &self.layout {
            Layout::Lattice(step, rect) => {
                let mut values = vec![0.0; rect.area()];
                for (row, r) in values.chunks_mut(rect.columns()).zip(rect.r0..) {
                    field.read_spaced((rect.c0 * step) as isize + shift.x, (r * step) as isize + shift.y, *step, row);
                }
                values
            }
            Layout::Points(_, triangles) => {
                let last = self.grid.last().as_usizevec2();
                let value = |vertex: USizeVec2| {
                    let shifted = vertex.saturating_add_signed(shift).min(last);
                    field.get(shifted.x, shifted.y)
                };
                triangles.iter().map(|triangle| interpolated(triangle, value)).collect()
            }
        }
    }

    /// What `formula` makes of the fields' values at each vertex. A point lies between those of its triangle.
    #[inline(always)]
    pub fn combine<const N: usize>(&self, fields: [&Field; N], formula: impl Fn([f32; N]) -> f32) -> Vec<f32> {
        match &self.layout {
            Layout::Lattice(..) => {
                let (inputs, mut values) = (fields.map(|field| self.read(field)), vec![0.0; self.count()]);
                vectorised(
                    #[inline(always)]
                    || {
                        let inputs = inputs.each_ref().map(|input| &input[..values.len()]);
                        for (index, value) in values.iter_mut().enumerate() {
                            *value = formula(std::array::from_fn(|input| inputs[input][index]));
                        }
                    },
                );
                values
            }
            Layout::Points(_, triangles) => {
                let value = |vertex: USizeVec2| formula(fields.map(|field| field.get(vertex.x, vertex.y)));
                triangles.iter().map(|triangle| interpolated(triangle, value)).collect()
            }
        }
    }

    /// `value` of the ground's derivatives, at the places' own spacing.
    pub fn derive(&self, ground: &Field, value: impl Fn(Derivatives) -> f32) -> Vec<f32> {
        match &self.layout {
            Layout::Lattice(step, rect) => {
                let mut values = vec![0.0; rect.area()];
                maps::derive_in(self.grid, ground, *step, *rect, &mut values, value);
                values
            }
            Layout::Points(_, triangles) => {
                let between = |triangle: &Triangle| {
                    let mut sum = Derivatives::default();
                    for (vertex, share) in triangle {
                        let own = Derivatives::at(self.grid, ground, vertex.x, vertex.y);
                        sum.east += share * own.east;
                        sum.south += share * own.south;
                        sum.curvature += share * own.curvature;
                    }
                    value(sum)
                };
                triangles.iter().map(between).collect()
            }
        }
    }
}

fn column_sums(tile: &Tile, rows: std::ops::Range<usize>) -> Row {
    let Some(samples) = tile.rows() else { return [tile.get(0, 0) * rows.len() as f32; TILE] };
    let mut sums = [0.0; TILE];
    for r in rows {
        sums.iter_mut().zip(&samples[r % TILE]).for_each(|(sum, value)| *sum += value);
    }
    sums
}
