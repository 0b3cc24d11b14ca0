// What every shader starts with.

uniform isampler2D blocks;
uniform usampler2D atlas;
uniform sampler2D eyes;  // for each view: x, z, and the sine and cosine of the yaw

// The bits of x, y and z, and then by turns those of the face's paint and label.
ivec4 corner(int block, int number) {
    return texelFetch(blocks, ivec2(block % BLOCKS_PER_LINE * BLOCK_TEXELS + number, block / BLOCKS_PER_LINE), 0);
}

// A direction as (rightward, upward, ahead).
vec3 to_view(vec4 view, vec3 way) {
    return vec3(way.z * view.z - way.x * view.w, way.y, way.x * view.z + way.z * view.w);
}

// A paint darkened by its pattern, as by `_shade` in cpu.py. `sight` leads from the eye to the point.
ivec3 shade(int paint, vec3 position, vec3 sight, float depth) {
    int pattern = (paint >> PATTERN_SHIFT) & 15;
    int axis = paint >> AXIS_SHIFT;
    vec2 uv = vec2(axis == 0 ? position.z : position.x, axis == 1 ? position.z : position.y);
    float head_on = abs(sight[axis]) / depth;
    float covered = depth * TEXELS_PER_M * 1.5 / FOCAL_PX / clamp(head_on, 0.01, 1.0);
    int level = clamp((floatBitsToInt(covered) >> 23) - 127, 0, LEVELS - 1);
    ivec2 texel = (ivec2(uv * TEXELS_PER_M + TEXEL_OFFSET) & (SIDE - 1)) >> level;
    int gain = int(texelFetch(atlas, texel + ivec2(level, pattern) * SIDE, 0).r) + 1;
    return ((ivec3(paint, paint >> 8, paint >> 16) & 255) * gain) >> 8;
}
