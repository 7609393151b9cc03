//! What each game engine wants, and the numbers to type into it.

use super::write::Format;
use crate::choice;
use crate::terrain::{Grid, Rect};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

const UNREAL_SIDES: [usize; 7] = [127, 253, 505, 1009, 2017, 4033, 8129];
const UNITY_SIDES: [usize; 8] = [33, 65, 129, 257, 513, 1025, 2049, 4097];

choice! {
    pub enum Engine {
        Unreal,
        Unity,
        /// With the Terrain3D add-on.
        Godot,
    }
}

/// The grid of an export, and how it is cut into files.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub grid: Grid,
    pub tiles: [usize; 2],
}

impl Layout {
    /// The smallest grid that `engine` accepts and that loses no detail of `grid`.
    pub fn new(grid: Grid, engine: Option<Engine>, tiles: Option<[usize; 2]>) -> Result<Self> {
        let cells = [grid.columns - 1, grid.rows - 1];
        let mut tiles = tiles.unwrap_or([1, 1]);
        ensure!(tiles.iter().all(|count| (1..=256).contains(count)), "`tiles` takes 1 to 256 each way");
        let mut sides = |accepted: &[usize]| {
            tiles = [0, 1].map(|axis| tiles[axis].max(cells[axis].div_ceil(accepted[accepted.len() - 1] - 1)));
            [0, 1].map(|axis| {
                accepted.iter().map(|side| side - 1).find(|side| side * tiles[axis] >= cells[axis]).unwrap_or(1)
            })
        };
        let per_tile = match engine {
            Some(Engine::Unreal) => Some(sides(&UNREAL_SIDES)),
            Some(Engine::Unity) => Some([sides(&UNITY_SIDES).into_iter().max().unwrap_or(1); 2]),
            _ => None,
        };
        let cells = match (per_tile, engine) {
            (Some(per_tile), _) => [0, 1].map(|axis| per_tile[axis] * tiles[axis]),
            // Terrain3D has one spacing for both axes.
            (None, Some(_)) => {
                // It takes the fewest square cells that span both sides to within a thousandth.
                let finer = usize::from(grid.cell().y < grid.cell().x);
                let counts = |own: usize| grid.extent() / grid.extent()[finer] * own as f64;
                let fit = (cells[finer]..cells[finer] + 1000)
                    .map(counts)
                    .find(|counts| (counts.round() / *counts - 1.0).abs().max_element() < 1e-3);
                fit.unwrap_or(counts(cells[finer])).round().as_usizevec2().into()
            }
            (None, None) => cells,
        };
        ensure!(
            tiles[0] <= cells[0] && tiles[1] <= cells[1],
            "a grid of {grid} cannot be cut into {} × {} tiles",
            tiles[0],
            tiles[1]
        );
        ensure!(
            cells[0].max(cells[1]) <= 1 << 17,
            "with square cells the grid would be {} × {}; resize it first",
            cells[0],
            cells[1]
        );
        Ok(Self { grid: Grid { columns: cells[0] + 1, rows: cells[1] + 1, ..grid }, tiles })
    }

    /// Each tile's x, y and vertices. Neighbours share their edge.
    pub fn cuts(&self) -> impl Iterator<Item = (usize, usize, Rect)> {
        let (Grid { columns, rows, .. }, [across, down]) = (self.grid, self.tiles);
        let (column, row) = (move |x: usize| x * (columns - 1) / across, move |y: usize| y * (rows - 1) / down);
        (0..down).flat_map(move |y| {
            (0..across)
                .map(move |x| (x, y, Rect { c0: column(x), r0: row(y), c1: column(x + 1) + 1, r1: row(y + 1) + 1 }))
        })
    }
}

impl Engine {
    pub fn check_format(self, format: Format) -> Result<()> {
        let (accepted, advice) = match self {
            Self::Unreal => ([Format::Png, Format::Raw16], "Unreal reads .png, .r16 or .raw"),
            Self::Unity => ([Format::Raw16; 2], "Unity reads .raw or .r16"),
            Self::Godot => ([Format::Exr, Format::Raw16], "Terrain3D reads .exr or .r16 in full"),
        };
        ensure!(accepted.contains(&format), "{advice}; change the file's extension");
        Ok(())
    }

    /// What else to choose when importing.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Unreal => "These are the landscape's scale and location, in Unreal's centimetres.",
            Self::Unity => "Lengths are metres. Import it as 16 bits in Windows byte order, and do not flip it.",
            Self::Godot => "The spacing is in metres. An .exr holds metres, and an .r16 needs the range in its .json.",
        }
    }

    pub fn usual_extension(self) -> &'static str {
        ["png", "raw", "exr"][self as usize]
    }

    /// What the engine divides a 16-bit sample by.
    pub fn levels(self) -> f64 {
        if self == Self::Godot { 65_535.0 } else { 65_536.0 }
    }

    /// The values to type, in the engine's units. `range` spans its [`Engine::levels`].
    pub fn values(self, layout: &Layout, [low, high]: [f64; 2]) -> Value {
        let (grid, cell) = (layout.grid, layout.grid.cell());
        match self {
            Self::Unreal => json!({
                "x_scale": cell.x * 100.0, "y_scale": cell.y * 100.0,
                "z_scale": (high - low) * 100.0 / 512.0, "z_location": (low + high) * 50.0,
            }),
            Self::Unity => json!({
                "width": grid.width / layout.tiles[0] as f64, "length": grid.length / layout.tiles[1] as f64,
                "terrain_height": high - low, "y_position": low, "resolution": (grid.columns - 1) / layout.tiles[0] + 1,
            }),
            Self::Godot => json!({ "vertex_spacing": cell.min_element() }),
        }
    }
}
