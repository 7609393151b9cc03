//! Which of the machine's devices to draw with.

use super::instance::DRIVER_CURE;
use super::{Instance, Surface};
use anyhow::{Context, Result};
use ash::{khr, vk};
use std::ffi::CStr;

pub struct Candidate {
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub name: String,
    /// A queue family that draws, computes and, if asked, presents, with its timestamps' width.
    pub family: Option<(u32, u32)>,
}

pub fn offers(instance: &Instance, physical: vk::PhysicalDevice, name: &CStr) -> bool {
    // SAFETY: `physical` came from this instance, and the call only reads.
    let offered = unsafe { instance.raw.enumerate_device_extension_properties(physical) }.unwrap_or_default();
    offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

pub fn choose(instance: &Instance, wanted: Option<&str>, surface: Option<&Surface>) -> Result<Candidate> {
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
        let capable =
            properties.api_version >= vk::API_VERSION_1_2 && offers(instance, physical, khr::dynamic_rendering::NAME);
        let family = if capable { (0..).zip(families).find(suits) } else { None };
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
