//! The pictures of the built-in landscapes, as one texture that the panels can draw from.

use super::textures::sampler;
use crate::formats::Picture;
use crate::gpu::{Bindings, Frame, Image, ImageDesc, Owned, Use};
use crate::view::TextureFilter;
use anyhow::Result;
use ash::vk;
use imgui::{DrawCmd, DrawData, TextureId};

/// The pictures lie one under another, in the order of the landscapes' names.
pub const GALLERY: TextureId = TextureId::new(0);
const PICTURES: &[u8] = include_bytes!("../../assets/landscapes.jpg");

pub struct Gallery {
    pub bindings: Bindings,
    _image: Image,
    _sampler: Owned<vk::Sampler>,
}

impl Gallery {
    pub fn is_drawn_by(panels: &DrawData) -> bool {
        let uses =
            |command| matches!(command, DrawCmd::Elements { cmd_params, .. } if cmd_params.texture_id == GALLERY);
        panels.total_vtx_count > 0 && panels.draw_lists().flat_map(|list| list.commands()).any(uses)
    }

    pub fn new(frame: &mut Frame) -> Result<Self> {
        let device = frame.commands.device.clone();
        let picture = Picture::decode(PICTURES, "landscapes.jpg".as_ref())?;
        let desc = ImageDesc::sampled("gallery", vk::Format::R8G8B8A8_UNORM, [picture.width, picture.height]);
        let image = Image::new(&device, ImageDesc { is_array: false, ..desc })?;
        let sampler = sampler(&device, TextureFilter::Bilinear, vk::SamplerAddressMode::CLAMP_TO_EDGE)?;
        let bindings =
            Bindings::new(&device, &[vk::DescriptorType::COMBINED_IMAGE_SAMPLER], vk::ShaderStageFlags::FRAGMENT)?;
        bindings.set_image(0, &image, Some(&sampler));
        let (buffer, offset, out) = frame.stage(picture.pixels.len())?;
        out.copy_from_slice(&picture.pixels);
        frame.commands.upload((buffer, offset), &image, 0, [0, 0, picture.width, picture.height]);
        frame.commands.prepare(&image, Use::Read);
        Ok(Self { bindings, _image: image, _sampler: sampler })
    }
}
