//! One descriptor set, and the pipelines that share it.

use super::{Buffer, Device, Image, Owned};
use anyhow::Result;
use ash::vk;
use std::sync::Arc;

/// All that every device guarantees.
pub const PUSH_BYTES: u32 = 128;

/// What a set and its pipelines agree on. Any thread may make pipelines with it.
pub struct Layout {
    pub pipeline: Owned<vk::PipelineLayout>,
    set: Owned<vk::DescriptorSetLayout>,
    kinds: &'static [vk::DescriptorType],
    cache: Owned<vk::PipelineCache>,
}

/// It is written once, before any frame binds it. To bind something else, make another.
pub struct Bindings {
    pub layout: Arc<Layout>,
    pub set: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
}

pub struct GraphicsDesc<'a> {
    pub name: &'a str,
    pub vertex: &'a [u8],
    pub fragment: &'a [u8],
    /// The value of specialisation constant 0.
    pub features: u32,
    pub topology: vk::PrimitiveTopology,
    /// How many `ivec4` each instance has, and then each vertex.
    pub instance_vectors: u32,
    pub vertex_vectors: u32,
    pub colour: Option<vk::Format>,
    /// Whether a fragment is added to what is there.
    pub is_additive: bool,
    /// The depth format, and whether to write depth.
    pub depth: Option<(vk::Format, bool)>,
    pub samples: vk::SampleCountFlags,
}

/// Gives specialisation constant 0 this value.
fn specialised(features: &[u8; 4]) -> vk::SpecializationInfo<'_> {
    vk::SpecializationInfo::default()
        .map_entries(&[vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }])
        .data(features)
}

impl Layout {
    /// Binding `n` is of `kinds[n]`. `compiled` is what [`Layout::compiled`] once gave, or nothing.
    pub fn new(
        device: &Arc<Device>,
        kinds: &'static [vk::DescriptorType],
        stages: vk::ShaderStageFlags,
        compiled: &[u8],
    ) -> Result<Arc<Self>> {
        let binding = |(index, &kind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = (0..).zip(kinds).map(binding).collect();
        let set_layout =
            Owned::new(device, "scene set layout", &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings))?;
        let (layouts, push) = (
            [set_layout.raw],
            [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: PUSH_BYTES }],
        );
        let pipeline = Owned::new(
            device,
            "scene layout",
            &vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&push),
        )?;
        let cache =
            Owned::new(device, "pipeline cache", &vk::PipelineCacheCreateInfo::default().initial_data(compiled))?;
        Ok(Arc::new(Self { pipeline, set: set_layout, kinds, cache }))
    }

    /// What the driver can use to make the same pipelines faster in another run.
    pub fn compiled(&self) -> Result<Vec<u8>> {
        // SAFETY: the cache is live, and synchronises itself.
        Ok(unsafe { self.set.device.raw.get_pipeline_cache_data(self.cache.raw) }?)
    }

    fn module(&self, name: &str, code: &[u8]) -> Result<Owned<vk::ShaderModule>> {
        Owned::new(
            &self.set.device,
            name,
            &vk::ShaderModuleCreateInfo::default().code(&ash::util::read_spv(&mut std::io::Cursor::new(code))?),
        )
    }

    fn own(
        &self,
        name: &str,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<Owned<vk::Pipeline>> {
        super::Stalls::count(|stalls| stalls.compiles += 1);
        // SAFETY: `Owned` calls this once, when the pipeline is unused.
        let destroy = |pipeline, device: &ash::Device| unsafe { device.destroy_pipeline(pipeline, None) };
        Ok(Owned::adopt(&self.set.device, name, made.map_err(|(_, error)| error)?[0], destroy))
    }

    pub fn compute(&self, name: &str, code: &[u8], features: u32) -> Result<Owned<vk::Pipeline>> {
        let features = features.to_ne_bytes();
        let special = specialised(&features);
        let _span = tracing::info_span!("compile", op = name).entered();
        let module = self.module(name, code)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module.raw)
            .name(c"main")
            .specialization_info(&special);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.pipeline.raw);
        // SAFETY: `info` and its module are alive for the call.
        self.own(name, unsafe { self.set.device.raw.create_compute_pipelines(self.cache.raw, &[info], None) })
    }

    pub fn graphics(&self, desc: &GraphicsDesc) -> Result<Owned<vk::Pipeline>> {
        let _span = tracing::info_span!("compile", op = desc.name).entered();
        let modules = [
            (vk::ShaderStageFlags::VERTEX, self.module(desc.name, desc.vertex)?),
            (vk::ShaderStageFlags::FRAGMENT, self.module(desc.name, desc.fragment)?),
        ];
        let features = desc.features.to_ne_bytes();
        let special = specialised(&features);
        let stages = modules.each_ref().map(|(stage, module)| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(*stage)
                .module(module.raw)
                .name(c"main")
                .specialization_info(&special)
        });
        let (mut streams, mut attributes) = (Vec::new(), Vec::new());
        let rates = [
            (desc.instance_vectors, vk::VertexInputRate::INSTANCE),
            (desc.vertex_vectors, vk::VertexInputRate::VERTEX),
        ];
        for (binding, (vectors, input_rate)) in (0..).zip(rates).filter(|(_, (vectors, _))| *vectors > 0) {
            streams.push(vk::VertexInputBindingDescription { binding, stride: 16 * vectors, input_rate });
            for offset in (0..vectors).map(|vector| 16 * vector) {
                let (location, format) = (attributes.len() as u32, vk::Format::R32G32B32A32_SINT);
                attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
            }
        }
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&streams)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(desc.topology);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(desc.samples);
        let (depth_format, write_depth) = desc.depth.unwrap_or_default();
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(desc.depth.is_some())
            .depth_write_enable(write_depth)
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        let writes = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(desc.is_additive)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE)
            .src_alpha_blend_factor(vk::BlendFactor::ONE)
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let formats = desc.colour.as_slice();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes[..formats.len()]);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(formats)
            .depth_attachment_format(depth_format);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.pipeline.raw)
            .push_next(&mut rendering);
        // SAFETY: `info` and its modules are alive for the call.
        self.own(desc.name, unsafe { self.set.device.raw.create_graphics_pipelines(self.cache.raw, &[info], None) })
    }
}

