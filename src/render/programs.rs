//! The graphics pipelines, each compiled when it is first needed: for a window, on another thread.

use super::render_target::{COLOUR, DEPTH};
use super::shaders::{Shaders, shader};
use crate::gpu::{Bindings, Frame, GraphicsDesc, Layout, Owned};
use crate::view::DrawMode;
use crate::view::shader_interface::{PatchInstance, PlantInstance, PlantVertex, feature};
use anyhow::{Context, Result};
use ash::vk::{self, PipelineBindPoint, PrimitiveTopology as Topology, SampleCountFlags};
use glam::IVec4;
use std::collections::{HashMap, hash_map::Entry};
use std::{sync::Arc, thread::JoinHandle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Terrain(DrawMode),
    Plants,
    PlantShadows,
    Sky,
    Bake,
}

/// A program, its features and its samples.
pub type Variant = (Program, u32, SampleCountFlags);

pub struct Programs {
    shaders: Shaders,
    layout: Arc<Layout>,
    ready: HashMap<Variant, Owned<vk::Pipeline>>,
    compiling: HashMap<Variant, JoinHandle<Result<Owned<vk::Pipeline>>>>,
}

impl Programs {
    pub fn new(shaders: &Shaders, layout: &Arc<Layout>) -> Self {
        Self { shaders: shaders.clone(), layout: layout.clone(), ready: HashMap::new(), compiling: HashMap::new() }
    }

    /// Starts to compile those of `wanted` that it lacks. Returns whether it has them all.
    pub fn prepare(&mut self, wanted: &[Variant]) -> Result<bool> {
        for (variant, thread) in self.compiling.extract_if(|_, thread| thread.is_finished()) {
            self.ready.insert(variant, compiled_by(thread)?);
        }
        for &variant in wanted.iter().filter(|variant| !self.ready.contains_key(variant)) {
            let (shaders, layout) = (self.shaders.clone(), self.layout.clone());
            self.compiling
                .entry(variant)
                .or_insert_with(|| std::thread::spawn(move || compile(&shaders, &layout, variant)));
        }
        Ok(wanted.iter().all(|variant| self.ready.contains_key(variant)))
    }

    /// One that was not prepared is compiled here and now.
    pub fn bind(&mut self, frame: &Frame, bindings: &Bindings, variant: Variant) -> Result<()> {
        let pipeline = match self.ready.entry(variant) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(match self.compiling.remove(&variant) {
                Some(thread) => compiled_by(thread)?,
                None => compile(&self.shaders, &self.layout, variant)?,
            }),
        };
        frame.commands.bind(PipelineBindPoint::GRAPHICS, pipeline, bindings);
        Ok(())
    }
}

/// No thread may be left in the driver when the process ends.
impl Drop for Programs {
    fn drop(&mut self) {
        self.compiling.drain().for_each(|(_, thread)| drop(thread.join()));
    }
}

fn compiled_by(thread: JoinHandle<Result<Owned<vk::Pipeline>>>) -> Result<Owned<vk::Pipeline>> {
    thread.join().ok().context("a pipeline did not compile")?
}

fn compile(shaders: &Shaders, layout: &Layout, (program, features, samples): Variant) -> Result<Owned<vk::Pipeline>> {
    let screen = GraphicsDesc {
        name: &format!("{program:?} {features:#x}"),
        vertex: shader!(shaders, "screen.vert"),
        fragment: shader!(shaders, "bake.frag"),
        features,
        topology: Topology::TRIANGLE_LIST,
        instance_vectors: 0,
        vertex_vectors: 0,
        colour: Some(COLOUR),
        is_additive: features & feature::OVERDRAW != 0,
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
    layout.graphics(&match program {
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
