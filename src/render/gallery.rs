//! The panels' pictures, as one texture. The CPU keeps them all, so a lost device loses none.

use super::textures::sampler;
use crate::formats::Picture;
use crate::gpu::{Bindings, Frame, Image, ImageDesc, Layout, Owned, Use};
use crate::view::TextureFilter;
use anyhow::Result;
use ash::vk;
use imgui::TextureId;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Pictures by their top left corners in a square of [`Atlas::SIDE`].
#[derive(Clone, Default)]
pub struct Atlas(pub BTreeMap<[usize; 2], Arc<Picture>>);

impl Atlas {
    pub const TEXTURE: TextureId = TextureId::new(0);
    pub const SIDE: usize = 2048;
}

pub struct Gallery {
    pub bindings: Bindings,
    image: Image,
    sent: Atlas,
    _sampler: Owned<vk::Sampler>,
}

impl Gallery {
    pub fn new(frame: &Frame) -> Result<Self> {
        let device = &frame.commands.device;
        let desc = ImageDesc::sampled("thumbnails", vk::Format::R8G8B8A8_UNORM, [Atlas::SIDE; 2]);
        let image = Image::new(device, ImageDesc { is_array: false, ..desc })?;
        let sampler = sampler(device, TextureFilter::Bilinear, vk::SamplerAddressMode::CLAMP_TO_EDGE)?;
        let bindings = Bindings::new(&Layout::new(
            device,
            &[vk::DescriptorType::COMBINED_IMAGE_SAMPLER],
            vk::ShaderStageFlags::FRAGMENT,
            &[],
        )?)?;
        bindings.set_image(0, &image, Some(&sampler));
        Ok(Self { bindings, image, sent: Atlas::default(), _sampler: sampler })
    }

    /// Sends the pictures that it lacks.
    pub fn refresh(&mut self, frame: &mut Frame, atlas: &Atlas) -> Result<()> {
        for (corner @ [x, y], picture) in &atlas.0 {
            if self.sent.0.insert(*corner, picture.clone()).is_none_or(|old| !Arc::ptr_eq(&old, picture)) {
                let (buffer, offset, out) = frame.stage(picture.pixels.len())?;
                out.copy_from_slice(&picture.pixels);
                frame.commands.upload((buffer, offset), &self.image, 0, [*x, *y, picture.width, picture.height]);
            }
        }
        frame.commands.prepare(&self.image, Use::Read);
        Ok(())
    }
}
