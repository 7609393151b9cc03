//! How much catching up one frame may do. What is left waits for the next.

use crate::gpu::Device;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct FrameBudget {
    /// Of terrain data, and apart from that of textures.
    pub bytes: usize,
    pub light_texels: usize,
    /// To wait for pages that other threads are packing.
    pub packing: Duration,
    /// For reading the heights that cast shadows.
    pub casters: Duration,
    /// For placing plants.
    pub planting: Duration,
    /// Whether it may wait for a pipeline or a texture to be made.
    pub waits: bool,
}

impl FrameBudget {
    /// For a picture that must be complete.
    pub const UNLIMITED: Self = Self {
        bytes: usize::MAX,
        light_texels: usize::MAX,
        packing: Duration::MAX,
        casters: Duration::MAX,
        planting: Duration::MAX,
        waits: true,
    };

    /// What a window's frame on `device` gets.
    pub fn of(device: &Device) -> Self {
        Self {
            bytes: 4 << 20,
            light_texels: if device.is_software() { 1 << 16 } else { 1 << 18 },
            packing: Duration::from_millis(2),
            casters: Duration::from_millis(1),
            planting: Duration::from_millis(2),
            waits: false,
        }
    }
}
