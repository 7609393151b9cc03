//! Materials and holes, in the form that each engine takes.

use super::{Exporter, Ownership, Part, Reads};
use crate::base::{lerp, memory};
use crate::formats::write::png::Pixels;
use crate::formats::write::{self, Format};
use crate::formats::{Engine, Layout};
use crate::landform::rules::Places;
use crate::terrain::{Beyond, Channel, Grid, MAX_MATERIALS, Rect};
use crate::view::Look;
use crate::view::weights::{self, Weights};
use anyhow::Result;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// Where Terrain3D's control map holds its two textures and the second's share, and its flags.
const BASE_SHIFT: u32 = 27;
const OVERLAY_SHIFT: u32 = 22;
const BLEND_SHIFT: u32 = 14;
const HOLE_BIT: u32 = 1 << 2;

/// Weights are worked out in blocks of this many columns and rows, which stay in the processor's cache.
const BLOCK: [usize; 2] = [256, 16];

/// The files that go beside an engine's heights, by the names of their sets.
pub(super) struct EngineMaps {
    pub weights: Vec<PathBuf>,
    pub holes: Option<PathBuf>,
}

/// A rectangle of an image of each material's weights. They sum to exactly 255.
struct WeightMaps {
    rect: Rect,
    /// For each band of rows, each material's bytes.
    bands: Vec<Vec<Vec<u8>>>,
}

impl WeightMaps {
    /// Those that `part` is for, of an image of `size` whose first and last pixels lie on the terrain's corners.
    fn new(part: &Part, look: &Look, (columns, rows): (usize, usize)) -> Result<Self> {
        let (grid, weights, materials) = (part.terrain.grid(), Weights::new(&part.terrain, look), look.materials.len());
        let on_the_image = Rect { c0: part.rect.c0.min(columns - 1), r0: part.rect.r0.min(rows - 1), ..part.rect };
        let rect = on_the_image.clip(Rect::sized(columns, rows));
        memory::require(materials * rect.area(), "the weight maps")?;
        let count = rect.rows().div_ceil(BLOCK[1]);
        let band = |band: usize| {
            part.progress.advance(count)?;
            let (r0, r1) = (rect.r0 + band * BLOCK[1], rect.r1.min(rect.r0 + (band + 1) * BLOCK[1]));
            let mut maps = vec![vec![0; rect.columns() * (r1 - r0)]; materials];
            for c0 in (rect.c0..rect.c1).step_by(BLOCK[0]) {
                let block = Rect { c0, r0, c1: rect.c1.min(c0 + BLOCK[0]), r1 };
                let values = match grid.size() == (columns, rows) {
                    true => weights.at(&Places::vertices(grid, block)),
                    false => resampled(&weights, grid, Grid::metric(columns, rows), block),
                };
                for (map, bytes) in maps.iter_mut().zip(weights::to_bytes(&values)) {
                    for (row, bytes) in map.chunks_mut(rect.columns()).zip(bytes.chunks(block.columns())) {
                        row[c0 - rect.c0..][..bytes.len()].copy_from_slice(bytes);
                    }
                }
            }
            Ok(maps)
        };
        Ok(Self { rect, bands: (0..count).into_par_iter().map(band).collect::<Result<_>>()? })
    }

    /// From `column` on. Past the last row or column it is the last.
    fn run(&self, material: usize, column: usize, row: usize) -> &[u8] {
        let (rect, row) = (self.rect, row.min(self.rect.r1 - 1) - self.rect.r0);
        let whole = &self.bands[row / BLOCK[1]][material][row % BLOCK[1] * rect.columns()..][..rect.columns()];
        &whole[column.min(rect.c1 - 1) - rect.c0..]
    }

    /// Past the edge they are the edge's.
    fn at(&self, column: usize, row: usize) -> [u8; MAX_MATERIALS] {
        let mut weights = [0; MAX_MATERIALS];
        for (material, weight) in weights[..self.bands[0].len()].iter_mut().enumerate() {
            *weight = self.run(material, column, row)[0];
        }
        weights
    }

