//! What the shaders are told. `shaders/scene.glsl` holds the same layouts, and says what each lane is.

use crate::base::smoothstep;
use crate::terrain::{Channel, MAX_MATERIALS, Rect};
use crate::view::lod::Selection;
use crate::view::{DebugView, DrawMode, Light, LightKind, MAX_LIGHTS, Material, Overlay, Quality, Scene, Shading};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Mat4, Vec3, Vec3Swizzles};

/// With reversed float depth, precision hardly depends on this, so it can be tiny.
const NEAR: f32 = 0.02;

/// The bits of the shaders' one specialisation constant.
pub mod feature {
    pub const TEXTURED: u32 = 1;
    pub const RULES: u32 = 1 << 1;
    pub const DETAILED: u32 = 1 << 2;
    pub const MARKED: u32 = 1 << 3;
    pub const PAINTED: u32 = 1 << 4;
    pub const DRAPED: u32 = 1 << 5;
    pub const WATER: u32 = 1 << 6;
    pub const OVERLAYS: u32 = 1 << 7;
    pub const LIGHTS: u32 = 1 << 8;
    pub const SKYBOX: u32 = 1 << 9;
    pub const HOLES: u32 = 1 << 10;
    pub const LINES: u32 = 1 << 11;
    pub const MANY: u32 = 1 << 12;
    pub const WALLS: u32 = 1 << 13;
}

pub fn features(scene: &Scene, quality: Quality) -> u32 {
    use feature::*;
    let (look, view) = (scene.look, scene.view);
    let textured = view.shading == Shading::Textured;
    let wanted = [
        (TEXTURED, textured),
        (RULES, textured && look.texturing.rules),
        (DETAILED, textured && quality != Quality::Low),
        (MARKED, super::sources::has_marks(scene.terrain)),
        (PAINTED, textured && super::sources::has_paint(scene.terrain)),
        (DRAPED, textured && look.texturing.drape.is_some()),
        (MANY, textured && look.materials.len() > 4),
        (WATER, look.water.on),
        (OVERLAYS, view.overlay != Overlay::None || view.contours || view.grid || view.debug != DebugView::None),
        (LIGHTS, look.lights.iter().any(|light| light.on)),
        (SKYBOX, !look.sky.images.is_empty()),
        (HOLES, scene.terrain.channel(Channel::Holes).is_some()),
        (LINES, view.mode != DrawMode::Solid),
    ];
    wanted.into_iter().filter(|(_, on)| *on).map(|(bit, _)| bit).sum()
}

type Lanes = [f32; 4];

fn lanes(colour: impl Into<DVec3>, w: f64) -> Lanes {
    colour.into().extend(w).as_vec4().into()
}

/// The push constants of a draw: the sun, the ambient light and the material.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Lighting([Lanes; 7]);

const _: () = assert!(size_of::<Lighting>() <= crate::gpu::PUSH_BYTES as usize);

impl Lighting {
    pub fn of(scene: &Scene) -> Self {
        let (sun, ambient, surface) = (&scene.look.sun, &scene.look.ambient, &scene.look.surface);
        let sky_light = DVec3::from(ambient.colour) * ambient.intensity * sun.daylight().as_dvec3();
        Self([
            lanes(sun.direction(), surface.shininess),
            lanes(if scene.view.sun { sun.radiance() } else { Vec3::ZERO }, 0.0),
            lanes(if ambient.on { sky_light } else { DVec3::ZERO }, 0.0),
            lanes(surface.ambient, 0.0),
            lanes(surface.diffuse, 0.0),
            lanes(surface.specular, 0.0),
            lanes(surface.emissive, 0.0),
        ])
    }
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    clip_from_eye: [f32; 16],
    rays: [Lanes; 3],
    grid: [i32; 4],
    cell: Lanes,
    eye: Lanes,
    lod: Lanes,
    light_map: Lanes,
    bands: Lanes,
    air: Lanes,
    sky: [Lanes; 3],
    water: Lanes,
    ring: Lanes,
    overlay: Lanes,
    extra: Lanes,
    drape: [Lanes; 2],
    uploads: [Lanes; 8],
    tints: [Lanes; MAX_MATERIALS],
    rules: [[Lanes; 12]; 2],
    lights: [[Lanes; 5]; MAX_LIGHTS],
}

