//! The commands that need no task: questions, undo, and the camera and view.

use super::{Editor, Info, Query, Report, Step, Viewing};
use crate::base::Progress;

use crate::terrain::{Bounds, Grid, Ray, Span, height_at, height_near};
use crate::view::{Bookmark, CameraMode};
use anyhow::{Result, ensure};
use glam::{DVec2, DVec3};

impl Editor {
    pub(super) fn answer(&self, query: &Query) -> Result<Report> {
        let terrain = self.terrain();
        Ok(match *query {
            Query::Info {} => Report::Info(self.info()),
            Query::Height { at } => Report::Height { height: height_at(terrain.grid(), terrain.surface(), at.into()) },
            Query::Pick { origin, direction } => {
                ensure!(direction != [0.0; 3], "the `direction` must not be zero");
                let hit = self.bounds.pick(terrain.grid(), Ray { origin: origin.into(), direction: direction.into() });
                Report::Pick { point: hit.map(|point| point.to_array()) }
            }
        })
    }

    pub(super) fn step(&mut self, step: &Step, progress: &Progress) -> Result<()> {
        match step {
            Step::Undo { steps } => {
                if !(0..steps.unwrap_or(1)).all(|_| self.history.undo(&mut self.state)) {
                    progress.note("there is nothing to undo");
                }
            }
            Step::Redo { steps } => {
                if !(0..steps.unwrap_or(1)).all(|_| self.history.redo(&mut self.state)) {
                    progress.note("there is nothing to redo");
                }
            }
            Step::History { megabytes } => self.history.set_budget((megabytes * 1e6) as usize),
            Step::SelectLayer { name } => self.state.document.stack.activate(name)?,
        }
        self.refresh();
        Ok(())
    }

    pub(super) fn view(&mut self, viewing: &Viewing) -> Result<()> {
        match *viewing {
            Viewing::View(ref patch) => {
                let view = patch.onto(&self.view_state.view)?;
                if patch.sets("where") {
                    self.document().look.check_rules(&view.rules, "the view")?;
                }
                self.view_state.view = view;
            }
            Viewing::GoTo { ref name } => {
                let look = &self.document().look;
                let Bookmark { eye, target, mode, fov, .. } = look.bookmarks[look.bookmark_index(name)?];
                self.place_camera(eye.map(Into::into), Some(target.into()), Some(mode), Some(fov))?;
            }
            Viewing::Fault { kind } => self.backend.fault(kind),
            Viewing::Camera { eye, target, mode, fov } => {
                self.place_camera(eye.map(Into::into), target.map(Into::into), mode, fov)?
            }
        }
        self.refresh();
        Ok(())
    }

    fn place_camera(
        &mut self,
        eye: Option<DVec3>,
        target: Option<DVec3>,
        mode: Option<CameraMode>,
        fov: Option<f64>,
    ) -> Result<()> {
        let mut camera = self.view_state.camera.clone();
        let only_zooms = fov.is_some() && eye.is_none();
        camera.mode = mode.unwrap_or(if only_zooms { camera.mode } else { CameraMode::Orbit });
        camera.fov = fov.unwrap_or(camera.fov);
        camera.move_to(eye.unwrap_or(camera.eye()));
        if eye.is_some() {
            camera.altitude = None;
        }
        camera.glance = 0.0;
        if let Some(target) = target.map(|target| target.clamp(DVec3::splat(-1e12), DVec3::splat(1e12))) {
            ensure!(target != camera.eye(), "the `eye` and the `target` must differ");
            camera.look_along(target - camera.eye());
        }
        self.view_state.camera = camera;
        if eye.is_none()
            && target.is_none()
            && fov.is_none()
            && matches!(self.view_state.camera.mode, CameraMode::Orbit | CameraMode::Top)
        {
            self.frame();
        }
        Ok(())
    }

    pub fn info(&self) -> Info {
        let stack = &self.document().stack;
        let grid @ Grid { columns, rows, width, length } = *stack.grid();
        let Span { low: min, high: max } = self.bounds.whole();
        let layers = stack.layers().iter().map(|layer| layer.settings.name.clone()).collect();
        Info {
            columns,
            rows,
            width,
            length,
            triangles: grid.triangles(),
            min,
            max,
            voids: self.view_state.voids,
            layers,
        }
    }

    /// Where a ray in the displayed space meets `ground`, in that space.
    pub fn pick_displayed(&self, ground: &Bounds, ray: Ray) -> Option<DVec3> {
        let stretch = DVec3::new(1.0, self.view_state.view.exaggeration, 1.0);
        let hit = ground
            .pick(self.terrain().grid(), Ray { origin: ray.origin / stretch, direction: ray.direction / stretch });
        hit.map(|hit| hit * stretch)
    }

    /// The height of the nearest ground to an x and z.
    pub fn height(&self, at: DVec2) -> f64 {
        height_near(self.terrain().grid(), self.terrain().surface(), at)
    }

    pub fn displayed_height(&self, at: DVec2) -> f64 {
        self.height(at) * self.view_state.view.exaggeration
    }

    /// Puts the whole terrain in view.
    pub fn frame(&mut self) {
        let (span, stretch) = (self.bounds.whole(), self.view_state.view.exaggeration as f32);
        // The line of sight must meet the ground, so it aims at or below the surface in the middle.
        let middle = self.displayed_height(DVec2::ZERO).min(f64::from((span.low + span.size() / 4.0) * stretch));
        self.view_state.camera.frame(
            self.evaluation.evaluated.terrain.grid(),
            Span { low: span.low * stretch, high: span.high * stretch },
            middle,
            self.aspect,
        );
        self.settle();
    }

    /// Brings the camera into line with the heights.
    pub fn settle(&mut self) {
        let mut camera = self.view_state.camera.clone();
        camera.settle(self.terrain().grid(), |at| self.displayed_height(at));
        self.view_state.camera = camera;
    }
}
