//! The images that a look names, on the GPU.

use super::Sent;
use super::memory_budget::MemoryBudget;
use crate::formats::Picture;
use crate::gpu::{Commands, Device, Frame, Image, ImageDesc, Owned, Use};
use crate::terrain::Channel;
use crate::view::ground_textures::NOISE;
use crate::view::texture_set::TextureSet;
use crate::view::{Asset, Quality, Scene, Shading, TextureFilter};
use anyhow::Result;
use ash::vk::{self, Filter, Format, SamplerAddressMode as Edge, SamplerMipmapMode as Mipmaps};
use rayon::prelude::*;
use std::{borrow::Cow, sync::Arc};

/// The most texels a side that the user's ground textures keep.
const LARGEST_GROUND: usize = 2048;

/// What one layer of an array image is made from.
#[derive(Clone, PartialEq)]
pub enum Layer {
    Colour(TextureSet),
    Relief(TextureSet),
    Noise,
    Image(Arc<Asset>),
}

/// An array image, and what is in it.
pub struct Set {
    pub image: Image,
    holds: Vec<Layer>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ground,
    Relief,
    Noise,
    Drape,
    Sky,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Ground, Self::Relief, Self::Noise, Self::Drape, Self::Sky];

    /// What `scene` wants in this set.
    pub fn wanted(self, scene: &Scene, quality: Quality) -> Vec<Layer> {
        let (look, textured) = (scene.look, scene.view.shading == Shading::Textured);
        let has_water = look.water.on || scene.terrain.channel(Channel::Shore).is_some();
        let sets = || look.materials.iter().map(|material| TextureSet::of(material, look));
        let image = |name: &String| look.assets.get(name).cloned().map(Layer::Image);
        match self {
            // The models' images follow the materials'.
            Self::Ground if textured => {
                let scatters = if scene.shows_scatter() { look.scatters.as_slice() } else { &[] };
                let models =
                    scatters.iter().flat_map(|scatter| &look.shape(scatter).textures).cloned().map(Layer::Image);
                sets().map(Layer::Colour).chain(models).collect()
            }
            Self::Relief if textured && quality != Quality::Low => sets().map(Layer::Relief).collect(),
            Self::Noise if textured || has_water => vec![Layer::Noise],
            Self::Ground | Self::Relief | Self::Noise => Vec::new(),
            Self::Drape => look.texturing.drape.iter().filter_map(image).collect(),
            Self::Sky => look.sky.images.iter().filter_map(image).collect(),
        }
    }
}

impl Layer {
    fn size(&self) -> [usize; 2] {
        match self {
            Self::Colour(set) | Self::Relief(set) => set.size(),
            Self::Noise => [NOISE.width, NOISE.height],
            Self::Image(asset) => asset.picture().map_or([1; 2], |picture| [picture.width, picture.height]),
        }
    }

    fn picture(&self, size: [usize; 2]) -> Option<Cow<'_, Picture>> {
        Some(match self {
            Self::Colour(set) => set.colour(size),
            Self::Relief(set) => set.relief(size),
            Self::Noise => NOISE.sized(size),
            Self::Image(asset) => asset.picture()?.sized(size),
        })
    }
}

/// The pictures of a [`Set`], all of one size. Making them can take a second, so a window has another thread do it.
pub struct Prepared {
    holds: Vec<Layer>,
    pictures: Vec<Picture>,
}

impl Prepared {
    pub fn new(kind: Kind, holds: Vec<Layer>, budget: MemoryBudget) -> Self {
        let limit =
            budget.share_of(if let Kind::Ground | Kind::Relief = kind { LARGEST_GROUND } else { Asset::LARGEST_SIDE });
        let sizes: Vec<[usize; 2]> = holds.par_iter().map(Layer::size).collect();
        let size = [0, 1].map(|axis| sizes.iter().map(|size| size[axis]).max().unwrap_or(1).min(limit));
        Self { pictures: holds.par_iter().filter_map(|layer| Some(layer.picture(size)?.into_owned())).collect(), holds }
    }
}

impl Set {
    /// Holding more than nothing does no harm when nothing is wanted.
    pub fn serves(&self, wanted: &[Layer]) -> bool {
        wanted.is_empty() || self.holds == wanted
    }
}

/// A [`Set`] whose pictures are being sent, which for large ones takes many frames.
pub struct Filling {
    set: Set,
    pictures: Vec<Picture>,
    /// The rows of the last of them that have been sent. Each is dropped once it all has.
    rows: usize,
}

