#version 450
// A constant that is the group's size agrees with the size that is assumed.
layout(local_size_x_id = 0) in;

shared float words[4096];

void main()
{
    words[gl_LocalInvocationID.x * (2048u / gl_WorkGroupSize.x)] = 0.0; // expect-not: shared-bank
    for (uint k = gl_LocalInvocationID.x; k < gl_WorkGroupSize.x * 4u; k += gl_WorkGroupSize.x)
        barrier(); // expect-not: barrier
    if (gl_LocalInvocationID.x < 3u)
        barrier(); // expect: barrier error
}
