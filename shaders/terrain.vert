#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

// The one patch mesh has no vertex buffer: an index is a place in the patch.
layout(location = 0) in ivec4 placement; // the first column and row, the level, and the page's layer
layout(location = 1) in ivec4 page;      // the page's first column and row, its level, and which side a wall is on

layout(location = 0) out vec4 from_eye; // w is how far the shading has morphed to the next level's
layout(location = 1) out vec4 place;    // the vertex, then the same in the page's cells
layout(location = 2) flat out ivec4 source; // the layer, the level, and the page's last cell

// The share of a level's range at which it begins, and finishes, morphing into the next.
const vec2 MORPH = vec2(0.7, 0.97);

// Built from whole numbers in one way, so that patches which share a vertex place it alike to the last bit.
vec2 across(ivec2 vertex) {
    precise vec2 offset = vec2(vertex - scene.grid.zw) * scene.cell.xy - scene.cell.zw;
    return offset;
}

vec3 position_of(ivec2 vertex) {
    ivec2 texel = ((vertex - page.xy + (1 << page.z) - 1) >> page.z) + BORDER;
    precise float height = texelFetch(heights, ivec3(texel, placement.w), 0).r * scene.eye.w - scene.eye.y;
    vec2 offset = across(vertex);
    return vec3(offset.x, height, offset.y);
}

void main() {
    ivec2 local = ivec2(gl_VertexIndex % (PATCH + 1), gl_VertexIndex / (PATCH + 1));
    bool foot = WALLS && local.y == 1;
    if (WALLS) {
        int edge = (page.w & 1) * PATCH;
        local = page.w < 2 ? ivec2(edge, local.x) : ivec2(local.x, edge);
    }
    ivec2 own = min(placement.xy + (local << placement.z), scene.grid.xy);
    ivec2 even = min(placement.xy + ((local & ~1) << placement.z), scene.grid.xy);
    // The terrain's last column and row stay where they are, or its edge would fray.
    even = ivec2(own.x == scene.grid.x ? own.x : even.x, own.y == scene.grid.y ? own.y : even.y);
    float distance = length(vec3(across(own) - scene.lod.xy, scene.lod.w)) / (scene.lod.z * float(1 << placement.z));
    float morph = clamp((distance - MORPH.x) / (MORPH.y - MORPH.x), 0.0, 1.0);

    vec3 start = position_of(own), end = position_of(even);
    precise vec3 position = morph < 1.0 ? start + (end - start) * morph : end;
    if (foot) {
        position.y = scene.extra.y - scene.eye.y;
    }
    vec2 shift = vec2(even - own) * morph;
    from_eye = vec4(position, float(placement.z - page.z) == scene.extra.z ? morph : 0.0);
    place = vec4(vec2(own) + shift, (vec2(own - page.xy) + shift) / float(1 << page.z));
    source = ivec4(placement.w, WALLS ? page.w : placement.z, last_cell(page.xyz));
    precise vec4 clip = scene.clip_from_eye * vec4(position, 1);
    gl_Position = clip;
    gl_PointSize = scene.air.w;
}
