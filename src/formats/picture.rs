//! Colour images: textures that users load, and what the renderer draws.

use super::write::png::{self, Pixels};
use crate::base::{Progress, files, memory};
use crate::terrain::Raster;
use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader, imageops::FilterType};
use std::borrow::Cow;
use std::io::{Cursor, Write};
use std::path::Path;

/// About this many pixels give a mean colour.
const MEAN_SAMPLES: usize = 1 << 14;

/// The most pixels a side that a stencil keeps, and the least light that counts as its paper.
const LARGEST_STENCIL: f64 = 2048.0;
const WHITE: f32 = 0.95;

/// Eight-bit sRGB with alpha, from the top row down.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn blank(width: usize, height: usize) -> Result<Self> {
        memory::require(width * height * 4, &format!("a picture of {width} × {height}"))?;
        Ok(Self { width, height, pixels: vec![[0; 4]; width * height] })
    }

    /// Decodes an image file's bytes. `name` tells the format where the bytes do not.
    pub fn decode(bytes: &[u8], name: &Path) -> Result<Self> {
        let mut image = Self::decode_deep(bytes, name)?;
        if let DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_) = image {
            let mut linear = image.into_rgb32f();
            linear.iter_mut().for_each(|value| *value = (1.0 - (-1.6 * *value).exp()).powf(1.0 / 2.2));
            image = linear.into();
        }
        Ok(Self::from(image.into_rgba8()))
    }

    /// The same for an image of numbers, such as normals, whose floats are not light.
    pub fn decode_data(bytes: &[u8], name: &Path) -> Result<Self> {
        Ok(Self::from(Self::decode_deep(bytes, name)?.into_rgba8()))
    }

    /// With all the bits that the file has.
    pub(super) fn decode_deep(bytes: &[u8], name: &Path) -> Result<DynamicImage> {
        let mut reader = ImageReader::new(Cursor::new(bytes));
        if let Ok(format) = image::ImageFormat::from_path(name) {
            reader.set_format(format);
        }
        let mut reader = reader.with_guessed_format()?;
        reader.no_limits();
        let mut decoder = reader.into_decoder().context("it is not a PNG, JPEG, BMP, TGA, TIFF, EXR or HDR image")?;
        let (width, height) = decoder.dimensions();
        ensure!(width.max(height) <= 32_768 && width.min(height) > 0, "an image may have 1 to 32,768 pixels a side");
        memory::require(2 * decoder.total_bytes() as usize, "this image")?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image)
    }

    /// An image as weights from 0 to 1. Its figure is what differs from its border: opaque on clear, light on dark, or dark on
    /// white.
    pub fn read_stencil(path: &Path) -> Result<Raster> {
        memory::require(path.metadata()?.len() as usize, "this image")?;
        let image = Self::decode_deep(&std::fs::read(path)?, path)?;
        let shrink = (f64::from(image.width().max(image.height())) / LARGEST_STENCIL).max(1.0);
        let [width, height] = [image.width(), image.height()].map(|side| ((f64::from(side) / shrink) as u32).max(2));
        let image = image::imageops::resize(&image.to_luma_alpha32f(), width, height, FilterType::Triangle);
        let border =
            || image.enumerate_pixels().filter(|(x, y, _)| [0, width - 1].contains(x) || [0, height - 1].contains(y));
        let is_on_white =
            border().all(|(.., pixel)| pixel[0] * pixel[1] > WHITE) && image.pixels().any(|pixel| pixel[0] < WHITE);
        let is_only_ink = image.pixels().all(|pixel| pixel[0] * pixel[1] < 1.0 - WHITE);
        let weight = |&image::LumaA([light, alpha]): &image::LumaA<f32>| {
            alpha
                * if is_on_white {
                    1.0 - light
                } else if is_only_ink {
                    1.0
                } else {
                    light
                }
        };
        let values = image.pixels().map(weight).map(crate::base::saturated).collect();
        Ok(Raster { columns: width as usize, rows: height as usize, values })
    }

    pub fn resized(&self, width: usize, height: usize) -> Self {
        let bytes = self.pixels.as_flattened();
        match image::ImageBuffer::<image::Rgba<u8>, _>::from_raw(self.width as u32, self.height as u32, bytes) {
            Some(view) => Self::from(image::imageops::resize(&view, width as u32, height as u32, FilterType::Triangle)),
            None => self.clone(),
        }
    }

    /// Itself, or a copy of that size.
    pub fn sized(&self, [width, height]: [usize; 2]) -> Cow<'_, Self> {
        if [self.width, self.height] == [width, height] {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.resized(width, height))
        }
    }

    /// The linear colour, whatever the alpha.
    pub fn mean_colour(&self) -> glam::Vec3 {
        self.mean_of(|_| true)
    }

    /// The linear colour of what is opaque.
    pub fn mean_opaque_colour(&self) -> glam::Vec3 {
        self.mean_of(|pixel| pixel[3] > 127)
    }

    fn mean_of(&self, counts: impl Fn(&[u8; 4]) -> bool) -> glam::Vec3 {
        let step = (self.pixels.len() / MEAN_SAMPLES) | 1;
        let pixels: Vec<_> = self.pixels.iter().step_by(step).filter(|pixel| counts(pixel)).collect();
        let linear = |[red, green, blue, _]: &&[u8; 4]| (glam::u8vec3(*red, *green, *blue).as_vec3() / 255.0).powf(2.2);
        pixels.iter().map(linear).sum::<glam::Vec3>() / pixels.len().max(1) as f32
    }

    /// Writes the red, green and blue as a PNG.
    pub fn encode(&self, out: &mut dyn Write, progress: &Progress) -> Result<()> {
        let mut writer = png::Writer::new(out, (self.width, self.height), Pixels::Rgb8, &[])?;
        writer.write(0..self.height, progress, &|r, row| {
            for (out, pixel) in row.as_chunks_mut::<3>().0.iter_mut().zip(&self.pixels[r * self.width..]) {
                out.copy_from_slice(&pixel[..3]);
            }
        })?;
        writer.finish()
    }

    pub fn save(&self, path: &Path, progress: &Progress) -> Result<()> {
        Self::check_name(path)?;
        files::write_whole(path, |out| self.encode(out, progress))
    }

    pub fn check_name(path: &Path) -> Result<()> {
        ensure!(files::extension(path) == "png", "pictures are written as PNG; name {} with `.png`", path.display());
        Ok(())
    }
}

impl From<image::RgbaImage> for Picture {
    fn from(image: image::RgbaImage) -> Self {
        Self { width: image.width() as usize, height: image.height() as usize, pixels: image.as_chunks().0.to_vec() }
    }
}
