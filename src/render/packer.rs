//! What the cache's pages should hold, worked out beside the thread that draws.
//!
//! The packer keeps a snapshot of what it last saw. For each [`Order`] it asks what differs, and packs only that, as far as
//! the order's bytes go. A page that differs and is out of view is forgotten.

use super::region::Region;
use super::sampling::Sampling;
use super::sources::{Change, Content, Source};
use crate::terrain::{Field, Grid, Raster, Rect};
use crate::view::lod::{MeshErrors, Page};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub const CONTENTS: usize = Content::ALL.len();

/// One [`Content`] of a scene.
#[derive(Clone)]
pub struct Wanted {
    pub source: Source,
    pub images: usize,
}

pub struct Order {
    pub contents: [Option<Wanted>; CONTENTS],
    /// The contents whose images are new since the last order.
    pub renewed: [bool; CONTENTS],
    /// They must fit.
    pub needed: Vec<Page>,
    pub most_bytes: usize,
}

/// Texels for one image.
pub struct Parcel {
    pub content: Content,
    pub image: usize,
    pub layer: usize,
    pub texels: Rect,
    pub words: Vec<u32>,
}

/// Where a page is, and what is known of its heights.
#[derive(Clone, Default)]
pub struct Slot {
    pub layer: usize,
    pub errors: Arc<MeshErrors>,
}

/// All that takes the cache from one state to the next.
#[derive(Default)]
pub struct Shipment {
    pub parcels: Vec<Parcel>,
    /// Every page that the cache holds afterwards.
    pub slots: FxHashMap<Page, Slot>,
    /// The order's heights, and the vertices where they differ from those of the order before.
    pub heights: Option<Field>,
    pub changes: Vec<Change>,
    /// The texels of each page whose heights are among the parcels.
    pub reshaped: Vec<(Page, Rect)>,
    /// Whether a needed page still shows something out of date.
    pub is_behind: bool,
    /// Whether any is out of date or missing.
    pub is_partial: bool,
}

impl Shipment {
    pub fn bytes(&self) -> usize {
        self.parcels.iter().map(|parcel| size_of_val(&parcel.words[..])).sum()
    }
}

#[derive(Default)]
struct Resident {
    slot: Slot,
    /// When it was last needed.
    used: u64,
    /// The texels of each content that are out of date, and since when any has been.
    stale: [Region; CONTENTS],
    stale_since: Option<u64>,
}

pub struct Packer {
    grid: Grid,
    seen: [Option<Source>; CONTENTS],
    resident: FxHashMap<Page, Resident>,
    free: Vec<usize>,
    clock: u64,
}

impl Packer {
    /// The first changes are reported from `heights`.
    pub fn new(grid: Grid, layers: usize, heights: Option<Field>) -> Self {
        let mut seen: [Option<Source>; CONTENTS] = Default::default();
        seen[Content::Heights as usize] = heights.map(Source::Heights);
        Self { grid, seen, resident: FxHashMap::default(), free: (0..layers).rev().collect(), clock: 0 }
    }

    pub fn forget(&mut self) {
        self.free.extend(self.resident.drain().map(|(_, own)| own.slot.layer));
    }

    /// Packs first the pages that have been stale longest, and then the missing ones in their order.
    pub fn pack(&mut self, order: &Order) -> Shipment {
        let _span = tracing::info_span!("pack").entered();
        let mut changes = Content::ALL.map(|content| self.look_at(content, order));
        self.outdate(&order.needed, &changes);
        let since = |page: &Page| self.resident.get(page).map_or(Some(u64::MAX), |own| own.stale_since);
        let mut due: Vec<(u64, Page)> = order.needed.iter().filter_map(|page| Some((since(page)?, *page))).collect();
        due.sort_by_key(|(since, _)| *since);

        let mut shipment = Shipment::default();
        let mut room = order.most_bytes;
        for (_, page) in due {
            let boxes = self.lacking(page);
            let Some(left) = room.checked_sub(bytes_of(&boxes, order)) else {
                shipment.is_partial = true;
                break;
            };
            room = left;
            self.pack_page(page, &boxes, &mut shipment);
        }
        if let Some(Source::Heights(heights)) = &self.seen[Content::Heights as usize] {
            shipment.heights = Some(heights.clone());
        }
        shipment.changes = std::mem::take(&mut changes[Content::Heights as usize]);
        shipment.slots = self.resident.iter().map(|(page, own)| (*page, own.slot.clone())).collect();
        shipment.is_behind = self.resident.values().any(|own| own.used == self.clock && own.stale_since.is_some());
        shipment
    }

