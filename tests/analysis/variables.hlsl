// Each field, component and element has its own verdict, and dead code has none.
cbuffer Tables : register(b0) { float4 table[256]; uint pick; };
RWStructuredBuffer<float4> result : register(u0);

struct Item { uint own; uint common; };

float4 maybe(bool wanted, uint i) {
    if (wanted)
        return table[i]; // expect-not: divergent-buffer
    return 0;
}

void swap(inout uint a, inout uint b) { uint t = a; a = b; b = t; }

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    float4 sum = maybe(false, id.x);
    float4 unused = table[id.x + 1]; // expect-not: divergent-buffer

    uint small[4] = {id.x, 1, 2, 3};
    sum += table[small[2]]; // expect-not: divergent-buffer
    sum += table[small[pick]]; // expect: divergent-buffer warning
    uint constants[4] = {5, 9, 2, 3};
    sum += table[constants[pick]]; // expect-not: divergent-buffer
    sum += table[constants[id.x & 3]]; // expect: divergent-buffer warning

    Item items[100];
    for (uint i = 0; i < 100; i++) {
        items[i].own = id.x + i;
        items[i].common = i;
    }
    sum += table[items[pick].common]; // expect-not: divergent-buffer
    sum += table[items[pick].own]; // expect: divergent-buffer warning

    uint first = id.x, second = pick;
    swap(first, second);
    sum += table[first]; // expect-not: divergent-buffer
    sum += table[second]; // expect: divergent-buffer warning
    result[id.x] = sum;
}
