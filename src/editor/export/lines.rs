//! The lines of roads and rivers, and the shores of lakes.

use super::Exporter;
use crate::base::files;
use crate::base::schema::word;
use crate::formats::Engine;
use crate::formats::table::{end_with_numbers, text_cell};
use crate::terrain::{LineKind, LinePoint};
use anyhow::{Result, bail, ensure};
use glam::DVec3;
use serde::Serialize;
use std::io::Write;

#[derive(Serialize)]
struct Spline<'a> {
    /// Of its layer.
    name: &'a str,
    kind: LineKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<f64>,
    points: Vec<DVec3>,
    widths: Vec<f64>,
    banks: Vec<f64>,
}

#[derive(Serialize)]
struct Splines<'a> {
    splines: Vec<Spline<'a>>,
}

impl Exporter<'_> {
    pub(super) fn splines(&mut self) -> Result<()> {
        let units = self.settings.engine.map_or(1.0, Engine::units);
        let (traces, mut splines) = (self.source.overview().traces.clone(), Vec::new());
        for (name, survey) in traces.iter().filter_map(|trace| Some((&*trace.layer, trace.survey.as_deref()?))) {
            splines.extend(survey.lines.iter().map(|line| {
                let each = |value: &dyn Fn(&LinePoint) -> f64| line.points.iter().map(value).collect();
                Spline {
                    name,
                    kind: line.kind,
                    level: survey.lake_level().map(|level| level * units),
                    points: line.points.iter().map(|point| self.point(point.at)).collect(),
                    widths: each(&|point| point.width * units),
                    banks: each(&|point| point.bank),
                }
            }));
        }
        ensure!(!splines.is_empty(), "there are no roads, rivers or lakes to export");
        let path = &self.settings.path;
        match files::extension(path).as_str() {
            "json" => self.writing.batch.write(path, |out| Ok(serde_json::to_writer(out, &Splines { splines })?)),
            "csv" => self.writing.batch.write(path, |out| write_table(out, &splines)),
            _ => bail!("splines are written as .json or .csv"),
        }
    }
}

fn write_table(out: &mut impl Write, splines: &[Spline]) -> Result<()> {
    let mut text = b"row,name,kind,line,x,y,z,width,bank\n".to_vec();
    let mut row = 0;
    for (line, spline) in splines.iter().enumerate() {
        let cells = format!("{},{},{line}", text_cell(spline.name), word(&spline.kind));
        for (point, (width, bank)) in spline.points.iter().zip(spline.widths.iter().zip(&spline.banks)) {
            write!(text, "{row},{cells}")?;
            end_with_numbers(&mut text, [point.x, point.y, point.z, *width, *bank]);
            row += 1;
        }
    }
    Ok(out.write_all(&text)?)
}
