// The material rules. The viewport and every bake run this same code.

struct Ground {
    vec3 position; // metres, with no exaggeration
    vec3 normal;
    vec3 page;
    float curvature;
    vec4 marks; // mask, holes, flow, and deposit less wear
};

// Water has no course across level ground, whatever line it was routed along.
float wetness(Ground ground) {
    return ground.marks.z * smoothstep(0.01, 0.08, length(ground.normal.xz));
}

struct Cover {
    vec4 low, high; // the weights of materials 0 to 3 and 4 to 7; they sum to 1
    vec2 patches;   // two slow noises, from about -1 to 1
    vec2 bump;      // a gradient to add to the ground's
    float variation;
};

// What the rules ask about a place, beside its height and its slope.
struct Site {
    float shade, moisture, sediment, curvature;
};

// Degrees each side of a slope's limit over which a material gives way, so that the limit draws no line.
const float SLOPE_FADE = 5.0;
// Turns one sample of a texture against another, so that their repeats do not line up.
const mat2 TURN = mat2(0.8, 0.6, -0.6, 0.8);

float total(vec4 low, vec4 high) {
    return dot(low + high, vec4(1));
}

vec4 band_weights(Rules rules, float t, float slope, Site site, float patches) {
    vec4 at = vec4(t);
    vec4 spread = vec4(0), wet = vec4(0);
    if (RULES) {
        at += 0.16 * rules.variation * patches * vec4(1.0, -0.7, 0.8, -1.0);
        at += rules.shade * site.shade;
        wet = 0.62 * rules.moisture * site.moisture;
        spread = 0.25 * (rules.sediment * site.sediment + rules.curvature * site.curvature);
    }
    // Water gathers low, so what likes it spreads downhill, and what does not gives way from above.
    vec4 outside = max(rules.low - at - max(wet, 0.0), at - rules.high - min(wet, 0.0));
    // A material that retreats keeps a trace, so that ground which nothing else wants is still covered.
    vec4 weights = clamp(1.0 - (outside - spread) / rules.fade, 0.0, 1.0);
    if (RULES) {
        weights = mix(weights, weights * weights * weights * weights, scene.contrast);
        weights += 1e-4 / (1.0 + 400.0 * max(outside, 0.0));
        weights *= 1.0 - 0.9999 * smoothstep(rules.max_slope - SLOPE_FADE, rules.max_slope + SLOPE_FADE, vec4(slope));
    }
    return weights * rules.weight;
}

Cover cover_of(Ground ground) {
    Cover cover;
    float t = (ground.position.y - scene.band_low) * scene.band_scale;
    float slope = degrees(acos(clamp(ground.normal.y, 0.0, 1.0)));
    Site site = Site(0.0, 0.0, 0.0, 0.0);
    cover.patches = vec2(0);
    cover.bump = vec2(0);
    if (RULES) {
        // Height joins the coordinates, so that noise is not drawn out down a cliff.
        vec2 at = ground.position.xz + ground.position.y * vec2(0.55, -0.4);
        float span = max(max(extent().x, extent().y), 300.0);
        vec4 broad = texture(noise, vec3(TURN * at / (0.83 * span), 0)) * 2.0 - 1.0;
        vec4 middle = texture(noise, vec3(at / (0.093 * span) + 0.07 * broad.xy, 0)) * 2.0 - 1.0;
        cover.patches = 1.1 * broad.xy + 0.8 * middle.xy;
        cover.bump = 0.4 * middle.zw;
        if (DETAILED) {
            vec4 fine = texture(noise, vec3(at * TURN / min(0.011 * span, 61.0) + 0.1 * middle.xy, 0)) * 2.0 - 1.0;
            vec4 finest = texture(noise, vec3(at / 5.3, 0)) * 2.0 - 1.0;
            cover.patches += 0.5 * fine.xy + 0.2 * finest.xy;
            cover.bump += 0.5 * (TURN * fine.zw) + 0.45 * finest.zw;
        }
        slope = clamp(slope + 5.0 * cover.patches.y * min(slope / 20.0, 1.0), 0.0, 84.0);
        // The noon sun is in the south, so slopes that face north are the shaded ones.
        float wet = scene.moisture + 0.4 * wetness(ground) - 0.15 * ground.curvature;
        site = Site(-ground.normal.z, wet, 2.0 * ground.marks.w, ground.curvature);
    } else {
        t = clamp(t, 0.0, 1.0);
    }
    cover.low = band_weights(scene.rules[0], t, slope, site, cover.patches.x);
    cover.high = MANY ? band_weights(scene.rules[1], t, slope, site, -cover.patches.y) : vec4(0);
    cover.low.x += 1e-12;
    float sum = total(cover.low, cover.high);
    cover.low /= sum;
    cover.high /= sum;
    if (RULES) {
        vec4 low = smoothstep(scene.rules[0].cliff - SLOPE_FADE, scene.rules[0].cliff + SLOPE_FADE, vec4(slope));
        vec4 high = MANY ? smoothstep(scene.rules[1].cliff - SLOPE_FADE, scene.rules[1].cliff + SLOPE_FADE, vec4(slope)) : vec4(0);
        // What holds on steeper ground than the cliffs begin at, such as snow, keeps its place a while longer.
        vec4 holds_low = cover.low * smoothstep(42.0, 46.0, scene.rules[0].max_slope) * step(scene.rules[0].max_slope, vec4(89));
        float yields = 1.0 - dot(holds_low, 1.0 - smoothstep(scene.rules[0].max_slope - SLOPE_FADE, scene.rules[0].max_slope + SLOPE_FADE, vec4(slope)));
        float cliffs = total(low, high);
        float taken = min(cliffs, 1.0) * yields;
        cover.low = mix(cover.low, low / max(cliffs, 1e-6), taken);
        cover.high = mix(cover.high, high / max(cliffs, 1e-6), taken);
    }
    if (PAINTED) {
        vec4 low = textureLod(paint_low, ground.page, 0);
        vec4 high = MANY ? textureLod(paint_high, ground.page, 0) : vec4(0);
        float painted = total(low, high);
        cover.low = (cover.low * max(1.0 - painted, 0.0) + low) / max(painted, 1.0);
        cover.high = (cover.high * max(1.0 - painted, 0.0) + high) / max(painted, 1.0);
    }
    cover.variation = total(cover.low * scene.rules[0].variation, cover.high * scene.rules[1].variation);
    cover.bump *= total(cover.low * scene.rules[0].bumps, cover.high * scene.rules[1].bumps);
    return cover;
}

