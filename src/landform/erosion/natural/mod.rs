//! The one-click erosion: it grows a sketch into valleys, ridges and plains.
//!
//! It works from coarse to fine on levels that the terrain's extent fixes, so a draft is the first levels of a build.
//! The coarse levels route rivers across the whole map ([`valleys`]), and the last of them lays down [`sediment`]. The
//! fine ones only cut [`gullies`], with local passes. Only the change is carried from level to level, so the sketch's
//! own detail stays.
//!
//! Heights depend continuously on the sketch, since water is shared among a vertex's ways down and never made to
//! choose. That is what keeps valleys from jumping after an edit.

mod finish;
mod flow;
mod grain;
mod guide;
mod gullies;
mod job;
mod law;
mod level;
mod masses;
pub mod refine;
mod rock;
mod sediment;
mod stencil;
mod surface;
mod valleys;

use super::{Erode, Eroded, Site};
use crate::base::Progress;
use crate::terrain::{Field, Grid};
use anyhow::Result;
use guide::Guide;
use job::Job;
use level::Level;
use rock::Strata;
use valleys::Valleys;

/// About how many times more a vertex costs on a routed level than on a local one.
const ROUTING_COST: usize = 8;

pub fn run(settings: &Erode, grid: &Grid, ground: &Field, site: &Site, progress: &Progress) -> Result<Eroded> {
    let job = Job::new(settings, grid, ground, site, progress)?;
    if job.amount <= 0.0 || settings.step_count() == 0 || job.relief() <= 0.0 {
        return finish::unchanged(&job);
    }
    let levels = Level::pyramid(&job);
    let (routed, local) = levels.split_at(levels.len().min(valleys::LEVELS));
    let cost = |level: &Level| level.vertices() * if level.depth < valleys::LEVELS { ROUTING_COST } else { 1 };
    let last = &levels[levels.len() - 1];
    // The finish routes the last level once more.
    let total = levels.iter().map(cost).sum::<usize>() + last.vertices();
    let mut done = 0;

    let guide = Guide::new(&job)?;
    let mut valleys = Valleys::cut(&job, &guide, &routed[0], None)?;
    for level in &routed[1..] {
        valleys = Valleys::cut(&job, &guide, level, Some(valleys))?;
        done += cost(level);
        progress.reach(done, total)?;
    }
    let (heights, surface) = sediment::lay(&job, &guide, valleys)?;
    let mut cut = heights.to_field()?;
    for (coarser, level) in levels[routed.len() - 1..].iter().zip(local) {
        cut = gullies::cut(&job, &surface.bare, [coarser, level], &cut, level.window)?;
        done += cost(level);
        progress.reach(done, total)?;
    }
    let mut heights = cut.to_raster();
    drop(cut);
    let strata =
        Strata::of(settings, &job).map(|strata| strata.expose(&job, &surface, last, &mut heights)).transpose()?;
    Ok(Eroded { strata, bare: Some(surface.bare.into()), ..finish::drained(&job, last, heights)? })
}
