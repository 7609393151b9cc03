//! Handles that free themselves.

use super::Device;
use anyhow::Result;
use ash::vk;
use std::sync::Arc;

/// A kind of handle that one call makes and one destroys.
pub trait Child: vk::Handle + Copy {
    type Info<'a>;

    /// # Safety
    /// `info` must be valid for `device`.
    unsafe fn create(device: &ash::Device, info: &Self::Info<'_>) -> ash::prelude::VkResult<Self>;

    /// # Safety
    /// The handle must be a child of `device` that nothing uses any more.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! children {
    ($($kind:ident: $info:ident, $create:ident, $destroy:ident;)*) => {$(
        impl Child for vk::$kind {
            type Info<'a> = vk::$info<'a>;

            unsafe fn create(device: &ash::Device, info: &Self::Info<'_>) -> ash::prelude::VkResult<Self> {
                // SAFETY: the caller vouches for `info`.
                unsafe { device.$create(info, None) }
            }

            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller vouches that it is unused.
                unsafe { device.$destroy(self, None) }
            }
        }
    )*};
}

children! {
    Buffer: BufferCreateInfo, create_buffer, destroy_buffer;
    CommandPool: CommandPoolCreateInfo, create_command_pool, destroy_command_pool;
    DescriptorPool: DescriptorPoolCreateInfo, create_descriptor_pool, destroy_descriptor_pool;
    DescriptorSetLayout: DescriptorSetLayoutCreateInfo, create_descriptor_set_layout, destroy_descriptor_set_layout;
    Fence: FenceCreateInfo, create_fence, destroy_fence;
    Image: ImageCreateInfo, create_image, destroy_image;
    ImageView: ImageViewCreateInfo, create_image_view, destroy_image_view;
    PipelineCache: PipelineCacheCreateInfo, create_pipeline_cache, destroy_pipeline_cache;
    PipelineLayout: PipelineLayoutCreateInfo, create_pipeline_layout, destroy_pipeline_layout;
    QueryPool: QueryPoolCreateInfo, create_query_pool, destroy_query_pool;
    Sampler: SamplerCreateInfo, create_sampler, destroy_sampler;
    Semaphore: SemaphoreCreateInfo, create_semaphore, destroy_semaphore;
    ShaderModule: ShaderModuleCreateInfo, create_shader_module, destroy_shader_module;
}

/// A named handle that is destroyed on drop.
pub struct Owned<T: Copy> {
    pub raw: T,
    destroy: unsafe fn(T, &ash::Device),
    pub(super) device: Arc<Device>,
}

impl<T: Child> Owned<T> {
    pub fn new(device: &Arc<Device>, name: &str, info: &T::Info<'_>) -> Result<Self> {
        // SAFETY: ash's lifetimes keep what `info` points to alive, and the validation tests cover its values.
        let raw = unsafe { T::create(&device.raw, info) }?;
        Ok(Self::adopt(device, name, raw, T::destroy))
    }
}

impl<T: vk::Handle + Copy> Owned<T> {
    pub(super) fn adopt(device: &Arc<Device>, name: &str, raw: T, destroy: unsafe fn(T, &ash::Device)) -> Self {
        device.label(raw, name);
        Self { raw, destroy, device: device.clone() }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: owners wait for the device before they drop what a frame may use.
        unsafe { (self.destroy)(self.raw, &self.device.raw) };
    }
}
