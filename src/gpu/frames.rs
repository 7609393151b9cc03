//! Frames in flight: for each a command buffer, a fence, staging memory and timestamps.

use super::staging::Staging;
use super::{Commands, Device, Owned};
use anyhow::Result;
use ash::vk::{self, QueryPipelineStatisticFlags as Statistic};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const MAX_FRAMES_IN_FLIGHT: usize = 3;
const TIMESTAMPS: u32 = 32;
/// The pipeline statistics that a frame can count, in the order of their bits.
pub const STATISTICS: [(&str, Statistic); 5] = [
    ("primitives in", Statistic::INPUT_ASSEMBLY_PRIMITIVES),
    ("vertices shaded", Statistic::VERTEX_SHADER_INVOCATIONS),
    ("primitives after clipping", Statistic::CLIPPING_PRIMITIVES),
    ("fragments shaded", Statistic::FRAGMENT_SHADER_INVOCATIONS),
    ("compute invocations", Statistic::COMPUTE_SHADER_INVOCATIONS),
];

/// A pass's name, and its start and length in milliseconds from the start of its frame.
#[derive(Clone, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub start_ms: f64,
    pub ms: f64,
}

/// What the device made of a frame that has finished.
pub struct Timing {
    pub frame: u64,
    /// When the device began it or, if the device's clock cannot be read, when it was submitted.
    pub began: Instant,
    pub is_calibrated: bool,
    pub passes: Vec<Pass>,
    /// A count for each of [`STATISTICS`], if they were asked for.
    pub statistics: Option<[u64; STATISTICS.len()]>,
}

pub struct Frame {
    pub commands: Commands,
    /// Signalled by the acquire and waited for by this slot's submit. It is free again once the fence has passed.
    pub acquired: Owned<vk::Semaphore>,
    pub pool: Owned<vk::CommandPool>,
    /// Signalled by the submit. It is reset only just before one, so that a failed acquire cannot strand it.
    fence: Owned<vk::Fence>,
    queries: Owned<vk::QueryPool>,
    /// While pipeline statistics are wanted.
    statistics: Option<Owned<vk::QueryPool>>,
    staging: Staging,
    retired: Vec<Box<dyn Send>>,
    passes: Vec<&'static str>,
    in_flight: Option<(u64, Instant)>,
}

impl Frame {
    fn new(device: &Arc<Device>) -> Result<Self> {
        let pool =
            Owned::new(device, "frame pool", &vk::CommandPoolCreateInfo::default().queue_family_index(device.family))?;
        // SAFETY: the pool is live, and frees the buffer with itself.
        let raw = unsafe {
            device.raw.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1),
            )
        }?[0];
        device.label(raw, "frame commands");
        let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(TIMESTAMPS);
        Ok(Self {
            commands: Commands { raw, device: device.clone() },
            acquired: Owned::new(device, "image acquired", &vk::SemaphoreCreateInfo::default())?,
            pool,
            fence: Owned::new(device, "frame done", &vk::FenceCreateInfo::default())?,
            queries: Owned::new(device, "pass timestamps", &queries)?,
            staging: Staging::default(),
            retired: Vec::new(),
            statistics: None,
            passes: Vec::new(),
            in_flight: None,
        })
    }

    pub fn stage<T: bytemuck::Pod>(&mut self, count: usize) -> Result<(vk::Buffer, u64, &mut [T])> {
        self.staging.take(&self.commands.device, count)
    }

    /// Keeps what earlier frames may still be using until this one has finished, and so they have.
    pub fn retire(&mut self, old: impl Send + 'static) {
        self.retired.push(Box::new(old));
    }

    /// Records `work` as a labelled, timed pass.
    pub fn pass<R>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> R) -> R {
        let _span = tracing::info_span!("pass", op = name).entered();
        self.commands.begin_label(name);
        let result = work(self);
        self.commands.end_label();
        if self.passes.len() + 1 < TIMESTAMPS as usize {
            self.passes.push(name);
            self.stamp();
        }
        result
    }

    fn stamp(&self) {
        let device = &self.commands.device;
        if device.timestamp_bits > 0 {
            // SAFETY: the buffer is recording, and this query was reset when it began.
            unsafe {
                device.raw.cmd_write_timestamp(
                    self.commands.raw,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    self.queries.raw,
                    self.passes.len() as u32,
                )
            };
        }
    }

    /// Whether the device has finished with it, or does within `patience`.
    fn is_free(&self, patience: Duration) -> Result<bool> {
        if self.in_flight.is_none() {
            return Ok(true);
        }
        // SAFETY: the fence is live and was submitted.
        match unsafe {
            self.commands.device.raw.wait_for_fences(
                &[self.fence.raw],
                true,
                patience.as_nanos().try_into().unwrap_or(u64::MAX),
            )
        } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            other => Ok(other.map(|()| true)?),
        }
    }

    /// The timing of the submitted frame, if it has finished or `wait` is set. Its queries are then ready, so reading
    /// them never stalls.
    fn finish(&mut self, wait: bool) -> Result<Option<Timing>> {
        let Some((frame, submitted)) = self.in_flight else { return Ok(None) };
        if !self.is_free(if wait { Duration::MAX } else { Duration::ZERO })? {
            return Ok(None);
        }
        let device = &self.commands.device;
        self.in_flight = None;
        let mut ticks = vec![0u64; self.passes.len() + 1];
        if device.timestamp_bits > 0 {
            // SAFETY: the frame wrote exactly these queries, and `ticks` has room for them.
            unsafe {
                device.raw.get_query_pool_results(
                    self.queries.raw,
                    0,
                    &mut ticks,
                    vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
                )
            }?;
        }
        let period_ms = f64::from(device.properties.limits.timestamp_period) / 1e6;
        let ms = |from: u64, to: u64| to.saturating_sub(from) as f64 * period_ms;
        let passes = self.passes.iter().zip(ticks.windows(2)).map(|(name, pair)| Pass {
            name,
            start_ms: ms(ticks[0], pair[0]),
            ms: ms(pair[0], pair[1]),
        });
        let ago = device
            .now()
            .filter(|now| device.timestamp_bits > 0 && *now >= ticks[0])
            .map(|now| Duration::from_secs_f64(ms(ticks[0], now) / 1e3));
        let began = ago.and_then(|ago| Instant::now().checked_sub(ago));
        let read = |pool: &Owned<vk::QueryPool>| {
            let mut counts = [[0u64; STATISTICS.len()]];
            // SAFETY: the frame ended this one query, and `counts` has room for each of its statistics.
            unsafe {
                device.raw.get_query_pool_results(
                    pool.raw,
                    0,
                    &mut counts,
                    vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
                )
            }
            .map(|()| counts[0])
        };
        let statistics = self.statistics.as_ref().map(read).transpose()?;
        Ok(Some(Timing {
            frame,
            began: began.unwrap_or(submitted),
            is_calibrated: began.is_some(),
            passes: passes.collect(),
            statistics,
        }))
    }
}

