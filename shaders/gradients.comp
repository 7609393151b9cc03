#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

// A page's gradients, and those that the next coarser page has there, so that shading can morph between the two.
layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(binding = BINDING_GRADIENTS_OUT, rgba16f) uniform writeonly image2DArray result;

layout(push_constant) uniform Push {
    GradientWork work;
};

// Gradients are stored as half floats, which a sheer cliff would overflow.
const float STEEPEST = 1000.0;

float height_at(ivec2 cell) {
    return texelFetch(heights, ivec3(cell + BORDER, work.page.layer), 0).r;
}

// Central differences over `reach` cells each way. Pages repeat the terrain's edge, where they become one-sided.
vec2 gradient_at(ivec2 cell, int reach) {
    ivec2 last = (scene.last_vertex - work.page.first_vertex + (1 << work.page.level) - 1) >> work.page.level;
    cell = min(cell, last);
    ivec2 from = cell - reach, to = cell + reach;
    ivec2 run = min(work.page.first_vertex + (to << work.page.level), scene.last_vertex) - max(work.page.first_vertex + from * (1 << work.page.level), 0);
    vec2 rise = vec2(height_at(ivec2(to.x, cell.y)) - height_at(ivec2(from.x, cell.y)), height_at(ivec2(cell.x, to.y)) - height_at(ivec2(cell.x, from.y)));
    return clamp(rise / (vec2(run) * scene.cell), -STEEPEST, STEEPEST);
}

void main() {
    ivec2 cell = work.first_cell + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(cell, work.last_cell))) return;
    ivec2 low = cell & ~1, high = (cell + 1) & ~1;
    vec2 coarse = gradient_at(low, 2) + gradient_at(high, 2) + gradient_at(ivec2(low.x, high.y), 2) + gradient_at(ivec2(high.x, low.y), 2);
    imageStore(result, ivec3(cell + BORDER, work.page.layer), vec4(gradient_at(cell, 1), 0.25 * coarse));
}
