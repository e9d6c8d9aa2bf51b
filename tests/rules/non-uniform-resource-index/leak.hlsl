// A mark on one use of an index says nothing of another use.
Texture2D<float4> images[] : register(t0);

float4 main(float4 position : SV_Position, uint id : ID) : SV_Target {
    float4 colour = images[NonUniformResourceIndex(id)][uint2(position.xy)]; // expect-not: non-uniform
    return colour + images[id][uint2(0, 0)]; // expect: non-uniform error
}
