//! Choosing and opening a device, and owning its handles.

use super::instance::DRIVER_CURE;
use super::{Instance, Surface};
use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, PoisonError};

/// Fields drop in order: the allocator frees its blocks before the device goes.
pub struct Device {
    pub allocator: Arc<Mutex<Allocator>>,
    pub raw: Raw,
    pub instance: Arc<Instance>,
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub features: vk::PhysicalDeviceFeatures,
    pub queue: vk::Queue,
    pub family: u32,
    pub timestamp_bits: u32,
    pub name: String,
    pub(super) rendering: khr::dynamic_rendering::Device,
    pub(super) debug: Option<ext::debug_utils::Device>,
    pub(super) usage: Mutex<BTreeMap<&'static str, u64>>,
}

pub struct Raw(ash::Device);

impl std::ops::Deref for Raw {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // SAFETY: every child holds the `Device` alive, so none is left.
        unsafe { self.0.destroy_device(None) };
    }
}

struct Candidate {
    physical: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    name: String,
    /// A queue family that draws, computes and, if asked, presents, with its timestamps' width.
    family: Option<(u32, u32)>,
}

fn offers(instance: &Instance, physical: vk::PhysicalDevice, name: &CStr) -> bool {
    // SAFETY: `physical` came from this instance, and the call only reads.
    let offered = unsafe { instance.raw.enumerate_device_extension_properties(physical) }.unwrap_or_default();
    offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn choose(instance: &Instance, wanted: Option<&str>, surface: Option<&Surface>) -> Result<Candidate> {
    let examine = |physical| {
        // SAFETY: `physical` came from this instance, and these calls only read.
        let (properties, families) = unsafe {
            (
                instance.raw.get_physical_device_properties(physical),
                instance.raw.get_physical_device_queue_family_properties(physical),
            )
        };
        let suits = |(index, family): &(u32, vk::QueueFamilyProperties)| {
            family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
                && surface.is_none_or(|surface| surface.takes(physical, *index))
        };
        let family = (0..).zip(families).find(suits).filter(|_| {
            properties.api_version >= vk::API_VERSION_1_2 && offers(instance, physical, khr::dynamic_rendering::NAME)
        });
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        Candidate {
            physical,
            properties,
            name,
            family: family.map(|(index, family)| (index, family.timestamp_valid_bits)),
        }
    };
    // SAFETY: this only reads a list.
    let all: Vec<Candidate> =
        unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default().into_iter().map(examine).collect();
    let line = |(index, device): (usize, &Candidate)| {
        let version = device.properties.api_version;
        let flaw = match device.family {
            Some(_) => String::new(),
            None if version < vk::API_VERSION_1_2 => format!(" (only Vulkan 1.{})", vk::api_version_minor(version)),
            None => " (it lacks dynamic rendering, or cannot present to this display)".into(),
        };
        format!("{index}: {}{flaw}", device.name)
    };
    let list =
        if all.is_empty() { "none".into() } else { all.iter().enumerate().map(line).collect::<Vec<_>>().join(", ") };
    let named = |index: usize, device: &Candidate| {
        wanted.is_none_or(|wanted| {
            wanted.parse().map_or_else(
                |_| device.name.to_lowercase().contains(&wanted.to_lowercase()),
                |number: usize| number == index,
            )
        })
    };
    let preference = [
        vk::PhysicalDeviceType::CPU,
        vk::PhysicalDeviceType::VIRTUAL_GPU,
        vk::PhysicalDeviceType::INTEGRATED_GPU,
        vk::PhysicalDeviceType::DISCRETE_GPU,
    ];
    let usable =
        all.into_iter().enumerate().rev().filter(|(index, device)| device.family.is_some() && named(*index, device));
    let best =
        usable.max_by_key(|(_, device)| preference.iter().position(|kind| *kind == device.properties.device_type));
    best.map(|(_, device)| device).with_context(|| match wanted {
        Some(wanted) => format!("`--gpu {wanted}` matches no usable device; the devices are {list}"),
        None => format!("there is no Vulkan 1.2 device that can draw here (found: {list}); {DRIVER_CURE}"),
    })
}

impl Device {
    pub fn new(instance: Arc<Instance>, wanted: Option<&str>, surface: Option<&Surface>) -> Result<Arc<Self>> {
        let Candidate { physical, properties, name, family } = choose(&instance, wanted, surface)?;
        let (family, timestamp_bits) = family.unwrap_or_default();
        // SAFETY: `physical` came from this instance, and the call only reads.
        let offered = unsafe { instance.raw.get_physical_device_features(physical) };
        let features = vk::PhysicalDeviceFeatures {
            sampler_anisotropy: offered.sampler_anisotropy,
            large_points: offered.large_points,
            ..Default::default()
        };
        let subset = offers(&instance, physical, khr::portability_subset::NAME);
        let extensions = [
            (true, khr::dynamic_rendering::NAME),
            (surface.is_some(), khr::swapchain::NAME),
            (subset, khr::portability_subset::NAME),
        ];
        let extensions: Vec<_> =
            extensions.into_iter().filter(|(wanted, _)| *wanted).map(|(_, name)| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let mut modern = vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut modern);
        // SAFETY: `info` is alive for the call and asks only for what the device offers.
        let raw = Raw(unsafe { instance.raw.create_device(physical, &info, None) }
            .with_context(|| format!("cannot open {name}"))?);
        // SAFETY: the device was made with this one queue.
        let queue = unsafe { raw.get_device_queue(family, 0) };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.0.clone(),
            physical_device: physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: gpu_allocator::AllocationSizes::new(32 << 20, 16 << 20),
        })?;
        let debug = instance.has_debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &raw));
        let rendering = khr::dynamic_rendering::Device::new(&instance.raw, &raw);
        let (allocator, usage) = (Arc::new(Mutex::new(allocator)), Mutex::default());
        let device = Self {
            allocator,
            raw,
            instance,
            physical,
            properties,
            features,
            queue,
            family,
            timestamp_bits,
            name,
            rendering,
            debug,
            usage,
        };
        device.label(queue, "queue");
        Ok(Arc::new(device))
    }

    pub fn is_software(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    pub fn can_filter(&self, format: vk::Format) -> bool {
        // SAFETY: this only reads.
        let properties = unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) };
        properties.optimal_tiling_features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR)
    }

    /// Waits for all submitted work. On a lost device there is none to wait for.
    pub fn wait(&self) {
        // SAFETY: one thread uses the queue.
        unsafe { self.raw.device_wait_idle() }.ok();
    }

    /// The bytes allocated for each purpose.
    pub fn memory(&self) -> BTreeMap<&'static str, u64> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Names an object for debuggers.
    pub fn label(&self, handle: impl vk::Handle, name: &str) {
        if let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) {
            // SAFETY: the handle is a live child of this device.
            unsafe {
                debug.set_debug_utils_object_name(
                    &vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name),
                )
            }
            .ok();
        }
    }
}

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
