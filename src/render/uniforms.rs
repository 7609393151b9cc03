//! What the shaders are told of a scene. [`crate::view::shader_interface`] says what each field is.

use super::sources::Content;
use super::sunlight::{NearLight, Sunlight};
use crate::base::smoothstep;
use crate::terrain::{Channel, Rect, height_near};
use crate::view::lod::Selection;
use crate::view::ramp::{self, ColourRamp};
use crate::view::shader_interface::{
    Finish, LightSource, Lighting, MATERIAL_SLOTS, RAMP_STEPS, Uniforms, Upload, feature,
};
use crate::view::{
    DebugView, DrawMode, Light, LightKind, Material, Overlay, Quality, Scene, Shading, Sun, TextureFilter,
};
use bytemuck::Zeroable;
use glam::{DVec2, DVec3, IVec4, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4};

/// With reversed float depth, precision hardly depends on this, so it can be tiny.
const NEAR: f32 = 0.02;
/// An orthographic picture's depth has this many metres to spare, for what stands on the ground.
const HEADROOM: f64 = 1000.0;

/// Seen from the ground, plants' shadows are at their sharpest within this many metres.
const SHADOW_CORE: f64 = 6.0;

pub fn features(scene: &Scene, quality: Quality, has_anisotropy: bool) -> u32 {
    use feature::*;
    let look = scene.look;
    let view = scene.view;
    let textured = view.shading == Shading::Textured;
    let groups = Content::Weights.images(scene);
    let wanted = [
        (TEXTURED, textured),
        (RULES, textured && look.texturing.rules),
        (DETAILED, textured && quality != Quality::Low),
        (MARKED, Content::Marks.images(scene) > 0),
        (PLANTED, scene.shows_scatter()),
        (FRESH_WATER, Content::Waters.images(scene) > 0),
        (DRAPED, textured && look.texturing.drape.is_some()),
        (OVER_4_MATERIALS, groups > 1),
        (OVER_8_MATERIALS, groups > 2),
        (OVER_12_MATERIALS, groups > 3),
        (SEA, look.water.on),
        (
            OVERLAYS,
            view.flat || view.overlay != Overlay::None || view.contours || view.grid || view.debug != DebugView::None,
        ),
        (LIGHTS, look.lights.iter().any(|light| light.on)),
        (SKYBOX, !look.sky.images.is_empty()),
        (HOLES, scene.terrain.channel(Channel::Holes).is_some()),
        (
            SHARP_MIPMAPS,
            textured
                && look.texturing.filter == TextureFilter::Anisotropic
                && (quality == Quality::Low || !has_anisotropy),
        ),
        (NEAR_LIGHT, Sunlight::step_for(scene.terrain.grid(), quality) > 1),
        (RAMPS, Content::Ramps.images(scene) > 0),
        (ORTHOGRAPHIC, scene.camera.orthographic().is_some()),
        (OVERDRAW, view.debug == DebugView::Overdraw),
        (LINES, view.mode != DrawMode::Solid),
    ];
    wanted.into_iter().filter(|(_, on)| *on).map(|(bit, _)| bit).sum()
}

fn vec3(values: [f64; 3]) -> Vec3 {
    DVec3::from(values).as_vec3()
}

const _: () = assert!(size_of::<Lighting>() <= crate::gpu::PUSH_BYTES as usize);

pub fn lighting(scene: &Scene) -> Lighting {
    let sun = &scene.look.sun;
    let ambient = &scene.look.ambient;
    let surface = &scene.look.surface;
    let sky_light = DVec3::from(ambient.colour) * ambient.intensity * sun.daylight().as_dvec3();
    Lighting {
        to_sun: sun.direction().as_vec3(),
        shininess: surface.shininess as f32,
        sun: if scene.view.sun { sun.radiance().extend(0.0) } else { Vec4::ZERO },
        ambient: if ambient.on { sky_light.as_vec3().extend(sun.atmosphere.into()) } else { Vec4::ZERO },
        material_ambient: vec3(surface.ambient).extend(0.0),
        material_diffuse: vec3(surface.diffuse).extend(0.0),
        material_specular: vec3(surface.specular).extend(0.0),
        material_emissive: vec3(surface.emissive).extend(0.0),
        ..Lighting::zeroed()
    }
}

