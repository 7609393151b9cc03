//! Drawing thumbnails, on the CPU.

use crate::base::saturated;
use crate::formats::Picture;
use crate::landform::rules::Places;
use crate::stack::{Content, Layer, Recipe};
use crate::terrain::{Channel, Field, Grid, Raster, Share, Terrain, height_near};
use crate::view::texture_set::TextureSet;
use glam::{DVec2, Vec2, Vec3, Vec3Swizzles, vec3};

pub const SIDE: usize = 128;
/// A layer's picture is small, and is made while a frame waits.
const LAYER_SIDE: usize = 56;
/// The colours are as they look, not linear.
const LOWLAND: Vec3 = vec3(0.56, 0.55, 0.44);
const HIGHLAND: Vec3 = vec3(0.95, 0.88, 0.78);
const WATER: Vec3 = vec3(0.22, 0.5, 0.75);
const MARKED: Vec3 = vec3(0.96, 0.6, 0.2);
const SHADE: Vec3 = vec3(0.3, 0.33, 0.42);
const TO_LIGHT: Vec3 = vec3(-0.7, 0.65, 0.3);
/// A block of land is turned by this many radians, and its depth is foreshortened to this share.
const TURN: f32 = 0.5;
const FORESHORTENING: f32 = 0.55;
/// Its relief is drawn as between these shares of its side, whatever it is.
const RELIEF: [f32; 2] = [0.14, 0.45];
/// A material's picture shows this share of a repeat, reduced from at most this many texels a side.
const SWATCH_SHARE: usize = 2;
const SWATCH_TEXELS: usize = 1024;

fn pixel(colour: Vec3) -> [u8; 4] {
    (colour.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0) * 255.0).as_u8vec4().into()
}

fn square(side: usize, colour: impl Fn(usize, usize) -> Vec3) -> Picture {
    Picture {
        width: side,
        height: side,
        pixels: (0..side * side).map(|at| pixel(colour(at % side, at / side))).collect(),
    }
}

/// Heights from 0 to 1, on a square of `side` samples.
struct Relief {
    heights: Raster,
    /// As it is drawn: a share of the side.
    scale: f32,
    places: Vec<DVec2>,
}

impl Relief {
    fn of(grid: &Grid, field: &Field, side: usize) -> Self {
        let place =
            |at: usize| (DVec2::new((at % side) as f64, (at / side) as f64) / (side - 1) as f64 - 0.5) * grid.extent();
        let places: Vec<DVec2> = (0..side * side).map(place).collect();
        let mut heights = Raster {
            columns: side,
            rows: side,
            values: places.iter().map(|at| height_near(grid, field, *at) as f32).collect(),
        };
        let span = heights.span();
        heights.values.iter_mut().for_each(|height| *height = saturated((*height - span.low) / span.size()));
        Self { heights, scale: (span.size() / grid.extent().max_element() as f32).clamp(RELIEF[0], RELIEF[1]), places }
    }

    /// The lit colour at a column and a row, with `tint` over this `share` of it.
    fn colour(&self, at: Vec2, (tint, share): (Vec3, f32)) -> Vec3 {
        let height = |step: Vec2| self.heights.bilinear(at.x + step.x, at.y + step.y);
        let [east, south] =
            [Vec2::X, Vec2::Y].map(|way| (height(way) - height(-way)) * self.scale * self.heights.columns as f32 / 2.0);
        let sunlit = vec3(-east, 1.0, -south).normalize().dot(TO_LIGHT).max(0.0);
        LOWLAND.lerp(HIGHLAND, height(Vec2::ZERO)).lerp(tint, share) * (SHADE + 0.85 * sunlit)
    }
}

