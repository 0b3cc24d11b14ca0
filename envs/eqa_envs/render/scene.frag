#version 330
// Every sensor in one pass. The shading is that of `_shade` in cpu.py.

uniform usampler2D atlas;
uniform float focal_px;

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

    int pattern = (paint >> PATTERN_SHIFT) & 15;
    int axis = paint >> AXIS_SHIFT;
    vec2 uv = vec2(axis == 0 ? position.z : position.x, axis == 1 ? position.z : position.y);
    float head_on = abs(sight[axis]) / depth;
    float covered = depth * TEXELS_PER_M * 1.5 / focal_px / clamp(head_on, 0.01, 1.0);
    int level = clamp((floatBitsToInt(covered) >> 23) - 127, 0, LEVELS - 1);
    ivec2 texel = (ivec2(uv * TEXELS_PER_M + TEXEL_OFFSET) & (SIDE - 1)) >> level;
    int gain = int(texelFetch(atlas, texel + ivec2(level, pattern) * SIDE, 0).r) + 1;
    rgb = vec4(((ivec3(paint, paint >> 8, paint >> 16) & 255) * gain) >> 8, 255) / 255.0;
}
