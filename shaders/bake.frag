#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
#include "materials.glsl"

// Draws the part of a map that lies in one page.
layout(push_constant) uniform Bake {
    vec4 cells; // the first pixel's place in the page, then the step to the next pixel
    ivec4 page; // its first column and row, its level and its layer
    int map;    // the colour, the low weights, the high weights or the occlusion
} bake;

layout(location = 0) out vec4 pixel;

float height_at(ivec2 cell) {
    return texelFetch(heights, ivec3(cell + BORDER, bake.page.w), 0).r;
}

void main() {
    vec2 cells = bake.cells.xy + floor(gl_FragCoord.xy) * bake.cells.zw;
    ivec2 corner = clamp(ivec2(cells), ivec2(0), last_cell(bake.page.xyz));
    vec2 part = cells - vec2(corner);
    float north = mix(height_at(corner), height_at(corner + ivec2(1, 0)), part.x);
    float south = mix(height_at(corner + ivec2(0, 1)), height_at(corner + 1), part.x);
    vec2 vertex = vec2(bake.page.xy) + cells * float(1 << bake.page.z);
    vec2 at = vertex * scene.cell.xy - 0.5 * extent();
    vec3 page = in_page(cells, last_cell(bake.page.xyz), float(bake.page.w));
    vec4 light = light_at(vertex);
    Ground ground = ground_at(vec3(at.x, mix(north, south, part.y), at.y), textureLod(gradients, page, 0).xy, page, light);
    Cover cover = cover_of(ground);
    pixel = TEXTURED ? vec4(encode_srgb(albedo_of(ground, cover, ground.position)), 1) : bake.map == 1 ? cover.low : bake.map == 2 ? cover.high : light.gggg;
}