    /// Takes a new snapshot of `content`, and returns where it differs from what the images hold.
    fn look_at(&mut self, content: Content, order: &Order) -> Vec<Change> {
        let index = content as usize;
        let new = order.contents[index].as_ref().map(|wanted| wanted.source.clone());
        let mut old = std::mem::replace(&mut self.seen[index], new);
        if order.renewed[index] && content != Content::Heights {
            old = Source::blank(content, &self.grid);
        }
        self.seen[index].as_ref().map_or(Vec::new(), |new| new.changes(old.as_ref(), self.grid.all()))
    }

    fn outdate(&mut self, needed: &[Page], changes: &[Vec<Change>; CONTENTS]) {
        self.clock += 1;
        for page in needed {
            self.resident.get_mut(page).into_iter().for_each(|own| own.used = self.clock);
        }
        self.resident.retain(|page, own| {
            let sampling = Sampling::of(*page, &self.grid);
            for (stale, changes) in own.stale.iter_mut().zip(changes) {
                for texels in sampling.texels(changes, &self.grid) {
                    if own.used != self.clock {
                        self.free.push(own.slot.layer);
                        return false;
                    }
                    stale.add(texels);
                    own.stale_since.get_or_insert(self.clock);
                }
            }
            true
        });
    }

    /// The texels of each content that `page` lacks.
    fn lacking(&self, page: Page) -> [Vec<Rect>; CONTENTS] {
        let all = Sampling::of(page, &self.grid).all();
        let known = self.resident.get(&page);
        Content::ALL.map(|content| known.map_or(vec![all], |own| own.stale[content as usize].rects(all)))
    }

    /// The page's own slot, or else a free one, or else that of the page that was needed longest ago.
    fn take_slot(&mut self, page: Page) -> Slot {
        if let Some(own) = self.resident.remove(&page) {
            return own.slot;
        }
        let layer = self.free.pop().or_else(|| {
            let oldest = *self.resident.iter().min_by_key(|(page, own)| (own.used, **page))?.0;
            self.resident.remove(&oldest).map(|own| own.slot.layer)
        });
        Slot { layer: layer.unwrap_or(0), ..Slot::default() }
    }

    fn pack_page(&mut self, page: Page, boxes: &[Vec<Rect>; CONTENTS], shipment: &mut Shipment) {
        let sampling = Sampling::of(page, &self.grid);
        let mut slot = self.take_slot(page);
        let layer = slot.layer;
        for ((content, seen), boxes) in Content::ALL.into_iter().zip(&self.seen).zip(boxes) {
            let (Some(source), Some(changed)) = (seen, boxes.iter().copied().reduce(Rect::join)) else { continue };
            let mut ship =
                |image, texels, words| shipment.parcels.push(Parcel { content, image, layer, texels, words });
            if let Source::Heights(heights) = source {
                // A coarse page's texels are far apart in memory, so they are read once for both uses.
                let reach = MeshErrors::reach(changed);
                let mut read = Raster::filled(reach.columns(), reach.rows(), 0.0);
                read.each_row(|r, out| sampling.read(heights, [reach.c0, reach.r0 + r], out));
                Arc::make_mut(&mut slot.errors).measure(changed, &read);
                for &texels in boxes {
                    let row = |r: usize| &read.row(r - reach.r0)[texels.c0 - reach.c0..][..texels.columns()];
                    let rows: Vec<&[f32]> = (texels.r0..texels.r1).map(row).collect();
                    ship(0, texels, bytemuck::cast_vec(rows.concat()));
                }
                shipment.reshaped.push((page, changed));
                continue;
            }
            // Only heights need a page's border.
            for texels in boxes.iter().map(|texels| texels.clip(sampling.inner())).filter(|texels| !texels.is_empty()) {
                for (image, words) in sampling.pack(source, &self.grid, texels).into_iter().enumerate() {
                    ship(image, texels, words);
                }
            }
        }
        self.resident.insert(page, Resident { slot, used: self.clock, ..Resident::default() });
    }
}

fn bytes_of(boxes: &[Vec<Rect>; CONTENTS], order: &Order) -> usize {
    let bytes = |content: Content| {
        let images = order.contents[content as usize].as_ref().map_or(0, |wanted| wanted.images);
        content.bytes() * images * boxes[content as usize].iter().map(Rect::area).sum::<usize>()
    };
    Content::ALL.into_iter().map(bytes).sum()
}
