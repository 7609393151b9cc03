//! The GPU's copy of the terrain: a fixed number of pages, each holding every 2ⁿth vertex of one square.
//!
//! The cache keeps a snapshot of what it last saw. Each frame it asks what differs, and sends only that. A page that
//! differs and is out of view is forgotten.

use super::sources::{Change, Content, Source};
use crate::gpu::{Bindings, Commands, Device, Frame, Image, ImageDesc, Use};
use crate::landform::rules::Places;
use crate::terrain::{Field, Grid, Rect};
use crate::view::Scene;
use crate::view::lod::Page;
use crate::view::shader_interface::{BORDER, CachedPage, GradientWork, PAGE, PAGE_SIDE, WORKGROUP_SIDE};
use anyhow::Result;
use ash::vk::{self, Format};
use glam::IVec2;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A page is worked out in bands of about this many texels, which stay in the processor's cache.
const BAND_TEXELS: usize = 4096;

/// Every `step`th vertex from `first` on, in an image of `size`. Past the terrain's edge, the edge is repeated.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub first: [isize; 2],
    pub step: usize,
    pub size: [usize; 2],
}

impl Sampling {
    fn of(page: Page, grid: &Grid) -> Self {
        let step = 1 << page.level;
        let first = [page.column, page.row];
        let size = [grid.columns - 1 - page.column, grid.rows - 1 - page.row]
            .map(|cells| cells.div_ceil(step).min(PAGE) + 1 + 2 * BORDER);
        Self { first: first.map(|first| first as isize - (BORDER * step) as isize), step, size }
    }

    pub fn all(&self) -> Rect {
        Rect::sized(self.size[0], self.size[1])
    }

    /// The texels that hold any of `changes`, as one box where that wastes little.
    pub fn texels(&self, changes: &[Change], grid: &Grid) -> Vec<Rect> {
        let texel = |axis: usize, vertex: usize| match vertex {
            0 => 0,
            _ if vertex == [grid.columns, grid.rows][axis] => usize::MAX,
            _ => ((vertex as isize - self.first[axis]).max(0) as usize).div_ceil(self.step),
        };
        let boxes = changes.iter().map(|&(rect, halo)| {
            // A coarse page's slopes read its own neighbours, which are farther off.
            let rect = rect.grown(if halo > 0 { halo.max(self.step) } else { 0 }).clip(grid.all());
            Rect { c0: texel(0, rect.c0), r0: texel(1, rect.r0), c1: texel(0, rect.c1), r1: texel(1, rect.r1) }
                .clip(self.all())
        });
        let boxes: Vec<Rect> = boxes.filter(|rect| !rect.is_empty()).collect();
        let whole = boxes.iter().copied().fold(Rect::default(), Rect::join);
        let may_overlap = changes.iter().any(|(_, halo)| *halo > 0);
        if boxes.len() > 1 && (may_overlap || whole.area() <= 2 * boxes.iter().map(Rect::area).sum::<usize>() + 256) {
            vec![whole]
        } else {
            boxes
        }
    }

    /// Sends `texels` of the heights through the staging memory, to this corner of a layer.
    pub fn upload(
        &self,
        frame: &mut Frame,
        heights: &Field,
        (image, layer): (&Image, usize),
        texels: Rect,
        [x, y]: [usize; 2],
        sent: &mut Sent,
    ) -> Result<()> {
        let (buffer, offset, out) = frame.stage::<f32>(texels.area())?;
        let vertex = |axis: usize, texel: usize| self.first[axis] + (texel * self.step) as isize;
        let rows =
            out.par_chunks_mut(texels.columns()).with_min_len(16_384_usize.div_ceil(texels.columns())).enumerate();
        rows.for_each(|(r, out)| heights.read_spaced(vertex(0, texels.c0), vertex(1, texels.r0 + r), self.step, out));
        frame.commands.upload((buffer, offset), image, layer, [x, y, texels.columns(), texels.rows()]);
        sent.bytes += 4 * texels.area();
        sent.ranges += 1;
        Ok(())
    }

