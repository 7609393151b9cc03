//! Materials and holes, in the form that each engine takes.

use super::Exporter;
use crate::base::{Progress, lerp, memory};
use crate::formats::write::Format;
use crate::formats::write::png::Pixels;
use crate::formats::{Engine, Layout};
use crate::landform::rules::Places;
use crate::terrain::{Channel, Field, Grid, MAX_MATERIALS, Rect};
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

/// An image of each material's weights. They sum to exactly 255.
struct WeightMaps {
    columns: usize,
    /// For each band of rows, each material's bytes.
    bands: Vec<Vec<Vec<u8>>>,
    rows: usize,
}

impl WeightMaps {
    /// The first pixel lies on the first vertex of `grid`, and the last on the last.
    fn new(
        weights: &Weights,
        materials: usize,
        grid: &Grid,
        (columns, rows): (usize, usize),
        progress: &Progress,
    ) -> Result<Self> {
        memory::require(materials * columns * rows, "the weight maps")?;
        let count = rows.div_ceil(BLOCK[1]);
        let band = |band: usize| {
            progress.advance(count)?;
            let (r0, r1) = (band * BLOCK[1], rows.min((band + 1) * BLOCK[1]));
            let mut maps = vec![vec![0; columns * (r1 - r0)]; materials];
            for c0 in (0..columns).step_by(BLOCK[0]) {
                let block = Rect { c0, r0, c1: columns.min(c0 + BLOCK[0]), r1 };
                let values = match grid.size() == (columns, rows) {
                    true => weights.at(&Places::vertices(grid, block)),
                    false => resampled(weights, grid, Grid::metric(columns, rows), block),
                };
                for (map, bytes) in maps.iter_mut().zip(weights::to_bytes(&values)) {
                    for (row, bytes) in map.chunks_mut(columns).zip(bytes.chunks(block.columns())) {
                        row[c0..block.c1].copy_from_slice(bytes);
                    }
                }
            }
            Ok(maps)
        };
        Ok(Self { columns, rows, bands: (0..count).into_par_iter().map(band).collect::<Result<_>>()? })
    }

    /// Past the last row it is the last.
    fn row(&self, material: usize, row: usize) -> &[u8] {
        let row = row.min(self.rows - 1);
        &self.bands[row / BLOCK[1]][material][row % BLOCK[1] * self.columns..][..self.columns]
    }

    /// Past the edge they are the edge's.
    fn at(&self, column: usize, row: usize) -> [u8; MAX_MATERIALS] {
        let mut weights = [0; MAX_MATERIALS];
        for (material, weight) in weights[..self.bands[0].len()].iter_mut().enumerate() {
            *weight = self.row(material, row)[column.min(self.columns - 1)];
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
    /// What goes beside an engine's heights.
    pub(super) fn engine_maps(&mut self, engine: Engine) -> Result<()> {
        self.superseded.extend(self.weight_paths());
        self.superseded.extend(["splat0", "splat1", "splat2", "splat3", "holes"].map(|name| self.beside(name)));
        self.weights()?;
        match engine {
            Engine::Godot => Ok(()),
            _ if self.terrain.channel(Channel::Holes).is_none() && !self.has_earlier_holes() => Ok(()),
            Engine::Unity => self.unity_holes(&self.beside("holes"), Format::Png),
            Engine::Unreal => {
                self.write(self.layout, &self.beside("holes"), Format::Png, &self.channel(Channel::Holes)?, [0.0, 1.0])
            }
        }
    }

    /// With no holes a map is still written over an earlier export's, so that importing it again closes them.
    fn has_earlier_holes(&self) -> bool {
        self.cuts(&self.layout, &self.beside("holes")).is_ok_and(|cuts| cuts.iter().any(|(file, _)| file.exists()))
    }

    /// One grey image for each material, or Unity's splat maps, or Terrain3D's control map.
    pub(super) fn weights(&mut self) -> Result<()> {
        let materials = &self.document.look.materials;
        let layout = match self.settings.engine {
            // A splat map has one sample fewer than the heights each way, and still runs from edge to edge.
            Some(Engine::Unity) => self.layout.with_samples(self.quads(|quads, tiles| quads - tiles + 1), true),
            _ => self.layout,
        };
        let weights = Weights::new(&self.terrain, &self.document.look);
        let weights =
            WeightMaps::new(&weights, materials.len(), self.terrain.grid(), layout.covered, &self.context.progress)?;
        match self.settings.engine {
            Some(Engine::Godot) => self.control_map(&weights)?,
            Some(Engine::Unity) => {
                for group in 0..materials.len().div_ceil(4) {
                    self.write_pixels(&layout, &self.beside(&format!("splat{group}")), Pixels::Rgba8, |c, r, out| {
                        out.copy_from_slice(&weights.at(c, r)[4 * group..][..4])
                    })?;
                }
            }
            Some(Engine::Unreal) | None => {
                for (index, path) in self.weight_paths().into_iter().enumerate() {
                    self.write_rows(&layout, &path, Pixels::Grey8, |c0, r, out| {
                        out.copy_from_slice(&weights.row(index, r)[c0..][..out.len()])
                    })?;
                }
            }
        }
        self.report.materials = materials.iter().map(|material| material.name.clone()).collect();
        Ok(())
    }

    /// A count for each axis, from its quads and its tiles.
    fn quads(&self, count: impl Fn(usize, usize) -> usize) -> [usize; 2] {
        let Layout { grid, tiles, .. } = self.layout;
        [count(grid.columns - 1, tiles[0]), count(grid.rows - 1, tiles[1])]
    }

    fn weight_paths(&self) -> Vec<PathBuf> {
        self.each_beside(self.document.look.materials.iter().map(|material| material.name.as_str()))
    }

    /// Unity has a value for each cell, which is true for ground.
    pub(super) fn unity_holes(&mut self, path: &Path, format: Format) -> Result<()> {
        let layout = self.layout.with_samples(self.quads(|quads, _| quads), false);
        let holes = self.channel(Channel::Holes)?;
        let ground = Field::from_bands(layout.size(), &self.context.progress, |band, out| {
            for (index, out) in out.iter_mut().enumerate() {
                let (c, r) = (index % band.columns(), band.r0 + index / band.columns());
                let corners = holes.get(c, r) + holes.get(c + 1, r) + holes.get(c, r + 1) + holes.get(c + 1, r + 1);
                *out = f32::from(corners <= 2.0);
            }
            Ok(())
        })?;
        self.write(layout, path, format, &ground, [0.0, 1.0])
    }

    fn control_map(&mut self, weights: &WeightMaps) -> Result<()> {
        let holes = self.channel(Channel::Holes)?;
        let control = Field::from_bands(self.layout.size(), &self.context.progress, |band, out| {
            for (index, out) in out.iter_mut().enumerate() {
                let (c, r) = (index % band.columns(), band.r0 + index / band.columns());
                let textures = weights.control(c, r);
                *out = f32::from_bits(textures | if holes.get(c, r) > 0.5 { HOLE_BIT } else { 0 });
            }
            Ok(())
        })?;
        self.write(self.layout, &self.beside("control").with_extension("exr"), Format::Exr, &control, [0.0, 1.0])
    }
}
