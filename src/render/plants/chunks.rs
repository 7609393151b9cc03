//! The objects that have been placed, a square chunk at a time, and their copy on the GPU.
//!
//! The copy is only ever added to. When it is full, it starts again with the chunks that are in view.

use crate::gpu::{Buffer, Frame};
use crate::render::Sent;
use crate::render::sources::changes;
use crate::terrain::Grid;
use crate::view::scatter::{Object, Planting};
use crate::view::shader_interface::PlantInstance;
use anyhow::Result;
use ash::vk::BufferUsageFlags as Usage;
use glam::{DVec2, I64Vec2};
use gpu_allocator::MemoryLocation;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

const INSTANCE_BYTES: usize = size_of::<PlantInstance>();
const LEAST_CAPACITY: usize = 1 << 18;
/// Beyond this many chunks, those out of view are forgotten even if they hold nothing.
const MOST_CHUNKS: usize = 1 << 16;

/// The frame's own thread looks for changes, so it reads no more tiles of a field than this.
const MOST_READ: usize = 36;

/// A kind, and one of its chunks.
pub type Key = (usize, I64Vec2);

pub struct Chunk {
    pub instances: Vec<PlantInstance>,
    /// Where they are in the buffer.
    pub range: Range<u32>,
    /// Its ground has changed. It is still drawn until it is placed again, or a forest would blink with every draft.
    is_stale: bool,
}

#[derive(Default)]
pub struct Chunks {
    seen: Option<Planting>,
    chunks: FxHashMap<Key, Chunk>,
    pub buffer: Option<Buffer>,
    used: usize,
    has_changed: bool,
}

fn packed(object: &Object, largest: f64) -> PlantInstance {
    let byte = |share: f32| (share * 255.0 + 0.5) as u8;
    let signed = |part: f32| (part * 127.0).round() as i8 as u8;
    let pose =
        [byte(object.yaw / 360.0), byte(object.scale / largest as f32), signed(object.up.x), signed(object.up.z)];
    PlantInstance { position: object.position.as_vec3(), pose: i32::from_le_bytes(pose) }
}

impl Chunks {
    /// Notes the chunks that differ in `planting`.
    pub fn follow(&mut self, planting: &Planting, grid: &Grid) {
        let Some(old) = self.seen.replace(planting.clone()).filter(|old| planting.is_like(old)) else {
            self.chunks.clear();
            self.has_changed = true;
            return;
        };
        let changes = changes(&planting.fields(), &old.fields(), grid.all(), MOST_READ);
        for (rect, halo) in &changes {
            let rect = rect.grown(halo + 1);
            let corners = [(rect.c0, rect.r0), (rect.c1 - 1, rect.r1 - 1)]
                .map(|(c, r)| grid.position(DVec2::new(c as f64, r as f64)));
            for kind in 0..planting.kinds() {
                let [first, last] = planting.chunks(kind, corners);
                if (last - first + 1).as_dvec2().element_product() > self.chunks.len() as f64 {
                    for ((own, at), chunk) in &mut self.chunks {
                        chunk.is_stale |= *own == kind && at.clamp(first, last) == *at;
                    }
                } else {
                    for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
                        self.chunks.entry((kind, I64Vec2::new(x, y))).and_modify(|chunk| chunk.is_stale = true);
                    }
                }
            }
        }
    }

    /// Whether any chunk has been placed or dropped since the last call.
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    pub fn get(&self, key: &Key) -> Option<&Chunk> {
        self.chunks.get(key)
    }

    /// Places and sends those of `needed` that it lacks, for about this `time`. Returns whether that was all.
    /// `largest` gives a kind's largest scale.
    pub fn provide(
        &mut self,
        frame: &mut Frame,
        needed: &[Key],
        largest: impl Fn(usize) -> f64 + Sync,
        time: Duration,
        sent: &mut Sent,
    ) -> Result<bool> {
        let mut unsent: Vec<Key> =
            needed.iter().copied().filter(|key| self.chunks.get(key).is_none_or(|chunk| chunk.is_stale)).collect();
        let (Some(planting), false) = (&self.seen, unsent.is_empty()) else { return Ok(true) };
        let place = |&(kind, at): &Key| {
            let instances = planting.objects(kind, at).iter().map(|object| packed(object, largest(kind))).collect();
            ((kind, at), Chunk { instances, range: 0..0, is_stale: false })
        };
        let (start, mut placed) = (Instant::now(), 0);
        while placed < unsent.len() && (placed == 0 || start.elapsed() < time) {
            // Each round is as large as all before it, so a long job has few.
            let round = &unsent[placed..unsent.len().min(2 * placed + rayon::current_num_threads())];
            self.chunks.extend(round.par_iter().map(place).collect::<Vec<_>>());
            placed += round.len();
        }
        let is_all = placed == unsent.len();
        self.has_changed = true;
        unsent.truncate(placed);
        let needed: &[Key] = &needed.iter().copied().filter(|key| self.chunks.contains_key(key)).collect::<Vec<_>>();
        let count = |chunks: &FxHashMap<Key, Chunk>, keys: &[Key]| {
            keys.iter().map(|key| chunks[key].instances.len()).sum::<usize>()
        };
        let capacity = self.buffer.as_ref().map_or(0, |buffer| buffer.size / INSTANCE_BYTES);
        if self.used + count(&self.chunks, &unsent) > capacity || self.chunks.len() > MOST_CHUNKS.max(2 * needed.len())
        {
            let kept: FxHashSet<&Key> = needed.iter().collect();
            self.chunks.retain(|key, _| kept.contains(key));
            self.used = 0;
            unsent = needed.to_vec();
            let wanted = (2 * count(&self.chunks, needed)).max(LEAST_CAPACITY);
            if wanted > capacity {
                frame.retire(self.buffer.take());
                let device = &frame.commands.device;
                let (bytes, usage) =
                    (wanted.next_power_of_two() * INSTANCE_BYTES, Usage::VERTEX_BUFFER | Usage::TRANSFER_DST);
                self.buffer = Some(Buffer::new(device, "plant instances", bytes, usage, MemoryLocation::GpuOnly)?);
            }
        }
        let (first, total) = (self.used, count(&self.chunks, &unsent));
        let (Some(buffer), 1..) = (&self.buffer, total) else { return Ok(is_all) };
        let (staged, offset, out) = frame.stage::<PlantInstance>(total)?;
        for key in unsent {
            self.chunks.entry(key).and_modify(|chunk| {
                out[self.used - first..][..chunk.instances.len()].copy_from_slice(&chunk.instances);
                chunk.range = self.used as u32..(self.used + chunk.instances.len()) as u32;
                self.used += chunk.instances.len();
            });
        }
        frame.commands.copy((staged, offset), buffer, first * INSTANCE_BYTES..self.used * INSTANCE_BYTES);
        sent.other_bytes += total * INSTANCE_BYTES;
        Ok(is_all)
    }
}
