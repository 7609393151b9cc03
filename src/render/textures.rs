//! The images that a look names, on the GPU.

use super::memory_budget::MemoryBudget;
use crate::formats::Picture;
use crate::gpu::{Device, Frame, Image, ImageDesc, Owned};
use crate::terrain::Channel;
use crate::view::ground_textures;
use crate::view::{Asset, Scene, Shading, TextureFilter};
use anyhow::Result;
use ash::vk::{self, Filter, Format, SamplerAddressMode as Edge, SamplerMipmapMode as Mipmaps};
use std::{borrow::Cow, sync::Arc};

/// The most texels a side that the user's ground textures keep.
const LARGEST_GROUND: usize = 2048;

/// A name, and the user's image if it is not a built-in one.
type Named = (String, Option<Arc<Asset>>);

/// An array image, and what is in it.
pub struct Set {
    pub image: Image,
    holds: Vec<Named>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ground,
    Noise,
    Drape,
    Sky,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Ground, Self::Noise, Self::Drape, Self::Sky];

    /// What `scene` wants in this set.
    pub fn wanted(self, scene: &Scene) -> Vec<Named> {
        let (look, textured) = (scene.look, scene.view.shading == Shading::Textured);
        let has_water = look.water.on || scene.terrain.channel(Channel::Shore).is_some();
        let names: Vec<&str> = match self {
            // The models' images follow the materials'.
            Self::Ground if textured => look.materials.iter().map(|material| material.texture.as_str()).collect(),
            Self::Ground => Vec::new(),
            Self::Noise => (textured || has_water).then_some("noise").into_iter().collect(),
            Self::Drape => look.texturing.drape.as_deref().into_iter().collect(),
            Self::Sky => look.sky.images.iter().map(String::as_str).collect(),
        };
        let asset = |name: &str| if self == Self::Noise { None } else { look.assets.get(name).cloned() };
        let mut wanted: Vec<Named> = names.into_iter().map(|name| (name.into(), asset(name))).collect();
        if self == Self::Ground && scene.shows_scatter() {
            let textures = look.scatters.iter().flat_map(|scatter| &look.shape(scatter).textures);
            wanted.extend(textures.map(|texture| (String::new(), Some(texture.clone()))));
        }
        wanted
    }
}

impl Set {
    /// Holding more than nothing does no harm when nothing is wanted.
    pub fn serves(&self, wanted: &[Named]) -> bool {
        wanted.is_empty() || self.holds == wanted
    }

    pub fn new(frame: &mut Frame, kind: Kind, holds: Vec<Named>, budget: MemoryBudget) -> Result<Self> {
        let pictures: Vec<&Picture> = holds
            .iter()
            .map(|(name, asset)| {
                asset.as_ref().and_then(|asset| asset.picture()).unwrap_or_else(|| ground_textures::get(name))
            })
            .collect();
        let largest = |side: fn(&Picture) -> usize| pictures.iter().map(|picture| side(picture)).max().unwrap_or(1);
        let size = [largest(|picture| picture.width), largest(|picture| picture.height)].map(|side| {
            side.min(budget.share_of(if kind == Kind::Ground { LARGEST_GROUND } else { Asset::LARGEST_SIDE }))
        });
        let desc = ImageDesc::sampled(
            "textures",
            if kind == Kind::Noise { Format::R8G8B8A8_UNORM } else { Format::R8G8B8A8_SRGB },
            size,
        );
        let levels = if kind == Kind::Sky { 1 } else { size[0].max(size[1]).ilog2() + 1 };
        let image = Image::new(
            &frame.commands.device,
            ImageDesc {
                layers: pictures.len().max(1),
                levels,
                usage: desc.usage | vk::ImageUsageFlags::TRANSFER_SRC,
                ..desc
            },
        )?;

        for (layer, picture) in pictures.into_iter().enumerate() {
            let sized = if [picture.width, picture.height] == size {
                Cow::Borrowed(picture)
            } else {
                Cow::Owned(picture.resized(size[0], size[1]))
            };
            let (buffer, offset, out) = frame.stage(sized.pixels.len())?;
            out.copy_from_slice(&sized.pixels);
            frame.commands.upload((buffer, offset), &image, layer, [0, 0, size[0], size[1]]);
        }
        frame.commands.make_mipmaps(&image);
        frame.commands.prepare(&image, crate::gpu::Use::Read);
        Ok(Self { image, holds })
    }
}

/// A sampler for each way that shaders read an image.
pub struct Samplers {
    /// For data that is read texel by texel.
    pub exact: Owned<vk::Sampler>,
    /// For data that is read between texels.
    pub blended: Owned<vk::Sampler>,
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
            repeating: sampler(device, filter, Edge::REPEAT)?,
            stretched: sampler(device, filter, Edge::CLAMP_TO_EDGE)?,
            noise: sampler(device, filter.clamp(TextureFilter::Trilinear, TextureFilter::Bilinear), Edge::REPEAT)?,
            filter,
        })
    }
}

pub fn sampler(device: &Arc<Device>, filter: TextureFilter, edge: Edge) -> Result<Owned<vk::Sampler>> {
    let texels = if filter == TextureFilter::Nearest { Filter::NEAREST } else { Filter::LINEAR };
    // A software rasteriser's anisotropic filter can take minutes over one frame. A sharper mipmap stands in for it.
    let wanted = filter == TextureFilter::Anisotropic;
    let anisotropic = wanted && device.features.sampler_anisotropy == vk::TRUE && !device.is_software();
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(texels)
        .min_filter(texels)
        .mipmap_mode(if filter <= TextureFilter::Trilinear { Mipmaps::LINEAR } else { Mipmaps::NEAREST })
        .address_mode_u(edge)
        .address_mode_v(edge)
        .anisotropy_enable(anisotropic)
        .mip_lod_bias(if wanted && !anisotropic { -1.0 } else { 0.0 })
        .max_anisotropy(device.properties.limits.max_sampler_anisotropy.min(8.0))
        .max_lod(vk::LOD_CLAMP_NONE);
    Owned::new(device, &format!("{filter:?} sampler"), &info)
}
