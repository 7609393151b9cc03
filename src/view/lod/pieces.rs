//! Finer meshes where a patch's own would lose a spike or the edge of a cliff.
//!
//! They read the patch's page, so they need no upload. They do not morph, and so may not meet their neighbours: on both
//! sides of such a seam a skirt hangs down and closes the gap.

use super::{MeshErrors, Page, Selection, TerrainPatch};
use crate::terrain::Grid;
use crate::view::shader_interface::{PATCH, Side};
use rustc_hash::FxHashMap;

/// A skirt is this many tolerances long: one for its own side of the seam, and two for a coarser neighbour.
const SKIRT: f64 = 3.0;

/// One instance of the mesh.
#[derive(Clone, Copy, PartialEq)]
pub struct Piece {
    pub patch: TerrainPatch,
    pub page: Page,
    /// The level that its distance calls for.
    pub usual_level: u32,
    pub morphs: bool,
    /// By [`Side`], in displayed metres. At 0 there is none.
    pub skirts: [f32; 4],
}

impl Selection {
    /// What to draw from the pages that `errors` knows.
    pub fn pieces<'a>(&self, grid: &Grid, errors: impl Fn(Page) -> Option<&'a MeshErrors>) -> Vec<Piece> {
        let mut pieces = Vec::with_capacity(self.patches.len());
        let mut seams: FxHashMap<TerrainPatch, [bool; 4]> = FxHashMap::default();
        let skirt = |level: u32| (SKIRT * self.tolerance * f64::from(1u32 << level)) as f32;
        for (patch, page) in self.drawable(|page| errors(page).is_some()) {
            let piece = Piece { patch, page, usual_level: patch.level, morphs: true, skirts: [0.0; 4] };
            let tolerance = (self.tolerance * f64::from(1u32 << patch.level) / self.exaggeration) as f32;
            match errors(page).filter(|errors| errors.exceeds(page, patch, patch.level + 1, tolerance)) {
                None => pieces.push(piece),
                Some(errors) => {
                    let fixed = Piece { morphs: false, skirts: [skirt(patch.level); 4], ..piece };
                    split(fixed, errors, tolerance, grid, &mut pieces);
                    neighbours(patch).for_each(|(other, side)| seams.entry(other).or_default()[side as usize] = true);
                }
            }
        }
        for piece in pieces.iter_mut().filter(|piece| piece.morphs) {
            if let Some(sides) = seams.get(&piece.patch) {
                piece.skirts = sides.map(|is_seam| if is_seam { skirt(piece.patch.level) } else { 0.0 });
            }
        }
        pieces
    }
}

/// Adds `piece`, or else as many of its descendants as keep within `tolerance`.
fn split(piece: Piece, errors: &MeshErrors, tolerance: f32, grid: &Grid, pieces: &mut Vec<Piece>) {
    if !errors.exceeds(piece.page, piece.patch, piece.patch.level, tolerance) {
        return pieces.push(piece);
    }
    for patch in (0..4).map(|index| piece.patch.child(index)).filter(|child| child.is_on(grid)) {
        split(Piece { patch, ..piece }, errors, tolerance, grid, pieces);
    }
}

/// The patches that could be drawn beside `patch`, each with its side that faces it.
fn neighbours(patch: TerrainPatch) -> impl Iterator<Item = (TerrainPatch, Side)> {
    let TerrainPatch { level, column, row } = patch;
    let cells = PATCH << level;
    let beside = [0, cells / 2].into_iter().flat_map(move |along| {
        [
            (Some(column + cells), Some(row + along), Side::West),
            (column.checked_sub(1), Some(row + along), Side::East),
            (Some(column + along), Some(row + cells), Side::North),
            (Some(column + along), row.checked_sub(1), Side::South),
        ]
    });
    beside.flat_map(move |(column, row, side)| {
        let levels = level.saturating_sub(1)..=level + 1;
        levels.filter_map(move |level| Some((TerrainPatch::holding(level, column?, row?), side)))
    })
}