// One material, projected along one axis. A second, larger and turned copy hides the repeats of the first.
vec3 material_at(int material, vec2 at, vec2 dx, vec2 dy, vec2 patches) {
    float scale = scene.finishes[material].repeats_per_metre;
    vec3 colour = textureGrad(textures, vec3(at * scale, material), dx * scale, dy * scale).rgb;
    if (DETAILED && RULES) {
        mat2 wide = TURN * (scale / 7.3);
        vec3 other = textureGrad(textures, vec3(wide * at + 0.02 * patches, material), wide * dx, wide * dy).rgb;
        colour = mix(colour, other, 0.5 + 0.3 * clamp(patches.y, -1.0, 1.0));
    }
    return colour * scene.finishes[material].tint;
}

// `nearby` is the position from any origin close by, so that its differences between pixels are precise.
vec3 albedo_of(Ground ground, Cover cover, vec3 nearby) {
    vec3 at = ground.position + vec3(0.5 * extent().x, 0, 0.5 * extent().y);
    if (DRAPED) {
        vec3 across = vec3(at.xz / extent(), 1);
        return texture(drape, vec3(dot(scene.drape_u, across), dot(scene.drape_v, across), 0)).rgb;
    }
    vec3 dx = dFdx(nearby), dy = dFdy(nearby);
    // The share of each axis of projection. Level ground needs only one.
    vec3 axes = DETAILED && RULES ? max(abs(ground.normal) - 0.5, 0.0) : vec3(0, 1, 0);
    axes /= axes.x + axes.y + axes.z;
    vec3 colour = vec3(0);
    float used = 0.0;
    // Loops over what is left, not branches over what is not, are what a software rasteriser can skip.
    vec4 low = cover.low, high = cover.high;
    for (int turn = 0; turn < (MANY ? MATERIAL_SLOTS : 4); turn++) {
        vec4 either = max(low, high);
        float weight = max(max(either.x, either.y), max(either.z, either.w));
        if (weight < (RULES ? 0.01 : 1e-4)) break;
        int lane = either.x == weight ? 0 : either.y == weight ? 1 : either.z == weight ? 2 : 3;
        vec4 pick = vec4(equal(ivec4(lane), ivec4(0, 1, 2, 3)));
        bool in_low = dot(low, pick) == weight;
        low *= 1.0 - (in_low ? pick : vec4(0));
        high *= 1.0 - (in_low ? vec4(0) : pick);
        vec3 left = axes;
        for (int side = 0; side < (DETAILED && RULES ? 3 : 1); side++) {
            float share = max(left.x, max(left.y, left.z));
            if (share <= 0.0) break;
            vec3 axis = left.y == share ? vec3(0, 1, 0) : left.x == share ? vec3(1, 0, 0) : vec3(0, 0, 1);
            mat3x2 onto = mat3x2(1.0 - axis.x, 0, 0, axis.y - 1.0, axis.x, axis.y);
            colour += weight * share * material_at(in_low ? lane : lane + 4, onto * at, onto * dx, onto * dy, cover.patches);
            left *= 1.0 - axis;
        }
        used += weight;
    }
    colour /= used;
    if (RULES) {
        // Dry, pale patches and lush, dark ones; and streaks where water runs.
        vec3 tone = 1.0 + cover.variation * (cover.patches.y * vec3(0.42, 0.24, 0.12) + cover.patches.x * vec3(0.1, 0.14, 0.16));
        tone *= 1.0 - cover.variation * cover.variation * vec3(0.62, 0.5, 0.5) * smoothstep(0.05, 0.3, -cover.patches.y);
        // Beds of rock show as bands on steep faces.
        float beds = texture(noise, vec3(vec2(0.04 * (at.x + at.z), at.y) * scene.band_scale * 0.9, 0)).g * 2.0 - 1.0;
        tone += cover.variation * (1.0 - smoothstep(0.7, 0.88, ground.normal.y)) * beds * vec3(1.5, 1.35, 1.1);
        colour *= max(tone, 0.3) * (1.0 + cover.variation * (0.3 * ground.curvature - 0.45 * wetness(ground)));
    }
    return colour;
}

Ground ground_at(vec3 position, vec2 gradient, vec3 page, vec4 light) {
    vec4 marked = MARKED ? textureLod(marks, page, 0) : vec4(0, 0, 0, 128.0 / 255.0);
    marked.w = (marked.w * 255.0 - 128.0) / 127.0;
    return Ground(position, normalize(vec3(-gradient.x, 1, -gradient.y)), page, (light.b * 255.0 - 128.0) / 127.0, marked);
}