/// What the scene renderer has settled for a frame.
pub struct Framing<'a> {
    /// The whole picture's size, and the part of it that is being drawn.
    pub size: [usize; 2],
    pub part: Rect,
    pub selection: &'a Selection,
    /// From a column and row to the light map's texture coordinates.
    pub light_scale: DVec2,
    pub point_size: f32,
    pub uploads: &'a [Rect],
}

/// 1, 2 or 5 times a power of ten, and at least `value`.
fn round_step(value: f64) -> f64 {
    let power = 10f64.powf(value.max(1e-3).log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= value).unwrap_or(10.0)
}

impl Uniforms {
    pub fn of(scene: &Scene, framing: &Framing) -> Self {
        let Scene { look, view, camera, .. } = scene;
        let (grid, eye, axes, selection) = (scene.terrain.grid(), camera.eye(), camera.axes(), framing.selection);
        let (size, part) = (DVec2::new(framing.size[0] as f64, framing.size[1] as f64), framing.part);
        let (focal, corner) = (camera.focal_length(size.y), DVec2::new(part.c0 as f64, part.r0 as f64) - size / 2.0);
        let half = DVec2::new(part.columns() as f64, part.rows() as f64) / 2.0;
        // An infinite, reversed projection onto just this part of the picture.
        let (scale, shift) = ((focal / half).as_vec2(), (corner / half + 1.0).as_vec2());
        let projection = Mat4::from_cols_array_2d(&[
            [scale.x, 0.0, 0.0, 0.0],
            [0.0, -scale.y, 0.0, 0.0],
            [shift.x, shift.y, 0.0, -1.0],
            [0.0, 0.0, NEAR, 0.0],
        ]);
        let nearest = grid.vertex(eye.xz()).round().clamp(DVec2::ZERO, grid.last());
        let pair = |a: DVec2, b: DVec2| [a.x as f32, a.y as f32, b.x as f32, b.y as f32];
        let ([low, high], longer) = (look.texturing.range, grid.extent().max_element());
        let (ring, radius) = scene.ring.unwrap_or_default();
        let outside = (eye.xz().abs() - grid.extent() / 2.0).max(DVec2::ZERO).length();
        let lit: Vec<&Light> = look.lights.iter().filter(|light| light.on).collect();
        let contour_step = view.contour_step.unwrap_or_else(|| round_step((high - low) / 40.0));
        // The foot moves in steps, so that a stroke in the deepest valley does not shift the whole wall.
        let foot = ((f64::from(scene.bounds.whole().low) * view.exaggeration / (longer / 100.0)).floor() - 1.0)
            * (longer / 100.0);
        let mut uniforms = Self {
            clip_from_eye: (projection * Mat4::from_mat3(axes.transpose().as_mat3())).to_cols_array(),
            rays: [DVec3::X, DVec3::NEG_Y, DVec3::new(corner.x, -corner.y, -focal)]
                .map(|ray| lanes(axes * ray / focal, 0.0)),
            grid: pair(grid.last(), nearest).map(|count| count as i32),
            cell: pair(grid.cell(), eye.xz() - grid.position(nearest)),
            eye: lanes(eye, view.exaggeration),
            lod: pair(selection.centre - eye.xz(), DVec2::new(selection.range, selection.lift)),
            light_map: pair(framing.light_scale, DVec2::new(view.shadows.into(), view.occlusion.into())),
            bands: lanes([low, (high - low).recip().min(1e30), look.texturing.moisture], look.texturing.contrast),
            // Haze is scaled to the terrain and starts at its near side, so it gives depth at every size and distance.
            air: lanes(
                [0.085 * look.sky.haze / longer.max(1500.0), outside.hypot(selection.lift), view.tone_mapping.into()],
                framing.point_size.into(),
            ),
            sky: sky_colours(scene),
            water: lanes(look.water.colour, look.water.level * view.exaggeration),
            ring: pair(ring - eye.xz(), DVec2::new(radius.min(1e18), look.water.clarity)),
            overlay: [
                view.overlay as u8 as f32,
                if view.contours { contour_step as f32 } else { 0.0 },
                if view.grid { round_step(longer / 25.0) as f32 } else { 0.0 },
                view.debug as u8 as f32,
            ],
            extra: [lit.len() as f32, foot as f32, selection.detail as f32, 0.0],
            drape: [0, 1].map(|axis| lanes([0, 2, 4].map(|column| look.texturing.drape_place[column + axis]), 0.0)),
            ..Self::zeroed()
        };
        for (lanes, rect) in
            uniforms.uploads.iter_mut().zip(framing.uploads).filter(|_| view.debug == DebugView::Uploads)
        {
            *lanes = [rect.c0, rect.r0, rect.c1, rect.r1].map(|edge| edge as f32 - 0.5);
        }
        let unused = Material::default();
        for index in 0..MAX_MATERIALS {
            let material = look.materials.get(index).unwrap_or(&unused);
            uniforms.tints[index] = lanes(material.tint, material.scale.recip());
            for (lanes, value) in uniforms.rules[index / 4].iter_mut().zip(rules(material)) {
                lanes[index % 4] = value as f32;
            }
        }
        uniforms
            .lights
            .iter_mut()
            .zip(lit)
            .for_each(|(lanes, light)| *lanes = light_lanes(light, eye, view.exaggeration));
        uniforms
    }
}

