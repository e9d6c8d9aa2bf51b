// The test has to be of something that the index comes from.
Texture2D<float4> pages[64] : register(t0);
cbuffer Draw : register(b0) { uint common; };

float4 main(uint page : PAGE, uint other : OTHER) : SV_Target {
    float4 sum = pages[NonUniformResourceIndex(common)][uint2(0, 0)]; // expect-not: wave-active
    if (!WaveActiveAllEqual(page))
        sum += pages[NonUniformResourceIndex(page + 1)][uint2(0, 0)]; // expect-not: wave-active
    if (!WaveActiveAllEqual(other))
        sum += pages[NonUniformResourceIndex(page + 2)][uint2(0, 0)]; // expect: wave-active hint
    return sum;
}
