//! Reading the triangles of a `.glb`. Every index and length in one is checked.

use super::{Model, Vertex};
use anyhow::{Context, Result, bail, ensure};
use glam::{Mat3, Mat4, Quat, Vec2, Vec3, Vec4};
use serde::Deserialize;
use std::collections::HashMap;

const MOST_TRIANGLES: usize = 500_000;
const MOST_VERTICES: usize = 3 * MOST_TRIANGLES;
const MOST_NODES: usize = 100_000;
const MOST_IMAGES: usize = 8;
/// In metres.
const SIZES: std::ops::RangeInclusive<f32> = 1e-4..=1e4;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;
/// Extensions that a file may require, and that change nothing which is read here.
const HARMLESS: [&str; 3] = ["KHR_materials_", "KHR_lights_punctual", "KHR_mesh_quantization"];

/// Reads the number that some bytes begin with.
type Decode = fn(&[u8]) -> f64;

macro_rules! objects {
    ($($name:ident { $($field:ident: $kind:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct $name { $($field: $kind,)* }
    )*};
}

objects! {
    Root {
        extensions_required: Vec<String>,
        scene: usize,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        images: Vec<Image>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
    }
    Scene { nodes: Vec<usize>, }
    Node {
        children: Vec<usize>,
        mesh: Option<usize>,
        matrix: Option<[f32; 16]>,
        translation: Vec3,
        rotation: Quat,
        scale: Option<Vec3>,
    }
    Mesh { primitives: Vec<Primitive>, }
    Primitive { attributes: HashMap<String, usize>, indices: Option<usize>, material: Option<usize>, mode: Option<u32>, }
    Material { pbr_metallic_roughness: Surface, alpha_mode: Option<String>, }
    Surface { base_color_factor: Option<Vec4>, base_color_texture: Option<TextureUse>, }
    TextureUse { index: usize, tex_coord: usize, }
    Texture { source: Option<usize>, }
    Image { buffer_view: Option<usize>, }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        r#type: String,
        sparse: Option<serde::de::IgnoredAny>,
    }
    View { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: Option<usize>, }
    Buffer { uri: Option<serde::de::IgnoredAny>, }
}

fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    items.get(index).with_context(|| format!("it is damaged: it has no {kind} {index}"))
}

/// The next chunk's bytes, and what follows it.
fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header, rest) = bytes.split_first_chunk::<8>()?;
    rest.split_at_checked(u32::from_le_bytes(*header.first_chunk()?) as usize)
}

struct Reader<'a> {
    root: &'a Root,
    binary: &'a [u8],
    model: Model,
    /// The file's index of each of the model's images.
    images: Vec<usize>,
}

impl Model {
    /// All that the file's scene shows, as one model.
    pub fn read_glb(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.starts_with(b"glTF\x02\0\0\0"), "it is not a binary glTF 2 file; export the model as .glb");
        let (json, rest) = bytes.get(12..).and_then(chunk).context("it is cut short")?;
        let root: Root = serde_json::from_slice(json).context("it is damaged")?;
        let is_harmless = |name: &&String| HARMLESS.iter().any(|start| name.starts_with(start));
        if let Some(name) = root.extensions_required.iter().find(|name| !is_harmless(name)) {
            bail!("it needs the extension {name}; export it with no compression and with PNG or JPEG images");
        }
        let binary = if rest.is_empty() { rest } else { chunk(rest).context("it is cut short")?.0 };
        let mut reader = Reader { root: &root, binary, model: Self::default(), images: Vec::new() };
        let roots = item(&root.scenes, root.scene, "scene")?.nodes.iter();
        let mut open: Vec<(usize, Mat4)> = roots.map(|node| (*node, Mat4::IDENTITY)).collect();
        let mut visits = 0;
        while let Some((index, parent)) = open.pop() {
            let node = item(&root.nodes, index, "node")?;
            let parts = || {
                Mat4::from_scale_rotation_translation(
                    node.scale.unwrap_or(Vec3::ONE),
                    node.rotation.normalize(),
                    node.translation,
                )
            };
            let placed = parent * node.matrix.as_ref().map_or_else(parts, Mat4::from_cols_array);
            let primitives = node
                .mesh
                .map(|mesh| item(&root.meshes, mesh, "mesh"))
                .transpose()?
                .map_or(&[][..], |mesh| &mesh.primitives);
            visits += 1 + node.children.len() + primitives.len();
            ensure!(visits <= MOST_NODES, "it has more than {MOST_NODES} nodes, or they hold each other in a circle");
            primitives.iter().try_for_each(|primitive| reader.add(primitive, placed))?;
            open.extend(node.children.iter().map(|child| (*child, placed)));
        }
        let model = reader.model;
        ensure!(!model.triangles.is_empty(), "it has no triangles");
        let is_finite =
            |vertex: &Vertex| vertex.position.is_finite() && vertex.uv.is_finite() && vertex.colour.is_finite();
        ensure!(model.vertices.iter().all(is_finite), "it is damaged: a vertex is not a number");
        let [low, high] = model.bounds();
        let size = (high - low).max(high.abs()).max(low.abs()).max_element();
        ensure!(SIZES.contains(&size), "it reaches {size} m, and a model may be from 0.1 mm to 10 km");
        Ok(model)
    }
}

