//! Drawing plants and rocks: instanced, by levels of detail, and first into a map of their shadows.

mod chunks;
mod meshes;
mod ranges;

use super::Sent;
use super::programs::{Program, Programs, Variant};
use crate::gpu::{Bindings, Frame};
use crate::terrain::Rect;
use crate::view::scatter::{LEVELS, Planting};
use crate::view::shader_interface::{Lighting, PlantInstance, feature};
use crate::view::{Frustum, Quality, Scene};
use anyhow::Result;
use chunks::{Chunks, Key};
use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use half::f16;
use meshes::{Meshes, Models};
use ranges::Ranges;
use std::ops::Range;

/// An object this many of its reaches outside the view can still cast its shadow into it.
const SHADOW_LENGTH: f64 = 3.0;

#[derive(Default)]
pub struct Plants {
    meshes: Option<Meshes>,
    chunks: Chunks,
}

/// What a frame draws of one kind.
pub struct Batch {
    ranges: Ranges,
    scale: f32,
    tint: [f16; 4],
    is_imaged: bool,
    is_built_in: bool,
    /// For each level, the near objects that are in view, and those that only cast shadows into it.
    seen: [Vec<PlantInstance>; LEVELS],
    unseen: [Vec<PlantInstance>; LEVELS],
    /// The far ones, in the chunks' buffer.
    runs: Vec<Run>,
}

struct Run {
    level: usize,
    instances: Range<u32>,
    casts: bool,
}

#[derive(Default)]
pub struct Batches {
    kinds: Vec<Batch>,
    /// Whether an object may differ from the last frame's.
    pub has_changed: bool,
    /// Whether some in view are still to be placed.
    pub is_behind: bool,
}

impl Batch {
    /// The pipeline that draws it at a level of detail, given the plainest.
    fn variant(&self, (program, features, samples): Variant, level: usize) -> Variant {
        let has_leaflets = self.is_built_in && level == 0 && program == Program::Plants;
        (
            program,
            features | if self.is_imaged { feature::IMAGED } else { u32::from(has_leaflets) * feature::LEAFLETS },
            samples,
        )
    }
}

impl Batches {
    pub fn variants(&self, plain: Variant) -> impl Iterator<Item = Variant> {
        self.kinds.iter().flat_map(move |batch| [0, 1].map(|level| batch.variant(plain, level)))
    }

    /// How far the farthest kind is drawn, and casts shadows.
    pub fn ranges(&self) -> [f64; 2] {
        [Ranges::farthest, Ranges::shadows]
            .map(|range| self.kinds.iter().map(|batch| range(&batch.ranges)).fold(0.0, f64::max))
    }

    pub fn objects(&self) -> usize {
        let of = |batch: &Batch| {
            batch.seen.iter().map(Vec::len).chain(batch.runs.iter().map(|run| run.instances.len())).sum::<usize>()
        };
        self.kinds.iter().map(of).sum()
    }
}

/// Finds the chunks of one kind that are in view, nearest first.
struct Search<'a> {
    scene: &'a Scene<'a>,
    planting: &'a Planting,
    frustum: &'a Frustum,
    kind: usize,
    ranges: Ranges,
    /// Each with the distances of its nearest point and of its middle.
    found: Vec<(Key, [f64; 2])>,
}

impl Search<'_> {
    fn visit(&mut self, first: I64Vec2, last: I64Vec2) {
        let (grid, eye) = (self.scene.terrain.grid(), self.scene.camera.eye());
        let [low, high] = [first, last + 1].map(|chunk| self.planting.chunk_corner(self.kind, chunk));
        let [from, to] = [low, high].map(|at| grid.vertex(at).clamp(DVec2::ZERO, grid.last()).as_usizevec2());
        let span = self.scene.bounds.span_over(Rect { c0: from.x, r0: from.y, c1: to.x, r1: to.y });
        let [foot, top] = span.pair().map(|height| height * self.scene.view.exaggeration);
        let (low, high) = (low.extend(foot).xzy() - eye, high.extend(top).xzy() - eye);
        let nearest = DVec3::ZERO.clamp(low, high.max(low)).length();
        let margin = self.ranges.reach * if nearest < self.ranges.near() { SHADOW_LENGTH } else { 1.0 };
        if nearest > self.ranges.farthest() || !self.frustum.touches(low - margin, high + margin) {
            return;
        }
        if first == last {
            return self.found.push(((self.kind, first), [nearest, low.midpoint(high).length()]));
        }
        let axis = usize::from(last.y - first.y > last.x - first.x);
        let (mut end, mut start) = (last, first);
        end[axis] = first[axis] + (last[axis] - first[axis]) / 2;
        start[axis] = end[axis] + 1;
        let mut halves = [(first, end), (start, last)];
        if (low + high).xz()[axis] < 0.0 {
            halves.reverse();
        }
        halves.into_iter().for_each(|(first, last)| self.visit(first, last));
    }
}

