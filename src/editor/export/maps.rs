//! Maps: those that the shaders bake, and those that follow from the heights.

use super::{Exporter, Map};
use crate::base::greater;
use crate::base::schema::word;
use crate::editor::layers::hold_images;
use crate::formats::write::png::{self, Pixels};
use crate::formats::write::{COMPANION, Format};
use crate::formats::{Engine, Layout, Picture};
use crate::landform::maps;
use crate::landform::rules::{Places, Rule};
use crate::sculpt::RoadKind;
use crate::terrain::{Beyond, Channel, Derivatives, Field, Rect, Share, cut_band};
use crate::view::Bake;
use crate::view::scatter::Planting;
use crate::view::weights::Weights;
use anyhow::{Result, ensure};
use std::path::Path;

/// The speed that is full blue in a map of the current, in metres a second.
const FASTEST_CURRENT: f32 = 10.0;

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
        let is_picture =
            matches!(map, Map::Colour | Map::Normal | Map::NormalDirectx | Map::Current) || map.is_beside();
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
            Map::Strata => (self.channel(Channel::Strata)?, Some([0.0, 1.0])),
            Map::Water => (self.depths()?, None),
            Map::WaterMask => (self.depths()?.map(progress, |depth| f32::from(depth > 0.0))?, Some([0.0, 1.0])),
            Map::Current => return self.current(),
            Map::Roads => return self.roads(),
            Map::Density => return self.densities(),
            Map::Splines | Map::Scatter => unreachable!("these are not rasters"),
            Map::Mask if !settings.rules.is_empty() => (self.ruled_mask()?, Some([0.0, 1.0])),
            Map::Mask => (self.channel(Channel::Mask)?, Some([0.0, 1.0])),
            Map::Holes => (self.channel(Channel::Holes)?, Some([0.0, 1.0])),
        };
        self.report.range = format.is_integer().then(|| self.range(&values, usual)).transpose()?;
        self.write(layout, &settings.path, format, &values, self.report.range.unwrap_or_default())
    }

    /// What `values` gives for the terrain's vertices, on the export's grid.
    fn evaluated(&self, values: impl Fn(&Places) -> Vec<f32> + Sync) -> Result<Field> {
        let grid = self.terrain.grid();
        let tile = |rect: Rect| cut_band(&values(&Places::vertices(grid, rect)), rect.columns()).remove(0);
        self.sized(&Field::from_tiles(grid.size(), &self.context.progress, tile)?, Beyond::Zero)
    }

    fn depths(&self) -> Result<Field> {
        let water = self.terrain.water();
        self.evaluated(|places| {
            places.depths(&water, self.terrain.surface()).into_iter().map(|depth| greater(depth, 0.0)).collect()
        })
    }

    fn ruled_mask(&self) -> Result<Field> {
        let (rules, mut look) = (&self.settings.rules, self.document.look.clone());
        let weights = rules.iter().any(|rule| rule.material().is_some()).then(|| Weights::new(&self.terrain, &look));
        hold_images(&mut look.rule_images, rules, &self.context.progress)?;
        look.check_rules(rules, "the mask")?;
        rules.iter().filter_map(Rule::layer).try_for_each(|name| self.document.stack.index(name).map(drop))?;
        let selector = look.selector(rules, &self.terrain, self.terrain.channel(Channel::Mask));
        self.evaluated(|places| {
            selector.shares(places, &weights.as_ref().map_or_else(Vec::new, |weights| weights.at(places)))
        })
    }

    fn roads(&mut self) -> Result<()> {
        let names: Vec<&str> = self
            .document
            .stack
            .roads()
            .filter(|road| road.kind == RoadKind::Road)
            .map(|road| road.name.as_str())
            .collect();
        ensure!(!names.is_empty(), "there are no roads to export");
        for (name, path) in names.iter().zip(self.each_beside(names.iter().copied())) {
            let share = self
                .terrain
                .trace(name)
                .map_or_else(|| Share::Values(self.terrain.grid().zeros()), |trace| trace.share.clone());
            self.write(self.layout, &path, Format::Png, &self.evaluated(|places| places.share(&share))?, [0.0, 1.0])?;
        }
        Ok(())
    }

    fn densities(&mut self) -> Result<()> {
        let look = &self.document.look;
        ensure!(!look.scatters.is_empty(), "there is no scatter to export");
        let planting = Planting::new(&self.terrain, look);
        for (kind, path) in
            self.each_beside(look.scatters.iter().map(|scatter| scatter.name.as_str())).into_iter().enumerate()
        {
            self.write(
                self.layout,
                &path,
                Format::Png,
                &self.evaluated(|places| planting.densities(kind, places))?,
                [0.0, 1.0],
            )?;
        }
        Ok(())
    }

    fn current(&mut self) -> Result<()> {
        let (settings, layout) = (self.settings, self.layout);
        let (east, south) = (self.channel(Channel::CurrentEast)?, self.channel(Channel::CurrentSouth)?);
        let green = if settings.engine == Some(Engine::Unreal) { 1.0 } else { -1.0 };
        self.write_pixels(&layout, &settings.path, Pixels::Rgb8, |c, r, out| {
            let current = glam::vec2(east.get(c, r), green * south.get(c, r));
            let way = current.normalize_or_zero() * 127.5 + 128.0;
            out.copy_from_slice(
                &[way.x, way.y, current.length() / FASTEST_CURRENT * 255.0 + 0.5].map(|value| value as u8),
            );
        })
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
