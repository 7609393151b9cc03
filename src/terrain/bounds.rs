//! A quadtree of lowest and highest heights, for picking and culling.

use super::{Field, Rect, Row, TILE, TileAt};
use crate::base::{greater, lesser, vectorised};
use rayon::prelude::*;

/// Most tiles know their span, so fewer nodes than this take less time than waiting for a busy core.
const NODES_A_TASK: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub low: f32,
    pub high: f32,
}

impl Span {
    pub const EMPTY: Self = Self { low: f32::INFINITY, high: f32::NEG_INFINITY };

    pub fn of(value: f32) -> Self {
        Self { low: value, high: value }
    }

    #[inline(always)]
    pub(super) fn of_rows(rows: &[Row], columns: std::ops::Range<usize>) -> Self {
        if columns.len() == 1 {
            return rows.iter().fold(Self::EMPTY, |span, row| span.join(Self::of(row[columns.start])));
        }
        let (mut low, mut high) = ([f32::INFINITY; TILE], [f32::NEG_INFINITY; TILE]);
        for row in rows {
            for c in 0..TILE {
                low[c] = lesser(row[c], low[c]);
                high[c] = greater(row[c], high[c]);
            }
        }
        columns.fold(Self::EMPTY, |span, c| span.join(Self { low: low[c], high: high[c] }))
    }

    /// The span of both. A NaN in `other` is passed over.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self { low: lesser(other.low, self.low), high: greater(other.high, self.high) }
    }

    pub fn size(self) -> f32 {
        self.high - self.low
    }

    pub fn pair(self) -> [f64; 2] {
        [self.low.into(), self.high.into()]
    }
}

/// The bounds of one snapshot of a surface. A node of level `n` covers the cells of 2ⁿ × 2ⁿ tiles.
#[derive(Clone)]
pub struct Bounds {
    surface: Field,
    levels: Vec<Level>,
}

#[derive(Clone)]
struct Level {
    across: usize,
    down: usize,
    spans: Vec<Span>,
}

impl Bounds {
    pub fn new(surface: &Field) -> Self {
        let [mut across, mut down] = [surface.columns(), surface.rows()].map(|side| (side - 1).div_ceil(TILE));
        let mut levels = Vec::new();
        loop {
            levels.push(Level { across, down, spans: vec![Span::EMPTY; across * down] });
            if across * down == 1 {
                break;
            }
            across = across.div_ceil(2);
            down = down.div_ceil(2);
        }
        let mut bounds = Self { surface: surface.clone(), levels };
        bounds.measure(Rect::sized(surface.columns() - 1, surface.rows() - 1).tiles().collect());
        bounds
    }

    /// Catches up with `surface`, measuring only above the tiles that changed.
    pub fn refresh(&mut self, surface: &Field) {
        if surface.size() != self.surface.size() {
            *self = Self::new(surface);
        } else if !surface.is(&self.surface) {
            let cells = Rect::sized(surface.columns() - 1, surface.rows() - 1);
            // A tile's first row and column are also corners of the cells to its north and west.
            let touching = |at: TileAt| {
                let rect = at.rect();
                Rect { c1: rect.c1, r1: rect.r1, ..rect.grown(1) }.clip(cells).tiles()
            };
            let stale = surface.changed_tiles(&self.surface).into_iter().flat_map(touching).collect();
            self.surface = surface.clone();
            self.measure(stale);
        }
    }

    fn measure(&mut self, mut nodes: Vec<TileAt>) {
        for level in 0..self.levels.len() {
            nodes.sort_unstable();
            nodes.dedup();
            let span = |&at: &TileAt| match level {
                0 => self.measure_leaf(at),
                _ => self.children(level, at).fold(Span::EMPTY, |span, child| span.join(self.span(level - 1, child))),
            };
            let spans: Vec<Span> = nodes.par_iter().with_min_len(NODES_A_TASK).map(span).collect();
            let level = &mut self.levels[level];
            for (at, span) in nodes.iter_mut().zip(spans) {
                level.spans[at.row * level.across + at.column] = span;
                *at = TileAt { row: at.row / 2, column: at.column / 2 };
            }
        }
    }

    fn measure_leaf(&self, at: TileAt) -> Span {
        let corners = Rect { c1: at.rect().c1 + 1, r1: at.rect().r1 + 1, ..at.rect() }.clip(self.surface.all());
        vectorised(
            #[inline(always)]
            || {
                let mut span = Span::EMPTY;
                for part in corners.tiles() {
                    span = span.join(self.surface.span_in_tile(part.rect().clip(corners)));
                }
                span
            },
        )
    }

    pub fn surface(&self) -> &Field {
        &self.surface
    }

    pub fn top_level(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn whole(&self) -> Span {
        self.levels[self.top_level()].spans[0]
    }

    pub fn span(&self, level: usize, at: TileAt) -> Span {
        let level = &self.levels[level];
        level.spans[at.row * level.across + at.column]
    }

    /// A span that holds the heights of these cells, from at most four nodes.
    pub fn span_over(&self, cells: Rect) -> Span {
        let tiles = cells.columns().max(cells.rows()).div_ceil(TILE);
        let level = (tiles.next_power_of_two().ilog2() as usize).min(self.top_level());
        let Level { across, down, .. } = self.levels[level];
        let node = |c: usize, r: usize| TileAt {
            row: (r / (TILE << level)).min(down - 1),
            column: (c / (TILE << level)).min(across - 1),
        };
        let corners = [(cells.c0, cells.r0), (cells.c1, cells.r0), (cells.c0, cells.r1), (cells.c1, cells.r1)];
        corners.into_iter().fold(Span::EMPTY, |span, (c, r)| span.join(self.span(level, node(c, r))))
    }

    /// The nodes of `level - 1` under a node.
    pub fn children(&self, level: usize, at: TileAt) -> impl Iterator<Item = TileAt> {
        let below = &self.levels[level - 1];
        let child = move |i: usize| TileAt { row: at.row * 2 + i / 2, column: at.column * 2 + i % 2 };
        (0..4).map(child).filter(|child| child.column < below.across && child.row < below.down)
    }

    /// A node's cells.
    pub fn cells(&self, level: usize, at: TileAt) -> Rect {
        let side = TILE << level;
        let (c0, r0) = (at.column * side, at.row * side);
        Rect { c0, r0, c1: (c0 + side).min(self.surface.columns() - 1), r1: (r0 + side).min(self.surface.rows() - 1) }
    }
}
