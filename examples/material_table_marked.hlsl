// Fix 4: accept the cost, and mark the index so that the picture is right.
struct Material { float4 albedo; float shininess; };

ConstantBuffer<Material> materials[64] : register(b0);

float4 main(float3 normal : NORMAL, nointerpolation uint materialId : MATERIAL) : SV_Target
{
    Material material = materials[NonUniformResourceIndex(materialId)];
    return material.albedo * pow(saturate(normal.z), material.shininess);
}
