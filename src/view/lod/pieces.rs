//! Finer meshes where a patch's own would lose a spike or the edge of a cliff.
//!
//! They read the patch's page, so they need no upload. They do not morph, and so may not meet their neighbours: on both
//! sides of such a seam a skirt hangs down and closes the gap.

use super::{MeshErrors, Page, Selection, TerrainPatch};
use crate::terrain::Grid;
use crate::view::shader_interface::{PATCH, Side};
use rustc_hash::{FxHashMap, FxHashSet};

/// A skirt is this many times the most that its patch may stray: once for each side of the seam, and some to spare.
const SKIRT: f64 = 2.5;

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
        // How far a patch may stray at its nearest, and once it has morphed.
        let allowed = |patch: TerrainPatch| {
            let nearest = self.distance(patch, grid);
            [nearest, nearest.max(self.range * f64::from(1u32 << patch.level))]
                .map(|distance| self.tolerance * distance)
        };
        let skirt = |piece: &Piece| {
            (SKIRT * allowed(TerrainPatch::holding(piece.usual_level, piece.patch.column, piece.patch.row))[1]) as f32
        };
        for (patch, page) in self.drawable(|page| errors(page).is_some()) {
            let piece = Piece { patch, page, usual_level: patch.level, morphs: true, skirts: [0.0; 4] };
            let [tolerance, morphed] = allowed(patch).map(|displayed| (displayed / self.exaggeration) as f32);
            let strays = |errors: &&MeshErrors| {
                errors.exceeds(page, patch, patch.level, tolerance)
                    || errors.exceeds(page, patch, patch.level + 1, morphed)
            };
            match errors(page).filter(strays) {
                None => pieces.push(piece),
                Some(errors) => {
                    split(Piece { morphs: false, ..piece }, errors, tolerance, grid, &mut pieces);
                    neighbours(patch).for_each(|(other, side)| seams.entry(other).or_default()[side as usize] = true);
                }
            }
        }
        let fixed: FxHashSet<TerrainPatch> =
            pieces.iter().filter(|piece| !piece.morphs).map(|piece| piece.patch).collect();
        for piece in &mut pieces {
            let is_seam = |side: Side| match piece.morphs {
                true => seams.get(&piece.patch).is_some_and(|sides| sides[side as usize]),
                false => !beside(piece.patch, side, 0, piece.patch.level).is_some_and(|other| fixed.contains(&other)),
            };
            piece.skirts = std::array::from_fn(|side| if is_seam(Side::ALL[side]) { skirt(piece) } else { 0.0 });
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

/// The patch of `level` that is just past a side of `patch`, this many cells `along` it.
fn beside(patch: TerrainPatch, side: Side, along: usize, level: u32) -> Option<TerrainPatch> {
    let (TerrainPatch { column, row, .. }, cells) = (patch, PATCH << patch.level);
    let (column, row) = match side {
        Side::West => (column.checked_sub(1)?, row + along),
        Side::East => (column + cells, row + along),
        Side::North => (column + along, row.checked_sub(1)?),
        Side::South => (column + along, row + cells),
    };
    Some(TerrainPatch::holding(level, column, row))
}

/// The patches that could be drawn beside `patch`, each with its side that faces it.
fn neighbours(patch: TerrainPatch) -> impl Iterator<Item = (TerrainPatch, Side)> {
    let level = patch.level;
    let facing =
        [(Side::West, Side::East), (Side::East, Side::West), (Side::North, Side::South), (Side::South, Side::North)];
    let finer = level.saturating_sub(1);
    let places = [(0, level + 1), (0, level), (0, finer), (PATCH << finer, finer)];
    facing.into_iter().flat_map(move |(side, other_side)| {
        let places = places.into_iter().filter(move |(along, _)| *along < PATCH << level);
        places.filter_map(move |(along, level)| Some((beside(patch, side, along, level)?, other_side)))
    })
}
