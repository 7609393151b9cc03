//! Models of things that stand on the terrain, and the glTF files that hold them.

mod read;
mod write;

pub use write::{Instanced, Transform, write_container, write_instanced};

use glam::{Vec2, Vec3};

#[derive(Clone, Copy, Debug, Default)]
pub struct Vertex {
    /// In metres, with Y up and the origin on the ground.
    pub position: Vec3,
    pub normal: Vec3,
    /// Linear. It multiplies any texture.
    pub colour: Vec3,
    pub uv: Vec2,
    /// An index among the model's images.
    pub image: Option<u8>,
    /// Whether light comes through it, as through leaves.
    pub is_foliage: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    /// The bytes of each PNG or JPEG.
    pub images: Vec<Vec<u8>>,
}

impl Model {
    pub fn add_triangle(&mut self, corners: [Vertex; 3]) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(corners);
        self.triangles.push([first, first + 1, first + 2]);
    }

    /// The corners of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        let grow = |[low, high]: [Vec3; 2], vertex: &Vertex| [low.min(vertex.position), high.max(vertex.position)];
        self.vertices.iter().fold([Vec3::MAX, Vec3::MIN], grow)
    }
}
