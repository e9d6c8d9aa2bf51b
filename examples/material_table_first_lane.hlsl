// Fix 2: if a draw never mixes materials, tell the compiler that all lanes agree.
// If one does, some pixels get the wrong material.
struct Material { float4 albedo; float shininess; };

ConstantBuffer<Material> materials[64] : register(b0);

float4 main(float3 normal : NORMAL, nointerpolation uint materialId : MATERIAL) : SV_Target
{
    Material material = materials[WaveReadLaneFirst(materialId)];
    return material.albedo * pow(saturate(normal.z), material.shininess);
}
