// What every stage shares. `src/render/uniforms.rs` holds the same layouts.

layout(constant_id = 0) const uint FEATURES = 0;
const bool TEXTURED = (FEATURES & 1u) != 0;
const bool RULES = (FEATURES & 2u) != 0;
const bool DETAILED = (FEATURES & 4u) != 0;
const bool MARKED = (FEATURES & 8u) != 0;
const bool PAINTED = (FEATURES & 16u) != 0;
const bool DRAPED = (FEATURES & 32u) != 0;
const bool WATER = (FEATURES & 64u) != 0;
const bool OVERLAYS = (FEATURES & 128u) != 0;
const bool LIGHTS = (FEATURES & 256u) != 0;
const bool SKYBOX = (FEATURES & 512u) != 0;
const bool HOLES = (FEATURES & 1024u) != 0;
const bool LINES = (FEATURES & 2048u) != 0;
const bool MANY = (FEATURES & 4096u) != 0;
const bool WALLS = (FEATURES & 8192u) != 0;

const int PATCH = 16;
const int PAGE = 256;
const int BORDER = 2;
const float PAGE_SIDE = float(PAGE + 1 + 2 * BORDER);

struct Light {
    vec4 position;    // from the eye; w is the range, or -1 for a directional light
    vec4 direction;   // w is the cone's falloff
    vec4 diffuse;     // w is the cosine of the inner cone
    vec4 specular;    // w is the cosine of the outer cone
    vec4 attenuation;
};

// The rules of four materials, one in each lane.
struct Rules {
    vec4 weight, low, high, fade, max_slope, cliff, shade, moisture, sediment, curvature, variation, bumps;
};

layout(binding = 0, std140) uniform Scene {
    mat4 clip_from_eye;
    vec4 ray_x, ray_y, ray_origin; // the ray through a pixel is a sum of these
    ivec4 grid;                    // the last column and row, then the vertex nearest the eye
    vec4 cell;                     // metres east and south, then the eye's offset from that vertex
    vec4 eye;                      // w is the exaggeration
    vec4 lod;                      // the x and z that levels are measured from, the range and the lift
    vec4 light_map;                // from a vertex to its place in the light map, then the use of shadow and occlusion
    vec4 bands;                    // the lowest height, one over the range, the moisture and the contrast
    vec4 air;                      // the haze's density and start, the tone mapping, and the size of a point
    vec4 zenith, horizon, glow;    // zenith.w is the skybox's number of images
    vec4 water;                    // w is the level
    vec4 ring;                     // the x and z from the eye and the radius; w is the water's clarity
    vec4 overlay;                  // the kind, the contours' step, the grid's step and the debug view
    vec4 extra;                    // the number of lights, the height of the walls' foot, and the pages' detail
    vec4 drape_u, drape_v;         // the drape's coordinates, as dot products with the terrain's and a 1
    vec4 uploads[8];
    vec4 tints[8];                 // w is one over the scale
    Rules rules[2];
    Light lights[8];
} scene;

layout(binding = 1) uniform sampler2DArray heights;
layout(binding = 2) uniform sampler2DArray gradients; // this level's, then the next's
layout(binding = 3) uniform sampler2DArray marks;     // mask, holes, flow, and deposit less wear
layout(binding = 4) uniform sampler2DArray paint_low;
layout(binding = 5) uniform sampler2DArray paint_high;
layout(binding = 6) uniform sampler2DArray casters;
layout(binding = 7) uniform sampler2DArray light_map; // sun, open sky and curvature
layout(binding = 8) uniform sampler2DArray textures;
layout(binding = 9) uniform sampler2DArray noise;     // two values and a gradient
layout(binding = 10) uniform sampler2DArray drape;
layout(binding = 11) uniform sampler2DArray skybox;

vec2 extent() {
    return vec2(scene.grid.xy) * scene.cell.xy;
}

// A page's last cell, where the page is given as its first column and row and its level.
ivec2 last_cell(ivec3 page) {
    return min((scene.grid.xy - page.xy + (1 << page.z) - 1) >> page.z, PAGE);
}

// The texture coordinates of a place in a page, given in the page's own cells. With several samples a pixel, a pixel's
// centre can lie outside its triangle, and the texels outside a page's cells hold anything.
vec3 in_page(vec2 cells, ivec2 last, float layer) {
    cells = clamp(cells, vec2(0.004), vec2(last) - 0.004);
    return vec3((cells + float(BORDER) + 0.5) / PAGE_SIDE, layer);
}

vec4 light_at(vec2 vertex) {
    vec2 size = vec2(textureSize(light_map, 0).xy);
    return textureLod(light_map, vec3(vertex * scene.light_map.xy + 0.5 / size, 0), 0);
}

vec3 encode_srgb(vec3 linear) {
    linear = clamp(linear, 0.0, 1.0);
    return mix(12.92 * linear, 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, linear));
}
