//! Recording commands.
//!
//! Every call here is sound under one contract, which [`super::Frames`] and the renderer keep: the buffer is
//! recording, and each handle given is a child of this device that lives until the frame's fence has passed.

use super::{Bindings, Buffer, Device, Image, Owned};
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use std::{ffi::CString, sync::Arc};

/// What an image or a buffer is being used for, on one side of a barrier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    CopyFrom,
    CopyTo,
    Compute,
    /// Read by any stage of a draw or a dispatch.
    Read,
    Colour,
    Depth,
    Present,
    Host,
}

impl Use {
    /// Images that compute shaders write stay in the general layout, so a barrier on memory serves for them.
    fn parts(self) -> (Stage, Access, Layout) {
        match self {
            Self::CopyFrom => (Stage::TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL),
            Self::CopyTo => (Stage::TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL),
            Self::Compute => (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE, Layout::GENERAL),
            Self::Read => (
                Stage::VERTEX_INPUT | Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER,
                Access::INDEX_READ | Access::VERTEX_ATTRIBUTE_READ | Access::UNIFORM_READ | Access::SHADER_READ,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            ),
            Self::Colour => (
                Stage::COLOR_ATTACHMENT_OUTPUT,
                Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
            ),
            Self::Depth => (
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            ),
            Self::Present => (Stage::BOTTOM_OF_PIPE, Access::empty(), Layout::PRESENT_SRC_KHR),
            Self::Host => (Stage::HOST, Access::HOST_READ, Layout::GENERAL),
        }
    }

    fn all(uses: &[Self]) -> (Stage, Access) {
        uses.iter()
            .map(|one| one.parts())
            .fold((Stage::empty(), Access::empty()), |all, part| (all.0 | part.0, all.1 | part.1))
    }
}

pub struct Attachments {
    /// With none, the depth is what is kept.
    pub colour: Option<vk::ImageView>,
    /// What becomes of what the colour image holds. It is cleared to black.
    pub load: vk::AttachmentLoadOp,
    pub resolve: Option<vk::ImageView>,
    pub depth: Option<vk::ImageView>,
    pub size: [usize; 2],
}

pub struct Commands {
    pub raw: vk::CommandBuffer,
    pub device: Arc<Device>,
}

/// Records one command.
macro_rules! record {
    ($self:ident.$command:ident($($argument:expr),*)) => {
        // SAFETY: the module's contract.
        unsafe { $self.device.raw.$command($self.raw, $($argument),*) }
    };
}

fn layers(level: u32, first: usize, count: usize) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        mip_level: level,
        base_array_layer: first as u32,
        layer_count: count as u32,
    }
}

fn region(offset: u64, layer: usize, [x, y, width, height]: [usize; 4]) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default()
        .buffer_offset(offset)
        .image_subresource(layers(0, layer, 1))
        .image_offset(vk::Offset3D { x: x as i32, y: y as i32, z: 0 })
        .image_extent(vk::Extent3D { width: width as u32, height: height as u32, depth: 1 })
}

fn corners([x, y, width, height]: [usize; 4]) -> [vk::Offset3D; 2] {
    [
        vk::Offset3D { x: x as i32, y: y as i32, z: 0 },
        vk::Offset3D { x: (x + width) as i32, y: (y + height) as i32, z: 1 },
    ]
}

impl Commands {
    pub fn barrier(&self, before: &[Use], after: &[Use]) {
        let (from, written) = Use::all(before);
        let (to, wanted) = Use::all(after);
        let barrier = vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(wanted);
        record!(self.cmd_pipeline_barrier(from, to, vk::DependencyFlags::empty(), &[barrier], &[], &[]));
    }

    /// Readies an image for `after`. Unless `keep` is set, what it held is given up.
    pub fn transition(
        &self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        before: &[Use],
        after: Use,
        keep: bool,
    ) {
        let (from, written) = Use::all(before);
        let (to, wanted, layout) = after.parts();
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(range)
            .src_access_mask(written)
            .dst_access_mask(wanted)
            .old_layout(if keep { before[0].parts().2 } else { Layout::UNDEFINED })
            .new_layout(layout);
        record!(self.cmd_pipeline_barrier(from, to, vk::DependencyFlags::empty(), &[], &[], &[barrier]));
    }

