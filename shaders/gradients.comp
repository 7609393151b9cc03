#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

// A page's gradients, and those that the next coarser page has there, so that shading can morph between the two.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 12, rgba16f) uniform writeonly image2DArray result;

layout(push_constant) uniform Work {
    ivec4 area; // the first and the last cell
    ivec4 page; // its first column and row, its level and its layer
} work;

float height_at(ivec2 cell) {
    return texelFetch(heights, ivec3(cell + BORDER, work.page.w), 0).r;
}

// Central differences over `reach` cells each way. Pages repeat the terrain's edge, where they become one-sided.
vec2 gradient_at(ivec2 cell, int reach) {
    ivec2 last = (scene.grid.xy - work.page.xy + (1 << work.page.z) - 1) >> work.page.z;
    cell = min(cell, last);
    ivec2 from = cell - reach, to = cell + reach;
    ivec2 run = min(work.page.xy + (to << work.page.z), scene.grid.xy) - max(work.page.xy + from * (1 << work.page.z), 0);
    vec2 rise = vec2(height_at(ivec2(to.x, cell.y)) - height_at(ivec2(from.x, cell.y)), height_at(ivec2(cell.x, to.y)) - height_at(ivec2(cell.x, from.y)));
    return clamp(rise / (vec2(run) * scene.cell.xy), -1000.0, 1000.0);
}

void main() {
    ivec2 cell = work.area.xy + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(cell, work.area.zw))) return;
    ivec2 low = cell & ~1, high = (cell + 1) & ~1;
    vec2 coarse = gradient_at(low, 2) + gradient_at(high, 2) + gradient_at(ivec2(low.x, high.y), 2) + gradient_at(ivec2(high.x, low.y), 2);
    imageStore(result, ivec3(cell + BORDER, work.page.w), vec4(gradient_at(cell, 1), 0.25 * coarse));
}
