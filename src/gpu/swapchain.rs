//! The window's surface and its swapchain, and what to do when they fail.

use super::{Device, Instance, Owned};
use crate::choice;
use anyhow::{Context, Result, ensure};
use ash::{khr, prelude::VkResult, vk};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use std::sync::Arc;

/// A hidden window may never give an image back, and input must be taken, so an acquire waits no longer than this.
const ACQUIRE_TIMEOUT_NS: u64 = 4_000_000;

choice! {
    pub enum PresentMode {
        /// Waits for the display.
        Fifo,
        FifoRelaxed,
        /// Shows the newest frame, with no tearing.
        Mailbox,
        Immediate,
    }
}

/// What a result of acquiring, submitting or presenting calls for. Each rebuilds all that the ones before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RebuildLevel {
    None,
    /// No image came. Try again later.
    Retry,
    Swapchain,
    Surface,
    Device,
}

/// `Ok(true)` is how ash says suboptimal: that frame is still finished and presented, and the rebuild follows.
pub fn rebuild_level_for(result: VkResult<bool>) -> RebuildLevel {
    match result {
        Ok(false) => RebuildLevel::None,
        Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => RebuildLevel::Retry,
        Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR | vk::Result::ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT) => {
            RebuildLevel::Swapchain
        }
        Err(vk::Result::ERROR_SURFACE_LOST_KHR | vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR) => RebuildLevel::Surface,
        Err(_) => RebuildLevel::Device,
    }
}

pub struct Surface {
    raw: vk::SurfaceKHR,
    loader: khr::surface::Instance,
    _instance: Arc<Instance>,
    _window: Arc<dyn Send + Sync>,
}

impl Surface {
    pub fn new<W: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static>(
        instance: &Arc<Instance>,
        window: &Arc<W>,
    ) -> Result<Arc<Self>> {
        let display = window.display_handle()?.as_raw();
        let handle = window.window_handle()?.as_raw();
        // SAFETY: the surface keeps the window and the instance alive.
        let raw = unsafe { ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None) }?;
        Ok(Arc::new(Self {
            raw,
            loader: khr::surface::Instance::new(&instance.entry, &instance.raw),
            _instance: instance.clone(),
            _window: window.clone(),
        }))
    }

    pub(super) fn takes(&self, physical: vk::PhysicalDevice, family: u32) -> bool {
        // SAFETY: both come from this surface's instance, and the call only reads.
        unsafe { self.loader.get_physical_device_surface_support(physical, family, self.raw) }.unwrap_or(false)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its swapchains hold it alive, so none is left.
        unsafe { self.loader.destroy_surface(self.raw, None) };
    }
}

pub struct SwapImage {
    pub image: vk::Image,
    pub view: Owned<vk::ImageView>,
    /// Signalled by the submit and waited for by the present. Only acquiring this same image again shows that the wait
    /// is over, so there is one for each image.
    pub rendered: Owned<vk::Semaphore>,
}

pub struct Swapchain {
    pub images: Vec<SwapImage>,
    pub format: vk::Format,
    pub size: [usize; 2],
    /// FIFO, where the mode that was asked for is not offered.
    pub mode: PresentMode,
    raw: vk::SwapchainKHR,
    loader: khr::swapchain::Device,
    device: Arc<Device>,
    _surface: Arc<Surface>,
}

