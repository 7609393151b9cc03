//! Which patches to draw: CDLOD, as a read-only query.
//!
//! A patch of level `n` has a vertex every 2ⁿ cells, and is drawn out to `range × 2ⁿ` from the eye. On the way out it
//! morphs into level `n + 1`. Distance is measured across the ground and joined with one `lift` for the whole frame.
//! It then cannot jump between neighbours however tall a cliff is, so levels always meet without cracks.

mod error;
mod pieces;

pub use error::MeshErrors;
pub use pieces::Piece;

use super::shader_interface::{PAGE, PATCH, Side};
use super::{Frustum, Scene};
use crate::terrain::{Grid, Rect, TILE, TileAt};
use glam::{DVec2, DVec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

/// A patch is shaded from a page this many levels finer than its mesh.
const DETAIL: u32 = 3;
/// The least range, in patches, at which a level finishes morphing before the next begins.
const LEAST_RANGE: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Page {
    /// It holds every 2ⁿth vertex.
    pub level: u32,
    /// Its first vertex.
    pub column: usize,
    pub row: usize,
}

impl Page {
    /// The level at which one page holds the whole terrain.
    pub fn top_level(grid: &Grid) -> u32 {
        (grid.columns.max(grid.rows) - 1).div_ceil(PAGE).next_power_of_two().ilog2()
    }

    /// How many the terrain has at every level together.
    pub fn count(grid: &Grid) -> usize {
        (0..=Self::top_level(grid) + 1)
            .map(|level| (grid.columns - 1).div_ceil(PAGE << level) * (grid.rows - 1).div_ceil(PAGE << level))
            .sum()
    }

    pub fn holding(level: u32, column: usize, row: usize) -> Self {
        let side = PAGE << level;
        Self { level, column: column / side * side, row: row / side * side }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TerrainPatch {
    pub level: u32,
    pub column: usize,
    pub row: usize,
}

impl TerrainPatch {
    fn holding(level: u32, column: usize, row: usize) -> Self {
        let side = PATCH << level;
        Self { level, column: column / side * side, row: row / side * side }
    }

    /// They count from the north-west, row by row.
    fn child(&self, index: usize) -> Self {
        let half = PATCH << (self.level - 1);
        Self { level: self.level - 1, column: self.column + index % 2 * half, row: self.row + index / 2 * half }
    }

    fn is_on(&self, grid: &Grid) -> bool {
        self.column + 1 < grid.columns && self.row + 1 < grid.rows
    }

    /// Those that lie on the grid.
    pub fn triangles(&self, grid: &Grid) -> usize {
        let cells = |last: usize, first: usize| (last - first).div_ceil(1 << self.level).min(PATCH);
        2 * cells(grid.columns - 1, self.column) * cells(grid.rows - 1, self.row)
    }

    /// Whether that side of it lies on the terrain's border.
    pub fn is_on_border(&self, grid: &Grid, side: Side) -> bool {
        let cells = PATCH << self.level;
        match side {
            Side::West => self.column == 0,
            Side::East => self.column + cells >= grid.columns - 1,
            Side::North => self.row == 0,
            Side::South => self.row + cells >= grid.rows - 1,
        }
    }
}

/// About how coarse the mesh may be, in pixels.
#[derive(Clone, Copy)]
pub struct PixelError {
    /// Along a triangle's side.
    pub side: f64,
    /// Between the mesh and the ground.
    pub height: f64,
}

#[derive(Clone, Default)]
pub struct Selection {
    /// Nearest first.
    pub patches: Vec<TerrainPatch>,
    /// The x and z that distances are measured from.
    pub centre: DVec2,
    pub range: f64,
    pub lift: f64,
    /// The displayed height by which the mesh may stray from the ground, for each metre of distance.
    tolerance: f64,
    exaggeration: f64,
    /// How many levels finer than its mesh a patch's page is. Each step down needs about a quarter of the pages.
    pub detail: u32,
    /// The coarsest level of page that may stand in for a missing one. At 0 none does.
    pub stand_ins: u32,
}

impl Selection {
    /// To the nearest of a patch.
    fn distance(&self, patch: TerrainPatch, grid: &Grid) -> f64 {
        let first = DVec2::new(patch.column as f64, patch.row as f64);
        let [low, high] =
            [first, first + (PATCH << patch.level) as f64].map(|corner| grid.position(corner.min(grid.last())));
        self.centre.clamp(low, high).distance(self.centre).hypot(self.lift)
    }

    /// The pages that can show `patch`, from the coarsest to its own.
    fn pages_of(&self, patch: TerrainPatch) -> impl DoubleEndedIterator<Item = Page> {
        let own = patch.level.saturating_sub(self.detail);
        (own..=own.max(self.stand_ins)).rev().map(move |level| Page::holding(level, patch.column, patch.row))
    }

    /// Each patch with the finest page that it `has`. Where that is coarser than a patch, the patch's parent is drawn.
    fn drawable(&self, has: impl Fn(Page) -> bool) -> Vec<(TerrainPatch, Page)> {
        let mut parents = FxHashSet::default();
        let with_page = |patch: &TerrainPatch| {
            let page = self.pages_of(*patch).take_while(|page| has(*page)).last()?;
            let parent = TerrainPatch::holding(page.level, patch.column, patch.row);
            if page.level <= patch.level {
                Some((*patch, page))
            } else {
                parents.insert(parent).then_some((parent, page))
            }
        };
        self.patches.iter().filter_map(with_page).collect()
    }

    /// The pages that it needs, nearest first, after lowering its detail until they are at most `limit`. If even the least detail
    /// needs more, the farthest patches are left out.
    pub fn fit(&mut self, limit: usize) -> Vec<Page> {
        let pages = |this: &Self| {
            let mut seen = FxHashSet::default();
            let mut pages = Vec::new();
            // A page's parents are known if it is.
            for patch in &this.patches {
                if this.pages_of(*patch).next_back().is_some_and(|own| !seen.contains(&own)) {
                    pages.extend(this.pages_of(*patch).filter(|page| seen.insert(*page)));
                }
            }
            pages
        };
        loop {
            match pages(self) {
                pages if pages.len() <= limit => return pages,
                _ if self.detail > 0 => self.detail -= 1,
                _ => self.patches.truncate(self.patches.len() * 7 / 8),
            }
        }
    }
}

/// The visible patches of a picture of `size`.
pub fn select(scene: &Scene, size: DVec2, pixels: PixelError) -> Selection {
    let grid = scene.terrain.grid();
    let camera = scene.camera;
    let focal = camera.focal_length(size.y);
    let mut query =
        Query { scene, eye: camera.eye(), frustum: Frustum::new(camera, size), selection: Selection::default() };
    let nearest = query.nearest(scene.bounds.top_level(), TileAt { row: 0, column: 0 }, f64::INFINITY);
    let outside = (query.eye.xz().abs() - grid.extent() / 2.0).max(DVec2::ZERO);
    query.selection = Selection {
        patches: Vec::new(),
        detail: DETAIL,
        stand_ins: 0,
        centre: query.eye.xz(),
        range: (2.0 * focal / pixels.side).max(LEAST_RANGE * PATCH as f64) * grid.cell().max_element(),
        // From straight above, no error in height shows.
        tolerance: if camera.orthographic().is_some() { f64::INFINITY } else { pixels.height / focal },
        exaggeration: scene.view.exaggeration,
        lift: (nearest - outside.length_squared()).max(0.0).sqrt(),
    };
    let level = (grid.columns.max(grid.rows) - 1).div_ceil(PATCH).next_power_of_two().ilog2();
    query.visit(TerrainPatch { level, column: 0, row: 0 });
    query.selection
}

struct Query<'a> {
    scene: &'a Scene<'a>,
    eye: DVec3,
    frustum: Frustum,
    selection: Selection,
}

impl Query<'_> {
    /// The corners, from the eye, of the box around `cells` with the heights of a node of the bounds tree.
    fn corners(&self, cells: Rect, level: usize, at: TileAt) -> (DVec3, DVec3) {
        let grid = self.scene.terrain.grid();
        let span = self.scene.bounds.span(level, at).pair();
        let corner = |column: usize, row: usize, height: f64| {
            let place = grid.position(DVec2::new(column as f64, row as f64).min(grid.last()));
            DVec3::new(place.x, height * self.scene.view.exaggeration, place.y) - self.eye
        };
        (corner(cells.c0, cells.r0, span[0]), corner(cells.c1, cells.r1, span[1]))
    }

    /// The squared distance to the nearest tile's box under a node, if that is less than `best`.
    fn nearest(&self, level: usize, at: TileAt, mut best: f64) -> f64 {
        let bounds = self.scene.bounds;
        let distance = |level: usize, at: TileAt| {
            let (low, high) = self.corners(bounds.cells(level, at), level, at);
            DVec3::ZERO.clamp(low, high.max(low)).length_squared()
        };
        if level == 0 {
            return best.min(distance(0, at));
        }
        let mut children: Vec<_> =
            bounds.children(level, at).map(|child| (distance(level - 1, child), child)).collect();
        children.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (distance, child) in children {
            if distance < best {
                best = self.nearest(level - 1, child, best);
            }
        }
        best
    }

    fn visit(&mut self, patch: TerrainPatch) {
        let grid = self.scene.terrain.grid();
        let side = PATCH << patch.level;
        if !patch.is_on(grid) {
            return;
        }
        let node = ((side / TILE).max(1).ilog2() as usize).min(self.scene.bounds.top_level());
        let at = TileAt { row: patch.row / (TILE << node), column: patch.column / (TILE << node) };
        let (low, high) = self.corners(
            Rect { c0: patch.column, r0: patch.row, c1: patch.column + side, r1: patch.row + side },
            node,
            at,
        );
        if !self.frustum.touches(low, high) {
            return;
        }
        let distance = self.selection.distance(patch, grid);
        if patch.level == 0 || distance >= self.selection.range * f64::from(1u32 << (patch.level - 1)) {
            return self.selection.patches.push(patch);
        }
        let middle = (low + high) / 2.0;
        let nearest = usize::from(middle.x < 0.0) | usize::from(middle.z < 0.0) << 1;
        for child in (0..4).map(|child| child ^ nearest) {
            self.visit(patch.child(child));
        }
    }
}
