#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
#include "air.glsl"
#include "film.glsl"
#include "lights.glsl"
#include "water.glsl"
#include "materials.glsl"
#include "overlays.glsl"

// `terrain.vert` packs these, and `main` names their parts.
layout(location = 0) in vec4 from_eye;
layout(location = 1) in vec4 place;
layout(location = 2) flat in ivec4 source;
layout(location = 0) out vec4 pixel;

const vec3 CLAY = vec3(0.27, 0.235, 0.2);
const vec3 BEDROCK = vec3(0.045, 0.04, 0.037);
// The mask is tinted, not covered, so that the ground under it can still be read.
const vec3 MASK_COLOUR = vec3(0.3, 0.03, 0.05);
const float MASK_OPACITY = 0.6;
// The share of the terrain's side over which the bed drops away towards its edge, so that the sea shows no square.
const float SHELF_WIDTH = 0.06;
// What covers the ground under dense plants.
const vec3 LITTER = vec3(0.05, 0.045, 0.024);
// The dots that stand for far crowns are at least this many metres apart, and about this many pixels.
const float CROWN_WIDTH = 7.0, CROWN_PIXELS = 1.6;
// A bank is this much darker at the water, and dry this many metres above it.
const float WET_DARKENING = 0.35, WET_BANK = 0.5;

// One dot of its own brightness in each square, on a lattice that is turned so as not to show the grid's axes.
float crown_at(vec2 at) {
    at = mat2(0.8, 0.6, -0.6, 0.8) * at;
    uvec2 square = uvec2(ivec2(floor(at))) * uvec2(0x9E3779B1u, 0x85EBCA77u);
    uint mixed = square.x ^ square.y;
    vec4 luck = unpackUnorm4x8((mixed ^ mixed >> 15) * 0x2C1B3C6Du);
    vec2 offset = fract(at) - mix(vec2(0.3), vec2(0.7), luck.yz);
    return luck.w * max(1.0 - 2.2 * dot(offset, offset), 0.0);
}

