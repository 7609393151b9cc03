//! A lattice of the terrain's vertices, as the texels of an image.

use super::sources::{Change, Source};
use crate::landform::rules::Places;
use crate::terrain::{Field, Grid, Rect};
use crate::view::lod::Page;
use crate::view::shader_interface::{BORDER, PAGE};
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

    /// A page's texels without its border.
    pub fn inner(&self) -> Rect {
        Rect { c0: BORDER, r0: BORDER, c1: self.size[0] - BORDER, r1: self.size[1] - BORDER }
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

    /// The words of each of `source`'s images at `texels`, which must be [`Sampling::inner`] ones.
    pub fn pack(&self, source: &Source, grid: &Grid, texels: Rect) -> Vec<Vec<u32>> {
        let on_lattice = |axis: usize, texel: usize| texel.wrapping_add_signed(self.first[axis] / self.step as isize);
        let rows = BAND_TEXELS.div_ceil(texels.columns());
        let band = |band: usize| {
            let r0 = texels.r0 + band * rows;
            let r1 = texels.r1.min(r0 + rows);
            let rect = Rect {
                c0: on_lattice(0, texels.c0),
                r0: on_lattice(1, r0),
                c1: on_lattice(0, texels.c1),
                r1: on_lattice(1, r1),
            };
            source.pack(&Places::lattice(grid, self.step, rect))
        };
        let bands: Vec<Vec<Vec<u32>>> = (0..texels.rows().div_ceil(rows)).into_par_iter().map(band).collect();
        let joined = |image: usize| bands.iter().map(|band| &band[image][..]).collect::<Vec<_>>().concat();
        (0..bands[0].len()).map(joined).collect()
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