/// A terrain as a block, seen from above the south.
pub fn block(terrain: &Terrain) -> Picture {
    let relief = Relief::of(terrain.grid(), terrain.surface(), SIDE);
    let places = Places::points(terrain.grid(), &relief.places);
    let [mask, holes] = [Channel::Mask, Channel::Holes].map(|channel| places.read(&terrain.channel_or_zeros(channel)));
    let depths = places.depths(&terrain.water(), terrain.surface());
    let mut picture = Picture { width: SIDE, height: SIDE, pixels: vec![[0; 4]; SIDE * SIDE] };
    let (side, turn) = (SIDE as f32, Vec2::from_angle(TURN));
    // Its corners are cut off, which leaves more room for its middle.
    let reach = 0.75 * turn.element_sum();
    let foot = side * (1.0 + (relief.scale - 0.05) / reach) / 2.0;
    for x in 0..SIDE {
        // From the front to the back, each sample fills what the nearer ones left.
        let mut filled_from: Option<usize> = None;
        for depth in (0..3 * SIDE).map(|step| 0.5 - step as f32 / (3.0 * side)) {
            let at = (turn.rotate(Vec2::new((x as f32 + 0.5) / side - 0.5, depth)) * reach + 0.5) * (side - 1.0);
            if at != at.clamp(Vec2::ZERO, Vec2::splat(side - 1.0)) {
                continue;
            }
            let (index, ground) =
                (at.y.round() as usize * SIDE + at.x.round() as usize, foot + side * depth * FORESHORTENING);
            let top = (ground - side * relief.scale / reach * relief.heights.bilinear(at.x, at.y)) as usize;
            let colour = match filled_from {
                None => SHADE * 0.7,
                Some(_) if holes[index] > 0.5 => Vec3::splat(0.05),
                Some(_) if depths[index] > 0.0 => WATER,
                Some(_) => relief.colour(at, (MARKED, mask[index])),
            };
            let bottom = filled_from.unwrap_or(ground as usize + 4).min(SIDE);
            (top..bottom).for_each(|y| picture.pixels[y * SIDE + x] = pixel(colour));
            filled_from = Some(bottom.min(top));
        }
    }
    picture
}

/// From above: a layer's own heights or, if it has none of its own, the ground with its place marked. `made` is its effect.
pub fn layer(layer: &Layer, made: Option<&Field>, terrain: &Terrain) -> Picture {
    let grid = terrain.grid();
    let own = match &layer.content {
        Content::Sculpt(heights) => Some(heights),
        Content::Live {
            recipe: Recipe::Generate(_) | Recipe::Stamp(_) | Recipe::Filter(_) | Recipe::Erode(_), ..
        } => made,
        Content::Live { .. } => None,
    };
    let own = own.filter(|heights| heights.size() == grid.size());
    let relief = Relief::of(grid, own.unwrap_or(terrain.surface()), LAYER_SIDE);
    let trace = terrain.trace(layer.name()).filter(|trace| {
        trace.survey.is_some() || !layer.rules.is_empty() || matches!(layer.recipe(), Some(Recipe::Pad(_)))
    });
    let mut shares =
        trace.map_or(vec![0.0; relief.places.len()], |trace| Places::points(grid, &relief.places).share(&trace.share));
    // A road or a river is narrower than a pixel.
    for point in terrain.survey(layer.name()).into_iter().flat_map(|survey| &survey.lines).flat_map(|line| &line.points)
    {
        let at = ((grid.nearest(point.at.xz()) / grid.extent() + 0.5) * (LAYER_SIDE - 2) as f64).as_usizevec2();
        [0, 1, LAYER_SIDE].into_iter().for_each(|step| shares[at.y * LAYER_SIDE + at.x + step] = 1.0);
    }
    let tint = if trace.is_some_and(|trace| matches!(trace.share, Share::Wet(_))) { WATER } else { MARKED };
    square(LAYER_SIDE, |x, y| relief.colour(Vec2::new(x as f32, y as f32), (tint, shares[y * LAYER_SIDE + x])))
}

pub fn shape(weights: &Raster) -> Picture {
    let last = Vec2::new((weights.columns - 1) as f32, (weights.rows - 1) as f32);
    square(SIDE, |x, y| {
        let at = (Vec2::new(x as f32, y as f32) / (SIDE - 1) as f32 - 0.5) * last.max_element() + last / 2.0;
        Vec3::splat(if at == at.clamp(Vec2::ZERO, last) { weights.bilinear(at.x, at.y) } else { 0.0 })
    })
}

/// Part of a material, in a slanting light.
pub fn material(set: &TextureSet, tint: Vec3) -> Picture {
    let size = set.size().map(|side| side.min(SWATCH_TEXELS));
    let (colours, relief) = (set.colour(size), set.relief(size));
    let lit = |x: usize, y: usize| {
        let at = y * size[1] / (2 * SIDE * SWATCH_SHARE) * size[0] + x * size[0] / (2 * SIDE * SWATCH_SHARE);
        let [colour, normal] =
            [&colours, &relief].map(|map| glam::U8Vec4::from(map.pixels[at]).truncate().as_vec3() / 255.0);
        colour * (1.25 - 1.1 * (normal.x + normal.y - 1.0))
    };
    let tint = tint.powf(1.0 / 2.2);
    square(SIDE, |x, y| (0..4).map(|part| lit(2 * x + part % 2, 2 * y + part / 2)).sum::<Vec3>() / 4.0 * tint)
}
