#version 450
// A `const` table is in constant memory. Copying it to shared memory is the fix.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Packed { uint words[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(binding = 2) uniform Job { uint count; vec4 palette[64]; };

#define EIGHT 1, 2, 3, 5, 8, 13, 21, 34
const int LEVELS[16] = int[16](EIGHT, -1, -2, -3, -5, -8, -13, -21, -34);
const uint LONG[48] = uint[48](EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT);
const vec2 CORNERS[4] = vec2[4](vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));
shared float levels[16], decoded[64];
shared vec4 colours[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    if (lane < 16)
        levels[lane] = float(LEVELS[lane]); // expect-not: divergent-buffer
    colours[lane] = palette[lane]; // expect-not: divergent-buffer
    barrier();
    float sum = 0;
    for (uint w = lane; w < count; w += 64) {
        uint bits = words[w];
        sum += LEVELS[bits & 15]; // expect: divergent-buffer warning // says: `bits & 15` differs between lanes, and the `const` table `LEVELS`
        sum += LONG[bits % 48]; // expect: divergent-buffer warning // says: `LONG`
        decoded[lane] = LEVELS[bits >> 28]; // expect: divergent-buffer warning
        sum += levels[bits & 15]; // expect-not: divergent-buffer
        sum += LEVELS[count & 15]; // expect-not: divergent-buffer
        sum += CORNERS[bits & 3].x; // expect-not: divergent-buffer
        sum += LEVELS[lane / 16]; // expect-quiet: divergent-buffer
    }
    int chosen[8] = int[8](EIGHT);
    if (count > 9)
        chosen[2] = 0;
    sum += chosen[lane & 7]; // expect-not: divergent-buffer
    barrier();
    result[lane] = sum + length(colours[63 - lane]) + decoded[63 - lane];
}
