//! The GPU's copy of the terrain: a fixed number of pages, each holding every 2ⁿth vertex of one square.
//!
//! A [`Packer`] works out what the pages lack, on other threads. A frame waits a moment for that, and otherwise draws the
//! pages as they were.

use super::FrameBudget;
use super::packer::{CONTENTS, Order, Packer, Shipment, Slot, Wanted};
use super::sampling::{Sampling, Sent};
use super::sources::{Change, Content, Source};
use crate::base::Workers;
use crate::gpu::{Bindings, Commands, Frame, Image, ImageDesc, Use};
use crate::terrain::{Field, Grid, Rect};
use crate::view::Scene;
use crate::view::lod::{MeshErrors, Page};
use crate::view::shader_interface::{BORDER, CachedPage, GradientWork, PAGE_SIDE, WORKGROUP_SIDE};
use anyhow::{Result, bail};
use ash::vk::{self, Format};
use glam::IVec2;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

static PACKERS: Workers = Workers::new("pages");

pub struct Cache {
    pub grid: Grid,
    /// For each [`Content`]. One that the scene does not need has none.
    images: [Vec<Image>; CONTENTS],
    /// Those that have been replaced since the last order.
    renewed: [bool; CONTENTS],
    /// One texel, to bind in place of the images that there are not.
    blank: Image,
    pub gradients: Image,
    /// The pages and texels whose gradients are out of date.
    stale: Vec<(Page, Rect)>,
    /// The last order, and what has come of it: it is being packed, waits for a frame with room, or has been sent.
    ordered: Option<Arc<Order>>,
    packing: Option<Receiver<(Packer, Shipment)>>,
    packed: Option<Shipment>,
    /// It is away while it packs.
    packer: Option<Packer>,
    /// What the last shipment that was sent said.
    slots: FxHashMap<Page, Slot>,
    heights: Option<Field>,
    is_behind: bool,
    is_partial: bool,
}

impl Cache {
    /// `heights` are those that the cache before it last showed.
    pub fn new(commands: &Commands, grid: Grid, layers: usize, heights: Option<Field>) -> Result<Self> {
        let blank = Image::new(&commands.device, ImageDesc::sampled("blank page", Format::R8G8B8A8_UNORM, [1; 2]))?;
        let desc = ImageDesc {
            layers,
            usage: vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE,
            ..ImageDesc::sampled("gradient pages", Format::R16G16B16A16_SFLOAT, [PAGE_SIDE; 2])
        };
        let gradients = Image::new(&commands.device, desc)?;
        commands.prepare(&gradients, Use::Compute);
        Ok(Self {
            grid,
            images: Default::default(),
            renewed: Default::default(),
            blank,
            gradients,
            stale: Vec::new(),
            ordered: None,
            packing: None,
            packed: None,
            packer: Some(Packer::new(grid, layers, heights.clone())),
            slots: FxHashMap::default(),
            heights,
            is_behind: false,
            is_partial: true,
        })
    }

