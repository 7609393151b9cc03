#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
#include "air.glsl"
#include "film.glsl"
#include "lights.glsl"

// `plant.vert` says what these hold.
layout(location = 0) in vec4 from_eye;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec4 colour;
layout(location = 3) in vec3 uv;

layout(location = 0) out vec4 pixel;

// Light wraps this far round foliage, and this share of it comes through from behind, in this colour.
const float WRAP = 0.35;
const vec3 THROUGH_LEAVES = vec3(0.42, 0.45, 0.16);
// The sunlight that reaches a plant among others, where there is no map of their shadows.
const float USUAL_SUNLIGHT = 0.8;
// Metres in a repeat of the noise that roughens bark and stone, and of that which breaks up a coarse crown.
const float GRAIN = 2.3, LEAF_GRAIN = 61.0;

void main() {
    vec4 sight = sight_of(from_eye.xyz);
    float distance = sight.w, foliage = colour.w;
    vec3 ray = sight.xyz, facing = normalize(normal.xyz), albedo = colour.rgb;
    float opacity = 1.0;
    if (IMAGED) {
        vec4 texel = uv.z < -0.5 ? vec4(1) : texture(textures, uv);
        albedo *= texel.rgb;
        opacity = mix(1.0, texel.a, foliage);
        facing = foliage > 0.5 ? faceforward(facing, ray, facing) : facing;
    } else if (DETAILED) {
        vec3 at = from_eye.xyz + scene.eye;
        vec4 grain = texture(noise, vec3((at.xz + at.y * vec2(0.7, -0.6)) / mix(GRAIN, LEAF_GRAIN, foliage), 0)) * 2.0 - 1.0;
        albedo *= max(1.0 + 1.3 * mix(grain.x, grain.z, foliage), 0.2);
        facing = normalize(facing + mix(0.6, 1.3, foliage) * grain.zyw);
    }
    if (LEAFLETS) {
        // Close by, a built-in plant's triangles are cut into leaflets, one about each whole value of its coordinates.
        vec2 staggered = uv.xy + vec2(0, 0.5 * round(uv.x)), cell = round(staggered), within = abs(staggered - cell);
        opacity = step(within.x, 0.46 - 1.75 * within.y * within.y);
        albedo *= 1.0 + (0.5 * fract(dot(cell, vec2(0.7549, 0.5698))) - 0.1) * step(0.5, abs(cell.x) + abs(cell.y));
    }
    float sunlit = from_eye.w * through_plants(from_eye.xyz, 2.0, mix(1.0, USUAL_SUNLIGHT, scene.shadows * foliage));
    float direct = max(dot(facing, lighting.to_sun) + WRAP * foliage, 0.0) / (1.0 + WRAP * foliage);
    vec3 through = foliage * THROUGH_LEAVES * pow(0.5 + 0.5 * dot(ray, lighting.to_sun), 3.0);
    vec3 light = ambient_light(facing, normal.w);
    light += lighting.material_diffuse.rgb * lighting.sun.rgb * sunlit * (direct + through);
    vec3 shaded = albedo * light + 0.5 * sheen(normal.w) + (LIGHTS ? other_lights(albedo, facing, ray, from_eye.xyz) : vec3(0));
    pixel = to_screen(tone_mapped(hazed(shaded, ray, distance)));
    if ((IMAGED || LEAFLETS) && opacity < 0.4) discard;
}
