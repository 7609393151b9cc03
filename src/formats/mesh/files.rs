//! glTF, OBJ and STL.

use super::Mesh;
use crate::base::{Progress, files};
use crate::formats::model::write_container;
use crate::terrain::{Derivatives, Field, Grid};
use anyhow::{Result, ensure};
use glam::{DVec2, Vec2, Vec3};
use rayon::prelude::*;
use serde_json::json;
use std::{collections::HashSet, io::Write, path::Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeshFormat {
    Glb,
    Obj,
    Stl,
}

impl MeshFormat {
    pub fn of(path: &Path) -> Option<Self> {
        [("glb", Self::Glb), ("obj", Self::Obj), ("stl", Self::Stl)]
            .into_iter()
            .find(|known| known.0 == files::extension(path))
            .map(|known| known.1)
    }
}

/// A mesh with the terrain that gives its vertices their places.
struct Placed<'a> {
    mesh: &'a Mesh,
    grid: &'a Grid,
    heights: &'a Field,
    progress: &'a Progress,
}

impl Mesh {
    /// `colour` is a PNG for glTF to drape. Returns the number of triangles written.
    pub fn write(
        &self,
        out: &mut dyn Write,
        format: MeshFormat,
        (grid, heights): (&Grid, &Field),
        colour: Option<&[u8]>,
        progress: &Progress,
    ) -> Result<usize> {
        let placed = Placed { mesh: self, grid, heights, progress };
        match format {
            MeshFormat::Glb => placed.glb(out, colour).map(|()| self.triangles.len()),
            MeshFormat::Obj => placed.obj(out).map(|()| self.triangles.len()),
            MeshFormat::Stl => placed.stl(out),
        }
    }
}