    /// Gives each content the images that `scene` needs, and leaves the others alone. Returns whether any changed.
    pub fn fit(&mut self, frame: &mut Frame, scene: &Scene) -> Result<bool> {
        let layers = self.capacity();
        let mut has_changed = false;
        for (content, images) in Content::ALL.into_iter().zip(&mut self.images) {
            let count = content.images(scene);
            // Marks cost nothing to keep, and an undo of the first is often followed by another.
            if count == images.len() || (content == Content::Marks && count == 0) {
                continue;
            }
            let desc = ImageDesc { layers, ..ImageDesc::sampled(content.purpose(), content.format(), [PAGE_SIDE; 2]) };
            let new = (0..count).map(|_| Image::new(&frame.commands.device, desc)).collect::<Result<_>>()?;
            frame.retire(std::mem::replace(images, new));
            if self.ordered.is_some() {
                images.iter().for_each(|image| frame.commands.fill(image, content.blank()));
                self.is_behind |= count > 0;
            }
            self.renewed[content as usize] = true;
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Those that the changes it has reported lead up to.
    pub fn heights(&self) -> Option<&Field> {
        self.heights.as_ref()
    }

    pub fn image(&self, content: Content, index: usize) -> &Image {
        self.images[content as usize].get(index).unwrap_or(&self.blank)
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().flatten().chain([&self.blank])
    }

    pub fn capacity(&self) -> usize {
        self.gradients.desc.layers
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn errors(&self, page: Page) -> Option<&MeshErrors> {
        self.slots.get(&page).map(|slot| &*slot.errors)
    }

    /// Whether the pages in view show parts of two states of the terrain.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Whether it holds all that was last asked of it.
    pub fn is_complete(&self) -> bool {
        !self.is_partial && !self.is_awaiting()
    }

    fn is_awaiting(&self) -> bool {
        self.packing.is_some() || self.packed.is_some()
    }

    /// `page` as the shaders know it.
    pub fn locate(&self, page: Page) -> CachedPage {
        CachedPage {
            first_vertex: IVec2::new(page.column as i32, page.row as i32),
            level: page.level as i32,
            layer: self.slots.get(&page).map_or(0, |slot| slot.layer as i32),
        }
    }

    /// Brings `needed`, which must fit, as near up to date as the `budget` allows. Returns the vertices whose heights changed.
    pub fn refresh(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        needed: &[Page],
        budget: FrameBudget,
        sent: &mut Sent,
    ) -> Result<Vec<Change>> {
        let start = Instant::now();
        let mut changes = self.unload(frame, budget.packing, budget.bytes, sent)?;
        if !self.is_awaiting() {
            self.order(scene, needed, budget.bytes);
            changes.extend(self.unload(frame, budget.packing.saturating_sub(start.elapsed()), budget.bytes, sent)?);
        }
        Ok(changes)
    }

    /// Sets the packer to work, unless there is nothing new to ask for.
    fn order(&mut self, scene: &Scene, needed: &[Page], most_bytes: usize) {
        let wanted = |content: Content| {
            let images = self.images[content as usize].len();
            (images > 0).then(|| Wanted { source: Source::new(content, scene), images })
        };
        let contents = Content::ALL.map(wanted);
        let is_same = |last: &Order| {
            let mut pairs = contents.iter().flatten().zip(last.contents.iter().flatten());
            pairs.all(|(new, old)| new.source.is(&old.source))
        };
        let sends_all = scene.view.upload_all || scene.view.force_passes;
        let is_served = !self.is_partial
            && !self.renewed.contains(&true)
            && self.ordered.as_deref().is_some_and(|last| last.needed == needed && is_same(last));
        if is_served && !sends_all {
            return;
        }
        let Some(mut packer) = self.packer.take() else { return };
        if sends_all {
            packer.forget();
        }
        let renewed = std::mem::take(&mut self.renewed);
        let order = Arc::new(Order { contents, renewed, needed: needed.to_vec(), most_bytes });
        // The packer lets go of the last snapshot after this does, so a large one is freed on its thread.
        self.ordered = Some(order.clone());
        let (sender, receiver) = mpsc::channel();
        self.packing = Some(receiver);
        PACKERS.spawn(move || {
            let shipment = packer.pack(&order);
            sender.send((packer, shipment)).ok();
        });
    }

    /// Sends what has been packed, if it comes within `patience` and leaves `sent` within `most_bytes`.
    fn unload(
        &mut self,
        frame: &mut Frame,
        patience: Duration,
        most_bytes: usize,
        sent: &mut Sent,
    ) -> Result<Vec<Change>> {
        match self.packing.as_ref().map(|packing| packing.recv_timeout(patience)) {
            Some(Ok((packer, shipment))) => {
                self.packing = None;
                self.packer = Some(packer);
                self.packed = Some(shipment);
            }
            Some(Err(RecvTimeoutError::Disconnected)) => bail!("the terrain's pages could not be packed"),
            Some(Err(RecvTimeoutError::Timeout)) | None => {}
        }
        let Some(shipment) = self.packed.take_if(|shipment| sent.bytes + shipment.bytes() <= most_bytes) else {
            return Ok(Vec::new());
        };
        if sent.ranges > 0 {
            // The frame's first shipment may have written the same texels.
            frame.commands.barrier(&[Use::CopyTo], &[Use::CopyTo]);
        }
        for parcel in shipment.parcels.iter().filter(|parcel| !self.renewed[parcel.content as usize]) {
            let (buffer, offset, out) = frame.stage(parcel.words.len())?;
            out.copy_from_slice(&parcel.words);
            sent.bytes += size_of_val(out);
            sent.ranges += 1;
            let area = [parcel.texels.c0, parcel.texels.r0, parcel.texels.columns(), parcel.texels.rows()];
            frame.commands.upload((buffer, offset), self.image(parcel.content, parcel.image), parcel.layer, area);
        }
        self.stale.extend(shipment.reshaped);
        self.slots = shipment.slots;
        self.heights = shipment.heights;
        self.is_behind = shipment.is_behind || self.renewed.contains(&true);
        self.is_partial = shipment.is_partial;
        Ok(shipment.changes)
    }

    pub fn has_stale_gradients(&self) -> bool {
        !self.stale.is_empty()
    }

    /// Dispatches the bound gradient shader over what [`Cache::refresh`] changed.
    pub fn derive_gradients(&mut self, commands: &Commands, bindings: &Bindings) {
        for (page, texels) in std::mem::take(&mut self.stale) {
            if !self.slots.contains_key(&page) {
                continue;
            }
            // A coarse gradient reads three texels away.
            let own = texels.grown(3).clip(Sampling::of(page, &self.grid).inner());
            let cell = |column: usize, row: usize| IVec2::new((column - BORDER) as i32, (row - BORDER) as i32);
            let work = GradientWork {
                first_cell: cell(own.c0, own.r0),
                last_cell: cell(own.c1 - 1, own.r1 - 1),
                page: self.locate(page),
            };
            commands.push(bindings, &work);
            commands.dispatch([own.columns(), own.rows()], WORKGROUP_SIDE);
        }
    }
}