    /// Readies an image for `after`, keeping what it holds, unless that is its use already.
    pub fn prepare(&self, image: &Image, after: Use) {
        match image.last_use.replace(Some(after)) {
            Some(before) if before == after => {}
            before => self.transition(
                image.handle.raw,
                image.desc.range(),
                &[before.unwrap_or(after)],
                after,
                before.is_some(),
            ),
        }
    }

    /// Writes at most 64 KiB.
    pub fn update(&self, buffer: &Buffer, bytes: &[u8]) {
        record!(self.cmd_update_buffer(buffer.handle.raw, 0, bytes));
    }

    pub fn copy(&self, (staged, src_offset): (vk::Buffer, u64), buffer: &Buffer, bytes: std::ops::Range<usize>) {
        let region = vk::BufferCopy { src_offset, dst_offset: bytes.start as u64, size: bytes.len() as u64 };
        record!(self.cmd_copy_buffer(staged, buffer.handle.raw, &[region]));
    }

    /// `area` is x, y, width and height, here and below.
    pub fn upload(&self, (buffer, offset): (vk::Buffer, u64), image: &Image, layer: usize, area: [usize; 4]) {
        self.prepare(image, Use::CopyTo);
        record!(self.cmd_copy_buffer_to_image(
            buffer,
            image.handle.raw,
            Layout::TRANSFER_DST_OPTIMAL,
            &[region(offset, layer, area)]
        ));
    }

    pub fn download(&self, image: &Image, area: [usize; 4], buffer: &Buffer) {
        record!(self.cmd_copy_image_to_buffer(
            image.handle.raw,
            Layout::TRANSFER_SRC_OPTIMAL,
            buffer.handle.raw,
            &[region(0, 0, area)]
        ));
        self.barrier(&[Use::CopyTo], &[Use::Host]);
    }

    /// Fills an image that is ready for copies.
    pub fn clear(&self, image: vk::Image, range: vk::ImageSubresourceRange, float32: [f32; 4]) {
        let colour = vk::ClearColorValue { float32 };
        record!(self.cmd_clear_color_image(image, Layout::TRANSFER_DST_OPTIMAL, &colour, &[range]));
        self.barrier(&[Use::CopyTo], &[Use::CopyTo]);
    }

    pub fn fill(&self, image: &Image, value: [f32; 4]) {
        self.prepare(image, Use::CopyTo);
        self.clear(image.handle.raw, image.desc.range(), value);
    }

    /// Stretches all of `image` over `area` of `onto`.
    pub fn blit(&self, image: &Image, onto: vk::Image, area: [usize; 4]) {
        let [width, height] = image.desc.size;
        let blit = vk::ImageBlit {
            src_subresource: layers(0, 0, 1),
            src_offsets: corners([0, 0, width, height]),
            dst_subresource: layers(0, 0, 1),
            dst_offsets: corners(area),
        };
        let filter = if area[2..] == image.desc.size { vk::Filter::NEAREST } else { vk::Filter::LINEAR };
        record!(self.cmd_blit_image(
            image.handle.raw,
            Layout::TRANSFER_SRC_OPTIMAL,
            onto,
            Layout::TRANSFER_DST_OPTIMAL,
            &[blit],
            filter
        ));
    }

    /// Fills each level of `image` from the one before.
    pub fn make_mipmaps(&self, image: &Image) {
        let side =
            |level: u32| corners([0, 0, (image.desc.size[0] >> level).max(1), (image.desc.size[1] >> level).max(1)]);
        let finish = |level: u32| {
            let range = vk::ImageSubresourceRange { base_mip_level: level, level_count: 1, ..image.desc.range() };
            self.transition(image.handle.raw, range, &[Use::CopyTo], Use::CopyFrom, true);
        };
        self.prepare(image, Use::CopyTo);
        image.last_use.set(Some(Use::CopyFrom));
        finish(0);
        for level in 1..image.desc.levels {
            let source = layers(level - 1, 0, image.desc.layers);
            let target = layers(level, 0, image.desc.layers);
            let blit = vk::ImageBlit {
                src_subresource: source,
                src_offsets: side(level - 1),
                dst_subresource: target,
                dst_offsets: side(level),
            };
            record!(self.cmd_blit_image(
                image.handle.raw,
                Layout::TRANSFER_SRC_OPTIMAL,
                image.handle.raw,
                Layout::TRANSFER_DST_OPTIMAL,
                &[blit],
                vk::Filter::LINEAR
            ));
            finish(level);
        }
    }

