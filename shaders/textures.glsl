// One material's maps, laid on the ground so that they show no repeat, no blur and no stretching.

struct Texel {
    vec3 colour;
    float height;
    vec3 gradient; // of the material's own relief, along each axis of the world
    float roughness;
};

// A place in a texture, and its steps from one pixel to the next.
struct Footprint {
    vec2 at, dx, dy;
    float level; // the mipmap that stands in for an anisotropic filter
};

// That mipmap is at most this many times too fine along a footprint's longer axis.
const float MOST_ANISOTROPY = 3.5;
// A finer copy is this many times smaller than the last. It is whole, so that the copy wraps where the texture does.
const float FINER = 5.0;
// The wide copy is this many times larger, and the noise that shuffles repeats is this many repeats wide.
const float WIDER = 7.3, SHUFFLE_SPAN = 11.0;
// The offsets that the shuffle's noise runs through.
const float SHUFFLES = 26.0;

Footprint footprint_of(vec2 at, vec2 dx, vec2 dy) {
    float longer = max(max(dot(dx, dx), dot(dy, dy)), 1e-30), area = dx.x * dy.y - dx.y * dy.x;
    float squared = max(area * area / longer, longer / (MOST_ANISOTROPY * MOST_ANISOTROPY));
    return Footprint(at, dx, dy, 0.5 * log2(squared) + scene.texture_levels);
}

Footprint moved(Footprint own, vec2 at, float scale) {
    return Footprint(at, own.dx * scale, own.dy * scale, own.level + log2(scale));
}

vec4 filtered(sampler2DArray maps, int material, Footprint own) {
    return SHARP_MIPMAPS ? textureLod(maps, vec3(own.at, material), own.level) : textureGrad(maps, vec3(own.at, material), own.dx, own.dy);
}

// Its gradient is along the texture's own two axes.
Texel texel_at(int material, Footprint own) {
    vec4 colour = filtered(textures, material, own);
    if (!DETAILED) return Texel(colour.rgb, colour.a, vec3(0), 1.0);
    vec3 relief = filtered(reliefs, material, own).xyz;
    vec2 tilt = (relief.xy * 255.0 - 128.0) / 127.0;
    return Texel(colour.rgb, colour.a, vec3(-tilt * inversesqrt(max(1.0 - dot(tilt, tilt), 0.1)), 0), relief.z);
}

// Lays another size of the same texture over `under`, with no change to the mean.
Texel overlaid(Texel under, Texel over, vec3 mean, float share) {
    return Texel(under.colour * mix(vec3(1), over.colour / mean, share), under.height + 0.6 * share * (over.height - 0.5),
                 under.gradient + share * over.gradient, under.roughness);
}

// One sample must do, so it is of whichever size of copy suits the pixel. Dither hides where that changes.
Texel cheaply(int material, Footprint own, vec2 far_at) {
    float dither = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715)))) - 0.5;
    float level = own.level + 1.2 * dither;
    bool is_fractal = scene.finishes[material].is_fractal > 0.0;
    float scale = level > 3.6 ? 1.0 / WIDER : level < -1.3 ? FINER : 1.0;
    scale = is_fractal ? scale : 1.0;
    return texel_at(material, moved(own, (scale < 1.0 ? far_at : own.at) * scale, scale));
}

// `far_at` is the same place, in coordinates that are coarser but do not wrap.
Texel material_at(int material, Footprint own, vec2 far_at) {
    if (!RULES) return texel_at(material, own);
    if (!DETAILED) return cheaply(material, own, far_at);
    Finish finish = scene.finishes[material];
    // Slow noise steps through copies at unrelated offsets. Where two meet, the higher one shows.
    float shuffle = SHUFFLES * textureLod(noise, vec3(far_at / SHUFFLE_SPAN, 0), max(own.level - 4.0, 4.0)).r;
    vec4 offsets = fract(floor(shuffle) * vec4(0.7549, 0.5698, 0.7549, 0.5698) + vec4(0, 0, 0.7549, 0.5698));
    Texel first = texel_at(material, moved(own, own.at + offsets.xy, 1.0));
    Texel second = texel_at(material, moved(own, own.at + offsets.zw, 1.0));
    float share = smoothstep(0.35, 0.65, fract(shuffle) + clamp(second.height - first.height, -0.3, 0.3));
    Texel texel = Texel(mix(first.colour, second.colour, share), mix(first.height, second.height, share),
                        mix(first.gradient, second.gradient, share), mix(first.roughness, second.roughness, share));
    // The wide copy takes over as the texture's own forms become too small to see, and the fine ones as its texels show.
    float wide = smoothstep(0.5, 4.5, own.level) * mix(0.35, 0.8, finish.is_fractal);
    texel = overlaid(texel, texel_at(material, moved(own, far_at / WIDER, 1.0 / WIDER)), finish.mean, wide);
    for (float scale = FINER; scale < FINER * FINER * FINER; scale *= FINER) {
        float fine = 0.85 * finish.is_fractal * smoothstep(1.7, 0.0, own.level + log2(scale));
        if (fine <= 0.0) break;
        // What is enlarged is blurred, so it steps back.
        texel.colour = mix(texel.colour, finish.mean, 0.4 * fine);
        texel.gradient *= 1.0 - 0.55 * fine;
        texel = overlaid(texel, texel_at(material, moved(own, own.at * scale, scale)), finish.mean, fine);
    }
    return texel;
}
