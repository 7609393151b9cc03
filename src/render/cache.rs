//! The GPU's copy of the terrain: a fixed number of pages, each holding every 2ⁿth vertex of one square.
//!
//! The cache keeps a snapshot of what it last saw. Each frame it asks what differs, and sends only that, as far as the
//! frame's budget goes. A page that differs and is out of view is forgotten.

use super::region::Region;
use super::sampling::{Sampling, Sent};
use super::sources::{Change, Content, Source};
use crate::gpu::{Bindings, Commands, Frame, Image, ImageDesc, Use};
use crate::terrain::{Grid, Raster, Rect};
use crate::view::Scene;
use crate::view::lod::{MeshErrors, Page};
use crate::view::shader_interface::{BORDER, CachedPage, GradientWork, PAGE_SIDE, WORKGROUP_SIDE};
use anyhow::Result;
use ash::vk::{self, Format};
use glam::IVec2;
use rustc_hash::FxHashMap;

const CONTENTS: usize = Content::ALL.len();

/// The pages of one [`Content`]. It has no images while the scene needs none.
#[derive(Default)]
struct Pages {
    images: Vec<Image>,
    /// What it last saw.
    seen: Option<Source>,
}

#[derive(Default)]
struct Resident {
    layer: usize,
    /// When it was last needed.
    used: u64,
    /// The texels of each content that are out of date, and since when any has been.
    stale: [Region; CONTENTS],
    stale_since: Option<u64>,
    errors: MeshErrors,
}

pub struct Cache {
    pub grid: Grid,
    pages: [Pages; CONTENTS],
    /// One texel, to bind in place of the images that there are not.
    blank: Image,
    pub gradients: Image,
    resident: FxHashMap<Page, Resident>,
    free: Vec<usize>,
    clock: u64,
    /// The pages and texels whose gradients are out of date.
    stale: Vec<(Page, Rect)>,
}

impl Cache {
    /// `heights` are those that the cache before it last saw.
    pub fn new(commands: &Commands, grid: Grid, layers: usize, heights: Option<Source>) -> Result<Self> {
        let blank = Image::new(&commands.device, ImageDesc::sampled("blank page", Format::R8G8B8A8_UNORM, [1; 2]))?;
        let desc =
            ImageDesc { layers, ..ImageDesc::sampled("gradient pages", Format::R16G16B16A16_SFLOAT, [PAGE_SIDE; 2]) };
        let gradients = Image::new(
            &commands.device,
            ImageDesc { usage: vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE, ..desc },
        )?;
        commands.prepare(&gradients, Use::Compute);
        let mut pages: [Pages; CONTENTS] = Default::default();
        pages[Content::Heights as usize].seen = heights;
        Ok(Self {
            grid,
            pages,
            blank,
            gradients,
            resident: FxHashMap::default(),
            free: (0..layers).rev().collect(),
            clock: 0,
            stale: Vec::new(),
        })
    }

