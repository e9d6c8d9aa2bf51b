RWStructuredBuffer<uint> values : register(u0);
cbuffer Job : register(b0) { uint count; };
groupshared uint tile[256];

[numthreads(256, 1, 1)]
void pastTheEnd(uint slot : SV_GroupIndex)
{
    tile[slot + 1] = values[slot]; // expect: out-of-bounds error // says: this write
    GroupMemoryBarrierWithGroupSync();
    uint sum = tile[slot - 1]; // expect: out-of-bounds error // says: this read
    sum += slot > 0 ? tile[slot - 1] : 0; // expect-not: out-of-bounds
    if (slot < 128)
        sum += tile[slot + 128]; // expect-not: out-of-bounds
    if (count > 256)
        sum += tile[slot + 256]; // expect-not: out-of-bounds
    if (slot < count)
        sum += tile[slot + 8]; // expect-not: out-of-bounds
    values[slot] = sum;
}

[numthreads(64, 1, 1)]
void oneTooMany(uint slot : SV_GroupIndex)
{
    uint taps[4], sum = 0;
    for (uint i = 0; i < 4; i++)
        taps[i] = values[slot + 64 * i]; // expect-not: out-of-bounds
    for (uint k = 0; k <= 4; k++)
        sum += taps[k] * k; // expect: out-of-bounds error
    values[slot] = sum;
}
