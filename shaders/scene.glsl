// What every stage shares.

// `build.rs` writes this from `src/view/shader_interface/declarations.rs`, which says what each name is.
#include "interface.glsl"

layout(binding = BINDING_UNIFORMS, std140) uniform Scene {
    Uniforms scene;
};

layout(binding = BINDING_HEIGHTS) uniform sampler2DArray heights;
layout(binding = BINDING_GRADIENTS) uniform sampler2DArray gradients; // this level's, then the next's
layout(binding = BINDING_MARKS) uniform sampler2DArray marks; // mask, holes, flow, and deposit less wear
layout(binding = BINDING_WEIGHTS0) uniform sampler2DArray weights0;
layout(binding = BINDING_WEIGHTS1) uniform sampler2DArray weights1;
layout(binding = BINDING_WEIGHTS2) uniform sampler2DArray weights2;
layout(binding = BINDING_WEIGHTS3) uniform sampler2DArray weights3;
layout(binding = BINDING_WATERS) uniform sampler2DArray waters; // the depth of lakes and rivers, and the current
layout(binding = BINDING_CANOPY) uniform sampler2DArray canopy; // the plants' colour times their cover, and their cover
layout(binding = BINDING_RAMP_PLACES) uniform sampler2DArray ramp_places; // a colour ramp in each lane
layout(binding = BINDING_RAMP_COVERS) uniform sampler2DArray ramp_covers;
layout(binding = BINDING_PLANT_SHADOWS) uniform sampler2DArray plant_shadows;
layout(binding = BINDING_CASTERS) uniform sampler2DArray casters;
layout(binding = BINDING_LIGHT_MAP) uniform sampler2DArray light_map; // sun, open sky and curvature
layout(binding = BINDING_NEAR_CASTERS) uniform sampler2DArray near_casters;
layout(binding = BINDING_NEAR_LIGHT_MAP) uniform sampler2DArray near_light_map;
layout(binding = BINDING_TEXTURES) uniform sampler2DArray textures; // colour and height
layout(binding = BINDING_RELIEFS) uniform sampler2DArray reliefs;   // a normal's x and y, and roughness
layout(binding = BINDING_NOISE) uniform sampler2DArray noise; // two values and a gradient
layout(binding = BINDING_DRAPE) uniform sampler2DArray drape;
layout(binding = BINDING_SKYBOX) uniform sampler2DArray skybox;

vec2 extent() {
    return vec2(scene.last_vertex) * scene.cell;
}

// The line of sight to a point, and its length.
vec4 sight_of(vec3 from_eye) { return ORTHOGRAPHIC ? vec4(0, -1, 0, scene.altitude) : vec4(normalize(from_eye), length(from_eye)); }

ivec2 last_cell(CachedPage page) {
    return min((scene.last_vertex - page.first_vertex + (1 << page.level) - 1) >> page.level, PAGE);
}

// The texture coordinates of a place in a page, given in the page's own cells. With several samples a pixel, a pixel's
// centre can lie outside its triangle, and the texels outside a page's cells hold anything.
vec3 in_page(vec2 cells, ivec2 last, float layer) {
    cells = clamp(cells, vec2(0.004), vec2(last) - 0.004);
    return vec3((cells + float(BORDER) + 0.5) / float(PAGE_SIDE), layer);
}

const float SHADOW_ANGLE = radians(float(SHADOW_DEGREES));
// The near light fades into the far from this share of its radius on.
const float NEAR_FADE = 0.7;

// The share of the sun's light, the open sky, the curvature, and when it was lit. A map holds the sun's angle over the horizon, which can be
// interpolated, so a shadow's edge is crisper than a texel.
vec4 light_at(vec2 vertex) {
    vec2 size = vec2(textureSize(light_map, 0).xy);
    vec4 light = textureLod(light_map, vec3(vertex * scene.light_map_scale + 0.5 / size, 0), 0);
    if (NEAR_LIGHT) {
        vec4 near = textureLod(near_light_map, vec3((vertex / scene.near_step + 0.5) / vec2(textureSize(near_light_map, 0).xy), 0), 0);
        float share = 1.0 - smoothstep(NEAR_FADE, 1.0, distance(vertex, scene.near_centre) / scene.near_radius);
        light.rg = mix(light.rg, vec2(near.r, min(near.g, light.g)), share);
        light.a = share > 0.0 ? near.a : light.a;
    }
    light.r = smoothstep(-scene.half_softness, scene.half_softness, (2.0 * light.r - 1.0) * SHADOW_ANGLE);
    return light;
}

vec3 encode_srgb(vec3 linear) {
    linear = clamp(linear, 0.0, 1.0);
    return mix(12.92 * linear, 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, linear));
}
