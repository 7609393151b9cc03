//! The `export` command: heights, maps and meshes.

use super::Workshop;
use crate::base::files::{self, Batch};
use crate::base::schema::word;
use crate::formats::mesh::{Mesh, MeshFormat};
use crate::formats::write::png::{self, Pixels};
use crate::formats::write::{Format, Sheet};
use crate::formats::{Engine, Layout, Picture, tile_path};
use crate::landform::maps;
use crate::project::Document;
use crate::terrain::{Field, Grid, Local, Plane, Rect, resample};
use crate::view::Bake;
use crate::{choice, settings};
use anyhow::{Context, Result, ensure};
use glam::DVec2;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// With no error given, a mesh of more vertices than this is made adaptive.
const FULL_MESH_LIMIT: usize = 1025 * 1025;
/// The sides of the colour map in a glTF.
const MESH_TEXTURE: std::ops::RangeInclusive<usize> = 512..=4096;

choice! {
    pub enum Map {
        Colour,
        /// One grey image for each material.
        Weights,
        /// Green points north, as OpenGL, Unity and Godot expect, unless the engine is Unreal.
        Normal,
        /// Green points south, as Unreal expects.
        NormalDirectx,
        Slope,
        Occlusion,
        Flow,
        Wear,
        Deposit,
        Curvature,
        Mask,
        Holes,
    }
}

settings! {
    /// Writes the heights, a map or a mesh. The extension chooses the format.
    #[schemars(extend("required" = ["path"]))]
    pub struct Export {
        #[schemars(extend("x-hidden" = true))]
        path: PathBuf = PathBuf::new(),
        /// Resamples to a size that the engine accepts, and writes its weight maps too.
        #[schemars(extend("x-unset" = "None"))]
        engine: Option<Engine> = None,
        /// Writes this map in place of the heights.
        #[schemars(extend("x-unset" = "Heights"))]
        map: Option<Map> = None,
        /// The values of black and white.
        #[schemars(inner(range(min = -1e12, max = 1e12)), extend("x-unit" = "m", "examples" = [[0, 500]]))]
        range: Option<[f64; 2]> = None,
        /// The columns and rows to resample to.
        #[schemars(inner(range(min = 2, max = 65_537)), extend("examples" = [[1025, 1025]]))]
        size: Option<[usize; 2]> = None,
        /// The number of files across and down.
        #[schemars(inner(range(min = 1, max = 256)), extend("examples" = [[2, 2]], "x-unset" = "One file"))]
        tiles: Option<[usize; 2]> = None,
        /// How far a mesh may be from any vertex. 0 gives the full grid.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [0.01, 20], "x-unit" = "m"))]
        max_error: Option<f64> = None,
    }
}

/// One export under way.
struct Exporter<'a> {
    settings: &'a Export,
    document: &'a Document,
    shop: &'a Workshop,
    layout: Layout,
    batch: Batch,
    report: Value,
}

impl Export {
    /// `kept` is the range that the terrain was opened or last exported with. Returns the report and the next such.
    /// `source` is the file that it was opened from, which only the export's own `path` may replace.
    pub fn run(
        &self,
        document: &Document,
        kept: Option<[f64; 2]>,
        source: Option<&Path>,
        shop: &Workshop,
    ) -> Result<(Value, Option<[f64; 2]>)> {
        let own = *document.terrain.grid();
        let grid = self.size.map_or(own, |[columns, rows]| Grid { columns, rows, ..own });
        let layout = Layout::new(grid, self.engine, self.tiles)?;
        let mut exporter = Exporter {
            settings: self,
            document,
            shop,
            layout,
            batch: Batch::default(),
            report: json!({ "files": [] }),
        };
        let mut kept = kept;
        match (MeshFormat::of(&self.path), Format::of(&self.path), self.map) {
            (Some(format), ..) => exporter.mesh(format)?,
            (_, Some(format), _) if self.max_error.is_some() => {
                anyhow::bail!("`max_error` is for meshes, not for {format:?} files")
            }
            (_, Some(format), Some(map)) => exporter.map(map, format)?,
            (_, Some(format), None) => kept = exporter.heights(format, kept)?.or(kept),
            _ => anyhow::bail!(
                "cannot export {}: use .png, .r16, .raw, .r8, .r32, .exr, .tif, .glb, .obj or .stl",
                self.path.display()
            ),
        }
        shop.progress.check()?;
        if let Some(path) = exporter
            .batch
            .paths()
            .find(|path| *path != self.path && source.is_some() && path.canonicalize().ok().as_deref() == source)
        {
            anyhow::bail!(
                "this export would also write {}, which is the file that was opened; choose another name",
                path.display()
            );
        }
        exporter.report["files"] = exporter.batch.commit()?.iter().map(|path| path.to_string_lossy()).collect();
        Ok((exporter.report, kept))
    }
}

