//! A stack on a grid that is too large for memory, worked out a block at a time.
//!
//! What needs the whole map is done once on a coarser grid, the guide. Each block then goes up the stack with as much
//! ground around it as its layers read. Blocks are fixed by the grid alone, so a part has the same bits however much
//! else is asked for. Finished blocks wait on the disk, since several files read them.

mod step;

use super::lay::Ground;
use super::{Effort, Results, Stack};
use crate::base::Progress;
use crate::landform::Regrid;
use crate::terrain::{Channel, Channels, Field, Grid, Rect, Spill, Terrain};
use anyhow::Result;
use parking_lot::Mutex;
use std::path::Path;
use step::Step;

/// The most vertices a side that are worked out whole, unless the project itself has more.
const GUIDE_SIDE: usize = 4097;
/// A larger block spends less on the ground around it, and takes more memory. It is whole tiles.
const BLOCK_SIDE: usize = 2048;

/// What the blocks work out at full size. The rest is the guide's, enlarged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Heights,
    Map(Channel),
    /// By their places in a terrain's lists.
    Bed(usize),
    Trace(usize),
}

pub struct Stream {
    grid: Grid,
    guide: Terrain,
    steps: Vec<Step>,
    blocks: Vec<Rect>,
    /// With whether each block is in it.
    spill: Mutex<(Spill<Key>, Vec<bool>)>,
}

impl Stream {
    /// None if `grid` is small enough to be worked out whole. Its temporary file goes in `folder`.
    pub fn new(stack: &Stack, grid: Grid, folder: &Path, progress: &Progress) -> Result<Option<Self>> {
        let is_large = grid.vertices() > stack.grid.vertices().max((GUIDE_SIDE + 1).pow(2));
        is_large.then(|| Self::guided(stack, grid, [GUIDE_SIDE, BLOCK_SIDE], folder, progress)).transpose()
    }

    /// One whose guide has at most `side` vertices a side, or the stack's own grid if that has more, and whose
    /// blocks have `block`.
    pub fn guided(
        stack: &Stack,
        grid: Grid,
        [side, block]: [usize; 2],
        folder: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        let mut guiding = stack.clone();
        if stack.is_live() && grid.coarsened(side).vertices() > stack.grid.vertices() {
            guiding = stack.regridded(&Regrid::resampling(&stack.grid, grid.coarsened(side)), progress)?;
        }
        let mut results = Results::default();
        let guide = results.evaluate(&guiding, Effort::Final, None, progress)?.terrain;
        let steps = step::plan(stack, &guiding, &results, &grid, progress)?;

        let blocks = grid.all().blocks((block, block));
        let spill = Mutex::new((Spill::new(folder, grid.size())?, vec![false; blocks.len()]));
        Ok(Self { grid, guide, steps, blocks, spill })
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The whole terrain, on a coarser grid.
    pub fn guide(&self) -> &Terrain {
        &self.guide
    }

    /// A field that holds the heights in `rect`.
    pub fn heights(&self, rect: Rect, progress: &Progress) -> Result<Field> {
        let (spill, are_done) = &mut *self.spill.lock();
        for (index, block) in self.blocks.iter().enumerate() {
            if !are_done[index] && !block.clip(rect).is_empty() {
                self.work_out(*block, spill, progress)?;
                are_done[index] = true;
                progress.pin(are_done.iter().filter(|is_done| **is_done).count(), are_done.len());
            }
        }
        spill.get(&Key::Heights, rect)
    }

    /// A terrain of the whole grid that holds only `rect`.
    pub fn terrain(&self, rect: Rect, progress: &Progress) -> Result<Terrain> {
        let heights = self.heights(rect, progress)?;
        let (spill, _) = &*self.spill.lock();
        let area = rect.whole_tiles().clip(self.grid.all());
        let fine = |key: Key, field: &mut Field| {
            *field = if spill.has(&key) { spill.get(&key, area) } else { field.enlarged(&self.grid, area, progress) }?;
            anyhow::Ok(())
        };
        let mut terrain = self.guide.on(self.grid, heights);
        terrain.channels.iter_mut().try_for_each(|(map, field)| fine(Key::Map(*map), field))?;
        (0..).zip(&mut terrain.beds).try_for_each(|(index, bed)| fine(Key::Bed(index), &mut bed.coverage))?;
        (0..)
            .zip(&mut terrain.traces)
            .try_for_each(|(index, trace)| fine(Key::Trace(index), trace.share.field_mut()))?;
        Ok(terrain)
    }

    fn work_out(&self, block: Rect, spill: &mut Spill<Key>, progress: &Progress) -> Result<()> {
        let _span = tracing::info_span!("block").entered();
        let mut areas = vec![block];
        for step in self.steps.iter().rev() {
            areas.push(step.reach(&self.grid, areas[areas.len() - 1]).clip(self.grid.all()));
        }
        let mut ground = Ground { heights: self.grid.zeros(), maps: Channels::new() };
        for (step, area) in self.steps.iter().zip(areas.into_iter().rev().skip(1)) {
            // What lies in its tiles but outside the area may be wrong, and no later step reads it.
            let laid = step.lay(ground, &self.grid, area.whole_tiles().clip(self.grid.all()), progress)?;
            if let Some(index) = step.bed {
                spill.put(Key::Bed(index), &laid.bed, block)?;
            }
            if let Some(index) = step.trace {
                spill.put(Key::Trace(index), laid.trace("").share.field_mut(), block)?;
            }
            ground = laid.ground;
        }
        ground.maps.iter().try_for_each(|(map, field)| spill.put(Key::Map(*map), field, block))?;
        spill.put(Key::Heights, &ground.heights, block)
    }
}
