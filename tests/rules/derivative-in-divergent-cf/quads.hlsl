// What a quad shares.
Texture2D<float4> image : register(t0);
Texture2D<uint> tiles : register(t1);
SamplerState wrap : register(s0);

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    float4 sum = 0;
    uint lights = tiles[uint2(position.xy) / 16];
    for (uint i = 0; i < lights; i++)
        sum += image.Sample(wrap, uv + i); // expect-not: derivative
    if (tiles[uint2(position.xy) / 3] > 0)
        sum += image.Sample(wrap, uv * 2); // expect: derivative warning
    if (WaveActiveAnyTrue(uv.x > 0.5))
        sum += ddx(uv.x); // expect-not: derivative
    if (uv.y > 0.5)
        sum += image.Sample(wrap, float2(0.5, 0.5)); // expect-not: derivative
    sum += uv.x < 0.1 ? image.Sample(wrap, uv * 3) : 0; // expect: derivative warning // says: `uv.x < 0.1`
    clip(sum.a - 0.5);
    return sum + fwidth(uv.x); // expect-not: derivative
}
