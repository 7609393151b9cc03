//! What each editing command does to a document. These are plain functions of a copy, so a refusal changes nothing and
//! any thread can run them.

use super::{Edit, GridEdit, GroundEdit, JobContext, Report, appearance, layers, stamps};
use crate::base::{Progress, greater};
use crate::formats::Import;
use crate::landform::{Blend, Erode, Reshaped, maps};
use crate::project::Document;
use crate::sculpt::{Brush, Stroke, Stroker, Supplies};
use crate::terrain::{Channel, Grid, Raster, Terrain, resample};
use anyhow::Result;
use glam::{DMat2, DVec2};

use std::path::Path;

use std::time::{Duration, Instant};

/// Vertices a side of the terrain that stands in for a job's result while the job runs.
pub const STAND_IN_SIDE: usize = 513;

impl Edit {
    pub(super) fn apply(&self, document: &mut Document, context: &JobContext) -> Result<Report> {
        let progress = &context.progress;
        match self {
            Self::Ground(edit) => return change_ground(edit, document, context),
            Self::Grid(edit) => follow(reshape(edit, &document.terrain, progress)?, document, progress)?,
            Self::Layer(edit) => layers::apply(edit, document, progress)?,
            Self::Look(edit) => appearance::apply(edit, document, progress)?,
        }
        Ok(Report::Nothing {})
    }
}

fn reshape(edit: &GridEdit, terrain: &Terrain, progress: &Progress) -> Result<Reshaped> {
    match edit {
        GridEdit::Resize(resize) => resize.run(terrain, progress),
        GridEdit::Crop(crop) => crop.run(terrain, progress),
        GridEdit::Extend(extend) => extend.run(terrain, progress),
        GridEdit::Flip(flip) => flip.run(terrain, progress),
        GridEdit::Rotate(rotate) => rotate.run(terrain, progress),
    }
}

fn change_ground(command: &GroundEdit, document: &mut Document, context: &JobContext) -> Result<Report> {
    let (progress, terrain) = (&*context.progress, &mut document.terrain);
    let grid = *terrain.grid();
    match command {
        GroundEdit::Stroke(stroke) => {
            let mut stroker = begin_stroke(stroke.clone(), document)?;
            stroker.apply(&mut document.terrain, progress)?;
            return Ok(Report::Stroke { dabs: stroker.dabs() });
        }
        GroundEdit::Generate(generate) => {
            terrain.check_editable()?;
            terrain.set_ground(generate.run(&grid, &terrain.ground(), progress)?)?;
            if generate.blend == Blend::Replace {
                for channel in [Channel::Flow, Channel::Wear, Channel::Deposit] {
                    terrain.set_unprotected(channel, None, progress)?;
                }
                let height = generate.height_on(&grid);
                document.look.fit_bands(match terrain.channel(Channel::Mask) {
                    None => [height.min(0.0), height.max(0.0)],
                    Some(_) => terrain.surface().span().pair(),
                });
            }
        }
        GroundEdit::Erode(erode) => run_erosion(erode, terrain, &document.look, context)?,
        GroundEdit::Filter(filter) => {
            terrain.check_editable()?;
            terrain.set_ground(filter.run(&grid, &terrain.ground(), progress)?)?;
        }
        GroundEdit::Mask(rule) => {
            let image = rule.path.as_deref().map(|path| grey_image(path, &grid, progress)).transpose()?;
            terrain.set_channel(Channel::Mask, rule.run(terrain, image, progress)?);
        }
        GroundEdit::RefreshFlow {} => terrain.set_channel(Channel::Flow, Some(maps::flow(&grid, terrain.surface())?)),
    }
    Ok(Report::Nothing {})
}

/// Looks up what a stroke names, and begins it.
pub fn begin_stroke(stroke: Stroke, document: &Document) -> Result<Stroker> {
    let material = stroke
        .material
        .as_deref()
        .filter(|_| stroke.brush == Brush::Paint)
        .map(|name| document.look.material_index(name));
    let stamp = (stroke.brush == Brush::Stamp).then(|| stamps::load(&stroke.stamp));
    Stroker::new(stroke, &document.terrain, Supplies { stamp: stamp.transpose()?, material: material.transpose()? })
}

/// An image's values from 0 to 1, on `grid`.
pub fn grey_image(path: &Path, grid: &Grid, progress: &Progress) -> Result<crate::terrain::Field> {
    resample(&Import::of(path).shares(progress)?, (grid.columns, grid.rows), progress)
}

fn run_erosion(erode: &Erode, terrain: &mut Terrain, look: &crate::view::Look, context: &JobContext) -> Result<()> {
    terrain.check_editable()?;
    let (grid, before, progress) = (*terrain.grid(), terrain.ground(), &*context.progress);
    let mut shown = Instant::now();
    let mut show = |heights: &Raster| {
        let Some(show) = context.show.as_ref().filter(|_| shown.elapsed() > Duration::from_millis(250)) else { return };
        let fine = Grid { columns: heights.columns, rows: heights.rows, ..grid };
        let coarse = fine.coarsened(2 * STAND_IN_SIDE - 1);
        let step = (fine.last() / coarse.last()).as_vec2();
        let sampled =
            Raster::from_fn(coarse.columns, coarse.rows, |c, r| heights.bilinear(c as f32 * step.x, r as f32 * step.y));
        if let Ok(heights) = sampled.to_field() {
            show(Document { terrain: Terrain::new(coarse, heights), look: look.clone(), georef: None }, None);
        }
        shown = Instant::now();
    };
    let eroded = erode.run(&grid, &before, progress, &mut show)?;
    terrain.set_ground(eroded.heights)?;
    let after = terrain.ground();
    for (channel, from, to) in [(Channel::Wear, &before, &after), (Channel::Deposit, &after, &before)] {
        let mut moved = from.zip(to, progress, |from, to| greater(from - to, 0.0))?;
        if let Some(earlier) = terrain.channel(channel) {
            moved = moved.zip(earlier, progress, |moved, earlier| moved + earlier)?;
        }
        terrain.set_channel(channel, Some(moved));
    }
    terrain.set_unprotected(Channel::Flow, Some(eroded.flow), progress)
}

/// Takes a reshaped terrain, and moves all else that belongs to a place on the ground along with it.
fn follow(Reshaped { terrain, moved }: Reshaped, document: &mut Document, progress: &Progress) -> Result<()> {
    let (old, new) = (*document.terrain.grid(), *terrain.grid());
    if moved.matrix2 != DMat2::IDENTITY && document.georef.take().is_some() {
        progress.note("the terrain no longer matches its place on the Earth, so its georeferencing was dropped");
    }
    if let Some(georef) = &mut document.georef {
        *georef =
            georef.moved(old.vertex(new.position(DVec2::ZERO) - moved.translation).round(), new.cell() / old.cell());
    }
    document.terrain = terrain;
    document.look.follow_ground(&old, &new, moved);
    document.look.check()
}
