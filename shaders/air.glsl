// The sun, the sky and haze.

layout(push_constant) uniform Push {
    Lighting lighting;
};

// The colour of the air along a ray, without the sun's disc.
vec3 air_colour(vec3 ray) {
    float towards = 0.5 + 0.5 * dot(ray, lighting.to_sun);
    float low = 1.0 / (1.0 + 7.0 * ray.y * ray.y / (abs(ray.y) + 0.03));
    float near = towards * towards * towards;
    float nearer = near * near * near;
    vec3 sky = mix(scene.zenith, scene.horizon, low * (0.4 + 0.6 * low));
    return sky + scene.glow * (low * low * (0.12 + near) + 0.12 * nearer + 0.3 * nearer * nearer * nearer * nearer);
}

vec3 skybox_colour(vec3 ray) {
    if (scene.skybox_images < 2) {
        return textureLod(skybox, vec3(atan(ray.x, 1e-12 - ray.z) / 6.2831853 + 0.5, acos(clamp(ray.y, -1.0, 1.0)) / 3.1415927, 0), 0).rgb;
    }
    vec3 size = abs(ray);
    vec3 face = size.x >= max(size.y, size.z) ? vec3(vec2(sign(ray.x) * ray.z, -ray.y) / size.x, ray.x > 0.0 ? 0 : 1)
        : size.y >= size.z                    ? vec3(vec2(ray.x, -sign(ray.y) * ray.z) / size.y, ray.y > 0.0 ? 2 : 3)
                                              : vec3(vec2(-sign(ray.z) * ray.x, -ray.y) / size.z, ray.z < 0.0 ? 4 : 5);
    return textureLod(skybox, vec3(face.xy * 0.5 + 0.5, face.z), 0).rgb;
}

vec3 hazed(vec3 colour, vec3 ray, float distance) {
    float clear = exp(-scene.haze_density * max(distance - scene.haze_start, 0.0));
    return mix(air_colour(normalize(vec3(ray.x, 0.12 * ray.y, ray.z) + vec3(0, 0.06, 0))), colour, clear);
}
