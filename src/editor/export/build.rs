//! The `build` command: every output of the project, or none, and the scripts that import them.

use super::{ExportReport, Source, Writing};
use crate::base::files;
use crate::editor::edits::Workbench;
use crate::editor::{JobContext, Sources};
use crate::project::Export;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

/// A build's surroundings.
pub struct Build {
    /// The folder that the outputs' paths start from.
    pub folder: PathBuf,
    /// Only this tile of each tiled output. The rest goes with the first tile.
    pub tile: Option<[usize; 2]>,
    /// The range that the terrain was opened or last exported with.
    pub kept: Option<[f64; 2]>,
}

impl Build {
    pub fn run(&self, bench: &mut Workbench, sources: &Sources, context: &JobContext) -> Result<ExportReport> {
        let mut outputs = self.chosen(bench)?;
        // Outputs of one size share its evaluation.
        outputs.sort_by_key(|(size, _)| *size);
        for (_, output) in &outputs {
            let folder = files::folder_of(&output.path);
            std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
            output.prepare(bench);
        }
        let mut writing = Writing { tile: self.tile, ..Writing::default() };
        let mut written = Vec::new();
        for alike in outputs.chunk_by(|a, b| a.0 == b.0) {
            let (size, first) = &alike[0];
            let source = Source::of(bench, *size, files::folder_of(&first.path), &context.progress)?;
            for (_, output) in alike {
                let earlier = context.progress.take_notes();
                let result = output.write(&bench.document, &source, self.kept, &mut writing, context);
                let own = context.progress.take_notes().into_iter().map(|note| format!("in `{}`, {note}", output.name));
                earlier.into_iter().chain(own).for_each(|note| context.progress.note(note));
                written.push((output, result.with_context(|| format!("in the output `{}`", output.name))?.0));
            }
        }
        if self.tile.is_none_or(|tile| tile == [0, 0]) {
            super::scripts::write(&written, &bench.document, &mut writing.batch, &context.progress)?;
        }
        Ok(ExportReport { files: writing.commit(sources, &context.progress)?, ..ExportReport::default() })
    }

    /// The outputs that it writes, with their full paths, each after the size that it is worked out at.
    fn chosen(&self, bench: &Workbench) -> Result<Vec<((usize, usize), Export)>> {
        let outputs = &bench.document.outputs;
        ensure!(!outputs.is_empty(), "the project has no outputs; add some with `output` or `engine-outputs`");
        let mut chosen = Vec::new();
        for output in outputs {
            let layout = output
                .layout(bench.document.stack.grid())
                .with_context(|| format!("in the output `{}`", output.name))?;
            let tiles = if output.is_raster() { layout.tiles } else { [1, 1] };
            if self.tile.is_none_or(|[x, y]| x < tiles[0] && y < tiles[1]) {
                chosen.push((layout.covered, Export { path: self.folder.join(&output.path), ..output.clone() }));
            }
        }
        let [x, y] = self.tile.unwrap_or_default();
        ensure!(!chosen.is_empty(), "no output has a tile x{x} y{y}; tiles are counted from 0");
        Ok(chosen)
    }
}
