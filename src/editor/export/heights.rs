//! Heights, and for an engine all that goes with them.

use super::{EngineReport, Exporter, Position};
use crate::formats::Engine;
use crate::formats::write::Format;
use anyhow::{Result, ensure};

impl Exporter<'_> {
    /// Returns the range of an integer format.
    pub(super) fn heights(&mut self, format: Format, kept: Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
        let settings = self.settings;
        settings.engine.iter().try_for_each(|engine| engine.check_format(format))?;
        ensure!(format.is_integer() || settings.range.is_none(), "a float format holds metres, so it takes no range");
        let heights = self.surface()?;
        let choose = || self.range(&heights, kept.filter(|kept| self.still_suits(*kept)));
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
        self.report.range = format.is_integer().then_some(typed);
        if let Some(engine) = settings.engine {
            self.report.engine = Some(self.engine_report(engine, format, typed)?);
            self.superseded.push(settings.path.clone());
            self.engine_maps(engine)?;
        }
        Ok(format.is_integer().then_some(written))
    }

    fn engine_report(&self, engine: Engine, format: Format, range: [f64; 2]) -> Result<EngineReport> {
        let layout = &self.layout;
        let files = self.cuts(layout, &self.settings.path)?.into_iter();
        let positions = files.map(|(file, rect)| Position {
            file: file.to_string_lossy().into(),
            position: engine.position(layout, rect, range),
        });
        Ok(EngineReport {
            values: engine.values(layout, format, range),
            columns: layout.grid.columns,
            rows: layout.grid.rows,
            tiles: layout.tiles,
            positions: positions.collect(),
        })
    }
}
