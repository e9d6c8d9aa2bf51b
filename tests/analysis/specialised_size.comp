#version 450
// A constant that is the group's size agrees with the size that is assumed.
layout(local_size_x_id = 0) in;

void main()
{
    for (uint k = gl_LocalInvocationID.x; k < gl_WorkGroupSize.x * 4u; k += gl_WorkGroupSize.x)
        barrier(); // expect-not: barrier
    if (gl_LocalInvocationID.x < 3u)
        barrier(); // expect: barrier error
}
