// Samples that Direct3D defines, and textures that seldom have a second mip level.
Texture2D<float4> albedo, scene, g_BRDFLut, absolute;
Texture2D<float> sun;
Texture3D<float4> volume;
Texture2DArray<float4> layers;
SamplerState wrap;
SamplerComparisonState nearer;
float2 texel;

float4 main(float4 position : SV_Position, float3 uv : TEXCOORD) : SV_Target
{
    if (uv.z < 0.5)
        return 0;
    float4 sum = albedo.Sample(wrap, uv.yx); // expect: derivative note
    sum += ddx(uv.x); // expect: derivative note
    sum += albedo.Sample(wrap, uv.xy * 2); // expect: derivative warning
    sum += ddx(uv.x * uv.y); // expect: derivative warning
    sum += scene.Sample(wrap, position.xy * texel); // expect: derivative note
    sum += scene.Sample(wrap, position.xy * texel + sum.xy); // expect: derivative warning
    sum += albedo.Sample(wrap, position.xy / (position.y + 1)); // expect: derivative warning
    sum += g_BRDFLut.Sample(wrap, sum.xy); // expect: derivative note
    sum += absolute.Sample(wrap, sum.xy); // expect: derivative warning
    sum += sun.SampleCmp(nearer, sum.xy, sum.z); // expect: derivative note
    sum += volume.Sample(wrap, sum.xyz); // expect: derivative note
    return layers.Sample(wrap, sum.xyz); // expect: derivative warning
}
