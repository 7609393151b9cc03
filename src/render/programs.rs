//! The graphics pipelines, each compiled when it is first needed.

use super::render_target::{COLOUR, DEPTH};
use super::shaders::{Shaders, shader};
use crate::gpu::{Bindings, Frame, GraphicsDesc, Owned};
use crate::view::DrawMode;
use crate::view::shader_interface::{PatchInstance, PlantInstance, PlantVertex};
use anyhow::Result;
use ash::vk::{self, PipelineBindPoint, PrimitiveTopology as Topology, SampleCountFlags};
use glam::IVec4;
use std::collections::{HashMap, hash_map::Entry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Terrain(DrawMode),
    Plants,
    PlantShadows,
    Sky,
    Bake,
}

pub struct Programs {
    shaders: Shaders,
    pipelines: HashMap<(Program, u32, SampleCountFlags), Owned<vk::Pipeline>>,
}

impl Programs {
    pub fn new(shaders: &Shaders) -> Self {
        Self { shaders: shaders.clone(), pipelines: HashMap::new() }
    }

    pub fn bind(
        &mut self,
        frame: &Frame,
        bindings: &Bindings,
        program: Program,
        features: u32,
        samples: SampleCountFlags,
    ) -> Result<()> {
        let pipeline = match self.pipelines.entry((program, features, samples)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(compile(&self.shaders, bindings, program, features, samples)?),
        };
        frame.commands.bind(PipelineBindPoint::GRAPHICS, pipeline, bindings);
        Ok(())
    }
}

fn compile(
    shaders: &Shaders,
    bindings: &Bindings,
    program: Program,
    features: u32,
    samples: SampleCountFlags,
) -> Result<Owned<vk::Pipeline>> {
    let screen = GraphicsDesc {
        name: &format!("{program:?} {features:#x}"),
        vertex: shader!(shaders, "screen.vert"),
        fragment: shader!(shaders, "bake.frag"),
        features,
        topology: Topology::TRIANGLE_LIST,
        instance_vectors: 0,
        vertex_vectors: 0,
        colour: Some(COLOUR),
        depth: None,
        samples,
    };
    let plants = GraphicsDesc {
        vertex: shader!(shaders, "plant.vert"),
        fragment: shader!(shaders, "plant.frag"),
        instance_vectors: vectors::<PlantInstance>(),
        vertex_vectors: vectors::<PlantVertex>(),
        depth: Some((DEPTH, true)),
        ..screen
    };
    bindings.graphics(&match program {
        Program::Plants => plants,
        Program::PlantShadows => {
            GraphicsDesc { fragment: shader!(shaders, "plant_shadow.frag"), colour: None, ..plants }
        }
        Program::Bake => screen,
        Program::Sky => GraphicsDesc { fragment: shader!(shaders, "sky.frag"), depth: Some((DEPTH, false)), ..screen },
        Program::Terrain(mode) => GraphicsDesc {
            vertex: shader!(shaders, "terrain.vert"),
            fragment: shader!(shaders, "terrain.frag"),
            topology: match mode {
                DrawMode::Solid => Topology::TRIANGLE_LIST,
                DrawMode::Wireframe => Topology::LINE_LIST,
                DrawMode::Points => Topology::POINT_LIST,
            },
            instance_vectors: vectors::<PatchInstance>(),
            depth: Some((DEPTH, true)),
            ..screen
        },
    })
}

fn vectors<T>() -> u32 {
    (size_of::<T>() / size_of::<IVec4>()) as u32
}
