// A wave can hold several instances. Only a semantic says that an input is the instance's id.
Texture2D<float4> pages[] : register(t0, space1);
StructuredBuffer<uint> pageOf : register(t0);

float4 vertex(uint copy : SV_InstanceID, uint view : SV_ViewID) : SV_Position {
    float4 sum = pages[pageOf[copy]][uint2(0, 0)]; // expect: non-uniform warning // says: several instances
    sum += pages[NonUniformResourceIndex(copy + 1)][uint2(0, 0)]; // expect-not: non-uniform
    sum += pages[WaveReadLaneFirst(copy)][uint2(0, 0)]; // expect-not: non-uniform
    return sum + pages[view][uint2(0, 0)]; // possible: non-uniform
}

struct Varyings {
    nointerpolation uint instanceID : TEXCOORD0;
    nointerpolation uint SV_InstanceID : TEXCOORD1;
    uint copy : SV_InstanceID;
};

float4 pixel(Varyings input) : SV_Target {
    float4 sum = pages[input.instanceID][uint2(0, 0)]; // expect: non-uniform error
    sum += pages[input.SV_InstanceID][uint2(0, 0)]; // expect: non-uniform error
    return sum + pages[input.copy][uint2(0, 0)]; // expect: non-uniform warning
}

struct Payload { float4 colour; };

[shader("closesthit")]
void shade(inout Payload payload, BuiltInTriangleIntersectionAttributes hit) {
    payload.colour = pages[pageOf[InstanceID()]][uint2(0, 0)]; // expect: non-uniform warning
    payload.colour += pages[GeometryIndex()][uint2(0, 0)]; // expect: non-uniform warning
    payload.colour += pages[NonUniformResourceIndex(InstanceIndex())][uint2(0, 0)]; // expect-not: non-uniform
    payload.colour += pages[DispatchRaysDimensions().x][uint2(0, 0)]; // expect-not: non-uniform
}
