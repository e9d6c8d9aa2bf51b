// Passes are counted against the fewest for the access's width, among the lanes that are active.
struct Sample { float4 colour; float4 weight; };
RWStructuredBuffer<float4> result : register(u0);
groupshared float words[2048];
groupshared float pairs[256];
groupshared float4 vectors[256];
groupshared Sample samples[128];

[numthreads(128, 1, 1)]
void main(uint flat : SV_GroupIndex, uint3 group : SV_GroupID) {
    float4 sum = vectors[flat]; // expect-not: shared-bank
    sum += vectors[flat * 2]; // expect: shared-bank note // ways: 2
    sum += words[flat * 3]; // expect-not: shared-bank
    sum += words[flat * 8]; // expect: shared-bank warning // ways: 8
    sum += pairs[flat % 32 << 2 | group.x & 3]; // expect: shared-bank warning // ways: 4
    sum += words[flat / 32 * 32]; // expect-not: shared-bank
    sum += pairs[2 * flat] + pairs[2 * flat + 1]; // expect-not: shared-bank
    sum += samples[flat].colour.x; // possible: shared-bank
    if (flat < 16)
        sum += words[flat * 2]; // expect-not: shared-bank
    for (uint s = 1; s < 128; s *= 2) {
        uint i = 2 * s * flat;
        GroupMemoryBarrierWithGroupSync();
        if (i < 128)
            words[i] = sum.x; // expect: shared-bank warning // says: worst iteration
    }
    for (uint h = 64; h > 0; h /= 2) {
        GroupMemoryBarrierWithGroupSync();
        if (flat < h)
            words[flat] += words[flat + h]; // expect-not: shared-bank
    }
    result[flat] = sum;
}
