//! Persistently mapped memory that a frame writes and the device reads. Each frame slot has its own, so together the
//! slots form a ring, and a chunk is written again only after its slot's fence.

use super::{Buffer, Device};
use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;
use std::sync::Arc;

const CHUNK: usize = 4 << 20;
const SPARE_CHUNKS: usize = 8;
const QUIET_FRAMES: usize = 60;
const ALIGNMENT: usize = 64;

#[derive(Default)]
pub struct Staging {
    /// Each chunk, and how much of it is taken.
    chunks: Vec<(Buffer, usize)>,
    /// The frames since one needed more than the first chunk.
    quiet: usize,
}

impl Staging {
    /// Frees every chunk for writing. Those made for one large copy go at once, and spare ones after a quiet while.
    pub fn reset(&mut self) {
        self.quiet = if self.chunks.iter().skip(1).any(|(_, taken)| *taken > 0) { 0 } else { self.quiet + 1 };
        self.chunks.retain(|(chunk, _)| chunk.size == CHUNK);
        self.chunks.truncate(if self.quiet > QUIET_FRAMES { 1 } else { SPARE_CHUNKS });
        self.chunks.iter_mut().for_each(|(_, taken)| *taken = 0);
    }

    /// Room for `count` values: its buffer, its offset and the values.
    pub fn take<T: bytemuck::Pod>(
        &mut self,
        device: &Arc<Device>,
        count: usize,
    ) -> Result<(vk::Buffer, u64, &mut [T])> {
        let size = count * size_of::<T>();
        let roomy = self.chunks.iter().position(|(chunk, taken)| taken + size <= chunk.size);
        if roomy.is_none() {
            let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::VERTEX_BUFFER;
            // This is the allocator's name for host memory. `CpuToGpu` would take the device's scarce mappable window.
            self.chunks.push((Buffer::new(device, "staging", size.max(CHUNK), usage, MemoryLocation::GpuToCpu)?, 0));
        }
        let index = roomy.unwrap_or(self.chunks.len() - 1);
        let (chunk, taken) = &mut self.chunks[index];
        let offset = std::mem::replace(taken, (*taken + size).next_multiple_of(ALIGNMENT));
        Ok((chunk.handle.raw, offset as u64, bytemuck::cast_slice_mut(&mut chunk.bytes()[offset..offset + size])))
    }
}