impl Filling {
    pub fn new(device: &Arc<Device>, kind: Kind, Prepared { holds, pictures }: Prepared) -> Result<Self> {
        let size = pictures.first().map_or([1; 2], |picture| [picture.width, picture.height]);
        let format = if let Kind::Noise | Kind::Relief = kind { Format::R8G8B8A8_UNORM } else { Format::R8G8B8A8_SRGB };
        let desc = ImageDesc::sampled("textures", format, size);
        let levels = if kind == Kind::Sky { 1 } else { size[0].max(size[1]).ilog2() + 1 };
        let usage = desc.usage | vk::ImageUsageFlags::TRANSFER_SRC;
        let image = Image::new(device, ImageDesc { layers: holds.len().max(1), levels, usage, ..desc })?;
        Ok(Self { set: Set { image, holds }, pictures, rows: 0 })
    }

    pub fn is_of(&self, wanted: &[Layer]) -> bool {
        self.set.holds == wanted
    }

    /// Sends rows until `sent` has this many bytes of them. Returns whether that was all.
    pub fn send(&mut self, frame: &mut Frame, most_bytes: usize, sent: &mut Sent) -> Result<bool> {
        while let Some(Picture { width, height, pixels }) = self.pictures.last() {
            let room = most_bytes.saturating_sub(sent.other_bytes);
            let rows = (room / size_of_val(&pixels[..*width])).min(height - self.rows);
            if rows == 0 {
                return Ok(false);
            }
            let (buffer, offset, out) = frame.stage(rows * width)?;
            out.copy_from_slice(&pixels[self.rows * width..][..rows * width]);
            sent.other_bytes += size_of_val(out);
            frame.commands.upload(
                (buffer, offset),
                &self.set.image,
                self.pictures.len() - 1,
                [0, self.rows, *width, rows],
            );
            self.rows += rows;
            if self.rows == *height {
                self.pictures.pop();
                self.rows = 0;
            }
        }
        Ok(true)
    }

    pub fn finish(self, commands: &Commands) -> Set {
        commands.make_mipmaps(&self.set.image);
        commands.prepare(&self.set.image, Use::Read);
        self.set
    }
}

/// A sampler for each way that shaders read an image.
pub struct Samplers {
    /// For data that is read texel by texel.
    pub exact: Owned<vk::Sampler>,
    /// For data that is read between texels.
    pub blended: Owned<vk::Sampler>,
    /// The same two, for a window that wraps round its image.
    pub exact_wrapping: Owned<vk::Sampler>,
    pub blended_wrapping: Owned<vk::Sampler>,
    /// For pictures that repeat.
    pub repeating: Owned<vk::Sampler>,
    /// For pictures that do not.
    pub stretched: Owned<vk::Sampler>,
    pub noise: Owned<vk::Sampler>,
    /// What pictures are filtered with.
    pub filter: TextureFilter,
}

impl Samplers {
    pub fn new(device: &Arc<Device>, filter: TextureFilter) -> Result<Self> {
        Ok(Self {
            exact: sampler(device, TextureFilter::Nearest, Edge::CLAMP_TO_EDGE)?,
            blended: sampler(device, TextureFilter::Bilinear, Edge::CLAMP_TO_EDGE)?,
            exact_wrapping: sampler(device, TextureFilter::Nearest, Edge::REPEAT)?,
            blended_wrapping: sampler(device, TextureFilter::Bilinear, Edge::REPEAT)?,
            repeating: sampler(device, filter, Edge::REPEAT)?,
            stretched: sampler(device, filter, Edge::CLAMP_TO_EDGE)?,
            noise: sampler(device, filter.clamp(TextureFilter::Trilinear, TextureFilter::Bilinear), Edge::REPEAT)?,
            filter,
        })
    }
}

/// A software rasteriser's anisotropic filter can take minutes over one frame. Sharper mipmaps stand in for it.
pub fn has_anisotropy(device: &Device) -> bool {
    device.features.sampler_anisotropy == vk::TRUE && !device.is_software()
}

pub fn sampler(device: &Arc<Device>, filter: TextureFilter, edge: Edge) -> Result<Owned<vk::Sampler>> {
    let texels = if filter == TextureFilter::Nearest { Filter::NEAREST } else { Filter::LINEAR };
    let anisotropic = filter == TextureFilter::Anisotropic && has_anisotropy(device);
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(texels)
        .min_filter(texels)
        .mipmap_mode(if filter <= TextureFilter::Trilinear { Mipmaps::LINEAR } else { Mipmaps::NEAREST })
        .address_mode_u(edge)
        .address_mode_v(edge)
        .anisotropy_enable(anisotropic)
        .max_anisotropy(device.properties.limits.max_sampler_anisotropy.min(8.0))
        .max_lod(vk::LOD_CLAMP_NONE);
    Owned::new(device, &format!("{filter:?} sampler"), &info)
}
