//! Maps made by the viewport's own shaders, a page at a time.

use super::FrameBudget;
use super::render_target::RenderTarget;
use super::scene_renderer::SceneRenderer;
use super::uniforms::{Framing, features, uniforms};
use crate::base::Progress;
use crate::formats::Picture;
use crate::gpu::Frames;
use crate::terrain::Rect;
use crate::view::lod::{Page, Selection};
use crate::view::shader_interface::{BakeWork, PAGE};
use crate::view::{Bake, Quality, Scene, Shading, View};
use anyhow::{Context, Result};
use ash::vk::SampleCountFlags;
use glam::DVec2;
use std::ops::Range;

/// The most pixels a side that one draw makes.
const PIECE: usize = 512;

/// Pixel 0 lies on the first vertex and the last pixel on the last, so a map the size of the grid has a pixel a vertex.
pub fn bake(
    renderer: &mut SceneRenderer,
    frames: &mut Frames,
    scene: &Scene,
    map: Bake,
    size: [usize; 2],
    progress: &Progress,
) -> Result<Picture> {
    let mut picture = Picture::blank(size[0], size[1])?;
    let shading = if map == Bake::Colour { Shading::Textured } else { Shading::Clay };
    let scene = Scene { view: &View { shadows: false, scatter: false, shading, ..View::default() }, ..*scene };
    let grid = scene.terrain.grid();
    let step = grid.last() / (DVec2::new(size[0] as f64, size[1] as f64) - 1.0).max(DVec2::ONE);
    let level = (step.min_element().max(1.0) as usize).ilog2();
    // Runs of pixels that lie in one page, with that page's first vertex.
    let runs = |axis: usize| {
        let page = |pixel: usize| {
            (pixel as f64 * step[axis]).min(grid.last()[axis] - 1.0) as usize / (PAGE << level) * (PAGE << level)
        };
        let pixels: Vec<usize> = (0..size[axis]).collect();
        let pieces = pixels.chunk_by(|a, b| page(*a) == page(*b)).flat_map(|run| run.chunks(PIECE));
        pieces.map(|run| (run[0]..run[0] + run.len(), page(run[0]))).collect::<Vec<(Range<usize>, usize)>>()
    };
    let (across, down) = (runs(0), runs(1));
    let features = features(&scene, Quality::High, false);
    let target = RenderTarget::new(&frames.begin()?.commands.device, [PIECE; 2], SampleCountFlags::TYPE_1, false)?;
    for (index, ((columns, column), (rows, row))) in
        down.iter().flat_map(|rows| across.iter().map(move |columns| (columns, rows))).enumerate()
    {
        progress.reach(index, across.len() * down.len())?;
        let page = Page { level, column: *column, row: *row };
        let part = Rect { c0: columns.start, r0: rows.start, c1: columns.end, r1: rows.end };
        let frame = frames.begin()?;
        let sent = &mut super::Sent::default();
        renderer.resources.provide_textures(frame, &scene, Quality::High, FrameBudget::UNLIMITED, sent)?;
        renderer.resources.provide(frame, &scene, Quality::High, 1)?;
        renderer.resources.upload(frame, &scene, &[page], None, FrameBudget::UNLIMITED, sent)?;
        let (cache, sunlight) = renderer.resources.terrain.as_ref().context("there is no terrain cache")?;
        let framing = Framing {
            size,
            part,
            selection: &Selection::default(),
            light_scale: sunlight.scale(),
            point_size: 1.0,
            near: sunlight.shown,
            light_round: sunlight.round,
            uploads: &[],
            plant_ranges: [0.0; 2],
            shadow_texels: 1,
            has_reflections: false,
            texture_side: renderer.resources.texture_side(),
        };
        let first = DVec2::new(part.c0 as f64, part.r0 as f64) * step - DVec2::new(*column as f64, *row as f64);
        let in_cells = |vertices: DVec2| (vertices / f64::from(1 << level)).as_vec2();
        let work = BakeWork { first_pixel: in_cells(first), cells_per_pixel: in_cells(step), page: cache.locate(page) };
        renderer.resources.derive(frame, &scene, &uniforms(&scene, &framing));
        frame.pass("bake", |frame| {
            target.begin(&frame.commands, [part.columns(), part.rows()], ash::vk::AttachmentLoadOp::DONT_CARE);
            renderer.bind_bake(frame, features)?;
            frame.commands.push(&renderer.resources.bindings, &work);
            frame.commands.draw(3);
            target.end(&frame.commands);
            anyhow::Ok(())
        })?;
        target.read_into(frames, &mut picture, part)?;
    }
    Ok(picture)
}
