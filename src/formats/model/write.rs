//! Writing a `.glb` in which each model stands in many places, with `EXT_mesh_gpu_instancing`.

use super::{Model, Vertex};
use anyhow::{Result, ensure};
use glam::{Quat, Vec3};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;

const EXTENSION: &str = "EXT_mesh_gpu_instancing";
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34_962;
const ELEMENT_ARRAY_BUFFER: u32 = 34_963;

pub struct Transform {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
}

pub struct Instanced<'a> {
    pub name: &'a str,
    pub model: &'a Model,
    pub tint: Vec3,
    /// There must be at least one.
    pub transforms: Vec<Transform>,
}

/// Writes the headers and the `scene`, and lets `body` write the `length` bytes of its one buffer.
pub fn write_container(
    out: &mut dyn Write,
    mut scene: Value,
    length: usize,
    body: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let padded = length.next_multiple_of(4);
    scene["asset"] = json!({ "version": "2.0", "generator": "Orogen" });
    scene["buffers"] = json!([{ "byteLength": padded }]);
    let mut text = scene.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let total = 28 + text.len() + padded;
    ensure!(total <= u32::MAX as usize, "a .glb holds at most 4 GiB; give a larger `max_error` or `spacing`");
    let word = |value: usize| (value as u32).to_le_bytes();
    out.write_all([*b"glTF", word(2), word(total), word(text.len()), *b"JSON"].as_flattened())?;
    out.write_all(&text)?;
    out.write_all([word(padded), *b"BIN\0"].as_flattened())?;
    body(out)?;
    Ok(out.write_all(&[0; 3][..padded - length])?)
}

#[derive(Default)]
struct Builder {
    binary: Vec<u8>,
    /// The scene's lists, by their names.
    lists: BTreeMap<&'static str, Vec<Value>>,
}

impl Builder {
    /// Returns its index.
    fn push(&mut self, list: &'static str, item: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.binary.len();
        self.binary.extend(bytes);
        let mut view = json!({ "buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn floats<const N: usize>(
        &mut self,
        values: impl ExactSizeIterator<Item = [f32; N]>,
        target: Option<u32>,
    ) -> Value {
        let count = values.len();
        let view = self.view(values.flatten().flat_map(f32::to_le_bytes), target);
        json!({ "bufferView": view, "componentType": FLOAT, "count": count, "type": format!("VEC{N}") })
    }

    fn attribute<const N: usize>(
        &mut self,
        values: impl ExactSizeIterator<Item = [f32; N]>,
        target: Option<u32>,
    ) -> usize {
        let accessor = self.floats(values, target);
        self.push("accessors", accessor)
    }

    fn material(&mut self, name: &str, image: Option<&Vec<u8>>, is_foliage: bool) -> usize {
        let surface = json!({ "metallicFactor": 0, "roughnessFactor": 1 });
        let mut material = json!({ "name": name, "doubleSided": true, "pbrMetallicRoughness": surface });
        if let Some(bytes) = image {
            let kind = if bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
            let view = self.view(bytes.iter().copied(), None);
            let image = self.push("images", json!({ "bufferView": view, "mimeType": kind }));
            let texture = self.push("textures", json!({ "source": image }));
            material["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": texture });
            material["alphaMode"] = json!(if is_foliage { "MASK" } else { "OPAQUE" });
        }
        self.push("materials", material)
    }

    fn mesh(&mut self, Instanced { name, model, tint, .. }: &Instanced) -> usize {
        let (vertices, [low, high]) = (&model.vertices, model.bounds());
        let target = Some(ARRAY_BUFFER);
        let mut positions = self.floats(vertices.iter().map(|vertex| vertex.position.to_array()), target);
        positions["min"] = json!(low);
        positions["max"] = json!(high);
        let colour = |vertex: &Vertex| (vertex.colour * tint).clamp(Vec3::ZERO, Vec3::ONE).to_array();
        let mut attributes = json!({
            "POSITION": self.push("accessors", positions),
            "NORMAL": self.attribute(vertices.iter().map(|vertex| vertex.normal.to_array()), target),
            "COLOR_0": self.attribute(vertices.iter().map(colour), target),
        });
        if !model.images.is_empty() {
            attributes["TEXCOORD_0"] =
                self.attribute(vertices.iter().map(|vertex| vertex.uv.to_array()), target).into();
        }
        let mut parts: BTreeMap<(Option<u8>, bool), Vec<u32>> = BTreeMap::new();
        for triangle in &model.triangles {
            let Vertex { image, is_foliage, .. } = vertices[triangle[0] as usize];
            // A leaf has its crown's normal on both sides, and other programs turn it over on the side that is its back.
            let [a, b, c] = triangle.map(|index| &vertices[index as usize]);
            let front = (b.position - a.position).cross(c.position - a.position);
            let is_backwards = is_foliage && front.dot(a.normal + b.normal + c.normal) < 0.0;
            let order = if is_backwards { [0, 2, 1] } else { [0, 1, 2] };
            parts
                .entry((image, is_foliage && image.is_some()))
                .or_default()
                .extend(order.map(|corner| triangle[corner]));
        }
        let primitive = |((image, is_foliage), indices): ((Option<u8>, bool), Vec<u32>)| {
            let view = self.view(indices.iter().flat_map(|index| index.to_le_bytes()), Some(ELEMENT_ARRAY_BUFFER));
            let accessor =
                json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR" });
            let material = self.material(name, image.map(|image| &model.images[usize::from(image)]), is_foliage);
            json!({ "attributes": attributes, "indices": self.push("accessors", accessor), "material": material })
        };
        let primitives: Vec<Value> = parts.into_iter().map(primitive).collect();
        self.push("meshes", json!({ "name": name, "primitives": primitives }))
    }
}

pub fn write_instanced(out: &mut dyn Write, kinds: &[Instanced]) -> Result<()> {
    let mut builder = Builder::default();
    for kind in kinds {
        let transforms = || kind.transforms.iter();
        let attributes = json!({
            "TRANSLATION": builder.attribute(transforms().map(|own| own.position.to_array()), None),
            "ROTATION": builder.attribute(transforms().map(|own| own.rotation.to_array()), None),
            "SCALE": builder.attribute(transforms().map(|own| [own.scale; 3]), None),
        });
        let mesh = builder.mesh(kind);
        builder.push(
            "nodes",
            json!({ "name": kind.name, "mesh": mesh, "extensions": { EXTENSION: { "attributes": attributes } } }),
        );
    }
    let mut scene = json!(builder.lists);
    scene["scene"] = 0.into();
    scene["scenes"] = json!([{ "nodes": (0..kinds.len()).collect::<Vec<_>>() }]);
    scene["extensionsUsed"] = json!([EXTENSION]);
    write_container(out, scene, builder.binary.len(), |out| Ok(out.write_all(&builder.binary)?))
}