impl Bindings {
    pub fn new(layout: &Arc<Layout>) -> Result<Self> {
        let device = &layout.set.device;
        let sizes: Vec<_> = layout.kinds.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }).collect();
        let pool = Owned::new(
            device,
            "scene descriptors",
            &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
        )?;
        // SAFETY: the pool was sized for exactly this set, and frees it with itself.
        let set = unsafe {
            device.raw.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&[layout.set.raw]),
            )
        }?[0];
        device.label(set, "scene set");
        Ok(Self { layout: layout.clone(), set, _pool: pool })
    }

    fn write(&self, binding: usize, write: vk::WriteDescriptorSet) {
        // SAFETY: no frame has bound this set yet.
        unsafe {
            self.layout.set.device.raw.update_descriptor_sets(
                &[write.dst_set(self.set).dst_binding(binding as u32).descriptor_type(self.layout.kinds[binding])],
                &[],
            )
        };
    }

    pub fn set_buffer(&self, binding: usize, buffer: &Buffer) {
        self.write(
            binding,
            vk::WriteDescriptorSet::default().buffer_info(&[vk::DescriptorBufferInfo {
                buffer: buffer.handle.raw,
                offset: 0,
                range: vk::WHOLE_SIZE,
            }]),
        );
    }

    pub fn set_image(&self, binding: usize, image: &Image, sampler: Option<&Owned<vk::Sampler>>) {
        let written = image.desc.usage.contains(vk::ImageUsageFlags::STORAGE);
        let image_layout = if written { vk::ImageLayout::GENERAL } else { vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL };
        let sampler = sampler.map_or(vk::Sampler::null(), |sampler| sampler.raw);
        self.write(
            binding,
            vk::WriteDescriptorSet::default().image_info(&[vk::DescriptorImageInfo {
                sampler,
                image_view: image.view.raw,
                image_layout,
            }]),
        );
    }
}
