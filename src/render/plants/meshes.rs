//! Every kind's model at each level of detail, in one pair of buffers.

use crate::gpu::{Buffer, Frame};
use crate::view::Asset;
use crate::view::Look;
use crate::view::scatter::LEVELS;
use crate::view::shader_interface::PlantVertex;
use anyhow::Result;
use ash::vk::{BufferUsageFlags as Usage, IndexType};
use gpu_allocator::MemoryLocation;
use std::ops::Range;
use std::sync::Arc;

/// What the meshes are made of: the number of textures before theirs, and each kind's model.
#[derive(PartialEq)]
pub struct Models(usize, Vec<(String, Option<Arc<Asset>>)>);

impl Models {
    pub fn of(look: &Look) -> Self {
        let models =
            look.scatters.iter().map(|scatter| (scatter.model.clone(), look.assets.get(&scatter.model).cloned()));
        Self(look.materials.len(), models.collect())
    }
}

pub struct Meshes {
    pub models: Models,
    vertices: Buffer,
    indices: Buffer,
    /// For each kind and level.
    pub ranges: Vec<[Range<u32>; LEVELS]>,
}

impl Meshes {
    /// The look must have a scatter.
    pub fn new(frame: &mut Frame, look: &Look) -> Result<Self> {
        let (mut vertices, mut indices, mut ranges) = (Vec::new(), Vec::<u32>::new(), Vec::new());
        let mut first_texture = look.materials.len();
        for shape in look.scatters.iter().map(|scatter| look.shape(scatter)) {
            ranges.push(shape.levels.each_ref().map(|model| {
                let (first_vertex, start) = (vertices.len() as u32, indices.len() as u32);
                indices.extend(model.triangles.as_flattened().iter().map(|index| first_vertex + index));
                vertices.extend(model.vertices.iter().map(|vertex| {
                    let colour = vertex.colour.map(f32::sqrt).extend(vertex.is_foliage.into()) * 255.0 + 0.5;
                    PlantVertex {
                        position: vertex.position,
                        colour: i32::from_le_bytes(colour.as_u8vec4().into()),
                        uv: vertex.uv,
                        normal: i32::from_le_bytes(
                            (vertex.normal * 127.0).round().extend(0.0).as_i8vec4().as_u8vec4().into(),
                        ),
                        texture_layer: vertex.image.map_or(-1, |image| (first_texture + usize::from(image)) as i32),
                    }
                }));
                start..indices.len() as u32
            }));
            first_texture += shape.textures.len();
        }
        Ok(Self {
            models: Models::of(look),
            vertices: filled(frame, Usage::VERTEX_BUFFER, bytemuck::cast_slice(&vertices))?,
            indices: filled(frame, Usage::INDEX_BUFFER, bytemuck::cast_slice(&indices))?,
            ranges,
        })
    }

    pub fn bind(&self, frame: &Frame) {
        frame.commands.bind_indices(&self.indices, IndexType::UINT32);
        frame.commands.bind_vertices(&self.vertices);
    }
}

fn filled(frame: &mut Frame, usage: Usage, bytes: &[u8]) -> Result<Buffer> {
    let buffer = Buffer::new(
        &frame.commands.device,
        "plant meshes",
        bytes.len(),
        usage | Usage::TRANSFER_DST,
        MemoryLocation::GpuOnly,
    )?;
    let (staged, offset, out) = frame.stage(bytes.len())?;
    out.copy_from_slice(bytes);
    frame.commands.copy((staged, offset), &buffer, 0..bytes.len());
    Ok(buffer)
}
