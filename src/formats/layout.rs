//! The grid of an export, and how it is cut into files.

use super::Engine;
use crate::terrain::{Grid, Rect};
use anyhow::{Context, Result, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// The quads along an Unreal section's side.
const SECTIONS: [usize; 3] = [63, 127, 255];
/// The quads of Epic's recommended sizes, as far as sections of 63 go, and of the largest.
const UNREAL_QUADS: [usize; 6] = [126, 252, 504, 1008, 2016, 4032];
const UNREAL_LARGEST: usize = 8128;
/// Epic advises no more components than this a side.
const COMPONENTS: usize = 32;
const UNITY_QUADS: std::ops::RangeInclusive<usize> = 32..=4096;
/// Terrain3D's sizes of region, its default first.
const REGIONS: [usize; 6] = [256, 128, 512, 64, 1024, 2048];
/// Terrain3D's map has this many regions a side, about the origin.
pub const REGION_MAP: usize = 32;
const SPACINGS: std::ops::RangeInclusive<f64> = 0.25..=100.0;
const GODOT_IMAGE: usize = 16_384;

/// How the tiles of a set lie.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tiling {
    /// Whether neighbours both hold the row or column where they meet.
    pub shared_edges: bool,
    /// Whether y counts from the south.
    pub from_south: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub grid: Grid,
    /// The columns and rows that the terrain reaches. Any more are continued ground, east and south of it.
    pub covered: (usize, usize),
    pub tiles: [usize; 2],
    pub tiling: Tiling,
    /// The quads along Unreal's section, or the vertices along Terrain3D's region.
    pub block: usize,
}

/// One file of a set.
#[derive(Clone, Copy)]
pub struct Cut {
    /// The x and y in its name.
    pub place: [usize; 2],
    pub rect: Rect,
}

impl Layout {
    /// The smallest grid that `engine` accepts and that loses no detail of `grid`, in at least this many `tiles`.
    pub fn new(grid: Grid, engine: Option<Engine>, tiles: Option<[usize; 2]>) -> Result<Self> {
        let tiles = tiles.unwrap_or([1, 1]);
        ensure!(tiles.iter().all(|count| (1..=256).contains(count)), "`tiles` takes 1 to 256 each way");
        let quads = [grid.columns - 1, grid.rows - 1];
        let tiling = Tiling { shared_edges: true, from_south: false };
        let plain = Self { grid, covered: (grid.columns, grid.rows), tiles, tiling, block: 1 };
        let layout = match engine {
            None | Some(Engine::Blender) => plain,
            Some(Engine::Unreal) => plain.for_unreal(quads)?,
            Some(Engine::Unity) => plain.for_unity(quads),
            Some(Engine::Godot) => plain.for_godot()?,
        };
        let [across, down] = layout.tiles;
        let fits = layout.cuts().all(|cut| cut.rect.columns() >= 2 && cut.rect.rows() >= 2);
        ensure!(fits, "a grid of {} cannot be cut into {across} × {down} tiles", layout.grid);
        Ok(layout)
    }

    /// The same extent and tiles, with this many samples each way.
    pub fn with_samples(self, [columns, rows]: [usize; 2], shared_edges: bool) -> Self {
        let tiling = Tiling { shared_edges, ..self.tiling };
        Self { grid: Grid { columns, rows, ..self.grid }, covered: (columns, rows), tiling, ..self }
    }