    /// Works out `texels` of a page and sends them to each of `images`. Only heights need a page's border.
    fn upload_packed(
        &self,
        frame: &mut Frame,
        (source, grid): (&Source, &Grid),
        (images, layer): (&[Image], usize),
        texels: Rect,
        sent: &mut Sent,
    ) -> Result<()> {
        let texels = texels.clip(Rect { c0: BORDER, r0: BORDER, c1: self.size[0] - BORDER, r1: self.size[1] - BORDER });
        if texels.is_empty() {
            return Ok(());
        }
        let on_lattice = |axis: usize, texel: usize| texel.wrapping_add_signed(self.first[axis] / self.step as isize);
        let rows = BAND_TEXELS.div_ceil(texels.columns());
        let band = |band: usize| {
            let (r0, r1) = (texels.r0 + band * rows, texels.r1.min(texels.r0 + (band + 1) * rows));
            let rect = Rect {
                c0: on_lattice(0, texels.c0),
                r0: on_lattice(1, r0),
                c1: on_lattice(0, texels.c1),
                r1: on_lattice(1, r1),
            };
            source.pack(&Places::lattice(grid, self.step, rect))
        };
        let bands: Vec<Vec<Vec<u32>>> = (0..texels.rows().div_ceil(rows)).into_par_iter().map(band).collect();
        for (index, image) in images.iter().enumerate() {
            let (buffer, offset, out) = frame.stage::<u32>(bands.iter().map(|band| band[index].len()).sum())?;
            sent.bytes += size_of_val(out);
            sent.ranges += 1;
            out.chunks_mut(bands[0][index].len()).zip(&bands).for_each(|(out, band)| out.copy_from_slice(&band[index]));
            frame.commands.upload(
                (buffer, offset),
                image,
                layer,
                [texels.c0, texels.r0, texels.columns(), texels.rows()],
            );
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sent {
    pub bytes: usize,
    pub ranges: usize,
}

/// What a cache is made for. When this changes, so must the cache.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub grid: Grid,
    /// How many images each [`Content`] has.
    images: [usize; Content::ALL.len()],
}

impl Shape {
    pub fn of(scene: &Scene) -> Self {
        Self { grid: *scene.terrain.grid(), images: Content::ALL.map(|content| content.images(scene)) }
    }

    /// How many pages the terrain has at every level together.
    pub fn pages(&self) -> usize {
        let at =
            |level: u32| (self.grid.columns - 1).div_ceil(PAGE << level) * (self.grid.rows - 1).div_ceil(PAGE << level);
        (0..).map(at).take_while(|count| *count > 1).sum::<usize>() + 1
    }
}

/// The pages of one [`Content`].
struct Pages {
    content: Content,
    images: Vec<Image>,
    /// What it last saw.
    seen: Option<Source>,
}

pub struct Cache {
    pub shape: Shape,
    /// Only those that the scene needs. The heights come first.
    pages: Vec<Pages>,
    /// One texel, to bind in place of the others.
    blank: Image,
    pub gradients: Image,
    /// Each page's layer, and when it was last needed.
    resident: HashMap<Page, (usize, u64)>,
    free: Vec<usize>,
    clock: u64,
    /// The pages and texels whose gradients are out of date.
    stale: Vec<(Page, Rect)>,
}

impl Cache {
    /// `heights` are those that the cache before it last saw.
    pub fn new(
        device: &Arc<Device>,
        commands: &Commands,
        shape: Shape,
        layers: usize,
        heights: Option<Source>,
    ) -> Result<Self> {
        let desc = |purpose, format| ImageDesc { layers, ..ImageDesc::sampled(purpose, format, [PAGE_SIDE; 2]) };
        let mut pages = Vec::new();
        for (content, count) in Content::ALL.into_iter().zip(shape.images).filter(|(_, count)| *count > 0) {
            let images = (0..count).map(|_| Image::new(device, desc(content.purpose(), content.format())));
            pages.push(Pages { content, images: images.collect::<Result<_>>()?, seen: None });
        }
        pages[0].seen = heights;
        let blank = Image::new(device, ImageDesc::sampled("blank page", Format::R8G8B8A8_UNORM, [1; 2]))?;
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE;
        let gradients = Image::new(device, ImageDesc { usage, ..desc("gradient pages", Format::R16G16B16A16_SFLOAT) })?;
        commands.prepare(&gradients, Use::Compute);
        Ok(Self {
            shape,
            pages,
            blank,
            gradients,
            resident: HashMap::new(),
            free: (0..layers).rev().collect(),
            clock: 0,
            stale: Vec::new(),
        })
    }

    /// The heights that it last saw, for a cache that replaces it to report changes from.
    pub fn into_heights(mut self) -> Option<Source> {
        self.pages[0].seen.take()
    }

    pub fn image(&self, content: Content, index: usize) -> &Image {
        let pages = self.pages.iter().find(|pages| pages.content == content);
        pages.and_then(|pages| pages.images.get(index)).unwrap_or(&self.blank)
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.pages.iter().flat_map(|pages| &pages.images).chain([&self.blank])
    }

    pub fn capacity(&self) -> usize {
        self.gradients.desc.layers
    }

    /// `page` as the shaders know it.
    pub fn locate(&self, page: Page) -> CachedPage {
        CachedPage {
            first_vertex: IVec2::new(page.column as i32, page.row as i32),
            level: page.level as i32,
            layer: self.resident.get(&page).map_or(0, |(layer, _)| *layer as i32),
        }
    }

    pub fn forget(&mut self) {
        self.free.extend(self.resident.drain().map(|(_, (layer, _))| layer));
    }

    /// Makes `needed`, which must fit, resident and up to date. Returns the vertices whose heights had changed.
    pub fn refresh(
        &mut self,
        frame: &mut Frame,
        scene: &Scene,
        needed: &BTreeSet<Page>,
        sent: &mut Sent,
    ) -> Result<Vec<Change>> {
        let grid = &self.shape.grid;
        let sources: Vec<Source> = self.pages.iter().map(|pages| Source::new(pages.content, scene)).collect();
        let mut changes: Vec<Vec<Change>> = sources
            .iter()
            .zip(&self.pages)
            .map(|(source, pages)| source.changes(pages.seen.as_ref(), grid.all()))
            .collect();
        self.clock += 1;
        self.resident.retain(|page, (layer, used)| {
            if needed.contains(page) {
                *used = self.clock;
            }
            let keep = *used == self.clock
                || changes
                    .iter()
                    .all(|changes| changes.is_empty() || Sampling::of(*page, grid).texels(changes, grid).is_empty());
            if !keep {
                self.free.push(*layer);
            }
            keep
        });
        for &page in needed {
            let sampling = Sampling::of(page, grid);
            let known = self.resident.get(&page).map(|(layer, _)| *layer);
            let layer = known.or_else(|| self.free.pop()).or_else(|| {
                let oldest = *self.resident.iter().min_by_key(|(_, (_, used))| *used)?.0;
                self.resident.remove(&oldest).map(|(layer, _)| layer)
            });
            let layer = layer.unwrap_or(0);
            self.resident.insert(page, (layer, self.clock));
            for ((source, changes), Pages { images, .. }) in sources.iter().zip(&changes).zip(&self.pages) {
                let boxes = if known.is_some() { sampling.texels(changes, grid) } else { vec![sampling.all()] };
                if let Source::Heights(heights) = source {
                    boxes.iter().try_for_each(|texels| {
                        sampling.upload(frame, heights, (&images[0], layer), *texels, [texels.c0, texels.r0], sent)
                    })?;
                    self.stale.extend(boxes.into_iter().reduce(Rect::join).map(|texels| (page, texels)));
                } else {
                    boxes.into_iter().try_for_each(|texels| {
                        sampling.upload_packed(frame, (source, grid), (images, layer), texels, sent)
                    })?;
                }
            }
        }
        self.pages.iter_mut().zip(sources).for_each(|(pages, source)| pages.seen = Some(source));
        Ok(changes.swap_remove(0))
    }

    pub fn has_stale_gradients(&self) -> bool {
        !self.stale.is_empty()
    }

    /// Dispatches the bound gradient shader over what [`Cache::refresh`] changed.
    pub fn derive_gradients(&mut self, commands: &Commands, bindings: &Bindings) {
        for (page, texels) in std::mem::take(&mut self.stale) {
            let [columns, rows] = Sampling::of(page, &self.shape.grid).size;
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
