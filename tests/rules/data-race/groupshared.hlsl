RWStructuredBuffer<uint> values : register(u0);
cbuffer Job : register(b0) { uint count, mode; };
groupshared uint tile[256];
groupshared uint3 rows[256];
groupshared uint sums[256];
groupshared uint total;

[numthreads(256, 1, 1)]
void noBarrier(uint slot : SV_GroupIndex)
{
    tile[slot] = values[slot];
    values[slot] = tile[255 - slot]; // expect: data-race error // says: a write by another wave
}

[numthreads(256, 1, 1)]
void fenceWithoutSync(uint slot : SV_GroupIndex)
{
    tile[slot] = values[slot];
    GroupMemoryBarrier();
    values[slot] = tile[255 - slot]; // expect: data-race error
}

[numthreads(256, 1, 1)]
void noBarrierBeforeTheNextTile(uint slot : SV_GroupIndex)
{
    uint sum = 0;
    for (uint first = 0; first < count; first += 256) {
        tile[slot] = values[first + slot];
        GroupMemoryBarrierWithGroupSync();
        sum += tile[255 - slot]; // expect: data-race error
    }
    values[slot] = sum;
}

[numthreads(256, 1, 1)]
void reduction(uint slot : SV_GroupIndex)
{
    tile[slot] = values[slot];
    GroupMemoryBarrierWithGroupSync();
    for (uint reach = 128; reach; reach /= 2) {
        if (slot < reach)
            tile[slot] += tile[slot + reach]; // expect-not: data-race
        GroupMemoryBarrierWithGroupSync();
    }
    sums[slot] = tile[0];
    GroupMemoryBarrierWithGroupSync();
    for (uint step = 128; step; step /= 2)
        if (slot < step)
            sums[slot] += sums[slot + step]; // expect: data-race error
    values[slot] = sums[slot];
}

[numthreads(64, 1, 1)]
void oneWideWave(uint slot : SV_GroupIndex)
{
    tile[slot] = values[slot];
    values[slot] = tile[63 - slot]; // expect: data-race warning // says: if a wave has 32 lanes
}

[numthreads(256, 1, 1)]
void sameValue(uint slot : SV_GroupIndex)
{
    total = count;
    values[slot] = total; // expect-not: data-race
    GroupMemoryBarrierWithGroupSync();
    tile[0] = slot; // expect: data-race error
}

[numthreads(256, 1, 1)]
void otherComponent(uint slot : SV_GroupIndex)
{
    rows[slot] = values[slot];
    GroupMemoryBarrierWithGroupSync();
    rows[slot].y = 1;
    values[slot] = rows[255 - slot].yx.y; // expect-not: data-race
}

[numthreads(256, 1, 1)]
void exclusiveModes(uint slot : SV_GroupIndex)
{
    if (mode > 4)
        tile[slot] = values[slot];
    if (mode < 2)
        values[slot] = tile[255 - slot]; // expect-not: data-race
}

[numthreads(256, 1, 1)]
void chosenByData(uint slot : SV_GroupIndex)
{
    if (values[slot] == count)
        total = slot; // expect-not: data-race
    if (mode)
        GroupMemoryBarrierWithGroupSync();
    values[slot] = total; // expect-not: data-race
}
