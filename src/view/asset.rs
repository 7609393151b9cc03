//! Images and models that the user loaded.

use super::scatter::Shape;
use crate::base::files;
use crate::formats::Picture;
use anyhow::{Context, Result, ensure};
use std::{path::Path, sync::Arc};

const LARGEST_FILE: u64 = 512 << 20;

/// The project keeps the file's own bytes.
#[derive(Debug)]
pub struct Asset {
    pub bytes: Vec<u8>,
    decoded: Decoded,
}

#[derive(Debug)]
enum Decoded {
    /// With its mean colour.
    Picture(Picture, glam::Vec3),
    Shape(Box<Shape>),
}

impl Asset {
    /// Every Vulkan device takes images of this side.
    pub const LARGEST_SIDE: usize = 4096;

    pub fn is_model(name: &str) -> bool {
        files::extension(name.as_ref()) == "glb"
    }

    /// Its name says whether it is a model.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Arc<Self>> {
        match Self::is_model(name) {
            true => Ok(Arc::new(Self { decoded: Decoded::Shape(Shape::read_glb(&bytes)?.into()), bytes })),
            false => Self::picture_from(name, bytes),
        }
    }

    pub(super) fn picture_from(name: &str, bytes: Vec<u8>) -> Result<Arc<Self>> {
        let decode = if super::texture_set::is_data(name.as_ref()) { Picture::decode_data } else { Picture::decode };
        let mut picture = decode(&bytes, Path::new(name))?;
        if picture.width.max(picture.height) > Self::LARGEST_SIDE {
            picture = picture.resized(picture.width.min(Self::LARGEST_SIDE), picture.height.min(Self::LARGEST_SIDE));
        }
        let mean = picture.mean_colour();
        Ok(Arc::new(Self { bytes, decoded: Decoded::Picture(picture, mean) }))
    }

    pub fn load(path: &str) -> Result<Arc<Self>> {
        let load = || {
            ensure!(std::fs::metadata(path)?.len() <= LARGEST_FILE, "its file may have at most 512 MiB");
            Self::new(path, std::fs::read(path)?)
        };
        load()
            .with_context(|| format!("cannot load the {} {path}", if Self::is_model(path) { "model" } else { "image" }))
    }

    pub fn picture(&self) -> Option<&Picture> {
        if let Decoded::Picture(picture, _) = &self.decoded { Some(picture) } else { None }
    }

    pub fn mean_colour(&self) -> Option<glam::Vec3> {
        if let Decoded::Picture(_, mean) = self.decoded { Some(mean) } else { None }
    }

    pub fn shape(&self) -> Option<&Shape> {
        if let Decoded::Shape(shape) = &self.decoded { Some(shape) } else { None }
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        self.bytes.len()
            + match &self.decoded {
                Decoded::Picture(picture, _) => size_of_val(&picture.pixels[..]),
                Decoded::Shape(shape) => {
                    size_of_val(&shape.levels[0].vertices[..])
                        + shape.textures.iter().map(|texture| texture.size()).sum::<usize>()
                }
            }
    }
}

/// Assets never change, so two are equal when they are the same one.
impl PartialEq for Asset {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