impl Exporter<'_> {
    fn size(&self) -> (usize, usize) {
        (self.layout.grid.columns, self.layout.grid.rows)
    }

    fn sized(&self, field: &Field) -> Result<Field> {
        resample(field, self.size(), &self.shop.progress)
    }

    /// Each tile's file and vertices.
    fn cuts(&self, path: &Path) -> Vec<(PathBuf, Rect)> {
        self.layout
            .cuts()
            .map(|(x, y, rect)| (if self.layout.tiles == [1, 1] { path.into() } else { tile_path(path, x, y) }, rect))
            .collect()
    }

    /// `NAME_suffix.png` beside the main file.
    fn beside(&self, suffix: &str) -> PathBuf {
        let suffix: String = suffix.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        self.settings.path.with_file_name(format!("{}_{suffix}.png", files::stem(&self.settings.path)))
    }

    fn write(&mut self, path: &Path, format: Format, values: &Field, range: [f64; 2], eight_bit: bool) -> Result<()> {
        let scale = self.document.terrain.grid().last() / self.layout.grid.last();
        let georef = self.document.georef.as_ref().map(|georef| georef.moved(DVec2::ZERO, scale));
        let engine = self.settings.engine.filter(|_| format == Format::Raw16);
        for (path, rect) in self.cuts(path) {
            let sheet = Sheet {
                values,
                grid: self.layout.grid,
                georef: georef.as_ref(),
                rect,
                tiles: self.layout.tiles,
                range,
                eight_bit,
                engine,
            };
            sheet.write(&mut self.batch, &path, format, &self.shop.progress)?;
        }
        Ok(())
    }

    /// The given range if it holds `values`; otherwise `usual` if that does; otherwise their own.
    fn range(&self, values: &Field, usual: Option<[f64; 2]>) -> Result<[f64; 2]> {
        let [low, high] = values.span().pair();
        // Heights are `f32`, so one that was read from a range's end may lie a rounding outside it.
        let holds = |range: &[f64; 2]| {
            f64::from(range[0] as f32).min(range[0]) <= low && high <= f64::from(range[1] as f32).max(range[1])
        };
        if let Some(given @ [black, white]) = self.settings.range {
            ensure!(black < white, "the range must rise, and {black} to {white} does not");
            ensure!(
                holds(&given),
                "the range {black} to {white} would clip values that run from {} to {}; widen it or leave it out",
                low as f32,
                high as f32
            );
            return Ok(given);
        }
        Ok(usual.filter(holds).unwrap_or_else(|| {
            let least = if self.settings.map.is_some() { 1e-6 } else { 1.0 };
            let own = [low, high.max(low + least)];
            self.shop
                .progress
                .note(format!("black is {} and white is {}, the terrain's own range", own[0] as f32, own[1] as f32));
            own
        }))
    }

    fn heights(&mut self, format: Format, kept: Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
        let Export { engine, path, .. } = self.settings;
        engine.iter().try_for_each(|engine| engine.check_format(format))?;
        ensure!(
            format.is_integer() || self.settings.range.is_none(),
            "a float format holds metres, so it takes no range"
        );
        let heights = self.sized(self.document.terrain.surface())?;
        let chosen = format.is_integer().then(|| self.range(&heights, kept)).transpose()?;
        // An engine that divides by 65536 is told of a range one step wider, so that it reads the very same heights.
        // A range that the user gave is what they will type, so then the samples give way instead.
        let ([low, high], levels) = (chosen.unwrap_or([0.0, 1.0]), engine.map_or(65_535.0, Engine::levels));
        let stretched = |by: f64| [low, if by == 1.0 { high } else { low + (high - low) * by }];
        let (written, typed) = match self.settings.range {
            Some(given) => (stretched(65_535.0 / levels), given),
            None => ([low, high], stretched(levels / 65_535.0)),
        };
        self.write(path, format, &heights, written, false)?;
        if chosen.is_some() {
            self.report["range"] = json!(typed);
        }
        if let Some(engine) = engine {
            super::merge(&mut self.report, engine.values(&self.layout, typed));
            let Layout { grid, tiles } = self.layout;
            super::merge(&mut self.report, json!({ "columns": grid.columns, "rows": grid.rows, "tiles": tiles }));
            let weights = self.weights(*engine != Engine::Unreal);
            self.optional("weight maps", weights)?;
            if let Some(holes) = self.document.terrain.plane(Plane::Holes) {
                let (path, holes) = (self.beside("holes"), self.sized(holes)?);
                self.write(&path, Format::Png, &holes, [0.0, 1.0], true)?;
            }
        }
        Ok(chosen.map(|_| written))
    }

    /// Heights and geometry do not depend on a Vulkan driver, so what needs one is left out where there is none.
    fn optional<T>(&self, what: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is::<super::NoDriver>() => {
                self.shop.progress.note(format!("the {what} could not be made: {error:#}"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn bake(&self, bake: Bake, size: (usize, usize)) -> Result<Picture> {
        (self.shop.bake)(self.document, bake, size, &self.shop.progress)
    }

    /// Writes `count` channels of a picture that starts at `first`.
    fn write_channels(&mut self, path: &Path, picture: &Picture, first: usize, pixels: Pixels) -> Result<()> {
        for (path, rect) in self.cuts(path) {
            self.batch.write(&path, |out| {
                png::write(out, (rect.columns(), rect.rows()), pixels, None, &self.shop.progress, &|r, row| {
                    let count = row.len() / rect.columns();
                    for (out, pixel) in
                        row.chunks_exact_mut(count).zip(&picture.pixels[(rect.r0 + r) * picture.width + rect.c0..])
                    {
                        out.iter_mut().zip(&pixel[first..]).for_each(|(out, value)| *out = *value);
                    }
                })
            })?;
        }
        Ok(())
    }

    /// One grey image for each material, or with `packed` one RGBA image for each four.
    fn weights(&mut self, packed: bool) -> Result<()> {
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

    fn map(&mut self, map: Map, format: Format) -> Result<()> {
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
                return self.normals(if map == Map::Normal && self.settings.engine != Some(Engine::Unreal) {
                    -1.0
                } else {
                    1.0
                });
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
                let flow = terrain
                    .plane(Plane::Flow)
                    .cloned()
                    .map_or_else(|| maps::flow(terrain.grid(), terrain.surface()), Ok)?;
                if format.is_integer() {
                    progress.note("an integer flow map holds the logarithm to base 10 of the area in square metres");
                }
                (
                    self.sized(&if format.is_integer() {
                        flow.map(progress, |area| area.max(1e-12).log10())?
                    } else {
                        flow
                    })?,
                    None,
                )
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
        self.write(path, format, &values, range.unwrap_or_default(), false)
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
        for (path, rect) in self.cuts(&self.settings.path) {
            self.batch.write(&path, |out| {
                png::write(out, (rect.columns(), rect.rows()), Pixels::Rgb8, None, progress, &|r, row| {
                    for (c, out) in (rect.c0..).zip(row.as_chunks_mut::<3>().0) {
                        out.copy_from_slice(&(packed.get(c, rect.r0 + r) as u32).to_be_bytes()[1..]);
                    }
                })
            })?;
        }
        Ok(())
    }

    fn mesh(&mut self, format: MeshFormat) -> Result<()> {
        let Export { path, engine, map, range, tiles, max_error, .. } = self.settings;
        ensure!(
            engine.is_none() && map.is_none() && range.is_none() && tiles.is_none(),
            "a mesh takes no `engine`, `map`, `range` or `tiles`"
        );
        let (terrain, grid, progress) = (&self.document.terrain, self.layout.grid, &*self.shop.progress);
        let heights = self.sized(terrain.surface())?;
        let error = max_error.or_else(|| {
            let error = (f64::from(heights.span().size()) / 1000.0).max(1e-3);
            let error = (grid.vertices() > FULL_MESH_LIMIT).then(|| format!("{error:.1e}").parse().unwrap_or(error))?;
            progress.note(format!("the terrain is large, so the mesh is adaptive, within {error} m; set `--max-error` to change that, or to 0 for the full grid"));
            Some(error)
        });
        let holes = terrain.plane(Plane::Holes).map(|holes| self.sized(holes)).transpose()?;
        let colour = || {
            let side = |count: usize| count.clamp(*MESH_TEXTURE.start(), *MESH_TEXTURE.end());
            let mut png = Vec::new();
            self.bake(Bake::Colour, (side(grid.columns), side(grid.rows)))?.encode(&mut png, progress)?;
            Ok(png)
        };
        let (mesh, colour) = std::thread::scope(|scope| {
            let colour = (format == MeshFormat::Glb).then(|| scope.spawn(colour));
            let mesh = Mesh::new(&grid, &heights, holes.as_ref(), error.filter(|error| *error > 0.0), progress);
            (mesh, colour.map(|thread| thread.join().ok().context("baking the colour failed")?).transpose())
        });
        let (mesh, colour) = (mesh?, self.optional("colour", colour)?.flatten());
        let mut triangles = 0;
        self.batch.write(path, |out| {
            mesh.write(out, format, (&grid, &heights), colour.as_deref(), progress).map(|count| triangles = count)
        })?;
        super::merge(&mut self.report, json!({ "triangles": triangles, "max_error": error.unwrap_or(0.0) }));
        Ok(())
    }
}
