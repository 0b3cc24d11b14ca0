#version 330
// One instance is one block of sixteen faces, seen by one view. Views are stacked in a column,
// upside down, so that the framebuffer reads back as (view, row, column) with the top row first.

uniform isampler2D blocks;
uniform vec2 frame_px;
uniform float focal_px;
uniform float eye_m;
uniform float views;

in int block;
in int slot;
in vec4 view;  // x, z, and the sine and cosine of the yaw

out vec3 position;
out vec4 sight;
flat out int paint;
flat out int label;

const int CORNERS[6] = int[6](0, 1, 2, 0, 2, 3);

int fetch(int row) {
    int column = (block % BLOCKS_PER_LINE * BLOCK_ROWS + row) * WIDTH + gl_VertexID / 6;
    return texelFetch(blocks, ivec2(column, block / BLOCKS_PER_LINE), 0).r;
}

void main() {
    int row = 3 * CORNERS[gl_VertexID % 6];
    position = intBitsToFloat(ivec3(fetch(row), fetch(row + 1), fetch(row + 2)));
    paint = fetch(PAINT);
    label = fetch(LABEL);

    vec2 offset = position.xz - view.xy;
    float right = offset.y * view.z - offset.x * view.w;
    float depth = offset.x * view.z + offset.y * view.w;
    sight = vec4(offset.x, position.y - eye_m, offset.y, depth);

    vec2 clip = vec2(right, -sight.y) * 2.0 * focal_px / frame_px;
    gl_ClipDistance[0] = depth - clip.y;
    gl_ClipDistance[1] = depth + clip.y;
    float stacked = (clip.y + depth * (2.0 * float(slot) + 1.0 - views)) / views;
    gl_Position = vec4(clip.x, stacked, (depth * (FAR_M + NEAR_M) - 2.0 * FAR_M * NEAR_M) / (FAR_M - NEAR_M), depth);
}