/// What the scene renderer has settled for a frame.
pub struct Framing<'a> {
    /// The whole picture's size, and the part of it that is being drawn.
    pub size: [usize; 2],
    pub part: Rect,
    pub selection: &'a Selection,
    /// From a column and row to the light map's texture coordinates.
    pub light_scale: DVec2,
    pub near: NearLight,
    pub light_round: u8,
    pub point_size: f32,
    pub uploads: &'a [Rect],
    /// How far plants are drawn, and cast shadows.
    pub plant_ranges: [f64; 2],
    pub shadow_texels: usize,
    pub texture_side: usize,
    /// Whether water mirrors the land.
    pub has_reflections: bool,
}

/// 1, 2 or 5 times a power of ten, and at least `value`.
fn round_step(value: f64) -> f64 {
    let power = 10f64.powf(value.max(1e-3).log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= value).unwrap_or(10.0)
}

pub fn uniforms(scene: &Scene, framing: &Framing) -> Uniforms {
    let Scene { look, view, camera, .. } = scene;
    let Framing { part, selection, .. } = framing;
    let grid = scene.terrain.grid();
    let eye = camera.eye();
    let axes = camera.axes();
    let size = DVec2::new(framing.size[0] as f64, framing.size[1] as f64);
    let focal = camera.focal_length(size.y);
    let corner = DVec2::new(part.c0 as f64, part.r0 as f64) - size / 2.0;
    let half = DVec2::new(part.columns() as f64, part.rows() as f64) / 2.0;
    // A reversed projection onto just this part of the picture. In perspective it is infinite.
    let scale = (focal / half).as_vec2();
    let shift = (corner / half + 1.0).as_vec2();
    let projection = Mat4::from_cols_array_2d(&match camera.orthographic() {
        None => {
            [[scale.x, 0.0, 0.0, 0.0], [0.0, -scale.y, 0.0, 0.0], [shift.x, shift.y, 0.0, -1.0], [0.0, 0.0, NEAR, 0.0]]
        }
        Some(altitude) => {
            let scale = scale / altitude as f32;
            let depth = 2.0
                * (altitude
                    + f64::from(scene.bounds.whole().size()) * view.exaggeration
                    + grid.extent().max_element()
                    + HEADROOM) as f32;
            [
                [scale.x, 0.0, 0.0, 0.0],
                [0.0, -scale.y, 0.0, 0.0],
                [0.0, 0.0, depth.recip(), 0.0],
                [-shift.x, -shift.y, 0.5, 1.0],
            ]
        }
    });
    let ray = |local: DVec3| (axes * local / focal).as_vec3();
    let nearest = grid.vertex(eye.xz()).round().clamp(DVec2::ZERO, grid.last());
    let [low, high] = look.texturing.range;
    let longer = grid.extent().max_element();
    let (ring, radius) = scene.ring.unwrap_or_default();
    let outside = (eye.xz().abs() - grid.extent() / 2.0).max(DVec2::ZERO).length();
    let lit: Vec<&Light> = look.lights.iter().filter(|light| light.on).collect();
    let grid_step = round_step(longer / 25.0);
    let contour_step = view.contour_step.unwrap_or_else(|| round_step((high - low) / 40.0));
    // The foot moves in steps, so that a stroke in the deepest valley does not shift the whole wall.
    let foot_step = longer / 100.0;
    let foot = ((f64::from(scene.bounds.whole().low) * view.exaggeration / foot_step).floor() - 1.0) * foot_step;
    let ahead = eye.xz() + camera.forward().xz() * selection.lift;
    let sky = SkyColours::under(&look.sun);
    let [u_east, v_east, u_south, v_south, u_corner, v_corner] = look.texturing.drape_place;
    let unused = Material::default();
    let materials: [&Material; MATERIAL_SLOTS] =
        std::array::from_fn(|slot| look.materials.get(slot).unwrap_or(&unused));
    let of_ramps = |value: fn(&ColourRamp) -> f64| {
        Vec4::from(std::array::from_fn(|lane| look.ramps.get(lane).map_or(0.0, value) as f32))
    };
    let uploads: &[Rect] = if view.debug == DebugView::Uploads { framing.uploads } else { &[] };
    Uniforms {
        clip_from_eye: projection * Mat4::from_mat3(axes.transpose().as_mat3()),
        ray_x: ray(DVec3::X),
        ray_y: ray(DVec3::NEG_Y),
        ray_origin: ray(DVec3::new(corner.x, -corner.y, -focal)),
        point_size: framing.point_size,
        tone_mapping: view.tone_mapping.into(),
        wall_foot: foot as f32,
        eye: eye.as_vec3(),
        exaggeration: view.exaggeration as f32,
        last_vertex: grid.last().as_ivec2(),
        eye_vertex: nearest.as_ivec2(),
        cell: grid.cell().as_vec2(),
        eye_offset: (eye.xz() - grid.position(nearest)).as_vec2(),
        lod_centre: (selection.centre - eye.xz()).as_vec2(),
        lod_range: selection.range as f32,
        lod_lift: selection.lift as f32,
        page_detail: selection.detail as i32,
        light_map_scale: framing.light_scale.as_vec2(),
        shadows: view.shadows.into(),
        occlusion: view.occlusion.into(),
        band_low: low as f32,
        band_scale: (high - low).recip().min(1e30) as f32,
        lone_material: look.materials.iter().position(|own| Some(&own.name) == view.material.as_ref()).unwrap_or(0)
            as i32,
        contrast: look.texturing.contrast as f32,
        zenith: sky.zenith,
        horizon: sky.horizon,
        glow: sky.glow,
        backdrop_brightness: sky.backdrop_brightness,
        skybox_images: look.sky.images.len() as i32,
        // Haze is scaled to the terrain and starts at its near side, so it gives depth at every size and distance.
        haze_density: if camera.orthographic().is_some() {
            0.0
        } else {
            (0.085 * look.sky.haze / longer.max(1500.0)) as f32
        },
        haze_start: outside.hypot(selection.lift) as f32,
        water_colour: vec3(look.water.colour),
        water_level: (look.water.level * view.exaggeration) as f32,
        water_clarity: look.water.clarity as f32,
        fresh_colour: vec3(look.water.fresh_colour),
        fresh_clarity: look.water.fresh_clarity as f32,
        ring_centre: (ring - eye.xz()).as_vec2(),
        ring_radius: radius.min(1e18) as f32,
        overlay: view.overlay as i32,
        debug_view: view.debug as i32,
        contour_step: if view.contours { contour_step as f32 } else { 0.0 },
        grid_step: if view.grid { grid_step as f32 } else { 0.0 },
        eye_in_square: (eye.xz() / grid_step - (eye.xz() / grid_step).round()).as_vec2(),
        light_round: f32::from(framing.light_round) / 255.0,
        padding: 0.0,
        drape_u: vec3([u_east, u_south, u_corner]),
        drape_v: vec3([v_east, v_south, v_corner]),
        uploads: std::array::from_fn(|index| uploads.get(index).map_or(Upload::zeroed(), upload)),
        finishes: materials.map(|material| finish(material, scene)),
        texture_levels: (framing.texture_side as f32).log2(),
        variations: bytemuck::cast(materials.map(|material| material.variation as f32)),
        bumps: bytemuck::cast(materials.map(|material| material.bumps as f32)),
        light_count: lit.len() as i32,
        mirrored: if framing.has_reflections { super::mirrored::bands(scene) } else { Zeroable::zeroed() },
        lights: std::array::from_fn(|index| {
            lit.get(index).map_or(LightSource::zeroed(), |light| light_source(light, eye, view.exaggeration))
        }),
        shadow_centre: (ahead.extend(height_near(grid, scene.terrain.surface(), ahead) * view.exaggeration).xzy()
            - eye)
            .as_vec3(),
        shadow_range: if view.shadows && view.sun { framing.plant_ranges[1] as f32 } else { 0.0 },
        shadow_core: (SHADOW_CORE + selection.lift) as f32,
        canopy_range: framing.plant_ranges[0] as f32,
        shadow_texels: framing.shadow_texels as f32,
        near_step: framing.near.step.max(1) as f32,
        near_centre: framing.near.centre.as_vec2(),
        near_radius: (framing.near.radius as f32).max(1e-9),
        half_softness: (look.sun.softness / 2.0).to_radians() as f32,
        unlit: view.flat.into(),
        ramp_opacities: of_ramps(|ramp| ramp.opacity),
        ramp_repeats: of_ramps(|ramp| ramp.repeats),
        ramp_mottlings: of_ramps(|ramp| ramp.mottling),
        ramp_colours: std::array::from_fn(|step| ramp_colours(&look.ramps, step)),
        altitude: camera.orthographic().unwrap_or(0.0) as f32,
    }
}

