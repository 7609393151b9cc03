//! One frame of a scene: choose the patches, bring the cache up to date, draw.

use super::cache::Sent;
use super::resources::Resources;
use super::shader;
use super::target::{COLOUR, DEPTH, Target};
use super::uniforms::{Framing, Lighting, Uniforms, feature, features};
use crate::gpu::{Buffer, Device, Frame, GraphicsDesc, Owned};
use crate::terrain::{Grid, Rect};
use crate::view::lod::{self, PATCH, Page, Patch, Selection};
use crate::view::{DrawMode, Quality, Scene};
use anyhow::{Context, Result};
use ash::vk::{self, PipelineBindPoint, PrimitiveTopology, SampleCountFlags};
use glam::DVec2;
use gpu_allocator::MemoryLocation;
use std::collections::{BTreeSet, HashMap, hash_map::Entry};
use std::{ops::Range, sync::Arc};

/// What a frame did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drawn {
    pub triangles: usize,
    pub patches: usize,
    pub pages: usize,
    pub draw_calls: usize,
    pub sent: Sent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Program {
    Terrain(DrawMode),
    Sky,
    Bake,
}

pub struct Painter {
    pub resources: Resources,
    pub target: Option<Target>,
    pipelines: HashMap<(Program, u32, SampleCountFlags), Owned<vk::Pipeline>>,
    indices: Option<Buffer>,
    /// The indices of the patch as triangles, lines and points, and of a wall under one of its sides.
    ranges: [Range<u32>; 4],
    selection: Option<(Grid, Selection)>,
    /// What the target holds.
    shown: Option<(Uniforms, Lighting, u32, DrawMode, Vec<Patch>)>,
    device: Arc<Device>,
}

