//! Drawing a [`Scene`](crate::view::Scene), to a window or to an image.
//!
//! The GPU holds only a cache of the CPU mirror. Any of it can be dropped at any moment, and the next frame refills it
//! by the ordinary upload path. That is the whole of recovery from a lost device.

mod bake;
mod cache;
mod frame_budget;
mod gallery;
mod memory_budget;
mod mirrored;
mod offscreen;
mod packer;
mod patch_mesh;
mod pipeline_cache;
mod plants;
mod presenter;
mod programs;
mod region;
mod render_target;
mod report;
mod resources;
mod retry_policy;
mod sampling;
mod scene_renderer;
mod shaders;
mod sources;
mod sunlight;
mod textures;
mod timeline;
mod uniforms;
mod window_gpu;

use frame_budget::FrameBudget;
pub use gallery::Atlas;
pub use offscreen::{Offscreen, Rendered, Timed};
pub use presenter::Presenter;
pub use report::{FrameReport, Rebuild};
pub use sampling::Sent;
pub use scene_renderer::Drawn;
pub use shaders::Shaders;
pub use timeline::{Activity, Interval};

/// Tells a trace of a finished frame's passes.
fn trace_gpu(timing: &crate::gpu::Timing) {
    let since_ms = crate::base::ms_since(timing.began);
    for pass in &timing.passes {
        tracing::info!(target: "gpu", op = pass.name, submit = timing.frame, calibrated = timing.is_calibrated, ago_ms = since_ms - pass.start_ms, ms = pass.ms);
    }
}
