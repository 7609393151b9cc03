//! Persistently mapped memory that a frame writes and the device reads. Each frame slot has its own, so together the
//! slots form a ring, and a chunk is written again only after its slot's fence.

use super::{Buffer, Device};
use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;
use std::sync::Arc;

const CHUNK: usize = 4 << 20;
const ALIGNMENT: usize = 64;

#[derive(Default)]
pub struct Staging {
    /// Each chunk, and how much of it is taken.
    chunks: Vec<(Buffer, usize)>,
}

impl Staging {
    /// Frees every chunk for writing, and gives back all but the first of those that the last frame did not need.
    pub fn reset(&mut self) {
        let mut first = true;
        self.chunks.retain_mut(|(chunk, taken)| {
            (std::mem::take(taken) > 0) | (std::mem::take(&mut first) && chunk.size == CHUNK)
        });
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
            self.chunks.push((Buffer::new(device, "staging", size.max(CHUNK), usage, MemoryLocation::CpuToGpu)?, 0));
        }
        let index = roomy.unwrap_or(self.chunks.len() - 1);
        let (chunk, taken) = &mut self.chunks[index];
        let offset = std::mem::replace(taken, (*taken + size).next_multiple_of(ALIGNMENT));
        Ok((chunk.handle.raw, offset as u64, bytemuck::cast_slice_mut(&mut chunk.bytes()[offset..offset + size])))
    }
}