impl Painter {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let resources = Resources::new(device)?;
        Ok(Self {
            resources,
            target: None,
            pipelines: HashMap::new(),
            indices: None,
            ranges: Default::default(),
            selection: None,
            shown: None,
            device: device.clone(),
        })
    }

    /// Makes the next frame draw even if nothing has changed.
    pub fn invalidate(&mut self) {
        self.shown = None;
    }

    /// Leaves `part` of a picture of `size` in the target.
    pub fn paint(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        size: [usize; 2],
        part: Rect,
        quality: Quality,
    ) -> Result<Drawn> {
        let samples = if quality == Quality::Low { SampleCountFlags::TYPE_1 } else { SampleCountFlags::TYPE_4 };
        let part_size = [part.columns(), part.rows()];
        if self.target.as_ref().is_none_or(|target| target.colour.desc.size != part_size || target.samples != samples) {
            self.device.wait();
            (self.target, self.shown) = (None, None);
            self.target = Some(Target::new(&self.device, part_size, samples, true)?);
        }
        let (selection, pages) = self.select(frame, scene, size, quality)?;
        let sent = frame.pass("upload", |frame| {
            self.provide_indices(frame)?;
            self.resources.upload(frame, scene, &pages)
        })?;
        let (cache, sunlight) = self.resources.terrain.as_ref().context("there is no terrain cache")?;
        let point_size = if self.device.features.large_points == vk::TRUE { 2.0 } else { 1.0 };
        let framing = Framing {
            size,
            part,
            selection: &selection,
            light_scale: sunlight.scale(),
            point_size,
            uploads: &self.resources.uploads,
        };
        let (uniforms, lighting, features, mode) =
            (Uniforms::of(scene, &framing), Lighting::of(scene), features(scene, quality), scene.view.mode);
        let grid = scene.terrain.grid();
        let cells = |patch: &Patch| {
            [grid.columns - 1 - patch.column, grid.rows - 1 - patch.row]
                .map(|cells| cells.div_ceil(1 << patch.level).min(PATCH))
        };
        let triangles = selection.patches.iter().map(cells).map(|[across, down]| 2 * across * down).sum();
        let mut drawn = Drawn { triangles, patches: selection.patches.len(), pages: pages.len(), draw_calls: 0, sent };
        let showing = (uniforms, lighting, features, mode, selection.patches.clone());
        if sent.bytes == 0 && !sunlight.is_stale() && self.shown.as_ref() == Some(&showing) {
            return Ok(drawn);
        }

        let instance = |patch: &Patch, side: usize| {
            let page = selection.page(patch);
            [
                patch.column,
                patch.row,
                patch.level as usize,
                cache.layer(page),
                page.column,
                page.row,
                page.level as usize,
                side,
            ]
            .map(|value| value as i32)
        };
        let on_edge = |patch: &Patch, side: usize| match (
            side % 2,
            [(patch.column, grid.columns), (patch.row, grid.rows)][side / 2],
        ) {
            (0, (first, _)) => first == 0,
            (_, (first, count)) => first + (PATCH << patch.level) >= count - 1,
        };
        let walls = showing
            .4
            .iter()
            .filter(|_| mode == DrawMode::Solid)
            .flat_map(|patch| (0..4).filter(|&side| on_edge(patch, side)).map(|side| instance(patch, side)));
        let batches: [(u32, usize, Vec<[i32; 8]>); 2] = [
            (features, mode as usize, showing.4.iter().map(|patch| instance(patch, 0)).collect()),
            (features & (feature::WATER | feature::SKYBOX) | feature::WALLS, 3, walls.collect()),
        ];
        self.resources.derive(frame, scene, &uniforms);
        frame.pass("terrain", |frame| {
            self.target.iter().for_each(|target| target.begin(&frame.commands, part_size));
            frame.commands.push(&self.resources.bindings, &lighting);
            for (features, range, instances) in batches.into_iter().filter(|batch| !batch.2.is_empty()) {
                let (buffer, offset, out) = frame.stage(instances.len())?;
                out.copy_from_slice(&instances);
                self.bind(frame, Program::Terrain(mode), features, samples)?;
                self.indices.iter().for_each(|indices| {
                    frame.commands.draw_instances(
                        indices,
                        self.ranges[range].clone(),
                        (buffer, offset),
                        instances.len(),
                    )
                });
                drawn.draw_calls += 1;
            }
            anyhow::Ok(())
        })?;
        frame.pass("sky", |frame| {
            self.bind(frame, Program::Sky, features & (feature::WATER | feature::SKYBOX | feature::LINES), samples)?;
            frame.commands.draw(3);
            self.target.iter().for_each(|target| target.end(&frame.commands));
            anyhow::Ok(())
        })?;
        self.shown = Some(showing);
        Ok(Drawn { draw_calls: drawn.draw_calls + 1, ..drawn })
    }

    /// The patches to draw and their pages, at a detail that the cache can hold.
    fn select(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        size: [usize; 2],
        quality: Quality,
    ) -> Result<(Selection, BTreeSet<Page>)> {
        let _span = tracing::info_span!("select").entered();
        let grid = *scene.terrain.grid();
        let frozen = self
            .selection
            .take()
            .filter(|(known, _)| scene.view.freeze && *known == grid)
            .map(|(_, selection)| selection);
        let (size, pixels) = (DVec2::new(size[0] as f64, size[1] as f64), scene.view.triangle_pixels(quality));
        let mut selection = frozen.unwrap_or_else(|| lod::select(scene, size, pixels));
        let mut pages = selection.fit(self.resources.page_limit);
        if self.resources.provide(frame, scene, quality, pages.len())? {
            self.shown = None;
            // Providing may have found that there is less room.
            pages = selection.fit(self.resources.page_limit);
        }
        self.selection = Some((grid, selection.clone()));
        Ok((selection, pages))
    }

    fn provide_indices(&mut self, frame: &Frame) -> Result<()> {
        if self.indices.is_some() {
            return Ok(());
        }
        let side = PATCH as u16 + 1;
        let cells = |rows: u16| (0..rows).flat_map(move |r| (0..side - 1).map(move |c| r * side + c));
        let triangles =
            |rows: u16| cells(rows).flat_map(|i| [i + side, i + 1, i, i + side + 1, i + 1, i + side]).collect();
        let last_edges = (0..side - 1)
            .flat_map(|k| [(k + 1) * side - 1, (k + 2) * side - 1, side * (side - 1) + k, side * (side - 1) + k + 1]);
        let lines = cells(side - 1).flat_map(|i| [i, i + 1, i, i + side, i + 1, i + side]).chain(last_edges).collect();
        let mut all: Vec<u16> = Vec::new();
        self.ranges =
            [triangles(side - 1), lines, (0..side * side).collect(), triangles(1)].map(|indices: Vec<u16>| {
                all.extend(&indices);
                (all.len() - indices.len()) as u32..all.len() as u32
            });
        all.resize(all.len().next_multiple_of(2), 0);
        let usage = vk::BufferUsageFlags::INDEX_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
        let buffer = Buffer::new(&self.device, "patch mesh", 2 * all.len(), usage, MemoryLocation::GpuOnly)?;
        frame.commands.update(self.indices.insert(buffer), bytemuck::cast_slice(&all));
        Ok(())
    }

    pub fn bind_bake(&mut self, frame: &Frame, features: u32) -> Result<()> {
        self.bind(frame, Program::Bake, features, SampleCountFlags::TYPE_1)
    }

    /// Binds a pipeline, which is compiled when it is first needed.
    fn bind(&mut self, frame: &Frame, program: Program, features: u32, samples: SampleCountFlags) -> Result<()> {
        let pipeline = match self.pipelines.entry((program, features, samples)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let (name, topology) = (&format!("{program:?} {features:#x}"), PrimitiveTopology::TRIANGLE_LIST);
                let (vertex, fragment) = (shader!("screen.vert"), shader!("bake.frag"));
                let screen = GraphicsDesc {
                    name,
                    vertex,
                    fragment,
                    features,
                    topology,
                    instance_vectors: 0,
                    colour: COLOUR,
                    depth: None,
                    samples,
                };
                slot.insert(self.resources.bindings.graphics(&match program {
                    Program::Bake => screen,
                    Program::Sky => {
                        GraphicsDesc { fragment: shader!("sky.frag"), depth: Some((DEPTH, false)), ..screen }
                    }
                    Program::Terrain(mode) => GraphicsDesc {
                        vertex: shader!("terrain.vert"),
                        fragment: shader!("terrain.frag"),
                        topology: [topology, PrimitiveTopology::LINE_LIST, PrimitiveTopology::POINT_LIST]
                            [mode as usize],
                        instance_vectors: 2,
                        depth: Some((DEPTH, true)),
                        ..screen
                    },
                })?)
            }
        };
        frame.commands.bind(PipelineBindPoint::GRAPHICS, pipeline, &self.resources.bindings);
        Ok(())
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        self.device.wait();
    }
}
