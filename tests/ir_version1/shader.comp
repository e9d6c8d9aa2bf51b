#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
layout(binding = 0) uniform Table { vec4 rows[48]; };
layout(binding = 1) uniform sampler2D maps[5];
layout(binding = 2, r32ui) uniform uimage2D counts;
struct Pair { uint first, second; };
layout(binding = 3) buffer Pairs { Pair pairs[]; };
shared float tile[2048];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i * 32] = rows[i].x;
    barrier();
    float x = textureLodOffset(maps[i], vec2(tile[i]), 0, ivec2(1, 2)).x;
    imageAtomicAdd(counts, ivec2(i), subgroupBallot(subgroupAllEqual(x)).y);
    imageStore(counts, ivec2(i), uvec4(i));
    pairs[i].second = subgroupClusteredAdd(i, 8);
}