fn ramp_colours(ramps: &[ColourRamp], step: usize) -> IVec4 {
    let packed = |ramp: &ColourRamp| {
        let colour = ramp::colour_at(&ramp.colours, step as f64 / (RAMP_STEPS - 1) as f64);
        i32::from_le_bytes((colour.powf(0.5) * 255.0 + 0.5).extend(0.0).as_u8vec4().into())
    };
    IVec4::from_array(std::array::from_fn(|lane| ramps.get(lane).map_or(0, packed)))
}

fn upload(vertices: &Rect) -> Upload {
    let corner = |column: usize, row: usize| Vec2::new(column as f32, row as f32) - 0.5;
    Upload { low: corner(vertices.c0, vertices.r0), high: corner(vertices.c1, vertices.r1) }
}

fn finish(material: &Material, scene: &Scene) -> Finish {
    let corner = (scene.terrain.grid().extent() / 2.0).extend(0.0).xzy();
    let eye = scene.camera.eye() / DVec3::new(1.0, scene.view.exaggeration, 1.0) + corner;
    Finish {
        tint: vec3(material.tint),
        repeats_per_metre: material.scale.recip() as f32,
        eye_in_repeat: (eye / material.scale).fract_gl().as_vec3(),
        relief: (material.bumps / Material::default().bumps).min(1.0) as f32,
        mean: scene.look.texture_colour(material).max(Vec3::splat(1e-3)),
        is_fractal: (!scene.look.assets.contains_key(&material.texture)).into(),
    }
}