    /// The two heaviest materials, as Terrain3D packs them.
    fn control(&self, column: usize, row: usize) -> u32 {
        let weights = self.at(column, row);
        let base = heaviest(&weights, None);
        let overlay = heaviest(&weights, Some(base));
        let blend = 255 * u32::from(weights[overlay]) / (u32::from(weights[base]) + u32::from(weights[overlay]));
        let overlay = if blend == 0 { base } else { overlay };
        (base as u32) << BASE_SHIFT | (overlay as u32) << OVERLAY_SHIFT | blend << BLEND_SHIFT
    }
}

/// The weights in a block of an `image` of another size, from the lattice that is about as fine as it.
fn resampled(weights: &Weights, grid: &Grid, image: Grid, block: Rect) -> Vec<Vec<f32>> {
    let stride = grid.last() / image.last().max(glam::DVec2::ONE);
    let step = 1 << (stride.min_element().max(1.0) as usize).ilog2();
    let lattice = grid.lattice(step);
    let taps = |pixels: std::ops::Range<usize>, stride: f64, count: usize| -> Vec<(usize, f32)> {
        let tap = |at: f64| ((at as usize).min(count - 2), (at - (at as usize).min(count - 2) as f64) as f32);
        pixels.map(|pixel| tap(pixel as f64 * stride / step as f64)).collect()
    };
    let (across, down) =
        (taps(block.c0..block.c1, stride.x, lattice.c1), taps(block.r0..block.r1, stride.y, lattice.r1));
    let read =
        Rect { c0: across[0].0, r0: down[0].0, c1: across[across.len() - 1].0 + 2, r1: down[down.len() - 1].0 + 2 };
    let stretched = |values: Vec<f32>| {
        let mut out = Vec::with_capacity(block.area());
        for (r, v) in &down {
            let (north, south) = values[(r - read.r0) * read.columns()..].split_at(read.columns());
            let row: Vec<f32> = north.iter().zip(south).map(|(north, south)| lerp(*north, *south, *v)).collect();
            out.extend(across.iter().map(|(c, u)| lerp(row[c - read.c0], row[c - read.c0 + 1], *u)));
        }
        out
    };
    weights.at(&Places::lattice(grid, step, read)).into_iter().map(stretched).collect()
}

fn heaviest(weights: &[u8], except: Option<usize>) -> usize {
    (0..weights.len()).filter(|index| Some(*index) != except).min_by_key(|index| Reverse(weights[*index])).unwrap_or(0)
}

