// What is drawn over the ground to explain it.

// The slope, in degrees, that is drawn fully red. The overlay's key says the same.
const float REDDEST_SLOPE = 60.0;
// One contour in this many is darker, as on a map.
const float INDEX_CONTOURS = 5.0;

// From dark blue through green and yellow to red.
vec3 heat(float t) {
    t = clamp(t, 0.0, 1.0);
    vec3 colour = clamp(vec3(3.0 * t - 1.0, 1.5 - abs(4.0 * t - 2.1), 1.1 - abs(3.4 * t - 0.5)), 0.1, 0.85);
    return colour * colour * 0.6;
}

vec3 overlay_albedo(Ground ground, vec3 albedo) {
    if (scene.overlay == OVERLAY_SLOPE) return heat(degrees(acos(min(ground.normal.y, 1.0))) / REDDEST_SLOPE);
    if (scene.overlay == OVERLAY_HEIGHT) return heat((ground.position.y - scene.band_low) * scene.band_scale);
    vec3 plain = vec3(0.3), warm = vec3(0.6, 0.1, 0.02), cool = vec3(0.01, 0.1, 0.6);
    if (scene.overlay == OVERLAY_CURVATURE) return mix(plain, ground.curvature > 0.0 ? warm : cool, min(2.0 * abs(ground.curvature), 1.0));
    if (scene.overlay == OVERLAY_FLOW) return mix(plain, cool, min(1.6 * ground.marks.z, 1.0));
    if (scene.overlay == OVERLAY_WEAR) return mix(plain, warm, max(-ground.marks.w, 0.0));
    if (scene.overlay == OVERLAY_DEPOSIT) return mix(plain, vec3(0.05, 0.45, 0.05), max(ground.marks.w, 0.0));
    if (scene.overlay == OVERLAY_RULES) return mix(plain, warm, RAMPS ? textureLod(ramp_covers, ground.page, 0).x : ground.marks.x);
    if (scene.overlay == OVERLAY_MATERIAL) return mix(plain, warm, weights_at(ground.page)[scene.lone_material / 4][scene.lone_material % 4]);
    return albedo;
}

// A line a pixel wide at each whole value. Lines that would crowd together fade away.
float lines(float value) {
    float width = max(fwidth(value), 1e-9);
    return clamp(1.0 - abs(fract(value + 0.5) - 0.5) / width, 0.0, 1.0) * (1.0 - smoothstep(0.15, 0.4, width)) * step(1e-6, width);
}

vec3 overlay_lines(vec3 colour, Ground ground, vec2 from_eye, vec2 vertex, int level) {
    float height = ground.position.y / max(scene.contour_step, 1e-9);
    float contour = max(0.45 * lines(height), 0.8 * lines(height / INDEX_CONTOURS)) * step(1e-9, scene.contour_step);
    // Measured from the eye, they keep their precision anywhere on the terrain.
    vec2 squares = from_eye / max(scene.grid_step, 1e-9) + scene.eye_in_square, cells = (from_eye + scene.eye_offset) / scene.cell;
    float grid = max(0.6 * max(lines(squares.x), lines(squares.y)), 0.25 * max(lines(cells.x), lines(cells.y)));
    colour = mix(mix(colour, vec3(0.03, 0.012, 0.0), contour), vec3(0.8), grid * step(1e-9, scene.grid_step));
    if (scene.debug_view == DEBUG_VIEW_LEVELS) {
        vec2 patches = vertex / float(PATCH << level);
        colour = mix(colour, 1.5 * heat(fract(float(level) * 0.3)), 0.6) * (1.0 - max(lines(patches.x), lines(patches.y)));
    }
    for (int i = 0; i < (scene.debug_view == DEBUG_VIEW_UPLOADS ? MAX_UPLOADS : 0); i++) {
        bool inside = all(greaterThan(vertex, scene.uploads[i].low)) && all(lessThan(vertex, scene.uploads[i].high));
        colour = mix(colour, vec3(1, 0, 0.6), inside ? 0.45 : 0.0);
    }
    return colour;
}

vec3 with_ring(vec3 colour, vec2 from_eye) {
    float distance = length(from_eye - scene.ring_centre);
    float pixel = max(length(vec2(dFdx(distance), dFdy(distance))), 1e-9);
    float pixels = min(abs(distance - scene.ring_radius) / pixel, max(distance / pixel - 1.0, 0.0));
    float shown = step(1e-12, scene.ring_radius);
    colour *= 1.0 - 0.6 * shown * clamp(2.8 - pixels, 0.0, 1.0);
    return mix(colour, vec3(1.0, 0.55, 0.12), shown * clamp(1.6 - pixels, 0.0, 1.0));
}
