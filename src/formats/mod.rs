//! Heightmaps, images and meshes, in and out.

mod engine;
mod georef;
mod import;
mod layout;
pub mod mesh;
pub mod model;
mod parts;
mod picture;
mod read;
mod record;
mod system;
pub mod table;
mod tile_set;
mod voids;
mod wkt;
pub mod write;

pub use engine::{Engine, EngineValues};
pub use georef::Georef;
pub use import::{Band, Encoding, HEIGHTMAP_EXTENSIONS, Import, Imported};
pub use layout::{Cut, Layout, Tiling};
pub use parts::{Preview, Spooled};
pub use picture::Picture;
pub use read::gdal::EXTENSIONS as GDAL_EXTENSIONS;
pub use read::raw::Sample;
pub use record::Record;
pub use tile_set::{set_files, tile_path};
pub use voids::{Filling, Voids};

/// The first is the usual one.
pub const EXPORT_EXTENSIONS: &[&str] =
    &["png", "r16", "raw", "r8", "r32", "exr", "tif", "tiff", "asc", "glb", "obj", "stl", "csv", "json"];