    /// Gives each content the images that `scene` needs, and leaves the others alone. Returns whether any changed.
    pub fn fit(&mut self, frame: &mut Frame, scene: &Scene) -> Result<bool> {
        let (layers, mut has_changed) = (self.capacity(), false);
        for (content, pages) in Content::ALL.into_iter().zip(&mut self.pages) {
            let count = content.images(scene);
            // Marks cost nothing to keep, and an undo of the first is often followed by another.
            if count == pages.images.len() || (content == Content::Marks && count == 0) {
                continue;
            }
            let (value, seen) = Source::blank(content, &self.grid);
            let desc = ImageDesc { layers, ..ImageDesc::sampled(content.purpose(), content.format(), [PAGE_SIDE; 2]) };
            let images = (0..count).map(|_| Image::new(&frame.commands.device, desc)).collect::<Result<_>>()?;
            frame.retire(std::mem::replace(&mut pages.images, images));
            if !self.resident.is_empty() {
                pages.images.iter().for_each(|image| frame.commands.fill(image, value));
            }
            if content != Content::Heights {
                pages.seen = seen;
            }
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// The heights that it last saw, for a cache that replaces it to report changes from.
    pub fn take_heights(&mut self) -> Option<Source> {
        self.pages[Content::Heights as usize].seen.take()
    }

    pub fn image(&self, content: Content, index: usize) -> &Image {
        self.pages[content as usize].images.get(index).unwrap_or(&self.blank)
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.pages.iter().flat_map(|pages| &pages.images).chain([&self.blank])
    }

    pub fn capacity(&self) -> usize {
        self.gradients.desc.layers
    }

    pub fn holds(&self, page: Page) -> bool {
        self.resident.contains_key(&page)
    }

    pub fn errors(&self, page: Page) -> Option<&MeshErrors> {
        self.resident.get(&page).map(|own| &own.errors)
    }

    /// Whether a page that was last needed still shows something out of date.
    pub fn is_behind(&self) -> bool {
        self.resident.values().any(|own| own.used == self.clock && own.stale_since.is_some())
    }

    /// `page` as the shaders know it.
    pub fn locate(&self, page: Page) -> CachedPage {
        CachedPage {
            first_vertex: IVec2::new(page.column as i32, page.row as i32),
            level: page.level as i32,
            layer: self.resident.get(&page).map_or(0, |own| own.layer as i32),
        }
    }

    pub fn forget(&mut self) {
        self.free.extend(self.resident.drain().map(|(_, own)| own.layer));
    }

    /// Brings `needed`, which must fit, up to date until `sent` would pass `most_bytes`: first the pages that have been
    /// stale longest, and then the missing ones in their order. Returns the vertices whose heights had changed.
    pub fn refresh(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        needed: &[Page],
        most_bytes: usize,
        sent: &mut Sent,
    ) -> Result<Vec<Change>> {
        let mut changes = Content::ALL.map(|content| {
            let pages = &mut self.pages[content as usize];
            let source = (!pages.images.is_empty()).then(|| Source::new(content, scene));
            let old = std::mem::replace(&mut pages.seen, source);
            pages.seen.as_ref().map_or(Vec::new(), |new| new.changes(old.as_ref(), self.grid.all()))
        });
        self.outdate(needed, &changes);
        let mut due: Vec<(u64, Page)> = needed
            .iter()
            .filter_map(|page| Some((self.resident.get(page).map_or(Some(u64::MAX), |own| own.stale_since)?, *page)))
            .collect();
        due.sort_by_key(|(since, _)| *since);
        for (_, page) in due {
            if !self.send(frame, page, most_bytes, sent)? {
                break;
            }
        }
        Ok(std::mem::take(&mut changes[Content::Heights as usize]))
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
                        self.free.push(own.layer);
                        return false;
                    }
                    stale.add(texels);
                    own.stale_since.get_or_insert(self.clock);
                }
            }
            true
        });
    }

    /// Sends all that `page` lacks, or if that is too much nothing. Returns which.
    fn send(&mut self, frame: &mut Frame, page: Page, most_bytes: usize, sent: &mut Sent) -> Result<bool> {
        let (sampling, known) = (Sampling::of(page, &self.grid), self.resident.get(&page));
        let boxes = Content::ALL
            .map(|content| known.map_or(vec![sampling.all()], |own| own.stale[content as usize].rects(sampling.all())));
        let bytes = |content: Content| {
            content.bytes()
                * self.pages[content as usize].images.len()
                * boxes[content as usize].iter().map(Rect::area).sum::<usize>()
        };
        if sent.bytes + Content::ALL.into_iter().map(bytes).sum::<usize>() > most_bytes {
            return Ok(false);
        }
        let layer = known.map(|own| own.layer).or_else(|| self.free.pop()).or_else(|| {
            let oldest = *self.resident.iter().min_by_key(|(page, own)| (own.used, **page))?.0;
            self.resident.remove(&oldest).map(|own| own.layer)
        });
        let layer = layer.unwrap_or(0);
        let own = self.resident.entry(page).or_default();
        *own = Resident {
            layer,
            used: self.clock,
            stale: Default::default(),
            stale_since: None,
            errors: std::mem::take(&mut own.errors),
        };
        for (Pages { images, seen }, boxes) in self.pages.iter().zip(&boxes) {
            match (seen, boxes.iter().copied().reduce(Rect::join)) {
                (Some(Source::Heights(heights)), Some(changed)) => {
                    // A coarse page's texels are far apart in memory, so they are read once for both uses.
                    let reach = MeshErrors::reach(changed);
                    let mut read = Raster::filled(reach.columns(), reach.rows(), 0.0);
                    read.each_row(|r, out| sampling.read(heights, [reach.c0, reach.r0 + r], out));
                    own.errors.measure(changed, &read);
                    let copy = |[c, r]: [usize; 2], out: &mut [f32]| {
                        out.copy_from_slice(&read.row(r - reach.r0)[c - reach.c0..][..out.len()])
                    };
                    for &texels in boxes {
                        Sampling::upload(frame, copy, (&images[0], layer), texels, [texels.c0, texels.r0], sent)?;
                    }
                    self.stale.push((page, changed));
                }
                (Some(source), _) => {
                    for &texels in boxes {
                        sampling.upload_packed(frame, (source, &self.grid), (images, layer), texels, sent)?;
                    }
                }
                (None, _) => {}
            }
        }
        Ok(true)
    }

    pub fn has_stale_gradients(&self) -> bool {
        !self.stale.is_empty()
    }

    /// Dispatches the bound gradient shader over what [`Cache::refresh`] changed.
    pub fn derive_gradients(&mut self, commands: &Commands, bindings: &Bindings) {
        for (page, texels) in std::mem::take(&mut self.stale) {
            let [columns, rows] = Sampling::of(page, &self.grid).size;
            // A coarse gradient reads three texels away.
            let own = texels.grown(3).clip(Rect { c0: BORDER, r0: BORDER, c1: columns - BORDER, r1: rows - BORDER });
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
