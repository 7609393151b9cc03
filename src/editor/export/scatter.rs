//! Every plant and rock, as a table or as a scene.

use super::{Exporter, Reads, Source};
use crate::base::{Progress, files, memory};
use crate::formats::Engine;
use crate::formats::model::{Instanced, Transform, write_instanced};
use crate::formats::table::{end_with_numbers, text_cell};
use crate::formats::write::bands;
use crate::terrain::Rect;
use crate::view::Look;
use crate::view::scatter::{Object, Planting};
use anyhow::{Result, bail, ensure};
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use std::io::Write;

/// The most places that an export tries, of which the rules may take few.
const MOST_PLACES: f64 = 1e9;

/// Hands `take` all the objects of a kind, some chunks at a time, a band of the terrain after another.
fn each_batch(
    source: &Source,
    look: &Look,
    kind: usize,
    progress: &Progress,
    mut take: impl FnMut(Vec<Vec<Object>>) -> Result<()>,
) -> Result<()> {
    let grid = source.grid();
    let edge = |row: usize| match row {
        0 => -grid.length,
        _ if row == grid.rows => grid.length,
        _ => grid.position(DVec2::splat(row as f64)).y,
    };
    for rows in bands(grid.size()) {
        let terrain = source.around(Rect { r0: rows.start, r1: rows.end, ..grid.all() }, Reads::All, progress)?;
        Planting::new(&terrain, look).each_batch(kind, edge(rows.start)..edge(rows.end), progress, &mut take)?;
    }
    Ok(())
}

impl Exporter<'_> {
    pub(super) fn scatter(&mut self) -> Result<()> {
        let (look, grid) = (self.look, self.source.grid());
        ensure!(!look.scatters.is_empty(), "there is no scatter to export");
        for scatter in &look.scatters {
            let places = Planting::PLACES_A_SQUARE * grid.width * grid.length / scatter.spacing.powi(2);
            ensure!(
                places <= MOST_PLACES,
                "`{}` has {places:.1e} places on this terrain, and an export tries at most {MOST_PLACES:.0e}; widen its `spacing`, or export the `density` map",
                scatter.name
            );
        }
        let objects = match files::extension(&self.settings.path).as_str() {
            "csv" => self.table()?,
            "glb" => self.scene()?,
            _ => bail!("a scatter is written as .csv or .glb"),
        };
        self.report.objects = Some(objects);
        Ok(())
    }

    fn table(&mut self) -> Result<usize> {
        let (engine, grid) = (self.settings.engine, *self.source.grid());
        let origin = self.point(DVec3::ZERO);
        // Unreal takes a data table's first column as the name of each row, and Unity's trees stand at shares of a terrain.
        let (is_numbered, has_shares) = (engine == Some(Engine::Unreal), engine == Some(Engine::Unity));
        let numbers = |object: &Object| {
            let (own, up, yaw) = (object.position, object.up.as_dvec3(), f64::from(object.yaw));
            let (at, up, yaw) = engine.map_or((own, up, yaw), |engine| {
                (origin + engine.direction(own) * engine.units(), engine.direction(up), engine.yaw(yaw))
            });
            [at.x, at.y, at.z, yaw, object.scale.into(), up.x, up.y, up.z]
        };
        let (look, source, progress) = (self.look, self.source, &self.context.progress);
        let mut count = 0;
        self.writing.batch.write(&self.settings.path, |out| {
            let header = [is_numbered.then_some("row,"), Some("name,"), has_shares.then_some("share_x,share_z,")];
            writeln!(out, "{}x,y,z,yaw,scale,up_x,up_y,up_z", header.into_iter().flatten().collect::<String>())?;
            for (kind, scatter) in look.scatters.iter().enumerate() {
                let name = text_cell(&scatter.name);
                let lines = |(first, objects): (usize, Vec<Object>)| {
                    let mut text = Vec::with_capacity(96 * objects.len());
                    for (row, object) in (first..).zip(&objects) {
                        if is_numbered {
                            write!(text, "{row},")?;
                        }
                        text.extend(name.bytes());
                        if has_shares {
                            write!(
                                text,
                                ",{:.8},{:.8}",
                                0.5 + object.position.x / grid.width,
                                0.5 - object.position.z / grid.length
                            )?;
                        }
                        end_with_numbers(&mut text, numbers(object));
                    }
                    Ok(text)
                };
                each_batch(source, look, kind, progress, |chunks| {
                    let numbered = |objects: Vec<Object>| {
                        count += objects.len();
                        (count - objects.len(), objects)
                    };
                    let chunks: Vec<(usize, Vec<Object>)> = chunks.into_iter().map(numbered).collect();
                    let texts = chunks.into_par_iter().map(lines).collect::<Result<Vec<_>>>()?;
                    Ok(texts.iter().try_for_each(|text| out.write_all(text))?)
                })?;
            }
            Ok(())
        })?;
        Ok(count)
    }

    fn scene(&mut self) -> Result<usize> {
        ensure!(self.settings.engine.is_none(), "a .glb has its own axes, so it takes no `engine`");
        let look = self.look;
        let mut kinds = Vec::new();
        for (kind, scatter) in look.scatters.iter().enumerate() {
            let mut transforms = Vec::new();
            each_batch(self.source, look, kind, &self.context.progress, |chunks| {
                let transform = |object: &Object| Transform {
                    position: object.position.as_vec3(),
                    rotation: object.rotation(),
                    scale: object.scale,
                };
                let count = transforms.len() + chunks.iter().map(Vec::len).sum::<usize>();
                if count > transforms.capacity() {
                    memory::require(2 * count * size_of::<Transform>(), "this scene")?;
                }
                transforms.par_extend(chunks.par_iter().flat_map_iter(|objects| objects.iter().map(transform)));
                Ok(())
            })?;
            if !transforms.is_empty() {
                let (model, tint) = (&look.shape(scatter).levels[0], DVec3::from(scatter.tint).as_vec3());
                kinds.push(Instanced { name: &scatter.name, model, tint, transforms });
            }
        }
        ensure!(!kinds.is_empty(), "the rules place nothing, so the scene would be empty");
        self.writing.batch.write(&self.settings.path, |out| write_instanced(out, &kinds))?;
        Ok(kinds.iter().map(|kind| kind.transforms.len()).sum())
    }
}
