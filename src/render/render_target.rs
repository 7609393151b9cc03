//! The images that a scene is drawn into.

use crate::formats::Picture;
use crate::gpu::{Attachments, Buffer, Commands, Device, Frames, Image, ImageDesc, Use};
use crate::terrain::Rect;
use anyhow::Result;
use ash::vk::{self, ImageUsageFlags as Usage, SampleCountFlags};
use gpu_allocator::MemoryLocation;
use std::sync::Arc;

/// Shaders encode sRGB themselves. This order is the one that windows have, so showing it is a plain copy.
pub const COLOUR: vk::Format = vk::Format::B8G8R8A8_UNORM;
pub const DEPTH: vk::Format = vk::Format::D32_SFLOAT;

pub struct RenderTarget {
    pub colour: Image,
    multisampled: Option<Image>,
    depth: Option<Image>,
    pub samples: SampleCountFlags,
}

impl RenderTarget {
    pub fn new(device: &Arc<Device>, size: [usize; 2], samples: SampleCountFlags, depth: bool) -> Result<Self> {
        let image = |format, usage, samples| {
            Image::new(device, ImageDesc { usage, samples, ..ImageDesc::sampled("render targets", format, size) })
        };
        Ok(Self {
            colour: image(COLOUR, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC, SampleCountFlags::TYPE_1)?,
            multisampled: (samples != SampleCountFlags::TYPE_1)
                .then(|| image(COLOUR, Usage::COLOR_ATTACHMENT, samples))
                .transpose()?,
            depth: depth.then(|| image(DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT, samples)).transpose()?,
            samples,
        })
    }

    /// Begins drawing the top left `size` pixels.
    pub fn begin(&self, commands: &Commands, size: [usize; 2], load: vk::AttachmentLoadOp) {
        for image in self.multisampled.iter().chain([&self.colour]) {
            commands.transition(
                image.handle.raw,
                image.desc.range(),
                &[Use::Colour, Use::CopyFrom],
                Use::Colour,
                false,
            );
        }
        if let Some(image) = &self.depth {
            commands.transition(image.handle.raw, image.desc.range(), &[Use::Depth], Use::Depth, false);
        }
        let view = |image: &Image| image.view.raw;
        let (colour, resolve) = self
            .multisampled
            .as_ref()
            .map_or((view(&self.colour), None), |image| (view(image), Some(view(&self.colour))));
        commands.begin_rendering(&Attachments {
            colour: Some(colour),
            load,
            resolve,
            depth: self.depth.as_ref().map(view),
            size,
        });
    }

    /// Ends drawing, and leaves the colour ready to be copied.
    pub fn end(&self, commands: &Commands) {
        commands.end_rendering();
        commands.transition(self.colour.handle.raw, self.colour.desc.range(), &[Use::Colour], Use::CopyFrom, true);
    }

    /// Submits the current frame with a copy of what was drawn, waits, and puts the pixels in `part` of `picture`.
    pub fn read_into(&self, frames: &mut Frames, picture: &mut Picture, part: Rect) -> Result<()> {
        let commands = &frames.current().commands;
        let mut buffer = Buffer::new(
            &commands.device,
            "read-back",
            4 * part.area(),
            vk::BufferUsageFlags::TRANSFER_DST,
            MemoryLocation::GpuToCpu,
        )?;
        commands.download(&self.colour, [0, 0, part.columns(), part.rows()], &buffer);
        frames.submit(None)?;
        frames.finished(true)?;
        for (r, row) in (part.r0..part.r1).zip(buffer.bytes().as_chunks::<4>().0.chunks(part.columns())) {
            let out = &mut picture.pixels[r * picture.width + part.c0..];
            out.iter_mut().zip(row).for_each(|(out, &[blue, green, red, alpha])| *out = [red, green, blue, alpha]);
        }
        Ok(())
    }
}
