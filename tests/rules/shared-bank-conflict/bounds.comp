#version 460
// A conflict is no wider than its array, and a helper shows that of its worst call.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint LENGTH = 33;
layout(binding = 0) buffer Values { float values[]; };
layout(binding = 1) uniform Job { uint rows, column; };
shared float small[256], large[2048], square[4][32], sized[LENGTH];

float strided(uint index) {
    return large[index]; // expect: shared-bank warning // ways: 16
}

void main() {
    uint id = gl_LocalInvocationIndex;
    small[id] = large[id] = square[0][id & 31] = sized[id] = values[id];
    barrier();
    float sum = strided(id * 4) + strided(id * 16);
    if (id < rows) {
        sum += small[id * 32]; // expect: shared-bank warning // ways: 8
        sum += small[id * 64 + column]; // expect: shared-bank warning // ways: 4
        sum += small[255 - id * 32]; // expect: shared-bank warning // ways: 8
        sum += small[id * 256]; // expect-not: shared-bank-conflict
        sum += square[id][column]; // expect: shared-bank warning // ways: 4
        sum += large[id * 32]; // expect: shared-bank warning // ways: 32
        sum += sized[id * 32]; // expect: shared-bank warning // ways: 32
    }
    for (uint step = 1; step <= 32; step++)
        sum += large[id * step]; // expect: shared-bank warning // ways: 32
    values[id] = sum;
}
