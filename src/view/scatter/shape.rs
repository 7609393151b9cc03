//! A model at each level of detail.

use crate::formats::Picture;
use crate::formats::model::{Model, Vertex};
use crate::view::Asset;
use anyhow::{Context, Result};
use glam::{IVec3, Vec3, Vec3Swizzles};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub const LEVELS: usize = 4;
/// For each level after the first: the triangles that it may keep as they are, and else the cells along its longest side.
const SIMPLER: [(usize, f32); LEVELS - 1] = [(1500, 20.0), (120, 6.0), (16, 2.0)];
/// What is lower than this is lost in the ground's own texture from afar, in metres.
const LOW: f32 = 1.0;

#[derive(Debug)]
pub struct Shape {
    /// The finest first. Only that has the images.
    pub levels: [Model; LEVELS],
    pub textures: Vec<Arc<Asset>>,
    /// Above its origin, and out from it.
    pub height: f32,
    pub radius: f32,
    /// From afar.
    pub colour: Vec3,
}

impl Shape {
    pub(super) fn new(levels: [Model; LEVELS], textures: Vec<Arc<Asset>>) -> Self {
        let radius = levels[0].vertices.iter().map(|vertex| vertex.position.xz().length()).fold(0.0, f32::max);
        let far = &levels[LEVELS - 1].vertices;
        let colour = far.iter().map(|vertex| vertex.colour).sum::<Vec3>() / far.len().max(1) as f32;
        Self { height: levels[0].bounds()[1].y.max(0.0), radius, colour, levels, textures }
    }

    /// The user's model, with coarser ones made from it.
    pub fn read_glb(bytes: &[u8]) -> Result<Self> {
        let model = Model::read_glb(bytes)?;
        let textures = model
            .images
            .iter()
            .map(|bytes| Asset::picture_from("image", bytes.clone()).context("one of its images cannot be read"));
        let textures: Vec<Arc<Asset>> = textures.collect::<Result<_>>()?;
        let means: Vec<Vec3> =
            textures.iter().map(|texture| texture.picture().map_or(Vec3::ONE, Picture::mean_opaque_colour)).collect();
        let [middle, far, farthest] = std::array::from_fn(|level| {
            let (kept, cells) = SIMPLER[level];
            let mut own = Model { images: Vec::new(), ..model.clone() };
            if level > 0 || own.triangles.len() > kept {
                for vertex in &mut own.vertices {
                    vertex.colour *= vertex.image.take().map_or(Vec3::ONE, |image| means[usize::from(image)]);
                }
            }
            if own.triangles.len() > kept { clustered(&own, cells) } else { own }
        });
        Ok(Self::new([model, middle, far, farthest], textures))
    }

    pub fn is_low(&self) -> bool {
        self.height < LOW
    }

    /// How far it reaches from its origin in any direction.
    pub fn reach(&self) -> f32 {
        self.height.hypot(self.radius)
    }
}

/// Merges the vertices in each cell of a grid, which has this many along the model's longest side.
fn clustered(model: &Model, cells: f32) -> Model {
    let [low, high] = model.bounds();
    let size = (high - low).max(Vec3::splat(1e-9));
    let counts = (size / size.max_element() * cells).round().max(Vec3::splat(2.0));
    let mut clusters: HashMap<IVec3, u32> = HashMap::new();
    let mut sums: Vec<(Vertex, f32)> = Vec::new();
    let mut merge = |vertex: &Vertex| {
        let cell = ((vertex.position - low) / size * counts).min(counts - 1.0).as_ivec3();
        let cluster = *clusters.entry(cell).or_insert_with(|| {
            sums.push((Vertex { is_foliage: vertex.is_foliage, ..Vertex::default() }, 0.0));
            sums.len() as u32 - 1
        });
        let (sum, count) = &mut sums[cluster as usize];
        sum.position += vertex.position;
        sum.normal += vertex.normal;
        sum.colour += vertex.colour;
        *count += 1.0;
        cluster
    };
    let merged: Vec<u32> = model.vertices.iter().map(&mut merge).collect();
    let mut seen = HashSet::new();
    let is_new = |&[a, b, c]: &[u32; 3]| {
        a != b && b != c && c != a && seen.insert([a.min(b).min(c), a + b + c, a.max(b).max(c)])
    };
    let triangles =
        model.triangles.iter().map(|triangle| triangle.map(|index| merged[index as usize])).filter(is_new).collect();
    let mean = |(sum, count): (Vertex, f32)| Vertex {
        position: sum.position / count,
        normal: sum.normal.normalize_or(Vec3::Y),
        colour: sum.colour / count,
        ..sum
    };
    let mut simpler = Model { vertices: sums.into_iter().map(mean).collect(), triangles, images: Vec::new() };
    // Means lie inside the shape, so it is stretched back to its size.
    let [new_low, new_high] = simpler.bounds();
    for vertex in &mut simpler.vertices {
        vertex.position = low + (vertex.position - new_low) / (new_high - new_low).max(Vec3::splat(1e-9)) * size;
    }
    simpler
}
