#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
// What depends only on the heights and the sun: how far the sun is over the horizon, open sky and curvature.

layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(binding = BINDING_LIGHT_MAP_OUT, rgba8) uniform image2DArray far_result;
layout(binding = BINDING_NEAR_LIGHT_MAP_OUT, rgba8) uniform image2DArray near_result;
layout(push_constant) uniform Push { LightWork work; };

// A march's step is at least this share of the way so far. Far casters have soft shadows, so few samples serve.
const float STEP_GROWTH = 0.035;
// The steepest angle whose tangent is taken, in radians: short of vertical, where it has none.
const float STEEPEST = 1.5;

float far_height(vec2 vertex) {
    return textureLod(casters, vec3((vertex / work.far_step + 0.5) / vec2(textureSize(casters, 0).xy), 0), 0).r;
}

float near_height(vec2 vertex) {
    vec2 texel = clamp(vertex / scene.near_step, vec2(0), ceil(vec2(scene.last_vertex) / scene.near_step));
    return textureLod(near_casters, vec3((texel + 0.5) / vec2(textureSize(near_casters, 0).xy), 0), 0).r;
}

bool is_inside(vec2 vertex) { return vertex == clamp(vertex, vec2(0), vec2(scene.last_vertex)); }

// Marches towards the sun, in steps that lengthen, for the highest horizon. The near cascade's own heights serve as far as
// its margin, and the far one's from there on.
float sun_over_horizon(vec2 vertex, float height) {
    float lowest = tan(clamp(work.elevation - SHADOW_ANGLE, -STEEPEST, STEEPEST));
    float hidden = tan(clamp(work.elevation + SHADOW_ANGLE, -STEEPEST, STEEPEST));
    float metres_a_vertex = 1.0 / max(abs(work.to_sun.x), abs(work.to_sun.y));
    // Beyond this nothing is high enough to matter.
    float farthest = lowest > 0.0 ? (work.highest - height) * scene.exaggeration / lowest : 1e30;
    float horizon = -1e3, stride = metres_a_vertex * (IS_NEAR ? scene.near_step : work.far_step), run = 1.5 * stride;
    for (; IS_NEAR && run < min(farthest, float(NEAR_MARGIN - 1) * stride) && horizon < hidden; run += max(stride, STEP_GROWTH * run)) {
        vec2 at = vertex + work.to_sun * run;
        if (!is_inside(at)) break;
        horizon = max(horizon, (near_height(at) - height) * scene.exaggeration / run);
    }
    for (; run <= farthest && horizon < hidden; run += max(metres_a_vertex * work.far_step, STEP_GROWTH * run)) {
        vec2 at = vertex + work.to_sun * run;
        if (!is_inside(at)) break;
        horizon = max(horizon, (far_height(at) - height) * scene.exaggeration / run);
    }
    return horizon <= lowest ? 1.0 : horizon >= hidden ? 0.0 : 0.5 + 0.5 * (work.elevation - atan(horizon)) / SHADOW_ANGLE;
}

float height_at(vec2 vertex) { return IS_NEAR ? near_height(vertex) : far_height(vertex); }

vec2 sky_and_curvature(vec2 vertex, float height, float step) {
    float blocked = 0.0, bulge = 0.0;
    for (int way = 0; way < 4; way++) {
        // Opposite ways go together, so that a plain slope has no curvature.
        vec2 horizons = vec2(0);
        for (int ring = 0; ring < 4; ring++) {
            float angle = 0.7853982 * (float(way) + 0.37 * float(ring));
            vec2 offset = vec2(cos(angle), sin(angle)) * step * (ring == 0 ? 1.5 : ring == 1 ? 5.0 : ring == 2 ? 16.0 : float(OCCLUSION_REACH - 1));
            vec2 ahead = vertex + offset, behind = vertex - offset;
            vec2 rises = (vec2(height_at(ahead), height_at(behind)) - height) / length(offset * scene.cell);
            horizons = max(horizons, rises * scene.exaggeration);
            bulge -= is_inside(ahead) && is_inside(behind) && ring < 3 ? rises.x + rises.y : 0.0;
        }
        blocked += dot(horizons * inversesqrt(1.0 + horizons * horizons), vec2(1.0 / 8.0));
    }
    return vec2((1.0 - blocked) * (1.0 - 0.4 * blocked), (128.0 + 127.0 * bulge / (abs(bulge) + 2.5)) / 255.0);
}

void main() {
    ivec2 texel = work.first_texel + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(texel, work.last_texel))) return;
    float step = IS_NEAR ? scene.near_step : work.far_step;
    vec2 vertex = vec2(texel) * step;
    ivec3 place = ivec3(IS_NEAR ? texel % imageSize(near_result).xy : texel, 0);
    float height = IS_NEAR ? texelFetch(near_casters, place, 0).r : texelFetch(casters, place, 0).r;
    vec4 light = vec4(1);
    if (KEEPS_SKY) light = IS_NEAR ? imageLoad(near_result, place) : imageLoad(far_result, place);
    else light.gb = sky_and_curvature(vertex, height, step);
    light.a = work.round;
    light.r = work.shadows != 0 ? sun_over_horizon(min(vertex, vec2(scene.last_vertex)), height) : 1.0;
    if (IS_NEAR) imageStore(near_result, place, light);
    else imageStore(far_result, place, light);
}
