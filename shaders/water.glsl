// The sea, lakes and rivers. They are drawn over their beds, where the ray to the bed passes the surface.

// How fast water takes red, green and blue, for each depth of its clarity. Red goes first, so shallows are turquoise.
const vec3 ABSORPTION = vec3(7.0, 2.4, 2.0);
// Metres in a repeat of each set of ripples. Neither divides the other, so their sum shows no pattern.
const float SMALL_RIPPLES = 37.0, LARGE_RIPPLES = 311.0;
// Enough to break up the sun's glint, while the sky's reflection stays calm. A lake is calmer than the sea.
const float SEA_TILT = 0.16, LAKE_TILT = 0.045;
// The share of light that water reflects when it is seen from straight above.
const float HEAD_ON_REFLECTANCE = 0.02;
// The current draws noise of this repeat out into streaks, with samples this far apart. Both are metres.
const float STREAKS = 45.0, STREAK_STEP = 1.1;
// The speeds, in metres a second, between which water turns white.
const vec2 RAPIDS = vec2(1.8, 7.5);
const vec3 FOAM = vec3(0.55, 0.6, 0.62);
// Reflected land has this one colour, and is looked for in this many steps, each this much longer.
const vec3 FAR_LAND = vec3(0.06, 0.07, 0.045);
const int REFLECTION_STEPS = 14;
const float REFLECTION_GROWTH = 1.55;

struct Pool {
    vec3 colour;
    float clarity;
    float depth;
    float tilt;
    vec2 current;
    float sunlit;
};

Pool sea_of(float depth, float sunlit) {
    return Pool(scene.water_colour, scene.water_clarity, depth, SEA_TILT, vec2(0), sunlit);
}

// What a ray from the surface sees: the sky, or the land that stands before it.
vec3 reflection(vec3 from, vec3 ray) {
    vec3 sky = SKYBOX ? skybox_colour(ray) : air_colour(ray);
    vec2 size = vec2(textureSize(casters, 0).xy), met = vec2(0);
    float over = -1.0, met_run = 0.0, run = max(extent().x, extent().y) / 600.0;
    for (int i = 0; i < (DETAILED ? REFLECTION_STEPS : 0); i++, run *= REFLECTION_GROWTH) {
        vec3 at = from + ray * run;
        vec2 vertex = (at.xz + 0.5 * extent()) / scene.cell;
        float height = textureLod(casters, vec3(vertex * scene.light_map_scale + 0.5 / size, 0), 0).r * scene.exaggeration;
        bool is_first = over < 0.01 && (height - at.y) / run > over && vertex == clamp(vertex, vec2(0), vec2(scene.last_vertex));
        over = is_first ? (height - at.y) / run : over;
        met = is_first ? vertex : met;
        met_run = is_first ? run : met_run;
    }
    if (!DETAILED) return sky;
    vec4 light = light_at(met);
    vec3 land = FAR_LAND * (lighting.ambient.rgb * light.g + (0.15 + 0.15 * light.r) * lighting.sun.rgb);
    return mix(sky, hazed(land, ray, met_run + distance(from, scene.eye)), smoothstep(-0.015, 0.01, over));
}

// The water where `ray` meets it, over a `bed` of this colour.
vec3 water_colour(vec3 ray, vec3 from_eye, vec3 bed, Pool pool) {
    vec3 surface = scene.eye + from_eye;
    vec2 at = surface.xz;
    // A deep bed's shadows do not fall on the surface.
    pool.sunlit = mix(pool.sunlit, 1.0, smoothstep(0.3, 2.5, pool.depth / pool.clarity));
    vec2 ripple = texture(noise, vec3(at / SMALL_RIPPLES, 0)).ba + texture(noise, vec3(at.yx / LARGE_RIPPLES, 0)).ab - 1.0;
    ripple *= pool.tilt;
    float foam = 0.0;
    if (FRESH_WATER) {
        float speed = length(pool.current);
        vec2 along = pool.current / max(speed, 0.1) * STREAK_STEP / STREAKS, place = at / STREAKS;
        vec2 dx = dFdx(place), dy = dFdy(place);
        vec4 streak = vec4(0);
        for (int i = -2; i <= 2; i++) {
            if (DETAILED || i == 0) streak += textureGrad(noise, vec3(place + along * float(i), 0), dx, dy) * 2.0 - 1.0;
        }
        streak /= DETAILED ? 5.0 : 1.5;
        ripple += 0.35 * streak.zw * min(speed, 2.0);
        float rapids = smoothstep(RAPIDS.x, RAPIDS.y, speed);
        foam = min(speed, 1.0) * smoothstep(0.0, 1.0, 1.6 * streak.x + 1.4 * streak.z + 0.75 * rapids - 0.2) * (0.15 + 0.6 * rapids);
    }
    vec3 normal = normalize(vec3(ripple.x, 1.0, ripple.y));
    vec3 light = lighting.ambient.rgb + lighting.sun.rgb * max(lighting.to_sun.y, 0.0) * pool.sunlit;
    vec3 body = mix(pool.colour * light, bed, exp(-pool.depth / pool.clarity * ABSORPTION));
    vec3 mirrored = reflect(ray, normal);
    mirrored.y = abs(mirrored.y);
    float fresnel = HEAD_ON_REFLECTANCE + 0.7 * pow(1.0 - min(abs(dot(ray, normal)), 1.0), 5.0);
    vec3 glint = lighting.sun.rgb * pool.sunlit * 6.0 * pow(max(dot(mirrored, lighting.to_sun), 0.0), 300.0);
    float covered = clamp(pool.depth / pool.clarity * 40.0, 0.0, 1.0);
    return mix(mix(body, reflection(surface, mirrored) + glint, fresnel * covered), FOAM * light, foam * covered);
}
