//! Materials and holes, in the form that each engine takes.

use super::Exporter;
use crate::formats::write::Format;
use crate::formats::write::png::Pixels;
use crate::formats::{Engine, Layout, Picture};
use crate::terrain::{Channel, Field, MAX_MATERIALS};
use crate::view::Bake;
use anyhow::Result;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// Where Terrain3D's control map holds its two textures and the second's share, and its flags.
const BASE_SHIFT: u32 = 27;
const OVERLAY_SHIFT: u32 = 22;
const BLEND_SHIFT: u32 = 14;
const HOLE_BIT: u32 = 1 << 2;
const AUTOSHADER_BIT: u32 = 1;

/// The materials' baked weights, four to a picture.
struct Weights(Vec<Picture>);

impl Weights {
    /// They sum to exactly 255. Past the pictures' edge they are the edge's.
    fn at(&self, column: usize, row: usize) -> [u8; MAX_MATERIALS] {
        let mut weights = [0; MAX_MATERIALS];
        for (four, picture) in weights.as_chunks_mut().0.iter_mut().zip(&self.0) {
            *four = picture.pixels[row.min(picture.height - 1) * picture.width + column.min(picture.width - 1)];
        }
        let excess = weights.iter().copied().map(i32::from).sum::<i32>() - 255;
        let largest = heaviest(&weights, None);
        weights[largest] = (i32::from(weights[largest]) - excess).clamp(0, 255) as u8;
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

fn heaviest(weights: &[u8], except: Option<usize>) -> usize {
    (0..weights.len()).filter(|index| Some(*index) != except).min_by_key(|index| Reverse(weights[*index])).unwrap_or(0)
}

impl Exporter<'_> {
    /// What goes beside an engine's heights.
    pub(super) fn engine_maps(&mut self, engine: Engine) -> Result<()> {
        self.superseded.extend(self.weight_paths());
        self.superseded.extend(["splat0", "splat1", "holes"].map(|name| self.beside(name)));
        let weights = self.weights();
        let is_baked = self.optional("weight maps", weights)?.is_some();
        match engine {
            Engine::Godot if is_baked => Ok(()),
            Engine::Godot => self.control_map(None),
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
        let groups = (0..materials.len()).step_by(4);
        let weights =
            Weights(groups.map(|first| self.bake(Bake::Weights(first), layout.covered)).collect::<Result<_>>()?);
        match self.settings.engine {
            Some(Engine::Godot) => self.control_map(Some(&weights))?,
            Some(Engine::Unity) => {
                for group in 0..weights.0.len() {
                    self.write_pixels(&layout, &self.beside(&format!("splat{group}")), Pixels::Rgba8, |c, r, out| {
                        out.copy_from_slice(&weights.at(c, r)[4 * group..][..4])
                    })?;
                }
            }
            Some(Engine::Unreal) | None => {
                for (index, path) in self.weight_paths().into_iter().enumerate() {
                    self.write_pixels(&layout, &path, Pixels::Grey8, |c, r, out| out[0] = weights.at(c, r)[index])?;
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

    /// A file for each material, no two of which differ only in case.
    fn weight_paths(&self) -> Vec<PathBuf> {
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let mut taken = vec![folded(&self.beside("holes"))];
        let mut paths = Vec::new();
        for (index, material) in self.document.look.materials.iter().enumerate() {
            let plain = self.beside(&material.name);
            let is_taken = taken.contains(&folded(&plain));
            taken.push(folded(&plain));
            paths.push(if is_taken { self.beside(&format!("{}-{index}", material.name)) } else { plain });
        }
        paths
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

    /// With no weights, Terrain3D's own shader places the textures.
    fn control_map(&mut self, weights: Option<&Weights>) -> Result<()> {
        let holes = self.channel(Channel::Holes)?;
        let control = Field::from_bands(self.layout.size(), &self.context.progress, |band, out| {
            for (index, out) in out.iter_mut().enumerate() {
                let (c, r) = (index % band.columns(), band.r0 + index / band.columns());
                let textures = weights.map_or(AUTOSHADER_BIT, |weights| weights.control(c, r));
                *out = f32::from_bits(textures | if holes.get(c, r) > 0.5 { HOLE_BIT } else { 0 });
            }
            Ok(())
        })?;
        self.write(self.layout, &self.beside("control").with_extension("exr"), Format::Exr, &control, [0.0, 1.0])
    }
}
