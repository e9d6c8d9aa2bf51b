#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer Keys { uint key[]; };
shared uint by_32[8], by_id[64];

void main() {
    uint me = gl_GlobalInvocationID.x, own = key[me], sum = 0;
    uvec4 odd = subgroupBallot((own & 1) != 0), even = subgroupBallot((own & 1) == 0);
    sum += bitCount(odd.x & ((1u << gl_SubgroupInvocationID) - 1)); // expect: assumed-wave-size warning
    sum += subgroupBallotExclusiveBitCount(odd); // expect-not: assumed-wave-size
    sum += bitCount(even.x) + bitCount(even.y); // expect-not: assumed-wave-size
    if (gl_SubgroupSize == 32)
        sum += bitCount(subgroupBallot(own > 9).x); // expect-not: assumed-wave-size

    sum += subgroupShuffleXor(own, 32); // expect: assumed-wave-size warning // says: has 32 lanes
    sum += subgroupShuffleXor(own, 16); // expect-not: assumed-wave-size
    if (gl_SubgroupSize > 32)
        sum += subgroupShuffleXor(own, 32); // expect-not: assumed-wave-size

    uint total = subgroupAdd(own);
    if (subgroupElect()) {
        by_32[gl_LocalInvocationID.x / 32] = total; // expect: assumed-wave-size warning // says: has 64 lanes
        by_id[gl_LocalInvocationID.x / gl_SubgroupSize] = total; // expect-not: assumed-wave-size
    }
    barrier();
    key[me] = sum + by_32[1] + by_id[1];
}
