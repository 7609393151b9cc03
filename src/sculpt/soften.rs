//! A smooth version of the ground under a dab, at a cost that does not grow with how smooth it is.
//!
//! The ground is averaged in blocks about an eighth of the radius wide, and a quadratic B-spline is drawn through the
//! blurred averages. Past the border the averages go on along their slope, so a plane stays a plane.

use crate::base::vectorised;
use crate::terrain::{Field, Raster, Rect, Row, TILE};
use glam::DVec2;

/// Blocks on each side of the dab that the blur and the spline read.
const MARGIN: usize = 3;
/// A block's average reads at most this many of its rows.
const ROWS_A_BLOCK: usize = 16;

pub struct Softened {
    lattice: Raster,
    /// The column and row of the first average's centre, and the vertices from one to the next.
    origin: [f32; 2],
    block: [usize; 2],
}

/// The spline's rows of averages that one tile needs, already drawn across its columns.
pub struct SoftTile {
    first: usize,
    rows: Vec<Row>,
}

impl Softened {
    pub fn new(surface: &Field, rect: Rect, radius_cells: DVec2) -> Self {
        let sides = [surface.columns(), surface.rows()];
        let block = [0, 1].map(|axis| 1 << ((radius_cells[axis] / 8.0) as usize).clamp(1, sides[axis] / 2).ilog2());
        let [across, down] = [(0, rect.c0, rect.c1), (1, rect.r0, rect.r1)].map(|(axis, from, to)| {
            let whole: usize = sides[axis] / block[axis];
            let wanted = (from / block[axis]) as isize - MARGIN as isize..(to / block[axis] + MARGIN + 1) as isize;
            (wanted.start.max(0) as usize..(wanted.end as usize).min(whole), wanted)
        });
        let stride = block[1].div_ceil(ROWS_A_BLOCK);
        let first_tile = across.0.start * block[0] / TILE;
        let mut sums = vec![[0.0; TILE]; (across.0.end * block[0]).div_ceil(TILE) - first_tile];
        // Summing differences from one height keeps level ground exactly level.
        let base = surface.get(rect.c0, rect.r0);
        let mut averages = Raster::filled(across.0.len(), down.0.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (j, out) in down.0.clone().zip(averages.values.chunks_mut(across.0.len())) {
                    for (tile, sum) in (first_tile..).zip(&mut sums) {
                        let mut total = [0.0; TILE];
                        for r in (j * block[1]..(j + 1) * block[1]).step_by(stride) {
                            let row = surface.tile_of(tile * TILE, r).row(r);
                            for c in 0..TILE {
                                total[c] += row[c] - base;
                            }
                        }
                        *sum = total;
                    }
                    let blocks = sums.as_flattened()[across.0.start * block[0] % TILE..].chunks(block[0]);
                    for (out, block_sums) in out.iter_mut().zip(blocks) {
                        *out = block_sums.iter().sum::<f32>() / (block[0] * block[1] / stride) as f32;
                    }
                }
            },
        );
        let blurred = |at: isize, count: usize, value: &dyn Fn(usize) -> f32| {
            let continued = |at: isize| match at.clamp(0, count as isize - 1) {
                edge if edge == at => value(at as usize),
                edge => {
                    let own = value(edge as usize);
                    let inner = value((edge + (edge - at).signum()) as usize);
                    own + (own - inner) * at.abs_diff(edge) as f32
                }
            };
            0.5 * continued(at) + 0.25 * (continued(at - 1) + continued(at + 1))
        };
        let shift = [across.1.start - across.0.start as isize, down.1.start - down.0.start as isize];
        let wide = Raster::from_fn(across.1.len(), averages.rows, |c, r| {
            blurred(c as isize + shift[0], averages.columns, &|c| averages.get(c, r))
        });
        let lattice = Raster::from_fn(wide.columns, down.1.len(), |c, r| {
            base + blurred(r as isize + shift[1], wide.rows, &|r| wide.get(c, r))
        });
        let centre =
            |start: isize, block: usize, stride: usize| (start * block as isize) as f32 + (block - stride) as f32 / 2.0;
        Self { lattice, origin: [centre(across.1.start, block[0], 1), centre(down.1.start, block[1], stride)], block }
    }

    /// The nearest average to a column or row, and the weights of the one before and the one after.
    #[inline(always)]
    fn spline(&self, axis: usize, vertex: usize) -> (usize, f32, f32) {
        let at = (vertex as f32 - self.origin[axis]) / self.block[axis] as f32;
        let nearest = ((at + 0.5) as usize).clamp(1, [self.lattice.columns, self.lattice.rows][axis] - 2);
        let t = at - nearest as f32;
        (nearest, 0.5 * (0.5 - t) * (0.5 - t), 0.5 * (0.5 + t) * (0.5 + t))
    }

    pub fn tile(&self, rect: Rect) -> SoftTile {
        let columns: [_; TILE] = std::array::from_fn(|c| self.spline(0, rect.c0 + c));
        let first = self.spline(1, rect.r0).0 - 1;
        let across = |r: usize| {
            let row = self.lattice.row(r);
            columns.map(|(c, before, after)| row[c] + before * (row[c - 1] - row[c]) + after * (row[c + 1] - row[c]))
        };
        SoftTile { first, rows: (first..=self.spline(1, rect.r1 - 1).0 + 1).map(across).collect() }
    }

    #[inline(always)]
    pub fn row(&self, tile: &SoftTile, row: usize) -> Row {
        let (nearest, before, after) = self.spline(1, row);
        let [north, own, south] = [
            &tile.rows[nearest - tile.first - 1],
            &tile.rows[nearest - tile.first],
            &tile.rows[nearest - tile.first + 1],
        ];
        let mut out = [0.0; TILE];
        for c in 0..TILE {
            out[c] = own[c] + before * (north[c] - own[c]) + after * (south[c] - own[c]);
        }
        out
    }
}
