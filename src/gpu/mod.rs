//! Vulkan's nouns, each owned by a value that frees it. Nothing here knows about terrain.
//!
//! Every wrapper keeps its parent alive. Whoever drops one that a submitted frame may still use retires it to a frame,
//! or waits for the device first.

mod choice;
mod commands;
mod device;
mod frames;
pub mod glsl;
mod instance;
mod memory;
mod owned;
mod pipeline;
mod staging;
mod stalls;
mod swapchain;

pub use commands::{Attachments, Commands, Use};
pub use device::Device;
pub use frames::{Frame, Frames, MAX_FRAMES_IN_FLIGHT, Pass, STATISTICS, Timing};
pub use instance::{Instance, first_validation_messages, validation_messages};
pub use memory::{Buffer, Image, ImageDesc, is_out_of_memory};
pub use owned::Owned;
pub use pipeline::{Bindings, GraphicsDesc, Layout, PUSH_BYTES};
pub use stalls::Stalls;
pub use swapchain::{PresentMode, RebuildLevel, Surface, Swapchain, rebuild_level_for};

/// What the user chose for anything that draws.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Drawing")]
pub struct GpuOptions {
    /// The device to draw with: its index, or part of its name
    #[arg(long, value_name = "INDEX_OR_NAME", global = true)]
    pub gpu: Option<String>,
    /// Run under the Khronos validation layer, with synchronisation checks; exit with 3 if it reports anything
    #[arg(long, global = true)]
    pub validate: bool,
    /// Compile the shaders from this folder, and in the window again whenever they change
    #[arg(long, value_name = "DIR", global = true)]
    pub shaders: Option<std::path::PathBuf>,
}
