// Where one lane is active, or the active ones agree, nothing diverges.
cbuffer Tables : register(b0) { float4 table[256]; uint pick; };
StructuredBuffer<uint> keys : register(t0);
RWStructuredBuffer<float4> result : register(u0);

[numthreads(128, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint flat : SV_GroupIndex) {
    uint key = keys[id.x];
    uint doubled = key * 2;
    float4 sum = 0;
    if (flat == 0)
        sum += table[key]; // expect-not: divergent-buffer
    if (flat < 2)
        sum += table[key + 1]; // expect: divergent-buffer warning
    if (WaveIsFirstLane())
        sum += table[key + 2]; // expect-not: divergent-buffer
    if (id.x == pick)
        sum += table[key + 3]; // expect-not: divergent-buffer
    if (WaveGetLaneIndex() == 0 && key > 3)
        sum += table[key + 4]; // expect-not: divergent-buffer
    if (flat < 16)
        sum += table[flat / 16]; // expect-not: divergent-buffer
    if (key == pick)
        sum += table[key + 5]; // expect-not: divergent-buffer
    if (key > 9 && WaveActiveAllEqual(key))
        sum += table[doubled]; // expect-not: divergent-buffer
    if (WaveActiveAllTrue(key == WaveReadLaneFirst(key)))
        sum += table[key + 6]; // expect-not: divergent-buffer
    if (key > 9 || WaveActiveAllEqual(key))
        sum += table[key + 7]; // expect: divergent-buffer warning
    switch (key) {
    case 3: sum += table[key + 8]; break; // expect-not: divergent-buffer
    case 4:
    case 5: sum += table[key + 9]; break; // expect: divergent-buffer warning
    }

    uint kept = 0;
    for (;;) {
        if (key == WaveReadLaneFirst(key)) {
            kept = key + 10;
            sum += table[kept]; // expect-not: divergent-buffer
            break;
        }
    }
    sum += table[kept]; // expect: divergent-buffer warning
    result[id.x] = sum;
}
