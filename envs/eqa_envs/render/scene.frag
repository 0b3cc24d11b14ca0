#version 330
// Every sensor in one pass.

in vec3 position;
in vec4 sight;  // from the eye to the point, and its depth
flat in int paint;
flat in int label;

layout(location = 0) out vec4 rgb;
layout(location = 1) out float depth;
layout(location = 2) out int semantic;
layout(location = 3) out int instance;

void main() {
    depth = sight.w;
    semantic = label & ((1 << INSTANCE_SHIFT) - 1);
    instance = label >> INSTANCE_SHIFT;
    rgb = vec4(shade(paint, position, sight.xyz, depth), 255) / 255.0;
}
