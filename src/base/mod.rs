//! What every other module leans on. Nothing here knows about terrain.

pub mod files;
mod maths;
pub mod memory;
mod progress;
mod random;
pub mod schema;
mod scratch;
mod statistics;
mod workers;

pub use maths::{
    ROUNDER, around, greater, lerp, lesser, monotone_curve, monotone_slope, power, saturated, smoothstep, vectorised,
};
pub use progress::{Cancelled, Progress};
pub use random::{fold, hash, unit};
pub use statistics::{median, ms_since, percentile};
pub use workers::Workers;

/// An error and its causes, each said once. Some libraries' errors repeat their cause in their own text.
pub fn explain(error: &anyhow::Error) -> String {
    let mut causes: Vec<String> = error.chain().map(ToString::to_string).collect();
    causes.dedup_by(|cause, before| before.contains(cause.as_str()));
    causes.join(": ")
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody is listening.
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stderr(), $($text)*).ok();
    }};
}
