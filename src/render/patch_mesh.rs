//! The one mesh that every patch draws, and its instances.

use super::cache::Cache;
use crate::gpu::{Buffer, Commands, Frame};
use crate::terrain::Grid;
use crate::view::DrawMode;
use crate::view::lod::Piece;
use crate::view::shader_interface::{PATCH, PatchInstance, Side};
use anyhow::Result;
use ash::vk::BufferUsageFlags as Usage;
use glam::IVec2;
use gpu_allocator::MemoryLocation;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Ground(DrawMode),
    /// Under one side of a patch.
    Wall,
    /// The same strip, short and shaded as the ground.
    Skirt,
}

/// One draw call.
pub struct Batch {
    pub part: Part,
    instances: Vec<PatchInstance>,
}

/// The pieces and, under a solid terrain, their skirts and the walls of its border.
pub fn batches(pieces: &[Piece], cache: &Cache, grid: &Grid, mode: DrawMode) -> Vec<Batch> {
    let mut ground = Vec::with_capacity(pieces.len());
    let (mut skirts, mut walls) = (Vec::new(), Vec::new());
    for Piece { patch, page, usual_level, morphs, skirts: lengths } in pieces {
        let instance = PatchInstance {
            first_vertex: IVec2::new(patch.column as i32, patch.row as i32),
            level: patch.level as i32,
            page: cache.locate(*page),
            usual_level: *usual_level as i32,
            morphs: (*morphs).into(),
            ..bytemuck::Zeroable::zeroed()
        };
        ground.push(instance);
        if mode != DrawMode::Solid {
            continue;
        }
        for &side in Side::ALL {
            let (strip, skirt) = (PatchInstance { side: side as i32, ..instance }, lengths[side as usize]);
            if patch.is_on_border(grid, side) {
                walls.push(strip);
            } else if skirt > 0.0 {
                skirts.push(PatchInstance { skirt, ..strip });
            }
        }
    }
    let batches = [(Part::Ground(mode), ground), (Part::Skirt, skirts), (Part::Wall, walls)]
        .map(|(part, instances)| Batch { part, instances });
    batches.into_iter().filter(|batch| !batch.instances.is_empty()).collect()
}

pub struct PatchMesh {
    indices: Buffer,
    /// Where in `indices` each way of drawing the ground is, and then a wall.
    triangles: Range<u32>,
    lines: Range<u32>,
    points: Range<u32>,
    wall: Range<u32>,
}

impl PatchMesh {
    pub fn new(commands: &Commands) -> Result<Self> {
        let side = PATCH as u16 + 1;
        let cells = |rows: u16| (0..rows).flat_map(move |r| (0..side - 1).map(move |c| r * side + c));
        let triangles =
            |rows: u16| cells(rows).flat_map(|i| [i + side, i + 1, i, i + side + 1, i + 1, i + side]).collect();
        let last_edges = (0..side - 1)
            .flat_map(|k| [(k + 1) * side - 1, (k + 2) * side - 1, side * (side - 1) + k, side * (side - 1) + k + 1]);
        let lines = cells(side - 1).flat_map(|i| [i, i + 1, i, i + side, i + 1, i + side]).chain(last_edges).collect();
        let mut all: Vec<u16> = Vec::new();
        let parts = [triangles(side - 1), lines, (0..side * side).collect(), triangles(1)];
        let [triangles, lines, points, wall] = parts.map(|indices: Vec<u16>| {
            all.extend(&indices);
            (all.len() - indices.len()) as u32..all.len() as u32
        });
        all.resize(all.len().next_multiple_of(2), 0);
        let usage = Usage::INDEX_BUFFER | Usage::TRANSFER_DST;
        let indices = Buffer::new(&commands.device, "patch mesh", 2 * all.len(), usage, MemoryLocation::GpuOnly)?;
        commands.update(&indices, bytemuck::cast_slice(&all));
        Ok(Self { indices, triangles, lines, points, wall })
    }

    pub fn draw(&self, frame: &mut Frame, batch: &Batch) -> Result<()> {
        let (buffer, offset, out) = frame.stage(batch.instances.len())?;
        out.copy_from_slice(&batch.instances);
        let range = match batch.part {
            Part::Ground(DrawMode::Solid) => &self.triangles,
            Part::Ground(DrawMode::Wireframe) => &self.lines,
            Part::Ground(DrawMode::Points) => &self.points,
            Part::Wall | Part::Skirt => &self.wall,
        };
        frame.commands.bind_indices(&self.indices, ash::vk::IndexType::UINT16);
        frame.commands.bind_instances((buffer, offset));
        frame.commands.draw_instances(range.clone(), 0..batch.instances.len() as u32);
        Ok(())
    }
}
