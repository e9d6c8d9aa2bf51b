// Fix 3: keep the materials in one buffer that is made for per-lane reads.
// There is one descriptor, and NVIDIA has nothing to replay.
struct Material { float4 albedo; float shininess; };

StructuredBuffer<Material> materials : register(t0);

float4 main(float3 normal : NORMAL, nointerpolation uint materialId : MATERIAL) : SV_Target
{
    Material material = materials[materialId];
    return material.albedo * pow(saturate(normal.z), material.shininess);
}
