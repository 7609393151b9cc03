//! What each game engine reads, and the numbers to type into it.

use super::layout::{Layout, REGION_MAP};
use super::write::Format;
use crate::choice;
use crate::terrain::Rect;
use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, Vec3Swizzles};
use serde::Serialize;

choice! {
    pub enum Engine {
        Unreal,
        Unity,
        /// With the Terrain3D add-on.
        Godot,
        Blender,
    }
}

/// What to type into an engine's importer, in its own units.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum EngineValues {
    Unreal {
        x_scale: f64,
        y_scale: f64,
        z_scale: f64,
        z_location: f64,
        section_size: usize,
        sections_per_component: usize,
        components: [usize; 2],
    },
    Unity {
        width: f64,
        length: f64,
        terrain_height: f64,
        y_position: f64,
        resolution: usize,
        splat_resolution: usize,
    },
    Godot {
        vertex_spacing: f64,
        region_size: usize,
        import_position: Vec<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        r16_size: Option<[usize; 2]>,
    },
    Blender {},
}

impl Engine {
    pub fn check_format(self, format: Format) -> Result<()> {
        let (accepted, advice) = match self {
            Self::Unreal => ([Format::Png, Format::Raw16], "Unreal reads .png, .r16 or .raw"),
            Self::Unity => ([Format::Raw16; 2], "Unity reads .raw or .r16"),
            Self::Godot => ([Format::Exr, Format::Raw16], "Terrain3D reads .exr or .r16 in full"),
            Self::Blender => ([Format::Raw32; 2], "the script for Blender reads .r32"),
        };
        ensure!(accepted.contains(&format), "{advice}; change the file's extension");
        Ok(())
    }

    /// What else to choose when importing.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Unreal => "Scales and locations are in Unreal's centimetres. For tiles, choose any one of them.",
            Self::Unity => "Lengths are metres. Import it as 16 bits in Windows byte order, and do not flip it.",
            Self::Godot => "Lengths are metres. Set the region size and the spacing before importing.",
            Self::Blender => "Blender has no importer for heights. A build writes a script that makes the terrain.",
        }
    }

    pub fn usual_extension(self) -> &'static str {
        match self {
            Self::Unreal => "png",
            Self::Unity => "raw",
            Self::Godot => "exr",
            Self::Blender => "r32",
        }
    }

    /// The vertices a side that it takes as they are, in one file.
    pub fn sides(self) -> &'static [usize] {
        match self {
            Self::Unreal => &[505, 1009, 2017, 4033, 8129],
            Self::Unity | Self::Blender => &[513, 1025, 2049, 4097],
            Self::Godot => &[512, 1024, 2048, 4096, 8192],
        }
    }

    /// What the engine divides a 16-bit sample by.
    pub fn levels(self) -> f64 {
        if matches!(self, Self::Unreal | Self::Unity) { 65_536.0 } else { 65_535.0 }
    }

    /// `range` spans its [`Engine::levels`].
    pub fn values(self, layout: &Layout, format: Format, range @ [low, high]: [f64; 2]) -> EngineValues {
        let Layout { grid, tiles: [across, down], block, .. } = *layout;
        match self {
            Self::Unreal => {
                let sections = [grid.columns / block, grid.rows / block];
                let a_side = if sections.iter().all(|count| count % 2 == 0) { 2 } else { 1 };
                EngineValues::Unreal {
                    x_scale: grid.cell().x * 100.0,
                    y_scale: grid.cell().y * 100.0,
                    z_scale: (high - low) * 100.0 / 512.0,
                    z_location: (low + high) * 50.0,
                    section_size: block,
                    sections_per_component: a_side * a_side,
                    components: sections.map(|count| count / a_side),
                }
            }
            Self::Unity => EngineValues::Unity {
                width: grid.width / across as f64,
                length: grid.length / down as f64,
                terrain_height: high - low,
                y_position: low,
                resolution: (grid.columns - 1) / across + 1,
                splat_resolution: (grid.columns - 1) / across,
            },
            Self::Blender => EngineValues::Blender {},
            Self::Godot => EngineValues::Godot {
                vertex_spacing: grid.cell().x,
                region_size: block,
                import_position: self.position(layout, grid.all(), range),
                r16_size: (format == Format::Raw16).then_some([grid.columns / across, grid.rows / down]),
            },
        }
    }

    /// A direction in its own axes.
    pub fn direction(self, own: DVec3) -> DVec3 {
        match self {
            Self::Unreal => own.xzy(),
            Self::Unity => own.with_z(0.0 - own.z),
            Self::Godot => own,
            Self::Blender => own.with_z(0.0 - own.z).xzy(),
        }
    }

    /// Its units in a metre.
    pub fn units(self) -> f64 {
        if self == Self::Unreal { 100.0 } else { 1.0 }
    }

    /// A point in its own axes and units, where the terrain lies as [`Engine::position`] says.
    pub fn point(self, layout: &Layout, extent: DVec2, own: DVec3) -> DVec3 {
        let mut point = self.direction(own) * self.units();
        if self == Self::Godot {
            let corner = self.position(layout, layout.grid.all(), [0.0; 2]);
            point += DVec3::new(corner[0] + extent.x / 2.0, 0.0, corner[1] + extent.y / 2.0);
        }
        point
    }

    /// A turn of this many degrees clockwise from above, as its scripts take it.
    pub fn yaw(self, degrees: f64) -> f64 {
        match self {
            Self::Unreal => degrees,
            Self::Unity => degrees.to_radians(),
            Self::Godot | Self::Blender => -degrees.to_radians(),
        }
    }

    /// Where the file that holds `rect` goes: Unreal's or Blender's X and Y of its north-west corner, Unity's X, Y and Z of its
    /// south-west corner, or Terrain3D's X and Z of its north-west corner.
    pub fn position(self, layout: &Layout, rect: Rect, [low, _]: [f64; 2]) -> Vec<f64> {
        let (grid, first) = (layout.grid, DVec2::new(rect.c0 as f64, rect.r0 as f64));
        match self {
            Self::Unreal => (grid.position(first) * 100.0).to_array().into(),
            Self::Blender => (grid.position(first) * DVec2::new(1.0, -1.0)).to_array().into(),
            Self::Unity => {
                let corner = grid.position(first.with_y((rect.r1 - 1) as f64));
                vec![corner.x, low, 0.0 - corner.y]
            }
            Self::Godot => {
                // The importer takes whole metres and rounds down to a region, so zero is the safest place.
                let back = |count: usize| (count / layout.block).saturating_sub(REGION_MAP / 2) * layout.block;
                let origin = DVec2::new(back(grid.columns) as f64, back(grid.rows) as f64);
                ((first - origin) * grid.cell().x).to_array().into()
            }
        }
    }
}
