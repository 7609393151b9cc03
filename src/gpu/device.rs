//! An open device, with its queue and its allocator.

use super::choice::{Candidate, choose, offers};
use super::{Instance, Surface};
use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

/// Fields drop in order: the allocator frees its blocks before the device goes.
pub struct Device {
    /// In the kind of mutex that the panels' renderer takes.
    pub allocator: Arc<std::sync::Mutex<Allocator>>,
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
    clock: Option<ext::calibrated_timestamps::Device>,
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

impl Device {
    pub fn new(instance: Arc<Instance>, wanted: Option<&str>, surface: Option<&Surface>) -> Result<Arc<Self>> {
        let Candidate { physical, properties, name, family } = choose(&instance, wanted, surface)?;
        let (family, timestamp_bits) = family.unwrap_or_default();
        // SAFETY: `physical` came from this instance, and the call only reads.
        let offered = unsafe { instance.raw.get_physical_device_features(physical) };
        let features = vk::PhysicalDeviceFeatures {
            sampler_anisotropy: offered.sampler_anisotropy,
            large_points: offered.large_points,
            pipeline_statistics_query: offered.pipeline_statistics_query,
            ..Default::default()
        };
        let subset = offers(&instance, physical, khr::portability_subset::NAME);
        let has_clock =
            offers(&instance, physical, ext::calibrated_timestamps::NAME) && can_read_clock(&instance, physical);
        let extensions = [
            (has_clock, ext::calibrated_timestamps::NAME),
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
        let allocator = Arc::new(allocator.into());
        let clock = has_clock.then(|| ext::calibrated_timestamps::Device::new(&instance.raw, &raw));
        let usage = Mutex::default();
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
            clock,
            usage,
        };
        device.label(queue, "queue");
        Ok(Arc::new(device))
    }

    /// The driver's name and version, and the version of Vulkan that it gives.
    pub fn driver(&self) -> String {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        // SAFETY: the device has Vulkan 1.2, and the call only reads.
        unsafe {
            self.instance.raw.get_physical_device_properties2(
                self.physical,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut driver),
            )
        };
        let [name, version] = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()]
            .map(|text| text.unwrap_or_default().to_string_lossy());
        let api = self.properties.api_version;
        format!("{name} {version}, Vulkan 1.{}.{}", vk::api_version_minor(api), vk::api_version_patch(api))
    }

    pub fn is_software(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    pub fn can_filter(&self, format: vk::Format) -> bool {
        // SAFETY: this only reads.
        let properties = unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) };
        properties.optimal_tiling_features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR)
    }

    /// The device's timestamp at this moment, if it can tell.
    pub(super) fn now(&self) -> Option<u64> {
        let domain = [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
        // SAFETY: the extension is enabled, and offers this domain.
        unsafe { self.clock.as_ref()?.get_calibrated_timestamps(&domain) }.ok()?.0.first().copied()
    }

    /// Waits for all submitted work. On a lost device there is none to wait for.
    pub fn wait(&self) {
        let _span = tracing::info_span!("idle").entered();
        super::Stalls::count(|stalls| stalls.idles += 1);
        // SAFETY: one thread uses the queue.
        unsafe { self.raw.device_wait_idle() }.ok();
    }

    /// The bytes allocated for each purpose.
    pub fn memory(&self) -> BTreeMap<&'static str, u64> {
        self.usage.lock().clone()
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

/// The device must offer calibrated timestamps.
fn can_read_clock(instance: &Instance, physical: vk::PhysicalDevice) -> bool {
    let loader = ext::calibrated_timestamps::Instance::new(&instance.entry, &instance.raw);
    // SAFETY: the device has the extension, and the call only reads.
    unsafe { loader.get_physical_device_calibrateable_time_domains(physical) }
        .is_ok_and(|domains| domains.contains(&vk::TimeDomainEXT::DEVICE))
}
