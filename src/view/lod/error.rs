//! How far the meshes of a page stray from its heights.

use super::{DETAIL, Page, TerrainPatch};
use crate::base::greater;
use crate::terrain::{Raster, Rect};
use crate::view::shader_interface::{BORDER, PAGE, PATCH};
use std::ops::Range;

/// The meshes that are measured: those with a vertex every 2, 4, 8 and 16 texels.
const MESHES: usize = DETAIL as usize + 1;
/// A page is measured in this many blocks a side, each as large as its smallest patch.
const BLOCKS: usize = PAGE / PATCH;

/// For each mesh, a bound in metres on the height between it and any texel.
type Errors = [f32; MESHES];

#[derive(Clone)]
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
    /// The texels of a page's image that it takes to measure again after `changed`, and those too.
    pub fn reach(changed: Rect) -> Rect {
        let [across, down] = blocks_around(changed);
        let texel = |block: usize| BORDER + block * PATCH;
        changed.join(Rect {
            c0: texel(across.start),
            r0: texel(down.start),
            c1: texel(across.end) + 1,
            r1: texel(down.end) + 1,
        })
    }

    /// `heights` are those of [`MeshErrors::reach`].
    pub fn measure(&mut self, changed: Rect, heights: &Raster) {
        let ([across, down], reach) = (blocks_around(changed), Self::reach(changed));
        for row in down {
            for column in across.clone() {
                let (left, top) = (BORDER + column * PATCH - reach.c0, BORDER + row * PATCH - reach.r0);
                let rows: [&[f32]; PATCH + 1] = std::array::from_fn(|r| &heights.row(top + r)[left..=left + PATCH]);
                self.blocks[row][column] = block_errors(|c, r| rows[r][c]);
            }
        }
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

/// The columns and the rows of the blocks that hold any of these texels of a page's image.
fn blocks_around(texels: Rect) -> [Range<usize>; 2] {
    let blocks = |first: usize, end: usize| {
        first.saturating_sub(BORDER + 1) / PATCH..end.saturating_sub(BORDER).div_ceil(PATCH).min(BLOCKS)
    };
    [blocks(texels.c0, texels.c1), blocks(texels.r0, texels.r1)]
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::shader_interface::PAGE_SIDE;

    #[test]
    fn a_spike_on_a_slope_is_found_in_just_the_patches_that_hold_it() {
        let mut rng = fastrand::Rng::with_seed(5);
        let page = Page { level: 0, column: 0, row: 0 };
        for _ in 0..100 {
            let [x, y] = [rng.usize(..PAGE / 2) * 2 + 1, rng.usize(..=PAGE)];
            let changed = Rect { c0: x + BORDER, r0: y + BORDER, c1: x + BORDER + 1, r1: y + BORDER + 1 };
            let reach = MeshErrors::reach(changed);
            assert_eq!(reach, reach.clip(Rect::sized(PAGE_SIDE, PAGE_SIDE)));
            let height = |c: usize, r: usize| (3 * c + r + 50 * usize::from([c, r] == [changed.c0, changed.r0])) as f32;
            let mut errors = MeshErrors::default();
            errors.measure(
                changed,
                &Raster::from_fn(reach.columns(), reach.rows(), |c, r| height(reach.c0 + c, reach.r0 + r)),
            );
            for (column, row) in (0..64).map(|index| (index % 8 * 32, index / 8 * 32)) {
                let holds_it = (column..=column + 32).contains(&x) && (row..=row + 32).contains(&y);
                assert_eq!(errors.exceeds(page, TerrainPatch { level: 1, column, row }, 1, 49.0), holds_it);
            }
        }
    }
}
