#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
#include "materials.glsl"

// Draws the part of a map that lies in one page: the colour, or with no textures the occlusion.
layout(push_constant) uniform Push {
    BakeWork bake;
};

layout(location = 0) out vec4 pixel;

float height_at(ivec2 cell) {
    return texelFetch(heights, ivec3(cell + BORDER, bake.page.layer), 0).r;
}

void main() {
    vec2 cells = bake.first_pixel + floor(gl_FragCoord.xy) * bake.cells_per_pixel;
    ivec2 corner = clamp(ivec2(cells), ivec2(0), last_cell(bake.page));
    vec2 part = cells - vec2(corner);
    float north = mix(height_at(corner), height_at(corner + ivec2(1, 0)), part.x);
    float south = mix(height_at(corner + ivec2(0, 1)), height_at(corner + 1), part.x);
    vec2 vertex = vec2(bake.page.first_vertex) + cells * float(1 << bake.page.level);
    vec2 at = vertex * scene.cell - 0.5 * extent();
    vec3 page = in_page(cells, last_cell(bake.page), float(bake.page.layer));
    vec4 light = light_at(vertex);
    Ground ground = ground_at(vec3(at.x, mix(north, south, part.y), at.y), textureLod(gradients, page, 0).xy, page, light);
    pixel = TEXTURED ? vec4(encode_srgb(surface_of(ground, cover_of(ground), ground.position - scene.eye / vec3(1, scene.exaggeration, 1)).colour), 1) : light.gggg;
}
