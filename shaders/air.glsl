// The sun, the sky, haze, water and the way to the screen.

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

// How fast water takes red, green and blue, for each depth of its clarity. Red goes first, so shallows are turquoise.
const vec3 ABSORPTION = vec3(7.0, 2.4, 2.0);
// Metres in a repeat of each set of ripples. Neither divides the other, so their sum shows no pattern.
const float SMALL_RIPPLES = 37.0, LARGE_RIPPLES = 311.0;
// Enough to break up the sun's glint, while the sky's reflection stays calm.
const float RIPPLE_TILT = 0.16;
// The share of light that water reflects when it is seen from straight above.
const float HEAD_ON_REFLECTANCE = 0.02;

// The water where `ray` meets it, over a `bed` that lies `depth` metres down.
vec3 water_colour(vec3 ray, float distance, vec3 bed, float depth, float sunlit) {
    vec2 at = scene.eye.xz + ray.xz * distance;
    vec2 ripple = texture(noise, vec3(at / SMALL_RIPPLES, 0)).ba + texture(noise, vec3(at.yx / LARGE_RIPPLES, 0)).ab - 1.0;
    vec3 normal = normalize(vec3(RIPPLE_TILT * ripple.x, 1.0, RIPPLE_TILT * ripple.y));
    vec3 light = lighting.ambient.rgb + lighting.sun.rgb * max(lighting.to_sun.y, 0.0) * sunlit;
    vec3 through = exp(-depth / scene.water_clarity * ABSORPTION);
    vec3 body = mix(scene.water_colour * light, bed, through);
    vec3 mirrored = reflect(ray, normal);
    mirrored.y = abs(mirrored.y);
    float fresnel = HEAD_ON_REFLECTANCE + 0.7 * pow(1.0 - clamp(dot(-ray, normal), 0.0, 1.0), 5.0);
    vec3 glint = lighting.sun.rgb * sunlit * 6.0 * pow(max(dot(mirrored, lighting.to_sun), 0.0), 300.0);
    vec3 sky = SKYBOX ? skybox_colour(mirrored) : air_colour(mirrored);
    return mix(body, sky + glint, fresnel * clamp(depth / scene.water_clarity * 40.0, 0.0, 1.0));
}

vec3 tone_mapped(vec3 colour) {
    vec3 x = max(colour, 0.0);
    // A soft toe for contrast, and a shoulder that leaves snow its shading.
    vec3 filmic = x * (1.0 * x + 0.035) / (x * (0.96 * x + 0.5) + 0.075);
    return mix(x, filmic, scene.tone_mapping);
}

vec4 to_screen(vec3 colour) {
    // Half a step of noise keeps a smooth sky from banding.
    float dither = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    return vec4(encode_srgb(colour) + scene.tone_mapping * dither / 255.0, 1.0);
}
