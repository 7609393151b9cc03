//! Maps: those that the shaders bake, and those that follow from the heights.

use super::{Exporter, Map, Part, Reads};
use crate::base::greater;
use crate::base::schema::word;
use crate::editor::layers::hold_images;
use crate::formats::write::png::{self, Pixels};
use crate::formats::write::{COMPANION, Format, Values, bands};
use crate::formats::{Engine, Layout, Picture};
use crate::landform::maps;
use crate::landform::rules::Rule;
use crate::sculpt::RoadKind;
use crate::terrain::{Beyond, Channel, Derivatives, Field, Rect, Share};
use crate::view::Bake;
use crate::view::scatter::Planting;
use crate::view::weights::Weights;
use anyhow::{Result, ensure};
use std::path::PathBuf;

/// The speed that is full blue in a map of the current, in metres a second.
const FASTEST_CURRENT: f32 = 10.0;
const SHARES: [f64; 2] = [0.0, 1.0];

/// Three bytes, which fit in a float exactly.
#[inline(always)]
fn packed([red, green, blue]: [f32; 3]) -> f32 {
    (red.floor() * 256.0 + green.floor()) * 256.0 + blue.floor()
}

fn depths(part: &Part) -> Result<Field> {
    let water = part.terrain.water();
    part.evaluated(|places| {
        places.depths(&water, part.terrain.surface()).into_iter().map(|depth| greater(depth, 0.0)).collect()
    })
}

impl<'a> Exporter<'a> {
    pub(super) fn bake(&self, bake: Bake, size: (usize, usize)) -> Result<Picture> {
        self.context.backend.bake(self.source.overview(), self.look, bake, size, &self.context.progress)
    }

