//! Saves, exports and pictures. Each works on a snapshot.

use super::{Editor, Outcome, Output, Task};
use crate::base::files;
use crate::formats::Picture;
use crate::project::{self, Store};
use crate::view::Shot;
use anyhow::{Result, ensure};

const DEFAULT_PICTURE: [usize; 2] = [1600, 1000];

impl Editor {
    pub(super) fn plan_output(&self, output: Output) -> Result<Task<Outcome>> {
        let snapshot = self.snapshot();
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
                    Ok(Outcome::Saved { store: store.save(&snapshot, &context.progress)?, revision })
                })
            }
            Output::Export(export) => {
                let sources = self.sources.clone();
                Box::new(move |context| {
                    let (report, range) =
                        export.run(&snapshot.document, snapshot.view_state.range, &sources, context)?;
                    Ok(Outcome::Exported { range, report: Box::new(report) })
                })
            }
            Output::Render { path, size, frames } => {
                if let Some(path) = &path {
                    Picture::check_name(path)?;
                    self.sources.spare(path)?;
                }
                let shot =
                    Shot { size: size.unwrap_or(DEFAULT_PICTURE), timed: frames.unwrap_or(1), keep: path.is_some() };
                let bounds = self.bounds.clone();
                Box::new(move |context| {
                    let scene = super::scene(&snapshot.document, &bounds, &snapshot.view_state);
                    let (report, picture) = context.backend.render(&scene, shot, &context.progress)?;
                    if let Some((path, picture)) = path.zip(picture) {
                        picture.save(&path, &context.progress)?;
                    }
                    Ok(Outcome::Drawn(report))
                })
            }
        })
    }
}
