//! Small terrains that stand for a stamp, a brush or a file, for thumbnails.

use super::edits::{EditContext, Workbench};
use super::library::STAMPS;
use super::{Edit, GroundEdit, opening};
use crate::base::Progress;
use crate::formats::Import;
use crate::landform::{Generate, Generator};
use crate::project;
use crate::sculpt::{Brush, Falloff, Stroke};
use crate::stack::{Effort, Results};
use crate::terrain::{Grid, Terrain};
use anyhow::Result;

/// The vertices a side of those that are made for the purpose.
const SIDE: usize = 129;

fn context(progress: &Progress) -> EditContext<'_> {
    EditContext { progress, is_interactive: false, is_provisional: false }
}

/// `source` is a built-in stamp's name, or a heightmap's path.
pub fn stamp(source: &str) -> Result<Terrain> {
    let progress = &Progress::default();
    match STAMPS.find(source) {
        Some(entry) => entry.run(Some(SIDE), context(progress))?.0.terrain(progress),
        None => file(&Import::of(source)),
    }
}

/// A project is shown as it was saved, and nothing of it is worked out.
pub fn file(import: &Import) -> Result<Terrain> {
    let progress = &Progress::default();
    if !project::is_named(&import.path) {
        let preview = import.preview(SIDE, progress)?;
        return Ok(Terrain::new(
            Grid { columns: preview.heights.columns(), rows: preview.heights.rows(), ..preview.grid },
            preview.heights,
        ));
    }
    if let Some(overview) = project::load_overview(&import.path) {
        return Ok(overview.terrain);
    }
    let snapshot = project::load(&import.path, progress)?.snapshot;
    let stack = &snapshot.document.stack;
    Ok(Results::restored(stack, snapshot.kept, progress)?.evaluate(stack, Effort::Local, None, progress)?.terrain)
}

/// What a stroke of `brush` does to a small hill. Brushes that paint leave a mask.
pub fn brush(brush: Brush) -> Result<Terrain> {
    let progress = &Progress::default();
    let mut bench = Workbench::new(opening::flat(Grid::metric(SIDE, SIDE)));
    let stroke = |brush: Brush, radius: f64, strength: f64, points: &[[f64; 2]]| Stroke {
        brush,
        radius,
        strength,
        points: points.iter().map(Vec::from).collect(),
        ..Stroke::default()
    };
    let rough = GroundEdit::Generate(Generate {
        method: Generator::Ridged,
        height: Some(9.0),
        wavelength: Some(45.0),
        ..Generate::default()
    });
    let hill =
        GroundEdit::Stroke(Stroke { falloff: Falloff::Smooth, ..stroke(Brush::Raise, 70.0, 42.0, &[[0.0, -8.0]]) });
    let (across, still) = ([[-24.0, 18.0], [0.0, 4.0], [26.0, 8.0]], [[0.0, 4.0]; 12]);
    let held = |radius: f64, strength: f64| Stroke { spacing: 0.0, ..stroke(brush, radius, strength, &still) };
    let shown = match brush {
        Brush::Raise | Brush::Lower => stroke(brush, 16.0, 3.5, &across),
        Brush::Noise => Stroke { wavelength: Some(9.0), ..held(50.0, 0.6) },
        Brush::Stamp => stroke(brush, 60.0, 55.0, &still[..1]),
        Brush::Ramp => Stroke { falloff: Falloff::Plateau, ..stroke(brush, 14.0, 1.0, &[[30.0, 58.0], [0.0, -6.0]]) },
        Brush::Flatten | Brush::SetHeight => {
            Stroke { height: Some(24.0), falloff: Falloff::Plateau, ..held(42.0, 1.0) }
        }
        Brush::Clone => Stroke { source: Some([0.0, -8.0]), ..stroke(brush, 26.0, 1.0, &[[32.0, 34.0]]) },
        Brush::Terrace => Stroke { step: Some(11.0), ..held(60.0, 0.6) },
        Brush::Extrude => held(44.0, 0.07),
        Brush::Smooth | Brush::Erase => held(40.0, 0.2),
        Brush::Blur | Brush::Sharpen | Brush::Erode => held(58.0, 1.0),
        Brush::Hole => stroke(brush, 15.0, 1.0, &[[8.0, 20.0]]),
        Brush::Mask | Brush::Paint | Brush::Plant => stroke(Brush::Mask, 16.0, 0.5, &across),
    };
    let ground = match brush {
        Brush::Raise | Brush::Lower | Brush::Stamp => vec![],
        Brush::Noise | Brush::Terrace | Brush::Erode => vec![hill],
        _ => vec![rough, hill],
    };
    for edit in ground.into_iter().chain([GroundEdit::Stroke(shown)]) {
        Edit::Ground(edit).apply(&mut bench, context(progress))?;
    }
    bench.terrain(progress)
}
