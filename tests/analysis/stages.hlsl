// Every stage has its own per-lane sources.
cbuffer Tables : register(b0) { float4 table[256]; };
RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> picture : register(u0);
RWStructuredBuffer<uint> queue : register(u1);

struct Vertex { float4 position : SV_Position; };
struct Payload { uint material; };
struct Meshlets { uint first; };
groupshared Meshlets meshlets;

Vertex vertex(uint id : SV_VertexID, uint instance : SV_InstanceID) {
    Vertex v;
    v.position = table[id]; // expect: divergent-buffer warning
    v.position += table[instance]; // possible: divergent-buffer
    return v;
}

float4 pixel(uint instance : SV_InstanceID, uint myInstanceIndex : TEXCOORD0, uint primitive : SV_PrimitiveID) : SV_Target {
    float4 sum = table[primitive]; // expect: divergent-buffer warning
    sum += table[myInstanceIndex]; // expect: divergent-buffer
    return sum + table[instance]; // expect-not: divergent-buffer
}

[maxvertexcount(1)]
void geometry(point Vertex input[1], uint primitive : SV_PrimitiveID, inout PointStream<Vertex> stream) {
    Vertex v;
    v.position = table[primitive]; // expect: divergent-buffer warning
    stream.Append(v);
}

[numthreads(32, 1, 1)]
void amplify(uint flat : SV_GroupIndex) {
    meshlets.first = uint(table[flat].x); // expect: divergent-buffer warning
    DispatchMesh(1, 1, 1, meshlets);
}

[outputtopology("triangle")]
[numthreads(32, 1, 1)]
void mesh(uint flat : SV_GroupIndex, in payload Meshlets given, out vertices Vertex corners[32], out indices uint3 faces[1]) {
    SetMeshOutputCounts(32, 1);
    float4 position = table[given.first]; // expect-not: divergent-buffer
    corners[flat].position = position + table[flat]; // expect: divergent-buffer warning
    faces[0] = uint3(0, 1, 2);
}

[shader("raygeneration")]
void generate() {
    Payload payload = {0};
    float4 sum = table[payload.material]; // expect-not: divergent-buffer
    RayDesc ray = {float3(DispatchRaysIndex()), 0, float3(0, 0, 1), 100};
    TraceRay(scene, 0, 255, 0, 0, 0, ray, payload);
    picture[DispatchRaysIndex().xy] = sum + table[payload.material]; // expect: divergent-buffer warning
}

[shader("closesthit")]
void hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) {
    float x = table[PrimitiveIndex()].x; // expect: divergent-buffer warning
    x += table[InstanceID()].x; // possible: divergent-buffer
    payload.material = uint(x + table[payload.material].x); // expect: divergent-buffer warning
}

[numthreads(64, 1, 1)]
void count() {
    picture[uint2(0, 0)] = table[queue.IncrementCounter()]; // expect: divergent-buffer warning
}