impl Plants {
    /// Chooses what to draw in a picture of `size`, and sends what the GPU lacks of it.
    pub fn prepare(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        (size, lift): (DVec2, f64),
        (quality, budget): (Quality, super::FrameBudget),
        sent: &mut Sent,
    ) -> Result<Batches> {
        if !scene.shows_scatter() {
            return Ok(Batches::default());
        }
        let _span = tracing::info_span!("plants").entered();
        let (look, eye) = (scene.look, scene.camera.eye());
        let is_remade = self.meshes.as_ref().is_none_or(|meshes| meshes.models != Models::of(look));
        if is_remade {
            let new = Meshes::new(frame, look)?;
            frame.retire(self.meshes.replace(new));
        }
        let planting = Planting::new(scene.terrain, look);
        self.chunks.follow(&planting, scene.terrain.grid());
        let frustum = Frustum::new(scene.camera, size);
        let search = |(kind, scatter)| {
            let ranges = Ranges::new(scatter, look.shape(scatter), scene.camera.focal_length(size.y), lift, quality);
            let mut search = Search { scene, planting: &planting, frustum: &frustum, kind, ranges, found: Vec::new() };
            let [first, last] = planting.chunks(kind, [-1.0, 1.0].map(|side| eye.xz() + side * ranges.farthest()));
            search.visit(first, last);
            search
        };
        let searches: Vec<Search> = look.scatters.iter().enumerate().map(search).collect();
        let needed: Vec<Key> = searches.iter().flat_map(|search| &search.found).map(|(key, _)| *key).collect();
        let is_behind =
            !self.chunks.provide(frame, &needed, |kind| look.scatters[kind].size[1], budget.planting, sent)?;
        let has_changed = self.chunks.take_change() || is_remade;
        Ok(Batches { kinds: searches.iter().map(|search| self.batch(search)).collect(), has_changed, is_behind })
    }

    fn batch(&self, Search { scene, frustum, kind, ranges, found, .. }: &Search) -> Batch {
        let scatter = &scene.look.scatters[*kind];
        let mut batch = Batch {
            ranges: *ranges,
            scale: scatter.size[1] as f32,
            tint: DVec3::from(scatter.tint).extend(0.0).to_array().map(f16::from_f64),
            is_imaged: !scene.look.shape(scatter).textures.is_empty(),
            is_built_in: !crate::view::Asset::is_model(&scatter.model),
            seen: Default::default(),
            unseen: Default::default(),
            runs: Vec::new(),
        };
        let (eye, stretch) = (scene.camera.eye(), DVec3::new(1.0, scene.view.exaggeration, 1.0));
        for (chunk, [nearest, middle]) in
            found.iter().filter_map(|(key, distances)| Some((self.chunks.get(key)?, *distances)))
        {
            if nearest < ranges.near() {
                for instance in &chunk.instances {
                    let offset = instance.position.as_dvec3() * stretch - eye;
                    let gap = frustum.gap(offset);
                    if gap < SHADOW_LENGTH * ranges.reach {
                        let lists = if gap < ranges.reach { &mut batch.seen } else { &mut batch.unseen };
                        lists[ranges.level_at(offset.length())].push(*instance);
                    }
                }
            } else if !chunk.range.is_empty() {
                let run = Run {
                    level: ranges.level_at(middle),
                    instances: chunk.range.clone(),
                    casts: nearest < ranges.shadows(),
                };
                match batch.runs.last_mut() {
                    Some(last)
                        if (last.level, last.casts, last.instances.end)
                            == (run.level, run.casts, run.instances.start) =>
                    {
                        last.instances.end = run.instances.end
                    }
                    _ => batch.runs.push(run),
                }
            }
        }
        batch
    }

    /// Draws into the picture or the shadow map. Returns the draw calls and the triangles.
    pub fn draw(&self, frame: &mut Frame, batches: &Batches, pass: &mut PlantPass) -> Result<(usize, usize)> {
        let Some(meshes) = &self.meshes else { return Ok((0, 0)) };
        let is_casting = pass.variant.0 == Program::PlantShadows;
        let (mut calls, mut triangles) = (0, 0);
        meshes.bind(frame);
        for (batch, levels) in batches.kinds.iter().zip(&meshes.ranges) {
            let plant_range = batch.ranges.farthest() as f32;
            frame.commands.push(
                pass.bindings,
                &Lighting {
                    plant_scale: batch.scale,
                    plant_range,
                    plant_tint: bytemuck::cast(batch.tint.map(f16::to_bits)),
                    ..pass.lighting
                },
            );
            let mut bound = None;
            let mut draw = |frame: &Frame, level: usize, instances: Range<u32>| {
                let variant = batch.variant(pass.variant, level);
                if bound.replace(variant) != Some(variant) {
                    pass.programs.bind(frame, pass.bindings, variant)?;
                }
                // A shadow from beyond the nearest level is too blurred to need its own.
                let indices = &levels[if is_casting && level > 0 { (level + 1).min(LEVELS - 1) } else { level }];
                calls += 1;
                triangles += indices.len() / 3 * instances.len();
                frame.commands.draw_instances(indices.clone(), instances);
                anyhow::Ok(())
            };
            let lists = batch.seen.iter().enumerate().chain(batch.unseen.iter().enumerate().take(if is_casting {
                LEVELS
            } else {
                0
            }));
            for (level, instances) in lists.filter(|(_, instances)| !instances.is_empty()) {
                let (buffer, offset, out) = frame.stage(instances.len())?;
                out.copy_from_slice(instances);
                frame.commands.bind_instances((buffer, offset));
                draw(frame, level, 0..instances.len() as u32)?;
            }
            if let Some(buffer) = &self.chunks.buffer {
                frame.commands.bind_instances((buffer.handle.raw, 0));
                batch
                    .runs
                    .iter()
                    .filter(|run| run.casts || !is_casting)
                    .try_for_each(|run| draw(frame, run.level, run.instances.clone()))?;
            }
        }
        Ok((calls, triangles))
    }
}

/// How plants are being drawn.
pub struct PlantPass<'a> {
    pub programs: &'a mut Programs,
    pub bindings: &'a Bindings,
    pub lighting: Lighting,
    pub variant: Variant,
}
