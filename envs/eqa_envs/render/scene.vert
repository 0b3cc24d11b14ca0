#version 330
// One instance is one block of sixteen faces, seen by one view. Views are stacked in columns,
// upside down, so that a column reads back as (view, row, pixel) with the top row first.

in int block;
in int faces;  // a bit for each that is worth drawing
in int slot;

out vec3 position;
out vec4 sight;
flat out int paint;
flat out int label;

void main() {
    ivec4 own = corner(block, gl_VertexID);
    int other = corner(block, gl_VertexID ^ 1).w;
    position = intBitsToFloat(own.xyz);
    paint = (gl_VertexID & 1) == 0 ? own.w : other;
    label = (gl_VertexID & 1) == 0 ? other : own.w;

    vec4 view = texelFetch(eyes, ivec2(slot, 0), 0);
    vec3 way = position - vec3(view.x, EYE_M, view.y), seen = to_view(view, way);
    float depth = seen.z;
    sight = vec4(way, depth);

    vec2 clip = vec2(seen.x, -seen.y) * 2.0 * FOCAL_PX / vec2(FRAME_WIDTH, FRAME_HEIGHT);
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