fn rules(material: &Material) -> [f64; 12] {
    let Material {
        weight,
        low,
        high,
        fade,
        max_slope,
        cliff,
        shade,
        moisture,
        sediment,
        curvature,
        variation,
        bumps,
        ..
    } = *material;
    let (low, high) = (if low <= 0.0 { -1e6 } else { low }, if high >= 1.0 { 1e6 } else { high });
    [
        weight,
        low,
        high,
        fade,
        max_slope,
        if weight > 0.0 { cliff } else { 90.0 },
        shade,
        moisture,
        sediment,
        curvature,
        variation,
        bumps,
    ]
}

fn light_lanes(light: &Light, eye: DVec3, exaggeration: f64) -> [Lanes; 5] {
    // A point light is a spot whose cones hold every direction.
    let cones = if light.kind == LightKind::Spot {
        [light.inner.min(light.outer), light.outer].map(|angle| angle.to_radians().cos())
    } else {
        [-2.0, -3.0]
    };
    [
        lanes(
            DVec3::from(light.position) * DVec3::new(1.0, exaggeration, 1.0) - eye,
            if light.kind == LightKind::Directional { -1.0 } else { light.range },
        ),
        lanes(DVec3::from(light.direction).normalize_or(DVec3::NEG_Y), light.falloff),
        lanes(DVec3::from(light.diffuse) * light.intensity, cones[0]),
        lanes(DVec3::from(light.specular) * light.intensity, cones[1]),
        lanes(light.attenuation, 0.0),
    ]
}

/// The zenith, the horizon and the glow about the sun. They follow the sun's elevation and nothing else.
fn sky_colours(scene: &Scene) -> [Lanes; 3] {
    let elevation = scene.look.sun.elevation as f32;
    let (day, lit) = (smoothstep(-2.0, 22.0, elevation), 0.03 + 0.97 * smoothstep(-14.0, 3.0, elevation));
    let blend = |dusk: [f32; 3], noon: [f32; 3]| Vec3::from(dusk).lerp(noon.into(), day) * lit;
    [
        lanes(blend([0.035, 0.07, 0.19], [0.06, 0.17, 0.52]), scene.look.sky.images.len() as f64),
        lanes(blend([0.3, 0.25, 0.31], [0.46, 0.6, 0.8]), (lit * (0.55 + 0.45 * day)).into()),
        lanes(blend([1.5, 0.5, 0.1], [0.4, 0.34, 0.24]) * lit, 0.0),
    ]
}
