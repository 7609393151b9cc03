// The colour of the ground, from the materials' weights. The viewport and the colour bake run this same code.

#include "textures.glsl"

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

// Materials come in groups of four, one in each lane.
const int GROUPS = OVER_12_MATERIALS ? 4 : OVER_8_MATERIALS ? 3 : OVER_4_MATERIALS ? 2 : 1;

struct Cover {
    mat4 weights; // a column for each group; they sum to 1
    vec2 patches; // two slow noises, from about -1 to 1
    vec2 bump;    // a gradient to add to the ground's
    float variation;
    float blotches; // a noise of a few metres, from about -1 to 1
};

// Turns one sample of a texture against another, so that their repeats do not line up.
const mat2 TURN = mat2(0.8, 0.6, -0.6, 0.8);
// How strongly fine noise favours one material over another where they meet.
const float FRAYING = 4.0;

mat4 weights_at(vec3 page) {
    return mat4(textureLod(weights0, page, 0),
                OVER_4_MATERIALS ? textureLod(weights1, page, 0) : vec4(0),
                OVER_8_MATERIALS ? textureLod(weights2, page, 0) : vec4(0),
                OVER_12_MATERIALS ? textureLod(weights3, page, 0) : vec4(0));
}

Cover cover_of(Ground ground) {
    Cover cover = Cover(weights_at(ground.page), vec2(0), vec2(0), 0.0, 0.0);
    vec2 fray = vec2(0);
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
            cover.bump += 0.45 * (TURN * fine.zw);
            cover.blotches = 1.6 * fine.y + 0.9 * finest.x;
            fray = FRAYING * (fine.xy + 0.6 * finest.xy);
        }
    }
    float sum = 0.0, bumps = 0.0;
    for (int group = 0; group < GROUPS; group++) {
        vec4 weights = cover.weights[group];
        if (RULES) {
            // Between vertices a blend would be a blur. Squaring sharpens it, and noise frays the edge.
            vec4 luck = (group % 2 == 0 ? vec4(fray, -fray) : vec4(fray.yx, -fray.yx).xwzy) * scene.variations[group];
            weights *= mix(vec4(1), weights, scene.contrast) * exp2(luck);
        }
        cover.weights[group] = weights;
        sum += dot(weights, vec4(1));
        cover.variation += dot(weights, scene.variations[group]);
        bumps += dot(weights, scene.bumps[group]);
    }
    cover.weights /= max(sum, 1e-6);
    cover.variation /= max(sum, 1e-6);
    cover.bump *= bumps / max(sum, 1e-6);
    return cover;
}

// Puts each ramp's colour in the place of the materials' `mean`. `shift` runs from about -1 to 1.
vec3 ramped(vec3 mean, vec3 page, float shift) {
    vec4 covers = textureLod(ramp_covers, page, 0) * scene.ramp_opacities;
    vec4 places = max(textureLod(ramp_places, page, 0) * scene.ramp_repeats + 0.25 * shift * scene.ramp_mottlings, 0.0);
    places = (1.0 - abs(mod(min(places, scene.ramp_repeats), 2.0) - 1.0)) * (float(RAMP_STEPS) - 1.001);
    vec3 root = sqrt(mean);
    int lane = 0;
    do {
        int step = int(places.x);
        vec3 own = mix(unpackUnorm4x8(uint(scene.ramp_colours[step][lane])), unpackUnorm4x8(uint(scene.ramp_colours[step + 1][lane])), fract(places.x)).rgb;
        root = mix(root, own, covers.x);
        covers = vec4(covers.yzw, 0);
        places = places.yzwx;
    } while (++lane < 4 && covers.x + covers.y + covers.z > 0.0);
    return root * root;
}

// Where materials meet, one that stands higher by the whole of its height map counts this many doublings more, and the
// weights are raised to this power. Both fade out between these sizes of a pixel, in metres.
const float HEIGHT_GAIN = 17.0, NEAR_POWER = 2.6;
const vec2 BLENDING_PIXELS = vec2(0.25, 14.0);
// Lighter materials than this are left out.
const float LEAST_WEIGHT = RULES ? 0.01 : 1e-4;

float largest(vec4 four) { return max(max(four.x, four.y), max(four.z, four.w)); }

vec4 heaviest_in_lanes(mat4 weights) { return max(max(weights[0], weights[1]), max(weights[2], weights[3])); }

