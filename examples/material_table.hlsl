// Each triangle names its material, so the pixels of one wave can want different ones.
// The other material_table files are this shader, fixed in four ways.
struct Material { float4 albedo; float shininess; };

ConstantBuffer<Material> materials[64] : register(b0);

float4 main(float3 normal : NORMAL, nointerpolation uint materialId : MATERIAL) : SV_Target
{
    Material material = materials[materialId];
    return material.albedo * pow(saturate(normal.z), material.shininess);
}
