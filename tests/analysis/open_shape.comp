#version 450
// The width of the group is only chosen at run time.
layout(local_size_x_id = 0, local_size_y = 1) in;
layout(binding = 0) uniform Tables { vec4 table[256]; };
layout(binding = 1) buffer Result { vec4 result[]; };

void main()
{
    vec4 sum = table[gl_LocalInvocationID.x]; // expect: divergent-buffer warning
    sum += table[gl_LocalInvocationID.y]; // expect-not: divergent-buffer
    if (gl_LocalInvocationID.x < 128u)
        barrier(); // possible: barrier
    result[gl_GlobalInvocationID.x] = sum;
}
