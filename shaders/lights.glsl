// Light from the sky, direct light, and the shadows that plants cast.

// Shade is this much brighter under a sky than its plain ambient light, and land gives back this share of the sun's.
const float SKY_GAIN = 1.55;
const vec3 LAND_ALBEDO = vec3(0.17, 0.155, 0.11);

// What falls on a surface that sees this share of the `open` sky. The rest of what it sees is sunlit land.
vec3 ambient_light(vec3 normal, float open) {
    float sky = open * (0.62 + 0.38 * normal.y);
    // The sky is brighter on the sun's side, so that shade still shows the ground's forms.
    vec3 above = lighting.ambient.rgb * SKY_GAIN * sky * (1.0 + 0.55 * dot(normal.xz, lighting.to_sun.xz));
    vec3 land = LAND_ALBEDO * (lighting.sun.rgb * (0.1 + max(lighting.to_sun.y, 0.0)) + SKY_GAIN * lighting.ambient.rgb);
    return lighting.material_ambient.rgb * mix(lighting.ambient.rgb * open, above + land * (1.0 - sky), lighting.ambient.w);
}

vec3 lit(vec3 albedo, vec3 normal, vec3 ray, vec3 to_light, vec3 diffuse, vec3 specular) {
    float facing = dot(normal, to_light);
    float highlight = pow(max(dot(normal, normalize(to_light - ray + 1e-9)), 1e-9), lighting.shininess);
    return albedo * lighting.material_diffuse.rgb * diffuse * max(facing, 0.0) + lighting.material_specular.rgb * specular * highlight;
}

// The share of light that stone, soil and ice reflect when they are seen head on.
const float GROUND_REFLECTANCE = 0.04;

// The sky, as any ground mirrors it. It is what makes shade blue on grass, which has no blue of its own.
vec3 sheen(float open) { return 0.55 * GROUND_REFLECTANCE * open * lighting.ambient.w * lighting.ambient.rgb * lighting.material_ambient.rgb; }

// The sun's highlight on a material that has a roughness map. At a roughness of 1 there is none.
float gloss(vec3 normal, vec3 ray, float roughness) {
    float width = max(roughness * roughness * roughness * roughness, 0.002), sharpness = 2.0 / width;
    float highlight = pow(max(dot(normal, normalize(lighting.to_sun - ray + 1e-9)), 1e-9), sharpness);
    return (1.0 - width) * GROUND_REFLECTANCE * (sharpness + 2.0) / 8.0 * highlight * max(dot(normal, lighting.to_sun), 0.0);
}

vec3 other_lights(vec3 albedo, vec3 normal, vec3 ray, vec3 from_eye) {
    vec3 sum = vec3(0);
    for (int i = 0; i < scene.light_count; i++) {
        LightSource light = scene.lights[i];
        vec3 to_light = -light.direction;
        float strength = 1.0;
        if (light.directional == 0) {
            float d = max(distance(light.position, from_eye), 1e-6);
            to_light = (light.position - from_eye) / d;
            float cone = (dot(-to_light, light.direction) - light.outer_cosine) / max(light.inner_cosine - light.outer_cosine, 1e-6);
            strength = d <= light.range && cone > 0.0 ? pow(min(cone, 1.0), light.falloff) / dot(light.attenuation, vec3(1, d, d * d)) : 0.0;
        }
        sum += strength * lit(albedo, normal, ray, to_light, light.diffuse, light.specular);
    }
    return sum;
}

// A point in the plants' shadow map, from -1 to 1, with its depth and the metres that a texel spans there. The map looks
// along the sunlight, and is stretched in its middle, so that one map serves near and far.
vec4 in_shadow_map(vec3 from_eye) {
    vec3 offset = from_eye - scene.shadow_centre;
    vec3 across = normalize(cross(lighting.to_sun, vec3(1e-4, 1, 0)));
    vec2 place = vec2(dot(offset, across), dot(offset, cross(lighting.to_sun, across)));
    float stretch = sqrt((length(place) + scene.shadow_core) * scene.shadow_range);
    return vec4(place / stretch, 0.5 + dot(offset, lighting.to_sun) / (4.0 * scene.shadow_range), 4.0 * stretch / scene.shadow_texels);
}

// The share of the sun that finds its way between and through leaves.
const float THROUGH_A_CROWN = 0.1;

// The sunlight that plants let through to a point, which is lifted by `bias` texels. Where the map ends it is `afar`.
float through_plants(vec3 from_eye, float bias, float afar) {
    vec4 at = in_shadow_map(from_eye);
    vec2 size = vec2(scene.shadow_texels), texel = (0.5 + 0.5 * at.xy) * size - 0.5, part = fract(texel);
    vec4 is_lit = step(textureGather(plant_shadows, vec3((floor(texel) + 1.0) / size, 0)), vec4(at.z + bias * at.w / (4.0 * scene.shadow_range)));
    float mapped = mix(mix(is_lit.w, is_lit.z, part.x), mix(is_lit.x, is_lit.y, part.x), part.y);
    return scene.shadow_range > 0.0 ? mix(mix(THROUGH_A_CROWN, 1.0, mapped), afar, smoothstep(0.6, 0.9, length(from_eye) / scene.shadow_range)) : afar;
}
