#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
#include "air.glsl"
#include "lights.glsl"

// A `PlantInstance`, then a `PlantVertex`.
layout(location = 0) in ivec4 instance;
layout(location = 1) in ivec4 position_and_colour;
layout(location = 2) in ivec4 surface;

layout(location = 0) out vec4 from_eye; // w is the sunlight that the terrain lets through
layout(location = 1) out vec4 normal;   // w is the open sky
layout(location = 2) out vec4 colour;   // w is 1 for foliage
layout(location = 3) out vec3 uv;       // z is the texture's layer

// Each object shrinks away at its own distance, from this share of the range on, and over this share.
const float FIRST_FADE = 0.55, FADE = 0.1;

void main() {
    vec3 foot = intBitsToFloat(instance.xyz);
    vec2 turn_and_scale = unpackUnorm4x8(uint(instance.w)).xy, lean = unpackSnorm4x8(uint(instance.w)).zw;
    vec4 luck = unpackUnorm4x8((uint(instance.x) * 0x9E3779B1u ^ uint(instance.z)) * 0x85EBCA77u);
    vec3 origin = foot * vec3(1, scene.exaggeration, 1) - scene.eye;
    float end = mix(FIRST_FADE + FADE, 1.0, luck.w);
    float scale = turn_and_scale.y * lighting.plant_scale * clamp((end - length(origin) / lighting.plant_range) / FADE, 0.0, 1.0);

    // A turn about the vertical, and then the shortest one that takes the vertical to `up`.
    vec3 up = vec3(lean.x, sqrt(max(1.0 - dot(lean, lean), 0.01)), lean.y);
    float angle = 6.2831853 * turn_and_scale.x;
    vec3 level = vec3(cos(angle), 0, sin(angle));
    vec3 east = level - dot(level, up) / (1.0 + up.y) * (up + vec3(0, 1, 0));
    mat3 turn = mat3(east, up, cross(east, up));
    vec3 position = origin + turn * intBitsToFloat(position_and_colour.xyz) * scale;
    uv = vec3(intBitsToFloat(surface.xy), surface.w);
    colour = unpackUnorm4x8(uint(position_and_colour.w));
    if (CASTING) {
        gl_Position = vec4(in_shadow_map(position).xyz, 1);
        return;
    }
    vec4 light = mix(vec4(1), light_at((foot.xz + 0.5 * extent()) / scene.cell), vec4(scene.shadows, scene.occlusion, 0, 0));
    from_eye = vec4(position, light.r);
    normal = vec4(turn * unpackSnorm4x8(uint(surface.z)).xyz, light.g);
    vec3 tint = vec3(unpackHalf2x16(uint(lighting.plant_tint.x)), unpackHalf2x16(uint(lighting.plant_tint.y)).x);
    // No two are quite alike: some are paler, and some leaves are yellower.
    colour.rgb *= colour.rgb * tint * (0.75 + 0.5 * luck.z) * (1.0 + colour.w * (luck.y - 0.5) * vec3(0.6, 0.15, -0.2));
    gl_Position = scene.clip_from_eye * vec4(position, 1);
}
