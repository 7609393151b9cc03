//! Meshes, with their colour baked beside them.

use super::{Export, Exporter, MeshReport, Reads};
use crate::formats::mesh::{Mesh, MeshFormat};
use crate::terrain::{Beyond, Channel};
use crate::view::Bake;
use anyhow::{Context, Result, ensure};

/// With no error given, a mesh of more vertices than this is made adaptive.
const FULL_MESH_LIMIT: usize = 1025 * 1025;
/// The sides of the colour map in a glTF.
const MESH_TEXTURE: std::ops::RangeInclusive<usize> = 512..=4096;

impl Exporter<'_> {
    pub(super) fn mesh(&mut self, format: MeshFormat) -> Result<()> {
        let Export { path, engine, map, range, tiles, max_error, .. } = self.settings;
        ensure!(
            engine.is_none() && map.is_none() && range.is_none() && tiles.is_none(),
            "a mesh takes no `engine`, `map`, `range` or `tiles`"
        );
        let (grid, progress) = (self.layout.grid, &*self.context.progress);

        let holes = self.source.overview().channel(Channel::Holes);
        let part = self.source.part(self.layout, grid.all(), Reads::Heights, progress)?;
        let heights = part.surface()?;
        let error = max_error.or_else(|| {
            let error = (f64::from(heights.span().size()) / 1000.0).max(1e-3);
            let error = (grid.vertices() > FULL_MESH_LIMIT).then(|| format!("{error:.1e}").parse().unwrap_or(error))?;
            progress.note(format!("the terrain is large, so the mesh is adaptive, within {error} m; set `--max-error` to change that, or to 0 for the full grid"));
            Some(error)
        });
        let holes = holes.map(|holes| part.enlarged(holes, Beyond::Zero)).transpose()?;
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
        self.writing.batch.write(path, |out| {
            mesh.write(out, format, (&grid, &heights), colour.as_deref(), progress).map(|count| triangles = count)
        })?;
        self.report.mesh = Some(MeshReport { triangles, max_error: error.unwrap_or(0.0) });
        Ok(())
    }
}