// `nearby` is the position from the eye, with no exaggeration. It stays precise however far out the eye is.
Texel surface_of(Ground ground, Cover cover, vec3 nearby) {
    vec3 at = ground.position + vec3(0.5 * extent().x, 0, 0.5 * extent().y);
    if (DRAPED) {
        vec3 across = vec3(at.xz / extent(), 1);
        return Texel(texture(drape, vec3(dot(scene.drape_u, across), dot(scene.drape_v, across), 0)).rgb, 0.5, vec3(0), 1.0);
    }
    vec3 dx = dFdx(nearby), dy = dFdy(nearby);
    // The share of each axis of projection. Level ground needs only one, and at the lowest quality a cliff gets its best.
    vec3 axes = RULES ? max(abs(ground.normal) * vec3(1, 1.1, 1) - 0.55, 0.0) : vec3(0, 1, 0);
    axes = DETAILED ? axes * axes : step(max(axes.x, max(axes.y, axes.z)), axes);
    axes /= max(axes.x + axes.y + axes.z, 1e-9);
    float pixel = min(dot(dx, dx), dot(dy, dy));
    float crispness = RULES ? min(scene.contrast / 0.6, 1.3) * smoothstep(log2(BLENDING_PIXELS.y), log2(BLENDING_PIXELS.x), 0.5 * log2(pixel + 1e-20)) : 0.0;
    Texel sum = Texel(vec3(0), 0.0, vec3(0), 0.0);
    vec3 mean = vec3(0);
    float used = 1e-30;
    // Loops over what is left, not branches over what is not, are what a software rasteriser can skip. It runs a loop's body
    // to the end whatever the body's tests say, so they come last.
    mat4 unused = cover.weights;
    vec4 any_group = heaviest_in_lanes(unused);
    float weight = largest(any_group);
    do {
        int lane = any_group.x == weight ? 0 : any_group.y == weight ? 1 : any_group.z == weight ? 2 : 3;
        vec4 pick = vec4(equal(ivec4(lane), ivec4(0, 1, 2, 3)));
        vec4 in_lane = pick * unused;
        int group = in_lane.x == weight ? 0 : in_lane.y == weight ? 1 : in_lane.z == weight ? 2 : 3;
        unused = matrixCompMult(unused, 1.0 - outerProduct(pick, vec4(equal(ivec4(group), ivec4(0, 1, 2, 3)))));
        int material = 4 * group + lane;
        Finish finish = scene.finishes[material];
        vec3 near_at = nearby * finish.repeats_per_metre + finish.eye_in_repeat;
        Texel own = Texel(vec3(0), 0.0, vec3(0), 0.0);
        vec3 left = axes;
        do {
            float share = max(left.x, max(left.y, left.z));
            vec3 axis = left.y == share ? vec3(0, 1, 0) : left.x == share ? vec3(1, 0, 0) : vec3(0, 0, 1);
            mat3x2 onto = mat3x2(1.0 - axis.x, 0, 0, axis.y - 1.0, axis.x, axis.y);
            Footprint footprint = footprint_of(onto * near_at, onto * dx * finish.repeats_per_metre, onto * dy * finish.repeats_per_metre);
            Texel texel = material_at(material, footprint, onto * at * finish.repeats_per_metre + 0.2 * cover.patches);
            share = DETAILED ? share : 1.0;
            own = Texel(own.colour + share * texel.colour, own.height + share * texel.height,
                        own.gradient + share * (texel.gradient.xy * onto), own.roughness + share * texel.roughness);
            left *= 1.0 - axis;
        } while (DETAILED && RULES && left.x + left.y + left.z > 0.0);
        if (RULES) weight = exp2(mix(1.0, NEAR_POWER, crispness) * log2(max(weight - LEAST_WEIGHT, 1e-9)) + HEIGHT_GAIN * crispness * (own.height - 0.5));
        sum = Texel(sum.colour + weight * own.colour * finish.tint, sum.height + weight * own.height,
                    sum.gradient + weight * finish.relief * own.gradient, sum.roughness + weight * own.roughness);
        mean += weight * finish.mean * finish.tint;
        used += weight;
        any_group = heaviest_in_lanes(unused);
        weight = largest(any_group);
    } while (weight > LEAST_WEIGHT);
    vec3 colour = sum.colour / used;
    if (RAMPS) colour *= ramped(mean / used, ground.page, cover.patches.x + 1.2 * (sum.height / used - 0.5)) / max(mean / used, 1e-4);
    if (RULES) {
        // Dry, pale patches and lush, dark ones; and streaks where water runs.
        vec3 tone = 1.0 + cover.variation * (cover.patches.y * vec3(0.42, 0.24, 0.12) + cover.patches.x * vec3(0.1, 0.14, 0.16));
        tone += cover.variation * cover.blotches * vec3(0.5, 0.32, 0.25);
        tone *= 1.0 - cover.variation * cover.variation * vec3(0.62, 0.5, 0.5) * smoothstep(0.05, 0.3, -cover.patches.y);
        // Beds of rock show as bands on steep faces.
        float beds = texture(noise, vec3(vec2(0.04 * (at.x + at.z), at.y) * scene.band_scale * 0.9, 0)).g * 2.0 - 1.0;
        tone += cover.variation * (1.0 - smoothstep(0.7, 0.88, ground.normal.y)) * beds * vec3(1.5, 1.35, 1.1);
        colour *= max(tone, 0.3) * (1.0 + cover.variation * (0.3 * ground.curvature - 0.45 * wetness(ground)));
    }
    return Texel(colour, sum.height / used, sum.gradient / used, sum.roughness / used);
}

Ground ground_at(vec3 position, vec2 gradient, vec3 page, vec4 light) {
    vec4 marked = MARKED ? textureLod(marks, page, 0) : vec4(0, 0, 0, 128.0 / 255.0);
    marked.w = (marked.w * 255.0 - 128.0) / 127.0;
    return Ground(position, normalize(vec3(-gradient.x, 1, -gradient.y)), page, (light.b * 255.0 - 128.0) / 127.0, marked);
}
