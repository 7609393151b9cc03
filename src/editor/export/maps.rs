//! Maps: those that the material rules bake, and those that follow from the heights.

use super::{Exporter, Map};
use crate::base::schema::word;
use crate::formats::write::Format;
use crate::formats::write::png::{self, Pixels};
use crate::formats::{Engine, Picture};
use crate::landform::maps;
use crate::terrain::{Field, Local, Plane};
use crate::view::Bake;
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::Path;

impl Exporter<'_> {
    pub(super) fn bake(&self, bake: Bake, size: (usize, usize)) -> Result<Picture> {
        self.shop.stage.bake(self.document, bake, size, &self.shop.progress)
    }

    /// Writes as many of a picture's channels as `pixels` has, from `first` on.
    fn write_channels(&mut self, path: &Path, picture: &Picture, first: usize, pixels: Pixels) -> Result<()> {
        let texts = (path != self.settings.path).then_some(png::COMPANION);
        for (path, rect) in self.cuts(path)? {
            self.batch.write(&path, |out| {
                png::write(
                    out,
                    (rect.columns(), rect.rows()),
                    pixels,
                    texts.as_slice(),
                    &self.shop.progress,
                    &|r, row| {
                        let count = row.len() / rect.columns();
                        for (out, pixel) in
                            row.chunks_exact_mut(count).zip(&picture.pixels[(rect.r0 + r) * picture.width + rect.c0..])
                        {
                            out.iter_mut().zip(&pixel[first..]).for_each(|(out, value)| *out = *value);
                        }
                    },
                )
            })?;
        }
        Ok(())
    }

    /// One grey image for each material, or with `packed` one RGBA image for each four.
    pub(super) fn weights(&mut self, packed: bool) -> Result<()> {
        let names: Vec<&str> = self.document.look.materials.iter().map(|material| material.name.as_str()).collect();
        let mut taken = vec![self.beside("holes").to_string_lossy().to_lowercase()];
        for (group, four) in names.chunks(4).enumerate() {
            let picture = self.bake(Bake::Weights(4 * group), self.size())?;
            if packed {
                self.write_channels(&self.beside(&format!("splat{group}")), &picture, 0, Pixels::Rgba8)?;
            }
            for (channel, name) in four.iter().enumerate().filter(|_| !packed) {
                let plain = self.beside(name).to_string_lossy().to_lowercase();
                let path = if taken.contains(&plain) {
                    self.beside(&format!("{name}-{}", 4 * group + channel))
                } else {
                    self.beside(name)
                };
                taken.push(plain);
                self.write_channels(&path, &picture, channel, Pixels::Grey8)?;
            }
        }
        self.report["materials"] = json!(names);
        Ok(())
    }

    pub(super) fn map(&mut self, map: Map, format: Format) -> Result<()> {
        let (terrain, grid, progress, path) =
            (&self.document.terrain, self.layout.grid, &*self.shop.progress, &self.settings.path);
        let is_picture = matches!(map, Map::Colour | Map::Weights | Map::Normal | Map::NormalDirectx);
        ensure!(!is_picture || format == Format::Png, "the {} map is written as .png", word(&map));
        ensure!(
            self.settings.range.is_none() || (format.is_integer() && !is_picture),
            "a range is for one value a pixel in an integer format"
        );
        let plane = |plane: Plane| self.sized(terrain.plane(plane).unwrap_or(&terrain.zeros()));
        let (values, usual) = match map {
            Map::Colour => return self.write_channels(path, &self.bake(Bake::Colour, self.size())?, 0, Pixels::Rgb8),
            Map::Weights => return self.weights(self.settings.engine.is_some_and(|engine| engine != Engine::Unreal)),
            Map::Normal | Map::NormalDirectx => {
                let green_is_north = map == Map::Normal && self.settings.engine != Some(Engine::Unreal);
                return self.normals(if green_is_north { -1.0 } else { 1.0 });
            }
            Map::Occlusion => {
                let picture = self.bake(Bake::Occlusion, self.size())?;
                let open = Field::from_bands(self.size(), progress, |band, out| {
                    out.iter_mut()
                        .zip(&picture.pixels[band.r0 * grid.columns..])
                        .for_each(|(out, pixel)| *out = f32::from(pixel[0]) / 255.0);
                    Ok(())
                })?;
                (open, Some([0.0, 1.0]))
            }
            Map::Slope => (maps::slope(&grid, &self.sized(terrain.surface())?, progress)?, Some([0.0, 90.0])),
            Map::Curvature => (maps::curvature(&grid, &self.sized(terrain.surface())?, progress)?, None),
            Map::Flow => {
                let stored = terrain.plane(Plane::Flow).cloned();
                let mut flow = stored.map_or_else(|| maps::flow(terrain.grid(), terrain.surface()), Ok)?;
                if format.is_integer() {
                    progress.note("an integer flow map holds the logarithm to base 10 of the area in square metres");
                    flow = flow.map(progress, |area| area.max(1e-12).log10())?;
                }
                (self.sized(&flow)?, None)
            }
            Map::Wear => (plane(Plane::Wear)?, None),
            Map::Deposit => (plane(Plane::Deposit)?, None),
            Map::Mask => (plane(Plane::Mask)?, Some([0.0, 1.0])),
            Map::Holes => (plane(Plane::Holes)?, Some([0.0, 1.0])),
        };
        let range = format.is_integer().then(|| self.range(&values, usual)).transpose()?;
        if range.is_some() {
            self.report["range"] = json!(range);
        }
        self.write(path, format, &values, range.unwrap_or_default())
    }

    /// Red is east and blue is up. Green is south times `green`.
    fn normals(&mut self, green: f32) -> Result<()> {
        let (heights, progress) = (self.sized(self.document.terrain.surface())?, &*self.shop.progress);
        // Three bytes fit in a float exactly.
        let packed = maps::derive(
            &self.layout.grid,
            &heights,
            progress,
            #[inline(always)]
            |local: Local| {
                let ([east, up, south], byte) = (local.normal(), |value: f32| (value * 127.5 + 128.0).floor());
                (byte(east) * 256.0 + byte(south * green)) * 256.0 + byte(up)
            },
        )?;
        for (path, rect) in self.cuts(&self.settings.path)? {
            self.batch.write(&path, |out| {
                png::write(out, (rect.columns(), rect.rows()), Pixels::Rgb8, &[], progress, &|r, row| {
                    for (c, out) in (rect.c0..).zip(row.as_chunks_mut::<3>().0) {
                        out.copy_from_slice(&(packed.get(c, rect.r0 + r) as u32).to_be_bytes()[1..]);
                    }
                })
            })?;
        }
        Ok(())
    }
}
