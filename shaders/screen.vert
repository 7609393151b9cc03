#version 450

// One triangle that covers the target, at the far plane.
void main() {
    gl_Position = vec4(float(gl_VertexIndex & 1) * 4.0 - 1.0, float(gl_VertexIndex & 2) * 2.0 - 1.0, 0, 1);
}
