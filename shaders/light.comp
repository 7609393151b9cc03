#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

// What depends only on the heights and the sun: shadow, open sky and curvature.
layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(binding = BINDING_LIGHT_MAP_OUT, rgba8) uniform writeonly image2DArray result;

layout(push_constant) uniform Push {
    LightWork work;
};

// A march's step is at least this share of the way so far. Far casters have soft shadows, so few samples serve.
const float STEP_GROWTH = 0.035;
// The steepest angle whose tangent is taken, in radians: short of vertical, where it has none.
const float STEEPEST = 1.5;

float height_at(vec2 texel, vec2 size) {
    return textureLod(casters, vec3((texel + 0.5) / size, 0), 0).r;
}

// Marches towards the sun, in steps that lengthen, for the highest horizon.
float sunlight(vec2 texel, float height, vec2 size) {
    float lowest = tan(clamp(work.elevation - work.half_softness, -STEEPEST, STEEPEST));
    float hidden = tan(clamp(work.elevation + work.half_softness, -STEEPEST, STEEPEST));
    float stride = 1.0 / max(abs(work.to_sun.x), abs(work.to_sun.y));
    // Beyond this nothing is high enough to matter.
    float farthest = lowest > 0.0 ? (work.highest - height) * scene.exaggeration / lowest : 1e30;
    float horizon = -1e3;
    for (float run = 1.5 * stride; run <= farthest && horizon < hidden; run += max(stride, STEP_GROWTH * run)) {
        vec2 at = texel + work.to_sun * run;
        if (any(lessThan(at, vec2(0))) || any(greaterThan(at, size - 1.0))) break;
        horizon = max(horizon, (height_at(at, size) - height) * scene.exaggeration / run);
    }
    return horizon <= lowest ? 1.0 : horizon >= hidden ? 0.0 : smoothstep(-work.half_softness, work.half_softness, work.elevation - atan(horizon));
}

void main() {
    ivec2 texel = work.first_texel + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(texel, work.last_texel))) return;
    vec2 size = vec2(textureSize(casters, 0).xy);
    float height = texelFetch(casters, ivec3(texel, 0), 0).r;
    float blocked = 0.0, bulge = 0.0;
    for (int way = 0; way < 4; way++) {
        // Opposite ways go together, so that a plain slope has no curvature.
        vec2 horizons = vec2(0);
        for (int ring = 0; ring < 4; ring++) {
            float angle = 0.7853982 * (float(way) + 0.37 * float(ring));
            vec2 offset = vec2(cos(angle), sin(angle)) * (ring == 0 ? 1.5 : ring == 1 ? 5.0 : ring == 2 ? 16.0 : float(OCCLUSION_REACH - 1));
            vec2 ahead = vec2(texel) + offset, behind = vec2(texel) - offset;
            vec2 rises = (vec2(height_at(ahead, size), height_at(behind, size)) - height) / length(offset * work.texel_metres);
            horizons = max(horizons, rises * scene.exaggeration);
            bool inside = all(greaterThanEqual(min(ahead, behind), vec2(0))) && all(lessThanEqual(max(ahead, behind), size - 1.0));
            bulge -= inside && ring < 3 ? rises.x + rises.y : 0.0;
        }
        blocked += dot(horizons * inversesqrt(1.0 + horizons * horizons), vec2(1.0 / 8.0));
    }
    float curvature = bulge / (abs(bulge) + 2.5);
    float sun = work.shadows != 0 ? sunlight(vec2(texel), height, size) : 1.0;
    imageStore(result, ivec3(texel, 0), vec4(sun, (1.0 - blocked) * (1.0 - 0.4 * blocked), (128.0 + 127.0 * curvature) / 255.0, 1));
}