    /// Depth is reversed, so it is cleared to 0.
    pub fn begin_rendering(&self, attachments: &Attachments) {
        let attachment = |view, layout| {
            vk::RenderingAttachmentInfo::default()
                .image_view(view)
                .image_layout(layout)
                .store_op(vk::AttachmentStoreOp::DONT_CARE)
        };

        let colour =
            attachments.colour.map(|view| attachment(view, Layout::COLOR_ATTACHMENT_OPTIMAL).load_op(attachments.load));
        let colour = colour.map(|colour| match attachments.resolve {
            Some(view) => colour
                .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(view)
                .resolve_image_layout(Layout::COLOR_ATTACHMENT_OPTIMAL),
            None => colour.store_op(vk::AttachmentStoreOp::STORE),
        });
        let store = if colour.is_some() { vk::AttachmentStoreOp::DONT_CARE } else { vk::AttachmentStoreOp::STORE };
        let depth = attachments.depth.map(|view| {
            attachment(view, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .store_op(store)
        });
        let [width, height] = attachments.size.map(|side| side as u32);
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let info = vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(colour.as_slice());
        let info = depth.as_ref().map_or(info, |depth| info.depth_attachment(depth));
        // SAFETY: the module's contract.
        unsafe { self.device.rendering.cmd_begin_rendering(self.raw, &info) };
        record!(self.cmd_set_viewport(
            0,
            &[vk::Viewport { width: width as f32, height: height as f32, max_depth: 1.0, ..Default::default() }]
        ));
        record!(self.cmd_set_scissor(0, &[area]));
    }

    pub fn end_rendering(&self) {
        // SAFETY: the module's contract.
        unsafe { self.device.rendering.cmd_end_rendering(self.raw) };
    }

    pub fn bind(&self, point: vk::PipelineBindPoint, pipeline: &Owned<vk::Pipeline>, bindings: &Bindings) {
        record!(self.cmd_bind_pipeline(point, pipeline.raw));
        record!(self.cmd_bind_descriptor_sets(point, bindings.layout.pipeline.raw, 0, &[bindings.set], &[]));
    }

    pub fn push(&self, bindings: &Bindings, constants: &impl bytemuck::Pod) {
        record!(self.cmd_push_constants(
            bindings.layout.pipeline.raw,
            vk::ShaderStageFlags::ALL,
            0,
            bytemuck::bytes_of(constants)
        ));
    }

    /// Covers `size` with square workgroups. `group_side` must be the shader's own.
    pub fn dispatch(&self, size: [usize; 2], group_side: usize) {
        record!(self.cmd_dispatch(size[0].div_ceil(group_side) as u32, size[1].div_ceil(group_side) as u32, 1));
    }

    pub fn draw(&self, vertices: u32) {
        record!(self.cmd_draw(vertices, 1, 0, 0));
    }

    pub fn bind_indices(&self, indices: &Buffer, kind: vk::IndexType) {
        record!(self.cmd_bind_index_buffer(indices.handle.raw, 0, kind));
    }

    pub fn bind_instances(&self, (buffer, offset): (vk::Buffer, u64)) {
        record!(self.cmd_bind_vertex_buffers(0, &[buffer], &[offset]));
    }

    pub fn bind_vertices(&self, vertices: &Buffer) {
        record!(self.cmd_bind_vertex_buffers(1, &[vertices.handle.raw], &[0]));
    }

    /// Draws a range of the bound indices once for each of a range of the bound instances.
    pub fn draw_instances(&self, indices: std::ops::Range<u32>, instances: std::ops::Range<u32>) {
        record!(self.cmd_draw_indexed(indices.len() as u32, instances.len() as u32, indices.start, 0, instances.start));
    }

    pub(super) fn begin_label(&self, name: &str) {
        if let Some(debug) = &self.device.debug {
            let name = CString::new(name).unwrap_or_default();
            // SAFETY: the module's contract.
            unsafe {
                debug.cmd_begin_debug_utils_label(self.raw, &vk::DebugUtilsLabelEXT::default().label_name(&name))
            };
        }
    }

    pub(super) fn end_label(&self) {
        if let Some(debug) = &self.device.debug {
            // SAFETY: the module's contract, and a label is open.
            unsafe { debug.cmd_end_debug_utils_label(self.raw) };
        }
    }
}
