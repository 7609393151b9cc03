//! How much catching up one frame may do. What is left waits for the next.

use crate::gpu::Device;

#[derive(Clone, Copy)]
pub struct FrameBudget {
    /// Of terrain data.
    pub bytes: usize,
    pub light_texels: usize,
}

impl FrameBudget {
    /// For a picture that must be complete.
    pub const UNLIMITED: Self = Self { bytes: usize::MAX, light_texels: usize::MAX };

    /// What a window's frame on `device` gets.
    pub fn of(device: &Device) -> Self {
        Self { bytes: 4 << 20, light_texels: if device.is_software() { 1 << 16 } else { 1 << 18 } }
    }
}
