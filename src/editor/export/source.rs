//! Where an export's values come from: a terrain in memory, or one that is only ever there in parts.

use crate::base::Progress;
use crate::editor::edits::Workbench;
use crate::formats::write::Values;
use crate::formats::{Layout, Spooled};
use crate::landform::Regrid;
use crate::landform::rules::Places;
use crate::sculpt::Road;
use crate::stack::{Effort, Recipe, Results, Stack, Stream};
use crate::terrain::{Beyond, Channel, Field, Grid, Rect, Terrain, cut_band, resample, resample_spaced};
use anyhow::Result;
use glam::{DVec2, I64Vec2};
use std::path::Path;

/// The most vertices away that a material or a scatter reads.
const HALO: usize = 72;
/// Finer ground may stand above or below its guide by this share of the relief.
const HEADROOM: f64 = 0.02;

pub enum Source {
    Whole(Terrain),
    Streamed(Box<Stream>),
    /// A file's heights, with flat ground for all else.
    Spooled(Box<Spooled>, Terrain),
}

/// What a map reads.
#[derive(Clone, Copy)]
pub enum Reads {
    Heights,
    All,
}

/// A terrain that holds what one rectangle of an export reads.
pub struct Part<'a> {
    pub terrain: Terrain,
    /// Of the export's grid.
    pub rect: Rect,
    /// Of the terrain's.
    held: Rect,
    layout: Layout,
    pub progress: &'a Progress,
}

impl Source {
    /// The terrain with its live layers worked out on this many columns and rows. A temporary file may go in `folder`.
    pub fn of(
        bench: &mut Workbench,
        (columns, rows): (usize, usize),
        folder: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        let grid = Grid { columns, rows, ..*bench.document.stack.grid() };
        let source = Self::on(grid, bench, folder, progress)?;
        source.overview().faults().into_iter().for_each(|fault| progress.note(fault));
        Ok(source)
    }

    fn on(grid: Grid, bench: &mut Workbench, folder: &Path, progress: &Progress) -> Result<Self> {
        let stack = &if grid == *bench.document.stack.grid() {
            bench.document.stack.clone()
        } else {
            with_fixed_routes(bench, progress)?
        };
        if let Some(stream) = Stream::new(stack, grid, folder, progress)? {
            return Ok(Self::Streamed(stream.into()));
        }
        if grid == *stack.grid() || !stack.is_live() {
            return bench.terrain(progress).map(Self::Whole);
        }
        let stack = stack.regridded(&Regrid::resampling(stack.grid(), grid), progress)?;
        Ok(Self::Whole(Results::default().evaluate(&stack, Effort::Final, None, progress)?.terrain))
    }

    /// All of it, as finely as memory holds it.
    pub fn overview(&self) -> &Terrain {
        match self {
            Self::Whole(terrain) | Self::Spooled(_, terrain) => terrain,
            Self::Streamed(stream) => stream.guide(),
        }
    }

    pub fn grid(&self) -> &Grid {
        if let Self::Streamed(stream) = self { stream.grid() } else { self.overview().grid() }
    }

    /// A span that holds its heights, where that is known without reading them all.
    pub fn span(&self, is_live: bool) -> Option<[f64; 2]> {
        match self {
            Self::Whole(_) => None,
            Self::Streamed(stream) => {
                let [low, high] = stream.guide().surface().span().pair();
                let headroom = if is_live { HEADROOM * (high - low) } else { 0.0 };
                Some([low - headroom, high + headroom])
            }
            Self::Spooled(spooled, _) => Some(spooled.span.pair()),
        }
    }

    /// A terrain that holds `rect` of its own grid, and what lies near it.
    pub fn around(&self, rect: Rect, reads: Reads, progress: &Progress) -> Result<Terrain> {
        let grid = *self.grid();
        let near = |halo: usize| rect.grown(halo).clip(grid.all());
        Ok(match (self, reads) {
            (Self::Whole(terrain), _) => terrain.clone(),
            (Self::Streamed(stream), Reads::Heights) => Terrain::new(grid, stream.heights(near(1), progress)?),
            (Self::Streamed(stream), Reads::All) => stream.terrain(near(HALO), progress)?,
            (Self::Spooled(spooled, _), _) => Terrain::new(grid, spooled.heights(near(1))?),
        })
    }

