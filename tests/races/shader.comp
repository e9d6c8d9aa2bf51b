#version 450
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Results { uint result[]; };
layout(binding = 1) buffer Scratch { uint scratch[]; };
layout(binding = 2, r32ui) uniform uimage2D picture;
layout(binding = 3) readonly buffer Indices { uint index[]; };
shared uint fenced[128], synced[128], in_wave[128], cleared[128];
shared uvec4 rows[128];

void main() {
    uint me = gl_GlobalInvocationID.x, slot = gl_LocalInvocationID.x, sum = 0;
    fenced[slot] = me;
    memoryBarrierShared();
    sum += fenced[127 - slot]; // caught: data-race error another wave
    in_wave[slot] = me;
    sum += in_wave[slot ^ 1]; // caught: data-race warning another lane
    synced[slot] = me;
    rows[slot] = uvec4(me);
    scratch[me] = me;
    barrier();
    sum += synced[127 - slot];
    sum += scratch[me ^ 64]; // caught: data-race warning another wave
    rows[slot].w = 0;
    sum += rows[127 - slot].xy.y;
    scratch[512 + me] = me;
    groupMemoryBarrier();
    barrier();
    sum += scratch[512 + (me ^ 64)];
    imageStore(picture, ivec2(slot, 0), uvec4(me)); // caught: data-race error another group
    imageStore(picture, ivec2(128 + slot % 64, 0), uvec4(slot % 64));
    imageStore(picture, ivec2(200 + index[me] % 8, 0), uvec4(me)); // caught: data-race note
    scratch[1024 + index[me] % 64] = me; // caught: data-race note
    uint below = subgroupShuffleUp(me, 1);
    result[me] = sum + (gl_SubgroupInvocationID > 0 ? below : 0);
    result[512 + me] = below; // caught: undefined-value error an absent lane
    result[1024 + me] = cleared[slot]; // caught: undefined-value error `cleared`
}