impl Placed<'_> {
    fn position(&self, [c, r]: [u32; 2]) -> Vec3 {
        let at = self.grid.position(DVec2::new(c.into(), r.into())).as_vec2();
        Vec3::new(at.x, self.heights.get(c as usize, r as usize), at.y)
    }

    fn normal(&self, [c, r]: [u32; 2]) -> [f32; 3] {
        Derivatives::at(self.grid, self.heights, c as usize, r as usize).normal()
    }

    /// From the north-west corner, as glTF counts.
    fn uv(&self, [c, r]: [u32; 2]) -> Vec2 {
        (DVec2::new(c.into(), r.into()) / self.grid.last()).as_vec2()
    }

    /// Writes what `encode` makes of each item, encoding on every core.
    fn stream<T: Sync>(
        &self,
        out: &mut dyn Write,
        items: &[T],
        encode: impl Fn(&T, &mut Vec<u8>) + Sync,
    ) -> Result<()> {
        const PIECE: usize = 1 << 13;
        for (index, batch) in items.chunks(32 * PIECE).enumerate() {
            self.progress.reach(index * 32 * PIECE, items.len())?;
            let piece = |items: &[T]| {
                items.iter().fold(Vec::new(), |mut bytes, item| {
                    encode(item, &mut bytes);
                    bytes
                })
            };
            batch.par_chunks(PIECE).map(piece).collect::<Vec<_>>().iter().try_for_each(|bytes| out.write_all(bytes))?;
        }
        Ok(())
    }

    fn glb(&self, out: &mut dyn Write, colour: Option<&[u8]>) -> Result<()> {
        let vertices = &self.mesh.vertices;
        let triangles = &self.mesh.triangles;
        let positions = vertices.iter().map(|&vertex| self.position(vertex));
        let (low, high) = positions.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
        let lengths = [32 * vertices.len(), 12 * triangles.len(), colour.map_or(0, <[u8]>::len)];

        let attribute = |offset: usize, kind: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": vertices.len(), "type": kind });
        let mut scene = json!({

            "scene": 0, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0, "name": "Terrain" }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2 }, "indices": 3, "material": 0 }] }],
            "materials": [{ "name": "Terrain", "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 1 } }],
            "accessors": [attribute(0, "VEC3"), attribute(12, "VEC3"), attribute(24, "VEC2"),
                { "bufferView": 1, "componentType": 5125, "count": 3 * triangles.len(), "type": "SCALAR" }],

        });
        scene["accessors"][0]["min"] = json!(low.to_array());
        scene["accessors"][0]["max"] = json!(high.to_array());
        let mut views = vec![
            json!({ "buffer": 0, "byteLength": lengths[0], "byteStride": 32, "target": 34962 }),
            json!({ "buffer": 0, "byteOffset": lengths[0], "byteLength": lengths[1], "target": 34963 }),
        ];
        if colour.is_some() {
            views.push(json!({ "buffer": 0, "byteOffset": lengths[0] + lengths[1], "byteLength": lengths[2] }));
            scene["images"] = json!([{ "bufferView": 2, "mimeType": "image/png" }]);
            scene["samplers"] = json!([{ "wrapS": 33071, "wrapT": 33071 }]);
            scene["textures"] = json!([{ "source": 0, "sampler": 0 }]);
            scene["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": 0 });
        }
        scene["bufferViews"] = views.into();
        write_container(out, scene, lengths.iter().sum(), |out| {
            self.stream(out, vertices, |&vertex, bytes| {
                let values = self
                    .position(vertex)
                    .to_array()
                    .into_iter()
                    .chain(self.normal(vertex))
                    .chain(self.uv(vertex).to_array());
                values.for_each(|value| bytes.extend(value.to_le_bytes()));
            })?;
            self.stream(out, triangles, |triangle, bytes| bytes.extend(triangle.map(u32::to_le_bytes).as_flattened()))?;
            Ok(out.write_all(colour.unwrap_or_default())?)
        })
    }

    fn obj(&self, out: &mut dyn Write) -> Result<()> {
        let line = |bytes: &mut Vec<u8>, key: &str, values: &[f32]| {
            bytes.extend(key.bytes());
            for value in values {
                bytes.push(b' ');
                bytes.extend(ryu::Buffer::new().format(*value).bytes());
            }
            bytes.push(b'\n');
        };
        out.write_all(b"o Terrain\n")?;
        let vertices = &self.mesh.vertices;
        self.stream(out, vertices, |&vertex, bytes| line(bytes, "v", &self.position(vertex).to_array()))?;
        self.stream(out, vertices, |&vertex, bytes| line(bytes, "vt", &[self.uv(vertex).x, 1.0 - self.uv(vertex).y]))?;
        self.stream(out, vertices, |&vertex, bytes| line(bytes, "vn", &self.normal(vertex)))?;
        self.stream(out, &self.mesh.triangles, |triangle, bytes| {
            bytes.push(b'f');
            for vertex in triangle {
                let mut digits = itoa::Buffer::new();
                let number = digits.format(vertex + 1).as_bytes();
                [b" ", number, b"/", number, b"/", number].iter().for_each(|part| bytes.extend(*part));
            }
            bytes.push(b'\n');
        })
    }

    /// A closed solid with Z up: the surface, a wall under each open edge, and a floor.
    fn stl(&self, out: &mut dyn Write) -> Result<usize> {
        let Mesh { vertices, triangles, has_holes } = self.mesh;
        let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let rim: Vec<[u32; 2]> = if *has_holes {
            let all: HashSet<[u32; 2]> = edges().collect();
            edges().filter(|&[a, b]| !all.contains(&[b, a])).collect()
        } else {
            let last = [self.grid.columns as u32 - 1, self.grid.rows as u32 - 1];
            let on_border = |[a, b]: [[u32; 2]; 2]| {
                (0..2).any(|axis| a[axis] == b[axis] && (a[axis] == 0 || a[axis] == last[axis]))
            };
            edges().filter(|edge| on_border(edge.map(|vertex| vertices[vertex as usize]))).collect()
        };
        let lowest = self.heights.span().low;
        let floor = lowest - (self.grid.extent().min_element() as f32 / 50.0).max(lowest.abs() * 1e-5);
        let top = |vertex: u32| self.position(vertices[vertex as usize]);
        let bottom = |vertex: u32| top(vertex).with_y(floor);
        let facet = |bytes: &mut Vec<u8>, [a, b, c]: [Vec3; 3]| {
            for point in [(b - a).cross(c - a).normalize_or_zero(), a, b, c] {
                bytes.extend([point.x, 0.0 - point.z, point.y].map(f32::to_le_bytes).as_flattened());
            }
            bytes.extend([0, 0]);
        };
        let count = triangles.len() + 2 * rim.len() + if *has_holes { triangles.len() } else { rim.len() };
        ensure!(count <= u32::MAX as usize, "an STL cannot hold {count} triangles; give a larger `max_error`");
        write!(out, "{:80}", "Orogen terrain, in metres")?;
        out.write_all(&(count as u32).to_le_bytes())?;
        self.stream(out, triangles, |&[a, b, c], bytes| {
            facet(bytes, [a, b, c].map(top));
            if *has_holes {
                facet(bytes, [c, b, a].map(bottom));
            }
        })?;
        self.stream(out, &rim, |&[a, b], bytes| {
            facet(bytes, [top(b), top(a), bottom(a)]);
            facet(bytes, [top(b), bottom(a), bottom(b)]);
            if !has_holes {
                facet(bytes, [bottom(b), bottom(a), Vec3::new(0.0, floor, 0.0)]);
            }
        })?;
        Ok(count)
    }
}
