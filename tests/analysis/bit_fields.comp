#version 450
// A field keeps its own verdict when it is packed into a word with others.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) uniform Tables { uvec4 rows[256]; uint pick; };

void main() {
    uint id = gl_GlobalInvocationID.x, own = values[id], sum = 0;
    uint word = own << 24 | (pick & 0xffu) << 8 | own & 0xffu;
    sum += rows[word >> 8 & 0xffu].x; // expect-not: divergent-buffer
    sum += rows[bitfieldExtract(word, 8, 8)].x; // expect-not: divergent-buffer
    sum += rows[word >> 7 & 0xffu].x; // expect: divergent-buffer
    sum += rows[word >> 8].x; // expect: divergent-buffer
    sum += rows[word & 0xffu].x; // expect: divergent-buffer
    sum += rows[((pick << 16) + (own & 0xffffu)) >> 16].x; // expect-not: divergent-buffer
    sum += rows[((own << 8) + (pick & 0xffu)) & 0xffu].x; // expect-not: divergent-buffer
    sum += rows[(pick + (own & 0xffffu)) >> 16].x; // expect: divergent-buffer
    values[id] = sum;
}
