//! How far the meshes of a page stray from its heights.

use super::{DETAIL, Page, TerrainPatch};
use crate::base::greater;
use crate::terrain::{Field, Rect};
use crate::view::shader_interface::{PAGE, PATCH};
use rayon::prelude::*;

/// The meshes that are measured: those with a vertex every 2, 4, 8 and 16 texels.
const MESHES: usize = DETAIL as usize + 1;
/// A page is measured in this many blocks a side, each as large as its smallest patch.
const BLOCKS: usize = PAGE / PATCH;

/// For each mesh, a bound in metres on the height between it and any texel.
type Errors = [f32; MESHES];

pub struct MeshErrors {
    blocks: Vec<[Errors; BLOCKS]>,
    worst: Errors,
}

impl Default for MeshErrors {
    fn default() -> Self {
        Self { blocks: vec![Default::default(); BLOCKS], worst: Errors::default() }
    }
}

impl MeshErrors {
    /// Measures again around `texels`, which count from the page's first vertex.
    pub fn measure(&mut self, page: Page, heights: &Field, texels: Rect) {
        let blocks = |first: usize, end: usize| first.saturating_sub(1) / PATCH..end.div_ceil(PATCH).min(BLOCKS);
        let (across, down) = (blocks(texels.c0, texels.c1), blocks(texels.r0, texels.r1));
        let vertex = |first: usize, texel: usize| (first + (texel << page.level)) as isize;
        let bands = self.blocks[down.clone()].par_iter_mut().zip(down).with_min_len(2);
        bands.for_each(|(band, block_row)| {
            let mut rows = [[0.0; PAGE + 1]; PATCH + 1];
            let (first, last) = (across.start * PATCH, across.end * PATCH);
            for (r, row) in rows.iter_mut().enumerate() {
                let (column, line) = (vertex(page.column, first), vertex(page.row, block_row * PATCH + r));
                heights.read_spaced(column, line, 1 << page.level, &mut row[first..=last]);
            }
            for block in across.clone() {
                band[block] = block_errors(|c, r| rows[r][block * PATCH + c]);
            }
        });
        let join = |worst: Errors, own: &Errors| std::array::from_fn(|mesh| greater(own[mesh], worst[mesh]));
        self.worst = self.blocks.iter().flatten().fold(Errors::default(), join);
    }

    /// Whether a mesh of `level` strays from `page` by more than `tolerance` anywhere in `patch`.
    pub fn exceeds(&self, page: Page, patch: TerrainPatch, level: u32, tolerance: f32) -> bool {
        let Some(mesh) = (level - page.level).checked_sub(1).map(|mesh| mesh as usize) else { return false };
        let blocks = |offset: usize| {
            let first = (offset >> page.level) / PATCH;
            first..first + (1 << (patch.level - page.level))
        };
        let is_over = |errors: &Errors| errors[mesh] > tolerance;
        is_over(&self.worst)
            && self.blocks[blocks(patch.row - page.row)]
                .iter()
                .any(|band| band[blocks(patch.column - page.column)].iter().any(is_over))
    }
}

/// A mesh's triangles nest in the next one's, so that one's error is at most this one's and the most that it drops a
/// vertex by. Each dropped vertex is in the middle of an edge.
fn block_errors(height: impl Fn(usize, usize) -> f32) -> Errors {
    let mut sum = 0.0;
    std::array::from_fn(|mesh| {
        let (half, step) = (1 << mesh, 2 << mesh);
        let gap = |middle: f32, from: f32, to: f32| (middle - (from + to) / 2.0).abs();
        let mut most = 0.0;
        for line in (0..=PATCH).step_by(step) {
            for at in (0..PATCH).step_by(step) {
                let across = gap(height(at + half, line), height(at, line), height(at + step, line));
                let down = gap(height(line, at + half), height(line, at), height(line, at + step));
                most = greater(greater(across, down), most);
                if line < PATCH {
                    let ends = [height(at + step, line), height(at, line + step)];
                    most = greater(gap(height(at + half, line + half), ends[0], ends[1]), most);
                }
            }
        }
        sum += most;
        sum
    })
}
