#version 330
// One instance is one block of sixteen faces, seen by one view. Views are stacked in columns,
// upside down, so that a column reads back as (view, row, pixel) with the top row first.

uniform isampler2D blocks;
uniform vec2 frame_px;
uniform float focal_px;
uniform float eye_m;

in int block;
in int faces;  // a bit for each that is worth drawing
in int slot;
in vec4 view;  // x, z, and the sine and cosine of the yaw

out vec3 position;
out vec4 sight;
flat out int paint;
flat out int label;

ivec4 corner(int number) {
    return texelFetch(blocks, ivec2(block % BLOCKS_PER_LINE * BLOCK_TEXELS + number, block / BLOCKS_PER_LINE), 0);
}

void main() {
    ivec4 own = corner(gl_VertexID);
    int other = corner(gl_VertexID ^ 1).w;
    position = intBitsToFloat(own.xyz);
    paint = (gl_VertexID & 1) == 0 ? own.w : other;
    label = (gl_VertexID & 1) == 0 ? other : own.w;

    vec2 offset = position.xz - view.xy;
    float right = offset.y * view.z - offset.x * view.w;
    float depth = offset.x * view.z + offset.y * view.w;
    sight = vec4(offset.x, position.y - eye_m, offset.y, depth);

    vec2 clip = vec2(right, -sight.y) * 2.0 * focal_px / frame_px;
    gl_ClipDistance[0] = depth - clip.y;
    gl_ClipDistance[1] = depth + clip.y;
#if COLUMNS > 1
    gl_ClipDistance[2] = depth - clip.x;
    gl_ClipDistance[3] = depth + clip.x;
#endif
    vec2 grid = vec2(COLUMNS, ROWS);
    vec2 stacked = (clip + depth * (2.0 * vec2(slot / ROWS, slot % ROWS) + 1.0 - grid)) / grid;
    gl_Position = vec4(stacked, (depth * (FAR_M + NEAR_M) - 2.0 * FAR_M * NEAR_M) / (FAR_M - NEAR_M), depth);
    if ((faces >> (gl_VertexID / 4) & 1) == 0) gl_Position = vec4(0.0, 0.0, -2.0, 1.0);
}