impl Reader<'_> {
    fn view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        ensure!(
            item(&self.root.buffers, view.buffer, "buffer")?.uri.is_none(),
            "its data is in another file; export it as one .glb"
        );
        let bytes = self.binary.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        Ok((bytes.context("it is cut short")?, view.byte_stride))
    }

    /// Each element of an accessor. Parts that it lacks are zero.
    fn values(&self, index: usize) -> Result<Vec<[f64; 4]>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        ensure!(accessor.count <= MOST_VERTICES, "it has more than {MOST_TRIANGLES} triangles; use a lighter model");
        let (Some(view), None) = (accessor.buffer_view, accessor.sparse) else {
            bail!("it has sparse data; export it without shape keys")
        };
        let (bytes, stride) = self.view(view)?;
        let parts = 1 + ["SCALAR", "VEC2", "VEC3", "VEC4"]
            .iter()
            .position(|kind| *kind == accessor.r#type)
            .context("it is damaged")?;
        let (size, full, decode): (usize, f64, Decode) = match accessor.component_type {
            5120 => (1, 127.0, |bytes| (bytes[0] as i8).into()),
            5121 => (1, 255.0, |bytes| bytes[0].into()),
            5122 => (2, 32_767.0, |bytes| i16::from_le_bytes([bytes[0], bytes[1]]).into()),
            5123 => (2, 65_535.0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]).into()),
            5125 => (4, 1.0, |bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()),
            5126 => (4, 1.0, |bytes| f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()),
            other => bail!("it is damaged: {other} is not a type of number"),
        };
        let full = if accessor.normalized { full } else { 1.0 };
        let element = |index: usize| {
            let start = index.checked_mul(stride.unwrap_or(parts * size))?.checked_add(accessor.byte_offset)?;
            let own = bytes.get(start..)?.get(..parts * size)?;
            Some(std::array::from_fn(|part| if part < parts { decode(&own[part * size..]) / full } else { 0.0 }))
        };
        (0..accessor.count).map(element).collect::<Option<_>>().context("it is cut short")
    }

    /// The model's index of a texture's image.
    fn image(&mut self, texture: usize) -> Result<u8> {
        let source =
            item(&self.root.textures, texture, "texture")?.source.context("a texture is not a PNG or a JPEG")?;
        if !self.images.contains(&source) {
            ensure!(self.images.len() < MOST_IMAGES, "it has more than {MOST_IMAGES} colour images");
            let view = item(&self.root.images, source, "image")?.buffer_view;
            let bytes = self.view(view.context("an image is in another file; export it as one .glb")?)?.0.to_vec();
            self.model.images.push(bytes);
            self.images.push(source);
        }
        Ok(self.images.iter().position(|known| *known == source).unwrap_or(0) as u8)
    }

    fn add(&mut self, primitive: &Primitive, placed: Mat4) -> Result<()> {
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        if !(TRIANGLES..=TRIANGLE_FAN).contains(&mode) {
            return Ok(());
        }
        let (root, plain) = (self.root, Material::default());
        let material = primitive.material.map_or(Ok(&plain), |index| item(&root.materials, index, "material"))?;
        let Surface { base_color_factor, base_color_texture: texture } = &material.pbr_metallic_roughness;
        let image = texture.as_ref().map(|texture| self.image(texture.index)).transpose()?;
        let attribute = |name: &str| -> Result<Vec<Vec3>> {
            let values = primitive.attributes.get(name).map_or(Ok(Vec::new()), |accessor| self.values(*accessor))?;
            Ok(values.into_iter().map(|[x, y, z, _]| glam::dvec3(x, y, z).as_vec3()).collect())
        };
        let (positions, mut normals, colours) = (attribute("POSITION")?, attribute("NORMAL")?, attribute("COLOR_0")?);
        let uvs = attribute(&format!("TEXCOORD_{}", texture.as_ref().map_or(0, |texture| texture.tex_coord)))?;
        let indices: Vec<usize> = match primitive.indices {
            Some(accessor) => self.values(accessor)?.into_iter().map(|[index, ..]| index as usize).collect(),
            None => (0..positions.len()).collect(),
        };
        ensure!(indices.iter().all(|index| *index < positions.len()), "it is damaged: a triangle has no vertex");
        let mut triangles: Vec<[usize; 3]> = match mode {
            TRIANGLE_STRIP => {
                (2..indices.len()).map(|i| [i - 2 + i % 2, i - 1 - i % 2, i].map(|at| indices[at])).collect()
            }
            TRIANGLE_FAN => (2..indices.len()).map(|i| [0, i - 1, i].map(|at| indices[at])).collect(),
            _ => indices.as_chunks().0.to_vec(),
        };
        let Model { vertices, triangles: all, .. } = &mut self.model;
        let fits = all.len() + triangles.len() <= MOST_TRIANGLES && vertices.len() + positions.len() <= MOST_VERTICES;
        ensure!(fits, "it has more than {MOST_TRIANGLES} triangles; use a lighter model");

        if normals.len() != positions.len() {
            normals = vec![Vec3::ZERO; positions.len()];
            for triangle in &triangles {
                let [a, b, c] = triangle.map(|index| positions[index]);
                triangle.iter().for_each(|index| normals[*index] += (b - a).cross(c - a));
            }
        }
        let (first, turn) = (vertices.len(), Mat3::from_mat4(placed).inverse().transpose());
        vertices.extend(positions.iter().enumerate().map(|(index, position)| Vertex {
            position: placed.transform_point3(*position),
            normal: (turn * normals[index]).normalize_or(Vec3::Y),
            colour: colours.get(index).unwrap_or(&Vec3::ONE) * base_color_factor.map_or(Vec3::ONE, Vec4::truncate),
            uv: uvs.get(index).map_or(Vec2::ZERO, |uv| uv.truncate()),
            image,
            is_foliage: material.alpha_mode.as_deref().is_some_and(|mode| mode != "OPAQUE"),
        }));
        if placed.determinant() < 0.0 {
            triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
        }
        all.extend(triangles.into_iter().map(|triangle| triangle.map(|index| (first + index) as u32)));
        Ok(())
    }
}