pub struct Frames {
    slots: Vec<Frame>,
    current: usize,
    /// How many frames may be submitted and not finished.
    pub in_flight: usize,
    pub wants_statistics: bool,
    submitted: u64,
    finished: Vec<Timing>,
}

impl Frames {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let slots = (0..MAX_FRAMES_IN_FLIGHT).map(|_| Frame::new(device)).collect::<Result<_>>()?;
        Ok(Self { slots, current: 0, in_flight: 2, wants_statistics: false, submitted: 0, finished: Vec::new() })
    }

    /// Waits until the next slot is free, and starts recording in it. A frame that was begun and never submitted is
    /// simply begun again.
    pub fn begin(&mut self) -> Result<&mut Frame> {
        self.finished.extend(self.slots[self.current].finish(true)?);
        let frame = &mut self.slots[self.current];
        frame.staging.reset();
        frame.retired.clear();
        frame.passes.clear();
        let is_counted = self.wants_statistics && frame.commands.device.features.pipeline_statistics_query == vk::TRUE;
        if is_counted != frame.statistics.is_some() {
            let counted = STATISTICS.iter().fold(Statistic::empty(), |all, (_, own)| all | *own);
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::PIPELINE_STATISTICS)
                .query_count(1)
                .pipeline_statistics(counted);
            frame.statistics =
                is_counted.then(|| Owned::new(&frame.commands.device, "pipeline statistics", &info)).transpose()?;
        }
        let device = &frame.commands.device.raw;
        let commands = frame.commands.raw;
        // SAFETY: the slot's fence has passed, so the device has finished with its pool and its queries.
        unsafe {
            device.reset_command_pool(frame.pool.raw, vk::CommandPoolResetFlags::empty())?;
            device.begin_command_buffer(
                commands,
                &vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT),
            )?;
            device.cmd_reset_query_pool(commands, frame.queries.raw, 0, TIMESTAMPS);
            if let Some(pool) = &frame.statistics {
                device.cmd_reset_query_pool(commands, pool.raw, 0, 1);
                device.cmd_begin_query(commands, pool.raw, 0, vk::QueryControlFlags::empty());
            }
        }
        frame.stamp();
        Ok(frame)
    }

    /// Whether [`Frames::begin`] will not wait, after waiting at most `patience` here.
    pub fn has_room(&self, patience: Duration) -> Result<bool> {
        self.slots[self.current].is_free(patience)
    }

    /// Whether every frame has finished, after waiting at most `patience` for each.
    pub fn are_finished(&self, patience: Duration) -> Result<bool> {
        self.slots.iter().try_fold(true, |all, slot| Ok(all && slot.is_free(patience)?))
    }

    /// The frame that was begun.
    pub fn current(&mut self) -> &mut Frame {
        &mut self.slots[self.current]
    }

    /// Submits the frame and returns its number. With `rendered`, it waits for its acquire and signals that semaphore.
    pub fn submit(&mut self, rendered: Option<vk::Semaphore>) -> Result<u64> {
        let frame = &mut self.slots[self.current];
        let device = &frame.commands.device;
        let buffers = [frame.commands.raw];
        let acquired = [frame.acquired.raw];
        let mut info = vk::SubmitInfo::default().command_buffers(&buffers).signal_semaphores(rendered.as_slice());
        if rendered.is_some() {
            info = info.wait_semaphores(&acquired).wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER]);
        }
        let submitted = Instant::now();
        // SAFETY: the buffer is recording, the fence is not in use, and one thread uses the queue.
        unsafe {
            frame.statistics.iter().for_each(|pool| device.raw.cmd_end_query(buffers[0], pool.raw, 0));
            device.raw.end_command_buffer(buffers[0])?;
            device.raw.reset_fences(&[frame.fence.raw])?;
            device.raw.queue_submit(device.queue, &[info], frame.fence.raw)?;
        }
        self.submitted += 1;
        frame.in_flight = Some((self.submitted, submitted));
        self.current = (self.current + 1) % self.in_flight.clamp(1, MAX_FRAMES_IN_FLIGHT);
        Ok(self.submitted)
    }

    /// The frames that have finished since the last call, oldest first. With `wait`, that is all of them.
    pub fn finished(&mut self, wait: bool) -> Result<Vec<Timing>> {
        for slot in &mut self.slots {
            self.finished.extend(slot.finish(wait)?);
        }
        self.finished.sort_by_key(|timing| timing.frame);
        Ok(std::mem::take(&mut self.finished))
    }
}
