//! Heights, and for an engine all that goes with them.

use super::materials::EngineMaps;
use super::scripts::{TileFiles, file_name};
use super::{EngineReport, Exporter, Position, Reads};
use crate::formats::write::{self, Format};
use crate::formats::{Cut, Engine};
use crate::terrain::Span;
use anyhow::{Result, ensure};
use std::path::PathBuf;

impl Exporter<'_> {
    /// Returns the range of an integer format.
    pub(super) fn heights(&mut self, format: Format, kept: Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
        let settings = self.settings;

        ensure!(format.is_integer() || settings.range.is_none(), "a float format holds metres, so it takes no range");
        let heights = self.values(Reads::Heights, |part| part.surface())?;
        let span = self
            .source
            .span(self.document.stack.is_live())
            .map_or_else(|| heights.span(self.layout.size()).map(Span::pair), Ok)?;
        let choose = || self.range(span, kept.filter(|kept| self.still_suits(*kept)));
        let chosen = format.is_integer().then(choose).transpose()?;
        // An engine that divides by 65536 is told of a range one step wider, so that it reads the very same heights.
        // A range that the user gave is what they will type, so then the samples give way instead.
        let [low, high] = chosen.unwrap_or([0.0, 1.0]);
        let levels = settings.engine.map_or(65_535.0, Engine::levels);
        let stretched = |by: f64| [low, if by == 1.0 { high } else { low + (high - low) * by }];
        let (written, typed) = match settings.range {
            Some(given) => (stretched(65_535.0 / levels), given),
            None => ([low, high], stretched(levels / 65_535.0)),
        };
        self.write(self.layout, &settings.path, format, &heights, written)?;
        let files = self.cuts(&self.layout, &settings.path)?.into_iter();
        self.writing.meant.extend(files.map(|(file, _)| (file, self.layout.tiles != [1, 1])));
        self.report.range = format.is_integer().then_some(typed);
        if let Some(engine) = settings.engine {
            self.writing.superseded.push((settings.path.clone(), write::is_export));
            let maps = self.engine_maps(engine)?;
            self.report.engine =
                Some(self.engine_report(engine, format, if format.is_integer() { typed } else { span }, &maps));
        }
        Ok(format.is_integer().then_some(written))
    }

    fn engine_report(&self, engine: Engine, format: Format, range: [f64; 2], maps: &EngineMaps) -> EngineReport {
        let (layout, path) = (&self.layout, &self.settings.path);
        let position = |cut: Cut| Position {
            file: self.file_of(path, cut).to_string_lossy().into(),
            position: engine.position(layout, cut.rect, range),
        };
        let files = |cut: Cut| {
            let name = |path: &PathBuf| file_name(&self.file_of(path, cut));
            TileFiles {
                heights: name(path),
                weights: maps.weights.iter().map(name).collect(),
                holes: maps.holes.as_ref().map(name).unwrap_or_default(),
                position: position(cut).position,
                column: cut.rect.c0,
                row: cut.rect.r0,
                columns: cut.rect.columns(),
                rows: cut.rect.rows(),
            }
        };
        EngineReport {
            values: engine.values(layout, format, range),
            columns: layout.grid.columns,
            rows: layout.grid.rows,
            tiles: layout.tiles,
            positions: layout.cuts().map(position).collect(),
            extent: layout.grid.extent(),
            span: range,
            tile_files: layout.cuts().map(files).collect(),
        }
    }
}
