//! Sending a lattice of the terrain's vertices to an image.

use super::sources::{Change, Source};
use crate::gpu::{Frame, Image};
use crate::landform::rules::Places;
use crate::terrain::{Field, Grid, Rect};
use crate::view::lod::Page;
use crate::view::shader_interface::{BORDER, PAGE};
use anyhow::Result;
use rayon::prelude::*;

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
    pub fn of(page: Page, grid: &Grid) -> Self {
        let step = 1 << page.level;
        let first = [page.column, page.row];
        let size = [grid.columns - 1 - page.column, grid.rows - 1 - page.row]
            .map(|cells| cells.div_ceil(step).min(PAGE) + 1 + 2 * BORDER);
        Self { first: first.map(|first| first as isize - (BORDER * step) as isize), step, size }
    }

    pub fn all(&self) -> Rect {
        Rect::sized(self.size[0], self.size[1])
    }

    /// The texels that hold each of `changes`.
    pub fn texels(&self, changes: &[Change], grid: &Grid) -> impl Iterator<Item = Rect> {
        let texel = move |axis: usize, vertex: usize| match vertex {
            0 => 0,
            _ if vertex == [grid.columns, grid.rows][axis] => usize::MAX,
            _ => ((vertex as isize - self.first[axis]).max(0) as usize).div_ceil(self.step),
        };
        let boxes = changes.iter().map(move |&(rect, halo)| {
            // A coarse page's slopes read its own neighbours, which are farther off.
            let rect = rect.grown(if halo > 0 { halo.max(self.step) } else { 0 }).clip(grid.all());
            Rect { c0: texel(0, rect.c0), r0: texel(1, rect.r0), c1: texel(0, rect.c1), r1: texel(1, rect.r1) }
                .clip(self.all())
        });
        boxes.filter(|rect| !rect.is_empty())
    }

    /// The heights of a row of texels, from this column on.
    pub fn read(&self, heights: &Field, [column, row]: [usize; 2], out: &mut [f32]) {
        let vertex = |axis: usize, texel: usize| self.first[axis] + (texel * self.step) as isize;
        heights.read_spaced(vertex(0, column), vertex(1, row), self.step, out);
    }

    /// Sends the heights that `read` gives for `texels` through the staging memory, to this corner of a layer.
    pub fn upload(
        frame: &mut Frame,
        read: impl Fn([usize; 2], &mut [f32]) + Sync,
        (image, layer): (&Image, usize),
        texels: Rect,
        [x, y]: [usize; 2],
        sent: &mut Sent,
    ) -> Result<()> {
        let (buffer, offset, out) = frame.stage::<f32>(texels.area())?;
        let rows =
            out.par_chunks_mut(texels.columns()).with_min_len(16_384_usize.div_ceil(texels.columns())).enumerate();
        rows.for_each(|(r, out)| read([texels.c0, texels.r0 + r], out));
        frame.commands.upload((buffer, offset), image, layer, [x, y, texels.columns(), texels.rows()]);
        sent.bytes += 4 * texels.area();
        sent.ranges += 1;
        Ok(())
    }

    /// Works out `texels` of a page and sends them to each of `images`. Only heights need a page's border.
    pub fn upload_packed(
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
    /// Of the terrain, and the copies that they took.
    pub bytes: usize,
    pub ranges: usize,
    /// Of plants and textures.
    pub other_bytes: usize,
}

impl Sent {
    pub fn is_nothing(&self) -> bool {
        self.bytes + self.other_bytes == 0
    }
}
