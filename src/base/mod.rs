//! What every other module leans on. Nothing here knows about terrain.

pub mod files;
pub mod memory;
mod progress;
mod random;
pub mod schema;
mod simd;
mod statistics;

pub use progress::{Cancelled, Progress};
pub use random::{fold, hash, unit};
pub use simd::{greater, lerp, lesser, smoothstep, vectorised};
pub use statistics::{median, percentile};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody is listening.
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stderr(), $($text)*).ok();
    }};
}