impl Exporter<'_> {
    /// Writes what goes beside an engine's heights.
    pub(super) fn engine_maps(&mut self, engine: Engine) -> Result<EngineMaps> {
        let others = ["splat0", "splat1", "splat2", "splat3", "holes"].map(|name| self.settings.beside(name));
        let names = self.weight_paths().into_iter().chain(others);
        self.writing.superseded.extend(names.map(|name| (name, write::is_companion as Ownership)));
        let (weights, holes) = (self.weights()?, self.settings.beside("holes"));
        // With no holes a map is still written over an earlier export's, so that importing it again closes them.
        let had_holes = self.layout.cuts().map(|cut| self.file_of(&holes, cut)).any(|file| write::is_companion(&file));
        match engine {
            Engine::Godot => return Ok(EngineMaps { weights, holes: None }),
            _ if self.source.overview().channel(Channel::Holes).is_none() && !had_holes => {
                return Ok(EngineMaps { weights, holes: None });
            }
            Engine::Unity => self.unity_holes(&holes, Format::Png)?,
            Engine::Unreal | Engine::Blender => {
                self.write(self.layout, &holes, Format::Png, &self.channel(Channel::Holes)?, [0.0, 1.0])?
            }
        }
        Ok(EngineMaps { weights, holes: Some(holes) })
    }

    /// Writes one grey image for each material, or Unity's splat maps, or Terrain3D's control map. Returns their names.
    pub(super) fn weights(&mut self) -> Result<Vec<PathBuf>> {
        let (look, source, progress) = (self.look, self.source, &self.context.progress);
        self.report.materials = look.materials.iter().map(|material| material.name.clone()).collect();
        let maps = |layout: Layout, rect: Rect| {
            WeightMaps::new(&source.part(layout, rect, Reads::All, progress)?, look, layout.covered)
        };
        match self.settings.engine {
            Some(Engine::Godot) => self.control_map().map(|path| vec![path]),
            Some(Engine::Unity) => {
                // A splat map has one sample fewer than the heights each way, and still runs from edge to edge.
                let layout = self.layout.with_samples(self.quads(|quads, tiles| quads - tiles + 1), true);
                let groups = 0..look.materials.len().div_ceil(4);
                let paths: Vec<PathBuf> = groups.map(|group| self.settings.beside(&format!("splat{group}"))).collect();
                self.write_images(&layout, &paths, Pixels::Rgba8, |rect| {
                    let weights = maps(layout, rect)?;
                    Ok(move |group: usize, c0: usize, r: usize, out: &mut [u8]| {
                        for (out, c) in out.as_chunks_mut::<4>().0.iter_mut().zip(c0..) {
                            out.copy_from_slice(&weights.at(c, r)[4 * group..][..4]);
                        }
                    })
                })?;
                Ok(paths)
            }
            Some(Engine::Unreal | Engine::Blender) | None => {
                let (layout, paths) = (self.layout, self.weight_paths());
                self.write_images(&layout, &paths, Pixels::Grey8, |rect| {
                    let weights = maps(layout, rect)?;
                    Ok(move |material: usize, c0: usize, r: usize, out: &mut [u8]| {
                        out.copy_from_slice(&weights.run(material, c0, r)[..out.len()])
                    })
                })?;
                Ok(paths)
            }
        }
    }

    /// A count for each axis, from its quads and its tiles.
    fn quads(&self, count: impl Fn(usize, usize) -> usize) -> [usize; 2] {
        let Layout { grid, tiles, .. } = self.layout;
        [count(grid.columns - 1, tiles[0]), count(grid.rows - 1, tiles[1])]
    }

    fn weight_paths(&self) -> Vec<PathBuf> {
        self.settings.each_beside(self.look.materials.iter().map(|material| material.name.as_str()))
    }

    /// Unity has a value for each cell, which is true for ground.
    pub(super) fn unity_holes(&mut self, path: &Path, format: Format) -> Result<()> {
        let layout = self.layout.with_samples(self.quads(|quads, _| quads), false);
        let painted = self.source.overview().channel_or_zeros(Channel::Holes);
        let ground = self.values(Reads::Heights, move |part| {
            let holes = part.enlarged(&painted, Beyond::Zero)?;
            part.tabulated(layout.size(), |c, r| {
                f32::from(holes.get(c, r) + holes.get(c + 1, r) + holes.get(c, r + 1) + holes.get(c + 1, r + 1) <= 2.0)
            })
        })?;
        self.write(layout, path, format, &ground, [0.0, 1.0])
    }

    fn control_map(&mut self) -> Result<PathBuf> {
        let (look, layout, path) = (self.look, self.layout, self.settings.beside("control").with_extension("exr"));
        let control = self.values(Reads::All, move |part| {
            let (weights, holes) = (WeightMaps::new(part, look, layout.covered)?, part.channel(Channel::Holes)?);
            part.tabulated(layout.size(), |c, r| {
                f32::from_bits(weights.control(c, r) | if holes.get(c, r) > 0.5 { HOLE_BIT } else { 0 })
            })
        })?;
        self.write(layout, &path, Format::Exr, &control, [0.0, 1.0])?;
        Ok(path)
    }
}