    /// Both axes are whole sections of one size. Tiles are equal and share no edge, and it is their total that counts.
    fn for_unreal(mut self, quads: [usize; 2]) -> Result<Self> {
        self.tiles = [0, 1].map(|axis| self.tiles[axis].max(quads[axis].div_ceil(UNREAL_LARGEST)));
        let recommended = quads.map(|quads| UNREAL_QUADS.into_iter().find(|side| *side >= quads));
        let (block, quads) = match (self.tiles, recommended) {
            ([1, 1], [Some(across), Some(down)]) => (63, [across, down]),
            ([1, 1], _) => {
                let side =
                    |axis: usize| recommended[axis].map_or(UNREAL_LARGEST, |_| quads[axis].next_multiple_of(254));
                (127, [side(0), side(1)])
            }
            (tiles, _) => {
                let side = |section: usize, axis: usize| {
                    let sides = (quads[axis].div_ceil(section)..).map(|count| count * section);
                    sides.take(2 * tiles[axis]).find(|side| (side + 1) % tiles[axis] == 0 && *side > tiles[axis])
                };
                let fits =
                    SECTIONS.into_iter().filter_map(|section| Some((section, [side(section, 0)?, side(section, 1)?])));
                let best = fits.min_by_key(|(section, [across, down])| {
                    ((across.max(down) / section).max(COMPONENTS), across * down)
                });
                best.context("no size that Unreal accepts can be cut into that many equal tiles")?
            }
        };
        Ok(Self { block, ..self.with_samples(quads.map(|quads| quads + 1), false) })
    }

    fn for_unity(mut self, quads: [usize; 2]) -> Self {
        self.tiles = [0, 1].map(|axis| self.tiles[axis].max(quads[axis].div_ceil(*UNITY_QUADS.end())));
        let needed = quads[0].div_ceil(self.tiles[0]).max(quads[1].div_ceil(self.tiles[1]));
        let side = needed.next_power_of_two().max(*UNITY_QUADS.start());
        self.tiling.from_south = true;
        self.with_samples(self.tiles.map(|tiles| tiles * side + 1), true)
    }

    /// Whole regions of square cells, since Terrain3D fills the rest of a region with height 0.
    fn for_godot(self) -> Result<Self> {
        let extent = self.grid.extent();
        let samples =
            |spacing: f64| ((extent / spacing - 1e-6).ceil() + 1.0).max(DVec2::splat(2.0)).as_usizevec2().to_array();
        let wanted = samples(self.grid.cell().min_element().clamp(*SPACINGS.start(), *SPACINGS.end()));
        let tiles = [0, 1].map(|axis| self.tiles[axis].max(wanted[axis].div_ceil(GODOT_IMAGE)));
        let whole = |region: usize| (region, [0, 1].map(|axis| wanted[axis].next_multiple_of(region * tiles[axis])));
        let fits =
            REGIONS.into_iter().map(whole).filter(|(region, [across, down])| across.max(down) / region <= REGION_MAP);
        let (block, [columns, rows]) = fits.min_by_key(|(_, [across, down])| across * down).with_context(|| {
            let [across, down] = wanted;
            format!("this needs {across} × {down} square cells, more than Terrain3D's 32 × 32 regions hold; resize it, or ask for fewer tiles")
        })?;
        let last = Grid::metric(columns, rows).last();
        let spacing = (extent / last).max_element().max(*SPACINGS.start());
        let [width, length] = (last * spacing).to_array();
        Ok(Self {
            grid: Grid { columns, rows, width, length },
            covered: samples(spacing).into(),
            tiles,
            tiling: Tiling { shared_edges: false, from_south: false },
            block,
        })
    }

    pub fn size(&self) -> (usize, usize) {
        (self.grid.columns, self.grid.rows)
    }

    /// Each file's part of the grid, from the north-west.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> {
        let (Grid { columns, rows, .. }, [across, down]) = (self.grid, self.tiles);
        let (shared, from_south) = (usize::from(self.tiling.shared_edges), self.tiling.from_south);
        let cut = move |x: usize, y: usize| {
            let column = |x: usize| x * (columns - shared) / across;
            let row = |y: usize| y * (rows - shared) / down;
            Cut {
                place: [x, if from_south { down - 1 - y } else { y }],
                rect: Rect { c0: column(x), r0: row(y), c1: column(x + 1) + shared, r1: row(y + 1) + shared },
            }
        };
        (0..down).flat_map(move |y| (0..across).map(move |x| cut(x, y)))
    }
}