    /// A map of `value` of each of a baked map's pixels.
    fn baked(&self, bake: Bake, value: fn([u8; 4]) -> f32) -> Result<Values<'a>> {
        let (Picture { width, height, pixels }, size) = (self.bake(bake, self.layout.covered)?, self.layout.size());
        self.values(Reads::Heights, move |part| {
            part.tabulated(size, |c, r| value(pixels[r.min(height - 1) * width + c.min(width - 1)]))
        })
    }

    /// Writes 8-bit PNGs, or sets of them, side by side. For a rectangle of `layout`, `band` gives what writes a run of
    /// pixels: that gets a file's place in `paths`, a column and a row.
    pub(super) fn write_images<Run: Fn(usize, usize, usize, &mut [u8]) + Sync>(
        &mut self,
        layout: &Layout,
        paths: &[PathBuf],
        pixels: Pixels,
        band: impl Fn(Rect) -> Result<Run>,
    ) -> Result<()> {
        let texts = (paths[0] != self.settings.path).then_some(COMPANION);
        let sets = paths.iter().map(|path| self.cuts(layout, path)).collect::<Result<Vec<_>>>()?;
        for (tile, &(_, rect)) in sets[0].iter().enumerate() {
            let files: Vec<PathBuf> = sets.iter().map(|set| set[tile].0.clone()).collect();
            let size = (rect.columns(), rect.rows());
            self.writing.batch.write_together(&files, |outs| {
                let writers = outs.iter_mut().map(|out| png::Writer::new(out, size, pixels, texts.as_slice()));
                let mut writers = writers.collect::<Result<Vec<_>>>()?;
                for rows in bands(size) {
                    let run =
                        band(Rect { r0: rect.r0 + rows.start.saturating_sub(1), r1: rect.r0 + rows.end, ..rect })?;
                    for (index, writer) in writers.iter_mut().enumerate() {
                        let fill = |r: usize, out: &mut [u8]| run(index, rect.c0, rect.r0 + r, out);
                        writer.write(rows.clone(), &self.context.progress, &fill)?;
                    }
                }
                writers.into_iter().try_for_each(png::Writer::finish)
            })?;
        }
        Ok(())
    }

    /// Writes colours that are [`packed`].
    fn write_colours(&mut self, colours: &Values) -> Result<()> {
        let (layout, path) = (self.layout, std::slice::from_ref(&self.settings.path));
        self.write_images(&layout, path, Pixels::Rgb8, |rect| {
            let field = colours.holding(rect)?;
            Ok(move |_, c0: usize, r: usize, out: &mut [u8]| {
                for (out, c) in out.as_chunks_mut::<3>().0.iter_mut().zip(c0..) {
                    out.copy_from_slice(&(field.get(c, r) as u32).to_be_bytes()[1..]);
                }
            })
        })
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
        let green = if settings.engine == Some(Engine::Unreal) || map == Map::NormalDirectx { 1.0 } else { -1.0 };
        let grid = layout.grid;
        let (values, usual) = match map {
            Map::Colour => {
                let colours =
                    self.baked(Bake::Colour, |[red, green, blue, _]| packed([red, green, blue].map(f32::from)))?;
                return self.write_colours(&colours);
            }
            Map::Weights => return self.weights().map(drop),
            Map::Normal | Map::NormalDirectx => return self.write_colours(&self.normals(green)?),
            Map::Current => return self.write_colours(&self.current(green)?),
            Map::Holes if settings.engine == Some(Engine::Unity) => return self.unity_holes(&settings.path, format),
            Map::Roads => return self.roads(),
            Map::Density => return self.densities(),
            Map::Splines | Map::Scatter => unreachable!("these are not rasters"),
            Map::Occlusion => (self.baked(Bake::Occlusion, |open| f32::from(open[0]) / 255.0)?, Some(SHARES)),
            Map::Slope => (
                self.values(Reads::Heights, move |part| maps::slope(&grid, &part.surface()?, progress))?,
                Some([0.0, 90.0]),
            ),
            Map::Curvature => {
                (self.values(Reads::Heights, move |part| maps::curvature(&grid, &part.surface()?, progress))?, None)
            }
            Map::Flow => (self.flow(format)?, None),
            Map::Wear => (self.channel(Channel::Wear)?, None),
            Map::Deposit => (self.channel(Channel::Deposit)?, None),
            Map::Strata => (self.channel(Channel::Strata)?, Some(SHARES)),
            Map::Water => (self.values(Reads::All, depths)?, None),
            Map::WaterMask => (
                self.values(Reads::All, |part| depths(part)?.map(progress, |depth| f32::from(depth > 0.0)))?,
                Some(SHARES),
            ),
            Map::Mask if !settings.rules.is_empty() => (self.ruled_mask()?, Some(SHARES)),
            Map::Mask => (self.channel(Channel::Mask)?, Some(SHARES)),
            Map::Holes => (self.channel(Channel::Holes)?, Some(SHARES)),
        };
        if format.is_integer() {
            // A usual range holds its map, so one tile of a stream can be written without the others.
            let known = if let Values::Parts(_) = values { settings.range.or(usual) } else { None };
            let span = known.map_or_else(|| values.span(layout.size()).map(|span| span.pair()), Ok)?;
            self.report.range = Some(self.range(span, usual)?);
        }
        self.write(layout, &settings.path, format, &values, self.report.range.unwrap_or_default())
    }

    /// One that is painted, or that erosion has left.
    pub(super) fn channel(&self, channel: Channel) -> Result<Values<'a>> {
        let field = self.source.overview().channel_or_zeros(channel);
        self.values(Reads::Heights, move |part| part.enlarged(&field, Beyond::Zero))
    }

    fn ruled_mask(&self) -> Result<Values<'a>> {
        let (overview, mut look) = (self.source.overview(), self.look.clone());
        let rules = &self.settings.rules;
        // A `material` rule reads that material's own images too.
        let read: Vec<Rule> = look.rules().chain(rules).cloned().collect();
        hold_images(&mut look.rule_images, &read, &self.context.progress)?;
        look.check_rules(rules, "the mask")?;
        rules.iter().filter_map(Rule::layer).try_for_each(|name| self.document.stack.index(name).map(drop))?;
        let rules: Vec<Rule> = rules.iter().map(|rule| rule.limited(overview.grid(), overview.surface())).collect();
        self.values(Reads::All, move |part| {
            let terrain = &part.terrain;
            let weights = rules.iter().any(|rule| rule.material().is_some()).then(|| Weights::new(terrain, &look));
            let selector = look.selector(&rules, terrain, terrain.channel(Channel::Mask));
            part.evaluated(|places| {
                selector.shares(places, &weights.as_ref().map_or_else(Vec::new, |weights| weights.at(places)))
            })
        })
    }

    fn roads(&mut self) -> Result<()> {
        let roads = self.document.stack.roads().filter(|road| road.kind == RoadKind::Road);
        let names: Vec<&str> = roads.map(|road| road.name.as_str()).collect();
        ensure!(!names.is_empty(), "there are no roads to export");
        for (&name, path) in names.iter().zip(self.settings.each_beside(names.iter().copied())) {
            let bed = self.values(Reads::All, move |part| {
                let none = Share::Values(part.terrain.grid().zeros());
                let share = part.terrain.trace(name).map_or(&none, |trace| &trace.share);
                part.evaluated(|places| places.share(share))
            })?;
            self.write(self.layout, &path, Format::Png, &bed, SHARES)?;
        }
        Ok(())
    }

    fn densities(&mut self) -> Result<()> {
        let look = self.look;
        ensure!(!look.scatters.is_empty(), "there is no scatter to export");
        let paths = self.settings.each_beside(look.scatters.iter().map(|scatter| scatter.name.as_str()));
        for (kind, path) in paths.into_iter().enumerate() {
            let densities = self.values(Reads::All, move |part| {
                let planting = Planting::new(&part.terrain, look);
                part.evaluated(|places| planting.densities(kind, places))
            })?;
            self.write(self.layout, &path, Format::Png, &densities, SHARES)?;
        }
        Ok(())
    }

    /// Red is east, green is south times `green`, and blue is the speed.
    fn current(&self, green: f32) -> Result<Values<'a>> {
        self.values(Reads::All, move |part| {
            part.channel(Channel::CurrentEast)?.zip(
                &part.channel(Channel::CurrentSouth)?,
                part.progress,
                |east, south| {
                    let (way, speed) = glam::vec2(east, green * south).normalize_and_length();
                    let way = if speed > 0.0 { way } else { glam::Vec2::ZERO } * 127.5 + 128.0;
                    packed([way.x, way.y, (speed / FASTEST_CURRENT * 255.0 + 0.5).min(255.0)])
                },
            )
        })
    }

    fn flow(&self, format: Format) -> Result<Values<'a>> {
        let (terrain, progress) = (self.source.overview(), &self.context.progress);
        let stored = terrain.channel(Channel::Flow).cloned();
        let mut flow = stored.map_or_else(|| maps::flow(terrain.grid(), terrain.surface()), Ok)?;
        if format.is_integer() {
            progress.note("an integer flow map holds the logarithm to base 10 of the area in square metres");
            let least = terrain.grid().cell().element_product() as f32;
            flow = flow.map(progress, |area| area.max(least).log10())?;
        }
        self.values(Reads::Heights, move |part| part.enlarged(&flow, Beyond::Continued))
    }

    /// Red is east and blue is up. Green is south times `green`.
    fn normals(&self, green: f32) -> Result<Values<'a>> {
        let grid = self.layout.grid;
        self.values(Reads::Heights, move |part| {
            maps::derive(
                &grid,
                &part.surface()?,
                part.progress,
                #[inline(always)]
                |local: Derivatives| {
                    let [east, up, south] = local.normal();
                    let byte = |value: f32| value * 127.5 + 128.0;
                    packed([byte(east), byte(south * green), byte(up)])
                },
            )
        })
    }
}
