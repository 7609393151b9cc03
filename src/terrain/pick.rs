//! Exact heights and ray hits on the grid's triangles.

use super::{Bounds, Field, Grid, Rect, TileAt};
use glam::{DVec2, DVec3, Vec3Swizzles};

/// How far off the edge, in cells, rounding may put a point that lies on it.
const EDGE_SLACK: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

/// The height of the triangle at an x and z, if the terrain is there.
pub fn height_at(grid: &Grid, surface: &Field, position: DVec2) -> Option<f64> {
    let vertex = grid.vertex(position);
    let inside = vertex.clamp(DVec2::ZERO, grid.last());
    ((vertex - inside).abs().max_element() <= EDGE_SLACK).then(|| {
        let corner = inside.floor().min(grid.last() - 1.0);
        Cell::read(surface, corner).height(inside - corner)
    })
}

/// The height at the nearest place on the terrain.
pub fn height_near(grid: &Grid, surface: &Field, position: DVec2) -> f64 {
    height_at(grid, surface, grid.nearest(position)).unwrap_or(0.0)
}

/// The heights at a cell's north-west, north-east, south-west and south-east corners.
struct Cell([f64; 4]);

impl Cell {
    fn read(surface: &Field, corner: DVec2) -> Self {
        let (c, r) = (corner.x as usize, corner.y as usize);
        Self([(c, r), (c + 1, r), (c, r + 1), (c + 1, r + 1)].map(|(c, r)| surface.get(c, r).into()))
    }

    fn height(&self, at: DVec2) -> f64 {
        let [nw, ne, sw, se] = self.0;
        match at.x + at.y <= 1.0 {
            true => nw + (ne - nw) * at.x + (sw - nw) * at.y,
            false => se + (sw - se) * (1.0 - at.x) + (ne - se) * (1.0 - at.y),
        }
    }
}

impl Bounds {
    /// The nearest point where `ray` meets the surface, from above or below.
    pub fn pick(&self, grid: &Grid, ray: Ray) -> Option<DVec3> {
        let direction = (ray.direction / ray.direction.abs().max_element()).try_normalize()?;
        // In vertex units across and metres up, distances along the ray stay the same.
        let (start, step) = (grid.vertex(ray.origin.xz()), direction.xz() / grid.cell());
        let local = Ray {
            origin: DVec3::new(start.x, ray.origin.y, start.y),
            direction: DVec3::new(step.x, direction.y, step.y),
        };
        let (top, root) = (self.top_level(), TileAt { row: 0, column: 0 });
        let distance = self.descend(&local, top, root, self.crossing(&local, top, root)?)?;
        Some(ray.origin + direction * distance)
    }

    /// The distances between which the ray is inside a node's box.
    fn crossing(&self, ray: &Ray, level: usize, at: TileAt) -> Option<(f64, f64)> {
        let (cells, span) = (self.cells(level, at), self.span(level, at));
        // The margin makes a ray start clearly to one side of a flat node.
        let margin = DVec3::new(EDGE_SLACK, 1e-4 + ray.origin.y.abs() * 1e-14, EDGE_SLACK);
        let low = DVec3::new(cells.c0 as f64, span.low.into(), cells.r0 as f64) - margin - ray.origin;
        let high = DVec3::new(cells.c1 as f64, span.high.into(), cells.r1 as f64) + margin - ray.origin;
        let (mut enter, mut leave) = (0.0, f64::INFINITY);
        for axis in 0..3 {
            if ray.direction[axis] != 0.0 {
                let (a, b) = (low[axis] / ray.direction[axis], high[axis] / ray.direction[axis]);
                enter = a.min(b).max(enter);
                leave = a.max(b).min(leave);
            } else if low[axis] > 0.0 || high[axis] < 0.0 {
                return None;
            }
        }
        (enter <= leave && leave.is_finite()).then_some((enter, leave))
    }

    fn descend(&self, ray: &Ray, level: usize, at: TileAt, crossing: (f64, f64)) -> Option<f64> {
        if level == 0 {
            return walk_cells(self.surface(), ray, self.cells(0, at), crossing);
        }
        let mut crossed = [((f64::INFINITY, 0.0), at); 4];
        let mut count = 0;
        for child in self.children(level, at) {
            if let Some(crossing) = self.crossing(ray, level - 1, child) {
                crossed[count] = (crossing, child);
                count += 1;
            }
        }
        crossed[..count].sort_unstable_by(|a, b| a.0.0.total_cmp(&b.0.0));
        crossed[..count].iter().find_map(|&(crossing, child)| self.descend(ray, level - 1, child, crossing))
    }
}

/// Follows the ray from cell to cell. Its height over the surface is linear between the cells' edges and diagonals, so
/// a hit is a change of sign between two such places, and no ray slips between triangles.
fn walk_cells(surface: &Field, ray: &Ray, cells: Rect, (mut from, leave): (f64, f64)) -> Option<f64> {
    let (start, step) = (ray.origin.xz(), ray.direction.xz());
    let first = DVec2::new(cells.c0 as f64, cells.r0 as f64);
    let last = DVec2::new(cells.c1 as f64, cells.r1 as f64) - 1.0;
    let mut corner = (start + step * from).floor().clamp(first, last);
    let mut before: Option<f64> = None;
    loop {
        let exit = |axis: usize| match step[axis] {
            0.0 => f64::INFINITY,
            step => (corner[axis] + f64::from(step > 0.0) - start[axis]) / step,
        };
        let exits = DVec2::new(exit(0), exit(1));
        let axis = usize::from(exits.y < exits.x);
        let next = corner[axis] + step[axis].signum();
        let ends = exits[axis] >= leave || next < first[axis] || next > last[axis];
        let to = if ends { leave } else { exits[axis].max(from) };

        let cell = Cell::read(surface, corner);
        let gap = |at: f64| ray.origin.y + ray.direction.y * at - cell.height(start - corner + step * at);
        let mut near = before.unwrap_or_else(|| gap(from));
        if near == 0.0 {
            return Some(from);
        }
        let diagonal = (1.0 - (start - corner).element_sum()) / step.element_sum();
        for stop in [(from < diagonal && diagonal < to).then_some(diagonal), Some(to)].into_iter().flatten() {
            let far = gap(stop);
            if far == 0.0 || (far < 0.0) != (near < 0.0) {
                return Some(from + (stop - from) * near / (near - far));
            }
            from = stop;
            near = far;
        }
        if ends {
            return None;
        }
        before = Some(near);
        corner[axis] = next;
    }
}
