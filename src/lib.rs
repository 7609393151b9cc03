//! Orogen, a terrain sculpting editor. `docs/architecture.md` says how the modules fit together.

// Kernels index several rows in step, which is the form that vectorises and that reads like the formula.
#![allow(clippy::needless_range_loop)]

pub mod app;
pub mod base;
pub mod cli;
pub mod editor;
pub mod formats;
pub mod gpu;
pub mod headless;
pub mod landform;
pub mod project;
pub mod render;
pub mod sculpt;
pub mod stack;
pub mod terrain;
pub mod ui;
pub mod view;
