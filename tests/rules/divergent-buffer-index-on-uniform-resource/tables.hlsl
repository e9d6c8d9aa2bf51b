// Which expression is named, and how large a table is.
struct Light { float4 colour; float4 corners[4]; };
cbuffer Scene : register(b2, space1) { Light lights[32]; float4 rows[16]; float4 tint; uint pick; };
StructuredBuffer<float4> list : register(t0);
StructuredBuffer<uint> keys : register(t1);
RWStructuredBuffer<float4> result : register(u0);

float4 from_array(float4 copied[16], uint i) { return copied[i]; } // expect: divergent-buffer warning

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint key = keys[id.x]; // expect: divergent-buffer hint
    float4 sum = rows[pick] + rows[key & 15] + rows[2]; // expect: divergent-buffer warning // says: the index `key & 15` differs between lanes, and `rows` in `Scene` (b2, space1)
    sum += lights[pick].corners[key % 4]; // expect: divergent-buffer warning // says: `key % 4`
    sum += tint
         + lights[key].colour; // expect: divergent-buffer warning
    sum += tint[key & 3]; // expect-not: divergent-buffer
    sum += rows[NonUniformResourceIndex(key + 1)]; // expect-not: divergent-buffer
    sum += from_array(rows, key / 2);
    sum += list[min(key, 63)]; // expect: divergent-buffer note
    sum += list[min(key, 64)]; // expect: divergent-buffer hint
    if (key >= 100 && key < 120)
        sum += list[key]; // expect: divergent-buffer note
    sum += list[pick + (key & 3)]; // expect: divergent-buffer hint
    result[id.x] = sum + result[key]; // expect-not: divergent-buffer
}
