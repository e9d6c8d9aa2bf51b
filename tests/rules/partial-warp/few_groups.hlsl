// Each of the first three can only be meant for very few groups, which no other size would speed up.
RWStructuredBuffer<uint> counts;
cbuffer Limits { uint4 limits[3]; uint size; };

[numthreads(8, 1, 1)]
void bins(uint id : SV_DispatchThreadID) // expect-not: partial-warp
{
    if (id < 128)
        counts[id] = 0;
}

[numthreads(8, 1, 1)]
void levels(uint id : SV_DispatchThreadID) // expect-not: partial-warp
{
    if (id >= size)
        return;
    uint caps[3] = {limits[0].x, limits[1].x, limits[2].x + size};
    uint cap = caps[id];
    counts[id] = min(counts[id], cap);
}

[numthreads(1, 1, 1)]
void total(uint id : SV_DispatchThreadID) // expect-not: partial-warp
{
    uint sum = 0;
    for (uint i = id; i < size; i++)
        sum += counts[i];
    counts[size] = sum;
}

[numthreads(8, 1, 1)]
void all_groups(uint id : SV_DispatchThreadID) // expect: partial-warp warning
{
    if (id < 6)
        counts[id] = 0;
    if (id < 65536)
        counts[id + 6] = 1;
}
