// The many ways to find that lanes agree, on an input that is read anew at each use.
cbuffer Tables : register(b0) { float4 table[256]; uint pick; };
Texture2D<float4> image : register(t0);
SamplerState wrap : register(s0);

bool find(uint key, out uint found) {
    found = key;
    if (key > 5)
        return false;
    found = pick;
    return true;
}

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD, uint id : ID) : SV_Target {
    float4 sum = 0;
    if (WaveActiveAllEqual(id))
        sum += table[id]; // expect-not: divergent-buffer
    if (WaveActiveAllEqual(id & 63))
        sum += table[id & 63]; // expect-not: divergent-buffer
    if (WaveActiveAllEqual(id & 31))
        sum += table[id + 1]; // expect: divergent-buffer warning
    if (WaveActiveMin(id) == WaveActiveMax(id))
        sum += table[id + 2]; // expect-not: divergent-buffer
    if (WavePrefixCountBits(true) == 0)
        sum += table[id + 3]; // expect-not: divergent-buffer
    uint found;
    if (find(id, found))
        sum += table[found]; // expect-not: divergent-buffer
    sum += table[found + 1]; // expect: divergent-buffer warning

    float brightest = max(uv.x, QuadReadAcrossX(uv.x));
    brightest = max(brightest, QuadReadAcrossY(brightest));
    if (brightest > 0.5)
        sum += image.Sample(wrap, uv); // expect-not: derivative
    if (uint(position.x / 16) == pick)
        sum += image.Sample(wrap, uv * 2); // expect-not: derivative
    [flatten] if (uv.y > 0.5)
        sum += image.Sample(wrap, uv * 3); // expect-not: derivative
    return sum;
}

RWStructuredBuffer<float4> result : register(u0);

[numthreads(8, 8, 1)]
void tiles(uint3 id : SV_DispatchThreadID) {
    uint2 tile = uint2(floor(float2(id.xy) / 8.0));
    float4 sum = table[tile.x]; // expect-not: divergent-buffer
    sum += table[uint((id.x + 0.5) * 0.25)]; // expect: divergent-buffer warning
    result[id.x] = sum;
}