void main() {
    float morph = from_eye.w;
    vec2 vertex = place.xy, page_cells = place.zw;
    int layer = source.x, level_or_side = source.y;
    ivec2 page_last_cell = source.zw;

    vec3 page = in_page(page_cells, page_last_cell, float(layer));
    vec4 slopes = textureLod(gradients, page, 0);
    vec2 gradient = mix(slopes.xy, slopes.zw, morph);
    vec4 light = light_at(vertex);
    vec3 position = from_eye.xyz + scene.eye;
    Ground ground = ground_at(vec3(position.x, position.y / scene.exaggeration, position.z), gradient, page, light);

    vec3 albedo = CLAY;
    gradient *= scene.exaggeration;
    vec3 relief = vec3(0);
    float roughness = 1.0;
    if (TEXTURED && !WALLS) {
        Cover cover = cover_of(ground);
        Texel surface = surface_of(ground, cover, from_eye.xyz / vec3(1, scene.exaggeration, 1));
        albedo = surface.colour;
        relief = surface.gradient;
        roughness = surface.roughness;
        gradient += DRAPED ? vec2(0) : cover.bump * sqrt(1.0 + dot(gradient, gradient));
    }
    vec3 fresh = FRESH_WATER ? textureLod(waters, page, 0).xyz : vec3(-1e4, 0, 0);
    albedo *= 1.0 - WET_DARKENING * smoothstep(-WET_BANK, 0.0, fresh.x);
    if (OVERLAYS) albedo = overlay_albedo(ground, albedo);
    if (MARKED && scene.overlay != OVERLAY_RULES) albedo = mix(albedo, MASK_COLOUR, MASK_OPACITY * ground.marks.x);
    vec3 normal = normalize(vec3(-gradient.x, 1, -gradient.y));
    if (DETAILED) normal = normalize(normal - relief + normal * dot(normal, relief));
    vec2 open = mix(vec2(1), light.rg, vec2(scene.shadows, scene.occlusion));
    if (WALLS) {
        int side = level_or_side;
        float outwards = side == SIDE_EAST || side == SIDE_SOUTH ? 1.0 : -1.0;
        normal = side == SIDE_WEST || side == SIDE_EAST ? vec3(outwards, 0, 0) : vec3(0, 0, outwards);
        albedo = BEDROCK;
        open = vec2(1.0, 0.8);
    }

    vec4 sight = sight_of(from_eye.xyz);
    vec3 ray = sight.xyz;
    float distance = sight.w;
    if (PLANTED) {
        vec4 crowns = textureLod(canopy, page, 0);
        // Seen at a slant, plants hide more of the ground, and from above their shadows do. They take its place as they themselves fade out.
        float hidden = 1.0 - pow(1.0 - min(crowns.a, 0.99), 1.0 / clamp(-dot(ray, normal), 0.3, 0.4));
        float faded = smoothstep(0.35, 0.95, distance / scene.canopy_range);
        // Crowns that are smaller than a pixel would blur into a stain, so from afar each dot stands for a clump of them.
        float octave = max(log2(CROWN_PIXELS * length(fwidth(position.xz)) / CROWN_WIDTH), 0.0);
        vec2 crown = position.xz / (CROWN_WIDTH * exp2(floor(octave)));
        float grain = mix(crown_at(crown), crown_at(0.5 * crown), fract(octave));
        vec3 leaves = crowns.rgb / (float(CANOPY_GAIN) * max(crowns.a, 0.02)) * (0.3 + 2.0 * grain);
        albedo = mix(mix(albedo, LITTER, 0.6 * crowns.a * crowns.a), leaves, hidden * faded);
        open.x *= through_plants(from_eye.xyz, 0.5, 1.0 - scene.shadows * crowns.a * mix(0.85, 0.3, faded));
        open.y *= 1.0 - 0.4 * crowns.a * (1.0 - faded);
    }
    vec3 colour = lighting.material_emissive.rgb + albedo * ambient_light(normal, open.y) + sheen(open.y);
    colour += open.x * lit(albedo, normal, ray, lighting.to_sun, lighting.sun.rgb, lighting.sun.rgb);
    if (DETAILED) colour += open.x * gloss(normal, ray, roughness) * lighting.sun.rgb;
    if (LIGHTS) colour += other_lights(albedo, normal, ray, from_eye.xyz);
    if (LINES) colour = 0.06 + 1.5 * colour;

    if (SEA || FRESH_WATER) {
        float sea_depth = SEA && (ORTHOGRAPHIC || scene.eye.y > scene.water_level) ? scene.water_level - position.y : -1e4;
        vec2 inside = min(vertex, vec2(scene.last_vertex) - vertex) / vec2(scene.last_vertex);
        float shelf = max(smoothstep(0.0, SHELF_WIDTH, min(inside.x, inside.y)), 1e-3);
        Pool pool = sea_of(max(sea_depth, 0.0) / scene.exaggeration / shelf, mix(1.0, open.x, shelf));
        // A river turns into the sea over the last of its fall.
        float freshness = fresh.x > 0.0 ? (sea_depth > 0.0 ? smoothstep(0.0, WET_BANK, fresh.x - sea_depth / scene.exaggeration) : 1.0) : 0.0;
        pool = Pool(mix(pool.colour, scene.fresh_colour, freshness), mix(pool.clarity, scene.fresh_clarity, freshness), max(pool.depth, fresh.x),
                    mix(pool.tilt, LAKE_TILT, freshness), fresh.yz * freshness, mix(pool.sunlit, open.x, freshness));
        float depth = max(sea_depth, fresh.x * scene.exaggeration);
        float above = -from_eye.y - depth;
        float to_water = above > 0.0 && depth > 0.0 ? distance * above / (above + depth) : distance;
        vec3 water = water_colour(ray, ORTHOGRAPHIC ? from_eye.xyz : ray * to_water, colour, pool);
        if (depth > 0.0) {
            colour = water;
            distance = to_water;
        }
    }
    colour = tone_mapped(hazed(colour, ray, distance));
    if (OVERLAYS) colour = overlay_lines(mix(colour, albedo, scene.unlit), ground, from_eye.xz, vertex, level_or_side);
    if (OVERLAYS && scene.debug_view == DEBUG_VIEW_NORMALS) colour = pow(0.5 + 0.5 * normal, vec3(2.2));
    if (OVERLAYS && scene.debug_view == DEBUG_VIEW_RELIT && abs(light.a - scene.light_round) < 0.002) colour = mix(colour, vec3(1, 0.7, 0), 0.45);
    pixel = to_screen(WALLS ? colour : with_ring(colour, from_eye.xz));
    if (HOLES && ground.marks.y > 0.5) discard;
}
