//! Maps: those that the shaders bake, and those that follow from the heights.

use super::{Exporter, Map};
use crate::base::schema::word;
use crate::formats::write::png::{self, Pixels};
use crate::formats::write::{COMPANION, Format};
use crate::formats::{Engine, Layout, Picture};
use crate::landform::maps;
use crate::terrain::{Beyond, Channel, Derivatives, Field};
use crate::view::Bake;
use anyhow::{Result, ensure};
use std::path::Path;

impl Exporter<'_> {
    pub(super) fn bake(&self, bake: Bake, size: (usize, usize)) -> Result<Picture> {
        self.context.backend.bake(&self.terrain, &self.document.look, bake, size, &self.context.progress)
    }

    /// A baked map's pixel at any column and row of the export.
    fn baked(&self, bake: Bake) -> Result<impl Fn(usize, usize) -> [u8; 4] + use<>> {
        let Picture { width, height, pixels } = self.bake(bake, self.layout.covered)?;
        Ok(move |c: usize, r: usize| pixels[r.min(height - 1) * width + c.min(width - 1)])
    }

    /// Writes an 8-bit PNG, or a set of them. `pixel` gets a column and a row of `layout`.
    pub(super) fn write_pixels(
        &mut self,
        layout: &Layout,
        path: &Path,
        pixels: Pixels,
        pixel: impl Fn(usize, usize, &mut [u8]) + Sync,
    ) -> Result<()> {
        self.write_rows(layout, path, pixels, |c0, r, row| {
            row.chunks_exact_mut(pixels.bytes()).zip(c0..).for_each(|(out, c)| pixel(c, r, out));
        })
    }

    /// The same, where `row` writes a run of pixels from that column on.
    pub(super) fn write_rows(
        &mut self,
        layout: &Layout,
        path: &Path,
        pixels: Pixels,
        row: impl Fn(usize, usize, &mut [u8]) + Sync,
    ) -> Result<()> {
        let texts = (path != self.settings.path).then_some(COMPANION);
        for (path, rect) in self.cuts(layout, path)? {
            let fill = |r: usize, out: &mut [u8]| row(rect.c0, rect.r0 + r, out);
            let size = (rect.columns(), rect.rows());
            self.batch
                .write(&path, |out| png::write(out, size, pixels, texts.as_slice(), &self.context.progress, &fill))?;
        }
        Ok(())
    }

    pub(super) fn map(&mut self, map: Map, format: Format) -> Result<()> {
        let (settings, layout, progress) = (self.settings, self.layout, &*self.context.progress);
        let is_picture = matches!(map, Map::Colour | Map::Weights | Map::Normal | Map::NormalDirectx);
        ensure!(!is_picture || format == Format::Png, "the {} map is written as .png", word(&map));
        ensure!(
            settings.range.is_none() || (format.is_integer() && !is_picture),
            "a range is for one value a pixel in an integer format"
        );
        let (values, usual) = match map {
            Map::Colour => {
                let colour = self.baked(Bake::Colour)?;
                return self.write_pixels(&layout, &settings.path, Pixels::Rgb8, |c, r, out| {
                    out.copy_from_slice(&colour(c, r)[..3])
                });
            }
            Map::Weights => return self.weights(),
            Map::Normal if settings.engine != Some(Engine::Unreal) => return self.normals(-1.0),
            Map::Normal | Map::NormalDirectx => return self.normals(1.0),
            Map::Holes if settings.engine == Some(Engine::Unity) => return self.unity_holes(&settings.path, format),
            Map::Occlusion => (self.occlusion()?, Some([0.0, 1.0])),
            Map::Slope => (maps::slope(&layout.grid, &self.surface()?, progress)?, Some([0.0, 90.0])),
            Map::Curvature => (maps::curvature(&layout.grid, &self.surface()?, progress)?, None),
            Map::Flow => (self.flow(format)?, None),
            Map::Wear => (self.channel(Channel::Wear)?, None),
            Map::Deposit => (self.channel(Channel::Deposit)?, None),
            Map::Mask => (self.channel(Channel::Mask)?, Some([0.0, 1.0])),
            Map::Holes => (self.channel(Channel::Holes)?, Some([0.0, 1.0])),
        };
        self.report.range = format.is_integer().then(|| self.range(&values, usual)).transpose()?;
        self.write(layout, &settings.path, format, &values, self.report.range.unwrap_or_default())
    }

    fn occlusion(&self) -> Result<Field> {
        let open = self.baked(Bake::Occlusion)?;
        Field::from_bands(self.layout.size(), &self.context.progress, |band, out| {
            for (row, r) in out.chunks_mut(band.columns()).zip(band.r0..) {
                row.iter_mut().enumerate().for_each(|(c, out)| *out = f32::from(open(c, r)[0]) / 255.0);
            }
            Ok(())
        })
    }

    fn flow(&self, format: Format) -> Result<Field> {
        let (terrain, progress) = (&self.terrain, &self.context.progress);
        let stored = terrain.channel(Channel::Flow).cloned();
        let mut flow = stored.map_or_else(|| maps::flow(terrain.grid(), terrain.surface()), Ok)?;
        if format.is_integer() {
            progress.note("an integer flow map holds the logarithm to base 10 of the area in square metres");
            let least = terrain.grid().cell().element_product() as f32;
            flow = flow.map(progress, |area| area.max(least).log10())?;
        }
        self.sized(&flow, Beyond::Continued)
    }

    /// Red is east and blue is up. Green is south times `green`.
    fn normals(&mut self, green: f32) -> Result<()> {
        let (settings, layout) = (self.settings, self.layout);
        // Three bytes fit in a float exactly.
        let packed = maps::derive(
            &layout.grid,
            &self.surface()?,
            &self.context.progress,
            #[inline(always)]
            |local: Derivatives| {
                let [east, up, south] = local.normal();
                let byte = |value: f32| (value * 127.5 + 128.0).floor();
                (byte(east) * 256.0 + byte(south * green)) * 256.0 + byte(up)
            },
        )?;
        self.write_pixels(&layout, &settings.path, Pixels::Rgb8, |c, r, out| {
            out.copy_from_slice(&(packed.get(c, r) as u32).to_be_bytes()[1..])
        })
    }
}