    /// What `rect` of `layout` reads.
    pub fn part<'a>(&self, layout: Layout, rect: Rect, reads: Reads, progress: &'a Progress) -> Result<Part<'a>> {
        let grid = self.grid();
        let scale = grid.last() / Grid::metric(layout.covered.0, layout.covered.1).last().max(DVec2::ONE);
        // Ground past the edge is a mean along the edge, over twice as far as it is from it.
        let beyond = rect.c1.saturating_sub(layout.covered.0).max(rect.r1.saturating_sub(layout.covered.1));
        let [from, to] = [(rect.c0, rect.r0), (rect.c1, rect.r1)]
            .map(|(c, r)| (DVec2::new(c as f64, r as f64) * scale).min(grid.last()).as_usizevec2());
        let reach = 2 * beyond + (4.0 * scale.max_element().max(1.0)) as usize;
        let held = Rect { c0: from.x, r0: from.y, c1: to.x + 1, r1: to.y + 1 }.grown(reach).clip(grid.all());
        Ok(Part { terrain: self.around(held, reads, progress)?, rect, held, layout, progress })
    }

    /// A map on the grid of `layout`. That of a whole terrain is made once, and any other a part at a time.
    pub fn values<'a>(
        &'a self,
        layout: Layout,
        reads: Reads,
        progress: &'a Progress,
        map: impl Fn(&Part) -> Result<Field> + 'a,
    ) -> Result<Values<'a>> {
        let of = move |rect: Rect| map(&self.part(layout, rect, reads, progress)?);
        Ok(if let Self::Whole(_) = self { Values::Whole(of(layout.grid.all())?) } else { Values::Parts(Box::new(of)) })
    }
}

/// The stack, with each route where the project shows it. On other ground, however alike, it could take another way.
fn with_fixed_routes(bench: &mut Workbench, progress: &Progress) -> Result<Stack> {
    let mut stack = bench.document.stack.clone();
    if !stack.roads().any(Road::finds_its_way) {
        return Ok(stack);
    }
    let terrain = bench.terrain(progress)?;
    let mut layers = stack.layers().to_vec();
    for layer in layers.iter_mut().filter(|layer| layer.frozen().is_none()) {
        let line = terrain.survey(layer.name()).and_then(|survey| survey.lines.first());
        if let (Some(Recipe::Road(road)), Some(line)) = (layer.recipe_mut(), line)
            && road.finds_its_way()
        {
            road.keep_the_way(line);
        }
    }
    stack.set_layers(layers, stack.active())?;
    Ok(stack)
}

impl Part<'_> {
    /// A field of the terrain, on the export's grid.
    pub fn sized(&self, field: &Field, beyond: Beyond) -> Result<Field> {
        let (own, layout) = (self.terrain.grid(), &self.layout);
        if layout.grid.extent().abs_diff_eq(own.extent(), 1e-9 * own.width) {
            return resample(field, layout.size(), self.progress);
        }
        let covered =
            resample_spaced(field, layout.covered, DVec2::ZERO, layout.grid.cell() / own.cell(), self.progress)?;
        covered.window(I64Vec2::ZERO, layout.size(), beyond, self.progress)
    }

    pub fn surface(&self) -> Result<Field> {
        self.sized(self.terrain.surface(), Beyond::Continued)
    }

    pub fn channel(&self, channel: Channel) -> Result<Field> {
        self.sized(&self.terrain.channel_or_zeros(channel), Beyond::Zero)
    }

    /// What `values` gives for the terrain's vertices, on the export's grid.
    pub fn evaluated(&self, values: impl Fn(&Places) -> Vec<f32> + Sync) -> Result<Field> {
        let grid = self.terrain.grid();
        let tile = |rect: Rect| cut_band(&values(&Places::vertices(grid, rect)), rect.columns()).remove(0);
        self.sized(&Field::from_tiles(grid.size(), self.held, self.progress, tile)?, Beyond::Zero)
    }

    /// A field of the overview, on the export's grid.
    pub fn enlarged(&self, field: &Field, beyond: Beyond) -> Result<Field> {
        self.sized(&field.enlarged(self.terrain.grid(), self.held, self.progress)?, beyond)
    }

    /// A field of `size` that holds `value` of each column and row of its rectangle.
    pub fn tabulated(&self, size: (usize, usize), value: impl Fn(usize, usize) -> f32 + Sync) -> Result<Field> {
        Field::from_runs(size, self.rect, self.progress, |c0, r, run| {
            run.iter_mut().zip(c0..).for_each(|(out, c)| *out = value(c, r))
        })
    }
}
