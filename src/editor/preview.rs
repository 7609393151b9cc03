//! Showing something in place of the document: what a command would do, or a job's work in progress.

use super::Edit;
use super::edits::STAND_IN_SIDE;
use super::{Command, Editor, Event, GroundEdit, Job, JobContext, stamps};
use crate::project::Document;
use crate::sculpt::Brush;
use crate::terrain::{Bounds, Terrain, resample};
use crate::view::{Camera, Scene};
use anyhow::Result;
use glam::DAffine2;
use std::sync::{Arc, OnceLock};

struct StandIn {
    document: Document,
    bounds: Bounds,
    camera: Option<Camera>,
}

#[derive(Default)]
pub(super) struct Preview {
    stand_in: Option<StandIn>,
    /// The command being previewed, with the revision that it was tried on.
    tried: Option<(Command, u64)>,
    job: Option<Job<Document>>,
    /// A coarse copy of the terrain at one revision, which the first job to need it makes.
    coarse: Option<(u64, Arc<OnceLock<Terrain>>)>,
}

impl Editor {
    /// What the window shows: the document, a preview or a job's work in progress.
    pub fn shown(&self) -> Scene<'_> {
        match &self.preview.stand_in {
            Some(StandIn { document, bounds, camera }) => Scene {
                camera: camera.as_ref().unwrap_or(&self.view_state.camera),
                ..super::scene(document, bounds, &self.view_state)
            },
            None => self.scene(),
        }
    }

    pub(super) fn stand_in(&mut self, document: Document, camera: Option<Camera>) {
        let mut bounds = self.preview.stand_in.take().map_or_else(|| self.bounds.clone(), |old| old.bounds);
        bounds.refresh(document.terrain.surface());
        self.preview.stand_in = Some(StandIn { document, bounds, camera });
    }

    pub(super) fn show_the_document(&mut self) {
        self.preview.stand_in = None;
    }

    /// Shows what `command` would do, and changes nothing. A long command is tried on a coarse copy, in the
    /// background. Call it again with the latest settings until [`Editor::is_previewing`] is false.
    pub fn preview(&mut self, command: Command) {
        let wanted = (command.clone(), self.revision());
        let busy = self.is_previewing() || self.is_stroking() || self.job().is_some();
        if busy || self.preview.tried.as_ref() == Some(&wanted) || command.checked().is_err() {
            return;
        }
        self.preview.tried = Some(wanted);
        let loads_a_stamp = matches!(&command, Command::Edit(Edit::Ground(GroundEdit::Stroke(stroke))) if stroke.brush == Brush::Stamp && stamps::kept(&stroke.stamp).is_none());
        let (mut document, coarse) = (self.document().clone(), command.is_long().then(|| self.coarse_copy()));
        let is_slow = coarse.is_some() || loads_a_stamp;
        let task = move |context: &JobContext| {
            if let Some(coarse) = coarse {
                document.terrain = coarsened(&document.terrain, &coarse, context)?;
            }
            let Command::Edit(edit) = command else { return Ok(document) };
            edit.apply(&mut document, context).map(|_| document)
        };
        match self.waker().filter(|_| is_slow) {
            Some(waker) => self.preview.job = Some(self.spawn(Box::new(task), waker)),
            None => match task(&self.job_context(Arc::default())) {
                Ok(document) => self.stand_in(document, None),
                Err(_) => self.show_the_document(),
            },
        }
    }

    fn coarse_copy(&mut self) -> Arc<OnceLock<Terrain>> {
        let revision = self.revision();
        self.preview.coarse.take_if(|(made_at, _)| *made_at != revision);
        self.preview.coarse.get_or_insert_with(|| (revision, Arc::default())).1.clone()
    }

    pub(super) fn poll_preview(&mut self) {
        let Some(result) = self.preview.job.as_ref().and_then(Job::result) else { return };
        self.preview.job = None;
        match result {
            Ok(document) => self.stand_in(document, None),
            Err(error) => self.announce(Event::Note(format!("{error:#}"))),
        }
    }

    pub fn is_previewing(&self) -> bool {
        self.preview.job.is_some()
    }

    pub fn end_preview(&mut self) {
        if let Some(job) = self.preview.job.take() {
            job.progress.cancel();
        }
        if self.preview.tried.take().is_some() {
            self.show_the_document();
        }
    }
}

fn coarsened(terrain: &Terrain, known: &OnceLock<Terrain>, context: &JobContext) -> Result<Terrain> {
    if let Some(coarse) = known.get() {
        return Ok(coarse.clone());
    }
    let grid = terrain.grid().coarsened(STAND_IN_SIDE);
    let coarse = terrain.regridded(
        grid,
        |field, _| resample(field, (grid.columns, grid.rows), &context.progress),
        DAffine2::IDENTITY,
    )?;
    Ok(known.get_or_init(|| coarse).clone())
}
