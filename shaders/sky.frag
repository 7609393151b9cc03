#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"
#include "air.glsl"
#include "film.glsl"
#include "lights.glsl"
#include "water.glsl"

layout(early_fragment_tests) in;
layout(location = 0) out vec4 pixel;

// The cosines between which the sun's disc fades in. It is drawn larger than life, to cover several pixels.
const float DISC_EDGE = 0.99990, DISC_CORE = 0.99996;

void main() {
    vec3 through_pixel = scene.ray_origin + gl_FragCoord.x * scene.ray_x + gl_FragCoord.y * scene.ray_y;
    vec3 ray = sight_of(through_pixel).xyz;
    vec3 colour;
    if (LINES) {
        colour = vec3(0.012, 0.015, 0.021);
    } else if (SKYBOX) {
        colour = skybox_colour(ray);
    } else {
        // Below the horizon the air thickens into a quiet backdrop.
        vec3 backdrop = vec3(0.05, 0.057, 0.068) * scene.backdrop_brightness;
        float disc = smoothstep(DISC_EDGE, DISC_CORE, dot(ray, lighting.to_sun)) * step(0.0, ray.y);
        float below = 1.0 - 1.0 / (1.0 + 45.0 * min(ray.y, 0.0) * min(ray.y, 0.0));
        colour = tone_mapped(mix(air_colour(vec3(ray.x, max(ray.y, 0.0), ray.z)), backdrop, below) + disc * 40.0 * scene.glow);
    }
    if (SEA && !LINES) {
        float above = ORTHOGRAPHIC ? scene.altitude : scene.eye.y - scene.water_level;
        float distance = min(above / max(-ray.y, 1e-6), 1e8);
        vec3 sea = tone_mapped(hazed(water_colour(ray, (ORTHOGRAPHIC ? through_pixel : ray) * distance, vec3(0), sea_of(1e9, 1.0)), ray, distance));
        colour = above > 0.0 && ray.y < 0.0 ? sea : colour;
    }
    pixel = to_screen(colour);
}
