#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(location = 0) in vec4 from_eye;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec4 colour;
layout(location = 3) in vec3 uv;

// Only depth is written, and not where a leaf's image is clear.
void main() {
    if (IMAGED && uv.z > -0.5 && colour.w > 0.5 && textureLod(textures, uv, 2).a < 0.4) discard;
}
