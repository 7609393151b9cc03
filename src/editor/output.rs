//! Saves, exports and pictures. Each works on a snapshot.

use super::evaluation::displayed;
use super::export::Build;
use super::{Editor, Export, ExportReport, JobContext, Outcome, Output, Report, Task};
use crate::base::{Cancelled, Progress, files};
use crate::formats::{Import, Picture};
use crate::project::{self, Store};
use crate::stack::Effort;
use crate::view::{Scene, Shot};
use anyhow::{Result, ensure};
use std::path::Path;
use std::sync::Arc;

const DEFAULT_PICTURE: [usize; 2] = [1600, 1000];

pub(super) enum Written {
    /// The file now holds this revision.
    Project {
        store: Store,
        revision: u64,
    },
    Export {
        range: Option<[f64; 2]>,
        report: Box<ExportReport>,
    },
    Drawing(Report),
}

impl Editor {
    pub(super) fn adopt_written(&mut self, written: Written) -> Report {
        match written {
            Written::Project { store, revision } => {
                self.name = files::stem(store.path());
                self.project = Some(store);
                self.saved_revision = Some(revision);
                Report::Nothing {}
            }
            Written::Export { range, report } => {
                self.view_state.range = range;
                Report::Export(report)
            }
            Written::Drawing(report) => report,
        }
    }

    /// Writes the heights of a large file as it reads them, without opening it. None if that needs the whole map.
    pub fn stream(&self, import: &Import, export: &Export, progress: &Arc<Progress>) -> Result<Option<ExportReport>> {
        export.stream_from(import, &self.job_context(progress.clone(), false))
    }

    pub(super) fn plan_output(&self, output: Output) -> Result<Task<Outcome>> {
        let mut snapshot = self.snapshot();
        let mut bench = self.workbench();
        Ok(match output {
            Output::Save { path } => {
                ensure!(
                    project::is_named(&path),
                    "a project's name ends in .orogen, and {} does not; `export` writes other formats",
                    path.display()
                );
                let open = self.project.clone().filter(|store| files::same(store.path(), &path));
                let store = open.unwrap_or_else(|| Store::new(&path));
                let revision = self.revision();
                Box::new(move |context| {
                    let progress = &context.progress;
                    // The recipes are the work, so they are saved even if their results cannot be had.
                    match bench.results.evaluate(&bench.document.stack, Effort::Final, None, progress) {
                        Ok(evaluated) => {
                            snapshot.kept = evaluated.kept();
                            snapshot.surface = Some(evaluated.terrain.surface().clone());
                        }
                        Err(error) if error.is::<Cancelled>() => return Err(error),
                        Err(error) => progress.note(format!("the layers are saved without their results: {error:#}")),
                    }
                    Ok(Outcome::Written(
                        Written::Project { store: store.save(&snapshot, progress)?, revision },
                        bench.results,
                    ))
                })
            }
            Output::Export(export) => {
                let sources = self.sources.clone();
                Box::new(move |context| {
                    let (report, range) = export.run(&mut bench, snapshot.view_state.range, &sources, context)?;
                    Ok(Outcome::Written(Written::Export { range, report: Box::new(report) }, bench.results))
                })
            }
            Output::Build { tile } => {
                let folder = self.project_path().and_then(Path::parent).unwrap_or(Path::new("")).into();
                let (build, sources) = (Build { folder, tile, kept: snapshot.view_state.range }, self.sources.clone());
                Box::new(move |context| {
                    let report = Box::new(build.run(&mut bench, &sources, context)?);
                    Ok(Outcome::Written(Written::Export { range: build.kept, report }, bench.results))
                })
            }
            Output::Render { path, size, frames } => {
                if let Some(path) = &path {
                    Picture::check_name(path)?;
                    self.sources.spare(path)?;
                }
                let shot =
                    Shot { size: size.unwrap_or(DEFAULT_PICTURE), timed: frames.unwrap_or(1), keep: path.is_some() };
                self.plan_drawing(move |scene, context| {
                    let (report, picture) = context.backend.render(scene, shot, &context.progress)?;
                    if let Some((path, picture)) = path.zip(picture) {
                        picture.save(&path, &context.progress)?;
                    }
                    Ok(Report::Render(report))
                })
            }
            Output::Fly(flight) => {
                flight.check()?;
                self.plan_drawing(move |scene, context| {
                    context.backend.fly(scene, &flight, &context.progress).map(Report::Flight)
                })
            }
        })
    }

    /// A task that hands the final scene to `draw`.
    fn plan_drawing(&self, draw: impl FnOnce(&Scene, &JobContext) -> Result<Report> + Send + 'static) -> Task<Outcome> {
        let (mut bench, mut bounds, view_state, rules_of) =
            (self.workbench(), self.bounds.clone(), self.view_state.clone(), self.rules_shown());
        Box::new(move |context| {
            let evaluated =
                bench.results.evaluate(&bench.document.stack, Effort::Final, rules_of, &context.progress)?;
            let terrain = displayed(&evaluated, rules_of.is_some());
            bounds.refresh(terrain.surface());
            let report = draw(&super::scene(&terrain, &bounds, &bench.document.look, &view_state), context)?;
            Ok(Outcome::Written(Written::Drawing(report), bench.results))
        })
    }
}
