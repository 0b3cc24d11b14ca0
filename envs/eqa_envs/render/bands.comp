#version 430
// A group fills a band of one view's rows, and each thread a run of four pixels. By turns, each
// thread sets up one face, and then tests its pixels against all the faces that reach the band.
// The test is that of raster.py.

layout(local_size_x = THREADS) in;

struct Sighting { int block, faces, slot; };
layout(std430, binding = 0) readonly buffer Sightings { Sighting sightings[]; };
layout(std430, binding = 1) readonly buffer Spans { int spans[]; };
layout(std430, binding = 2) writeonly buffer Frames { int words[]; };
uniform ivec4 starts;  // of rgb, depth, semantic and instance; negative if not wanted

struct Face {
    vec4 box;     // the least x and y of the rays that may hit it, and the greatest
    mat3x4 edges; // four planes through the eye, linear in the ray
    vec3 plane;   // its inverse depth, likewise
    int number;
};
shared Face faces[THREADS];
shared int listed;

const vec2 MIDDLE = vec2(FRAME_WIDTH - 1, FRAME_HEIGHT - 1) / 2.0;
const float SPARE = 0.01 / FOCAL_PX;

vec2 ray_of(int pixel) {
    return vec2(pixel % FRAME_WIDTH - MIDDLE.x, MIDDLE.y - pixel / FRAME_WIDTH) / FOCAL_PX;
}

// A box around the rays of some consecutive pixels.
vec4 box_of(int first, int last) {
    vec2 top = ray_of(first), bottom = ray_of(last);
    vec2 across = top.y == bottom.y ? vec2(top.x, bottom.x) : vec2(-MIDDLE.x, MIDDLE.x) / FOCAL_PX;
    return vec4(across.x, bottom.y, across.y, top.y) + vec4(-SPARE, -SPARE, SPARE, SPARE);
}

bool meet(vec4 a, vec4 b) {
    return all(lessThanEqual(vec4(a.xy, b.xy), vec4(b.zw, a.zw)));
}

ivec4 corner_of(int face, int number) {
    return corner(face / WIDTH, face % WIDTH * 4 + number);
}

void set_up(int number, vec4 view, vec4 band) {
    mat4x3 world, seen;
    for (int i = 0; i < 4; i++) {
        world[i] = intBitsToFloat(corner_of(number, i).xyz);
        seen[i] = to_view(view, world[i] - vec3(view.x, EYE_M, view.y));
    }
    vec3 normal = to_view(view, cross(world[2] - world[0], world[3] - world[1]));
    float offset = dot(normal, seen[0]);
    mat3x4 axes = transpose(seen);
    vec4 x = axes[0], y = axes[1], z = axes[2];
    if (offset >= -1e-4 * length(normal) || all(lessThanEqual(z, vec4(NEAR_M)))) return;

    vec4 box = band;
    if (all(greaterThan(z, vec4(NEAR_M)))) {
        box = vec4(1e9, 1e9, -1e9, -1e9);
        for (int i = 0; i < 4; i++) box = vec4(min(box.xy, seen[i].xy / z[i]), max(box.zw, seen[i].xy / z[i]));
    }
    // Without `precise`, two faces would round their common edge differently and leave a crack.
    precise mat3x4 edges = mat3x4(y * z.yzwx - z * y.yzwx, z * x.yzwx - x * z.yzwx, x * y.yzwx - y * x.yzwx);
    vec4 best = max(edges[0] * band.x, edges[0] * band.z) + max(edges[1] * band.y, edges[1] * band.w) + edges[2];
    if (meet(box, band) && all(greaterThanEqual(best, vec4(0.0))))
        faces[atomicAdd(listed, 1)] = Face(box, edges, normal / offset, number);
}

void write_ids(int at, ivec4 ids) {
    words[at] = ids.x | ids.y << 16;
    words[at + 1] = ids.z | ids.w << 16;
}

void main() {
    int slot = int(gl_WorkGroupID.y), thread = int(gl_LocalInvocationID.x), run = int(gl_GlobalInvocationID.x);
    vec4 view = texelFetch(eyes, ivec2(slot, 0), 0);
    vec4 band = box_of(4 * (run - thread), 4 * (run - thread + THREADS) - 1), own = box_of(4 * run, 4 * run + 3);
    vec3 rays[4];
    for (int i = 0; i < 4; i++) rays[i] = vec3(ray_of(4 * run + i), 1.0);
    vec4 nearness = vec4(1.0 / FAR_M);
    ivec4 nearest = ivec4(-1);

    for (int next = spans[slot]; next < spans[slot + 1]; next += THREADS / WIDTH) {
        if (thread == 0) listed = 0;
        barrier();
        int sighting = next + thread / WIDTH;
        if (sighting < spans[slot + 1]) set_up(sightings[sighting].block * WIDTH + thread % WIDTH, view, band);
        barrier();
        for (int index = 0; index < listed; index++) {
            if (!meet(faces[index].box, own)) continue;
            Face face = faces[index];
            for (int i = 0; i < 4; i++) {
                float here = dot(face.plane, rays[i]);
                // Faces are listed in any order, so a tie goes to the lower number.
                bool nearer = here > nearness[i] || (here == nearness[i] && face.number < nearest[i]);
                if (nearer && all(greaterThanEqual(face.edges * rays[i], vec4(0.0)))) {
                    nearness[i] = here;
                    nearest[i] = face.number;
                }
            }
        }
        barrier();
    }
    if (run >= RUNS) return;

    ivec4 colors = ivec4(SKY), labels = ivec4(0);
    vec4 depths = vec4(FAR_M);
    for (int i = 0; i < 4; i++) {
        if (nearest[i] < 0) continue;
        depths[i] = 1.0 / nearness[i];
        labels[i] = corner_of(nearest[i], 1).w;
        // Turning to the view is a reflection, so it undoes itself.
        vec3 sight = to_view(view, rays[i]) * depths[i];
        ivec3 color = shade(corner_of(nearest[i], 0).w, vec3(view.x, EYE_M, view.y) + sight, sight, depths[i]);
        colors[i] = color.r | color.g << 8 | color.b << 16;
    }
    ivec4 at = starts + (slot * RUNS + run) * ivec4(3, 4, 2, 2);
    if (starts.x >= 0) for (int i = 0; i < 3; i++) words[at.x + i] = colors[i] >> 8 * i | colors[i + 1] << 24 - 8 * i;
    if (starts.y >= 0) for (int i = 0; i < 4; i++) words[at.y + i] = floatBitsToInt(depths[i]);
    if (starts.z >= 0) write_ids(at.z, labels & (1 << INSTANCE_SHIFT) - 1);
    if (starts.w >= 0) write_ids(at.w, labels >> INSTANCE_SHIFT);
}
