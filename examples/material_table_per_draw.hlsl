// Fix 1: draw each material's triangles together, so that the index is the draw's.
// The load stays on the scalar path on every vendor.
struct Material { float4 albedo; float shininess; };

ConstantBuffer<Material> materials[64] : register(b0);
cbuffer Draw : register(b0, space1) { uint materialId; };

float4 main(float3 normal : NORMAL) : SV_Target
{
    Material material = materials[materialId];
    return material.albedo * pow(saturate(normal.z), material.shininess);
}
