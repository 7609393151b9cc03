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
// Reflected land is looked for in this many steps, each this much longer, and then in this many halves of the last.
const int REFLECTION_STEPS = 16, REFLECTION_HALVINGS = 4;
const float REFLECTION_GROWTH = 1.46;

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

// The displayed height of the coarse land. Off the terrain there is none.
float land_at(vec2 place) {
    vec2 vertex = (place + 0.5 * extent()) / scene.cell;
    float height = textureLod(casters, vec3(vertex * scene.light_map_scale + 0.5 / vec2(textureSize(casters, 0).xy), 0), 0).r;
    return vertex == clamp(vertex, vec2(0), vec2(scene.last_vertex)) ? height * scene.exaggeration : -1e9;
}

vec3 land_colour(vec2 place) {
    float height = land_at(place), reach = scene.cell.x / scene.light_map_scale.x / float(textureSize(casters, 0).x) * 2.0;
    vec2 rise = clamp(vec2(land_at(place + vec2(reach, 0)), land_at(place + vec2(0, reach))) - height, -9.0 * reach, 9.0 * reach);
    vec3 normal = normalize(vec3(-rise.x, reach, -rise.y));
    float lowest = scene.mirrored[0].w, band = clamp((height / scene.exaggeration - lowest) / (scene.mirrored[1].w - lowest + 1e-9), 0.0, float(MIRRORED_BANDS) - 1.001);
    vec3 albedo = mix(scene.mirrored[int(band)].rgb, scene.mirrored[int(band) + 1].rgb, fract(band));
    vec4 light = light_at((place + 0.5 * extent()) / scene.cell);
    return albedo * (ambient_light(normal, light.g) + lighting.sun.rgb * light.r * max(dot(normal, lighting.to_sun), 0.0));
}

// What a ray from the surface sees: the sky, or the land that stands before it.
vec3 reflection(vec3 from, vec3 ray) {
    vec3 sky = SKYBOX ? skybox_colour(ray) : air_colour(ray);
    if (!DETAILED) return sky;
    float over = -1.0, met = 0.0, run = max(extent().x, extent().y) / 600.0;
    for (int i = 0; i < REFLECTION_STEPS; i++, run *= REFLECTION_GROWTH) {
        float own = (land_at(from.xz + ray.xz * run) - from.y) / run - ray.y;
        met = over < 0.0 && own > over ? run : met;
        over = max(over, own);
    }
    float before = met / REFLECTION_GROWTH;
    for (int i = 0; i < REFLECTION_HALVINGS; i++) {
        float middle = 0.5 * (before + met);
        bool is_under = land_at(from.xz + ray.xz * middle) > from.y + ray.y * middle;
        met = is_under ? middle : met;
        before = is_under ? before : middle;
    }
    return mix(sky, hazed(land_colour(from.xz + ray.xz * met), ray, met + distance(from, scene.eye)), smoothstep(-0.012, 0.004, over));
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