fn light_source(light: &Light, eye: DVec3, exaggeration: f64) -> LightSource {
    // A point light is a spot whose cones hold every direction.
    let [inner_cosine, outer_cosine] = if light.kind == LightKind::Spot {
        [light.inner.min(light.outer), light.outer].map(|angle| angle.to_radians().cos() as f32)
    } else {
        [-2.0, -3.0]
    };
    LightSource {
        position: (DVec3::from(light.position) * DVec3::new(1.0, exaggeration, 1.0) - eye).as_vec3(),
        range: light.range as f32,
        direction: DVec3::from(light.direction).normalize_or(DVec3::NEG_Y).as_vec3(),
        falloff: light.falloff as f32,
        diffuse: (DVec3::from(light.diffuse) * light.intensity).as_vec3(),
        inner_cosine,
        specular: (DVec3::from(light.specular) * light.intensity).as_vec3(),
        outer_cosine,
        attenuation: vec3(light.attenuation),
        directional: (light.kind == LightKind::Directional).into(),
    }
}

struct SkyColours {
    zenith: Vec3,
    horizon: Vec3,
    glow: Vec3,
    backdrop_brightness: f32,
}

impl SkyColours {
    /// They follow the sun's elevation and nothing else.
    fn under(sun: &Sun) -> Self {
        let elevation = sun.elevation as f32;
        let day = smoothstep(-2.0, 22.0, elevation);
        let lit = 0.03 + 0.97 * smoothstep(-14.0, 3.0, elevation);
        let blend = |dusk: [f32; 3], noon: [f32; 3]| Vec3::from(dusk).lerp(noon.into(), day) * lit;
        Self {
            zenith: blend([0.035, 0.07, 0.19], [0.06, 0.17, 0.52]),
            horizon: blend([0.3, 0.25, 0.31], [0.46, 0.6, 0.8]),
            glow: blend([1.5, 0.5, 0.1], [0.4, 0.34, 0.24]) * lit,
            backdrop_brightness: lit * (0.55 + 0.45 * day),
        }
    }
}
