//! What every other module leans on. Nothing here knows about terrain.

pub mod files;
mod maths;
pub mod memory;
mod progress;
mod random;
pub mod schema;
mod statistics;

pub use maths::{greater, lerp, lesser, monotone_slope, smoothstep, vectorised};
pub use progress::{Cancelled, Progress};
pub use random::{fold, hash, unit};
pub use statistics::{median, ms_since, percentile};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody is listening.
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stderr(), $($text)*).ok();
    }};
}
