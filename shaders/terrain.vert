#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

// The one patch mesh has no vertex buffer: an index is a place in the patch.
layout(location = 0) in ivec4 packed_patch;
layout(location = 1) in ivec4 packed_page;
layout(location = 2) in ivec4 packed_seam;

layout(location = 0) out vec4 from_eye; // w is how far the shading has morphed to the next level's
layout(location = 1) out vec4 place;    // the vertex, then the same in the page's cells
layout(location = 2) flat out ivec4 source; // the layer, the level or a wall's side, and the page's last cell

// The share of a level's range at which it begins, and finishes, morphing into the next.
const vec2 MORPH = vec2(0.7, 0.97);

// Built from whole numbers in one way, so that patches which share a vertex place it alike to the last bit.
vec2 across(ivec2 vertex) {
    precise vec2 offset = vec2(vertex - scene.eye_vertex) * scene.cell - scene.eye_offset;
    return offset;
}

vec3 position_of(ivec2 vertex, CachedPage page) {
    ivec2 texel = ((vertex - page.first_vertex + (1 << page.level) - 1) >> page.level) + BORDER;
    precise float height = texelFetch(heights, ivec3(texel, page.layer), 0).r * scene.exaggeration - scene.eye.y;
    vec2 offset = across(vertex);
    return vec3(offset.x, height, offset.y);
}

void main() {
    CachedPage page = CachedPage(packed_page.xy, packed_page.z, packed_page.w);
    PatchInstance instance = PatchInstance(packed_patch.xy, packed_patch.z, packed_patch.w, page, packed_seam.x, packed_seam.y,
        intBitsToFloat(packed_seam.z), 0);
    ivec2 local = ivec2(gl_VertexIndex % (PATCH + 1), gl_VertexIndex / (PATCH + 1));
    bool is_strip = WALLS || instance.skirt > 0.0;
    bool foot = is_strip && local.y == 1;
    if (is_strip) {
        int edge = instance.side == SIDE_EAST || instance.side == SIDE_SOUTH ? PATCH : 0;
        local = instance.side == SIDE_WEST || instance.side == SIDE_EAST ? ivec2(edge, local.x) : ivec2(local.x, edge);
    }
    ivec2 own = min(instance.first_vertex + (local << instance.level), scene.last_vertex);
    ivec2 even = min(instance.first_vertex + ((local & ~1) << instance.level), scene.last_vertex);
    // The terrain's last column and row stay where they are, or its edge would fray.
    even = ivec2(own.x == scene.last_vertex.x ? own.x : even.x, own.y == scene.last_vertex.y ? own.y : even.y);
    float distance = length(vec3(across(own) - scene.lod_centre, scene.lod_lift)) / (scene.lod_range * float(1 << instance.usual_level));
    float blend = clamp((distance - MORPH.x) / (MORPH.y - MORPH.x), 0.0, 1.0);
    float morph = instance.morphs != 0 ? blend : 0.0;

    vec3 start = position_of(own, page), end = position_of(even, page);
    precise vec3 position = morph < 1.0 ? start + (end - start) * morph : end;
    if (foot) {
        position.y = max(scene.wall_foot - scene.eye.y, WALLS ? -1e30 : position.y - instance.skirt);
    }
    vec2 shift = vec2(even - own) * morph;
    from_eye = vec4(position, instance.usual_level - page.level == scene.page_detail ? blend : 0.0);
    place = vec4(vec2(own) + shift, (vec2(own - page.first_vertex) + shift) / float(1 << page.level));
    source = ivec4(page.layer, WALLS ? instance.side : instance.level, last_cell(page));
    precise vec4 clip = scene.clip_from_eye * vec4(position, 1);
    gl_Position = clip;
    gl_PointSize = scene.point_size;
}
