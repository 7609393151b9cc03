//! Triangle meshes whose vertices are the grid's.

mod adaptive;
mod files;

use crate::base::{Progress, memory};
use crate::terrain::{Field, Grid};
use anyhow::{Result, ensure};

pub use files::MeshFormat;

pub struct Mesh {
    /// Each vertex's column and row.
    pub vertices: Vec<[u32; 2]>,
    /// Anticlockwise from above.
    pub triangles: Vec<[u32; 3]>,
    pub has_holes: bool,
}

impl Mesh {
    /// A mesh within `max_error` metres of every vertex, or with no error given the full grid. Triangles that touch a
    /// vertex of `holes` are left out.
    pub fn new(
        grid: &Grid,
        heights: &Field,
        holes: Option<&Field>,
        max_error: Option<f64>,
        progress: &Progress,
    ) -> Result<Self> {
        let holes = holes.filter(|holes| holes.span().high > 0.5);
        let mut mesh = match (max_error, holes) {
            (None, _) => Self::full(grid)?,
            (Some(error), None) => adaptive::triangulate(heights, heights.span(), error, progress)?,
            (Some(error), Some(holes)) => {
                // A plateau far above the land makes the refinement trace each hole's rim exactly.
                let span = heights.span();
                let plateau = span.high + 4096.0 * (error as f32).max(span.size()).max(1.0);
                let marked = heights.zip(holes, progress, |height, hole| if hole > 0.5 { plateau } else { height })?;
                adaptive::triangulate(&marked, span, error, progress)?
            }
        };
        if let Some(holes) = holes {
            mesh.cut(holes);
            ensure!(!mesh.triangles.is_empty(), "holes cover the whole terrain");
        }
        Ok(mesh)
    }

    fn full(grid: &Grid) -> Result<Self> {
        ensure!(grid.vertices() < 1 << 31, "the full grid is too large for a mesh; give a `max_error` above 0");
        memory::require(grid.vertices() * 32, "a mesh of the full grid")?;
        let (columns, rows) = (grid.columns as u32, grid.rows as u32);
        let cells = (0..rows - 1).flat_map(|r| (0..columns - 1).map(move |c| r * columns + c));
        Ok(Self {
            vertices: (0..rows).flat_map(|r| (0..columns).map(move |c| [c, r])).collect(),
            triangles: cells.flat_map(|i| [[i + columns, i + 1, i], [i + columns + 1, i + 1, i + columns]]).collect(),
            has_holes: false,
        })
    }

    fn cut(&mut self, holes: &Field) {
        let old = std::mem::take(&mut self.vertices);
        let solid =
            |vertex: &u32| holes.get(old[*vertex as usize][0] as usize, old[*vertex as usize][1] as usize) <= 0.5;
        self.triangles.retain(|triangle| triangle.iter().all(solid));
        let mut renumbered = vec![None; old.len()];
        for vertex in self.triangles.as_flattened_mut() {
            *vertex = *renumbered[*vertex as usize].get_or_insert_with(|| {
                self.vertices.push(old[*vertex as usize]);
                self.vertices.len() as u32 - 1
            });
        }
        self.has_holes = true;
    }
}