impl Swapchain {
    pub const RANGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        base_mip_level: 0,
        level_count: 1,
        base_array_layer: 0,
        layer_count: 1,
    };

    /// None while the surface has no area. `old` is used up either way, since even a failed creation retires it.
    pub fn new(
        device: &Arc<Device>,
        surface: &Arc<Surface>,
        window: [u32; 2],
        mode: PresentMode,
        old: Option<Self>,
    ) -> Result<Option<Self>> {
        device.wait();
        ensure!(surface.takes(device.physical, device.family), vk::Result::ERROR_SURFACE_LOST_KHR);
        let loader = &surface.loader;
        let physical = device.physical;
        // SAFETY: the device and the surface share an instance, and these calls only read.
        let (formats, modes, limits) = unsafe {
            let formats = loader.get_physical_device_surface_formats(physical, surface.raw)?;
            (
                formats,
                loader.get_physical_device_surface_present_modes(physical, surface.raw)?,
                loader.get_physical_device_surface_capabilities(physical, surface.raw)?,
            )
        };
        let (least, most) = (limits.min_image_extent, limits.max_image_extent);
        let extent = match limits.current_extent.width {
            u32::MAX => vk::Extent2D {
                width: window[0].max(least.width).min(most.width),
                height: window[1].max(least.height).min(most.height),
            },
            _ => limits.current_extent,
        };
        if extent.width == 0 || extent.height == 0 || window.contains(&0) {
            return Ok(None);
        }
        // The scene and the panels are already encoded as sRGB, so the image must not encode them again.
        let plain = [
            vk::Format::B8G8R8A8_UNORM,
            vk::Format::R8G8B8A8_UNORM,
            vk::Format::A2B10G10R10_UNORM_PACK32,
            vk::Format::A2R10G10B10_UNORM_PACK32,
        ];
        let offered = |format: &vk::Format| {
            formats
                .iter()
                .any(|known| known.format == *format && known.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR)
        };
        let format = plain
            .into_iter()
            .find(offered)
            .or(formats.first().map(|first| first.format))
            .context("the window offers no image format")?;
        let raw_mode = |mode| {
            [
                vk::PresentModeKHR::FIFO,
                vk::PresentModeKHR::FIFO_RELAXED,
                vk::PresentModeKHR::MAILBOX,
                vk::PresentModeKHR::IMMEDIATE,
            ][mode as usize]
        };
        let mode = if modes.contains(&raw_mode(mode)) { mode } else { PresentMode::Fifo };
        let alphas = limits.supported_composite_alpha.as_raw();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count((limits.min_image_count + 1).min(if limits.max_image_count == 0 {
                u32::MAX
            } else {
                limits.max_image_count
            }))
            .image_format(format)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(limits.current_transform)
            // The lowest bit is opaque, where that is offered.
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alphas.isolate_lowest_one()))
            .present_mode(raw_mode(mode))
            .clipped(true)
            .old_swapchain(old.as_ref().map_or(vk::SwapchainKHR::null(), |old| old.raw));
        let loader = khr::swapchain::Device::new(&device.instance.raw, &device.raw);
        // SAFETY: `info` holds what the surface has just offered, and `old` is alive for the call.
        let raw = unsafe { loader.create_swapchain(&info, None) }?;
        device.label(raw, "swapchain");
        let size = [extent.width as usize, extent.height as usize];
        let mut swapchain = Self {
            images: Vec::new(),
            format,
            size,
            mode,
            raw,
            loader,
            device: device.clone(),
            _surface: surface.clone(),
        };
        // SAFETY: the swapchain is live.
        for image in unsafe { swapchain.loader.get_swapchain_images(raw) }? {
            device.label(image, "swapchain image");
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(Self::RANGE);
            let rendered = Owned::new(device, "image rendered", &vk::SemaphoreCreateInfo::default())?;
            swapchain.images.push(SwapImage { image, view: Owned::new(device, "swapchain view", &view)?, rendered });
        }
        Ok(Some(swapchain))
    }

    /// The image's index, and whether the swapchain is suboptimal. On failure nothing is signalled.
    pub fn acquire(&self, signal: &Owned<vk::Semaphore>) -> VkResult<(u32, bool)> {
        // SAFETY: the semaphore's slot has passed its fence, so it is unsignalled and nothing waits for it.
        unsafe { self.loader.acquire_next_image(self.raw, ACQUIRE_TIMEOUT_NS, signal.raw, vk::Fence::null()) }
    }

    pub fn present(&self, index: u32) -> VkResult<bool> {
        let wait = [self.images[index as usize].rendered.raw];
        let swapchains = [self.raw];
        let indices = [index];
        // SAFETY: the image was acquired, and a submit signals its semaphore.
        unsafe {
            self.loader.queue_present(
                self.device.queue,
                &vk::PresentInfoKHR::default().wait_semaphores(&wait).swapchains(&swapchains).image_indices(&indices),
            )
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.device.wait();
        // SAFETY: the device is idle. The views go first, and the semaphores after the presents that wait for them.
        unsafe {
            let _semaphores: Vec<_> = self.images.drain(..).map(|image| image.rendered).collect();
            self.loader.destroy_swapchain(self.raw, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_has_its_rebuild_level() {
        for (result, level) in [
            (Ok(false), RebuildLevel::None),
            (Ok(true), RebuildLevel::Swapchain),
            (Err(vk::Result::TIMEOUT), RebuildLevel::Retry),
            (Err(vk::Result::NOT_READY), RebuildLevel::Retry),
            (Err(vk::Result::ERROR_OUT_OF_DATE_KHR), RebuildLevel::Swapchain),
            (Err(vk::Result::ERROR_SURFACE_LOST_KHR), RebuildLevel::Surface),
            (Err(vk::Result::ERROR_DEVICE_LOST), RebuildLevel::Device),
            (Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY), RebuildLevel::Device),
        ] {
            assert_eq!(rebuild_level_for(result), level, "{result:?}");
        }
    }
}
