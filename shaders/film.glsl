// From light to the screen.

vec3 tone_mapped(vec3 colour) {
    vec3 x = max(colour, 0.0);
    // A soft toe for contrast, and a shoulder that leaves snow its shading.
    vec3 filmic = x * (1.0 * x + 0.035) / (x * (0.96 * x + 0.5) + 0.075);
    return mix(x, filmic, scene.tone_mapping);
}

// What each fragment adds in the view of overdraw: red first, then yellow and white.
const vec4 ONE_SHADING = vec4(0.3, 0.12, 0.05, 1);

vec4 to_screen(vec3 colour) {
    if (OVERDRAW) return ONE_SHADING;
    // Half a step of noise keeps a smooth sky from banding.
    float dither = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    return vec4(encode_srgb(colour) + scene.tone_mapping * dither / 255.0, 1.0);
}
