//! Buffers and images, with their memory.

use super::{Device, Owned};
use anyhow::Result;
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};
use std::sync::{Arc, PoisonError};

pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(AllocationError::OutOfMemory))
        || matches!(
            error.downcast_ref(),
            Some(&(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY))
        )
}

struct Memory {
    allocation: Allocation,
    purpose: &'static str,
    device: Arc<Device>,
}

impl Memory {
    fn new(
        device: &Arc<Device>,
        purpose: &'static str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let request = AllocationCreateDesc {
            name: purpose,
            requirements,
            location,
            linear,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let allocation = device.allocator.lock().unwrap_or_else(PoisonError::into_inner).allocate(&request)?;
        *device.usage.lock().entry(purpose).or_default() += allocation.size();
        Ok(Self { allocation, purpose, device: device.clone() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        *self.device.usage.lock().entry(self.purpose).or_default() -= self.allocation.size();
        self.device
            .allocator
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .free(std::mem::take(&mut self.allocation))
            .ok();
    }
}

pub struct Buffer {
    pub handle: Owned<vk::Buffer>,
    pub size: usize,
    memory: Memory,
}

impl Buffer {
    pub fn new(
        device: &Arc<Device>,
        purpose: &'static str,
        size: usize,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> Result<Self> {
        let handle = Owned::new(device, purpose, &vk::BufferCreateInfo::default().size(size as u64).usage(usage))?;
        // SAFETY: the buffer is live, and is bound once, to memory that meets its requirements.
        unsafe {
            let memory =
                Memory::new(device, purpose, device.raw.get_buffer_memory_requirements(handle.raw), location, true)?;
            device.raw.bind_buffer_memory(handle.raw, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { handle, size, memory })
        }
    }

    /// Its persistent mapping, which is empty for device-local memory.
    pub fn bytes(&mut self) -> &mut [u8] {
        self.memory.allocation.mapped_slice_mut().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageDesc {
    pub purpose: &'static str,
    pub format: vk::Format,
    pub usage: vk::ImageUsageFlags,
    pub size: [usize; 2],
    pub layers: usize,
    /// Whether shaders see it as an array, even of one layer.
    pub is_array: bool,
    pub levels: u32,
    pub samples: vk::SampleCountFlags,
}

impl ImageDesc {
    /// One layer and one level, written by copies and read by shaders.
    pub fn sampled(purpose: &'static str, format: vk::Format, size: [usize; 2]) -> Self {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        Self {
            purpose,
            format,
            usage,
            size,
            layers: 1,
            is_array: true,
            levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
        }
    }

    pub fn range(&self) -> vk::ImageSubresourceRange {
        let depth = self.usage.contains(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let aspect_mask = if depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        vk::ImageSubresourceRange {
            aspect_mask,
            level_count: self.levels,
            layer_count: self.layers as u32,
            ..Default::default()
        }
    }
}

pub struct Image {
    pub view: Owned<vk::ImageView>,
    pub handle: Owned<vk::Image>,
    pub desc: ImageDesc,
    /// What the commands recorded so far leave it ready for.
    pub(super) last_use: std::cell::Cell<Option<super::Use>>,
    _memory: Memory,
}

impl Image {
    pub fn new(device: &Arc<Device>, desc: ImageDesc) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format)
            .extent(vk::Extent3D { width: desc.size[0] as u32, height: desc.size[1] as u32, depth: 1 })
            .mip_levels(desc.levels)
            .array_layers(desc.layers as u32)
            .samples(desc.samples)
            .usage(desc.usage);
        let handle = Owned::new(device, desc.purpose, &info)?;
        // SAFETY: the image is live, and is bound once, to memory that meets its requirements.
        let memory = unsafe {
            let memory = Memory::new(
                device,
                desc.purpose,
                device.raw.get_image_memory_requirements(handle.raw),
                MemoryLocation::GpuOnly,
                false,
            )?;
            device.raw.bind_image_memory(handle.raw, memory.allocation.memory(), memory.allocation.offset())?;
            memory
        };
        let kind = if desc.is_array && desc.usage.contains(vk::ImageUsageFlags::SAMPLED) {
            vk::ImageViewType::TYPE_2D_ARRAY
        } else {
            vk::ImageViewType::TYPE_2D
        };
        let view = vk::ImageViewCreateInfo::default()
            .image(handle.raw)
            .view_type(kind)
            .format(desc.format)
            .subresource_range(desc.range());
        Ok(Self {
            view: Owned::new(device, desc.purpose, &view)?,
            handle,
            desc,
            last_use: None.into(),
            _memory: memory,
        })
    }
}
