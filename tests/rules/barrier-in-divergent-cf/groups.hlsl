// A barrier is judged across the whole group, not one wave.
cbuffer Job : register(b0) { uint count; };
RWStructuredBuffer<uint> values : register(u0);

#define SYNC() GroupMemoryBarrierWithGroupSync()

void step(uint id) {
    if (id & 1)
        return;
    values[id] = 0;
}

[numthreads(128, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint flat : SV_GroupIndex) {
    if (id.x >= 1024 || id.x >= count * 128 || flat >= 128)
        return;
    step(id.x);
    GroupMemoryBarrierWithGroupSync(); // expect-not: barrier
    for (uint i = flat; i < 512; i += 128)
        GroupMemoryBarrierWithGroupSync(); // expect-not: barrier
    for (uint k = flat; k < 500; k += 128)
        GroupMemoryBarrierWithGroupSync(); // expect: barrier error
    if (flat < 5)
        GroupMemoryBarrier(); // expect-not: barrier
    if (WaveActiveAnyTrue(values[id.x] > 3))
        AllMemoryBarrierWithGroupSync(); // expect: barrier error
    if (flat == 3)
        SYNC(); // expect: barrier error
    if (flat < 16) {
        if (count > 3)
            GroupMemoryBarrierWithGroupSync(); // expect: barrier error // says: `flat < 16`
    }
}
