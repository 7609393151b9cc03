//! One-off edits of a sculpt layer, and of the channels over the ground.

use super::edits::{EditContext, Workbench};
use super::{GroundEdit, Report, stamps};
use crate::base::{Progress, greater};
use crate::formats::Import;
use crate::landform::{Blend, Erode, Generate, Site, maps};
use crate::project::Document;
use crate::sculpt::{Brush, Press, Stroke, StrokeTarget, Stroker, Supplies};
use crate::stack::{Effort, MAPS, Recipe};
use crate::terrain::{Canvas, Channel, Channels, Field, Grid, Sum, resample};
use anyhow::Result;

pub fn apply(edit: &GroundEdit, bench: &mut Workbench, context: EditContext) -> Result<Report> {
    let progress = context.progress;
    let grid = *bench.document.stack.grid();
    match edit {
        GroundEdit::Stroke(stroke) => {
            let mut stroker = begin_stroke(stroke.clone(), &mut bench.document)?;
            let effort = if context.is_interactive { Effort::Local } else { Effort::Final };
            stroker.end();
            if let Some(mut press) = stroker.batch(usize::MAX) {
                bench.dab(&mut press, effort, progress)?;
            }
            return Ok(Report::Stroke { dabs: stroker.dabs() });
        }
        GroundEdit::Generate(generate) => bench.generate(generate, progress)?,
        GroundEdit::Erode(erode) => bench.erode(erode, progress)?,
        GroundEdit::Filter(filter) => {
            drop(bench.change_ground(progress, |ground| filter.run(&grid, ground, progress))?)
        }
        GroundEdit::Mask(rule) => {
            let image = rule.path.as_deref().map(|path| grey_image(&Import::of(path), &grid, progress)).transpose()?;
            let mask = rule.run(&bench.terrain(progress)?, image, progress)?;
            bench.document.stack.set_channel(Channel::Mask, mask);
        }
        GroundEdit::RefreshFlow {} => {
            let flow = maps::flow(&grid, bench.terrain(progress)?.surface())?;
            let stack = &mut bench.document.stack;
            stack.set_channel(Channel::Flow, Some(flow));
            // A generator would wipe it, but a live erosion goes on making its own.
            if stack.is_live() && !stack.layers().iter().any(|layer| matches!(layer.recipe(), Some(Recipe::Erode(_)))) {
                stack.maps_layer = stack.layers().iter().rfind(|layer| layer.weight() > 0.0).map(|layer| layer.id);
            }
        }
    }
    Ok(Report::Nothing {})
}

/// Looks up what a stroke names, and begins it.
pub fn begin_stroke(stroke: Stroke, document: &mut Document) -> Result<Stroker> {
    anyhow::ensure!(
        stroke.layer.is_none() || stroke.brush == Brush::Mask,
        "`layer` is only for the `mask` brush; `select-layer` chooses the layer to sculpt"
    );
    let mut supplies = Supplies { sea: document.stack.sea, ..Supplies::default() };
    match (stroke.brush, &stroke.material, &stroke.scatter) {
        (Brush::Paint, Some(name), _) => supplies.painted = Some(document.look.material_index(name)?),
        (Brush::Plant, _, Some(name)) => supplies.painted = Some(document.look.scatter_index(name)?),
        (Brush::Stamp, ..) => supplies.stamp = Some(stamps::load(&Import::of(&stroke.stamp))?.shape),
        _ => {}
    }
    supplies.shape = stroke.shape.as_deref().map(super::shapes::load).transpose()?;
    if stroke.brush.sculpts() {
        document.stack.prepare_to_sculpt()?;
    }
    Stroker::new(stroke, document.stack.grid(), supplies)
}

/// An image's values from 0 to 1, on `grid`.
pub fn grey_image(image: &Import, grid: &Grid, progress: &Progress) -> Result<Field> {
    resample(&image.shares(progress)?, grid.size(), progress)
}

impl Workbench {
    /// Applies a batch of dabs, to ground that has been worked out with this `effort`.
    pub fn dab(&mut self, press: &mut Press, effort: Effort, progress: &Progress) -> Result<()> {
        let stack = &mut self.document.stack;
        let grid = *stack.grid();
        let target = press.target();
        let mut paint = |channels: Channels| {
            let mut canvas = Canvas::new(grid, Sum::of(grid.zeros()), 0, channels);
            press.apply(&mut canvas, progress).map(|()| canvas.channels)
        };
        match target {
            StrokeTarget::Heights => {
                let mut canvas = self.results.canvas(stack, effort, progress)?;
                press.apply(&mut canvas, progress)?;
                self.results.take_canvas(stack, &canvas);
            }
            StrokeTarget::Channels => stack.channels = paint(stack.channels.clone())?,
            StrokeTarget::LayerMask(name) => {
                let painted = stack.painted_mut(&name)?;
                *painted = paint([(Channel::Mask, painted.clone())].into())?[&Channel::Mask].clone();
            }
        }
        Ok(())
    }

    /// Writes what `change` makes of the ground to the active layer. Returns the ground before and after.
    fn change_ground(
        &mut self,
        progress: &Progress,
        change: impl FnOnce(&Field) -> Result<Field>,
    ) -> Result<[Field; 2]> {
        let stack = &mut self.document.stack;
        stack.prepare_to_sculpt()?;
        let mut canvas = self.results.canvas(stack, Effort::Final, progress)?;
        let before = canvas.ground().clone();
        canvas.set_ground(change(&before)?)?;
        self.results.take_canvas(stack, &canvas);
        Ok([before, canvas.ground().clone()])
    }

    fn generate(&mut self, generate: &Generate, progress: &Progress) -> Result<()> {
        let grid = *self.document.stack.grid();
        let [_, after] = self.change_ground(progress, |ground| generate.run(&grid, ground, progress))?;
        let Document { stack, look, .. } = &mut self.document;
        if generate.blend == Blend::Replace {
            for map in MAPS {
                stack.set_unprotected(map, None, progress)?;
            }
            let is_masked = stack.channels.contains_key(&Channel::Mask);
            look.fit_bands(if is_masked { after.span().pair() } else { generate.range_on(&grid) });
        }
        Ok(())
    }

    fn erode(&mut self, erode: &Erode, progress: &Progress) -> Result<()> {
        let grid = *self.document.stack.grid();
        let site = Site { sea: self.document.stack.sea, hard_rock: None };
        let mut flow = None;
        let [before, after] = self.change_ground(progress, |ground| {
            let eroded = erode.run(&grid, ground, &site, progress)?;
            flow = Some(eroded.flow);
            Ok(eroded.heights)
        })?;
        let stack = &mut self.document.stack;
        if stack.is_live() && !stack.has_maps_above(stack.active()) {
            let below = self.results.below(stack, stack.active() + 1, progress)?;
            stack.store_maps(&below, stack.active());
        }
        for (map, from, to) in [(Channel::Wear, &before, &after), (Channel::Deposit, &after, &before)] {
            stack.add_to_channel(map, &from.zip(to, progress, |from, to| greater(from - to, 0.0))?, progress)?;
        }
        stack.set_unprotected(Channel::Flow, flow, progress)
    }
}
