//! The GPU's copy of the terrain: a fixed number of pages, each holding every 2ⁿth vertex of one square.
//!
//! The cache keeps a snapshot of what it last saw. Each frame it asks what differs, and sends only that. A page that
//! differs and is out of view is forgotten.

use super::sources::{Sources, has_marks, has_paint};
use crate::gpu::{Bindings, Commands, Device, Frame, Image, ImageDesc, Use};
use crate::terrain::{Grid, Rect};
use crate::view::Scene;
use crate::view::lod::Page;
use crate::view::shader_interface::{BORDER, CachedPage, GradientWork, PAGE, PAGE_SIDE, WORKGROUP_SIDE};
use anyhow::Result;
use ash::vk::{self, Format};
use glam::IVec2;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// The cache's images, in the order of every array that has an item for each.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Heights,
    Marks,
    /// Of the first four materials.
    PaintLow,
    PaintHigh,
}

impl Content {
    const ALL: [Self; 4] = [Self::Heights, Self::Marks, Self::PaintLow, Self::PaintHigh];
}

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
    pub fn texels(&self, changes: &[Rect], grid: &Grid) -> Vec<Rect> {
        let texel = |axis: usize, vertex: usize| match vertex {
            0 => 0,
            _ if vertex == [grid.columns, grid.rows][axis] => usize::MAX,
            _ => ((vertex as isize - self.first[axis]).max(0) as usize).div_ceil(self.step),
        };
        let boxes = changes.iter().map(|rect| {
            Rect { c0: texel(0, rect.c0), r0: texel(1, rect.r0), c1: texel(0, rect.c1), r1: texel(1, rect.r1) }
                .clip(self.all())
        });
        let boxes: Vec<Rect> = boxes.filter(|rect| !rect.is_empty()).collect();
        let whole = boxes.iter().copied().fold(Rect::default(), Rect::join);
        if boxes.len() > 1 && whole.area() <= 2 * boxes.iter().map(Rect::area).sum::<usize>() + 256 {
            vec![whole]
        } else {
            boxes
        }
    }

    /// Sends `texels` through the staging memory.
    pub fn upload(
        &self,
        frame: &mut Frame,
        sources: &Sources,
        (image, layer): (&Image, usize),
        texels: Rect,
        sent: &mut Sent,
    ) -> Result<()> {
        let (buffer, offset, out) = frame.stage::<u32>(texels.area())?;
        let vertex = |axis: usize, texel: usize| self.first[axis] + (texel * self.step) as isize;
        let rows =
            out.par_chunks_mut(texels.columns()).with_min_len(16_384_usize.div_ceil(texels.columns())).enumerate();
        rows.for_each(|(r, out)| sources.pack(vertex(0, texels.c0), vertex(1, texels.r0 + r), self.step, out));
        frame.commands.upload((buffer, offset), image, layer, [texels.c0, texels.r0, texels.columns(), texels.rows()]);
        sent.bytes += 4 * texels.area();
        sent.ranges += 1;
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
    marks: bool,
    paint_low: bool,
    paint_high: bool,
}

impl Shape {
    pub fn of(scene: &Scene) -> Self {
        let painted = has_paint(scene.terrain);
        Self {
            grid: *scene.terrain.grid(),
            marks: has_marks(scene.terrain),
            paint_low: painted,
            paint_high: painted && scene.look.materials.len() > 4,
        }
    }

    fn has(&self, content: Content) -> bool {
        match content {
            Content::Heights => true,
            Content::Marks => self.marks,
            Content::PaintLow => self.paint_low,
            Content::PaintHigh => self.paint_high,
        }
    }

    /// How many pages the terrain has at every level together.
    pub fn pages(&self) -> usize {
        let at =
            |level: u32| (self.grid.columns - 1).div_ceil(PAGE << level) * (self.grid.rows - 1).div_ceil(PAGE << level);
        (0..).map(at).take_while(|count| *count > 1).sum::<usize>() + 1
    }
}

pub struct Cache {
    pub shape: Shape,
    /// Heights, marks and the two of paint, with what each last saw. One that is not needed is a single texel.
    pub images: [Image; 4],
    pub gradients: Image,
    seen: [Sources; 4],
    /// Each page's layer, and when it was last needed.
    resident: HashMap<Page, (usize, u64)>,
    free: Vec<usize>,
    clock: u64,
    /// The pages and texels whose gradients are out of date.
    stale: Vec<(Page, Rect)>,
}

impl Cache {
    /// `seen` is what the cache before it last saw, or nothing.
    pub fn new(
        device: &Arc<Device>,
        commands: &Commands,
        shape: Shape,
        layers: usize,
        seen: [Sources; 4],
    ) -> Result<Self> {
        let pages = |purpose, format| ImageDesc { layers, ..ImageDesc::sampled(purpose, format, [PAGE_SIDE; 2]) };
        let extra = |content: Content, purpose| match shape.has(content) {
            true => Image::new(device, pages(purpose, Format::R8G8B8A8_UNORM)),
            false => Image::new(device, ImageDesc::sampled(purpose, Format::R8G8B8A8_UNORM, [1; 2])),
        };
        let images = [
            Image::new(device, pages("height pages", Format::R32_SFLOAT))?,
            extra(Content::Marks, "mark pages")?,
            extra(Content::PaintLow, "paint pages")?,
            extra(Content::PaintHigh, "paint pages")?,
        ];
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE;
        let gradients =
            Image::new(device, ImageDesc { usage, ..pages("gradient pages", Format::R16G16B16A16_SFLOAT) })?;
        commands.prepare(&gradients, Use::Compute);
        Ok(Self {
            shape,
            images,
            gradients,
            seen,
            resident: HashMap::new(),
            free: (0..layers).rev().collect(),
            clock: 0,
            stale: Vec::new(),
        })
    }

    /// What it last saw, for a cache that replaces it to report changes from.
    pub fn into_seen(self) -> [Sources; 4] {
        self.seen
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
    ) -> Result<Vec<Rect>> {
        let terrain = scene.terrain;
        let grid = &self.shape.grid;
        let sources = [
            Sources::heights(terrain),
            Sources::marks(terrain),
            Sources::paint(terrain, scene.look, 0),
            Sources::paint(terrain, scene.look, 4),
        ];
        let kinds =
            || Content::ALL.into_iter().filter(|&content| self.shape.has(content)).map(|content| content as usize);
        let changes: [Vec<Rect>; 4] = std::array::from_fn(|kind| sources[kind].changes(&self.seen[kind], grid.all()));
        self.clock += 1;
        self.resident.retain(|page, (layer, used)| {
            if needed.contains(page) {
                *used = self.clock;
            }
            let keep = *used == self.clock
                || kinds().all(|kind| {
                    changes[kind].is_empty() || Sampling::of(*page, grid).texels(&changes[kind], grid).is_empty()
                });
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
            for kind in kinds() {
                let boxes = if known.is_some() { sampling.texels(&changes[kind], grid) } else { vec![sampling.all()] };
                boxes.iter().try_for_each(|texels| {
                    sampling.upload(frame, &sources[kind], (&self.images[kind], layer), *texels, sent)
                })?;
                if kind == Content::Heights as usize
                    && let Some(texels) = boxes.into_iter().reduce(Rect::join)
                {
                    self.stale.push((page, texels));
                }
            }
        }
        self.seen = sources;
        let [heights, ..] = changes;
        Ok(heights)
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
